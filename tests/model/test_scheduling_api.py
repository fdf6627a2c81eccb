"""What the recordings do not cover: other releases, overlays and host ports. Each follows upstream's source."""

import pytest
from support import node_class, pool, requirement, workload

import karplint

TYPE = "node.kubernetes.io/instance-type"
TWO_SIZES = pool(claim={"requirements": [requirement(TYPE, "In", "m5.large", "m5.xlarge")]})
MI = 2**20


def overlay(name, capacity, *requirements, weight=1):
    spec = {"weight": weight, "requirements": list(requirements), "capacity": capacity}
    return {"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", "metadata": {"name": name}, "spec": spec}


def fitting(app, *more, version="1.13.0"):
    return karplint.schedule(app, [TWO_SIZES, node_class(), *more], version).instance_types


def test_al2023_drops_a1_from_1_11():
    arm = pool(claim={"requirements": [requirement(TYPE, "In", "a1.large", "m6g.large")]})
    names = [[found.name for found in karplint.instance_types(arm, node_class(), v)] for v in ("1.10.0", "1.11.0")]
    assert names == [["a1.large", "m6g.large"], ["m6g.large"]]


def test_soft_eviction_counts_until_1_8():
    soft = node_class(kubelet={"evictionSoft": {"memory.available": "600Mi"}})
    old, new = (karplint.instance_types(TWO_SIZES, soft, v)[0].allocatable["memory"] for v in ("1.8.0", "1.9.0"))
    assert new - old == 500 * MI


def test_daemons_count_for_each_type_from_1_14():
    daemon = workload("agent", kind="DaemonSet", nodeSelector={TYPE: "m5.xlarge"}, requests={"cpu": 1})
    app = workload(requests={"cpu": 1})
    assert fitting(app, daemon) == ["m5.xlarge"]
    assert fitting(app, daemon, version="1.14.0") == ["m5.large", "m5.xlarge"]


def test_the_heaviest_overlay_gives_a_resource():
    everywhere = overlay("a", {"example.com/fuse": 4})
    on_large = overlay("b", {"example.com/fuse": 1}, requirement(TYPE, "In", "m5.large"), weight=2)
    app = workload(requests={"example.com/fuse": 2})
    assert fitting(app) == []
    assert fitting(app, everywhere, on_large) == ["m5.xlarge"]
    assert fitting(app, overlay("c", {"example.com/fuse": 4}, requirement("team", "In", "ml"))) == []


def test_huge_pages_take_from_memory():
    app = workload(requests={"memory": "6Gi"})
    assert fitting(app) == ["m5.large", "m5.xlarge"]
    assert fitting(app, overlay("pages", {"hugepages-2Mi": "2Gi"})) == ["m5.xlarge"]


def test_a_daemon_has_the_host_port():
    app, daemon = workload(), workload("agent", kind="DaemonSet")
    for obj in (app, daemon):
        obj["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    placed = karplint.schedule(app, [TWO_SIZES, node_class(), daemon], "1.13.0")
    assert (placed.pool, placed.reasons) == (None, {"general": "it needs the host port 80, which a DaemonSet has"})


def test_static_pools_and_pools_without_a_class_take_no_part():
    placed = karplint.schedule(workload(), [pool(replicas=1), pool("lost", node_class="gone"), node_class()], "1.13.0")
    assert (placed.pool, sorted(placed.reasons)) == (None, ["general", "lost"])


@pytest.mark.parametrize(
    "call",
    [
        lambda: karplint.schedule(pool(), [], "1.13.0"),
        lambda: karplint.instance_types(node_class(), pool(), "1.13.0"),
        lambda: karplint.instance_types(pool(), node_class(), "1.13.0", {"reservedENI": 1}),
        lambda: karplint.instance_types(pool(), node_class(), "1.13.0", {"reservedENIs": "many"}),
    ],
)
def test_wrong_arguments_are_named(call):
    with pytest.raises(karplint.KarplintError):
        call()
