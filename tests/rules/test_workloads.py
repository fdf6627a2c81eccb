"""Rules on whether workloads get a node, and `karplint fit`."""

import json
import re

import pytest
from support import (
    application,
    controller,
    findings,
    fired,
    folder_source,
    judge,
    node_class,
    pool,
    remote_chart,
    requirement,
    run,
    verdict,
    workload,
    write,
)

PENDING, STRANDED = "workload/unschedulable", "workload/stranded"
GENERAL = {"karpenter.sh/nodepool": "general"}
TAINT = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}
TAINTED = pool(claim={"taints": [TAINT]}, labels={"team": "data"})
SMALL = pool(claim={"requirements": [requirement("node.kubernetes.io/instance-type", "In", "m5.large")]})
AUTO_MODE = {"nodeClassRef": {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "default"}}


def affinity(*terms, preferred=()):
    required = {"nodeSelectorTerms": [{"matchExpressions": [requirement(*term)]} for term in terms]}
    soft = [{"weight": 1, "preference": {"matchExpressions": [requirement(*term)]}} for term in preferred]
    return {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": required,
            "preferredDuringSchedulingIgnoredDuringExecution": soft,
        }
    }


def named(kind, name, api="v1", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "Job", "CronJob", "Pod", "Rollout", "ScaledJob"])
def test_every_kind_with_a_pod_template(kind):
    [finding] = judge([TAINTED, node_class(), workload(kind=kind, nodeSelector=GENERAL)])
    assert (finding["rule"], finding["severity"], finding["kind"]) == (PENDING, "error", kind)
    assert finding["help"] == "add the toleration {key: dedicated, value: 'batch', effect: NoSchedule} to the pod"


@pytest.mark.parametrize(
    ("spec", "severity"),
    [
        ({}, None),
        ({"nodeSelector": {"kubernetes.io/arch": "amd64"}}, None),
        ({"nodeSelector": {"team": "web"}}, None),
        ({"nodeSelector": {"karpenter.sh/controller": "true"}}, None),
        ({"nodeSelector": {"team": "data"}}, "warning"),
        ({"nodeSelector": {"karpenter.sh/capacity-type": "spot"}}, "error"),
        ({"nodeSelector": {"karpenter.sh/nodePool": "general"}}, "error"),
        ({"affinity": affinity(("karpenter.sh/nodepool", "Exists"))}, "error"),
        ({"affinity": affinity(("karpenter.sh/nodepool", "Exists"), ("role", "In", "system"))}, None),
        ({"affinity": affinity(("karpenter.sh/nodepool", "DoesNotExist"))}, None),
        ({"affinity": affinity(("team", "In", "data", "system"))}, None),
        ({"nodeSelector": GENERAL, "nodeName": "ip-1"}, None),
        ({"nodeSelector": GENERAL, "tolerations": "${TOLERATIONS}"}, None),
        ({"nodeSelector": {"karpenter.sh/nodepool": "{{ pool }}"}}, None),
        ({"nodeSelector": GENERAL, "runtimeClassName": "elsewhere"}, None),
        ({"nodeSelector": GENERAL, "replicas": 0}, None),
        ({"nodeSelector": GENERAL, "kind": "DaemonSet"}, None),
    ],
)
def test_only_evidence_that_it_is_meant_for_karpenter_counts(spec, severity):
    found = verdict([controller("1.13.0"), TAINTED, node_class(), workload(**spec)])
    assert found == ([(PENDING, severity)] if severity else [])


@pytest.mark.parametrize(
    "more",
    [
        pool("other", labels={"${KEY}": "x"}),
        pool("other", labels={"team": "${TEAM}"}),
        pool("other", labels={"team": "data"}, replicas=2),
        pool("other", claim={"requirements": "${REQUIREMENTS}"}),
        named("ClusterPolicy", "add", "kyverno.io/v1", spec={"rules": [{"mutate": {"tolerations": []}}]}),
    ],
)
def test_something_else_may_give_it_a_node(more):
    assert verdict([TAINTED, node_class(), more, workload(nodeSelector={"team": "data"})]) == []


def test_a_pool_that_may_be_unread_or_elsewhere(repo):
    write(
        {
            "prod/nodes.yaml": [pool(), node_class()],
            "prod/app.yaml": workload(nodeSelector={"karpenter.sh/nodepool": "gpu"}),
        }
    )
    write({"dev/nodes.yaml": [pool(), pool("gpu"), node_class()]})
    assert fired() == [PENDING]
    write({"prod/gpu.yaml": "kind: NodePool\nmetadata: {name: gpu\n"})
    assert fired() == ["input/syntax"]
    (repo / "prod/gpu.yaml").unlink()
    write({"shared/nodes.yaml": [pool("gpu"), node_class()]})
    assert fired() == []


