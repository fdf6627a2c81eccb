"""GitHub Actions workflow commands, which become annotations."""

from karplint.report import escape, words
from karplint.report.findings import Report, Severity

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}


def render(report: Report) -> str:
    lines = []
    for finding in report.shown:
        place = f"file={_property(finding.repository_file)},line={finding.line},col={finding.column}"
        message = "%0A".join(map(_data, words.in_full(finding)))
        lines.append(f"::{_COMMANDS[finding.weight]} {place},title={_property(finding.rule)}::{message}")
    return "\n".join([*lines, *words.closing_lines(report)]) + "\n"


def _data(text: str) -> str:
    return escape.visible(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
