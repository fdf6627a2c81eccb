"""Whether Karpenter removes some nodes, once nothing keeps it from trying: by their pods, and then by price."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from karplint.capacity.catalogue import TypeSet
from karplint.capacity.claims import Claim
from karplint.capacity.consolidation.fleet import LiveFleet
from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import Obstacle, Reason, pool_id
from karplint.capacity.consolidation.policy import POLICY
from karplint.capacity.consolidation.simulation import Lift, Simulation, Simulator
from karplint.capacity.pools import CLAIM
from karplint.capacity.prices import ON_DEMAND, SPOT
from karplint.capacity.values import ANY_VALUE, some_of
from karplint.karpenter import labels
from karplint.karpenter.disruption import LEAST_SPOT_TYPES
from karplint.system import grouped

SPOT_GATE = Obstacle(Reason.SPOT_TO_SPOT_OFF, "the feature gate spotToSpotConsolidation is off")
_REQUIREMENTS = (*CLAIM, "requirements")
_LEAST_BALANCE = 0.5


class Move(NamedTuple):
    """Some nodes go. The one claim of the simulation, if it has one, is launched."""

    simulation: Simulation

    @property
    def replacement(self) -> Claim | None:
        return next(iter(self.simulation.claims), None)

    @property
    def saving(self) -> float:
        """In US dollars an hour."""
        price = self.replacement.price if self.replacement else None
        return sum(node.per_hour for node in self.simulation.leaving) - (price.per_hour if price else 0)


def decide(
    simulator: Simulator,
    nodes: Sequence[LiveNode],
    lifted: Collection[Lift] = (),
    waiting: Mapping[Replica, int] | None = None,
) -> Move | Obstacle:
    """With `waiting`, the reason is Karpenter's own. Without, it may only be the first that turned up."""
    simulation = Simulation(simulator, nodes, waiting or {}, lifted, stops_early=waiting is None)
    claims = simulation.claims
    unplaced = [one for one, count in simulation.unplaced.items() if count > (waiting or {}).get(one, 0)]
    if unplaced and (waiting is not None or len(claims) < 2):
        return _no_place(simulation, unplaced)
    if len(claims) > 1:
        names = some_of(dict.fromkeys(one.name for claim in claims for one in claim.pods), "and")
        return Obstacle(Reason.NEEDS_SEVERAL_NODES, "its pods would need several new nodes", detail=f"for {names}")
    if claims and simulation.planning:
        if isinstance(types := _cheaper_types(simulator.fleet, nodes, claims[0], lifted), Obstacle):
            return types
        claims[0].types = types
        simulation.planning.launch(claims[0])
    move = Move(simulation)
    return move if Lift.BALANCE in lifted else _unbalanced(simulator.fleet, move) or move


def _no_place(simulation: Simulation, unplaced: list[Replica]) -> Obstacle:
    names = some_of(dict.fromkeys(one.name for one in unplaced), "and")
    at_limit = simulation.planning.at_limit if simulation.planning else {}
    if pool := next((at_limit[one] for one in unplaced if one in at_limit), None):
        text = f"the limits of NodePool {pool.name} leave no room for a new node"
        return Obstacle(Reason.PODS_DO_NOT_FIT, text, pool_id(pool.name), ("spec", "limits"), detail=f"for {names}")
    text = f"no other node and no pool takes {unplaced[0].name}"
    return Obstacle(Reason.PODS_DO_NOT_FIT, text, unplaced[0].owner, ("spec",))


def _cheaper_types(
    fleet: LiveFleet, nodes: Sequence[LiveNode], claim: Claim, lifted: Collection[Lift]
) -> TypeSet | Obstacle:
    pool = claim.pool
    if not claim.types or not all(node.price for node in nodes):
        return Obstacle(Reason.NOT_KNOWN, "its pods need a new node, and the price of one of the two is not known")
    allowed = pool.requirements | claim.narrowed
    capacity_type = SPOT if allowed.get(labels.CAPACITY_TYPE, ANY_VALUE).has(SPOT) else ON_DEMAND
    is_spot_for_spot = capacity_type == SPOT and all(node.capacity_type == SPOT for node in nodes)
    if is_spot_for_spot and not pool.settings.replaces_spot_with_spot and Lift.SPOT_GATE not in lifted:
        return SPOT_GATE
    # To Karpenter a reservation is as good as free.
    price = sum(node.per_hour for node in nodes if node.capacity_type != "reserved")
    zones = filter(allowed.get(labels.ZONE, ANY_VALUE).has, fleet.controller.zones.of(pool))
    tables = {pool.prices((capacity_type,), zone) for zone in zones}

    def cheaper_than(per_hour: float, types: TypeSet) -> TypeSet:
        for table in tables:
            types &= table.below(per_hour)
        return types

    types = cheaper_than(price, claim.types)
    if len(nodes) > 1 and pool.offer:
        # Otherwise it could only delete all of the nodes but one, at the price of replacing that one.
        rows = ((pool.offer.catalogue.row_of(node.instance_type), node) for node in nodes)
        same = [node.per_hour for row, node in rows if row is not None and types >> row & 1]
        types = cheaper_than(min(same), types) if same else types
    detail = f"for {some_of(dict.fromkeys(one.name for one in claim.pods), 'and')}"
    subject = pool_id(pool.name)
    if not types or pool.lacking_values(types):
        what = "too few cheaper types for its minValues" if types else "no cheaper type"
        return Obstacle(
            Reason.NOTHING_CHEAPER, f"NodePool {pool.name} has {what}", subject, _REQUIREMENTS, detail=detail
        )
    if (
        is_spot_for_spot
        and len(nodes) == 1
        and types.bit_count() < LEAST_SPOT_TYPES
        and Lift.SPOT_MINIMUM not in lifted
    ):
        text = f"NodePool {pool.name} has fewer than the {LEAST_SPOT_TYPES} cheaper types that spot for spot needs"
        return Obstacle(Reason.TOO_FEW_SPOT_TYPES, text, subject, _REQUIREMENTS, detail=f"it has {types.bit_count()}")
    return types


def _unbalanced(fleet: LiveFleet, move: Move) -> Obstacle | None:
    nodes = move.simulation.leaving
    for name, own in grouped((node.pool, node) for node in nodes).items():
        policy, totals = fleet.policies.get(name), fleet.totals[name]
        if policy and policy.is_balanced and totals.per_hour > 0:
            saving = move.saving * sum(node.per_hour for node in own) / (sum(node.per_hour for node in nodes) or 1)
            saved, disrupted = saving / totals.per_hour, sum(node.disruption for node in own) / totals.disruption
            if saved < _LEAST_BALANCE * disrupted - 1e-9:
                detail = f"it would save {saved:.1%} of the pool's price, and move {disrupted:.1%} of its pods"
                text = "is Balanced, and the saving is too small for the pods that would move"
                return policy.obstacle(Reason.SAVES_TOO_LITTLE, text, POLICY, detail=detail)
    return None
