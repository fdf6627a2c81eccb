"""Changes that delete pools: one by one, or all together with their CRDs."""

import json
from collections.abc import Iterator

from karplint.checks.problem import Problem
from karplint.findings import Severity
from karplint.inventory.change import Change
from karplint.inventory.pruning import KEEP_POLICY
from karplint.inventory.resource import Resource
from karplint.kube.objects import KeyPath
from karplint.sources.manifest import Bundle, Manifest, SourceKind

_NAME: KeyPath = ("metadata", "name")
_ALL_AT_ONCE = "Deleting a NodePool deletes all of its nodes at once, whatever its budgets say."
_EARLIER_POSITION = "The position is that of the file before this change."
_DELETE_CRDS = (SourceKind.FLUX, SourceKind.HELMFILE, SourceKind.TERRAFORM)
_HOLD_NODES = ("nodepools.karpenter.sh", "nodeclaims.karpenter.sh")


def pool_deleted(change: Change) -> Iterator[Problem]:
    if not change.before:
        return
    for pool in change.after.pools:
        if pool.manifest.origin.is_recreated:
            message = f"Terraform replaces {pool}, which deletes it first"
            yield _unless_accepted(Problem(pool.manifest, _NAME, message, notes=(_ALL_AT_ONCE,)), pool.name, change)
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


def crds_deleted(change: Change) -> Iterator[Problem]:
    # A cluster that goes together with its controller is being taken down, and each of its pools has a finding.
    if not change.before or (change.before.installs and not change.after.bundles):
        return
    reported: set[Bundle] = set()
    for definition in sorted(change.before.definitions, key=lambda definition: definition.name not in _HOLD_NODES):
        if definition.bundle not in reported and _is_deleted(definition, change):
            reported.add(definition.bundle)
            yield _definition_deleted(definition, change)


def _is_deleted(definition: Manifest, change: Change) -> bool:
    bundle = definition.bundle
    if bundle.kind not in _DELETE_CRDS or definition in change.moved_out:
        return False
    if change.may_have_lost_sight_of(definition, definition.name):
        return False
    for other in change.after.by_identity.get(definition.identity, ()):
        # A copy in a crds/ folder is installed once, and so brings nothing back.
        if not other.origin.is_in_crds_folder and _is_the_same_owner(bundle, other.bundle, change):
            return False
    return not change.pruning.why_kept(definition)


def _is_the_same_owner(earlier: Bundle, later: Bundle, change: Change) -> bool:
    """Terraform's `moved` block renames a release in place, and a plain object passes to whoever applies it."""
    is_moved = earlier.kind is later.kind is SourceKind.TERRAFORM
    return is_moved or not earlier.is_a_helm_release or change.pruning.successor(earlier) is later


def _definition_deleted(definition: Manifest, change: Change) -> Problem:
    bundle = definition.bundle
    successor = change.pruning.successor(bundle)
    if bundle.is_a_helm_release and not (successor and successor.manifests):
        message = f"this change uninstalls {bundle.label}, which owns Karpenter's CRDs"
    else:
        message = f"this change takes the CRD {definition.name} out of {bundle.label}, which deletes it"
    problem = Problem(bundle.declared_by or definition, _NAME, message)
    problem.notes = ("With its CRDs, a cluster loses every pool and every node of Karpenter.", _EARLIER_POSITION)
    if not bundle.is_a_helm_release:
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
