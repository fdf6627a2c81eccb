"""What the API server refuses or prunes."""

from collections.abc import Callable, Iterator
from unicodedata import normalize

from karplint.checks import schema_advice as advice
from karplint.checks.problem import Problem
from karplint.errors import ConversionError, closest
from karplint.findings import Severity
from karplint.index.entry import KARPENTER_GROUPS
from karplint.inventory.change import Change
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import conversion, releases, transitions
from karplint.karpenter.admission import Admission, is_served
from karplint.karpenter.providers.provider import LifetimeLimit
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS, schema_at, schema_for
from karplint.kube.duration import HOUR, parse_duration
from karplint.kube.objects import KeyPath, is_placeholder, mapping, show, spell
from karplint.sources.manifest import SourceKind

_SUCCESSORS = {"Provisioner": "NodePool", "AWSNodeTemplate": "EC2NodeClass", "Machine": "NodeClaim"}
_KNOWN_KINDS = [kind for _, kind, _ in releases.SERVED]

_ONLY_A_CHARTS_DEFAULTS = (
    "The chart was rendered with only its defaults, which leave this value empty.",
    "name the chart's folder, and pass its real values with --values or --set",
)
_ONLY_A_MODULES_DEFAULTS = (
    "The module was evaluated with only its defaults, which leave this value empty.",
    "pass its real variables with --var-file or --var",
)


