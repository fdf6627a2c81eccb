"""Tells you what the cluster will do with your Karpenter and Argo CD manifests, before anything is applied."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from karplint.report.findings import Finding
from karplint.system.errors import ConversionError, KarplintError

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from datetime import datetime
    from os import PathLike

    from karplint.capacity.api import Fleet, InstanceType, Placement
    from karplint.capacity.consolidation.api import Consolidated
    from karplint.clusters.argocd.api import Synced
    from karplint.karpenter.admission import Admission
    from karplint.karpenter.roundtrip import Reapplied
    from karplint.loading.config.request import Request
    from karplint.planning.result import Plan
    from karplint.sources.session import Session

    Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

__version__ = "1.1.0"
__all__ = [
    "ConversionError",
    "Finding",
    "KarplintError",
    "admit",
    "check",
    "consolidation",
    "convert",
    "fleet",
    "hash_changes",
    "instance_types",
    "plan",
    "reapply",
    "schedule",
    "sync",
]

# Each function imports its own part, so that the command line starts quickly.


def check(paths: Paths, karpenter_version: str | None = None, base: str | PathLike[str] | None = None) -> list[Finding]:
    """The findings of `karplint check` on these files and folders.

    With a Git revision, a folder or a file as `base`, the rules that judge a change run too.
    """
    from karplint.engine import pipeline

    with _session() as session:
        return pipeline.check(_request(paths, karpenter_version, base, None), session).findings


def plan(
    paths: Paths,
    base: str | PathLike[str] | None = None,
    karpenter_version: str | None = None,
    live: str | PathLike[str] | None = None,
) -> Plan:
    """What `karplint plan` says: `.verdict`, `.clusters`, `.objects` and the other keys of its JSON.

    It needs `base`, `live`, or a Terraform plan among the paths. `.is_complete` is false if something is not known.
    """
    from karplint.engine import plans
    from karplint.loading.survey import survey

    request = _request(paths, karpenter_version, base, live)
    with _session() as session:
        surveyed = survey(request, session).load()
        if not surveyed.base and not live:
            raise KarplintError("give the state before the change, as base or live; or give a Terraform plan")
        gaps = (
            gap for gap in surveyed.gaps() if gap.leaves_input_unchecked and (gap.may_hide_pools or not gap.is_aside)
        )
        unread = dict.fromkeys(f"{gap.position}: {gap.message}" for gap in gaps)
        return plans.of_request(surveyed, request, list(unread))[0]


def _session() -> Session:
    from karplint.sources.session import Session
    from karplint.system import cache

    return Session(cache_folder=cache.usual_folder())


def _request(paths: Paths, version: str | None, *earlier: str | PathLike[str] | None) -> Request:
    import os

    from karplint.loading.config.request import Request

    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    base, live = (None if one is None else os.fspath(one) for one in earlier)
    if "" in (base, live):
        raise KarplintError("base and live may not be empty")
    return Request(tuple(os.fspath(path) for path in listed), karpenter_version=version, base=base, live=live)


def admit(obj: dict[str, Any], karpenter_version: str | None = None, crd: dict[str, Any] | None = None) -> Admission:
    """The API server's verdict: `.accepted`, `.errors`, `.unknown_fields` and `.stored`.

    For an object that names Azure, the version is that provider's. With a CustomResourceDefinition as `crd`, that
    alone counts, and `.unchecked` has those of its rules that could not be evaluated.
    """
    if crd is not None:
        from karplint.karpenter import by_crd

        return by_crd.admit(obj, crd)
    from karplint.karpenter import admission, providers

    provider = providers.with_releases_for(obj)
    release = providers.parse_release(karpenter_version, provider) if karpenter_version is not None else None
    return admission.admit(obj, release or admission.newest_for(obj, provider), provider)


def convert(obj: dict[str, Any], to: str, karpenter_version: str) -> dict[str, Any]:
    """What the conversion webhook makes of an object; `to` is "v1" or "v1beta1". Raises ConversionError."""
    from karplint.karpenter import conversion, releases

    return conversion.convert(obj, to, releases.parse_release(karpenter_version))


def reapply(obj: dict[str, Any], karpenter_version: str) -> Reapplied:
    """What an apply leaves: `.read_back` and `.idempotent`. Raises ConversionError if the write is refused."""
    from karplint.karpenter import releases, roundtrip

    return roundtrip.reapply(obj, releases.parse_release(karpenter_version))


def sync(obj: dict[str, Any], mode: str, crds: Iterable[dict[str, Any]] = ()) -> Synced:
    """What Argo CD says of an object once it has synced it: `.status`, and the `.paths` that differ.

    `mode` is "client-side", "server-side" or "server-side-diff". The status is "Synced", "OutOfSync" or "Failed",
    and None for a kind that neither karplint nor one of the `crds` describes.
    """
    from karplint.clusters.argocd import api

    return api.sync(obj, mode, crds)


def hash_changes(before: dict[str, Any], after: dict[str, Any], karpenter_version: str) -> bool:
    """Whether an edit of a NodePool or an EC2NodeClass changes its drift hash."""
    from karplint.karpenter import drift, releases

    return drift.hash_changes(before, after, releases.parse_release(karpenter_version))


def instance_types(
    pool: dict[str, Any],
    node_class: dict[str, Any] | None,
    karpenter_version: str,
    settings: Mapping[str, Any] | None = None,
) -> list[InstanceType]:
    """The types that a NodePool can launch, each with `.name`, `.labels` and `.allocatable`.

    `settings` may have the chart's `vmMemoryOverheadPercent` and `reservedENIs`.
    """
    from karplint.capacity import api
    from karplint.karpenter import releases

    return api.instance_types(pool, node_class, releases.parse_release(karpenter_version), settings)


def schedule(
    workload: dict[str, Any],
    objects: Iterable[dict[str, Any]],
    karpenter_version: str,
    settings: Mapping[str, Any] | None = None,
) -> Placement:
    """Where a workload's first pod goes in an empty cluster: `.pool`, `.instance_types` and `.reasons`.

    `objects` are the cluster's NodePools, EC2NodeClasses, NodeOverlays, DaemonSets and what its volumes come from.
    """
    from karplint.capacity import api
    from karplint.karpenter import releases

    return api.schedule(workload, objects, releases.parse_release(karpenter_version), settings)


def fleet(
    objects: Iterable[dict[str, Any]],
    karpenter_version: str,
    zones: Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Fleet:
    """What Karpenter launches for all replicas, from an empty cluster: `.nodes`, `.pending` and `.price_per_hour`.

    Without `zones`, those that the objects name are taken, and at least three. Raises KarplintError past the limit.
    """
    from karplint.capacity import api
    from karplint.karpenter import releases

    return api.fleet(objects, releases.parse_release(karpenter_version), zones, settings)


def consolidation(
    objects: Iterable[dict[str, Any]],
    karpenter: str,
    settings: Mapping[str, Any] | None = None,
    now: datetime | str | None = None,
    spot_share: float | None = None,
    zones: Iterable[str] | None = None,
) -> dict[str, Consolidated]:
    """What Karpenter does with each node of a live export, by name: `.action`, `.reason` and `.replacement`.

    The action is "delete", "replace" or "stays". `settings` are the chart's, such as `featureGates`. Without `now`,
    the latest time in the export is taken. A spot node costs `spot_share` of its price on demand, by default 0.4.
    """
    from karplint.capacity.consolidation import api
    from karplint.karpenter import releases

    return api.consolidation(objects, releases.parse_release(karpenter), settings, now, spot_share, zones)
