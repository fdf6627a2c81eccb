"""Builds a kustomization with the real kustomize."""

import os
import re
from typing import Any

from karplint.kube import Object, clone, dig, mapping, sequence, string
from karplint.kube.yaml.writer import stream
from karplint.model import Address, Bundle, Cause, Doubt, Hidden, Position, SourceText
from karplint.sources import subject
from karplint.sources.programs import ProgramFailed, RenderError
from karplint.sources.render import kustomization, kustomize_charts, output
from karplint.sources.render.kustomization import Inputs, MissingFile
from karplint.sources.render.kustomize_targets import Targets
from karplint.sources.render.kustomize_trace import OverlayOrigin
from karplint.sources.render.recipes import Edits, Overlay
from karplint.sources.render.running import SCRATCH, Job, is_installed, result_of
from karplint.sources.render.tools import KUSTOMIZATION_FILES, kustomization_in
from karplint.sources.workspace import Workspace

_NO_TARGET = re.compile(
    r"no matches for|no resource matches|unique target|nothing selected|does not exist; cannot|cannot be mapped"
)


def render(overlay: Overlay, bundle: Bundle, workspace: Workspace) -> None:
    folder, edits = overlay.folder, overlay.edits
    own_file = kustomization_in(folder, workspace)
    path = own_file or os.path.join(folder, KUSTOMIZATION_FILES[0])
    top = workspace.source(path) if own_file else SourceText(path, given="{}")
    additions = SourceText(path, given=stream([edits.appended])) if edits else None
    inputs = kustomization.gather(top, workspace, additions)
    # A deployer runs no script first.
    if not bundle.is_delivered and not workspace.options.for_cluster:
        kustomization.take_templates(inputs, workspace)
        bundle.understood.update(inputs.stand_ins.values())
    bundle.consumed |= inputs.files | inputs.folders
    position = edits.host.manifest.locate(edits.host.path) if edits else Position(top)

    def place_of(address: Address) -> Position:
        return position if address.source is additions else address.locate()

    try:
        objects = _build_what_is_here(top, additions, edits, inputs, workspace)
    except RenderError as error:
        what, is_excused = f"the kustomization in {workspace.shown(folder)}", bool(inputs.remote or inputs.helm_charts)
        gap = output.failure(position, what, error, inputs.files, is_excused)
        gap = gap.hiding_pools_if(any(map(_may_hold_pools, inputs.missing)))
        if _NO_TARGET.search(error.message) and (absent := _absent_part(top, inputs)):
            gap = gap.with_a_substitute(f"{absent} left out", "pipe the output of the real build to `karplint check -`")
        bundle.doubts.append(gap)
    else:
        for address in inputs.without_a_target:
            why = f"what it edits is in {_absent_part(top, inputs)}"
            hidden = Hidden.of(subject.holds_pools(_text_of(address, workspace)))
            bundle.skip(place_of(address), "this edit", why, hidden=hidden)
        for missing in inputs.missing:
            bundle.doubts.append(_lacking(missing, place_of(missing.listed_at), inputs, bundle, workspace))
        origin = OverlayOrigin(inputs, workspace, position, edits.host if edits else None)
        for obj in objects:
            bundle.add(obj, origin)
    for address in inputs.remote:
        why, help = "it is not in this repository", "keep a copy in the repository"
        bundle.skip(place_of(address), "this resource", why, help, Hidden.of(subject.names_pools(str(address.value))))
        bundle.note_unseen(f"the remote resource {address.value}")
    if not workspace.options.for_cluster:
        kustomize_charts.render(overlay, inputs, bundle, workspace)


def _absent_part(top: SourceText, inputs: Inputs) -> str:
    """What the real build has, and karplint's lacks."""
    if inputs.remote or inputs.helm_charts:
        return "a remote resource" if inputs.remote else "a chart"
    return "the overlay that uses it" if kustomization.is_a_component(top) else ""


def _build_what_is_here(
    top: SourceText, additions: SourceText | None, edits: Edits | None, inputs: Inputs, workspace: Workspace
) -> list[Object]:
    try:
        return _build(top, _edited(top, additions, edits, inputs), inputs, workspace)
    except ProgramFailed:
        if workspace.options.for_cluster or not _absent_part(top, inputs):
            raise
        inputs.without_a_target = list(Targets(inputs, additions, workspace).edits_without_one())
        return _build(top, _edited(top, additions, edits, inputs), inputs, workspace)


def _text_of(edit: Address, workspace: Workspace) -> str:
    name = edit.value if type(edit.value) is str else string(edit.value, "path")
    path = kustomization.path_from(edit.source, name)
    is_a_file = name.isprintable() and workspace.is_file(path)
    return workspace.source(path).searchable_text if is_a_file else str(edit.value)


