"""Where each key and value stands in a text. Built only for files that have findings or edits."""

from collections.abc import Iterator
from itertools import islice
from threading import Lock
from typing import Any

from yaml import events

from karplint.kube.yaml import dialect
from karplint.kube.yaml.reader import json_documents
from karplint.kube.yaml.scalars import key_text, scalar_value
from karplint.system import ReadError

# Above this many characters, objects are outlined only when asked for, so that a cluster dump fits in memory.
_LARGE_TEXT = 2_000_000


class Node:
    __slots__ = ("alias_of", "children", "end", "flow", "folded", "has_aliases", "key", "merges", "start", "style")

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.children: Any = None
        """A dict for a mapping, a list for a sequence."""
        self.key: Node | None = None
        self.style = ""
        """A scalar's quote or block indicator."""
        self.flow = False
        self.alias_of: Node | None = None
        self.merges: tuple[Node, ...] = ()
        self.folded = False
        """The node's children are left out until they are asked for."""
        self.has_aliases = False
        """Set on a document's root."""


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lock = Lock()
        """Renderers run in threads, and may ask about the same file."""
        self._roots: list[Node] = []
        self._later_roots = iter(self._json_roots() or _Composer(text, 0).roots())

    def root(self, document: int) -> Node:
        """The text is outlined only as far as this document."""
        with self._lock:
            self._roots += islice(self._later_roots, max(document + 1 - len(self._roots), 0))
        return self._roots[document]

    def trail(self, document: int, path: tuple[str | int, ...]) -> list[Node]:
        """The nodes from a document's root along a path, as far as the path exists."""
        trail = [self._unfold(self.root(document))]
        for step in path:
            child = _child(trail[-1], step)
            if child is None:
                break
            trail.append(self._unfold(child))
        return trail

    def scalars(self) -> Iterator[Node]:
        self._roots += self._later_roots
        pending = list(self._roots)
        while pending:
            node = pending.pop()
            if node.children is not None:
                pending += node.children.values() if type(node.children) is dict else node.children
            elif not node.folded:
                yield node

    def _json_roots(self) -> list[Node]:
        """A stream of JSON values is not YAML, but each value is."""
        if not self.text.lstrip().startswith("{"):
            return []
        try:
            roots = [Node(start, end) for _, start, end in json_documents(self.text)]
        except ValueError:
            return []
        for root in roots:
            root.folded = True
        return roots

    def _unfold(self, node: Node) -> Node:
        if node.folded:
            node.folded = False
            flow = self.text[node.start] == "{"
            indent = 0 if flow else node.start - self.text.rfind("\n", 0, node.start) - 1
            # YAML has no surrogate escapes; any other escape of the same length keeps the offsets.
            part = " " * indent + self.text[node.start : node.end].replace("\\ud", "\\u0").replace("\\uD", "\\u0")
            try:
                [whole] = _Composer(part, node.start - indent, may_fold_root=False).roots()
            except (ReadError, ValueError):
                return node
            node.children, node.flow, node.merges = whole.children, whole.flow, whole.merges
        return node


def _child(node: Node, step: str | int) -> Node | None:
    node = node.alias_of or node
    if type(node.children) is list:
        return node.children[step] if type(step) is int and step < len(node.children) else None
    if node.children is None:
        return None
    if step in node.children:
        return node.children[step]
    return next(filter(None, (_child(source, step) for source in node.merges)), None)


class _Composer:
    """Builds the nodes of a text from the parser's events. `shift` is where the text starts in its file."""

    def __init__(self, text: str, shift: int, may_fold_root: bool = True) -> None:
        self._text, self._shift, self._may_fold_root = text, shift, may_fold_root
        self._anchors: dict[str, Node] = {}
        self._open: list[Node] = []
        self._waiting_keys: list[tuple[Node, str | None] | None] = []
        """For each open mapping: the key that has no value yet, and its name, which is None for a merge."""
        self._last_reference = -1

    def roots(self) -> Iterator[Node]:
        with dialect.parse(self._text, []) as parsed:
            for event in parsed:
                node = self._finished_by(event)
                if node and self._open:
                    self._attach(node, event)
                elif node:
                    yield node

    def _finished_by(self, event: Any) -> Node | None:
        if isinstance(event, events.NodeEvent):
            node = self._start(event)
            return node if node.children is None else None
        return self._close(event) if isinstance(event, events.CollectionEndEvent) else None

    def _start(self, event: Any) -> Node:
        # The parser is given a final line break that the text may lack.
        length = len(self._text)
        node = Node(min(event.start_mark.index, length) + self._shift, min(event.end_mark.index, length) + self._shift)
        if isinstance(event, events.AliasEvent):
            node.alias_of, self._last_reference = self._anchors.get(event.anchor), node.start
            (self._open or [node])[0].has_aliases = True
        elif event.anchor:
            self._anchors[event.anchor], self._last_reference = node, node.start
        if isinstance(event, events.CollectionStartEvent):
            node.children = {} if isinstance(event, events.MappingStartEvent) else []
            node.flow = bool(event.flow_style)
            self._open.append(node)
            self._waiting_keys.append(None)
        elif isinstance(event, events.ScalarEvent):
            node.style = event.style or ""
        return node

    def _close(self, event: Any) -> Node:
        node = self._open.pop()
        self._waiting_keys.pop()
        if node.flow:
            node.end = event.end_mark.index + self._shift
        if len(self._text) > _LARGE_TEXT and self._last_reference < node.start and (self._open or self._may_fold_root):
            is_object = type(node.children) is dict and "metadata" in node.children and "items" not in node.children
            if is_object:
                node.children, node.folded = None, True
        return node

    def _attach(self, node: Node, event: Any) -> None:
        parent, waiting = self._open[-1], self._waiting_keys[-1]
        parent.end = node.end
        if type(parent.children) is list:
            parent.children.append(node)
        elif waiting is None:
            self._waiting_keys[-1] = (node, _key_name(event))
        else:
            (node.key, name), self._waiting_keys[-1] = waiting, None
            if name is None:
                parent.merges += tuple(node.children) if type(node.children) is list else (node,)
            else:
                parent.children[name] = node


def _key_name(event: Any) -> str | None:
    if not isinstance(event, events.ScalarEvent):
        return ""
    return None if event.value == "<<" and not event.style else key_text(scalar_value(event))
