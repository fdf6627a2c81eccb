"""`karplint.consolidation`, which takes plain objects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from karplint.capacity.api import Objects, zones_for
from karplint.capacity.consolidation.export import Export
from karplint.capacity.consolidation.fleet import Controller, LiveFleet
from karplint.capacity.consolidation.simulation import Simulator
from karplint.capacity.consolidation.verdicts import Action, verdicts
from karplint.capacity.consolidation.waiting import Settled
from karplint.capacity.prices import USUAL_SPOT_SHARE
from karplint.capacity.settings import Settings
from karplint.karpenter import Release
from karplint.kube import Object
from karplint.kube.live import time_in
from karplint.system import KarplintError


@dataclass(frozen=True)
class Consolidated:
    action: str
    reason: str | None
    """Karpenter's first reason for which the node stays."""
    replacement: str | None
    """The cheapest instance type that may replace the node."""
    obstacles: list[str]
    """Every reason, in words."""
    goes_in_the_end: bool
    """Whether the node is gone once consolidation has settled, which also removes several nodes at once."""


def consolidation(
    objects: Iterable[Object],
    release: Release,
    values: Mapping[str, Any] | None,
    now: datetime | str | None,
    spot_share: float | None,
    zone_names: Iterable[str] | None,
) -> dict[str, Consolidated]:
    if spot_share is not None and (type(spot_share) not in (int, float) or not 0 < spot_share <= 1):
        raise KarplintError("spot_share must be a number above 0 and at most 1")
    settings = Settings.of_chart_values(values or {})._replace(spot_share=spot_share or USUAL_SPOT_SHARE)
    cluster = Objects(objects, release, settings, needs_classes=False)
    pools = [*cluster.scheduler.pools, *cluster.static.pools]
    export = Export(cluster.all, pools, release, settings, _time(now))
    zones = zones_for(zone_names, pools, (one.pod for node in export.nodes.values() for one in node.pods), export.zones)
    controller = Controller(pools, list(export.daemons.values()), zones, release, export.now, export.not_ready)
    simulator = Simulator(LiveFleet(controller, export.nodes.values(), export.pending))
    found, fleet = list(verdicts(simulator, export.pending)), simulator.fleet
    Settled(simulator, export.pending)
    return {
        node.name: Consolidated(
            action.value,
            obstacles[0].reason.value if obstacles else None,
            claim.instance_type if claim and action is Action.REPLACE else None,
            [obstacle.text for obstacle in obstacles],
            node.name not in fleet.nodes,
        )
        for node, (action, obstacles, claim) in found
    }


def _time(given: datetime | str | None) -> datetime | None:
    time = time_in(given.replace(tzinfo=UTC) if isinstance(given, datetime) and not given.tzinfo else given)
    if given is not None and time is None:
        raise KarplintError(f"now must be a time such as 2026-07-15T12:00:00Z, not {given!r}")
    return time
