"""The running pools that have left Git before this change, and that an Application still tracks."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.change.pruning import Pruning, never_prunes
from karplint.clusters import tracking
from karplint.clusters.cluster import Cluster
from karplint.clusters.resource import Resource
from karplint.kube.objects import sequence
from karplint.model.manifest import Bundle, Manifest, SourceKind


class LeftOver(NamedTuple):
    pool: Resource
    application: Manifest
    """As it will be, or as it was if the change deletes it."""
    why_kept: str
    """Empty if the pool is deleted."""
    was_kept: bool
    """The settings of the base kept the pool."""


def pools_left_over(live: Cluster, before: Cluster | None, after: Cluster) -> Iterator[LeftOver]:
    earlier, later = _applications(before), _applications(after)
    for pool in live.pools:
        name, running = tracking.application_of(pool.manifest), pool.manifest
        bundle = earlier.get(name) or later.get(name)
        if not bundle or after.has("NodePool", pool.name) or (before and before.has("NodePool", pool.name)):
            continue
        if later.get(name, bundle).lacks_objects or after.view.may_hide(pool.name):
            continue
        tracked, application = Manifest(running.obj, running.origin, bundle), later.get(name, bundle).declared_by
        assert application
        why = "it has an owner" if sequence(running.obj, "metadata", "ownerReferences") else ""
        was_kept = before is not None and (name not in earlier or bool(Pruning(before).why_kept(tracked)))
        yield LeftOver(pool, application, why or Pruning(after).why_kept(tracked), was_kept)


def starting_to_prune(before: Cluster, after: Cluster) -> Iterator[Manifest]:
    """The Applications that deliver pools or classes, and for which the change turns pruning on."""
    earlier = _applications(before)
    for name, bundle in _applications(after).items():
        old, new = earlier[name].declared_by if name in earlier else None, bundle.declared_by
        has_ours = any(found.group.startswith("karpenter.") for found in bundle.manifests)
        if old and new and has_ours and never_prunes(old) and not never_prunes(new):
            yield new


def _applications(cluster: Cluster | None) -> dict[str, Bundle]:
    bundles = (bundle for bundle in (cluster.bundles if cluster else ()) if bundle.kind is SourceKind.ARGOCD)
    return {bundle.declared_by.name: bundle for bundle in bundles if bundle.declared_by}
