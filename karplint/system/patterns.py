"""Regular expressions that are compiled when they are first used.

Most runs need few of them, and compiling them all would be a tenth of the time that one file takes.
"""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        member = getattr(re.compile(*self._arguments), name)
        setattr(self, name, member)
        return member


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Deferred(pattern, flags))
