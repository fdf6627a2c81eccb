"""Pools that do not know of a taint that their new nodes get."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Fix, Problem
from karplint.clusters import Cluster, Resource
from karplint.clusters.pods.launchers import launchers_of
from karplint.karpenter import amis
from karplint.kube import dig, entries, has_placeholder, is_placeholder, mapping, sequence, string
from karplint.kube.yaml.patches import Put
from karplint.model import Position

_USUAL_KEY = "node.cilium.io/agent-not-ready"
_SWITCH = "set-cilium-node-taints"


def missing_startup_taint(change: Change) -> Iterator[Problem]:
    cluster = change.after
    taint = _cilium_taint(cluster) if cluster.pools else None
    if taint is None:
        return
    key, switched_on_at = taint
    if is_placeholder(key):
        return
    for pool in cluster.pools:
        path = (*pool.claim_path, "startupTaints")
        if _may_list(pool, key) or not _runs_cilium(pool, cluster):
            continue
        entry = {"key": key, "value": "true", "effect": "NoExecute"}
        listed = sequence(pool.manifest.obj, *path)
        yield Problem(
            pool.manifest,
            path if listed else NAME,
            f"{pool} does not expect the taint that Cilium puts on new nodes",
            label=f"{key} is not among its startupTaints",
            notes=(
                f"Cilium's tainting is switched on at {switched_on_at}.",
                "While a new node has the taint, Karpenter takes it to be unfit for the pods, and launches another.",
            ),
            help=f'add {{key: {key}, value: "true", effect: NoExecute}} to startupTaints',
            fix=Fix((Put(path, [*listed, entry]),), "the pool's nodes are replaced"),
            at_key=bool(listed),
        )


def _cilium_taint(cluster: Cluster) -> tuple[str, Position] | None:
    """Its key, and where it is switched on."""
    for config in cluster.of_kind("ConfigMap"):
        if config.name == "cilium-config" and str(dig(config.obj, "data", _SWITCH)).lower() == "true":
            key = string(config.obj, "data", "agent-not-ready-taint-key")
            return key or _USUAL_KEY, config.locate(("data", _SWITCH))
    for chart in (chart for chart in cluster.unfetched_charts if chart.name == "cilium"):
        is_on_every_node = not any(map(chart.values.get, ("nodeSelector", "affinity", "tolerations")))
        if dig(chart.values, "operator", "setNodeTaints") is True and is_on_every_node:
            return string(chart.values, "agentNotReadyTaintKey") or _USUAL_KEY, chart.declared_at
    return None


def _may_list(pool: Resource, key: str) -> bool:
    for field in ("startupTaints", "taints"):
        path = (*pool.claim_path, field)
        keys = [string(taint, "key") for _, taint in entries(pool.manifest.obj, *path)]
        is_unknown = is_placeholder(dig(pool.manifest.obj, *path)) or pool.manifest.is_unsettled(path)
        if key in keys or is_unknown or has_placeholder(keys):
            return True
    return False


def _runs_cilium(pool: Resource, cluster: Cluster) -> bool:
    """Cilium taints only the nodes on which its agent is scheduled."""
    from karplint.capacity import daemons
    from karplint.clusters.pods.admitted_pods import AdmittedPods

    node_class = cluster.class_of(pool)
    family = amis.effective_family(mapping(node_class.manifest.obj, "spec")) if node_class else ""
    if not pool.provider.has_modelled_class or not pool.admitted or family.startswith("Windows"):
        return False
    launcher = launchers_of(cluster)[pool]
    agents = [found for found in cluster.workloads if found.is_a_daemon and found.manifest.name == "cilium"]
    if not agents:
        return (os := launcher.requirements.get("kubernetes.io/os")) is None or os.has("linux")
    pod = AdmittedPods(cluster).of(agents[0])
    return pod is not None and daemons.runs_on(pod, launcher)
