"""One cluster before and after a change, and what its deployers make of the difference."""

import os
from dataclasses import dataclass
from functools import cached_property

from karplint.change.difference import Difference
from karplint.change.pruning import Pruning
from karplint.clusters import Cluster
from karplint.karpenter import charts, releases
from karplint.kube import merged
from karplint.model import Bundle, Manifest, Reach
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.deployers.deployer import Loss


@dataclass(frozen=True, eq=False, repr=False)
class States:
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
    def pruning(self) -> Pruning:
        return Pruning(self.after, self.live)

    @cached_property
    def has_equal_sources(self) -> bool:
        """A source's version covers the Application that declares it, so those of its parents do not count."""
        before, after = (
            [entry.version for entry in state.entries] for state in (self.before or Cluster(""), self.after)
        )
        return self.before is not None and before == after and all(after)

    def as_running(self, earlier: Manifest) -> Manifest:
        """An object of the base, with its metadata from --live, or the owner that Karpenter gives its webhooks."""
        running, before = self.pruning.as_running(earlier), self.before
        if running is not earlier or not before or earlier.name not in charts.WEBHOOKS:
            return running
        is_owned = before.evidence is not None and releases.leaks_webhooks(before.release)
        owner = {"metadata": {"ownerReferences": [{"kind": "Namespace"}]}}
        return Manifest(merged(earlier.obj, owner), earlier.origin, earlier.bundle) if is_owned else earlier

    def is_refused(self, manifest: Manifest) -> bool:
        """Whether the API server is shown to refuse one of Karpenter's objects."""
        resource = self.after.find(manifest.kind, manifest.name, manifest)
        return resource is not None and resource.evidence is not None and resource.has_schema and not resource.stored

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

    def loss_between(self, old: Manifest, new: Manifest) -> Loss | None:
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
