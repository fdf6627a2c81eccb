"""Plans new nodes for replicas, as Karpenter's scheduler does, and launches them."""

import heapq
import itertools
from typing import NamedTuple

from karplint.capacity.catalogue import TypeSet, rows_of
from karplint.capacity.claims import Claim, Demand
from karplint.capacity.pods import Attempt
from karplint.capacity.pools import NODES, Launcher
from karplint.capacity.prices import ON_DEMAND, SPOT
from karplint.capacity.scheduler import Match, Scheduler
from karplint.capacity.topology import Topology, TopologyGroup
from karplint.capacity.values import ANY_VALUE, NO_LABEL, Requirements, Values, one_of
from karplint.capacity.zones import Zones
from karplint.karpenter import amounts, labels, releases
from karplint.karpenter.amounts import CPU, MEMORY, UNBOUNDED, Amounts
from karplint.system import KarplintError

MOST_TRIALS = 3_000_000
# Passing over a node that is plainly full takes a small part of the time of trying it.
_GLANCES_IN_A_TRIAL = 50


class TooLargeError(KarplintError):
    """The fleet is past one of the two limits."""


class Try(NamedTuple):
    """One attempt for one demand, with all that is the same for each of its replicas."""

    demand: Demand
    matches: dict[Launcher, Match]
    required: Requirements
    groups: list[tuple[TopologyGroup, bool]]
    queue: list[tuple[int, int, Claim]]
    """The nodes that may take a replica: launched ones first, then the planned one with the fewest pods."""


class _Trial(NamedTuple):
    narrowed: Requirements
    types: TypeSet


