"""A plan as text, JSON or Markdown."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from karplint.kube.objects import show
from karplint.plan import edits
from karplint.plan.planner import WORDS, Cause, ClusterPlan, PoolPlan
from karplint.report import escape

_GRAVEST_FIRST = (edits.REPLACES, edits.MAY_REPLACE, edits.KEEPS)
_SIGNS = {
    "created": "+",
    "unchanged": " ",
    "changed": "~",
    "may-replace": "?",
    "replaces-all": "!",
    "deleted": "-",
    "unknown": "x",
}


def as_text(plans: list[ClusterPlan], unread: list[str]) -> str:
    lines = []
    for cluster in plans:
        lines.append(f"cluster {_heading(cluster)}")
        for pool in cluster.pools:
            lines.append(f"  {_SIGNS[pool.action]} NodePool {pool.name}: {_verdict(pool)}")
            lines += [f"      {detail}" for detail in _details(pool)]
        lines += [*(f"  note: {note}" for note in cluster.notes), ""]
    lines += [f"not read: {each}" for each in unread]
    return "".join(escape.terminal(line) + "\n" for line in [*lines, f"Plan: {_totals(plans)}."])


def as_json(plans: list[ClusterPlan], unread: list[str]) -> str:
    counts = Counter(pool.action for cluster in plans for pool in cluster.pools)
    summary = {action: counts[action] for action in WORDS}
    return json.dumps({"clusters": list(map(asdict, plans)), "unread": unread, "summary": summary}, indent=2) + "\n"


def as_markdown(plans: list[ClusterPlan], unread: list[str]) -> str:
    lines = ["### karplint plan", "", f"**{_totals(plans)}.**", ""]
    lines += [*(f"- Not read: {escape.markdown(each)}" for each in unread), *[""] * bool(unread)]
    for cluster in sorted(plans, key=lambda each: not any(pool.disrupts for pool in each.pools)):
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
        lines += ["", *(f"{escape.markdown(note)}\n" for note in cluster.notes)]
    return escape.markdown_document(lines)


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _heading(cluster: ClusterPlan) -> str:
    known = dict.fromkeys(filter(None, (cluster.karpenter_before, cluster.karpenter_after)))
    return f"{cluster.name} (Karpenter {' -> '.join(known)})" if known else f"{cluster.name} (release assumed)"


def _verdict(pool: PoolPlan) -> str:
    if pool.action == "may-replace" and pool.nodes_replaced:
        return f"replaces {pool.nodes_replaced} of {pool.nodes} nodes"
    count = "" if pool.nodes is None else f" ({pool.nodes} node{'s' * (pool.nodes != 1)})"
    return WORDS[pool.action] + count


def _details(pool: PoolPlan) -> Iterator[str]:
    for cause in sorted(pool.causes, key=lambda each: _GRAVEST_FIRST.index(each.effect)):
        remark = f"; {cause.remark}" if cause.remark else ""
        place = f" ({cause.file}:{cause.line})" if cause.file else ""
        owner = "" if cause.object == f"NodePool {pool.name}" else f"{cause.object} "
        yield f"{cause.effect}: {owner}{cause.field}{_values(cause)}{remark}{place}"
    yield from (f"pace: {line}" for line in pool.pace)
    yield from (f"note: {note}" for note in pool.notes)


def _values(cause: Cause) -> str:
    before, after = cause.before, cause.after
    if type(before) is list and type(after) is list:
        before, after = [each for each in before if each not in after], [each for each in after if each not in before]
    return f" {' -> '.join('(none)' if each is None else show(each) for each in (before, after))}"


def _totals(plans: list[ClusterPlan]) -> str:
    counts = Counter(pool.action for cluster in plans for pool in cluster.pools)
    return (
        ", ".join(f"{counts[action]} {words}" for action, words in reversed(WORDS.items()) if counts[action])
        or "no NodePools"
    )
