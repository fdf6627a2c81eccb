"""What the API server refuses or prunes."""

from collections.abc import Callable, Iterator
from functools import cache
from unicodedata import normalize

from karplint.engine.problem import Fix, Problem
from karplint.errors import ConversionError, closest
from karplint.inventory import history
from karplint.inventory.cluster import KARPENTER_GROUPS, Cluster
from karplint.inventory.resource import Resource, lacks_quotes
from karplint.karpenter import conversion, labels, providers, releases, transitions
from karplint.karpenter.admission import Admission, is_served
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import MODELLED_KINDS, schema_at, schema_for
from karplint.kube import metadata
from karplint.kube.duration import HOUR, parse_duration
from karplint.kube.objects import KeyPath, Object, dig, is_placeholder, mapping, show, spell
from karplint.kube.violation import Violation
from karplint.yamlio.patches import Put, Rename, patched
from karplint.yamlio.scalars import resolve

_MOVED = {
    ("NodePool", "v1", "spec.disruption.expireAfter"): "spec.template.spec.expireAfter",
    ("NodePool", "v1beta1", "spec.template.spec.expireAfter"): "spec.disruption.expireAfter",
    ("NodePool", "v1", "spec.template.spec.nodeClassRef.apiVersion"): "group, without the version",
    ("NodePool", "v1beta1", "spec.template.spec.nodeClassRef.group"): "apiVersion",
    ("NodeClaim", "v1", "spec.nodeClassRef.apiVersion"): "group, without the version",
    ("EC2NodeClass", "v1beta1", "spec.kubelet"): "the NodePool's spec.template.spec.kubelet",
}
_RENAMED_VALUES = {"WhenUnderutilized": "WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized": "WhenUnderutilized"}
_SUCCESSORS = {"Provisioner": "NodePool", "AWSNodeTemplate": "EC2NodeClass", "Machine": "NodeClaim"}


def invalid(cluster: Cluster) -> Iterator[Problem]:
    for resource in cluster.resources:
        if resource.provider == providers.AUTO_MODE and resource.kind == "NodePool":
            yield from _auto_mode_lifetime(resource)
        if not resource.is_modelled:
            continue
        errors, unknown = resource.admission.errors, resource.admission.unknown_paths
        elsewhere = _accepted_elsewhere(
            resource,
            [each.path for each in errors],
            lambda result: [each.path for each in result.errors] + result.unknown_paths,
        )
        for error in errors:
            problem = Problem(
                resource.manifest,
                error.path,
                f"the API server refuses {resource}: {error}",
                at_key=error.keyword == "label" and "labels" in error.path,
            )
            if error.path in elsewhere:
                problem.assumption = f"{resource.assumption} {elsewhere[error.path]} accepts this."
            elif resource.evidence:
                problem.notes = (f"By the CRD of {resource.karpenter}.",)
            if error.keyword == "required" and (
                slips := [
                    path
                    for path in unknown
                    if path[:-1] == error.path[:-1] and closest(str(path[-1]), [str(error.path[-1])])
                ]
            ):
                problem.path, problem.at_key, problem.help = slips[0], True, f"did you mean {error.path[-1]}?"
                problem.fix = Fix((Rename(slips[0], str(error.path[-1])),), "guesses at a misspelt key")
            else:
                _advise(problem, error, resource)
            yield problem


def unknown_field(cluster: Cluster) -> Iterator[Problem]:
    for resource in cluster.resources:
        paths = resource.admission.unknown_paths if resource.is_modelled else []
        elsewhere = _accepted_elsewhere(resource, paths, lambda result: result.unknown_paths)
        for path in paths:
            if is_placeholder(path[-1]):
                continue
            problem = Problem(
                resource.manifest,
                path,
                f"{resource} has the unknown field {spell(path)}",
                label="dropped by the API server",
                notes=("kubectl's strict validation refuses the whole object instead.",),
                at_key=True,
            )
            _explain_unknown(problem, resource)
            if path in elsewhere:
                problem.assumption = f"{resource.assumption} {elsewhere[path]} has this field."
            elif resource.release > releases.NEWEST or not resource.is_aws:
                problem.assumption = (
                    f"Its release is taken to have the fields of Karpenter {min(resource.release, releases.NEWEST)}."
                )
            yield problem


