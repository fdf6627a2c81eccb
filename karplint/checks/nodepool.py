"""Pools that the API server accepts, and that launch nothing."""

from collections.abc import Iterator

from karplint.engine.problem import Problem, Related
from karplint.errors import ConversionError, closest
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import labels, providers, releases, requirements, wire
from karplint.karpenter.requirements import Allowed
from karplint.kube import names
from karplint.kube.objects import KeyPath, Object, entries, is_placeholder, mapping, sequence, show, text, walk

_NAMED_BY_TYPE = (requirements.FAMILY, requirements.CATEGORY, requirements.GENERATION, requirements.SIZE)


def not_ready(cluster: Cluster) -> Iterator[Problem]:
    for pool in cluster.pools:
        for path, fault in _runtime_faults(pool, pool.admitted) if pool.admitted else ():
            yield Problem(pool.manifest, path, f"{pool} never becomes ready", label=fault)
        for path, known, fault in _unknown_values(pool) if pool.release in releases.VALIDATES_KNOWN_VALUES else ():
            yield Problem(
                pool.manifest, path, f"{pool} never becomes ready", label=fault, help=f"use {' or '.join(known)}"
            )
    for resource in cluster.resources:
        for path, error in _unreadable_values(resource):
            note = "Karpenter cannot decode the object, and so cannot list any of its kind."
            yield Problem(
                resource.manifest,
                path,
                f"{resource} is accepted, but {error}",
                notes=(note,),
                help="write a Go duration such as 1h30m" if "duration" in error else "",
            )


def missing_nodeclass(cluster: Cluster) -> Iterator[Problem]:
    in_sight = {provider: _Classes(cluster, *provider) for provider in providers.CLASS_KINDS}
    for pool in cluster.pools:
        at: KeyPath = (*pool.claim_path, "nodeClassRef")
        if (
            not pool.provider
            or not pool.class_name
            or any(is_placeholder(value) for _, value in walk(mapping(pool.manifest.obj, *at)))
        ):
            continue
        group, kind = pool.provider
        if pool.class_kind != pool.provider and pool.release in releases.STORES_V1 and pool.admitted:
            key = "kind" if pool.class_kind[0] == group else "group" if pool.manifest.version == "v1" else "apiVersion"
            message = f"{pool} is ignored: no provider owns {pool.class_kind[1]} in {pool.class_kind[0]}"
            yield Problem(pool.manifest, (*at, key), message, help=f"write the group {group} and the kind {kind}")
        elif problem := _absent_class(pool, cluster, (*at, "name"), in_sight[pool.provider]):
            yield problem


def unsatisfiable(cluster: Cluster) -> Iterator[Problem]:
    best_effort = cluster.install is not None and cluster.install.env.get("MIN_VALUES_POLICY") == "BestEffort"
    for pool in cluster.pools:
        if not pool.admitted:
            continue
        allowed = requirements.of_pool(pool.admitted)
        found = next(_contradictions(allowed, pool, check_min_values=not best_effort), None)
        if found:
            fault, paths = found
            related = tuple(Related(pool.manifest, path, "together with this") for path in paths[:-1][:5])
            yield Problem(pool.manifest, paths[-1], f"no node can satisfy {pool}: {fault}", related=related)
        for path, known, fault in (
            () if found or pool.release in releases.VALIDATES_KNOWN_VALUES else _unknown_values(pool)
        ):
            yield Problem(pool.manifest, path, f"no node can satisfy {pool}", fault, help=f"use {' or '.join(known)}")


def _runtime_faults(pool: Resource, obj: Object) -> Iterator[tuple[KeyPath, str]]:
    keys: list[tuple[KeyPath, str]] = [
        (("spec", "template", "metadata", "labels", key), key)
        for key in mapping(obj, "spec", "template", "metadata", "labels")
    ]
    seen = set()
    for field in ("taints", "startupTaints"):
        for path, taint in entries(obj, *pool.claim_path, field):
            keys += [((*path, name), taint[name]) for name in ("key", "value") if taint.get(name)]
            if (pair := (taint.get("key"), taint.get("effect"))) in seen and pair[0]:
                yield (*path, "key"), f"the taint {pair[0]} with the effect {pair[1]} is given twice"
            seen.add(pair)
    for path, requirement in entries(obj, *pool.claim_path, "requirements"):
        keys += [((*path, "key"), requirement["key"])] if "key" in requirement else []
        for index, value in enumerate(sequence(requirement, "values")):
            if not names.is_label_value(value) and not is_placeholder(value):
                yield (*path, "values", index), f"a label value must be {names.LABEL_VALUE_SYNTAX}"
    for path, key in keys:
        if not names.is_label_key(key) and not is_placeholder(key):
            yield path, f"it must be {names.LABEL_KEY_SYNTAX}"


