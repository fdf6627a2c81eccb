"""Applies one patch to the text of one document, and changes no other byte."""

import re
from typing import Any

from karplint.kube.objects import KeyPath, nested
from karplint.kube.yaml import writer
from karplint.kube.yaml.outline import Node, Outline
from karplint.kube.yaml.patches import Append, Patch, Put, Remove, Rename, patched
from karplint.kube.yaml.reader import read_documents
from karplint.system import ReadError

_ANCHOR = re.compile(r"&\S+\s+")
# A version, or a cron schedule.
_NEVER_A_NUMBER = re.compile(r"\d+\.\d+\.\d+|[\w,/-]+( [\w*?,/-]+)+")


class CannotEdit(Exception):
    pass


def apply(text: str, patch: Patch, newline: str = "\n") -> str:
    """The result is read back, and must be the patched data and nothing else."""
    try:
        [document] = read_documents(text)
        expected = patched(document.data, patch)
    except (ReadError, LookupError, ValueError):
        raise CannotEdit("the text there is not what was checked") from None
    if isinstance(patch, Append) and expected == document.data:
        return text
    for candidate in _Surgeon(text, newline).attempts(patch):
        try:
            if [_with_types(result.data) for result in read_documents(candidate)] == [_with_types(expected)]:
                return candidate
        except ReadError:
            continue
    if re.search(r"(^|\s)\*\w", text):
        raise CannotEdit("the value is shared through a YAML anchor")
    raise CannotEdit("the edit would change more than was meant")


def entry_lines(text: str, path: KeyPath) -> tuple[str, ...]:
    """A block entry as it is written, without its indentation. Empty if it cannot be moved as text."""
    surgeon = _Surgeon(text, "\n")
    trail = surgeon.outline.trail(0, path)
    node, key = trail[-1], trail[-1].key
    if len(trail) <= len(path) or not key or trail[-2].flow:
        return ()
    start, end = surgeon.line_start(key.start), surgeon.entry_end(node)
    indent, lines = key.start - start, re.split(r"\r?\n", text[start:end].rstrip("\r\n"))
    if text[start : key.start].strip() or re.search(r"[\s\[{][&*]\w", text[start:end]) or end <= key.start:
        return ()
    return tuple(line[min(indent, len(line) - len(line.lstrip(" "))) :] for line in lines)


def _with_types(value: Any) -> Any:
    """In a form that tells true from 1, which == does not."""
    if type(value) is dict:
        return {key: _with_types(child) for key, child in value.items()}
    return list(map(_with_types, value)) if type(value) is list else (type(value), value)


