"""Gets a chart past the failures that come from what karplint left out, or could not know."""

import re
from dataclasses import replace
from typing import Any

from karplint.karpenter import charts
from karplint.kube import KeyPath, dig, nested, walk
from karplint.model import Reach
from karplint.sources.render import helm_defaults
from karplint.sources.render.helm_archives import unpacked
from karplint.sources.render.helm_stage import COPY, StagedChart
from karplint.sources.render.helm_values import Layer, combined

A_DEPENDENCY = "a dependency left out"
_OWN_PLACEHOLDER = re.compile(r"<<[^<>]+>>|\$\{[^{}]*\}")
_VALUES_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_NIL_POINTER = re.compile(r"<\$?[\w.]*?\.Values((?:\.\w+)+)>: nil pointer")
_MISSING_HELPER = re.compile(r'(?:no template "([\w./-]+)" associated|template "([\w./-]+)" not defined)')
_TEMPLATE = re.compile(r"[\w.-]+/((?:charts/[\w.-]+/)*templates/[\w./-]*\w)")
# These hold whatever the values are.
_FAULT_OF_THE_TEXT = re.compile(r"parse error (at|on|in)")


class Mending:
    """Each step answers one of helm's errors, so that no more is made up than the chart needs."""

    def __init__(self, staged: StagedChart, files: dict[str, bytes]) -> None:
        self._staged, self.files, self.settings = staged, files, staged.chart.settings
        self.helpers: list[str] = []
        """The helpers for which a placeholder stands."""
        self.unset: list[KeyPath] = []
        """The values that were placeholders, where the chart needs a mapping or a list."""
        self.left_out: dict[str, tuple[str, str]] = {}
        """By a template's path in the chart: helm's error, and the substitute that caused it."""

    def mend(self, error: str) -> bool:
        """Returns whether anything was changed."""
        if not (substitute := self.substitute_behind(error)):
            return False
        steps = (self._define_a_helper, self._unset_placeholders, self._add_a_mapping, self._require_nothing)
        return any(step(error) for step in steps) or self._leave_out_a_template(error, substitute)

    def substitute_behind(self, error: str) -> str:
        """Empty if the chart fails like this for its real deployer too."""
        if _FAULT_OF_THE_TEXT.search(error):
            return ""
        absent = self._staged.absent_dependencies
        if _MISSING_HELPER.search(error):
            return A_DEPENDENCY if self._missing_helper(error) else ""
        nil = _NIL_POINTER.search(error)
        if absent and (".Subcharts" in error or (nil and any(_keys(nil[1])[: len(at)] == at for at in absent))):
            return A_DEPENDENCY
        if self._lacks_values:
            return "only the values that it found"
        return "placeholders for some values" if self.unset or self._placeholders() else ""

    @property
    def _lacks_values(self) -> bool:
        bundle = self._staged.bundle
        return self.settings.may_lack_values or bool(self.settings.assumption) or bundle.is_in_doubt(Reach.SETTINGS)

    def _placeholders(self) -> list[KeyPath]:
        """In a values file, such a text is the user's own, and reaches helm as it stands."""
        values = (pair for layer in self.settings.layers if not layer.is_a_file for pair in walk(layer.data))
        return [path for path, value in values if type(value) is str and _OWN_PLACEHOLDER.search(value)]

    def _missing_helper(self, error: str) -> str:
        """The helper that helm names, if a dependency that was left out may have it."""
        match, absent = _MISSING_HELPER.search(error), self._staged.absent_dependencies.values()
        name = match[1] or match[2] if match else ""
        may_have_it = (chart.name not in charts.CHARTS or name.startswith(f"{chart.name}.") for chart in absent)
        return name if any(may_have_it) else ""

    def _define_a_helper(self, error: str) -> bool:
        if not (name := self._missing_helper(error)) or name in self.helpers:
            return False
        # With the versions in it, the text changes when the helper's result may.
        versions = "-".join(chart.version for chart in self._staged.absent_dependencies.values())
        text = f"<<{name}-{re.sub(r'[^0-9.-]', '', versions)}>>"
        body = f'"{text}": "{text}"' if name.lower().endswith(("labels", "annotations")) else text
        definition = f'{{{{- define "{name}" -}}}}{body}{{{{- end -}}}}'
        self.files = self.files | {f"{COPY}/templates/_karplint-{len(self.helpers)}.tpl": definition.encode()}
        self.helpers.append(name)
        return True

    def _unset_placeholders(self, error: str) -> bool:
        named = list(map(_keys, _VALUES_REFERENCE.findall(error)))
        defaults = combined([layer for layer in self._staged.layers if layer.is_a_file])
        unset = [
            path
            for path in self._placeholders()
            if type(dig(defaults, *path)) in (dict, list)
            or any(keys[: len(path)] == path and (keys != path or "iterate" in error) for keys in named)
        ]
        layers = [_without(layer, unset) for layer in self.settings.layers]
        self.settings, self.unset = replace(self.settings, layers=layers), [*self.unset, *unset]
        return bool(unset)

    def _add_a_mapping(self, error: str) -> bool:
        """An empty one is false to a template, as the value that it lacks would be."""
        nil, template = _NIL_POINTER.search(error), _TEMPLATE.search(error)
        if not nil or not template:
            return False
        under, keys = tuple(re.findall(r"charts/([\w.-]+)/", template[1])), _keys(nil[1])[:-1]
        layer = Layer(nested(keys if keys[:1] == ("global",) else under + keys, {}))
        if not keys or layer in self.settings.layers:
            return False
        self.settings = replace(self.settings, layers=[*self.settings.layers, layer])
        return True

    def _require_nothing(self, _error: str) -> bool:
        files = unpacked(self.files)
        lenient = helm_defaults.requiring_nothing(files)
        if lenient != files:
            self.files = lenient
        return lenient != files

    def _leave_out_a_template(self, error: str, substitute: str) -> bool:
        self.files = unpacked(self.files)
        name = next((name for name in _TEMPLATE.findall(error) if "/_" not in name), "")
        if f"{COPY}/{name}" not in self.files:
            return False
        del self.files[f"{COPY}/{name}"]
        self.left_out[name] = error, substitute
        return True


def _keys(reference: str) -> KeyPath:
    return tuple(reference[1:].split("."))


def _without(layer: Layer, paths: list[KeyPath]) -> Layer:
    def pruned(value: Any, at: KeyPath) -> Any:
        if type(value) is list:
            return [pruned(item, (*at, index)) for index, item in enumerate(value) if (*at, index) not in paths]
        if type(value) is dict:
            return {key: pruned(child, (*at, key)) for key, child in value.items() if (*at, key) not in paths}
        return value

    data = layer.data if layer.is_a_file else pruned(layer.data, ())
    return layer if data == layer.data else Layer(data, layer.locate)
