"""What is about to happen to one cluster. This is what every rule is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from karplint.inventory import kubelets
from karplint.inventory.cluster import Cluster
from karplint.inventory.kubelets import Carried
from karplint.inventory.pruning import Pruning
from karplint.inventory.resource import Resource
from karplint.karpenter import kubelet, labels
from karplint.kube.metadata import annotation, label
from karplint.kube.objects import Object, mapping
from karplint.sources.manifest import Manifest

if TYPE_CHECKING:
    from karplint.inventory.placements import Placements

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    after: Cluster
    """What the checked files deliver."""
    before: Cluster | None = None
    """What they delivered at --base."""
    live: Cluster | None = None
    """What --live shows to be running."""
    moved_out: frozenset[Manifest] = frozenset()
    """Objects of `before` that are now in another group of folders."""
    is_a_migration: bool = False
    """`karplint migrate` wrote it, to keep what each object does."""

    @property
    def previous(self) -> Cluster | None:
        return self.before or self.live

    @cached_property
    def placements(self) -> "Placements":
        """Where the workloads will run."""
        from karplint.inventory.placements import Placements

        in_git = {pool.name for state in (self.after, self.before) if state for pool in state.pools}
        elsewhere = [pool for pool in self.before.pools if pool.manifest in self.moved_out] if self.before else []
        elsewhere += [pool for pool in self.live.pools if pool.name not in in_git] if self.live else []
        elsewhere += [pool for pool in self.removed_pools() if self.pruning.why_kept(pool.manifest)]
        return Placements(self.after, self.previous, elsewhere)

    @cached_property
    def previous_placements(self) -> "Placements | None":
        from karplint.inventory.placements import Placements

        return Placements(self.previous) if self.previous else None

    @cached_property
    def pruning(self) -> Pruning:
        return Pruning(self.after)

    def running(self, resource: Resource) -> Resource | None:
        """The same object in the live export, if there is one."""
        return self.live.counterpart(resource) if self.live else None

    def kubelet_after_sync(self, pool: Resource) -> Carried | None:
        """An annotation that is only in the cluster outlives a v1 apply, unless an earlier apply put it there."""
        running, written = self.running(pool), kubelets.in_manifest(pool)
        if written or not running or pool.manifest.version != "v1" or self.was_annotated_in_git(pool):
            return written
        live = kubelets.in_manifest(running)
        return Carried(live.settings, ("metadata", "name"), only_live=True) if live else None

    def was_annotated_in_git(self, pool: Resource) -> bool:
        """Whether an earlier apply gave the pool its kubelet annotation."""
        earlier = self.previous.counterpart(pool) if self.previous else None
        if earlier is None:
            return False
        if self.before:
            return annotation(earlier.manifest.obj, kubelet.ANNOTATION) is not None
        return kubelet.ANNOTATION in str(annotation(earlier.manifest.obj, _LAST_APPLIED))

    def pairs_with(self, earlier: Cluster | None) -> Iterator[tuple[Resource, Resource]]:
        """Each of Karpenter's objects that an earlier state has too: as it was, and as it will be."""
        if earlier is None:
            return
        for new in self.after.resources:
            if old := earlier.counterpart(new):
                yield old, new

    def absent_pools(self) -> Iterator[Resource]:
        """The pools of the previous state that were not found now."""
        for pool in self.previous.pools if self.previous else []:
            if not self.after.has("NodePool", pool.name) and pool.manifest not in self.moved_out:
                yield pool

    def removed_pools(self) -> Iterator[Resource]:
        """Those that were in Git, and are certainly not there now."""
        if self.before is None:
            return
        for pool in self.absent_pools():
            if not self.may_have_lost_sight_of(pool.manifest, pool.name):
                yield pool

    def may_have_lost_sight_of(self, earlier: Manifest, name: str) -> bool:
        """Whether an object of the state before may still be there, in something that was not read."""
        return self.after.view.may_hide(name) or earlier.bundle.label in self._incomplete_sources

    @cached_property
    def _incomplete_sources(self) -> set[str]:
        return {bundle.label for bundle in self.after.bundles if bundle.lacks_objects}

    def nodes_by_pool(self) -> dict[str, list[Object]] | None:
        """The labels of each running node. None if the live state does not list them."""
        listed = (self.live.of_kind("NodeClaim") or self.live.of_kind("Node")) if self.live else []
        nodes: dict[str, list[Object]] = {}
        for node in listed:
            nodes.setdefault(label(node.obj, labels.NODEPOOL), []).append(mapping(node.obj, "metadata", "labels"))
        return nodes if listed else None
