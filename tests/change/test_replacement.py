"""What replaces nodes besides the drift hash, and what holds that up."""

import pytest
from change.states import planned
from support import budgets, controller, node_class, pool, requirement, workload, write

from karplint.kube.objects import merged

FAMILY, CATEGORY = (f"karpenter.k8s.aws/instance-{name}" for name in ("family", "category"))
PROTECTED = {"spec": {"template": {"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}}}}


def between(before, after, *args, **options):
    return planned({"a.yaml": before}, {"a.yaml": after}, *args, **options)


def requiring(*terms):
    return [pool(claim={"requirements": list(terms)}), node_class()]


def disrupted(policy, after):
    return [pool(disruption={"consolidationPolicy": policy, "consolidateAfter": after}), node_class()]


@pytest.mark.parametrize(
    ("before", "after", "action"),
    [
        (requiring(requirement(FAMILY, "In", "m5")), requiring(requirement(FAMILY, "In", "m6i")), "replaces-all"),
        (requiring(requirement(FAMILY, "In", "m5")), requiring(requirement(CATEGORY, "In", "c")), "replaces-all"),
        (requiring(requirement(FAMILY, "In", "m5", "c5")), requiring(requirement(CATEGORY, "In", "c")), "may-replace"),
        (disrupted("WhenEmpty", "1m"), disrupted("WhenEmptyOrUnderutilized", "1m"), "may-replace"),
        (disrupted("WhenEmptyOrUnderutilized", "Never"), disrupted("WhenEmptyOrUnderutilized", "1h"), "may-replace"),
        (disrupted("WhenEmptyOrUnderutilized", "1m"), disrupted("WhenEmpty", "1m"), "changed"),
        (disrupted("WhenEmptyOrUnderutilized", "1m"), disrupted("WhenEmptyOrUnderutilized", "1h"), "changed"),
        (disrupted("WhenEmpty", "1h"), disrupted("WhenEmpty", "1m"), "changed"),
        (disrupted("WhenEmpty", "Never"), disrupted("WhenEmptyOrUnderutilized", "Never"), "changed"),
        ([pool(), node_class(), node_class("spare")], [pool(), node_class("spare")], "changed"),
    ],
)
def test_an_edit(repo, before, after, action):
    assert between(before, after).actions == {"general": action}


def test_a_new_requirement_is_shown_in_words(repo):
    text = between(requiring(), requiring(requirement(FAMILY, "NotIn", "t2", "t3"))).text
    assert f"gains [{FAMILY} NotIn t2, t3]" in text


@pytest.mark.parametrize(
    ("images", "action"),
    [({}, "replaces-all"), ({"amiFamily": "AL2023", "amiSelectorTerms": [{"id": "ami-1"}]}, "unchanged")],
)
def test_a_new_kubernetes_version(repo, images, action):
    files = {"a.yaml": [pool(), node_class(**images)], ".karplint.yaml": 'kubernetes-version: "1.33"'}
    assert planned(files, files, "--kubernetes-version=1.34").actions == {"general": action}


@pytest.mark.parametrize(
    ("before", "after", "action"), [("false", "true", "may-replace"), ("true", "false", "unchanged")]
)
def test_the_drift_gate(repo, before, after, action):
    objects = [pool(version="v1beta1"), node_class(version="v1beta1")]
    states = ([*objects, controller("0.37.8", FEATURE_GATES=f"Drift={value}")] for value in (before, after))
    assert between(*states, version="").actions == {"general": action}


@pytest.mark.parametrize(("drifted", "verdict"), [(0, "changed"), (1, "replaces 1 of 2 nodes"), (2, "replaces all")])
def test_lifting_a_budget_releases_the_drifted_claims(repo, drifted, verdict):
    def claim(number):
        metadata = {"name": f"a{number}", "labels": {"karpenter.sh/nodepool": "general"}}
        status = {"conditions": [{"type": "Drifted", "status": str(number < drifted)}]}
        return {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": metadata, "status": status}

    before, after = ([pool(disruption=budgets({"nodes": nodes})), node_class()] for nodes in "01")
    write({"live.yaml": [*before, claim(0), claim(1)]})
    assert f"NodePool general: {verdict}" in between(before, after, "--live=live.yaml").text


@pytest.mark.parametrize(("selector", "is_named"), [({}, True), ({"kubernetes.io/arch": "arm64"}, False)])
def test_a_protected_daemon_blocks_only_the_pools_that_it_runs_on(repo, selector, is_named):
    daemon = merged(workload("agent", "DaemonSet", nodeSelector=selector), PROTECTED)
    text = between(*([pool(), node_class(role=role), daemon] for role in "ab")).text
    assert ("blocked: the pods of DaemonSet agent" in text) == is_named


@pytest.mark.parametrize(("limit", "is_named"), [(3, True), (4, False)])
def test_a_static_pool_needs_room(repo, limit, is_named):
    text = between(*([pool(replicas=3, limits={"nodes": limit}), node_class(role=role)] for role in "ab")).text
    assert ("blocked: limits.nodes" in text) == is_named


@pytest.mark.parametrize(
    ("old", "moves"),
    [
        (pool("old", weight=9), True),
        (pool("old", weight=9, node_class="missing"), False),
        (pool("old", weight=9, claim={"requirements": [requirement("kubernetes.io/os", "In", "windows")]}), False),
        (pool("old", weight=900), False),
    ],
)
def test_no_workload_moves_off_a_pool_that_could_not_run_it(repo, old, moves):
    rest = [pool(), node_class(), controller("1.14.1"), workload()]
    assert ("moves from old" in between([old, *rest], rest).text) == moves
