"""Checks that a migration has kept every value that was written."""

import json
from collections.abc import Iterator
from typing import Any

from karplint.edit.to_v1 import CLAIM
from karplint.karpenter import conversion, kubelet
from karplint.kube import KeyPath, Object, annotation, dig, mapping, spell, string, walk

_MOVED: dict[KeyPath, KeyPath] = {("spec", "disruption", "expireAfter"): (*CLAIM, "expireAfter")}
# v1 says these in other words. The plan that ends a migration shows whether they still mean the same.
_REWORDED: tuple[KeyPath, ...] = (
    ("apiVersion",),
    (*CLAIM, "nodeClassRef", "apiVersion"),
    (*CLAIM, "nodeClassRef", "name"),
    ("spec", "disruption", "consolidationPolicy"),
    ("spec", "amiFamily"),
    *(("metadata", "annotations", key) for key in conversion.COMPATIBILITY_ANNOTATIONS),
)


def first_vanished(before: Object, after: Object, class_after: Object | None) -> str | None:
    """The first field of `before` that is not in `after`, or in its class if it is a pool's kubelet setting."""
    for path, value in _leaves(before):
        # A class's own block is replaced only if no pool uses it, and the migration says so.
        if path in _REWORDED or any(path[: len(block)] == block for block in (kubelet.POOL_PATH, kubelet.CLASS_PATH)):
            continue
        if dig(after, *_MOVED.get(path, path)) != value:
            return spell(path)
    kept = mapping(class_after, *kubelet.CLASS_PATH)
    for settings in _kubelet_settings(before):
        if type(settings) is not dict:
            return spell(kubelet.POOL_PATH)
        for path, value in _leaves(settings):
            if not _is_kept(path, value, settings, kept):
                return spell(("kubelet", *path))
    return None


def _kubelet_settings(pool: Object) -> Iterator[Any]:
    if string(pool, "kind") != "NodePool":
        return
    if (written := dig(pool, *kubelet.POOL_PATH)) is not None and pool["apiVersion"].endswith("/v1beta1"):
        yield written
    try:
        yield json.loads(annotation(pool, kubelet.ANNOTATION) or "{}") or {}
    except (ValueError, TypeError):
        yield None


def _is_kept(path: KeyPath, value: Any, settings: Object, kept: Object) -> bool:
    """Go reads the annotation's keys in any case, and an amount may be spelt in another way."""
    name = next((name for name in kept if name.lower() == str(path[0]).lower()), None)
    if name is None or dig(kept, name, *path[1:]) is None:
        return False
    is_equal = dig(kept, name, *path[1:]) == value
    return is_equal or kubelet.meaning({name: settings[str(path[0])]}) == kubelet.meaning({name: kept[name]})


def _leaves(value: Any) -> Iterator[tuple[KeyPath, Any]]:
    return ((path, leaf) for path, leaf in walk(value) if type(leaf) not in (dict, list) and leaf is not None)