def invalid(change: Change) -> Iterator[Problem]:
    for resource in change.after.resources:
        if resource.provider.lifetime_limit and resource.kind == "NodePool":
            yield from _too_long_a_life(resource, resource.provider.lifetime_limit)
        if not resource.has_schema:
            continue
        errors = resource.admission.errors
        elsewhere = _accepted_elsewhere(
            resource,
            [error.path for error in errors],
            lambda result: [error.path for error in result.errors] + result.unknown_paths,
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
            if resource.evidence:
                problem.notes = (f"By the CRD of {resource.karpenter}.",)
            advice.on_refusal(problem, error, resource)
            if resource.manifest.origin.awaits_a_value(resource.manifest, error):
                problem.severity = Severity.INFO
                is_a_module = resource.manifest.bundle.kind is SourceKind.TERRAFORM
                note, problem.help = _ONLY_A_MODULES_DEFAULTS if is_a_module else _ONLY_A_CHARTS_DEFAULTS
                problem.notes += (note,)
            yield problem


def unknown_field(change: Change) -> Iterator[Problem]:
    for resource in change.after.resources:
        paths = resource.admission.unknown_paths if resource.has_schema else []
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
            advice.on_unknown_field(problem, resource)
            if path in elsewhere:
                problem.assumption = f"{resource.assumption} {elsewhere[path]} has this field."
            elif resource.release > releases.NEWEST or not resource.provider.has_release_facts:
                problem.assumption = (
                    f"Its release is taken to have the fields of Karpenter {min(resource.release, releases.NEWEST)}."
                )
            yield problem


def removed_api(change: Change) -> Iterator[Problem]:
    yield from _misspelt_groups(change.after)
    for resource in change.after.resources:
        manifest = resource.manifest
        span = releases.SERVED.get((manifest.group, manifest.kind, manifest.version))
        if (
            is_served(manifest.obj, resource.release)
            or is_placeholder(manifest.version)
            or (span and not resource.evidence)
        ):
            continue
        if help := _way_to_a_served_api(resource):
            karpenter = resource.karpenter if resource.evidence else "Karpenter"
            is_beyond_the_known = resource.release > releases.NEWEST and not span
            yield Problem(
                manifest,
                ("apiVersion",) if manifest.kind in _KNOWN_KINDS else ("kind",),
                f"{karpenter} does not serve {manifest.obj['apiVersion']} {manifest.kind}",
                label="the sync fails here",
                help=help,
                assumption="A newer release may serve it." if is_beyond_the_known else resource.assumption * bool(span),
            )


def _misspelt_groups(cluster: Cluster) -> Iterator[Problem]:
    for manifest in cluster.of_kind(*KINDS_WITH_SCHEMAS):
        # Other projects have kinds of these names too, but not in a group named after Karpenter.
        written = normalize("NFKC", manifest.obj["apiVersion"]).lower().strip()
        if manifest.group not in KARPENTER_GROUPS and written.startswith("karpenter") and not is_placeholder(written):
            group = next(group for group, kind, _ in releases.SERVED if kind == manifest.kind)
            message = f"nothing serves {manifest.kind} in {show(manifest.obj['apiVersion'])}"
            yield Problem(manifest, ("apiVersion",), message, help=f"its API group is {group}")


def _way_to_a_served_api(resource: Resource) -> str | None:
    """None for a kind that is not Karpenter's, and is no slip for one that is."""
    manifest = resource.manifest
    served = [
        f"{group}/{version}"
        for (group, kind, version), span in releases.SERVED.items()
        if kind == manifest.kind and resource.release in span
    ]
    span = releases.SERVED.get((manifest.group, manifest.kind, manifest.version))
    if span and (first := span.next_from(resource.release)):
        return f"upgrade to Karpenter {first}" + (f", or write {served[0]}" if served else "")
    if manifest.kind in _SUCCESSORS:
        return f"rewrite it as a {_SUCCESSORS[manifest.kind]}"
    if served:
        return "run karplint migrate" if manifest.version == "v1beta1" else f"write {' or '.join(served)}"
    meant = closest(normalize("NFKC", manifest.kind), _KNOWN_KINDS, 0.85)
    return f"did you mean {meant}?" if meant else None


def immutable(change: Change) -> Iterator[Problem]:
    for old, new in change.pairs_with(change.live or change.before):
        # A pool that changes its provider is judged by the one whose CRD is known.
        judged = new if new.provider.has_release_facts else old
        if not old.admitted or not new.admitted or not judged.provider.has_release_facts:
            continue
        try:
            same_version = (
                old.admitted
                if old.manifest.version == new.manifest.version
                else conversion.convert_admitted(old.admitted, new.manifest.version, releases.LAST_CONVERTING)
            )
        except ConversionError:
            continue
        for violation in transitions.violations(same_version, new.admitted, judged.release):
            yield Problem(
                new.manifest,
                violation.path,
                f"the API server refuses this update of {new}: {violation}",
                assumption=judged.assumption,
            )


def _accepted_elsewhere(
    resource: Resource, paths: list[KeyPath], faulted: Callable[[Admission], list[KeyPath]]
) -> dict[KeyPath, str]:
    """Where the release is assumed or borrowed: for each path, a release that finds no fault with it."""
    found: dict[KeyPath, str] = {}
    if not resource.assumption or not paths:
        return found
    kind, version = resource.kind, resource.manifest.version
    # Only the rules on labels depend on the release in ways that the schema does not show.
    has_label_error = any(error.keyword == "label" for error in resource.admission.errors)
    tried = []
    for release in advice.other_releases(resource.manifest.group, kind, version):
        parts = [schema_at(schema_for(kind, version, release), path[:-1]) for path in paths]
        if not has_label_error and parts in tried:
            continue
        tried.append(parts)
        still = set(faulted(resource.admit(resource.manifest.obj, release)))
        cleared = [path for path in paths if not any(path[:length] in still for length in range(len(path) + 1))]
        found = dict.fromkeys(cleared, f"Karpenter {release}") | found
        if len(found) == len(paths):
            break
    return found


def _too_long_a_life(pool: Resource, limit: LifetimeLimit) -> Iterator[Problem]:
    claim = mapping(pool.manifest.obj, *pool.claim_path)
    grace = claim.get("terminationGracePeriod", limit.default_grace_period)
    expiry, draining = parse_duration(claim.get("expireAfter")), parse_duration(grace)
    if expiry is not None and draining is not None and expiry + draining > limit.hours * HOUR:
        most = max(limit.hours * HOUR - draining, 0) // HOUR
        fault = f"expireAfter plus terminationGracePeriod ({grace}) is above {limit.hours // 24} days"
        message = f"{pool.provider.name} refuses {pool}: {fault}"
        yield Problem(pool.manifest, (*pool.claim_path, "expireAfter"), message, help=f"write at most {most}h")
