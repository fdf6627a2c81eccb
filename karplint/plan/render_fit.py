"""The answer of `karplint fit` as text, JSON or Markdown."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from karplint.inventory.placements import Where
from karplint.karpenter.scheduling import amounts
from karplint.karpenter.scheduling.amounts import CPU, MEMORY, PODS, STORAGE
from karplint.plan.fit import ClusterFit, Node, PoolFit, WorkloadFit
from karplint.report import escape
from karplint.report.words import counted

_Row = tuple[str, ...]
_TYPE_HEADING = ("type", "price", "cpu", "memory", "storage", "pods")


def as_text(fits: list[ClusterFit], unread: list[str]) -> str:
    lines = []
    for cluster in fits:
        lines.append(f"cluster {_heading(cluster)}")
        for pool in cluster.pools:
            lines.append(f"  NodePool {pool.name}: {'; '.join(filter(None, _pool_cells(pool)))}")
            lines += [f"      {line}" for line in (*(f"note: {note}" for note in pool.notes), *_aligned(pool.types))]
        for workload in cluster.workloads:
            lines.append(f"  {_name(workload)}: {'; '.join(filter(None, _workload_cells(workload)))}")
            lines += [f"      {line}" for line in (*_workload_details(workload), *_aligned(workload.types))]
        lines.append("")
    lines += [f"not read: {source}" for source in unread]
    return "".join(escape.terminal(line) + "\n" for line in [*lines, _closing(fits)])


def as_json(fits: list[ClusterFit], unread: list[str]) -> str:
    return json.dumps({"clusters": list(map(asdict, fits)), "unread": unread}, indent=2) + "\n"


def as_markdown(fits: list[ClusterFit], unread: list[str]) -> str:
    lines = ["### karplint fit", "", _closing(fits), ""]
    lines += [*(f"- Not read: {escape.markdown(source)}" for source in unread), *([""] if unread else [])]
    for cluster in fits:
        lines += [f"#### {escape.markdown(_heading(cluster))}", ""]
        pools = [(pool.name, *_pool_cells(pool), "; ".join(pool.notes)) for pool in cluster.pools]
        lines += _table(("NodePool", "Instance types", "Sizes", "Cheapest", "Notes"), pools)
        workloads = [(_name(found), *_workload_cells(found)) for found in cluster.workloads]
        lines += _table(("Workload", "Where", "Node"), workloads)
        detailed: list[tuple[str, list[str], list[Node] | None]] = [
            (f"NodePool {pool.name}", [], pool.types) for pool in cluster.pools
        ]
        detailed += [(_name(found), list(_workload_details(found)), found.types) for found in cluster.workloads]
        for name, details, types in detailed:
            if details or types:
                lines += [f"**{escape.markdown(name)}**", "", *(f"- {escape.markdown(line)}" for line in details), ""]
                lines += _table(_TYPE_HEADING, list(map(_type_row, types or ())))
    return escape.markdown_document(lines)


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _heading(cluster: ClusterFit) -> str:
    return (
        f"{cluster.name} (Karpenter {cluster.karpenter})" if cluster.karpenter else f"{cluster.name} (release assumed)"
    )


def _closing(fits: list[ClusterFit]) -> str:
    if not fits:
        return "No NodePools were found."
    workloads = [workload for cluster in fits for workload in cluster.workloads]
    without = sum(workload.where is Where.NO_POOL for workload in workloads)
    pools = counted(sum(len(cluster.pools) for cluster in fits), "pool")
    totals = f"{pools}, {counted(len(workloads), 'workload')}" + (f", {without} with no pool" if without else "")
    return f"{totals}. Prices are in US dollars an hour, on demand, in {fits[0].prices}."


def _pool_cells(pool: PoolFit) -> _Row:
    count = "instance types unknown" if pool.instance_types is None else counted(pool.instance_types, "instance type")
    if not pool.cpu or not pool.memory:
        return count, "", ""
    cores = " to ".join(dict.fromkeys(map(str, pool.cpu)))
    sizes = " to ".join(dict.fromkeys(amounts.show(MEMORY, size) for size in pool.memory))
    return count, f"{cores} CPUs, {sizes}", _cheapest(pool.cheapest)


def _name(workload: WorkloadFit) -> str:
    return f"{workload.kind} {workload.namespace}{'/' if workload.namespace else ''}{workload.name}"


def _workload_cells(workload: WorkloadFit) -> _Row:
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


def _cheapest(node: Node | None) -> str:
    return f"cheapest {node.name} at {_price(node)}" if node else ""


def _price(node: Node) -> str:
    return "-" if node.price is None else f"${node.price:.4f}"


def _type_row(node: Node) -> _Row:
    left = node.allocatable
    cells = (amounts.show(name, left[name]) if name in left else "-" for name in (CPU, MEMORY, STORAGE, PODS))
    return node.name, _price(node), *cells


def _aligned(nodes: list[Node] | None) -> list[str]:
    rows = [_TYPE_HEADING, *map(_type_row, nodes)] if nodes else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _table(heading: _Row, rows: list[_Row]) -> list[str]:
    if not rows:
        return []
    lines = [f"| {' | '.join(map(escape.markdown, row))} |" for row in (heading, *rows)]
    return [lines[0], "|" + "---|" * len(heading), *lines[1:], ""]
