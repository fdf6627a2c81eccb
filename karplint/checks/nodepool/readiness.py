"""Pools that the API server accepts, and that Karpenter does not use."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.clusters import Cluster, Extent, Resource
from karplint.karpenter import providers, releases, wire
from karplint.karpenter.providers import Provider
from karplint.kube import KeyPath, entries, has_placeholder, is_placeholder, mapping, names, sequence, show, string
from karplint.model import SourceKind
from karplint.system import ConversionError, closest

_MOST_NAMES_TO_SUGGEST_FROM = 200


def not_ready(change: Change) -> Iterator[Problem]:
    for pool in change.after.pools:
        if not pool.admitted:
            continue
        message = f"{pool} never becomes ready"
        for path, fault in _runtime_faults(pool):
            yield Problem(pool.manifest, path, message, label=fault)
        if pool.release in releases.VALIDATES_KNOWN_VALUES:
            yield from unknown_values(pool, message)
    for resource in change.after.resources:
        yield from _unreadable_values(resource)


def missing_nodeclass(change: Change) -> Iterator[Problem]:
    classes = {provider: _Classes(change.after, provider) for provider in providers.PROVIDERS}
    for pool in change.after.pools:
        at: KeyPath = (*pool.claim_path, "nodeClassRef")
        if not pool.provider.is_known or not pool.class_name or has_placeholder(mapping(pool.manifest.obj, *at)):
            continue
        group, kind = pool.provider.class_kind
        if pool.class_kind != (group, kind) and pool.release in releases.STORES_V1 and pool.admitted:
            key = (
                "kind" if pool.class_kind.group == group else "group" if pool.manifest.version == "v1" else "apiVersion"
            )
            message = f"{pool} is ignored: no provider owns {pool.class_kind.kind} in {pool.class_kind.group}"
            yield Problem(pool.manifest, (*at, key), message, help=f"write the group {group} and the kind {kind}")
        elif not _class_may_exist(pool, change, classes[pool.provider]):
            yield from _absent_class(pool, change, classes[pool.provider])


def _runtime_faults(pool: Resource) -> Iterator[tuple[KeyPath, str]]:
    at = ("spec", "template", "metadata", "labels")
    keys: list[tuple[KeyPath, str]] = [((*at, key), key) for key in mapping(pool.admitted, *at)]
    seen = set()
    for field in ("taints", "startupTaints"):
        for path, taint in entries(pool.admitted, *pool.claim_path, field):
            keys += [((*path, name), taint[name]) for name in ("key", "value") if taint.get(name)]
            if (pair := (taint.get("key"), taint.get("effect"))) in seen and pair[0]:
                yield (*path, "key"), f"the taint {pair[0]} with the effect {pair[1]} is given twice"
            seen.add(pair)
    for path, requirement in entries(pool.admitted, *pool.claim_path, "requirements"):
        keys += [((*path, "key"), requirement["key"])] if "key" in requirement else []
        for index, value in enumerate(sequence(requirement, "values")):
            if not names.is_label_value(value) and not is_placeholder(value):
                yield (*path, "values", index), f"a label value must be {names.LABEL_VALUE_SYNTAX}"
    for path, key in keys:
        if not names.is_label_key(key) and not is_placeholder(key):
            yield path, f"it must be {names.LABEL_KEY_SYNTAX}"


def unknown_values(pool: Resource, message: str) -> Iterator[Problem]:
    if not pool.provider.is_known:
        return  # It may have values of its own.
    for path, requirement in entries(pool.admitted, *pool.claim_path, "requirements"):
        spans = releases.KNOWN_LABEL_VALUES.get(string(requirement, "key"))
        values = sequence(requirement, "values")
        if not spans or not values or requirement.get("operator") != "In" or any(map(is_placeholder, values)):
            continue
        known = [value for value, span in spans.items() if pool.release in span]
        usable = [value for value in values if value in known]
        if len(usable) < requirement.get("minValues", 1):
            count = f"only {len(usable)}" if usable else "none"
            fault = f"{count} of {show(values)} is a known {requirement['key'].partition('/')[2]}"
            yield Problem(pool.manifest, (*path, "values"), message, fault, help=f"use {' or '.join(known)}")


def _unreadable_values(resource: Resource) -> Iterator[Problem]:
    # Where the object is converted, conversion/refused tells of these.
    if not resource.admitted or resource.stored is not resource.admitted:
        return
    for path, value in wire.typed_values(resource.admitted.get("spec"), ("spec",)):
        try:
            wire.respell(value, path, resource.release)
        except ConversionError as error:
            is_duration = wire.go_type(path, resource.release).startswith("duration")
            yield Problem(
                resource.manifest,
                path,
                f"{resource} is accepted, but {error.message}",
                notes=("Karpenter cannot decode the object, and so cannot list any of its kind.",),
                help="write a Go duration such as 1h30m" if is_duration else "",
            )


class _Classes:
    """A cluster's classes of one provider."""

    def __init__(self, cluster: Cluster, provider: Provider) -> None:
        self.names = sorted(cluster.names_of(*provider.class_kind))
        self.bundles = {manifest.bundle for manifest in cluster.of_kind(provider.class_kind.kind)}
        self.has_a_placeholder = any(map(is_placeholder, self.names))


