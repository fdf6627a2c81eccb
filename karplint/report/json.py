"""For programs. Its shape is in schemas/report.schema.json."""

import json

from karplint.findings import Report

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
    findings = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "help": finding.help,
            **{key: getattr(finding, key) for key in _AS_THEY_ARE},
            "related": [
                {key: getattr(place, key) for key in ("file", "line", "column", "message")} for place in finding.related
            ],
        }
        for finding in report.findings
    ]
    return json.dumps({"findings": findings, "summary": report.summary, "notes": report.notes}, indent=2) + "\n"