def test_a_pool_that_is_only_in_the_cluster(repo):
    write({"a/all.yaml": [pool(), node_class(), workload(nodeSelector={"karpenter.sh/nodepool": "gpu"})]})
    write({"live.yaml": [pool("gpu"), node_class()]})
    assert (fired("a"), fired("a", "--live=live.yaml")) == ([PENDING], [])


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("other-nodes: []", ["api", "tool"]),
        ("other-nodes: [{labels: {role: system}}]", []),
        ("other-nodes: [{labels: {role: system}, taints: [{key: system, effect: NoSchedule}]}]", ["api"]),
        ("other-nodes: [{labels: {role: ingress}}]", ["tool"]),
        ("other-nodes: [{}]\nclusters: {prod: {paths: ['*'], other-nodes: []}}", ["api", "tool"]),
    ],
)
def test_other_nodes(repo, config, expected):
    selector = {"role": "system", "kubernetes.io/os": "linux"}
    tool = workload("tool", nodeSelector=selector, tolerations=[{"key": "system", "operator": "Exists"}])
    write({".karplint.yaml": config, "all.yaml": [controller("1.13.0"), TAINTED, node_class(), workload(), tool]})
    assert [(finding["rule"], finding["name"]) for finding in findings()] == [(PENDING, name) for name in expected]


@pytest.mark.parametrize(
    ("requests", "severity", "said"),
    [
        ({"memory": "7Gi"}, "warning", "it needs 7Gi; the largest, m5.large, has 6.7Gi"),
        ({"memory": "8Gi"}, "error", "it needs 8Gi; the largest, m5.large, has 6.7Gi"),
        ({"cpu": 2, "memory": "7Gi"}, "error", "it needs 2 cpu; the largest, m5.large, has 1.93"),
        ({"ephemeral-storage": "30Gi"}, "error", "it needs 30Gi ephemeral-storage; the largest, m5.large, has 17Gi"),
        ({"nvidia.com/gpu": 1}, "error", "it needs 1 nvidia.com/gpu; none of the pool's types has any"),
    ],
)
def test_the_one_thing_in_the_way_has_numbers(requests, severity, said):
    [finding] = judge([SMALL, node_class(), workload(nodeSelector=GENERAL, requests=requests)])
    assert (finding["severity"], finding["message"].partition("on general, ")[2]) == (severity, said)
    assert finding["path"] == f"spec.template.spec.containers[0].resources.requests.{next(iter(requests))}"


def test_the_nearest_pool_is_named():
    pools = [
        pool("a", labels={"team": "web"}, weight=9),
        TAINTED,
        pool("z", labels={"team": "ml"}, claim={"taints": [TAINT]}),
    ]
    [finding] = judge([*pools, node_class(), workload(nodeSelector={"team": "data"})])
    assert (
        "on general, the nearest pool, it does not tolerate the taint dedicated=batch:NoSchedule" in finding["message"]
    )


def test_the_settings_come_from_the_install(repo):
    hungry = workload(nodeSelector=GENERAL, requests={"memory": "7Gi"})
    assert verdict([controller("1.13.0", VM_MEMORY_OVERHEAD_PERCENT="0.03"), SMALL, node_class(), hungry]) == []
    write({"nodes/all.yaml": [SMALL, node_class(), hungry], "nodes.yaml": application("nodes", folder_source("nodes"))})
    for overhead, expected in ((0.075, [PENDING]), (0.03, [])):
        values = {"settings": {"clusterName": "prod", "vmMemoryOverheadPercent": overhead}}
        write({"karpenter.yaml": application("karpenter", remote_chart("1.13.0", valuesObject=values))})
        assert fired() == expected


def test_a_v1beta1_pool_brings_its_own_kubelet_settings():
    small = SMALL["spec"]["template"]["spec"]["requirements"]
    reserving = pool(version="v1beta1", claim={"requirements": small, "kubelet": {"systemReserved": {"cpu": "1"}}})
    objects = [reserving, node_class(version="v1beta1"), workload(nodeSelector=GENERAL, requests={"cpu": 1})]
    assert "the largest, m5.large, has 0.93" in judge(objects, "0.37.0")[0]["message"]


