"""Reads earlier states from Git."""

import os
import subprocess
import tempfile

from karplint.errors import KarplintError, UnreadableBase
from karplint.kube.objects import string
from karplint.snapshot import git
from karplint.snapshot.listing import files_below, has_manifest_name, is_within
from karplint.sources.manifest import objects_in
from karplint.sources.source_text import SourceText

_SUBMODULE_MODE = "160000"
_SETTINGS = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")


def exists(revision: str, repository: str | None) -> bool:
    return repository is not None and _find_tree(revision, repository).returncode == 0


def export(revision: str, repository: str | None, scratch: str) -> str:
    """Writes a revision's files, and those of its submodules, below `scratch`. Returns their root."""
    if repository is None:
        raise KarplintError(f"--base {revision}: there is no such file or folder, and this is not a Git repository")
    found = _find_tree(revision, repository)
    if found.returncode:
        if git.run(repository, "rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
            cure = "this clone is shallow; run `git fetch --unshallow`, or check out with fetch-depth: 0 (GIT_DEPTH: 0)"
        else:
            cure = _complaint(found) or "check the spelling, or run `git fetch origin` and use origin/BRANCH"
        raise KarplintError(f"--base {revision}: no such revision, file or folder: {cure}")
    root = os.path.join(os.path.realpath(scratch), "tree")
    try:
        _export_tree(found.stdout.decode().strip(), repository, root, scratch)
    except KarplintError as error:
        raise UnreadableBase(f"--base {revision}: {error}") from None
    return root


def earlier_paths(wanted: list[str], files: list[str], top: str, root: str) -> list[str]:
    """Where the wanted files and folders of the work tree at `top` were in the copy at `root`, renames included."""

    def in_copy(path: str) -> str:
        return os.path.normpath(os.path.join(root, os.path.relpath(path, top)))

    paths = [in_copy(path) for path in wanted if os.path.exists(in_copy(path))]
    arrived = [] if root in paths else [file for file in files if not os.path.lexists(in_copy(file))]
    if not arrived:
        return paths
    vanished = [
        file
        for file in files_below(root)
        if not any(is_within(file, path) for path in paths)
        and not os.path.lexists(os.path.join(top, os.path.relpath(file, root)))
    ]
    renamed = [_old_name(path, arrived, vanished) for path in wanted if not os.path.exists(in_copy(path))]
    paths += filter(None, renamed)
    # A single file may have moved in from anywhere.
    newcomers = {name for file in arrived for name in _kinds_and_names(SourceText(file))} if vanished else set()
    newcomers -= {name for path in filter(None, renamed) for name in _names_below(path)}
    return paths + [file for file in vanished if newcomers & _kinds_and_names(SourceText(file))]


def _find_tree(revision: str, repository: str) -> "subprocess.CompletedProcess[bytes]":
    return git.run(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")


def _complaint(result: "subprocess.CompletedProcess[bytes]") -> str:
    return result.stderr.decode(errors="replace").strip()


def _export_tree(tree: str, repository: str, root: str, scratch: str) -> None:
    os.makedirs(root, exist_ok=True)
    env = {"GIT_INDEX_FILE": os.path.join(tempfile.mkdtemp(dir=scratch), "index"), "GIT_LFS_SKIP_SMUDGE": "1"}
    # The repository of a submodule that has been removed has no work tree of its own.
    env |= {} if os.path.exists(os.path.join(repository, ".git")) else {"GIT_DIR": repository, "GIT_WORK_TREE": root}
    step = git.run(repository, *_SETTINGS, "read-tree", tree, env=env)
    entries = [entry.split("\t", 1) for entry in git.listed(repository, *_SETTINGS, "ls-files", "-z", "-s", env=env)]
    if not step.returncode:
        step = git.run(repository, *_SETTINGS, "checkout-index", "--all", f"--prefix={root}{os.sep}", env=env)
    # A filtered clone may lack an image or the like, which does not matter here.
    lacks_manifest = any(has_manifest_name(name) and not os.path.lexists(f"{root}/{name}") for _, name in entries)
    if step.returncode and (lacks_manifest or not entries):
        raise KarplintError(f"git could not read it: {_complaint(step)}")
    for about, name in entries:
        mode, commit, _ = about.split()
        if mode == _SUBMODULE_MODE:
            _export_submodule(name, commit, repository, root, scratch)
        elif os.path.basename(name) == ".gitignore" and os.path.lexists(path := os.path.join(root, name)):
            os.unlink(path)  # Every file of a revision is tracked.


def _export_submodule(name: str, commit: str, parent: str, root: str, scratch: str) -> None:
    checked_out = os.path.join(parent, name)
    kept = git.run(parent, "rev-parse", "--path-format=absolute", "--git-path", f"modules/{name}").stdout
    repository = checked_out if os.path.exists(os.path.join(checked_out, ".git")) else os.fsdecode(kept).strip()
    if repository != checked_out and git.listed(parent, "ls-files", "-z", "-s", "--", name) == [
        f"{_SUBMODULE_MODE} {commit} 0\t{name}"
    ]:
        return  # It is not checked out, and has not changed.
    try:
        _export_tree(commit, repository, os.path.join(root, name), scratch)
    except KarplintError:
        cure = "run `git submodule update --init --recursive`, without --depth"
        raise KarplintError(f"its submodule {name} is at {commit[:12]}, which is not here; {cure}") from None


def _old_name(path: str, arrived: list[str], vanished: list[str]) -> str | None:
    """The folder that has lost most of the files that the new folder `path` holds."""
    votes: dict[str, int] = {}
    by_name: dict[str, list[str]] = {}
    for old in vanished:
        by_name.setdefault(os.path.basename(old), []).append(old)
    for file in (file for file in arrived if is_within(file, path) and file != path):
        ending = os.sep + os.path.relpath(file, path)
        for old in (old for old in by_name.get(os.path.basename(file), ()) if old.endswith(ending)):
            # Of several folders that were renamed at once, the one with the same content is meant.
            weight = 2 if SourceText(old).text == SourceText(file).text else 1
            votes[old.removesuffix(ending)] = votes.get(old.removesuffix(ending), 0) + weight
    return max(votes, key=lambda folder: votes[folder], default=None)


def _names_below(folder: str) -> set[tuple[str, str]]:
    return {name for file in files_below(folder) for name in _kinds_and_names(SourceText(file))}


def _kinds_and_names(source: SourceText) -> set[tuple[str, str]]:
    return {(obj["kind"], string(obj, "metadata", "name")) for obj, _ in objects_in(source)}
