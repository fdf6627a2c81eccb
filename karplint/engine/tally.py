"""What a run says besides its findings: how much it read, and what it assumed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from karplint.clusters import Cluster
from karplint.karpenter import Release, providers, releases
from karplint.loading.survey import Survey
from karplint.model import OFFER_OF_INIT, Cause, Doubt, Reach, SourceKind
from karplint.model.account import is_whole
from karplint.sources.index.entry import KARPENTER_GROUPS

_AT_REST = "some Applications are examples, or are left out where others are delivered, so their syncs were not checked"


class Tally(NamedTuple):
    """The counts and releases of one cluster, as JSON that the cache can keep."""

    counts: dict[str, int]
    is_empty: bool
    releases: list[Release]
    """The release that was found, or those that were assumed."""
    is_assumed: bool
    is_undecided: bool = False
    """Several installs may be its own, and they do not agree on a release."""
    notes: Sequence[str] = ()
    """On the releases of other providers."""
    eks_cluster: str = ""
    """The one that it is joined to."""
    is_named: bool = False
    built: Sequence[str] = ()
    """If its pools are on AWS and it is joined to none: the clusters that Terraform builds."""

    @staticmethod
    def of(cluster: Cluster, surveyed: Survey) -> "Tally":
        asked = surveyed.asked_for(cluster)
        read = [manifest for manifest in asked if not manifest.origin.is_modelled]
        # An object that two Applications deliver is one object.
        delivered = {(cluster.place_of(one.bundle), one.identity): one for one in read if one.bundle.is_delivered}
        distinct = (*delivered.values(), *(one for one in read if not one.bundle.is_delivered))
        kinds = Counter((manifest.group, manifest.kind) for manifest in distinct)
        uses_karpenter = cluster.has_install or any(found.group in KARPENTER_GROUPS for found in cluster.manifests)
        counts = {
            "pools": kinds["karpenter.sh", "NodePool"],
            "classes": sum(kinds[kind] for kind in providers.BY_CLASS_KIND),
            "objects": kinds.total(),
            "clusters": int(bool(asked) and uses_karpenter),
            "installs": sum(len(entry.summary.releases) for entry in cluster.entries),
        }
        notes, is_empty = _notes_on_other_providers(cluster, surveyed), not (cluster.manifests or cluster.gaps)
        if _has_applications_at_rest(cluster, surveyed):
            notes = [*notes, _AT_REST]
        built = cluster.infrastructure if uses_karpenter else None
        joined = built.name if built and built.cluster else ""
        is_on_aws = any(pool.provider.is_aws or pool.provider is providers.AUTO_MODE for pool in cluster.pools)
        others = cluster.view.surroundings.accounts.built_names if is_on_aws and not joined else []
        tally = Tally(
            counts, is_empty, [], False, notes=notes, eks_cluster=joined, is_named=cluster.is_named, built=others
        )
        if cluster.evidence:
            is_for_another = bool(cluster.pools) and not (cluster.resources_with_facts or cluster.install)
            is_by_crds = bool(cluster.resources) and all(resource.crd for resource in cluster.resources)
            found = (
                []
                if is_by_crds or (is_for_another and cluster.pools[0].provider.releases)
                else [cluster.evidence.release]
            )
            return tally._replace(releases=found)
        assumed = {resource.release for resource in cluster.resources_with_facts if surveyed.covers(resource.manifest)}
        return tally._replace(releases=sorted(assumed), is_assumed=True, is_undecided=cluster.view.agreed_release == "")


def _unjoined(tallies: list[Tally]) -> list[Tally]:
    """A cluster with a name of its own is none of those that are joined to others."""
    taken = {tally.eks_cluster for tally in tallies}
    unjoined = (tally for tally in tallies if tally.built and tally.counts["pools"])
    return [tally for tally in unjoined if not (tally.is_named and taken.issuperset(tally.built))]


def _on_a_failed_join(built: Sequence[str]) -> str:
    setting = f"eks-cluster: {built[0] if len(built) == 1 and is_whole(built[0]) else 'NAME'}"
    return (
        "Terraform builds a cluster here, but nothing shows that it is that of some pools, so the aws rules did not "
        f"hold those to it; if it is, write `{setting}` in .karplint.yaml"
    )


def _notes_on_other_providers(cluster: Cluster, surveyed: Survey) -> list[str]:
    notes = set()
    for resource in cluster.every_resource:
        provider = resource.provider
        if not provider.releases or provider.is_aws or resource.crd:
            continue
        if not resource.evidence and surveyed.covers(resource.manifest):
            assumed = f"{resource.own_release} is assumed, as the newest that serves its objects"
            notes.add(f"where no install of the {provider.name} provider was found, {assumed}")
        elif not provider.knows(resource.own_release):
            release = f"{provider.name} provider {resource.own_release}"
            notes.add(f"the {release} is newer than this karplint knows, and is treated as {provider.newest}")
    return sorted(notes)


def counts(surveyed: Survey, tallies: list[Tally], gaps: Iterable[Doubt]) -> dict[str, int]:
    def total(name: str) -> int:
        return sum(tally.counts[name] for tally in tallies)

    return {
        "pools": total("pools"),
        "classes": total("classes"),
        "files": sum(map(surveyed.was_asked_for, surveyed.current.index.files)),
        "objects": total("objects"),
        "clusters": total("clusters"),
        "skipped": sum(map(_is_an_unchecked_source, gaps)),
        "installs_without_pools": 0 if total("pools") else _installs_without_pools(surveyed, total("installs")),
    } | ({"unjoined": unjoined} if (unjoined := sum(one.counts["pools"] for one in _unjoined(tallies))) else {})


def _installs_without_pools(surveyed: Survey, installs: int) -> int:
    """A run on some files, or on a commit, leaves the other pools out on purpose."""
    is_a_part = surveyed.current.coverage.has_context or surveyed.staged_files is not None
    return 0 if is_a_part and any(cluster.has_pools for cluster in surveyed.current.clusters) else installs


def _has_applications_at_rest(cluster: Cluster, surveyed: Survey) -> bool:
    instances = cluster.view.surroundings.argo_cd
    roots = (entry.lineage()[0] for entry in cluster.entries if entry.summary.kind == SourceKind.ARGOCD)
    return any(instances and not instances.is_applied(root) and surveyed.was_asked_for(root.home) for root in roots)


def notes_on(surveyed: Survey, tallies: list[Tally] | None = None) -> list[str]:
    """What was assumed or left out, said once."""
    tallies = [Tally.of(cluster, surveyed) for cluster in surveyed.clusters] if tallies is None else tallies
    notes = [*_notes_on_releases(tallies), *dict.fromkeys(note for tally in tallies for note in tally.notes)]
    notes += [_on_a_failed_join(one.built) for one in _unjoined(tallies)[:1]]
    if count := sum(tally.is_undecided and bool(tally.releases) for tally in tallies):
        advice = "say so under clusters in .karplint.yaml" + ("" if surveyed.config.file else OFFER_OF_INIT)
        notes.append(f"the folders do not show which install serves {count} group(s) of pools; {advice}")
    if surveyed.staged_files is not None:
        notes.append("only the clusters that this commit touches were checked; `karplint check` checks all")
    elif all(tally.is_empty for tally in tallies) and not surveyed.gaps_of_files():
        notes.append("the input holds no Kubernetes objects")
    if names := list(map(surveyed.workspace.shown, surveyed.left_lying)):
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        notes.append(f"nothing installs {', '.join(names[:3])}{more} after this change, so that was not checked")
    if surveyed.base:
        entries = (entry for entry in surveyed.base.index.entries if entry.summary.may_hide_pools)
        gaps = [*surveyed.base.index.gaps, *(gap for entry in entries for gap in entry.bundle.gaps)]
        notes += [f"in the base, {gap.position}: {gap.message}" for gap in gaps if gap.may_hide_pools]
    return notes


def _notes_on_releases(tallies: list[Tally]) -> list[str]:
    notes = []
    if assumed := {Release(*release) for tally in tallies if tally.is_assumed for release in tally.releases}:
        names = " or ".join(map(str, sorted(assumed)))
        notes.append(f"where no Karpenter version was found, {names} is assumed; state it with --karpenter-version")
    for release in sorted(
        {Release(*tally.releases[0]) for tally in tallies if tally.releases and not tally.is_assumed}
    ):
        if release > releases.NEWEST:
            notes.append(f"Karpenter {release} is newer than this karplint knows, and is treated as {releases.NEWEST}")
        elif release < releases.OLDEST:
            notes.append(f"Karpenter {release} is older than {releases.OLDEST}, so little can be said about it")
    return notes


def _is_an_unchecked_source(gap: Doubt) -> bool:
    if gap.rule_id == Cause.SYNTAX.rule_id:
        return gap.position.source.error is not None
    return gap.reaches(Reach.OBJECTS | Reach.SETTINGS)
