"""Turns the fate of an object into a problem, as sure as that fate is."""

from karplint.change.change import Change
from karplint.change.objects.fate import Fate
from karplint.checks.drift.deletion import EARLIER_POSITION
from karplint.checks.problem import NAME, Problem
from karplint.kube import KeyPath, dig
from karplint.model import Bundle, Cause, Manifest, Reach
from karplint.report.findings import Severity
from karplint.report.words import in_namespace
from karplint.sources.deployers import deployer_of


def problem_of(
    fate: Fate,
    message: str,
    help: str,
    at: Fate | None = None,
    path: KeyPath = NAME,
    delivered_by: Bundle | None = None,
) -> Problem:
    """`at` is the fate of the object to point at, if that is another. `delivered_by` is for unread objects."""
    place, bundle = at or fate, delivered_by or (fate.old or fate.manifest).bundle
    problem = Problem(place.manifest, path, message, help=help)
    problem.notes = () if place.new else (EARLIER_POSITION,)
    if not deployer_of(bundle).name:
        problem.severity, problem.assumption = Severity.INFO, "Nothing in this repository shows what applies it."
    elif any(step.has_a_doubt(Cause.OTHER_REVISION) for step in bundle.lineage()):
        problem.severity = Severity.INFO
        problem.assumption = f"{bundle.label} follows another revision or repository, and so may not get this change."
    elif not fate.is_shown or bundle.is_in_doubt(Reach.SETTINGS):
        problem.severity, problem.assumption = Severity.INFO, "That rests on a setting or a value that was not read."
    elif doubt := bundle.doubt_on(Reach.DEPLOYMENT):
        problem.assumption = doubt.message or f"A cluster is assumed to have {bundle.label}."
    elif (cause := first_cause(fate)) is not fate and not cause.new and not deployer_of(cause.manifest.bundle).name:
        problem.assumption = f"Whoever applied {cause.manifest} is assumed to delete it, and all that it delivers."
        is_shown = cause.manifest.kind != "Application" or dig(cause.manifest.obj, "metadata", "finalizers")
        problem.severity = None if is_shown else Severity.INFO
    elif not fate.is_certain:
        problem.assumption = "That is a race, which can end either way."
    return problem


def unless_accepted(problem: Problem, fate: Fate, change: Change) -> Problem:
    if change.accepts(fate):
        problem.severity, problem.help = Severity.INFO, "take it off accept-deletion once the change has synced"
        problem.notes += ("accept-deletion allows that.",)
    else:
        name = f"{fate.manifest.kind}/{fate.manifest.name}"
        problem.notes += (f"If that is intended, add `accept-deletion: [{name}]` to .karplint.yaml in this change.",)
    return problem


def named(manifest: Manifest) -> str:
    return in_namespace(str(manifest), manifest.namespace)


def edited_field(cause: Fate) -> KeyPath:
    """An ApplicationSet that stays deletes an Application by its generators."""
    return ("spec", "generators") if cause.new and cause.manifest.kind == "ApplicationSet" else NAME


def first_cause(fate: Fate) -> Fate:
    """The object at the start of a chain of deletions, whose edit the author made."""
    return first_cause(fate.culprit) if fate.culprit else fate
