"""Functions on a list or a text of which only a part is known. Each raises `Undecided` where that part decides."""

import re
from collections.abc import Callable
from typing import Any

from karplint.sources.terraform.values import Items, Text, Unknown, as_set, as_text, is_known, unknown

_PLACEHOLDER = re.compile(r"(<<[\w.-]+>>)")


class Undecided(ValueError):
    """The result depends on what is unknown."""


def by_position(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that only moves the items of lists, and so needs just their number and order."""

    def checked(*arguments: Any) -> Any:
        for one in (argument for argument in arguments if not is_known(argument)):
            if not isinstance(one, Items) or one.is_open or one.is_set:
                raise Undecided
        return function(*arguments)

    return checked


def first_filled(*lists: Any) -> Any:
    for one in lists:
        if one is not None and (not isinstance(one, Items) or one.is_open):
            raise Undecided
        if one:
            return one
    raise ValueError


def settled_by(wanted: Any, result: bool, items: Any) -> bool:
    """For a function whose result one known item can settle."""
    if not isinstance(items, Items) or items.is_open or not is_known(wanted) or repr(wanted) not in map(repr, items):
        raise Undecided
    return result


def in_any_order(items: Any) -> Items:
    return Items(sorted(map(as_text, items)), is_open=True)


def union(*lists: Any) -> Items:
    return as_set(Items((item for one in lists for item in one), is_open=any(one.is_open for one in lists)))


def _parts(text: Any) -> list[str]:
    """Literal text and placeholders in turn. The first and the last are literal, and may be empty."""
    parts = _PLACEHOLDER.split(as_text(text))
    if len(parts) == 1:
        raise Undecided
    return parts


def on_each_literal(label: str, function: Callable[[str], str], text: Any) -> Text:
    parts = _parts(text)
    changed = (str(unknown(label, part)) if index % 2 else function(part) for index, part in enumerate(parts))
    return Text.of("".join(changed), is_known=False)


def replace(function: Callable[[str, str, str], Any], text: Any, old: Any, new: Any) -> Text:
    parts = _parts(text)
    if not (is_known(old) and is_known(new)) or not old or (len(old) > 1 and old[0] == old[-1] == "/"):
        raise Undecided
    for cut in range(1, len(old)):
        # A match could begin in the literal text and end in a placeholder, or the reverse.
        if any(part.endswith(old[:cut]) for part in parts[:-1:2]) or any(p.startswith(old[cut:]) for p in parts[2::2]):
            raise Undecided
    return on_each_literal(unknown("replace", old, new).name, lambda part: function(part, old, new), text)


def without_prefix(text: Any, prefix: Any) -> Text:
    if not is_known(prefix) or (prefix.startswith(start := _parts(text)[0]) and prefix != start):
        raise Undecided
    return Text.of(text.removeprefix(prefix), is_known=False)


def without_suffix(text: Any, suffix: Any) -> Text:
    if not is_known(suffix) or (suffix.endswith(end := _parts(text)[-1]) and suffix != end):
        raise Undecided
    return Text.of(text.removesuffix(suffix), is_known=False)


def split(separator: Any, text: Any) -> Items:
    """A placeholder may hold further separators, so the list is open."""
    if not is_known(separator) or not separator or any(separator in part for part in _parts(text)[1::2]):
        raise Undecided
    cuts = [0, *(offset for match in re.finditer(re.escape(separator), text) for offset in match.span()), len(text)]
    return Items((text.part(start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True)), is_open=True)


def with_known_keys(keys: Any, values: Any) -> dict[str, Any]:
    if not is_known(keys) or isinstance(values, Unknown):
        raise Undecided
    return dict(zip(map(as_text, keys), values, strict=True))
