"""Opens the snapshots that a request names, and lets them read what the user named."""

import os

from karplint.files import git
from karplint.files.git_state import GitState
from karplint.files.snapshot import Snapshot
from karplint.files.work_tree import Edited
from karplint.loading.config.request import Request
from karplint.loading.coverage import common_folder, folder_of, repository_around
from karplint.sources.session import Session
from karplint.system import KarplintError, UnreadableBase, ancestors, git_root


def current(request: Request, paths: list[str], session: Session) -> Snapshot:
    """The work tree or the index, with the session's edits."""
    for_sources = _named([*paths, *request.render.values_files, *request.variable_files])
    own_files = _named([request.config, request.live, request.baseline, *request.rule_folders, *request.crds])
    for path in paths or [os.getcwd()]:
        allow_its_repository(path, session.work_tree)
    repository = git_root(common_folder(paths)) if request.staged else None
    snapshot = of_git(repository, "", session) if repository else session.work_tree
    for path in for_sources:
        snapshot.allow(path)
    session.own_inputs.update(own_files)
    for path in (*for_sources, *own_files):
        snapshot.borrow(path)
    edited = {path: text for path, text in session.edited.items() if os.path.isabs(path)}
    return Edited(snapshot, edited) if edited else snapshot


def _named(names: list[str | None]) -> list[str]:
    """The user named these paths, but not the place to which a link of the repository sends them."""
    return [path for name in names if name and not git.leads_out_by_a_tracked_link(path := os.path.abspath(name))]


def allow_its_repository(path: str, snapshot: Snapshot) -> None:
    path = next(step for step in ancestors(path) if not git.leads_out_by_a_tracked_link(step))
    snapshot.allow(repository_around(folder_of(path)) or folder_of(path))
    snapshot.allow(path)


def of_git(repository: str, tree: str, session: Session) -> GitState:
    """Without a `tree`, the index."""
    return session.once((repository, tree), lambda: GitState(session.work_tree, repository, tree, session.cleanup))


def of_revision(revision: str, repository: str | None, session: Session) -> Snapshot:
    if repository is None:
        raise KarplintError(f"--base {revision}: there is no such file or folder, and this is not a Git repository")
    if not (tree := git.tree_of(revision, repository)):
        asked = git.run(repository, "rev-parse", "--is-shallow-repository")
        cure = asked.stderr.decode(errors="replace").strip()
        if asked.stdout.strip() == b"true":
            cure = "this clone is shallow; run `git fetch --unshallow`, or check out with fetch-depth: 0 (GIT_DEPTH: 0)"
        cure = cure or "check the spelling, or run `git fetch origin` and use origin/BRANCH"
        raise KarplintError(f"--base {revision}: no such revision, file or folder: {cure}")
    try:
        return of_git(repository, tree, session)
    except UnreadableBase as error:
        raise UnreadableBase(f"--base {revision}: {error}") from None


def staged_files(repository: str, session: Session) -> set[str]:
    """The files that the commit adds, edits or deletes."""
    index, head = of_git(repository, "", session), of_git(repository, git.tree_of("HEAD", repository), session)
    return {path for path, _ in index.ids.items() ^ head.ids.items()}
