"""The answer of `karplint fit` as text, JSON or Markdown."""

from collections.abc import Iterator
from dataclasses import replace

from karplint.capacity import catalogue
from karplint.capacity.values import some_of
from karplint.clusters.pods.placements import Where
from karplint.karpenter import amounts
from karplint.karpenter.amounts import CPU, MEMORY, PODS, STORAGE
from karplint.planning import render_cost
from karplint.planning.bill.render import suggestion_lines, suggestions_as_markdown, total
from karplint.planning.bill.result import Total
from karplint.planning.fit import ClusterFit, NodeFit, PoolFit, WorkloadFit
from karplint.planning.scaling import Ceiling
from karplint.planning.waiting import PendingPod
from karplint.report import escape, full, markdown, verdict
from karplint.report.tables import Row, in_columns, markdown_table
from karplint.report.verdict import Gravity, Statement
from karplint.report.words import counted, dollars, in_namespace, upper_first
from karplint.system import grouped

_TYPE_HEADING = ("type", "price", "cpu", "memory", "storage", "pods")


def as_text(fits: list[ClusterFit], unread: list[str]) -> str:
    lines = []
    for heading, cluster in alike(fits):
        lines.append(heading)
        lines += [line for pool in cluster.pools for line in pool_lines(pool)]
        lines += [line for workload in cluster.workloads for line in workload_lines(workload)]
        lines += [f"  {pending_line(pod)}" for pod in cluster.pending_pods]
        lines += [f"  {_running(cluster.running)}"] if cluster.running else []
        if fleet := cluster.fleet:
            table = in_columns(render_cost.POOL_HEADING, list(map(render_cost.pool_row, fleet.pools)))
            lines.append(f"  fleet: {render_cost.total(fleet)}")
            lines += [f"      {line}" for line in (*table, *render_cost.remarks(fleet))]
        lines += [f"  {line}" for line in ceilings_lines(cluster.ceilings)]
        lines += ["", *suggestion_lines(cluster.suggestions)] if cluster.suggestions is not None else [""]
    lines += [f"not read: {source}" for source in unread]
    lines += [*bases(fits), closing(fits)]
    said = verdict.line(statements(fits))
    return (said and full.headline(said)) + "".join(escape.terminal(line) + "\n" for line in lines)


def statements(fits: list[ClusterFit]) -> list[Statement]:
    """Empty where only pools were asked for, or no workload is in sight."""
    fleets = [one.fleet for one in fits if one.fleet and one.fleet.nodes is not None]
    lost = dict.fromkeys(
        f"{one.kind} {one.name}" for fit in fits for one in fit.workloads if one.where is Where.NO_POOL
    )
    waiting = sum(one.replicas for fleet in fleets for one in fleet.pending if one.workload not in lost)
    pending = sum(1 + pod.alike for fit in fits for pod in fit.pending_pods)
    names = some_of(lost, "and") if len(lost) <= 2 else counted(len(lost), "workload")
    nodes, price = sum(one.nodes or 0 for one in fleets), sum(one.price_per_month or 0 for one in fleets)
    bound = "at most " * any(one.is_upper_bound for one in fleets)
    where = f" in {len(fleets)} clusters" * (len(fleets) > 1)
    best = max((one.saving for fit in fits for one in fit.suggestions or ()), default=0)
    candidates = [
        (pending, Gravity.FAULT, f"{counted(pending, 'pod')} {'is' if pending == 1 else 'are'} Pending."),
        (lost, Gravity.FAULT, f"No pool has a node for {names}."),
        (waiting, Gravity.FAULT, f"The pools have no room for {counted(waiting, 'replica')}."),
        (
            fleets,
            Gravity.COST,
            f"The workloads need {counted(nodes, 'node')}{where}, for {bound}{dollars(price)} a month.",
        ),
        *((True, Gravity.COST, f"Karpenter now runs {total(one.running)}.") for one in fits if one.running),
        (best, Gravity.COST, f"The best edit would save {dollars(best)} a month."),
    ]
    return [Statement(gravity, text) for holds, gravity, text in candidates if holds]


def alike(fits: list[ClusterFit]) -> Iterator[tuple[str, ClusterFit]]:
    """Equal clusters once, each with its heading."""
    for twins in grouped((repr(replace(one, name="")), one) for one in fits).values():
        release = f"Karpenter {twins[0].karpenter}" if twins[0].karpenter else "release assumed"
        names = ", ".join(one.name for one in twins)
        yield f"cluster {names} ({release})" if len(twins) == 1 else f"clusters {names}, each ({release})", twins[0]


def bases(fits: list[ClusterFit]) -> list[str]:
    return render_cost.bases([one.fleet for one in fits if one.fleet])


def pool_lines(pool: PoolFit) -> Iterator[str]:
    yield f"  NodePool {pool.name}: {'; '.join(filter(None, pool_cells(pool)))}"
    yield from (f"      {line}" for line in (*(f"note: {note}" for note in pool.notes), *_aligned(pool.types)))


def workload_lines(workload: WorkloadFit) -> Iterator[str]:
    yield f"  {workload_name(workload)}: {'; '.join(filter(None, workload_cells(workload)))}"
    yield from (f"      {line}" for line in (*_workload_details(workload), *_aligned(workload.types)))


def as_json(fits: list[ClusterFit], unread: list[str]) -> str:
    return escape.json_document({"clusters": fits, "unread": unread, "verdict": headline(fits)})


def headline(fits: list[ClusterFit]) -> str:
    return verdict.line(statements(fits)) or _totals(fits)


