"""What running pods and nodes say of themselves."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from karplint.kube.objects import Object, as_text, dig, entries, mapping, sequence, string
from karplint.kube.taints import Taint

# What a CronJob adds to its name, for a Job.
_SCHEDULED_TIME = re.compile(r"-[0-9]{8,10}$")


class WorkloadId(NamedTuple):
    namespace: str
    kind: str
    name: str
    part: str = ""


def owner_of(pod: Object) -> WorkloadId:
    """The object in Git that a pod would come from."""
    own, namespace = labels_of(pod), string(pod, "metadata", "namespace")
    if cluster := own.get("ray.io/cluster"):
        part = "head" if own.get("ray.io/node-type") == "head" else own.get("ray.io/group", "")
        return WorkloadId(namespace, "RayCluster", cluster, part)
    if application := own.get("sparkoperator.k8s.io/app-name"):
        return WorkloadId(namespace, "SparkApplication", application, own.get("spark-role", ""))
    if own.get("type", "").startswith("flink-") and own.get("component") in ("jobmanager", "taskmanager"):
        return WorkloadId(namespace, "FlinkDeployment", own.get("app", ""), own["component"].replace("man", "Man"))
    owner = next((one for _, one in entries(pod, "metadata", "ownerReferences")), None)
    kind, name = (string(owner, "kind"), string(owner, "name")) if owner else ("Pod", string(pod, "metadata", "name"))
    if kind == "ReplicaSet":
        revision = own.get("pod-template-hash") or own.get("rollouts-pod-template-hash") or name.rpartition("-")[2]
        kind, name = "Deployment", name.removesuffix(f"-{revision}")
    elif kind == "Job" and _SCHEDULED_TIME.search(name):
        kind, name = "CronJob", _SCHEDULED_TIME.sub("", name)
    return WorkloadId(namespace, kind, name)


def has_ended(pod: Object) -> bool:
    return string(pod, "status", "phase") in ("Succeeded", "Failed")


def is_deleting(obj: Object) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def node_name(pod: Object) -> str:
    return string(pod, "spec", "nodeName")


def labels_of(obj: Object) -> dict[str, str]:
    return {key: as_text(value) for key, value in mapping(obj, "metadata", "labels").items()}


def taints_of(node: Object) -> tuple[Taint, ...]:
    return tuple(Taint.of(taint) for _, taint in entries(node, "spec", "taints"))


def condition(obj: Object, name: str) -> Object:
    """Empty if the object's status does not have it."""
    return next((one for one in sequence(obj, "status", "conditions") if dig(one, "type") == name), {})


def time_in(written: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(str(written))
    except ValueError:
        return None
    return time.astimezone(UTC) if time.tzinfo and 2000 < time.year < 3000 else None


def last_change(obj: Object) -> datetime | None:
    """The latest time in an object. An export has no date, but is no older than that."""
    conditions = (one for _, one in entries(obj, "status", "conditions"))
    written = [one.get(key) for one in conditions for key in ("lastTransitionTime", "lastHeartbeatTime")]
    written += [dig(obj, "metadata", "creationTimestamp"), dig(obj, "status", "lastPodEventTime")]
    return max(filter(None, map(time_in, filter(None, written))), default=None)
