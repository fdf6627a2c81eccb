"""Terraform's common string and collection functions."""

import base64
import itertools
import math
import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from karplint.sources.terraform import encoding, partly_known
from karplint.sources.terraform.operators import item_of
from karplint.sources.terraform.values import (
    Checkout,
    Choice,
    Fields,
    Invalid,
    Items,
    Text,
    Unknown,
    as_bool,
    as_number,
    as_set,
    as_text,
    check_size,
    has_unknown_order,
    is_known,
    may_have_more,
    pairs_of,
    sensitive,
    size_of,
    traced,
    unknown,
    with_certain_keys,
)

_VERB = re.compile(r"%([-0]?)(\d{0,3})(?:\.(\d{1,2}))?([a-z%])")
_LONGEST_RANGE = 1024


def has(name: str) -> bool:
    return name in _WITH_UNKNOWN_PARTS or name in _ON_KNOWN_VALUES


def call(name: str, arguments: list[Any]) -> Any:
    """Raises Invalid."""
    table = _ON_KNOWN_VALUES if all(map(is_known, arguments)) else _ON_PARTLY_KNOWN_VALUES
    function = _WITH_UNKNOWN_PARTS.get(name) or table.get(name)
    if function is None or (name not in _WITH_UNKNOWN_ARGUMENTS and any(isinstance(one, Unknown) for one in arguments)):
        return unknown(name, arguments)
    if name in ("keys", "values", "length"):
        arguments = list(map(with_certain_keys, arguments))
    try:
        result = traced(function(*arguments))
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, re.error):
        if not all(map(is_known, arguments)):
            return unknown(name, arguments)
        raise Invalid from None
    check_size(size_of(result))
    is_partly_known = type(result) is str and not all(map(is_known, arguments)) and "<<" in result
    return Text.of(result, is_known=False) if is_partly_known else result


def _on_text(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*map(as_text, arguments))


def _on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*map(as_number, arguments))


def _items(value: Any) -> Items:
    if not isinstance(value, Items):
        raise TypeError
    return value


def _merge(*maps: Any) -> Fields:
    fields: dict[str, Any] = {}
    places: dict[str, Any] = {}
    for one in maps:
        if may_have_more(one):
            # It may override any key so far.
            fields = {key: unknown("merge", value, one) for key, value in fields.items()}
        if one is not None:
            fields |= {str(one): one} if isinstance(one, Unknown) else dict(one.items())
            places |= getattr(one, "places", {})
    return Fields(fields, places, any(map(may_have_more, maps)))


def _concat(*lists: Any) -> Items:
    items: list[Any] = []
    places: dict[int, Any] = {}
    for one in lists:
        places |= {index + len(items): place for index, place in getattr(one, "places", {}).items()}
        items += [one] if isinstance(one, Unknown) else _items(one)
    return Items(items, places, any(isinstance(one, Unknown) or one.is_open for one in lists))


def _flatten(items: Any) -> Items:
    parts = [
        _flatten(item) if isinstance(item, Items) else item if isinstance(item, Unknown) else Items([item])
        for item in _items(items)
    ]
    return _concat(*parts, Items([], is_open=items.is_open))


def _lookup(holder: Any, key: Any, *default: Any) -> Any:
    if isinstance(holder, Choice) and is_known(key):
        return unknown("lookup", item_of(holder, key), default)
    if isinstance(holder, Fields) and not is_known(key):
        return Choice.of(Fields({**holder, "\0default": default[0]}) if default else holder, key)
    if isinstance(holder, Unknown) or not is_known(key):
        return unknown("lookup", holder, key, default)
    if not isinstance(holder, Fields):
        raise TypeError
    return item_of(holder, key) if as_text(key) in holder or holder.is_open else default[0]


def _coalesce(*values: Any) -> Any:
    first, *_ = (value for value in values if value is not None and value != "")
    if isinstance(first, Unknown):
        return unknown("coalesce", values)
    return as_text(first) if any(isinstance(value, str) for value in values) else first


def _one(items: Any) -> Any:
    [only] = _items(items) or [None]
    return only


def _length(value: Any) -> Any:
    is_settled = is_known(value) or (isinstance(value, Items | Fields) and not value.is_open)
    return len(value) if is_settled else unknown("length", value)


