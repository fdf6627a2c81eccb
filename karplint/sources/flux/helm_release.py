"""Turns a HelmRelease into a recipe."""

import hashlib
import os
import re
from collections.abc import Iterator

from karplint.kube import KeyPath, Object, dig, entries, is_placeholder, mapping, nested, sequence, string
from karplint.model import Bundle, Cause, Doubt, Hidden, Installation, Manifest, Position
from karplint.sources import subject
from karplint.sources.context import Context
from karplint.sources.fields import note_unknown
from karplint.sources.flux import known_fields, objects
from karplint.sources.programs import RenderError
from karplint.sources.render import helm_values, output, post_render
from karplint.sources.render.helm_paths import path_of
from karplint.sources.render.helm_values import ChartSettings, Layer, combined, inline_layers
from karplint.sources.render.recipes import Host, LocalChart, RemoteChart
from karplint.sources.render.table import render
from karplint.sources.render.tools import CHART_FILE, is_chart
from karplint.sources.workspace import Workspace

_LONGEST_NAME = 53
_QUOTES = "'\""


def declare(manifest: Manifest, _context: Context) -> Iterator[Bundle]:
    bundle = objects.bundle_of(manifest, default_namespace=manifest.namespace)
    bundle.is_a_helm_release = True
    yield bundle


def turn(_manifest: Manifest, _context: Context) -> int:
    """After every Kustomization, as any may deliver its source or its values."""
    return 2


def fill(manifest: Manifest, bundle: Bundle, context: Context) -> None:
    spec = mapping(manifest.obj, "spec")
    # The object that describes the chart, and where in it.
    holder: Manifest | None = manifest
    at: KeyPath = ("spec", "chart", "spec")
    if "chartRef" in spec:
        holder, at = objects.referenced(mapping(spec, "chartRef"), context), ("spec",)
    if holder is None:
        why = "the object that its chartRef names was not found"
        bundle.skip(manifest.locate(("spec", "chartRef")), str(manifest), why)
        return
    chart, settings = mapping(holder.obj, *at), _settings(manifest, bundle)
    bundle.follows = {f"HelmRelease {string(other, 'name')}" for _, other in entries(spec, "dependsOn")}
    bundle.adopts_objects = dig(spec, "install", "disableTakeOwnership") is not True
    bundle.installation = Installation(_release_target(manifest, chart, settings, context))
    try:
        _add_values(manifest, settings, bundle, context)
        if _is_local(chart):
            _render_local(manifest, chart, settings, bundle, context)
        else:
            render(_remote_chart(holder, at, settings, context), bundle, context.workspace)
        _post_render(manifest, bundle, context.workspace)
    except RenderError as error:
        bundle.manifests.clear()
        failure = output.failure(manifest.locate(), str(manifest), error, settings.files)
        bundle.doubts.append(failure._replace(hidden=Hidden.of(_is_local(chart))))
    objects.add_common_metadata(manifest, bundle)
    if bundle.manifests:
        _note_what_is_not_modelled(manifest, holder, at, bundle)


def _is_local(chart: Object) -> bool:
    return string(chart, "sourceRef", "kind") in ("GitRepository", "Bucket")


def _note_what_is_not_modelled(manifest: Manifest, holder: Manifest, at: KeyPath, bundle: Bundle) -> None:
    chart = mapping(holder.obj, *at)
    note_unknown(manifest, ("spec",), known_fields.HELM_RELEASE, bundle)
    if holder.kind == "HelmChart":
        note_unknown(holder, at, known_fields.CHART, bundle)
    if dig(manifest.obj, "spec", "upgrade", "preserveValues"):
        position = manifest.locate(("spec", "upgrade", "preserveValues"))
        bundle.note_partial(position, "with preserveValues, its values depend on those in the cluster")
    if not _is_local(chart) and set(_values_files(chart)) - {"values.yaml"}:
        bundle.note_partial(holder.locate((*at, "valuesFiles")), "its valuesFiles are inside a remote chart")


def _settings(manifest: Manifest, bundle: Bundle) -> ChartSettings:
    spec = mapping(manifest.obj, "spec")
    name = string(spec, "releaseName") or "-".join(filter(None, (string(spec, "targetNamespace"), manifest.name)))
    if len(name) > _LONGEST_NAME:
        name = f"{name[:40]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"
    return ChartSettings(
        name,
        bundle.namespace,
        skip_crds=dig(spec, "install", "crds") == "Skip" or dig(spec, "install", "skipCRDs") is True,
        keeps_old_crds=dig(spec, "upgrade", "crds") != "CreateReplace",
        skip_tests=dig(spec, "test", "enable") is not True,
        skip_schema=any(dig(spec, action, "disableSchemaValidation") for action in ("install", "upgrade")),
        files=set(manifest.origin.inputs()),
    )


