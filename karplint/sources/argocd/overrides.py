"""The .argocd-source files of a source's folder, which override what the Application says."""

import os
from collections.abc import Collection
from typing import Any

from karplint.kube import KeyPath, clone, dig, merged
from karplint.model import Address, Bundle, Manifest, Origin, Position, Reach, SourceText
from karplint.sources.argocd.source import Source
from karplint.sources.render.helm_values import first_mapping
from karplint.sources.workspace import Workspace

_NOT_OVERRIDABLE = ("chart", "path", "repoURL", "targetRevision")


class _OverriddenOrigin(Origin):
    def __init__(self, source: Source, file: SourceText) -> None:
        self._source, self._file = source, file
        self.doubts = tuple(filter(None, [source.application.origin.doubt_on(Reach.VALUES)]))

    def inputs(self) -> Collection[str]:
        return {*self._source.application.origin.inputs(), self._file.path}

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        address = self._in_the_file(path)
        return address.locate(at_key) if address else self._source.application.locate(path, at_key)

    def address(self, manifest: Manifest, path: KeyPath) -> Address | None:
        return self._in_the_file(path) or self._source.application.address(path)

    def _in_the_file(self, path: KeyPath) -> Address | None:
        start = self._source.path
        address = Address(self._file, 0, path[len(start) :])
        is_overridable = path[: len(start)] == start and address.path and address.path[0] not in _NOT_OVERRIDABLE
        return address if is_overridable and address.value is not None else None


def apply(source: Source, folder: str, bundle: Bundle, workspace: Workspace) -> Source:
    """Raises RenderError."""
    for name in (".argocd-source.yaml", f".argocd-source-{source.application.name}.yaml"):
        path = os.path.join(folder, name)
        if workspace.is_file(path):
            bundle.consumed.add(path)
            source = _overridden(source, workspace.source(path))
    return source


def _overridden(source: Source, file: SourceText) -> Source:
    patch = {key: value for key, value in first_mapping(file).items() if key not in _NOT_OVERRIDABLE}
    if not patch:
        return source
    obj, options = clone(source.application.obj), _decoded_over(source.options, merged(source.options, patch))
    dig(obj, *source.path[:-1])[source.path[-1]] = options
    return Source(Manifest(obj, _OverriddenOrigin(source, file), source.application.bundle), source.path, options)


def _decoded_over(old: Any, new: Any) -> Any:
    """Argo CD decodes the merged source into the original one, so an item of a list keeps what its successor omits."""
    if type(old) is dict and type(new) is dict:
        return old | {key: new[key] if key == "valuesObject" else _decoded_over(old.get(key), new[key]) for key in new}
    if type(old) is list and type(new) is list:
        return [_decoded_over(dig(old, index), item) for index, item in enumerate(new)]
    return new
