"""A pull-request comment or a job summary."""

from collections.abc import Iterable

from karplint.report import escape, verdict, words
from karplint.report.findings import Finding, Report, Severity

SIGNATURE = "<sub>karplint</sub>"


def render(report: Report) -> str:
    return document(verdict.line(verdict.of_a_check(report)), finding_lines(report), assumptions=report.notes)


def document(headline: str, *parts: list[str], assumptions: Iterable[str] = ()) -> str:
    """Each part gets an equal share of a comment's length, and what the shorter ones leave over."""
    listed = [f"- {escape.markdown(one)}" for one in dict.fromkeys(map(verdict.sentence, assumptions))]
    blocks = [[f"### {escape.markdown(headline)}"], *parts, folded("Assumptions and notes", listed), [SIGNATURE]]
    texts, room = dict[int, str](), escape.LONGEST_COMMENT
    by_length = sorted(range(len(blocks)), key=lambda index: sum(map(len, blocks[index])))
    for rank, index in enumerate(by_length):
        texts[index] = escape.markdown_document(blocks[index], room // (len(blocks) - rank))
        room -= len(texts[index])
    return "\n".join(texts[index] for index, block in enumerate(blocks) if block)


def folded(title: str, lines: list[str]) -> list[str]:
    """`title` is karplint's own text, as Markdown is not read there."""
    return [f"<details><summary>{title}</summary>", "", *lines, "", "</details>", ""] if lines else []


def cell(shown: Iterable[str], more: Iterable[str]) -> str:
    """The text of a table's cell, with some of its lines folded."""
    first, rest = ("<br>".join(map(escape.markdown, lines)) for lines in (shown, more))
    return first + (rest and f"<details><summary>More</summary>{rest}</details>")


def finding_lines(report: Report) -> list[str]:
    by_gravity = sorted(report.shown, key=lambda finding: -finding.severity.rank)
    infos = [finding for finding in by_gravity if finding.severity == Severity.INFO]
    summary = " ".join(reversed(words.closing_lines(report)))
    grave = _table(by_gravity[: len(by_gravity) - len(infos)])
    return [summary, "", *grave, *folded(words.counted(len(infos), "info"), _table(infos)[:-1])]


def _table(findings: list[Finding]) -> list[str]:
    rows = [
        f"| {one.level} | {cell([one.message, words.advice(one)], words.context(one))} "
        f"| {escape.markdown(one.repository_file)}:{one.line}<br>`{one.rule}` |"
        for one in findings
    ]
    return ["| Severity | Finding | Where |", "|---|---|---|", *rows, ""] if rows else []
