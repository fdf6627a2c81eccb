"""Reports the files that define a pool or a class which karplint did not read."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from karplint.kube import KeyPath, string, walk
from karplint.model import Cause, Doubt, Hidden, Position, SourceText, is_object, objects_in, unwrap
from karplint.sources.unread import bystanders, definitions
from karplint.sources.workspace import Workspace
from karplint.system import ancestors, grouped

_OR_EXCLUDE = "; then list the file under excludes in .karplint.yaml"
_PIPE_IT = "pipe the manifests that come from it to `karplint check -`" + _OR_EXCLUDE
_NAME_IT = "name the file among the paths of `karplint check`; its placeholders count as unknown"
_GIVE_VALUES = "name the chart's folder, and pass the values that turn it on with --values or --set"


IsCovered = Callable[[str, str], bool]
"""Whether a file went into an object of this kind that was read, or into a failure that has a gap of its own."""


def are_mentioned_in(text: str) -> bool:
    """A quick test, to pass over most files."""
    return "NodePool" in text or "NodeClass" in text


def in_charts(
    files: Iterable[str],
    charts: set[str],
    is_covered: IsCovered,
    is_settled: Callable[[str], bool],
    workspace: Workspace,
) -> Iterator[Doubt]:
    """One gap for each chart that has a template for pools, or for classes, and rendered none.

    A chart `is_settled` if its values are known, so that what it did not render reaches no cluster.
    """
    reported = set()
    for path in files:
        chart = next(folder for folder in ancestors(path) if folder in charts)
        chart_file = os.path.join(chart, "Chart.yaml")
        for kind, start, end in definitions.in_text(workspace.source(path).text):
            if chart not in reported and not is_covered(chart_file, kind):
                reported.add(chart)
                message = f"the chart {workspace.shown(chart)} rendered no {kind}, so this one was not checked"
                gap = _gap(Position(workspace.source(path), start, end), message, _GIVE_VALUES)
                yield bystanders.as_an_info(gap, "its values leave it off") if is_settled(chart) else gap


def in_other_files(
    files: Iterable[str], is_covered: IsCovered, checked: Mapping[str, Collection[str]], workspace: Workspace
) -> Iterator[Doubt]:
    """`checked` has the kinds in each file that was read."""
    by_name = grouped((os.path.basename(path), path) for path in checked)
    for source in map(workspace.source, files):
        unread = [found for found in definitions.in_text(source.text) if not is_covered(source.path, found.kind)]
        outputs = [path for name in bystanders.outputs_of(source.text) for path in by_name.get(name, ())]
        rest = [found for found in unread if not any(found.kind in checked[path] for path in outputs)]
        for kind, start, end in (rest or unread)[:1]:
            gap = _in_code(Position(source, start, end), kind)
            is_yaml = ".yaml" in source.path and "{%" not in source.text and any(objects_in(source))
            gap = gap._replace(help=_NAME_IT) if is_yaml and not source.error else gap
            if _is_only_a_constraint(source, start):
                yield bystanders.as_an_info(gap, "it is a definition of CUE, which only constrains manifests")
                continue
            yield gap if rest else bystanders.as_an_info(gap, f"its output {workspace.shown(outputs[0])} was checked")


def _is_only_a_constraint(source: SourceText, offset: int) -> bool:
    """A definition gives an object only where something is unified with it."""
    starts = re.findall(r"(?m)^(\S+?):?\s.*\{\s*$", source.text[:offset]) if source.path.endswith(".cue") else []
    name = re.escape(starts[-1]) if starts and starts[-1].startswith(("#", "_#")) else ""
    return bool(name) and not re.search(rf"{name}\s*&|&\s*{name}", source.text)


def in_text(source: SourceText, what: str = "file") -> Doubt | None:
    """For a file that does not parse."""
    found = next(definitions.in_text(source.text), None)
    return _in_code(Position(source, found.start, found.end), found.kind, what) if found else None


def inside_documents(source: SourceText, is_covered: IsCovered) -> Iterator[Doubt]:
    """Pools that are data in something else, such as a ConfigMap or the values of a remote chart."""
    for index, document in enumerate(source.documents):
        for data, path in unwrap(document.data):
            for kind, inner in _embedded(data) if _may_embed(data) else ():
                if not is_covered(source.path, kind):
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
        if type(value) is str and are_mentioned_in(value):
            kind = next((found.kind for found in definitions.in_text(value)), None)
        if kind and not any("patch" in str(step).lower() or step == "annotations" for step in path):
            yield kind, path


def _in_code(position: Position, kind: str, what: str = "file") -> Doubt:
    return _gap(position, f"this {what} defines {_with_article(kind)} in a form that karplint does not read", _PIPE_IT)


def _gap(position: Position, message: str, help: str) -> Doubt:
    return Doubt(Cause.UNREAD_POOL, position, message, help, hidden=Hidden.MAYBE_POOLS)


def _with_article(kind: str) -> str:
    return f"an {kind}" if kind[0] in "AE" else f"a {kind}"
