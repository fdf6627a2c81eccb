"""`karplint nodes`, and what the running nodes add to `fit` and `plan`."""

import json

import pytest
from live_exports import PROTECTED, apart, blocking_budget, export, m6i_pool, node, pod
from support import controller, node_class, pool, requirement, run, workload, write

LARGE = 70.08
"""An m6i.large, for a month. Each size up costs twice as much."""


def answer(*arguments):
    result = run(*arguments, "--format=json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def bill(objects, *arguments):
    write({"live.yaml": objects})
    return answer("nodes", "--live=live.yaml", *arguments)


def savings(found):
    return {cause["text"]: (cause["saving"], len(cause["nodes"])) for cause in found["causes"] if cause["saving"]}


def three_nodes(**pod_fields):
    return [one for name in ("n1", "n2", "n3") for one in (*node(name), pod("web", name, "500m", **pod_fields))]


def test_the_bill_and_a_cause_with_its_line_in_git(repo):
    when_empty = m6i_pool(consolidationPolicy="WhenEmpty")
    write({"git/nodes.yaml": [when_empty, node_class()]})
    found = bill(export(when_empty, three_nodes()), "git")
    totals = [tuple(found[key].values()) for key in ("running", "settled", "repacked")]
    assert totals == [(3, 12 * LARGE), (3, 12 * LARGE), (1, LARGE)]
    assert savings(found) == {"NodePool general consolidates only when empty": (round(11 * LARGE, 2), 3)}
    [hindrance] = found["causes"][0]["hindrances"]
    assert "consolidationPolicy" in (repo / hindrance["file"]).read_text().splitlines()[hindrance["line"] - 1]


def test_a_workloads_line_is_that_of_its_annotation(repo):
    web = workload("web")
    web["spec"]["template"]["metadata"]["annotations"] = PROTECTED
    write({"git/all.yaml": [m6i_pool(), node_class(), web]})
    [hindrance] = bill(export(m6i_pool(), three_nodes(annotations=PROTECTED)), "git")["causes"][0]["hindrances"]
    assert "do-not-disrupt" in (repo / hindrance["file"]).read_text().splitlines()[hindrance["line"] - 1]


def test_a_node_with_two_obstacles_is_freed_only_by_lifting_both(repo):
    nodes = [*node("n1"), pod("web", "n1", annotations=PROTECTED), blocking_budget("web")]
    [(text, saving)] = savings(bill(export(m6i_pool(), nodes))).items()
    assert ("do-not-disrupt; and PodDisruptionBudget" in text, saving) == (True, (round(3 * LARGE, 2), 1))


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (
            export(
                m6i_pool(more=[requirement("karpenter.k8s.aws/instance-cpu", "In", "8")]),
                three_nodes(affinity=apart("web")),
            ),
            "preferences of Deployment shop/web",
        ),
        (
            export(
                m6i_pool(capacity="spot", families=["m6i", "m6a", "m5", "c6i", "c5"]),
                node("n1", "m6i.8xlarge", capacity="spot"),
                pod("web", "n1"),
            ),
            "spotToSpotConsolidation is off",
        ),
        (
            export(
                m6i_pool(capacity="spot"),
                node("n1", capacity="spot"),
                pod("web", "n1"),
                controller("1.13.0", FEATURE_GATES="SpotToSpotConsolidation=true"),
            ),
            "15 cheaper types",
        ),
        (
            export(
                m6i_pool(spec={"limits": {"cpu": "8"}}),
                node("n1"),
                pod("web", "n1"),
                node("n2"),
                pod("full", "n2", "7500m"),
            ),
            "limits of NodePool general",
        ),
        (export(m6i_pool(budgets=[{"nodes": "0"}]), three_nodes()), "never lets underutilized nodes go"),
    ],
)
def test_each_cause_that_karpenter_meets_only_by_trying(repo, objects, words):
    [text] = savings(bill(objects))
    assert words in text


