"""Reads the nodes of a live export, with their pods and prices."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property

from karplint.capacity import catalogue
from karplint.capacity.capacity import RESOURCES
from karplint.capacity.consolidation.nodes import LiveNode, Replica, capacity_type_in
from karplint.capacity.consolidation.obstacles import Obstacle, Reason, pool_id
from karplint.capacity.consolidation.replicas import ReplicaReader, name_of, namespace_of
from karplint.capacity.pods import Pod, pod_of
from karplint.capacity.pools import NODES, Launcher
from karplint.capacity.prices import ON_DEMAND, SPOT, Price, PriceTable
from karplint.capacity.settings import Settings
from karplint.karpenter import Release, labels
from karplint.karpenter.amounts import UNBOUNDED, Amounts, amounts_in
from karplint.karpenter.disruption import DO_NOT_DISRUPT
from karplint.kube import SECOND, Object, annotation, dig, label, mapping, parse_duration, string
from karplint.kube.live import (
    WorkloadId,
    condition,
    has_ended,
    is_deleting,
    labels_of,
    last_change,
    node_name,
    owner_of,
    taints_of,
    time_in,
)
from karplint.system import grouped

_PROTECTION = ("metadata", "annotations", DO_NOT_DISRUPT)


class Export:
    def __init__(
        self,
        objects: Iterable[Object],
        pools: Iterable[Launcher],
        release: Release,
        settings: Settings,
        now: datetime | None = None,
    ) -> None:
        """Without `now`, the latest time in the export stands for the present."""
        self.by_kind = grouped((string(obj, "kind"), obj) for obj in objects)
        self.release, self.settings, self._pools = release, settings, {pool.name: pool for pool in pools}
        times = (last_change(obj) for kind in ("Node", "NodeClaim") for obj in self.by_kind.get(kind, ()))
        self.latest_time = max(filter(None, times), default=None)
        self.now = now or self.latest_time or datetime.now(UTC)
        self._prices: dict[str, PriceTable] = {}
        self.nodes = {node.name: node for node in sorted(self._nodes(), key=lambda node: node.name)}
        self.pending: Counter[Replica] = Counter()
        self.reader = ReplicaReader(self.by_kind, release, self.now)
        self._read_pods()
        self._note_cron_jobs()

    @property
    def not_ready(self) -> frozenset[str]:
        pools = self.by_kind.get("NodePool", ())
        return frozenset(name_of(pool) for pool in pools if condition(pool, "Ready").get("status") == "False")

    @property
    def zones(self) -> set[str]:
        return {node.labels[labels.ZONE] for node in self.nodes.values() if labels.ZONE in node.labels}

    @cached_property
    def daemons(self) -> dict[WorkloadId, Pod]:
        """A running pod stands in for a DaemonSet that the export lacks. Its affinity names only its own node."""
        running = (one for node in self.nodes.values() for one in node.pods if one.owner.kind == "DaemonSet")
        found = {one.owner: one for one in running}
        pods = {owner: one.pod._replace(alternatives=((),), selects_by_field=False) for owner, one in found.items()}
        for obj in self.by_kind.get("DaemonSet", ()):
            owner = WorkloadId(namespace_of(obj), "DaemonSet", name_of(obj))
            pods[owner] = pod_of(mapping(obj, "spec", "template"), owner.namespace, owner.name)
        return pods

    def _read_pods(self) -> None:
        for obj in self.by_kind.get("Pod", ()):
            if has_ended(obj) or not mapping(obj, "spec"):
                continue
            node = self.nodes.get(node_name(obj))
            replica = self.reader.of(obj, node.labels.get(labels.ZONE, "") if node else "")
            # A StatefulSet makes the next pod only once this one is gone.
            if node and (not is_deleting(obj) or replica.owner.kind == "StatefulSet"):
                node.take(replica, 1)
            elif replica.moves and condition(obj, "PodScheduled").get("reason") == "Unschedulable":
                self.pending[replica] += 1

    def _note_cron_jobs(self) -> None:
        if not (listed := self.by_kind.get("CronJob")):
            return
        runs = grouped((owner_of(pod), node_name(pod)) for pod in self.by_kind.get("Pod", ()))
        for obj in listed:
            names = runs.get(WorkloadId(namespace_of(obj), "CronJob", name_of(obj)), [])
            if len(names) > 1 and len(set(names)) == 1 and names[0] in self.nodes:
                self.nodes[names[0]].cron_jobs += (obj,)

    def _nodes(self) -> Iterator[LiveNode]:
        listed = self.by_kind.get("NodeClaim", [])
        claims = {string(claim, "status", "nodeName") or name_of(claim): claim for claim in listed}
        nodes = {name_of(node): node for node in self.by_kind.get("Node", ())}
        # Without claims in the export, a node's label shows that it is Karpenter's.
        for name, node in nodes.items():
            is_karpenters = name in claims if listed else bool(label(node, labels.NODEPOOL))
            yield self._node(name, node, claims.get(name, {}), is_karpenters)
        yield from (self._node(name, claim, claim, True) for name, claim in claims.items() if name not in nodes)

    def _node(self, name: str, obj: Object, claim: Object, is_karpenters: bool) -> LiveNode:
        own = {labels.HOSTNAME: name} | labels_of(claim) | labels_of(obj)
        pool = self._pools.get(own.get(labels.NODEPOOL, ""))
        row = (self.settings.catalogue or catalogue.built_in()).row_of(own.get(labels.INSTANCE_TYPE, ""))
        capacity, allocatable = (amounts_in(dig(obj, "status", key)) for key in ("capacity", "allocatable"))
        if pool and pool.offer and row is not None and not allocatable:
            capacity, allocatable = amounts_of_type(pool, row)
            own = pool.offer.catalogue.labels_of(row, pool.offer.type_labels) | own
        price = None if row is None else self._price(pool, row, own)
        node = LiveNode(name, own, taints_of(obj), allocatable, capacity | {NODES: 1}, price, free=dict(allocatable))
        node.is_karpenters, node.is_deleting = is_karpenters, is_deleting(obj) or is_deleting(claim)
        node.is_ready = condition(obj, "Ready").get("status", "True") == "True"
        node.is_initialized = condition(claim, "Initialized").get("status", "True") == "True"
        if condition(claim, "Consolidatable").get("status") != "True":
            since = dig(claim, "status", "lastPodEventTime") or condition(claim, "Initialized").get(
                "lastTransitionTime"
            )
            node.last_pod_event = time_in(since)
        created = time_in(dig(claim, "metadata", "creationTimestamp"))
        if created and (lifetime := parse_duration(dig(claim, "spec", "expireAfter"))):
            node.lifetime_left = min(max(1 - (self.now - created).total_seconds() * SECOND / lifetime, 0), 1)
        node.obstacles = tuple(_obstacles(node, obj, pool))
        return node

    def _price(self, pool: Launcher | None, row: int, own: dict[str, str]) -> Price | None:
        """A reservation is paid for at the price on demand."""
        capacity_type = SPOT if capacity_type_in(own) == SPOT else ON_DEMAND
        if pool and pool.offer:
            return pool.prices((capacity_type,), own.get(labels.ZONE, "")).of(row)
        if capacity_type not in self._prices:
            known, settings = self.settings.catalogue or catalogue.built_in(), self.settings
            self._prices[capacity_type] = PriceTable(known, settings.prices, {capacity_type: []}, settings.spot_share)
        return self._prices[capacity_type].of(row)


def amounts_of_type(pool: Launcher, row: int) -> tuple[Amounts, Amounts]:
    """The capacity of a pool's node, and what it leaves to pods."""
    resources = (*RESOURCES, *pool.added)
    capacity = {name: amount for name in resources if (amount := pool.most_capacity(name, 1 << row)) < UNBOUNDED}
    return capacity, {name: amount for name in resources if (amount := pool.allocatable(name, row))}


def _obstacles(node: LiveNode, obj: Object, pool: Launcher | None) -> Iterator[Obstacle]:
    if not node.is_karpenters:
        yield Obstacle(Reason.NOT_KARPENTERS, "Karpenter did not launch the node")
        return
    if not node.is_initialized:
        yield Obstacle(Reason.NOT_INITIALIZED, "the node is not initialized", passes=node.is_ready)
    if annotation(obj, DO_NOT_DISRUPT) != "true":
        return
    if pool and dig(pool.obj, "spec", "template", *_PROTECTION) == "true":
        text = f"NodePool {pool.name} gives its nodes do-not-disrupt"
        yield Obstacle(Reason.NODE_DO_NOT_DISRUPT, text, pool_id(pool.name), ("spec", "template", *_PROTECTION))
    else:
        subject = WorkloadId("", "Node", node.name)
        yield Obstacle(Reason.NODE_DO_NOT_DISRUPT, f"Node {node.name} has do-not-disrupt", subject, _PROTECTION)
