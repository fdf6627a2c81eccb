"""What the API server refuses or prunes."""

from collections.abc import Iterable, Iterator
from unicodedata import normalize

from karplint.change.change import Change
from karplint.checks.problem import Problem, Related
from karplint.checks.schema import advice
from karplint.clusters import Cluster, Resource
from karplint.karpenter import conversion, providers, releases, transitions
from karplint.karpenter.admission import is_served
from karplint.karpenter.providers.provider import LifetimeLimit
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS
from karplint.kube import HOUR, Violation, is_placeholder, mapping, parse_duration, show
from karplint.model import Manifest, Reach
from karplint.report.findings import Severity
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.index.entry import KARPENTER_GROUPS
from karplint.system import ConversionError, closest, grouped

_SUCCESSORS = {"Provisioner": "NodePool", "AWSNodeTemplate": "EC2NodeClass", "Machine": "NodeClaim"}
_UPGRADE = "upgrade to Karpenter"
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
    for resource in change.after.every_resource:
        if resource.provider.lifetime_limit and resource.kind == "NodePool":
            yield from _too_long_a_life(resource, resource.provider.lifetime_limit)
        if resource.provider is providers.AUTO_MODE and resource.kind == resource.provider.class_kind.kind:
            yield from _named_like_the_built_in(resource)
        if not resource.has_schema:
            continue
        errors = resource.admission.errors
        elsewhere = advice.accepted_elsewhere(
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
            if resource.evidence and not resource.crd:
                problem.notes = (f"By the CRD of {resource.karpenter}.",)
            problem.related = advice.its_crd(resource)
            advice.on_refusal(problem, error, resource)
            _soften(problem, error, resource)
            if resource.manifest.origin.awaits_a_value(resource.manifest, error):
                problem.severity = Severity.INFO
                is_a_module = deployer_of(resource.manifest.bundle) is TERRAFORM
                note, problem.help = _ONLY_A_MODULES_DEFAULTS if is_a_module else _ONLY_A_CHARTS_DEFAULTS
                problem.notes += (note,)
            elif error.keyword == "required" and _is_half_guessed(resource.manifest):
                problem.severity = Severity.INFO
            yield problem
        for rule in resource.admission.unchecked:
            message = f"{resource} was not checked against {rule.message}"
            help = "try it with kubectl apply --dry-run=server"
            yield Problem(resource.manifest, rule.path, message, help=help, severity=Severity.INFO, at_key=True)


def _is_half_guessed(manifest: Manifest) -> bool:
    """Whether it was rendered for a guessed cluster, without some of that cluster's values."""
    return manifest.bundle.is_in_doubt(Reach.CHOICE) and manifest.origin.doubt_on(Reach.VALUES) is not None


def _named_like_the_built_in(node_class: Resource) -> Iterator[Problem]:
    """A class that gives only some fields edits the built-in one."""
    spec = mapping(node_class.manifest.obj, "spec")
    if node_class.name in node_class.provider.built_in_classes and {"role", "subnetSelectorTerms"} <= spec.keys():
        message = f"{node_class.provider.name} keeps the name {node_class.name} for its own class"
        help, assumption = "give the class another name", "That is by its documentation."
        yield Problem(node_class.manifest, ("metadata", "name"), message, help=help, assumption=assumption)


def _soften(problem: Problem, error: Violation, resource: Resource) -> None:
    """For what a newer CRD may well allow, and for an apply that only adds to a class which every cluster has."""
    is_built_in = (
        resource.kind == resource.provider.class_kind.kind and resource.name in resource.provider.built_in_classes
    )
    if error.keyword == "required" and is_built_in and len(error.path) == 2:
        problem.assumption = f"It is assumed that the cluster does not have its built-in class {resource.name}."
    # A choice, a bound or a label is often added. The kubelet's settings are opened up on upstream's main branch.
    may_be_lifted = error.keyword in ("enum", "maximum", "label") or (
        error.keyword == "type" and "kubelet" in error.path
    )
    is_past_the_known = not resource.provider.knows(resource.own_release) and resource.may_really_have(error.path)
    is_in_the_core = resource.kind == "NodePool" and not resource.provider.releases
    if may_be_lifted and is_past_the_known and not is_in_the_core and not problem.assumption:
        problem.assumption = advice.taken_fields(resource)
        problem.notes += (f"To be sure, {advice.SUPPLY_A_CRD}.",)
        is_a_slip = problem.fix or problem.suggestion
        problem.severity = Severity.INFO if resource.provider.releases and not is_a_slip else None


def removed_api(change: Change) -> Iterator[Problem]:
    yield from _misspelt_groups(change.after)
    # One old install is one cause, however many objects it does not serve.
    by_remedy = grouped((one.help if one.help.startswith(_UPGRADE) else one, one) for one in _unserved(change.after))
    for first, *others in by_remedy.values():
        first.related += tuple(Related(one.manifest, one.path, f"nor {one.manifest}") for one in others)
        yield first


def _unserved(cluster: Cluster) -> Iterator[Problem]:
    for resource in cluster.every_resource:
        manifest = resource.manifest
        if resource.crd or manifest.group not in KARPENTER_GROUPS:
            yield from _unserved_version(resource)
            continue
        span = releases.SERVED.get((manifest.group, manifest.kind, manifest.version))
        may_be_served = is_placeholder(manifest.version) or (span and not resource.evidence)
        if is_served(manifest.obj, resource.release) or may_be_served:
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


def _unserved_version(resource: Resource) -> Iterator[Problem]:
    """By a supplied CRD, or for the class of another provider."""
    manifest, provider = resource.manifest, resource.provider
    known = [version for version, span in provider.class_versions if resource.own_release in span]
    served = list(resource.crd.crd.schemas) if resource.crd else known * (manifest.kind == provider.class_kind.kind)
    if served and manifest.version not in served and not is_placeholder(manifest.version):
        who = "its CRD" if resource.crd else resource.karpenter if resource.evidence else provider.name
        is_shown = resource.crd or (resource.evidence and provider.knows(resource.own_release))
        yield Problem(
            manifest,
            ("apiVersion",),
            f"{who} does not serve {manifest.obj['apiVersion']} {manifest.kind}",
            label="the sync fails here",
            help=f"write {manifest.group}/{served[-1]}",
            assumption=("" if resource.crd else resource.assumption) if is_shown else "A newer release may serve it.",
            related=advice.its_crd(resource),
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
        return f"{_UPGRADE} {first}" + (f", or write {served[0]}" if served else "")
    if manifest.kind in _SUCCESSORS:
        return f"rewrite it with the kind {_SUCCESSORS[manifest.kind]}"
    if served:
        return "run karplint migrate" if manifest.version == "v1beta1" else f"write {' or '.join(served)}"
    meant = closest(normalize("NFKC", manifest.kind), _KNOWN_KINDS, 0.85)
    return f"did you mean {meant}?" if meant else None


def immutable(change: Change) -> Iterator[Problem]:
    for old, new in change.pairs_with(change.live or change.before, with_other_classes=True):
        # A pool that changes its provider is judged by the one whose CRD is known.
        judged = new if new.provider.releases else old
        for violation in _forbidden_changes(old, new, judged):
            message = f"the API server refuses this update of {new}: {violation}"
            assumption = "" if new.crd else judged.assumption
            yield Problem(new.manifest, violation.path, message, assumption=assumption, related=advice.its_crd(new))


def _forbidden_changes(old: Resource, new: Resource, judged: Resource) -> Iterable[Violation]:
    before, version = old.admitted, new.manifest.version
    if not before or not new.admitted:
        return ()
    if new.crd:
        return new.crd.crd.forbidden_changes(old.as_meant, new.as_meant) if old.manifest.version == version else ()
    if not judged.provider.releases or new.manifest.group not in KARPENTER_GROUPS:
        return ()
    if old.manifest.version != version:
        try:
            before = conversion.convert_admitted(before, version, releases.LAST_CONVERTING)
        except ConversionError:
            return ()
    return transitions.violations(before, new.admitted, judged.release)


def _too_long_a_life(pool: Resource, limit: LifetimeLimit) -> Iterator[Problem]:
    claim = mapping(pool.manifest.obj, *pool.claim_path)
    grace = claim.get("terminationGracePeriod", limit.default_grace_period)
    expiry, draining = parse_duration(claim.get("expireAfter", pool.provider.default_expiry)), parse_duration(grace)
    if expiry is not None and draining is not None and expiry + draining > limit.hours * HOUR:
        most = max(limit.hours * HOUR - draining, 0) // HOUR
        fault = f"expireAfter plus terminationGracePeriod ({grace}) is above {limit.hours // 24} days"
        message = f"{pool.provider.name} refuses {pool}: {fault}"
        advice = f"write {'' if 'expireAfter' in claim else 'an expireAfter of '}at most {most}h"
        yield Problem(pool.manifest, (*pool.claim_path, "expireAfter"), message, help=advice)
