"""Findings as diagnostics, by the URI of their file."""

import os
import re
from collections.abc import Iterable

from lsprotocol import types

from karplint.cli.editor.places import Places
from karplint.report.findings import Finding, Severity
from karplint.system import grouped

ByUri = dict[str, list[types.Diagnostic]]

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def of_findings(findings: Iterable[Finding], places: Places) -> ByUri:
    return grouped((places.uri(finding.file), of_finding(finding, places)) for finding in findings)


def of_finding(finding: Finding, places: Places) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            types.Location(places.uri(place.file), places.range(place.file, place.line, place.column)), place.message
        )
        for place in finding.related
    ]
    return types.Diagnostic(
        places.range(finding.file, finding.line, finding.column, finding.width),
        "\n".join([finding.message, *(f"note: {note}" for note in finding.notes), f"help: {finding.help}"]),
        _SEVERITIES[finding.severity],
        finding.rule,
        source="karplint",
        related_information=related or None,
    )


def of_failure(reason: str, open_files: Iterable[str], places: Places) -> ByUri:
    """Each open file says that it was not checked. A fault in the configuration is also shown where it is."""
    failures = {places.uri(path): _failure(path, 1, f"not checked: {reason}", places) for path in open_files}
    if (place := re.match(r"(.+?):(\d+): (.*)", reason, re.S)) and os.path.isfile(place[1]):
        failures[places.uri(place[1])] = _failure(place[1], int(place[2]), place[3], places)
    return failures


def _failure(file: str, line: int, message: str, places: Places) -> list[types.Diagnostic]:
    whole_line = places.range(file, line, 1, len(places.source(file).text))
    return [types.Diagnostic(whole_line, message, types.DiagnosticSeverity.Error, source="karplint")]