def test_what_time_lifts_is_in_the_settled_bill(repo):
    at_noon = [{"nodes": "0", "schedule": "0 9 * * *", "duration": "8h"}]
    found = bill(export(m6i_pool(budgets=at_noon), three_nodes()))
    assert (found["settled"]["nodes"], found["nodes"][0]["reason"]) == (1, "budget")
    saved = found["running"]["price_per_month"] - found["settled"]["price_per_month"]
    assert sum(one["saving"] for one in found["causes"] if one["is_in_settled"]) == pytest.approx(saved)


def test_a_cron_job_that_keeps_coming_back_holds_its_node(repo):
    job = workload("sync", "CronJob")
    job["metadata"]["namespace"], job["spec"]["schedule"] = "shop", "*/2 * * * *"
    runs = [pod(f"sync-2900000{index}", "n1", owner="Job", status={"phase": "Succeeded"}) for index in range(3)]
    found = bill(export(m6i_pool(), node("n1", last_event="11:59"), job, runs))
    assert found["settled"]["nodes"] == 1
    assert "CronJob sync runs more often" in found["causes"][0]["text"]


def test_an_export_without_pods_is_not_taken_for_empty_nodes(repo):
    found = bill(export(m6i_pool(), node("n1")))
    assert (found["running"]["nodes"], found["settled"], found["nodes"][0]["action"]) == (1, None, None)
    assert any("has no Pod:" in line for line in found["unknown"])


def test_nodes_that_are_not_karpenters_take_pods_and_are_billed_apart(repo):
    [other, _] = node("system", of="")
    other["status"]["allocatable"] = {"cpu": "4", "pods": "20"}
    found = bill(export(m6i_pool(), other, node("n1"), pod("web", "n1")))
    assert [found[key]["nodes"] for key in ("running", "other_nodes", "settled")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("config", "price"), [("", 0.4 * LARGE), ("spot-share: 0.5", LARGE / 2), ("prices: prices.yaml", 7.3)]
)
def test_the_price_of_spot(repo, config, price):
    spot = m6i_pool(capacity="spot")
    write({".karplint.yaml": f"version: 1\n{config}\n", "prices.yaml": "spot: {m6i.large: 0.01}\n"})
    write({"git/all.yaml": [spot, node_class(), workload("web", requests={"cpu": "1"})]})
    found = bill(export(spot, node("n1", "m6i.large", capacity="spot"), pod("web", "n1")), "git")
    [fitted] = answer("fit", "git", "--live=live.yaml")["clusters"]
    prices = [one["price_per_month"] for one in (found["running"], fitted["running"], fitted["fleet"])]
    assert prices == [round(price, 2)] * 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((), "--live is needed"), (("--live=pools.yaml",), "holds no nodes"), (("--live=live.yaml", "--node=n11"), "n1")],
)
def test_bad_input_is_named(repo, arguments, words):
    write({"live.yaml": export(m6i_pool(), node("n1")), "pools.yaml": [m6i_pool()]})
    result = run("nodes", "live.yaml", *arguments)
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_a_name_stays_text(repo):
    write({"live.yaml": export(m6i_pool(), node("n1"), pod("\x1b[2J<b>", "n1", annotations=PROTECTED))})
    assert "\x1b" not in run("nodes", "--live=live.yaml").stdout
    assert "<b>" not in run("nodes", "--live=live.yaml", "--format=markdown").stdout


def test_each_suggestion_saves_what_it_says_once_it_is_made(repo):
    sizes = requirement("karpenter.k8s.aws/instance-cpu", "Gt", "15")
    general = m6i_pool(more=[sizes, requirement("kubernetes.io/arch", "In", "amd64")])
    agent = workload("agent", "DaemonSet", nodeSelector={"kubernetes.io/arch": "amd64"})
    others = [node_class(), agent, workload("web", requests={"cpu": "1"}, replicas=3)]
    write({"all.yaml": [general, *others]})
    [before] = answer("fit", "--suggest")["clusters"]
    by_kind = {one["kind"]: one for one in before["suggestions"]}
    assert by_kind.keys() == {"spot", "graviton", "more-families", "smaller-sizes"}
    assert (by_kind["graviton"]["daemon_sets"], by_kind["graviton"]["images"]) == (["DaemonSet agent"], ["app"])
    for one in by_kind.values():
        edited = json.loads(json.dumps(general))
        for key, _, new in zip(*[iter(one["diff"])] * 3, strict=True):
            [term] = [term for term in edited["spec"]["template"]["spec"]["requirements"] if key.endswith(term["key"])]
            term["values"] = json.loads(new.partition(": ")[2])
        write({"all.yaml": [edited, *others]})
        price = answer("fit")["clusters"][0]["fleet"]["price_per_month"]
        assert before["fleet"]["price_per_month"] - price == pytest.approx(one["saving"], abs=0.02)


