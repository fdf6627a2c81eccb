"""The pools of a plan, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from karplint.capacity.values import some_of
from karplint.change.effect import Effect
from karplint.planning import pace, sentences
from karplint.planning.capacity import Move
from karplint.planning.result import Action, ClusterPlan, Plan, PoolPlan
from karplint.report.words import counted, duration, in_namespace
from karplint.system import grouped

_MOST_NODES_NAMED = 20
_EFFECTS = {Effect.REPLACES: "replaces nodes", Effect.MAY_REPLACE: "may replace nodes", Effect.KEEPS: "keeps nodes"}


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


class Detail(NamedTuple):
    label: str
    text: str
    is_main: bool = False
    """The others are folded where a format can."""
    place: str = ""

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" + (f" ({self.place})" if self.place else "")


class Row(NamedTuple):
    pool: PoolPlan
    sign: str
    verdict: str
    details: list[Detail]


class Section(NamedTuple):
    """What happens in one cluster, or alike in several."""

    heading: str
    rows: list[Row]
    workloads: list[Move]
    notes: list[str]


def sections(plan: Plan) -> Iterator[Section]:
    """A pool with nothing to say has no row, and a cluster with nothing to say has no section."""
    for clusters in grouped((_apart_from_places(cluster), cluster) for cluster in plan.clusters).values():
        first, rows = clusters[0], map(row_of, zip(*(one.pools for one in clusters), strict=True))
        shown = [row for row in rows if row.details or row.pool.action is not Action.UNCHANGED]
        if shown or first.workloads or first.notes or first.is_upgraded:
            yield Section(_heading(clusters), shown, first.workloads, first.notes)


def row_of(twins: tuple[PoolPlan, ...]) -> Row:
    """`twins` has the plan of one pool in each cluster where it is the same."""
    return Row(twins[0], _WORDS[twins[0].action].sign, _verdict(twins[0]), list(_details(twins)))


def assumptions(plan: Plan) -> Iterator[str]:
    if any(pool.estimated_nodes for pool in plan.pools):
        yield "A pool is taken to have the nodes that the workloads in Git need; --live counts the running ones."
    if any(pool.estimated_minutes and not pool.is_held_up for pool in plan.pools):
        yield f"Each round of replacement is taken to last {pace.MINUTES_A_ROUND} minutes."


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
    count = f" (about {pool.estimated_nodes})" if pool.estimated_nodes and pool.action is Action.REPLACES_ALL else count
    return _WORDS[pool.action].verdict + count + (", which accept-deletion allows" if pool.accepted else "")


def _details(twins: tuple[PoolPlan, ...]) -> Iterator[Detail]:
    pool = twins[0]
    alike = sorted(
        zip(*(twin.causes for twin in twins), strict=True), key=lambda one: list(Effect).index(one[0].effect)
    )
    for causes in alike:
        cause = causes[0]
        place = some_of(dict.fromkeys(f"{one.file}:{one.line}" for one in causes)) if cause.file else ""
        text = sentences.of_edit(cause, f"NodePool {pool.name}")
        yield Detail(_EFFECTS[cause.effect], text, cause.effect is alike[0][0].effect, place)
    if types := pool.instance_types:
        parts = [
            f"{verb} {len(names)} ({_some_types(names)})"
            for verb, names in (("adds", types.added), ("removes", types.removed))
            if names
        ]
        yield Detail("instance types", f"{types.before} -> {types.after}; {', '.join(parts)}")
    yield from (Detail("pace", line, pool.action is Action.DELETED) for line in pool.pace)
    if pool.estimated_minutes and not pool.is_held_up:
        yield Detail("takes", duration(pool.estimated_minutes))
    if pool.nodes_that_go:
        rounds = f", in at least {counted(pool.least_rounds, 'round')}" if pool.least_rounds else ""
        more = len(pool.nodes_that_go) - _MOST_NODES_NAMED
        names = ", ".join(pool.nodes_that_go[:_MOST_NODES_NAMED]) + (f" and {more} more" if more > 0 else "")
        yield Detail(f"nodes that go{rounds}", names)
    yield from (Detail("blocked", blocker, True) for blocker in pool.blockers)
    yield from (Detail("note", note, True) for note in pool.notes)


def _some_types(names: list[str]) -> str:
    """By family, if they are many."""
    families = dict.fromkeys(name.partition(".")[0] for name in names)
    return some_of(names) if len(names) <= 4 else f"of {some_of(families)}"


def moved(move: Move) -> str:
    name = in_namespace(move.workload, move.namespace)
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


def tally(plan: Plan) -> str:
    counts = Counter(pool.action for pool in plan.pools)
    totals = [_count(action, counts[action]) for action in reversed(_WORDS) if counts[action]]
    if stranded := sum(move.stranded for cluster in plan.clusters for move in cluster.workloads):
        totals.insert(0, f"{counted(stranded, 'workload')} {'is' if stranded == 1 else 'are'} stranded")
    if unknown := len(plan.unknown_files):
        totals.insert(0, f"the effect of {counted(unknown, 'changed file')} is not known")
    return ", ".join(totals) or "no NodePools"
