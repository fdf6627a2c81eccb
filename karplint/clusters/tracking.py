"""Reads from a running object which Application of Argo CD tracks it."""

from karplint.kube import annotation, entries, label, names, string
from karplint.model import Manifest


def is_tracked_by_id(live: Manifest) -> bool:
    """Controllers copy the annotation to what they create, so it counts only where it names its own object."""
    _, _, rest = str(annotation(live.obj, "argocd.argoproj.io/tracking-id")).partition(":")
    return rest.startswith(f"{live.group}/{live.kind}:") and rest.endswith(f"/{live.name}")


def application_of(live: Manifest) -> str:
    if is_tracked_by_id(live):
        return annotation(live.obj, "argocd.argoproj.io/tracking-id").partition(":")[0].rpartition("_")[2]
    # Labels are inherited too, by pods and the like, so there must be a sign that this one was applied.
    was_applied = (
        live.kind in (*names.WEBHOOK_CONFIGURATIONS, "NodePool")
        or f'"kind":"{live.kind}"' in str(annotation(live.obj, "kubectl.kubernetes.io/last-applied-configuration"))
        or any("argocd" in string(fields, "manager") for _, fields in entries(live.obj, "metadata", "managedFields"))
    )
    is_helms = annotation(live.obj, "meta.helm.sh/release-name") is not None
    instance = label(live.obj, "argocd.argoproj.io/instance") or (
        "" if is_helms else label(live.obj, "app.kubernetes.io/instance")
    )
    return instance if was_applied else ""
