"""Reads many files at once, on all cores."""

import os
import signal
import threading
from collections.abc import Callable
from importlib.util import find_spec

from karplint.sources.text import SourceText
from karplint.yamlio.reader import Document, ReadError, read_documents

# Below this many files, starting the workers takes longer than they save.
_FEWEST_FILES = 200
_BATCH = 100
# A worker's result is copied to this process, which for a large dump would double the memory.
_LARGEST = 4_000_000

_Result = tuple[list[Document], bool] | None


def preload(sources: list[SourceText], progress: Callable[[str], None]) -> None:
    """Whatever is not loaded here, such as a file with an error, is read in the usual way when it is needed."""
    pending = [source for source in sources if source.given is None and "documents" not in vars(source)]
    # Forking is safe only without threads, and the other ways to start a worker would run the caller's script again.
    if len(pending) < _FEWEST_FILES or not hasattr(os, "fork") or threading.active_count() > 1:
        return
    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import get_context

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = None
    try:
        pool = ProcessPoolExecutor(min(cores, 8), get_context("fork"), initializer=_start_worker)
        results = pool.map(_read, [source.path for source in pending], chunksize=_BATCH)
        for count, (source, result) in enumerate(zip(pending, results, strict=True)):
            if count % _BATCH == 0:
                progress(f"reading {count}/{len(pending)} files")
            if result:
                source.documents, source.has_directives = result
    except (BrokenProcessPool, OSError):
        return
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


_read_plain: Callable[[str], list[Document] | None] | None = None


def _start_worker() -> None:
    global _read_plain
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    if find_spec("ryml"):
        from karplint.yamlio.bulk import read_plain

        _read_plain = read_plain


def _read(path: str) -> _Result:
    try:
        if os.path.getsize(path) > _LARGEST:
            return None
        text = SourceText(path).read()
        return (_read_plain and _read_plain(text)) or read_documents(text), "karplint:" in text
    except (ReadError, OSError):
        return None
