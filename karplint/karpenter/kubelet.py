"""Kubelet settings: the annotation that carries them through v1, and which ones a new node gets."""

from typing import Any

from karplint.karpenter import releases, wire
from karplint.karpenter.releases import Release
from karplint.kube import KeyPath, Object, annotation, api_of, dig, has_placeholder, parse_quantity, show
from karplint.system import ConversionError

ANNOTATION = "compatibility.karpenter.sh/v1beta1-kubelet-conversion"
ANNOTATION_PATH = ("metadata", "annotations", ANNOTATION)

# In the order of the Go struct, which is the order in the annotation. A JSON object is read as a tuple of pairs.
_FIELDS: dict[str, type] = {
    "clusterDNS": list,
    "maxPods": int,
    "podsPerCore": int,
    "systemReserved": tuple,
    "kubeReserved": tuple,
    "evictionHard": tuple,
    "evictionSoft": tuple,
    "evictionSoftGracePeriod": tuple,
    "evictionMaxPodGracePeriod": int,
    "imageGCHighThresholdPercent": int,
    "imageGCLowThresholdPercent": int,
    "cpuCFSQuota": bool,
}
_SHAPE_WORDS = {list: "a list of strings", int: "a whole number", tuple: "an object", bool: "true or false"}


POOL_PATH: KeyPath = ("spec", "template", "spec", "kubelet")
CLASS_PATH: KeyPath = ("spec", "kubelet")


def field_path(kind: str) -> KeyPath:
    return POOL_PATH if kind == "NodePool" else CLASS_PATH


def decode(written: str, release: Release) -> Object:
    """The settings in an annotation. Raises ConversionError where Go would fail."""
    settings: Object = {}
    for name, value in wire.unmarshal_fields(written, tuple(_FIELDS)):
        if value is None:
            settings.pop(name, None)
            continue
        _require_shape(name, value)
        if type(value) is tuple:
            value = settings.get(name, {}) | {key: _entry(name, key, item, release) for key, item in value}
        elif type(value) is list:
            value = [_entry(name, index, item, release) for index, item in enumerate(value)]
        settings[name] = value
    return wire.reencode(settings, release, ("kubelet",))


def encode(settings: Object) -> str:
    ordered = {name: settings[name] for name in _FIELDS if name in settings}
    return wire.marshal(
        {name: dict(sorted(value.items())) if type(value) is dict else value for name, value in ordered.items()}
    )


def carried_by(obj: Object, release: Release) -> Object | None:
    """The settings that a pool or claim itself carries, in the v1beta1 field or the v1 annotation.

    None means that it carries none; {} still overrides the class. Raises ConversionError if they cannot be read.
    """
    if api_of(obj)[1] == "v1beta1":
        settings = dig(obj, *field_path(obj["kind"]))
        return wire.reencode(settings, release, ("kubelet",)) if type(settings) is dict else None
    written = annotation(obj, ANNOTATION)
    if type(written) is not str or (written == "" and release not in releases.STORES_V1):
        return None
    return decode(written, release)


def effective(carried: Object | None, class_settings: Object | None, release: Release) -> Object:
    """What a new node starts with."""
    if release not in releases.STORES_V1:
        return carried or {}
    if carried is not None and release in releases.KUBELET_ANNOTATION_WINS:
        return carried
    return class_settings or {}


def differing(wanted: Object, actual: Object) -> list[str]:
    """The settings in `wanted` that `actual` lacks, or sets to something else."""
    have = meaning(actual)
    return [
        name
        for name, value in meaning(wanted).items()
        if have.get(name) != value and not has_placeholder([value, have.get(name)])
    ]


def meaning(settings: Object) -> Object:
    """Settings without their spelling, so that equal ones compare equal."""
    try:
        settings = wire.reencode(settings, releases.NEWEST, ("kubelet",))
    except ConversionError:
        return settings
    return {
        name: {key: _amount(amount) for key, amount in value.items()}
        if name in wire.RESERVED and type(value) is dict
        else value
        for name, value in settings.items()
    }


def _amount(value: Any) -> Any:
    quantity = parse_quantity(value)
    return quantity.amount if quantity else value


def _require_shape(name: str, value: Any) -> None:
    if type(value) is not _FIELDS[name] or (type(value) is int and not -(2**31) <= value < 2**31):
        actual = "an object" if type(value) is tuple else show(value)
        raise ConversionError(f"{name} must be {_SHAPE_WORDS[_FIELDS[name]]}, not {actual}")


def _entry(name: str, key: str | int, value: Any, release: Release) -> Any:
    is_quantity = wire.go_type((name, key), release) == "quantity"
    if value is None:
        return "0" if is_quantity else ""
    if type(value) is not str and not (is_quantity and type(value) in (int, float)):
        raise ConversionError(f"the values of {name} must be strings, not {show(value)}")
    return value
