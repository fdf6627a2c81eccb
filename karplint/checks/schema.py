"""What the API server refuses or prunes."""

from collections.abc import Callable, Iterator
from unicodedata import normalize

from karplint.checks import schema_advice as advice
from karplint.engine.problem import Problem
from karplint.errors import ConversionError, closest
from karplint.inventory import history
from karplint.inventory.cluster import KARPENTER_GROUPS, Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import conversion, providers, releases, transitions
from karplint.karpenter.admission import Admission, is_served
from karplint.karpenter.schemas import MODELLED_KINDS, schema_at, schema_for
from karplint.kube.duration import HOUR, parse_duration
from karplint.kube.objects import KeyPath, is_placeholder, mapping, show, spell

_SUCCESSORS = {"Provisioner": "NodePool", "AWSNodeTemplate": "EC2NodeClass", "Machine": "NodeClaim"}


def invalid(cluster: Cluster) -> Iterator[Problem]:
    for resource in cluster.resources:
        if resource.provider == providers.AUTO_MODE and resource.kind == "NodePool":
            yield from _auto_mode_lifetime(resource)
        if not resource.is_modelled:
            continue
        errors = resource.admission.errors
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
            advice.on_refusal(problem, error, resource)
            if resource.manifest.origin.awaits_a_value(resource.manifest, error):
                problem.severity = "info"
                problem.notes += ("The chart was rendered with only its defaults, which leave this value empty.",)
                problem.help = "name the chart's folder, and pass its real values with --values or --set"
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
            advice.on_unknown_field(problem, resource)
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


def _accepted_elsewhere(
    resource: Resource, paths: list[KeyPath], faulted: Callable[[Admission], list[KeyPath]]
) -> dict[KeyPath, str]:
    """Where the release is only assumed: for each path, a release that finds no fault with it."""
    found: dict[KeyPath, str] = {}
    if resource.evidence or not paths:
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
