"""For programs. Its shape is in schemas/report.schema.json."""

from typing import Any

from karplint.report import escape, verdict
from karplint.report.findings import Finding, Report

_AS_THEY_ARE = (
    "file",
    "line",
    "column",
    "kind",
    "name",
    "namespace",
    "path",
    "notes",
    "chain",
    "clusters",
    "fingerprint",
    "fix",
)


def render(report: Report) -> str:
    return escape.json_document(as_data(report))


def as_data(report: Report) -> dict[str, Any]:
    silenced = [_described(finding) | {"silenced_by": finding.silenced_by} for finding in report.silenced]
    whole = {"findings": list(map(_described, report.findings)), "summary": report.summary, "notes": report.notes}
    return whole | ({"silenced": silenced} if silenced else {}) | {"verdict": verdict.line(verdict.of_a_check(report))}


def _described(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        **{key: getattr(finding, key) for key in _AS_THEY_ARE},
        "related": [
            {key: getattr(place, key) for key in ("file", "line", "column", "message")} for place in finding.related
        ],
    }
