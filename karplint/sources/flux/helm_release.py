"""Turns a HelmRelease into a recipe."""

from collections.abc import Iterator

from karplint.kube.objects import KeyPath, Object, dig, entries, is_placeholder, mapping, sequence, string
from karplint.sources import subject
from karplint.sources.context import Context
from karplint.sources.flux.objects import bundle_of, referenced
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.programs import RenderError
from karplint.sources.render import output
from karplint.sources.render.helm_values import ChartSettings, inline_layers, set_layer
from karplint.sources.render.recipes import LocalChart, RemoteChart
from karplint.sources.render.table import render
from karplint.sources.render.tools import is_chart


def declare(manifest: Manifest, _context: Context) -> Iterator[Bundle]:
    yield bundle_of(manifest, default_namespace=manifest.namespace)


def fill(manifest: Manifest, bundle: Bundle, context: Context) -> None:
    spec = mapping(manifest.obj, "spec")
    # The object that describes the chart, and where in it.
    holder: Manifest | None = manifest
    at: KeyPath = ("spec", "chart", "spec")
    if "chartRef" in spec:
        holder, at = referenced(mapping(spec, "chartRef"), manifest, context), ("spec",)
    if holder is None:
        why = "the object that its chartRef names was not found"
        bundle.skip(manifest.locate(("spec", "chartRef")), str(manifest), why)
        return
    chart, settings = mapping(holder.obj, *at), _settings(manifest, bundle)
    is_local = string(chart, "sourceRef", "kind") in ("GitRepository", "Bucket")
    try:
        if is_local:
            _render_local(manifest, chart, settings, bundle, context)
        else:
            _add_values(manifest, settings, context)
            render(_remote_chart(holder, at, settings, context), bundle, context.workspace)
    except RenderError as error:
        failure = output.failure(manifest.locate(), str(manifest), error, settings.files)
        bundle.gaps.append(failure._replace(may_hide_pools=is_local))


def _settings(manifest: Manifest, bundle: Bundle) -> ChartSettings:
    spec = mapping(manifest.obj, "spec")
    default_name = "-".join(filter(None, (string(spec, "targetNamespace"), manifest.name)))
    skip_crds = dig(spec, "install", "crds") == "Skip" or dig(spec, "install", "skipCRDs") is True
    name = string(spec, "releaseName") or default_name[:53]
    return ChartSettings(name, bundle.namespace, skip_crds=skip_crds, files=set(manifest.origin.inputs()))


def _render_local(manifest: Manifest, chart: Object, settings: ChartSettings, bundle: Bundle, context: Context) -> None:
    workspace, position = context.workspace, manifest.locate(("spec", "chart"))
    folder = workspace.follow(string(chart, "chart"), bundle.top_home)
    if not folder or not is_chart(folder):
        may_hide_pools = subject.names_pools(f"{manifest.name} {string(chart, 'chart')}")
        bundle.skip(position, str(manifest), "its chart is not in this repository", may_hide_pools=may_hide_pools)
        return
    for name in sequence(chart, "valuesFiles"):
        if file := workspace.follow(str(name), bundle.top_home):
            settings.add_file(workspace.source(file))
            bundle.consumed.add(file)
        elif not chart.get("ignoreMissingValuesFiles") and not is_placeholder(name):
            raise RenderError(f"its values file {name} does not exist")
    _add_values(manifest, settings, context)
    bundle.home = folder
    render(LocalChart(folder, settings), bundle, workspace)
    if not bundle.manifests and not bundle.gaps and not settings.assumption:
        bundle.note_empty(position, f"the chart {workspace.shown(folder)} gives no objects")


def _remote_chart(holder: Manifest, at: KeyPath, settings: ChartSettings, context: Context) -> RemoteChart:
    chart = mapping(holder.obj, *at)
    if holder.kind == "OCIRepository":
        repository, _, name = string(chart, "url").rstrip("/").rpartition("/")
        version = (*at, "ref", next((key for key in ("semver", "tag", "digest") if dig(chart, "ref", key)), "tag"))
    else:
        source = context.find("HelmRepository", string(chart, "sourceRef", "name"), holder)
        repository = string(source.obj, "spec", "url") if source else ""
        name, version = string(chart, "chart"), (*at, "version")
    written = str(dig(holder.obj, *version) or "")
    return RemoteChart(repository, name, written, holder.locate(version), holder.address(version), settings)


def _add_values(manifest: Manifest, settings: ChartSettings, context: Context) -> None:
    targeted = []
    for _, reference in entries(manifest.obj, "spec", "valuesFrom"):
        config = referenced(reference, manifest, context)
        path = ("data", string(reference, "valuesKey") or "values.yaml")
        if config is None:
            settings.assumption = (
                f"The values in {string(reference, 'kind')} {string(reference, 'name')} were not read."
            )
        elif target := string(reference, "targetPath"):
            targeted.append(set_layer(f"{target}={string(config.obj, *path)}"))
        else:
            settings.layers += inline_layers(config, path)
            settings.files |= set(config.origin.inputs())
    settings.layers += [*inline_layers(manifest, ("spec", "values")), *targeted]
