"""Reads earlier states from Git, without touching the work tree or the index."""

import os
import subprocess

from karplint.errors import KarplintError
from karplint.sources.manifest import objects_in
from karplint.sources.text import SourceText
from karplint.sources.walk import EXTENSIONS


def export(revision: str, repository: str | None, scratch: str) -> str:
    """Writes a revision's files below `scratch`, and returns their root."""
    if repository is None:
        raise KarplintError(f"--base {revision}: there is no such file or folder, and this is not a Git repository")
    found = _git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
    if found.returncode:
        if _git(repository, "rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
            cure = "this clone is shallow; run `git fetch --unshallow`, or check out with fetch-depth: 0 (GIT_DEPTH: 0)"
        else:
            cure = (
                found.stderr.decode(errors="replace").strip()
                or "check the spelling, or run `git fetch origin` and use origin/BRANCH"
            )
        raise KarplintError(f"--base {revision}: no such revision, file or folder: {cure}")
    root = os.path.join(os.path.realpath(scratch), "tree")
    os.mkdir(root)
    env = {"GIT_INDEX_FILE": os.path.join(scratch, "index"), "GIT_LFS_SKIP_SMUDGE": "1"}
    settings = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
    step = _git(repository, *settings, "read-tree", found.stdout.decode().strip(), env=env)
    names = os.fsdecode(_git(repository, *settings, "ls-files", "-z", env=env).stdout).split("\0")
    if not step.returncode:
        step = _git(repository, *settings, "checkout-index", "--all", f"--prefix={root}{os.sep}", env=env)
    # A filtered clone may lack an image or the like, which does not matter here.
    lacking = [name for name in names if name.endswith(EXTENSIONS) and not os.path.lexists(os.path.join(root, name))]
    if step.returncode and (lacking or not any(names)):
        raise KarplintError(f"--base {revision}: git could not read it: {step.stderr.decode(errors='replace').strip()}")
    return root


def objects_before_staging(repository: str) -> set[tuple[str, str]]:
    """The kind and name of each object that HEAD has in a file that the staged change edits or deletes."""
    changed = _git(repository, "diff", "--cached", "--name-only", "--no-renames", "--diff-filter=DM", "-z").stdout
    found = set()
    for name in os.fsdecode(changed).split("\0"):
        content = _git(repository, "cat-file", "blob", f"HEAD:{name}").stdout if name.endswith(EXTENSIONS) else b""
        if b"NodeClass" in content:
            objects = [obj for obj, _ in objects_in(SourceText(name, given=content))]
            found |= {
                (obj["kind"], str(obj["metadata"].get("name"))) for obj in objects if type(obj.get("metadata")) is dict
            }
    return found


def _git(repository: str, *arguments: str, env: dict[str, str] | None = None) -> "subprocess.CompletedProcess[bytes]":
    try:
        command = ["git", "-C", repository, *arguments]
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env={**os.environ, **(env or {})})
    except OSError as error:
        raise KarplintError(f"git could not be run: {error.strerror}") from None
