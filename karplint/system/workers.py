"""Asks a script in a child process, for work on users' expressions that cannot be interrupted in this one.

A script reads one line of JSON for each question, and prints one for its answer. It ends itself when its time is up.
"""

import atexit
import contextlib
import json
import os
import subprocess
import sys
from threading import Lock
from typing import Any

# By the id of the process that started it too, as one that was forked must not share its parent's.
_running: dict[tuple[int, str], "subprocess.Popen[str]"] = {}
_lock = Lock()


def ask(script: str, seconds: float, question: str) -> Any:
    """The answer, or None if the script died of the question."""
    key = os.getpid(), script
    with _lock:
        if key not in _running:
            # -P keeps the folder of the script, and that of the user's files, out of the search for modules.
            command, pipe = [sys.executable, "-P", script, str(seconds)], subprocess.PIPE
            _running[key] = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        worker = _running[key]
        assert worker.stdin and worker.stdout
        answer = None
        try:
            with contextlib.suppress(OSError, ValueError):
                worker.stdin.write(question + "\n")
                worker.stdin.flush()
                answer = json.loads(worker.stdout.readline())
        finally:
            if answer is None:
                _stop(key)
        return answer


def _stop(key: tuple[int, str]) -> None:
    worker = _running.pop(key)
    worker.kill()
    with contextlib.suppress(OSError):
        worker.communicate()


@atexit.register
def _stop_all() -> None:
    for key in [key for key in _running if key[0] == os.getpid()]:
        _stop(key)
