"""Renders Flux's Kustomization and HelmRelease."""

import os
import re
from collections.abc import Callable, Container
from typing import Any

from karplint.kube.objects import KeyPath, Object, dig, entries, mapping, sequence, text
from karplint.sources import helm, kustomization, kustomize, rendered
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
    folder = workspace.follow(
        text(spec, "path"), bundle.top_home, text(repository.obj, "spec", "url") if repository else ""
    )
    if folder is None or not os.path.isdir(folder):
        bundle.skip(
            manifest.locate(("spec", "path")),
            str(manifest),
            f"its path {text(spec, 'path')!r} is not in this repository",
        )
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
    variables = _variables(manifest, lookup) if "postBuild" in spec else None
    for index, each in enumerate(bundle.manifests):
        if variables is not None:
            each = bundle.manifests[index] = Manifest(_substitute(each.obj, *variables), each.origin, bundle)
        if bundle.namespace and each.namespace:
            each.namespace = bundle.namespace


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
        bundle.gaps.append(rendered.failure(manifest.locate(), str(manifest), error, release.files))


def _render_local(
    manifest: Manifest, chart: Object, release: HelmRelease, bundle: Bundle, workspace: Workspace, lookup: Lookup
) -> None:
    folder = workspace.follow(text(chart, "chart"), bundle.top_home)
    if not folder or not os.path.isfile(os.path.join(folder, "Chart.yaml")):
        bundle.skip(manifest.locate(("spec", "chart")), str(manifest), "its chart is not in this repository")
        return
    for name in sequence(chart, "valuesFiles"):
        if file := workspace.follow(str(name), bundle.top_home):
            release.add_file(workspace.source(file))
    _add_values(manifest, release, lookup)
    bundle.home = folder
    helm.render_local(folder, release, bundle, workspace)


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
            targets[file] = any(text(document.data, "kind") for document in workspace.source(file).documents)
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
