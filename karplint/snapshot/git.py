"""Runs git, without touching the work tree or the index."""

import io
import os
import subprocess

from karplint.errors import KarplintError

# A hook is started with these set for its own repository. They would send a submodule's commands there too.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def run(
    repository: str, *arguments: str, env: dict[str, str] | None = None, input: bytes = b""
) -> "subprocess.CompletedProcess[bytes]":
    inherited = dict(os.environ)
    if not os.path.join(os.getcwd(), "").startswith(os.path.join(repository, "")):
        inherited = {name: value for name, value in inherited.items() if name not in _REPOSITORY_VARIABLES}
    try:
        command = ["git", "-C", repository, "-c", "core.fsmonitor=false", *arguments]
        return subprocess.run(command, capture_output=True, input=input, env=inherited | (env or {}))
    except OSError as error:
        raise KarplintError(f"git could not be run: {error.strerror}") from None


def listed(repository: str, *arguments: str, env: dict[str, str] | None = None) -> list[str]:
    """The entries that a command prints with -z. None, if it fails."""
    return os.fsdecode(run(repository, *arguments, env=env).stdout).split("\0")[:-1]


def tracked_but_ignored(repository: str) -> list[str]:
    """Git keeps tracking a file that .gitignore matches, so it is deployed like any other."""
    try:
        names = listed(repository, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    except KarplintError:
        return []  # Without git, the ignore files are all there is to go by.
    return [os.path.join(repository, name) for name in names]


def untracked(repository: str) -> set[str]:
    """Files, and the folders of repositories that are not submodules."""
    names = listed(repository, "ls-files", "-z", "--others", "--exclude-standard")
    return {os.path.normpath(os.path.join(repository, name)) for name in names}


def is_tracked(repository: str, path: str) -> bool:
    return bool(listed(repository, "--literal-pathspecs", "ls-files", "-z", "--", path))


def blobs(repository: str, names: list[str]) -> dict[str, bytes]:
    """The content of each of these objects that the repository has, by its hash."""
    if not names:
        return {}
    output = io.BytesIO(run(repository, "cat-file", "--batch", input="\n".join([*names, ""]).encode()).stdout)
    found = {}
    while header := output.readline().decode().split():
        if header[-1] != "missing":
            found[header[0]] = output.read(int(header[-1]) + 1)[:-1]
    return found
