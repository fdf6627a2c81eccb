"""Bounds the time and the memory of custom rules, which a pull request can add."""

import os
import re
from typing import Any

from jmespath.visitor import TreeInterpreter

from karplint.system.workers import Worker

SECONDS_FOR_A_SEARCH, SECONDS_FOR_SLOW_SEARCHES = 1.0, 5.0
MOST_STEPS = 5_000_000
_SCRIPT = os.path.join(os.path.dirname(__file__), "regex_worker.py")
# These repeat a value without copying it, so a short expression could stand for a text of any length.
_BUILDING = ("multi_select_list", "multi_select_dict")


class PastTheLimit(Exception):
    """The message reads on from the name of the object."""


class Searches:
    """The searches with regular expressions of all the rules of one run."""

    def __init__(self, is_trusted: bool) -> None:
        self._is_trusted, self._worker = is_trusted, Worker(_SCRIPT, SECONDS_FOR_A_SEARCH, SECONDS_FOR_SLOW_SEARCHES)

    def is_found(self, pattern: str, text: str) -> bool:
        """Raises PastTheLimit, or ValueError for a pattern that is not valid."""
        if self._is_trusted:
            return re.search(pattern, text) is not None
        is_late, answer = self._worker.seconds_left <= 0, self._worker.ask(pattern, text)
        if answer is None:
            used_up = f"the regular expressions of the rules have used their {SECONDS_FOR_SLOW_SEARCHES:g} seconds"
            too_slow = "a regular expression takes too long; do not repeat a repetition, as (a+)+ does"
            raise PastTheLimit(used_up if is_late else too_slow)
        if type(answer) is not bool:
            raise ValueError(answer)
        return answer


class Interpreter(TreeInterpreter):
    """Evaluates expressions for one object. Each node is a step, and so is each part of a value that it builds."""

    _steps = 0

    def visit(self, node: Any, *arguments: Any, **options: Any) -> Any:
        self._take(1)
        result = super().visit(node, *arguments, **options)
        return self.weighed(result) if node["type"] in _BUILDING else result

    def weighed(self, value: Any) -> Any:
        pending = [value]
        while pending:
            part = pending.pop()
            inner = part.values() if type(part) is dict else part if type(part) is list else ()
            self._take(len(inner) + (len(part) // 10 if type(part) is str else 0))
            pending += inner
        return value

    def weigh_the_text_of(self, function: str, arguments: list[Any]) -> None:
        """For the functions whose result is longer than their arguments."""
        if function == "to_string":
            self.weighed(arguments)
        elif function == "join" and type(arguments[0]) is str and type(arguments[1]) is list:
            self._take(len(arguments[0]) * len(self.weighed(arguments[1])) // 10)

    def _take(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise PastTheLimit(f"it takes more than {MOST_STEPS:,} steps")
