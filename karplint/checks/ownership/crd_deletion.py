"""Changes that delete Karpenter's CRDs, and with them every pool."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.drift.deletion import EARLIER_POSITION, unless_accepted
from karplint.checks.problem import NAME, Problem
from karplint.karpenter import charts
from karplint.model import Bundle, Manifest
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.deployers.deployer import KEEP_POLICY

_EVERYTHING = "With its CRDs, a cluster loses every pool and every node of Karpenter."


def crds_deleted(change: Change) -> Iterator[Problem]:
    # A cluster that goes together with its controller is being taken down, and each of its pools has a finding.
    if not change.before or (change.before.installs and not change.after.bundles):
        return
    reported: set[Bundle] = set()
    for definition in sorted(change.deleted_definitions, key=lambda one: one.name not in charts.CRDS_THAT_HOLD_NODES):
        if definition.bundle not in reported:
            reported.add(definition.bundle)
            yield _definition_deleted(definition, change)


def _definition_deleted(definition: Manifest, change: Change) -> Problem:
    bundle, loss = definition.bundle, change.deleted_definitions[definition]
    successor = change.pruning.successor(bundle)
    if successor and successor.manifests and loss:
        message = f"this change deletes Karpenter's CRDs: {loss.why}"
        problem = Problem(successor.declared_by or successor.manifests[0], NAME, message, help=loss.help)
        problem.notes = (_EVERYTHING,)
        return unless_accepted(problem, definition.name, change)
    if bundle.is_a_helm_release and not (successor and successor.manifests):
        message = f"this change uninstalls {bundle.label}, which owns Karpenter's CRDs"
    else:
        message = f"this change takes the CRD {definition.name} out of {bundle.label}, which deletes it"
    problem = Problem(bundle.declared_by or definition, NAME, message)
    problem.notes = (_EVERYTHING, EARLIER_POSITION)
    if loss and deployer_of(bundle) is TERRAFORM:
        problem.help = loss.help
    elif not bundle.is_a_helm_release:
        problem.help = "keep the CRD, or first tell its deployer not to delete it"
    elif not definition.origin.is_sketch:
        problem.help = f"keep the release, or first give its CRDs the annotation {KEEP_POLICY}: keep"
    return unless_accepted(problem, definition.name, change)
