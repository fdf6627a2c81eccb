"""Changes that delete pools: one by one, or all together with their CRDs."""

import json
from collections.abc import Iterator

from karplint.checks.problem import Problem
from karplint.findings import Severity
from karplint.inventory.change import Change
from karplint.inventory.left_over import LeftOver
from karplint.inventory.pruning import KEEP_POLICY
from karplint.inventory.resource import Resource
from karplint.karpenter import charts
from karplint.kube.objects import KeyPath, dig
from karplint.sources.manifest import Bundle, Manifest, SourceKind

_NAME: KeyPath = ("metadata", "name")
_ALL_AT_ONCE = "Deleting a NodePool deletes all of its nodes at once, whatever its budgets say."
_EVERYTHING = "With its CRDs, a cluster loses every pool and every node of Karpenter."
_EARLIER_POSITION = "The position is that of the file before this change."


def pool_deleted(change: Change) -> Iterator[Problem]:
    if not change.before:
        return
    for pool in change.after.pools:
        if loss := change.loss_of_pool(pool):
            message = f"{pool} {'is' if loss.is_certain else 'may be'} deleted, although it stays in Git: {loss.why}"
            problem = Problem(pool.manifest, _NAME, message, notes=(_ALL_AT_ONCE,), help=loss.help)
            problem.severity = None if loss.is_shown else Severity.INFO
            yield _unless_accepted(problem, pool.name, change)
        elif pool.name in change.after.settings.accepted_deletions:
            message = f"{pool} is listed under accept-deletion, so its deletion would not fail the check"
            yield Problem(pool.manifest, _NAME, message, help="take it off that list", severity=Severity.INFO)
    created = {_spec_of(pool): pool for pool in change.after.pools if not change.before.has("NodePool", pool.name)}
    nodes = change.nodes_by_pool()
    for pool in change.removed_pools():
        if why := change.pruning.why_kept(pool.manifest):
            yield _orphaned(pool, why)
            continue
        notes = [_ALL_AT_ONCE]
        notes += [f"It has {len(nodes.get(pool.name, []))} node(s) now."] if nodes else []
        successor = created.get(_spec_of(pool))
        message = f"{pool} is renamed to {successor.name}, which deletes it" if successor else f"{pool} is deleted"
        notes += [] if successor else [_EARLIER_POSITION]
        problem = Problem((successor or pool).manifest, _NAME, message, notes=tuple(notes))
        yield _unless_accepted(problem, pool.name, change)
    for name, left_over in change.left_over.items():
        if left_over.was_kept and not left_over.why_kept:
            yield _unless_accepted(_left_over(left_over), name, change)


def _left_over(left_over: LeftOver) -> Problem:
    application, prune = left_over.application, ("spec", "syncPolicy", "automated", "prune")
    message = f"{left_over.pool} is deleted: it still runs although it is not in Git, and {application} tracks it"
    help = "put the pool back into Git, or drain and delete it before this change"
    return Problem(application, prune if dig(application.obj, *prune) else _NAME, message, "", (_ALL_AT_ONCE,), help)


def crds_deleted(change: Change) -> Iterator[Problem]:
    # A cluster that goes together with its controller is being taken down, and each of its pools has a finding.
    if not change.before or (change.before.installs and not change.after.bundles):
        return
    reported: set[Bundle] = set()
    for definition in sorted(
        change.deleted_definitions, key=lambda found: found.name not in charts.CRDS_THAT_HOLD_NODES
    ):
        if definition.bundle not in reported:
            reported.add(definition.bundle)
            yield _definition_deleted(definition, change)


def _definition_deleted(definition: Manifest, change: Change) -> Problem:
    bundle = definition.bundle
    successor = change.pruning.successor(bundle)
    if successor and successor.manifests and (loss := change.deleted_definitions[definition]):
        message = f"this change deletes Karpenter's CRDs: {loss.why}"
        problem = Problem(successor.declared_by or successor.manifests[0], _NAME, message, help=loss.help)
        problem.notes = (_EVERYTHING,)
        return _unless_accepted(problem, definition.name, change)
    if bundle.is_a_helm_release and not (successor and successor.manifests):
        message = f"this change uninstalls {bundle.label}, which owns Karpenter's CRDs"
    else:
        message = f"this change takes the CRD {definition.name} out of {bundle.label}, which deletes it"
    problem = Problem(bundle.declared_by or definition, _NAME, message)
    problem.notes = (_EVERYTHING, _EARLIER_POSITION)
    if (loss := change.deleted_definitions[definition]) and bundle.kind is SourceKind.TERRAFORM:
        problem.help = loss.help
    elif not bundle.is_a_helm_release:
        problem.help = "keep the CRD, or first tell its deployer not to delete it"
    elif not definition.origin.is_sketch:
        problem.help = f"keep the release, or first give its CRDs the annotation {KEEP_POLICY}: keep"
    return _unless_accepted(problem, definition.name, change)


def _orphaned(pool: Resource, why: str) -> Problem:
    return Problem(
        pool.manifest,
        _NAME,
        f"{pool} leaves Git, but stays in the cluster and goes on launching nodes",
        notes=(f"It is not deleted: {why}.", _EARLIER_POSITION),
        help="drain it and delete it by hand, or keep it in Git",
        severity=Severity.INFO,
    )


def _unless_accepted(problem: Problem, name: str, change: Change) -> Problem:
    if name in change.after.settings.accepted_deletions:
        problem.severity, problem.help = Severity.INFO, "take it off accept-deletion once the change has synced"
        problem.notes += (f"{name} is listed under accept-deletion.",)
    else:
        problem.notes += (f"If that is intended, add `accept-deletion: [{name}]` to .karplint.yaml in this change.",)
    return problem


def _spec_of(pool: Resource) -> str:
    return json.dumps(pool.manifest.obj.get("spec"), sort_keys=True)
