"""Asks the real kube-scheduler whether the pods of a node that is said to be deleted get other nodes.

python tools/compare_consolidation.py < ROWS.jsonl

Each row has a live export and what was recorded for its nodes. For each node that karplint or the recording deletes,
the other nodes are created with their pods and volumes, and that node's pods are left to kube-scheduler.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator

from compare_scheduler import create, verdicts
from real.kubernetes import ApiServer, api_server

import karplint
from karplint.karpenter import labels
from karplint.kube.live import owner_of
from karplint.kube.objects import Object, merged

_STORAGE = {"storage": "1Gi"}
_ACCESS = {"accessModes": ["ReadWriteOnce"]}


def set_up(server: ApiServer, case: str, objects: list[Object], gone: str) -> Iterator[str]:
    """Yields the name of each pod that is left to kube-scheduler. A label keeps each case to its own nodes."""
    create(server, "/api/v1/namespaces", {"metadata": {"name": case}})
    for obj in objects:
        kind, name = obj["kind"], f"{case}-{obj['metadata']['name']}"
        own, spec = obj["metadata"].get("labels", {}), obj.get("spec", {})
        if kind == "Node" and obj["metadata"]["name"] != gone:
            metadata = {"name": name, "labels": own | {"case": case, labels.HOSTNAME: name}}
            create(server, "/api/v1/nodes", {"metadata": metadata, "spec": spec, "status": obj["status"]})
        elif kind == "PersistentVolume":
            spec = spec | _ACCESS | {"capacity": _STORAGE}
            create(server, "/api/v1/persistentvolumes", {"metadata": {"name": name}, "spec": spec})
        elif kind == "PersistentVolumeClaim":
            spec = _ACCESS | {"volumeName": f"{case}-{spec['volumeName']}", "resources": {"requests": _STORAGE}}
            claim = {"metadata": obj["metadata"] | {"namespace": case}, "spec": spec}
            create(server, f"/api/v1/namespaces/{case}/persistentvolumeclaims", claim)
        elif kind == "Pod" and not (spec["nodeName"] == gone and owner_of(obj).kind == "DaemonSet"):
            node = "" if spec["nodeName"] == gone else f"{case}-{spec['nodeName']}"
            spec = merged(spec, {"nodeName": node, "nodeSelector": {"case": case}})
            create(server, f"/api/v1/namespaces/{case}/pods", {"metadata": {"name": name, "labels": own}, "spec": spec})
            yield from () if node else [name]


def main() -> None:
    cases = []
    with api_server({"disable-admission-plugins": "ServiceAccount,TaintNodesByCondition"}) as server:
        for row in map(json.loads, sys.stdin):
            ours = karplint.consolidation(row["objects"], row["karpenter"], row["settings"], row["now"])
            for name, recorded in row["nodes"].items():
                deleting = {"karplint": ours[name].action == "delete", "the recording": "delete" in recorded["actions"]}
                who = " and ".join(key for key, deletes in deleting.items() if deletes)
                if who and (pods := list(set_up(server, f"{row['id']}-{name}", row["objects"], name))):
                    cases.append((who, pods))
        with server.controller("kube-scheduler"):
            real = verdicts(server, "/api/v1/pods")
    outcomes = Counter((who, all(map(real.get, pods))) for who, pods in cases)
    for (who, are_bound), count in sorted(outcomes.items()):
        print(f"deleted by {who}: {count} {'with all pods bound' if are_bound else 'with a pod left Pending'}")


if __name__ == "__main__":
    main()
