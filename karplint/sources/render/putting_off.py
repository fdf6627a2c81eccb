"""Works out what a recipe would read, so that it need not be rendered if none of that matters."""

import glob
import os
from typing import NamedTuple

from karplint.sources.focus import Focus
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.render import kustomization, kustomize_charts
from karplint.sources.render.recipes import Files, LocalChart, Overlay, Recipe
from karplint.sources.render.tools import CHART_FILE, kustomization_in
from karplint.sources.workspace import Workspace

# The values of their releases come from files that no recipe names.
_ALWAYS_RENDERED = (SourceKind.HELMFILE, SourceKind.TERRAFORM)


class _Reads(NamedTuple):
    files: set[str]
    folders: set[str]
    settings: str = ""


def put_off(recipe: Recipe, bundle: Bundle, workspace: Workspace, focus: Focus) -> bool:
    """Returns whether it did."""
    reads = None if bundle.kind in _ALWAYS_RENDERED else _reads_of(recipe, workspace)
    if reads is None:
        return False
    # A file that was not listed may be a listed one under another name, behind a link to its folder.
    files = reads.files | set(map(os.path.realpath, reads.files - workspace.listed))
    if not focus.may_put_off(bundle, files, reads.settings):
        return False
    bundle.put_off += files
    bundle.consumed |= reads.folders if isinstance(recipe, LocalChart) else reads.folders | reads.files
    return bool(files)


def _reads_of(recipe: Recipe, workspace: Workspace) -> _Reads | None:
    """None where only rendering would tell."""
    if isinstance(recipe, Files):
        return _Reads(set(recipe.paths), set())
    if isinstance(recipe, Overlay):
        return _reads_of_overlay(recipe, workspace)
    return _reads_of_chart(recipe, workspace) if isinstance(recipe, LocalChart) else None


def _reads_of_overlay(overlay: Overlay, workspace: Workspace) -> _Reads | None:
    path, edits = kustomization_in(overlay.folder), overlay.edits
    if path is None or (edits and any(edits.appended.get(field) for field in kustomization.RESOURCE_FIELDS)):
        return None
    inputs = kustomization.inputs_of(workspace.source(path), workspace)
    if inputs.unreadable or any(map(kustomize_charts.local_chart, inputs.helm_charts)):
        return None
    values_files = {path for chart in inputs.helm_charts for path in kustomize_charts.values_files(chart)}
    return _Reads(inputs.files | values_files, inputs.folders, repr(edits[:2]) if edits else "")


def _reads_of_chart(chart: LocalChart, workspace: Workspace) -> _Reads | None:
    folder, settings = chart
    declared = (workspace.source(os.path.join(folder, name)).text for name in (CHART_FILE, "requirements.yaml"))
    if any("file://" in text for text in declared) or glob.glob(os.path.join(glob.escape(folder), "charts", "*")):
        return None
    values = repr([(layer.data, layer.content) for layer in (*settings.layers, *(settings.defaults or ()))])
    return _Reads({*settings.files, *workspace.all_files_in(folder)}, {folder}, values)