def _format(form: str, *values: Any) -> str:
    remaining = list(values)

    def filled(verb: re.Match[str]) -> str:
        flag, width, precision, letter = verb.groups()
        if letter == "%":
            return "%"
        value = remaining.pop(0)
        if not is_known(value):
            return as_text(value)
        if letter == "f":
            text = f"{as_number(value):.{precision or 6}f}"
        elif letter == "d":
            text = f"{as_number(value):d}"
        elif letter in "sv" and not precision:
            text = encoding.to_json(value) if letter == "v" and isinstance(value, Items | Fields) else as_text(value)
        else:
            text = {"q": encoding.to_json(as_text(value)), "t": as_text(value)}[letter]
        length = int(width or 0)
        return text.ljust(length) if flag == "-" else text.zfill(length) if flag else text.rjust(length)

    text = _VERB.sub(filled, form)
    if remaining:
        raise ValueError
    return text


def _format_list(form: str, *values: Any) -> list[str]:
    [length] = {len(value) for value in values if isinstance(value, Items)} or {1}
    rows = ([value[row] if isinstance(value, Items) else value for value in values] for row in range(length))
    return [Text.of(_format(form, *row), is_known=all(map(is_known, row))) for row in rows]


def _chunks(items: Any, size: int) -> list[list[Any]]:
    if size < 0:
        raise ValueError
    return [items[start : start + size] for start in range(0, len(_items(items)), size)] if size else [_items(items)]


def _replace(text: str, old: str, new: str) -> Any:
    if len(old) > 1 and old[0] == old[-1] == "/":
        # A pattern is the repository's own code, and Python could take for ever to match it.
        if re.search(r"\)[*+{]|\[\[:", old) or len(re.findall(r"[*+{]", old)) > 3:
            return unknown("replace", text, old, new)
        template = re.sub(r"\$\{?(\d)\}?", r"\\g<\1>", new.replace("\\", "\\\\"))
        return re.sub(old[1:-1], template, text)
    check_size(text.count(old) * len(new) / 16)
    return text.replace(old, new)


def _basename(path: str) -> Any:
    name = posixpath.basename(posixpath.normpath(path))
    return Unknown("name-of-the-checkout") if isinstance(path, Checkout) else name


def _indent(width: Any, text: Any) -> str:
    if as_number(width) < 0:
        raise ValueError
    check_size(as_number(width) * text.count("\n") / 16)
    return as_text(text).replace("\n", "\n" + " " * as_number(width))


def _join(separator: Any, *lists: Any) -> str:
    items = [as_text(item) for one in lists for item in _items(one)]
    check_size(len(items) * len(separator) / 16)
    return as_text(separator).join(items)


def _substring(text: Any, start: Any, length: Any) -> str:
    if type(as_number(length)) is not int:
        raise ValueError
    return as_text(text)[as_number(start) :][: as_number(length) if as_number(length) >= 0 else None]


def _slice(items: Any, start: int, end: int) -> list[Any]:
    if not 0 <= start <= end <= len(_items(items)):
        raise ValueError
    return items[start:end]


def _range(*bounds: Any) -> list[Any]:
    start, limit, *given_step = map(as_number, bounds if len(bounds) > 1 else (0, *bounds))
    [step] = given_step or [-1 if limit < start else 1]
    count = math.ceil((limit - start) / step)
    if not 0 <= count <= _LONGEST_RANGE:
        raise ValueError
    return [start + index * step for index in range(count)]


def _product(*lists: Any) -> list[list[Any]]:
    check_size(math.prod(map(len, lists)))
    return list(map(list, itertools.product(*map(_items, lists))))


def _distinct(items: Any) -> Items:
    return Items({repr(item): item for item in _to_list(items)}.values(), is_open=items.is_open)


def _to_list(items: Any) -> Items:
    has_text = any(isinstance(item, str) for item in _items(items))
    listed = (as_text(item) if has_text and type(item) in (int, float, bool) else item for item in items)
    return Items(listed, items.places, has_unknown_order(items))


def _keeping_its_source(trim: Callable[[str], str]) -> Callable[[Any], str]:
    def trimmed(value: Any) -> str:
        text = as_text(value)
        result = trim(text)
        cut = text.find(result)
        segments = [segment._replace(offset=segment.offset - cut) for segment in getattr(text, "segments", ())]
        return Text.of(result, segments, is_known(text))

    return trimmed