def test_a_suggestion_for_running_nodes_names_those_that_it_replaces(repo):
    [first] = bill(export(m6i_pool(consolidateAfter="Never"), three_nodes()), "--suggest")["suggestions"]
    assert (first["kind"], first["nodes_replaced"], first["saving"]) == ("policy", ["n1", "n2", "n3"], 770.88)


def scaler(name, most):
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": name}, "maxReplicas": most}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": name}, "spec": spec}


def test_fit_at_the_maximum_names_each_limit(repo):
    small = m6i_pool("small", spec={"limits": {"cpu": "8", "memory": "999Gi"}})
    apps = [
        workload(name, requests={"cpu": "1"}, nodeSelector={"karpenter.sh/nodepool": name})
        for name in ("small", "general")
    ]
    write({"all.yaml": [m6i_pool(), small, node_class(), *apps, scaler("small", 50), scaler("general", 9)]})
    found = [tuple(one.values())[2:] for one in answer("fit", "--at=max")["clusters"][0]["ceilings"]]
    assert found == [
        (50, 7, "the limit of 8 cpu of NodePool small"),
        (9, 9, "the maximum of HorizontalPodAutoscaler general"),
    ]


def test_the_plan_shows_what_consolidation_saves_on_the_running_nodes(repo):
    write({"live.yaml": export(m6i_pool(consolidationPolicy="WhenEmpty"), three_nodes())})
    write({"git/all.yaml": [m6i_pool(), node_class()]})
    running = answer("plan", "git", "--live=live.yaml")["clusters"][0]["fleet"]["running"]
    assert [running[key]["nodes"] for key in ("now", "settled_before", "settled_after")] == [3, 3, 1]
    assert "-$771 a month, once consolidation has settled" in run("plan", "git", "--live=live.yaml").stdout


def test_a_running_pod_that_git_does_not_show_blocks_a_replacement(repo):
    write({"live.yaml": export(m6i_pool(), three_nodes(annotations=PROTECTED))})
    write({"git/all.yaml": [m6i_pool(), node_class(userData="new")]})
    [verdict] = answer("plan", "git", "--live=live.yaml")["clusters"][0]["pools"]
    assert verdict["blockers"] == ["the pods of Deployment shop/web have do-not-disrupt"]


@pytest.mark.parametrize(("twin", "is_named"), [([], True), (["arm64"], False)])
def test_the_plan_names_a_daemon_set_that_new_nodes_lack(repo, twin, is_named):
    agents = [
        workload(f"agent-{arch}", "DaemonSet", nodeSelector={"kubernetes.io/arch": arch}) for arch in ["amd64", *twin]
    ]
    both = pool(claim={"requirements": [requirement("kubernetes.io/arch", "In", "amd64", "arm64")]})
    write({"old/all.yaml": [pool(), node_class(), *agents], "new/all.yaml": [both, node_class(), *agents]})
    assert ("DaemonSet agent-amd64 ran on all" in run("plan", "new", "--base=old").stdout) is is_named


def test_packing_noise_is_kept_apart_from_a_changes_own_cost(repo):
    stays, goes = workload("big", requests={"cpu": "15"}), workload("small", requests={"cpu": "1"})
    write({"old/all.yaml": [m6i_pool(), node_class(), stays, goes], "new/all.yaml": [m6i_pool(), node_class(), stays]})
    fleet = answer("plan", "new", "--base=old")["clusters"][0]["fleet"]
    assert ([one["price_change"] for one in fleet["causes"]], fleet["packing_noise"]) == ([-LARGE], -7 * LARGE)
    assert "(-$70, and -$491 of packing noise)" in run("plan", "new", "--base=old").stdout
