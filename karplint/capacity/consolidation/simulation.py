"""Where the pods of some nodes would go without those nodes: to the first other node with room, or to new ones."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from karplint.capacity.claims import Claim, Demand
from karplint.capacity.consolidation.fleet import LiveFleet
from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.room import NodeSet
from karplint.capacity.planning import Planning, Try
from karplint.capacity.pods import Attempt
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.topology import TopologyGroup
from karplint.capacity.values import ANY_VALUE, Requirements, one_of
from karplint.karpenter import labels
from karplint.karpenter.amounts import Amounts

_NO_POOLS = Scheduler(())


class Lift(Enum):
    """What a trial sets aside, to learn what that would save."""

    PREFERENCES = auto()
    LIMITS = auto()
    SPOT_GATE = auto()
    SPOT_MINIMUM = auto()
    BALANCE = auto()
    PACE = auto()


class _Way(NamedTuple):
    attempt: Attempt
    required: Requirements
    groups: list[tuple[TopologyGroup, bool]]


class Simulator:
    """Keeps what is the same in all simulations on one fleet."""

    def __init__(self, fleet: LiveFleet) -> None:
        self.fleet = fleet
        self.closed: NodeSet = 0
        """Open nodes that take no pod of a leaving node."""
        self._ways: dict[tuple[Replica, bool], list[_Way]] = {}
        self._sizes: dict[Replica, tuple[int, int]] = {}

    def ways(self, replica: Replica, with_preferences: bool) -> list[_Way]:
        if (found := self._ways.get((replica, with_preferences))) is None:
            fleet, pod = self.fleet, replica.pod
            attempts = fleet.scheduler.attempts(pod if with_preferences else pod.without_preferences())
            # Karpenter launches nothing for a pod that it refuses, and yet finds it a place on a running node.
            found = self._ways[replica, with_preferences] = [
                _Way(
                    one,
                    pod.required_in(one, fleet.controller.release),
                    fleet.topology.groups_for(replica, one.constraints),
                )
                for one in list(attempts) or pod.least_attempts()
            ]
        return found

    def largest_first(self, replica: Replica) -> tuple[int, int]:
        if replica not in self._sizes:
            self._sizes[replica] = replica.largest_first()
        return self._sizes[replica]


class Simulation:
    def __init__(
        self,
        simulator: Simulator,
        leaving: Sequence[LiveNode],
        waiting: Mapping[Replica, int],
        lifted: Collection[Lift] = (),
        stops_early: bool = False,
    ) -> None:
        """`waiting` has pods besides those of the leaving nodes. `stops_early` gives up at the second new node."""
        self._simulator, self._fleet, self._lifted, self._stops_early = simulator, simulator.fleet, lifted, stops_early
        self.leaving = leaving
        self.planning: Planning | None = None
        self.moves: dict[LiveNode, Counter[Replica]] = {}
        self._free: dict[LiveNode, Amounts] = {}
        self._open = self._fleet.open & ~simulator.closed & ~sum(self._fleet.room.bits[node] for node in leaving)
        pods = dict(waiting)
        for node in leaving:
            for replica, count in node.pods.items():
                if replica.moves:
                    pods[replica] = pods.get(replica, 0) + count
        self.unplaced = {replica: pods[replica] for replica in sorted(pods, key=simulator.largest_first)}
        topology = self._fleet.topology
        mark = topology.mark()
        for node in leaving:
            topology.record(node, node.pods, -1)
        # A pod that failed is tried again for as long as others get placed, as those may be what it waits for.
        while sum(map(self._place, list(self.unplaced))) and self.unplaced:
            pass
        topology.rewind(mark)

    @property
    def claims(self) -> list[Claim]:
        return self.planning.nodes if self.planning else []

    def _place(self, replica: Replica) -> int:
        """Places pods until one fails, as all the others would then fail too. Returns how many it placed."""
        ways = self._simulator.ways(replica, Lift.PREFERENCES not in self._lifted)
        with_room, tries, placed = self._open & self._fleet.room.may_hold(replica), dict[int, Try](), 0
        for group, _ in ways[0].groups:
            self._drop_domains_that_leave(group)
        while placed < self.unplaced[replica] and not (self._stops_early and len(self.claims) > 1):
            for index, way in enumerate(ways):
                node, with_room = self._first_node(replica, way, with_room)
                if node:
                    self._move(replica, node)
                    break
                if self._add_to_a_new_node(replica, way, index, tries):
                    break
            else:
                break
            placed += 1
        self.unplaced[replica] -= placed
        if not self.unplaced[replica]:
            del self.unplaced[replica]
        return placed

    def _first_node(self, replica: Replica, way: _Way, with_room: NodeSet) -> tuple[LiveNode | None, NodeSet]:
        """Also returns `with_room`, less the nodes that turned out to be full."""
        if not with_room:
            return None, 0
        room, pod = self._fleet.room, replica.pod
        nodes, on_the_node = with_room & room.suiting(way.attempt.wish), []
        for group, selects_itself in way.groups if nodes else ():
            if group.key == labels.HOSTNAME:
                on_the_node.append((group, selects_itself))
            else:
                nodes &= self._in_allowed_domains(group, way.required, selects_itself)
        for node in room.listed(nodes):
            free = self._free.get(node, node.free)
            if any(free.get(resource, 0) < amount for resource, amount in pod.requests) or (
                pod.host_ports and any(self._clashes(node, replica))
            ):
                with_room ^= room.bits[node]
                continue
            name = node.labels[labels.HOSTNAME]
            if all(group.allows_on_a_node(group.counts.get(name, 0), is_own) for group, is_own in on_the_node):
                return node, with_room
        return None, with_room

    def _in_allowed_domains(self, group: TopologyGroup, required: Requirements, selects_itself: bool) -> NodeSet:
        room, wanted = self._fleet.room, required.get(group.key, ANY_VALUE)
        allowed = [domain for domain in group.counts if group.allowed(wanted, one_of(domain), selects_itself).listed]
        nodes = room.labelled(group.key, one_of(*allowed)) if allowed else 0
        return nodes | room.labelled(group.key, one_of()) if group.is_inverse else nodes

    def _clashes(self, node: LiveNode, replica: Replica) -> Iterator[bool]:
        taken = (*node.host_ports, *(port for other in self.moves.get(node, ()) for port in other.pod.host_ports))
        return (port.clashes_with(other) for port in replica.pod.host_ports for other in taken)

    def _move(self, replica: Replica, node: LiveNode) -> None:
        if node not in self.moves:
            self.moves[node], self._free[node] = Counter(), dict(node.free)
        self.moves[node][replica] += 1
        free = self._free[node]
        for resource, amount in replica.pod.requests:
            free[resource] -= amount
        self._fleet.topology.record(node, {replica: 1})

    def _add_to_a_new_node(self, replica: Demand, way: _Way, index: int, tries: dict[int, Try]) -> bool:
        fleet = self._fleet
        if self.planning is None:
            left = fleet.left_under_limits(self.leaving)
            left = {pool: {} for pool in left} if Lift.LIMITS in self._lifted else left
            self.planning = Planning(fleet.scheduler, _NO_POOLS, fleet.controller.zones, left)
            self.planning.topology = fleet.topology
        if index not in tries:
            tries[index] = self.planning.prepare(replica, way.attempt)
        return self.planning.add_to_a_node(tries[index]) or self.planning.add_a_node(tries[index], list(tries.values()))

    def _drop_domains_that_leave(self, group: TopologyGroup) -> None:
        """A zone that no pool offers counts only while it has a node."""
        for domain, nodes in group.only_on_nodes.items():
            if domain in group.counts and not any(self._fleet.has(one) and one not in self.leaving for one in nodes):
                self._fleet.topology.set_count(group, domain, None)
