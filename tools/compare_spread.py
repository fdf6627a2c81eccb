"""Holds the replicas that karplint leaves Pending to the real kube-scheduler, on generated clusters.

python tools/compare_spread.py [--count N] [--seed N]

The nodes that karplint plans are created, with their pods bound. The other replicas are left to kube-scheduler. That is
done twice: before karplint models what kube-scheduler adds, where the real one must add a pod exactly if the model
does; and after, where it must add none.
"""

import argparse
import random
from collections.abc import Iterator

from compare_scheduler import create, verdicts
from real.kubernetes import ApiServer, api_server

from karplint.capacity.claims import Demand
from karplint.capacity.constraints import REQUIRED
from karplint.capacity.packing import Binding, Packing
from karplint.capacity.pods import pod_of
from karplint.capacity.pools import Launcher
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.settings import Settings
from karplint.capacity.zones import Zones
from karplint.karpenter import labels, node_setup, providers, releases
from karplint.kube.objects import Object

ZONES = ("a", "b", "c")
APPS = ("web", "api")


def pool(dice: random.Random, name: str) -> Launcher:
    requirements = [
        {"key": labels.ZONE, "operator": "In", "values": dice.sample(ZONES, dice.randint(1, 3))},
        {"key": labels.INSTANCE_TYPE, "operator": "In", "values": dice.sample(["m5.large", "m5.xlarge"], 1)},
    ]
    obj = {"metadata": {"name": name}, "spec": {"template": {"spec": {"requirements": requirements}}}}
    return Launcher(obj, node_setup.of_class({}, None), providers.AWS, releases.NEWEST, Settings())


def template(dice: random.Random, app: str) -> Object:
    def term(keys: tuple[str, ...] = (labels.ZONE, labels.HOSTNAME)) -> Object:
        selected = app if dice.random() < 0.8 else dice.choice(APPS)
        return {"topologyKey": dice.choice(keys), "labelSelector": {"matchLabels": {"app": selected}}}

    requests = {"cpu": dice.choice(["100m", "900m", "1500m"])}
    spec: Object = {
        "containers": [{"name": "main", "image": "app", "resources": {"requests": requests}}],
        "nodeSelector": {labels.NODEPOOL: dice.choice(["one", "two"])},
    }
    if dice.random() < 0.7:
        more = {"minDomains": 3} if dice.random() < 0.2 else {}
        spread = {"maxSkew": dice.randint(1, 2), "whenUnsatisfiable": "DoNotSchedule", **more}
        spec["topologySpreadConstraints"] = [term((labels.ZONE,)) | spread]
    if dice.random() < 0.5:
        spec["affinity"] = {dice.choice(["podAntiAffinity", "podAntiAffinity", "podAffinity"]): {REQUIRED: [term()]}}
    return {"metadata": {"labels": {"app": app}}, "spec": spec}


def set_up(server: ApiServer, case: str, packing: Packing, templates: dict[str, Object]) -> Iterator[str]:
    """Yields the name of each pod that is left to kube-scheduler. A label keeps each case to its own nodes."""
    create(server, "/api/v1/namespaces", {"metadata": {"name": case}})

    def add(demand: Demand, name: str, node: str) -> None:
        written = templates[demand.name]
        spec = written["spec"] | {"nodeName": node, "nodeSelector": written["spec"]["nodeSelector"] | {"case": case}}
        create(
            server, f"/api/v1/namespaces/{case}/pods", {"metadata": written["metadata"] | {"name": name}, "spec": spec}
        )

    for node in packing.nodes:
        assert node.row is not None
        name = f"{case}-{node.number}"
        own = {"case": case, labels.HOSTNAME: name, labels.ZONE: node.zone, labels.NODEPOOL: node.pool.name}
        room = {"cpu": f"{node.pool.allocatable('cpu', node.row)}m", "pods": node.pool.allocatable("pods", node.row)}
        create(server, "/api/v1/nodes", {"metadata": {"name": name, "labels": own}, "status": {"capacity": room}})
        for index, demand in enumerate(node.pods.elements()):
            add(demand, f"{name}-{index}", name)
    for demand, count in packing.pending.items():
        for index in range(count):
            add(demand, f"{case}-{demand.name}-{index}", "")
            yield f"{case}-{demand.name}-{index}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dice, expected = random.Random(options.seed), []
    with api_server({"disable-admission-plugins": "ServiceAccount,TaintNodesByCondition"}) as server:
        for index in range(options.count):
            scheduler = Scheduler([pool(dice, "one"), pool(dice, "two")])
            templates = {app: template(dice, app) for app in APPS}
            demands = [Demand(app, pod_of(written), dice.randint(1, 6)) for app, written in templates.items()]
            alone, helped = (Packing(scheduler, demands, Zones(ZONES), binding=one) for one in list(Binding)[:2])
            is_helped = helped.pending != alone.pending
            for name, packing, binds in ((f"alone-{index}", alone, is_helped), (f"helped-{index}", helped, False)):
                if packing.pending and (packing is alone or is_helped):
                    expected.append((list(set_up(server, name, packing, templates)), binds, templates))
        with server.controller("kube-scheduler"):
            real = verdicts(server, "/api/v1/pods")
    differing = [(pods, binds, written) for pods, binds, written in expected if any(map(real.get, pods)) != binds]
    for pods, binds, written in differing[:5]:
        print(f"karplint says that {'one' if binds else 'none'} of {pods} is bound: {written}")
    bound = sum(binds for _, binds, _ in expected)
    print(f"{bound} bound, {len(expected) - bound} pending, {len(differing)} differ")
    raise SystemExit(bool(differing))


if __name__ == "__main__":
    main()
