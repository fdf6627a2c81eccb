"""Nodes that never go, or come twice."""

import pytest
from support import (
    application,
    documents,
    fired,
    folder_source,
    judge,
    node_class,
    pod_budget,
    pool,
    remote_chart,
    requirement,
    run,
    verdict,
    workload,
    write,
)

from karplint.kube.objects import dig, merged, nested

KEY = "karpenter.sh/do-not-disrupt"
BLOCKED = [("disruption/blocked-by-pdb", "warning")]
INEFFECTIVE = [("disruption/ineffective-annotation", "warning")]
NO_STARTUP_TAINT = [("nodepool/missing-startup-taint", "warning")]
CILIUM_TAINT = {"key": "node.cilium.io/agent-not-ready", "value": "true", "effect": "NoExecute"}


def autoscaler(least):
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "api"}, "minReplicas": least}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "api"},
        "spec": spec,
    }


@pytest.mark.parametrize(
    ("replicas", "spec", "is_blocked"),
    [
        (1, {"minAvailable": 1}, True),
        (2, {"minAvailable": 1}, False),
        (3, {"minAvailable": "70%"}, True),
        (4, {"minAvailable": "70%"}, False),
        (1, {"maxUnavailable": "10%"}, False),
        (9, {"maxUnavailable": 0}, True),
        (9, {}, True),
        (0, {"minAvailable": 1}, False),
        ("${REPLICAS}", {"minAvailable": 1}, False),
        (1, {"minAvailable": "${LEAST}"}, False),
        (1, {"minAvailable": 1, "selector": {}}, True),
        (1, {"minAvailable": 1, "selector": {"matchLabels": "${LABELS}"}}, False),
        (1, {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}}, False),
        (1, {"minAvailable": 1, "selector": {"matchExpressions": [requirement("app", "Exists")]}}, True),
    ],
)
def test_a_budget(replicas, spec, is_blocked):
    assert verdict([pool(), workload(replicas=replicas), pod_budget(**spec)]) == BLOCKED * is_blocked


def test_the_autoscalers_minimum_counts():
    objects = [pool(), workload(replicas=5), pod_budget(minAvailable=2)]
    assert verdict([*objects, autoscaler(2)]) == BLOCKED
    assert verdict([*objects, autoscaler(3)]) == []


def test_a_budget_counts_the_pods_of_all_its_workloads():
    both = pod_budget(minAvailable=1, selector={"matchExpressions": [requirement("app", "In", "api", "web")]})
    assert verdict([pool(), workload(), both]) == BLOCKED
    assert verdict([pool(), workload(), workload("web"), both]) == []


def test_two_budgets_for_one_pod():
    objects = [pool(), workload(replicas=3), pod_budget(maxUnavailable=1)]
    (finding,) = judge([*objects, pod_budget("all", {}, maxUnavailable=1)])
    assert "two budgets" in finding["message"]
    elsewhere = merged(pod_budget("all", {}, maxUnavailable=1), {"metadata": {"namespace": "other"}})
    assert judge([*objects, elsewhere]) == []


@pytest.mark.parametrize(
    "objects",
    [
        [workload()],
        [pool(claim={"taints": [{"key": "gpu", "effect": "NoSchedule"}]}), workload()],
        [pool(), workload(nodeSelector={"eks.amazonaws.com/nodegroup": "system"})],
        [pool(), workload(tolerations=[{"operator": "Exists"}])],
        [pool(), workload(kind="Job")],
    ],
)
def test_a_budget_that_holds_no_node_of_a_pool(objects):
    assert verdict([*objects, pod_budget(minAvailable=1)]) == []


def marked(obj, place, value="true"):
    return merged(obj, nested([*place.split("."), KEY], value))


ON_PODS = "spec.template.metadata.annotations"


@pytest.mark.parametrize(
    ("obj", "version", "is_ignored"),
    [
        (marked(workload(), "metadata.annotations"), "1.13.0", True),
        (marked(workload(), "metadata.annotations", "false"), "1.13.0", False),
        (marked(workload(), "spec.template.metadata.labels"), "1.13.0", True),
        (marked(marked(workload(), "metadata.annotations"), ON_PODS), "1.13.0", False),
        (marked(workload(kind="CronJob"), "spec.jobTemplate.metadata.annotations"), "1.13.0", True),
        (marked(workload(kind="Pod"), "metadata.annotations"), "1.13.0", False),
        (marked(workload(kind="Pod"), "metadata.labels"), "1.13.0", True),
        (marked(workload(), ON_PODS, "True"), "1.13.0", True),
        (marked(workload(), ON_PODS, True), "1.13.0", True),
        (marked(workload(), ON_PODS, "${KEEP}"), "1.13.0", False),
        (marked(workload(), ON_PODS, "30m"), "1.11.3", True),
        (marked(workload(), ON_PODS, "30m"), "1.12.0", False),
        (marked(workload(), ON_PODS, "2d"), "1.12.0", True),
        (marked(pool(), "metadata.annotations"), "1.13.0", True),
        (marked(pool(), ON_PODS), "1.13.0", False),
        (marked(pool(), ON_PODS, "30m"), "1.13.0", True),
    ],
)
def test_do_not_disrupt(obj, version, is_ignored):
    assert verdict([obj], version) == INEFFECTIVE * is_ignored


def test_the_fix_moves_the_annotation(repo):
    write({"api.yaml": marked(workload(), "metadata.annotations")})
    assert run("check", "--fix", "--unsafe-fixes").exit_code == 0
    assert documents("api.yaml") == [marked(workload(), ON_PODS)]


def cilium(**data):
    data = {"set-cilium-node-taints": "true"} | data
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cilium-config"}, "data": data}


@pytest.mark.parametrize(
    ("objects", "is_missing"),
    [
        ([cilium(), pool()], True),
        ([cilium(**{"set-cilium-node-taints": "false"}), pool()], False),
        ([cilium(), pool(claim={"startupTaints": [CILIUM_TAINT]})], False),
        ([cilium(**{"agent-not-ready-taint-key": "other"}), pool(claim={"startupTaints": [CILIUM_TAINT]})], True),
        ([cilium(), pool(), node_class(amiSelectorTerms=[{"alias": "windows2022@latest"}])], False),
        ([cilium(), pool(), workload("cilium", "DaemonSet", nodeSelector={"cni": "cilium"})], False),
        ([cilium(), pool(labels={"cni": "x"}), workload("cilium", "DaemonSet", nodeSelector={"cni": "x"})], True),
    ],
)
def test_ciliums_taint(objects, is_missing):
    assert verdict(objects, "1.13.0") == NO_STARTUP_TAINT * is_missing


def test_ciliums_chart_and_the_fix(repo):
    chart = remote_chart("1.18.3", "cilium", valuesObject={"operator": {"setNodeTaints": True}})
    apps = [application("cilium", chart), application("pools", folder_source("pools"))]
    write({"apps.yaml": apps, "pools/general.yaml": [pool(), node_class()]})
    assert fired() == ["nodepool/missing-startup-taint"]
    assert run("check", "--fix", "--unsafe-fixes").exit_code == 0
    assert dig(documents("pools/general.yaml"), 0, "spec", "template", "spec", "startupTaints") == [CILIUM_TAINT]
