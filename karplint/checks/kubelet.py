"""Kubelet settings that do not reach the nodes."""

import shlex
from collections.abc import Iterator
from typing import Any

from karplint.engine.problem import Fix, Problem, Related
from karplint.errors import ConversionError
from karplint.inventory import history, kubelets
from karplint.inventory.cluster import Cluster
from karplint.inventory.kubelets import Carried
from karplint.inventory.resource import Resource
from karplint.karpenter import drift, kubelet, labels, releases, wire
from karplint.kube.metadata import annotation, label
from karplint.kube.objects import KeyPath, Object, dig, is_placeholder, mapping, spell, walk
from karplint.kube.quantity import parse_quantity
from karplint.yamlio.patches import remove_and_tidy

_CLASS_BLOCK: KeyPath = ("spec", "kubelet")


def missing_annotation(cluster: Cluster) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(cluster):
        settings = kubelets.of_class(node_class)
        if node_class and settings and carried is None and pool.release not in releases.STORES_V1 and pool.stored:
            is_old = pool.manifest.version == "v1beta1"
            carrier = (
                "spec.template.spec.kubelet"
                if is_old
                else f"the annotation {kubelet.ANNOTATION}: '{kubelet.encode(settings)}'"
            )
            yield Problem(
                pool.manifest,
                ("metadata", "name"),
                f"the nodes of {pool} do not get the kubelet settings of {node_class}",
                label=f"starts its nodes without {', '.join(settings)}",
                notes=(
                    f"{pool.karpenter} stores v1beta1, whose class has no kubelet block, so it is dropped on write.",
                ),
                help=f"give the pool {carrier}",
                related=(Related(node_class.manifest, _CLASS_BLOCK, "dropped on write"),),
            )
    for claim in cluster.resources:
        if claim.kind != "NodeClaim" or not claim.is_aws or not claim.is_modelled or claim.release in releases.ONLY_V1:
            continue
        owner = cluster.find("NodePool", label(claim.manifest.obj, labels.NODEPOOL), claim.manifest)
        wanted = kubelets.after_sync(owner, cluster) if owner else None
        if not owner or not wanted or not wanted.settings or kubelets.in_manifest(claim):
            continue
        fallback = kubelet.effective(None, kubelets.of_class(cluster.class_of(claim)), claim.release)
        if missed := kubelet.differing(wanted.settings, fallback):
            yield Problem(
                claim.manifest,
                ("metadata", "name"),
                f"{claim} lacks the kubelet settings of {owner}",
                label=f"starts without {', '.join(missed)}",
                notes=(f"On {claim.karpenter}, a claim's own settings decide for its node.",),
                help=f"give the claim the same settings, in {spell(kubelets.path_in(claim))}",
                assumption=claim.assumption,
                related=(Related(owner.manifest, wanted.path, "the pool's settings"),),
            )


def not_propagated(cluster: Cluster) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(cluster):
        if carried and carried.settings and pool.release in releases.KUBELET_STAYS_ON_THE_POOL:
            missed = kubelet.differing(carried.settings, kubelets.of_class(node_class) or {})
            if missed:
                yield Problem(
                    pool.manifest,
                    carried.path,
                    f"the kubelet settings of {pool} do not reach its nodes",
                    label=f"nodes start without {', '.join(missed)}",
                    notes=(
                        f"{pool.karpenter} schedules with these settings, but does not copy them to new NodeClaims.",
                        *_live_note(carried),
                    ),
                    help=f"upgrade to {releases.KUBELET_ANNOTATION_WINS.releases()[0]} or later, "
                    "or put the same settings in the class's spec.kubelet",
                    assumption=_class_assumption(pool, node_class),
                )


def wrong_max_pods(cluster: Cluster) -> Iterator[Problem]:
    for node_class in cluster.classes:
        settings = kubelets.of_class(node_class)
        if settings is not None and "maxPods" not in settings and node_class.release in releases.SHARES_MAX_PODS:
            yield Problem(
                node_class.manifest,
                _CLASS_BLOCK,
                f"nodes of {node_class} can get the pod limit of another instance type",
                label="has no maxPods",
                notes=(
                    f"{node_class.karpenter} writes the first instance type's limit into this block, and reuses it.",
                ),
            )


def shadowed(cluster: Cluster) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(cluster):
        if (
            not node_class
            or not carried
            or carried.settings is None
            or pool.release not in releases.KUBELET_ANNOTATION_WINS
        ):
            continue
        if ignored := kubelet.differing(kubelets.of_class(node_class) or {}, carried.settings):
            removal = _removal_command(pool) if carried.only_live else "remove them from the pool"
            yield Problem(
                node_class.manifest,
                _CLASS_BLOCK,
                f"{pool} ignores the kubelet settings of {node_class}",
                label=f"{', '.join(ignored)} not applied",
                notes=(
                    f"On {pool.karpenter}, a pool's own settings replace its class's; they are never merged.",
                    *_live_note(carried),
                ),
                help=f"put all the settings in the class, then {removal}; the pool's nodes are then replaced",
                assumption=pool.assumption,
                related=(Related(pool.manifest, carried.path, "this pool has settings of its own"),),
            )


