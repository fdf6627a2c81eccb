"""Terraform's values. Each knows whether all of it is known, and where its parts were written."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from karplint.model import Address, Position
from karplint.sources.programs import PastALimit

MAX_SIZE = 1_000_000
"""In values. Each 16 characters of text count as one more."""

MAYBE_ABSENT = "only-if"
"""Starts the name of an unknown that stands for a key which only one branch of a condition has."""

SENSITIVE = "sensitive"
_OR_ELSE = "or"

Place = Callable[[bool], Position]
"""Where an item is written: its key if given True, or else its value."""


class Invalid(Exception):
    """Terraform would stop with an error here, unless try() or can() is around it."""


@dataclass(frozen=True)
class Unknown:
    name: str
    """Equal for equal expressions on equal values, so that the same unknown is no change."""

    def __str__(self) -> str:
        return f"<<{self.name}>>"

    def under(self, key: Any) -> "Unknown":
        return Unknown(f"{self.name}.{key}") if re.fullmatch(r"[\w-]{1,60}", str(key)) else unknown("index", self, key)

    def or_else(self, fallbacks: list[str]) -> "Unknown":
        """The result of try(). It keeps the name of a resource's attribute, which the account may know."""
        if not self.name.startswith(("aws_", "module.")):
            return unknown("try", self, fallbacks)
        return self.under(unknown(_OR_ELSE, fallbacks).name)


@dataclass(frozen=True, repr=False)
class Choice(Unknown):
    """One of some known alternatives, picked by an unknown key. Its parts depend only on their like parts."""

    alternatives: Any = field(compare=False)
    key: Any = field(compare=False)

    @staticmethod
    def of(alternatives: Any, key: Any) -> "Choice":
        return Choice(unknown("index", alternatives, key).name, alternatives, key)


@dataclass(frozen=True, repr=False)
class Unlike(Unknown):
    """Any value but one."""

    excluded: Any = field(compare=False)

    def __repr__(self) -> str:
        return repr(Unknown(self.name))


def sensitive(value: Any) -> Unknown:
    """What stands for a value that must not be shown. It differs exactly when that value does."""
    return unknown(SENSITIVE if is_known(value) else "hidden", value)


def unknown(label: str, *inputs: Any) -> Unknown:
    """The result of an operation that cannot be carried out on these inputs."""
    digest = hashlib.sha256(repr(inputs).encode(errors="replace")).hexdigest()[:8]
    return Unknown(re.sub(r"[^\w.-]+", "-", label) + f"-{digest}")


def without_fallbacks(name: str) -> str:
    """The name of the unknown that try() was given first."""
    return re.sub(rf"\.{_OR_ELSE}-[0-9a-f]{{8}}\b", "", name)


def is_computed(text: str) -> bool:
    """Whether a text has the name of an unknown that `unknown` made."""
    return re.search(r"-[0-9a-f]{8}\b", text) is not None


class Segment(NamedTuple):
    offset: int
    """Where it starts in its text."""
    written: Position
    is_verbatim: bool
    is_editable: bool = False
    """The segment is the template's own text, and not what an expression put there."""


