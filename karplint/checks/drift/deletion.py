"""Changes that delete pools."""

import json
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.change.left_over import LeftOver
from karplint.checks.problem import NAME, Problem
from karplint.clusters import Resource
from karplint.kube import dig
from karplint.report.findings import Severity

_ALL_AT_ONCE = "Deleting a NodePool deletes all of its nodes at once, whatever its budgets say."
EARLIER_POSITION = "The position is that of the file before this change."


def pool_deleted(change: Change) -> Iterator[Problem]:
    if not change.before:
        return
    for pool in change.after.pools:
        if loss := change.loss_of_pool(pool):
            message = f"{pool} {'is' if loss.is_certain else 'may be'} deleted, although it stays in Git: {loss.why}"
            problem = Problem(pool.manifest, NAME, message, notes=(_ALL_AT_ONCE,), help=loss.help)
            problem.severity = None if loss.is_shown else Severity.INFO
            yield unless_accepted(problem, pool.name, change)
        elif pool.name in change.after.settings.accepted_deletions:
            message = f"{pool} is listed under accept-deletion, so its deletion would not fail the check"
            yield Problem(pool.manifest, NAME, message, help="take it off that list", severity=Severity.INFO)
    created = {_spec_of(pool): pool for pool in change.after.pools if not change.before.has("NodePool", pool.name)}
    nodes = change.nodes_by_pool()
    for pool in change.removed_pools():
        if why := change.why_kept(pool.manifest):
            yield _orphaned(pool, why)
            continue
        notes = [_ALL_AT_ONCE]
        notes += [f"It has {len(nodes.get(pool.name, []))} node(s) now."] if nodes else []
        successor = created.get(_spec_of(pool))
        message = f"{pool} is renamed to {successor.name}, which deletes it" if successor else f"{pool} is deleted"
        notes += [] if successor else [EARLIER_POSITION]
        problem = Problem((successor or pool).manifest, NAME, message, notes=tuple(notes))
        yield unless_accepted(problem, pool.name, change)
    for name, left_over in change.left_over.items():
        if left_over.was_kept and not left_over.why_kept:
            yield unless_accepted(_left_over(left_over), name, change)


def _left_over(left_over: LeftOver) -> Problem:
    application, prune = left_over.application, ("spec", "syncPolicy", "automated", "prune")
    message = f"{left_over.pool} is deleted: it still runs although it is not in Git, and {application} tracks it"
    help = "put the pool back into Git, or drain and delete it before this change"
    return Problem(application, prune if dig(application.obj, *prune) else NAME, message, "", (_ALL_AT_ONCE,), help)


def _orphaned(pool: Resource, why: str) -> Problem:
    return Problem(
        pool.manifest,
        NAME,
        f"{pool} leaves Git, but stays in the cluster and goes on launching nodes",
        notes=(f"It is not deleted: {why}.", EARLIER_POSITION),
        help="drain it and delete it by hand, or keep it in Git",
        severity=Severity.INFO,
    )


def unless_accepted(problem: Problem, name: str, change: Change) -> Problem:
    if name in change.after.settings.accepted_deletions:
        problem.severity, problem.help = Severity.INFO, "take it off accept-deletion once the change has synced"
        problem.notes += (f"{name} is listed under accept-deletion.",)
    else:
        problem.notes += (f"If that is intended, add `accept-deletion: [{name}]` to .karplint.yaml in this change.",)
    return problem


def _spec_of(pool: Resource) -> str:
    return json.dumps(pool.manifest.obj.get("spec"), sort_keys=True)
