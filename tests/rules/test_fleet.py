"""Every replica: spread, affinity, volumes, and what the fleet costs."""

import json
from collections import Counter

import pytest
from support import findings, judge, node_class, pool, report, requirement, run, workload, write

import karplint
from karplint.capacity import planning

pytestmark = pytest.mark.usefixtures("repo")
SPREAD, VOLUMES, PENDING = "workload/cannot-spread", "workload/volume-zone", "workload/unschedulable"
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GENERAL = {"karpenter.sh/nodepool": "general"}
TAINT = {"taints": [{"key": "batch", "effect": "NoSchedule"}]}


def zonal(zones="", name="general", types=("m5.large",), claim=None, **spec):
    listed = [requirement("node.kubernetes.io/instance-type", "In", *types)]
    listed += [requirement(ZONE, "In", *zones)] if zones else []
    listed += [] if spec.pop("spot", False) else [requirement("karpenter.sh/capacity-type", "In", "on-demand")]
    return pool(name, claim={"requirements": listed, **(claim or {})}, **spec)


def term(key=ZONE, app="api", **more):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}, **more}


def spread(**more):
    return {"topologySpreadConstraints": [term(maxSkew=1, whenUnsatisfiable="DoNotSchedule") | more]}


def apart(key=ZONE, **more):
    return {"affinity": {"podAntiAffinity": {REQUIRED: [term(key, **more)]}}}


def app(replicas, cpu="1500m", name="api", **pod):
    return workload(name, replicas=replicas, requests={"cpu": cpu}, **{"nodeSelector": GENERAL, **pod})


def storage(name="disks", zones="", mode="WaitForFirstConsumer", provisioner="ebs.csi.aws.com"):
    allowed = (
        {"allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE, "values": list(zones)}]}]} if zones else {}
    )
    own = {"provisioner": provisioner, "volumeBindingMode": mode, **allowed}
    return {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}, **own}


def stateful(*classes, replicas=3, **pod):
    found = app(replicas, name="db", kind="StatefulSet", **pod)
    claims = [{"metadata": {"name": f"v{i}"}, "spec": {"storageClassName": name}} for i, name in enumerate(classes)]
    found["spec"]["volumeClaimTemplates"] = claims
    return found


def claim(name, **spec):
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


def mounts(*names):
    return {"volumes": [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names]}


def verdicts(*objects):
    return [(found["rule"], found["severity"]) for found in judge([node_class(), *objects], "1.13.0")]


def fleet(*objects, version="1.13.0", zones="abc"):
    return karplint.fleet([node_class(), *objects], version, zones and list(zones))


def fit(*args):
    result = run("fit", ".", "--karpenter-version", "1.13.0", "--format", "json", *args)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["clusters"][0]


def test_the_fleet_packs_pods_and_prices_the_nodes():
    found = fleet(zonal(), app(3, cpu="900m"))
    assert [(node.pool, node.type, node.zone, node.pods) for node in found.nodes] == [
        ("general", "m5.large", "a", {"api": 2}),
        ("general", "m5.large", "a", {"api": 1}),
    ]
    assert (found.pending, found.price_per_hour) == ({}, pytest.approx(2 * 0.096))


def test_a_limit_sends_the_rest_to_the_next_pool_or_leaves_them_pending():
    limited, free = zonal(weight=9, limits={"cpu": 4}), app(5, nodeSelector={})
    assert fleet(limited, free).pending == {"api": 3}
    assert Counter(node.pool for node in fleet(limited, zonal(name="rest"), free).nodes) == {"general": 2, "rest": 3}
    assert fleet(zonal(limits={"nodes": 1}), free).pending == {"api": 4}


def test_an_autoscaler_sets_the_replicas_and_static_nodes_are_used_first():
    scaler = {"kind": "HorizontalPodAutoscaler", "spec": {"scaleTargetRef": {"name": "api"}, "minReplicas": 3}}
    found = fleet(zonal(), zonal(name="fixed", replicas=2), app(9, nodeSelector={}), scaler)
    assert [(node.pool, node.pods) for node in found.nodes] == [("fixed", {"api": 1})] * 2 + [("general", {"api": 1})]


