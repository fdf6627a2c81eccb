"""What Flux's Kustomization and HelmRelease have in common."""

from karplint.kube.objects import Object, string
from karplint.sources.context import Context
from karplint.sources.manifest import Bundle, Manifest, SourceKind


def bundle_of(manifest: Manifest, default_namespace: str = "") -> Bundle:
    parent = manifest.bundle
    namespace = string(manifest.obj, "spec", "targetNamespace") or default_namespace
    destination = string(manifest.obj, "spec", "kubeConfig", "secretRef", "name") or parent.destination
    return Bundle(SourceKind.FLUX, str(manifest), parent.home, parent, namespace, destination, manifest)


def referenced(reference: Object, near: Manifest, context: Context) -> Manifest | None:
    """The object that a reference with a kind and a name leads to. A Secret is never found."""
    return context.find(string(reference, "kind"), string(reference, "name"), near)
