"""Builds a kustomization with the real kustomize, and traces its output back to the inputs."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from typing import Any

from karplint.kube.objects import KeyPath, Object, clone, dig, entries, mapping, sequence, text
from karplint.sources import helm, kustomization, programs, rendered, subject
from karplint.sources.gaps import Gap, Reason
from karplint.sources.kustomization import Inputs, MissingFile
from karplint.sources.manifest import Bundle, Manifest, Origin, objects_in
from karplint.sources.programs import RenderError
from karplint.sources.remote import RemoteChart
from karplint.sources.text import Address, Position, SourceText
from karplint.sources.values import HelmRelease, Layer
from karplint.sources.workspace import Workspace
from karplint.yamlio.faults import ReadError
from karplint.yamlio.writer import stream


class OverlayOrigin(Origin):
    def __init__(
        self, inputs: Inputs, workspace: Workspace, fallback: Position, host: tuple[Manifest, KeyPath] | None
    ) -> None:
        """`host` is the part of an Application or a Flux Kustomization that adds patches of its own."""
        self._inputs, self._workspace, self._fallback, self._host = inputs, workspace, fallback, host
        self._files = inputs.files | {fallback.source.path}
        self._written: dict[tuple[str, str], list[tuple[Object, Address]]] | None = None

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

    def _candidates(self, manifest: Manifest) -> list[tuple[Object, Address]]:
        if self._written is None:
            self._written = {}
            for path in filter(os.path.isfile, [*self._inputs.patches, *self._inputs.resources]):
                for obj, address in objects_in(self._workspace.source(path)):
                    self._written.setdefault((obj["kind"], text(obj, "metadata", "name")), []).append((obj, address))
        # Overlays add prefixes and suffixes, so the longest name that is a part of the final one is the object's.
        name = manifest.name[:253]
        parts = (
            name[start : start + length]
            for length in range(len(name), 0, -1)
            for start in range(len(name) - length + 1)
        )
        return next(filter(None, (self._written.get((manifest.kind, part)) for part in parts)), [])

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
        for inner, patch in entries(self._host[0].obj, *self._host[1], "patches") if self._host else ():
            if (
                self._host
                and _may_patch(patch, manifest)
                and all(word in text(patch, "patch") for word in (key, needle))
            ):
                yield self._host[0].locate((*inner, "patch"))
        for source, start, written in self._patch_texts(manifest):
            if key in written and needle in written:
                found = source.text.find(needle, max(source.text.find(key, start), start))
                yield Position(source, found, found + len(needle)) if found >= 0 else Position(source, start)

    def _patch_texts(self, manifest: Manifest) -> Iterator[tuple[SourceText, int, str]]:
        """Each patch that may be for this object, outermost first: its file, its start there, and its text."""
        for source in self._inputs.kustomizations:
            if source.given is not None and not os.path.exists(source.path):
                continue  # It is made up from the host's patches.
            listed = kustomization.content(source)
            document = next((index for index, found in enumerate(source.documents) if found.data is listed), 0)
            for path, patch in [*entries(listed, "patches"), *entries(listed, "patchesJson6902")]:
                if _may_patch(patch, manifest) and text(patch, "path"):
                    folder = os.path.dirname(source.path)
                    file = self._workspace.source(os.path.normpath(os.path.join(folder, patch["path"])))
                    yield from [(file, 0, file.text)] if not any(objects_in(file)) else []
                elif _may_patch(patch, manifest):
                    yield source, source.locate(document, (*path, "patch")).start, text(patch, "patch")
            for section in ("patchesStrategicMerge", "commonLabels", "labels", "commonAnnotations"):
                if section in listed:
                    yield source, source.locate(document, (section,)).start, str(listed[section])

    def _nearest(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        candidates = self._candidates(manifest)
        return candidates[-1][1].under(path).locate(at_key) if candidates else self._fallback


def _may_patch(patch: Object, manifest: Manifest) -> bool:
    """A target's kind and name are patterns, and its name is the one from before any prefix or suffix."""
    kind, name = text(patch, "target", "kind"), text(patch, "target", "name")
    fits_kind = not kind.isalnum() or kind == manifest.kind
    return fits_kind and (not re.fullmatch(r"[\w-]+", name) or name in manifest.name)


