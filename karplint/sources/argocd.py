"""Renders the sources of an Argo CD Application."""

import os
import re
from collections.abc import Callable, Container

from karplint.errors import closest
from karplint.kube.names import split_image
from karplint.kube.objects import KeyPath, Object, dig, entries, is_placeholder, mapping, sequence, text
from karplint.sources import globs, helm, kustomization, kustomize, rendered, subject
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.programs import RenderError
from karplint.sources.remote import RemoteChart
from karplint.sources.text import Position
from karplint.sources.values import HelmRelease, inline_layers, parameter_layer
from karplint.sources.workspace import Workspace

SKIP_MARKER = "+argocd:skip-file-rendering"
_IN_CLUSTER = ("https://kubernetes.default.svc", "https://kubernetes.default.svc.cluster.local", "in-cluster")
_DEFAULT_BRANCHES = (None, "", "HEAD", "main", "master")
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
            failure = rendered.failure(application.locate(path), f"a source of {application}", error, set())
            bundle.gaps.append(failure._replace(may_hide_pools=True))


def directory_files(folder: str, options: Object, workspace: Workspace) -> list[str]:
    """The files that a directory source applies."""
    include, exclude = text(options, "include"), text(options, "exclude")
    chosen = []
    for path in workspace.files_in(folder):
        relative = os.path.relpath(path, folder).replace(os.sep, "/")
        # Argo CD does not take B.YAML.
        if not relative.endswith((".yaml", ".yml", ".json")) or ("/" in relative and not options.get("recurse")):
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
    if folder is None or not os.path.isdir(folder):
        _note_absent_path(application, path, bundle, workspace)
        return
    bundle.home = folder
    plugin = text(source, "plugin", "name")
    if "plugin" in source and not plugin.startswith("karplint"):
        why = f"it is rendered by the plugin {plugin}".strip()
        bundle.skip(application.locate((*path, "plugin")), str(application), why, inputs=workspace.files_in(folder))
        return
    delivered_before = len(bundle.manifests), len(bundle.gaps)
    hint = _render_folder(application, path, folder, bundle, workspace, not_manifests)
    may_be_empty = (
        source.get("ref")
        or dig(application.obj, "spec", "syncPolicy", "automated", "allowEmpty")
        or workspace.is_this_repository(text(source, "repoURL")) is False
    )
    if (len(bundle.manifests), len(bundle.gaps)) == delivered_before and hint is not None and not may_be_empty:
        bundle.note_empty(application.locate((*path, "path")), f"{workspace.shown(folder)} gives no objects", hint)


def _render_folder(
    application: Manifest,
    path: KeyPath,
    folder: str,
    bundle: Bundle,
    workspace: Workspace,
    not_manifests: Container[str],
) -> str | None:
    """Returns what to do if it gave nothing; None if a file in it is at fault, and has a finding of its own."""
    source = mapping(application.obj, *path)
    if (
        os.path.isfile(os.path.join(folder, "Chart.yaml"))
        and not source.get("kustomize")
        and not source.get("directory")
    ):
        helm.render_local(folder, _release(application, path, folder, bundle, workspace), bundle, workspace)
        return "check the values that turn the chart's templates on"
    if kustomization.file_in(folder) and not source.get("directory"):
        edits = _kustomize_edits(mapping(source, "kustomize"), folder)
        kustomize.build([folder], bundle, workspace, edits, (application, (*path, "kustomize")))
        return "list the manifests under resources in the kustomization"
    options = mapping(source, "directory")
    files = [
        workspace.source(file) for file in directory_files(folder, options, workspace) if file not in not_manifests
    ]
    for file in files:
        bundle.consumed.add(file.path)
        if SKIP_MARKER not in file.text:
            bundle.add_file(file)
    bundle.gaps += passed_over(folder, options, workspace)
    if has_jsonnet(folder, bool(options.get("recurse"))):
        what = f"the Jsonnet of {application}"
        bundle.skip(application.locate((*path, "path")), what, "karplint does not run Jsonnet")
    if any(file.error for file in files):
        return None
    has_deeper_files = not options.get("recurse") and directory_files(folder, options | {"recurse": True}, workspace)
    return "set directory.recurse to true, as its files are in subfolders" if has_deeper_files else ""


