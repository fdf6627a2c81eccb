"""With --live: the pods, volumes, claims and conditions of the export."""

import json

import pytest
from support import budgets, findings, node_class, pool, report, requirement, run, workload, write

from karplint.kube.yaml.writer import stream

pytestmark = pytest.mark.usefixtures("repo")
ZONE, POOL = "topology.kubernetes.io/zone", "karpenter.sh/nodepool"
UNHEALTHY = "live/unhealthy"
LIVE = ("--live", "live.yaml", "--karpenter-version", "1.13.0")


def zonal(zones="abc", **spec):
    types = requirement("node.kubernetes.io/instance-type", "In", "m5.large")
    return pool(claim={"requirements": [types, requirement(ZONE, "In", *zones)]}, **spec)


def obj(kind, name, api="v1", labels=None, created=None, **fields):
    metadata = {"name": name, "labels": labels or {}, **({"creationTimestamp": created} if created else {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def conditions(**by_type):
    """Each value is a status, and then perhaps a reason and a message."""
    listed = [
        dict(zip(("type", "status", "reason", "message"), (name, *rest.split("|")), strict=False))
        for name, rest in by_type.items()
    ]
    return {"conditions": listed}


def claim(name, zone="a", created=None, **by_type):
    status = {"nodeName": f"node-{name}", **conditions(**by_type)}
    own = {POOL: "general", ZONE: zone, "node.kubernetes.io/instance-type": "m5.large"}
    return obj("NodeClaim", name, "karpenter.sh/v1", own, created, status=status)


def pod(name, node="", owner=("ReplicaSet", "api-7d9f"), cpu="1500m", **spec):
    found = workload(name, "Pod", {"cpu": cpu}, **spec, **({"nodeName": f"node-{node}"} if node else {}))
    found["metadata"] |= {"namespace": "apps", "labels": {"app": "api", "pod-template-hash": "7d9f"}}
    found["metadata"]["ownerReferences"] = [{"kind": owner[0], "name": owner[1]}]
    return found | {"status": {"phase": "Running" if node else "Pending"}}


def database(zone):
    """One running replica of the StatefulSet db, with its claim and volume."""
    mounted = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}]}
    bound = obj("PersistentVolumeClaim", "data-db-0", spec={"volumeName": "pv"})
    bound["metadata"]["namespace"] = "apps"
    required = {"nodeSelectorTerms": [{"matchExpressions": [requirement("topology.ebs.csi.aws.com/zone", "In", zone)]}]}
    volume = obj("PersistentVolume", "pv", spec={"nodeAffinity": {"required": required}})
    return [claim("one", zone), pod("db-0", "one", ("StatefulSet", "db"), **mounted), bound, volume]


def state(live, after, before=None):
    write(
        {
            "live.yaml": live,
            "repo/all.yaml": [node_class(), *after],
            "before/all.yaml": [node_class(), *(before or after)],
        }
    )


def answer(command, *args):
    return json.loads(run(command, "repo", *LIVE, "--format", "json", *args).stdout)["clusters"][0]


def test_running_pods_give_the_count_unless_the_change_sets_another():
    running = [claim("one"), *(pod(f"api-7d9f-{index}", "one") for index in range(5))]
    state(running, [zonal(), workload(replicas=2, requests={"cpu": "1500m"})])
    assert answer("fit")["fleet"]["nodes"] == 5
    before = [zonal(), workload(replicas=2, requests={"cpu": "1500m"})]
    state(running, [zonal(), workload(replicas=9, requests={"cpu": "1500m"})], before)
    fleet = answer("plan", "--base", "before")["fleet"]
    assert (fleet["before"]["nodes"], fleet["after"]["nodes"]) == (5, 9)
    state(running, [zonal()], before)
    assert answer("plan", "--base", "before")["fleet"]["after"]["nodes"] == 0


def test_pods_that_are_not_in_git_count_unless_they_run_on_other_nodes():
    elsewhere = [obj("Node", "node-managed"), pod("dns", "managed", ("ReplicaSet", "dns-7d9f"))]
    state([claim("one"), pod("api-1", "one"), pod("api-2", "one"), *elsewhere], [zonal()])
    found = answer("fit")
    assert [(one["kind"], one["name"], one["replicas"]) for one in found["workloads"]] == [("Deployment", "api", 2)]
    assert found["fleet"]["nodes"] == 2


@pytest.mark.parametrize("is_in_git", [True, False])
def test_a_volume_in_a_zone_that_goes_strands_its_pod(is_in_git):
    in_git = workload("db", "StatefulSet", nodeSelector={POOL: "general"})
    in_git["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": {}}]
    rest = [in_git] * is_in_git
    for zone, count in (("c", 1), ("a", 0)):
        state(database(zone), [zonal("ab"), *rest], [zonal("abc"), *rest])
        found = [one for one in findings("repo", "--base", "before", *LIVE) if one["rule"].startswith("workload/")]
        assert [(one["rule"], one["file"]) for one in found] == [("workload/stranded", "repo/all.yaml")] * count


