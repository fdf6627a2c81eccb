"""For people: each finding with its line. click drops the colours where the output is not a terminal."""

from collections.abc import Iterator

from click import style

from karplint.report import escape, verdict, words
from karplint.report.findings import Finding, Report, Severity

COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_WIDTH = 140


def render(report: Report) -> str:
    """A finding that stands alone is its own verdict."""
    needs_a_verdict = len(report.shown) > 1 and any(finding.severity != Severity.INFO for finding in report.shown)
    return (headline(verdict.line(verdict.of_a_check(report))) if needs_a_verdict else "") + findings_text(report)


def headline(text: str) -> str:
    return style(escape.terminal(text), bold=True) + "\n\n"


def findings_text(report: Report) -> str:
    lines = [line for finding in report.shown for line in _lines(finding)]
    return "\n".join([*lines, *words.closing_lines(report)]) + "\n"


def _lines(finding: Finding) -> Iterator[str]:
    colour, gutter = COLOURS[finding.severity], " " * len(str(finding.line))
    message = finding.title if finding.source_line is not None else finding.message
    yield style(f"{finding.level}[{finding.rule}]", fg=colour, bold=True) + style(
        escape.terminal(f": {message}"), bold=True
    )
    yield escape.terminal(f"{gutter} --> {finding.file}:{finding.line}:{finding.column}")
    if finding.source_line is not None:
        line, start = escape.without_url_credentials(finding.source_line).replace("\t", " "), finding.column - 1
        left = max(0, start - _WIDTH // 2) if len(line) > _WIDTH else 0
        before, marked = (
            escape.terminal(f"| {line[left:start]}"),
            escape.terminal(line[start : left + _WIDTH][: finding.width]),
        )
        yield f" {gutter} |"
        yield escape.terminal(
            f" {finding.line} | {line[left : left + _WIDTH]}{'...' if len(line) > left + _WIDTH else ''}"
        )
        marker = escape.terminal(f"{'^' * max(len(marked), 1)} {finding.label}".rstrip())
        yield f" {gutter} |{' ' * (len(before) - 1)}{style(marker, fg=colour)}"
    for note in [*words.context(finding), words.advice(finding)]:
        yield escape.terminal(f" {gutter} = {note}")
    yield ""