def removed_api(cluster: Cluster) -> Iterator[Problem]:
    for manifest in cluster.of_kind(*MODELLED_KINDS):
        # Other projects have kinds of these names too, but not in a group named after Karpenter.
        written = normalize("NFKC", manifest.obj["apiVersion"]).lower()
        if (
            manifest.group not in KARPENTER_GROUPS
            and written.strip().startswith("karpenter")
            and not is_placeholder(written)
        ):
            group = next(group for group, kind, _ in releases.SERVED if kind == manifest.kind)
            message = f"nothing serves {manifest.kind} in {show(manifest.obj['apiVersion'])}"
            yield Problem(manifest, ("apiVersion",), message, help=f"its API group is {group}")
    for resource in cluster.resources:
        manifest = resource.manifest
        versions = [
            version for group, kind, version in releases.SERVED if (group, kind) == (manifest.group, manifest.kind)
        ]
        if (
            is_served(manifest.obj, resource.release)
            or is_placeholder(manifest.version)
            or (manifest.version in versions and not resource.evidence)
        ):
            continue
        served = [
            f"{group}/{version}"
            for (group, kind, version), span in releases.SERVED.items()
            if kind == manifest.kind and resource.release in span
        ]
        known_kinds = [kind for _, kind, _ in releases.SERVED]
        span = releases.SERVED.get((manifest.group, manifest.kind, manifest.version))
        if span and (first := span.next_from(resource.release)):
            help = f"upgrade to Karpenter {first}" + (f", or write {served[0]}" if served else "")
        elif manifest.kind in _SUCCESSORS:
            help = f"rewrite it as a {_SUCCESSORS[manifest.kind]}"
        elif served:
            help = "run karplint migrate" if manifest.version == "v1beta1" else f"write {' or '.join(served)}"
        elif meant := closest(normalize("NFKC", manifest.kind), known_kinds, 0.85):
            help = f"did you mean {meant}?"
        else:
            continue
        yield Problem(
            manifest,
            ("apiVersion",) if manifest.kind in known_kinds else ("kind",),
            f"{resource.karpenter if resource.evidence else 'Karpenter'} "
            f"does not serve {manifest.obj['apiVersion']} {manifest.kind}",
            label="the sync fails here",
            help=help,
            assumption="A newer release may serve it." if resource.release > releases.NEWEST and not span else "",
        )


def immutable(cluster: Cluster) -> Iterator[Problem]:
    for old, new in history.changed(cluster, cluster.live or cluster.before):
        if not old.admitted or not new.admitted or not (new.is_aws or old.is_aws):
            continue
        release = new.release if new.is_aws else old.release
        try:
            same_version = (
                old.admitted
                if old.manifest.version == new.manifest.version
                else conversion.convert_admitted(old.admitted, new.manifest.version, releases.LAST_CONVERTING)
            )
        except ConversionError:
            continue
        for violation in transitions.violations(same_version, new.admitted, release):
            yield Problem(
                new.manifest,
                violation.path,
                f"the API server refuses this update of {new}: {violation}",
                assumption=new.assumption if new.is_aws else old.assumption,
            )


@cache
def _other_releases(group: str, kind: str, version: str) -> list[Release]:
    """Newest first. 0.x only converts v1, and loses in that what its looser CRDs let through, so it does not count."""
    served = [each for each in reversed(releases.LAST_PATCHES) if each in releases.SERVED[group, kind, version]]
    return [each for each in served if version != "v1" or each in releases.STORES_V1]


def _accepted_elsewhere(
    resource: Resource, paths: list[KeyPath], faulted: Callable[[Admission], list[KeyPath]]
) -> dict[KeyPath, str]:
    """Where the release is only assumed: for each path, a release that finds no fault with it."""
    found: dict[KeyPath, str] = {}
    for release in (
        _other_releases(resource.manifest.group, resource.kind, resource.manifest.version)
        if paths and not resource.evidence
        else ()
    ):
        still = set(faulted(resource.admit(resource.manifest.obj, release)))
        cleared = [path for path in paths if not any(path[:length] in still for length in range(len(path) + 1))]
        found = dict.fromkeys(cleared, f"Karpenter {release}") | found
        if len(found) == len(paths):
            break
    return found


