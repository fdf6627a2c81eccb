"""Learns what lifting each obstacle would save, by consolidating the nodes that it holds on trial."""

from collections.abc import Callable, Collection, Iterator

from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import Obstacle, Reason
from karplint.capacity.consolidation.settling import Settling
from karplint.capacity.consolidation.simulation import Lift, Simulator
from karplint.capacity.consolidation.waiting import Held
from karplint.capacity.pools import NODES
from karplint.capacity.prices import HOURS_A_MONTH
from karplint.karpenter import budgets
from karplint.kube import KeyPath
from karplint.report.words import counted
from karplint.system import grouped

_LIFTS = {
    Reason.SPOT_TO_SPOT_OFF: Lift.SPOT_GATE,
    Reason.TOO_FEW_SPOT_TYPES: Lift.SPOT_MINIMUM,
    Reason.PODS_DO_NOT_FIT: Lift.LIMITS,
    Reason.SAVES_TOO_LITTLE: Lift.BALANCE,
}
_NEEDED = Obstacle(Reason.NOTHING_CHEAPER, "their pools have nothing cheaper for their pods")
_CENT = 0.005


class Causes:
    def __init__(self, simulator: Simulator, refusals: dict[LiveNode, Obstacle], progress: Callable[[], None]) -> None:
        """The simulator's fleet is settled, and `refusals` has why Karpenter tries some of its nodes in vain."""
        self._simulator, self._fleet, self._progress = simulator, simulator.fleet, progress
        self.found = [*self._lasting(), *self._refused(refusals)]

    def _saving(self, nodes: list[LiveNode], obstacles: Collection[Obstacle], *lifted: Lift) -> float:
        """Leaves the fleet as it is."""
        price = self._fleet.per_hour
        with self._fleet.on_trial():
            Settling(self._simulator, nodes, lambda one: one.passes or one in obstacles, lifted, self._progress)
            return max(price - self._fleet.per_hour, 0) * HOURS_A_MONTH

    def _lasting(self) -> Iterator[Held]:
        fleet = self._fleet
        lasting = ((tuple(one for one in fleet.obstacles(node) if not one.passes), node) for node in fleet.karpenters)
        for obstacles, nodes in grouped(lasting).items():
            is_known = all(one.reason not in (Reason.NO_POOL, Reason.NOT_KNOWN) for one in obstacles)
            if obstacles:
                yield Held(obstacles, nodes, self._saving(nodes, obstacles) if is_known else 0)

    def _refused(self, refusals: dict[LiveNode, Obstacle]) -> Iterator[Held]:
        """The nodes that Karpenter tries in vain."""
        found = []
        for pool, nodes in grouped((node.pool, node) for node in refusals).items():
            found += [*self._by_preferences(nodes), *self._by_pace(pool, nodes)]
        found = [one for one in found if one.saving > _CENT]
        for obstacle, nodes in grouped((obstacle, node) for node, obstacle in refusals.items()).items():
            saving = self._saving(nodes, (), _LIFTS[obstacle.reason]) if obstacle.reason in _LIFTS else 0
            is_telling = saving > _CENT or obstacle.reason in (Reason.PODS_DO_NOT_FIT, Reason.NOT_KNOWN)
            found += [Held((obstacle,), nodes, saving)] if is_telling else []
        explained = {node for one in found for node in one.nodes}
        yield from found
        yield Held((_NEEDED,), [node for node in refusals if node not in explained], 0)

    def _by_preferences(self, nodes: list[LiveNode]) -> Iterator[Held]:
        having = grouped(
            (one.owner, (one, node)) for node in nodes for one in node.pods if one.moves and one.has_preferences
        )
        if having and not self._fleet.policies[nodes[0].pool].pool.settings.ignores_preferences:
            widest = [pairs[0][0] for pairs in sorted(having.values(), key=len, reverse=True)]
            held = list(dict.fromkeys(node for pairs in having.values() for _, node in pairs))
            others = f" and {counted(len(widest) - 1, 'other workload')}" if widest[1:] else ""
            text = f"Karpenter keeps to the preferences of {widest[0].name}{others}"
            obstacle = Obstacle(Reason.NOTHING_CHEAPER, text, widest[0].owner, ("spec", *preference_of(widest[0])))
            yield Held((obstacle,), held, self._saving(held, (), Lift.PREFERENCES))

    def _by_pace(self, pool: str, nodes: list[LiveNode]) -> Iterator[Held]:
        policy = self._fleet.policies[pool]
        if len(nodes) > 1 and policy.most_at_once(self._fleet.totals[pool].capacity[NODES]) == 1:
            text = "has a budget of one node at a time, so several never make way for one"
            yield Held((policy.obstacle(Reason.BUDGET, text, budgets.PATH),), nodes, self._saving(nodes, (), Lift.PACE))


def preference_of(replica: Replica) -> KeyPath:
    """The first, in the pod's spec."""
    return next((one.path for one in replica.pod.constraints if not one.is_required), ("affinity", "nodeAffinity"))
