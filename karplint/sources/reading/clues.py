"""What the bytes of a file show before it is parsed. Each clue may be a false alarm, but misses nothing."""

import os
from collections.abc import Callable, Iterable

from karplint.patterns import deferred
from karplint.sources.source_text import LFS_POINTER, SourceText
from karplint.yamlio.faults import ReadError

Clue = Callable[[bytes], bool]

_FIRST_READ = 65_536
_WITHOUT_SURPRISES = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
_KARPENTER_AS_A_NAME = deferred(r"karpenter(?![.a-zA-Z0-9])|KARPENTER_SERVICE")


def delivers(content: bytes) -> bool:
    """It may hold an Application or a Flux object, which can lead anywhere."""
    return (b"argoproj.io/v" in content and b"Application" in content) or b"toolkit.fluxcd.io/v" in content


def names_karpenter(content: bytes) -> bool:
    lower = content.lower()
    return b"karpenter" in lower or b"nodepool" in lower or b"nodeclass" in lower or b"\0" in content


def names_an_install(content: bytes) -> bool:
    """The name of an image, a chart or a label's value. In an API group or a label's key, a dot follows it."""
    return _KARPENTER_AS_A_NAME.search(content.decode(errors="replace")) is not None


def runs_something(content: bytes) -> bool:
    return b"Deployment" in content or b"dependencies" in content or b"helmCharts" in content


def needs_nodes(content: bytes) -> bool:
    """It may hold a workload that depends on the pools of a neighbouring source."""
    return any(word in content for word in (b"nodeSelector", b"ffinity", b"PodDisruptionBudget", b"runtimeClassName"))


def may_hold_objects(content: bytes) -> bool:
    return b"kind" in content.lower() or names_karpenter(content) or content.startswith(LFS_POINTER)


def may_name_an_object(content: bytes) -> bool:
    """If such a file is broken, a class or pool of that name is not called missing."""
    return b"name" in content or may_hold_objects(content)


class Scanner:
    """Keeps the answers, and not the bytes."""

    def __init__(self) -> None:
        self._answers: dict[Clue, dict[str, bool]] = {}

    def finds(self, clue: Clue, paths: Iterable[str]) -> bool:
        """A link, or a file that cannot be read, could be anything."""
        answers = self._answers.setdefault(clue, {})
        for path in paths:
            if path not in answers:
                content = _content_of(path)
                answers[path] = content is None or clue(content)
            if answers[path]:
                return True
        return False


def _content_of(path: str) -> bytes | None:
    # This runs on every file of a repository. Python's own open() would take twice as long.
    try:
        descriptor = os.open(path, _WITHOUT_SURPRISES)
        try:
            content = os.read(descriptor, _FIRST_READ)
        finally:
            os.close(descriptor)
        return content if len(content) < _FIRST_READ else SourceText(path).raw()
    except FileNotFoundError:
        return b""
    except (OSError, ValueError, ReadError):
        return None
