"""A table for a pull-request comment or a job summary."""

from karplint.report import escape, words
from karplint.report.findings import Report


def render(report: Report, longest: int = escape.LONGEST_COMMENT) -> str:
    lines = ["### karplint", "", " ".join(reversed(words.closing_lines(report))), ""]
    if report.shown:
        lines += ["| Severity | Rule | Where | Finding |", "|---|---|---|---|"]
    for finding in sorted(report.shown, key=lambda finding: -finding.severity.rank):
        text = "<br>".join(map(escape.markdown, [finding.message, *words.in_full(finding)[1:]]))
        place = f"{escape.markdown(finding.repository_file)}:{finding.line}"
        lines.append(f"| {finding.level} | `{finding.rule}` | {place} | {text} |")
    return escape.markdown_document(lines, longest)