class Text(str):
    """A string that may have placeholders in it."""

    segments: list[Segment]
    is_known: bool
    template: Position | None = None
    """The heredoc or the file, if this is the whole result of one, or a part of that."""
    encodes: Any = None
    """The value, if this is the whole result of yamlencode or jsonencode."""

    @classmethod
    def of(cls, text: str, segments: Iterable[Segment] = (), is_known: bool = True) -> "Text":
        result = cls(text)
        result.segments, result.is_known = list(segments), is_known
        return result

    @staticmethod
    def joined(parts: Sequence[str]) -> "Text":
        segments, length = list[Segment](), 0
        for part in filter(None, parts):
            own = getattr(part, "segments", ())
            segments += [
                segment._replace(offset=max(segment.offset, 0) + length, written=_from_zero(segment)) for segment in own
            ]
            if segments and not own:
                segments.append(
                    Segment(length, _from_zero(segments[-1]._replace(offset=segments[-1].offset - length)), False)
                )
            length += len(part)
        return Text.of("".join(parts), segments, all(map(is_known, parts)))

    def part(self, start: int, end: int) -> "Text":
        first, last = (bisect_right(self.segments, at, key=lambda segment: segment.offset) for at in (start, end))
        kept = [segment._replace(offset=segment.offset - start) for segment in self.segments[max(first - 1, 0) : last]]
        result = Text.of(self[start:end], kept, self.is_known or "<<" not in self[start:end])
        result.template = self.template
        return result

    def written_at(self, start: int, end: int) -> Position | None:
        index = bisect_right(self.segments, start, key=lambda segment: segment.offset) - 1
        if index < 0:
            return None
        offset, written, is_verbatim, _ = self.segments[index]
        if not is_verbatim:
            return written
        shift = written.start - offset
        return Position(written.source, start + shift, min(end + shift, written.end))


class Checkout(Text):
    """The path of the repository's top folder, whose name differs from one clone to the next."""


def _from_zero(segment: Segment) -> Position:
    """Where the start of a text is written, if its first segment starts before it."""
    written = segment.written
    shift = max(-segment.offset, 0) if segment.is_verbatim else 0
    return Position(written.source, min(written.start + shift, written.end), written.end)


class Collection:
    places: dict[Any, Place]
    size: int
    is_known: bool
    is_open = False
    """The collection has further items that are not known. One unknown item stands for them all."""

    def measure(self, items: Iterable[Any], places: Mapping[Any, Place] | None, is_open: bool) -> None:
        self.places, self.size, self.is_known, self.is_open = dict(places or {}), 1, not is_open, is_open
        for item in items:
            self.size += size_of(item)
            self.is_known &= is_known(item)
        check_size(self.size)


class Items(list[Any], Collection):
    is_set = False

    def __init__(self, items: Iterable[Any], places: Mapping[int, Place] | None = None, is_open: bool = False) -> None:
        super().__init__(map(traced, items))
        self.measure(self, places, is_open)


class Fields(dict[str, Any], Collection):
    decoded_from: tuple[Text, Address] | None = None
    """For a YAML document: its text, and the document in that text."""

    def __init__(
        self, fields: Mapping[str, Any], places: Mapping[str, Place] | None = None, is_open: bool = False
    ) -> None:
        super().__init__({str(key): traced(fields[key]) for key in sorted(fields)})
        self.measure(self.values(), places, is_open)


def traced(value: Any) -> Any:
    """A plain result as one of these values."""
    if type(value) is float and value.is_integer() and abs(value) < 1e18:
        return int(value)
    return Items(value) if type(value) is list else Fields(value) if type(value) is dict else value


def plain(value: Any) -> Any:
    """As karplint's other code takes it, with a placeholder for each unknown."""
    if isinstance(value, dict):
        return {key: plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(plain, value))
    return str(value) if isinstance(value, str | Unknown) else value


def is_known(value: Any) -> bool:
    return not isinstance(value, Unknown) and getattr(value, "is_known", True)


def may_have_more(value: Any) -> bool:
    """Whether it may have items or keys that are not known."""
    return isinstance(value, Unknown) or getattr(value, "is_open", False)


def as_list(value: Any) -> list[Any]:
    """For a setting that may be a list, a single item, or null."""
    return [] if value is None else list(value) if isinstance(value, Items) else [value]


def has_unknown_order(items: Any) -> bool:
    """The order of a set depends on all its items."""
    is_unsorted = getattr(items, "is_set", False) and len(items) > 1 and not is_known(items)
    return bool(is_unsorted or getattr(items, "is_open", False))


def size_of(value: Any) -> int:
    return len(value) // 16 + 1 if isinstance(value, str) else getattr(value, "size", 1)


