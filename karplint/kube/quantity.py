"""Resource quantities, parsed and respelled as k8s.io/apimachinery does."""

import math
import re
from fractions import Fraction
from typing import Any, NamedTuple

_SYNTAX = re.compile(r"([+-]?)([0-9]{0,99})(?:\.([0-9]{0,99}))?([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,3})?")
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_NANO = 10**9


class Quantity(NamedTuple):
    amount: Fraction
    notation: str
    """binary (1Gi), decimal (1G) or exponent (1e9)."""
    spelling: str
    """What Go writes back."""


def parse_quantity(value: Any) -> Quantity | None:
    written = str(value).strip() if type(value) in (str, int, float) else ""
    match = _SYNTAX.fullmatch(written)
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, fraction, suffix = match[1], match[2].lstrip("0") or "0", match[3] or "", match[4] or ""
    # Whole numbers are much quicker than fractions, and most quantities are whole.
    number: Fraction | int = Fraction(int(whole + fraction), 10 ** len(fraction)) if fraction else int(whole)
    if suffix in _BINARY[1:]:
        power = _BINARY.index(suffix)
        notation, amount = "binary", min(number * 1024**power, 2**63 - 1)
        looks_canonical = not fraction and len(whole) <= 14 - 3 * power and int(whole) % 8 != 0
    else:
        exponent = _DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])
        notation, amount = (
            "decimal" if suffix in _DECIMAL else "exponent",
            number * 10**exponent if exponent >= 0 else Fraction(number, 10**-exponent),
        )
        digits, scale = whole + fraction, exponent - len(fraction)
        exact = len(digits) <= 18 and scale >= -9
        looks_canonical = exact and scale % 3 == 0 and not digits.endswith("000") and digits[0] != "0"
    rounded = Fraction(math.ceil(amount * _NANO) * (-1 if sign == "-" else 1), _NANO)
    # Go keeps the text that it was given when a quick look finds it canonical, so "1.500" survives.
    return Quantity(rounded, notation, written if looks_canonical else _canonical(rounded, notation))


def _canonical(amount: Fraction, notation: str) -> str:
    if amount == 0:
        return "0"
    if notation == "binary" and abs(amount) >= 1024 and amount.denominator == 1:
        number, power = int(amount), 0
        while number % 1024 == 0:
            number, power = number // 1024, power + 1
        return f"{number}{_BINARY[power]}"
    number, exponent = int(amount * _NANO), -9
    while number % 1000 == 0:
        number, exponent = number // 1000, exponent + 3
    if notation == "exponent":
        return f"{number}e{exponent}" if exponent else str(number)
    return f"{number}{_DECIMAL_SUFFIX.get(exponent, '')}"
