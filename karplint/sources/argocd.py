"""Renders the sources of an Argo CD Application."""

import os
import re
from collections.abc import Callable, Container

from karplint.kube.names import split_image
from karplint.kube.objects import KeyPath, Object, dig, entries, is_placeholder, mapping, sequence, text
from karplint.sources import globs, helm, kustomization, kustomize, rendered
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.programs import RenderError
from karplint.sources.remote import RemoteChart
from karplint.sources.text import Position
from karplint.sources.values import HelmRelease, inline_layers, parameter_layer
from karplint.sources.workspace import Workspace

SKIP_MARKER = "+argocd:skip-file-rendering"
_IN_CLUSTER = ("https://kubernetes.default.svc", "https://kubernetes.default.svc.cluster.local", "in-cluster")
_KUSTOMIZE_EDITS = ("namePrefix", "nameSuffix", "namespace", "commonLabels", "commonAnnotations", "patches")


def destination_of(application: Manifest) -> str:
    """Empty for the cluster that the Application itself is in."""
    given = mapping(application.obj, "spec", "destination")
    name = (text(given, "name") or text(given, "server")).rstrip("/").removesuffix(":443")
    return "" if name in _IN_CLUSTER else name


def render(application: Manifest, bundle: Bundle, workspace: Workspace, not_manifests: Container[str]) -> None:
    paths = [path for path, _ in entries(application.obj, "spec", "sources")] or [("spec", "source")]
    for path in paths:
        try:
            _render_source(application, path, bundle, workspace, not_manifests)
        except RenderError as error:
            bundle.gaps.append(rendered.failure(application.locate(path), f"a source of {application}", error, set()))


def directory_files(folder: str, options: Object, workspace: Workspace) -> list[str]:
    """The files that a directory source applies."""
    include, exclude = text(options, "include"), text(options, "exclude")
    chosen = []
    for path in workspace.files_in(folder):
        relative = os.path.relpath(path, folder).replace(os.sep, "/")
        if "/" in relative and not options.get("recurse"):
            continue
        if (not include or globs.matches_anywhere(relative, include)) and not globs.matches_anywhere(relative, exclude):
            chosen.append(path)
    return chosen


def has_jsonnet(folder: str, recurse: bool) -> bool:
    found = (names for top, _, names in os.walk(folder) if recurse or top == folder)
    return any(name.endswith(".jsonnet") for names in found for name in names)


def _render_source(
    application: Manifest, path: KeyPath, bundle: Bundle, workspace: Workspace, not_manifests: Container[str]
) -> None:
    source = mapping(application.obj, *path)
    if chart := _remote_chart(application, path):
        helm.render_remote(chart, _release(application, path, None, bundle, workspace), bundle, workspace)
        return
    if source.get("ref") and not source.get("path"):
        return
    written = text(source, "path")
    # In the plugin, each child Application is rendered in its own turn.
    folder = (
        None
        if workspace.options.for_cluster or not source
        else workspace.follow(written, bundle.top_home, text(source, "repoURL"))
    )
    plugin = text(source, "plugin", "name")
    if folder is None or not os.path.isdir(folder):
        why = (
            "its path depends on the cluster"
            if is_placeholder(written)
            else f"its path {written!r} is not in this repository"
        )
        bundle.skip(application.locate((*path, "path")), str(application), why)
        return
    bundle.home = folder
    if "plugin" in source and not plugin.startswith("karplint"):
        bundle.skip(
            application.locate((*path, "plugin")), str(application), f"it is rendered by the plugin {plugin}".strip()
        )
    elif (
        os.path.isfile(os.path.join(folder, "Chart.yaml"))
        and not source.get("kustomize")
        and not source.get("directory")
    ):
        helm.render_local(folder, _release(application, path, folder, bundle, workspace), bundle, workspace)
    elif kustomization.file_in(folder) and not source.get("directory"):
        edits = _kustomize_edits(mapping(source, "kustomize"), folder)
        kustomize.build([folder], bundle, workspace, edits, (application, (*path, "kustomize")))
    else:
        options = mapping(source, "directory")
        for file in directory_files(folder, options, workspace):
            if file not in not_manifests:
                bundle.consumed.add(file)
                if SKIP_MARKER not in workspace.source(file).text:
                    bundle.add_file(workspace.source(file))
        if has_jsonnet(folder, bool(options.get("recurse"))):
            bundle.skip(
                application.locate((*path, "path")), f"the Jsonnet of {application}", "karplint does not run Jsonnet"
            )


