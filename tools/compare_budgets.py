"""Compares karplint's reading of PodDisruptionBudgets with the real disruption controller and eviction API.

python tools/compare_budgets.py [--count N] [--seed N]

Each case is a namespace with healthy pods and one or two budgets. A pod of each workload is evicted as a dry run.
"""

import argparse
import random
import time

from real.kubernetes import ApiServer, api_server

from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.pod_budgets import blockages_in
from karplint.kube.objects import Object, dig
from karplint.model.manifest import Bundle, Origin, SourceKind
from karplint.sources.index.entry import Entry

APPS = ["api", "web"]
AMOUNTS = [0, 1, 1, 2, 3, "0%", "10%", "50%", "67%", "80%", "100%"]
HEALTHY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def generate(dice: random.Random) -> list[Object]:
    objects = []
    for app in dice.sample(APPS, dice.randint(1, 2)):
        labels = {"app": app} | dice.choice([{}, {"tier": "front"}])
        template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": app, "image": "app"}]}}
        spec = {"replicas": dice.randint(1, 4), "selector": {"matchLabels": {"app": app}}, "template": template}
        objects.append({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": app}, "spec": spec})
    for name in ["first", "second"][: dice.choice([1, 1, 2])]:
        selectors: list[Object | None] = [
            None,
            {},
            {"matchLabels": {"tier": "front"}},
            *({"matchLabels": {"app": app}} for app in APPS),
        ]
        selectors += [
            {"matchExpressions": [{"key": "app", "operator": way, "values": ["api"]}]} for way in ("In", "NotIn")
        ]
        selectors += [{"matchExpressions": [{"key": "tier", "operator": way}]} for way in ("Exists", "DoesNotExist")]
        field = dice.choice(["minAvailable"] * 5 + ["maxUnavailable"] * 4 + [""])
        spec = {"selector": dice.choice(selectors)} | ({field: dice.choice(AMOUNTS)} if field else {})
        objects.append(
            {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}
        )
    return objects


def blocked_by_karplint(objects: list[Object]) -> set[str]:
    bundle = Bundle(SourceKind.FILE, "case", "")
    for obj in objects:
        bundle.add(obj, Origin())
    return {
        one.manifest.name
        for blockage in blockages_in(Cluster("case", (Entry.of(bundle),)))
        for one in blockage.workloads
    }


def send(server: ApiServer, method: str, path: str, body: Object) -> Object:
    status, answer, _ = server.call(method, path, body)
    if status >= 300:
        raise SystemExit(f"{path}: {answer}")
    return dict(answer)


def create(server: ApiServer, namespace: str, objects: list[Object]) -> None:
    send(server, "POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
    pods = f"/api/v1/namespaces/{namespace}/pods"
    for obj in objects:
        made = send(server, "POST", f"/apis/{obj['apiVersion']}/namespaces/{namespace}/{obj['kind'].lower()}s", obj)
        name, template = obj["metadata"]["name"], obj["spec"].get("template")
        owner = {"apiVersion": "apps/v1", "kind": obj["kind"], "name": name, "uid": made["metadata"]["uid"]}
        for index in range(obj["spec"].get("replicas", 0)):
            own = {"name": f"{name}-{index}", "ownerReferences": [owner | {"controller": True}]}
            pod = send(server, "POST", pods, template | {"metadata": template["metadata"] | own})
            send(server, "PUT", f"{pods}/{name}-{index}/status", pod | {"status": HEALTHY})


def wait_for_the_controller(server: ApiServer) -> None:
    for _ in range(300):
        budgets = server.call("GET", "/apis/policy/v1/poddisruptionbudgets")[1]["items"]
        if all(dig(budget, "status", "observedGeneration") for budget in budgets):
            return
        time.sleep(0.2)
    raise SystemExit("the disruption controller did not read every budget")


def is_evicted(server: ApiServer, namespace: str, pod: str) -> bool:
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    return server.call("POST", f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction?dryRun=All", eviction)[0] == 201


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dice = random.Random(options.seed)
    cases = {f"case-{index}": generate(dice) for index in range(options.count)}
    with api_server({"disable-admission-plugins": "ServiceAccount"}) as server:
        for namespace, objects in cases.items():
            create(server, namespace, objects)
        with server.controller("kube-controller-manager", "--controllers=disruption", "--kube-api-qps=500"):
            wait_for_the_controller(server)
        real = {
            (namespace, app): is_evicted(server, namespace, f"{app}-0")
            for namespace, objects in cases.items()
            for app in (obj["metadata"]["name"] for obj in objects if obj["kind"] == "StatefulSet")
        }
    differing = [key for key, evicted in real.items() if evicted == (key[1] in blocked_by_karplint(cases[key[0]]))]
    for namespace, app in differing[:5]:
        print(f"{app} is really {'evicted' if real[namespace, app] else 'blocked'}: {cases[namespace]}")
    print(f"{sum(real.values())} evicted, {len(real) - sum(real.values())} blocked, {len(differing)} differ")
    raise SystemExit(bool(differing))


if __name__ == "__main__":
    main()
