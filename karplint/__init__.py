"""Tells you what the cluster will do with your Karpenter and Argo CD manifests, before anything is applied."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from karplint.errors import ConversionError, KarplintError
from karplint.findings import Finding

if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike

    from karplint.karpenter.admission import Admission
    from karplint.karpenter.roundtrip import Reapplied

__version__ = "0.1.0"
__all__ = ["ConversionError", "Finding", "KarplintError", "admit", "check", "convert", "hash_changes", "reapply"]

# Each function imports its own part, so that the command line starts quickly.


def check(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]], karpenter_version: str | None = None
) -> list[Finding]:
    """The findings of `karplint check` on these files and folders."""
    import os

    from karplint.edit.targets import check_and_mark_fixes
    from karplint.engine.request import Request
    from karplint.sources.session import Session

    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    request = Request(tuple(os.fspath(path) for path in listed), karpenter_version=karpenter_version)
    with Session() as session:
        return check_and_mark_fixes(request, session).outcome.findings


def admit(obj: dict[str, Any], karpenter_version: str) -> Admission:
    """The API server's verdict: `.accepted`, `.errors`, `.unknown_fields` and `.stored`."""
    from karplint.karpenter import admission, releases

    return admission.admit(obj, releases.parse_release(karpenter_version))


def convert(obj: dict[str, Any], to: str, karpenter_version: str) -> dict[str, Any]:
    """What the conversion webhook makes of an object; `to` is "v1" or "v1beta1". Raises ConversionError."""
    from karplint.karpenter import conversion, releases

    return conversion.convert(obj, to, releases.parse_release(karpenter_version))


def reapply(obj: dict[str, Any], karpenter_version: str) -> Reapplied:
    """What an apply leaves: `.read_back` and `.idempotent`. Raises ConversionError if the write is refused."""
    from karplint.karpenter import releases, roundtrip

    return roundtrip.reapply(obj, releases.parse_release(karpenter_version))


def hash_changes(before: dict[str, Any], after: dict[str, Any], karpenter_version: str) -> bool:
    """Whether an edit of a NodePool or an EC2NodeClass changes its drift hash."""
    from karplint.karpenter import drift, releases

    return drift.hash_changes(before, after, releases.parse_release(karpenter_version))
