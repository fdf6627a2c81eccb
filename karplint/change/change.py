"""What is about to happen to one cluster. This is what every rule is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from karplint.change.left_over import LeftOver, pools_left_over
from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.change.states import States
from karplint.clusters import Cluster, Resource, kubelets
from karplint.clusters.kubelets import Carried
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter import kubelet, labels
from karplint.kube import annotation, dig, label
from karplint.model import Manifest
from karplint.sources.deployers import deployer_of
from karplint.sources.deployers.argocd_marks import sync_options
from karplint.sources.deployers.deployer import Loss
from karplint.system import grouped

if TYPE_CHECKING:
    from karplint.change.objects.rollout import Fates, Rollout
    from karplint.clusters.pods.placements import Placements
    from karplint.clusters.pods.running import Running
    from karplint.clusters.pods.running_fleet import RunningFleet

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@dataclass(frozen=True, eq=False, repr=False)
class Change(States):
    rollout: "Rollout | None" = None
    """The same change in all clusters, as a parent in one decides on its children in others."""

    @cached_property
    def fates(self) -> "Fates":
        """What happens to each object that the change reaches. Empty without a base."""
        from karplint.change.objects.rollout import Rollout

        return (self.rollout or Rollout([self])).fates_in(self.after)

    @cached_property
    def is_untouched(self) -> bool:
        """Whether both states are the same to Karpenter, so that one can stand for the other."""
        if not self.before or self.live or not self.difference or not self.has_equal_sources or self.fates.listed:
            return False
        before, after = (
            (
                one.is_named,
                one.view.extent,
                one.view.agreed_release,
                one.view.surroundings.accounts.version,
                one.settings,
            )
            for one in (self.before, self.after)
        )
        # A group that is inferred from folders can borrow from its neighbours.
        return self.after.is_named and before == after

    def why_kept(self, earlier: Manifest) -> str:
        """Why an object that leaves Git stays in the cluster. Empty if this sync or a later one deletes the object."""
        if not self.before or not (fate := self.fates.of(earlier)):
            return self.pruning.why_kept(earlier)
        if fate.eventual.is_a_loss or fate.action is ObjectAction.UNKNOWN:
            return ""
        return fate.why or f"{earlier.bundle.label} stays in the cluster, and goes on delivering it"

    def accepts(self, fate: Fate) -> bool:
        """Whether accept-deletion names an object, or the Application, Namespace or CRD that it goes with."""
        one = fate.old or fate.manifest
        names = {
            one.name,
            f"{one.kind}/{one.name}",
            f"{one.namespace}/{one.name}",
            f"{one.kind}/{one.namespace}/{one.name}",
        }
        is_named = not names.isdisjoint(self.after.settings.accepted_deletions)
        culprit = fate.culprit if one.kind != "NodePool" else None
        return is_named or (culprit is not None and culprit.is_a_loss and self.accepts(culprit))

    def loss_of(self, new: Manifest) -> Loss | None:
        """Why an object that is in both states is deleted on the way."""
        fate = found.eventual if (found := self.fates.of(new)) else None
        is_lost = fate and fate.is_a_loss and fate.reason is not Reason.CONTAINER_DELETED
        return Loss(fate.why, fate.help, fate.is_certain, fate.is_shown) if fate and is_lost else None

    @cached_property
    def placements(self) -> "Placements":
        """Where the workloads in Git will run."""
        return self._placed(())

    @cached_property
    def placements_in_effect(self) -> "Placements":
        """With the workloads that stay as they were, because nothing deletes them or applies their change."""
        if not self.before or not self.fates.listed:
            return self.placements
        held = (ObjectAction.LEFT, ObjectAction.NOT_APPLIED)
        fates = ((one, self.fates.of(one.manifest)) for one in self.before.workloads)
        # An Application that stays in the cluster goes on delivering what Git no longer describes.
        lingering = [
            one
            for one, fate in fates
            if fate
            and (
                fate.action in held
                or (fate.new and not fate.is_a_loss and fate.new.identity not in self.after.by_identity)
            )
        ]
        return self._placed(lingering) if lingering else self.placements

    def _placed(self, lingering: Sequence[Workload]) -> "Placements":
        from karplint.clusters.pods.placements import Placements

        in_git = {pool.name for state in (self.after, self.before) if state for pool in state.pools}
        elsewhere = [pool for pool in self.before.pools if pool.manifest in self.moved_out] if self.before else []
        going = {name for name, one in self.left_over.items() if one.was_kept and not one.why_kept}
        elsewhere += [pool for pool in self.live.pools if pool.name not in in_git | going] if self.live else []
        elsewhere += [pool for pool in self.removed_pools() if self.why_kept(pool.manifest)]
        return Placements(self.after, self.before, self.running_now, elsewhere, lingering)

    @cached_property
    def previous_placements(self) -> "Placements | None":
        from karplint.clusters.pods.placements import Placements

        if self.is_untouched:
            return self.placements
        return Placements(self.previous, running=self.running_now) if self.previous else None

    @cached_property
    def running_now(self) -> "Running | None":
        from karplint.clusters.pods.running import Running

        return Running(self.live) if self.live else None

    @cached_property
    def running_fleet(self) -> "RunningFleet | None":
        """None unless the live state has nodes."""
        from karplint.clusters.pods.running_fleet import RunningFleet

        return RunningFleet(self.live, self.after) if self.live and self.live.of_kind("Node", "NodeClaim") else None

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

    def loss_of_pool(self, pool: Resource) -> Loss | None:
        if self.in_base(pool):
            return self.loss_of(pool.manifest)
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
            losses = [self.loss_between(old, new) for new in copies]
            if all(loss and loss.is_certain for loss in losses) and not self.may_have_lost_sight_of(old, old.name):
                deleted[old] = next(iter(losses), None)
        return deleted

    def nodes_by_pool(self) -> dict[str, list[Manifest]] | None:
        """The claim or the Node of each running node. None if the live state does not list them."""
        listed = (self.live.of_kind("NodeClaim") or self.live.of_kind("Node")) if self.live else []
        nodes = grouped((label(node.obj, labels.NODEPOOL), node) for node in listed)
        return nodes if listed else None
