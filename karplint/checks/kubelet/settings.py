"""Kubelet settings that do not reach the nodes."""

import shlex
from collections.abc import Iterator
from typing import Any

from karplint.change.change import Change
from karplint.checks.problem import NAME, Fix, Problem, Related
from karplint.clusters import Resource, kubelets
from karplint.clusters.kubelets import Carried
from karplint.karpenter import drift, kubelet, labels, releases, wire
from karplint.kube import KeyPath, Object, annotation, dig, is_placeholder, label, mapping, parse_quantity, spell, walk
from karplint.kube.yaml.patches import remove_and_tidy
from karplint.report.findings import Severity
from karplint.system import ConversionError

_CLASS_BLOCK: KeyPath = ("spec", "kubelet")


def missing_annotation(change: Change) -> Iterator[Problem]:
    yield from _pools_without_their_classes_settings(change)
    yield from _claims_without_their_pools_settings(change)


def _pools_without_their_classes_settings(change: Change) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(change):
        settings = kubelets.of_class(node_class)
        if node_class and settings and carried is None and pool.release not in releases.STORES_V1 and pool.stored:
            carrier = "spec.template.spec.kubelet"
            if pool.manifest.version != "v1beta1":
                carrier = f"the annotation {kubelet.ANNOTATION}: '{kubelet.encode(settings)}'"
            yield Problem(
                pool.manifest,
                NAME,
                f"the nodes of {pool} do not get the kubelet settings of {node_class}",
                label=f"starts its nodes without {', '.join(settings)}",
                notes=(
                    f"{pool.karpenter} stores v1beta1, whose class has no kubelet block, so it is dropped on write.",
                ),
                help=f"give the pool {carrier}",
                related=(Related(node_class.manifest, _CLASS_BLOCK, "dropped on write"),),
            )


def _claims_without_their_pools_settings(change: Change) -> Iterator[Problem]:
    for claim in change.after.resources_with_facts:
        if claim.kind != "NodeClaim" or not claim.has_schema or claim.release in releases.ONLY_V1:
            continue
        owner = change.after.find("NodePool", label(claim.manifest.obj, labels.NODEPOOL), claim.manifest)
        wanted = change.kubelet_after_sync(owner) if owner else None
        if not owner or not wanted or not wanted.settings or kubelets.in_manifest(claim):
            continue
        fallback = kubelet.effective(None, kubelets.of_class(change.after.class_of(claim)), claim.release)
        if missed := kubelet.differing(wanted.settings, fallback):
            yield Problem(
                claim.manifest,
                NAME,
                f"{claim} lacks the kubelet settings of {owner}",
                label=f"starts without {', '.join(missed)}",
                notes=(f"On {claim.karpenter}, a claim's own settings decide for its node.",),
                help=f"give the claim the same settings, in {spell(kubelets.path_in(claim))}",
                assumption=claim.assumption,
                related=(Related(owner.manifest, wanted.path, "the pool's settings"),),
            )


def not_propagated(change: Change) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(change):
        if not carried or not carried.settings or pool.release not in releases.KUBELET_STAYS_ON_THE_POOL:
            continue
        if missed := kubelet.differing(carried.settings, kubelets.of_class(node_class) or {}):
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


def wrong_max_pods(change: Change) -> Iterator[Problem]:
    for node_class in change.after.classes:
        settings = kubelets.of_class(node_class)
        if settings is not None and "maxPods" not in settings and node_class.release in releases.SHARES_MAX_PODS:
            yield Problem(
                node_class.manifest,
                _CLASS_BLOCK,
                f"nodes of {node_class} can get the pod limit of another instance type",
                label="has no maxPods",
                label_follows_field=True,
                notes=(
                    f"{node_class.karpenter} writes the first instance type's limit into this block, and reuses it.",
                ),
            )


def shadowed(change: Change) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(change):
        pool_wins = pool.release in releases.KUBELET_ANNOTATION_WINS
        if not pool_wins or not node_class or not carried or carried.settings is None:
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


def stale_annotation(change: Change) -> Iterator[Problem]:
    for pool, carried, node_class in _pools(change):
        if carried and pool.release in releases.ONLY_V1:
            yield _stale_with_its_cure(pool, carried, node_class)
        elif pool.release in releases.KUBELET_ANNOTATION_IS_FATAL and not change.live and _had_old_field(pool, change):
            problem = _stale(pool, NAME)
            problem.help = _removal_command(pool)
            problem.assumption = (
                "It was applied as v1beta1 with kubelet settings, so the cluster probably has the annotation."
            )
            yield problem
        elif _leaves_the_annotation_behind(pool, carried, change):
            yield _left_behind(pool, node_class)


