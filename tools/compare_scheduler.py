"""Compares karplint's reading of pods with the real API server and kube-scheduler, on generated pods and nodes.

python tools/compare_scheduler.py [--count N] [--seed N]

Each pod gets a node of its own, with exactly the room that karplint says it needs, or one unit less of one resource.
"""

import argparse
import random
import time
from typing import Any, NamedTuple

from real.kubernetes import ApiServer, api_server

from karplint.capacity.constraints import REQUIRED
from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.admitted_pods import AdmittedPods
from karplint.clusters.pods.intent import may_run_on
from karplint.clusters.settings import OtherNodes
from karplint.kube.objects import Object
from karplint.kube.taints import Taint
from karplint.model.manifest import Bundle, Origin, SourceKind
from karplint.sources.index.entry import Entry

PODS = "/api/v1/namespaces/default/pods"
GPU = "nvidia.com/gpu"
LABELS = {"team": ["web", "ml"], "tier": ["1", "2", "3"]}
EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"]
RUNTIME = {
    "apiVersion": "node.k8s.io/v1",
    "kind": "RuntimeClass",
    "metadata": {"name": "sandbox"},
    "handler": "sandbox",
    "overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}},
    "scheduling": {"tolerations": [{"key": "dedicated", "operator": "Exists"}]},
}


class Case(NamedTuple):
    pod: Object
    node: Object
    fits: bool


def container(dice: random.Random, name: str, may_be_a_sidecar: bool) -> Object:
    def amounts(scale: int) -> Object:
        every = {"cpu": f"{dice.randint(100, 200) * scale}m", "memory": f"{dice.randint(10, 20) * scale / 4}Gi"}
        return {resource: amount for resource, amount in every.items() if dice.random() < 0.6}

    limits = amounts(2) | ({GPU: dice.randint(1, 2)} if dice.random() < 0.2 else {})
    sidecar = {"restartPolicy": "Always"} if may_be_a_sidecar and dice.random() < 0.5 else {}
    return {"name": name, "image": "app", "resources": {"requests": amounts(1), "limits": limits}, **sidecar}


def expression(dice: random.Random) -> Object:
    key, operator = dice.choice(list(LABELS)), dice.choice(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
    values = {"In": dice.sample(LABELS[key], 2), "NotIn": [dice.choice(LABELS[key])], "Gt": ["1"], "Lt": ["3"]}
    return {"key": key, "operator": operator, "values": values.get(operator, [])}


def pod_spec(dice: random.Random, name: str) -> Object:
    matches = [{"operator": "Exists"}, {"value": "a"}, {"value": "b"}, {}]
    spec: Object = {
        "nodeSelector": {"case": name},
        "containers": [container(dice, f"main-{index}", False) for index in range(dice.randint(1, 2))],
        "initContainers": [container(dice, f"init-{index}", True) for index in range(dice.randint(0, 3))],
        "tolerations": [
            {"key": dice.choice(["dedicated", GPU]), "effect": dice.choice(["", *EFFECTS]), **dice.choice(matches)}
            for _ in range(dice.randint(0, 2))
        ],
    }
    if dice.random() < 0.4:
        terms = [{"matchExpressions": [expression(dice) for _ in range(dice.randint(1, 2))]} for _ in range(2)]
        spec["affinity"] = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms[: dice.randint(1, 2)]}}}
    if dice.random() < 0.2:
        spec["runtimeClassName"] = "sandbox"
    if dice.random() < 0.2:
        spec["resources"] = {dice.choice(["requests", "limits"]): {"cpu": "8", "memory": "200Gi"}}
    return spec


def generate(dice: random.Random, name: str) -> Case:
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod_spec(dice, name)}
    bundle = Bundle(SourceKind.FILE, name, name)
    bundle.add(pod, Origin())
    bundle.add(RUNTIME, Origin())
    cluster = Cluster(name, (Entry.of(bundle),))
    read = AdmittedPods(cluster).of(cluster.workloads[0])
    assert read
    labels = {"case": name} | {key: dice.choice(values) for key, values in LABELS.items() if dice.random() < 0.8}
    taints = [
        {"key": key, "value": dice.choice(["a", ""]), "effect": dice.choice(EFFECTS)}
        for key in ("dedicated", GPU)
        if dice.random() < 0.25
    ]
    room, has_room = dict(read.requests), dice.random() < 0.7
    if not has_room:
        room[dice.choice(list(room))] -= 1
    allocatable = {resource: f"{amount}{'m' if resource == 'cpu' else ''}" for resource, amount in room.items()}
    node = {
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": taints},
        "status": {"capacity": allocatable},
    }
    return Case(pod, node, has_room and may_run_on(read, OtherNodes(labels, tuple(map(Taint.of, taints)))))


def create(server: ApiServer, path: str, obj: Object) -> None:
    status, answer, _ = server.call("POST", path, obj)
    if status != 201:
        raise SystemExit(f"the API server refused {obj}: {answer.get('message')}")


def verdicts(server: ApiServer, path: str = PODS) -> dict[str, bool]:
    """Whether each pod got its node, once the scheduler has tried them all."""
    for _ in range(600):
        pods: list[Any] = server.call("GET", path)[1]["items"]
        if all(pod["status"].get("conditions") or "nodeName" in pod["spec"] for pod in pods):
            return {pod["metadata"]["name"]: "nodeName" in pod["spec"] for pod in pods}
        time.sleep(0.2)
    raise SystemExit("kube-scheduler did not try every pod")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dice = random.Random(options.seed)
    cases = {f"case-{index}": generate(dice, f"case-{index}") for index in range(options.count)}
    plugins = {"enable-admission-plugins": "ExtendedResourceToleration"}
    with api_server(plugins | {"disable-admission-plugins": "ServiceAccount,TaintNodesByCondition"}) as server:
        server.wait_for("/api/v1/namespaces/default", 200)
        create(server, "/apis/node.k8s.io/v1/runtimeclasses", RUNTIME)
        for case in cases.values():
            create(server, "/api/v1/nodes", case.node)
            create(server, PODS, case.pod)
        with server.controller("kube-scheduler"):
            real = verdicts(server)
    differing = [case for name, case in cases.items() if case.fits != real[name]]
    for case in differing[:5]:
        print(f"karplint says that it {'fits' if case.fits else 'does not fit'}: {case.pod} on {case.node}")
    print(f"{sum(real.values())} scheduled, {len(real) - sum(real.values())} pending, {len(differing)} differ")
    raise SystemExit(bool(differing))


if __name__ == "__main__":
    main()
