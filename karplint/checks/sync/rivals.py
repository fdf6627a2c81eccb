"""Fields in Git that a controller, or a second Application, sets too."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.input.duplicates import is_reported_as_a_duplicate
from karplint.checks.problem import NAME, Fix, Problem, Related
from karplint.checks.sync import remedies
from karplint.clusters import Cluster
from karplint.clusters.argocd.deliveries import Delivery, deliveries_to
from karplint.kube import KeyPath, annotation, dig, entries, is_placeholder, mapping, names, selectors, workloads
from karplint.kube.names import ResourceScope
from karplint.kube.yaml.patches import Remove
from karplint.model import Manifest
from karplint.sources.argocd.diff import Diff
from karplint.sources.deployers import argocd_marks as marks
from karplint.sources.deployers import deployer_of
from karplint.system import grouped

_REPLICAS: KeyPath = ("spec", "replicas")
_TRACKING: KeyPath = ("metadata", "annotations", "argocd.argoproj.io/tracking-id")
_INJECTORS = (
    *(f"cert-manager.io/inject-{what}" for what in ("ca-from", "ca-from-secret", "apiserver-ca")),
    "service.beta.openshift.io/inject-cabundle",
)
_CA_BUNDLES: dict[str, KeyPath] = {
    "CustomResourceDefinition": ("spec", "conversion", "webhook", "clientConfig", "caBundle"),
    "APIService": ("spec", "caBundle"),
}


def fights_controller(change: Change) -> Iterator[Problem]:
    for delivery in deliveries_to(change.after):
        for manifest in delivery.objects if delivery.application else ():
            for problem, paths in (
                *_scaled(manifest, delivery),
                *_injected(manifest, delivery),
                *_aggregated(manifest, delivery),
            ):
                by_manager = any(entry.managers and entry.selects(manifest) for entry in delivery.ignored)
                if not (by_manager or marks.is_a_hook(manifest) or all(delivery.ignores(manifest, at) for at in paths)):
                    problem.notes += (_consequence(delivery),)
                    yield remedies.weighed(
                        remedies.with_its_slip(problem, delivery, [(manifest, paths)]), delivery, True
                    )


def _consequence(delivery: Delivery) -> str:
    if delivery.application and delivery.application.heals_itself:
        return "With selfHeal, each undoes the other without end."
    return "The object is then OutOfSync, and each sync sets the field back."


def _scaled(manifest: Manifest, delivery: Delivery) -> Iterator[tuple[Problem, list[KeyPath]]]:
    replicas, cluster = dig(manifest.obj, *_REPLICAS), delivery.cluster
    if type(replicas) is not int:
        return
    for scaler in cluster.derived(_autoscalers).get((manifest.kind, manifest.name, manifest.namespace), ()):
        if cluster.place_of(scaler.bundle) == cluster.place_of(manifest.bundle) and _may_change(scaler, replicas):
            fields = [(manifest, [_REPLICAS])]
            problem = Problem(manifest, _REPLICAS, f"Git and {scaler} both set the replicas of {manifest}", at_key=True)
            problem.related = (Related(scaler, NAME, "scales it"),)
            problem.help = f"{remedies.how_to_ignore(fields, True)}; the field can then go too"
            # Taking the field out at once would scale the workload to one replica for a moment.
            problem.fix = remedies.with_ignored(delivery, fields, also_in_a_sync=True)
            yield problem, [_REPLICAS]
            return


def _may_change(scaler: Manifest, replicas: int) -> bool:
    spec = mapping(scaler.obj, "spec")
    if scaler.kind == "HorizontalPodAutoscaler":
        # At zero, it leaves the workload alone.
        return replicas > 0 and not spec.get("minReplicas", 1) == spec.get("maxReplicas") == replicas
    is_paused = any("keda.sh/paused" in key for key in mapping(scaler.obj, "metadata", "annotations"))
    return not is_paused and not spec.get("minReplicaCount", 0) == spec.get("maxReplicaCount") == replicas


def _autoscalers(cluster: Cluster) -> dict[tuple[str, str, str], list[Manifest]]:
    delivered = (one for one in cluster.of_kind(*workloads.AUTOSCALERS) if deployer_of(one.bundle).name)
    return grouped(((*workloads.scaled_by(one.obj), one.namespace), one) for one in delivered if not one.may_be_absent)


def _injected(manifest: Manifest, delivery: Delivery) -> Iterator[tuple[Problem, list[KeyPath]]]:
    if manifest.kind not in (*names.WEBHOOK_CONFIGURATIONS, *_CA_BUNDLES):
        return
    injector = next((key for key in _INJECTORS if annotation(manifest.obj, key) not in (None, "false")), "")
    of_webhooks = [(*at, "clientConfig", "caBundle") for at, _ in entries(manifest.obj, "webhooks")]
    places = [_CA_BUNDLES[manifest.kind]] if manifest.kind in _CA_BUNDLES else of_webhooks
    # A dry run leaves alone what Git only names.
    counts_blanks = manifest.kind not in _CA_BUNDLES and delivery.mode_of(manifest).diff is Diff.THREE_WAY
    paths = [
        at for at in places if dig(manifest.obj, *at) or (counts_blanks and at[-1] in mapping(manifest.obj, *at[:-1]))
    ]
    if injector and paths:
        problem = Problem(manifest, paths[0], f"Git sets the caBundle of {manifest}, and a controller injects another")
        problem.related = (Related(manifest, ("metadata", "annotations", injector), "asks for the injection"),)
        problem.help, problem.at_key = "remove the caBundle from Git", True
        ignored = remedies.with_ignored(delivery, [(manifest, paths)], also_in_a_sync=True)
        problem.fix = Fix(tuple(map(Remove, paths)), otherwise=ignored)
        yield problem, paths


def _aggregated(manifest: Manifest, delivery: Delivery) -> Iterator[tuple[Problem, list[KeyPath]]]:
    if (
        manifest.kind != "ClusterRole"
        or "rules" not in manifest.obj
        or delivery.argo_cd.settings.ignores_aggregated_roles
    ):
        return
    wanted = [one for _, one in entries(manifest.obj, "aggregationRule", "clusterRoleSelectors")]
    parts = [
        role
        for role in (delivery.cluster.of_kind("ClusterRole") if wanted else ())
        if role is not manifest and role.obj.get("rules")
        if any(selectors.selects(one, mapping(role.obj, "metadata", "labels")) for one in wanted)
    ]
    if parts or (wanted and manifest.obj["rules"]):
        problem = Problem(manifest, ("rules",), f"Git sets the rules of {manifest}, which Kubernetes aggregates")
        problem.related = tuple(Related(role, NAME, "its rules are put there") for role in parts[:1])
        problem.help, problem.at_key = "remove rules from this role, and keep them in the roles that it selects", True
        ignored = remedies.with_ignored(delivery, [(manifest, [("rules",)])])
        problem.fix = ignored if manifest.obj["rules"] else Fix((Remove(("rules",)),), otherwise=ignored)
        yield problem, [("rules",)]


def shared_object(change: Change) -> Iterator[Problem]:
    cluster, deliveries = change.after, [one for one in deliveries_to(change.after) if one.application]
    copies = grouped(
        ((cluster.place_of(delivery.bundle), manifest.identity), (delivery, manifest))
        for delivery in (deliveries if len(deliveries) > 1 else ())
        for manifest in delivery.objects
        if len(cluster.by_identity[manifest.identity]) > 1 and _is_one_object(manifest, cluster)
    )
    pairs = grouped(
        ((first[0], other[0]), (first[1], other[1]))
        for first, *others in copies.values()
        for other in others
        if _are_rivals(*first, *other)
    )
    for (first, second), shared in pairs.items():
        yield remedies.weighed(_shared(first, second, shared), second)


def _is_one_object(manifest: Manifest, cluster: Cluster) -> bool:
    is_placed = manifest.namespace or cluster.scope_of(manifest.group, manifest.kind) is ResourceScope.CLUSTER
    is_named = manifest.name and not is_placeholder(manifest.name + manifest.namespace)
    return bool(is_placed and is_named) and not marks.is_a_hook(manifest)


def _are_rivals(first: Delivery, one: Manifest, second: Delivery, other: Manifest) -> bool:
    """Two definitions of one Application are one Application."""
    assert first.application and second.application
    if first.application.manifest.name == second.application.manifest.name or is_reported_as_a_duplicate(one, other):
        return False
    # Argo CD puts no mark of its Application on a CRD.
    is_unmarked = one.kind == "CustomResourceDefinition" or (
        first.ignores(one, _TRACKING) and second.ignores(other, _TRACKING)
    )
    return not is_unmarked or (one.obj != other.obj and not one.origin.is_sketch and not other.origin.is_sketch)


def _shared(first: Delivery, second: Delivery, shared: list[tuple[Manifest, Manifest]]) -> Problem:
    (one, other), both = shared[0], f"{remedies.name_of(first)} and {remedies.name_of(second)}"
    more = f" and {len(shared) - 1} more object(s) are" if len(shared) > 1 else " is"
    problem = Problem(other, NAME, f"{other}{more} in both {both}")
    problem.notes = ("Each sync takes the object from the other Application, which is then OutOfSync.",)
    if any(delivery.has_option("FailOnSharedResource=true") for delivery in (first, second)):
        problem.notes = ("With FailOnSharedResource=true, the sync of whichever comes second fails.",)
    others = (Related(copy, NAME, "shared too") for pair in shared[1:] for copy in pair)
    problem.related = (Related(one, NAME, f"in {remedies.name_of(first)}"), *others)
    return problem
