"""One line a finding."""

from click import style

from karplint.findings import Report
from karplint.report import escape, words
from karplint.report.full import COLOURS


def render(report: Report) -> str:
    lines = [
        escape.terminal(f"{each.file}:{each.line}:{each.column}: ")
        + style(f"{each.severity}[{each.rule}]", fg=COLOURS[each.severity])
        + escape.terminal(f": {each.message}" + f" (in {len(each.clusters)} clusters)" * (len(each.clusters) > 1))
        for each in report.shown
    ]
    return "\n".join([*lines, *words.closing_lines(report)]) + "\n"
