"""Finds the replicas that spread or affinity leaves without a node, whichever way the unknowns go."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from karplint.capacity import zones
from karplint.capacity.claims import Demand, RunningNode
from karplint.capacity.constraints import NO_PODS, Constraint, PodSelection, Relation
from karplint.capacity.packing import Binding, Packing
from karplint.capacity.planning import TooLargeError
from karplint.capacity.topology import Selected, TopologyGroup
from karplint.capacity.zones import Zones
from karplint.clusters.pods.intent import Intent
from karplint.clusters.pods.placements import Placements, Where
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.pods.zoning import Zoning, zoning_of
from karplint.karpenter import labels
from karplint.kube import untolerated

_PLAIN_KEYS = (labels.ZONE, labels.HOSTNAME)


class Shortfall(NamedTuple):
    workload: Workload
    intent: Intent
    pending: int
    replicas: int
    obstruction: TopologyGroup
    demand: Demand
    zones: Zones
    others: list[Workload]
    """The workloads whose pods count for the same constraints. Which one waits may depend on their order."""
    may_find_room: bool
    """Karpenter launches nothing for them, but kube-scheduler would put them on a running node that had room."""
    needs_a_node_of: str = ""
    """A pool that they cannot use. They wait only while it has a node, whose domain kube-scheduler then counts too."""


class Spreading:
    def __init__(self, placements: Placements) -> None:
        self._placements = placements
        self._workload_of: dict[Demand, Workload] = {}
        self._intents: dict[Workload, Intent] = {}
        self._holds: set[object] = set()
        self._in_sight: dict[PodSelection, bool] = {}
        self.too_large: list[tuple[Workload, TooLargeError]] = []

    def shortfalls(self) -> Iterator[Shortfall]:
        placements = self._placements
        placed = [(one.workload, intent) for one, intent in placements.meant_for_karpenter if one.where is Where.POOL]
        self._intents = {workload: intent for workload, intent in placed if self._is_known(workload)}
        pods = filter(None, (placements.of(workload).pod for workload in self._intents))
        is_asked = any(_may_leave_replicas(pod.constraints) for pod in pods)
        if not is_asked or not all(pool.is_settled for pool in placements.resources):
            return
        workloads = placements.workloads.values()
        self._workload_of = {demand: one for one in workloads for demand in placements.demands_of(one) if demand.count}
        for demands in self._linked():
            try:
                yield from self._shortfalls(demands)
            except TooLargeError as error:
                self.too_large.append((self._workload_of[demands[0]], error))

    @cached_property
    def zoning(self) -> Zoning:
        return zoning_of(self._placements, (demand.pod for demand in self._workload_of))

    def _is_known(self, workload: Workload) -> bool:
        is_a_copy = self._placements.workloads[workload.identity] is not workload
        return not is_a_copy and not workload.runs_to_completion

    @cached_property
    def _selected(self) -> Selected:
        return Selected(self._workload_of)

    def _linked(self) -> Iterator[list[Demand]]:
        """The sets of demands that count each other's pods. No other pod bears on whether those get nodes."""
        known = {demand: self._as_known(demand) for demand, one in self._workload_of.items() if one in self._intents}
        sets = {demand: [demand] for demand in known}
        first_of: dict[object, Demand] = {}
        for demand, constraints in known.items():
            for selection in (one.selection for one in constraints):
                others = [first_of[selection]] if selection in first_of else self._selected.by(selection)
                first_of.setdefault(selection, demand)
                for other in (other for other in others if other in sets and sets[other] is not sets[demand]):
                    smaller, larger = sorted((sets[other], sets[demand]), key=len)
                    larger += smaller
                    sets.update(dict.fromkeys(smaller, larger))
        for linked in {id(one): one for one in sets.values()}.values():
            if any(_may_leave_replicas(known[demand]) for demand in linked):
                kept = [Demand(one.name, one.pod._replace(constraints=known[one]), one.count) for one in linked]
                self._workload_of.update(zip(kept, (self._workload_of[one] for one in linked), strict=True))
                yield kept

    def _as_known(self, demand: Demand) -> tuple[Constraint, ...]:
        """The required constraints, less those that pods with no known place might satisfy."""
        return tuple(one for one in demand.pod.constraints if one.is_required and self._is_in_sight(one))

    def _is_in_sight(self, constraint: Constraint) -> bool:
        key = constraint.selection
        if key not in self._in_sight:
            selected = self._selected.by(key)
            daemons = self._placements.scheduler.daemon_pods
            is_a_daemon = any(key.takes(pod.namespace, dict(pod.labels)) for pod in daemons)
            self._in_sight[key] = (
                bool(selected) and not is_a_daemon and all(self._workload_of[one] in self._intents for one in selected)
            )
        return constraint.relation is Relation.ANTI_AFFINITY or self._in_sight[key]

    def _shortfalls(self, demands: list[Demand]) -> Iterator[Shortfall]:
        shape = self._shape(demands)
        if shape in self._holds:
            return
        if not Packing(self._placements.scheduler, demands, self._usual_zones, has_limits=False).pending:
            self._holds.add(shape)
            return
        fewest = self._fewest_pending(demands, Binding.WHERE_THERE_IS_ROOM)
        others = [] if fewest else list(self._nodes_of_barred_pools(demands))
        fewest = fewest or (self._fewest_pending(demands, Binding.WHERE_THERE_IS_ROOM, others) if others else None)
        if fewest is None or any(self._is_in_doubt(demand) for demand in demands):
            return
        whatever_the_room = self._fewest_pending(demands, Binding.WHATEVER_THE_ROOM, others)
        packing, used_zones = whatever_the_room or fewest
        linked = dict.fromkeys(self._workload_of[demand] for demand in demands)
        blocked = {self._workload_of[one]: one for one in packing.pending if one in packing.obstructions}
        for workload, demand in blocked.items():
            own = [one for one in demands if self._workload_of[one] is workload]
            yield Shortfall(
                workload,
                self._intents[workload],
                sum(packing.pending.get(one, 0) for one in own),
                sum(one.count for one in own),
                packing.obstructions[demand],
                demand,
                used_zones,
                [other for other in linked if other is not workload],
                may_find_room=whatever_the_room is None,
                needs_a_node_of=others[0].labels[labels.NODEPOOL] if others else "",
            )

    def _nodes_of_barred_pools(self, demands: list[Demand]) -> Iterator[RunningNode]:
        """One for each pool whose taint keeps the pods off, and that has one value of a label that they spread over."""
        keys = {one.key for demand in demands for one in demand.pod.constraints} - set(_PLAIN_KEYS)
        for pool in self._placements.scheduler.pools:
            own = {
                key: min(one.listed)
                for key, one in pool.requirements.items()
                if len(one.listed) == 1 and not one.is_complement
            }
            if keys & own.keys() and all(untolerated(pool.taints, demand.pod.tolerations) for demand in demands):
                yield RunningNode(own, tuple(pool.taints))

    def _shape(self, demands: list[Demand]) -> object:
        """Equal for workloads that spread alike. Over zones and nodes, the size of a pod makes no difference."""
        pod = demands[0].pod
        is_plain = all(one.key in _PLAIN_KEYS and one.relation is not Relation.AFFINITY for one in pod.constraints)
        if len(demands) > 1 or len(pod.alternatives) > 1 or not is_plain:
            return object()
        own = dict(pod.labels)
        asked = [(one._replace(selection=NO_PODS), one.selection.takes(pod.namespace, own)) for one in pod.constraints]
        pools = tuple(fit.pool for fit in self._placements.scheduler.every_fit(pod))
        on_zones = tuple(term for term in pod.required_terms if term.label == labels.ZONE)
        return pools, on_zones, pod.volume_terms, pod.tolerations, tuple(asked), demands[0].count

    def _is_in_doubt(self, demand: Demand) -> bool:
        """Whether nodes that are not modelled may take it, or zones go by their ids, which hide their names."""
        placements = self._placements
        names_ids = any(labels.ZONE_ID in pool.requirements for pool in placements.resources)
        names_ids |= any(term.label == labels.ZONE_ID for term in demand.pod.required_terms)
        return names_ids or bool(placements.doubt(demand.pod)) or any(placements.static_nodes.every_fit(demand.pod))

    def _fewest_pending(
        self, demands: list[Demand], binding: Binding, running: Sequence[RunningNode] = ()
    ) -> tuple[Packing, Zones] | None:
        """None if all get nodes under some choice of what is not known: the zones, EC2's picks, the pods' order."""
        results = []
        for choice in self._choices_of_zones():
            for order in (demands, demands[::-1])[: min(len(demands), 2)]:
                for scatters in (False, True):
                    packing = Packing(
                        self._placements.scheduler,
                        order,
                        choice,
                        running=running,
                        binding=binding,
                        has_limits=False,
                        scatters=scatters,
                    )
                    blocked = packing.pending.keys() & packing.obstructions.keys()
                    if not blocked or (choice is self._many_zones and _waits_for_more_zones(packing, blocked)):
                        return None
                    results.append((packing, choice))
        return min(results, key=lambda result: sum(result[0].pending.values()))

    def _choices_of_zones(self) -> Iterator[Zones]:
        yield self._usual_zones
        zoning = self.zoning
        if not zoning.source:
            yield zoning.with_at_least(1)
            yield self._many_zones
        names = self._usual_zones.names
        for turn in range(1, min(len(names), zones.MOST_IN_A_REGION)):
            yield Zones((*names[turn:], *names[:turn]), zoning.by_pool)

    @cached_property
    def _many_zones(self) -> Zones:
        """If pods still wait although one of them got such a zone, their number rests on how many there are."""
        return self.zoning.with_at_least(len(self.zoning.names) + zones.MOST_IN_A_REGION)

    @cached_property
    def _usual_zones(self) -> Zones:
        return self.zoning.with_at_least(zones.LEAST_ASSUMED)


def _may_leave_replicas(constraints: Sequence[Constraint]) -> bool:
    """A new node always satisfies a spread or an anti-affinity over nodes."""
    return any(
        one.is_required and (one.key != labels.HOSTNAME or one.relation is Relation.AFFINITY) for one in constraints
    )


def _waits_for_more_zones(packing: Packing, blocked: set[Demand]) -> bool:
    is_about_zones = any(packing.obstructions[one].key == labels.ZONE for one in blocked)
    return is_about_zones and any(zones.is_assumed(node.zone) for node in packing.nodes)
