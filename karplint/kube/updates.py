"""What an update changes in an object, and which of those changes the API server refuses."""

import base64
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from karplint.kube.objects import KeyPath, Object, api_of, dig, has_placeholder, mapping, merged, nested, string
from karplint.kube.quantity import parse_quantity

_RBAC, _STORAGE = "rbac.authorization.k8s.io", "storage.k8s.io"
_VOLUME_SOURCES = "csi nfs hostPath local awsElasticBlockStore azureDisk azureFile gcePersistentDisk iscsi"


def _paths(fields: str, under: str = "") -> list[KeyPath]:
    return [tuple((under + field).split(".")) for field in fields.split()]


_IMMUTABLE: dict[tuple[str, str], list[KeyPath]] = {
    **{("apps", kind): _paths("spec.selector") for kind in ("Deployment", "DaemonSet", "ReplicaSet")},
    **{(_RBAC, kind): _paths("roleRef") for kind in ("RoleBinding", "ClusterRoleBinding")},
    ("apps", "StatefulSet"): _paths("selector serviceName podManagementPolicy volumeClaimTemplates", "spec."),
    ("batch", "Job"): _paths(
        "template selector completions completionMode podFailurePolicy successPolicy backoffLimitPerIndex", "spec."
    ),
    ("", "Secret"): _paths("type"),
    ("", "ResourceQuota"): _paths("spec.scopes"),
    ("", "Service"): _paths("spec.clusterIP"),
    ("", "PersistentVolumeClaim"): _paths(
        "accessModes storageClassName volumeMode volumeName selector dataSource", "spec."
    ),
    ("", "PersistentVolume"): _paths(f"{_VOLUME_SOURCES} volumeMode", "spec."),
    (_STORAGE, "StorageClass"): _paths("provisioner parameters reclaimPolicy volumeBindingMode"),
    (_STORAGE, "CSIDriver"): _paths("attachRequired volumeLifecycleModes", "spec."),
    ("scheduling.k8s.io", "PriorityClass"): _paths("value preemptionPolicy"),
    ("networking.k8s.io", "IngressClass"): _paths("spec.controller"),
    ("node.k8s.io", "RuntimeClass"): _paths("handler"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _paths("scope names.kind", "spec."),
}
_FILESYSTEM: Object = {"spec": {"volumeMode": "Filesystem"}}
# Writing one of these out changes nothing.
_DEFAULTS: dict[str, Object] = {
    "StatefulSet": {"spec": {"podManagementPolicy": "OrderedReady"}},
    "Job": {"spec": {"completionMode": "NonIndexed"}},
    "Secret": {"type": "Opaque"},
    "PersistentVolumeClaim": _FILESYSTEM,
    "PersistentVolume": _FILESYSTEM,
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "CSIDriver": {"spec": {"attachRequired": True, "volumeLifecycleModes": ["Persistent"]}},
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},
}
# The cluster fills these in, so a value that Git starts to state may be the one that is there.
_ASSIGNED = _paths("clusterIP storageClassName volumeName", "spec.")
_SIZE: KeyPath = ("spec", "resources", "requests", "storage")
_NOT_APPLIED: Object = {"status": None, "metadata": {"namespace": None, "creationTimestamp": None}}


class Method(Enum):
    CLIENT_SIDE = auto()
    SERVER_SIDE = auto()
    REPLACE = auto()


def changed_paths(old: Object, new: Object) -> list[KeyPath]:
    return [] if old == new else list(_differences(_as_stored(old), _as_stored(new), ()))


def refused_paths(old: Object, new: Object, method: Method = Method.CLIENT_SIDE) -> list[KeyPath]:
    """The fields that keep a built-in kind from being updated. A placeholder may stand for the same value as before."""
    group, kind = api_of(new)[0], new["kind"]
    if (group, kind) not in _IMMUTABLE and (group, kind) != ("", "ConfigMap"):
        return []
    old, new = _as_stored(old), _as_stored(new)
    if kind == "Job" and dig(old, "spec", "ttlSecondsAfterFinished") is not None:
        return []  # The Job that ran is gone.
    frozen = _paths("data binaryData immutable") if old.get("immutable") is True else []
    changed = [
        path
        for field in (*_IMMUTABLE.get((group, kind), ()), *frozen)
        if not _may_change(field, old, new)
        for path in _differences(dig(old, *field), dig(new, *field), field)
    ]
    found = [*changed, *_refused_by_value(old, new, method)]
    return [path for path in found if not has_placeholder([dig(old, *path), dig(new, *path)])]


