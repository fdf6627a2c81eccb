"""Puts every replica on a node as Karpenter does: in rounds, each of which plans nodes and then launches them."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from karplint.capacity.claims import Claim, Demand, NodeSite, RunningNode, price_per_month
from karplint.capacity.planning import Planning, TooLargeError, Try
from karplint.capacity.pods import Attempt
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.topology import Selected, Topology
from karplint.capacity.zones import Zones
from karplint.karpenter import releases

MOST_PODS = 200_000


class Binding(Enum):
    """What kube-scheduler does with the pods that Karpenter gives up on. It knows only the domains that have nodes."""

    NOTHING = auto()
    WHERE_THERE_IS_ROOM = auto()
    WHATEVER_THE_ROOM = auto()


class Packing(Planning):
    def __init__(
        self,
        scheduler: Scheduler,
        demands: Sequence[Demand],
        zones: Zones,
        static: Scheduler | None = None,
        running: Sequence[RunningNode] = (),
        binding: Binding = Binding.NOTHING,
        has_limits: bool = True,
        scatters: bool = False,
    ) -> None:
        """`static` has the static pools, whose nodes are there from the start.

        EC2 chooses among the zones that a node may have. With `scatters`, it is taken to choose each in turn.
        """
        static = static or Scheduler(())
        left = {pool: dict(pool.limits if has_limits else {}) for pool in (*scheduler.pools, *static.pools)}
        super().__init__(scheduler, static, zones, left)
        self._scatters, self._running = scatters, running
        if sum(one.count for one in demands) + sum(pool.replicas for pool in static.pools) > MOST_PODS:
            raise TooLargeError(f"there are more than {MOST_PODS:,} pods")
        self.pending = {demand: demand.count for demand in sorted(demands, key=Demand.largest_first) if demand.count}
        self._everyone = [*self.pending, *dict.fromkeys(demand for node in running for demand in node.pods)]
        self._selected = Selected(self._everyone)
        self._launch_static_nodes()
        while self._round() or (binding is not Binding.NOTHING and self._bind(binding)):
            pass

    def use_of(self, nodes: Sequence[Claim], resource: str) -> float:
        """For launched nodes of one pool: the share of what they leave to pods that pods and daemons request."""
        pool = nodes[0].pool
        overheads = (self._static if pool.is_static else self._scheduler).overheads[pool]
        daemons = (next(one.requests for one in overheads if one.types & node.types) for node in nodes)
        taken = sum(requests.get(resource, 0) for requests in (*daemons, *(node.requests for node in nodes)))
        return taken / max(sum(pool.most_allocatable(resource, node.types) for node in nodes), 1)

    @property
    def per_month(self) -> float:
        """Of the nodes that have a price."""
        return price_per_month(self.nodes)

    def _round(self) -> bool:
        """Whether it placed any pod."""
        if not self.pending:
            return False
        first_new, left_before = len(self.nodes), {pool: dict(left) for pool, left in self._left.items()}
        self._count_pods(from_pools=True)
        has_placed = False
        # A pod that failed is tried again for as long as others get placed, as those may be what it waits for.
        while sum(self._place(one, self._scheduler.attempts(one.pod), may_launch=True) for one in list(self.pending)):
            has_placed = True
        self._left = left_before
        for claim in self.nodes[first_new:]:
            self.launch(claim)
        return has_placed

    def _bind(self, binding: Binding) -> bool:
        if not self.pending:
            return False
        self._count_pods(from_pools=False)
        self._has_room_for_all = binding is Binding.WHATEVER_THE_ROOM
        placed = sum(self._place(one, one.pod.least_attempts(), may_launch=False) for one in list(self.pending))
        self._has_room_for_all = False
        return placed > 0

    def _count_pods(self, from_pools: bool) -> None:
        has_policies = not from_pools or self._release in releases.HONOURS_SPREAD_POLICIES
        self.topology = Topology(self.pending, self._everyone, self._selected, has_policies)
        every_node: list[NodeSite] = [*self._running, *self.nodes]
        if from_pools:
            self.topology.add_domains_of_pools(self._scheduler.pools, self.zones)
        beside_pools: list[NodeSite] = [*self._running, *(node for node in self.nodes if node.pool.is_static)]
        counted = beside_pools if from_pools else every_node
        self._spend((len(self._everyone) + len(self.nodes) + len(counted) * len(self.pending)) / 5)
        self.topology.add_domains_of_nodes(counted)
        for node in every_node:
            self.topology.record(node, node.pods)

    def _place(self, demand: Demand, attempts: Iterator[Attempt], may_launch: bool) -> int:
        """Places replicas until one fails, as all the others would then fail too. Returns how many it placed."""
        tries: list[Try] = []
        waiting, index = self.pending[demand], 0
        while self.pending[demand]:
            if index == len(tries):
                if (attempt := next(attempts, None)) is None:
                    break
                tries.append(self.prepare(demand, attempt))
            if self.add_to_a_node(tries[index]) or (may_launch and self.add_a_node(tries[index], tries)):
                self.pending[demand], index = self.pending[demand] - 1, 0
            else:
                index += 1
        return waiting - (self.pending[demand] or self.pending.pop(demand))

    def _launch_static_nodes(self) -> None:
        for pool in (pool for pool in self._static.pools if self.zones.of(pool)):
            for _ in range(pool.replicas if pool.launchable or pool.may_launch_unknown_types else 0):
                self._enlist(Claim(pool, len(self.nodes), pool.launchable))
                self.launch(self.nodes[-1])