def stale_annotation(cluster: Cluster) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(cluster):
        is_fatal = pool.release in releases.KUBELET_ANNOTATION_IS_FATAL
        inherited = carried is None and is_fatal and _was_converted_with_settings(pool, cluster)
        if pool.release not in releases.ONLY_V1 or not (carried or inherited):
            continue
        in_git = carried is not None and not carried.only_live
        settings, in_class = carried.settings if carried else None, kubelets.of_class(node_class) or {}
        is_equal = (
            node_class is not None and settings is not None and kubelet.meaning(settings) == kubelet.meaning(in_class)
        )
        removal = "remove the annotation" if in_git else _removal_command(pool)
        lost = kubelet.differing(settings, in_class) if settings and node_class else []
        notes = [f"{pool.karpenter} {'exits at start-up while any NodePool has it' if is_fatal else 'ignores it'}."]
        notes += [f"New nodes start without {', '.join(lost)}."] if lost else []
        yield Problem(
            pool.manifest,
            carried.path if carried else ("metadata", "name"),
            f"{pool} still has the kubelet compatibility annotation",
            label="stops the controller" if is_fatal else "has no effect",
            notes=(*notes, *_live_note(carried)),
            help=removal
            if is_equal or inherited
            else f"move the settings to the class's spec.kubelet (karplint migrate), and {removal}",
            severity="" if is_fatal else "warning",
            assumption="It was applied as v1beta1 with kubelet settings, so the cluster probably has the annotation."
            if inherited
            else pool.assumption,
            fix=Fix(
                (remove_and_tidy(pool.manifest.obj, kubelet.ANNOTATION_PATH),),
                pool.assumption and "releases before 1.0 need it",
            )
            if is_equal and in_git
            else None,
            at_key=in_git,
        )


def invalid_annotation(cluster: Cluster) -> Iterator[Problem]:
    for resource in cluster.resources:
        if (
            not resource.is_modelled
            or not resource.is_aws
            or resource.kind == "EC2NodeClass"
            or resource.manifest.version != "v1"
        ):
            continue
        running = cluster.running(resource)
        in_git = annotation(resource.manifest.obj, kubelet.ANNOTATION) is not None
        obj = (
            resource.manifest.obj
            if in_git or not running or kubelets.was_annotated_in_git(resource, cluster)
            else running.manifest.obj
        )
        if (resource.evidence and resource.release in releases.ONLY_V1) or is_placeholder(
            annotation(obj, kubelet.ANNOTATION)
        ):
            continue
        try:
            kubelet.carried_by(obj, min(resource.release, releases.LAST_CONVERTING))
        except ConversionError as error:
            effect = "cannot launch or convert it" if resource.release in releases.STORES_V1 else "refuses the write"
            yield Problem(
                resource.manifest,
                kubelet.ANNOTATION_PATH if in_git else ("metadata", "name"),
                f"the kubelet annotation of {resource} cannot be read{'' if in_git else ' in the cluster'}",
                label=str(error),
                notes=(f"{resource.karpenter if resource.evidence else 'Karpenter 1.0'} {effect}.",),
                assumption=""
                if resource.evidence
                else "No release is in sight; only releases before 1.1 read the annotation.",
            )


def misplaced(cluster: Cluster) -> Iterator[Problem]:
    for resource in cluster.resources:
        if resource.kind not in ("NodePool", "NodeClaim") or resource.manifest.version != "v1":
            continue
        for path in dict.fromkeys([kubelet.field_path(resource.kind), _CLASS_BLOCK]):
            if dig(resource.manifest.obj, *path) is not None:
                on_0x = resource.release not in releases.STORES_V1
                target = (
                    f"the annotation {kubelet.ANNOTATION}, as JSON"
                    if on_0x
                    else f"spec.kubelet of its {resource.class_kind[1]}"
                )
                yield Problem(
                    resource.manifest,
                    path,
                    f"{resource} has kubelet settings that v1 has no place for",
                    label="dropped, so nodes start without them",
                    help=f"move them to {target}"
                    if resource.is_aws
                    else "move them to the node class, if its provider supports them",
                )