class _Surgeon:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.newline, self.outline = text, newline, Outline(text)
        self.quote = '"' if re.match(r'\s*[{\[][\s{]*"', text) else ""

    def attempts(self, patch: Patch) -> list[str]:
        trail = self.outline.trail(0, patch.path)
        node = trail[-1]
        if isinstance(patch, Append):
            has_items = len(trail) > len(patch.path) and node.children
            return [self._appended(node, patch.value)] if has_items else self.attempts(Put(patch.path, [patch.value]))
        if isinstance(patch, Put) and len(trail) <= len(patch.path):
            rest = patch.path[len(trail) - 1 :]
            if type(node.children) is dict:
                # The place and the lines that a patch gives are for its last key, not for a parent that is added.
                after, lines = (patch.after, patch.lines) if len(rest) == 1 else ("", ())
                return [self._inserted(node, str(rest[0]), nested(rest[1:], patch.value), after, lines)]
            return [self._replaced(trail, nested(rest, patch.value), ())] if not node.alias_of else []
        if isinstance(patch, Put):
            same_style = [*self._left_plain(node, patch.value), *self._left_literal(node, patch.value)]
            return [*same_style, self._replaced(trail, patch.value, patch.lines)]
        if node.key is None or len(trail) <= len(patch.path):
            return []
        if isinstance(patch, Rename):
            return [self._spliced(node.key.start, node.key.end, writer.scalar(patch.key, node.key.style))]
        return [self._removed(trail, patch)] if node in (trail[-2].children or {}).values() else []

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def entry_end(self, node: Node) -> int:
        """The start of the line after a value's last, not counting blank lines after a block scalar."""
        last = node.start + len(self.text[node.start : node.end].rstrip())
        return self.text.find("\n", last) + 1 or len(self.text)

    def _column(self, node: Node) -> int:
        return node.start - self.line_start(node.start)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _block(self, lines: list[str] | tuple[str, ...], column: int) -> str:
        return "".join((" " * column + line if line else "") + self.newline for line in lines)

    def _entry(self, key: str, value: Any) -> list[str]:
        """In the document's own indentation."""
        indents = re.findall(r"^( *)[\w./-]+:[ \r]*\n( +)[\w\"']", self.text, re.M)
        step = next((len(inner) - len(outer) for outer, inner in indents if len(inner) > len(outer)), 2)
        dash = re.search(r"^( *)[\w./-]+:[ \r]*\n( *)- ", self.text, re.M)
        return writer.block({key: value}, step, max(len(dash[2]) - len(dash[1]), 0) if dash else step)

    def _left_plain(self, node: Node, value: Any) -> list[str]:
        """Text that had no quotes gets none if it needs none, which reading it back will show."""
        was_plain = (
            node.children is None and not node.style and node.start < node.end and self.text[node.start] not in "&!"
        )
        fits = was_plain and not self.quote and type(value) is str and _NEVER_A_NUMBER.fullmatch(value)
        return [self._spliced(node.start, node.end, value)] if fits else []

    def _left_literal(self, node: Node, value: Any) -> list[str]:
        """A literal block keeps its header and its indentation."""
        if node.style != "|" or type(value) is not str:
            return []
        start, end = self.text.find("\n", node.start) + 1, self.entry_end(node)
        first_line = self.text[start:end].lstrip("\r\n")
        written = self._block(value.rstrip("\n").split("\n"), len(first_line) - len(first_line.lstrip(" ")))
        return [self._spliced(start, end, self._like_the_end(written, end))]

    def _replaced(self, trail: list[Node], value: Any, lines: tuple[str, ...]) -> str:
        node, key = trail[-1], trail[-1].key
        in_flow = len(trail) > 1 and trail[-2].flow
        spans_lines = (node.children is not None and not node.flow) or node.style in ("|", ">")
        if key and not in_flow and (spans_lines or lines or (type(value) in (dict, list) and value and not node.flow)):
            column, end = self._column(key), self.entry_end(node)
            name = self.text[key.start : key.end].strip("\"'")
            written = self._block([*self._comments(node, key.start, end), *(lines or self._entry(name, value))], column)
            return self._spliced(key.start, end, self._like_the_end(written[column:], end))
        anchor = _ANCHOR.match(self.text, node.start, node.end)
        quote = node.style if node.style in ("'", '"') and type(value) is str else self.quote
        space = " " if node.start == node.end and self.text[node.start - 1] == ":" else ""
        return self._spliced(anchor.end() if anchor else node.start, node.end, space + writer.flow(value, quote))

    def _inserted(self, parent: Node, key: str, value: Any, after: str, lines: tuple[str, ...]) -> str:
        anchor = parent.children.get(after) or next(reversed(parent.children.values()), None)
        if parent.flow:
            entry = f"{writer.scalar(key, self.quote)}: {writer.flow(value, self.quote)}"
            if not anchor or not anchor.key:
                return self._spliced(parent.end - 1, parent.end - 1, (", " if parent.merges else "") + entry)
            before = self.text[self.line_start(anchor.key.start) : anchor.key.start]
            return self._spliced(anchor.end, anchor.end, f",{' ' if before.strip() else self.newline + before}{entry}")
        column = self._column(anchor.key if anchor and anchor.key else parent)
        written = self._block(lines or self._entry(key, value), column)
        end = self.entry_end(anchor or parent)
        line_break = "" if self.text[:end].endswith("\n") else self.newline
        return self._spliced(end, end, line_break + self._like_the_end(written, end))

    def _appended(self, items: Node, value: Any) -> str:
        last = items.children[-1]
        if items.flow:
            return self._spliced(last.end, last.end, f", {writer.flow(value, self.quote)}")
        dash = self.text.rfind("-", 0, last.start)
        written, end = self._block(writer.block([value]), dash - self.line_start(dash)), self.entry_end(last)
        line_break = "" if self.text[:end].endswith("\n") else self.newline
        return self._spliced(end, end, line_break + self._like_the_end(written, end))

    def _removed(self, trail: list[Node], patch: Remove) -> str:
        node, parent, key = trail[-1], trail[-2], trail[-1].key
        assert key
        siblings: list[Node] = sorted(parent.children.values(), key=lambda sibling: sibling.start)
        index = siblings.index(node)
        following = siblings[index + 1].key if index + 1 < len(siblings) else None
        if parent.flow:
            if following:
                comma = re.compile(r"\s*,[ \t]*").match(self.text, node.end)
                has_comment = "#" in self.text[node.end : following.start]
                return self._spliced(key.start, comma.end() if comma and has_comment else following.start, "")
            start = siblings[index - 1].end if index else key.start
            if "#" in self.text[start : key.start]:
                start = key.start
            comma = re.compile(r"\s*,").match(self.text, node.end) if start == key.start else None
            return self._spliced(start, comma.end() if comma else node.end, "")
        if len(siblings) == 1 and not parent.merges:
            return self._replaced(trail[:-1], {}, ())
        start, end, column = self.line_start(key.start), self.entry_end(node), self._column(key)
        comments = self._block(self._comments(node, key.start, end) if patch.keep_comments else [], column)
        if self.text[start : key.start].strip():
            # The entry shares its line with a list's dash, which the next line must take over.
            return self._spliced(key.start, end + column, (comments + " " * column)[column:])
        if not comments and not self.text[:end].endswith("\n"):
            return self.text[:start].removesuffix("\n").removesuffix("\r")
        return self._spliced(start, end, self._like_the_end(comments, end))

    def _like_the_end(self, written: str, end: int) -> str:
        return written if self.text[:end].endswith("\n") else written.removesuffix(self.newline)

    def _comments(self, node: Node, start: int, end: int) -> list[str]:
        """The comments in an entry that is about to go."""
        masked, pending = list(self.text[start:end]), [node]
        while pending:
            part = pending.pop()
            pending += [part.key] if part.key else []
            if part.children is not None:
                pending += part.children.values() if type(part.children) is dict else part.children
            else:
                first = self.text.find("\n", part.start) + 1 if part.style in ("|", ">") else part.start
                masked[max(first - start, 0) : part.end - start] = "x" * (min(part.end, end) - max(first, start))
        return re.findall(r"#[^\r\n]*", "".join(masked))
