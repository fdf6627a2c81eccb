import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KUBELET, budgets, commit, controller, git, node_class, pool, requirement, run, write

from karplint.kube.yaml.writer import flow, stream

CAPACITY = "karpenter.sh/capacity-type"


def planned(*args):
    result = run("plan", *args, "--format", "json")
    return [each for cluster in json.loads(result.stdout)["clusters"] for each in cluster["pools"]]


def plan(before, after, *args, version="1.14.1"):
    write({"before/a.yaml": before, "after/a.yaml": after})
    return planned("after", "--base", "before", *(["--karpenter-version", version] if version else []), *args)


def requiring(*values, **more):
    return pool(claim={"requirements": [requirement(CAPACITY, "In", *values)]}, **more)


def taints(*keys):
    return pool(claim={"taints": [{"key": key, "effect": "NoSchedule"} for key in keys]})


@pytest.mark.parametrize(
    ("before", "after", "action", "field"),
    [
        (pool(), pool(claim={"expireAfter": "43200m"}, disruption={"consolidateAfter": "0s"}), "unchanged", None),
        (pool(limits={"cpu": 1000}), pool(limits={"cpu": "1k"}), "unchanged", None),
        (taints("a", "b"), taints("b", "a"), "unchanged", None),
        (pool(), pool(weight=5), "changed", "spec.weight"),
        (requiring("spot"), requiring("spot", "on-demand"), "changed", "spec.template.spec.requirements"),
        (requiring("spot", "on-demand"), requiring("spot"), "may-replace", "spec.template.spec.requirements"),
        (pool(), pool(labels={"team": "a"}), "replaces-all", "spec.template.metadata.labels.team"),
        (pool(), pool(claim={"taints": []}), "replaces-all", "spec.template.spec.taints"),
        (pool(replicas=3), pool(replicas=2), "may-replace", "spec.replicas"),
    ],
)
def test_an_edit_of_a_pool(repo, before, after, action, field):
    [result] = plan([before, node_class()], [after, node_class()])
    assert (result["action"], [cause["field"] for cause in result["causes"]]) == (action, [field] if field else [])


@pytest.mark.parametrize(
    ("edit", "version", "action"),
    [
        ({"tags": {"a": "b"}}, "1.14.1", "replaces-all"),
        ({"kubelet": {"maxPods": 5}}, "1.0.14", "replaces-all"),
        ({"kubelet": {"maxPods": 5}}, None, "replaces-all"),
        ({"amiSelectorTerms": [{"alias": "al2023@v2"}]}, "1.14.1", "replaces-all"),
        ({"amiSelectorTerms": [{"alias": "al2023@latest"}]}, "1.14.1", "may-replace"),
        ({"securityGroupSelectorTerms": [{"id": "sg-1"}, {"id": "sg-2"}]}, "1.14.1", "replaces-all"),
        ({"securityGroupSelectorTerms": [{"id": "sg-1"}, {"tags": {"a": "b"}}]}, "1.14.1", "may-replace"),
        ({"securityGroupSelectorTerms": [{"id": "${GROUP}"}]}, "1.14.1", "may-replace"),
        ({"subnetSelectorTerms": [{"id": "subnet-1"}, {"id": "subnet-2"}]}, "1.14.1", "changed"),
        ({"subnetSelectorTerms": [{"id": "subnet-2"}]}, "1.14.1", "replaces-all"),
        ({"subnetSelectorTerms": [{"tags": {"a": "b"}}]}, "1.14.1", "may-replace"),
        ({"amiSelectorTerms": [{"alias": "bottlerocket@v2"}]}, "1.14.1", "replaces-all"),
        ({"amiFamily": "AL2023"}, "1.14.1", "changed"),
        ({"ipPrefixCount": 1}, "1.14.1", "changed"),
    ],
)
def test_a_class_is_followed_to_all_of_its_pools(repo, edit, version, action):
    others = [pool("a"), pool("b"), pool("c", node_class="other"), node_class("other")]
    results = plan([*others, node_class()], [*others, node_class(**edit)], version=version)
    assert [each["action"] for each in results] == [action, action, "unchanged"]


