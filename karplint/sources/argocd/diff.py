"""What Argo CD says of one object after it has synced it: Synced, OutOfSync or Failed, and why."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from karplint.kube import KeyPath, Object, api_of, dig, mapping, string, walk
from karplint.kube.deviations import Deviation, Way, deviations_of
from karplint.kube.metadata import MAX_ANNOTATION_BYTES
from karplint.kube.shapes import KindShape
from karplint.kube.updates import Method
from karplint.sources.argocd import release, rewrites
from karplint.system import grouped

# Argo CD has no Go types for these, and compares them as it does custom resources.
_WITHOUT_A_GO_TYPE = ("apiextensions.k8s.io", "apiregistration.k8s.io")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ALWAYS_RETYPED = (("selector", "PodDisruptionBudget"), ("limits", "LimitRange"))
# By the name of a list that no patch merges: whether a mapping in it lacks a field that has a default.
_GETS_A_DEFAULT: dict[str | int, Callable[[Object], bool]] = {
    **dict.fromkeys(("ingress", "egress"), lambda one: "port" in one and not one.get("protocol")),
    **dict.fromkeys(("rules", "resourceRules"), lambda one: "operations" in one and not one.get("scope")),
    "subjects": lambda one: one.get("kind") in ("User", "Group") and not one.get("apiGroup"),
    **dict.fromkeys(
        ("sources", "items"),
        lambda one: (
            ("fieldPath" in one and not one.get("apiVersion"))
            or ("serviceAccountToken" in one and not dig(one, "serviceAccountToken", "expirationSeconds"))
        ),
    ),
}


class Status(StrEnum):
    SYNCED = "Synced"
    OUT_OF_SYNC = "OutOfSync"
    FAILED = "Failed"


class Diff(Enum):
    THREE_WAY = auto()
    STRUCTURED = auto()
    """Argo CD merges by the schema itself, without the defaults of a CRD."""
    SERVER_SIDE = auto()
    """Argo CD asks the API server for a dry run."""


class Mode(NamedTuple):
    method: Method
    diff: Diff


MODES = {
    "client-side": Mode(Method.CLIENT_SIDE, Diff.THREE_WAY),
    "server-side": Mode(Method.SERVER_SIDE, Diff.STRUCTURED),
    "server-side-diff": Mode(Method.SERVER_SIDE, Diff.SERVER_SIDE),
}


class Fault(NamedTuple):
    """One thing in a manifest, with what comes of it."""

    cause: Deviation
    paths: tuple[KeyPath, ...] = ()
    """The fields that differ because of it. None do if it fails the sync."""
    is_rewritten: bool = False
    """Argo CD's own controller drops the value, and the API server does not."""


@dataclass
class Verdict:
    faults: list[Fault]
    is_too_large: bool = False

    @property
    def status(self) -> Status:
        if self.is_too_large or not all(fault.paths for fault in self.faults):
            return Status.FAILED
        return Status.OUT_OF_SYNC if self.faults else Status.SYNCED

    @property
    def paths(self) -> list[KeyPath]:
        paths = {path for fault in self.faults for path in fault.paths if self.status is Status.OUT_OF_SYNC}
        return sorted(paths, key=lambda path: [(type(step) is str, step) for step in path])


def verdict_on(obj: Object, shape: KindShape, mode: Mode, argo_cd: release.Version = release.ASSUMED) -> Verdict:
    # Argo CD adds an annotation of its own to every object.
    found = [one for one in deviations_of(obj, shape) if one.path != ("metadata", "annotations") or one.written]
    group = api_of(obj)[0]
    has_a_go_type = shape.is_built_in and group not in _WITHOUT_A_GO_TYPE
    assigned = _assigned_metadata(obj, shape, counts_null=has_a_go_type and mode.diff is Diff.THREE_WAY)
    found = [*(one for one in found if all(one.path != other.path for other in assigned)), *assigned]
    if refused := [Fault(one) for one in found if _is_refused(one, shape, mode)]:
        return Verdict(refused, is_too_large(obj, mode))
    faults = [Fault(one, (one.path,)) for one in assigned if mode.diff is not Diff.SERVER_SIDE]
    found = found[: len(found) - len(assigned)]
    if (group, obj["kind"]) == ("argoproj.io", "Application"):
        dropped = list(rewrites.dropped_from(obj, shape, found, argo_cd))
        faults += [
            Fault(one, (one.path,), is_rewritten=True)
            for one in dropped
            if _says_something(one) or mode.diff is not Diff.THREE_WAY
        ]
        found = [one for one in found if one.way is not Way.OMITTED or one.path[0] == "metadata"]
    if group == "apiextensions.k8s.io" and argo_cd < release.COMPARES_PRESERVE_UNKNOWN_FIELDS:
        found = [one for one in found if one.path != ("spec", "preserveUnknownFields")]
    if found and mode.diff is not Diff.SERVER_SIDE:
        faults += _through_a_go_type(obj, found, mode) if has_a_go_type else _as_json(found, mode)
    return Verdict(faults, is_too_large(obj, mode))


