"""Terraform's operators, and the look-up of an attribute or an index."""

import math
import operator
from collections.abc import Callable
from typing import Any

from karplint.sources.terraform import values
from karplint.sources.terraform.values import Choice, Fields, Invalid, Items, Unknown, Unlike, unknown

_ON_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
BINARY = (*_ON_NUMBERS, "==", "!=", "&&", "||")


def unary(sign: str, value: Any) -> Any:
    if not values.is_known(value):
        return unknown("not" if sign == "!" else "minus", value)
    return not values.as_bool(value) if sign == "!" else -values.as_number(value)


def binary(sign: str, left: Any, right: Any) -> Any:
    """Raises Invalid."""
    if sign in ("&&", "||") and any(side is (sign == "||") for side in (left, right)):
        return sign == "||"
    # A string or a collection is not null, even where parts of it are unknown.
    is_null_test = (left is None or right is None) and not any(isinstance(side, Unknown) for side in (left, right))
    if sign in ("==", "!=") and is_null_test:
        return (left is right) == (sign == "==")
    if sign in ("==", "!=") and (_excludes(left, right) or _excludes(right, left)):
        return sign == "!="
    if not (values.is_known(left) and values.is_known(right)):
        return unknown("operation", sign, left, right)
    if sign in ("==", "!="):
        return (repr(left) == repr(right)) == (sign == "==")
    if sign in ("&&", "||"):
        return (all if sign == "&&" else any)([values.as_bool(left), values.as_bool(right)])
    if sign in ("/", "%") and values.as_number(right) == 0:
        raise Invalid
    return values.traced(_ON_NUMBERS[sign](values.as_number(left), values.as_number(right)))


def _excludes(one: Any, other: Any) -> bool:
    return isinstance(one, Unlike) and repr(one.excluded) == repr(other)


def item_of(holder: Any, key: Any) -> Any:
    """Raises Invalid."""
    if isinstance(holder, Choice) and values.is_known(key):
        parts = {str(name): _item_or_none(one, key) for name, one in values.pairs_of(holder.alternatives)}
        return Choice.of(Fields(parts), holder.key)
    if isinstance(holder, Unknown):
        return holder.under(key)
    if not values.is_known(key):
        return Choice.of(holder, key) if isinstance(holder, Fields | Items) else unknown("index", holder, key)
    if isinstance(holder, Fields):
        if values.as_text(key) in holder:
            return holder[values.as_text(key)]
        if holder.is_open:
            return unknown("index", holder, key)
    elif isinstance(holder, Items) and not holder.is_set:
        if holder.is_open:
            return unknown("index", holder, key)
        if type(index := values.as_number(key)) is int and 0 <= index < len(holder):
            return holder[index]
    raise Invalid


def _item_or_none(holder: Any, key: Any) -> Any:
    try:
        return item_of(holder, key)
    except Invalid:
        return None
