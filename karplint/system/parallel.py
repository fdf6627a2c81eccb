"""Spreads work over the cores, with workers that inherit this process's memory."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_MOST_WORKERS = 8
_task: Callable[[int], Any]


def map_range(task: Callable[[int], _Result], count: int, batch: int) -> Iterator[_Result]:
    """task(0), task(1) and so on. It may stop early, or yield nothing: the caller then does the rest itself."""
    # Forking is safe only without threads, and the other ways to start a worker would run the caller's script again.
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return
    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import get_context

    pool = None
    try:
        pool = ProcessPoolExecutor(min(cores(), _MOST_WORKERS), get_context("fork"), _start_worker, (task,))
        yield from pool.map(_run, range(count), chunksize=batch)
    except (BrokenProcessPool, OSError):
        return
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(task: Callable[[int], Any]) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _run(index: int) -> Any:
    return _task(index)
