"""A pod template, with the number of pods that are made from it."""

from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, Object


class Template(NamedTuple):
    path: KeyPath
    """Where it is written."""
    pod: Object
    """The `metadata` and `spec` of its pods."""
    replicas: int | None
    """None if it is not known."""
    part: str = ""
    """The template's name among those of one object, such as a Ray cluster's head."""
    scales_itself: bool = False
    """An operator adds pods when they are needed."""
    is_flat: bool = False
    """The fields of the pod's spec stand at `path` itself."""


def count_or(written: Any, default: int | None) -> int | None:
    """None for a placeholder."""
    return default if written is None else max(written, 0) if type(written) is int else None
