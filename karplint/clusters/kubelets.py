"""The kubelet settings that a pool or a class carries."""

from typing import NamedTuple

from karplint.clusters.resource import Resource
from karplint.karpenter import kubelet, releases
from karplint.kube import KeyPath, Object, dig
from karplint.system import ConversionError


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


def of_class(node_class: Resource | None) -> Object | None:
    settings = dig(node_class.admitted, "spec", "kubelet") if node_class else None
    return settings if type(settings) is dict else None
