"""Recognises patches that no kustomization lists. They are parts of objects, and would be refused as whole ones."""

import os
from collections.abc import Collection

from karplint.kube.objects import KeyPath, Object, dig, string
from karplint.snapshot.listing import ancestors
from karplint.sources.manifest import objects_in
from karplint.sources.source_text import SourceText
from karplint.sources.workspace import Workspace

# What every whole object of a kind has under `spec`. The first is the one that a patch is least likely to set.
_REQUIRED: dict[str, tuple[KeyPath, ...]] = {
    "NodePool": (("template", "spec", "nodeClassRef"), ("template", "spec", "requirements")),
    "EC2NodeClass": (("subnetSelectorTerms",), ("securityGroupSelectorTerms",)),
    "Application": (("destination",),),
    "HelmRelease": (("interval",),),
    "Deployment": (("selector",),),
}


def find(sources: list[SourceText], kustomizations: Collection[str], workspace: Workspace) -> set[SourceText]:
    """A file counts only with some sign that it is a patch: without one, a missing field is a fault."""
    partial: list[tuple[SourceText, Object]] = []
    whole = set()
    for source in sources:
        if (
            not os.path.isabs(source.path)
            or not source.documents
            or not (source.signs.may_hold_pools or kustomizations)
        ):
            continue
        for obj, _ in objects_in(source):
            if any(_lacks(obj)):
                partial.append((source, obj))
            else:
                whole.add((obj["kind"], string(obj, "metadata", "name")))

    def is_patch(source: SourceText, obj: Object) -> bool:
        if "$patch" in obj or "patch" in workspace.relative(source.path).lower().replace("dispatch", ""):
            return True
        folders = list(ancestors(os.path.dirname(source.path)))
        if _lacks(obj)[0] and any(folder in kustomizations for folder in folders[:2]):
            return True
        has_a_target = (obj["kind"], string(obj, "metadata", "name")) in whole
        is_pool_or_class = obj["kind"] in ("NodePool", "EC2NodeClass")
        return is_pool_or_class and all(_lacks(obj)) and (has_a_target or any(f in kustomizations for f in folders))

    return {source for source, obj in partial if is_patch(source, obj)}


def may_be_a_patch(obj: Object) -> bool:
    return all(_lacks(obj))


def _lacks(obj: Object) -> list[bool]:
    return [dig(obj, "spec", *path) is None for path in _REQUIRED.get(obj["kind"], ())]
