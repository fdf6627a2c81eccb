"""Karpenter's loop: empty nodes first, then several nodes at once, then single ones, until nothing more goes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import zip_longest

from karplint.capacity.consolidation.decisions import Move, decide
from karplint.capacity.consolidation.fleet import LiveFleet
from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import Obstacle
from karplint.capacity.consolidation.simulation import Lift, Simulation, Simulator
from karplint.capacity.pools import NODES
from karplint.system import grouped

_MOST_AT_ONCE = 101


class Settling:
    def __init__(
        self,
        simulator: Simulator,
        nodes: Iterable[LiveNode],
        is_lifted: Callable[[Obstacle], bool],
        lifted: Collection[Lift] = (),
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        """Consolidates those of some nodes that nothing holds, and their replacements. It changes the fleet."""
        self._simulator, self._fleet, self._is_lifted, self._lifted = simulator, simulator.fleet, is_lifted, lifted
        self._progress = progress
        self._candidates = dict.fromkeys(filter(self._is_free, nodes))
        self.refusals: dict[LiveNode, Obstacle] = {}
        """Why each candidate stays in the end."""
        while self._remove_empty() + self._remove_several() + self._remove_single():
            pass

    def _is_free(self, node: LiveNode) -> bool:
        return not node.is_deleting and all(map(self._is_lifted, self._fleet.obstacles(node)))

    def _remove_empty(self) -> int:
        empty = [node for node in self._candidates if self._fleet.is_empty(node)]
        for node in empty:
            # Pods that cost nothing to evict still need a place. A node for those would be empty again, without end.
            self._progress()
            carry_out(self._fleet, Simulation(self._simulator, [node], {}, self._lifted))
            del self._candidates[node]
        return len(empty)

    def _remove_several(self) -> int:
        steps, most = 0, _MOST_AT_ONCE
        while True:
            move = self._longest_prefix(most)
            if move is None and most == _MOST_AT_ONCE:
                return steps
            if move:
                self._carry_out(move.simulation)
                steps += 1
            # The next step is seldom much larger than this one, and a large one takes long to try.
            most = min(4 * len(move.simulation.leaving), _MOST_AT_ONCE) if move else _MOST_AT_ONCE

    def _longest_prefix(self, most: int) -> Move | None:
        fleet, listed = self._fleet, []
        allowed: dict[str, int] = {}
        for node in self._in_order():
            if node.pool not in allowed:
                count = fleet.totals[node.pool].capacity[NODES]
                allowed[node.pool] = (
                    most if Lift.PACE in self._lifted else fleet.policies[node.pool].most_at_once(count)
                )
            allowed[node.pool] -= 1
            listed += [node] if allowed[node.pool] >= 0 else []
            if len(listed) == most:
                break
        found, low, high = None, 1, len(listed) - 1
        while low <= high:
            middle = (low + high) // 2
            if isinstance(move := decide(self._simulator, listed[: middle + 1], self._lifted), Move):
                found, low = move, middle + 1
            else:
                high = middle - 1
        return found

    def _remove_single(self) -> int:
        """Karpenter starts over after each step. This goes on to the next node, which takes far fewer trials."""
        by_pool = grouped((node.pool, node) for node in self._in_order())
        steps, self.refusals = 0, {}
        for node in (node for turn in zip_longest(*by_pool.values()) for node in turn if node):
            self._progress()
            if isinstance(outcome := decide(self._simulator, [node], self._lifted), Move):
                self._carry_out(outcome.simulation)
                steps += 1
            else:
                self.refusals[node] = outcome
        return steps

    def _in_order(self) -> list[LiveNode]:
        if self._fleet.weighs_disruption:
            return sorted(self._candidates, key=lambda node: -node.per_hour / node.disruption)
        return sorted(self._candidates, key=lambda node: node.eviction_cost * node.lifetime_left)

    def _carry_out(self, simulation: Simulation) -> None:
        self._progress()
        launched = carry_out(self._fleet, simulation)
        for node in simulation.leaving:
            del self._candidates[node]
        self._candidates |= dict.fromkeys(filter(self._is_free, launched))


def carry_out(fleet: LiveFleet, simulation: Simulation) -> list[LiveNode]:
    """Returns the new nodes."""
    like = next(iter(fleet.nodes.values()), None)
    for node in simulation.leaving:
        fleet.remove(node)
    for node, pods in simulation.moves.items():
        fleet.bind(node, pods)
    for claim in simulation.claims:
        if simulation.planning and not claim.is_launched:
            simulation.planning.launch(claim)
    return [fleet.launch(claim, like) for claim in simulation.claims]


def provision(simulator: Simulator, leaving: list[LiveNode], waiting: Mapping[Replica, int]) -> dict[Replica, int]:
    """Removes some nodes whatever that costs, and places their pods and others. Returns the pods left over."""
    while True:
        simulation = Simulation(simulator, leaving, waiting)
        carry_out(simulator.fleet, simulation)
        if not simulation.unplaced or not simulation.claims:
            return simulation.unplaced
        leaving, waiting = [], simulation.unplaced