def check_size(size: float) -> None:
    if size > MAX_SIZE:
        raise PastALimit(f"an expression gives more than {MAX_SIZE:,} values")


def as_text(value: Any) -> str:
    """Raises Invalid."""
    if isinstance(value, str):
        return value
    if isinstance(value, Unknown):
        return Text.of(str(value), is_known=False)
    if type(value) is bool:
        return str(value).lower()
    if type(value) in (int, float):
        return f"{Decimal(repr(traced(value))):f}"
    raise Invalid


def as_number(value: Any) -> Any:
    """Raises Invalid."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d{1,100}(\.\d+)?([eE][-+]?\d{1,2})?", value):
        return int(value) if value.lstrip("+-").isdecimal() else traced(float(value))
    if type(value) in (int, float) and abs(value) < 1e300:
        return value
    raise Invalid


def as_bool(value: Any) -> bool:
    """Raises Invalid."""
    if type(value) is not bool and value not in ("true", "false"):
        raise Invalid
    return value is True or value == "true"


def as_set(items: Any) -> Items:
    if not isinstance(items, Items):
        raise Invalid
    has_text = any(isinstance(item, str) for item in items)
    distinct = list({repr(item): item for item in (map(as_text, items) if has_text else items)}.values())
    is_sortable = has_text or all(type(item) in (int, float) for item in distinct)
    result = Items(sorted(distinct) if is_sortable else distinct, is_open=items.is_open)
    result.is_set = True
    return result


def pairs_of(collection: Any) -> list[tuple[Any, Any]]:
    """The keys and values to loop over. What is unknown gives one pair, which is unknown too. Raises Invalid."""
    if isinstance(collection, Unknown):
        return [(collection.under("key"), collection.under("value"))]
    if isinstance(collection, Fields):
        # A key that is unknown has only its placeholder to show for it.
        return [
            (Text.of(key, is_known=not (collection.is_open and "<<" in key)), collection[key]) for key in collection
        ]
    if isinstance(collection, Items):
        if collection.is_set:
            return [(item, item) for item in collection]
        return [(unknown("index", at) if collection.is_open else at, item) for at, item in enumerate(collection)]
    raise Invalid


def agreed(first: Any, second: Any, condition: Any) -> Any:
    """What two branches have in common. A key that only one of them has is MAYBE_ABSENT."""
    if repr(first) == repr(second):
        return first
    if isinstance(first, Fields) and isinstance(second, Fields):
        fields = {key: agreed(first.get(key), second.get(key), condition) for key in first.keys() | second.keys()}
        return Fields(fields, second.places | first.places, first.is_open or second.is_open)
    if isinstance(first, Items) and isinstance(second, Items):
        if len(first) == len(second) and all(map(_are_alike, first, second)):
            items = (agreed(one, other, condition) for one, other in zip(first, second, strict=True))
            return Items(items, first.places, first.is_open or second.is_open)
        others = set(map(repr, second))
        shared = [index for index, item in enumerate(first) if repr(item) in others]
        places = {new: first.places[old] for new, old in enumerate(shared) if old in first.places}
        return Items([*(first[index] for index in shared), unknown("if", condition, first, second)], places, True)
    return unknown(MAYBE_ABSENT if first is None or second is None else "if", condition, first, second)


def _are_alike(first: Any, second: Any) -> bool:
    return not (isinstance(first, Fields) and isinstance(second, Fields)) or first.keys() == second.keys()


def may_be_absent(value: Any) -> bool:
    return isinstance(value, Unknown) and value.name.startswith(MAYBE_ABSENT)


def with_certain_keys(value: Any) -> Any:
    """For counting and looping: a key that may be absent is replaced by an unknown one."""
    if not isinstance(value, Fields) or not any(map(may_be_absent, value.values())):
        return value
    fields = {str(unknown("key", key, child)) if may_be_absent(child) else key: child for key, child in value.items()}
    return Fields(fields, value.places, is_open=True)
