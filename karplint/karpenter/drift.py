"""The hashes by which Karpenter tells that a node no longer matches its pool or class."""

from collections import Counter
from typing import Any

from karplint.karpenter import amis, releases, wire
from karplint.karpenter.admission import admit
from karplint.karpenter.releases import Release
from karplint.karpenter.roundtrip import as_stored
from karplint.kube import KeyPath, Object, mapping, parse_duration, parse_quantity, string
from karplint.system import ConversionError

SELECTORS = (
    "amiSelectorTerms",
    "subnetSelectorTerms",
    "securityGroupSelectorTerms",
    "capacityReservationSelectorTerms",
)
UNHASHED_LAUNCH_FIELDS = ("ipPrefixCount",)

Hashed = dict[KeyPath, Any]


def hash_changes(before: Object, after: Object, release: Release) -> bool:
    if string(before, "kind") != string(after, "kind") or string(after, "kind") not in ("NodePool", "EC2NodeClass"):
        raise ConversionError("only two NodePools or two EC2NodeClasses have hashes to compare")
    return hashed(_stored(before, release), release) != hashed(_stored(after, release), release)


def hashed(stored: Object, release: Release) -> Hashed:
    """Each field in the hash of a stored object, in a form that is equal exactly when its hash is."""
    if stored["kind"] == "NodePool":
        parts = [("spec", "template", "metadata"), ("spec", "template", "spec")]
        fields: Hashed = {(*part, key): value for part in parts for key, value in mapping(stored, *part).items()}
        ignored = ["requirements", "resources"]
    else:
        spec = mapping(stored, "spec")
        fields = {("spec", key): value for key, value in spec.items()}
        fields["spec", "amiFamily"] = amis.effective_family(spec)
        ignored = [*SELECTORS, *UNHASHED_LAUNCH_FIELDS]
        if release in releases.HASHES_KUBELET_APART:
            ignored.append("kubelet")
    return {
        path: digest(value, path, release)
        for path, value in fields.items()
        if path[-1] not in ignored and not _skipped(path, value)
    }


def digest(value: Any, path: KeyPath, release: Release) -> Any:
    """Follows mitchellh/hashstructure with the options that Karpenter passes."""
    if type(value) is dict:
        return frozenset(
            (key, digest(child, (*path, key), release))
            for key, child in value.items()
            if not _skipped((*path, key), child)
        )
    if type(value) is list:
        # The items' hashes are XORed, so order is invisible and two equal items cancel.
        counts = Counter(digest(item, (*path, 0), release) for item in value)
        return frozenset(item for item, count in counts.items() if count % 2)
    kind = wire.go_type(path, release)
    if kind == "quantity" and (quantity := parse_quantity(value)):
        return quantity.notation if release in releases.HASH_IGNORES_AMOUNTS else quantity.spelling
    if kind.startswith("duration") and (duration := parse_duration(value)) is not None:
        return duration
    return value


def _skipped(path: KeyPath, value: Any) -> bool:
    return wire.is_zero_field(path, value) or (path[-2:] == ("spec", "expireAfter") and value == "Never")


def _stored(obj: Object, release: Release) -> Object:
    admission = admit(obj, release)
    if unreadable := [error for error in admission.errors if error.keyword == "type" or error.path == ("apiVersion",)]:
        raise ConversionError(str(unreadable[0]), unreadable[0].path)
    return as_stored(admission.stored, release)
