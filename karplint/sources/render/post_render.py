"""Runs kustomize over objects that have been rendered already."""

from collections.abc import Collection

from karplint.kube import KeyPath, Object, dig, string
from karplint.kube.yaml.writer import stream
from karplint.model import Address, Bundle, Manifest, Origin, Position, Reach
from karplint.sources.programs import RenderError
from karplint.sources.render import kustomize
from karplint.sources.render.recipes import Host
from karplint.sources.render.tools import KUSTOMIZATION_FILES
from karplint.sources.workspace import Workspace


class _PatchedOrigin(Origin):
    def __init__(self, unpatched: Manifest, host: Host) -> None:
        self._unpatched, self._host, origin = unpatched, host, unpatched.origin
        self.is_sketch, self.is_templated, self.values = origin.is_sketch, origin.is_templated, origin.values
        self.doubts = tuple(filter(None, [origin.doubt_on(Reach.VALUES)]))
        self.is_never_upgraded = origin.is_never_upgraded

    def inputs(self) -> Collection[str]:
        return {*self._unpatched.origin.inputs(), *self._host.manifest.origin.inputs()}

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        if self._is_patched(manifest, path):
            return self._host.manifest.locate(self._host.path)
        return self._unpatched.locate(path, at_key)

    def address(self, manifest: Manifest, path: KeyPath) -> Address | None:
        return None if self._is_patched(manifest, path) else self._unpatched.address(path)

    def declared_at(self, manifest: Manifest, path: KeyPath) -> Position | None:
        return self._unpatched.origin.declared_at(self._unpatched, path)

    def _is_patched(self, manifest: Manifest, path: KeyPath) -> bool:
        return bool(path) and dig(manifest.obj, *path) != dig(self._unpatched.obj, *path)


def apply(edits: Object, host: Host, bundle: Bundle, workspace: Workspace) -> None:
    """`edits` are fields of a kustomization that name no files. Raises RenderError."""
    if not bundle.manifests:
        return
    files = {
        f"/built/{KUSTOMIZATION_FILES[0]}": stream([{**edits, "resources": ["rendered.yaml"]}]).encode(),
        "/built/rendered.yaml": stream([manifest.obj for manifest in bundle.manifests]).encode(),
    }
    try:
        objects = kustomize.build("/built", files, workspace)
    except RenderError as error:
        raise error.with_path("/built/", "") from None
    by_kind = {manifest.kind: manifest for manifest in bundle.manifests}
    by_name = {(manifest.kind, manifest.name): manifest for manifest in bundle.manifests}
    first, bundle.manifests = bundle.manifests[0], []
    for obj in objects:
        # A patch may have renamed the object.
        unpatched = by_name.get((obj["kind"], string(obj, "metadata", "name"))) or by_kind.get(obj["kind"], first)
        bundle.add(obj, unpatched.origin if obj == unpatched.obj else _PatchedOrigin(unpatched, host))