def is_too_large(obj: Object, mode: Mode) -> bool:
    """Client-side apply keeps the whole manifest in an annotation."""
    return mode.method is Method.CLIENT_SIDE and size_of_annotations(obj) > MAX_ANNOTATION_BYTES


def size_of_annotations(obj: Object) -> int:
    """After a client-side apply, less Argo CD's own few bytes."""
    annotations = {key: text for key, text in mapping(obj, "metadata", "annotations").items() if key != _LAST_APPLIED}
    plain = obj | {"metadata": mapping(obj, "metadata") | {"annotations": annotations}}
    text = json.dumps(plain, ensure_ascii=False, separators=(",", ":"), default=str)
    own = "".join(key + string(annotations, key) for key in annotations)
    # Go writes each of these as six characters.
    return len((text + own + _LAST_APPLIED).encode(errors="replace")) + 5 * sum(map(text.count, "<>&"))


def _assigned_metadata(obj: Object, shape: KindShape, counts_null: bool) -> list[Deviation]:
    """A manifest has these if it was saved from a cluster."""
    metadata = mapping(obj, "metadata")
    stated = (key for key in ("resourceVersion", "uid") if metadata.get(key) or (counts_null and key in metadata))
    return [Deviation(Way.ASSIGNED, ("metadata", key), metadata[key], None, shape) for key in stated]


def _is_refused(one: Deviation, shape: KindShape, mode: Mode) -> bool:
    if one.way is Way.WRONG_TYPE or (one.way is Way.NULL and one.path[:-1] == ("metadata", "annotations")):
        return True
    if one.way is Way.ASSIGNED:
        return one.path[-1] == "uid" and mode.method is Method.SERVER_SIDE
    if one.way is Way.KEYLESS:
        # The API server demands the key of any other list.
        return mode.diff is Diff.THREE_WAY and shape.is_built_in and one.path[-2] == "imagePullSecrets" and not one.atom
    if mode.diff is Diff.THREE_WAY:
        return one.way is Way.REPEATED and not shape.is_built_in and one.path[0] != "metadata"
    if one.way is Way.NULL:
        reaches_the_server = mode.method is Method.SERVER_SIDE or mode.diff is Diff.SERVER_SIDE
        return reaches_the_server and not shape.is_built_in and one.stored is None and one.path[0] != "metadata"
    # A schema that lists no fields takes any, and the server then prunes them.
    return one.way is Way.REPEATED or (one.way is Way.UNKNOWN and bool(one.parent.fields))


def _through_a_go_type(obj: Object, found: list[Deviation], mode: Mode) -> Iterator[Fault]:
    """The type makes both sides alike, unless one unknown field keeps Argo CD from using it."""
    # Go takes a field that differs only in case for the known one.
    unknown = [one for one in found if one.way is Way.UNKNOWN and not _is_in_another_case(one)]
    if unknown:
        seen = [one for one in found if not _is_retyped(obj, one.path)]
        exposed = [one.path for one in seen if _is_exposed(one)]
        differing = [one for one in seen if one.way is Way.UNKNOWN and _says_something(one)]
        for one in differing or unknown[: bool(exposed)]:
            yield Fault(one, (*[one.path] * bool(differing), *exposed))
    for one in found:
        if one.way in (Way.NULL, Way.OMITTED) and mode.method is not Method.REPLACE and _is_assigned(obj, one.path):
            yield Fault(one._replace(way=Way.ASSIGNED), (one.path,))
        elif one.way is Way.DEFAULTED:
            yield from [Fault(one, (one.path,))] if _is_left_unfilled(obj, one, mode) else []
        elif one.way is Way.NULL and one.parent.is_a_map and not unknown and not _is_retyped(obj, one.path):
            yield from [Fault(one, (_emptied(obj, one.path),))] if mode == MODES["client-side"] else []


