"""Traces a value in kustomize's output back to the resource or the patch that gave it."""

import os
import re
from collections.abc import Collection, Iterator

from karplint.kube import KeyPath, Object, dig, entries, sequence, string
from karplint.model import Address, Manifest, Origin, Position, SourceText, objects_in
from karplint.sources.render import kustomization
from karplint.sources.render.kustomization import Inputs
from karplint.sources.render.recipes import Host
from karplint.sources.workspace import Workspace
from karplint.system import grouped


class OverlayOrigin(Origin):
    def __init__(self, inputs: Inputs, workspace: Workspace, fallback: Position, host: Host | None) -> None:
        self._inputs, self._workspace, self._fallback, self._host = inputs, workspace, fallback, host
        self._files = inputs.files | {fallback.source.path}

    def inputs(self) -> Collection[str]:
        return self._files

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        if address := self.address(manifest, path):
            return address.under(() if path else ("kind",)).locate(at_key)
        return next(self._inline_patches(manifest, path), None) or self._nearest(manifest, path, at_key)

    def address(self, manifest: Manifest, path: KeyPath) -> Address | None:
        """In the outermost file that sets the value. The object as a whole is where it is first declared."""
        value, candidates = dig(manifest.obj, *path), self._candidates(manifest)
        if not path:
            return candidates[-1][1] if candidates else None
        setters = (address for obj, address in candidates if value is not None and dig(obj, *path) == value)
        return next((address.under(path) for address in setters), None)

    def address_in_a_base(self, manifest: Manifest, path: KeyPath) -> Address | None:
        if dig(manifest.obj, *path) is not None:
            return self.address(manifest, path)
        # An item of a list can be told only in a file that has the whole list as it is rendered.
        outer = next((path[:at] for at, step in enumerate(path) if type(step) is int), ())
        holder = self.address(manifest, outer)
        return holder and holder.under(path[len(outer) :])

    def file_holding(self, manifest: Manifest, path: KeyPath) -> SourceText | None:
        for source in self._inputs.kustomizations if manifest.kind == "ConfigMap" else ():
            generators = (one for _, one in entries(kustomization.content(source), "configMapGenerator"))
            # Of the names that are a part of the final one, the longest is the object's.
            named = [one for one in generators if string(one, "name") in manifest.name]
            generator = max(named, key=lambda one: len(string(one, "name")), default={})
            for key, _, file in (str(written).rpartition("=") for written in sequence(generator, "files")):
                if path == ("data", key or os.path.basename(file)):
                    return self._workspace.source(kustomization.path_from(source, file))
        return None

    def _candidates(self, manifest: Manifest) -> list[tuple[Object, Address]]:
        written = self._workspace.session.once((self, manifest.kind), lambda: self._written(manifest.kind))
        # Overlays add prefixes and suffixes, so the longest name that is a part of the final one is the object's.
        name = manifest.name[:253]
        parts = (
            name[start : start + length]
            for length in range(len(name), 0, -1)
            for start in range(len(name) - length + 1)
        )
        return next(filter(None, map(written.get, parts)), [])

    def _written(self, kind: str) -> dict[str, list[tuple[Object, Address]]]:
        """The objects of one kind in the files of the build, by name."""
        sources = map(self._workspace.source, [*self._inputs.patches, *self._inputs.resources])
        found = (pair for source in sources if kind in source.text for pair in objects_in(source))
        return grouped((string(obj, "metadata", "name"), (obj, at)) for obj, at in found if obj["kind"] == kind)

    def _inline_patches(self, manifest: Manifest, path: KeyPath) -> Iterator[Position]:
        """The patches for this object that mention the value: inline ones, and files of JSON patches."""
        key, value = next((str(step) for step in reversed(path) if type(step) is str), "\0"), dig(manifest.obj, *path)
        if value is None:
            # A field that was never there is missing from the object's own file, whatever the patches mention.
            if not any(dig(obj, *path) is not None for obj, _ in self._candidates(manifest)):
                return
            needle = key
        else:
            needle = key if type(value) in (dict, list, bool) else str(value)
        if self._host:
            for inner, patch in entries(self._host.manifest.obj, *self._host.path, "patches"):
                if _may_patch(patch, manifest) and key in string(patch, "patch") and needle in string(patch, "patch"):
                    yield self._host.manifest.locate((*inner, "patch"))
        for source, start, written in self._patch_texts(manifest):
            if key in written and needle in written:
                found = source.text.find(needle, max(source.text.find(key, start), start))
                yield Position(source, found, found + len(needle)) if found >= 0 else Position(source, start)

    def _patch_texts(self, manifest: Manifest) -> Iterator[tuple[SourceText, int, str]]:
        """Each patch that may be for this object, outermost first: its file, its start there, and its text."""
        for source in self._inputs.kustomizations:
            listed, root = kustomization.content(source), kustomization.root_of(source)
            for path, patch in [*entries(listed, "patches"), *entries(listed, "patchesJson6902")]:
                if _may_patch(patch, manifest) and string(patch, "path"):
                    file = self._workspace.source(kustomization.path_from(source, patch["path"]))
                    yield from [(file, 0, file.text)] if not any(objects_in(file)) else []
                elif _may_patch(patch, manifest):
                    yield source, root.under((*path, "patch")).locate().start, string(patch, "patch")
            for section in ("patchesStrategicMerge", "commonLabels", "labels", "commonAnnotations"):
                if section in listed:
                    yield source, root.under((section,)).locate().start, str(listed[section])

    def _nearest(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        candidates = self._candidates(manifest)
        return candidates[-1][1].under(path).locate(at_key) if candidates else self._fallback


def _may_patch(patch: Object, manifest: Manifest) -> bool:
    """A target's kind and name are patterns, and its name is the one from before any prefix or suffix."""
    kind, name = string(patch, "target", "kind"), string(patch, "target", "name")
    fits_kind = not kind.isalnum() or kind == manifest.kind
    return fits_kind and (not re.fullmatch(r"[\w-]+", name) or name in manifest.name)
