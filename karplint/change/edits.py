"""The edits between two states of a pool and its class, and what each does to running nodes."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.change import selectors
from karplint.change.change import Change
from karplint.change.effect import Effect
from karplint.clusters import Cluster, Resource, kubelets
from karplint.karpenter import Release, conversion, disruption, drift, kubelet, releases, requirements, roundtrip, wire
from karplint.karpenter.admission import with_defaults
from karplint.karpenter.providers.provider import Drift
from karplint.kube import KeyPath, Object, api_of, clone, dig, has_placeholder, mapping, parse_duration, parse_quantity
from karplint.system import ConversionError

REQUIREMENTS: KeyPath = ("spec", "template", "spec", "requirements")
REPLICAS: KeyPath = ("spec", "replicas")
_HOP_LIMIT: KeyPath = ("spec", "metadataOptions", "httpPutResponseHopLimit")


class Edit(NamedTuple):
    resource: Resource
    path: KeyPath
    before: Any
    after: Any
    effect: Effect
    remark: str = ""
    unseen_because: str = ""
    """Set where the edit is meant for the nodes, but Karpenter does not replace them for it."""


def of_pool(pool: Resource, change: Change) -> list[Edit] | None:
    """None if the pool is new, or either state of it or of its class is refused."""
    previous = change.previous
    old = previous.counterpart(pool) if previous else None
    if previous is None or old is None or not (pair := _comparable(old, pool)):
        return None
    found = [*_pool_edits(pool, *pair), *_unmodelled_edits(old, pool, is_running=not change.before)]
    old_class, new_class = previous.likely_class_of(old), change.after.likely_class_of(pool)
    if old.class_name == pool.class_name and old_class and new_class:
        if not pool.provider.has_modelled_class:
            found += _other_class_edits(old_class, new_class, is_running=not change.before)
        elif class_pair := _comparable(old_class, new_class):
            found += _class_edits(old_class, new_class, *class_pair, change)
            found += _unmodelled_edits(old_class, new_class, is_running=not change.before)
        elif old_class.manifest.obj != new_class.manifest.obj:
            return None
    elif old.class_name == pool.class_name and (only := old_class or new_class) and change.before:
        leaves_its_deployer = only is old_class and only.manifest.bundle.parent is not None
        has_only_moved = (
            not leaves_its_deployer and change.difference and change.difference.has_as_many_copies(only.manifest)
        )
        found += [] if has_only_moved else [_class_comes_or_goes(pool, new_class, change.before)]
    if pool.provider.has_modelled_class and (old_class is None) == (new_class is None):
        found += _kubelet_edits(old, pool, old_class, new_class, change)
    if not change.after.detects_drift and pool.provider.is_aws:
        why = f"The Drift feature gate is off on {pool.karpenter}."
        found = [
            edit if edit.effect is Effect.KEEPS else edit._replace(effect=Effect.KEEPS, unseen_because=why)
            for edit in found
        ]
    return [_with_disruption(edit, *pair) for edit in found]


def _class_comes_or_goes(pool: Resource, new_class: Resource | None, before: Cluster) -> Edit:
    old, new = (None, pool.class_name) if new_class else (pool.class_name, None)
    edit = Edit(pool, (*pool.claim_path, "nodeClassRef"), old, new, Effect.KEEPS)
    if new_class is None:
        return edit._replace(remark="its class is no longer delivered, and without one it launches no node")
    if before.view.is_complete and not before.view.surroundings.unread_files:
        return edit._replace(remark="its class was missing, and is delivered now")
    return edit._replace(effect=Effect.MAY_REPLACE, remark="its class is not in the base, and may have been another")


def _with_disruption(edit: Edit, before: Object, after: Object) -> Edit:
    """Consolidation and expiry replace nodes that have not drifted."""
    old, new = (mapping(pool, "spec", "disruption") for pool in (before, after))
    is_about_disruption = edit.path[:2] == ("spec", "disruption") and dig(after, "spec", "replicas") is None
    if is_about_disruption and edit.path[-1] == "expireAfter" and disruption.is_shorter(edit.before, edit.after):
        return edit._replace(
            effect=Effect.MAY_REPLACE, remark="before 1.0, running nodes that are older expire at once"
        )
    if is_about_disruption and disruption.consolidates_more(str(edit.path[-1]), old, new):
        return edit._replace(effect=Effect.MAY_REPLACE, remark="consolidation removes more nodes that run pods")
    return edit


def _comparable(old: Resource, new: Resource) -> tuple[Object, Object] | None:
    """Both as the new release stores them: a release that changes the hash stamps the nodes anew."""
    if not old.admitted or not new.stored:
        return None
    if new.crd and old.manifest.version == new.manifest.version == api_of(new.stored)[1]:
        return old.admitted, new.stored
    try:
        if old.manifest.version == new.manifest.version == "v1beta1":
            # An object keeps the defaults that it was stored with, so a change of release alone changes none.
            return roundtrip.as_stored(_admitted_by(old, new.release), new.release), new.stored
        first_stored_by = old.release if old.evidence or old.manifest.version == "v1" else releases.LAST_STORING_V1BETA1
        stored = roundtrip.as_stored(_admitted_by(old, first_stored_by), first_stored_by)
        version = api_of(new.stored)[1]
        if api_of(stored)[1] != version:
            stored = conversion.convert_admitted(
                stored, version, new.release if releases.converts(new.release) else releases.LAST_CONVERTING
            )
    except ConversionError:
        return None
    before, after = with_defaults(stored, new.release), clone(new.stored)
    if old.manifest.version != new.manifest.version and new.kind == "NodePool" and version == "v1beta1":
        # The cluster keeps the old reference in an annotation, so its spelling survives the change of API version.
        for claim in (dig(before, *new.claim_path), dig(after, *new.claim_path)):
            claim["nodeClassRef"] = {"name": dig(claim, "nodeClassRef", "name")}
    return before, after


def _admitted_by(resource: Resource, release: Release) -> Object:
    known = resource.admitted if release == resource.release else None
    return known or resource.admit(resource.as_meant, release).stored


def _pool_edits(pool: Resource, before: Object, after: Object) -> Iterator[Edit]:
    allowed = requirements.of_pool(before), requirements.without_labels(after)
    narrowed, disjoint = list(requirements.narrowed_keys(*allowed)), list(requirements.disjoint_keys(*allowed))
    for edit in _hashed_edits(pool, before, after, kubelet.POOL_PATH):
        if edit.path == REQUIREMENTS and disjoint:
            yield edit._replace(effect=Effect.REPLACES, remark=f"no earlier value of {disjoint[0]} is left")
        elif edit.path == REQUIREMENTS and narrowed:
            names = ", ".join(key.rpartition("/")[2] for key in narrowed)
            yield edit._replace(effect=Effect.MAY_REPLACE, remark=f"that narrows {names}")
        elif edit.path == REPLICAS and (edit.after or 0) < (edit.before or 0):
            yield edit._replace(effect=Effect.MAY_REPLACE, remark="the surplus nodes are removed")
        else:
            yield edit


def has_unknown_hop_limit(node_class: Resource) -> bool:
    """On 1.0 a v1beta1 class has one hop if it was created there, and two if it came from 0.x."""
    is_converted = node_class.manifest.version == "v1beta1" and node_class.release in releases.STORES_V1
    return is_converted and not dig(node_class.manifest.obj, *_HOP_LIMIT[:-1])


def _class_edits(old: Resource, new: Resource, before: Object, after: Object, change: Change) -> Iterator[Edit]:
    for edit in _hashed_edits(new, before, after, kubelet.CLASS_PATH):
        if edit.path[1] in drift.SELECTORS:
            effect, remark = selectors.effect_of(str(edit.path[1]), edit.before, edit.after)
            yield edit._replace(effect=effect, remark=remark)
        elif edit.path[1] in drift.UNHASHED_LAUNCH_FIELDS:
            yield edit._replace(unseen_because=f"{edit.path[1]} is not in the drift hash.")
        elif edit.path == _HOP_LIMIT and has_unknown_hop_limit(old) and (edit.before, edit.after) == (1, 2):
            running = change.running(old)
            hops = dig(running.manifest.obj, *_HOP_LIMIT) if running else None
            if hops == 1:
                yield edit
            elif hops is None and not change.is_a_migration:
                remark = "only if the class was created on 1.0; one from 0.x already has 2"
                yield edit._replace(effect=Effect.MAY_REPLACE, remark=remark)
        else:
            yield edit


def _hashed_edits(resource: Resource, before: Object, after: Object, kubelet_path: KeyPath) -> Iterator[Edit]:
    """Every difference but the kubelet settings, which may pass from the pool to the class."""
    release = resource.release
    hashes = drift.hashed(before, release), drift.hashed(after, release)
    rehashed = {path for path in hashes[0].keys() | hashes[1].keys() if hashes[0].get(path) != hashes[1].get(path)} - {
        kubelet_path
    }
    explained = set()
    for path in [
        *_differences(_metadata(before), _metadata(after), ("metadata",)),
        *_differences(before.get("spec"), after.get("spec"), ("spec",)),
    ]:
        if path[: len(kubelet_path)] == kubelet_path:
            continue
        covering = {hashed for hashed in rehashed if path[: len(hashed)] == hashed[: len(path)]}
        explained |= covering
        edit = Edit(
            resource, path, dig(before, *path), dig(after, *path), Effect.REPLACES if covering else Effect.KEEPS
        )
        is_blind = path[:2] == ("spec", "blockDeviceMappings") and not covering
        yield (
            edit._replace(unseen_because=f"The drift hash of {resource.karpenter} cannot see the amount of volumeSize.")
            if is_blind
            else edit
        )
    for path in sorted(rehashed - explained):
        if path[-1] == "amiFamily":
            yield Edit(resource, path, hashes[0][path], hashes[1][path], Effect.REPLACES)
        else:
            yield Edit(
                resource, path, dig(before, *path), dig(after, *path), Effect.REPLACES, "the hash tells these apart"
            )


def _kubelet_edits(
    old: Resource, pool: Resource, old_class: Resource | None, new_class: Resource | None, change: Change
) -> Iterator[Edit]:
    running = change.running(pool)
    had = kubelets.in_manifest(old) or (kubelets.in_manifest(running) if running else None)
    has = change.kubelet_after_sync(pool)
    old_release, release = (_release_reading(had or has, state) for state in (old, pool))
    class_before, class_after = kubelets.of_class(old_class), kubelets.of_class(new_class)
    before, after = _drifting(had, class_before, old_release), _drifting(has, class_after, release)
    hashes_differ = _kubelet_hash(before, release) != _kubelet_hash(after, release)
    if old_release in releases.ONLY_V1 and release in releases.ONLY_V1:
        hashes_differ |= (class_before is None) != (class_after is None)
    is_in_the_class = has is None and release in releases.STORES_V1
    owner = new_class if new_class and is_in_the_class else pool
    found = list(_setting_edits(owner, before, after, hashes_differ))
    yield from found
    if not found and new_class and has and any(_differences(class_before, class_after, ("kubelet",))):
        why = "The pool's own settings replace the class's." if kubelet.differing(class_after or {}, after) else ""
        yield Edit(new_class, kubelet.CLASS_PATH, class_before, class_after, Effect.KEEPS, unseen_because=why)


def _release_reading(carried: kubelets.Carried | None, pool: Resource) -> Release:
    """Where no version was found, an annotation is taken to be there for a release that reads it."""
    return pool.release if pool.evidence or not carried else releases.LAST_CONVERTING


def _setting_edits(owner: Resource, before: Object, after: Object, hashes_differ: bool) -> Iterator[Edit]:
    settings = [path[1:] for path in _differences(before, after, ("kubelet",))]
    if not settings and (hashes_differ or before.get("clusterDNS") != after.get("clusterDNS")):
        settings = [()]
    for setting in settings:
        path = (*kubelet.field_path(owner.kind), *setting)
        edit = Edit(owner, path, dig(before, *setting), dig(after, *setting), Effect.REPLACES)
        why = f"The drift hash of {owner.karpenter} cannot see {'amounts' if setting else 'the order of a list'}."
        yield edit if hashes_differ else edit._replace(effect=Effect.KEEPS, unseen_because=why)


def _drifting(carried: kubelets.Carried | None, class_settings: Object | None, release: Release) -> Object:
    """The settings that drift is judged by. 1.0.0-1.0.3 compare the annotation too, though nodes never get it."""
    release = releases.LAST_CONVERTING if release in releases.KUBELET_STAYS_ON_THE_POOL else release
    return kubelet.effective(carried.settings if carried else None, class_settings, release)


def _kubelet_hash(settings: Object, release: Release) -> Any:
    if release not in releases.ONLY_V1:
        with contextlib.suppress(ConversionError):
            settings = wire.reencode(settings, release, ("kubelet",))
    return drift.digest(settings, kubelet.CLASS_PATH, release)


def _other_class_edits(old: Resource, new: Resource, is_running: bool) -> Iterator[Edit]:
    """For a class of which its provider tells only which fields are in the drift hash, if it tells that."""
    is_defaulted = bool(old.admitted and new.admitted)
    before, after = (one.admitted if is_defaulted else one.manifest.obj for one in (old, new))
    yield from _unmodelled_edits(old, new, is_running) if is_defaulted else ()
    for path in _differences(dig(before, "spec"), dig(after, "spec"), ("spec",)):
        edit = Edit(new, path, dig(before, *path), dig(after, *path), Effect.MAY_REPLACE)
        effect_on_nodes = new.provider.class_drift(str(path[1]), new.own_release) if len(path) > 1 else Drift.UNKNOWN
        is_written = [dig(one.manifest.obj, *path) is not None for one in (old, new)]
        if not any(is_written) and old.own_release != new.own_release:
            continue  # A stored object keeps the defaults that it got.
        if parse_duration(edit.before) is not None and parse_duration(edit.before) == parse_duration(edit.after):
            continue  # A duration is hashed by its value.
        if is_running and not is_written[1] and not is_defaulted:
            continue  # It may be a default.
        if effect_on_nodes is Drift.UNKNOWN or not is_defaulted:
            yield edit._replace(remark="this provider's drift is not modelled")
        elif effect_on_nodes is Drift.NONE:
            yield edit._replace(effect=Effect.KEEPS)
        elif new.evidence and not new.evidence.guess:
            yield edit._replace(effect=Effect.REPLACES)
        else:
            yield edit._replace(remark=f"it is in the drift hash of {new.karpenter}, which is assumed")


def _unmodelled_edits(old: Resource, new: Resource, is_running: bool) -> Iterator[Edit]:
    """Edits of what the cluster may store, although karplint left it out of the comparison."""
    paths = [
        path
        for one in (old, new)
        for path in (
            *filter(one.may_really_have, one.admission.unknown_paths),
            *(one.admission.dropped_paths if one.crd else ()),
        )
    ]
    for path in dict.fromkeys(paths):
        before, after = dig(old.manifest.obj, *path), dig(new.manifest.obj, *path)
        # In a running object, it may be a default.
        if before != after and not (is_running and after is None) and not has_placeholder([before, after]):
            shapes_nodes = new.kind != "NodePool" or path[1:2] == ("template",)
            effect = Effect.MAY_REPLACE if shapes_nodes else Effect.KEEPS
            yield Edit(new, path, before, after, effect, "karplint does not know this field, or such a value")


def _metadata(obj: Object) -> Object:
    """The labels and annotations that a person wrote."""
    return {
        field: {
            key: value
            for key, value in mapping(obj, "metadata", field).items()
            if not any(part in key.partition("/")[0] for part in ("karpenter.", "argocd.", "kubectl."))
        }
        for field in ("labels", "annotations")
    }


def _differences(before: Any, after: Any, path: KeyPath) -> Iterator[KeyPath]:
    """Blind to list order, spelling and empty values."""
    if all(value is None or type(value) is dict for value in (before, after)):
        for key in {**(before or {}), **(after or {})}:
            yield from _differences(dig(before, key), dig(after, key), (*path, key))
    elif _meaning(before, path) != _meaning(after, path):
        yield path


def _meaning(value: Any, path: KeyPath) -> Any:
    if type(value) is dict:
        value = frozenset(
            (key, meant) for key, child in value.items() if (meant := _meaning(child, (*path, key))) is not None
        )
    elif type(value) is list:
        value = frozenset(_meaning(item, (*path, 0)) for item in value)
    elif (kind := wire.go_type(path, releases.OLDEST)) == "quantity" and (quantity := parse_quantity(value)):
        return quantity.amount
    elif kind.startswith("duration") and (duration := parse_duration(value)) is not None:
        return duration
    return None if value == frozenset() or wire.is_zero_field(path, value) else value
