"""Finds the pod templates of any kind of workload, and the autoscalers that set their replicas."""

from karplint.kube import operators
from karplint.kube.objects import KeyPath, Object, api_of, dig, mapping, string
from karplint.kube.templates import Template, count_or

_TEMPLATES: tuple[KeyPath, ...] = (
    ("spec", "template"),
    ("spec", "jobTemplate", "spec", "template"),
    # KEDA's ScaledJob.
    ("spec", "jobTargetRef", "template"),
)
RUN_TO_COMPLETION = ("Job", "CronJob", "ScaledJob", "RayJob", "SparkApplication", "ScheduledSparkApplication")
# The key of an autoscaler's minimum, and its default.
AUTOSCALERS = {"HorizontalPodAutoscaler": ("minReplicas", 1), "ScaledObject": ("minReplicaCount", 0)}
_MAXIMUM = {"HorizontalPodAutoscaler": ("maxReplicas", None), "ScaledObject": ("maxReplicaCount", 100)}
_OPERATOR_KINDS = tuple(kind for _, kind in operators.READERS)


def templates_in(obj: Object) -> list[Template]:
    """Empty if the object makes no pods."""
    if type(obj.get("spec")) is not dict:
        return []
    kind = obj.get("kind")
    if kind in _OPERATOR_KINDS and (reader := operators.READERS.get((api_of(obj)[0], str(kind)))):
        return [template for template in reader[0](obj, reader[1]) if _has_containers(template.pod)]
    for path in ((),) if kind == "Pod" else _TEMPLATES:
        if _has_containers(pod := dig(obj, *path)):
            written = dig(obj, *path[:-1], "parallelism") if kind in RUN_TO_COMPLETION else obj["spec"].get("replicas")
            return [Template(path, pod, count_or(written, 1))]
    return []


def scaled_by(autoscaler: Object) -> tuple[str, str]:
    """The kind and the name of its workload."""
    target = mapping(autoscaler, "spec", "scaleTargetRef")
    return string(target, "kind") or "Deployment", string(target, "name")


def least_replicas(template: Template, autoscaler: Object | None) -> int | None:
    """The number of its pods, or its autoscaler's minimum. None if it is not known."""
    if autoscaler is None:
        return template.replicas
    key, default = AUTOSCALERS[autoscaler["kind"]]
    return count_or(dig(autoscaler, "spec", key), default)


def most_replicas(autoscaler: Object) -> int | None:
    """None if it is not known."""
    key, default = _MAXIMUM[autoscaler["kind"]]
    return count_or(dig(autoscaler, "spec", key), default)


def _has_containers(pod: object) -> bool:
    return type(dig(pod, "spec", "containers")) is list
