"""Runs the generators of an ApplicationSet, as far as the repository settles them."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from karplint.kube import KeyPath, Object, entries, is_placeholder, mapping, sequence, string, walk
from karplint.kube.selectors import meets, selector_terms
from karplint.model import Manifest, SourceText
from karplint.sources.argocd import cluster_generator, git_generator
from karplint.sources.argocd.parameters import Filler, Parameters, flattened
from karplint.sources.argocd.source import DEFAULT_BRANCHES
from karplint.sources.context import Context
from karplint.sources.programs import PastALimit, RenderError

MAX_APPLICATIONS = 5000
# Selectors can drop nearly all that is generated, so the work has a limit of its own.
_MOST_STEPS = 200_000
_VALUES_FILLED_AT_A_TIME = 50_000


def kind_of(generator: Object) -> str:
    return next((key for key, options in generator.items() if key != "selector" and options is not None), "")


def within_the_limit(found: Iterable[Parameters]) -> list[Parameters]:
    listed = list(islice(found, MAX_APPLICATIONS + 1))
    if len(listed) > MAX_APPLICATIONS:
        raise PastALimit(f"it generates more than {MAX_APPLICATIONS} Applications")
    return listed


class Generators:
    def __init__(self, owner: Manifest, filler: Filler, context: Context) -> None:
        self._owner, self._filler, self._context = owner, filler, context
        self._as_nested = filler.uses_go_templates
        self._steps = 0
        self.unseen_inputs: dict[str, str] = {}

    def run(self, generator: Object, path: KeyPath) -> list[Parameters]:
        """Raises RenderError where Argo CD would generate nothing but an error."""
        kind = kind_of(generator)
        options, at = mapping(generator, kind), (*path, kind)
        methods = {"list": self._list, "git": self._git, "matrix": self._matrix, "merge": self._merge}
        method = self._clusters if kind == "clusters" else methods.get(kind)
        found = within_the_limit(method(options, at)) if method else [self._ask_elsewhere(kind, options)]
        self._take(len(found))
        if extra := mapping(options, "values"):
            found = list(map(self._with_values, found, self._filler.fill(extra, found)))
        if kind == "clusters" and options.get("flatList") is True:
            found = [_as_one_list(found)]
        return [parameters for parameters in found if _is_selected(mapping(generator, "selector"), parameters)]

    def _take(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise PastALimit(f"its generators take more than {_MOST_STEPS:,} steps")

    def _with_values(self, parameters: Parameters, values: Object) -> Parameters:
        added = {"values": values} if self._as_nested else flattened({"values": values})
        return parameters._replace(values=parameters.values | added, has_own_values=self._as_nested)

    def _ask_elsewhere(self, kind: str, options: Object) -> Parameters:
        query = {key: value for key, value in options.items() if key not in ("values", "template")}
        self._note_unseen(f"the {kind} generator", query)
        return Parameters({}, needs=f"clusters of the {kind} generator")

    def _note_unseen(self, what: str, settings: object) -> None:
        self.unseen_inputs[what] = self.unseen_inputs.get(what, "") + json.dumps(settings, sort_keys=True)

    def _clusters(self, options: Object, _at: KeyPath) -> Iterable[Parameters]:
        return cluster_generator.generate(mapping(options, "selector"), self._context.clusters(), self._as_nested)

    def _list(self, options: Object, at: KeyPath) -> Iterator[Parameters]:
        for path, element in entries(options, "elements"):
            yield Parameters(element if self._as_nested else _flat_element(element), (at + path,))
        if is_placeholder(text := string(options, "elementsYaml")) and text.strip().startswith("${"):
            yield Parameters({}, needs=f"elements of {self._owner}")
        elif text:
            source = SourceText("", given=text)
            listed = source.documents[0].data if source.documents else None
            if source.error or type(listed) not in (list, type(None)):
                raise RenderError("its elementsYaml is not a list")
            yield from (Parameters(element) for _, element in entries(listed))

    def _git(self, options: Object, _at: KeyPath) -> Iterable[Parameters]:
        if options.get("revision") not in DEFAULT_BRANCHES:
            self._note_unseen("the revision of the Git generator", options["revision"])
        # A {{tag}} that is still there at this point is text to Argo CD.
        patterns = git_generator.patterns_of(options)
        if any(is_placeholder(pattern.replace("{{", "")) for pattern, _ in patterns):
            self._note_unseen("the paths of the Git generator", patterns)
            return [Parameters({}, needs=f"clusters of {self._owner}")]
        return git_generator.generate(options, self._owner.bundle.top_home, self._as_nested, self._context.workspace)

    def _matrix(self, options: Object, at: KeyPath) -> Iterator[Parameters]:
        children = list(entries(options, "generators"))
        if len(children) != 2:
            raise RenderError("a matrix needs exactly two generators")
        (first_path, first), (second_path, second) = children
        lefts = self.run(first, at + first_path)
        # The second generator may use the first one's parameters, but not in its `values`.
        kind = kind_of(second)
        held_back = {key: value for key, value in mapping(second, kind).items() if key in ("values", "template")}
        rest = {key: value for key, value in mapping(second, kind).items() if key not in held_back}
        rights: dict[str, list[Parameters]] = {}
        for left, (key, filled) in zip(lefts, self._filled_for(lefts, second | {kind: rest}), strict=True):
            if key not in rights:
                rights[key] = self.run(filled | {kind: mapping(filled, kind) | held_back}, at + second_path)
            for right in rights[key]:
                if not self._as_nested and not (left.needs or right.needs):
                    _refuse_a_clash(left.values, right.values)
                yield left.over(right)

    def _filled_for(self, lefts: list[Parameters], generator: Object) -> Iterator[tuple[str, Object]]:
        """Each with its JSON. A few are filled at a time, so a matrix past the limit never builds its product."""
        if "{{" not in (written := json.dumps(generator)):
            yield from [(written, generator)] * len(lefts)
            return
        size = sum(1 for _ in walk(generator))
        count = max(_VALUES_FILLED_AT_A_TIME // size, 1)
        for start in range(0, len(lefts), count):
            batch = lefts[start : start + count]
            self._take(len(batch) * size // 10)
            yield from ((json.dumps(filled), filled) for filled in self._filler.fill(generator, batch))

    def _merge(self, options: Object, at: KeyPath) -> Iterable[Parameters]:
        children, keys = list(entries(options, "generators")), list(map(str, sequence(options, "mergeKeys")))
        if len(children) < 2 or not keys:
            raise RenderError("a merge needs mergeKeys, and at least two generators")
        base, *overrides = (self.run(child, at + path) for path, child in children)
        if any(_is_unknown(parameters, keys) for found in (base, *overrides) for parameters in found):
            # Which override meets which cluster is not known, so only what is certain is merged.
            given = [[parameters.values for parameters in found] for found in overrides]
            self._note_unseen("what the merge generator overrides", [keys, given, [child for _, child in children[1:]]])
        merged = _by_key(base, keys)
        for found in overrides:
            for key, override in _by_key(found, keys).items():
                if key in merged and type(key) is str:
                    merged[key] = override.over(merged[key])
        return merged.values()


def _as_one_list(found: list[Parameters]) -> Parameters:
    if unknown := next((parameters for parameters in found if not parameters.values.get("name")), None):
        return Parameters({}, needs=unknown.needs)
    return Parameters({"clusters": [parameters.values for parameters in found]})


def _flat_element(element: Object) -> Object:
    flat = {key: value for key, value in element.items() if key != "values"}
    flat |= {f"values.{key}": value for key, value in mapping(element, "values").items()}
    if wrong := [key for key, value in flat.items() if type(value) is not str]:
        raise RenderError(f"without goTemplate, the value of {wrong[0]} in its list must be a string")
    return flat


def _refuse_a_clash(left: Object, right: Object) -> None:
    if clashing := sorted(key for key in left.keys() & right.keys() if left[key] != right[key]):
        raise RenderError(f"both generators of its matrix give the parameter {clashing[0]}")


def _is_unknown(parameters: Parameters, keys: list[str]) -> bool:
    values = map(parameters.values.get, keys)
    return bool(parameters.needs) and any(value is None or is_placeholder(value) for value in values)


def _by_key(found: list[Parameters], keys: list[str]) -> dict[str | int, Parameters]:
    """A key is looked up whole, even with dots in it. Parameters whose key is unknown get a number instead."""
    by_key: dict[str | int, Parameters] = {}
    for index, parameters in enumerate(found):
        values = [parameters.values.get(key) for key in keys]
        key = index if _is_unknown(parameters, keys) else json.dumps(values, sort_keys=True)
        if key in by_key and not parameters.needs:
            raise RenderError(f"a generator of its merge gives the same {', '.join(keys)} twice")
        by_key[index if key in by_key else key] = parameters
    return by_key


def _is_selected(selector: Object, parameters: Parameters) -> bool:
    terms = selector_terms(selector)
    labels = flattened(parameters.values) if terms else {}
    for term in terms:
        value = labels.get(string(term, "key"))
        is_unknown = parameters.needs and (value is None or is_placeholder(value))
        if not meets(labels, term) and not is_unknown:
            return False
    return True