class Planning:
    topology: Topology

    def __init__(self, scheduler: Scheduler, static: Scheduler, zones: Zones, left: dict[Launcher, Amounts]) -> None:
        """`left` has what the limits of each pool leave for new nodes."""
        self._scheduler, self._static, self.zones, self._left = scheduler, static, zones, left
        self._release = scheduler.pools[0].release if scheduler.pools else releases.NEWEST
        self._scatters, self._has_room_for_all, self._trials = False, False, 0.0
        self.nodes: list[Claim] = []
        self.obstructions: dict[Demand, TopologyGroup] = {}
        """The constraint that last kept a replica from a new node."""
        self.at_limit: dict[Demand, Launcher] = {}
        """The pool whose limit last did."""
        self._by_pool: dict[Launcher, list[Claim]] = {pool: [] for pool in left}
        self._turns = itertools.count(1)

    def prepare(self, demand: Demand, attempt: Attempt) -> Try:
        pod, requests = demand.pod, dict(demand.pod.requests)
        matches = {one.pool: one for owner in (self._scheduler, self._static) for one in owner.matches(attempt.wish)}
        cpu, memory = (0, 0) if self._has_room_for_all else (requests.get(CPU, 0), requests.get(MEMORY, 0))
        queue = [
            _in_line(claim)
            for pool in matches
            for claim in self._by_pool[pool]
            if claim.most_cpu >= cpu and claim.most_memory >= memory
        ]
        heapq.heapify(queue)
        self._spend(1 + sum(len(self._by_pool[pool]) for pool in matches) / _GLANCES_IN_A_TRIAL)
        groups = self.topology.groups_for(demand, attempt.constraints)
        return Try(demand, matches, pod.required_in(attempt, self._release), groups, queue)

    def add_to_a_node(self, one: Try) -> bool:
        queue, for_later, trial = one.queue, [], None
        while queue and not isinstance(trial, _Trial):
            entry = heapq.heappop(queue)
            claim = entry[2]
            if entry != _in_line(claim):
                heapq.heappush(queue, _in_line(claim))
            elif isinstance(trial := self._trial(claim, one), _Trial):
                self._add(claim, one.demand, trial)
                for_later.append(claim)
            elif trial is not None and trial.may_relent:
                for_later.append(claim)
        for claim in for_later:
            heapq.heappush(queue, _in_line(claim))
        return isinstance(trial, _Trial)

    def add_a_node(self, one: Try, tries: list[Try]) -> bool:
        self.obstructions.pop(one.demand, None)
        self.at_limit.pop(one.demand, None)
        for pool, match in one.matches.items():
            if pool.is_static:
                continue
            for types in dict.fromkeys((match.types, 0 if match.may_use_unknown_types else match.types)):
                claim = Claim(pool, len(self.nodes), types)
                trial = self._trial(claim, one)
                if isinstance(trial, _Trial) and (within := self._within_limits(pool, trial)):
                    self._add(claim, one.demand, within)
                    self._enlist(claim)
                    for other in (other for other in tries if pool in other.matches):
                        heapq.heappush(other.queue, _in_line(claim))
                    return True
                if isinstance(trial, _Trial):
                    self.at_limit.setdefault(one.demand, pool)
                    break
                if trial:
                    self.obstructions.setdefault(one.demand, trial)
        return False

    def _trial(self, claim: Claim, one: Try) -> _Trial | TopologyGroup | None:
        """What the node becomes with one more replica. Or else the constraint that forbids it, if one does."""
        self._spend(1)
        pool, pod, match = claim.pool, one.demand.pod, one.matches[claim.pool]
        if pod.host_ports and any(port.clashes_with(other) for port in pod.host_ports for other in claim.host_ports):
            return None
        narrowed = match.narrowed | claim.narrowed
        for key, wanted in match.narrowed.items():
            if narrowed[key] != wanted:
                if not narrowed[key].agrees_with(wanted):
                    return None
                narrowed[key] = narrowed[key].common(wanted)
        types = claim.types & match.types
        if types and not self._has_room_for_all:
            owner = self._static if pool.is_static else self._scheduler
            if not (types := owner.with_room(pool, types, pod, claim.requests)) and claim.size:
                claim.note_how_full()
        if not types and (claim.types or not match.may_use_unknown_types):
            return None
        if not any(map(narrowed.get(labels.ZONE, ANY_VALUE).has, self.zones.of(pool))):
            return None
        planned = _Trial(narrowed, types)
        for group, selects_itself in one.groups:
            if not (constrained := _constrained(claim, planned, group, one.required, selects_itself)):
                return group
            planned = constrained
        is_too_few = types and pool.min_values and not claim.is_launched and pool.lacking_values(planned.types)
        return None if is_too_few else planned

    def spent_limit(self, demand: Demand) -> str:
        """For a demand that is `at_limit`: the resource of which its pool has the least left."""
        pool = self.at_limit[demand]
        return min(self._left[pool], key=lambda resource: self._left[pool][resource] / (pool.limits[resource] or 1))

    def _within_limits(self, pool: Launcher, trial: _Trial) -> _Trial | None:
        if not self._left[pool]:
            return trial
        if not trial.types:
            return trial if self._left[pool].get(NODES, 1) > 0 else None
        types = trial.types
        for resource, left in self._left[pool].items():
            types &= pool.within_limit(resource, left)
        return trial._replace(types=types) if types and not pool.lacking_values(types) else None

    def _add(self, claim: Claim, demand: Demand, trial: _Trial) -> None:
        claim.narrowed, claim.types = trial
        claim.requests = amounts.added(claim.requests, dict(demand.pod.requests))
        claim.host_ports += demand.pod.host_ports
        claim.pods[demand] += 1
        # Karpenter keeps its list sorted by size, so a node that grows comes first among its new equals.
        claim.size, claim.turn = claim.size + 1, next(self._turns) * (-1 if claim.size else 1)
        self.topology.record(claim, {demand: 1})

    def _enlist(self, claim: Claim) -> None:
        self.nodes.append(claim)
        self._by_pool[claim.pool].append(claim)
        self._charge(claim)

    def _charge(self, claim: Claim) -> None:
        """Until it is launched, a node counts against the limits as the largest type that it may become."""
        left = self._left[claim.pool]
        for resource in left:
            taken = 1 if resource == NODES else claim.pool.most_capacity(resource, claim.types)
            left[resource] -= taken if taken < UNBOUNDED else 0

    def launch(self, claim: Claim) -> None:
        """Gives a claim its cheapest type, in the first zone that is allowed."""
        pool, labels_now = claim.pool, claim.pool.requirements | claim.narrowed
        zones = list(filter(labels_now.get(labels.ZONE, ANY_VALUE).has, self.zones.of(pool)))
        zone = zones[claim.number % len(zones) if self._scatters or pool.is_static else 0]
        allowed = tuple(filter(labels_now.get(labels.CAPACITY_TYPE, ANY_VALUE).has, (SPOT, ON_DEMAND)))
        if claim.types:
            prices = pool.prices(allowed, zone)
            row = prices.cheapest(claim.types)
            claim.types = 1 << (next(rows_of(claim.types)) if row is None else row)
            claim.price = None if row is None else prices.of(row)
        of_its_type = pool.offer.type_labels if pool.offer and claim.types else ()
        claim.narrowed = {key: _one(values) for key, values in labels_now.items() if key not in of_its_type}
        claim.narrowed[labels.ZONE] = one_of(zone)
        claim.narrowed |= {labels.CAPACITY_TYPE: one_of(allowed[0])} if allowed else {}
        claim.is_launched = True
        if claim.types:
            claim.note_how_full()
        self._charge(claim)

    def _spend(self, trials: float) -> None:
        self._trials += trials
        if self._trials > MOST_TRIALS:
            raise TooLargeError(f"its pods take more than {MOST_TRIALS:,} trials to place")


def _constrained(
    claim: Claim, trial: _Trial, group: TopologyGroup, required: Requirements, selects_itself: bool
) -> _Trial | None:
    key, pool = group.key, claim.pool
    is_fixed = claim.is_launched or key == labels.HOSTNAME
    own = (claim.values(key) or NO_LABEL) if is_fixed else trial.narrowed.get(key) or pool.requirements.get(key)
    if own is None and not pool.may_give(key):
        own = NO_LABEL
    if own == NO_LABEL and group.is_inverse:
        return trial
    domains = group.allowed(required.get(key, ANY_VALUE), own or ANY_VALUE, selects_itself)
    if not domains.listed or is_fixed:
        return trial if domains.listed else None
    types = trial.types and trial.types & pool.matching({key: domains})
    return _Trial(trial.narrowed | {key: domains}, types) if types or not trial.types else None


def _in_line(claim: Claim) -> tuple[int, int, Claim]:
    return (-1, claim.number, claim) if claim.is_launched else (claim.size, claim.turn, claim)


def _one(values: Values) -> Values:
    return one_of(min(values.listed)) if len(values.listed) > 1 and not values.is_complement else values
