"""The variables that a Flux Kustomization substitutes after its build."""

import re
from typing import Any

from karplint.kube.objects import Object, entries, mapping
from karplint.sources.context import Context
from karplint.sources.flux.objects import referenced
from karplint.sources.manifest import Manifest
from karplint.yamlio.scalars import resolve

_VARIABLE = re.compile(r"(?<!\$)\$\{(\w+)(?::?[=-]([^{}]*))?\}")


class Variables:
    def __init__(self, manifest: Manifest, context: Context) -> None:
        self._values: Object = {}
        self._are_all_known = True
        for _, reference in entries(manifest.obj, "spec", "postBuild", "substituteFrom"):
            if config := referenced(reference, manifest, context):
                self._values |= mapping(config.obj, "data")
            else:
                self._are_all_known = False
        self._values |= mapping(manifest.obj, "spec", "postBuild", "substitute")

    def substitute(self, value: Any) -> Any:
        if type(value) is dict:
            return {key: self.substitute(child) for key, child in value.items()}
        if type(value) is list:
            return [self.substitute(child) for child in value]
        if type(value) is not str or "${" not in value:
            return value
        result = _VARIABLE.sub(self._value_of, value)
        # Whether Flux then sees a number or a string depends on quoting that is lost here, so it stays unknown.
        return result if resolve(result) == result else value

    def _value_of(self, use: re.Match[str]) -> str:
        return str(self._values.get(use[1], (self._are_all_known and use[2]) or use[0]))
