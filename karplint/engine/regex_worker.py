"""Searches with a custom rule's regular expressions, in a process of its own, as a search may take hours.

Each line of standard input has a pattern and a text. It gets one line: true, false, or why the pattern is not valid.
"""

import contextlib
import json
import re
import resource
import signal
import sys

_MOST_MEMORY = 2**30


def main(seconds: float) -> None:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for line in sys.stdin:
        pattern, text = json.loads(line)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            answer: bool | str = re.search(pattern, text) is not None
        except (re.error, OverflowError, RecursionError):
            answer = "not valid"
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