def _was_in_git(pool: Resource, change: Change) -> bool:
    return change.before is not None and pool.class_name in change.before.names_of(*pool.provider.class_kind)


def _running_classes(pool: Resource, change: Change) -> set[str]:
    """A class that this change deletes is running too, but will not stay."""
    return change.live.names_of(*pool.provider.class_kind) if change.live and not _was_in_git(pool, change) else set()


def _class_may_exist(pool: Resource, change: Change, classes: _Classes) -> bool:
    name, class_kind, view = pool.class_name, pool.provider.class_kind, change.after.view
    return (
        name in change.after.names_of(*class_kind)
        or name in pool.provider.built_in_classes
        or classes.has_a_placeholder
        or view.may_hide(name)
        or name in _running_classes(pool, change)
        or (*class_kind, name) in view.neighbours.classes
    )


def _absent_class(pool: Resource, change: Change, classes: _Classes) -> Iterator[Problem]:
    cluster, name, was_in_git = change.after, pool.class_name, _was_in_git(pool, change)
    suggestion = closest(name, classes.names, 0.8) if len(classes.names) < _MOST_NAMES_TO_SUGGEST_FROM else None
    is_one_source = cluster.view.extent is Extent.ONE_SOURCE
    if (cluster.view.may_hide_classes or is_one_source) and not suggestion:
        return
    is_certain = not is_one_source and bool(
        was_in_git or suggestion or _running_classes(pool, change) or _sees_all_classes(pool, cluster, classes)
    )
    if not is_certain and (not classes.names or _is_a_collection_of_examples(cluster)):
        return
    fate = "is deleted by this change" if was_in_git else "does not exist"
    yield Problem(
        pool.manifest,
        (*pool.claim_path, "nodeClassRef", "name"),
        f"{pool} is not ready: {pool.provider.class_kind.kind} {name} {fate}",
        notes=(f"The classes that were found include {', '.join(classes.names[:8])}.",) if classes.names else (),
        help=f"did you mean {suggestion}?" if suggestion else "",
        assumption="" if is_certain else "The classes that were found are assumed to be all that the cluster has.",
    )


def _sees_all_classes(pool: Resource, cluster: Cluster, classes: _Classes) -> bool:
    """A file that holds both pools and classes is taken to hold those that belong together."""
    is_beside_a_class = pool.manifest.bundle.kind is SourceKind.FILE and pool.manifest.bundle in classes.bundles
    return is_beside_a_class or (bool(classes.names) and cluster.view.is_complete)


def _is_a_collection_of_examples(cluster: Cluster) -> bool:
    pools_share_names = len(cluster.names_of("karpenter.sh", "NodePool")) < len(cluster.pools)
    return pools_share_names and not cluster.view.is_one_cluster