def test_host_ports_keep_replicas_apart():
    found = app(2, cpu="1m")
    found["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"hostPort": 80}]
    assert len(fleet(zonal(), found).nodes) == 2


def test_three_zones_are_assumed_and_a_text_is_no_list_of_them():
    assert fleet(zonal(), app(4, **apart()), zones=None).pending == {"api": 1}
    with pytest.raises(karplint.KarplintError, match="list of names"):
        karplint.fleet([], "1.13.0", "eu-west-1a")


@pytest.mark.parametrize(("version", "pending"), [("1.2.1", {"api": 2}), ("1.3.0", {})])
def test_the_taints_policy_counts_from_its_release(version, pending):
    pools = [zonal("ab"), zonal("c", "batch", claim=TAINT)]
    assert fleet(*pools, app(4, **spread(nodeTaintsPolicy="Honor")), version=version).pending == pending


@pytest.mark.parametrize(("version", "pending"), [("1.8.0", {}), ("1.9.0", {"db": 2})])
def test_the_zones_of_volumes_stop_narrowing_a_spread(version, pending):
    counted = spread(labelSelector={"matchLabels": {"app": "db"}})
    assert (
        fleet(zonal(), storage(zones="ab"), stateful("disks", replicas=4, **counted), version=version).pending
        == pending
    )


RAY = {"template": {"spec": {"containers": [{"resources": {"requests": {"cpu": "1500m"}}}], "nodeSelector": GENERAL}}}
SPARK = {"coreRequest": "1500m", "memory": "1g", "nodeSelector": GENERAL}
FLINK = {"resource": {"cpu": 1.5, "memory": "2048m"}}
OPERATORS = {
    "RayCluster": ("ray.io/v1", {"headGroupSpec": RAY, "workerGroupSpecs": [RAY | {"replicas": 1, "minReplicas": 2}]}),
    "SparkApplication": ("sparkoperator.k8s.io/v1beta2", {"driver": SPARK, "executor": SPARK | {"instances": 2}}),
    "FlinkDeployment": (
        "flink.apache.org/v1beta1",
        {
            "podTemplate": {"spec": {"nodeSelector": GENERAL}},
            "flinkConfiguration": {"taskmanager.numberOfTaskSlots": "2"},
            "job": {"parallelism": 3},
            **{"jobManager": FLINK, "taskManager": FLINK},
        },
    ),
}


@pytest.mark.parametrize("kind", OPERATORS)
def test_the_pods_of_operators_are_workloads(kind):
    api, spec = OPERATORS[kind]
    obj = {"apiVersion": api, "kind": kind, "metadata": {"name": "job"}, "spec": spec}
    assert [node.pods for node in fleet(zonal(), obj).nodes] == [{"job": 1}] * 3
    assert verdicts(zonal(), obj) == []
    assert verdicts(zonal(types=["m6g.medium"]), obj) == [(PENDING, "error")] * 2


def test_spark_counts_memory_as_the_jvm_does_and_adds_its_overhead():
    def spark(memory):
        spec = {"driver": {"memory": memory, "nodeSelector": GENERAL}}
        return {"apiVersion": OPERATORS["SparkApplication"][0], "kind": "SparkApplication", "spec": spec}

    assert [bool(fleet(zonal(), spark(memory)).nodes) for memory in ("6000m", "6600m")] == [True, False]


@pytest.mark.parametrize(
    ("objects", "severity", "says"),
    [
        ([zonal("ab"), app(3, **apart())], "error", "1 of the 3 replicas"),
        ([zonal("ab"), app(4, **spread(minDomains=3))], "error", "minDomains is 3"),
        ([zonal("ab"), zonal("c", "batch"), app(4, **spread(), **apart(HOST))], "error", "batch adds c"),
        # These would fit a running node that happened to be larger.
        ([zonal("ab"), zonal("c", "batch"), app(4, **spread())], "warning", "2 of the 4 replicas"),
        ([zonal("ab"), app(2, **apart()), app(1, name="twin", **apart())], "warning", "keeps them out of each zone"),
    ],
)
def test_replicas_that_cannot_spread(objects, severity, says):
    [found] = judge([node_class(), *objects], "1.13.0")
    assert (found["rule"], found["severity"]) == (SPREAD, severity)
    assert says in found["message"] or "twin" in found["message"]


def test_an_affinity_to_pods_on_another_pool():
    beside = {"affinity": {"podAffinity": {REQUIRED: [term(HOST, "cache")]}}}
    cache = app(1, "1m", "cache", nodeSelector={"karpenter.sh/nodepool": "batch"})
    assert verdicts(zonal(), zonal(name="batch"), cache, app(1, "1m", **beside)) == [(SPREAD, "warning")]
    assert verdicts(zonal(), app(1, "1m", "cache"), app(1, "1m", **beside)) == []
    # The pods that it selects may be anywhere.
    assert verdicts(zonal(), app(1, "1m", **beside)) == []
    assert verdicts(zonal(), zonal(name="batch"), app(1, "1m", "cache", nodeSelector={}), app(1, "1m", **beside)) == []


@pytest.mark.parametrize(
    "objects",
    [
        [zonal("abc"), app(3, **apart())],
        [zonal(), app(9, **apart())],
        [zonal("ab"), zonal(name="batch"), app(4, **spread(), **apart(HOST))],
        [zonal("ab"), zonal("c", "batch"), app(4, "100m", **spread())],
        [zonal("ab"), zonal("c", "batch", claim=TAINT), app(4, **spread(nodeTaintsPolicy="Honor"))],
        [zonal("ab"), zonal("c", "batch"), app(4, **spread(whenUnsatisfiable="ScheduleAnyway"))],
        [zonal("ab"), app(3, **apart(app="other"))],
        [zonal("ab"), app(3, **apart(namespaces=["elsewhere"]))],
        [zonal("ab"), app(3, nodeSelector={}, **apart())],
        [zonal("ab"), app("${REPLICAS}", **apart())],
        [zonal(["a", "${MORE}"]), app(3, **apart())],
        [zonal("ab"), app(3, **spread(topologyKey="topology.kubernetes.io/region"))],
        [zonal("ab", limits={"cpu": 100}), app(30, **spread(), **apart(HOST))],
    ],
)
def test_spread_is_not_reported_without_evidence(objects):
    assert SPREAD not in dict(verdicts(*objects))


def test_known_zones_settle_what_an_open_pool_offers():
    write({"all.yaml": [node_class(), zonal(), app(3, **apart())]})
    for zones, count in (("[a, b]", 1), ("[a, b, c]", 0)):
        write({".karplint.yaml": f"version: 1\nzones: {zones}\n"})
        assert [found["rule"] for found in findings(".")] == [SPREAD] * count


def test_the_zones_of_a_volume_count_for_its_pod():
    [found] = judge([node_class(), zonal("ab"), storage(zones="c"), stateful("disks")])
    assert (found["rule"], found["help"]) == (PENDING, "let the pool launch in the zone of the volumes")
    assert verdicts(zonal("ab"), storage(zones="bc"), stateful("disks")) == []
    assert verdicts(zonal("ab"), storage(zones=["${ZONE}"]), stateful("disks")) == []


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ([storage("one", mode="Immediate"), storage("two", mode="Immediate")], [(VOLUMES, "warning")]),
        ([storage("one", "a"), storage("two", "b")], [(VOLUMES, "error")]),
        ([storage("one", mode="Immediate"), storage("two", "a")], [(VOLUMES, "warning")]),
        ([storage("one", mode="Immediate"), storage("two")], []),
        ([storage("one", "a", "Immediate"), storage("two", "a", "Immediate")], []),
        ([storage("one", mode="Immediate"), storage("two", mode="Immediate", provisioner="efs.csi.aws.com")], []),
        ([storage("one", mode="Immediate")], []),
    ],
)
def test_volumes_that_can_be_in_two_zones(classes, expected):
    claims = [claim(name, storageClassName=name) for name in ("one", "two")]
    assert verdicts(zonal("ab"), *classes, *claims, app(1, **mounts("one", "two"))) == expected


