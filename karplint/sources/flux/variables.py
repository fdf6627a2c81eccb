"""The variables that a Flux Kustomization substitutes after its build."""

import marshal
import re
from typing import Any

import yaml

from karplint.kube import Object, annotation, entries, label, mapping
from karplint.model import Bundle, Manifest, SourceText
from karplint.sources.context import Context
from karplint.sources.flux import envsubst
from karplint.sources.flux.objects import note_unread, referenced
from karplint.sources.gotemplate.syntax import printed
from karplint.sources.programs import RenderError

_SWITCH = "kustomize.toolkit.fluxcd.io/substitute"
_NO_FOLDING = 2**30


class Substitutions:
    def __init__(self, manifest: Manifest, bundle: Bundle, context: Context) -> None:
        values: Object = {}
        self._are_all_known = True
        for _, reference in entries(manifest.obj, "spec", "postBuild", "substituteFrom"):
            if config := referenced(reference, context):
                values |= mapping(config.obj, "data")
            else:
                self._are_all_known = False
                note_unread(reference, bundle, context)
        values |= mapping(manifest.obj, "spec", "postBuild", "substitute")
        self._values = {name: printed(value).replace("\n", "") for name, value in values.items()}

    def apply_to(self, obj: Object) -> Any:
        """Raises RenderError."""
        is_disabled = "disabled" in (label(obj, _SWITCH), annotation(obj, _SWITCH))
        has_no_effect = (self._are_all_known and not self._values) or not re.search(rb"\$[{$]", marshal.dumps(obj))
        return obj if is_disabled or has_no_effect else self._substituted(obj)

    def _substituted(self, value: Any) -> Any:
        if type(value) is list:
            return [self._reread([item])[0] if _has_a_dollar(item) else self._substituted(item) for item in value]
        if type(value) is not dict:
            return value
        result = {}
        for key, child in value.items():
            name = next(iter(self._reread({key: 0}))) if _has_a_dollar(key) else key
            result[name] = self._reread({"key": child}).get("key") if _has_a_dollar(child) else self._substituted(child)
        return result

    def _reread(self, holder: Any) -> Any:
        """Flux substitutes in the YAML that it has written itself, where a string has quotes only if it needs them."""
        is_multiline = "\n" in str(holder.get("key") if type(holder) is dict else holder[0])
        style = "|" if is_multiline else None
        written = yaml.dump(holder, Dumper=yaml.CSafeDumper, width=_NO_FOLDING, allow_unicode=True, default_style=style)
        source = SourceText("", given=envsubst.expand(written, self._values, self._are_all_known))
        reread = source.documents[0].data if source.documents else None
        if type(reread) is not type(holder) or not reread:
            raise RenderError("a value is not valid YAML once its variables are substituted")
        return reread


def _has_a_dollar(value: Any) -> bool:
    return type(value) is str and ("${" in value or "$$" in value)
