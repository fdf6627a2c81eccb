"""The renderers.

A renderer is a function of a recipe, a bundle and a workspace. It adds to the bundle:
- each object, with an `Origin` that leads back to the text that gave it;
- the files and folders that it used, so that they are not checked again by themselves;
- a `Doubt` for whatever it could not read. It does not raise.

To add one, describe its input in `recipes.py`, and list it here.
"""

from collections.abc import Callable
from typing import Any

from karplint.model import Bundle
from karplint.sources.render import files, helm, kustomize
from karplint.sources.render.recipes import LocalChart, Overlay, PlainFiles, Recipe, RemoteChart
from karplint.sources.workspace import Workspace

Renderer = Callable[[Any, Bundle, Workspace], None]

RENDERERS: dict[type, Renderer] = {
    PlainFiles: files.render,
    LocalChart: helm.render_local,
    RemoteChart: helm.render_remote,
    Overlay: kustomize.render,
}


def render(recipe: Recipe, bundle: Bundle, workspace: Workspace) -> None:
    if isinstance(recipe, LocalChart | RemoteChart) and bundle.declared_by:
        recipe.settings.note_blanks_from(bundle.declared_by)
    RENDERERS[type(recipe)](recipe, bundle, workspace)
