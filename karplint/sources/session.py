"""Everything that one use of karplint holds: the work tree, the cache, what was parsed, and child processes.

Nothing of this is global, so several sessions can run at once in one process.
"""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from threading import RLock
from typing import Any, TypeVar

from karplint.files.work_tree import WorkTree
from karplint.kube.yaml.reader import Document
from karplint.sources.programs import Programs
from karplint.system import parallel, scratch
from karplint.system.cache import Cache

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Session:
    def __init__(
        self,
        progress: Callable[[str], None] = lambda _message: None,
        cache_folder: str = "",
        work_tree: WorkTree | None = None,
    ) -> None:
        self.progress, self.cache = progress, Cache(cache_folder)
        self.work_tree, self.programs = work_tree or WorkTree(), Programs()
        self.own_inputs: set[str] = set()
        """Paths that the user named for karplint itself, such as --live. No source and no link may read them."""
        self.id = os.urandom(8).hex()
        self.edited: dict[str, str | bytes] = {}
        """Text to read in place of what is saved, by path, as to try an edit before it is written."""
        self.parsed: dict[str, list[Document]] = {}
        """The documents of each file that has been parsed, by its digest."""
        self.cleanup = ExitStack()
        self.cleanup.callback(self.cache.close)
        self._remembered: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, RLock] = {}

    def __enter__(self) -> "Session":
        scratch.clear_abandoned()
        return self

    def __exit__(self, *_error: object) -> None:
        self.cleanup.close()

    def with_edits(self, edited: Mapping[str, str | bytes]) -> "Session":
        """The same session, but with these texts in place of the files. It ends when this one does."""
        other = copy(self)
        other.edited = {**self.edited, **edited}
        return other

    def once(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """The result of `work`, which is done only the first time that `key` is asked for, by any thread."""
        with self._locks.setdefault(key, RLock()):
            if key not in self._remembered:
                self._remembered[key] = work()
        return self._remembered[key]

    def forget(self) -> None:
        """Lets `once` do all work again, as is needed after a file has changed."""
        self._remembered.clear()
        self._locks.clear()

    def in_parallel(self, work: Callable[[_Item], object], items: Sequence[_Item]) -> None:
        """For work that may wait for a renderer."""
        if len(items) < 2:
            for item in items:
                work(item)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(parallel.cores() + 1) as threads:
            try:
                for count, _ in enumerate(threads.map(work, items), 1):
                    self.progress(f"rendering {count}/{len(items)} sources")
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                self.programs.stop_all()
                raise
