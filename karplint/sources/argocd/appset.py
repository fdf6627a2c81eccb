"""Generates the Applications of an ApplicationSet, as far as the repository settles them."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, Object, dig, entries, is_placeholder, mapping, merged, sequence, string, walk
from karplint.sources import subject
from karplint.sources.argocd import globs, gotemplate
from karplint.sources.argocd.application import bundle_of
from karplint.sources.context import Context
from karplint.sources.manifest import Bundle, Manifest, Origin
from karplint.sources.reading.listing import ancestors
from karplint.sources.reading.source_text import Address, Position, SourceText
from karplint.sources.workspace import Workspace

MAX_APPLICATIONS = 5000
_TEMPLATE: KeyPath = ("spec", "template")


class Parameters(NamedTuple):
    values: Object
    given_at: tuple[KeyPath | Address, ...] = ()
    """The list elements and files that gave them."""
    needs: str = ""
    """What is missing, for a generator that asks a cluster or a service."""
    template: Any = None

    def joined(self, other: "Parameters") -> "Parameters":
        return Parameters(merged(other.values, self.values), self.given_at + other.given_at, self.needs or other.needs)


class GeneratedOrigin(Origin):
    def __init__(self, owner: Manifest, parameters: Parameters, assumption: str) -> None:
        self._owner, self._parameters = owner, parameters
        self.assumption = assumption or owner.origin.assumption

    def inputs(self) -> Collection[str]:
        files = [place.source.path for place in self._parameters.given_at if isinstance(place, Address)]
        return {*self._owner.origin.inputs(), *files}

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        place = self._place(path)
        return place.locate(at_key) if isinstance(place, Address) else self._owner.locate(place, at_key)

    def address(self, manifest: Manifest, path: KeyPath) -> Address | None:
        place = self._place(path)
        if isinstance(place, Address):
            return place
        return self._owner.address(place) if dig(self._owner.obj, *place) == dig(manifest.obj, *path) else None

    def declared_at(self, manifest: Manifest, path: KeyPath) -> Position | None:
        return self._owner.locate(_TEMPLATE + path)

    def _place(self, path: KeyPath) -> KeyPath | Address:
        """Where a value is written: in a generator if the template only names a parameter."""
        match = re.fullmatch(r"\{\{-?\s*\.?([\w.-]+)\s*-?\}\}", string(self._owner.obj, *_TEMPLATE, *path))
        for place in self._parameters.given_at if match else ():
            keys = tuple(match[1].split(".")) if match else ()
            if isinstance(place, Address):
                if dig(place.source.documents[place.document].data, *place.path, *keys) is not None:
                    return place.under(keys)
            elif dig(self._owner.obj, *place, *keys) is not None:
                return place + keys
        return _TEMPLATE + path


def declare(owner: Manifest, context: Context) -> Iterator[Bundle]:
    for application in applications(owner, owner.bundle, context.workspace):
        yield bundle_of(application, f"{application} of {owner}")


def applications(owner: Manifest, bundle: Bundle, workspace: Workspace) -> Iterator[Manifest]:
    generators = _Generators(owner, workspace)
    every = (
        found
        for path, generator in entries(owner.obj, "spec", "generators")
        for found in generators.run(generator, path)
    )
    generated = list(islice(every, MAX_APPLICATIONS + 1))
    if not generated or len(generated) > MAX_APPLICATIONS:
        why = (
            f"it generates more than {MAX_APPLICATIONS} Applications"
            if generated
            else "its generators match nothing here"
        )
        bundle.skip(
            owner.locate(("spec", "generators")), str(owner), why, may_hide_pools=subject.names_pools(str(owner.obj))
        )
        return
    for parameters in generated:
        template = merged(mapping(owner.obj, *_TEMPLATE), parameters.template or {})
        obj, assumption = generators.fill(template, parameters), ""
        if patch := string(owner.obj, "spec", "templatePatch"):
            documents = SourceText("", given=generators.fill(patch, parameters)).documents
            if documents and type(documents[0].data) is dict:
                obj = merged(obj, documents[0].data)
            elif not documents or documents[0].data is not None:
                assumption = f"The templatePatch of {owner} could not be worked out, and was left out."
        destination = mapping(obj, "spec", "destination")
        if is_placeholder(destination.get("name") or destination.get("server")):
            obj["spec"]["destination"] = {
                "name": parameters.needs or f"clusters of {owner}",
                "namespace": destination.get("namespace"),
            }
        obj |= {"apiVersion": owner.obj["apiVersion"], "kind": "Application"}
        yield Manifest(obj, GeneratedOrigin(owner, parameters, assumption), bundle)


class _Generators:
    def __init__(self, owner: Manifest, workspace: Workspace) -> None:
        self.owner, self.workspace = owner, workspace
        self.go_style = dig(owner.obj, "spec", "goTemplate") is True

    def fill(self, value: Any, parameters: Parameters, partial: bool = False) -> Any:
        if type(value) is dict:
            return {self.fill(key, parameters): self.fill(child, parameters) for key, child in value.items()}
        if type(value) is list:
            return [self.fill(child, parameters) for child in value]
        if type(value) is not str or "{{" not in value:
            return value
        if self.go_style:
            return gotemplate.expand(value, parameters.values, partial or bool(parameters.needs))
        flat = {
            ".".join(map(str, path)): leaf for path, leaf in walk(parameters.values) if type(leaf) not in (dict, list)
        }
        flat = {name: str(leaf).lower() if type(leaf) is bool else str(leaf) for name, leaf in flat.items()}
        return re.sub(
            r"\{\{([^{}]*)\}\}", lambda match: flat.get(match[1].strip(), gotemplate.placeholder(match[1])), value
        )

    def run(self, generator: Object, path: KeyPath) -> Iterator[Parameters]:
        kind = next((key for key in generator if key != "selector"), "")
        options, at = mapping(generator, kind), (*path, kind)
        method = {"list": self._list, "git": self._git, "matrix": self._matrix, "merge": self._merge}.get(kind)
        for parameters in method(options, at) if method else [Parameters({}, needs=_describe(kind, options))]:
            if extra := mapping(options, "values"):
                parameters = parameters.joined(Parameters({"values": self.fill(extra, parameters)}))
            if _selected(mapping(generator, "selector"), parameters):
                yield parameters._replace(template=mapping(options, "template"))

    def _list(self, options: Object, at: KeyPath) -> Iterator[Parameters]:
        for path, element in entries(options, "elements"):
            yield Parameters(element, (at + path,))
        if "elementsYaml" in options:
            documents = SourceText("", given=string(options, "elementsYaml")).documents
            elements = [element for _, element in entries(documents[0].data if documents else None)]
            yield from map(Parameters, elements) if elements else [Parameters({}, needs=f"elements of {self.owner}")]

    def _matrix(self, options: Object, at: KeyPath) -> Iterator[Parameters]:
        children = list(entries(options, "generators"))
        if len(children) != 2:
            return
        (first_path, first), (second_path, second) = children
        for left in self.run(first, at + first_path):
            # The second generator may use the first one's parameters; its own `values` are filled later.
            filled = {kind: self._fill_but_values(inner, left) for kind, inner in second.items()}
            yield from (left.joined(right) for right in self.run(filled, at + second_path))

    def _fill_but_values(self, options: Any, parameters: Parameters) -> Any:
        if type(options) is not dict:
            return options
        return {
            key: value if key == "values" else self.fill(value, parameters, partial=True)
            for key, value in options.items()
        }

    def _merge(self, options: Object, at: KeyPath) -> Iterator[Parameters]:
        results = [
            list(islice(self.run(child, at + path), MAX_APPLICATIONS)) for path, child in entries(options, "generators")
        ]
        keys = [str(key).split(".") for key in sequence(options, "mergeKeys")]
        for base in results[0] if results else ():
            for other in (found for result in results[1:] for found in result):
                wanted = [dig(base.values, *key) for key in keys]
                if None not in wanted and wanted == [dig(other.values, *key) for key in keys]:
                    base = other.joined(base)
            yield base

    def _git(self, options: Object, _at: KeyPath) -> Iterator[Parameters]:
        for field in ("directories", "files"):
            patterns = [(string(entry, "path"), entry.get("exclude") is True) for _, entry in entries(options, field)]
            if any(is_placeholder(pattern) for pattern, _ in patterns):
                yield Parameters({}, needs=f"clusters of {self.owner}")
            for base in self.workspace.bases(self.owner.bundle.top_home) if patterns else ():
                found = self._matching(base, patterns, field == "directories")
                for relative in found:
                    yield from self._git_parameters(
                        base, relative, field == "files", string(options, "pathParamPrefix")
                    )
                if found:
                    break

    def _matching(self, base: str, patterns: list[tuple[str, bool]], folders: bool) -> list[str]:
        fixed_parts = {re.split(r"[^/]*[*?\[]", pattern)[0].strip("/") for pattern, exclude in patterns if not exclude}
        tops = {
            top for part in fixed_parts if self.workspace.contains(top := os.path.normpath(os.path.join(base, part)))
        }
        files = {
            file
            for top in tops
            for file in (self.workspace.files_in(top) if os.path.isdir(top) else [top])
            if os.path.isfile(file)
        }
        paths = {folder for file in files for folder in ancestors(os.path.dirname(file))} if folders else files
        relatives = sorted(os.path.relpath(path, base).replace(os.sep, "/") for path in paths)

        def matches(relative: str, pattern: str) -> bool:
            # By default the files generator hands its pattern to Git, whose `*` crosses folders.
            return globs.matches_by_folder(relative, pattern) or (
                not folders and globs.matches_anywhere(relative, pattern)
            )

        verdicts = {name: {exclude for pattern, exclude in patterns if matches(name, pattern)} for name in relatives}
        return [name for name in relatives if verdicts[name] == {False} and not (folders and name.startswith("."))]

    def _git_parameters(self, base: str, relative: str, is_file: bool, prefix: str) -> Iterator[Parameters]:
        folder, name = os.path.split(relative) if is_file else (relative, "")
        names = {"basename": os.path.basename(folder), **({"filename": name} if is_file else {})}
        names |= {f"{key}Normalized": gotemplate.normalize(value) for key, value in names.items()}
        about: Object = {"path": {"path": folder, "segments": folder.split("/"), **names}}
        if not self.go_style:
            about = {"path": folder, **{f"path.{key}": value for key, value in names.items()}}
            about |= {f"path[{index}]": segment for index, segment in enumerate(folder.split("/"))}
        located = Parameters({prefix: about} if prefix else about)
        if not is_file:
            yield located
            return
        source = self.workspace.source(os.path.join(base, relative))
        data = source.documents[0].data if source.documents else None
        for path, values in entries(data) if type(data) is list else [((), data if type(data) is dict else {})]:
            yield located.joined(Parameters(values, (Address(source, 0, path),) if values else ()))


def _describe(kind: str, options: Object) -> str:
    """Names the clusters that a generator would find, so that equal selectors meet."""
    if kind != "clusters":
        return f"clusters of the {kind} generator"
    terms = [f"{key}={value}" for key, value in mapping(options, "selector", "matchLabels").items()]
    for _, term in entries(options, "selector", "matchExpressions"):
        terms.append(f"{term.get('key')} {term.get('operator')} {','.join(map(str, sequence(term, 'values')))}".strip())
    return "clusters with " + ", ".join(sorted(terms)) if terms else "all clusters"


def _selected(selector: Object, parameters: Parameters) -> bool:
    def value_of(key: Any) -> Any:
        found = parameters.values.get(str(key), dig(parameters.values, *str(key).split(".")))
        return str(found).lower() if type(found) is bool else found if found is None else str(found)

    wanted = [
        {"key": key, "operator": "In", "values": [value]} for key, value in mapping(selector, "matchLabels").items()
    ]
    for term in [*wanted, *(expression for _, expression in entries(selector, "matchExpressions"))]:
        value = value_of(term.get("key"))
        listed = value in sequence(term, "values")
        holds = {"In": listed, "NotIn": not listed, "Exists": value is not None}.get(
            string(term, "operator"), value is None
        )
        if not holds and not (value is None and parameters.needs):
            return False
    return True
