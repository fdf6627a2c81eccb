"""What a source may read: one snapshot of a repository, with the settings for rendering it.

Every look at a file is a `Question`, and is noted. A source whose questions get the same answers gives the same result.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fnmatch import filter as matching
from typing import Any, NamedTuple, TypeVar

from karplint.files.conventions import Conventions, Role
from karplint.files.listing import files_below, has_manifest_name
from karplint.files.snapshot import Kind, Snapshot
from karplint.files.work_tree import WorkTree
from karplint.model import SourceText
from karplint.sources import repositories
from karplint.sources.argocd.registration import Registration
from karplint.sources.programs import USUAL_MEMORY
from karplint.sources.session import Session
from karplint.system import ancestors, git_setting, is_within

_Result = TypeVar("_Result")


class Question(StrEnum):
    CONTENT = "content"
    KIND = "kind"
    """A path that was looked for in vain has a kind too."""
    REAL_PATH = "real path"
    ENTRIES = "entries"
    FILES = "files"
    ALL_FILES = "all files"
    CHARTS = "charts"
    REMOTES = "remotes"
    OTHER_REPOSITORIES = "other repositories"
    PROGRAM = "program"
    CHANCE = "chance"
    """The network, a time limit, or the clock where it may reach a pool. No other session gets the same answer."""
    CLOCK = "clock"
    """The time may change the objects of a chart, but not its summary."""
    IS_A_MANIFEST = "is a manifest"
    CLUSTERS = "clusters"
    OBJECT = "object"
    """Only a `Context` answers the last three questions."""


class RenderOptions(NamedTuple):
    values_files: tuple[str, ...] = ()
    set_values: tuple[str, ...] = ()
    fetch_charts: bool = False
    timeout: float = 60
    memory: int = USUAL_MEMORY
    """In MiB."""
    kubernetes_version: str = ""
    api_versions: tuple[str, ...] = ()
    for_cluster: bool = False
    """The output will be applied: nothing may be sketched or left out."""

    @property
    def has_values(self) -> bool:
        return bool(self.values_files or self.set_values)


class GivenVariables(NamedTuple):
    """Terraform's variables, from the command line or from a cluster of the configuration."""

    files: tuple[str, ...] = ()
    assignments: tuple[str, ...] = ()
    """Each as NAME=VALUE."""
    cluster: str = ""
    covers: Callable[[str], bool] = lambda _path: False
    """Whether a file is among the cluster's paths."""


