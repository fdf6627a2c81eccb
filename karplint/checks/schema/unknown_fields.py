"""Fields that the API server drops."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.checks.schema import advice
from karplint.clusters import Resource
from karplint.karpenter import providers
from karplint.karpenter.admission import schema_of
from karplint.karpenter.schemas import schema_at
from karplint.kube import KeyPath, is_placeholder, spell
from karplint.kube.updates import Method
from karplint.report.findings import Severity
from karplint.sources.deployers.argocd import Application


def unknown_field(change: Change) -> Iterator[Problem]:
    for resource in change.after.every_resource:
        paths = resource.admission.unknown_paths if resource.has_schema else []
        elsewhere = advice.accepted_elsewhere(resource, paths, lambda result: result.unknown_paths)
        for path in (path for path in paths if not is_placeholder(path[-1])):
            problem = _problem(resource, path, elsewhere.get(path, ""))
            if (application := Application.of(resource.manifest.bundle)) and problem.severity is None:
                if application.method_for(resource.manifest, resource.manifest) is Method.SERVER_SIDE:
                    problem.label, problem.notes = "refused by server-side apply, so the sync fails", problem.notes[1:]
                else:
                    problem.notes = (
                        f"{application.manifest} stays OutOfSync, unless it ignores the field.",
                        *problem.notes,
                    )
            yield problem


def _problem(resource: Resource, path: KeyPath, release_with_it: str) -> Problem:
    problem = Problem(
        resource.manifest,
        path,
        f"{resource} has the unknown field {spell(path)}",
        label="dropped by the API server",
        notes=("kubectl's strict validation refuses the whole object instead.",),
        related=advice.its_crd(resource),
        at_key=True,
    )
    advice.on_unknown_field(problem, resource)
    if not problem.help and (owner := _other_class_with(resource, path)):
        problem.help = f"remove it: it is a field of {owner}, and not of {resource.kind}"
    if release_with_it:
        problem.assumption = f"{resource.assumption} {release_with_it} has this field."
    elif not resource.may_really_have(path):
        is_borrowed = not resource.crd and not resource.provider.releases
        problem.assumption = advice.taken_fields(resource) if is_borrowed else ""
    elif problem.help:
        problem.assumption = advice.taken_fields(resource)
    else:
        problem.severity, problem.label, problem.help = Severity.INFO, "not checked", advice.SUPPLY_A_CRD
        problem.notes = ("It may have been added since. If it was not, the API server drops it.",)
        problem.message = f"karplint does not know the field {spell(path)} of {resource}"
    return problem


def _other_class_with(resource: Resource, path: KeyPath) -> str:
    """Manifests are often copied from another provider's."""
    if resource.kind != resource.provider.class_kind.kind:
        return ""
    for other in (one for one in providers.PROVIDERS if one.has_modelled_class and one != resource.provider):
        schema = schema_of(other.class_kind.kind, other.class_versions[-1][0], other.newest, other)
        if schema_at(schema, path) is not None:
            return other.class_kind.kind
    return ""
