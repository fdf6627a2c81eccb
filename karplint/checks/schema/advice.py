"""What to do about a refused value or an unknown field."""

from collections.abc import Callable
from functools import cache, partial

from karplint.checks.problem import NAME, Fix, Problem, Related
from karplint.clusters import Resource, lacks_quotes
from karplint.karpenter import Release, labels, providers, releases
from karplint.karpenter.admission import Admission, has_schema, schema_of
from karplint.karpenter.providers import Provider
from karplint.karpenter.schemas import schema_at, schema_for
from karplint.kube import KeyPath, Object, Violation, dig, mapping, metadata, show, spell
from karplint.kube.yaml.patches import Put, Remove, Rename, patched
from karplint.kube.yaml.scalars import resolve
from karplint.sources.index.entry import KARPENTER_GROUPS
from karplint.system import closest

_MOVED = {
    ("NodePool", "v1", "spec.disruption.expireAfter"): "spec.template.spec.expireAfter",
    ("NodePool", "v1beta1", "spec.template.spec.expireAfter"): "spec.disruption.expireAfter",
    ("NodePool", "v1", "spec.template.spec.nodeClassRef.apiVersion"): "group, without the version",
    ("NodePool", "v1beta1", "spec.template.spec.nodeClassRef.group"): "apiVersion",
    ("NodeClaim", "v1", "spec.nodeClassRef.apiVersion"): "group, without the version",
    ("EC2NodeClass", "v1beta1", "spec.kubelet"): "the NodePool's spec.template.spec.kubelet",
}
# Where a field that is in the wrong place may belong.
_HOMES = ("spec", "spec.disruption", "spec.template.spec", "spec.template.metadata", "spec.kubelet")
_UNQUOTED_TYPES = {"integer": int, "boolean": bool}
_RENAMED_VALUES = {"WhenUnderutilized": "WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized": "WhenUnderutilized"}
SUPPLY_A_CRD = "give karplint the cluster's CRD with --crds, or in --live"


def its_crd(resource: Resource) -> tuple[Related, ...]:
    return (Related(resource.crd.manifest, NAME, "by this CRD"),) if resource.crd else ()


def taken_fields(resource: Resource) -> str:
    provider = resource.provider
    if resource.kind == provider.class_kind.kind and not provider.releases:
        return f"{provider.name} is taken to be as it was documented when this karplint was made."
    return f"Its release is taken to have the fields of Karpenter {min(resource.own_release, provider.newest)}."


def _other_releases(resource: Resource) -> list[Release]:
    """The releases of the resource's provider, newest first."""
    manifest, provider = resource.manifest, resource.provider
    if resource.crd or (manifest.group not in KARPENTER_GROUPS and not provider.releases):
        return []
    return _serving(manifest.obj["apiVersion"], resource.kind, provider if provider.releases else providers.AWS)


@cache
def _serving(api_version: str, kind: str, provider: Provider) -> list[Release]:
    """0.x only converts v1, and loses in that what its looser CRDs let through, so it does not count."""
    last_patches = {release.line: release for release in provider.releases}.values()
    served = [
        one for one in reversed(last_patches) if has_schema({"apiVersion": api_version, "kind": kind}, one, provider)
    ]
    return [
        one for one in served if not api_version.endswith("/v1") or provider.core_release(one) in releases.STORES_V1
    ]


def accepted_elsewhere(
    resource: Resource, paths: list[KeyPath], faulted: Callable[[Admission], list[KeyPath]]
) -> dict[KeyPath, str]:
    """Where the release is assumed or borrowed: for each path, a release that finds no fault with it."""
    found: dict[KeyPath, str] = {}
    if not resource.assumption or not paths:
        return found
    # Only the rules on labels depend on the release in ways that the schema does not show.
    has_label_error = any(error.keyword == "label" for error in resource.admission.errors)
    tried = []
    for release in _other_releases(resource):
        parts = [_field(resource, path[:-1], release) for path in paths]
        if not has_label_error and parts in tried:
            continue
        tried.append(parts)
        still = set(faulted(resource.admit(resource.manifest.obj, release)))
        cleared = [path for path in paths if not any(path[:length] in still for length in range(len(path) + 1))]
        found = dict.fromkeys(cleared, f"Karpenter {release}") | found
        if len(found) == len(paths):
            break
    return found


def on_refusal(problem: Problem, error: Violation, resource: Resource) -> None:
    """Gives the problem its help, and a fix where there is one."""
    value = dig(resource.manifest.obj, *error.path)
    if error.keyword == "required":
        _on_missing_field(problem, resource)
    elif lacks_quotes(error):
        _on_missing_quotes(problem, error, resource)
    elif error.keyword == "label":
        _on_a_label(problem, error.evidence[0], resource)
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
        problem.suggestion, problem.help = suggestion, f"did you mean {suggestion}?"


def _on_a_label(problem: Problem, key: str, resource: Resource) -> None:
    labels_on = partial(resource.provider.labels, resource.kind, resource.manifest.version)
    if added := _first_release_where(resource, lambda release: key in labels_on(release)):
        problem.help = f"{key} was added in {added.line}"
        return
    known = {*labels_on(resource.own_release), labels.CAPACITY_TYPE, *labels.SUCCESSORS.values()}
    problem.suggestion = closest(key, known, 0.9) or ""
    problem.help = (
        f"did you mean {problem.suggestion}?" if problem.suggestion else "use a label in a domain of your own"
    )


def on_unknown_field(problem: Problem, resource: Resource) -> None:
    path, name, version = problem.path, str(problem.path[-1]), resource.manifest.version
    siblings = metadata.FIELDS if path[:-1] == ("metadata",) else _fields_in(resource, path[:-1])
    if moved := _MOVED.get((resource.kind, version, spell(path))):
        problem.help = f"in {version} it has moved to {moved}"
        new_home = (*resource.claim_path, name)
        if name == "expireAfter" and version == "v1" and dig(resource.manifest.obj, *new_home) is None:
            move = (Put(new_home, dig(resource.manifest.obj, *path)), Remove(path))
            problem.fix = Fix(move, "expireAfter takes effect, which replaces the pool's nodes")
    elif added := _first_release_where(resource, lambda release: _field(resource, path, release) is not None):
        problem.help = f"it was added in {added.line}; this is {resource.karpenter}"
    elif (
        version == "v1beta1"
        and resource.provider.converts
        and schema_at(schema_for(resource.kind, "v1", releases.NEWEST), path)
    ):
        problem.help = "it exists only in v1; see karplint migrate"
    elif home := next((home for home in _HOMES if name in _fields_in(resource, tuple(home.split(".")))), None):
        problem.help = f"it belongs in {home}"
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


def _field(resource: Resource, path: KeyPath, release: Release | None = None) -> Object | None:
    version = resource.manifest.version
    if resource.crd:
        return schema_at(resource.crd.crd.schemas[version], path)
    return schema_at(schema_of(resource.kind, version, release or resource.own_release, resource.provider), path)


def _fields_in(resource: Resource, path: KeyPath) -> Object:
    return (_field(resource, path) or {}).get("properties", {})


def _first_release_where(resource: Resource, holds: Callable[[Release], bool]) -> Release | None:
    later = (release for release in reversed(_other_releases(resource)) if release > resource.own_release)
    return next(filter(holds, later), None)
