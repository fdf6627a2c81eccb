"""Finds the edits of a kustomization whose target is not among its own files, but in a part that was left out."""

from collections.abc import Iterator
from typing import Any

from karplint.kube import Object, entries, sequence, string, walk
from karplint.model import Address, SourceText, objects_in
from karplint.sources.render import kustomization
from karplint.sources.render.kustomization import Inputs
from karplint.sources.workspace import Workspace

_GENERATED = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}


class Targets:
    def __init__(self, inputs: Inputs, additions: SourceText | None, workspace: Workspace) -> None:
        self._workspace, self._sources = workspace, [*inputs.kustomizations, *filter(None, [additions])]
        self._names: dict[str, set[str]] = {}
        files = (workspace.source(path) for path in inputs.resources if workspace.is_file(path))
        for obj, _ in (found for file in files for found in objects_in(file)):
            self._names.setdefault(obj["kind"], set()).add(string(obj, "metadata", "name"))
        contents = list(map(kustomization.content, self._sources))
        for field, kind in _GENERATED.items():
            created = (one for content in contents for _, one in entries(content, field) if not _edits_another(one))
            self._names.setdefault(kind, set()).update(string(generator, "name") for generator in created)
        self._is_renamed = any(content.get("namePrefix") or content.get("nameSuffix") for content in contents)

    def edits_without_one(self) -> Iterator[Address]:
        for source in self._sources:
            content, root = kustomization.content(source), kustomization.root_of(source)
            for field in ("patches", "patchesStrategicMerge"):
                for index, patch in enumerate(sequence(content, field)):
                    yield from self._of_a_patch(patch, root.under((field, index)))
            for field, kind in _GENERATED.items():
                for path, generator in entries(content, field):
                    if _edits_another(generator) and not self._has(kind, string(generator, "name")):
                        yield root.under(path)
            for path, entry in [*entries(content, "replacements"), *entries(content, "vars")]:
                read = self._text_of(entry, source).documents if "path" in entry else []
                replacements = [entry, *(document.data for document in read)]
                if not all(self._has(*wanted) for replacement in replacements for wanted in _read_by(replacement)):
                    yield root.under(path)

    def _of_a_patch(self, patch: Any, listed_at: Address) -> list[Address]:
        """A patch that has a `target` may select nothing. One that names its object must find it."""
        if type(patch) is dict and patch.get("target"):
            return []
        text = self._text_of(patch, listed_at.source)
        objects = list(objects_in(text))
        lacking = [at for obj, at in objects if not self._has(obj["kind"], string(obj, "metadata", "name"))]
        return [listed_at] if lacking and (len(lacking) == len(objects) or not text.path) else lacking

    def _text_of(self, entry: Any, listed_in: SourceText) -> SourceText:
        written = entry if type(entry) is str else string(entry, "path") or string(entry, "patch")
        if "\n" in written or written.startswith("{") or "\0" in written:
            return SourceText("", given=written)
        return self._workspace.source(kustomization.path_from(listed_in, written))

    def _has(self, kind: str, name: str) -> bool:
        names = self._names.get(kind, set()) if kind else set[str]().union(*self._names.values())
        return name in names or any(not name or (self._is_renamed and own in name) for own in names)


def _edits_another(generator: Object) -> bool:
    return generator.get("behavior") in ("merge", "replace")


def _read_by(replacement: Any) -> Iterator[tuple[str, str]]:
    for path, value in walk(replacement):
        if path[-1:] in (("source",), ("objref",)):
            yield string(value, "kind"), string(value, "name")
