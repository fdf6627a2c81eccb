"""Where no cluster is known, a path such as clusters/{{name}}/values.yaml shows which there probably are."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import partial

from karplint.kube import Object, mapping, sequence, string
from karplint.kube.selectors import meets, selector_terms
from karplint.sources.argocd.cluster_generator import describe
from karplint.sources.argocd.parameters import ClusterSelection, replaced
from karplint.sources.workspace import Workspace
from karplint.system import ancestors, grouped, is_within

Binding = dict[str, str]
"""A value for each of some placeholders."""

_PLACEHOLDER = re.compile(r"(\$\{(?!ARGOCD_)[^{}]*\})")
_NAMES = ("${name}", "${nameNormalized}")
_STANDS_FOR_FOLDERS = re.compile(r"(path|prefix|dir|folder)\}", re.I)
_LABEL = re.compile(r"(labels|annotations)[.-]([\w.-]+)\}")
# Placeholders that stand side by side can be matched in very many ways.
_MOST_PLACEHOLDERS = 4


class LikelyClusters:
    def __init__(self, near: str, workspace: Workspace) -> None:
        self._near, self._workspace = near, workspace

    def of(self, application: Object, selection: ClusterSelection) -> Iterator[tuple[Object, str, str]]:
        """For each: the Application with its placeholders filled in, the cluster's name, and what was guessed."""
        bindings: list[Binding] = []
        paths = sorted(_paths_in(application), key=lambda path: not any(name in path for name in _NAMES))
        by_path = {path: [one for one in self._matches(path) if _may_be_selected(one, selection)] for path in paths}
        readings = grouped((_filled(match, path), match) for path in paths for match in by_path[path])
        for path, matches in by_path.items():
            # A file that fits two patterns is not taken to add a value to a label whose values are known already.
            known = {key for binding in bindings for key in binding}
            ambiguous = (one for one in matches if any(other.keys() - known for other in readings[_filled(one, path)]))
            dropped = [one for one in ambiguous if one.keys() <= known and not any(_fits(old, one) for old in bindings)]
            bindings = _joined(bindings, [one for one in matches if one not in dropped])
        for binding in bindings:
            shown = ", ".join(f"{key[2:-1]} is {value or 'empty'}" for key, value in binding.items())
            guess = f"No Secret or configuration gives the cluster. From the paths that exist, it is assumed: {shown}."
            yield replaced(application, partial(_filled, binding)), _name_of(binding, selection), guess

    def _matches(self, path: str) -> list[Binding]:
        parts = _PLACEHOLDER.split(path)
        keys, texts = parts[1::2], parts[::2]
        has_a_prefix = not texts[0] and _is_a_prefix(keys[0])
        fixed = "".join(texts)
        if len(keys) > _MOST_PLACEHOLDERS or not re.search(r"\w.*/" if has_a_prefix else r"\w", fixed):
            return []
        first = "(.*)" if has_a_prefix else "([^/]+)"
        pattern = re.compile(re.escape(texts[0]) + first + "([^/]+)".join(map(re.escape, texts[1:])))
        for base in self._workspace.bases(self._near):
            found = filter(None, map(pattern.fullmatch, self._paths_below(base, max(texts, key=len).strip("/"))))
            pairs = [list(zip(keys, match.groups(), strict=True)) for match in found]
            if bindings := [dict(listed) for listed in pairs if len(dict(listed)) == len(set(listed))]:
                return self._with_the_nearest_prefix(bindings, keys[0], base) if has_a_prefix else bindings
        return []

    def _paths_below(self, base: str, wanted: str) -> list[str]:
        """The files and folders that have a text in their path."""
        if not is_within(base, self._workspace.root):
            return []
        files = (file for file in self._workspace.files_in(base) if wanted in file)
        paths = {path for file in files for path in ancestors(file) if len(path) > len(base)}
        return sorted(os.path.relpath(path, base).replace(os.sep, "/") for path in paths)

    def _with_the_nearest_prefix(self, bindings: list[Binding], key: str, base: str) -> list[Binding]:
        def nearness(prefix: str) -> tuple[int, int]:
            return len(os.path.commonpath([os.path.join(base, prefix), self._near])), -len(prefix)

        nearest = max((binding[key] for binding in bindings), key=nearness)
        return [binding for binding in bindings if binding[key] == nearest]


def _paths_in(application: Object) -> list[str]:
    """The paths of sources and values files that have a placeholder, from the root of the repository."""
    paths = []
    for source in [mapping(application, "spec", "source"), *sequence(application, "spec", "sources")]:
        paths.append(folder := string(source, "path"))
        for name in map(str, sequence(source, "helm", "valueFiles")):
            if from_the_root := re.fullmatch(r"(?:\$[\w-]+)?/(.*)", name):
                paths.append(from_the_root[1])
            elif folder:
                paths.append(posixpath.join(folder, name))
    return list(filter(_PLACEHOLDER.search, dict.fromkeys(posixpath.normpath(path).lstrip("/") for path in paths)))


def _is_a_prefix(key: str) -> bool:
    return _STANDS_FOR_FOLDERS.search(key) is not None


def _identity(binding: Binding) -> Binding:
    """The part that tells one cluster from another."""
    return {key: value for key, value in binding.items() if not _is_a_prefix(key)}


def _may_be_selected(binding: Binding, selection: ClusterSelection) -> bool:
    labels = {
        match[2]: value for key, value in binding.items() if (match := _LABEL.search(key)) and match[1] == "labels"
    }
    terms = [term for term in selector_terms(selection.selector or {}) if term.get("key") in labels]
    is_another = any(binding.get(name) in selection.others for name in _NAMES)
    return not is_another and all(meets(labels, term) for term in terms)


def _joined(earlier: list[Binding], matches: list[Binding]) -> list[Binding]:
    """Which environment a cluster is in is not known, so the two are joined only if one is named after the other."""
    joined, used = [], set()
    for binding in earlier:
        fitting = [index for index, match in enumerate(matches) if _fits(binding, match)]
        used.update(fitting)
        joined += [binding | matches[index] for index in fitting] or [binding]
    return joined + [match for index, match in enumerate(matches) if index not in used]


def _fits(binding: Binding, match: Binding) -> bool:
    if any(binding.get(key, value) != value for key, value in match.items()):
        return False
    known = [f"-{value}-" for value in _identity(binding).values()]
    added = [f"-{value}-" for key, value in _identity(match).items() if key not in binding]
    shares_a_key = not binding.keys().isdisjoint(_identity(match))
    return not known or shares_a_key or all(any(value in name for name in known) for value in added)


def _filled(binding: Binding, text: str) -> str:
    return _PLACEHOLDER.sub(lambda key: binding.get(key[0], key[0]), text)


def _name_of(binding: Binding, selection: ClusterSelection) -> str:
    terms = [
        f"{match[2] if (match := _LABEL.search(key)) else key[2:-1]}={value}"
        for key, value in _identity(binding).items()
    ]
    return next(filter(None, map(binding.get, _NAMES)), None) or describe(selection.selector or {}, terms)
