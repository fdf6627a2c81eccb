"""Karpenter's own release: the way to it, and what goes with it."""

from collections.abc import Iterator

from karplint.engine.problem import Problem, Related
from karplint.inventory.cluster import Cluster
from karplint.inventory.installs import labelled_release
from karplint.karpenter import charts, releases, upgrades
from karplint.karpenter.releases import Release
from karplint.kube.objects import KeyPath, entries, mapping, sequence, text
from karplint.sources.manifest import Manifest


def unsafe_path(cluster: Cluster) -> Iterator[Problem]:
    if not cluster.evidence or not (place := _place(cluster)):
        return
    after, before = cluster.evidence.release, _release_before(cluster)
    stored = [sequence(each.obj, "status", "storedVersions") for each in _definitions(cluster.live)]
    hazard = (
        upgrades.hazard(before, after, stores_only_v1=bool(stored) and all(each == ["v1"] for each in stored))
        if before
        else None
    )
    # Where webhooks are stranded, ownership/leaks-on-upgrade says more.
    if hazard and not (hazard.severity == "warning" and cluster.before and cluster.before.webhooks):
        yield Problem(
            *place,
            f"the move from Karpenter {before} to {after} is not safe",
            notes=(hazard.why,),
            help=hazard.remedy,
            severity=hazard.severity,
        )
    elif after in releases.ONLY_V1 and any("v1beta1" in each for each in stored):
        yield Problem(
            *place,
            f"Karpenter {after} cannot run while objects are stored as v1beta1",
            notes=("The live CRDs list v1beta1 in status.storedVersions, so the API server refuses the new ones.",),
            help=f"run {releases.LAST_CONVERTING} until storedVersions lists only v1",
        )
    yield from _mismatched_definitions(cluster, after)


def known_issue(cluster: Cluster) -> Iterator[Problem]:
    if not cluster.evidence or not (place := _place(cluster)):
        return
    after, before = cluster.evidence.release, _release_before(cluster)
    if after in releases.KNOWN_ISSUES and cluster.installs:
        better = next(each for each in releases.LAST_PATCHES if each > after)
        is_new = cluster.previous is not None and before != after
        yield Problem(
            *place,
            f"upstream warns against Karpenter {after}",
            notes=(releases.KNOWN_ISSUES[after],),
            help=f"use {better}",
            severity="" if is_new else "info",
        )
    if before and before < after and (why := upgrades.may_drift_all_nodes(before, after)):
        yield Problem(
            *place,
            f"the upgrade to Karpenter {after} may replace every node",
            notes=(why,),
            help="check each pool's budgets first (karplint plan)",
        )


def unsupported_kubernetes(cluster: Cluster) -> Iterator[Problem]:
    supported = releases.supported_kubernetes(cluster.evidence.release) if cluster.evidence else None
    if supported and cluster.kubernetes and cluster.kubernetes not in supported and (place := _place(cluster)):
        fitting = [each for each in releases.KNOWN if cluster.kubernetes in (releases.supported_kubernetes(each) or ())]
        is_too_new = cluster.kubernetes > supported[-1]
        help = (
            f"use Karpenter {fitting[0]} or later"
            if fitting and is_too_new
            else f"use Karpenter {fitting[-1]} or earlier"
            if fitting
            else ""
        )
        message = f"Karpenter {cluster.release} does not support Kubernetes 1.{cluster.kubernetes}"
        yield Problem(*place, message, notes=(f"It supports 1.{supported[0]} to 1.{supported[-1]}.",), help=help)


def ignored_value(cluster: Cluster) -> Iterator[Problem]:
    for install in cluster.installs:
        values = install.manifest.origin.values
        if values and install.release and install.release not in releases.READS_SETTINGS_AWS:
            for name in mapping(values, "settings", "aws"):
                new = "interruptionQueue" if name == "interruptionQueueName" else name
                if new not in mapping(values, "settings"):
                    message = f"the chart of Karpenter {install.release} ignores settings.aws.{name}"
                    yield Problem(
                        install.manifest, ("values", "settings", "aws", name), message, label="has no effect after 0.32"
                    )


def _place(cluster: Cluster) -> tuple[Manifest, KeyPath] | None:
    """The install, or failing that the first object that depends on it. A borrowed install speaks for itself."""
    if cluster.installs:
        return cluster.installs[0].manifest, cluster.installs[0].path
    first = next((each for each in cluster.resources if each.is_aws), None)
    return (first.manifest, ("apiVersion",)) if first and (cluster.pinned or not cluster.lender) else None


def _release_before(cluster: Cluster) -> Release | None:
    """What is running outranks what Git said."""
    states = [each for each in (cluster.live, cluster.before) if each and each.evidence]
    states.sort(key=lambda each: not each.installs)
    return states[0].release if states else None


def _definitions(cluster: Cluster | None) -> list[Manifest]:
    return [each for each in cluster.of_kind("CustomResourceDefinition") if each.name in charts.CRDS] if cluster else []


def _mismatched_definitions(cluster: Cluster, release: Release) -> Iterator[Problem]:
    reported = set()
    for definition in _definitions(cluster) if cluster.installs else ():
        stored = next(
            (text(each, "name") for _, each in entries(definition.obj, "spec", "versions") if each.get("storage")), ""
        )
        labelled = labelled_release(definition) if definition.origin.modelled else None
        own = labelled[0] if labelled else None
        is_broken = stored in ("v1", "v1beta1") and stored != releases.stored_version(release)
        install = cluster.installs[0]
        if (not is_broken and own in (None, release, install.release)) or (own, stored) in reported:
            continue
        reported.add((own, stored))
        yield Problem(
            definition,
            ("spec", "versions"),
            f"Karpenter's CRDs {f'are of {own}' if own else f'store {stored}'}, but its controller is {release}",
            help="give both charts the same version",
            severity=""
            if is_broken
            else "warning"
            if (own and own.line != release.line) or cluster.previous
            else "info",
            related=(Related(install.manifest, install.path, "the controller"),),
        )