def cache_collision(cluster: Cluster) -> Iterator[Problem]:
    first_with_key: dict[Any, tuple[Resource, dict[tuple[Resource, KeyPath], Any]]] = {}
    for pool, _, node_class in _pools(cluster):
        if pool.release not in releases.CACHE_IGNORES_AMOUNTS or not pool.stored:
            continue
        key, amounts = _cache_entry(pool, node_class)
        first, first_amounts = first_with_key.setdefault(key, (pool, amounts))
        # The keys are equal, so both have the same amounts to compare, in the same order.
        for (owner, path), (first_owner, first_path) in zip(amounts, first_amounts, strict=False):
            if amounts[owner, path] != first_amounts[first_owner, first_path]:
                fixed = next(
                    each
                    for each in releases.KNOWN
                    if each > pool.release and each not in releases.CACHE_IGNORES_AMOUNTS
                )
                yield Problem(
                    owner.manifest,
                    path,
                    f"{pool} and {first} share one cached list of instance types",
                    label="the cache cannot see this amount",
                    notes=(f"On {pool.karpenter}, one of the two is scheduled with the other's allocatable capacity.",),
                    help=f"upgrade to {fixed} or later, or give both pools the same amounts",
                    related=(Related(first_owner.manifest, first_path, "differs only in its amount"),),
                )
                break


def lost(cluster: Cluster) -> Iterator[Problem]:
    for old, pool in history.changed(cluster, cluster.previous):
        had = (
            kubelets.in_manifest(old)
            if pool.kind == "NodePool" and pool.is_aws and pool.manifest.version == "v1"
            else None
        )
        if (
            not had
            or not had.settings
            or kubelets.in_manifest(pool)
            or not (cluster.before or kubelets.was_annotated_in_git(pool, cluster))
        ):
            continue
        node_class = cluster.class_of(pool)
        will_have = kubelet.effective(None, kubelets.of_class(node_class), pool.release)
        vanishing = [
            name
            for name in had.settings
            if name not in will_have
            or (type(had.settings[name]) is dict and had.settings[name].keys() - will_have[name].keys())
        ]
        if (
            not vanishing
            or (old.evidence and old.release in releases.ONLY_V1)
            or (node_class and not node_class.admitted)
        ):
            continue
        lingers = old.manifest.version == "v1beta1" and pool.release not in releases.ONLY_V1
        yield Problem(
            pool.manifest,
            ("metadata", "name"),
            f"{pool} loses kubelet settings in this change",
            label=f"{', '.join(vanishing)} no longer in Git",
            notes=("The cluster's copy of the annotation hides this until it is removed, or the pool is created anew.",)
            * lingers,
            help=f"add them to spec.kubelet of EC2NodeClass {pool.class_name}"
            if pool.release in releases.STORES_V1
            else f"keep them in {kubelet.ANNOTATION}",
            assumption=_class_assumption(pool, node_class),
            related=(Related(old.manifest, had.path, "the settings before"),),
        )


def _pools(cluster: Cluster) -> Iterator[tuple[Resource, Carried | None, Resource | None]]:
    for pool in cluster.pools:
        if pool.is_aws and pool.is_modelled:
            yield pool, kubelets.after_sync(pool, cluster), cluster.class_of(pool)


def _class_assumption(pool: Resource, node_class: Resource | None) -> str:
    return "" if node_class else f"EC2NodeClass {pool.class_name} is not in sight, and is assumed not to have them."


def _live_note(carried: Carried | None) -> tuple[str, ...]:
    return ("The annotation is in the cluster, though not in Git.",) if carried and carried.only_live else ()


def _removal_command(pool: Resource) -> str:
    return "run: " + shlex.join(["kubectl", "annotate", f"nodepool/{pool.name}", f"{kubelet.ANNOTATION}-"])


def _was_converted_with_settings(pool: Resource, cluster: Cluster) -> bool:
    old = cluster.before.find("NodePool", pool.name, pool.manifest) if cluster.before and not cluster.live else None
    return old is not None and old.manifest.version == "v1beta1" and kubelets.in_manifest(old) is not None


def _cache_entry(pool: Resource, node_class: Resource | None) -> tuple[Any, dict[tuple[Resource, KeyPath], Any]]:
    """The key under which a pool's instance types are cached, and the amounts that the key leaves out."""
    path = kubelet.field_path("NodePool")
    settings = mapping(pool.stored, *path)
    amounts = {
        (pool, (*path, name, key)): value
        for name in wire.RESERVED
        for key, value in sorted(mapping(settings, name).items())
    }
    class_part: Any = pool.class_name
    if node_class and node_class.stored and pool.release not in releases.CACHE_KEYED_BY_CLASS:
        spec: Object = mapping(node_class.stored, "spec")
        seen = ["subnetSelectorTerms", "amiFamily", "blockDeviceMappings"]
        seen += ["instanceStorePolicy"] if pool.release in releases.CACHE_SEES_INSTANCE_STORE else []
        class_part = drift.digest({name: spec[name] for name in seen if name in spec}, ("spec",), pool.release)
        sizes = [(inner, value) for inner, value in walk(spec, ("spec",)) if inner[-2:] == ("ebs", "volumeSize")]
        amounts |= {
            (node_class, inner): value
            for inner, value in sorted(sizes, key=lambda each: str(dig(spec, *each[0][1:3], "deviceName")))
        }
    known = {place: quantity.amount for place, value in amounts.items() if (quantity := parse_quantity(value))}
    return (class_part, drift.digest(settings, path, pool.release)), known
