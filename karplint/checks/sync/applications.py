"""Changes that delete an Application together with objects that its author has kept in Git."""

from collections.abc import Iterator

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.checks.problem import Problem
from karplint.checks.sync.problems import edited_field, first_cause, problem_of, unless_accepted
from karplint.model import Bundle, Manifest
from karplint.report.findings import Severity
from karplint.report.words import counted
from karplint.sources.deployers import argocd_marks
from karplint.sources.deployers.argocd import Application
from karplint.system import grouped

_NAMED_FIRST = ("PersistentVolumeClaim", "StatefulSet", "Deployment", "Application", "ApplicationSet")


def application_deleted(change: Change) -> Iterator[Problem]:
    losses = (fate.eventual for fate in change.fates.listed if fate.eventual.is_a_loss)
    taken = (fate for fate in losses if fate.reason is Reason.APPLICATION_DELETED and _is_of_no_other_rule(fate))
    for bundle, fates in grouped((fate.old.bundle, fate) for fate in taken if fate.old).items():
        declared, is_renamed = fates[0].culprit, any(fate.new for fate in fates)
        if not declared or not change.difference or not (is_renamed or change.difference.has_kept_the_files_of(bundle)):
            continue
        if declared.culprit and _is_reported(declared, change):
            continue
        fates = [fate for fate in fates if fate.new] or fates
        yield unless_accepted(_problem(declared, fates, bundle, change), declared, change)


def _is_of_no_other_rule(fate: Fate) -> bool:
    manifest = fate.manifest
    is_karpenters = manifest.group.startswith("karpenter.") or manifest.origin.is_sketch
    return not (is_karpenters or manifest.origin.is_generated or argocd_marks.is_a_hook(manifest))


def _is_reported(declared: Fate, change: Change) -> bool:
    """Whether a parent that goes has a finding, which names the child."""
    parent, cause = (declared.old or declared.manifest).bundle, first_cause(declared)
    if not Application.of(parent) or cause.manifest.bundle.owner == parent.owner:
        return False
    return declared.new is not None or (
        change.difference is not None and change.difference.has_kept_the_files_of(parent)
    )


def _problem(declared: Fate, fates: list[Fate], bundle: Bundle, change: Change) -> Problem:
    application, cause, first = declared.manifest, first_cause(declared), fates[0]
    names = some_of(
        map(str, sorted((fate.manifest for fate in fates), key=lambda one: one.kind not in _NAMED_FIRST)), "and"
    )
    objects = counted(len(fates), "object")
    message = f"{application} is deleted with {objects} whose files are still in Git"
    if first.action is ObjectAction.RECREATED and first.new:
        message = f"{application} is deleted, and may take {objects} down before {first.new.bundle.label} has them"
    if declared.action is ObjectAction.RECREATED:
        message = f"{application} may be deleted and made again, and its {objects} with it"
    help = first.help
    if owner := application.origin.generated_by:
        help = f"keep it generated, or first set syncPolicy.preserveResourcesOnDeletion on {owner} and let that sync"
    problem = problem_of(first, message, help, cause, edited_field(cause))
    problem.notes = (
        f"It takes {names}.",
        *([f"It is deleted because {declared.why}."] if declared.why else []),
        *problem.notes,
    )
    if not first.new and _had_only_its_own_file(application, bundle, change):
        problem.severity = Severity.INFO
    return problem


def _had_only_its_own_file(application: Manifest, bundle: Bundle, change: Change) -> bool:
    """One of several Applications of a shared chart is removed with its manifest, or with its generator's file."""
    difference, owner = change.difference, application.origin.generated_by
    if not difference or not difference.is_still_delivered(bundle):
        return False
    own_files = difference.among(set(application.origin.inputs()).difference(owner.origin.inputs())) if owner else ()
    return not owner or any(not difference.after.workspace.snapshot.exists(file.path) for file in own_files)
