"""Searches with a custom rule's regular expressions, in a `Worker`, as a search may take hours."""

import re

MOST_MEMORY = 2**30


def answer(pattern: str, text: str) -> bool | str:
    try:
        return re.search(pattern, text) is not None
    except (re.error, OverflowError, RecursionError):
        return "not valid"
