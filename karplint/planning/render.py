"""A plan as text, JSON or Markdown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import NamedTuple

from karplint.capacity.values import some_of
from karplint.change import values
from karplint.change.effect import Effect
from karplint.planning import render_cost, render_objects
from karplint.planning.capacity import Move
from karplint.planning.result import Action, ClusterPlan, Plan, PoolPlan
from karplint.report import escape
from karplint.report.words import counted
from karplint.system import grouped

_MOST_NODES_NAMED = 20


class _Words(NamedTuple):
    sign: str
    verdict: str
    of_one: str
    """Follows "1 pool"."""
    of_many: str


_WORDS = {
    Action.CREATED: _Words("+", "created", "is created", "are created"),
    Action.UNCHANGED: _Words(" ", "unchanged", "is unchanged", "are unchanged"),
    Action.CHANGED: _Words(
        "~", "changed without replacing nodes", "changes but keeps its nodes", "change but keep their nodes"
    ),
    Action.MAY_REPLACE: _Words("?", "may replace nodes", "may replace nodes", "may replace nodes"),
    Action.REPLACES_ALL: _Words("!", "replaces all nodes", "replaces all of its nodes", "replace all of their nodes"),
    Action.ORPHANED: _Words("o", "leaves Git, but stays in the cluster", "is orphaned", "are orphaned"),
    Action.DELETED: _Words("-", "deleted", "is deleted", "are deleted"),
    Action.UNKNOWN: _Words("x", "not planned", "could not be planned", "could not be planned"),
}


class _Row(NamedTuple):
    pool: PoolPlan
    details: list[str]


class _Section(NamedTuple):
    """What happens in one cluster, or alike in several."""

    heading: str
    rows: list[_Row]
    unchanged: str
    """How many pools need no row."""
    workloads: list[Move]
    notes: list[str]


def as_text(plan: Plan) -> str:
    return "".join(escape.terminal(line) + "\n" for line in as_lines(plan))


def as_lines(plan: Plan) -> list[str]:
    lines = []
    for section in _sections(plan.clusters):
        lines.append(section.heading)
        for pool, details in section.rows:
            lines.append(f"  {_WORDS[pool.action].sign} NodePool {pool.name}: {_verdict(pool)}")
            lines += [f"      {detail}" for detail in details]
        lines += [f"    {section.unchanged}"] if section.unchanged else []
        lines += [f"  {'!' if move.stranded else '>'} {_moved(move)}" for move in section.workloads]
        lines += [*(f"  note: {note}" for note in section.notes), ""]
    lines += render_objects.text_lines(plan.objects)
    for title, details in _fleets(plan):
        lines += [title, *(f"      {detail}" for detail in details), ""]
    lines += [f"not read: {source}" for source in plan.unread]
    lines += [f"not accounted for: {account.file}: {account.reason}" for account in plan.unknown_files]
    return [*lines, f"Plan: {_headline(plan)}"]


def verdict_and_details(pool: PoolPlan) -> tuple[str, list[str]]:
    return _verdict(pool), list(_details((pool,)))


def as_json(plan: Plan) -> str:
    counts = Counter(pool.action for pool in plan.pools)
    return escape.json_document(asdict(plan) | {"summary": {action: counts[action] for action in Action}})


def as_markdown(plan: Plan) -> str:
    return escape.markdown_document(markdown_lines(plan), escape.LONGEST_COMMENT)


def markdown_lines(plan: Plan) -> list[str]:
    lines = ["### karplint plan", "", f"**{escape.markdown(_headline(plan))}**", ""]
    doubts = [f"Not accounted for: {account.file}: {account.reason}" for account in plan.unknown_files]
    if doubts := [*doubts, *(f"Not read: {source}" for source in plan.unread)]:
        lines += [*(f"- {escape.markdown(doubt)}" for doubt in doubts), ""]
    for title, details in _fleets(plan):
        lines += [escape.markdown(title), "", *(f"- {escape.markdown(detail)}" for detail in details), ""]
    for section in sorted(
        _sections(plan.clusters), key=lambda section: not any(row.pool.disrupts for row in section.rows)
    ):
        lines += [f"#### {escape.markdown(section.heading)}", ""]
        lines += ["| NodePool | What happens | Why, and how fast |", "|---|---|---|"] if section.rows else []
        for pool, details in section.rows:
            verdict = f"**{_verdict(pool)}**" if pool.disrupts else _verdict(pool)
            lines.append(f"| {escape.markdown(pool.name)} | {verdict} | {'<br>'.join(map(escape.markdown, details))} |")
        lines += [""] if section.rows else []
        lines += [f"{section.unchanged}.", ""] if section.unchanged else []
        if section.workloads:
            lines += [*(f"- {escape.markdown(_moved(move))}" for move in section.workloads), ""]
        lines += [f"{escape.markdown(note)}\n" for note in section.notes]
    return [*lines, *render_objects.markdown_lines(plan.objects)]


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _fleets(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """Each fleet that changes or is not known, and then the others together."""
    fleets = {cluster.name: cluster.fleet for cluster in plan.clusters if cluster.fleet}
    shown = {name: one for name, one in fleets.items() if render_cost.differs(one) or one.after.nodes is None}
    if len(fleets) == 1:
        shown = fleets
    for name, fleet in shown.items():
        title = f"fleet of {name}: {render_cost.before_and_after([fleet]) or 'not known'}"
        yield title, list(filter(None, (*render_cost.details(fleet), fleet.after.basis or fleet.before.basis)))
    if rest := [fleet for name, fleet in fleets.items() if name not in shown]:
        clusters = counted(len(rest), "other cluster" if shown else "cluster")
        yield (
            f"fleet of {clusters}: {render_cost.before_and_after(rest)}",
            list(dict.fromkeys(one.after.basis for one in rest)),
        )


def _headline(plan: Plan) -> str:
    cost = render_cost.headline([cluster.fleet for cluster in plan.clusters if cluster.fleet])
    objects = render_objects.headline(plan.objects)
    pools = [] if objects and not plan.pools and not plan.unknown_files else [f"{_totals(plan)}."]
    sentences = list(
        filter(None, [*pools, objects] if any(pool.disrupts for pool in plan.pools) else [objects, *pools])
    )
    return " ".join(filter(None, [*sentences[:1], *(one[0].upper() + one[1:] for one in sentences[1:]), cost]))


def _sections(plans: list[ClusterPlan]) -> Iterator[_Section]:
    alike = grouped((_apart_from_places(cluster), cluster) for cluster in plans)
    for clusters in alike.values():
        first = clusters[0]
        rows = [_Row(twins[0], list(_details(twins))) for twins in zip(*(one.pools for one in clusters), strict=True)]
        shown = [row for row in rows if row.details or row.pool.action is not Action.UNCHANGED]
        unchanged = _count(Action.UNCHANGED, len(rows) - len(shown))
        unchanged += " in each" if unchanged and len(clusters) > 1 else ""
        yield _Section(_heading(clusters), shown, unchanged, first.workloads, first.notes)


def _apart_from_places(cluster: ClusterPlan) -> str:
    pools = [replace(pool, causes=[replace(cause, file="", line=0) for cause in pool.causes]) for pool in cluster.pools]
    return repr(replace(cluster, name="", pools=pools, fleet=None))


def _heading(clusters: list[ClusterPlan]) -> str:
    known = dict.fromkeys(filter(None, (clusters[0].karpenter_before, clusters[0].karpenter_after)))
    names = f"{'cluster' if len(clusters) == 1 else 'clusters'} {', '.join(cluster.name for cluster in clusters)}"
    return f"{names} (Karpenter {' -> '.join(known)})" if known else f"{names} (release assumed)"


def _verdict(pool: PoolPlan) -> str:
    if pool.action is Action.MAY_REPLACE and pool.nodes_replaced:
        return f"replaces {pool.nodes_replaced} of {pool.nodes} nodes"
    count = "" if pool.nodes is None else f" ({counted(pool.nodes, 'node')})"
    return _WORDS[pool.action].verdict + count + (", which accept-deletion allows" if pool.accepted else "")


def _details(twins: tuple[PoolPlan, ...]) -> Iterator[str]:
    """`twins` has the plan of one pool in each cluster where it is the same."""
    pool = twins[0]
    alike = zip(*(twin.causes for twin in twins), strict=True)
    for causes in sorted(alike, key=lambda causes: list(Effect).index(causes[0].effect)):
        cause = causes[0]
        remark = f"; {cause.remark}" if cause.remark else ""
        place = f" ({some_of(dict.fromkeys(f'{one.file}:{one.line}' for one in causes))})" if cause.file else ""
        owner = "" if cause.object == f"NodePool {pool.name}" else f"{cause.object} "
        what = f"{owner}{cause.field} {values.describe(cause.before, cause.after)}".rstrip()
        yield f"{cause.effect}: {what}{remark}{place}"
    if types := pool.instance_types:
        parts = [
            f"{verb} {len(names)} ({_some_types(names)})"
            for verb, names in (("adds", types.added), ("removes", types.removed))
            if names
        ]
        yield f"instance types: {types.before} -> {types.after}; {', '.join(parts)}"
    yield from (f"pace: {line}" for line in pool.pace)
    if pool.nodes_that_go:
        rounds = f", in at least {counted(pool.least_rounds, 'round')}" if pool.least_rounds else ""
        more = len(pool.nodes_that_go) - _MOST_NODES_NAMED
        names = ", ".join(pool.nodes_that_go[:_MOST_NODES_NAMED]) + (f" and {more} more" if more > 0 else "")
        yield f"nodes that go{rounds}: {names}"
    yield from (f"blocked: {blocker}" for blocker in pool.blockers)
    yield from (f"note: {note}" for note in pool.notes)


def _some_types(names: list[str]) -> str:
    """By family, if they are many."""
    families = dict.fromkeys(name.partition(".")[0] for name in names)
    return some_of(names) if len(names) <= 4 else f"of {some_of(families)}"


def _moved(move: Move) -> str:
    name = f"{move.workload} in {move.namespace}" if move.namespace else move.workload
    if move.after:
        return (
            f"{name} moves from {move.before} to {move.after}" if move.before else f"{name} gets the pool {move.after}"
        )
    if move.stranded:
        return f"{name} is stranded: {move.reason}"
    return f"{name} loses the pool {move.before}, and needs nodes that are not Karpenter's: {move.reason}"


def _count(action: Action, count: int) -> str:
    words = _WORDS[action]
    return f"{counted(count, 'pool')} {words.of_one if count == 1 else words.of_many}" if count else ""


def _totals(plan: Plan) -> str:
    counts = Counter(pool.action for pool in plan.pools)
    totals = [_count(action, counts[action]) for action in reversed(_WORDS) if counts[action]]
    if stranded := sum(move.stranded for cluster in plan.clusters for move in cluster.workloads):
        totals.insert(0, f"{counted(stranded, 'workload')} {'is' if stranded == 1 else 'are'} stranded")
    if unknown := len(plan.unknown_files):
        totals.insert(0, f"the effect of {counted(unknown, 'changed file')} is not known")
    return ", ".join(totals) or "no NodePools"
