"""Gives a plain scalar the value that kubectl and Argo CD give it: YAML 1.1, less dates and base 60."""

import base64
import binascii
import math
import re
from contextlib import suppress
from typing import Any

WORDS: dict[str, Any] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **{sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
NUMBER_STARTS = frozenset("+-.0123456789")

_INTEGER = re.compile(r"([-+]?)(?:(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]{0,19})|(0[0-7]*))")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_RESOLVED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


def resolve(plain: str) -> Any:
    if plain in WORDS:
        return WORDS[plain]
    if plain[0] not in NUMBER_STARTS:
        return plain
    digits = plain if plain[0] == "." else plain.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        integer = int(match[1] + match[2], 0) if match[2] else int(match[1] + match[3], 8)
        if -(2**63) <= integer < 2**64:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return whole_if_possible(number)
    return plain


def whole_if_possible(number: float) -> int | float:
    """JSON has one kind of number, so 1.0 reaches the API server as 1."""
    return int(number) if number.is_integer() and abs(number) < 1e21 else number


def scalar_value(event: Any) -> Any:
    """The value of a scalar event. An unknown tag leaves the text as it is."""
    if (event.implicit[0] and not event.tag) or event.tag in _RESOLVED_TAGS:
        return resolve(event.value)
    if event.tag == "tag:yaml.org,2002:binary":
        with suppress(binascii.Error):
            return base64.b64decode(event.value.encode()).decode(errors="replace")
    return event.value


def key_text(key: Any) -> str:
    """The JSON key that a YAML key becomes: `on` is "true"."""
    return str(key).lower() if type(key) is bool else str(key)