def _remote_chart(application: Manifest, path: KeyPath) -> RemoteChart | None:
    source = mapping(application.obj, *path)
    repository, name = text(source, "repoURL").rstrip("/"), text(source, "chart")
    if not name and repository.startswith("oci://") and text(source, "path") in ("", "."):
        repository, _, name = repository.rpartition("/")
    elif not name and re.search(r"aws/karpenter(-provider-aws)?(\.git)?$", repository):
        name = text(source, "path").strip("/").removeprefix("charts/")
    if not name:
        return None
    version = (*path, "targetRevision")
    address = application.address(version)
    return RemoteChart(repository, name, str(source.get("targetRevision") or ""), application.locate(version), address)


def _release(
    application: Manifest, path: KeyPath, folder: str | None, bundle: Bundle, workspace: Workspace
) -> HelmRelease:
    at = (*path, "helm")
    options = mapping(application.obj, *at) or _plugin_options(mapping(application.obj, *path))
    release = HelmRelease(
        text(options, "releaseName") or application.name[:53].rstrip("-."),
        text(options, "namespace") or bundle.namespace,
        skip_crds=options.get("skipCrds") is True,
        files=set(application.origin.inputs()),
        assumption=application.origin.assumption,
    )
    for index, name in enumerate(sequence(options, "valueFiles")):
        file = _values_file(str(name), folder, bundle, workspace)
        if file and os.path.isfile(file):
            release.add_file(workspace.source(file))
            bundle.consumed.add(file)
        elif file and not options.get("ignoreMissingValueFiles"):
            raise RenderError(f"its values file {name} does not exist")
        elif (
            not file and (is_placeholder(name) or not options.get("ignoreMissingValueFiles")) and name != "values.yaml"
        ):
            release.assumption = f"The values file {name} was not read."
            if folder or "karpenter" in text(application.obj, *path, "chart"):
                bundle.skip(
                    application.locate((*at, "valueFiles", index)), f"the values file {name}", "it is not in sight"
                )
    # Argo CD uses valuesObject in place of values, not on top of it.
    inline = "valuesObject" if options.get("valuesObject") is not None else "values"
    try:
        release.layers += inline_layers(application, (*at, inline))
    except RenderError:
        if not is_placeholder(options[inline]):
            raise
        release.assumption = "Some values depend on the cluster, and were not read."
    for inner, parameter in entries(options, "parameters"):
        value = parameter.get("value", "")
        value = str(value).lower() if type(value) is bool else str(value)
        locate = _locator(application, (*at, *inner, "value"))
        release.layers.append(
            parameter_layer(text(parameter, "name"), value, parameter.get("forceString") is True, locate)
        )
    return release


def _locator(application: Manifest, path: KeyPath) -> Callable[[KeyPath], Position]:
    return lambda _inner: application.locate(path)


def _plugin_options(source: Object) -> Object:
    """The Helm options of an Application that is rendered by karplint's own plugin."""
    given = {text(each, "name"): each for _, each in entries(source, "plugin", "parameters")}
    return {
        "releaseName": dig(given, "release-name", "string"),
        "namespace": dig(given, "namespace", "string"),
        "skipCrds": dig(given, "skip-crds", "string") == "true",
        "valueFiles": dig(given, "value-files", "array"),
        "parameters": [{"name": name, "value": value} for name, value in mapping(given, "set", "map").items()],
    }


def _values_file(name: str, folder: str | None, bundle: Bundle, workspace: Workspace) -> str | None:
    """None where the file is in another repository, or depends on the cluster."""
    if "://" in name or "\0" in name or re.search(r"\$\{|\$ARGOCD_|\*", name):
        return None
    if name.startswith(("$", "/")):
        return workspace.follow(name.partition("/")[2], bundle.top_home)
    path = os.path.normpath(os.path.join(folder, name)) if folder else None
    return path if path and workspace.contains(path) else None


def _kustomize_edits(options: Object, folder: str) -> Object:
    edits = {key: options[key] for key in _KUSTOMIZE_EDITS if options.get(key) and not is_placeholder(options[key])}
    if components := [
        each for each in sequence(options, "components") if type(each) is str and not is_placeholder(each)
    ]:
        edits["components"] = [os.path.normpath(os.path.join(folder, each)) for each in components]
    for image in map(str, sequence(options, "images")):
        old, _, new = image.rpartition("=")
        name, tag = split_image(new)
        edits.setdefault("images", []).append(
            {"name": old or name, "newName": name, **({"newTag": tag} if tag else {})}
        )
    return edits
