"""The files of one state of a repository, and the settings for rendering them."""

import os
import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from karplint.snapshot.listing import ancestors, files_below, has_manifest_name, is_within
from karplint.sources.focus import Focus
from karplint.sources.session import Session
from karplint.sources.source_text import SourceText
from karplint.yamlio.faults import ReadError


class RenderOptions(NamedTuple):
    values_files: tuple[str, ...] = ()
    set_values: tuple[str, ...] = ()
    fetch_charts: bool = False
    timeout: float = 60
    kubernetes_version: str = ""
    api_versions: tuple[str, ...] = ()
    for_cluster: bool = False
    """The output will be applied: nothing may be sketched or left out, and nothing read outside the root."""

    @property
    def has_values(self) -> bool:
        return bool(self.values_files or self.set_values)


@dataclass(eq=False)
class Workspace:
    session: Session
    root: str
    """The repository's root, as far as it is known."""
    folders: list[str] = field(default_factory=list)
    """The folders that were searched."""
    files: list[str] = field(default_factory=list)
    """Sorted."""
    options: RenderOptions = field(default_factory=RenderOptions)
    shown_as: str = ""
    """For a copy of a revision: the folder to show its files under."""
    code_files: list[str] = field(default_factory=list)
    """The other files that were found, which may define a pool although they are not manifests."""
    prefix: str = ""
    """Where `root` is in the repository, if the folders above it are not here."""
    links: set[str] = field(default_factory=set)
    focus: Focus | None = None
    """None if everything is read."""

    @cached_property
    def listed(self) -> set[str]:
        """The files that are known to be there under their own names."""
        return {*self.files, *self.code_files} - self.links

    @cached_property
    def sources(self) -> dict[str, SourceText]:
        """The files that have been opened, by path."""
        return self.session.texts((self.root, self.shown_as, self.options.for_cluster))

    def run(self, program: str, arguments: list[str], scratch: str = "") -> bytes:
        """What a renderer prints. `scratch` is a folder that holds all of its input. Raises RenderError."""
        programs, timeout = self.session.programs, self.options.timeout
        return (
            programs.run_once(program, arguments, timeout, scratch)
            if scratch
            else programs.run(program, arguments, timeout)
        )

    def source(self, path: str) -> SourceText:
        if path not in self.sources:
            source = SourceText(path, self.shown(path), self.relative(path), self.session.edited.get(path))
            if self.options.for_cluster and not self.contains(path):
                source.given, source.error = "", ReadError("it leads out of the repository", over_limit=True)
            self.sources.setdefault(path, source)
        return self.sources[path]

    def relative(self, path: str) -> str:
        relative = _relative(path, self.root)
        return (os.path.normpath(os.path.join(self.prefix, relative)) if self.prefix else relative).replace(os.sep, "/")

    def shown(self, path: str) -> str:
        if self.shown_as and is_within(path, self.root):
            path = os.path.normpath(os.path.join(self.shown_as, _relative(path, self.root)))
        near = is_within(path, self._cwd) or is_within(self._cwd, self.shown_as or self.root)
        return _relative(path, self._cwd) if near else path

    def contains(self, path: str) -> bool:
        return is_within(os.path.realpath(path), os.path.realpath(self.root))

    def is_missing(self, path: str) -> bool:
        return os.path.isabs(path) and not os.path.exists(path)

    def files_in(self, folder: str) -> list[str]:
        """Every possible manifest below a folder, which need not be one that was searched."""
        if not any(is_within(folder, searched) for searched in self.folders):
            return sorted(files_below(folder, honour_gitignore=not self.options.for_cluster))
        prefix = os.path.join(folder, "")
        return self.files[bisect_left(self.files, prefix) : bisect_left(self.files, prefix + "\U0010ffff")]

    def all_files_in(self, folder: str) -> list[str]:
        """Like `files_in`, with the files that cannot be manifests too."""
        return self.session.once((self, "all files", folder), lambda: self._list_all(folder))

    def _list_all(self, folder: str) -> list[str]:
        listed = set(self.files_in(folder))
        found = list(files_below(folder, honour_gitignore=not self.options.for_cluster, wanted=lambda _name: True))
        left_out = {os.path.dirname(file) for file in found if has_manifest_name(file) and file not in listed}
        return sorted(file for file in found if file in listed or os.path.dirname(file) not in left_out)

    def follow(self, path: str, near: str, repository_url: str = "") -> str | None:
        """The file or folder that a repository-relative path names, if it is here."""
        relative = os.path.normpath(path.lstrip("/"))
        relative = os.path.relpath(relative, self.prefix) if self.prefix else relative
        # Every repository has a root, so there the URL must decide.
        if "\0" in path or (relative == "." and self.is_this_repository(repository_url) is False):
            return None
        for base in self.bases(near):
            candidate = os.path.normpath(os.path.join(base, relative))
            if os.path.exists(candidate) and self.contains(candidate):
                return candidate
        return None

    def is_this_repository(self, url: str) -> bool | None:
        """Whether a URL names one of the Git remotes. None where that cannot be told."""
        if url.startswith("oci://"):
            return False
        return _repository_name(url) in self._remotes if self._remotes and url and "${" not in url else None

    def bases(self, near: str) -> list[str]:
        """Where the paths in a file may start: what is checked may hold a repository, or be only a part of one."""
        if self.options.for_cluster:
            return [self.root]
        inside = [folder for folder in ancestors(os.path.dirname(near)) if is_within(folder, self.root)]
        return list(dict.fromkeys([self.root, *reversed(inside), *list(ancestors(self.root))[1:-1]]))

    @cached_property
    def _cwd(self) -> str:
        return os.getcwd()

    @cached_property
    def _remotes(self) -> set[str]:
        config = SourceText(os.path.join(self.shown_as or self.root, ".git", "config")).text
        return {_repository_name(url) for url in re.findall(r"^\s*url\s*=\s*(\S+)", config, re.M)}


def _relative(path: str, folder: str) -> str:
    prefix = os.path.join(folder, "")
    return path[len(prefix) :] if path.startswith(prefix) else os.path.relpath(path, folder)


def _repository_name(url: str) -> str:
    return url.rstrip("/").removesuffix(".git").rpartition("/")[2].lower()
