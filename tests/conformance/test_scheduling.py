"""The catalogue and the scheduler, against what Karpenter's own gave."""

import hashlib
import subprocess
import sys

import pytest
from support import PROJECT, needs, needs_data, requirement, rows

import karplint
from karplint.capacity import catalogue
from karplint.karpenter import amis, amounts
from karplint.karpenter.requirements import FAMILY
from karplint.kube.objects import clone

pytestmark = needs_data
BATCH = 25


def summary(names):
    digest = hashlib.sha256(",".join(sorted(names)).encode()).hexdigest()[:16]
    return {"count": len(names), "sha256": digest} | ({"names": sorted(names)} if len(names) <= 25 else {})


def recorded_summary(row):
    recorded = row["instance_types"]
    return recorded | ({"names": sorted(recorded["names"] or [])} if "names" in recorded else {})


def with_a1(row, is_there):
    """The row, with its objects changed so that a1 is offered under every AMI family, or under none."""
    row = clone(row)
    for obj in row.get("objects") or [row["pool"], row["node_class"]]:
        if obj["kind"] == "NodePool" and not is_there:
            obj["spec"]["template"]["spec"]["requirements"].append(requirement(FAMILY, "NotIn", "a1"))
        if obj["kind"] == "EC2NodeClass" and is_there and amis.effective_family(obj["spec"]) == "AL2023":
            # In all else, the two families leave the same room.
            obj["spec"]["amiFamily"] = "AL2"
    return row


def differing(pattern, is_reproduced):
    """The ids of the rows that are not reproduced.

    Karpenter drops a1 under AL2023, but caches that verdict without the AMI family. The rows were recorded in batches
    that shared the cache, so a batch has a1 in all of its rows or in none, whatever their families.
    """
    recorded, found = rows(pattern), []
    for batch in (recorded[start : start + BATCH] for start in range(0, len(recorded), BATCH)):
        for is_there in (True, False):
            if not (failed := [row["id"] for row in batch if not is_reproduced(with_a1(row, is_there))]):
                break
        found += failed
    return found


def test_the_catalogue_has_the_published_facts():
    pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "all"}}
    types = {found.name: found for found in karplint.instance_types(pool, {"spec": {"amiFamily": "AL2"}}, "1.14.1")}
    known, published = catalogue.built_in(), rows("ec2/instance-types.jsonl")
    assert sorted(known.names) == sorted(row["name"] for row in published)
    for row in published:
        found, index = types[row["name"]], known.names.index(row["name"])
        assert found.labels == row["labels"] | {"kubernetes.io/os": "linux"}
        branches = {"vpc.amazonaws.com/pod-eni": row["branch_interfaces"]} if row["branch_interfaces"] else {}
        assert found.allocatable == amounts.amounts_in(row["default_allocatable"]) | branches, row["name"]
        assert known.price(index) == row["on_demand_usd_us_east_1"]
        network = (known.numbers(column)[index] for column in ("interfaces", "addresses-per-interface"))
        assert tuple(network) == (row["network_interfaces"], row["ipv4_per_interface"])


def test_every_recorded_launch():
    def is_reproduced(row):
        types = karplint.instance_types(row["pool"], row["node_class"], row["karpenter"], row["settings"])
        recorded = row["allocatable"] or {}
        allocatable = {found.name: found.allocatable for found in types if found.name in recorded}
        return (summary([found.name for found in types]), allocatable) == (recorded_summary(row), recorded)

    assert differing("launch/*.jsonl", is_reproduced) == []


def test_every_recorded_schedule():
    def is_reproduced(row):
        placed = karplint.schedule(row["workload"], row["objects"], row["karpenter"], row["settings"])
        pools = {obj["metadata"]["name"] for obj in row["objects"] if obj["kind"] == "NodePool"}
        assert placed.reasons.keys() == pools if placed.pool is None else placed.pool not in placed.reasons, row["id"]
        return (placed.pool, summary(placed.instance_types)) == (row["pool"], recorded_summary(row))

    assert differing("schedule/*.jsonl", is_reproduced) == []


def test_every_recorded_fleet():
    """Karpenter breaks ties at random, so each row has the least and the most of six runs."""
    recorded = rows("fleet/*.jsonl")
    assert len(recorded) >= 250
    for row in recorded:
        found, (least, most) = karplint.fleet(row["objects"], row["karpenter"], row["zones"]), row["usd_per_hour"]
        assert least - 0.001 <= found.price_per_hour <= most + 0.001, row["id"]
        assert row["nodes"][0] <= len(found.nodes) <= row["nodes"][1], row["id"]
        for name in {*found.pending, *row["pending"]}:
            least, most = row["pending"].get(name, (0, 0))
            assert least <= found.pending.get(name, 0) <= most, row["id"]


@needs("etcd", "kube-apiserver", "kube-scheduler", "openssl")
@pytest.mark.parametrize(("tool", "least"), [("compare_scheduler.py", 20), ("compare_spread.py", 3)])
def test_pods_go_where_the_real_scheduler_puts_them(tool, least):
    command = [sys.executable, PROJECT / "tools" / tool, "--count=80"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    scheduled, pending = map(int, result.stdout.split()[0:3:2])
    assert min(scheduled, pending) > least


@needs("etcd", "kube-apiserver", "kube-controller-manager", "openssl")
def test_budgets_block_what_the_real_eviction_api_refuses():
    command = [sys.executable, PROJECT / "tools/compare_budgets.py", "--count=40"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    evicted, blocked = map(int, result.stdout.split()[0:3:2])
    assert min(evicted, blocked) > 10
