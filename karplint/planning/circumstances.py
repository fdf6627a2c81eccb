"""What replaces a pool's nodes, although neither the pool nor its class says so."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.change.effect import Effect
from karplint.clusters import Cluster, Resource
from karplint.clusters.health import conditions_of
from karplint.karpenter import amis, charts, labels, providers, releases, upgrades
from karplint.karpenter.budgets import Budget
from karplint.kube import is_placeholder, label, mapping
from karplint.model import Manifest
from karplint.planning.result import PlannedEdit


def release_of(cluster: Cluster | None) -> str | None:
    evidence = cluster.shown_evidence if cluster else None
    return str(evidence.release) if evidence else None


def causes(pool: Resource, change: Change) -> Iterator[PlannedEdit]:
    before, after = change.previous, change.after
    if before is None:
        return
    if pool.provider.is_aws and after.evidence and before.evidence:
        if why := upgrades.may_drift_all_nodes(before.release, after.release):
            yield PlannedEdit("Karpenter", "release", release_of(before), release_of(after), Effect.MAY_REPLACE, why)
        if after.detects_drift and not before.detects_drift:
            why = "the nodes that have drifted since their launch are replaced now"
            yield PlannedEdit("Karpenter", "feature gate Drift", False, True, Effect.MAY_REPLACE, why)
        yield from _ca_bundle(before, after)
    old, new = before.kubernetes, after.kubernetes
    if old and new and old != new and after.detects_drift and (effect := effect_of_a_new_kubernetes(pool, after)):
        why = "an alias, even a pinned one, stands for the AMI of the cluster's version"
        why = why if pool.provider.is_aws else "a node drifts once its version is not the cluster's"
        why = why if effect is Effect.REPLACES else "its class may take the AMI of the cluster's version"
        yield PlannedEdit("Kubernetes", "version", f"1.{old}", f"1.{new}", effect, why)


def effect_of_a_new_kubernetes(pool: Resource, cluster: Cluster) -> Effect | None:
    """None if its class names its images itself."""
    node_class = cluster.likely_class_of(pool)
    if pool.provider is providers.AZURE:
        return Effect.REPLACES
    if node_class is None or not pool.provider.has_modelled_class:
        return Effect.MAY_REPLACE
    spec = mapping(node_class.manifest.obj, "spec")
    if amis.alias_of(spec) or not spec.get("amiSelectorTerms"):
        return Effect.REPLACES
    return Effect.MAY_REPLACE if is_placeholder(str(spec["amiSelectorTerms"])) else None


def released_claims(pool: Resource, change: Change) -> list[Manifest]:
    """The claims that have drifted, and were held only by a budget that the change lifts."""
    earlier = change.previous.counterpart(pool) if change.previous else None
    is_lifted = earlier and _never_lets_drift(earlier.budgets) and not _never_lets_drift(pool.budgets)
    if not change.live or not is_lifted or pool.budgets is None:
        return []
    claims = [claim for claim in change.live.of_kind("NodeClaim") if label(claim.obj, labels.NODEPOOL) == pool.name]
    return [claim for claim in claims if (drift := conditions_of(claim).get("Drifted")) and drift.status == "True"]


def _never_lets_drift(budgets: list[Budget] | None) -> bool:
    return any(budget.is_zero and not budget.window and "Drifted" in budget.reasons for budget in budgets or ())


def _ca_bundle(before: Cluster, after: Cluster) -> Iterator[PlannedEdit]:
    is_hashed = all(state.release in releases.HASHES_CA_BUNDLE for state in (before, after))
    if is_hashed and before.install and after.install:
        old, new = (install.env.get(charts.CA_BUNDLE, "") for install in (before.install, after.install))
        if old != new:
            # Without the setting, Karpenter takes the cluster's own bundle, which may be the same one.
            is_certain = all(text and not is_placeholder(text) for text in (old, new))
            effect, why = Effect.REPLACES if is_certain else Effect.MAY_REPLACE, "it is in the hash of every class"
            shown = "(one bundle)" if old else None, "(another)" if new else None
            yield PlannedEdit("Karpenter", "settings.clusterCABundle", *shown, effect, why)