def test_the_claims_of_one_replica_of_a_stateful_set_get_one_zone():
    assert verdicts(zonal("ab"), storage(mode="Immediate"), stateful("disks", "disks")) == []


def test_fit_ends_with_the_fleet_by_pool():
    write({"all.yaml": [node_class(), zonal(), app(2), app(1, name="nightly", kind="CronJob")]})
    found = fit()["fleet"]
    assert (found["nodes"], found["price_per_month"], found["is_upper_bound"]) == (2, 140.16, False)
    assert found["pools"][0] | {"name": "general", "nodes": 2, "cpu_use": 0.777} == found["pools"][0]
    assert found["notes"] == ["left out of the fleet, as they run to completion: CronJob nightly"]
    for format_name in ("text", "markdown"):
        assert "2 nodes, " in run("fit", ".", "--format", format_name).stdout
    write({"all.yaml": [node_class(), zonal()]})
    assert fit()["fleet"] is None


def overlay(name, weight, *requirements, **change):
    spec = {"weight": weight, "requirements": list(requirements), **change}
    return {"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", "metadata": {"name": name}, "spec": spec}


def test_overlays_change_the_price_and_so_the_choice():
    both, newer = zonal(types=("m5.large", "m7i.large")), requirement("karpenter.k8s.aws/instance-family", "In", "m7i")
    half, flat = overlay("half", 9, newer, priceAdjustment="-50%"), overlay("flat", 1, price="1.5")
    assert [(node.type, node.price_per_hour) for node in fleet(both, app(1), half, flat).nodes] == [
        ("m7i.large", 0.0504)
    ]
    assert fleet(both, app(1), flat).price_per_hour == 1.5
    assert fleet(both, app(1), overlay("fee", 1, priceAdjustment="+0.004")).price_per_hour == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("prices", "spot", "per_hour", "is_upper_bound", "says"),
    [
        ("on-demand: {m5.large: 0.2}", False, 0.2, False, "on demand, at the prices in prices.yaml,"),
        ("on-demand: {m5.large: '0.2'}", True, 0.08, False, "spot at 40% of on demand"),
        ("spot: {m5.large: 0.03}", True, 0.03, False, "spot where it is allowed"),
        ("spot: {m5.large: 0.03}", False, 0.096, False, "1 node at those of us-east-1"),
    ],
)
def test_the_users_own_prices(prices, spot, per_hour, is_upper_bound, says):
    write({"all.yaml": [node_class(), zonal(spot=spot), app(1)], "prices.yaml": "\ufeff" + prices + "\r\n"})
    write({".karplint.yaml": "version: 1\nprices: prices.yaml\n"})
    found = fit()["fleet"]
    assert (found["price_per_month"], found["is_upper_bound"]) == (pytest.approx(per_hour * 730), is_upper_bound)
    assert says in found["basis"]


