"""Finds the pod template of any kind of workload."""

from karplint.kube.objects import KeyPath, Object, dig

_TEMPLATES: tuple[KeyPath, ...] = (
    ("spec", "template"),
    ("spec", "jobTemplate", "spec", "template"),
    # KEDA's ScaledJob.
    ("spec", "jobTargetRef", "template"),
)


def template_path(obj: Object) -> KeyPath | None:
    """Where an object has the `metadata` and `spec` of its pods. None if it makes no pods."""
    if type(obj.get("spec")) is not dict:
        return None
    paths = ((),) if obj.get("kind") == "Pod" else _TEMPLATES
    return next((path for path in paths if type(dig(obj, *path, "spec", "containers")) is list), None)
