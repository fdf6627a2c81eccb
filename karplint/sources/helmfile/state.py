"""Reads a helmfile for one environment: its parts, bases and nested helmfiles."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from typing import Any

from karplint.kube import Object, dig, entries, mapping, sequence, string
from karplint.model import SourceText
from karplint.sources.helmfile.merging import layered, overridden, with_environments, with_settings
from karplint.sources.helmfile.templates import Templates, mapping_in, text_of
from karplint.sources.programs import PastALimit, RenderError
from karplint.sources.workspace import Workspace

MAX_FILES = 500
DEFAULT_ENVIRONMENT = "default"
_ENVIRONMENTS = re.compile(r"^environments:.*\n(?:[ \t#].*\n|\r?\n)*", re.M)


class HelmfileState:
    def __init__(
        self, source: SourceText, environment: str, workspace: Workspace, parent: "HelmfileState | None" = None
    ) -> None:
        self.source, self.environment, self._workspace = source, environment, workspace
        self.templates = Templates(os.path.dirname(source.path), workspace)
        self.templates.files |= {source.path, *(parent.templates.files if parent else ())}
        self.settings: Object = {}
        """All its parts laid over each other. Each release is paired with the file that it is in."""
        self.secrets: list[str] = []
        """The names of the environment's encrypted files, which are not read."""
        self.selectors: list[str] = []
        """The parent helmfile takes only the releases that match one of these, if there are any."""
        self.opened: list[SourceText] = parent.opened if parent else []
        """The helmfiles and bases that have been read so far, from the top one on."""
        self._being_read: list[str] = parent._being_read if parent else []
        self._defaults: Object = {}
        self._values: Object = {}
        self._overrides: Object = {}

    @property
    def releases(self) -> list[tuple[Object, SourceText]]:
        return self.settings.get("releases", [])

    @property
    def data(self) -> Object:
        """What its templates see."""
        own = layered(self._values, self._overrides)
        context = string(self.settings, "environments", self.environment, "kubeContext")
        environment = {"Name": self.environment, "Values": own, "KubeContext": context}
        values = layered(self._defaults, own)
        return {"Environment": environment, "Values": values, "StateValues": values, "Namespace": ""}

    def load(self) -> Iterator["HelmfileState"]:
        """Itself, and the helmfiles nested in it. Raises RenderError."""
        is_nested = bool(self._being_read)
        for part in self._parts_of(self.source):
            self._take_values_of(part)
            repositories = [*sequence(self.settings, "repositories"), *sequence(part, "repositories")]
            self.settings = with_settings(self.settings, part, appends=False) | {"repositories": repositories}
        if is_nested and self._lacks_its_environment():
            return
        yield self
        self._being_read.append(self.source.path)
        for entry in sequence(self.settings, "helmfiles"):
            pattern = self.templates.path_of(entry if type(entry) is str else string(entry, "path"))
            for path in sorted(self._workspace.glob(pattern)) or ([] if may_be_missing(self.settings) else [pattern]):
                blank = HelmfileState(self.source, self.environment, self._workspace)
                overrides = self._values_in(mapping(entry), blank.data)
                nested = HelmfileState(self.templates.open(path), self.environment, self._workspace, self)
                nested._overrides = overrides
                inherited = self.selectors if dig(entry, "selectors") is None else []
                nested.selectors = [*inherited, *map(str, sequence(entry, "selectors"))]
                yield from nested.load()
        self._being_read.pop()

    def for_one_release(self) -> "HelmfileState":
        """A copy that keeps its own account of the files that are read from now on."""
        other = copy(self)
        other.templates = Templates(os.path.dirname(self.source.path), self._workspace)
        other.templates.files |= self.templates.files
        return other

    def files_named(self, name: str, is_optional: bool) -> list[SourceText]:
        """Raises RenderError."""
        path = self.templates.path_of(name)
        return list(map(self.templates.open, self._workspace.glob(path) or ([] if is_optional else [path])))

    def _lacks_its_environment(self) -> bool:
        declared = mapping(self.settings, "environments")
        return self.environment not in (*declared, DEFAULT_ENVIRONMENT) and bool(declared or not self._overrides)

    def _parts_of(self, source: SourceText) -> Iterator[Object]:
        """Each with its bases. A part is expanded only once the one before it has been taken in."""
        self.opened.append(source)
        if len(self.opened) > MAX_FILES or source.path in self._being_read:
            raise PastALimit("its bases and nested helmfiles form a loop, or are too many")
        # Since helmfile 1.0 only a .gotmpl is a template. Before, each was, and could use its own environments.
        is_template = source.path.endswith(".gotmpl") or not source.documents or "{{`" in source.text
        for text in re.split(r"^---[ \t]*\r?$", text_of(source), flags=re.M):
            environments = _ENVIRONMENTS.search(text) if is_template and "{{" in text else None
            for part in [environments[0], text] if environments and "\nreleases:" in text else [text]:
                expanded = self.templates.expand([part], self.data, source)[0] if is_template else part
                yield self._with_bases(mapping_in(expanded, source), source)

    def _with_bases(self, part: Object, source: SourceText) -> Object:
        releases = [(release, source) for _, release in entries(part, "releases")]
        self._being_read.append(source.path)
        before = self._values, self._defaults
        layers = [self._base(self.templates.open(str(name))) for name in sequence(part, "bases")]
        self._values, self._defaults = before
        self._being_read.pop()
        whole: Object = {}
        for layer in (*layers, part | {"releases": releases}):
            environments = with_environments(mapping(whole, "environments"), mapping(layer, "environments"))
            whole = with_settings(whole, layer, appends=True) | {"environments": environments}
        return whole

    def _base(self, source: SourceText) -> Object:
        """A base's later parts see the values of its earlier ones, and so, in older helmfiles, does the next base."""
        whole: Object = {}
        for part in self._parts_of(source):
            self._take_values_of(part)
            whole = with_settings(whole, part, appends=False)
        return whole

    def _take_values_of(self, part: Object) -> None:
        environment, data = mapping(part, "environments", self.environment), self.data
        self._values = layered(self._values, self._values_in(environment, data))
        self._defaults = overridden(self._defaults, self._values_in({"values": part.get("values")}, data))
        self.secrets += [str(name) for name in sequence(environment, "secrets") if name not in self.secrets]

    def _values_in(self, holder: Object, data: Object) -> Object:
        is_fallback = holder.get("mergeStrategy") == "fallback"
        values: Object = {}
        for entry in sequence(holder, "values"):
            for file in [None] if type(entry) is dict else self.files_named(str(entry), may_be_missing(holder)):
                # Only with that strategy does helmfile 1 show a file the values of those before it.
                seen = overridden(values, data["Values"]) if is_fallback else data["Values"]
                if file and is_fallback:
                    # helmfile does not copy the mappings that it shows, so the earlier parts' values land in them.
                    values |= {key: seen[key] for key, old in values.items() if type(old) is type(seen[key]) is dict}
                shown = data | {"Values": seen, "StateValues": seen}
                layer = self.templates.read_values(file, shown) if file else entry
                values = layered(layer, values) if is_fallback else overridden(values, layer)
        return values


def may_be_missing(holder: Any) -> bool:
    return dig(holder, "missingFileHandler") in ("Warn", "Info", "Debug")


def environments_of(source: SourceText, workspace: Workspace) -> list[str]:
    """The environments that a helmfile declares, or else those of the helmfiles nested in it."""
    states = [HelmfileState(source, DEFAULT_ENVIRONMENT, workspace)]
    # Its later parts may need values that only a declared environment has.
    with suppress(RenderError):
        for state in states[0].load():
            states.append(state)
            if mapping(states[0].settings, "environments"):
                break
    names = [name for state in states for name in mapping(state.settings, "environments")]
    return list(dict.fromkeys(names)) or [DEFAULT_ENVIRONMENT]