def _leaves_the_annotation_behind(pool: Resource, carried: Carried | None, change: Change) -> bool:
    """Whether this change moves a pool to v1, and nothing in Git stands for the annotation that the cluster keeps."""
    if pool.manifest.version != "v1" or not _had_old_field(pool, change) or kubelets.in_manifest(pool):
        return False
    is_gone = change.running(pool) is not None and carried is None
    return not is_gone and (not pool.evidence or pool.release not in releases.ONLY_V1)


def _left_behind(pool: Resource, node_class: Resource | None) -> Problem:
    settings = f"spec.kubelet of {node_class or f'EC2NodeClass {pool.class_name}'}"
    return Problem(
        pool.manifest,
        ("apiVersion",),
        f"{pool} keeps the kubelet compatibility annotation in the cluster after this change",
        label="the conversion wrote it, so no sync removes it",
        notes=(f"While it is there, it hides {settings}, and Karpenter 1.1 to 1.5 exit at start-up.",),
        help=f"once Karpenter 1.0 runs and the settings are in {settings}, {_removal_command(pool)}",
        severity=Severity.WARNING,
        assumption="" if pool.evidence else "No Karpenter version was found, so one before 1.1 is assumed.",
    )


def _stale(pool: Resource, path: KeyPath) -> Problem:
    problem = Problem(pool.manifest, path, f"{pool} still has the kubelet compatibility annotation")
    if pool.release in releases.KUBELET_ANNOTATION_IS_FATAL:
        problem.label = "stops the controller"
        problem.notes = (f"{pool.karpenter} exits at start-up while any NodePool has it.",)
    else:
        problem.label, problem.label_follows_field = "has no effect", True
        problem.notes, problem.severity = (f"{pool.karpenter} ignores it.",), Severity.WARNING
    return problem


def _stale_with_its_cure(pool: Resource, carried: Carried, node_class: Resource | None) -> Problem:
    problem = _stale(pool, carried.path)
    problem.assumption, problem.at_key = pool.assumption, not carried.only_live
    in_class = kubelets.of_class(node_class) or {}
    if carried.settings and node_class and (missed := kubelet.differing(carried.settings, in_class)):
        problem.notes += (f"New nodes start without {', '.join(missed)}.",)
    problem.notes += _live_note(carried)
    removal = _removal_command(pool) if carried.only_live else "remove the annotation"
    if node_class is None or carried.settings is None or kubelet.meaning(carried.settings) != kubelet.meaning(in_class):
        problem.help = f"move the settings to the class's spec.kubelet (karplint migrate), and {removal}"
        return problem
    problem.help = removal
    if not carried.only_live:
        risk = "releases before 1.0 need it" if not pool.evidence else ""
        problem.fix = Fix((remove_and_tidy(pool.manifest.obj, kubelet.ANNOTATION_PATH),), risk)
    return problem


def invalid_annotation(change: Change) -> Iterator[Problem]:
    for resource in change.after.resources_with_facts:
        can_have_it = resource.has_schema and resource.kind != "EC2NodeClass" and resource.manifest.version == "v1"
        if not can_have_it or (resource.evidence and resource.release in releases.ONLY_V1):
            continue
        obj = _holder_of_the_annotation(resource, change)
        if is_placeholder(annotation(obj, kubelet.ANNOTATION)):
            continue
        try:
            kubelet.carried_by(obj, min(resource.release, releases.LAST_CONVERTING))
        except ConversionError as error:
            yield _unreadable_annotation(resource, error, is_in_git=obj is resource.manifest.obj)


def _holder_of_the_annotation(resource: Resource, change: Change) -> Object:
    """The running object, if its annotation will outlive the sync; otherwise the one in Git."""
    running = change.running(resource)
    is_in_git = annotation(resource.manifest.obj, kubelet.ANNOTATION) is not None
    if is_in_git or running is None or change.was_annotated_in_git(resource):
        return resource.manifest.obj
    return running.manifest.obj


def _unreadable_annotation(resource: Resource, error: ConversionError, is_in_git: bool) -> Problem:
    effect = "cannot launch or convert it" if resource.release in releases.STORES_V1 else "refuses the write"
    assumption = "No Karpenter version was found; only releases before 1.1 read the annotation."
    return Problem(
        resource.manifest,
        kubelet.ANNOTATION_PATH if is_in_git else NAME,
        f"the kubelet annotation of {resource} cannot be read{'' if is_in_git else ' in the cluster'}",
        label=error.message,
        notes=(f"{resource.karpenter if resource.evidence else 'Karpenter 1.0'} {effect}.",),
        assumption="" if resource.evidence else assumption,
    )


