"""The first line of each report, the lines that a cause points at, and the diffs of objects."""

import json
from pathlib import Path

import pytest
from change.states import CHART, app
from support import (
    application,
    budgets,
    commit,
    controller,
    git,
    needs,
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

import karplint
from karplint.kube.yaml.writer import stream

pytestmark = pytest.mark.usefixtures("repo")
TYPE = "node.kubernetes.io/instance-type"
NODES, NEW_NODES = [pool(), node_class()], [pool(), node_class(tags={"team": "a"})]


def claim(name="orders", size="2Ti", **spec):
    spec["resources"] = {"requests": {"storage": size}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


def of_kind(kind, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}, **fields}


def plan(before, after, *args):
    for side, files in (("before", before), ("after", after)):
        write(files if type(files) is dict else {"app.yaml": app("k"), "k/a.yaml": [of_kind("Service"), *files]}, side)
    command = ["plan", "after", "--base=before", "--karpenter-version=1.14.1", *args]
    found = json.loads(run(*command, "--format=json").stdout)
    assert run(*command).stdout.splitlines()[0] == found["verdict"]
    return found


KEEPS = {
    "apiVersion": "storage.k8s.io/v1",
    "kind": "StorageClass",
    "metadata": {"name": "a"},
    "reclaimPolicy": "Retain",
}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (NODES, NODES, "Changes no object, and replaces no node."),
        (NODES, NEW_NODES, "Replaces every node of the pool general."),
        ([*NODES, claim()], NEW_NODES, "Deletes a 2Ti volume. Replaces every node of the pool general."),
        ([claim(size="8Gi")], [], "Deletes an 8Gi volume."),
        ([claim(), claim("b")], [], "Deletes 2 volumes of 2Ti."),
        ([KEEPS, claim(storageClassName="a")], [KEEPS], "Deletes PersistentVolumeClaim orders."),
        ([*NODES, pool("batch")], NODES, "Deletes the pool batch with its nodes."),
        ([workload(name) for name in "abc"], [], "Deletes 3 objects."),
        ([], [workload()], "Creates Deployment api. Deletes nothing."),
        (NODES, [pool(weight=5), node_class()], "Updates the pool general. Deletes nothing, and replaces no node."),
        (NODES, [pool(weight=0), node_class()], "What happens to the pool general is not known."),
    ],
)
def test_the_verdict(before, after, expected):
    assert plan(before, after)["verdict"] == expected


def test_the_verdict_names_the_clusters_where_there_are_several():
    def state(**objects):
        servers = {name: app(f"envs/{name}", name) for name in ("dev", "prod")}
        for name, one in servers.items():
            one["spec"]["destination"] = {"name": name, "namespace": "shop"}
        files = {f"envs/{name}/a.yaml": [of_kind("Service"), *objects.get(name, [claim()])] for name in servers}
        return files | {"apps.yaml": list(servers.values())}

    assert plan(state(), state(prod=[]))["verdict"] == "Deletes a 2Ti volume in prod."
    assert plan(state(), state(prod=[], dev=[]))["verdict"] == "Deletes 2 volumes of 2Ti in dev and prod."
    assert run("plan", "after", "--base=before").stdout.count("PersistentVolumeClaim shop/orders") == 1


