"""The parameters that an ApplicationSet's generators give, and how they are filled into its templates."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from karplint.kube import KeyPath, Object, dig, mapping, sequence, walk
from karplint.model import Address, Manifest
from karplint.sources.argocd import template_functions
from karplint.sources.gotemplate import syntax
from karplint.sources.gotemplate.expand import Dialect, Expanded, TemplateJob, expand_all
from karplint.sources.helmfile.merging import overridden
from karplint.sources.programs import PastALimit, RenderError
from karplint.sources.workspace import Workspace

_TAG = re.compile(r"\{\{((?>(?:(?!\}\}).)*))\}\}", re.S)
_MOST_FILLED_VALUES = 4_000_000


class ClusterSelection(NamedTuple):
    """What a cluster generator says of the Application that it makes."""

    description: str = ""
    """The generator's selector in words."""
    cluster: str = ""
    """In place of an in-cluster destination."""
    selector: Object | None = None
    """Set if the cluster is not known, and may be guessed."""
    others: frozenset[str] = frozenset()
    """The clusters that are known, and so are not the one to guess."""


class Parameters(NamedTuple):
    values: Object
    """Nested for Go templates; otherwise flat, with dots in the keys."""
    given_at: tuple[KeyPath | Address, ...] = ()
    """The list elements and files that gave them."""
    needs: str = ""
    """What is missing, for a generator that asks a cluster or a service."""
    has_own_values: bool = False
    """The key "values" comes from the generator's field of that name. To Go, it is then a map of strings."""
    selection: ClusterSelection | None = None
    guess: str = ""
    """Set if it is not shown that Argo CD generates these parameters."""

    def over(self, weaker: "Parameters") -> "Parameters":
        """Raises RenderError."""
        if weaker.has_own_values and not self.has_own_values and mapping(self.values, "values"):
            raise RenderError("Argo CD cannot merge the key values of a list or a file into a generator's own values")
        return Parameters(
            overridden(weaker.values, self.values),
            self.given_at + weaker.given_at,
            self.needs or weaker.needs,
            (weaker if "values" in weaker.values else self).has_own_values,
            weaker.selection or self.selection,
            self.guess or weaker.guess,
        )


def flattened(values: Object) -> dict[str, str]:
    leaves = ((path, leaf) for path, leaf in walk(values) if type(leaf) not in (dict, list))
    return {".".join(map(str, path)): "<nil>" if leaf is None else syntax.printed(leaf) for path, leaf in leaves}


class Filler:
    def __init__(self, owner: Manifest, workspace: Workspace) -> None:
        self._workspace = workspace
        self.uses_go_templates = dig(owner.obj, "spec", "goTemplate") is True
        is_strict = "missingkey=error" in sequence(owner.obj, "spec", "goTemplateOptions")
        self._dialect = Dialect(template_functions.translate, is_strict)
        self.left_a_block_out_of_a_generator = False

    def fill(self, value: Any, every: Sequence[Parameters]) -> list[Any]:
        """For the settings of a generator. Raises RenderError."""
        results = self.fill_each(value, every)
        self.left_a_block_out_of_a_generator |= not all(is_whole for _, is_whole in results)
        return [filled for filled, _ in results]

    def fill_each(self, value: Any, every: Sequence[Parameters]) -> list[tuple[Any, bool]]:
        """The value once for each set of parameters, and whether no block was left out. Raises RenderError."""
        texts = [text for path, part in walk(value) for text in (*path[-1:], part)]
        if len(every) * sum(1 + (len(text) // 100 if type(text) is str else 0) for text in texts) > _MOST_FILLED_VALUES:
            raise PastALimit(f"its templates expand to more than {_MOST_FILLED_VALUES:,} keys and values")
        templates = list(dict.fromkeys(text for text in texts if type(text) is str and "{{" in text))
        if self.uses_go_templates:
            jobs = [TemplateJob(template, given.values, bool(given.needs)) for given in every for template in templates]
            results = iter(expand_all(jobs, self._dialect, self._workspace))
        else:
            results = (Expanded(_with_tags_replaced(text, given), True) for given in every for text in templates)

        def filled(expanded: dict[str, Expanded]) -> tuple[Any, bool]:
            is_whole = all(result.is_whole for result in expanded.values())
            return replaced(value, lambda text: expanded[text].text if text in expanded else text), is_whole

        return [filled({template: next(results) for template in templates}) for _ in every]


def _with_tags_replaced(template: str, parameters: Parameters) -> str:
    def value_of(tag: re.Match[str]) -> str:
        value = parameters.values.get(tag[1].strip())
        return value if type(value) is str else syntax.placeholder(tag[1]) if parameters.needs else tag[0]

    closed, braces, rest = template.rpartition("}}")
    return _TAG.sub(value_of, closed + braces) + rest


def replaced(value: Any, change: Callable[[str], str]) -> Any:
    """With each key and string changed."""
    if type(value) is dict:
        return {replaced(key, change): replaced(child, change) for key, child in value.items()}
    if type(value) is list:
        return [replaced(child, change) for child in value]
    return change(value) if type(value) is str else value
