"""What Karpenter would do with each node right now, were it asked about that node alone."""

from collections import Counter
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from karplint.capacity.claims import Claim
from karplint.capacity.consolidation.decisions import Move, decide
from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import Obstacle, Reason
from karplint.capacity.consolidation.simulation import Lift, Simulation, Simulator


class Action(StrEnum):
    DELETE = "delete"
    REPLACE = "replace"
    STAYS = "stays"


class Verdict(NamedTuple):
    action: Action
    obstacles: list[Obstacle]
    """All of them. The first is the one that Karpenter meets."""
    replacement: Claim | None = None
    """For a node that stays: the one that it would get, if only its obstacles are in the way."""


_LIFTS = {Reason.SPOT_TO_SPOT_OFF: Lift.SPOT_GATE, Reason.TOO_FEW_SPOT_TYPES: Lift.SPOT_MINIMUM}


def verdicts(simulator: Simulator, pending: Mapping[Replica, int]) -> Iterator[tuple[LiveNode, Verdict]]:
    fleet = simulator.fleet
    waiting = Counter(pending)
    for node in (node for node in fleet.nodes.values() if node.is_deleting):
        waiting.update({replica: count for replica, count in node.pods.items() if replica.moves})
    # A pod that fits nowhere changes no verdict, and need not be tried again for each node.
    waiting -= Counter(Simulation(simulator, [], waiting).unplaced)
    if fleet.weighs_disruption:
        timed = ((node, fleet.policies.get(node.pool)) for node in fleet.karpenters)
        simulator.closed = sum(fleet.room.bits[node] for node, policy in timed if policy and policy.time_left(node))
    for node in fleet.nodes.values():
        yield node, _verdict(simulator, node, waiting)
    simulator.closed = 0


def _verdict(simulator: Simulator, node: LiveNode, waiting: Mapping[Replica, int]) -> Verdict:
    if node.is_deleting:
        return Verdict(Action.DELETE, [])
    obstacles = simulator.fleet.obstacles(node)
    if simulator.fleet.is_empty(node) or not node.is_karpenters or node.pool not in simulator.fleet.policies:
        return Verdict(Action.STAYS if obstacles else Action.DELETE, obstacles)
    lifted: list[Lift] = []
    while not isinstance(outcome := decide(simulator, [node], lifted, waiting), Move):
        obstacles.append(outcome)
        if outcome.reason not in _LIFTS:
            return Verdict(Action.STAYS, obstacles)
        lifted.append(_LIFTS[outcome.reason])
    action = Action.STAYS if obstacles else Action.REPLACE if outcome.replacement else Action.DELETE
    return Verdict(action, obstacles, outcome.replacement)