def as_markdown(fits: list[ClusterFit], unread: list[str]) -> str:
    lines = [escape.markdown(closing(fits)), ""]
    lines += [*(f"- Not read: {escape.markdown(source)}" for source in unread), *([""] if unread else [])]
    for heading, cluster in alike(fits):
        lines += [f"#### {escape.markdown(upper_first(heading))}", ""]
        pools = [(pool.name, *pool_cells(pool), "; ".join(pool.notes)) for pool in cluster.pools]
        lines += markdown_table(("NodePool", "Instance types", "Sizes", "Cheapest", "Notes"), pools)
        workloads = [(workload_name(found), *workload_cells(found)) for found in cluster.workloads]
        lines += markdown_table(("Workload", "Where", "Node"), workloads)
        detailed: list[tuple[str, list[str], list[NodeFit] | None]] = [
            (f"NodePool {pool.name}", [], pool.types) for pool in cluster.pools
        ]
        detailed += [(workload_name(found), list(_workload_details(found)), found.types) for found in cluster.workloads]
        for name, details, types in detailed:
            if details or types:
                lines += [f"**{escape.markdown(name)}**", "", *(f"- {escape.markdown(line)}" for line in details), ""]
                lines += markdown_table(_TYPE_HEADING, list(map(_type_row, types or ())))
        lines += [f"{escape.markdown(pending_line(pod))}\n" for pod in cluster.pending_pods]
        lines += [f"{escape.markdown(_running(cluster.running))}\n"] if cluster.running else []
        if fleet := cluster.fleet:
            lines += [f"**Fleet: {render_cost.total(fleet)}.**", ""]
            rows = list(map(render_cost.pool_row, fleet.pools))
            lines += markdown_table(("NodePool", "Nodes", "CPU", "Memory", "A month"), rows)
            lines += [f"{escape.markdown(remark)}\n" for remark in render_cost.remarks(fleet)]
        lines += [f"{escape.markdown(line.strip())}\n" for line in ceilings_lines(cluster.ceilings)]
        lines += suggestions_as_markdown(cluster.suggestions) if cluster.suggestions is not None else []
    return markdown.document(headline(fits), lines, assumptions=bases(fits))


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _running(running: Total) -> str:
    price = dollars(running.price_per_month)
    return f"running: {counted(running.nodes, 'node')}, {price} a month; karplint nodes says why"


def ceilings_lines(ceilings: list[Ceiling] | None) -> Iterator[str]:
    if ceilings is not None:
        yield "at the autoscalers' maximum:" if ceilings else "no workload in sight has an autoscaler"
    for one in ceilings or ():
        name = in_namespace(one.workload, one.namespace)
        yield f"    {name}: {one.replicas} of {counted(one.maximum, 'replica')}, up to {one.limit}"


def _totals(fits: list[ClusterFit]) -> str:
    if not fits:
        return "No NodePools were found."
    workloads = [workload for cluster in fits for workload in cluster.workloads]
    without = sum(workload.where is Where.NO_POOL for workload in workloads)
    pools = counted(sum(len(cluster.pools) for cluster in fits), "pool")
    return f"{pools}, {counted(len(workloads), 'workload')}" + (f", {without} with no pool." if without else ".")


def closing(fits: list[ClusterFit]) -> str:
    priced = " or ".join(dict.fromkeys(cluster.prices for cluster in fits))
    bought = "on demand, " if priced == catalogue.built_in().priced else ""
    return _totals(fits) + f" Prices are in US dollars an hour, {bought}in {priced}." * bool(fits)


def pool_cells(pool: PoolFit) -> Row:
    count = "instance types unknown" if pool.instance_types is None else counted(pool.instance_types, "instance type")
    if not pool.cpu or not pool.memory:
        return count, "", ""
    cores = " to ".join(dict.fromkeys(map(str, pool.cpu)))
    sizes = " to ".join(dict.fromkeys(amounts.show(MEMORY, size) for size in pool.memory))
    return count, f"{cores} CPUs, {sizes}", _cheapest(pool.cheapest)


def workload_name(workload: WorkloadFit) -> str:
    part = f" ({workload.part})" if workload.part else ""
    return f"{workload.kind} {workload.namespace}{'/' if workload.namespace else ''}{workload.name}{part}"


def pending_line(pod: PendingPod) -> str:
    others = f", like {counted(pod.alike, 'other')}" if pod.alike else ""
    return f"Pod {pod.namespace}{'/' if pod.namespace else ''}{pod.name} is Pending{others}: {pod.reason}"


def workload_cells(workload: WorkloadFit) -> Row:
    if workload.where is Where.STATIC_POOL:
        return f"the static pool {workload.pool}", ""
    if workload.where is Where.POOL:
        count = f", {counted(workload.instance_types, 'type')}" if workload.instance_types else ""
        return f"pool {workload.pool}{count}", _cheapest(workload.cheapest)
    if workload.where is Where.OTHER_NODES:
        return "other nodes", ""
    return "no pool" if workload.where is Where.NO_POOL else "not known", workload.reason


def _workload_details(workload: WorkloadFit) -> Iterator[str]:
    if workload.reasons is not None:
        requests = ", ".join(f"{amounts.show(name, amount)} {name}" for name, amount in workload.requests.items())
        yield f"requests: {requests or 'nothing'}"
        yield from (f"not on {pool}: {why}" for pool, why in workload.reasons.items())


def _cheapest(node: NodeFit | None) -> str:
    return f"cheapest {node.name} at {_price(node)}" if node else ""


def _price(node: NodeFit) -> str:
    return "-" if node.price is None else f"${node.price:.4f}"


def _type_row(node: NodeFit) -> Row:
    left = node.allocatable
    cells = (amounts.show(name, left[name]) if name in left else "-" for name in (CPU, MEMORY, STORAGE, PODS))
    return node.name, _price(node), *cells


def _aligned(nodes: list[NodeFit] | None) -> list[str]:
    return in_columns(_TYPE_HEADING, list(map(_type_row, nodes or ())))