def test_the_toleration_that_eks_adds_for_a_device():
    gpus = pool(claim={"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]})
    objects = [gpus, node_class(), workload(nodeSelector=GENERAL, requests={"nvidia.com/gpu": 1})]
    account = named("ServiceAccount", "app")
    account["metadata"]["annotations"] = {"eks.amazonaws.com/role-arn": "arn:aws:iam::1:role/app"}
    assert (verdict(objects), verdict([*objects, account])) == ([(PENDING, "warning")], [])


def test_auto_mode_has_the_same_selectors_and_taints():
    auto = pool(claim=AUTO_MODE | {"taints": [TAINT]})

    def rules(selector, **more):
        return [rule for rule, _ in verdict([auto, workload(nodeSelector=selector, **more)])]

    assert rules(GENERAL) == rules({"karpenter.sh/capacity-type": "spot"}) == [PENDING]
    assert (
        rules({"karpenter.sh/nodepool": "general-purpose"}) == rules({"eks.amazonaws.com/compute-type": "auto"}) == []
    )
    assert rules(GENERAL, tolerations=[TAINT], requests={"cpu": 9000}) == [PENDING]
    assert rules({"karpenter.k8s.aws/instance-family": "m5"}, tolerations=[TAINT]) == [PENDING]


def test_karpenter_gives_up_a_required_term_before_a_preference():
    terms = affinity(("kubernetes.io/arch", "In", "amd64"), ("team", "In", "gone"), preferred=[("tier", "In", "1")])
    [finding] = judge([pool(), node_class(), workload(nodeSelector=GENERAL, affinity=terms)])
    assert "only an earlier term of its node affinity fits" in finding["message"]


def test_limits_below_what_only_this_pool_can_take():
    app = workload(nodeSelector={"karpenter.sh/capacity-type": "spot"}, requests={"cpu": 2}, replicas=6)
    limited = [pool(limits={"cpu": "10"}), node_class(), app]
    [finding] = judge(limited)
    assert (finding["rule"], finding["severity"]) == ("nodepool/limit-too-low", "warning")
    assert finding["message"].endswith("is limited to 10 cpu, and the pods that only it can take request 12")
    assert verdict([*limited, pool("spare")]) == []
    target = {"kind": "Deployment", "name": "api"}
    scaler = named(
        "HorizontalPodAutoscaler", "api", "autoscaling/v2", spec={"scaleTargetRef": target, "minReplicas": 2}
    )
    assert verdict([*limited, scaler]) == []


@pytest.mark.parametrize("after", [[TAINTED], [pool(labels={"team": "web"})], [pool("other")], []])
def test_a_change_to_the_pool_alone_strands_a_workload(repo, after):
    app = workload(nodeSelector={"team": "data"})
    write({"nodes.yaml": [pool(labels={"team": "data"}), node_class()], "app.yaml": app}, "before")
    write({"nodes.yaml": [*after, node_class()], "app.yaml": app}, "after")
    for path in ("after", "after/nodes.yaml"):
        found = [(f["rule"], f["file"]) for f in findings(path, "--base=before") if f["rule"].startswith("workload")]
        assert found == [(STRANDED, "after/app.yaml")]


def test_what_never_had_a_pool_is_not_stranded(repo):
    for state in ("before", "after"):
        write({"all.yaml": [TAINTED, node_class(), workload(nodeSelector=GENERAL)]}, state)
    assert fired("after", "--base=before") == [PENDING]


def test_the_plan_tells_of_types_and_workloads(repo):
    def state(*families, **claim):
        listing = {"requirements": [requirement("karpenter.k8s.aws/instance-family", "In", *families)]}
        apps = [workload("free"), workload("pinned", nodeSelector=GENERAL)]
        return {"all.yaml": [pool(claim=listing | claim, weight=5), pool("spare"), node_class(), *apps]}

    write(state("m5", "t2"), "before")
    write(state("m5", "t3", "t3a", taints=[TAINT]), "after")
    [cluster] = json.loads(run("plan", "after", "--base=before", "--format=json").stdout)["clusters"]
    types = cluster["pools"][0]["instance_types"]
    assert (types["before"], types["after"], len(types["added"]), len(types["removed"])) == (16, 23, 14, 7)
    moves = [(move["workload"], move["after"], move["stranded"]) for move in cluster["workloads"]]
    assert moves == [("Deployment pinned", None, True), ("Deployment free", "spare", False)]
    for format_name in ("text", "markdown"):
        shown = run("plan", "after", "--base=before", "--format", format_name).stdout
        assert "Deployment free moves from general to spare" in shown
        assert "1 workload is stranded" in shown


def test_fit(repo):
    apps = [workload(requests={"memory": "2Gi"}), workload("huge|one", requests={"cpu": 64})]
    write({"all.yaml": [SMALL, pool("auto", claim=AUTO_MODE | {"taints": [TAINT]}), node_class(), *apps]})
    text = run("fit").stdout
    assert "NodePool general: 1 instance type; 2 CPUs, 8Gi; cheapest m5.large at $0.0960" in text
    assert "Deployment api: pool general, 1 type; cheapest m5.large at $0.0960" in text
    assert re.search("NodePool auto: [0-9]+ instance types; 2 to", text)
    assert "us-east-1, July 2026" in text
    detail = run("fit", "--workload=api").stdout
    assert "not on auto: it does not tolerate the taint dedicated=batch:NoSchedule" in detail
    assert "m5.large  $0.0960  1.93  6.7Gi   17Gi     29" in detail
    assert "| Deployment huge\\|one |" in run("fit", "--format=markdown").stdout
    [cluster] = json.loads(run("fit", "--pool=general", "--format=json").stdout)["clusters"]
    assert [found["name"] for found in (*cluster["pools"], *cluster["workloads"])] == ["general", "api"]
    missing = run("fit", "--pool=genral")
    assert (missing.exit_code, "did you mean general?" in missing.stderr) == (2, True)