@pytest.mark.parametrize("version", ["0.37.8", "1.0.14", "1.14.1", None])
def test_the_api_version_is_seen_through(repo, version):
    hops = {"metadataOptions": {"httpPutResponseHopLimit": 2}}
    before = [pool(version="v1beta1", claim={"kubelet": {"maxPods": 5}}), node_class(version="v1beta1", **hops)]
    on_0x = version == "0.37.8"
    after = [
        pool(annotations={KUBELET: '{"maxPods":5}'} if on_0x else None),
        node_class(amiSelectorTerms=[{"alias": "al2@latest"}], kubelet=None if on_0x else {"maxPods": 5}, **hops),
    ]
    assert [each["action"] for each in plan(before, after, version=version)] == ["unchanged"]


def test_the_hop_limit_default_replaces_nodes_in_an_upgrade(repo):
    before = [controller("0.37.8"), pool(version="v1beta1"), node_class(version="v1beta1")]
    assert plan(before, [controller("1.0.14"), *before[1:]], version=None)[0]["action"] == "unchanged"
    [result] = plan(
        before, [controller("1.0.14"), pool(), node_class(amiSelectorTerms=[{"alias": "al2@latest"}])], version=None
    )
    assert (result["action"], result["causes"][0]["field"]) == (
        "replaces-all",
        "spec.metadataOptions.httpPutResponseHopLimit",
    )


def test_with_the_drift_gate_off_nothing_is_replaced(repo):
    install = controller("0.37.8", FEATURE_GATES="Drift=false")
    [result] = plan(
        [install, pool(version="v1beta1")], [install, pool(version="v1beta1", labels={"a": "b"})], version=None
    )
    assert (result["action"], "gate is off" in result["causes"][0]["remark"]) == ("changed", True)


@pytest.mark.parametrize(
    ("listed", "pace"),
    [
        (
            [{"nodes": "20%"}, {"nodes": "3"}, {"nodes": "0", "reasons": ["Empty"]}],
            ["at most 20% and at most 3 at a time, at any time"],
        ),
        ([{"nodes": "0"}], ["budgets block replacement, at any time"]),
        (
            [{"nodes": "1", "schedule": "0 22 * * fri", "duration": "4h"}],
            ["at most 1 at a time, Fri 22:00-24:00, Sat 00:00-02:00 UTC", "all at once, at other times"],
        ),
        (
            [{"nodes": "1", "schedule": "0 0 * * 7", "duration": "4h"}],
            ["budgets block replacement until the invalid schedule is fixed"],
        ),
    ],
)
def test_the_pace(repo, listed, pace):
    assert plan([pool()], [pool(labels={"a": "b"}, disruption=budgets(*listed))])[0]["pace"] == pace


@pytest.mark.parametrize(
    ("running", "action", "replaced"),
    [
        (["spot", "spot"], "changed", 0),
        (["spot", "on-demand"], "may-replace", 1),
        (["on-demand"] * 2, "replaces-all", 2),
    ],
)
def test_live_nodes_settle_may(repo, running, action, replaced):
    claims = [
        {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodeClaim",
            "metadata": {"name": f"n{index}", "labels": {"karpenter.sh/nodepool": "general", CAPACITY: kind}},
        }
        for index, kind in enumerate(running)
    ]
    write({"live.yaml": {"apiVersion": "v1", "kind": "List", "items": [requiring("spot", "on-demand"), *claims]}})
    with_base = plan([requiring("spot", "on-demand")], [requiring("spot")], "--live", "live.yaml")
    for [result] in (with_base, planned("after", "--live", "live.yaml")):
        assert (result["action"], result["nodes"], result["nodes_replaced"]) == (action, 2, replaced)


