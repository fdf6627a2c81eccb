"""Works out the bill of a live export."""

import itertools
from collections.abc import Callable

from karplint.capacity import catalogue
from karplint.capacity.consolidation.decisions import SPOT_GATE
from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.consolidation.obstacles import Obstacle, full_name
from karplint.capacity.consolidation.verdicts import Verdict, verdicts
from karplint.capacity.consolidation.waiting import Held, Settled
from karplint.capacity.planning import TooLargeError
from karplint.capacity.values import some_of
from karplint.clusters.pods.running_fleet import RunningFleet
from karplint.karpenter import feature_gates, labels
from karplint.karpenter.amounts import CPU, MEMORY
from karplint.kube import entries, spell
from karplint.model import Position
from karplint.planning.bill import suggestions, totals
from karplint.planning.bill.causes import Causes
from karplint.planning.bill.result import Bill, Cause, Hindrance, NodeReport, Tenant, Total
from karplint.planning.circumstances import release_of
from karplint.report.words import counted

_GPUS = [name for name in catalogue.DEVICES if name.endswith("/gpu")]


def explain(running: RunningFleet, suggests: bool, progress: Callable[[str], None]) -> Bill:
    export, nodes = running.export, list(running.export.nodes.values())
    others = totals.total_of([node for node in nodes if not node.is_karpenters])
    at = export.latest_time.strftime("%Y-%m-%dT%H:%M:%SZ") if export.latest_time else None
    bill = Bill(running.in_git.name, release_of(running.live), at, totals.running_total(running), others)
    bill.unknown = list(running.unknowns())
    if unpriced := sorted(
        {node.instance_type or "unlabelled" for node in nodes if not node.price and node.is_karpenters}
    ):
        bill.unknown.append(f"no price is known for {some_of(unpriced, 'and')} nodes, so they count as $0")
    bill.basis = f"Nodes alone, {totals.price_basis([node.price for node in nodes if node.price], running.settings)}."
    if totals.can_settle(running):
        _Explanation(running, bill, progress).add(suggests)
    else:
        bill.nodes = [_node(node, "Pod" in export.by_kind) for node in nodes]
    return bill


class _Explanation:
    def __init__(self, running: RunningFleet, bill: Bill, progress: Callable[[str], None]) -> None:
        self._running, self._bill, self._progress = running, bill, progress
        self._places: dict[Obstacle, tuple[str, int]] = {}

    def add(self, suggests: bool) -> None:
        running, bill, simulator = self._running, self._bill, self._running.simulator()
        for node, verdict in verdicts(simulator, running.export.pending):
            self._progress(f"trying node {len(bill.nodes) + 1} of {len(running.export.nodes)}")
            bill.nodes.append(self._with_verdict(_node(node, has_pods=True), verdict))
        settled = Settled(
            simulator,
            running.export.pending,
            progress=lambda: self._progress(f"consolidating: {len(simulator.fleet.nodes)} nodes"),
        )
        steps = itertools.count(1)
        causes = Causes(simulator, settled.refusals, lambda: self._progress(f"lifting obstacles: trial {next(steps)}"))
        for report in bill.nodes:
            report.goes_in_the_end = report.name not in simulator.fleet.nodes
        bill.settled = totals.total_of(simulator.fleet.karpenters)
        found = [self._cause(held, held in settled.steps) for held in (*settled.steps, *causes.found) if held.nodes]
        bill.causes = sorted(found, key=lambda cause: (-cause.saving, -cause.price_per_month, cause.text))
        if pending := sum(running.export.pending.values()) - sum(settled.unplaced.values()):
            bill.basis += f" Settled and packed afresh, they also hold {counted(pending, 'pod')} that are Pending."
        self._add_repacked()
        if suggests:
            bill.suggestions = suggestions.for_running_nodes(running, simulator.fleet, self._progress)

    def _add_repacked(self) -> None:
        self._progress("packing afresh")
        try:
            packing = totals.repacked(self._running)
        except TooLargeError as error:
            self._bill.unknown.append(f"the pods were not packed afresh: {error}")
            return
        self._bill.repacked = Total(len(packing.nodes), round(packing.per_month, 2))
        if packing.pending:
            names = some_of(dict.fromkeys(demand.name for demand in packing.pending), "and")
            count = counted(sum(packing.pending.values()), "pod")
            self._bill.unknown.append(f"packed afresh, no pool has a node for {count}, of {names}")

    def _with_verdict(self, report: NodeReport, verdict: Verdict) -> NodeReport:
        report.action = verdict.action
        report.replacement = verdict.replacement.instance_type if verdict.replacement else None
        report.obstacles = [self._hindrance(obstacle, in_detail=True) for obstacle in verdict.obstacles]
        report.reason = report.obstacles[0].reason if report.obstacles else None
        return report

    def _cause(self, held: Held, is_in_settled: bool) -> Cause:
        text = "; and ".join(obstacle.text for obstacle in held.obstacles) or "Karpenter is about to consolidate them"
        if all(any(node.allocatable.get(gpu) and not node.use(gpu) for gpu in _GPUS) for node in held.nodes):
            types = some_of(sorted({node.instance_type for node in held.nodes}), "and")
            text += f"; no pod uses a GPU of the {types}"
        price, names = totals.total_of(held.nodes).price_per_month, [node.name for node in held.nodes]
        hindrances = [self._hindrance(obstacle, in_detail=False) for obstacle in held.obstacles]
        return Cause(text, round(held.saving, 2), price, names, hindrances, is_in_settled)

    def _hindrance(self, obstacle: Obstacle, in_detail: bool) -> Hindrance:
        if obstacle not in self._places:
            self._places[obstacle] = suggestions.file_and_line(self._position(obstacle))
        text = f"{obstacle.text} ({obstacle.detail})" if in_detail and obstacle.detail else obstacle.text
        subject = full_name(obstacle.subject) if obstacle.subject else ""
        field = spell(obstacle.path) if obstacle.path else ""
        return Hindrance(obstacle.reason, text, subject, field, *self._places[obstacle], obstacle.passes)

    def _position(self, obstacle: Obstacle) -> Position | None:
        install = self._running.in_git.own_install
        if obstacle == SPOT_GATE and install:
            listed = entries(install.manifest.obj, *install.container_path, "env")
            gates = ((*path, "value") for path, one in listed if one.get("name") == feature_gates.VARIABLE)
            return install.manifest.locate(next(gates, install.path))
        return self._running.locate(obstacle.subject, obstacle.path) if obstacle.subject else None


def _node(node: LiveNode, has_pods: bool) -> NodeReport:
    cpu, memory = (round(node.use(resource), 3) if has_pods else None for resource in (CPU, MEMORY))
    price, zone = round(node.per_month, 2) if node.price else None, node.labels.get(labels.ZONE, "")
    report = NodeReport(node.name, node.pool, node.instance_type, node.capacity_type, zone, price, cpu, memory, None)
    report.tenants = [_tenant(node, replica, count) for replica, count in node.pods.items()]
    return report


def _tenant(node: LiveNode, replica: Replica, count: int) -> Tenant:
    sizes = node.allocatable
    share = max((amount / sizes[name] for name, amount in replica.pod.requests if sizes.get(name)), default=0)
    return Tenant(f"{replica.owner.kind} {replica.owner.name}", replica.owner.namespace, count, round(share * count, 4))
