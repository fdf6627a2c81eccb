"""What a run says besides its findings: how much it read, and what it assumed."""

from collections import Counter
from collections.abc import Iterable

from karplint.inventory.cluster import Cluster
from karplint.inventory.group import KARPENTER_GROUPS
from karplint.karpenter import providers, releases
from karplint.loading.survey import Survey
from karplint.sources.gaps import Gap, Reason


def counts(surveyed: Survey, gaps: Iterable[Gap]) -> dict[str, int]:
    asked = {cluster: surveyed.asked_for(cluster) for cluster in surveyed.clusters}
    written = [manifest for manifests in asked.values() for manifest in manifests if not manifest.origin.is_modelled]
    kinds = Counter((manifest.group, manifest.kind) for manifest in written)
    return {
        "pools": kinds["karpenter.sh", "NodePool"],
        "classes": sum(kinds[kind] for kind in providers.BY_CLASS_KIND),
        "files": sum(surveyed.was_asked_for(source.path) for source in surveyed.current.discovery.sources),
        "objects": len(written),
        "clusters": sum(bool(manifests) and _uses_karpenter(cluster) for cluster, manifests in asked.items()),
        "skipped": sum(map(_is_an_unchecked_source, gaps)),
    }


def notes_on(surveyed: Survey) -> list[str]:
    """What was assumed or left out, said once."""
    notes = _notes_on_releases(surveyed)
    if surveyed.workspace.focus and not surveyed.current.scope.has_context:
        notes.append("only the clusters that this commit touches were checked; `karplint check` checks all")
    elif not any(cluster.manifests for cluster in surveyed.clusters) and not surveyed.gaps():
        notes.append("the input holds no Kubernetes objects")
    if surveyed.base:
        notes += [f"in the base, {gap.position}: {gap.message}" for gap in surveyed.base.gaps() if gap.may_hide_pools]
    if untracked := surveyed.current.scope.untracked:
        notes.append(f"{len(untracked)} file(s) that Git does not track were left out")
    return notes


def _notes_on_releases(surveyed: Survey) -> list[str]:
    notes = []
    # With evidence, each of these resources has it too.
    clusters = [cluster for cluster in surveyed.clusters if not cluster.evidence]
    resources = [resource for cluster in clusters for resource in cluster.resources_with_facts]
    assumed = {
        resource.release for resource in resources if not resource.evidence and surveyed.covers(resource.manifest)
    }
    if assumed:
        names = " or ".join(map(str, sorted(assumed)))
        notes.append(f"where no Karpenter version was found, {names} is assumed; state it with --karpenter-version")
    for release in sorted({cluster.evidence.release for cluster in surveyed.clusters if cluster.evidence}):
        if release > releases.NEWEST:
            notes.append(f"Karpenter {release} is newer than this karplint knows, and is treated as {releases.NEWEST}")
        elif release < releases.OLDEST:
            notes.append(f"Karpenter {release} is older than {releases.OLDEST}, so little can be said about it")
    return notes


def _uses_karpenter(cluster: Cluster) -> bool:
    return any(manifest.group in KARPENTER_GROUPS for manifest in cluster.manifests) or bool(cluster.installs)


def _is_an_unchecked_source(gap: Gap) -> bool:
    if gap.reason is Reason.SYNTAX:
        return gap.position.source.error is not None
    return gap.reason.leaves_input_unchecked and not gap.only_lacks_secrets
