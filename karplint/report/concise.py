"""One line a finding."""

from click import style

from karplint.report import escape, words
from karplint.report.findings import Finding, Report
from karplint.report.full import COLOURS


def render(report: Report) -> str:
    return "\n".join([*map(_line, report.shown), *words.closing_lines(report)]) + "\n"


def _line(finding: Finding) -> str:
    clusters = f" (in {len(finding.clusters)} clusters)" if len(finding.clusters) > 1 else ""
    return (
        escape.terminal(f"{finding.file}:{finding.line}:{finding.column}: ")
        + style(f"{finding.level}[{finding.rule}]", fg=COLOURS[finding.severity])
        + escape.terminal(f": {finding.message}{clusters}")
    )
