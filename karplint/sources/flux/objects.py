"""What Flux's Kustomization and HelmRelease have in common."""

import json

from karplint.kube import Object, mapping, string
from karplint.model import Bundle, Cause, Manifest, SourceKind
from karplint.sources.context import Context


def bundle_of(manifest: Manifest, default_namespace: str = "") -> Bundle:
    parent, remote = manifest.bundle, mapping(manifest.obj, "spec", "kubeConfig")
    namespace = string(manifest.obj, "spec", "targetNamespace") or default_namespace
    destination = string(remote, "secretRef", "name") or string(remote, "configMapRef", "name") or parent.destination
    return Bundle(SourceKind.FLUX, str(manifest), parent.home, parent, namespace, destination, manifest)


def referenced(reference: Object, context: Context) -> Manifest | None:
    """The object that a reference with a kind and a name leads to. A Secret is never found."""
    return context.find(string(reference, "kind"), string(reference, "name"))


def note_unread(reference: Object, bundle: Bundle, context: Context) -> None:
    """For a Secret, or for a ConfigMap that is not in the repository."""
    kind, name = string(reference, "kind"), string(reference, "name")
    bundle.note_unseen(f"the {kind} {name}", json.dumps(reference, sort_keys=True) + context.digest(kind, name))


def is_on_a_default_branch(repository: Manifest | None) -> bool:
    return mapping(repository and repository.obj, "spec", "ref") in ({}, {"branch": "main"}, {"branch": "master"})


def note_pinned(repository: Manifest | None, bundle: Bundle, context: Context) -> None:
    """The work tree is read in place of whatever repository and revision a source names."""
    spec = mapping(repository and repository.obj, "spec")
    settings = {key: spec[key] for key in ("include", "sparseCheckout") if spec.get(key)}
    if not is_on_a_default_branch(repository):
        settings["ref"] = spec["ref"]
    if context.workspace.is_this_repository(string(spec, "url")) is False:
        settings["url"] = spec["url"]
    for key, value in settings.items():
        bundle.note_unseen(f"the {key} of {repository}", json.dumps(value, sort_keys=True), Cause.OTHER_REVISION)


def add_common_metadata(manifest: Manifest, bundle: Bundle) -> None:
    given = mapping(manifest.obj, "spec", "commonMetadata")
    common = [key for key in ("labels", "annotations") if given.get(key)]
    for index, built in enumerate(bundle.manifests if common else ()):
        metadata = mapping(built.obj, "metadata")
        added = {key: mapping(metadata, key) | mapping(given, key) for key in common}
        bundle.manifests[index] = Manifest(built.obj | {"metadata": metadata | added}, built.origin, bundle)
