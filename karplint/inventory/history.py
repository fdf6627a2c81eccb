"""Ties each cluster to its state before the change, and to what is running in it."""

from collections import Counter
from collections.abc import Iterator

from karplint.errors import KarplintError, did_you_mean
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import labels
from karplint.kube.metadata import label
from karplint.kube.objects import Object, mapping
from karplint.sources.manifest import Identity


def attach_before(clusters: list[Cluster], earlier: list[Cluster]) -> list[Cluster]:
    """Matches by name, then by content, as folders move. Returns an empty cluster for each one that is gone."""
    for old in earlier:
        old.make_past()
    unmatched = {cluster.name: cluster for cluster in earlier}
    for cluster in clusters:
        # A folder's name can pass to another group, as when the only pools move out of it.
        if (same := unmatched.get(cluster.name)) and (_telling(same) & _telling(cluster) or cluster.settled):
            cluster.before = unmatched.pop(cluster.name)
    holders: dict[Identity, list[Cluster]] = {}
    for cluster in clusters:
        for identity in _telling(cluster) if cluster.before is None else ():
            holders.setdefault(identity, []).append(cluster)
    for old in list(unmatched.values()):
        overlap = Counter(new for identity in _telling(old) for new in holders.get(identity, ()) if not new.before)
        if overlap and not _is_destination(old):
            best = max(overlap, key=lambda new: (overlap[new], _same_content(old, new), new.name))
            best.before = unmatched.pop(old.name)
    for cluster in clusters:
        if cluster.before is None:
            cluster.before = unmatched.pop(cluster.name, None) or Cluster(cluster.name)
    gone = [Cluster(old.name, settled=old.settled, is_named=old.is_named, before=old) for old in unmatched.values()]
    _follow_moves([*clusters, *gone])
    return gone


def attach_live(clusters: list[Cluster], live: Cluster, name: str | None) -> None:
    """Call it before anything asks the cluster for its release."""
    candidates = (
        [choose(clusters, name)] if name else [cluster for cluster in clusters if _telling(cluster)] or clusters[:1]
    )
    if len(candidates) > 1:
        names = ", ".join(cluster.name for cluster in candidates[:10])
        raise KarplintError(f"--live describes one cluster; say which with --cluster: {names}")
    for cluster in candidates:
        cluster.live = live


def choose(clusters: list[Cluster], name: str) -> Cluster:
    by_name = {cluster.name: cluster for cluster in clusters}
    if name not in by_name:
        raise KarplintError(f"there is no cluster {name!r}{did_you_mean(name, by_name) or '; see `karplint clusters`'}")
    return by_name[name]


def changed(cluster: Cluster, previous: Cluster | None) -> Iterator[tuple[Resource, Resource]]:
    """Each Karpenter object that is in both states: as it was, and as it will be."""
    for new in cluster.resources if previous else ():
        if previous and (old := previous.find(new.kind, new.name, new.manifest)):
            yield old, new


def deleted_pools(cluster: Cluster) -> Iterator[Resource]:
    """Those that were in Git, and are certainly not there now."""
    unread = {bundle.label for bundle in cluster.bundles if bundle.lacks_objects}
    for pool in cluster.before.pools if cluster.before else ():
        is_absent = not cluster.has("NodePool", pool.name) and pool.manifest not in cluster.moved_out
        if is_absent and not cluster.may_hide(pool.name) and pool.manifest.bundle.label not in unread:
            yield pool


def nodes_by_pool(cluster: Cluster) -> dict[str, list[Object]] | None:
    """The labels of each running node. None if the live state does not list them."""
    listed = (cluster.live.of_kind("NodeClaim") or cluster.live.of_kind("Node")) if cluster.live else []
    nodes: dict[str, list[Object]] = {}
    for each in listed:
        nodes.setdefault(label(each.obj, labels.NODEPOOL), []).append(mapping(each.obj, "metadata", "labels"))
    return nodes if listed else None


def _follow_moves(clusters: list[Cluster]) -> None:
    """Where clusters are only inferred from folders, an object that leaves one and enters another has just moved."""
    inferred = [cluster for cluster in clusters if cluster.before and not _is_destination(cluster)]
    arrivals: dict[Identity, list[Cluster]] = {}
    for cluster in inferred:
        for identity in _telling(cluster) - _telling(cluster.before):
            arrivals.setdefault(identity, []).append(cluster)
    moves = []
    for cluster in inferred:
        for identity in _telling(cluster.before) - _telling(cluster):
            targets = [each for each in arrivals.get(identity, ()) if not (each.installs and cluster.installs)]
            if len(targets) == 1 and cluster.before and targets[0].before:
                moves.append((cluster, cluster.before.by_identity[identity], targets[0].before))
    for cluster, manifests, target in moves:
        cluster.moved_out.update(manifests)
        target.adopt(manifests)


def _telling(cluster: Cluster | None) -> set[Identity]:
    if cluster is None:
        return set()
    installs = {install.manifest.identity for install in cluster.installs}
    return installs | {
        each.identity for each in cluster.of_kind("NodePool", "EC2NodeClass", "NodeClaim") + cluster.webhooks
    }


def _same_content(old: Cluster, new: Cluster) -> int:
    return sum(
        each.obj == new.by_identity.get(each.identity, [each])[0].obj
        for each in old.of_kind("NodePool", "EC2NodeClass")
    )


def _is_destination(cluster: Cluster) -> bool:
    return any(bundle.destination for bundle in cluster.bundles)
