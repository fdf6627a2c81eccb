"""Runs git, without touching the work tree or the index."""

import os
import subprocess
from contextlib import ExitStack
from threading import Lock
from typing import Any

from karplint.system import KarplintError, ancestors, git_root, is_within

# A hook is started with these set for its own repository. They would send a submodule's commands there too.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def _start(repository: str, *arguments: str, **streams: Any) -> "subprocess.Popen[bytes]":
    env = dict(os.environ, GIT_LFS_SKIP_SMUDGE="1")
    if not is_within(os.getcwd(), os.path.realpath(repository)):
        env = {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}
    if not os.path.exists(os.path.join(repository, ".git")):
        # The repository of a submodule that has been removed has no work tree of its own.
        env |= {"GIT_DIR": repository, "GIT_WORK_TREE": repository}
    try:
        command = ["git", "-C", repository, "-c", "core.fsmonitor=false", *arguments]
        return subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **streams)
    except OSError as error:
        raise KarplintError(f"git could not be run: {error.strerror}") from None


def run(repository: str, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    with _start(repository, *arguments, stderr=subprocess.PIPE) as process:
        printed, complaint = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, printed, complaint)


def listed(repository: str, *arguments: str) -> list[str]:
    """The entries that a command prints with -z. Empty if it fails."""
    return os.fsdecode(run(repository, *arguments).stdout).split("\0")[:-1]


def tree_of(revision: str, repository: str) -> str:
    """Empty if there is no such revision."""
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
    return run(repository, *arguments).stdout.decode().strip()


def tracked_but_ignored(repository: str) -> list[str]:
    """Git keeps tracking a file that .gitignore matches, so it is deployed like any other."""
    try:
        names = listed(repository, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    except KarplintError:
        return []  # Without git, the ignore files are all there is to go by.
    return [os.path.join(repository, name) for name in names]


def untracked(repository: str) -> list[str]:
    names = listed(repository, "ls-files", "-z", "--others", "--exclude-standard")
    return [os.path.join(repository, name) for name in names]


def is_tracked(repository: str, path: str) -> bool:
    return bool(listed(repository, "--literal-pathspecs", "ls-files", "-z", "--", path))


def leads_out_by_a_tracked_link(path: str) -> bool:
    """Whoever sends a pull request can put such a link at a path that the pipeline names."""
    real = os.path.realpath(path)
    for link in filter(os.path.islink, ancestors(path)) if real != path else ():
        if repository := git_root(folder := os.path.realpath(os.path.dirname(link))):
            is_outside = not is_within(real, repository) or ".git" in os.path.relpath(real, repository).split(os.sep)
            if is_outside and is_tracked(repository, os.path.join(folder, os.path.basename(link))):
                return True
    return False


class Blobs:
    """Reads contents by their ids, through one process for each repository. It ends with `cleanup`."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup, self._lock = cleanup, Lock()
        self._readers: dict[str, subprocess.Popen[bytes]] = {}

    def read(self, repository: str, blob_id: str, limit: int) -> bytes | None:
        """At most one byte more than `limit`. None if the repository lacks it."""
        with self._lock:
            if repository not in self._readers or self._readers[repository].poll() is not None:
                started = _start(repository, "cat-file", "--batch", stderr=subprocess.DEVNULL)
                self._readers[repository] = self._cleanup.enter_context(started)
            reader = self._readers[repository]
            assert reader.stdin and reader.stdout
            os.write(reader.stdin.fileno(), f"{blob_id}\n".encode())
            header = reader.stdout.readline().split()
            content = reader.stdout.read(min(int(header[2]), limit) + 1) if len(header) == 3 else None
            if content is None or int(header[2]) > limit:
                reader.kill()
                reader.wait()
                return content
            return content[:-1]
