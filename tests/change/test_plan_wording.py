"""What a reviewer reads: the words of the plan, the steps of an upgrade, and both in one report."""

import json

import pytest
from support import (
    application,
    budgets,
    commit,
    controller,
    findings,
    fired,
    node_class,
    pod_budget,
    pool,
    remote_chart,
    report,
    requirement,
    run,
    workload,
    write,
)

FAMILY = "karpenter.k8s.aws/instance-family"
DO_NOT_DISRUPT = {"karpenter.sh/do-not-disrupt": "true"}


def plan_text(before, after, version="1.14.1", *args):
    write({"before/a.yaml": before, "after/a.yaml": after})
    return run("plan", "after", "--base=before", f"--karpenter-version={version}", *args).stdout


def planned(before, after, version="1.14.1"):
    [cluster] = json.loads(plan_text(before, after, version, "--format=json"))["clusters"]
    return {verdict["name"]: verdict for verdict in cluster["pools"]}


def test_a_list_shows_what_it_gains_and_loses(repo):
    def families(*names):
        return pool(claim={"requirements": [requirement("a", "Exists"), requirement(FAMILY, "In", *names)]})

    assert f"the requirement {FAMILY} gains c7i and loses m5;" in plan_text(
        families("m5", "m6i"), families("m6i", "c7i")
    )
    tainted = pool(claim={"taints": [{"key": "a", "effect": "NoSchedule"}]})
    assert "spec.template.spec.taints gains {" in plan_text(pool(), tainted)


def test_equal_clusters_are_merged_and_unchanged_pools_counted(repo):
    def clusters(**labels):
        for name, team in labels.items():
            write({f"clusters/{name}/a.yaml": [pool(labels={"team": team}), pool("b"), pool("c"), node_class()]})

    clusters(eu="a", us="a", lab="a")
    commit()
    clusters(eu="b", us="b", lab="c")
    for format_name in ("text", "markdown"):
        text = run("plan", "--base=HEAD", f"--format={format_name}").stdout
        assert "lusters clusters/eu, clusters/us (" in text
        assert "(clusters/eu/a.yaml:9, clusters/us/a.yaml:9)" in text
        assert (text.count("replaces all nodes"), text.count("unchanged")) == (2, 1)
        assert "6 pools are unchanged" in text
    assert len(json.loads(run("plan", "--base=HEAD", "--format=json").stdout)["clusters"]) == 3


def test_the_pace_where_budgets_do_not_count(repo):
    assert planned(pool(replicas=3), pool(replicas=1))["general"]["pace"] == [
        "the surplus nodes go at once: budgets do not slow that"
    ]
    old, new = pool(version="v1beta1"), pool(version="v1beta1", labels={"a": "b"})
    assert planned(old, new, "0.33.5")["general"]["pace"] == ["one node at a time: Karpenter 0.33.5 has no budgets"]
    assert planned(old, new, "0.34.0")["general"]["pace"] == ["at most 10% at a time, at any time"]


def test_what_blocks_a_replacement_is_named(repo):
    protected = workload("db", nodeSelector={"karpenter.sh/nodepool": "db"})
    protected["spec"]["template"]["metadata"]["annotations"] = DO_NOT_DISRUPT
    api = workload(replicas=2, nodeSelector={"karpenter.sh/nodepool": "general"})
    pinned = pool("pinned")
    pinned["spec"]["template"]["metadata"] = {"annotations": DO_NOT_DISRUPT}
    pools = [pool(), pool("db", claim={"terminationGracePeriod": "1h"}), pinned, pool("free")]
    objects = [*pools, protected, api, pod_budget(minAvailable=2)]
    result = planned([*objects, node_class()], [*objects, node_class(tags={"a": "b"})])
    assert {name: verdict["blockers"] for name, verdict in result.items()} == {
        "general": ["PodDisruptionBudget api allows no eviction of Deployment api"],
        "db": ["the pods of Deployment db have do-not-disrupt, until the terminationGracePeriod of 1h ends"],
        "pinned": ["its nodes have the annotation karpenter.sh/do-not-disrupt"],
        "free": [],
    }
    assert planned([*objects, node_class()], [*objects, node_class()])["general"]["blockers"] == []


def freeze(duration):
    return {"nodes": "0", "schedule": "0 9 * * mon-fri", "duration": duration}