def build(folder: str, files: dict[str, bytes], workspace: Workspace, may_read_above: bool = False) -> list[Object]:
    """Runs kustomize on a folder among these files. Raises RenderError."""
    has_only_kubectl = not is_installed("kustomize", workspace) and is_installed("kubectl", workspace)
    program, command = ("kubectl", "kustomize") if has_only_kubectl else ("kustomize", "build")
    arguments = [command, SCRATCH + folder, *(["--load-restrictor=LoadRestrictionsNone"] if may_read_above else [])]
    job = Job(program, arguments, files, {workspace.root + os.sep: ""})
    return result_of(job, lambda printed: output.objects_of(printed, strict=workspace.options.for_cluster), workspace)


def _edited(top: SourceText, additions: SourceText | None, edits: Edits | None, inputs: Inputs) -> Object | None:
    """The top kustomization as the deployer leaves it."""
    if not edits or not additions:
        return None
    written, added = (mapping(_without(source, _dropped(source, inputs)), 0) for source in (top, additions))
    lists = {key: [*sequence(written, key), *items] for key, items in added.items() if type(items) is list and items}
    return {**written, **edits.replaced, **lists}


def _may_hold_pools(missing: MissingFile) -> bool:
    return not missing.is_secret and subject.names_pools(os.path.basename(missing.path))


def _lacking(missing: MissingFile, position: Position, inputs: Inputs, bundle: Bundle, workspace: Workspace) -> Doubt:
    consequence = "the sync fails" if bundle.is_delivered else "kustomize cannot build this as it stands"
    return Doubt(
        Cause.MISSING_SECRET if missing.is_secret else Cause.RENDER_FAILED,
        position,
        f"{workspace.shown(missing.path)} does not exist, so {consequence}; the rest was checked without it",
        "add the file, or remove it from the list",
        not missing.is_secret,
        inputs.files,
        Hidden.of(_may_hold_pools(missing)),
    )


def _build(top: SourceText, edited: Object | None, inputs: Inputs, workspace: Workspace) -> list[Object]:
    """Builds a copy that holds only the known inputs, less all that would use the network."""
    will_be_applied = workspace.options.for_cluster
    if will_be_applied and (inputs.remote or inputs.helm_charts):
        raise RenderError("it uses remote resources or helmCharts, which the plugin does not fetch")
    if inputs.unreadable:
        source = inputs.unreadable[0]
        raise RenderError(f"{source.name} cannot be read: {source.error or 'an inline plugin does not parse'}")
    kustomizations = {source.path: source for source in inputs.kustomizations}
    files = {} if will_be_applied else {missing.path: b"" for missing in inputs.missing}
    for path in sorted(inputs.files):
        output.require_inside(path, workspace)
        if path in kustomizations or workspace.is_file(path):
            files[path] = _staged(kustomizations.get(path) or workspace.source(path), inputs)
    files |= {path: files[template] for path, template in inputs.stand_ins.items()}
    if edited is not None:
        files[top.path] = stream([edited]).encode()
    # Flux, and most Argo CD installs that need it, let an overlay read files above its folder.
    return build(os.path.dirname(top.path), files, workspace, inputs.are_all_known and not will_be_applied)


def _dropped(source: SourceText, inputs: Inputs) -> list[Address]:
    dropped = [*inputs.remote, *inputs.helm_charts, *inputs.without_a_target]
    return [address for address in dropped if address.source is source]


def _staged(source: SourceText, inputs: Inputs) -> bytes:
    dropped = _dropped(source, inputs)
    return stream(_without(source, dropped)).encode() if dropped else output.content_of(source)


def _without(source: SourceText, dropped: list[Address]) -> list[Any]:
    documents = [clone(document.data) for document in source.documents]
    places: set[tuple[Any, ...]] = set()
    for address in dropped:
        # A patch is dropped whole, with its target.
        is_in_a_list = type(dig(documents[address.document], *address.path[:1])) is list
        places.add((address.document, *(address.path[:2] if is_in_a_list else address.path)))
    for place in sorted(places, reverse=True):
        if len(place) == 1:
            documents[place[0]] = None
        elif dig(documents, *place) is not None:
            del dig(documents, *place[:-1])[place[-1]]
        if os.path.basename(source.path) in KUSTOMIZATION_FILES and (document := documents[place[0]]) is not None:
            # kustomize refuses a kustomization with nothing left in it.
            document.setdefault("metadata", {"name": "staged"})
    return [document for document in documents if document is not None]
