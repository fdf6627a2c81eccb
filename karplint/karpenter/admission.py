"""The API server's verdict on a Karpenter object."""

from dataclasses import dataclass, field

from karplint.errors import KarplintError
from karplint.karpenter import crossfield, releases
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS, schema_for
from karplint.kube import metadata
from karplint.kube.objects import KeyPath, Object, api_of, clone, dig, is_placeholder, mapping, spell, string
from karplint.kube.structural import Pruned
from karplint.kube.violation import Violation


@dataclass
class Admission:
    stored: Object
    """The object, pruned and defaulted."""
    errors: list[Violation] = field(default_factory=list)
    """Each has a `field` and a `message`."""
    unknown_paths: list[KeyPath] = field(default_factory=list)
    has_gaps: bool = False
    """Placeholders stood for values that `stored` lacks."""

    @property
    def accepted(self) -> bool:
        return not self.errors

    @property
    def unknown_fields(self) -> list[str]:
        return sorted(map(spell, self.unknown_paths))


def is_served(obj: Object, release: Release) -> bool:
    group, version = api_of(obj)
    return release in releases.SERVED.get((group, string(obj, "kind"), version), ())


def with_defaults(obj: Object, release: Release) -> Object:
    return Pruned(obj, schema_for(obj["kind"], api_of(obj)[1], release)).value


def admit(obj: Object, release: Release, *, trust_placeholders: bool = False) -> Admission:
    kind, version = string(obj, "kind"), api_of(obj)[1]
    if kind not in KINDS_WITH_SCHEMAS:
        raise KarplintError(
            f"admission is modelled for {', '.join(KINDS_WITH_SCHEMAS)}, not {kind or 'an object without a kind'}"
        )
    if not is_served(obj, release):
        return Admission(clone(obj), [Violation(("apiVersion",), f"is not served for {kind} by Karpenter {release}")])
    schema = schema_for(kind, version, release)
    pruned = Pruned({key: value for key, value in obj.items() if key != "status"}, schema)
    result = Admission(pruned.value, unknown_paths=pruned.unknown)
    for key in [key for key in mapping(result.stored, "metadata") if key not in metadata.FIELDS]:
        result.unknown_paths.append(("metadata", key))
        del result.stored["metadata"][key]

    result.errors += sorted(pruned.violations, key=lambda error: error.keyword != "type")
    result.errors += _cross_field_errors(pruned, result.errors, kind, version, release)
    if not any(error.path == ("metadata",) for error in result.errors):
        result.errors += metadata.metadata_violations(result.stored)
    if trust_placeholders and result.errors:
        _forgive_placeholders(result)
    return result


def _cross_field_errors(
    pruned: Pruned, found: list[Violation], kind: str, version: str, release: Release
) -> list[Violation]:
    """Those on fields that have no fault so far."""
    # A rule can read only values of the right type.
    mistyped = [error.path for error in found if error.keyword == "type"]
    unreadable = {path[:length] for path in mistyped for length in range(len(path) + 1)}
    faulted, errors = {error.path for error in found}, []
    for rule, path, value in pruned.rule_sites:
        if path not in unreadable:
            for error in crossfield.RULES[rule](value, crossfield.Site(kind, version, release, path)):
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
            parent, last = dig(result.stored, *error.path[:-1]), error.path[-1]
            if type(last) is int:
                parent[last] = "" if error.schema["type"] == "string" else {}
            else:
                del parent[last]
