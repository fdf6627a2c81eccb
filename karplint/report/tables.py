"""Tables for the terminal and for Markdown."""

from karplint.report import escape

Row = tuple[str, ...]


def in_columns(heading: Row, body: list[Row]) -> list[str]:
    rows = [heading, *body] if body and heading else body
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def markdown_table(heading: Row, rows: list[Row]) -> list[str]:
    if not rows:
        return []
    lines = [f"| {' | '.join(map(escape.markdown, row))} |" for row in (heading, *rows)]
    return [lines[0], "|" + "---|" * len(heading), *lines[1:], ""]
