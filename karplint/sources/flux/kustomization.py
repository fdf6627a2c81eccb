"""Turns a Flux Kustomization into recipes."""

import os
from collections.abc import Iterator

from karplint.kube import Object, entries, is_placeholder, mapping, sequence, string
from karplint.model import Bundle, Hidden, Manifest, is_object
from karplint.sources import subject
from karplint.sources.context import Context
from karplint.sources.fields import note_unknown
from karplint.sources.flux import generated, known_fields, objects
from karplint.sources.flux.variables import Substitutions
from karplint.sources.programs import RenderError
from karplint.sources.render import kustomization, output
from karplint.sources.render.recipes import Edits, Host, Overlay, PlainFiles
from karplint.sources.render.running import is_installed
from karplint.sources.render.table import render
from karplint.sources.render.tools import kustomization_in
from karplint.sources.workspace import Workspace


def declare(manifest: Manifest, _context: Context) -> Iterator[Bundle]:
    yield objects.bundle_of(manifest)


def turn(manifest: Manifest, context: Context) -> int:
    """A Kustomization waits for ConfigMaps that another may yet deliver."""
    references = [reference for _, reference in entries(manifest.obj, "spec", "postBuild", "substituteFrom")]
    wanted = [reference for reference in references if reference.get("kind") == "ConfigMap"]
    return 0 if all(objects.referenced(reference, context) for reference in wanted) else 1


def fill(manifest: Manifest, bundle: Bundle, context: Context) -> None:
    spec, workspace = mapping(manifest.obj, "spec"), context.workspace
    repository = objects.referenced(mapping(spec, "sourceRef"), context)
    url = string(repository and repository.obj, "spec", "url")
    folder = workspace.follow(string(spec, "path"), bundle.top_home, url)
    if folder is None or not workspace.is_folder(folder):
        _note_absent_path(manifest, repository, bundle, workspace)
        return
    bundle.home = folder
    objects.note_pinned(repository, bundle, context)
    root = folder.removesuffix(os.path.normpath(os.sep + string(spec, "path")).rstrip(os.sep)) or workspace.root
    resources = [] if kustomization_in(folder, workspace) else generated.resources_of(folder, root, repository, context)
    _build(manifest, folder, resources, bundle, workspace)
    files = [workspace.source(target) for target in resources if workspace.is_file(target)]
    is_broken = not bundle.manifests and any(not file.documents and file.error for file in files)
    is_artifact = string(spec, "sourceRef", "kind") in ("OCIRepository", "Bucket")
    if not (bundle.manifests or bundle.gaps or is_broken or is_artifact or workspace.is_this_repository(url) is False):
        shown = workspace.shown(folder)
        bundle.note_empty(manifest.locate(("spec", "path")), f"{shown} gives no objects", shown)
    note_unknown(manifest, ("spec",), known_fields.KUSTOMIZATION, bundle)
    _finish(manifest, bundle, context)


def _build(manifest: Manifest, folder: str, resources: list[str], bundle: Bundle, workspace: Workspace) -> None:
    replaced, appended = _edits(manifest, folder, workspace)
    # With no more than a namespace to set, the files say nearly all, so they are checked even where the build fails.
    has_only_files = bool(resources) and not appended and replaced.keys() <= {"namespace"}
    if resources:
        appended["resources"] = [f"./{os.path.relpath(target, folder)}" for target in resources]
    can_build = not has_only_files or is_installed("kustomize", workspace) or is_installed("kubectl", workspace)
    if can_build and (appended or kustomization_in(folder, workspace)):
        edits = Edits(replaced, appended, Host(manifest, ("spec",))) if replaced or appended else None
        render(Overlay(folder, edits), bundle, workspace)
    if has_only_files and not bundle.manifests and (bundle.gaps or not can_build):
        for target in resources:
            render(Overlay(target) if workspace.is_folder(target) else PlainFiles([target]), bundle, workspace)


def _edits(manifest: Manifest, folder: str, workspace: Workspace) -> tuple[Object, Object]:
    """The fields that Flux replaces in the kustomization, and the lists that it adds to."""
    spec = mapping(manifest.obj, "spec")
    names = {"targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}
    replaced = {name: spec[key] for key, name in names.items() if spec.get(key)}
    if spec.get("images"):
        written = kustomization.written_in(folder, workspace)
        by_name = {string(image, "name"): image for holder in (written, spec) for _, image in entries(holder, "images")}
        replaced["images"] = list(by_name.values())
    components = [
        name
        for name in map(str, sequence(spec, "components"))
        if not spec.get("ignoreMissingComponents") or workspace.exists(os.path.join(folder, name))
    ]
    appended = {"patches": sequence(spec, "patches"), "components": components}
    return replaced, {key: items for key, items in appended.items() if items}


def _finish(manifest: Manifest, bundle: Bundle, context: Context) -> None:
    """What Flux does after the build."""
    spec, variables = mapping(manifest.obj, "spec"), Substitutions(manifest, bundle, context)
    for index, built in enumerate(bundle.manifests):
        obj = {key: value for key, value in built.obj.items() if key != "sops"} if spec.get("decryption") else built.obj
        try:
            obj = variables.apply_to(obj)
        except RenderError as error:
            cause = RenderError(f"in {built}, {error.message}")
            inputs = {*built.origin.inputs(), *manifest.origin.inputs()}
            bundle.doubts.append(output.failure(built.locate(), f"what {manifest} substitutes", cause, inputs, True))
        bundle.manifests[index] = Manifest(obj, built.origin, bundle) if is_object(obj) else built
    objects.add_common_metadata(manifest, bundle)
    for built in bundle.manifests:
        if bundle.namespace and built.namespace:
            built.namespace = bundle.namespace


def _note_absent_path(manifest: Manifest, repository: Manifest | None, bundle: Bundle, workspace: Workspace) -> None:
    written, position = string(manifest.obj, "spec", "path"), manifest.locate(("spec", "path"))
    url = string(repository and repository.obj, "spec", "url")
    if objects.is_on_a_default_branch(repository) and workspace.is_this_repository(url) and not is_placeholder(written):
        bundle.note_empty(position, f"its path {written!r} does not exist", written, "correct the path")
    else:
        why = f"its path {written!r} is not in this repository"
        hidden = Hidden.of(subject.names_pools(f"{manifest.name} {written} {url}"))
        bundle.skip(position, str(manifest), why, hidden=hidden, naming=written)
