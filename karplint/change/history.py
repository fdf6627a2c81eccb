"""Matches each cluster with its state before the change. Folders move, so a name alone does not tell."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from karplint.change.change import Change
from karplint.change.changed_files import Side
from karplint.change.difference import Difference
from karplint.clusters import Cluster, View
from karplint.kube import names
from karplint.model import Bundle, Identity, Manifest, SourceKind
from karplint.sources.index.entry import CLASS_KINDS, DEPLOYER_KINDS, Entry
from karplint.system import grouped


def changes_between(
    earlier: list[Cluster], clusters: list[Cluster], difference: Difference | None = None
) -> list[Change]:
    """One change for each cluster, and one with an empty state after for each cluster that is gone."""
    unmatched = {old.name: old for old in earlier}
    before = _match_by_name(clusters, unmatched)
    before |= _match_by_source([cluster for cluster in clusters if cluster not in before], unmatched, difference)
    before |= _match_by_content([cluster for cluster in clusters if cluster not in before], unmatched)
    before |= _match_by_files([cluster for cluster in clusters if cluster not in before], unmatched, difference)
    pairs = {
        cluster: before.get(cluster) or unmatched.pop(cluster.name, None) or Cluster(cluster.name)
        for cluster in clusters
    }
    pairs |= {Cluster(old.name, (), old.is_named, View(old.view.extent)): old for old in unmatched.values()}
    moved_out, moved_in = _moves(pairs)
    changes = []
    for cluster, old in pairs.items():
        arrivals = [Bundle(SourceKind.FILE, "moved", "", manifests=moved_in[cluster])] if cluster in moved_in else []
        past = replace(old, entries=(*old.entries, *map(Entry.of, arrivals)), is_past=True)
        changes.append(Change(cluster, past, moved_out=frozenset(moved_out.get(cluster, ())), difference=difference))
    return changes


def landmarks(cluster: Cluster) -> set[Identity]:
    """The objects by which a cluster is recognised: its controller, its webhooks, its pools and its classes."""
    return cluster.identities("Deployment", *names.WEBHOOK_CONFIGURATIONS, "NodePool", *CLASS_KINDS, "NodeClaim")


def _match_by_name(clusters: list[Cluster], unmatched: dict[str, Cluster]) -> dict[Cluster, Cluster]:
    matches = {}
    for cluster in clusters:
        # A folder's name can pass to another group, as when the only pools move out of it.
        old = unmatched.get(cluster.name)
        if old and (cluster.view.is_one_cluster or landmarks(old) & landmarks(cluster)):
            matches[cluster] = unmatched.pop(cluster.name)
    # A cluster goes by its server until it has a Secret, and that Secret can be given another name.
    by_any_name = {name: old for old in unmatched.values() if old.is_named for name in old.all_names}
    for cluster in (cluster for cluster in clusters if cluster.is_named and cluster not in matches):
        old = next(filter(None, map(by_any_name.get, sorted(cluster.all_names))), None)
        if old and old.name in unmatched:
            matches[cluster] = unmatched.pop(old.name)
    return matches


def _match_by_source(
    clusters: list[Cluster], unmatched: dict[str, Cluster], difference: Difference | None
) -> dict[Cluster, Cluster]:
    """A group of folders gets another name when its sibling goes, and its pools still come from the same sources."""
    if difference is None or not unmatched:
        return {}
    earlier = _by_sources_of_pools([old for old in unmatched.values() if not old.has_a_destination], difference.before)
    later = _by_sources_of_pools(clusters, difference.after)
    return {later[sources]: unmatched.pop(old.name) for sources, old in earlier.items() if sources in later}


def _by_sources_of_pools(clusters: list[Cluster], side: Side) -> dict[Hashable, Cluster]:
    """Leaves out the clusters that have no pools, or that share all their sources with another."""
    found: dict[Hashable, list[Cluster]] = {}
    for cluster in (cluster for cluster in clusters if cluster.has_pools):
        tops = (entry.lineage()[0] for entry in cluster.entries if "NodePool" in entry.summary.names)
        found.setdefault(frozenset((side.name_of(top.home), top.summary.variant) for top in tops), []).append(cluster)
    return {sources: alike[0] for sources, alike in found.items() if len(alike) == 1}


def _match_by_content(clusters: list[Cluster], unmatched: dict[str, Cluster]) -> dict[Cluster, Cluster]:
    holders = grouped((identity, cluster) for cluster in clusters for identity in landmarks(cluster))
    matches: dict[Cluster, Cluster] = {}
    for old in list(unmatched.values()):
        overlap = Counter(new for identity in landmarks(old) for new in holders.get(identity, ()) if new not in matches)
        if overlap and not old.has_a_destination:
            best = max(overlap, key=lambda new: (overlap[new], _equal_objects(old, new), new.name))
            matches[best] = unmatched.pop(old.name)
    return matches


def _match_by_files(
    clusters: list[Cluster], unmatched: dict[str, Cluster], difference: Difference | None
) -> dict[Cluster, Cluster]:
    """A group with nothing of Karpenter's is known by the files at its top, and by its Applications."""
    if difference is None:
        return {}

    def marks(cluster: Cluster, side: Side) -> set[Hashable]:
        tops = (side.name_of(entry.lineage()[0].home) for entry in cluster.entries)
        return {*tops, *cluster.identities(*DEPLOYER_KINDS)}

    renamed = [one for one in clusters if not one.is_named and one.name not in unmatched]
    holders = grouped((mark, cluster) for cluster in renamed for mark in marks(cluster, difference.after))
    kept_names = {cluster.name for cluster in clusters}
    matches: dict[Cluster, Cluster] = {}
    for old in [old for old in unmatched.values() if not (old.is_named or old.name in kept_names or landmarks(old))]:
        sharing = (new for mark in marks(old, difference.before) for new in holders.get(mark, ()))
        if overlap := Counter(new for new in sharing if new not in matches):
            matches[max(overlap, key=lambda new: (overlap[new], new.name))] = unmatched.pop(old.name)
    return matches


