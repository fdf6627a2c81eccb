"""The rules on what a fleet costs for nothing, where they must stay quiet and where they must not."""

import pytest
from live_exports import apart, m6i_pool
from support import application, controller, fired, node_class, pool, remote_chart, requirement, workload, write

ON_THE_POOL = {"karpenter.sh/nodepool": "general"}
LARGE_ONLY = m6i_pool(more=[requirement("karpenter.k8s.aws/instance-cpu", "In", "32")])


def fires(rule, objects):
    write({"all.yaml": [node_class(), *objects]})
    return rule in fired(f"--select={rule}")


@pytest.mark.parametrize(
    ("general", "replicas", "requests", "is_required", "expected"),
    [
        (LARGE_ONLY, 30, {"cpu": "1"}, True, True),
        (m6i_pool(), 30, {"cpu": "50m"}, False, True),
        (m6i_pool(), 30, {"cpu": "50m"}, True, False),
        (LARGE_ONLY, 3, {"cpu": "1"}, False, False),
        (LARGE_ONLY, 30, {"cpu": "1", "memory": "100Gi"}, False, False),
        (LARGE_ONLY, 30, None, False, False),
    ],
)
def test_idle_capacity(repo, general, replicas, requests, is_required, expected):
    api = workload(requests=requests, replicas=replicas, nodeSelector=ON_THE_POOL, affinity=apart("api", is_required))
    assert fires("fleet/idle-capacity", [general, api]) is expected


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([m6i_pool("default"), m6i_pool("gpu", families=["g5"])], True),
        ([m6i_pool("default", spec={"weight": 9}), m6i_pool("gpu", families=["g5"])], False),
        ([m6i_pool("gpu", families=["g5"]), workload(nodeSelector={"karpenter.sh/nodepool": "gpu"})], False),
        ([m6i_pool("default"), m6i_pool("mixed", families=["g5", "m6i"])], False),
    ],
)
def test_untainted_accelerator(repo, objects, expected):
    assert fires("nodepool/untainted-accelerator", objects) is expected


@pytest.mark.parametrize(
    ("schedule", "wait", "expected"),
    [
        ("*/10 * * * *", "11m", True),
        ("*/10 * * * *", "10m", False),
        ("*/10 9-17 * * *", "1h", False),
        ("@hourly", "2h", True),
        ("* * * * *", "Never", False),
        ("often", "1h", False),
    ],
)
def test_never_settles(repo, schedule, wait, expected):
    job = workload(kind="CronJob", nodeSelector=ON_THE_POOL)
    job["spec"]["schedule"] = schedule
    assert fires("consolidation/never-settles", [m6i_pool(consolidateAfter=wait), job]) is expected


@pytest.mark.parametrize(
    ("general", "gate", "expected"),
    [
        (m6i_pool(capacity="spot"), "true", True),
        (m6i_pool(capacity="spot"), "false", False),
        (m6i_pool(), "true", False),
        (m6i_pool(capacity="spot", consolidationPolicy="WhenEmpty"), "true", False),
    ],
)
def test_too_few_types(repo, general, gate, expected):
    install = controller("1.8.2", FEATURE_GATES=f"SpotToSpotConsolidation={gate}")
    assert fires("consolidation/too-few-types", [general, install]) is expected


HANDLER = "aws-node-termination-handler"


@pytest.mark.parametrize(
    ("chart", "values", "queue", "expected"),
    [
        (HANDLER, {}, "prod", True),
        (HANDLER, {}, "", False),
        (HANDLER, {"enableRebalanceDraining": True}, "", True),
        (HANDLER, {"enableRebalanceDraining": True, "nodeSelector": {"role": "system"}}, "prod", False),
        (HANDLER, {"enableSqsTerminationDraining": True}, "prod", False),
        (HANDLER, {"enableSqsTerminationDraining": True, "checkTagBeforeDraining": False}, "prod", True),
        ("cluster-autoscaler", {}, "", True),
        ("cluster-autoscaler", {"replicaCount": 0}, "", False),
    ],
)
def test_rival_controller(repo, chart, values, queue, expected):
    karpenter = application("karpenter", remote_chart("1.8.2", valuesObject={"settings": {"interruptionQueue": queue}}))
    rival = application("rival", remote_chart("0.27.0", chart, valuesObject=values) | {"repoURL": "charts.example.com"})
    assert fires("install/rival-controller", [pool(), karpenter, rival]) is expected
