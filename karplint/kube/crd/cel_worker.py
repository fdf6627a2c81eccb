"""Evaluates CEL in a `Worker`, as a rule may run for hours, or overflow the library's stack."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cel
import re2

MOST_MEMORY = 2 * 2**30


def _find(text: str, pattern: str) -> str:
    match = re2.search(pattern, text)
    return match[0] if match else ""


def _in_ascii(change: Callable[[bytes], bytes]) -> Callable[[str], str]:
    return lambda text: change(text.encode()).decode()


# Those of Kubernetes' own functions that the library lacks, and that CRDs commonly use.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "find": _find,
    "findAll": lambda text, pattern: [match[0] for match in re2.finditer(pattern, text)],
    "split": lambda text, separator: text.split(separator) if separator else list(text),
    "lowerAscii": _in_ascii(bytes.lower),
    "upperAscii": _in_ascii(bytes.upper),
    "trim": str.strip,
    "replace": str.replace,
}
# The library tells its errors apart only by their words.
_FAULTS_OF_THE_VALUE = ("parse error", "out of bounds", "out of range", "overflow")
_compiled = lru_cache(maxsize=1024)(cel.compile)


def answer(expression: str, variables: dict[str, Any]) -> tuple[str, Any]:
    """The outcome is "value", "error" if the API server would fail on it too, or "unsupported"."""
    try:
        value = _compiled(expression).execute(cel.Context(variables, _FUNCTIONS))
    except KeyError as error:
        # In CEL, `exists` passes over an item that fails if another holds. The library stops at it.
        return ("unsupported" if ".exists" in expression else "error"), f"no such key: {error.args[0]}"
    except (ArithmeticError, IndexError) as error:
        return "error", str(error)
    except BaseException as error:  # A panic in Rust is no Exception.
        words = str(error).partition("\n")[0].partition(". Check ")[0]
        is_the_values = not isinstance(error, ValueError) and any(fault in words for fault in _FAULTS_OF_THE_VALUE)
        return ("error", words) if is_the_values else ("unsupported", words[-200:])
    return "value", value if type(value) in (bool, str) else None
