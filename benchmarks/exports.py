"""The benchmark's live exports."""

import random
from collections.abc import Iterator
from pathlib import Path

from corpora import NODE_CLASS

import karplint
from karplint.capacity.api import InstanceType
from karplint.kube.objects import Object
from karplint.kube.yaml.writer import stream

_ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")
_TIME = "2026-07-15T12:00:00Z"
_PODS_ON_A_NODE, _DAEMONS = 20, 3
_POLICIES = {"general": "WhenEmptyOrUnderutilized", "batch": "WhenEmptyOrUnderutilized", "data": "WhenEmpty"}


def live_export(folder: Path, nodes: int) -> Path:
    """Three pools, and 20 pods on each node, which use about half of it. The file is live.yaml."""
    dice, pools = random.Random(0), {name: _pool(name) for name in _POLICIES}
    offered = karplint.instance_types(pools["general"], NODE_CLASS, "1.13.0")
    types = [one for one in offered if one.name in ("m6i.4xlarge", "c6i.4xlarge", "r6i.4xlarge", "m6i.8xlarge")]
    items, slots = [*pools.values(), NODE_CLASS, *map(_daemon_set, range(_DAEMONS))], dict[str, list[str]]()
    for number in range(nodes):
        name, pool = f"node-{number}", dice.choices(list(pools), [6, 3, 1])[0]
        items += _node(name, pool, dice.choice(types), _ZONES[number % 3])
        items += [_pod(f"agent-{index}", "DaemonSet", name, name, _spec(100, 128)) for index in range(_DAEMONS)]
        slots.setdefault(pool, []).extend([name] * (_PODS_ON_A_NODE - _DAEMONS))
    for pool, free in slots.items():
        dice.shuffle(free)
        items += _workloads(pool, free, dice)
    folder.mkdir(parents=True)
    (folder / "live.yaml").write_text(stream([{"apiVersion": "v1", "kind": "List", "items": items}]))
    return folder


def _workloads(pool: str, free: list[str], dice: random.Random) -> Iterator[Object]:
    """A third spread over zones, a tenth prefer separate nodes, a fifth have a budget, and a few hold their nodes."""
    while free:
        name, spec = f"{pool}-{len(free)}", _spec(dice.randrange(50, 900, 10), dice.randrange(64, 2048, 16))
        own, count = {"labelSelector": {"matchLabels": {"app": name}}}, dice.choice([1, 2, 3, 3, 6, 12, 40])
        spec |= {"nodeSelector": {"team": pool}, "tolerations": [{"key": "team", "value": pool}]}
        if dice.random() < 1 / 3:
            spread = {"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "ScheduleAnyway"}
            spec["topologySpreadConstraints"] = [own | spread]
        if dice.random() < 0.1:
            apart = [{"weight": 1, "podAffinityTerm": own | {"topologyKey": "kubernetes.io/hostname"}}]
            spec["affinity"] = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": apart}}
        if dice.random() < 0.2:
            budget = {"spec": {"minAvailable": 1, "selector": own["labelSelector"]}}
            status = {"status": {"disruptionsAllowed": count - 1}}
            yield {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": _named(name)} | budget | status
        is_protected = count < 3 and dice.random() < 0.05
        for index in range(min(count, len(free))):
            pod = _pod(name, "ReplicaSet", str(index), free.pop(), spec)
            pod["metadata"] |= {"annotations": {"karpenter.sh/do-not-disrupt": "true"}} if is_protected else {}
            yield pod


def _pool(name: str) -> Object:
    claim = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "taints": [{"key": "team", "value": name, "effect": "NoSchedule"}],
        "requirements": [
            {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]},
            {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]},
            {"key": "karpenter.sh/capacity-type", "operator": "In", "values": [_capacity_type(name)]},
        ],
    }
    disruption = {"consolidationPolicy": _POLICIES[name], "consolidateAfter": "5m"}
    spec = {"disruption": disruption, "template": {"metadata": {"labels": {"team": name}}, "spec": claim}}
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": spec}


def _capacity_type(pool: str) -> str:
    return "spot" if pool == "batch" else "on-demand"


def _node(name: str, pool: str, instance_type: InstanceType, zone: str) -> list[Object]:
    labels = instance_type.labels | {"team": pool, "karpenter.sh/nodepool": pool, "topology.kubernetes.io/zone": zone}
    metadata = {"name": name, "labels": labels | {"karpenter.sh/capacity-type": _capacity_type(pool)}}
    left = {key: f"{amount}m" if key == "cpu" else str(amount) for key, amount in instance_type.allocatable.items()}
    status, spec = (
        {"capacity": left, "allocatable": left},
        {"taints": _pool(pool)["spec"]["template"]["spec"]["taints"]},
    )
    node = {"apiVersion": "v1", "kind": "Node", "status": status | _conditions("Ready")}
    claim_status = status | {"nodeName": name} | _conditions("Initialized", "Consolidatable")
    claim = {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "status": claim_status}
    return [one | {"metadata": metadata, "spec": spec} for one in (node, claim)]


def _daemon_set(index: int) -> Object:
    spec = {"template": {"spec": _spec(100, 128) | {"tolerations": [{"operator": "Exists"}]}}}
    return {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": _named(f"agent-{index}"), "spec": spec}


def _pod(owner: str, kind: str, suffix: str, node: str, spec: Object) -> Object:
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": owner if kind == "DaemonSet" else f"{owner}-5d9c7"}
    metadata = _named(f"{owner}-{suffix}") | {"labels": {"app": owner}, "ownerReferences": [reference]}
    status = {"phase": "Running", "startTime": _TIME} | _conditions("Initialized", "Ready", "PodScheduled")
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": spec | {"nodeName": node},
        "status": status,
    }


def _spec(millicores: int, mebibytes: int) -> Object:
    requests = {"cpu": f"{millicores}m", "memory": f"{mebibytes}Mi"}
    return {"containers": [{"name": "main", "image": "example.com/app:1.0", "resources": {"requests": requests}}]}


def _named(name: str) -> Object:
    return {"name": name, "namespace": name.partition("-")[0], "creationTimestamp": _TIME}


def _conditions(*names: str) -> Object:
    return {"conditions": [{"type": name, "status": "True", "lastTransitionTime": _TIME} for name in names]}