def _may_change(field: KeyPath, old: Object, new: Object) -> bool:
    was, will_be = dig(old, *field), dig(new, *field)
    if field == ("spec", "clusterIP"):
        has_no_address = "ExternalName" in (dig(old, "spec", "type"), dig(new, "spec", "type"))
        return has_no_address or not will_be or (not was and will_be != "None")
    if field == ("spec", "completions"):
        return dig(new, "spec", "completionMode") == "Indexed" or (was in (None, 1) and will_be in (None, 1))
    return (field in _ASSIGNED and was is None) or (
        field == ("spec", "template") and dig(old, "spec", "suspend") is True
    )


def _refused_by_value(old: Object, new: Object, method: Method) -> Iterator[KeyPath]:
    kind, strategy = new["kind"], ("spec", "strategy", "type")
    if kind == "PersistentVolumeClaim":
        was, will_be = (parse_quantity(dig(obj, *_SIZE)) for obj in (old, new))
        yield from [_SIZE] if was and will_be and will_be.amount < was.amount else []
    # A replacement lacks the selector and the labels that the server gave the Job.
    if kind == "Job" and method is Method.REPLACE and dig(new, "spec", "manualSelector") is not True:
        yield "spec", "selector"
    # Server-side apply keeps the default of rollingUpdate, which Recreate forbids.
    is_recreate = dig(new, *strategy) == "Recreate" != dig(old, *strategy)
    is_defaulted = not dig(old, "spec", "strategy", "rollingUpdate")
    if kind == "Deployment" and method is Method.SERVER_SIDE and is_recreate and is_defaulted:
        yield strategy


def _as_stored(obj: Object) -> Object:
    stored = merged(obj, _NOT_APPLIED)
    stored = merged(_DEFAULTS[obj["kind"]], _without_nulls(stored)) if obj["kind"] in _DEFAULTS else stored
    if obj["kind"] == "Secret":
        texts = mapping(obj, "stringData")
        encoded = {key: _encoded(string(texts, key)) for key in texts}
        stored = merged(stored, {"data": encoded, "stringData": None})
    if obj["kind"] == "StatefulSet" and type(claims := dig(obj, "spec", "volumeClaimTemplates")) is list:
        bare = (_as_stored(mapping(one) | {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}) for one in claims)
        stored = merged(stored, nested(("spec", "volumeClaimTemplates"), list(bare)))
    return stored


def _without_nulls(obj: Object) -> Object:
    return merged({}, obj)


def _encoded(text: str) -> str:
    return text if has_placeholder(text) else base64.b64encode(text.encode(errors="replace")).decode()


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[KeyPath]:
    if old == new and type(old) is type(new):
        return
    if {type(old), type(new)} <= {dict, type(None)}:
        keys = dict.fromkeys((*(old or ()), *(new or ())))
        inner = [found for key in keys for found in _differences(dig(old, key), dig(new, key), (*path, key))]
        yield from [path] if inner and None in (old, new) and path[:1] != ("metadata",) else inner
    elif type(old) is type(new) is list and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(pair[0], pair[1], (*path, index))
    elif not (old in (None, [], "") and new in (None, [], "")) and not _are_equal_quantities(old, new, path):
        yield path


def _are_equal_quantities(old: Any, new: Any, path: KeyPath) -> bool:
    if path[-2:-1] not in (("requests",), ("limits",), ("capacity",)):
        return False
    was, will_be = parse_quantity(old), parse_quantity(new)
    return was is not None and will_be is not None and was.amount == will_be.amount
