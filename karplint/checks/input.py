"""Rules on the input as a whole. Those on single files are raised while reading, in karplint.sources."""

from collections.abc import Iterator

from karplint.engine.problem import Problem, Related
from karplint.inventory.cluster import KARPENTER_GROUPS, Cluster
from karplint.karpenter import providers
from karplint.kube.objects import is_placeholder, text
from karplint.sources.manifest import Manifest


def duplicate_object(cluster: Cluster) -> Iterator[Problem]:
    for (group, kind, _, name), copies in cluster.by_identity.items():
        if len(copies) == 1 or not name or is_placeholder(name) or kind == "Namespace":
            continue
        first, *others = [each for each in copies if not each.origin.modelled] or copies[:1]
        for other in others:
            is_together = other.bundle is first.bundle
            # Without a namespace, two Applications or files may well be applied to different ones.
            is_same = (
                is_together or group in KARPENTER_GROUPS or (cluster.settled and (first.namespace or "Cluster" in kind))
            )
            if not cluster.settled and _class_group(other) != _class_group(first):
                continue  # Pools of two providers are alternatives.
            if is_same and _content(other) != _content(first):
                yield Problem(
                    other,
                    ("metadata", "name"),
                    f"{other} is defined twice, with different content",
                    notes=("Whichever is applied last wins, and each sync may undo the other.",),
                    assumption=""
                    if cluster.settled or is_together
                    else "The two files are assumed to go to one cluster.",
                    related=(Related(first, ("metadata", "name"), "also defined here"),),
                    is_aside=not _concerns_us(other) and not (first.bundle.is_delivered and other.bundle.is_delivered),
                )


def _concerns_us(manifest: Manifest) -> bool:
    return manifest.kind != "Secret" and (
        manifest.group in KARPENTER_GROUPS
        or (manifest.group, manifest.kind) in providers.CLASS_KINDS
        or "karpenter" in manifest.name
    )


def _content(manifest: Manifest) -> object:
    """The namespace may be written out in one and implied in the other."""
    metadata = {key: value for key, value in manifest.obj["metadata"].items() if key != "namespace"}
    return manifest.obj | {"metadata": metadata}


def _class_group(manifest: Manifest) -> str:
    return text(manifest.obj, "spec", "template", "spec", "nodeClassRef", "group") or providers.AWS[0]
