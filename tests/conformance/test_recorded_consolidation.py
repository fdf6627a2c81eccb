"""The nodes in ../shared/data/consolidation, with what Karpenter's own disruption code did.

The recorder found no PersistentVolume, so there Karpenter moved a pod with a volume as if it had none, and without its
spread or affinity. A real cluster does not. CONTRIBUTING.md has the evidence.
"""

from support import needs_data, rows

import karplint

pytestmark = needs_data


def disagreements(row, objects, names):
    found = karplint.consolidation(objects, row["karpenter"], row["settings"], row["now"])
    for name in names:
        recorded, ours = row["nodes"][name], found[name]
        expected = {"stays": recorded.get("reasons"), "replace": recorded.get("cheapest_replacements")}
        is_same = (ours.reason or ours.replacement) in (expected.get(ours.action) or [None])
        yield from [] if ours.action in recorded["actions"] and is_same else [(row["id"], name, ours)]


def pods_with_volumes(row):
    return [obj["spec"] for obj in row["objects"] if obj["kind"] == "Pod" and "volumes" in obj["spec"]]


def test_each_node_whose_pods_have_no_volume():
    differing, count = [], 0
    for row in rows("consolidation/*.jsonl"):
        names = row["nodes"].keys() - {spec["nodeName"] for spec in pods_with_volumes(row)}
        differing += disagreements(row, row["objects"], names)
        count += len(names)
    assert (differing, count > 500) == ([], True)


def test_each_node_without_the_volumes_that_the_recorder_did_not_find():
    differing, count = [], 0
    for row in rows("consolidation/*.jsonl"):
        specs = pods_with_volumes(row)
        constrained = {one["nodeName"] for one in specs if one.keys() & {"affinity", "topologySpreadConstraints"}}
        names = {spec["nodeName"] for spec in specs} - constrained
        objects = [
            obj | {"spec": obj["spec"] | {"volumes": []}} if obj["kind"] == "Pod" else obj for obj in row["objects"]
        ]
        differing += disagreements(row, objects, names)
        count += len(names)
    assert (differing, count > 100) == ([], True)
