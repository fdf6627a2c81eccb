"""The `kustomize` options of an Application's source. Argo CD applies them with `kustomize edit`."""

import os

from karplint.kube import Object, clone, entries, is_placeholder, mapping, sequence, string
from karplint.model import Bundle
from karplint.sources.argocd.environment import Environment
from karplint.sources.argocd.source import Source
from karplint.sources.programs import RenderError
from karplint.sources.render import kustomization
from karplint.sources.render.recipes import Edits, Host, Overlay
from karplint.sources.workspace import Workspace


def overlay_of(source: Source, folder: str, bundle: Bundle, workspace: Workspace) -> Overlay:
    """Raises RenderError where `kustomize edit` would refuse."""
    options = mapping(source.options, "kustomize")
    if not options:
        return Overlay(folder)
    written, environment = kustomization.written_in(folder, workspace), Environment(source)
    names = filter(options.get, ("namePrefix", "nameSuffix", "namespace"))
    replaced = {key: options[key] for key in names if not is_placeholder(options[key])}
    if images := [environment.substitute(str(image)) for image in sequence(options, "images")]:
        replaced["images"] = _with_images(written, images)
    if replicas := [_replica(replica) for _, replica in entries(options, "replicas")]:
        replaced["replicas"] = _by_name([*(replica for _, replica in entries(written, "replicas")), *replicas])
    replaced |= _labels(written, options, environment) | _annotations(written, options, environment)
    if version := string(options, "version"):
        bundle.note_unseen("the version of kustomize", version)
    appended = {
        "patches": sequence(options, "patches"),
        "components": _components(source, written, folder, bundle, workspace),
    }
    host = Host(source.application, source.path_of("kustomize"))
    capabilities = string(options, "kubeVersion"), tuple(map(str, sequence(options, "apiVersions")))
    return Overlay(folder, Edits(replaced, appended, host), *capabilities)


def _components(source: Source, written: Object, folder: str, bundle: Bundle, workspace: Workspace) -> list[str]:
    options = mapping(source.options, "kustomize")
    chosen: list[str] = []
    for index, name in enumerate(map(str, sequence(options, "components"))):
        if is_placeholder(name):
            bundle.note_partial(source.locate("kustomize", "components", index), "a component depends on the cluster")
        elif options.get("ignoreMissingComponents") and not workspace.exists(os.path.join(folder, name)):
            continue
        elif name not in [*sequence(written, "components"), *chosen]:
            chosen.append(name)
    return chosen


def _by_name(listed: list[Object]) -> list[Object]:
    """The last of each name, in the order of the names."""
    last = {string(entry, "name"): entry for entry in listed}
    return [last[name] for name in sorted(last)]


def _replica(replica: Object) -> Object:
    count = str(replica.get("count"))
    if not count.isdecimal() and not is_placeholder(count):
        raise RenderError(f"the count of replicas of {string(replica, 'name')} is not a number")
    return {"name": replica.get("name"), "count": int(count) if count.isdecimal() and len(count) < 19 else 1}


def _with_images(written: Object, images: list[str]) -> list[Object]:
    earlier = {string(image, "name"): image for _, image in entries(written, "images")}
    settings = []
    for image in images:
        old, _, new = image.rpartition("=")
        reference, _, digest = new.partition("@")
        name, _, tag = reference.rpartition(":") if ":" in reference.rpartition("/")[2] else (reference, "", "")
        if not (old or tag or digest):
            raise RenderError(f"the image {image} names neither a tag, a digest nor a new name")
        parts = {"name": old or name, "newName": name if old else "", "newTag": tag, "digest": digest}
        # A star keeps what the kustomization says.
        kept = {key: string(earlier, old or name, key) if value == "*" else value for key, value in parts.items()}
        settings.append({key: value for key, value in kept.items() if value})
    return _by_name([*earlier.values(), *settings])


def _labels(written: Object, options: Object, environment: Environment) -> Object:
    labels = {key: environment.substitute(str(value)) for key, value in mapping(options, "commonLabels").items()}
    in_templates = options.get("labelIncludeTemplates") is True
    if not labels:
        return {}
    if not options.get("labelWithoutSelector"):
        if in_templates:
            raise RenderError("labelIncludeTemplates needs labelWithoutSelector")
        return {"commonLabels": _added(mapping(written, "commonLabels"), labels, options, "forceCommonLabels")}
    groups = [clone(group) for _, group in entries(written, "labels")]
    alike = [
        group
        for group in groups
        if not group.get("includeSelectors") and bool(group.get("includeTemplates")) == in_templates
    ]
    if not alike:
        return {"labels": [*groups, {"pairs": labels, "includeTemplates": in_templates}]}
    for key, value in labels.items():
        group = next((group for group in alike if key in mapping(group, "pairs")), alike[0])
        group["pairs"] = _added(mapping(group, "pairs"), {key: value}, options, "forceCommonLabels")
    return {"labels": groups}


def _annotations(written: Object, options: Object, environment: Environment) -> Object:
    fill = environment.substitute if options.get("commonAnnotationsEnvsubst") else str
    annotations = {key: fill(str(value)) for key, value in mapping(options, "commonAnnotations").items()}
    added = _added(mapping(written, "commonAnnotations"), annotations, options, "forceCommonAnnotations")
    return {"commonAnnotations": added} if annotations else {}


def _added(earlier: Object, pairs: Object, options: Object, force: str) -> Object:
    if not options.get(force) and (taken := sorted(earlier.keys() & pairs.keys())):
        raise RenderError(f"the kustomization sets {taken[0]} already; set {force} to override it")
    return earlier | pairs
