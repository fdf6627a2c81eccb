"""The errors that karplint raises on purpose."""

from collections.abc import Iterable


class KarplintError(ValueError):
    """karplint cannot do the job. The message is written for the user."""


class ChangedMeanwhile(KarplintError):
    """A file changed between two looks at it."""


class UnreadableBase(KarplintError):
    """Git knows the revision, but lacks some of its files."""


class ConversionError(KarplintError):
    """The cluster would refuse to convert or to store an object."""

    def __init__(self, message: str = "", path: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        """The keys that lead to the value at fault. Empty if no single value is."""


def internal_error(error: Exception) -> str:
    """The error's own text could quote a Secret."""
    return f"internal error: {type(error).__name__}; please report it, with what KARPLINT_DEBUG=1 prints"


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The known word that `word` is most likely a slip for."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(word[:200].lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing."""
    match = closest(word, known)
    return f"; did you mean {match}?" if match else ""


class ReadError(Exception):
    """The text cannot be read at all."""

    def __init__(self, message: str, offset: int = 0, over_limit: bool = False) -> None:
        super().__init__(message)
        self.message, self.offset, self.over_limit = message, offset, over_limit


class NotText(ReadError):
    pass