@pytest.mark.parametrize(
    ("listed", "more", "ending"),
    [
        ([{"nodes": "1"}], [], " over about 3 hours."),
        ([{"nodes": "50%"}], [], " over about 20 minutes."),
        (
            [{"nodes": "1"}, {"nodes": "0", "schedule": "0 9 * * *", "duration": "8h"}],
            [],
            " over about 3 hours, when budgets allow.",
        ),
        ([{"nodes": "0"}], [], ", but that is held up."),
        ([{"nodes": "1"}], [workload(), pod_budget(maxUnavailable=0)], ", but that is held up."),
    ],
)
def test_running_nodes_are_counted_and_timed(listed, more, ending):
    labels = {"karpenter.sh/nodepool": "general"}
    claims = [
        {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": {"name": f"n{at}", "labels": labels}}
        for at in range(18)
    ]
    own = [pool(disruption=budgets(*listed)), *more]
    write({"live.yaml": [own[0], NODES[1], *claims]})
    assert plan([*own, NODES[1]], [*own, NEW_NODES[1]], "--live=live.yaml")["verdict"] == f"Replaces 18 nodes{ending}"


def test_the_week_has_each_limit():
    night = {"nodes": "0", "schedule": "0 22 * * sun", "duration": "4h"}
    own = pool(disruption=budgets({"nodes": "20%"}, night, {"nodes": "0", "reasons": ["Empty"]}))
    [found] = plan([own, NODES[1]], [own, NEW_NODES[1]])["clusters"][0]["pools"]
    assert [(one["start"], one["end"], one["share"]) for one in found["week"]] == [
        (0, 120, 0),
        (120, 9960, 0.2),
        (9960, 10080, 0),
    ]


def test_a_remote_chart_is_said_not_to_have_been_read():
    before, after = ({"a.yaml": application("loki", remote_chart(version, "loki"))} for version in ("1.0.0", "2.0.0"))
    assert plan(before, after)["verdict"] == "Changes Application loki, whose objects were not read."


def test_a_copy_as_the_base_has_the_remotes_of_the_repository():
    git("init", "-q")
    git("remote", "add", "origin", "https://git.example.com/a-fork.git")
    assert plan(NODES, NODES)["verdict"] == "Changes no object, and replaces no node."


def test_an_upgrade_is_a_change():
    write({"before/a.yaml": [controller("1.8.1"), *NODES], "after/a.yaml": [controller("1.8.2"), *NODES]})
    assert run("plan", "after", "--base=before").stdout.startswith("Moves Karpenter to 1.8.2.")


def test_what_was_not_read_is_not_called_unchanged():
    files = {"a.yaml": NODES, "b.sh": f"cat <<EOF\n{stream([pool('b')])}EOF\n"}
    assert plan(files, files)["verdict"].endswith(", as far as it was read.")


def test_a_check_leads_with_its_gravest_finding():
    write(
        {
            "a.yaml": [pool(claim={"requirements": [requirement(TYPE, "In", "m5.large", "m5.lrage")]}), node_class()],
            "b.yaml": pool("b", weight=0),
        }
    )
    expected = "The API server refuses NodePool b: spec.weight must be at least 1. 1 more finding to fix."
    firsts = [run("check", f"--format={name}").stdout.splitlines()[0] for name in ("full", "markdown")]
    assert [*firsts, report()["verdict"]] == [expected, f"### {expected}", expected]


def test_a_long_comment_keeps_its_verdict_and_closes_what_it_folds():
    write({"a.yaml": [workload(f"w{at:050}") for at in range(900)]}, "before")
    write({"a.yaml": [workload(f"w{at:050}", **{f"field{at}": 1}) for at in range(900)]}, "after")
    text = run("check", "after", "--base=before", "--format=markdown").stdout
    assert (text.startswith("### Updates 900 objects."), len(text) < 61_000, "left out" in text) == (True, True, True)
    assert text.count("<details>") == text.count("</details>") == 1


def test_the_hook_speaks_only_of_what_is_deleted_or_replaced():
    write({"a.yaml": NODES})
    commit()
    for objects, expected in (
        ([pool(weight=5), NODES[1]], ""),
        (NEW_NODES, "Replaces every node of the pool general.\n"),
    ):
        write({"a.yaml": objects})
        git("add", "-A")
        result = run("check", "--staged", "--quiet")
        assert (result.exit_code, result.output) == (0, expected)
    assert report("--staged")["verdict"] == expected.strip()
    write({"b.yaml": pool("b", weight=0)})
    git("add", "-A")
    failed = run("check", "--staged", "--quiet").stdout
    assert ("Replaces every node" in failed.splitlines()[0], "error[schema/invalid]" in failed) == (True, True)


@pytest.mark.parametrize("base", ["--base=HEAD", "--staged"])
def test_a_run_that_fixes_still_has_its_verdict(base):
    write({"a.yaml": NODES})
    commit()
    write({"a.yaml": [pool(), node_class(tags={"team": 1})]})
    git("add", "-A")
    assert run("check", base, "--fix").stdout.startswith("Replaces every node")


@needs("helm")
@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("  - m6i\n", "", "  - c6i"),
        ("  - c6i\n", "  - c6i\n  - r6i\n", "  - r6i"),
        ("  owner: b\n", "", "team: a"),
        ("team: a", "team: b", "team: b"),
        ("isNew: false", "isNew: true", "isNew: true"),
    ],
)
def test_a_cause_points_at_the_edited_values(old, new, line):
    values = "families:\n  - m6i\n  - c6i\ntags:\n  first: a\n  owner: b\nteam: a\nisNew: false\n"
    requirements = [{"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": "FAMILIES"}]
    text = stream([pool(claim={"requirements": requirements}), node_class(tags="TAGS", role="ROLE")])
    text = text.replace("FAMILIES", "{{ toJson .Values.families }}").replace("TAGS", "{{ toJson .Values.tags }}")
    text = text.replace("ROLE", '{{ printf "%s-%t" (upper .Values.team) .Values.isNew }}')
    files = CHART | {"chart/templates/all.yaml": text, "chart/values.yaml": values, "app.yaml": app("chart")}
    [cause] = plan(files, files | {"chart/values.yaml": values.replace(old, new)})["clusters"][0]["pools"][0]["causes"]
    assert (cause["file"], Path(cause["file"]).read_text().splitlines()[cause["line"] - 1]) == (
        "after/chart/values.yaml",
        line,
    )


