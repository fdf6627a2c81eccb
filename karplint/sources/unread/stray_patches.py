"""Recognises patches that no kustomization lists. They are parts of objects, and would be refused as whole ones."""

import os
from collections.abc import Collection

from karplint.kube import KeyPath, Object, dig, string
from karplint.model import SourceText, objects_in
from karplint.sources.unread import pools
from karplint.system import ancestors

# What every whole object of a kind has under `spec`. The first is the one that a patch is least likely to set.
_REQUIRED: dict[str, tuple[KeyPath, ...]] = {
    "NodePool": (("template", "spec", "nodeClassRef"), ("template", "spec", "requirements")),
    "EC2NodeClass": (("subnetSelectorTerms",), ("securityGroupSelectorTerms",)),
    "Application": (("destination",),),
    "HelmRelease": (("interval",),),
    "Deployment": (("selector",),),
}


def is_partial(obj: Object) -> bool:
    return obj["kind"] in _REQUIRED and any(_lacks(obj))


def is_one(source: SourceText, kustomizations: Collection[str], whole_objects: Collection[str]) -> bool:
    """A file counts only with some sign that it is a patch: without one, a missing field is a fault."""
    folders = list(ancestors(os.path.dirname(source.path)))

    def is_patch(obj: Object) -> bool:
        if "$patch" in obj or "patch" in source.repository_name.lower().replace("dispatch", ""):
            return True
        if _lacks(obj)[0] and any(folder in kustomizations for folder in folders[:2]):
            return True
        has_a_target = f"{obj['kind']} {string(obj, 'metadata', 'name')}" in whole_objects
        is_pool_or_class = obj["kind"] in ("NodePool", "EC2NodeClass")
        return is_pool_or_class and all(_lacks(obj)) and (has_a_target or any(f in kustomizations for f in folders))

    may_be_one = bool(kustomizations) or pools.are_mentioned_in(source.text)
    return may_be_one and any(is_patch(obj) for obj, _ in objects_in(source) if is_partial(obj))


def _lacks(obj: Object) -> list[bool]:
    return [dig(obj, "spec", *path) is None for path in _REQUIRED.get(obj["kind"], ())]
