"""The running nodes as consolidation changes them. Each change can be taken back."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, cast

from karplint.capacity.claims import Claim, NodeSite
from karplint.capacity.consolidation.export import amounts_of_type
from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import ORDER, Obstacle, Reason, pool_id
from karplint.capacity.consolidation.policy import Policy
from karplint.capacity.consolidation.room import NodeSet, Room
from karplint.capacity.pods import Pod
from karplint.capacity.pools import NODES, Launcher
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.topology import Selected, Topology
from karplint.capacity.zones import Zones
from karplint.karpenter import Release, labels, releases
from karplint.karpenter.amounts import Amounts
from karplint.system import grouped


class Controller(NamedTuple):
    """All that Karpenter decides by, apart from nodes and pods."""

    pools: list[Launcher]
    daemons: list[Pod]
    zones: Zones
    release: Release
    now: datetime
    not_ready: frozenset[str] = frozenset()
    """These pools launch nothing."""


@dataclass
class PoolTotals:
    per_hour: float = 0
    disruption: float = 0
    capacity: Counter[str] = field(default_factory=Counter)


class LiveFleet:
    def __init__(self, controller: Controller, nodes: Iterable[LiveNode], waiting: Iterable[Replica] = ()) -> None:
        """It works on copies of the nodes. `waiting` has all other pods that may be placed."""
        self.controller, own = controller, [node.copy() for node in nodes]
        launching = (pool for pool in controller.pools if not pool.is_static and pool.name not in controller.not_ready)
        self.scheduler = Scheduler(launching, controller.daemons)
        by_pool = grouped((node.pool, node) for node in own if node.is_karpenters)
        self.policies = {
            pool.name: Policy(pool, by_pool.get(pool.name, []), controller.now) for pool in controller.pools
        }
        self.weighs_disruption = controller.release in releases.WEIGHS_DISRUPTION
        replicas = dict.fromkeys((*waiting, *(replica for node in own for replica in node.pods)))
        moving = [replica for replica in replicas if replica.moves]
        has_policies = controller.release in releases.HONOURS_SPREAD_POLICIES
        self.topology = Topology(moving, replicas, Selected(replicas), has_policies)
        self.topology.add_domains_of_pools(self.scheduler.pools, controller.zones)
        self.topology.add_domains_of_nodes(own)
        self.room = Room(moving)
        self.nodes: dict[str, LiveNode] = {}
        self.totals: dict[str, PoolTotals] = {}
        self.per_hour = 0.0
        """Of Karpenter's nodes."""
        self.open: NodeSet = 0
        """The nodes that take pods."""
        self._names = (f"new node {number}" for number in itertools.count(1))
        self._undo: list[Callable[[], None]] = []
        for node in own:
            self._add(node)
        self._undo.clear()

    @property
    def karpenters(self) -> list[LiveNode]:
        return [node for node in self.in_order if node.is_karpenters]

    @property
    def in_order(self) -> list[LiveNode]:
        """The order in which the nodes are offered to a pod, which no trial changes."""
        return list(filter(self.has, self.room.nodes))

    def has(self, node: NodeSite) -> bool:
        return isinstance(node, LiveNode) and self.nodes.get(node.name) is node

    def is_empty(self, node: LiveNode) -> bool:
        return node.disruption < 1 + 1e-9 if self.weighs_disruption else not node.pods_to_move

    def obstacles(self, node: LiveNode) -> list[Obstacle]:
        """Those that keep Karpenter from even trying, in its order."""
        if not node.is_karpenters:
            return list(node.obstacles)
        found = [*node.obstacles, *(obstacle for replica in node.pods for obstacle in replica.obstacles)]
        if policy := self.policies.get(node.pool):
            found += policy.obstacles(node, self.is_empty(node))
        else:
            found.append(Obstacle(Reason.NO_POOL, f"NodePool {node.pool} was not found", pool_id(node.pool)))
        return sorted(dict.fromkeys(found), key=lambda obstacle: ORDER[obstacle.reason])

    def left_under_limits(self, leaving: Iterable[LiveNode]) -> dict[Launcher, Amounts]:
        left = {pool: dict(pool.limits) for pool in self.scheduler.pools}
        for pool, amounts in left.items():
            for resource in amounts if pool.name in self.totals else ():
                freed = sum(node.capacity.get(resource, 0) for node in leaving if node.pool == pool.name)
                amounts[resource] += freed - self.totals[pool.name].capacity[resource]
        return left

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Takes back all that is done in the block."""
        mark, steps = self.topology.mark(), len(self._undo)
        try:
            yield
        finally:
            self.topology.rewind(mark)
            while len(self._undo) > steps:
                self._undo.pop()()

    def remove(self, node: LiveNode) -> None:
        self.topology.record(node, node.pods, -1)
        self._enter(node, -1)
        self._undo.append(lambda: self._enter(node, 1))

    def bind(self, node: LiveNode, pods: Mapping[Replica, int]) -> None:
        """A negative count takes pods off."""
        self.topology.record(node, pods)
        self._fill(node, pods, 1)
        self._undo.append(lambda: self._fill(node, pods, -1))

    def launch(self, claim: Claim, like: LiveNode | None) -> LiveNode:
        """`claim` is launched. `like` is a node of the same cluster, for the labels that all of those share."""
        pool, row, name = claim.pool, claim.row, next(name for name in self._names if name not in self.nodes)
        own = {key: like.labels[key] for key in (labels.REGION,) if like and key in like.labels}
        given = (pool.offer.shared_labels if pool.offer else {}) | claim.narrowed
        own |= {key: min(values.listed) for key, values in given.items() if values.listed and not values.is_complement}
        capacity, allocatable = amounts_of_type(pool, row) if row is not None else ({}, dict(claim.requests))
        if pool.offer and row is not None:
            own |= pool.offer.catalogue.labels_of(row, pool.offer.type_labels)
        daemons = next(one for one in self.scheduler.overheads[pool] if one.types & (claim.types or -1))
        free = {resource: amount - daemons.requests.get(resource, 0) for resource, amount in allocatable.items()}
        own[labels.HOSTNAME], capacity[NODES] = name, 1
        node = LiveNode(name, own, claim.taints, allocatable, capacity, claim.price, free=free)
        node.host_ports += daemons.host_ports
        for replica, count in claim.pods.items():
            node.take(cast(Replica, replica), count)
        self._add(node)
        return node

    def _add(self, node: LiveNode) -> None:
        self.room.add(node)
        self.topology.record(node, node.pods)
        self._enter(node, 1)
        self._undo.append(lambda: self._enter(node, -1))

    def _enter(self, node: LiveNode, sign: int) -> None:
        if sign > 0:
            self.nodes[node.name] = node
        else:
            del self.nodes[node.name]
        if node.is_initialized and not node.is_deleting:
            self.open ^= self.room.bits[node]
        if node.is_karpenters:
            totals = self.totals.setdefault(node.pool, PoolTotals())
            self.per_hour += sign * node.per_hour
            totals.per_hour += sign * node.per_hour
            totals.disruption += sign * node.disruption
            for resource, amount in node.capacity.items() if not node.is_deleting else ():
                totals.capacity[resource] += sign * amount

    def _fill(self, node: LiveNode, pods: Mapping[Replica, int], sign: int) -> None:
        before = node.disruption
        for replica, count in pods.items():
            node.take(replica, sign * count)
        self.room.note(node)
        if node.is_karpenters:
            self.totals[node.pool].disruption += node.disruption - before
