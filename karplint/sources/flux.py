"""Renders Flux's Kustomization and HelmRelease."""

import os
import re
from collections.abc import Callable, Container
from typing import Any

from karplint.kube.objects import KeyPath, Object, dig, entries, is_placeholder, mapping, sequence, text
from karplint.sources import helm, kustomization, kustomize, rendered, subject
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.programs import RenderError
from karplint.sources.remote import RemoteChart
from karplint.sources.values import HelmRelease, inline_layers, set_layer
from karplint.sources.walk import ancestors, is_within
from karplint.sources.workspace import Workspace
from karplint.yamlio.scalars import resolve

REFERENCED_KINDS = ("GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "ConfigMap")
_VARIABLE = re.compile(r"(?<!\$)\$\{(\w+)(?::?[=-]([^{}]*))?\}")

Lookup = Callable[[Manifest, str, str], Manifest | None]
"""Finds the object of a kind and name that a manifest refers to."""


def destination_of(manifest: Manifest) -> str:
    return text(manifest.obj, "spec", "kubeConfig", "secretRef", "name")


def render_kustomization(
    manifest: Manifest, bundle: Bundle, workspace: Workspace, lookup: Lookup, not_manifests: Container[str]
) -> None:
    spec = mapping(manifest.obj, "spec")
    repository = lookup(manifest, text(spec, "sourceRef", "kind"), text(spec, "sourceRef", "name"))
    written, url = text(spec, "path"), text(repository.obj, "spec", "url") if repository else ""
    position = manifest.locate(("spec", "path"))
    folder = workspace.follow(written, bundle.top_home, url)
    if folder is None or not os.path.isdir(folder):
        if repository and _is_this_branch(repository, workspace) and not is_placeholder(written):
            bundle.note_empty(position, f"its path {written!r} does not exist", "correct the path")
        else:
            may_hide_pools = subject.names_pools(f"{manifest.name} {written} {url}")
            bundle.skip(position, str(manifest), f"its path {written!r} is not in this repository", "", may_hide_pools)
        return
    bundle.home = folder
    edits = {key: spec[key] for key in ("patches", "images", "namePrefix", "nameSuffix") if spec.get(key)}
    if components := sequence(spec, "components"):
        edits["components"] = [os.path.normpath(os.path.join(folder, str(each))) for each in components]
    targets = _targets(folder, workspace, not_manifests)
    if edits and targets:
        kustomize.build(targets, bundle, workspace, edits, (manifest, ("spec",)))
    for target in () if edits else targets:
        if os.path.isdir(target):
            kustomize.build([target], bundle, workspace)
        else:
            bundle.consumed.add(target)
            bundle.add_file(workspace.source(target))
    is_broken = any(workspace.source(target).error for target in targets if os.path.isfile(target))
    is_elsewhere = (
        text(spec, "sourceRef", "kind") in ("OCIRepository", "Bucket") or workspace.is_this_repository(url) is False
    )
    if not (bundle.manifests or bundle.gaps or is_broken or is_elsewhere):
        bundle.note_empty(position, f"{workspace.shown(folder)} gives no objects")
    variables = _variables(manifest, lookup) if "postBuild" in spec else None
    for index, each in enumerate(bundle.manifests):
        if variables is not None:
            each = bundle.manifests[index] = Manifest(_substitute(each.obj, *variables), each.origin, bundle)
        if bundle.namespace and each.namespace:
            each.namespace = bundle.namespace


def _is_this_branch(repository: Manifest, workspace: Workspace) -> bool:
    is_default_branch = mapping(repository.obj, "spec", "ref") in ({}, {"branch": "main"}, {"branch": "master"})
    return is_default_branch and workspace.is_this_repository(text(repository.obj, "spec", "url")) is True


def render_release(manifest: Manifest, bundle: Bundle, workspace: Workspace, lookup: Lookup) -> None:
    spec = mapping(manifest.obj, "spec")
    default_name = "-".join(filter(None, (text(spec, "targetNamespace"), manifest.name)))
    skip_crds = dig(spec, "install", "crds") == "Skip" or dig(spec, "install", "skipCRDs") is True
    release = HelmRelease(text(spec, "releaseName") or default_name[:53], bundle.namespace, skip_crds=skip_crds)
    release.files |= set(manifest.origin.inputs())

    holder: Manifest | None = manifest
    at: KeyPath = ("spec", "chart", "spec")
    if "chartRef" in spec:
        holder, at = lookup(manifest, text(spec, "chartRef", "kind"), text(spec, "chartRef", "name")), ("spec",)
    if holder is None:
        bundle.skip(
            manifest.locate(("spec", "chartRef")), str(manifest), "the object that its chartRef names is not in sight"
        )
        return
    chart = mapping(holder.obj, *at)
    try:
        if text(chart, "sourceRef", "kind") in ("GitRepository", "Bucket"):
            _render_local(manifest, chart, release, bundle, workspace, lookup)
        else:
            _add_values(manifest, release, lookup)
            helm.render_remote(_remote_chart(holder, at, lookup), release, bundle, workspace)
    except RenderError as error:
        failure = rendered.failure(manifest.locate(), str(manifest), error, release.files)
        bundle.gaps.append(failure._replace(may_hide_pools=text(chart, "sourceRef", "kind") == "GitRepository"))


def _render_local(
    manifest: Manifest, chart: Object, release: HelmRelease, bundle: Bundle, workspace: Workspace, lookup: Lookup
) -> None:
    folder = workspace.follow(text(chart, "chart"), bundle.top_home)
    if not folder or not os.path.isfile(os.path.join(folder, "Chart.yaml")):
        may_hide_pools = subject.names_pools(f"{manifest.name} {text(chart, 'chart')}")
        why = "its chart is not in this repository"
        bundle.skip(manifest.locate(("spec", "chart")), str(manifest), why, may_hide_pools=may_hide_pools)
        return
    for name in sequence(chart, "valuesFiles"):
        if file := workspace.follow(str(name), bundle.top_home):
            release.add_file(workspace.source(file))
            bundle.consumed.add(file)
        elif not chart.get("ignoreMissingValuesFiles") and not is_placeholder(name):
            raise RenderError(f"its values file {name} does not exist")
    _add_values(manifest, release, lookup)
    bundle.home = folder
    helm.render_local(folder, release, bundle, workspace)
    if not bundle.manifests and not bundle.gaps and not release.assumption:
        bundle.note_empty(manifest.locate(("spec", "chart")), f"the chart {workspace.shown(folder)} gives no objects")


def _remote_chart(holder: Manifest, at: KeyPath, lookup: Lookup) -> RemoteChart:
    chart = mapping(holder.obj, *at)
    if holder.kind == "OCIRepository":
        repository, _, name = text(chart, "url").rstrip("/").rpartition("/")
        version = (*at, "ref", next((key for key in ("semver", "tag", "digest") if dig(chart, "ref", key)), "tag"))
    else:
        source = lookup(holder, "HelmRepository", text(chart, "sourceRef", "name"))
        repository, name, version = (
            text(source.obj, "spec", "url") if source else "",
            text(chart, "chart"),
            (*at, "version"),
        )
    return RemoteChart(
        repository, name, str(dig(holder.obj, *version) or ""), holder.locate(version), holder.address(version)
    )


def _add_values(manifest: Manifest, release: HelmRelease, lookup: Lookup) -> None:
    targeted = []
    for _, reference in entries(manifest.obj, "spec", "valuesFrom"):
        config = (
            lookup(manifest, "ConfigMap", text(reference, "name")) if reference.get("kind") == "ConfigMap" else None
        )
        path = ("data", text(reference, "valuesKey") or "values.yaml")
        if config is None:
            release.assumption = f"The values in {text(reference, 'kind')} {text(reference, 'name')} were not read."
        elif target := text(reference, "targetPath"):
            targeted.append(set_layer(f"{target}={text(config.obj, *path)}"))
        else:
            release.layers += inline_layers(config, path)
            release.files |= set(config.origin.inputs())
    release.layers += [*inline_layers(manifest, ("spec", "values")), *targeted]


def _targets(folder: str, workspace: Workspace, not_manifests: Container[str]) -> list[str]:
    """Without a kustomization, Flux takes every manifest below the folder, and builds each subfolder that has one."""
    if kustomization.file_in(folder):
        return [folder]
    files = workspace.files_in(folder)
    overlays = {os.path.dirname(file) for file in files if os.path.basename(file) in kustomization.FILE_NAMES}
    targets = {}
    for file in files:
        holders = [each for each in ancestors(os.path.dirname(file)) if each in overlays and is_within(each, folder)]
        if holders:
            targets[holders[-1]] = True
        elif file.endswith((".yaml", ".yml")) and file not in not_manifests:
            source = workspace.source(file)
            targets[file] = any(text(document.data, "kind") for document in source.documents) or bool(source.error)
    return [target for target, wanted in targets.items() if wanted]


def _variables(manifest: Manifest, lookup: Lookup) -> tuple[Object, bool]:
    """The variables in sight, and whether those are all."""
    variables: Object = {}
    complete = True
    for _, reference in entries(manifest.obj, "spec", "postBuild", "substituteFrom"):
        config = (
            lookup(manifest, "ConfigMap", text(reference, "name")) if reference.get("kind") == "ConfigMap" else None
        )
        complete = complete and config is not None
        variables |= mapping(config.obj, "data") if config else {}
    return variables | mapping(manifest.obj, "spec", "postBuild", "substitute"), complete


def _substitute(value: Any, variables: Object, complete: bool) -> Any:
    if type(value) is dict:
        return {key: _substitute(child, variables, complete) for key, child in value.items()}
    if type(value) is list:
        return [_substitute(child, variables, complete) for child in value]
    if type(value) is not str or "${" not in value:
        return value
    result = _VARIABLE.sub(lambda match: str(variables.get(match[1], (complete and match[2]) or match[0])), value)
    # Whether Flux then sees a number or a string depends on quoting that is lost here, so it stays unknown.
    return result if resolve(result) == result else value