TENTH = {"nodes": "10%"}


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ([TENTH], [{"nodes": "50%"}], "Drifted, Empty or Underutilized"),
        ([{"nodes": "50%"}], [TENTH], None),
        ([TENTH], [TENTH | {"reasons": ["Empty", "Underutilized"]}], "Drifted"),
        ([TENTH], [{"nodes": "5"}], "Underutilized, in a pool of 10 nodes"),
        ([TENTH, freeze("8h")], [TENTH], "Underutilized"),
        ([TENTH, freeze("8h")], [TENTH, freeze("7h")], "Underutilized"),
        ([TENTH, freeze("8h")], [TENTH, freeze("9h")], None),
        ([TENTH], [TENTH | {"schedule": "@daily", "duration": "24h"}], None),
    ],
)
def test_a_loosened_budget_is_pointed_out(repo, before, after, words):
    old, new = ([pool(disruption=budgets(*listed)), node_class()] for listed in (before, after))
    notes = planned(old, new)["general"]["notes"]
    assert [note.startswith("the budgets are loosened") and note.endswith(words) for note in notes] == [True] * bool(
        words
    )


def installed(version):
    return [
        application("karpenter", remote_chart(version, skipCrds=True)),
        application("crds", remote_chart(version, "karpenter-crd")),
    ]


def steps(*args):
    found = [finding for finding in report(*args)["findings"] if finding["rule"] == "upgrade/steps"]
    return " ".join(note for finding in found for note in finding["notes"])


def test_an_upgrade_lists_the_steps_between_its_releases(repo):
    write({"a.yaml": installed("1.6.3")})
    commit()
    write({"a.yaml": installed("1.11.3")})
    listed = steps("--base=HEAD")
    assert ("iam:ListInstanceProfiles" in listed, "ec2:DescribePlacementGroups" in listed) == (True, True)
    assert ("ReservedCapacity" in listed, "DescribeInstanceStatus" in listed) == (False, False)
    assert (fired("--base=HEAD"), steps()) == ([], "")


def test_a_newer_release_on_the_command_line_previews_the_upgrade(repo):
    write({"a.yaml": installed("0.37.8")})
    assert fired("--karpenter-version=1.0.14") == []
    assert "v1 controller policy" in steps("--karpenter-version=1.0.14")
    assert fired("--karpenter-version=1.8.2") == ["upgrade/unsafe-path"]
    assert steps("--karpenter-version=0.37.8") == ""


def test_with_a_base_the_reports_for_people_end_with_the_plan(repo):
    write({"a.yaml": [pool(), pool("batch"), node_class()]})
    commit()
    write({"a.yaml": [pool(labels={"a": "b"}), node_class()]})
    full = run("check", "--base=HEAD", "--summary=summary.md").stdout
    assert "drift/pool-deleted" in full
    assert full.endswith(run("plan", "--base=HEAD").stdout.partition("\n")[2])
    markdown = run("check", "--base=HEAD", "--format=markdown").stdout
    assert set(run("plan", "--base=HEAD", "--format=markdown").stdout.splitlines()) < set(markdown.splitlines())
    assert (repo / "summary.md").read_text() == markdown
    assert "Plan:" not in run("check").stdout + run("check", "--base=HEAD", "--format=concise").stdout


def test_both_parts_fit_in_one_comment(repo):
    write({"a.yaml": [pool(), *(pool(f"{'p' * 50}{number}") for number in range(600)), node_class()]})
    commit()
    write({"a.yaml": [pool(), node_class()]})
    markdown = run("check", "--base=HEAD", "--format=markdown").stdout
    assert 55_000 < len(markdown) < 65_536
    assert (markdown.count("more lines are left out"), "600 pools are deleted" in markdown) == (2, True)


def test_moving_a_pool_to_v1_warns_that_its_annotation_stays(repo):
    settings = {"maxPods": 58}
    write({"a.yaml": [controller("1.0.14"), pool(version="v1beta1", claim={"kubelet": settings}), node_class()]})
    commit()
    write({"a.yaml": [controller("1.0.14"), pool(), node_class(kubelet=settings)]})
    [finding] = findings("--base=HEAD")
    assert (finding["rule"], "kubectl annotate" in finding["help"]) == ("kubelet/stale-annotation", True)
