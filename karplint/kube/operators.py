"""The pods that the operators of Ray, Flink and Spark make from their own kinds."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from karplint.kube.objects import KeyPath, Object, dig, entries, mapping, sequence, string
from karplint.kube.templates import Template, count_or
from karplint.system import deferred

_MI = 2**20
_JVM_SIZE = deferred(r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?(?:([kmgt])(?:i|b|ib)?)?", re.I)
_LEAST_SPARK_OVERHEAD = 384 * _MI
_FLINK_CONTAINER = "flink-main-container"


def _ray(obj: Object, at: KeyPath) -> Iterator[Template]:
    head = (*at, "headGroupSpec", "template")
    yield Template(head, mapping(obj, *head), 1, "head")
    scales = dig(obj, *at, "enableInTreeAutoscaling") is True
    for path, group in entries(obj, *at, "workerGroupSpecs"):
        least, written = count_or(group.get("minReplicas"), 0), count_or(group.get("replicas"), 0)
        hosts, replicas = count_or(group.get("numOfHosts"), 1), None
        if least is not None and written is not None and hosts is not None:
            replicas = 0 if group.get("suspend") is True else hosts * (least if scales else max(least, written))
        part = string(group, "groupName") or f"workers {path[-1]}"
        yield Template((*path, "template"), mapping(group, "template"), replicas, part, scales)


def _flink(obj: Object, at: KeyPath) -> Iterator[Template]:
    shared = mapping(obj, *at, "podTemplate")
    for role in ("jobManager", "taskManager"):
        own = mapping(obj, *at, role, "podTemplate")
        spec = _overlaid(mapping(shared, "spec"), mapping(own, "spec"))
        given = mapping(obj, *at, role, "resource")
        requests = {"cpu": given.get("cpu"), "memory": _jvm_bytes(given.get("memory"), unit=1)}
        others = [one for one in sequence(spec, "containers") if string(one, "name") != _FLINK_CONTAINER]
        spec["containers"] = [{"resources": {"requests": requests}}, *others]
        metadata = _overlaid(mapping(shared, "metadata"), mapping(own, "metadata"))
        metadata["labels"] = mapping(metadata, "labels") | {
            "app": string(obj, "metadata", "name"),
            "component": role.lower(),
        }
        default = 1 if role == "jobManager" else _task_managers(mapping(obj, *at))
        replicas = count_or(dig(obj, *at, role, "replicas"), default)
        is_suspended = dig(obj, *at, "job", "state") == "suspended"
        path = (*at, role, "podTemplate") if "spec" in own or not shared else (*at, "podTemplate")
        yield Template(path, {"metadata": metadata, "spec": spec}, 0 if is_suspended else replicas, role, not default)


def _task_managers(spec: Object) -> int | None:
    """Enough for the job's parallelism. A session cluster starts with none."""
    if not mapping(spec, "job"):
        return 0
    parallelism = count_or(dig(spec, "job", "parallelism"), 1)
    slots = str(dig(spec, "flinkConfiguration", "taskmanager.numberOfTaskSlots") or 1)
    return -(-parallelism // int(slots)) if parallelism and re.fullmatch("[1-9][0-9]{0,5}", slots) else None


def _spark(obj: Object, at: KeyPath) -> Iterator[Template]:
    application = mapping(obj, *at)
    for role in ("driver", "executor"):
        given = mapping(application, role)
        template = mapping(given, "template")
        placing = {key: given[key] for key in ("nodeSelector", "tolerations", "affinity") if given.get(key)}
        spec = _overlaid({"nodeSelector": mapping(application, "nodeSelector")}, mapping(template, "spec"))
        spec = _overlaid(spec, placing)
        requests = {"cpu": given.get("coreRequest", given.get("cores", 1)), "memory": _spark_memory(application, given)}
        if device := string(given, "gpu", "name"):
            requests[device] = dig(given, "gpu", "quantity")
        spec["containers"] = [{"resources": {"requests": requests}}, *sequence(given, "sidecars")]
        labels = mapping(template, "metadata", "labels") | mapping(given, "labels") | {"spark-role": role}
        annotations = mapping(template, "metadata", "annotations") | mapping(given, "annotations")
        pod = {"metadata": {"labels": labels, "annotations": annotations}, "spec": spec}
        scales = role == "executor" and dig(application, "dynamicAllocation", "enabled") is True
        replicas = count_or(dig(application, "dynamicAllocation", "minExecutors"), 0) if scales else None
        replicas = replicas if scales else count_or(given.get("instances"), 1)
        if template and not placing:
            yield Template((*at, role, "template"), pod, replicas, role, scales)
        elif given:
            yield Template((*at, role), pod, replicas, role, scales, is_flat=True)


def _spark_memory(application: Object, role: Object) -> int | None:
    heap = _jvm_bytes(role.get("memory", "1g"), unit=_MI)
    overhead = _jvm_bytes(role.get("memoryOverhead"), unit=_MI)
    if heap is None or overhead is not None:
        return None if heap is None else heap + (overhead or 0)
    factor = str(application.get("memoryOverheadFactor", 0.4 if application.get("type") in ("Python", "R") else 0.1))
    share = float(factor) if re.fullmatch(r"[0-9]?\.?[0-9]{1,6}", factor) else 0
    return heap + max(int(heap // _MI * share) * _MI, _LEAST_SPARK_OVERHEAD)


def _jvm_bytes(written: Any, unit: int) -> int | None:
    """To Flink and Spark, 512m is 512 mebibytes. `unit` is that of a bare number."""
    match = _JVM_SIZE.fullmatch(str(written))
    if match is None:
        return None
    return int(float(match[1]) * (1024 ** ("kmgt".index(match[2].lower()) + 1) if match[2] else unit))


def _overlaid(weaker: Object, stronger: Object) -> Object:
    """Two lists of tolerations may be merged or replaced. Keeping both can only allow more nodes."""
    merged = weaker | stronger
    for key in weaker.keys() & stronger.keys():
        if type(weaker[key]) is type(stronger[key]) is dict:
            merged[key] = weaker[key] | stronger[key]
        elif key == "tolerations" and type(weaker[key]) is type(stronger[key]) is list:
            merged[key] = weaker[key] + stronger[key]
    return merged


READERS: dict[tuple[str, str], tuple[Callable[[Object, KeyPath], Iterator[Template]], KeyPath]] = {
    ("ray.io", "RayCluster"): (_ray, ("spec",)),
    ("ray.io", "RayJob"): (_ray, ("spec", "rayClusterSpec")),
    ("ray.io", "RayService"): (_ray, ("spec", "rayClusterConfig")),
    ("flink.apache.org", "FlinkDeployment"): (_flink, ("spec",)),
    ("sparkoperator.k8s.io", "SparkApplication"): (_spark, ("spec",)),
    ("sparkoperator.k8s.io", "ScheduledSparkApplication"): (_spark, ("spec", "template")),
}
