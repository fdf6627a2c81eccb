"""Builds a kustomization with the real kustomize."""

import os
import tempfile
from typing import Any

from karplint.findings import Severity
from karplint.kube.objects import clone, dig, mapping, sequence, string
from karplint.sources import programs, subject
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle
from karplint.sources.programs import RenderError
from karplint.sources.reading.source_text import Address, Position, SourceText
from karplint.sources.render import helm, kustomization, output
from karplint.sources.render.helm_values import ChartSettings, Layer
from karplint.sources.render.kustomization import Inputs, MissingFile
from karplint.sources.render.kustomize_trace import OverlayOrigin
from karplint.sources.render.recipes import LocalChart, Overlay, RemoteChart
from karplint.sources.render.tools import KUSTOMIZATION_FILES, is_chart, kustomization_in
from karplint.sources.workspace import Workspace
from karplint.yamlio.faults import ReadError
from karplint.yamlio.writer import stream


def render(overlay: Overlay, bundle: Bundle, workspace: Workspace) -> None:
    targets, edits, host = overlay
    own_file = kustomization_in(targets[0]) if len(targets) == 1 and not edits else None
    top = workspace.source(own_file) if own_file else _made_up_kustomization(overlay, workspace)
    inputs = kustomization.gather(top, workspace)
    bundle.consumed |= inputs.files | inputs.folders
    position = host.manifest.locate(host.path) if host and not own_file else Position(top)
    try:
        objects = output.objects_of(_build(top, inputs, workspace), strict=workspace.options.for_cluster)
    except RenderError as error:
        bundle.gaps.append(_failure(position, f"the kustomization in {workspace.shown(targets[0])}", error, inputs))
    else:
        bundle.gaps += [_lacking(missing, inputs, bundle, workspace) for missing in inputs.missing]
        origin = OverlayOrigin(inputs, workspace, position, host)
        for obj in objects:
            bundle.add(obj, origin)
    for address in inputs.remote:
        why, help = "it is not in this repository", "keep a copy in the repository"
        bundle.skip(address.locate(), "this resource", why, help, subject.names_pools(str(address.value)))
    if not workspace.options.for_cluster:
        for address in inputs.helm_charts:
            _render_helm_chart(address, bundle, workspace)


def _made_up_kustomization(overlay: Overlay, workspace: Workspace) -> SourceText:
    """It exists only in the scratch copy."""
    home = os.path.join(workspace.root, ".karplint-overlay")
    content = {**(overlay.edits or {}), "resources": overlay.targets}
    for section in ("resources", "components"):
        content[section] = [os.path.relpath(target, home) for target in content.get(section, [])]
    return SourceText(os.path.join(home, KUSTOMIZATION_FILES[0]), given=stream([content]))


def _failure(position: Position, what: str, error: RenderError, inputs: Inputs) -> Gap:
    gap = output.failure(position, what, error, inputs.files, is_excused=bool(inputs.remote or inputs.helm_charts))
    missing_names = [os.path.basename(missing.path) for missing in inputs.missing if not missing.is_secret]
    return gap._replace(may_hide_pools=gap.may_hide_pools or any(map(subject.names_pools, missing_names)))


def _lacking(missing: MissingFile, inputs: Inputs, bundle: Bundle, workspace: Workspace) -> Gap:
    consequence = "the sync fails" if bundle.is_delivered else "kustomize cannot build this as it stands"
    return Gap(
        Reason.RENDER_FAILED,
        missing.listed_at.locate(),
        f"{workspace.shown(missing.path)} does not exist, so {consequence}; the rest was checked without it",
        "add the file, or remove it from the list",
        Severity.WARNING if missing.is_secret else None,
        inputs.files,
        may_hide_pools=not missing.is_secret and subject.names_pools(os.path.basename(missing.path)),
        only_lacks_secrets=missing.is_secret,
    )


def _build(top: SourceText, inputs: Inputs, workspace: Workspace) -> bytes:
    """Builds a copy that holds only the known inputs, less all that would use the network."""
    will_be_applied = workspace.options.for_cluster
    if will_be_applied and (inputs.remote or inputs.helm_charts):
        raise RenderError("it uses remote resources or helmCharts, which the plugin does not fetch")
    if inputs.unreadable:
        source = inputs.unreadable[0]
        raise RenderError(f"{source.name} cannot be read: {source.error or 'an inline plugin does not parse'}")
    with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
        scratch = os.path.realpath(scratch)
        _stage_all(inputs, scratch, workspace)
        has_only_kubectl = programs.find("kubectl") and not programs.find("kustomize")
        program, command = ("kubectl", "kustomize") if has_only_kubectl else ("kustomize", "build")
        arguments = [command, os.path.dirname(scratch + top.path)]
        if not will_be_applied:
            # Flux, and most Argo CD installs that need it, let an overlay read files above its folder.
            arguments.append("--load-restrictor=LoadRestrictionsNone")
        try:
            return workspace.run(program, arguments)
        except RenderError as error:
            raise error.with_path(scratch + workspace.root + os.sep, "").with_path(scratch, "") from None


def _stage_all(inputs: Inputs, scratch: str, workspace: Workspace) -> None:
    kustomizations = {source.path: source for source in inputs.kustomizations}
    for path in inputs.files:
        if workspace.options.for_cluster and not workspace.contains(path):
            raise RenderError(f"{workspace.shown(path)} is outside the repository")
        if path in kustomizations or os.path.isfile(path):
            _stage(kustomizations.get(path) or workspace.source(path), inputs, scratch + path)
    if not workspace.options.for_cluster:
        for missing in inputs.missing:
            _stage(SourceText(missing.path, given=""), inputs, scratch + missing.path)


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
        if os.path.basename(source.path) in KUSTOMIZATION_FILES:
            # kustomize refuses a kustomization with nothing left in it.
            document.setdefault("metadata", {"name": "staged"})
    return [document for document in documents if document is not None]


def _render_helm_chart(address: Address, bundle: Bundle, workspace: Workspace) -> None:
    """An entry of helmCharts. Its objects are checked as the chart renders them, before the overlay's patches."""
    entry, whole, folder = address.value, address._replace(path=()).value, os.path.dirname(address.source.path)
    namespace = string(entry, "namespace") or string(whole, "namespace") or bundle.namespace
    name = string(entry, "releaseName") or "release-name"
    settings = ChartSettings(name, namespace, skip_crds=not entry.get("includeCRDs"), files={address.source.path})

    def add_files(names: list[Any]) -> None:
        for name in names:
            if type(name) is str and "://" in name:
                settings.assumption = "A remote values file was not read."
            elif type(name) is str:
                settings.add_file(workspace.source(os.path.normpath(os.path.join(folder, name))))

    try:
        add_files([entry.get("valuesFile")])
        inline = address.under(("valuesInline",))
        settings.layers.append(Layer(mapping(entry, "valuesInline"), lambda path: inline.under(path).locate()))
        add_files(sequence(entry, "additionalValuesFiles"))
    except RenderError as error:
        bundle.gaps.append(
            output.failure(address.locate(), f"the chart {string(entry, 'name')}", error, settings.files)
        )
        return
    charts_folder = string(whole, "helmGlobals", "chartHome") or "charts"
    local = os.path.normpath(os.path.join(folder, charts_folder, string(entry, "name")))
    if is_chart(local):
        helm.render_local(LocalChart(local, settings), bundle, workspace)
    else:
        version = address.under(("version",))
        about = string(entry, "repo"), string(entry, "name"), str(entry.get("version", ""))
        helm.render_remote(RemoteChart(*about, version.locate(), version, settings), bundle, workspace)