@pytest.mark.parametrize("prices", ["\nspot: {m5.large: cheap}", "\nspots: {}", "\nspot: [", "spot:\n  m5.large: -1"])
def test_a_bad_file_of_prices_is_named_with_its_line(prices):
    write({"all.yaml": [node_class(), zonal(), app(1)], "prices.yaml": prices})
    write({".karplint.yaml": "version: 1\nprices: prices.yaml\n"})
    result = run("fit", ".")
    assert result.exit_code == 2
    assert "prices.yaml:2" in result.output


def plan(before, after, *args):
    write({"before/all.yaml": [node_class(), *before], "after/all.yaml": [node_class(), *after]})
    return run("plan", "after", "--base", "before", "--karpenter-version", "1.13.0", *args).stdout


def test_the_plan_names_what_changes_the_price():
    pools, other = [zonal(), zonal(name="gpu", types=["g5.xlarge"])], app(1, name="other")
    moved = app(2, nodeSelector={"karpenter.sh/nodepool": "gpu"})
    text = plan([*pools, other, app(2)], [*pools, other, moved])
    assert "+$594: Deployment api, from general to gpu" in text
    assert text.startswith("Updates Deployment api. +$594 a month. ")
    assert "fleet: 3 -> 2 nodes, $210 -> $804 a month (+$594)\n" in text
    assert "fleet" not in plan([*pools, other], [*pools, other])
    assert "fleet" not in plan(pools, pools[:1])


def test_what_is_no_longer_known_is_no_saving():
    other = app(1, name="other")
    text = plan([zonal(), other, app(5)], [zonal(), other, app("${N}")])
    assert "1 -> 1 node, $70 -> $70 a month" in text
    assert "not known: Deployment api" in text
    refused = zonal(weight="heavy")
    assert "fleet: not known" in plan([zonal(), other], [refused, other])


def test_the_plan_warns_of_volumes_in_a_zone_that_goes():
    rest = [storage(), stateful("disks")]
    assert "StatefulSet db loses c:" in plan([zonal("abc"), *rest], [zonal("ab"), *rest])
    assert "loses" not in plan([zonal("ab"), *rest], [zonal("abc"), *rest])


def test_past_the_limit_the_fleet_is_skipped_with_a_note(monkeypatch):
    write({"all.yaml": [node_class(), zonal("ab"), app(10**9, **apart())]})
    assert fit()["fleet"]["notes"] == ["the fleet was skipped: there are more than 200,000 pods"]
    assert [found["severity"] for found in report(".", "-v")["findings"] if found["rule"] == SPREAD] == ["info"]
    monkeypatch.setattr(planning, "MOST_TRIALS", 100)
    with pytest.raises(karplint.KarplintError, match="more than 100 trials"):
        fleet(zonal(), app(500))
