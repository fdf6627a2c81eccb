"""Asks a child process, for work on users' expressions that cannot be interrupted in this one.

The child runs this file. It reads one line of JSON for each question, and prints one with the answer of its script.
"""

import atexit
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

_MOST_REMEMBERED = 10_000
_SLOW_SECONDS = 0.1
# By the id of the process that started it too, as one that was forked must not share its parent's.
_running: dict[tuple[int, str], "subprocess.Popen[str]"] = {}
_lock = Lock()


@dataclass
class Worker:
    script: str
    """A file with a function `answer`, and `MOST_MEMORY`."""
    seconds_for_each: float
    seconds_left: float
    """Slow questions share this allowance, so that many of them cannot hold up a run."""
    _answers: dict[str, Any] = field(default_factory=dict)

    def ask(self, *arguments: Any) -> Any:
        """None if the question takes too much time or memory, or the allowance is used up."""
        question, start = json.dumps(arguments), time.monotonic()
        if question in self._answers or self.seconds_left <= 0:
            return self._answers.get(question)
        with _lock:
            answer = _exchange(self.script, self.seconds_for_each, question)
        if (seconds := time.monotonic() - start) > _SLOW_SECONDS:
            self.seconds_left -= seconds
        if len(self._answers) < _MOST_REMEMBERED:
            self._answers[question] = answer
        return answer


def _exchange(script: str, seconds: float, question: str) -> Any:
    key, answer = (os.getpid(), script), None
    if key not in _running:
        # -P keeps the folder of this file, and that of the user's files, out of the search for modules.
        command, pipe = [sys.executable, "-P", __file__, script, str(seconds)], subprocess.PIPE
        _running[key] = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
    child = _running[key]
    assert child.stdin and child.stdout
    try:
        with contextlib.suppress(OSError, ValueError):
            print(question, file=child.stdin, flush=True)
            answer = json.loads(child.stdout.readline())
    finally:
        if answer is None:
            _stop(key)
    return answer


def _stop(key: tuple[int, str]) -> None:
    child = _running.pop(key)
    child.kill()
    with contextlib.suppress(OSError):
        child.communicate()


@atexit.register
def _stop_all() -> None:
    for key in [key for key in _running if key[0] == os.getpid()]:
        _stop(key)


if __name__ == "__main__":
    import resource
    import runpy

    script = runpy.run_path(sys.argv[1])
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (script["MOST_MEMORY"], script["MOST_MEMORY"]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # With no handler, the alarm ends the process even while a library is running.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_REAL, float(sys.argv[2]))
        reply = json.dumps(script["answer"](*json.loads(line)))
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(reply, flush=True)
