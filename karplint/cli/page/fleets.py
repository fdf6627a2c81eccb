"""The page of `fit` and `nodes`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from karplint.cli.page import boxes, document
from karplint.planning import render_cost, render_fit
from karplint.planning.bill import render
from karplint.planning.bill.result import Bill, Cause, NodeReport, Suggestion, Tenant
from karplint.planning.fit import ClusterFit
from karplint.report import escape
from karplint.report.verdict import Gravity, Statement, sentence
from karplint.report.words import counted, dollars, in_namespace
from karplint.system import grouped

_MOST_BARS, _MOST_OF_A_NODE = 8, 8
_LONGEST_TEXT = 300
_WHY_IT_IS_PACKED = "Its pool launches it for the pods below, as the cheapest type that holds them."
_ON_PARTS = "A workload pays for the part of each node that it requests, by the resource of which it takes the most."


class Bar(NamedTuple):
    label: str
    amount: float
    nodes: list[int]
    remark: str = ""


class Fleet(NamedTuple):
    pools: list[tuple[str, float, list[boxes.Box]]]
    """Each with its price."""
    breakdowns: list[tuple[str, list[Bar]]]
    suggestions: list[Suggestion] | None
    details: dict[str, Any]
    """What the script shows of a chosen node."""
    is_running: bool
    held: set[int]
    """The nodes of the causes."""


def of_bill(bill: Bill, unread: Sequence[str]) -> str:
    index = {node.name: at for at, node in enumerate(bill.nodes)}
    causes = [_of_cause(cause, index) for cause in bill.causes if cause.saving and not cause.is_in_settled]
    return document.render(
        "bill.html",
        "Why the fleet costs this much",
        [Statement(Gravity.COST, text) for text in render.statements(bill)],
        [render.closing(bill), _ON_PARTS],
        totals=render.totals(bill),
        doubts=[*bill.unknown, *(f"not read: {source}" for source in unread)],
        fleet=_fleet(
            bill.nodes, ("What lifting each cause would save", _most(causes, "cause")), bill.suggestions, True
        ),
    )


def of_fit(
    fits: list[ClusterFit], nodes: dict[str, list[NodeReport]], unread: Sequence[str], notes: Sequence[str]
) -> str:
    """`nodes` are by the name of their cluster."""

    def fleet_of(fit: ClusterFit) -> Fleet | None:
        own = nodes[fit.name]
        bars = _shared_out(own, lambda tenant: tenant.workload, "workload")
        return _fleet(own, ("Cost by workload", bars), fit.suggestions, False) if own else None

    remarks = [note for fit in fits if fit.fleet for note in fit.fleet.notes]
    return document.render(
        "fit.html",
        "The nodes that the workloads need",
        render_fit.statements(fits) or [Statement(Gravity.CALM, render_fit.headline(fits))],
        [
            *render_fit.bases(fits),
            *[_ON_PARTS] * any(nodes.values()),
            *remarks,
            render_fit.closing(fits),
            *notes,
        ],
        doubts=[f"not read: {source}" for source in unread],
        clusters=[(heading, fit, fleet_of(fit)) for heading, fit in render_fit.alike(fits)],
        words=render_fit,
        cost=render_cost,
    )


def _fleet(
    nodes: list[NodeReport], causes: tuple[str, list[Bar]], suggestions: list[Suggestion] | None, is_running: bool
) -> Fleet:
    by_pool = grouped((box.node.pool, box) for box in sorted(boxes.boxes_of(nodes), key=lambda box: -box.side))
    pools = [(name, sum(box.node.price_per_month or 0 for box in listed), listed) for name, listed in by_pool.items()]
    pools.sort(key=lambda pool: (not pool[0], -pool[1]))
    of_pools = [Bar(name, price, [box.at for box in listed]) for name, price, listed in pools if name]
    of_namespaces = _shared_out(nodes, lambda tenant: tenant.namespace or "no namespace", "namespace")
    breakdowns = [causes, ("Cost by pool", _most(of_pools, "pool")), ("Cost by namespace", of_namespaces)]
    held = {at for bar in causes[1] for at in bar.nodes if is_running}
    return Fleet(pools, breakdowns, suggestions, _details(nodes, is_running), is_running, held)


def _of_cause(cause: Cause, index: dict[str, int]) -> Bar:
    places = dict.fromkeys(f"{one.file}:{one.line}" for one in cause.hindrances if one.file)
    nodes = [index[name] for name in cause.nodes if name in index]
    return Bar(sentence(cause.text)[:-1], cause.saving, nodes, ", ".join([counted(len(cause.nodes), "node"), *places]))


def _shared_out(nodes: list[NodeReport], name_of: Callable[[Tenant], str], noun: str) -> list[Bar]:
    """Empty without pods in sight. The last bar has what no workload requests."""
    amounts, holders, rest = Counter[str](), dict[str, dict[int, None]](), 0.0
    for at, node in enumerate(nodes):
        price = (node.price_per_month or 0) if node.pool else 0
        for tenant, part in zip(node.tenants, boxes.parts_of(node), strict=True) if price else ():
            amounts[name_of(tenant)] += round(price * part * 100)
            holders.setdefault(name_of(tenant), {})[at] = None
        rest += price * (1 - sum(boxes.parts_of(node)))
    bars = _most([Bar(name, cents / 100, list(holders[name])) for name, cents in amounts.most_common()], noun)
    return bars and [*bars, Bar("Requested by no workload", rest, [])]


def _most(bars: list[Bar], noun: str) -> list[Bar]:
    if len(rest := bars[_MOST_BARS:]) < 2:
        return bars
    nodes = sorted({at for bar in rest for at in bar.nodes})
    return [*bars[:_MOST_BARS], Bar(counted(len(rest), f"more {noun}"), sum(bar.amount for bar in rest), nodes)]


def _details(nodes: list[NodeReport], is_running: bool) -> dict[str, Any]:
    """Most texts hold for many nodes, so each is listed once, and a node has their numbers."""
    numbers: dict[str, int] = {}

    def numbered(texts: Iterable[str]) -> list[int]:
        return [numbers.setdefault(text, len(numbers)) for text in texts]

    def first(texts: list[str]) -> list[int]:
        more = len(texts) - _MOST_OF_A_NODE
        return numbered([*texts[:_MOST_OF_A_NODE], *[f"and {more} more"] * (more > 0)])

    listed = []
    for node in nodes:
        price = "price not known" if node.price_per_month is None else f"{dollars(node.price_per_month)} a month"
        facts = ", ".join(filter(None, (node.type, node.capacity_type, node.zone, price)))
        use = (
            ""
            if node.cpu_use is None
            else f"{node.cpu_use:.0%} of its CPU and {node.memory_use:.0%} of its memory are requested."
        )
        outcome = render.outcome(node)
        why = sentence(f"it {outcome}" if outcome.startswith("stays") else outcome) if is_running else _WHY_IT_IS_PACKED
        obstacles = [
            sentence(one.text)[:-1] + (f" ({one.file}:{one.line})" if one.file else "") for one in node.obstacles
        ]
        tenants = [_of_tenant(one) for one in sorted(node.tenants, key=lambda one: -one.share)]
        listed.append([*numbered([node.name, node.pool, facts, use, why]), first(obstacles), first(tenants)])
    return {"texts": [escape.visible(text)[:_LONGEST_TEXT] for text in numbers], "nodes": listed}


def _of_tenant(tenant: Tenant) -> str:
    return f"{in_namespace(tenant.workload, tenant.namespace)}: {counted(tenant.pods, 'pod')}, {tenant.share:.0%}"
