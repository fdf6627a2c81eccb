"""Everything that one use of karplint holds: file texts, caches, scratch folders and child processes.

Nothing of this is global, so several sessions can run at once in one process.
"""

from collections.abc import Callable, Hashable
from contextlib import ExitStack
from copy import copy
from typing import TYPE_CHECKING, Any, TypeVar

from karplint.sources.source_text import SourceText

if TYPE_CHECKING:
    from karplint.sources.programs import Programs

_Result = TypeVar("_Result")


class Session:
    def __init__(self, progress: Callable[[str], None] = lambda _message: None) -> None:
        self.progress = progress
        self.edited: dict[str, str] = {}
        """Text to read in place of what is on disk, by path, to try an edit before it is written."""
        self._texts: dict[Hashable, dict[str, SourceText]] = {}
        self._remembered: dict[Hashable, Any] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_error: object) -> None:
        self._cleanup.close()

    def with_edits(self, edited: dict[str, str]) -> "Session":
        """The same session, but with these texts in place of the files. It ends when this one does."""
        other = copy(self)
        other.edited = self.edited | edited
        other._texts = {
            view: {path: text for path, text in texts.items() if path not in edited}
            for view, texts in self._texts.items()
        }
        return other

    def texts(self, view: Hashable) -> dict[str, SourceText]:
        """The files that have been opened, by path. A file's name in reports depends on the `view` that it is in."""
        return self._texts.setdefault(view, {})

    def once(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """The result of `work`, which is done only the first time that `key` is asked for."""
        if key not in self._remembered:
            self._remembered.setdefault(key, work())
        return self._remembered[key]

    def scratch_folder(self) -> str:
        """An empty folder that is removed when the session ends."""
        import tempfile

        return self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="karplint-"))

    @property
    def programs(self) -> "Programs":
        from karplint.sources.programs import Programs

        return self.once("programs", Programs)
