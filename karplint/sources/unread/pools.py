"""Reports the files that define a pool or a class which karplint did not read."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from karplint.kube.objects import KeyPath, string, walk
from karplint.snapshot.listing import ancestors
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle, SourceKind, is_object, unwrap
from karplint.sources.source_text import Position, SourceText
from karplint.sources.unread import definitions
from karplint.sources.unread.definitions import POOL
from karplint.sources.workspace import Workspace
from karplint.yamlio.faults import ReadError

# Program code above this size is generated or bundled.
_LARGEST_SOURCE_FILE = 2_000_000
_OR_EXCLUDE = "; then list the file under excludes in .karplint.yaml"
_PIPE_IT = "pipe the manifests that come from it to `karplint check -`" + _OR_EXCLUDE
_GIVE_VALUES = "name the chart's folder, and pass the values that turn it on with --values or --set"


class RenderedKinds:
    """Which files and charts went into a pool or a class that was read."""

    def __init__(self, bundles: list[Bundle]) -> None:
        self._paths: dict[bool, set[str]] = {True: set(), False: set()}
        self._failed: set[str] = set()
        for bundle in bundles:
            may_render = bundle.consumed or bundle.kind is SourceKind.TERRAFORM
            rendered = [found for found in bundle.manifests if found.origin.is_templated] if may_render else []
            for manifest in rendered:
                if manifest.kind in definitions.KINDS:
                    self._paths[manifest.kind == POOL].update(manifest.origin.inputs())
            for gap in bundle.gaps:
                if gap.reason is Reason.RENDER_FAILED and not gap.only_lacks_secrets:
                    self._failed.update(gap.inputs)
                elif gap.reason is Reason.UNREAD_POOL:
                    self._failed.add(gap.position.source.path)

    def accounts_for(self, path: str, kind: str) -> bool:
        """A chart that failed has a finding of its own."""
        return path in self._paths[kind == POOL] or path in self._failed


def in_charts(files: Iterable[str], charts: set[str], rendered: RenderedKinds, workspace: Workspace) -> Iterator[Gap]:
    """One gap for each chart that has a template for pools, or for classes, and rendered none."""
    reported = set()
    for path in files:
        found = list(_definitions_in_file(path, workspace))
        if not found:
            continue
        chart = next(folder for folder in ancestors(path) if folder in charts)
        chart_file = os.path.join(chart, "Chart.yaml")
        for kind, start, end in found:
            if chart not in reported and not rendered.accounts_for(chart_file, kind):
                reported.add(chart)
                message = f"the chart {workspace.shown(chart)} rendered no {kind}, so this one was not checked"
                yield _gap(Position(workspace.source(path), start, end), message, _GIVE_VALUES)


def in_other_files(files: Iterable[str], rendered: RenderedKinds, workspace: Workspace) -> Iterator[Gap]:
    for path in files:
        for kind, start, end in _definitions_in_file(path, workspace):
            if not rendered.accounts_for(path, kind):
                yield _in_code(Position(workspace.source(path), start, end), kind)
                break


def in_text(source: SourceText, what: str = "file") -> Gap | None:
    """For a file that does not parse."""
    found = next(definitions.in_text(source.text), None)
    return _in_code(Position(source, found.start, found.end), found.kind, what) if found else None


def inside_documents(source: SourceText, rendered: RenderedKinds) -> Iterator[Gap]:
    """Pools that are data in something else, such as a ConfigMap or the values of a remote chart."""
    for index, document in enumerate(source.documents):
        for data, path in unwrap(document.data):
            for kind, inner in _embedded(data) if _may_embed(data) else ():
                if not rendered.accounts_for(source.path, kind):
                    holder = f"{data['kind']} {string(data, 'metadata', 'name')}" if is_object(data) else "this file"
                    message = f"{holder} holds the definition of {_with_article(kind)}, which was not checked"
                    help = "pipe the object itself to `karplint check -`, and suppress this finding"
                    yield _gap(source.locate(index, path + inner), message, help)
                    break


def _may_embed(data: Any) -> bool:
    if type(data) not in (dict, list) or string(data, "apiVersion").startswith("karpenter."):
        return False
    is_a_rule_of_ours = type(data) is dict and {"id", "severity", "examples"} <= data.keys()
    return not is_a_rule_of_ours and string(data, "kind") not in ("CustomResourceDefinition", *definitions.KINDS)


def _embedded(data: Any) -> Iterator[tuple[str, KeyPath]]:
    for path, value in walk(data):
        kind = definitions.kind_in_data(value)
        if type(value) is str and ("NodePool" in value or "NodeClass" in value):
            kind = next((found.kind for found in definitions.in_text(value)), None)
        if kind and not any("patch" in str(step).lower() or step == "annotations" for step in path):
            yield kind, path


def _definitions_in_file(path: str, workspace: Workspace) -> Iterator[definitions.Definition]:
    try:
        content = SourceText(path).raw() if os.path.getsize(path) <= _LARGEST_SOURCE_FILE else b""
    except (OSError, ReadError):
        return
    if definitions.may_define(content) and b"\0" not in content:
        yield from definitions.in_text(workspace.source(path).text)


def _in_code(position: Position, kind: str, what: str = "file") -> Gap:
    return _gap(position, f"this {what} defines {_with_article(kind)} in a form that karplint does not read", _PIPE_IT)


def _gap(position: Position, message: str, help: str) -> Gap:
    return Gap(Reason.UNREAD_POOL, position, message, help, may_hide_pools=True)


def _with_article(kind: str) -> str:
    return f"an {kind}" if kind[0] in "AE" else f"a {kind}"
