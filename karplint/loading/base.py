"""Reads the state that --base names: a folder, a file or a Git revision."""

import os
from dataclasses import replace

from karplint.change.difference import Difference
from karplint.clusters import ClusterSettings
from karplint.files import git
from karplint.files.snapshot import Kind, Snapshot
from karplint.loading import snapshots
from karplint.loading.config import config as configuration
from karplint.loading.config.config import Config
from karplint.loading.config.request import Request
from karplint.loading.coverage import common_folder
from karplint.loading.renames import earlier_paths
from karplint.loading.state import State, read
from karplint.sources.session import Session
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError, git_root, is_within


def read_base(request: Request, base: str, current: State, session: Session) -> tuple[State, Difference]:
    top = current.workspace.root
    repository = git_root(top)
    if not os.path.exists(base):
        snapshot = snapshots.of_revision(base, repository, session)
        for path in (*request.render.values_files, *request.variable_files):
            snapshot.borrow(path)
        # Reading what was read for context too lets objects move between the files.
        paths = earlier_paths([*current.coverage.folders, *current.coverage.given], current.workspace, snapshot)
        state = read(request, paths, _config_at(top, snapshot, request, current), snapshot, session, earlier_root=top)
        return state, Difference(state.side(top), current.side(top))
    if repository and git.tree_of(base, repository):
        raise KarplintError(
            f"--base {base} is both a path and a Git revision; "
            f"write ./{base} for the path, or {base}^0 for the revision"
        )
    root, snapshot = os.path.abspath(base), session.work_tree
    snapshots.allow_its_repository(root, snapshot)
    given, mirrored = sorted(current.coverage.given), _mirrored_paths(root, snapshot, current)
    paths, tops = mirrored or [root], (root, repository or os.getcwd() if mirrored else common_folder(given))
    if snapshot.kind(root) is Kind.FILE:
        is_one_file = len(given) == 1 and not current.coverage.given_folders
        tops = (root, given[0]) if is_one_file else (os.path.dirname(root), tops[1])
        root, request = os.path.dirname(root), replace(request, isolated=True)
    request = replace(request, variable_files=tuple(_copy_of(path, *tops, snapshot) for path in request.variable_files))
    config = _config_at(root, snapshot, request, current)
    state = read(request, paths, config, snapshot, session, earlier_root=root, later_root=top)
    return state, Difference(state.side(tops[0]), current.side(tops[1]))


def _copy_of(path: str, earlier_top: str, top: str, snapshot: Snapshot) -> str:
    """The same file in a folder that --base names, if that has one."""
    copy = os.path.join(earlier_top, os.path.relpath(path, top))
    return copy if is_within(path, top) and snapshot.exists(copy) else path


def _mirrored_paths(root: str, snapshot: Snapshot, current: State) -> list[str]:
    """The given paths in a copy of the whole repository. Empty if `root` is a copy of just what is checked."""
    top = git_root(current.workspace.root) or os.getcwd()
    paths = [os.path.normpath(os.path.join(root, os.path.relpath(path, top))) for path in current.coverage.given]
    return paths if all(snapshot.exists(path) and is_within(path, root) for path in paths) else []


def _config_at(root: str, snapshot: Snapshot, request: Request, current: State) -> Config:
    """Today's grouping and excludes, with the versions and labels that the base's own configuration gave."""
    config = current.config
    if not config.file:
        return Config(root)
    is_inside = is_within(config.folder, current.workspace.root)
    folder = os.path.normpath(os.path.join(root, current.workspace.relative(config.folder))) if is_inside else root
    moved = configuration.load(
        config.file.source.path,
        config.earlier_workspace or current.workspace,
        config.may_name,
        folder,
        any_karplint=True,
    )
    earlier = None if request.config else configuration.find(folder, folder, snapshot)
    try:
        workspace = Workspace(current.workspace.session, snapshot, root)
        old = configuration.load(earlier, workspace, config.may_name, any_karplint=True) if earlier else moved
    except KarplintError:
        return moved
    by_name = {settings.name: settings for settings in (old.defaults, *old.clusters)}

    def as_it_was(settings: ClusterSettings) -> ClusterSettings:
        earlier = by_name.get(settings.name, settings)
        registered = earlier if earlier.labels or earlier.annotations else settings
        return settings._replace(
            release=earlier.release,
            kubernetes=earlier.kubernetes,
            variables=earlier.variables._replace(covers=settings.variables.covers),
            labels=registered.labels,
            annotations=registered.annotations,
        )

    return replace(moved, defaults=as_it_was(moved.defaults), clusters=list(map(as_it_was, moved.clusters)))