_WITH_UNKNOWN_ARGUMENTS = (
    *("merge", "concat", "lookup", "coalesce", "format", "yamlencode", "jsonencode", "yamldecode", "jsondecode"),
    *("coalescelist", "nonsensitive", "sensitive"),
)
_WITH_UNKNOWN_PARTS: dict[str, Any] = {
    "chomp": _keeping_its_source(lambda text: text.rstrip("\r\n")),
    "coalesce": _coalesce,
    "coalescelist": partly_known.first_filled,
    "compact": lambda items: Items(
        (as_text(item) for item in _items(items) if item not in (None, "")), None, not items.is_known
    ),
    "concat": _concat,
    "distinct": _distinct,
    "flatten": _flatten,
    "format": _format,
    "indent": _indent,
    "join": _join,
    "jsondecode": encoding.decode,
    "jsonencode": encoding.to_json,
    "keys": lambda fields: Items((key for key, _ in pairs_of(_merge(fields))), is_open=fields.is_open),
    "length": _length,
    "lookup": _lookup,
    "merge": _merge,
    "nonsensitive": lambda value: value,
    "provider::kubernetes::manifest_decode": encoding.decode,
    "provider::kubernetes::manifest_decode_multi": lambda text: encoding.documents_in(as_text(text)),
    "provider::kubernetes::manifest_encode": encoding.to_yaml,
    "sensitive": sensitive,
    "tolist": _to_list,
    "tomap": _merge,
    "toset": as_set,
    "tostring": lambda value: value if value is None else as_text(value),
    "trimspace": _keeping_its_source(str.strip),
    "values": lambda fields: Items(fields.values(), is_open=fields.is_open),
    "yamldecode": encoding.decode,
    "yamlencode": encoding.to_yaml,
}
_ON_KNOWN_VALUES: dict[str, Any] = {
    "abs": _on_numbers(abs),
    "alltrue": lambda items: all(list(map(as_bool, _items(items)))),
    "anytrue": lambda items: any(list(map(as_bool, _items(items)))),
    "base64decode": _on_text(lambda text: base64.b64decode(text, validate=True).decode()),
    "base64encode": _on_text(lambda text: base64.b64encode(text.encode()).decode()),
    "basename": _on_text(_basename),
    "ceil": _on_numbers(math.ceil),
    "chunklist": _chunks,
    "contains": lambda items, wanted: repr(wanted) in map(repr, _items(items)),
    "dirname": _on_text(lambda path: posixpath.normpath(posixpath.dirname(path))),
    "element": lambda items, index: _items(items)[as_number(index) % len(items)],
    "endswith": _on_text(str.endswith),
    "floor": _on_numbers(math.floor),
    "formatlist": _format_list,
    "index": lambda items, wanted: list(map(repr, _items(items))).index(repr(wanted)),
    "lower": _on_text(str.lower),
    "max": _on_numbers(lambda *numbers: max(numbers)),
    "min": _on_numbers(lambda *numbers: min(numbers)),
    "one": _one,
    "range": _range,
    "replace": _on_text(_replace),
    "reverse": lambda items: _items(items)[::-1],
    "setintersection": lambda *lists: as_set(Items(set.intersection(*(set(_items(one)) for one in lists)))),
    "setproduct": _product,
    "setsubtract": lambda items, others: as_set(Items(set(_items(items)) - set(_items(others)))),
    "setunion": lambda *lists: as_set(_concat(*lists)),
    "slice": _slice,
    "sort": lambda items: sorted(map(as_text, _items(items))),
    "split": _on_text(lambda separator, text: text.split(separator) if separator else list(text)),
    "startswith": _on_text(str.startswith),
    "strcontains": _on_text(str.__contains__),
    "substr": _substring,
    "sum": lambda items: as_number(_items(items)[0]) + sum(map(as_number, items[1:])),
    "title": _on_text(lambda text: re.sub(r"\b\w", lambda letter: letter[0].upper(), text)),
    "tobool": lambda value: value if value is None else as_bool(value),
    "tonumber": lambda value: value if value is None else as_number(value),
    "trim": _on_text(str.strip),
    "trimprefix": _on_text(str.removeprefix),
    "trimsuffix": _on_text(str.removesuffix),
    "upper": _on_text(str.upper),
    "zipmap": lambda keys, values: dict(zip(map(as_text, _items(keys)), _items(values), strict=True)),
}
_ON_PARTLY_KNOWN_VALUES: dict[str, Any] = {
    **{
        name: partly_known.by_position(_ON_KNOWN_VALUES[name])
        for name in ("chunklist", "element", "formatlist", "one", "reverse", "setproduct", "slice")
    },
    "alltrue": partial(partly_known.settled_by, False, False),
    "anytrue": partial(partly_known.settled_by, True, True),
    "contains": lambda items, wanted: partly_known.settled_by(wanted, True, items),
    "lower": partial(partly_known.on_each_literal, "lower", str.lower),
    "replace": partial(partly_known.replace, _replace),
    "setunion": partly_known.union,
    "sort": partly_known.in_any_order,
    "split": partly_known.split,
    "trimprefix": partly_known.without_prefix,
    "trimsuffix": partly_known.without_suffix,
    "upper": partial(partly_known.on_each_literal, "upper", str.upper),
    "zipmap": partly_known.by_position(partly_known.with_known_keys),
}
