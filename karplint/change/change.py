"""What is about to happen to one cluster. This is what every rule is given."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from karplint.change.difference import Difference
from karplint.change.left_over import LeftOver, pools_left_over
from karplint.change.pruning import Pruning
from karplint.clusters import Cluster, Resource, kubelets
from karplint.clusters.kubelets import Carried
from karplint.karpenter import kubelet, labels
from karplint.kube import annotation, dig, label
from karplint.model import Bundle, Manifest, Reach
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.deployers.argocd import sync_options
from karplint.sources.deployers.deployer import Loss
from karplint.system import grouped

if TYPE_CHECKING:
    from karplint.clusters.pods.placements import Placements
    from karplint.clusters.pods.running import Running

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
    difference: Difference | None = None
    """The files that differ between `before` and `after`."""

    @property
    def previous(self) -> Cluster | None:
        return self.before or self.live

    @cached_property
    def placements(self) -> "Placements":
        """Where the workloads will run."""
        from karplint.clusters.pods.placements import Placements

        in_git = {pool.name for state in (self.after, self.before) if state for pool in state.pools}
        elsewhere = [pool for pool in self.before.pools if pool.manifest in self.moved_out] if self.before else []
        going = {name for name, one in self.left_over.items() if one.was_kept and not one.why_kept}
        elsewhere += [pool for pool in self.live.pools if pool.name not in in_git | going] if self.live else []
        elsewhere += [pool for pool in self.removed_pools() if self.pruning.why_kept(pool.manifest)]
        return Placements(self.after, self.before, self.running_now, elsewhere)

    @cached_property
    def previous_placements(self) -> "Placements | None":
        from karplint.clusters.pods.placements import Placements

        return Placements(self.previous, running=self.running_now) if self.previous else None

    @cached_property
    def running_now(self) -> "Running | None":
        from karplint.clusters.pods.running import Running

        return Running(self.live) if self.live else None

    @cached_property
    def pruning(self) -> Pruning:
        return Pruning(self.after, self.live)

    @cached_property
    def left_over(self) -> dict[str, LeftOver]:
        """By name, the running pools that are in neither state of Git."""
        found = pools_left_over(self.live, self.before, self.after) if self.live else ()
        return {one.pool.name: one for one in found}

    def in_base(self, resource: Resource) -> Resource | None:
        """The same object at --base, if there is one."""
        return self.before.counterpart(resource) if self.before else None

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

    def pairs_with(
        self, earlier: Cluster | None, with_other_classes: bool = False
    ) -> Iterator[tuple[Resource, Resource]]:
        """Each of Karpenter's objects that an earlier state has too: as it was, and as it will be."""
        if earlier is None:
            return
        for new in self.after.every_resource if with_other_classes else self.after.resources:
            if old := earlier.counterpart(new):
                yield old, new

    def absent_pools(self) -> Iterator[Resource]:
        """The pools of the previous state that were not found now."""
        for pool in self.previous.pools if self.previous else []:
            if not self.after.has("NodePool", pool.name) and pool.manifest not in self.moved_out:
                yield pool

    def removed_pools(self) -> Iterator[Resource]:
        """The pools that were in Git, and are certainly not there now."""
        if self.before is None:
            return
        for pool in self.absent_pools():
            if not self.may_have_lost_sight_of(pool.manifest, pool.name):
                yield pool

    def may_have_lost_sight_of(self, earlier: Manifest, name: str) -> bool:
        """Whether an object of the state before may still be there, in something that was not read."""
        if self.may_hide(self.after, name) or earlier.bundle.label in self._incomplete_sources:
            return True
        if self.difference is None:
            return False
        entry = self.difference.entry_of(earlier.bundle)
        was_a_guess = earlier.bundle.is_in_doubt(Reach.DEPLOYMENT) and not self.pruning.successor(earlier.bundle)
        return self.difference.is_unread_now(entry) or (was_a_guess and self.difference.still_gives(entry, earlier))

    def may_hide(self, state: Cluster, name: str) -> bool:
        """Whether the change may move an object into or out of something unread. What it does not reach stays put."""
        if self.difference is None or not state.view.may_hide(name):
            return state.view.may_hide(name)
        hiding = (entry for entry in state.view.own.entries if any(gap.shows_pools for gap in entry.bundle.gaps))
        files = (gap for gap in state.view.surroundings.unread_files if gap.may_hold(name))
        return any(map(self.difference.files_into, hiding)) or any(map(self.difference.files_into_gap, files))

    def reaches(self, bundle: Bundle) -> bool:
        """Whether a source may differ between the two states."""
        return self.difference is None or bool(self.difference.files_into_bundle(bundle))

    def loss_of(self, old: Manifest, new: Manifest) -> Loss | None:
        """Why an object that is in both states is deleted on the way."""
        earlier, later = deployer_of(old.bundle), deployer_of(new.bundle)
        if earlier.is_the_same_owner(old.bundle, new.bundle):
            loss = later.loss_in_place(old, new)
        else:
            loss = earlier.loss_to_another_owner(old.bundle, new.bundle, bool(later.name))
            is_shown = loss and self._leaves_its_owner(old, new) and not self.may_have_lost_sight_of(old, old.name)
            loss = loss if is_shown else None
        if loss and not self.pruning.why_kept(old):
            return loss
        loss = later.loss_at_each_sync(new, self.pruning.as_running(old))
        return loss if loss and self._is_applied_again(old.bundle, new.bundle) else None

    def loss_of_pool(self, pool: Resource) -> Loss | None:
        if old := self.in_base(pool):
            return self.loss_of(old.manifest, pool.manifest)
        if (running := self.running(pool)) is None:
            return None
        has_other_options = sync_options(running.manifest) != sync_options(pool.manifest)
        is_synced = self.before or has_other_options or dig(running.stored, "spec") != dig(pool.stored, "spec")
        return (
            deployer_of(pool.manifest.bundle).loss_at_each_sync(pool.manifest, running.manifest) if is_synced else None
        )

    @cached_property
    def deleted_definitions(self) -> dict[Manifest, Loss | None]:
        """Karpenter's CRDs that the change deletes, with the reason where they stay in Git."""
        deleted: dict[Manifest, Loss | None] = {}
        for old in self.before.definitions if self.before else ():
            if not deployer_of(old.bundle).deletes_crds or old in self.moved_out or self.pruning.why_kept(old):
                continue
            # A copy in a crds/ folder is installed once, and so brings nothing back.
            copies = [new for new in self.after.by_identity.get(old.identity, ()) if not new.origin.is_in_crds_folder]
            losses = [self.loss_of(old, new) for new in copies]
            if all(loss and loss.is_certain for loss in losses) and not self.may_have_lost_sight_of(old, old.name):
                deleted[old] = next(iter(losses), None)
        return deleted

    def _leaves_its_owner(self, old: Manifest, new: Manifest) -> bool:
        """A Terraform folder that gets its first caller was only guessed to be a root."""
        deployer = deployer_of(old.bundle)
        if any(deployer.is_the_same_owner(old.bundle, copy.bundle) for copy in self.after.by_identity[new.identity]):
            return False
        if self.difference is None or not deployer is deployer_of(new.bundle) is TERRAFORM:
            return True
        file = self.difference.later_path(old.bundle.top_home)
        root = new.bundle.lineage()[0]
        return file not in root.consumed or os.path.dirname(file) == os.path.dirname(root.home)

    def _is_applied_again(self, earlier: Bundle, later: Bundle) -> bool:
        """Helm upgrades a release whose values change. Argo CD syncs when an object does."""
        differs = [found.obj for found in earlier.manifests] != [found.obj for found in later.manifests]
        return differs or (later.is_a_helm_release and self.reaches(later))

    @cached_property
    def _incomplete_sources(self) -> set[str]:
        return {bundle.label for bundle in self.after.bundles if bundle.lacks_objects}

    def nodes_by_pool(self) -> dict[str, list[Manifest]] | None:
        """The claim or the Node of each running node. None if the live state does not list them."""
        listed = (self.live.of_kind("NodeClaim") or self.live.of_kind("Node")) if self.live else []
        nodes = grouped((label(node.obj, labels.NODEPOOL), node) for node in listed)
        return nodes if listed else None
