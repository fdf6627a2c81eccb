"""The parameters that an ApplicationSet's generators give, and how they are filled into its templates."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, Object, dig, mapping, sequence, walk
from karplint.sources.argocd import template_functions
from karplint.sources.gotemplate import syntax
from karplint.sources.gotemplate.expand import Dialect, Job, expand_all
from karplint.sources.manifest import Manifest
from karplint.sources.programs import RenderError
from karplint.sources.source_text import Address
from karplint.sources.workspace import Workspace

_TAG = re.compile(r"\{\{((?:(?!\}\}).)*+)\}\}", re.S)


class Parameters(NamedTuple):
    values: Object
    """Nested for Go templates; otherwise flat, with dots in the keys."""
    given_at: tuple[KeyPath | Address, ...] = ()
    """The list elements and files that gave them."""
    needs: str = ""
    """What is missing, for a generator that asks a cluster or a service."""
    has_own_values: bool = False
    """The key "values" comes from the generator's field of that name. To Go, it is then a map of strings."""

    def over(self, weaker: "Parameters") -> "Parameters":
        """Raises RenderError."""
        if weaker.has_own_values and not self.has_own_values and mapping(self.values, "values"):
            raise RenderError("Argo CD cannot merge the key values of a list or a file into a generator's own values")
        return Parameters(
            _laid_over(self.values, weaker.values),
            self.given_at + weaker.given_at,
            self.needs or weaker.needs,
            (weaker if "values" in weaker.values else self).has_own_values,
        )


def _laid_over(stronger: Object, weaker: Object) -> Object:
    result = dict(weaker)
    for key, value in stronger.items():
        are_mappings = type(value) is dict and type(weaker.get(key)) is dict
        result[key] = _laid_over(value, weaker[key]) if are_mappings else value
    return result


def flattened(values: Object) -> dict[str, str]:
    leaves = ((path, leaf) for path, leaf in walk(values) if type(leaf) not in (dict, list))
    return {".".join(map(str, path)): "<nil>" if leaf is None else syntax.printed(leaf) for path, leaf in leaves}


class Filler:
    def __init__(self, owner: Manifest, workspace: Workspace) -> None:
        self._workspace = workspace
        self.uses_go_templates = dig(owner.obj, "spec", "goTemplate") is True
        is_strict = "missingkey=error" in sequence(owner.obj, "spec", "goTemplateOptions")
        self._dialect = Dialect(template_functions.translate, is_strict)
        self.left_out_a_block = False

    def fill(self, value: Any, every: Sequence[Parameters]) -> list[Any]:
        """The value once for each set of parameters, with its keys and strings filled in. Raises RenderError."""
        texts = (text for path, part in walk(value) for text in (*path[-1:], part))
        templates = list(dict.fromkeys(text for text in texts if type(text) is str and "{{" in text))
        if self.uses_go_templates:
            jobs = [Job(template, given.values, bool(given.needs)) for given in every for template in templates]
            expanded = expand_all(jobs, self._dialect, self._workspace)
            self.left_out_a_block |= not all(result.is_whole for result in expanded)
            results = iter([result.text for result in expanded])
        else:
            results = (_with_tags_replaced(template, given) for given in every for template in templates)
        return [_replaced(value, {template: next(results) for template in templates}.get) for _ in every]


def _with_tags_replaced(template: str, parameters: Parameters) -> str:
    def value_of(tag: re.Match[str]) -> str:
        value = parameters.values.get(tag[1].strip())
        return value if type(value) is str else syntax.placeholder(tag[1]) if parameters.needs else tag[0]

    closed, braces, rest = template.rpartition("}}")
    return _TAG.sub(value_of, closed + braces) + rest


def _replaced(value: Any, filled: Callable[[str, str], str]) -> Any:
    if type(value) is dict:
        return {_replaced(key, filled): _replaced(child, filled) for key, child in value.items()}
    if type(value) is list:
        return [_replaced(child, filled) for child in value]
    return filled(value, value) if type(value) is str else value
