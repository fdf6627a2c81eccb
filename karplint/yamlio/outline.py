"""Where each key and value stands in a text. Built only for files that have findings or edits."""

from collections.abc import Iterator
from typing import Any

from yaml import events

from karplint.yamlio import dialect
from karplint.yamlio.faults import ReadError
from karplint.yamlio.reader import json_documents
from karplint.yamlio.scalars import key_text, scalar_value

# Above this many characters, objects are outlined only when asked for, so that a cluster dump fits in memory.
_LARGE_TEXT = 2_000_000


class Node:
    __slots__ = ("alias_of", "children", "end", "flow", "folded", "key", "merges", "start", "style")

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


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self.documents = list(self._json_roots() or _compose(text, 0, fold=len(text) > _LARGE_TEXT))

    def trail(self, document: int, path: tuple[str | int, ...]) -> list[Node]:
        """The nodes from a document's root along a path, as far as the path exists."""
        trail = [self._unfold(self.documents[document])]
        for step in path:
            child = _child(trail[-1], step)
            if child is None:
                break
            trail.append(self._unfold(child))
        return trail

    def scalars(self) -> Iterator[Node]:
        pending = list(self.documents)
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
                [whole] = _compose(part, node.start - indent, fold=len(part) > _LARGE_TEXT, fold_root=False)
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


def _compose(text: str, shift: int, fold: bool, fold_root: bool = True) -> Iterator[Node]:
    anchors: dict[str, Node] = {}
    open_nodes: list[Node] = []
    pending_keys: list[tuple[Node, str | None] | None] = []
    last_reference = -1
    for event in dialect.parse(text, []):
        name: str | None = ""
        if isinstance(event, events.CollectionEndEvent):
            node = open_nodes.pop()
            pending_keys.pop()
            if node.flow:
                node.end = event.end_mark.index + shift
            is_object = type(node.children) is dict and "metadata" in node.children and "items" not in node.children
            if fold and is_object and last_reference < node.start and (open_nodes or fold_root):
                node.children, node.folded = None, True
        elif isinstance(event, events.NodeEvent):
            # The parser is given a final line break that the text may lack.
            node = Node(min(event.start_mark.index, len(text)) + shift, min(event.end_mark.index, len(text)) + shift)
            if isinstance(event, events.AliasEvent):
                node.alias_of, last_reference = anchors.get(event.anchor), node.start
            elif event.anchor:
                anchors[event.anchor], last_reference = node, node.start
            if isinstance(event, events.CollectionStartEvent):
                node.children = {} if isinstance(event, events.MappingStartEvent) else []
                node.flow = bool(event.flow_style)
                open_nodes.append(node)
                pending_keys.append(None)
                continue
            if isinstance(event, events.ScalarEvent):
                node.style = event.style or ""
                name = None if event.value == "<<" and not node.style else key_text(scalar_value(event))
        else:
            continue

        if not open_nodes:
            yield node
            continue
        parent = open_nodes[-1]
        parent.end = node.end
        if type(parent.children) is list:
            parent.children.append(node)
        elif (pending := pending_keys[-1]) is None:
            pending_keys[-1] = (node, name)
        else:
            node.key, pending_keys[-1] = pending[0], None
            if pending[1] is None:
                parent.merges += tuple(node.children) if type(node.children) is list else (node,)
            else:
                parent.children[pending[1]] = node
