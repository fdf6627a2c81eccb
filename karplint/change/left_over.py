"""The running pools that have left Git before this change, and that an Application still tracks."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.change.pruning import Pruning
from karplint.clusters import Cluster, Resource, tracking
from karplint.kube import sequence
from karplint.model import Manifest
from karplint.sources.deployers.argocd import Application


class LeftOver(NamedTuple):
    pool: Resource
    application: Manifest
    """As it will be, or as it was if the change deletes it."""
    why_kept: str
    """Empty if the pool is deleted."""
    was_kept: bool
    """The settings of the base kept the pool."""


def pools_left_over(live: Cluster, before: Cluster | None, after: Cluster) -> Iterator[LeftOver]:
    earlier, later = Application.by_name(before.bundles if before else ()), Application.by_name(after.bundles)
    for pool in live.pools:
        name, running = tracking.application_of(pool.manifest), pool.manifest
        known = earlier.get(name) or later.get(name)
        if not known or after.has("NodePool", pool.name) or (before and before.has("NodePool", pool.name)):
            continue
        if later.get(name, known).bundle.lacks_objects or after.view.may_hide(pool.name):
            continue
        tracked, application = Manifest(running.obj, running.origin, known.bundle), later.get(name, known).manifest
        why = "it has an owner" if sequence(running.obj, "metadata", "ownerReferences") else ""
        was_kept = before is not None and (name not in earlier or bool(Pruning(before).why_kept(tracked)))
        yield LeftOver(pool, application, why or Pruning(after).why_kept(tracked), was_kept)


def starting_to_prune(before: Cluster, after: Cluster) -> Iterator[Manifest]:
    """The Applications that deliver pools or classes, and for which the change turns pruning on."""
    earlier = Application.by_name(before.bundles)
    for name, application in Application.by_name(after.bundles).items():
        has_ours = any(found.group.startswith("karpenter.") for found in application.objects)
        if has_ours and name in earlier and earlier[name].never_prunes and not application.never_prunes:
            yield application.manifest