def misplaced(change: Change) -> Iterator[Problem]:
    for resource in change.after.resources:
        if resource.kind not in ("NodePool", "NodeClaim") or resource.manifest.version != "v1":
            continue
        if not resource.provider.converts:
            target = "the node class, if its provider supports them"
        elif resource.release in releases.STORES_V1:
            target = f"spec.kubelet of its {resource.class_kind.kind}"
        else:
            target = f"the annotation {kubelet.ANNOTATION}, as JSON"
        for path in dict.fromkeys([kubelet.field_path(resource.kind), _CLASS_BLOCK]):
            if dig(resource.manifest.obj, *path) is not None:
                message = f"{resource} has kubelet settings that v1 has no place for"
                effect = "dropped, so nodes start without them"
                yield Problem(resource.manifest, path, message, label=effect, help=f"move them to {target}")


def cache_collision(change: Change) -> Iterator[Problem]:
    first_with_key: dict[Any, tuple[Resource, dict[tuple[Resource, KeyPath], Any]]] = {}
    for pool, _, node_class in _pools(change):
        if pool.release not in releases.CACHE_IGNORES_AMOUNTS or not pool.stored:
            continue
        key, amounts = _cache_entry(pool, node_class)
        first, first_amounts = first_with_key.setdefault(key, (pool, amounts))
        # The keys are equal, so both have the same amounts to compare, in the same order.
        for (owner, path), (first_owner, first_path) in zip(amounts, first_amounts, strict=False):
            if amounts[owner, path] != first_amounts[first_owner, first_path]:
                later = (release for release in releases.KNOWN if release > pool.release)
                fixed = next(release for release in later if release not in releases.CACHE_IGNORES_AMOUNTS)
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


def lost(change: Change) -> Iterator[Problem]:
    for old, pool in change.pairs_with(change.previous):
        had = _settings_that_left_git(old, pool, change)
        node_class = change.after.class_of(pool)
        if not had or not had.settings or (node_class and not node_class.admitted):
            continue
        will_have = kubelet.effective(None, kubelets.of_class(node_class), pool.release)
        if vanishing := _missing_from(will_have, had.settings):
            problem = _loss(pool, node_class, vanishing, was_v1beta1=old.manifest.version == "v1beta1")
            problem.related = (Related(old.manifest, had.path, "the settings before"),)
            yield problem


def _settings_that_left_git(old: Resource, pool: Resource, change: Change) -> Carried | None:
    """The kubelet settings that took effect on the earlier pool, if the pool as v1 carries none."""
    is_a_v1_pool = pool.kind == "NodePool" and pool.provider.converts and pool.manifest.version == "v1"
    if not is_a_v1_pool or kubelets.in_manifest(pool) or (old.evidence and old.release in releases.ONLY_V1):
        return None
    return kubelets.in_manifest(old) if change.before or change.was_annotated_in_git(pool) else None


def _missing_from(kept: Object, settings: Object) -> list[str]:
    return [
        name
        for name, value in settings.items()
        if name not in kept or (type(value) is dict and value.keys() - kept[name].keys())
    ]


def _loss(pool: Resource, node_class: Resource | None, vanishing: list[str], was_v1beta1: bool) -> Problem:
    problem = Problem(
        pool.manifest,
        NAME,
        f"{pool} loses kubelet settings in this change",
        label=f"{', '.join(vanishing)} no longer in Git",
        help=f"keep them in {kubelet.ANNOTATION}",
        assumption=_class_assumption(pool, node_class),
    )
    if pool.release in releases.STORES_V1:
        problem.help = f"add them to spec.kubelet of EC2NodeClass {pool.class_name}"
    if was_v1beta1 and pool.release not in releases.ONLY_V1:
        problem.notes = (
            "The cluster's copy of the annotation hides this until it is removed, or the pool is created anew.",
        )
    return problem


def _pools(change: Change) -> Iterator[tuple[Resource, Carried | None, Resource | None]]:
    """Each pool with the settings that it will carry itself, and its class."""
    for pool in change.after.resources_with_facts:
        if pool.kind == "NodePool" and pool.has_schema:
            yield pool, change.kubelet_after_sync(pool), change.after.class_of(pool)


def _class_assumption(pool: Resource, node_class: Resource | None) -> str:
    return "" if node_class else f"EC2NodeClass {pool.class_name} was not found, and is assumed not to have them."


def _live_note(carried: Carried) -> tuple[str, ...]:
    return ("The annotation is in the cluster, though not in Git.",) if carried.only_live else ()


def _removal_command(pool: Resource) -> str:
    return "run: " + shlex.join(["kubectl", "annotate", f"nodepool/{pool.name}", f"{kubelet.ANNOTATION}-"])


def _had_old_field(pool: Resource, change: Change) -> bool:
    """Whether the pool was v1beta1 before this change, with kubelet settings."""
    old = change.before.counterpart(pool) if change.before else None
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
            for inner, value in sorted(sizes, key=lambda size: str(dig(spec, *size[0][1:3], "deviceName")))
        }
    known = {place: quantity.amount for place, value in amounts.items() if (quantity := parse_quantity(value))}
    return (class_part, drift.digest(settings, path, pool.release)), known
