"""A plan as text, JSON or Markdown."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from karplint.karpenter.scheduling.values import some_of
from karplint.kube.objects import show
from karplint.plan.capacity import Move
from karplint.plan.edits import Effect
from karplint.plan.planner import Action, Cause, ClusterPlan, PoolPlan
from karplint.report import escape
from karplint.report.words import counted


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
    Action.DELETED: _Words("-", "deleted", "is deleted", "are deleted"),
    Action.UNKNOWN: _Words("x", "not planned", "could not be planned", "could not be planned"),
}


def as_text(plans: list[ClusterPlan], unread: list[str]) -> str:
    lines = []
    for cluster in plans:
        lines.append(f"cluster {_heading(cluster)}")
        for pool in cluster.pools:
            lines.append(f"  {_WORDS[pool.action].sign} NodePool {pool.name}: {_verdict(pool)}")
            lines += [f"      {detail}" for detail in _details(pool)]
        lines += [f"  {'!' if move.stranded else '>'} {_moved(move)}" for move in cluster.workloads]
        lines += [*(f"  note: {note}" for note in cluster.notes), ""]
    lines += [f"not read: {source}" for source in unread]
    return "".join(escape.terminal(line) + "\n" for line in [*lines, f"Plan: {_totals(plans)}."])


def as_json(plans: list[ClusterPlan], unread: list[str]) -> str:
    counts = Counter(pool.action for cluster in plans for pool in cluster.pools)
    summary = {action: counts[action] for action in Action}
    return json.dumps({"clusters": list(map(asdict, plans)), "unread": unread, "summary": summary}, indent=2) + "\n"


def as_markdown(plans: list[ClusterPlan], unread: list[str]) -> str:
    lines = ["### karplint plan", "", f"**{_totals(plans)}.**", ""]
    if unread:
        lines += [*(f"- Not read: {escape.markdown(source)}" for source in unread), ""]
    for cluster in sorted(plans, key=lambda cluster: not any(pool.disrupts for pool in cluster.pools)):
        lines += [
            f"#### {escape.markdown(_heading(cluster))}",
            "",
            "| NodePool | What happens | Why, and how fast |",
            "|---|---|---|",
        ]
        for pool in cluster.pools:
            verdict = f"**{_verdict(pool)}**" if pool.disrupts else _verdict(pool)
            lines.append(
                f"| {escape.markdown(pool.name)} | {verdict} | {'<br>'.join(map(escape.markdown, _details(pool)))} |"
            )
        if cluster.workloads:
            lines += ["", *(f"- {escape.markdown(_moved(move))}" for move in cluster.workloads)]
        lines += ["", *(f"{escape.markdown(note)}\n" for note in cluster.notes)]
    return escape.markdown_document(lines)


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _heading(cluster: ClusterPlan) -> str:
    known = dict.fromkeys(filter(None, (cluster.karpenter_before, cluster.karpenter_after)))
    return f"{cluster.name} (Karpenter {' -> '.join(known)})" if known else f"{cluster.name} (release assumed)"


def _verdict(pool: PoolPlan) -> str:
    if pool.action is Action.MAY_REPLACE and pool.nodes_replaced:
        return f"replaces {pool.nodes_replaced} of {pool.nodes} nodes"
    count = "" if pool.nodes is None else f" ({counted(pool.nodes, 'node')})"
    return _WORDS[pool.action].verdict + count


def _details(pool: PoolPlan) -> Iterator[str]:
    for cause in sorted(pool.causes, key=lambda cause: list(Effect).index(cause.effect)):
        remark = f"; {cause.remark}" if cause.remark else ""
        place = f" ({cause.file}:{cause.line})" if cause.file else ""
        owner = "" if cause.object == f"NodePool {pool.name}" else f"{cause.object} "
        yield f"{cause.effect}: {owner}{cause.field}{_values(cause)}{remark}{place}"
    if types := pool.instance_types:
        parts = [
            f"{verb} {len(names)} ({_some_types(names)})"
            for verb, names in (("adds", types.added), ("removes", types.removed))
            if names
        ]
        yield f"instance types: {types.before} -> {types.after}; {', '.join(parts)}"
    yield from (f"pace: {line}" for line in pool.pace)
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


def _values(cause: Cause) -> str:
    before, after = cause.before, cause.after
    if type(before) is list and type(after) is list:
        before, after = [item for item in before if item not in after], [item for item in after if item not in before]
    return f" {' -> '.join('(none)' if value is None else show(value) for value in (before, after))}"


def _totals(plans: list[ClusterPlan]) -> str:
    counts = Counter(pool.action for cluster in plans for pool in cluster.pools)
    totals = [
        f"{counted(count, 'pool')} {words.of_one if count == 1 else words.of_many}"
        for action, words in reversed(_WORDS.items())
        if (count := counts[action])
    ]
    if stranded := sum(move.stranded for cluster in plans for move in cluster.workloads):
        totals.insert(0, f"{counted(stranded, 'workload')} {'is' if stranded == 1 else 'are'} stranded")
    return ", ".join(totals) or "no NodePools"
