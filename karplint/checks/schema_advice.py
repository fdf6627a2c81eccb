"""What to do about a refused value or an unknown field."""

from collections.abc import Callable
from functools import cache, partial

from karplint.checks.problem import Fix, Problem
from karplint.errors import closest
from karplint.inventory.resource import Resource, lacks_quotes
from karplint.karpenter import labels, releases
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import schema_at, schema_for
from karplint.kube import metadata
from karplint.kube.objects import KeyPath, Object, dig, mapping, show, spell
from karplint.kube.violation import Violation
from karplint.yamlio.patches import Put, Remove, Rename, patched
from karplint.yamlio.scalars import resolve

_MOVED = {
    ("NodePool", "v1", "spec.disruption.expireAfter"): "spec.template.spec.expireAfter",
    ("NodePool", "v1beta1", "spec.template.spec.expireAfter"): "spec.disruption.expireAfter",
    ("NodePool", "v1", "spec.template.spec.nodeClassRef.apiVersion"): "group, without the version",
    ("NodePool", "v1beta1", "spec.template.spec.nodeClassRef.group"): "apiVersion",
    ("NodeClaim", "v1", "spec.nodeClassRef.apiVersion"): "group, without the version",
    ("EC2NodeClass", "v1beta1", "spec.kubelet"): "the NodePool's spec.template.spec.kubelet",
}
_UNQUOTED_TYPES = {"integer": int, "boolean": bool}
_RENAMED_VALUES = {"WhenUnderutilized": "WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized": "WhenUnderutilized"}


@cache
def other_releases(group: str, kind: str, version: str) -> list[Release]:
    """Newest first. 0.x only converts v1, and loses in that what its looser CRDs let through, so it does not count."""
    served = [
        release for release in reversed(releases.LAST_PATCHES) if release in releases.SERVED[group, kind, version]
    ]
    return [release for release in served if version != "v1" or release in releases.STORES_V1]


def on_refusal(problem: Problem, error: Violation, resource: Resource) -> None:
    """Gives the problem its help, and a fix where there is one."""
    value = dig(resource.manifest.obj, *error.path)
    if error.keyword == "required":
        _on_missing_field(problem, resource)
    elif lacks_quotes(error):
        _on_missing_quotes(problem, error, resource)
    elif error.keyword == "label":
        problem.help = _help_for_a_label(error.evidence[0], resource)
    elif type(value) is not str:
        return
    elif error.keyword == "type" and type(resolve(value)) is _UNQUOTED_TYPES.get(str(error.schema.get("type"))):
        problem.help, problem.fix = "remove the quotes", Fix((Put(error.path, resolve(value)),))
    elif error.keyword == "enum":
        _on_unlisted_value(problem, error, value, resource)
    elif error.path[-2:] == ("nodeClassRef", "group") and "/" in value:
        group = value.partition("/")[0]
        problem.help, problem.fix = f"write {group}", Fix((Put(error.path, group),))


def _on_missing_quotes(problem: Problem, error: Violation, resource: Resource) -> None:
    value, position = dig(resource.manifest.obj, *error.path), resource.manifest.locate(error.path)
    written = position.source.text[position.start : position.end]
    written = written if written and resolve(written) == value else show(value)
    quoted = Put(error.path, written)
    errors_once_quoted = resource.admit(patched(resource.manifest.obj, quoted)).errors
    if remaining := next((other for other in errors_once_quoted if other.path == error.path), None):
        problem.help = f"it {remaining.message}"
    else:
        problem.label = f"YAML reads this as {'a boolean' if type(value) is bool else 'a number'}"
        problem.help, problem.fix = f"quote it: {show(written)}", Fix((quoted,))


def _on_unlisted_value(problem: Problem, error: Violation, value: str, resource: Resource) -> None:
    def lists_it(release: Release) -> bool:
        return value in (_field(resource, error.path, release) or {}).get("enum", ())

    options = error.schema["enum"]
    if _RENAMED_VALUES.get(value) in options:
        problem.help = f"{resource.manifest.version} calls it {_RENAMED_VALUES[value]}"
        problem.fix = Fix((Put(error.path, _RENAMED_VALUES[value]),))
    elif added := _first_release_where(resource, lists_it):
        problem.help = f"{value} was added in {added.line}"
    elif suggestion := closest(value, options):
        problem.help = f"did you mean {suggestion}?"


