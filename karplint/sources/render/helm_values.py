"""Helm values, in layers that remember where they were written."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, NamedTuple

from karplint.kube import KeyPath, Object, dig, merged, nested, walk
from karplint.model import SAVE_AS_UTF_8, Cause, Doubt, Manifest, Position, Reach, SourceText
from karplint.sources.programs import BrokenText, RenderError
from karplint.sources.render.helm_paths import Assignment, assigned, assignments_in, path_of
from karplint.sources.render.output import content_of
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError


class Layer(NamedTuple):
    data: Object
    locate: Callable[[KeyPath], Position] | None = None
    flag: str = ""
    """For a parameter: the argument that gives it to helm, whose parser has the last word."""
    content: bytes | None = None
    """For a parameter that is read from a file. The flag then lacks only the file's name."""
    is_a_file: bool = False
    items: tuple[Assignment, ...] = ()
    """What a --set gives to items of lists. Unlike the rest, that edits the lists of weaker layers in place."""

    def nested_under(self, keys: KeyPath) -> "Layer":
        """A subchart's values, as its parent sees them."""
        locate = (lambda path: inner(path[len(keys) :])) if (inner := self.locate) else None
        return Layer(nested(keys, self.data), locate, is_a_file=self.is_a_file)


@dataclass
class ChartSettings:
    """How a chart is to be rendered."""

    name: str
    namespace: str = ""
    layers: list[Layer] = field(default_factory=list)
    """Weakest first."""
    skip_crds: bool = False
    keeps_old_crds: bool = False
    """An upgrade leaves the CRDs of the chart's crds/ folder alone, as helm itself does."""
    skip_tests: bool = False
    skip_schema: bool = False
    kubernetes_version: str = ""
    """With `api_versions`: stands in place of the cluster's own."""
    api_versions: tuple[str, ...] = ()
    defaults: list[Layer] | None = None
    """In place of the chart's values.yaml."""
    files: set[str] = field(default_factory=set)
    assumption: str = ""
    """Set where some values could not be read."""
    has_placeholders: bool = False
    """Some values stand for what is known only later, so the chart may fail on them."""
    is_standalone: bool = False
    """Nothing in the repository installs the chart."""
    may_lack_values: bool = False
    """Whoever installs it may give it more values than were found."""

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        unread = [Doubt.guess(Cause.UNREAD_VALUES, self.assumption)] if self.assumption else []
        return (*unread, *([Doubt.guess(Cause.INSTALLERS_VALUES)] if self.may_lack_values else []))

    def note_blanks_from(self, deployer: Manifest) -> None:
        """A deployer that was itself rendered without its values passes blanks on, where it would pass those."""
        given = (value for layer in self.layers if not layer.is_a_file for _, value in walk(layer.data))
        if deployer.origin.doubt_on(Reach.BLANKS) and any(value in (None, "") for value in given):
            self.may_lack_values = True

    def add_file(self, source: SourceText) -> None:
        self.files.add(source.path)
        self.layers += file_layers(source)


def combined(layers: list[Layer]) -> Object:
    return reduce(merged, data_of(layers), dict[str, Any]())


def data_of(layers: list[Layer]) -> Iterator[Object]:
    """That of each layer, with the whole of each list of which it sets only items."""
    values: Object = {}
    for layer in layers:
        data = layer.data
        for path, value in layer.items:
            values, to_the_list = assigned(values, path, value), path[: list(map(type, path)).index(int)]
            data = assigned(data, to_the_list, dig(values, *to_the_list))
        values = merged(values, data)
        yield data


def locate_value(layers: list[Layer], path: KeyPath) -> Position | None:
    """Where the strongest layer that sets a value sets it."""
    setter = next((layer for layer in reversed(layers) if dig(layer.data, *path) is not None), None)
    return setter.locate(path) if setter and setter.locate else None


def first_mapping(source: SourceText) -> Object:
    """The content of a chart's own file, such as Chart.yaml. Raises RenderError."""
    documents = source.documents
    if source.error:
        raise BrokenText(f"{source.name} cannot be read: {source.error}")
    return documents[0].data if documents and type(documents[0].data) is dict else {}


