"""The API server's verdict on an object, by a CRD that the user supplies."""

import json
from functools import lru_cache

from karplint.karpenter.admission import Admission, finished
from karplint.kube import Object, Violation, api_of, clone, dig, entries, string
from karplint.kube.crd import rules
from karplint.kube.crd.definition import CrdDefinition
from karplint.kube.crd.structure import MOST_STEPS, Structure, TooManyStepsError
from karplint.system import KarplintError

# After one of these, the API server does not run the rules at all.
_BLOCKING = ("type", "required", "enum", "maxLength", "maxItems", "maxProperties")


class Crd(CrdDefinition):
    def __init__(self, obj: Object) -> None:
        super().__init__(obj)
        self._rules = rules.Rules()

    def serves(self, obj: Object) -> bool:
        group, version = api_of(obj)
        return (group, obj.get("kind")) == (self.group, self.kind) and version in self.schemas

    def admit(self, obj: Object, trust_placeholders: bool = False) -> Admission:
        if not self.serves(obj):
            return Admission(clone(obj), [Violation(("apiVersion",), f"is not served by the CRD of {self.kind}")])
        try:
            structure = self._structure(obj)
        except TooManyStepsError:
            return Admission(clone(obj), unchecked=[Violation((), f"its schema: it takes over {MOST_STEPS:,} steps")])
        errors = sorted(structure.violations, key=lambda error: error.keyword != "type")
        sites = rules.readable(structure.rule_sites, (error.path for error in errors if error.keyword in _BLOCKING))
        broken, unchecked = self._rules.judge(sites)
        faulted = {error.path for error in errors}
        errors += [error for error in broken if error.path not in faulted]
        errors += self._faults_of_scale(structure.value)
        return finished(Admission(structure.value, errors, structure.unknown, unchecked=unchecked), trust_placeholders)

    def forbidden_changes(self, old: Object, new: Object) -> list[Violation]:
        """Both are objects that it accepts."""
        try:
            earlier, sites = self._structure(old).value, self._structure(new).rule_sites
        except TooManyStepsError:
            return []
        return [error for error in self._rules.judge(sites, earlier).violations if not error.evidence]

    def _faults_of_scale(self, stored: Object) -> list[Violation]:
        """With the subresource that `kubectl scale` uses, the replicas must fit 32 bits."""
        versions = (one for _, one in entries(self.obj, "spec", "versions") if one.get("name") == api_of(stored)[1])
        path = tuple(string(next(versions), "subresources", "scale", "specReplicasPath").split(".")[1:])
        is_wrong = path and type(replicas := dig(stored, *path)) is int and not 0 <= replicas < 2**31
        return [Violation(path, f"must be from 0 to {2**31 - 1}")] if is_wrong else []

    def _structure(self, obj: Object) -> Structure:
        return Structure({key: value for key, value in obj.items() if key != "status"}, self.schemas[api_of(obj)[1]])


@lru_cache(maxsize=16)
def _read(written: str) -> Crd:
    """A caller usually has many objects for one CRD."""
    crd = Crd(json.loads(written))
    crd.check()
    return crd


def admit(obj: Object, definition: Object) -> Admission:
    crd = _read(json.dumps(definition, default=str))
    if crd.kind != obj.get("kind"):
        raise KarplintError(f"the CRD is that of {crd.kind}, not of {obj.get('kind') or 'an object without a kind'}")
    return crd.admit(obj)
