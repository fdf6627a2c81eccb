"""Finds the changed classes, controllers and CRDs that the plan could not join to any pool."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.clusters import Cluster
from karplint.model import Manifest
from karplint.planning.reach import Pools, PoolSources, Unaccounted
from karplint.sources.index.entry import CLASS_KINDS, KARPENTER_GROUPS
from karplint.system import grouped

_ALPHA_KINDS = ("Provisioner", "AWSNodeTemplate")


def doubts(reach: PoolSources) -> Iterator[Unaccounted]:
    used = {found.manifest for _, state, pool in reach.pools() if (found := state.likely_class_of(pool))}
    for change in reach.changes:
        if change.before and (not change.after.version or change.after.version != change.before.version):
            for old, new in _changed(change, change.before):
                why, pools = _doubt_about(old, new, change, used, reach)
                if not why:
                    continue
                bundles = [manifest.bundle for manifest in (old, new) if manifest]
                files = {file for bundle in bundles for file in reach.difference.files_into_bundle(bundle)}
                own = reach.difference.among(path for one in (old, new) if one for path in one.origin.inputs())
                yield Unaccounted(files & own or files, why, pools)


def _changed(change: Change, before: Cluster) -> Iterator[tuple[Manifest, Manifest | None]]:
    """What is new can have no running nodes, so each has an earlier state."""
    later = grouped((new.identity, new) for new in _of_karpenter(change.after))
    for old in _of_karpenter(before):
        copies = later.get(old.identity, [])
        is_the_same = any(new.obj.get("spec") == old.obj.get("spec") for new in copies)
        if old in change.deleted_definitions or not (is_the_same or old in change.moved_out):
            yield old, next(iter(copies), None)


def _of_karpenter(cluster: Cluster) -> list[Manifest]:
    alpha = [found for found in cluster.of_kind(*_ALPHA_KINDS) if found.group in KARPENTER_GROUPS]
    return [*cluster.of_kind(*CLASS_KINDS), *(one.manifest for one in cluster.installs), *cluster.definitions, *alpha]


def _doubt_about(
    old: Manifest, new: Manifest | None, change: Change, used: set[Manifest], reach: PoolSources
) -> tuple[str, Pools]:
    """The reason is empty if there is none."""
    assert change.before
    what = f"{old} {'changes' if new else 'goes'}"
    has_pools = bool(change.before.pools or change.after.pools)
    if old.kind in _ALPHA_KINDS:
        return f"{what}, and that kind is not modelled", set()
    if old in used or new in used:
        return "", set()
    if old.kind in CLASS_KINDS:
        strays = reach.by_missing_class.get(old.name, set())
        is_settled = new is None and has_pools and not strays
        return "" if is_settled else f"{what}, and no pool that was read is known to use it", strays
    if has_pools and old not in change.deleted_definitions:
        return "", set()
    neighbours = {group.name for group in change.before.view.neighbours.groups}
    sharing = {(one, pool.name) for one, state, pool in reach.pools() if state.name in neighbours and one is not change}
    if old in change.deleted_definitions and sharing:
        return f"{old} is deleted, and these pools may be in its cluster", sharing
    if has_pools or sharing:
        return "", set()
    strays = {(one, pool.name) for one in reach.changes if not one.after.install for pool in one.after.pools}
    return f"{what}, and no pool that was read is known to be in its cluster", strays