def test_the_plan_names_the_nodes_that_go_and_the_rounds():
    claims = [claim(name, zone) for name, zone in zip("vwxyz", "abccc", strict=True)]
    shut = {"nodes": "0", "schedule": "0 9 * * *", "duration": "8h"}
    for listed, rounds in (([{"nodes": "2"}, shut], 2), ([{"nodes": "10%"}], 3), ([{"nodes": "0"}], None)):
        state(claims, [zonal("ab", disruption=budgets(*listed))], [zonal("abc", disruption=budgets(*listed))])
        [found] = answer("plan", "--base", "before")["pools"]
        assert (found["nodes_that_go"], found["least_rounds"]) == (["node-x", "node-y", "node-z"], rounds)
    state(claims, [zonal("ab")], [zonal("abc")])
    assert (
        "nodes that go, in at least 3 rounds: node-x, node-y" in run("plan", "repo", "--base", "before", *LIVE).stdout
    )


APART = {
    "affinity": {
        "podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [
                {"topologyKey": ZONE, "labelSelector": {"matchLabels": {"app": "api"}}}
            ]
        }
    }
}
FULL = zonal(limits={"cpu": 5}) | {"status": {"resources": {"cpu": "4"}}}
NO_SUBNETS = node_class() | {"status": conditions(SubnetsReady="False|SubnetsNotFound|no match", Ready="False")}


@pytest.mark.parametrize(
    ("live", "says"),
    [
        ([pod("new", cpu="9")], "no pool takes it: on general, it needs 9 cpu"),
        ([pod("new"), zonal(), NO_SUBNETS], "its class default is not ready: no match"),
        ([pod("new"), FULL, node_class()], "it is at its limit: its nodes have 4 of the 5 cpu"),
        ([pod("new", nodeSelector={ZONE: "c"}), zonal("a"), node_class()], "once Git is applied, general does"),
        ([pod("new", schedulingGates=[{"name": "queue"}])], "scheduling gate queue"),
        ([pod("new"), claim("one", Launched="Unknown|InsufficientCapacity|no room")], "one is not launched: no room"),
        ([pod("new", **APART), *(one for z in "abc" for one in (claim(z, z), pod(z, z, **APART)))], "cannot spread"),
        ([pod("new", **APART), claim("a"), pod("a", "a", **APART)], "can launch a node for it"),
    ],
)
def test_fit_explains_a_pending_pod(live, says):
    state(live, [zonal()])
    [found] = answer("fit")["pending_pods"]
    assert found["name"] == "new"
    assert says in found["reason"]


def test_fit_takes_a_pending_pod_from_standard_input():
    write({"all.yaml": [node_class(), zonal()]})
    for paths in (["-"], [".", "-"], [".", "--live", "-"]):
        assert (
            "Pod apps/new is Pending: no pool takes it"
            in run("fit", *paths, input=stream([pod("new", cpu="9")])).stdout
        )


EARLY, SOON, LATE = (f"2026-01-01T10:{minute}:00Z" for minute in ("00", "01", "12"))
UNREGISTERED = claim("new", created=EARLY, Launched="True", Registered="Unknown|NodeNotFound")


@pytest.mark.parametrize(
    ("live", "in_git", "says", "line"),
    [
        ([NO_SUBNETS], zonal(), "is not ready, so its pools launch nothing: no match", "subnetSelectorTerms:"),
        ([UNREGISTERED, claim("old", created=LATE)], zonal(), "the claim new launched, and never registered", "role:"),
        (
            [claim("new", Launched="Unknown|LaunchFailed|quota")],
            zonal(),
            "could not be launched: quota",
            "requirements:",
        ),
        ([claim("old", Drifted="True|AMIDrift")], zonal(), "the class now selects another image", "amiSelectorTerms:"),
        ([FULL], zonal(limits={"cpu": 5}), "is at its limit", "cpu: 5"),
        (
            [zonal() | {"status": conditions(NodeRegistrationHealthy="False|RegistrationFailed")}],
            zonal(),
            "join",
            "role:",
        ),
    ],
)
def test_what_the_export_reports_gets_a_line_in_git(live, in_git, says, line, repo):
    state(live, [in_git])
    [found] = [one for one in findings("repo", *LIVE) if one["rule"] == UNHEALTHY]
    assert says in found["message"]
    assert line in (repo / found["file"]).read_text().splitlines()[found["line"] - 1]


@pytest.mark.parametrize(
    ("live", "in_git", "notes"),
    [
        (
            [node_class() | {"status": conditions(Ready="True")}, claim("old", Registered="True", Drifted="False")],
            [],
            0,
        ),
        ([UNREGISTERED, claim("old", created=SOON)], [], 0),
        ([UNREGISTERED], [], 1),
        ([claim("new", Launched="Unknown|AwaitingReconciliation")], [], 0),
        ([FULL], [("cpu", 50)], 0),
        ([node_class(subnetSelectorTerms=[{"id": "subnet-9"}]) | {"status": NO_SUBNETS["status"]}], [], 1),
    ],
)
def test_what_is_healthy_young_or_mended_does_not_fail(live, in_git, notes):
    state(live, [zonal(limits=dict(in_git))])
    found = [one["severity"] for one in report("repo", "-v", *LIVE)["findings"] if one["rule"] == UNHEALTHY]
    assert found == ["info"] * notes