def test_real_commits(repo):
    write({"clusters/a/nodes.yaml": [controller("1.14.1"), pool("kept"), pool("gone"), node_class()]})
    commit()
    write(
        {"clusters/a/nodes.yaml": [controller("1.14.1"), pool("kept", labels={"a": "b_c"}), pool("new"), node_class()]}
    )
    commit()
    write({"untracked.txt": "mine"})
    index = Path(".git/index").read_bytes()
    assert [(each["name"], each["action"]) for each in planned("--base", "HEAD~1")] == [
        ("gone", "deleted"),
        ("kept", "replaces-all"),
        ("new", "created"),
    ]
    codes = [
        run("plan", *args).exit_code
        for args in (
            ["--base=HEAD~1"],
            ["--base=HEAD~1", "--detailed-exitcode"],
            ["--base=HEAD", "--detailed-exitcode"],
        )
    ]
    assert codes == [0, 1, 0]
    assert (
        '| kept | **replaces all nodes** | replaces nodes: spec.template.metadata.labels.a is set to "b\\_c"'
        in run("plan", "--base=HEAD~1", "--format=markdown").stdout
    )
    assert (Path(".git/index").read_bytes(), git("status", "--short")) == (index, "?? untracked.txt\n")


def test_an_unknown_revision_gets_its_cure(repo, tmp_path, monkeypatch):
    write({"a.yaml": pool()})
    assert "not a Git repository" in run("plan", "--base", "main").stderr
    commit()
    commit()
    assert "git fetch origin" in run("plan", "--base=--output=x").stderr
    git("clone", "-q", "--depth=1", repo.as_uri(), str(tmp_path / "shallow"))
    monkeypatch.chdir(tmp_path / "shallow")
    result = run("plan", "--base", "HEAD~1")
    assert (result.exit_code, "git fetch --unshallow" in result.stderr) == (2, True)


def test_a_pool_in_a_broken_file_is_not_called_deleted(repo):
    [result] = plan([pool()], stream([pool()]) + "broken: [\n")
    assert (result["action"], run("plan", "after", "--base", "before").exit_code) == ("unknown", 2)


def test_equal_names_in_two_clusters_are_planned_apart(repo):
    for state, labels in (("before", None), ("after", {"a": "b"})):
        write(
            {
                f"{state}/clusters/a/all.yaml": [controller("1.14.1"), pool(labels=labels)],
                f"{state}/clusters/b/all.yaml": [controller("1.14.1"), pool()],
            }
        )
    assert [each["action"] for each in planned("after", "--base", "before")] == ["replaces-all", "unchanged"]


def shuffled(value, chance):
    if isinstance(value, dict):
        return {key: shuffled(child, chance) for key, child in chance.sample(list(value.items()), len(value))}
    return [shuffled(item, chance) for item in chance.sample(value, len(value))] if isinstance(value, list) else value


@given(st.integers(0, 10**6), st.booleans())
def test_reformatting_and_moving_files_plans_as_no_change(seed, has_install):
    chance = random.Random(seed)
    objects = [
        taints("a", "b"),
        requiring("spot", "on-demand", name="other", node_class="other"),
        node_class(),
        node_class("other", tags={"a": "1", "b": "on"}),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for state in ("before", "after"):
            files = {}
            for obj in objects + [controller("1.14.1")] * has_install:
                name = chance.choice(["", "nodes/", "nodes/more/", "other/", "prod/"]) + chance.choice(
                    ["a.yaml", "b.yml"]
                )
                obj = shuffled(obj, chance)
                text = chance.choice(
                    [stream([obj]), f"--- # note\n{flow(obj)}\n", f"---\n{json.dumps(obj, indent=4)}\n"]
                )
                files[name] = files.get(name, "") + text
            write(files, Path(scratch, state))
        results = planned(Path(scratch, "after"), "--base", Path(scratch, "before"))
    assert [each["action"] for each in results] == ["unchanged"] * 2
