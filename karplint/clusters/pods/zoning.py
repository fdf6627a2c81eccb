"""The zones of a cluster: by the configuration, the live state or Terraform, or else as the manifests name them."""

from collections.abc import Iterable
from typing import NamedTuple

from karplint.capacity import zones
from karplint.capacity.pods import Pod
from karplint.capacity.zones import Zones
from karplint.clusters.infrastructure import Infrastructure
from karplint.clusters.pods.placements import Placements
from karplint.clusters.pods.running import Running
from karplint.karpenter import labels
from karplint.kube import dig
from karplint.kube.live import labels_of
from karplint.model.account import ResourceType, is_whole


class Zoning(NamedTuple):
    names: list[str]
    by_pool: dict[str, list[str]]
    source: str
    """Empty if these are only the zones that something names, and the cluster may have more."""

    def with_at_least(self, count: int) -> Zones:
        return Zones(self.names if self.source else zones.at_least(count, self.names), self.by_pool)


def zoning_of(placements: Placements, pods: Iterable[Pod]) -> Zoning:
    cluster, running = placements.cluster, placements.running
    if cluster.settings.zones:
        return Zoning(sorted(set(cluster.settings.zones)), {}, "the configuration")
    by_pool = _by_pool(placements, running) if running else {}
    seen = {zone for listed in by_pool.values() for zone in listed}
    if by_pool and len(by_pool) == len(placements.resources):
        return Zoning(sorted(seen), by_pool, "the live state")
    if built := _as_built(cluster.infrastructure):
        return Zoning(built, by_pool, "what builds the cluster")
    seen.update(labels_of(node.obj).get(labels.ZONE, "") for node in (running.nodes.values() if running else ()))
    return Zoning(sorted((seen - {""}).union(zones.named_by(placements.resources, pods))), by_pool, "")


def _as_built(built: Infrastructure | None) -> list[str]:
    """Empty unless the zones of all the subnets that the cluster may have are shown."""
    if built is None or built.guess or ResourceType.SUBNETS in built.possible.unseen:
        return []
    own = set(built.own.zones)
    return sorted(own) if all(map(is_whole, own)) and own == set(built.possible.zones) else []


def _by_pool(placements: Placements, running: Running) -> dict[str, list[str]]:
    """The live zones of each pool whose class still selects the same subnets."""
    classes, by_pool = [*placements.cluster.every_class, *running.live.every_class], {}
    for pool in placements.resources.values():
        terms = [dig(one.manifest.obj, "spec", "subnetSelectorTerms") for one in classes if one.name == pool.class_name]
        if all(one == terms[0] for one in terms) and (found := running.zones_of_class(pool.class_name)):
            by_pool[pool.name] = found
    return by_pool
