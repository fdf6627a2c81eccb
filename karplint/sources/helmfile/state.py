"""Reads a helmfile for one environment: its parts, bases and nested helmfiles."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from typing import Any

from karplint.kube.objects import Object, dig, entries, mapping, merged, sequence, string
from karplint.sources.helmfile.templates import Templates, mapping_in, text_of
from karplint.sources.programs import PastALimit, RenderError
from karplint.sources.source_text import SourceText
from karplint.sources.workspace import Workspace

MAX_FILES = 500
DEFAULT_ENVIRONMENT = "default"
_ENVIRONMENTS = re.compile(r"^environments:.*\n(?:[ \t#].*\n|\r?\n)*", re.M)


class State:
    def __init__(
        self, source: SourceText, environment: str, workspace: Workspace, parent: "State | None" = None
    ) -> None:
        self.source, self.environment, self._workspace = source, environment, workspace
        self.templates = Templates(os.path.dirname(source.path), workspace)
        self.templates.files |= {source.path, *(parent.templates.files if parent else ())}
        self.settings: Object = {}
        """All its parts laid over each other, less the lists of releases and of helmfiles."""
        self.releases: list[tuple[Object, SourceText]] = []
        self.secrets: list[str] = []
        """The names of the environment's encrypted files, which are not read."""
        self._opened: list[str] = parent._opened if parent else []
        self._nested: list[Any] = []
        self._defaults: Object = {}
        self._of_the_environment: Object = {}
        self._overrides: Object = {}

    @property
    def data(self) -> Object:
        """What its templates see."""
        values = merged(merged(self._defaults, self._of_the_environment), self._overrides)
        context = string(self.settings, "environments", self.environment, "kubeContext")
        environment = {"Name": self.environment, "Values": values, "KubeContext": context}
        return {"Environment": environment, "Values": values, "StateValues": values, "Namespace": ""}

    def load(self) -> Iterator["State"]:
        """Itself, and the helmfiles nested in it. Raises RenderError."""
        self._read(self.source)
        yield self
        for entry in self._nested:
            pattern = self.templates.path_of(entry if type(entry) is str else string(entry, "path"))
            for path in self._workspace.glob(pattern) or [pattern]:
                nested = State(self.templates.open(path), self.environment, self._workspace, self)
                nested._overrides = self._values_in(sequence(entry, "values"))
                yield from nested.load()

    def for_one_release(self) -> "State":
        """A copy that keeps its own account of the files that are read from now on."""
        other = copy(self)
        other.templates = Templates(os.path.dirname(self.source.path), self._workspace)
        other.templates.files |= self.templates.files
        return other

    def _read(self, source: SourceText) -> None:
        self._opened.append(source.path)
        if len(self._opened) > MAX_FILES or self._opened.count(source.path) > MAX_FILES // 5:
            raise PastALimit("its bases and nested helmfiles form a loop, or are too many")
        # Since helmfile 1.0 only a .gotmpl is a template. Before, each helmfile was.
        is_template = source.path.endswith(".gotmpl") or not source.documents or "{{`" in source.text
        for text in re.split(r"^---[ \t]*\r?$", text_of(source), flags=re.M):
            environments = _ENVIRONMENTS.search(text)
            # It could then use its own environments, too.
            for part in [environments[0], text] if environments and "{{" in text and is_template else [text]:
                expanded = self.templates.expand([part], self.data, source)[0] if is_template else part
                self._add(mapping_in(expanded, source), source)

    def _add(self, part: Object, source: SourceText) -> None:
        for base in sequence(part, "bases"):
            self._read(self.templates.open(str(base)))
        repositories = [*sequence(self.settings, "repositories"), *sequence(part, "repositories")]
        environments = mapping(self.settings, "environments") | mapping(part, "environments")
        self.settings = merged(self.settings, part) | {"repositories": repositories, "environments": environments}
        self._defaults = merged(self._defaults, self._values_in(sequence(part, "values")))
        environment = mapping(part, "environments", self.environment)
        values = self._values_in(sequence(environment, "values"), may_be_missing(environment))
        self._of_the_environment = merged(self._of_the_environment, values)
        self.secrets += map(str, sequence(environment, "secrets"))
        self.releases += [(release, source) for _, release in entries(part, "releases")]
        self._nested += sequence(part, "helmfiles")

    def files_named(self, name: str, is_optional: bool) -> list[SourceText]:
        """Raises RenderError."""
        path = self.templates.path_of(name)
        return list(map(self.templates.open, self._workspace.glob(path) or ([] if is_optional else [path])))

    def _values_in(self, listed: list[Any], is_optional: bool = False) -> Object:
        values: Object = {}
        for entry in listed:
            files = [] if type(entry) is dict else self.files_named(str(entry), is_optional)
            for layer in [mapping(entry), *(self.templates.read_values(file, self.data) for file in files)]:
                values = merged(values, layer)
        return values


def may_be_missing(holder: Object) -> bool:
    return dig(holder, "missingFileHandler") in ("Warn", "Info", "Debug")


def environments_of(source: SourceText, workspace: Workspace) -> list[str]:
    """Those that it declares, or else those of the helmfiles nested in it."""
    states = [State(source, DEFAULT_ENVIRONMENT, workspace)]
    # Its later parts may need values that only a declared environment has.
    with suppress(RenderError):
        for state in states[0].load():
            states.append(state)
            if mapping(states[0].settings, "environments"):
                break
    names = [name for state in states for name in mapping(state.settings, "environments")]
    return list(dict.fromkeys(names)) or [DEFAULT_ENVIRONMENT]