def test_a_change_reads_as_a_sentence():
    plan(NODES, [pool(), node_class(userData="#!/bin/sh\necho hunter2\n")])
    text = run("plan", "after", "--base=before").stdout
    assert ("spec.userData is added (2 lines)" in text, "hunter2" in text) == (True, False)


def with_secrets(secret, replicas):
    deployment = workload(replicas=replicas, **{"password": secret, "pin": len(secret) * 111_111})
    deployment["metadata"]["annotations"] = {"token": secret}
    deployment["spec"]["template"]["spec"]["containers"][0] |= {
        "image": f"app:{replicas}",
        "args": [secret] * replicas,
        "env": [{"name": "KEY", "value": secret}],
    }
    return [deployment, of_kind("Secret", stringData={"name": secret}), of_kind("ConfigMap", data={"name": secret})]


def test_a_diff_shows_only_what_is_known_to_be_no_secret():
    found = plan(with_secrets("hunter2", 1), with_secrets("hunter33", 2))
    diffs = {
        one["field"].rpartition(".")[2]: (one["before"], one["after"])
        for each in found["objects"]
        for one in each["diff"]
    }
    assert (diffs["replicas"], diffs["image"], diffs["args"]) == (
        ("1", "2"),
        ('"app:1"', '"app:2"'),
        ("(1 item)", "(2 items)"),
    )
    for name in ("json", "html", "markdown", "full"):
        text = run("check", "after", "--base=before", f"--format={name}").stdout
        assert [secret for secret in ("hunter", "aHVudGVy", "777777", "888888") if secret in text] == []


def test_the_api_gives_the_plan_and_the_findings_of_the_commands():
    found = plan([*NODES, claim()], NEW_NODES)
    planned = karplint.plan("after", base=Path("before"), karpenter_version="1.14.1")
    assert (planned.verdict, planned.is_complete, planned.clusters[0].pools[0].action) == (
        found["verdict"],
        True,
        "replaces-all",
    )
    assert report("after", "--base=before", "--karpenter-version=1.14.1")["plan"] == found
    assert ([one.rule for one in karplint.check("after", base="before")], karplint.check("after")) == (
        ["sync/deletes-data"],
        [],
    )
    for base in (None, ""):
        with pytest.raises(karplint.KarplintError):
            karplint.plan("after", base)
