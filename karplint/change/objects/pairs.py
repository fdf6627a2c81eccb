"""Matches each source of a cluster with the same source before the change."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from karplint.change.states import States
from karplint.kube import dig, has_placeholder
from karplint.model import Identity, Manifest
from karplint.sources.deployers.argocd import Application
from karplint.sources.index.entry import Entry
from karplint.system import grouped


@dataclass(eq=False)
class Pair:
    states: States
    """The cluster in which the source is listed."""
    old: Entry | None
    new: Entry | None
    came_from: States | None = None
    """The group of folders that had `old`, if that is another."""

    @property
    def is_the_same(self) -> bool:
        return bool(self.old and self.new and self.old.version and self.old.version == self.new.version)

    @property
    def earlier_objects(self) -> list[Manifest]:
        listed = self.old.bundle.manifests if self.old else []
        return listed if self.came_from else [one for one in listed if one not in self.states.moved_out]

    @property
    def objects(self) -> list[Manifest]:
        return self.new.bundle.manifests if self.new else []


def key_of(manifest: Manifest) -> Identity:
    """Whoever applies an object by hand gives it its namespace, so writing the usual one out is no change."""
    group, kind, namespace, name = manifest.identity
    name += " in unknown clusters" if is_a_stand_in(manifest) else ""
    is_argo_cds = group == "argoproj.io" and kind.startswith("App")
    return group, kind, namespace or ("argocd" if is_argo_cds else "default"), name


def is_a_stand_in(manifest: Manifest) -> bool:
    """Whether a generated Application stands for those of clusters whose Secrets are not in the repository."""
    cluster = (dig(manifest.obj, "spec", "destination", key) for key in ("name", "server"))
    return manifest.origin.is_generated and any(map(has_placeholder, cluster))


def pairs_in(states: States) -> list[Pair]:
    earlier = [Pair(states, entry, None) for entry in (states.before.entries if states.before else ())]
    later = [Pair(states, None, entry) for entry in states.after.entries]
    for key in (_version_and_place, _place):
        earlier = _join(earlier, later, key)
    return [*later, *earlier]


def join_across_folders(by_cluster: Sequence[list[Pair]]) -> None:
    """Where clusters are only inferred from folders, a source that leaves one and enters another has just moved."""
    inferred = [pair for pairs in by_cluster for pair in pairs if not _has_a_destination(pair.states)]
    leaving = [pair for pair in inferred if not pair.new and pair.old and pair.old.home]
    staying = _join(leaving, inferred, _content)
    # By name only where a group comes or goes, as an Application may also end in one environment and start in another.
    gone = [pair for pair in staying if not pair.states.after.entries]
    remaining = [pair for pair in staying if pair.states.after.entries]
    in_new_groups = [pair for pair in inferred if not (pair.states.before and pair.states.before.entries)]
    staying = _join([*remaining, *_join(gone, inferred, _place)], in_new_groups, _place)
    joined = set(leaving).difference(staying)
    moved = {pair.old.bundle for pair in joined if pair.old}
    for pairs in by_cluster:
        # The objects that history.py has moved by themselves are in a bundle with no home.
        is_moved_twice = (pair for pair in pairs if pair.old and not pair.old.home)
        twice = {pair for pair in is_moved_twice if moved.issuperset(one.bundle for one in pair.earlier_objects)}
        pairs[:] = [pair for pair in pairs if pair not in joined and pair not in twice]


def _has_a_destination(states: States) -> bool:
    return any(state.is_named for state in (states.before, states.after) if state)


def _join(earlier: Iterable[Pair], later: list[Pair], key: Callable[[Entry, States], Hashable]) -> list[Pair]:
    """Gives each later half the earlier one with its key. Returns the earlier halves that are left."""
    waiting = grouped((key(pair.new, pair.states), pair) for pair in reversed(later) if pair.new and not pair.old)
    left = []
    for pair in earlier:
        if pair.old and (found := waiting.get(key(pair.old, pair.states))):
            joined = found.pop()
            joined.old, joined.came_from = pair.old, None if pair.states is joined.states else pair.states
        else:
            left.append(pair)
    return left


def _place(entry: Entry, states: States) -> Hashable:
    bundle, difference = entry.bundle, states.difference
    if application := Application.of(bundle):
        return key_of(application.manifest)
    if entry.deployer.name:
        return bundle.owner
    return (
        bundle.kind,
        bundle.variant,
        difference.side_of(entry).name_of(entry.home) if difference and entry.home else entry.home,
    )


def _version_and_place(entry: Entry, states: States) -> Hashable:
    return entry.version, _place(entry, states)


def _content(entry: Entry, _states: States) -> Hashable:
    bundle = entry.bundle
    if bundle.declared_by:
        return bundle.owner, json.dumps(bundle.declared_by.obj.get("spec"), sort_keys=True)
    return bundle.kind, tuple(manifest.identity for manifest in bundle.manifests)