def _release_target(manifest: Manifest, chart: Object, settings: ChartSettings, context: Context) -> dict[str, str]:
    """helm-controller uninstalls a release when one of these changes."""
    spec = mapping(manifest.obj, "spec")
    target = {
        "release name": settings.name,
        "targetNamespace": settings.namespace,
        "storageNamespace": string(spec, "storageNamespace") or manifest.namespace,
    }
    if string(spec, "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate":
        return target
    if not _is_local(chart):
        return target | {"chart name": (string(chart, "chart") or string(chart, "url")).rstrip("/").rpartition("/")[2]}
    folder = context.workspace.follow(string(chart, "chart"), manifest.bundle.top_home)
    documents = context.workspace.source(os.path.join(folder, CHART_FILE)).documents if folder else []
    return target | ({"chart name": string(documents[0].data, "name")} if documents else {})


def _values_files(chart: Object) -> list[str]:
    return list(map(str, [*filter(None, [chart.get("valuesFile")]), *sequence(chart, "valuesFiles")]))


def _render_local(manifest: Manifest, chart: Object, settings: ChartSettings, bundle: Bundle, context: Context) -> None:
    workspace, position = context.workspace, manifest.locate(("spec", "chart"))
    folder = workspace.follow(string(chart, "chart"), bundle.top_home)
    if not folder or not is_chart(folder, workspace):
        hidden = Hidden.of(subject.names_pools(f"{manifest.name} {string(chart, 'chart')}"))
        bundle.skip(position, str(manifest), "its chart is not in this repository", hidden=hidden)
        return
    objects.note_pinned(objects.referenced(mapping(chart, "sourceRef"), context), bundle, context)
    for name in _values_files(chart):
        if file := workspace.follow(name, bundle.top_home):
            settings.defaults = [*(settings.defaults or []), *helm_values.file_layers(workspace.source(file))]
            settings.files.add(file)
            bundle.consumed.add(file)
        elif is_placeholder(name):
            bundle.note_partial(position, f"the name of its values file {name} is filled in later", naming=name)
        elif not chart.get("ignoreMissingValuesFiles"):
            raise RenderError(f"its values file {name} does not exist")
    bundle.home = folder
    render(LocalChart(folder, settings), bundle, workspace)
    if not bundle.manifests and not bundle.gaps and not settings.assumption:
        bundle.note_empty(position, f"the chart {workspace.shown(folder)} gives no objects", workspace.shown(folder))


def _post_render(manifest: Manifest, bundle: Bundle, workspace: Workspace) -> None:
    for path, renderer in entries(manifest.obj, "spec", "postRenderers"):
        options = mapping(renderer, "kustomize")
        patches = [{key: patch.get(key) for key in ("patch", "target")} for _, patch in entries(options, "patches")]
        if any(built.origin.is_sketch for built in bundle.manifests):
            # A patch would miss in a sketch, and so would an image's name.
            bundle.note_partial(manifest.locate(path), "its postRenderers cannot be applied to a sketch of the chart")
            doubt = Doubt.guess(Cause.UNREAD_VALUES, f"The postRenderers of {manifest} are assumed not to change this.")
            for origin in {built.origin for built in bundle.manifests}:
                origin.doubts = (doubt, *origin.doubts)
        elif patches or options.get("images"):
            edits = {"patches": patches, "images": sequence(options, "images")}
            post_render.apply(edits, Host(manifest, path), bundle, workspace)


def _remote_chart(holder: Manifest, at: KeyPath, settings: ChartSettings, context: Context) -> RemoteChart:
    chart = mapping(holder.obj, *at)
    if holder.kind == "OCIRepository":
        repository, _, name = string(chart, "url").rstrip("/").rpartition("/")
        url_at: Position | None = holder.locate((*at, "url"))
        version = (*at, "ref", next((key for key in ("semver", "tag", "digest") if dig(chart, "ref", key)), "tag"))
    else:
        source = context.find("HelmRepository", string(chart, "sourceRef", "name"))
        repository = string(source.obj, "spec", "url") if source else ""
        url_at = source.locate(("spec", "url")) if source else None
        name, version = string(chart, "chart"), (*at, "version")
    written = str(dig(holder.obj, *version) or "")
    places = holder.locate(version), holder.address(version)
    return RemoteChart(repository, name, written, *places, settings, url_at, is_a_range=version[-1] == "semver")


def _add_values(manifest: Manifest, settings: ChartSettings, bundle: Bundle, context: Context) -> None:
    """In the order of Flux's ChartValuesFromReferences, which lays the inline values on before each targetPath too."""
    inline = inline_layers(manifest, ("spec", "values"))
    for _, reference in entries(manifest.obj, "spec", "valuesFrom"):
        config = objects.referenced(reference, context)
        path = ("data", string(reference, "valuesKey") or "values.yaml")
        if config is None:
            kind, name = string(reference, "kind"), string(reference, "name")
            settings.assumption = f"The values in {kind} {name} were not read."
            objects.note_unread(reference, bundle, context)
            continue
        settings.files |= set(config.origin.inputs())
        if dig(config.obj, *path) is None:
            if reference.get("optional") is not True:
                raise RenderError(f"{config} has no key {path[1]}")
        elif target := string(reference, "targetPath"):
            layer = _targeted(target, config, path, reference.get("literal") is True)
            writes_inline = _shares_a_mapping(target, combined(inline), combined(settings.layers))
            settings.layers += [*inline, layer]
            inline += [layer] if writes_inline else []
        else:
            settings.layers += inline_layers(config, path)
    settings.layers += inline


def _shares_a_mapping(target: str, inline: Object, so_far: Object) -> bool:
    """Flux does not copy a mapping that only the inline values have, so a targetPath below it changes those too."""
    keys = path_of(target)
    parents = (keys[:length] for length in range(1, len(keys)))
    return any(type(dig(inline, *path)) is dict and type(dig(so_far, *path)) is not dict for path in parents)


def _targeted(target: str, config: Manifest, path: KeyPath, is_literal: bool) -> Layer:
    """In quotes, the value is a string. Otherwise it is read as `helm --set` reads it."""
    value = string(config.obj, *path)
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in _QUOTES
    if is_literal and "[" not in target:
        return Layer(nested(path_of(target), value), lambda _path: config.locate(path))
    assignment = f"{target}={value.strip(_QUOTES) if is_quoted else value}"
    layer = helm_values.set_layer(assignment, is_quoted or is_literal, lambda _path: config.locate(path))
    # helm applies a parameter after all values. So only what needs helm's own parser stays a parameter.
    return layer if re.search(r"[\[{\\]|=null\b", assignment, re.I) else layer._replace(flag="")