def _is_in_another_case(one: Deviation) -> bool:
    return str(one.path[-1]).lower() in map(str.lower, one.parent.fields)


def _is_left_unfilled(obj: Object, one: Deviation, mode: Mode) -> bool:
    """For what the API server always writes out, although Kubernetes has no default for it."""
    is_structured = mode.diff is Diff.STRUCTURED
    if one.path[-1] in ("apiVersion", "kind"):
        return is_structured
    is_replaced = one.atom is list or (is_structured and one.atom is not None)
    return is_replaced and one.path[-1] != "protocol" and not _is_retyped(obj, one.path)


def _is_exposed(one: Deviation) -> bool:
    """Whether only the Go type hides this. An empty text may get a default on both sides."""
    is_plain_zero = one.way is Way.OMITTED and (one.written != "" or one.atom is list)
    return is_plain_zero or one.way is Way.RESPELLED


def _is_retyped(obj: Object, path: KeyPath) -> bool:
    """Argo CD fills in Kubernetes' defaults by replacing such a value whole, with what its Go type holds."""
    for length, step in enumerate(path[:-1], 1):
        part = dig(obj, *path[:length])
        if step in ("volumeClaimTemplates", "subsets") or (step, obj["kind"]) in _ALWAYS_RETYPED:
            return True
        if type(part) is list and step in _GETS_A_DEFAULT:
            mappings = (value for _, value in walk(part) if type(value) is dict)
            return any(_GETS_A_DEFAULT[step](one) for one in mappings)
    return False


def _is_assigned(obj: Object, path: KeyPath) -> bool:
    """Whether the cluster gives the field a value that is no fixed default."""
    kind, field = string(obj, "spec", "type") or "ClusterIP", path[-1]
    if obj["kind"] != "Service" or path[0] != "spec" or kind == "ExternalName":
        return False
    if field == "nodePort":
        is_turned_off = kind == "LoadBalancer" and dig(obj, "spec", "allocateLoadBalancerNodePorts") is False
        return kind != "ClusterIP" and not is_turned_off
    if field == "healthCheckNodePort":
        return kind == "LoadBalancer" and dig(obj, "spec", "externalTrafficPolicy") == "Local"
    return field in ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")


def _emptied(obj: Object, path: KeyPath) -> KeyPath:
    """What is missing once kubectl has dropped a null: its key, or the whole mapping."""
    siblings = mapping(obj, *path[:-1])
    if obj["kind"] == "Secret" and path[0] != "metadata":
        siblings, path = mapping(obj, "data") | mapping(obj, "stringData"), ("data", path[-1])
    return path[:-1] if all(value is None for value in siblings.values()) else path


def _as_json(found: list[Deviation], mode: Mode) -> Iterator[Fault]:
    if mode.diff is Diff.STRUCTURED:
        # Argo CD does not recognize an item whose key is a default, and so takes the item as a whole.
        unmatched = tuple(one.path[:-1] for one in found if one.is_a_key and one.stored is not None)
        for one in found:
            is_whole = one.atom is not None or any(one.path[: len(item)] == item for item in unmatched)
            yield from [Fault(one, (one.path,))] if _differs_when_merged(one, is_whole) else []
        return
    # Without a type, a list that differs anywhere is replaced whole, and so loses its defaults.
    defaulted = grouped((one.outer_list, one.path) for one in found if one.stored is not None and one.outer_list)
    for one in (one for one in found if one.way in (Way.UNKNOWN, Way.OMITTED, Way.NULL)):
        if paths := (*[one.path] * _says_something(one), *defaulted.get(one.outer_list, ())):
            yield Fault(one, paths)


def _differs_when_merged(one: Deviation, is_whole: bool) -> bool:
    if one.way is Way.NULL and not is_whole:
        # A null in place of a mapping is merged like an empty one.
        field = one.parent.field(str(one.path[-1]))
        return field is not None and field.type != "object" and one.path != ("metadata", "creationTimestamp")
    return is_whole if one.way is Way.DEFAULTED else one.way is not Way.KEYLESS


def _says_something(one: Deviation) -> bool:
    """A patch takes a null for "delete", which changes nothing where the field is absent."""
    return any(value is not None and (type(value) is not dict or not value) for _, value in walk(one.written))