def passed_over(folder: str, options: Object, workspace: Workspace) -> list[Gap]:
    """The files of a directory source that hold pools, and that Argo CD ignores for the case of their extension."""
    return [
        Gap(
            Reason.EMPTY_APPLICATION,
            Position(workspace.source(path)),
            "Argo CD does not deliver this file: it reads only .yaml, .yml and .json, in lower case",
            "rename the file",
        )
        for path in workspace.files_in(folder)
        if (extension := os.path.splitext(path)[1]) != extension.lower()
        and (options.get("recurse") or os.path.dirname(path) == folder)
        and subject.is_about_karpenter(workspace.source(path).text)
    ]


def _note_absent_path(application: Manifest, path: KeyPath, bundle: Bundle, workspace: Workspace) -> None:
    source, position = mapping(application.obj, *path), application.locate((*path, "path"))
    written = text(source, "path")
    if not is_placeholder(written) and _is_this_branch(source, workspace):
        bundle.note_empty(position, f"its path {written!r} does not exist", "correct the path")
        return
    why = (
        "its path depends on the cluster"
        if is_placeholder(written)
        else f"its path {written!r} is not in this repository"
    )
    may_hide_pools = subject.names_pools(f"{application.name} {written} {text(source, 'repoURL')}")
    bundle.skip(position, str(application), why, may_hide_pools=may_hide_pools)


def _is_this_branch(source: Object, workspace: Workspace) -> bool:
    """Another branch or tag of this repository may well have other files."""
    is_here = workspace.is_this_repository(text(source, "repoURL")) is True
    return is_here and source.get("targetRevision") in _DEFAULT_BRANCHES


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
        elif options.get("ignoreMissingValueFiles") and (file or not is_placeholder(name)):
            continue
        elif file:
            raise RenderError(f"its values file {name} does not exist")
        elif name != "values.yaml":
            release.assumption = f"The values file {name} was not read."
            _note_absent_values(application, (*at, "valueFiles", index), folder, bundle, workspace)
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


def _note_absent_values(
    application: Manifest, path: KeyPath, folder: str | None, bundle: Bundle, workspace: Workspace
) -> None:
    name, position = text(application.obj, *path), application.locate(path)
    chart_files = workspace.files_in(folder) if folder else []
    if (help := _why_it_belongs_here(name, application, bundle, workspace)) is not None:
        message = f"the values file {name} of {application} does not exist, so the sync fails"
        severity = "" if _is_this_branch(_lender(name, application), workspace) else "warning"
        bundle.gaps.append(Gap(Reason.RENDER_FAILED, position, message, help, severity, chart_files))
    elif folder or "karpenter" in text(application.obj, *path[:-3], "chart"):
        bundle.skip(position, f"the values file {name}", "it is not in sight", inputs=chart_files)


def _lender(name: str, application: Manifest) -> Object:
    """The source that a values file such as $values/prod.yaml is taken from."""
    sources = [source for _, source in entries(application.obj, "spec", "sources")]
    return next((source for source in sources if name.startswith(f"${source.get('ref')}/")), {})


def _why_it_belongs_here(name: str, application: Manifest, bundle: Bundle, workspace: Workspace) -> str | None:
    """What to do about a missing values file, if it was plainly meant to be in this repository."""
    lender, relative = _lender(name, application), name.partition("/")[2]
    if not lender or is_placeholder(relative) or "*" in relative or "\0" in relative:
        return None
    if workspace.is_this_repository(text(lender, "repoURL")) is False:
        return None
    if lender.get("targetRevision") not in _DEFAULT_BRANCHES:
        return None
    parent = workspace.follow(os.path.dirname(relative), bundle.top_home)
    neighbours = [file for file in workspace.files_in(parent) if os.path.dirname(file) == parent] if parent else []
    if meant := closest(os.path.basename(relative), map(os.path.basename, neighbours), 0.85):
        return f"did you mean {meant}?"
    is_here = _is_this_branch(lender, workspace) or (neighbours and os.path.dirname(relative))
    return "add the file, or correct its name" if is_here else None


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
