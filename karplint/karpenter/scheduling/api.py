"""`karplint.instance_types` and `karplint.schedule`, which take plain objects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from karplint.errors import KarplintError
from karplint.karpenter import kubelet, labels, providers, releases
from karplint.karpenter.releases import Release
from karplint.karpenter.scheduling import capacity, catalogue, node_setup, overlays
from karplint.karpenter.scheduling.amounts import UNBOUNDED
from karplint.karpenter.scheduling.catalogue import rows_of
from karplint.karpenter.scheduling.obstacles import miss_of
from karplint.karpenter.scheduling.overlays import Overlay
from karplint.karpenter.scheduling.pods import Pod, pod_of
from karplint.karpenter.scheduling.pools import CLAIM, Launcher
from karplint.karpenter.scheduling.scheduler import Scheduler
from karplint.karpenter.scheduling.settings import Settings
from karplint.kube import workloads
from karplint.kube.objects import Object, api_of, dig, mapping, string


@dataclass(frozen=True)
class InstanceType:
    name: str
    labels: dict[str, str]
    allocatable: dict[str, int]
    """In millicores, bytes and counts, without zeros."""


@dataclass(frozen=True)
class Placement:
    pool: str | None
    instance_types: list[str]
    """Empty for a provider whose instance types are not known."""
    reasons: dict[str, str]
    """For each pool that has no node for the pod, why not."""


def instance_types(
    obj: Object, node_class: Object | None, release: Release, settings: Mapping[str, Any] | None
) -> list[InstanceType]:
    pool = _pool(obj, node_class, release, Settings.of_chart_values(settings or {}))
    if pool.offer is None:
        raise KarplintError(f"only the instance types of the AWS provider are known, not those of {pool.provider.name}")
    return types_of(pool)


def types_of(pool: Launcher) -> list[InstanceType]:
    """The types that a pool can launch, by name."""
    if pool.offer is None:
        return []
    known, shared = pool.offer.catalogue, pool.offer.shared_labels
    keys = sorted(key for key in catalogue.LABELS if pool.may_give(key))
    columns = {key: known.label_values(key) for key in keys}
    fixed = {
        key: min(shared[key].listed)
        for key in (labels.OS, labels.WINDOWS_BUILD)
        if key in shared and shared[key].listed
    }
    found = []
    for row in rows_of(pool.launchable):
        own = fixed | {key: value for key in keys if (value := columns[key][row]) is not None}
        if pool.setup.is_windows and own[labels.ARCH] == "arm64":
            del own[labels.OS]
        amounts = {resource: pool.allocatable(resource, row) for resource in (*capacity.RESOURCES, *pool.added)}
        allocatable = {resource: amount for resource, amount in amounts.items() if 0 < amount < UNBOUNDED}
        found.append(InstanceType(known.names[row], own, allocatable))
    return sorted(found, key=lambda instance_type: instance_type.name)


def schedule(
    workload: Object, objects: Iterable[Object], release: Release, settings: Mapping[str, Any] | None
) -> Placement:
    pod = _pod(workload)
    if pod is None:
        raise KarplintError(f"{string(workload, 'kind') or 'the workload'} has no pod template")
    by_kind: dict[str, list[Object]] = {}
    for obj in objects:
        by_kind.setdefault(string(obj, "kind"), []).append(obj)
    classes = {string(obj, "metadata", "name"): obj for obj in by_kind.get("EC2NodeClass", ())}
    added = overlays.strongest_first(by_kind.get("NodeOverlay", ()) if release in releases.SERVES_OVERLAYS else ())
    pools, reasons, parsed = [], {}, Settings.of_chart_values(settings or {})
    for obj in by_kind.get("NodePool", ()):
        class_name = string(obj, *CLAIM, "nodeClassRef", "name")
        pool = _pool(obj, classes.get(class_name), release, parsed, added)
        if pool.is_static and release in releases.HAS_STATIC_POOLS:
            reasons[pool.name] = "the pool is static, and launches no node for a pod"
        elif pool.offer and class_name not in classes:
            reasons[pool.name] = f"the pool is not ready: its class {class_name} is not among the objects"
        else:
            pools.append(pool)
    daemons = [daemon for obj in by_kind.get("DaemonSet", ()) if obj != workload and (daemon := _pod(obj))]
    scheduler = Scheduler(pools, daemons)
    fit, refusal = scheduler.schedule(pod), scheduler.refusal(pod)
    for pool in pools:
        if why := refusal.why if refusal else miss_of(scheduler, pool, pod):
            reasons[pool.name] = str(why)
    names = fit.pool.offer.catalogue.names_of(fit.types) if fit and fit.pool.offer else []
    return Placement(fit.pool.name if fit else None, names, reasons)


def _pod(workload: Object) -> Pod | None:
    path = workloads.template_path(mapping(workload))
    return None if path is None else pod_of(mapping(workload, *path, "spec"))


def _pool(
    obj: Object, node_class: Object | None, release: Release, settings: Settings, added: Iterable[Overlay] = ()
) -> Launcher:
    if string(obj, "kind") != "NodePool":
        raise KarplintError(f"the pool must be a NodePool, not {string(obj, 'kind') or 'an object without a kind'}")
    provider = providers.provider_of(providers.class_kind(mapping(obj, *CLAIM, "nodeClassRef")))
    carried = kubelet.carried_by(obj, min(release, releases.LAST_CONVERTING))
    reading = min(release, releases.LAST_CONVERTING) if api_of(obj)[1] == "v1beta1" else release
    setup = node_setup.of_class(
        dig(node_class, "spec"), kubelet.effective(carried, dig(node_class, "spec", "kubelet"), reading)
    )
    return Launcher(obj, setup, provider, release, settings, tuple(added))
