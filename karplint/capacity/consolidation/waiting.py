"""What time alone does to a fleet: timers run out, budgets open, and pending pods get nodes."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import Obstacle
from karplint.capacity.consolidation.settling import Settling, provision
from karplint.capacity.consolidation.simulation import Simulator
from karplint.capacity.prices import HOURS_A_MONTH
from karplint.system import grouped


class Held(NamedTuple):
    obstacles: tuple[Obstacle, ...]
    nodes: list[LiveNode]
    saving: float
    """In US dollars a month, once the obstacles are gone."""


class Settled:
    def __init__(
        self,
        simulator: Simulator,
        pending: Mapping[Replica, int],
        drifted: Collection[str] = (),
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        """Changes the simulator's fleet. The `drifted` nodes are replaced first."""
        self._simulator, self._progress, fleet = simulator, progress, simulator.fleet
        running, price = fleet.karpenters, fleet.per_hour
        provision(simulator, [node for node in running if node.is_deleting or node.name in drifted], {})
        self.refusals = Settling(simulator, fleet.karpenters, lambda _: False, progress=progress).refusals
        self.steps = list(self._as_obstacles_pass())
        """The nodes that go, by what they wait for."""
        price -= fleet.per_hour
        self.unplaced = provision(simulator, [], pending)
        price += fleet.per_hour
        if self.steps or pending:
            self.refusals = self._with_time(fleet.karpenters).refusals
        waited = {node for step in self.steps for node in step.nodes}
        at_once = [node for node in running if not fleet.has(node) and node not in waited]
        saving = (price - fleet.per_hour) * HOURS_A_MONTH - sum(step.saving for step in self.steps)
        self.steps.append(Held((), at_once, saving))

    def _with_time(self, nodes: list[LiveNode]) -> Settling:
        return Settling(self._simulator, nodes, lambda obstacle: obstacle.passes, progress=self._progress)

    def _as_obstacles_pass(self) -> Iterator[Held]:
        fleet = self._simulator.fleet
        for obstacles, nodes in grouped((tuple(fleet.obstacles(node)), node) for node in fleet.karpenters).items():
            if obstacles and all(obstacle.passes for obstacle in obstacles):
                price = fleet.per_hour
                self._with_time(nodes)
                yield Held(
                    obstacles, [one for one in nodes if not fleet.has(one)], (price - fleet.per_hour) * HOURS_A_MONTH
                )