def build(
    targets: list[str],
    bundle: Bundle,
    workspace: Workspace,
    edits: Object | None = None,
    host: tuple[Manifest, KeyPath] | None = None,
) -> None:
    """Builds one folder, or several folders and files under a kustomization made of `edits`."""
    top = kustomization.file_in(targets[0]) if len(targets) == 1 and not edits else None
    if top:
        source = workspace.source(top)
    else:
        # It exists only in the staged copy.
        home = os.path.join(workspace.root, ".karplint-overlay")
        made_up = {**(edits or {}), "resources": targets}
        for section in ("resources", "components"):
            made_up[section] = [os.path.relpath(target, home) for target in made_up.get(section, [])]
        source = SourceText(os.path.join(home, kustomization.FILE_NAMES[0]), given=stream([made_up]))
    inputs = kustomization.gather(source, workspace)
    bundle.consumed |= inputs.files | inputs.folders
    position = Position(source) if top or not host else host[0].locate(host[1])
    what = f"the kustomization in {workspace.shown(targets[0])}"
    try:
        objects = rendered.objects_of(_run(source, inputs, workspace), strict=workspace.options.for_cluster)
    except RenderError as error:
        excused = inputs.remote or inputs.helm_charts
        failure = rendered.failure(position, what, error, inputs.files, "warning" if excused else "")
        names = [os.path.basename(missing.path) for missing in inputs.missing if not missing.is_secret]
        bundle.gaps.append(
            failure._replace(may_hide_pools=failure.may_hide_pools or any(map(subject.names_pools, names)))
        )
        objects = []
    else:
        bundle.gaps += [_lacking(missing, inputs, bundle, workspace) for missing in inputs.missing]
    origin = OverlayOrigin(inputs, workspace, position, host)
    for obj in objects:
        bundle.add(obj, origin)
    for address in inputs.remote:
        url = text(address.source.documents[address.document].data, *address.path)
        why, help = "it is not in this repository", "keep a copy in the repository"
        bundle.skip(address.locate(), "this resource", why, help, may_hide_pools=subject.names_pools(url))
    for address in inputs.helm_charts if not workspace.options.for_cluster else ():
        _inflate(address, bundle, workspace)


def _lacking(missing: MissingFile, inputs: Inputs, bundle: Bundle, workspace: Workspace) -> Gap:
    consequence = "the sync fails" if bundle.is_delivered else "kustomize cannot build this as it stands"
    return Gap(
        Reason.RENDER_FAILED,
        missing.listed_at.locate(),
        f"{workspace.shown(missing.path)} does not exist, so {consequence}; the rest was checked without it",
        "add the file, or remove it from the list",
        "warning" if missing.is_secret else "",
        inputs.files,
        may_hide_pools=not missing.is_secret and subject.names_pools(os.path.basename(missing.path)),
        only_lacks_secrets=missing.is_secret,
    )