def _unknown_values(pool: Resource) -> Iterator[tuple[KeyPath, list[str], str]]:
    """A provider that is not known may have values of its own."""
    for path, requirement in entries(pool.admitted if pool.provider else None, *pool.claim_path, "requirements"):
        spans = releases.KNOWN_LABEL_VALUES.get(text(requirement, "key"))
        values = sequence(requirement, "values")
        if not spans or not values or requirement.get("operator") != "In" or any(map(is_placeholder, values)):
            continue
        known = [value for value, span in spans.items() if pool.release in span]
        usable = [value for value in values if value in known]
        if len(usable) < requirement.get("minValues", 1):
            count = f"only {len(usable)}" if usable else "none"
            yield (
                (*path, "values"),
                known,
                f"{count} of {show(values)} is a known {requirement['key'].partition('/')[2]}",
            )


def _unreadable_values(resource: Resource) -> Iterator[tuple[KeyPath, str]]:
    """Where the object is converted, conversion/refused tells of these."""
    if resource.admitted and resource.stored is resource.admitted:
        for path, value in wire.typed_values(resource.admitted.get("spec"), ("spec",)):
            try:
                wire.respell(value, path, resource.release)
            except ConversionError as error:
                yield path, str(error)


def _absent_class(pool: Resource, cluster: Cluster, path: KeyPath, in_sight: "_Classes") -> Problem | None:
    assert pool.provider
    kind, name = pool.provider[1], pool.class_name
    is_built_in = not pool.is_aws and name in ("default", "system-surge")
    if name in cluster.names_of(*pool.provider) or is_built_in or in_sight.has_placeholder or cluster.may_hide(name):
        return None
    was_in_git = (kind, name) in cluster.unstaged or bool(
        cluster.before and name in cluster.before.names_of(*pool.provider)
    )
    running = cluster.live.names_of(*pool.provider) if cluster.live and not was_in_git else set()
    if name in running or any(name in other.names_of(*pool.provider) for other in cluster.neighbours()):
        return None
    suggestion = closest(name, in_sight.names, 0.8) if len(in_sight.names) < 200 else None
    is_beside = pool.manifest.bundle.kind == "file" and pool.manifest.bundle in in_sight.bundles
    has_gaps = any(gap.reason.leaves_input_unchecked for gap in cluster.gaps)
    certain = was_in_git or running or suggestion or is_beside or (in_sight.names and cluster.settled and not has_gaps)
    # Folders in which pools share names are a collection of examples, not one cluster.
    is_collection = not cluster.settled and len(cluster.names_of("karpenter.sh", "NodePool")) < len(cluster.pools)
    if (not certain and (not in_sight.names or is_collection)) or (cluster.may_hide_classes and not suggestion):
        return None
    return Problem(
        pool.manifest,
        path,
        f"{pool} is not ready: {kind} {name} {'is deleted by this change' if was_in_git else 'does not exist'}",
        notes=(f"The classes in sight include {', '.join(in_sight.names[:8])}.",) if in_sight.names else (),
        help=f"did you mean {suggestion}?" if suggestion else "",
        assumption="" if certain else "The classes in sight are assumed to be all that the cluster has.",
    )


class _Classes:
    """A cluster's classes of one provider."""

    def __init__(self, cluster: Cluster, group: str, kind: str) -> None:
        self.names = sorted(cluster.names_of(group, kind))
        self.bundles = {each.bundle for each in cluster.of_kind(kind)}
        self.has_placeholder = any(map(is_placeholder, self.names))


def _contradictions(
    allowed: dict[str, Allowed], pool: Resource, check_min_values: bool
) -> Iterator[tuple[str, list[KeyPath]]]:
    left = {key: entry.listed() for key, entry in allowed.items()}
    for key, values in left.items():
        if values == set() and allowed[key].needs_label:
            yield f"its requirements on {key} leave no value", allowed[key].paths
    for source in (labels.INSTANCE_TYPE, requirements.FAMILY) if pool.provider == providers.AWS else ():
        candidates = [
            requirements.implied_by_name(source, value) for value in left.get(source) or () if source in allowed
        ]
        paths = list(allowed[source].paths) if candidates else []
        for key in [key for key in _NAMED_BY_TYPE if key in allowed and key != source] if candidates else ():
            fitting = [each for each in candidates if key not in each or allowed[key].admits(each[key])]
            paths += allowed[key].paths if len(fitting) < len(candidates) else []
            if not (candidates := fitting):
                yield f"no {source} that it lists fits its {key}", paths
        for key in (source, *_NAMED_BY_TYPE) if candidates else ():
            if all(key in each for each in candidates):
                left[key] = {each[key] for each in candidates}
    for key, entry in allowed.items() if check_min_values else ():
        if (values := left[key]) is not None and len(values) < entry.min_values:
            yield (
                f"minValues asks for {entry.min_values} values of {key}, and only {len(values)} can remain",
                entry.paths,
            )
