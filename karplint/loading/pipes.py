"""Standard input and <(...), which can be read only once, so they are read first."""

import os
import stat
import sys

from karplint.files.snapshot import MAX_BYTES
from karplint.model import STDIN, SourceText
from karplint.system import ReadError

NOTHING_WAS_PIPED = "nothing was piped in; did the command before karplint fail?"


def is_a_pipe(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode))


def standard_input() -> bytes:
    """One byte more than a file may have, so that its reader can refuse it."""
    return sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""


def read_pipes(paths: tuple[str, ...]) -> dict[str, SourceText]:
    pipes = {}
    for path in dict.fromkeys(paths):
        if path == "-":
            pipes[path] = SourceText(STDIN, given=standard_input())
        elif is_a_pipe(path):
            # A plain open of a FIFO waits for a writer, perhaps for ever.
            with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as pipe:
                os.set_blocking(pipe.fileno(), True)
                pipes[path] = SourceText(f"<{path}>", path, given=pipe.read(MAX_BYTES + 1))
    for source in pipes.values():
        if all(document.data is None for document in source.documents) and not source.error:
            source.error = ReadError(NOTHING_WAS_PIPED, over_limit=True)
    return pipes
