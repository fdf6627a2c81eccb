"""Splits a quoted string or a heredoc into literal text, interpolations and directives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from karplint.sources.terraform.syntax import Expression

_NESTS = ("template_directive", "template_if", "template_for")
_TAGS = (
    *("template_interpolation", "template_if_intro", "template_else_intro", "template_if_end"),
    *("template_for_start", "template_for_end"),
)
_ESCAPE = re.compile(r"\$\$\{|%%\{")
_QUOTED_ESCAPE = re.compile(r"\$\$\{|%%\{|\\(?:u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)")
_SIMPLE_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t"}


@dataclass
class Literal:
    """At most one line."""

    text: str
    start: int

    def drop(self, count: int) -> None:
        self.text, self.start = self.text[count:], self.start + count


@dataclass
class Directive:
    """An `if` or a `for`."""

    tag: Expression
    body: list["Part"] = field(default_factory=list)
    otherwise: list["Part"] = field(default_factory=list)


Part = Literal | Expression | Directive


def parts_of(template: Expression) -> list[Part]:
    text, is_heredoc = template.code.text, template.kind == "heredoc_template"
    start, end = template.node.start_byte + 1, template.node.end_byte - 1
    if is_heredoc:
        opening, closing = template.all("heredoc_identifier")
        start, end = text.index("\n", opening.node.end_byte) + 1, text.rindex("\n", 0, closing.node.end_byte - 1) + 1
    tokens: list[Literal | Expression] = []
    for tag in _tags_in(template):
        tag_start = tag.node.start_byte + len(tag.text) - len(tag.text.lstrip())
        tokens += [*_literals(text, start, tag_start, is_heredoc), tag]
        start = tag.node.end_byte
    tokens += _literals(text, start, end, is_heredoc)
    _apply_strip_markers(tokens)
    if template.text.lstrip().startswith("<<-"):
        _remove_the_common_indent(tokens)
    return _nested(iter(tokens))[0]


def _tags_in(holder: Expression) -> Iterator[Expression]:
    for child in holder.children:
        if child.kind in _NESTS:
            yield from _tags_in(child)
        elif child.kind in _TAGS:
            yield child


def _literals(text: str, start: int, end: int, is_heredoc: bool) -> Iterator[Literal]:
    for line in re.finditer(r"[^\n]*\n|[^\n]+", text[start:end]):
        yield Literal((_ESCAPE if is_heredoc else _QUOTED_ESCAPE).sub(_unescaped, line[0]), start + line.start())


def _unescaped(escape: re.Match[str]) -> str:
    if escape[0][1] in "uU" and len(escape[0]) > 2:
        return chr(int(escape[0][2:], 16)).encode(errors="replace").decode()
    return _SIMPLE_ESCAPES.get(escape[0], escape[0][1:])


def _apply_strip_markers(tokens: list[Literal | Expression]) -> None:
    """A ~ strips blanks from the literal beside it, and so from one line at most."""
    for before, tag, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if isinstance(tag, Expression):
            if tag.text.lstrip()[2:3] == "~" and isinstance(before, Literal):
                before.text = before.text.rstrip()
            if tag.text.endswith("~}") and isinstance(after, Literal):
                after.drop(len(after.text) - len(after.text.lstrip()))


def _remove_the_common_indent(tokens: list[Literal | Expression]) -> None:
    first_on_their_lines = [
        token
        for before, token in zip([None, *tokens], tokens, strict=False)
        if before is None or (isinstance(before, Literal) and before.text.endswith("\n"))
    ]
    literals = [token for token in first_on_their_lines if isinstance(token, Literal)]
    if len(literals) == len(first_on_their_lines):
        filled = [token for token in literals if token.text.strip() or not token.text.endswith("\n")]
        indent = min((len(token.text) - len(token.text.lstrip()) for token in filled), default=0)
        for token in filled:
            token.drop(indent)


def _nested(tokens: Iterator[Literal | Expression]) -> tuple[list[Part], str]:
    """The parts up to the tag that ends them, and the kind of that tag."""
    parts: list[Part] = []
    for token in tokens:
        if isinstance(token, Literal) or token.kind == "template_interpolation":
            parts.append(token)
        elif token.kind in ("template_if_intro", "template_for_start"):
            body, ending = _nested(tokens)
            parts.append(Directive(token, body, _nested(tokens)[0] if ending == "template_else_intro" else []))
        else:
            return parts, token.kind
    return parts, ""
