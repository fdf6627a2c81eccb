"""Whether an object that leaves Git is deleted from its cluster. Where that is open, it is taken to be."""

from karplint.clusters.group import Group
from karplint.kube.metadata import annotation, label
from karplint.kube.objects import dig, mapping, sequence
from karplint.model.manifest import ARGOCD_FINALIZER, Bundle, Manifest, SourceKind
from karplint.sources.terraform import addresses

KEEP_POLICY = "helm.sh/resource-policy"
HELM_HOOK = "helm.sh/hook"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune"


class Pruning:
    """The deployers go by the marks on the running object. Without --live, those of the base stand for them."""

    def __init__(self, after: Group, live: Group | None = None) -> None:
        self._live = live
        self._bundles = {_key(bundle): bundle for bundle in after.bundles}
        self._left_alone = [bundle for bundle in after.bundles if bundle.is_left_alone]

    def successor(self, earlier: Bundle) -> Bundle | None:
        """The same source after the change."""
        return self._bundles.get(_key(earlier))

    def is_the_same_owner(self, earlier: Bundle, later: Bundle) -> bool:
        if earlier.kind is later.kind is SourceKind.TERRAFORM:
            return addresses.leads_to(earlier.label, later.label, later.lineage()[0].moved)
        return _key(earlier) == _key(later)

    def as_running(self, earlier: Manifest) -> Manifest:
        """An object of the base, with the metadata that the live export shows."""
        running = self._live.by_identity.get(earlier.identity) if self._live else None
        if not running or earlier.bundle.is_a_helm_release:
            return earlier
        return Manifest(earlier.obj | {"metadata": running[0].obj.get("metadata")}, earlier.origin, earlier.bundle)

    def why_kept(self, earlier: Manifest) -> str:
        """Empty if the object is deleted."""
        bundle, earlier = earlier.bundle, self.as_running(earlier)
        if any(_covers(other, bundle) for other in self._left_alone):
            return f"the change makes its deployer pass over {bundle.label}, and destroys nothing"
        if bundle.is_a_helm_release:
            return self._kept_by_helm(earlier)
        if bundle.kind is SourceKind.ARGOCD and bundle.declared_by:
            return self._kept_by_argocd(earlier, bundle.declared_by)
        if bundle.kind is SourceKind.FLUX and bundle.declared_by:
            return self._kept_by_flux(earlier, bundle.declared_by)
        if bundle.kind is SourceKind.TERRAFORM:
            why = bundle.installation.why_never_deleted
            return why and f"{bundle.label} {why}"
        # The deployer was not found, but its marks show which it is.
        return _argocd_option(earlier, "Prune=false") or _flux_mark(earlier)

    def _kept_by_helm(self, earlier: Manifest) -> str:
        bundle = earlier.bundle
        if earlier.origin.is_in_crds_folder:
            return "Helm never deletes what a chart's crds/ folder installed"
        if annotation(earlier.obj, HELM_HOOK):
            return "Helm does not delete a hook with its release"
        if why := _keep_policy(earlier):
            return why
        if self.successor(bundle):
            return ""
        if bundle.kind is SourceKind.HELMFILE:
            return "helmfile uninstalls a release only if it is listed with installed: false"
        return self._stays(bundle.declared_by) if bundle.declared_by else ""

    def _kept_by_argocd(self, earlier: Manifest, application: Manifest) -> str:
        if earlier.kind == "CustomResourceDefinition":
            return "Argo CD never prunes a CRD"
        successor = self.successor(earlier.bundle)
        if successor is None and not self._stays(application):
            return _kept_when_its_application_goes(earlier, application)
        if why := _argocd_option(earlier, "Prune=false"):
            return why
        application = (successor and successor.declared_by) or application
        return f"{application} syncs automatically, but without prune: true" if never_prunes(application) else ""

    def _kept_by_flux(self, earlier: Manifest, kustomization: Manifest) -> str:
        if why := _flux_mark(earlier):
            return why
        successor = self.successor(earlier.bundle)
        spec = mapping(((successor and successor.declared_by) or kustomization).obj, "spec")
        policy = spec.get("deletionPolicy") if successor is None and not self._stays(kustomization) else None
        if policy == "Orphan":
            return f"{kustomization} has deletionPolicy: Orphan"
        if spec.get("prune") is False and policy in (None, "MirrorPrune"):
            return f"{kustomization} has prune: false"
        return ""

    def _stays(self, deployer: Manifest) -> str:
        """Why an Application or a Flux object that has left Git is still in the cluster."""
        why = "" if deployer.origin.is_generated else self.why_kept(deployer)
        return why and f"{deployer} stays in the cluster, because {why}"


def never_prunes(application: Manifest) -> bool:
    """Whoever syncs by hand can tick "prune", so only an Application that syncs by itself can be without it."""
    automated = dig(application.obj, "spec", "syncPolicy", "automated")
    return type(automated) is dict and automated.get("enabled") is not False and automated.get("prune") in (None, False)


def _kept_when_its_application_goes(earlier: Manifest, application: Manifest) -> str:
    finalizers = map(str, sequence(application.obj, "metadata", "finalizers"))
    # A person who deletes an Application in Argo CD's CLI or UI deletes its objects too, whatever it says.
    is_deleted_by_a_controller = application.bundle.is_delivered or application.origin.is_generated
    if is_deleted_by_a_controller and not any(name.startswith(ARGOCD_FINALIZER) for name in finalizers):
        return f"{application} has no {ARGOCD_FINALIZER}, so its objects outlive it"
    return _keep_policy(earlier) or _argocd_option(earlier, "Delete=false")


def listed_in(manifest: Manifest, key: str) -> set[str]:
    """The words of an annotation that separates them with commas."""
    text = annotation(manifest.obj, key)
    return set(map(str.strip, text.split(","))) if type(text) is str else set()


def sync_options(manifest: Manifest) -> set[str]:
    return listed_in(manifest, SYNC_OPTIONS)


def _argocd_option(manifest: Manifest, option: str) -> str:
    return f"it has the sync option {option}" if option in sync_options(manifest) else ""


def _flux_mark(manifest: Manifest) -> str:
    marks = (annotation(manifest.obj, _FLUX_PRUNE), label(manifest.obj, _FLUX_PRUNE))
    return f"it has {_FLUX_PRUNE}: disabled" if "disabled" in (str(mark).lower() for mark in marks) else ""


def _keep_policy(manifest: Manifest) -> str:
    policy = str(annotation(manifest.obj, KEEP_POLICY)).strip().lower()
    return f"it has the annotation {KEEP_POLICY}: keep" if policy == "keep" else ""


def _key(bundle: Bundle) -> tuple[SourceKind, str, str]:
    return bundle.kind, bundle.label, bundle.declared_by.namespace if bundle.declared_by else ""


def _covers(left_alone: Bundle, earlier: Bundle) -> bool:
    is_below = earlier.kind is SourceKind.TERRAFORM and addresses.covers(left_alone.label, earlier.label)
    return left_alone.kind is earlier.kind and (earlier.label == left_alone.label or is_below)