def _run(top: SourceText, inputs: Inputs, workspace: Workspace) -> bytes:
    """Builds a copy that holds only the known inputs, less all that would use the network."""
    options = workspace.options
    if options.for_cluster and (inputs.remote or inputs.helm_charts):
        raise RenderError("it uses remote resources or helmCharts, which the plugin does not fetch")
    for source in inputs.unreadable:
        raise RenderError(f"{source.name} cannot be read: {source.error or 'an inline plugin does not parse'}")
    sources = {source.path: source for source in inputs.kustomizations}
    with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
        scratch = os.path.realpath(scratch)
        for path in inputs.files:
            if options.for_cluster and not workspace.contains(path):
                raise RenderError(f"{workspace.shown(path)} is outside the repository")
            if path in sources or os.path.isfile(path):
                _stage(sources.get(path) or workspace.source(path), inputs, scratch + path)
        for missing in inputs.missing if not options.for_cluster else ():
            _stage(SourceText(missing.path, given=""), inputs, scratch + missing.path)
        # Flux, and most Argo CD installs that need it, let an overlay read files above its folder.
        arguments = [
            os.path.dirname(scratch + top.path),
            *([] if options.for_cluster else ["--load-restrictor=LoadRestrictionsNone"]),
        ]
        try:
            if programs.find("kubectl") and not programs.find("kustomize"):
                return programs.run("kubectl", ["kustomize", *arguments], options.timeout)
            return programs.run("kustomize", ["build", *arguments], options.timeout)
        except RenderError as error:
            raise type(error)(str(error).replace(scratch + workspace.root + os.sep, "").replace(scratch, "")) from None


def _stage(source: SourceText, inputs: Inputs, target: str) -> None:
    dropped = [address for address in [*inputs.remote, *inputs.helm_charts] if address.source is source]
    try:
        content = stream(_without(source, dropped)).encode() if dropped else source.raw()
    except ReadError as error:
        raise RenderError(f"{source.name} cannot be read: {error}") from None
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "wb") as file:
            file.write(content)
    except OSError as error:
        raise RenderError(f"{os.path.basename(source.path)[:80]} cannot be read: {error.strerror}") from None


def _without(source: SourceText, dropped: list[Address]) -> list[Any]:
    documents = [clone(document.data) for document in source.documents]
    for address in reversed(dropped):
        document = documents[address.document]
        # A patch is dropped whole, with its target.
        path = address.path[:2] if type(dig(document, address.path[0])) is list else address.path
        if dig(document, *path) is not None:
            del dig(document, *path[:-1])[path[-1]]
        if os.path.basename(source.path) in kustomization.FILE_NAMES:
            # kustomize refuses a kustomization with nothing left in it.
            document.setdefault("metadata", {"name": "staged"})
    return [document for document in documents if document is not None]


def _inflate(address: Address, bundle: Bundle, workspace: Workspace) -> None:
    """An entry of helmCharts. Its objects are checked as the chart renders them, before the overlay's patches."""
    whole, folder = address.source.documents[address.document].data, os.path.dirname(address.source.path)
    entry = dig(whole, *address.path)
    namespace = text(entry, "namespace") or text(whole, "namespace") or bundle.namespace
    release = HelmRelease(
        text(entry, "releaseName") or "release-name", namespace, skip_crds=not entry.get("includeCRDs")
    )
    release.files.add(address.source.path)
    version = address.under(("version",))

    def add_files(names: list[Any]) -> None:
        for name in names:
            if type(name) is str and "://" in name:
                release.assumption = "A remote values file was not read."
            elif type(name) is str:
                release.add_file(workspace.source(os.path.normpath(os.path.join(folder, name))))

    try:
        add_files([entry.get("valuesFile")])
        inline = address.under(("valuesInline",))
        release.layers.append(Layer(mapping(entry, "valuesInline"), lambda path: inline.under(path).locate()))
        add_files(sequence(entry, "additionalValuesFiles"))
    except RenderError as error:
        bundle.gaps.append(rendered.failure(address.locate(), f"the chart {text(entry, 'name')}", error, release.files))
        return
    local = os.path.normpath(
        os.path.join(folder, text(whole, "helmGlobals", "chartHome") or "charts", text(entry, "name"))
    )
    if os.path.isfile(os.path.join(local, "Chart.yaml")):
        helm.render_local(local, release, bundle, workspace)
    else:
        chart = RemoteChart(
            text(entry, "repo"), text(entry, "name"), str(entry.get("version", "")), version.locate(), version
        )
        helm.render_remote(chart, release, bundle, workspace)
