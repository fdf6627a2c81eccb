"""The kubelet settings of a pool, from Git and from the cluster together."""

from typing import NamedTuple

from karplint.errors import ConversionError
from karplint.inventory.change import Change
from karplint.inventory.resource import Resource
from karplint.karpenter import kubelet, releases
from karplint.kube.metadata import annotation
from karplint.kube.objects import KeyPath, Object, dig

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Carried(NamedTuple):
    """Settings on the pool itself, in the v1beta1 field or the annotation."""

    settings: Object | None
    """None if they cannot be read."""
    path: KeyPath
    only_live: bool = False


def path_in(resource: Resource) -> KeyPath:
    return kubelet.field_path(resource.kind) if resource.manifest.version == "v1beta1" else kubelet.ANNOTATION_PATH


def in_manifest(resource: Resource) -> Carried | None:
    path = path_in(resource)
    obj = resource.admitted or resource.manifest.obj
    if dig(obj, *path) is None:
        return None
    try:
        settings = kubelet.carried_by(obj, min(resource.release, releases.LAST_CONVERTING))
    except ConversionError:
        return Carried(None, path)
    return None if settings is None else Carried(settings, path)


def after_sync(pool: Resource, change: Change) -> Carried | None:
    """An annotation that is only in the cluster outlives a v1 apply, unless an earlier apply put it there."""
    running = change.running(pool)
    written = in_manifest(pool)
    if written or not running or pool.manifest.version != "v1" or was_annotated_in_git(pool, change):
        return written
    live = in_manifest(running)
    return Carried(live.settings, ("metadata", "name"), only_live=True) if live else None


def was_annotated_in_git(pool: Resource, change: Change) -> bool:
    earlier = change.previous.counterpart(pool) if change.previous else None
    if earlier is None:
        return False
    if change.before:
        return annotation(earlier.manifest.obj, kubelet.ANNOTATION) is not None
    return kubelet.ANNOTATION in str(annotation(earlier.manifest.obj, _LAST_APPLIED))


def of_class(node_class: Resource | None) -> Object | None:
    settings = dig(node_class.admitted, "spec", "kubelet") if node_class else None
    return settings if type(settings) is dict else None