def _help_for_a_label(key: str, resource: Resource) -> str:
    labels_on = partial(resource.provider.labels, resource.kind, resource.manifest.version)
    if added := _first_release_where(resource, lambda release: key in labels_on(release)):
        return f"{key} was added in {added.line}"
    suggestion = closest(key, {*labels_on(resource.release), labels.CAPACITY_TYPE, *labels.SUCCESSORS.values()}, 0.9)
    return f"did you mean {suggestion}?" if suggestion else "use a label in a domain of your own"


def on_unknown_field(problem: Problem, resource: Resource) -> None:
    path, name, version = problem.path, str(problem.path[-1]), resource.manifest.version
    siblings = (
        metadata.FIELDS
        if path[:-1] == ("metadata",)
        else (_field(resource, path[:-1], resource.release) or {}).get("properties", ())
    )
    schema = schema_for(resource.kind, version, resource.release)
    homes = (
        ("spec",),
        ("spec", "disruption"),
        ("spec", "template", "spec"),
        ("spec", "template", "metadata"),
        ("spec", "kubelet"),
    )
    if moved := _MOVED.get((resource.kind, version, spell(path))):
        problem.help = f"in {version} it has moved to {moved}"
        new_home = (*resource.claim_path, name)
        if name == "expireAfter" and version == "v1" and dig(resource.manifest.obj, *new_home) is None:
            move = (Put(new_home, dig(resource.manifest.obj, *path)), Remove(path))
            problem.fix = Fix(move, "expireAfter takes effect, which replaces the pool's nodes")
    elif added := _first_release_where(resource, lambda release: _field(resource, path, release) is not None):
        problem.help = f"it was added in {added.line}; this is {resource.karpenter}"
    elif version == "v1beta1" and schema_at(schema_for(resource.kind, "v1", releases.NEWEST), path):
        problem.help = "it exists only in v1; see karplint migrate"
    elif home := next((home for home in homes if name in (schema_at(schema, home) or {}).get("properties", ())), None):
        problem.help = f"it belongs in {spell(home)}"
    elif suggestion := closest(name, siblings):
        problem.help = f"did you mean {suggestion}?"
        if suggestion not in mapping(resource.manifest.obj, *path[:-1]):
            problem.fix = Fix((Rename(path, suggestion),), "the field takes effect, which may replace nodes")


def _on_missing_field(problem: Problem, resource: Resource) -> None:
    """Points at the unknown key that was probably meant as it, so that the two are one finding."""
    wanted, name = problem.path, str(problem.path[-1])
    siblings = [path for path in resource.admission.unknown_paths if path[:-1] == wanted[:-1]]
    old_reference = (*wanted[:-1], "apiVersion")
    if name == "group" and old_reference in siblings:
        group = str(dig(resource.manifest.obj, *old_reference)).partition("/")[0]
        problem.path, problem.at_key, problem.help = old_reference, True, f"in v1, write group: {group} in its place"
        problem.fix = Fix((Rename(old_reference, "group"), Put(wanted, group)))
    elif slip := next((path for path in siblings if closest(str(path[-1]), [name])), None):
        problem.path, problem.at_key, problem.help = slip, True, f"did you mean {name}?"
        problem.fix = Fix((Rename(slip, name),), "guesses at a misspelt key")
    else:
        problem.help = f"add {name}" + (", such as 0s, which is what v1beta1 did" if name == "consolidateAfter" else "")


def _field(resource: Resource, path: KeyPath, release: Release) -> Object | None:
    return schema_at(schema_for(resource.kind, resource.manifest.version, release), path)


def _first_release_where(resource: Resource, holds: Callable[[Release], bool]) -> Release | None:
    served = other_releases(resource.manifest.group, resource.kind, resource.manifest.version)
    return next((release for release in reversed(served) if release > resource.release and holds(release)), None)
