"""What a trip through Karpenter's Go types does to a spec."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from karplint.karpenter import releases
from karplint.karpenter.releases import Release
from karplint.kube import KeyPath, Object, format_duration, is_placeholder, parse_duration, parse_quantity, show, spell
from karplint.system import ConversionError

RESERVED = ("kubeReserved", "systemReserved")
# Go maps, whose keys are the user's. Any other mapping is a struct.
MAPS = (
    *("labels", "annotations", "tags", "limits", "requests"),
    *(*RESERVED, "evictionHard", "evictionSoft", "evictionSoftGracePeriod"),
)
# Fields that are not pointers, so Go cannot tell their zero value from their absence.
PLAIN_FIELDS = ("value", "id", "name", "owner", "alias", "role", "kind", "apiVersion", "group", "rootVolume")
_GO_TYPES = {
    **dict.fromkeys(("maxPods", "podsPerCore", "evictionMaxPodGracePeriod"), "int32"),
    **dict.fromkeys(("duration", "terminationGracePeriod"), "duration"),
    **dict.fromkeys(("expireAfter", "consolidateAfter"), "duration or never"),
    "volumeSize": "quantity",
    "timeAdded": "time",
}
_TYPED_MAPS = ("limits", "requests", "evictionSoftGracePeriod")


def typed_values(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """The scalars that Go reads more strictly than the schema does."""
    for key, child in value.items() if type(value) is dict else enumerate(value or ()):
        if type(child) not in (dict, list):
            if path[-1] in _TYPED_MAPS or (key in _GO_TYPES and path[-1] not in MAPS):
                yield (*path, key), child
        elif key != "requirements":
            yield from typed_values(child, (*path, key))


def go_type(path: KeyPath, release: Release) -> str:
    """The Go type of a scalar, where it is one that has a spelling of its own."""
    name, parent = path[-1], path[-2] if len(path) > 1 else None
    if parent in MAPS:
        if parent in ("limits", "requests") or (parent in RESERVED and release in releases.RESERVED_ARE_QUANTITIES):
            return "quantity"
        return "duration" if parent == "evictionSoftGracePeriod" else ""
    return _GO_TYPES.get(str(name), "")


def is_zero_field(path: KeyPath, value: Any) -> bool:
    return value in ("", False) and path[-1] in PLAIN_FIELDS and (len(path) < 2 or path[-2] not in MAPS)


def reencode(value: Any, release: Release, path: KeyPath = ("spec",)) -> Any:
    """Respells quantities and durations, and drops what `omitempty` drops."""
    if type(value) is list:
        return [reencode(item, release, (*path, index)) for index, item in enumerate(value)]
    if type(value) is not dict:
        return respell(value, path, release)
    return {
        key: reencode(child, release, (*path, key)) for key, child in value.items() if not _omitted((*path, key), child)
    }


def respell(value: Any, path: KeyPath, release: Release) -> Any:
    """One scalar as Go writes it back. Raises ConversionError where Go cannot read it."""
    kind = go_type(path, release)
    if not kind or is_placeholder(value) or (kind == "duration or never" and value == "Never"):
        return value
    if kind == "time":
        return _utc(value, path)
    if kind == "int32" and type(value) is int and -(2**31) <= value < 2**31:
        return value
    if kind == "quantity" and (quantity := parse_quantity(value)):
        return quantity.spelling
    if kind.startswith("duration") and (duration := parse_duration(value)) is not None:
        return format_duration(duration) if kind == "duration" else value
    expected = "32-bit number" if kind == "int32" else kind.split()[0]
    raise ConversionError(f"{spell(path)} is {show(value)}, which Karpenter cannot read as a {expected}", path)


def marshal(value: Object) -> str:
    """JSON as Go's encoding/json writes it."""
    written = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return written.translate({ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"})


def unmarshal_fields(written: str, fields: tuple[str, ...]) -> list[tuple[str, Any]]:
    """The fields that Go's encoding/json would fill, in order: keys match in any case, and others are ignored."""
    try:
        parsed = json.loads(written, object_pairs_hook=tuple, parse_constant=int)
    except (ValueError, RecursionError):
        raise ConversionError("it is not valid JSON") from None
    if parsed is not None and type(parsed) is not tuple:
        raise ConversionError("it must be a JSON object")
    by_folded_name = {name.casefold(): name for name in fields}
    return [(by_folded_name[key.casefold()], value) for key, value in parsed or () if key.casefold() in by_folded_name]


def _omitted(path: KeyPath, value: Any) -> bool:
    if path[-2] == "nodeClassRef" and path[-1] == "name":
        return False
    if value == []:
        return path[-1] != "requirements"
    return (value == {} and path[-1] in MAPS) or is_zero_field(path, value)


def _utc(written: Any, path: KeyPath) -> Any:
    try:
        return datetime.fromisoformat(written).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (ValueError, TypeError, OverflowError):
        raise ConversionError(f"{show(written)} is not a time that Karpenter can read", path) from None
