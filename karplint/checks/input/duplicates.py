"""Rules on the input as a whole. Those on single files are raised while reading, in karplint.sources."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Problem, Related
from karplint.clusters import Cluster
from karplint.karpenter import providers
from karplint.kube import is_placeholder, string
from karplint.kube.names import ResourceScope
from karplint.model import OFFER_OF_INIT, Manifest
from karplint.report.findings import Severity
from karplint.sources.index.entry import KARPENTER_GROUPS


def duplicate_object(change: Change) -> Iterator[Problem]:
    cluster = change.after
    for (_, kind, namespace, name), copies in cluster.by_identity.items():
        if len(copies) == 1 or not name or is_placeholder(name + namespace) or kind == "Namespace":
            continue
        certain = [copy for copy in copies if not copy.origin.is_modelled and not copy.may_be_absent]
        first, *others = certain or copies[:1]
        first_at = {cluster.place_of(first.bundle): first}
        for other in others:
            earlier = first_at.setdefault(cluster.place_of(other.bundle), other)
            is_shown, earlier = (False, first) if earlier is other else (True, earlier)
            if _are_one_object(earlier, other, cluster) and _content(other) != _content(earlier):
                yield _duplicate(earlier, other, is_shown)


def _are_one_object(first: Manifest, other: Manifest, cluster: Cluster) -> bool:
    is_one_cluster = cluster.view.is_one_cluster
    if not is_one_cluster and _class_group(other) != _class_group(first):
        return False  # Pools of two providers are alternatives.
    if other.bundle is first.bundle or first.group in KARPENTER_GROUPS:
        return True
    # Without a namespace, two Applications or files may well be applied to different ones.
    return is_one_cluster and (
        bool(first.namespace) or cluster.scope_of(first.group, first.kind) is ResourceScope.CLUSTER
    )


def _duplicate(first: Manifest, other: Manifest, is_shown: bool) -> Problem:
    problem = Problem(
        other,
        NAME,
        f"{other} is defined twice, with different content",
        notes=("Whichever is applied last wins, and each sync may undo the other.",),
        related=(Related(first, NAME, "also defined here"),),
        is_aside=not _concerns_us(other),
    )
    if not is_shown:
        problem.severity, problem.assumption = Severity.INFO, "Nothing shows whether the two go to one cluster."
        problem.help = "say under clusters in .karplint.yaml where each goes" + OFFER_OF_INIT
    return problem


def is_reported_as_a_duplicate(first: Manifest, other: Manifest) -> bool:
    """For two copies of one object in one cluster: whether this rule gives more than an info."""
    is_read = not first.origin.is_modelled and not other.origin.is_modelled
    return is_read and other.kind != "Namespace" and _concerns_us(other) and _content(first) != _content(other)


def _concerns_us(manifest: Manifest) -> bool:
    return manifest.kind != "Secret" and (
        manifest.group in KARPENTER_GROUPS
        or (manifest.group, manifest.kind) in providers.BY_CLASS_KIND
        or "karpenter" in manifest.name
    )


def _content(manifest: Manifest) -> object:
    """The namespace may be written out in one and implied in the other."""
    metadata = {key: value for key, value in manifest.obj["metadata"].items() if key != "namespace"}
    return manifest.obj | {"metadata": metadata}


def _class_group(manifest: Manifest) -> str:
    return string(manifest.obj, "spec", "template", "spec", "nodeClassRef", "group") or providers.AWS.class_kind.group
