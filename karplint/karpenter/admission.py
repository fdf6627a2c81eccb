"""The API server's verdict on a Karpenter object."""

from dataclasses import dataclass, field
from functools import cache, lru_cache

from karplint.karpenter import crossfield, providers, releases
from karplint.karpenter.providers import Provider
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS, schema_for
from karplint.kube import KeyPath, Object, Violation, api_of, dig, is_placeholder, mapping, metadata, objects, string
from karplint.kube.structural import Pruned
from karplint.system import KarplintError

_NEEDED = ("spec", "template", "nodeClassRef", "requirements", "key", "operator", "effect", "name", "nodes")


@dataclass
class Admission:
    stored: Object
    """The object, pruned and defaulted."""
    errors: list[Violation] = field(default_factory=list)
    """Each has a `field` and a `message`."""
    unknown_paths: list[KeyPath] = field(default_factory=list)
    has_gaps: bool = False
    """Placeholders stood for values that `stored` lacks."""
    unchecked: list[Violation] = field(default_factory=list)
    """The rules of a supplied CRD that could not be evaluated."""
    dropped_paths: list[KeyPath] = field(default_factory=list)
    """Where `stored`, or what the rules read, lacks a value."""

    @property
    def accepted(self) -> bool:
        return not self.errors

    @property
    def unknown_fields(self) -> list[str]:
        return sorted(map(objects.spell, self.unknown_paths))


def is_served(obj: Object, release: Release) -> bool:
    group, version = api_of(obj)
    return release in releases.SERVED.get((group, string(obj, "kind"), version), ())


def has_schema(obj: Object, release: Release, provider: Provider) -> bool:
    """`release` is the provider's own."""
    group, version = api_of(obj)
    if (group, obj.get("kind")) == provider.class_kind:
        return release in dict(provider.class_versions).get(version, ())
    return obj.get("kind") in KINDS_WITH_SCHEMAS and is_served(obj, provider.core_release(release))


def newest_for(obj: Object, provider: Provider) -> Release:
    """The newest of a provider's releases that serves an object, or else its newest."""
    group, version = api_of(obj)
    return _newest_for(group, string(obj, "kind"), version, provider.class_kind)


@lru_cache(maxsize=256)
def _newest_for(group: str, kind: str, version: str, class_kind: providers.ClassKind) -> Release:
    provider, last = providers.provider_of(class_kind), releases.newest_serving(group, kind, version)
    return next((one for one in reversed(provider.releases) if provider.core_release(one) <= last), last)


def schema_of(kind: str, version: str, release: Release, provider: Provider) -> Object:
    """`release` is the provider's own."""
    if kind == provider.class_kind.kind:
        return schema_for(kind, version, release)
    if kind == "NodePool" and version == "v1" and provider.default_expiry:
        return _with_default_expiry(provider.core_release(release), provider.default_expiry)
    return schema_for(kind, version, provider.core_release(release))


@cache
def _with_default_expiry(release: Release, expiry: str) -> Object:
    path = ("properties", "spec", "properties", "template", "properties", "spec", "properties", "expireAfter")
    return objects.merged(schema_for("NodePool", "v1", release), objects.nested(path, {"default": expiry}))


def with_defaults(obj: Object, release: Release) -> Object:
    return Pruned(obj, schema_for(obj["kind"], api_of(obj)[1], release)).value


def admit(
    obj: Object, release: Release, provider: Provider = providers.AWS, *, trust_placeholders: bool = False
) -> Admission:
    kind, version = string(obj, "kind"), api_of(obj)[1]
    if kind not in KINDS_WITH_SCHEMAS and not (kind == provider.class_kind.kind and provider.class_versions):
        kinds = ", ".join(dict.fromkeys((*KINDS_WITH_SCHEMAS, *(kind for _, kind in providers.BY_CLASS_KIND))))
        raise KarplintError(f"admission is modelled for {kinds}, not {kind or 'an object without a kind'}")
    if not has_schema(obj, release, provider):
        not_served = Violation(("apiVersion",), f"is not served for {kind} by Karpenter {release}")
        return Admission(objects.clone(obj), [not_served])
    schema = schema_of(kind, version, release, provider)
    pruned = Pruned({key: value for key, value in obj.items() if key != "status"}, schema)
    errors = sorted(pruned.violations, key=lambda error: error.keyword != "type")
    site = crossfield.FieldSite(
        kind,
        version,
        release if kind == provider.class_kind.kind else provider.core_release(release),
        (),
        lambda key, as_label: provider.label_restriction(key, kind, version, release, as_label),
    )
    errors += _cross_field_errors(pruned, errors, site, provider)
    return finished(Admission(pruned.value, errors, pruned.unknown), trust_placeholders)


def finished(result: Admission, trust_placeholders: bool) -> Admission:
    """Adds the verdict on the metadata, which no CRD has a say in."""
    for key in [key for key in mapping(result.stored, "metadata") if key not in metadata.FIELDS]:
        result.unknown_paths.append(("metadata", key))
        del result.stored["metadata"][key]
    if not any(error.path == ("metadata",) for error in result.errors):
        result.errors += metadata.metadata_violations(result.stored)
    if trust_placeholders and result.errors:
        _forgive_placeholders(result)
    return result


def in_known_shapes(stored: Object, as_modelled: Admission, result: Admission) -> Object | None:
    """What a supplied CRD stores, less the values of a type that karplint's own schema does not give them.

    Those are noted in `result`. None if a field or an item is then missing that the rules count on.
    """
    known = objects.clone(stored)
    mistyped = [error.path for error in as_modelled.errors if error.keyword == "type"]
    for path in (*mistyped, *as_modelled.dropped_paths):
        if type(parent := dig(known, *path[:-1])) is not dict or path[-1] in _NEEDED:
            return None
        parent.pop(path[-1], None)
        result.dropped_paths.append(path)
        result.has_gaps = True
    is_lacking = any(error.keyword == "required" and error.path[-1] in _NEEDED for error in as_modelled.errors)
    return None if is_lacking or any(value is None for _, value in objects.walk(known.get("spec", {}))) else known


def _cross_field_errors(
    pruned: Pruned, found: list[Violation], site: crossfield.FieldSite, provider: Provider
) -> list[Violation]:
    """The faults between fields that have no fault of their own."""
    # A rule can read only values of the right type.
    mistyped = [error.path for error in found if error.keyword == "type"]
    unreadable = {path[:length] for path in mistyped for length in range(len(path) + 1)}
    faulted, errors = {error.path for error in found}, []
    for rule, path, value in pruned.rule_sites:
        if path not in unreadable:
            shared = crossfield.RULES.get(rule)
            for error in shared(value, site._replace(path=path)) if shared else provider.class_rule(rule, value):
                if path + error.path not in faulted:
                    faulted.add(path + error.path)
                    errors.append(error._replace(path=path + error.path))
    return errors


def _forgive_placeholders(result: Admission) -> None:
    """Drops the errors that rest on a placeholder, and the placeholders that stand where no text can."""
    undecided = [error for error in result.errors if any(map(is_placeholder, error.evidence))]
    result.errors = [error for error in result.errors if not any(map(is_placeholder, error.evidence))]
    for error in undecided:
        if error.keyword == "type":
            result.has_gaps = True
            result.dropped_paths += [] if type(error.path[-1]) is int else [error.path]
            parent, last = dig(result.stored, *error.path[:-1]), error.path[-1]
            if type(last) is int:
                parent[last] = "" if error.schema["type"] == "string" else {}
            else:
                del parent[last]
