"""Finds where an object is not kept as it is written. What comes of that depends on how it is applied and compared."""

from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, Object, is_placeholder
from karplint.kube.quantity import parse_quantity
from karplint.kube.shapes import ANYTHING, Shape

Atom = type[list[Any]] | type[Object] | None
"""What holds a value and is taken as a whole. No patch merges such a list, and server-side apply no such mapping."""


class Way(Enum):
    UNKNOWN = auto()
    """The kind has no such field."""
    WRONG_TYPE = auto()
    NULL = auto()
    REPEATED = auto()
    """An earlier item of the list has the same key."""
    KEYLESS = auto()
    """An item lacks the field by which its list is merged."""
    DEFAULTED = auto()
    """The field is left out, and the server fills it in. It is noted only inside a list or an atomic mapping."""
    OMITTED = auto()
    """A Go type does not write out this false, 0 or empty value."""
    RESPELLED = auto()
    ASSIGNED = auto()
    """The cluster chooses the value, whatever is written."""


class Deviation(NamedTuple):
    way: Way
    path: KeyPath
    written: Any
    stored: Any
    """The default, or the other spelling. None where nothing is stored."""
    parent: Shape
    atom: Atom = None
    is_a_key: bool = False
    """The field is one of those that tell the items of its list apart."""

    @property
    def outer_list(self) -> KeyPath:
        """The outermost list that holds the value. Empty if none does."""
        return next((self.path[:at] for at, step in enumerate(self.path) if type(step) is int), ())


def deviations_of(obj: Object, shape: Shape) -> list[Deviation]:
    found: list[Deviation] = []
    _of_mapping(obj, shape, (), None, found)
    return found


def _of_mapping(value: Object, shape: Shape, path: KeyPath, atom: Atom, found: list[Deviation]) -> None:
    for key, child in value.items():
        field = shape.field(key)
        if field is ANYTHING:
            continue
        if field is None:
            found += [] if is_placeholder(key) else [Deviation(Way.UNKNOWN, (*path, key), child, None, shape, atom)]
        elif child is None:
            if not field.is_nullable:
                found.append(Deviation(Way.NULL, (*path, key), None, field.default, shape, atom))
        elif not child and key in shape.omits_zero and type(child) in field.python_types:
            found.append(Deviation(Way.OMITTED, (*path, key), child, None, shape, atom))
        elif type(child) is not str or field.type != "string":
            _of_value(child, field, shape, (*path, key), atom, found)
    if shape.defaults and (atom or int in map(type, path)):
        missing = ((key, default) for key, default in shape.defaults.items() if key not in value)
        found += [Deviation(Way.DEFAULTED, (*path, key), None, default, shape, atom) for key, default in missing]


def _of_value(value: Any, shape: Shape, parent: Shape, path: KeyPath, atom: Atom, found: list[Deviation]) -> None:
    kind = type(value)
    if shape.python_types and kind not in shape.python_types:
        found += [] if is_placeholder(value) else [Deviation(Way.WRONG_TYPE, path, value, None, parent, atom)]
    elif kind is dict:
        _of_mapping(value, shape, path, atom or (dict if shape.is_atomic else None), found)
    elif kind is list:
        _of_list(value, shape, path, atom, found)
    elif shape.type == "quantity" and (spelling := _spelling(value)) != value and not is_placeholder(value):
        found.append(Deviation(Way.RESPELLED if spelling else Way.WRONG_TYPE, path, value, spelling, parent, atom))


def _of_list(value: list[Any], shape: Shape, path: KeyPath, atom: Atom, found: list[Deviation]) -> None:
    item_shape, seen = shape.item, set()
    for index, item in enumerate(value):
        if item is not None and item_shape is not ANYTHING:
            start = len(found)
            _of_value(item, item_shape, shape, (*path, index), list if shape.is_atomic else atom, found)
            for at in range(start, len(found)):
                if len(found[at].path) == len(path) + 2 and found[at].path[-1] in shape.keys:
                    found[at] = found[at]._replace(is_a_key=True)
        if shape.keys and type(item) is dict and item.get(shape.keys[0]) in (None, ""):
            found.append(Deviation(Way.KEYLESS, (*path, index), item, None, shape, atom))
        if not shape.is_atomic and len(value) > 1 and (key := key_of(item, shape)):
            if repr(key) in seen and not any(map(is_placeholder, key)):
                found.append(Deviation(Way.REPEATED, (*path, index), key, None, shape, atom))
            seen.add(repr(key))


def key_of(item: Any, of_list: Shape) -> list[Any]:
    """What tells an item from the others. Empty if nothing does."""
    if of_list.is_a_set:
        return [item]
    return [item.get(key) or of_list.item.defaults.get(key) for key in of_list.keys] if type(item) is dict else []


@lru_cache(maxsize=1024, typed=True)
def _spelling(written: str | float) -> str | None:
    quantity = parse_quantity(written)
    return quantity.spelling if quantity else None
