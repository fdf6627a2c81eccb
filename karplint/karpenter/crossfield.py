"""The rules that the CRDs state in CEL. A schema attaches them by name, with `x-rules`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from karplint.karpenter import amis
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import schema_at, schema_for
from karplint.kube import KeyPath, Object, Violation, is_placeholder, parse_quantity, show

_EVICTION_SIGNALS = (
    *("memory.available", "pid.available"),
    *("nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"),
)
_RESERVABLE = ("cpu", "memory", "ephemeral-storage", "pid")
_NARROWING_ONLY = ("owner", "ownerID")

Violations = Iterator[Violation]


class FieldSite(NamedTuple):
    """Where a rule runs. The paths of its violations are relative to this one."""

    kind: str
    version: str
    release: Release
    path: KeyPath
    refuses_label: Callable[[str, bool], str | None]
    """Why the provider refuses a key, as a template label or else as a requirement."""

    def schema(self, *path: str | int) -> Object:
        return schema_at(schema_for(self.kind, self.version, self.release), path or self.path) or {}


RULES: dict[str, Callable[[Any, FieldSite], Violations]] = {}


def _rule(function: Callable[[Any, FieldSite], Violations]) -> Callable[[Any, FieldSite], Violations]:
    RULES[function.__name__.replace("_", "-")] = function
    return function


@_rule
def not_empty(value: Any, _site: FieldSite) -> Violations:
    if not value:
        yield Violation((), "must not be empty")


@_rule
def is_quantity(value: Any, _site: FieldSite) -> Violations:
    if value in ("T", "Ti") and parse_quantity(value) is None:
        yield Violation((), "needs a number before its unit")


@_rule
def template_labels(values: Object, site: FieldSite) -> Violations:
    for key in values:
        if reason := site.refuses_label(key, True):
            yield Violation((key,), f"sets the label {key}, {reason}", (key,), "label")


@_rule
def requirement_key(key: str, site: FieldSite) -> Violations:
    if reason := site.refuses_label(key, False):
        yield Violation((), f"names {key}, {reason}", (key,), "label")


@_rule
def requirement_values(requirement: Object, site: FieldSite) -> Violations:
    operator, values = requirement.get("operator"), requirement.get("values", [])
    if not values and (operator == "In" or (operator == "NotIn" and site.kind == "NodeOverlay")):
        yield Violation(("values",), f"needs at least one value for the operator {operator}")
    elif operator == "In" and len(values) < requirement.get("minValues", 0):
        yield Violation(("minValues",), f"asks for more values than the {len(values)} listed", tuple(values))
    elif operator in ("Gt", "Lt", "Gte", "Lte"):
        is_number = len(values) == 1 and re.fullmatch(r"[-+]?[0-9]{1,30}", values[0])
        if not is_number or not 0 <= int(values[0]) < 2**63:
            yield Violation(("values",), f"must be one whole number, not negative, for {operator}", tuple(values))


@_rule
def static_pool(spec: Object, _site: FieldSite) -> Violations:
    if "replicas" not in spec:
        return
    if spec["replicas"] >= 2**31:
        yield Violation(("replicas",), f"must be at most {2**31 - 1}")
    if "weight" in spec:
        yield Violation(("weight",), "cannot be set on a pool with replicas")
    for resource in spec.get("limits", {}):
        if resource != "nodes":
            yield Violation(("limits", resource), "cannot be set on a pool with replicas; only limits.nodes can")


@_rule
def consolidation_v1beta1(disruption: Object, _site: FieldSite) -> Violations:
    policy, delay = disruption.get("consolidationPolicy"), disruption.get("consolidateAfter")
    if policy == "WhenUnderutilized" and delay not in (None, "Never"):
        yield Violation(("consolidateAfter",), "cannot be combined with WhenUnderutilized in v1beta1", (delay,))
    if policy == "WhenEmpty" and delay is None:
        yield Violation(("consolidateAfter",), "is required with WhenEmpty")


@_rule
def budget_windows(budgets: list[Object], _site: FieldSite) -> Violations:
    for index, budget in enumerate(budgets):
        if ("schedule" in budget) != ("duration" in budget):
            yield Violation((index,), "must set schedule and duration together, or neither")


@_rule
def some_budget_window(budgets: list[Object], site: FieldSite) -> Violations:
    """0.34.0 has the rule above inside out: it refuses a list only if no budget in it is right."""
    found = list(budget_windows(budgets, site))
    if len(found) == len(budgets):
        yield from found or not_empty(budgets, site)


@_rule
def reserved_resources(reserved: Object, _site: FieldSite) -> Violations:
    for resource, amount in reserved.items():
        if resource not in _RESERVABLE:
            yield Violation((resource,), f"cannot be reserved; only {', '.join(_RESERVABLE)} can", (resource,))
        elif type(amount) is not str:
            yield Violation((resource,), f"must be a string, not {amount}", (amount,), "type", {"type": "string"})
        elif amount.startswith("-"):
            yield Violation((resource,), "must not be negative", (amount,))


@_rule
def eviction_signals(thresholds: Object, _site: FieldSite) -> Violations:
    for signal in thresholds:
        if signal not in _EVICTION_SIGNALS:
            yield Violation((signal,), f"is not an eviction signal; use {', '.join(_EVICTION_SIGNALS)}", (signal,))


@_rule
def image_gc_thresholds(kubelet: Object, _site: FieldSite) -> Violations:
    high, low = kubelet.get("imageGCHighThresholdPercent"), kubelet.get("imageGCLowThresholdPercent")
    if high is not None and low is not None and high <= low:
        yield Violation(("imageGCHighThresholdPercent",), f"must be above imageGCLowThresholdPercent, which is {low}")


@_rule
def soft_evictions(kubelet: Object, _site: FieldSite) -> Violations:
    for one, other in (("evictionSoft", "evictionSoftGracePeriod"), ("evictionSoftGracePeriod", "evictionSoft")):
        for signal in kubelet.get(one, {}):
            if signal not in kubelet.get(other, {}):
                yield Violation((one, signal), f"needs the same signal in {other}", (signal,))


@_rule
def role_or_profile(spec: Object, _site: FieldSite) -> Violations:
    if "role" in spec and "instanceProfile" in spec:
        yield Violation(("instanceProfile",), "cannot be set together with role")
    elif "role" not in spec and "instanceProfile" not in spec:
        yield Violation((), "needs either role or instanceProfile")


@_rule
def custom_needs_terms(spec: Object, _site: FieldSite) -> Violations:
    if spec.get("amiFamily") == "Custom" and not spec.get("amiSelectorTerms"):
        yield Violation(("amiFamily",), "is Custom, which needs amiSelectorTerms")


@_rule
def family_fits_alias(spec: Object, _site: FieldSite) -> Violations:
    family, terms = spec.get("amiFamily"), spec.get("amiSelectorTerms", [])
    aliases = [term["alias"] for term in terms if "alias" in term]
    if family is None and terms and not aliases:
        yield Violation(("amiFamily",), "is required unless amiSelectorTerms has an alias")
    for alias in aliases:
        wanted = amis.FAMILY_OF_ALIAS.get(alias.partition("@")[0])
        if wanted and family not in (None, "Custom", wanted):
            yield Violation(("amiFamily",), f"must be {wanted} or Custom beside the alias {alias}", (family,))


@_rule
def alias_family(alias: str, site: FieldSite) -> Violations:
    known = [
        name for name, family in amis.FAMILY_OF_ALIAS.items() if family in site.schema("spec", "amiFamily")["enum"]
    ]
    name, at, version = alias.partition("@")
    if not at or "\n" in version or name not in known:
        words = f"must be family@version, where the family is one of {', '.join(known)}, not {show(alias)}"
        yield Violation((), words, (name,))


@_rule
def alias_version(alias: str, _site: FieldSite) -> Violations:
    name, at, version = alias.partition("@")
    if at and not version:
        yield Violation((), "needs a version after the @, such as latest")
    elif at and name.startswith("windows") and version.partition("@")[0] != "latest":
        yield Violation((), "must end in @latest, as Windows AMIs cannot be pinned", (version,))


@_rule
def terms_select(terms: list[Object], site: FieldSite) -> Violations:
    selectors = [name for name in site.schema()["items"]["properties"] if name not in _NARROWING_ONLY]
    for index, term in enumerate(terms):
        if not any(name in term for name in selectors):
            yield Violation((index,), f"needs one of {', '.join(selectors)}")


def _always_combined(terms: list[Object], field: str, others: tuple[str, ...] = ()) -> Violations:
    """The CRDs mean to refuse any such term, but refuse only a list in which every term is one."""
    if terms and all(field in term and set(term) & set(others or set(term) - {field}) for term in terms):
        yield Violation((0, field), f"cannot be combined with {' or '.join(others) or 'other fields'} in one term")


@_rule
def id_stands_alone(terms: list[Object], site: FieldSite) -> Violations:
    if "not-empty" not in site.schema()["x-rules"]:
        yield from not_empty(terms, site)
    yield from _always_combined(terms, "id")


@_rule
def name_stands_alone(terms: list[Object], _site: FieldSite) -> Violations:
    yield from _always_combined(terms, "name")


@_rule
def owner_without_tags(terms: list[Object], _site: FieldSite) -> Violations:
    yield from _always_combined(terms, "owner", ("tags",))


@_rule
def ami_terms_stand_alone(terms: list[Object], _site: FieldSite) -> Violations:
    for index, term in enumerate(terms):
        field = next((name for name in ("alias", "id") if name in term), None)
        if field and set(term) - {field, "ssmParameter"}:
            yield Violation((index, field), "cannot be combined with other fields in one term")
        elif field == "alias" and len(terms) > 1:
            yield Violation((index, field), "must be the only term")


@_rule
def selector_tags(tags: Object, _site: FieldSite) -> Violations:
    for key, value in tags.items():
        if not key or not value:
            yield Violation((key,), "must have a key and a value that are not empty")


@_rule
def instance_tags(tags: Object, site: FieldSite) -> Violations:
    for key in tags:
        if not key:
            yield Violation((key,), "must have a key that is not empty")
        elif key.startswith("kubernetes.io/cluster") or key in site.schema()["x-reserved-keys"]:
            yield Violation((key,), "is a tag that only Karpenter may set")


@_rule
def one_root_volume(devices: list[Object], _site: FieldSite) -> Violations:
    for index in [index for index, device in enumerate(devices) if device.get("rootVolume")][1:]:
        yield Violation((index, "rootVolume"), "marks a second root volume")


@_rule
def volume_source(ebs: Object, _site: FieldSite) -> Violations:
    if "snapshotID" not in ebs and "volumeSize" not in ebs:
        yield Violation((), "needs volumeSize or snapshotID")
    if "volumeInitializationRate" in ebs and not ebs.get("snapshotID"):
        yield Violation(("volumeInitializationRate",), "needs a snapshotID")


@_rule
def name_or_id(selector: Object, _site: FieldSite) -> Violations:
    if len(selector) != 1:
        yield Violation((), "needs either name or id, and not both")


@_rule
def network_interfaces(interfaces: list[Object], _site: FieldSite) -> Violations:
    slots = [
        (interface.get("networkCardIndex"), interface.get("deviceIndex"), interface.get("interfaceType"))
        for interface in interfaces
    ]
    if any(is_placeholder(slot[2]) for slot in slots):
        return
    if slots and (0, 0, "interface") not in slots:
        yield Violation((), "needs a primary interface: type interface, on card 0, at device index 0")
    if any(count > 1 for count in Counter(slot[:2] for slot in slots).values()):
        yield Violation((), "uses one card and device index twice")
    if any(count > 1 for count in Counter(slot[0] for slot in slots if slot[2] == "efa-only").values()):
        yield Violation((), "has two efa-only interfaces on one card")


@_rule
def one_price(spec: Object, _site: FieldSite) -> Violations:
    if "price" in spec and "priceAdjustment" in spec:
        yield Violation(("priceAdjustment",), "cannot be set together with price")


@_rule
def extended_resources_only(capacity: Object, _site: FieldSite) -> Violations:
    for resource in capacity:
        if resource in ("cpu", "memory", "ephemeral-storage", "pods"):
            yield Violation((resource,), "cannot be overlaid; only extended resources can")