def _advise(problem: Problem, error: Violation, resource: Resource) -> None:
    value = dig(resource.manifest.obj, *error.path)
    if lacks_quotes(error):
        position = resource.manifest.locate(error.path)
        written = position.source.text[position.start : position.end]
        written = written if written and resolve(written) == value else show(value)
        quoted = Put(error.path, written)
        remaining = [
            each for each in resource.admit(patched(resource.manifest.obj, quoted)).errors if each.path == error.path
        ]
        if remaining:
            problem.help = f"it {remaining[0].message}"
        else:
            problem.label = f"YAML reads this as {'a boolean' if type(value) is bool else 'a number'}"
            problem.help, problem.fix = f"quote it: {show(written)}", Fix((quoted,))
    elif (
        error.keyword == "type"
        and type(value) is str
        and type(meant := resolve(value)) is {"integer": int, "boolean": bool}.get(str(error.schema.get("type")))
    ):
        problem.help, problem.fix = "remove the quotes", Fix((Put(error.path, meant),))
    elif error.keyword == "enum" and type(value) is str:
        options = error.schema["enum"]
        if value in _RENAMED_VALUES and _RENAMED_VALUES[value] in options:
            problem.help = f"{resource.manifest.version} calls it {_RENAMED_VALUES[value]}"
            problem.fix = Fix((Put(error.path, _RENAMED_VALUES[value]),))
        elif added := _first_release_where(
            resource, lambda release: value in (_field(resource, error.path, release) or {}).get("enum", ())
        ):
            problem.help = f"{value} was added in {added.line}"
        elif suggestion := closest(value, options):
            problem.help = f"did you mean {suggestion}?"
    elif error.keyword == "label":
        key, version = error.evidence[0], resource.manifest.version
        if added := _first_release_where(
            resource, lambda release: key in labels.aws_labels(resource.kind, version, release)
        ):
            problem.help = f"{key} was added in {added.line}"
        elif suggestion := closest(
            key,
            {
                *labels.aws_labels(resource.kind, version, resource.release),
                labels.CAPACITY_TYPE,
                *labels.SUCCESSORS.values(),
            },
            0.9,
        ):
            problem.help = f"did you mean {suggestion}?"
        else:
            problem.help = "use a label in a domain of your own"
    elif error.path[-2:] == ("nodeClassRef", "group") and type(value) is str and "/" in value:
        problem.help, problem.fix = f"write {value.partition('/')[0]}", Fix((Put(error.path, value.partition("/")[0]),))


def _explain_unknown(problem: Problem, resource: Resource) -> None:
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


def _field(resource: Resource, path: KeyPath, release: Release) -> Object | None:
    return schema_at(schema_for(resource.kind, resource.manifest.version, release), path)


def _first_release_where(resource: Resource, holds: Callable[[Release], bool]) -> Release | None:
    later = [
        each
        for each in _other_releases(resource.manifest.group, resource.kind, resource.manifest.version)
        if each > resource.release
    ]
    return next(filter(holds, reversed(later)), None)


def _auto_mode_lifetime(pool: Resource) -> Iterator[Problem]:
    claim = mapping(pool.manifest.obj, *pool.claim_path)
    grace = claim.get("terminationGracePeriod", providers.AUTO_MODE_DEFAULT_GRACE_PERIOD)
    expiry, draining = parse_duration(claim.get("expireAfter")), parse_duration(grace)
    if (
        expiry is not None
        and draining is not None
        and expiry + draining > providers.AUTO_MODE_MAX_LIFETIME_HOURS * HOUR
    ):
        most = max(providers.AUTO_MODE_MAX_LIFETIME_HOURS * HOUR - draining, 0) // HOUR
        message = f"EKS Auto Mode refuses {pool}: expireAfter plus terminationGracePeriod ({grace}) is above 21 days"
        yield Problem(pool.manifest, (*pool.claim_path, "expireAfter"), message, help=f"write at most {most}h")
