"""A table for a pull-request comment or a job summary."""

from karplint.findings import SEVERITIES, Report
from karplint.report import escape, words


def render(report: Report) -> str:
    lines = ["### karplint", "", " ".join(reversed(words.closing_lines(report))), ""]
    if report.shown:
        lines += ["| Severity | Rule | Where | Finding |", "|---|---|---|---|"]
    for each in sorted(report.shown, key=lambda each: -SEVERITIES.index(each.severity)):
        text = "<br>".join(map(escape.markdown, words.in_full(each)))
        lines.append(
            f"| {each.severity} | `{each.rule}` | {escape.markdown(each.repository_file)}:{each.line} | {text} |"
        )
    return escape.markdown_document(lines)