def file_layers(source: SourceText) -> list[Layer]:
    documents = {index: document.data for index, document in enumerate(source.documents) if document.data is not None}
    if source.error or any(type(data) is not dict for data in documents.values()):
        raise BrokenText(f"the values in {source.name} cannot be read: {source.error or 'they are not a mapping'}")
    if source.is_utf_16:
        raise BrokenText(f"{source.name} is UTF-16, and helm reads no such values; {SAVE_AS_UTF_8}")
    return [Layer(data, partial(source.locate, index), is_a_file=True) for index, data in documents.items()]


def inline_layers(manifest: Manifest, path: KeyPath) -> list[Layer]:
    """Values inside an object: a mapping, or YAML in a string."""
    value = dig(manifest.obj, *path)
    if type(value) is dict:
        return [Layer(value, lambda inner: manifest.locate(path + inner))]
    if type(value) is not str:
        return []
    embedded = SourceText("", str(manifest), given=value)

    def locate(inner: KeyPath) -> Position:
        if (file := manifest.origin.file_holding(manifest, path)) and file.documents:
            return file.locate(0, inner)
        key, found = manifest.locate(path, at_key=True), embedded.locate(0, inner)
        line, column = embedded.line_and_column(found.start)
        host, written = key.source, embedded.line(line)
        host_line = host.line_and_column(key.start)[0] + line
        # Only in a literal block do the string's lines match the file's.
        if host_line > len(host.line_starts) or not host.line(host_line).endswith(written):
            return key
        indent = len(host.line(host_line)) - len(written)
        start = host.line_starts[host_line - 1] + indent + column - 1
        return Position(host, start, start + found.end - found.start)

    return [layer._replace(locate=locate, is_a_file=False) for layer in file_layers(embedded)]


def set_layer(assignments: str, as_string: bool = False, locate: Callable[[KeyPath], Position] | None = None) -> Layer:
    """One --set argument."""
    listed, data = tuple(assignments_in(assignments, as_string)), dict[str, Any]()
    for path, value in listed:
        data = assigned(data, path, value)
    flag = f"--set{'-string' if as_string else ''}={assignments}"
    return Layer(data, locate, flag, items=tuple(one for one in listed if int in map(type, one[0])))


def parameter_layer(
    name: str, value: str, as_string: bool, locate: Callable[[KeyPath], Position] | None = None
) -> Layer:
    """A parameter as Argo CD passes it: commas are text, except in a {list}."""
    is_list = value.startswith("{") and value.endswith("}")
    escaped = value if is_list else re.sub(r"(?<!\\),", r"\\,", value)
    return set_layer(f"{name}={escaped}", as_string, locate)


def file_parameter_layer(name: str, source: SourceText) -> Layer:
    """One --set-file argument. Raises RenderError."""
    if re.search(r"(?<!\\)[,=]", name):
        # helm would take the rest for further files to read.
        raise RenderError(f"{name[:80]!r} is not the name of a value")
    data = assigned({}, path_of(name), source.text)
    return Layer(data, lambda _path: Position(source), f"--set-file={name}=", content_of(source))


def standalone_settings(folder: str, workspace: Workspace, use_flags: bool) -> ChartSettings:
    """For a chart that nothing installs. Karpenter gets its usual name and namespace, on which its CRDs rely."""
    name = re.sub(r"[^-a-z0-9]", "-", os.path.basename(folder).lower())[:53].strip("-") or "release"
    is_karpenter = "karpenter" in workspace.source(os.path.join(folder, "Chart.yaml")).text
    settings = ChartSettings("karpenter", "kube-system") if is_karpenter else ChartSettings(name)
    settings.is_standalone, settings.may_lack_values = True, not use_flags
    if use_flags:
        for file in workspace.options.values_files:
            try:
                settings.add_file(workspace.source(file))
            except RenderError as error:
                raise KarplintError(error.message) from None
        settings.layers += [set_layer(assignments) for assignments in workspace.options.set_values]
    return settings
