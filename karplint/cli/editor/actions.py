"""Code actions: the fix of a finding, and a comment that suppresses it."""

import os
from collections.abc import Iterator

from lsprotocol import types

from karplint.cli.editor import diagnostics
from karplint.cli.editor.places import Places
from karplint.edit.fixes import splice_of
from karplint.engine.pipeline import Outcome
from karplint.engine.suppress import Site, Suppressions, is_terraform
from karplint.engine.targets import Target
from karplint.kube.yaml.surgery import CannotEdit
from karplint.model import Position, SourceText, Splice
from karplint.report.findings import Finding


def on_lines(outcome: Outcome, path: str, lines: range, places: Places) -> Iterator[types.CodeAction]:
    """`lines` count from 1."""
    targets = {id(target.finding): target for target in outcome.targets}
    for found in outcome.found:
        finding = found.finding
        if os.path.abspath(finding.file) != path or finding.line not in lines:
            continue
        if (target := targets.get(id(finding))) and (fix := _fix(target)):
            safety = f"unsafe: {target.risk}" if target.risk else "safe"
            yield _action(f"Fix {finding.rule} ({safety})", finding, fix, places, is_preferred=not target.risk)
        if found.sightings and (comment := _suppression(finding, places.source(path))):
            yield _action(f"Suppress {finding.rule} here", finding, comment, places)


def _fix(target: Target) -> Splice | None:
    try:
        return splice_of(target)
    except CannotEdit:
        return None


def _suppression(finding: Finding, source: SourceText) -> Splice | None:
    """None where a comment would be data, as in JSON or in a block of text."""
    line, start = source.line(finding.line), source.line_starts[finding.line - 1]
    indent, newline = line[: len(line) - len(line.lstrip())], "\r\n" if "\r\n" in source.text else "\n"
    comment = f"{indent}# karplint: ignore[{finding.rule}]{newline}"
    edited = SourceText(source.path, given=source.text[:start] + comment + source.text[start:])
    works = Suppressions().covering(finding.rule, Site([Position(edited, start + len(comment))]))
    keeps_the_data = is_terraform(source) or _data_of(edited) == _data_of(source)
    is_json = source.path.endswith(".json")
    return Splice(Position(source, start, start), comment) if works and keeps_the_data and not is_json else None


def _data_of(source: SourceText) -> list[object]:
    return [document.data for document in source.documents]


def _action(
    title: str, finding: Finding, splice: Splice, places: Places, is_preferred: bool = False
) -> types.CodeAction:
    edit = types.TextEdit(places.between(*splice.region), splice.text)
    return types.CodeAction(
        title,
        types.CodeActionKind.QuickFix,
        [diagnostics.of_finding(finding, places)],
        is_preferred,
        edit=types.WorkspaceEdit({places.uri(splice.region.source.path): [edit]}),
    )
