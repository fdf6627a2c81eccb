"""GitLab's Code Quality report."""

import json

from karplint.report import escape, words
from karplint.report.findings import Report, Severity

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.INFO: "info"}


def render(report: Report) -> str:
    issues = [
        {
            "description": escape.visible(f"{words.headline(finding)}; {words.advice(finding)}"),
            "check_name": finding.rule,
            "fingerprint": finding.fingerprint,
            "severity": _SEVERITIES[finding.weight],
            "location": {"path": finding.repository_file, "lines": {"begin": finding.line}},
        }
        for finding in report.listed
    ]
    return json.dumps(issues, indent=2) + "\n"
