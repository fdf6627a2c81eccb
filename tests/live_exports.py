"""Running nodes and pods, as kubectl exports them."""

from support import node_class, pool, requirement

NOW = "2026-07-15T12:00:00Z"
PROTECTED = {"karpenter.sh/do-not-disrupt": "true"}


def m6i_pool(name="general", capacity="on-demand", families=("m6i",), more=(), spec=None, **disruption):
    requirements = [
        requirement("karpenter.k8s.aws/instance-family", "In", *families),
        requirement("karpenter.sh/capacity-type", "In", capacity),
        *more,
    ]
    block = {"consolidateAfter": "5m", "budgets": [{"nodes": "100%"}]} | disruption
    return pool(name, claim={"requirements": requirements}, disruption=block, **(spec or {}))


def node(name, kind="m6i.2xlarge", of="general", capacity="on-demand", zone="a", last_event="09:00", **metadata):
    labels = {"karpenter.sh/nodepool": of, "karpenter.sh/capacity-type": capacity, "topology.kubernetes.io/zone": zone}
    metadata |= {"name": name, "labels": labels | {"node.kubernetes.io/instance-type": kind}}
    ready = {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": NOW}]}
    status = {"nodeName": name, "lastPodEventTime": f"2026-07-15T{last_event}:00Z"}
    return [
        {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": ready},
        {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": dict(metadata), "status": status},
    ]


def pod(app, on, cpu="1", owner="ReplicaSet", annotations=None, status=None, namespace="shop", **spec):
    metadata = {"name": f"{app}-{on}", "namespace": namespace, "labels": {"app": app}, "annotations": annotations or {}}
    metadata["ownerReferences"] = [{"kind": owner, "name": f"{app}-5d9c7" if owner == "ReplicaSet" else app}]
    containers = [{"name": "main", "image": f"example.com/{app}", "resources": {"requests": {"cpu": cpu}}}]
    spec |= {"containers": containers, **({"nodeName": on} if on else {})}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status or {}}


def apart(app, is_required=False):
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]} if is_required else preferred}


def blocking_budget(app, allowed=0, name=None, **spec):
    spec |= {"minAvailable": 1, "selector": {"matchLabels": {"app": app}}}
    metadata = {"name": name or app, "namespace": "shop"}
    head = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata}
    return head | {"spec": spec, "status": {"disruptionsAllowed": allowed}}


def export(*parts):
    """With a class. A part is an object, or a list of some."""
    return [node_class(), *(obj for part in parts for obj in (part if isinstance(part, list) else [part]))]