@dataclass(eq=False)
class Workspace:
    session: Session
    snapshot: Snapshot
    root: str
    """The repository's root, as far as it is known."""
    folders: list[str] = field(default_factory=list)
    """The folders that were searched."""
    files: list[str] = field(default_factory=list)
    """Sorted."""
    code_files: list[str] = field(default_factory=list)
    """The other files that were found, which may define a pool although they are not manifests."""
    options: RenderOptions = field(default_factory=RenderOptions)
    prefix: str = ""
    """Where `root` is in the repository, if the folders above it are not here."""
    sources: dict[str, SourceText] = field(default_factory=dict)
    """The files that have been opened, by path."""
    clusters: Sequence[Registration] = ()
    """The clusters of the configuration."""
    variables: Sequence[GivenVariables] = ()
    """The variables of the command line, and then those of each cluster."""
    conventions: Conventions = field(default_factory=Conventions)
    named_folders: Sequence[str] = ()
    """The folders that the user asked for."""
    later_root: str = ""
    """For a base that is a folder: the root of the state after it, whose Git remotes hold for both."""
    asked: dict[Question, set[str]] = field(default_factory=dict)
    _others: dict[str, list[str]] = field(default_factory=dict)
    _cwd: str = field(default_factory=os.getcwd)
    _remembered: dict[Hashable, Any] = field(default_factory=dict)

    def for_one_source(self) -> "Workspace":
        """A copy that keeps its own account of what is asked."""
        other = copy(self)
        other.asked = {}
        return other

    def for_own_file(self, path: str) -> "Workspace":
        """The workspace for reading a configuration, a rule, a baseline or an export, which may lie outside."""
        named = [top for top in self.session.own_inputs if is_within(path, top)]
        is_outside = named and not self.snapshot.contains(path)
        return replace(self, snapshot=WorkTree(*named), sources={}) if is_outside else self

    def role_of(self, path: str) -> Role:
        return self.conventions.role_of(path, self.root)

    def note(self, question: Question, subject: str = "") -> None:
        self.asked.setdefault(question, set()).add(subject)

    def answerer(self, question: Question) -> Callable[[str], Any]:
        answerers: dict[Question, Callable[[str], Any]] = {
            Question.CONTENT: self.snapshot.digest,
            Question.KIND: self.snapshot.kind,
            Question.REAL_PATH: self.snapshot.real,
            Question.ENTRIES: self.entries,
            Question.FILES: self.files_in,
            Question.ALL_FILES: self.all_files_in,
            Question.CHARTS: self.charts_named,
            Question.REMOTES: lambda _subject: self._remotes(),
            Question.OTHER_REPOSITORIES: self._other_repositories,
            Question.PROGRAM: self.version_of,
            Question.CLOCK: str,
            Question.CHANCE: lambda _subject: self.session.id,
        }
        return answerers[question]

    def version_of(self, program: str) -> str:
        """Within one session it cannot change, so without a cache the program is not asked."""
        session = self.session
        return (
            session.once(("version", program), lambda: session.programs.version(program))
            if session.cache.folder
            else ""
        )

    def source(self, path: str) -> SourceText:
        self.note(Question.CONTENT, path)
        if path not in self.sources:
            source = SourceText(path, self.shown(path), self.relative(path), None, self.snapshot, self.session.parsed)
            self.sources.setdefault(path, source)
        return self.sources[path]

    def kind(self, path: str) -> Kind:
        self.note(Question.KIND, path)
        return self.snapshot.kind(path)

    def real(self, path: str) -> str:
        self.note(Question.REAL_PATH, path)
        return self.snapshot.real(path)

    def exists(self, path: str) -> bool:
        return self.kind(path) is not Kind.MISSING

    def is_file(self, path: str) -> bool:
        """What leads out of the repository counts as a file, so that the attempt to read it is reported."""
        return self.kind(path) in (Kind.FILE, Kind.OUTSIDE)

    def is_folder(self, path: str) -> bool:
        return self.kind(path) is Kind.FOLDER

    def contains(self, path: str) -> bool:
        return self.kind(path) is not Kind.OUTSIDE and is_within(self.real(path), self.snapshot.real(self.root))

    def entries(self, folder: str) -> list[str]:
        """The names in a folder, sorted."""
        self.note(Question.ENTRIES, folder)
        return sorted((self.snapshot.entries(folder) or {}).keys() - {".git"})

    def glob(self, pattern: str) -> list[str]:
        """The paths that match an absolute pattern, in which `*` stays within a folder."""
        found = [self.root if is_within(pattern, self.root) else os.sep]
        for part in filter(None, pattern.removeprefix(found[0]).split(os.sep)):
            is_plain = not re.search(r"[*?[]", part)
            found = [
                os.path.join(folder, name)
                for folder in found
                for name in ([part] if is_plain else matching(self.entries(folder), part))
                if part.startswith(".") or not name.startswith(".")
            ]
        return list(filter(self.exists, found))

    def files_in(self, folder: str) -> list[str]:
        """Every possible manifest below a folder, which need not be one that was searched."""
        self.note(Question.FILES, folder)
        if not any(is_within(folder, searched) for searched in self.folders):
            return sorted(files_below(folder, self.snapshot, honour_gitignore=not self.options.for_cluster))
        prefix = os.path.join(folder, "")
        return self.files[bisect_left(self.files, prefix) : bisect_left(self.files, prefix + "\U0010ffff")]

    def all_files_in(self, folder: str) -> list[str]:
        """Like `files_in`, with the files that cannot be manifests too."""
        self.note(Question.ALL_FILES, folder)
        return self.once((Question.ALL_FILES, folder), lambda: self.for_one_source()._list_all(folder))

    def _list_all(self, folder: str) -> list[str]:
        listed, honours_ignores = set(self.files_in(folder)), not self.options.for_cluster
        found = list(files_below(folder, self.snapshot, honour_gitignore=honours_ignores, wanted=lambda _name: True))
        left_out = {os.path.dirname(file) for file in found if has_manifest_name(file) and file not in listed}
        return sorted(file for file in found if file in listed or os.path.dirname(file) not in left_out)

    def charts_named(self, name: str) -> list[str]:
        """The folders of this name that hold a chart."""
        self.note(Question.CHARTS, name)
        folders = self.once(
            Question.CHARTS, lambda: [os.path.dirname(f) for f in self.files if f.endswith("/Chart.yaml")]
        )
        return [folder for folder in folders if folder.endswith(os.sep + name)]

    def relative(self, path: str) -> str:
        relative = _relative(path, self.root)
        return (os.path.normpath(os.path.join(self.prefix, relative)) if self.prefix else relative).replace(os.sep, "/")

    def shown(self, path: str) -> str:
        return _relative(path, self._cwd) if is_within(path, self._cwd) or is_within(self._cwd, self.root) else path

    def follow(self, path: str, near: str, repository_url: str = "") -> str | None:
        """The file or folder that a repository-relative path names, if it is here."""
        relative = os.path.normpath(path.lstrip("/"))
        relative = os.path.relpath(relative, self.prefix) if self.prefix else relative
        # Every repository has a root, so there the URL must decide.
        if "\0" in path or (relative == "." and self.is_this_repository(repository_url) is False):
            return None
        for base in self.bases(near):
            if self.exists(found := os.path.normpath(os.path.join(base, relative))) and self.contains(found):
                return None if repositories.name_of(repository_url) in self._other_repositories(base) else found
        return None

    def note_claims(self, by_file: Mapping[str, Sequence[Sequence[str]]]) -> None:
        """Learns from the sources that the files name which URLs mean other repositories than the one at each base."""
        scout, by_base = self.for_one_source(), dict[str, dict[str, dict[str, bool]]]()
        for file, (name, path) in ((file, claim) for file, claims in by_file.items() for claim in claims):
            found = scout.follow(path, file)
            base = found.removesuffix(os.path.normpath(os.sep + path).rstrip(os.sep)) if found else self.root
            by_base.setdefault(base, {}).setdefault(name, {})[os.path.normpath(path)] = found is not None
        self._others.update({base: repositories.others(claims, self._remotes()) for base, claims in by_base.items()})

    def _other_repositories(self, base: str) -> list[str]:
        self.note(Question.OTHER_REPOSITORIES, base)
        return self._others.get(base, [])

    def is_this_repository(self, url: str) -> bool | None:
        """Whether a URL names one of the Git remotes. None where that cannot be told."""
        if url.startswith("oci://"):
            return False
        return repositories.name_of(url) in self._remotes() if self._remotes() and url and "${" not in url else None

    def bases(self, near: str) -> list[str]:
        """Where the paths in a file may start: what is checked may hold a repository, or be only a part of one."""
        if self.options.for_cluster:
            return [self.root]
        inside = [folder for folder in ancestors(os.path.dirname(near)) if is_within(folder, self.root)]
        return list(dict.fromkeys([self.root, *reversed(inside), *list(ancestors(self.root))[1:-1]]))

    def _remotes(self) -> list[str]:
        self.note(Question.REMOTES)
        config = self.once(Question.REMOTES, lambda: git_setting(self.later_root or self.root, "config"))
        return [repositories.name_of(url) for url in re.findall(r"^\s*url\s*=\s*(\S+)", config, re.M)]

    def once(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        if key not in self._remembered:
            self._remembered[key] = work()
        return self._remembered[key]


def _relative(path: str, folder: str) -> str:
    prefix = os.path.join(folder, "")
    return path[len(prefix) :] if path.startswith(prefix) else os.path.relpath(path, folder)
