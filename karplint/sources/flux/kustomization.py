"""Turns a Flux Kustomization into recipes."""

import os
from collections.abc import Iterator

from karplint.kube.objects import is_placeholder, mapping, sequence, string
from karplint.sources import subject
from karplint.sources.context import Context
from karplint.sources.flux.objects import bundle_of, referenced
from karplint.sources.flux.variables import Variables
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.reading.listing import ancestors, is_within
from karplint.sources.render.recipes import Files, Host, Overlay, Recipe
from karplint.sources.render.table import render
from karplint.sources.render.tools import KUSTOMIZATION_FILES, kustomization_in
from karplint.sources.workspace import Workspace


def declare(manifest: Manifest, _context: Context) -> Iterator[Bundle]:
    yield bundle_of(manifest)


def fill(manifest: Manifest, bundle: Bundle, context: Context) -> None:
    spec, workspace = mapping(manifest.obj, "spec"), context.workspace
    repository = referenced(mapping(spec, "sourceRef"), manifest, context)
    url = string(repository.obj, "spec", "url") if repository else ""
    folder = workspace.follow(string(spec, "path"), bundle.top_home, url)
    if folder is None or not os.path.isdir(folder):
        _note_absent_path(manifest, repository, bundle, workspace)
        return
    bundle.home = folder
    targets = _targets(folder, context)
    for recipe in _recipes(manifest, folder, targets):
        render(recipe, bundle, workspace)
    is_broken = any(workspace.source(target).error for target in targets if os.path.isfile(target))
    is_artifact = string(spec, "sourceRef", "kind") in ("OCIRepository", "Bucket")
    if not (bundle.manifests or bundle.gaps or is_broken or is_artifact or workspace.is_this_repository(url) is False):
        bundle.note_empty(manifest.locate(("spec", "path")), f"{workspace.shown(folder)} gives no objects")
    _finish(manifest, bundle, context)


def _recipes(manifest: Manifest, folder: str, targets: list[str]) -> list[Recipe]:
    spec = mapping(manifest.obj, "spec")
    edits = {key: spec[key] for key in ("patches", "images", "namePrefix", "nameSuffix") if spec.get(key)}
    if components := sequence(spec, "components"):
        edits["components"] = [os.path.normpath(os.path.join(folder, str(component))) for component in components]
    if edits and targets:
        return [Overlay(targets, edits, Host(manifest, ("spec",)))]
    return [Overlay([target]) if os.path.isdir(target) else Files([target]) for target in targets]


def _finish(manifest: Manifest, bundle: Bundle, context: Context) -> None:
    if "postBuild" in mapping(manifest.obj, "spec"):
        variables = Variables(manifest, context)
        bundle.manifests = [
            Manifest(variables.substitute(built.obj), built.origin, bundle) for built in bundle.manifests
        ]
    for built in bundle.manifests:
        if bundle.namespace and built.namespace:
            built.namespace = bundle.namespace


def _note_absent_path(manifest: Manifest, repository: Manifest | None, bundle: Bundle, workspace: Workspace) -> None:
    written, position = string(manifest.obj, "spec", "path"), manifest.locate(("spec", "path"))
    about = mapping(repository.obj, "spec") if repository else {}
    is_default_branch = mapping(about, "ref") in ({}, {"branch": "main"}, {"branch": "master"})
    if is_default_branch and workspace.is_this_repository(string(about, "url")) and not is_placeholder(written):
        bundle.note_empty(position, f"its path {written!r} does not exist", "correct the path")
    else:
        may_hide_pools = subject.names_pools(f"{manifest.name} {written} {string(about, 'url')}")
        bundle.skip(position, str(manifest), f"its path {written!r} is not in this repository", "", may_hide_pools)


def _targets(folder: str, context: Context) -> list[str]:
    """Without a kustomization, Flux takes every manifest below the folder, and builds each subfolder that has one."""
    if kustomization_in(folder):
        return [folder]
    files = context.workspace.files_in(folder)
    overlays = {os.path.dirname(file) for file in files if os.path.basename(file) in KUSTOMIZATION_FILES}
    targets = []
    for file in files:
        holders = [
            above for above in ancestors(os.path.dirname(file)) if above in overlays and is_within(above, folder)
        ]
        if holders:
            targets.append(holders[-1])
        elif file.endswith((".yaml", ".yml")) and file not in context.not_manifests:
            source = context.workspace.source(file)
            if any(string(document.data, "kind") for document in source.documents) or source.error:
                targets.append(file)
    return list(dict.fromkeys(targets))