def _equal_objects(old: Cluster, new: Cluster) -> int:
    return sum(
        manifest.obj == new.by_identity.get(manifest.identity, [manifest])[0].obj
        for manifest in old.of_kind("NodePool", *CLASS_KINDS)
    )


_ByCluster = dict[Cluster, list[Manifest]]


def _followed(cluster: Cluster) -> set[Identity]:
    return landmarks(cluster) | cluster.identities("CustomResourceDefinition")


def _sources_of(identity: Identity, cluster: Cluster) -> set[str]:
    return {manifest.bundle.label for manifest in cluster.by_identity[identity]}


def _moves(pairs: dict[Cluster, Cluster]) -> tuple[_ByCluster, _ByCluster]:
    """Where clusters are only inferred from folders, an object that leaves one and enters another has just moved.

    Returns the earlier objects that have left each cluster, and those that have entered it.
    """
    inferred = {
        cluster: old
        for cluster, old in pairs.items()
        if not cluster.has_a_destination and not (cluster.version and cluster.version == old.version)
    }
    arrivals = grouped((one, new) for new, old in inferred.items() for one in _followed(new) - _followed(old))
    moved_out: _ByCluster = {}
    moved_in: _ByCluster = {}
    for cluster, old in inferred.items():
        for identity in _followed(old) - _followed(cluster):
            targets = [
                target for target in arrivals.get(identity, ()) if not (target.has_install and cluster.has_install)
            ]
            # A new namesake elsewhere can split a group, while the object itself stays in its file.
            in_place = [target for target in targets if _sources_of(identity, target) & _sources_of(identity, old)]
            targets = in_place or targets
            if len(targets) == 1:
                moved_out.setdefault(cluster, []).extend(old.by_identity[identity])
                moved_in.setdefault(targets[0], []).extend(old.by_identity[identity])
    return moved_out, moved_in
