"""Carries an edit of a template's result back to the template, if it touches only literal text."""

import re
from bisect import bisect_right

from karplint.model import Position, Splice
from karplint.sources.terraform.values import Text

_TEMPLATE_SYNTAX = re.compile(r"[$%]\{")
_KEY = re.compile(r"([\w./-]{1,300})[\"']?:(?=\s|$)")
_LINE_OF_AN_EXPRESSION = re.compile(r"^[ \t]*\$\{", re.M)


def splice_in(result: Text, start: int, end: int, new: str) -> Splice | None:
    """The edit of the template that puts `new` in place of result[start:end]."""
    first = bisect_right(result.segments, start, key=lambda segment: segment.offset) - 1
    last = max(first, bisect_right(result.segments, end - 1, key=lambda segment: segment.offset) - 1)
    segments = result.segments[first : last + 1] if first >= 0 else []
    if not segments or not all(
        segment.is_editable and segment.written.source is segments[0].written.source for segment in segments
    ):
        return None
    source = segments[0].written.source
    written_start = segments[0].written.start + start - segments[0].offset
    written_end = segments[-1].written.start + end - segments[-1].offset
    # A heredoc that starts with <<- has lost the same indent on each line.
    lost = _column(source.text, written_start) - _column(result, start)
    indent = source.text[written_start - _column(source.text, written_start) :][: max(lost, 0)]
    if start == 0 or result[start - 1] == "\n":
        written_start -= len(indent)
        old, new = _indented("\n" + result[start:end], indent)[1:], _indented("\n" + new, indent)[1:]
    else:
        old, new = _indented(result[start:end], indent), _indented(new, indent)
    if source.text[written_start:written_end] != old or _TEMPLATE_SYNTAX.search(new):
        return None
    splice = Splice(Position(source, written_start, written_end), new)
    return splice if _holds_on_every_branch(splice, result.template or Position(source, 0, len(source.text))) else None


def _holds_on_every_branch(splice: Splice, template: Position) -> bool:
    """Other variables may take another branch, or give other lines, and a fix is tried only with today's."""
    source, start, end = splice.region
    old, whole = source.text[start:end], source.text[template.start : template.end]
    if _KEY.findall(old) == _KEY.findall(splice.text) and old.count("\n") == splice.text.count("\n"):
        return True
    added = set(_KEY.findall(splice.text)) - set(_KEY.findall(old))
    if added and (_LINE_OF_AN_EXPRESSION.search(whole) or ("%{" in whole and added.intersection(_KEY.findall(whole)))):
        return False
    # Lines that an expression gives next to the edit may belong to a key that it removes.
    following = source.text[end : template.end].lstrip()
    return not following.startswith(("%{", "${"))


def _column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def _indented(text: str, indent: str) -> str:
    return re.sub(r"\n(?=[^\r\n])", lambda line_break: line_break[0] + indent, text)
