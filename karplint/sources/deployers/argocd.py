"""What Argo CD prunes, keeps, and deletes and creates again."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from karplint.kube import dig, entries, sequence, string
from karplint.kube.updates import Method
from karplint.model import ARGOCD_FINALIZER, Bundle, Manifest, SourceKind
from karplint.sources.argocd import ignoring
from karplint.sources.argocd.release import ASSUMED, HAS_OPTIONS_FOR_ALL_OBJECTS, Version
from karplint.sources.deployers.argocd_marks import HOOK, PHASES, SYNC_OPTIONS, is_a_hook, sync_options
from karplint.sources.deployers.deployer import (
    HELM_HOOK,
    HELM_HOOKS_OF_AN_UPGRADE,
    Aftermath,
    Deployer,
    Loss,
    Reader,
    keep_policy,
    kubectl,
    listed_in,
)


class Application(NamedTuple):
    """An Application, written out or generated, with what it delivers."""

    manifest: Manifest
    bundle: Bundle
    release: Version = ASSUMED
    """That of its Argo CD."""

    @staticmethod
    def of(bundle: Bundle | None) -> "Application | None":
        is_one = bundle is not None and bundle.kind is SourceKind.ARGOCD
        return Application(bundle.declared_by, bundle) if is_one and bundle and bundle.declared_by else None

    @staticmethod
    def by_name(bundles: Iterable[Bundle]) -> dict[str, "Application"]:
        return {found.manifest.name: found for found in map(Application.of, bundles) if found}

    @property
    def objects(self) -> list[Manifest]:
        return self.bundle.manifests

    @property
    def project(self) -> str:
        return string(self.manifest.obj, "spec", "project")

    @property
    def repositories(self) -> set[tuple[str, str]]:
        """Each with its revision."""
        from karplint.sources.argocd.source import sources_of

        return {(source.url, string(source.options, "targetRevision")) for source in sources_of(self.manifest)}

    @property
    def sync_options(self) -> set[str]:
        return set(map(str, sequence(self.manifest.obj, "spec", "syncPolicy", "syncOptions")))

    @property
    def is_automatic(self) -> bool:
        return type(self._automated) is dict and self._automated.get("enabled") is not False

    @property
    def never_prunes(self) -> bool:
        """Whoever syncs by hand can tick "prune", so only an Application that syncs by itself can be without it."""
        return self.is_automatic and self._automated.get("prune") in (None, False)

    @property
    def heals_itself(self) -> bool:
        return self.is_automatic and bool(self._automated.get("selfHeal"))

    @property
    def allows_empty(self) -> bool:
        return bool(dig(self._automated, "allowEmpty"))

    @property
    def _automated(self) -> Any:
        return dig(self.manifest.obj, "spec", "syncPolicy", "automated")

    @property
    def leaves_its_objects(self) -> bool:
        """A person who deletes an Application in Argo CD's CLI or UI deletes its objects too, whatever it says."""
        is_deleted_by_a_controller = self.manifest.bundle.is_delivered or self.manifest.origin.is_generated
        finalizers = map(str, sequence(self.manifest.obj, "metadata", "finalizers"))
        return is_deleted_by_a_controller and not any(name.startswith(ARGOCD_FINALIZER) for name in finalizers)

    def why_not_pruned(self, running: Manifest) -> str:
        """Why a sync leaves an object that has left Git. Empty if the sync deletes the object."""
        if is_a_hook(running):
            return "Argo CD never prunes a hook"
        by_policy = f"{self.manifest} syncs automatically, but without prune: true" if self.never_prunes else ""
        return _why_not_tracked(running) or self._kept_by_option(running, "Prune") or by_policy

    def why_outlived(self, running: Manifest) -> str:
        """Why an object stays when the Application is deleted with its finalizer."""
        return _why_not_tracked(running) or keep_policy(running) or self._kept_by_option(running, "Delete")

    def method_for(self, new: Manifest, running: Manifest) -> Method:
        own = sync_options(new)
        if "Replace=true" in own | sync_options(running) | self.sync_options:
            return Method.REPLACE
        is_server_side = "ServerSideApply=true" in own | self.sync_options and "ServerSideApply=false" not in own
        return Method.SERVER_SIDE if is_server_side else Method.CLIENT_SIDE

    @property
    def ignored(self) -> list[ignoring.Entry]:
        return [ignoring.Entry(one, path) for path, one in entries(self.manifest.obj, "spec", "ignoreDifferences")]

    def _kept_by_option(self, running: Manifest, name: str) -> str:
        if any(option.startswith(f"{name}=") for option in sync_options(running)):
            return kept_by_option(running, f"{name}=false")
        is_kept = f"{name}=false" in self.sync_options and self.release >= HAS_OPTIONS_FOR_ALL_OBJECTS
        return f"{self.manifest} has the sync option {name}=false, which counts from Argo CD 3.4" if is_kept else ""


def _why_not_tracked(running: Manifest) -> str:
    if running.kind == "CustomResourceDefinition":
        return "Argo CD never prunes a CRD"
    return "it has an owner" if sequence(running.obj, "metadata", "ownerReferences") else ""


class ArgoCD(Deployer):
    name = "Argo CD"
    deletes_crds = False
    way_to_skip_crds = "helm.skipCrds: true"
    way_to_fill_a_variable = "give it through a chart's values or an ApplicationSet"

    def readers(self) -> Mapping[tuple[str, str], Reader]:
        from karplint.sources.argocd import application, appset

        return {
            ("argoproj.io", "Application"): Reader(application.declare, application.fill),
            ("argoproj.io", "ApplicationSet"): Reader(appset.declare, application.fill),
        }

    def why_kept(self, earlier: Manifest, after: Aftermath) -> str:
        if not (application := Application.of(earlier.bundle)):
            return kept_by_option(earlier, "Prune=false")
        successor = Application.of(after.successor(earlier.bundle))
        if successor or after.why_it_stays(application.manifest):
            return (successor or application).why_not_pruned(earlier)
        if application.leaves_its_objects:
            return f"{application.manifest} has no {ARGOCD_FINALIZER}, so its objects outlive it"
        return application.why_outlived(earlier)

    def way_to_keep(self, earlier: Manifest) -> str:
        return f"give it the annotation {SYNC_OPTIONS}: Prune=false,Delete=false"

    def loss_at_each_sync(self, new: Manifest, running: Manifest) -> Loss | None:
        # Helm's hooks are hooks to Argo CD too, which cannot tell an install from an upgrade.
        return loss_by_its_marks(new, running, {*HELM_HOOKS_OF_AN_UPGRADE, "pre-install", "post-install"})


def kept_by_option(manifest: Manifest, option: str) -> str:
    return f"it has the sync option {option}" if option in sync_options(manifest) else ""


def loss_by_its_marks(new: Manifest, running: Manifest, helm_hooks: set[str]) -> Loss | None:
    if (listed_in(new, HOOK) or listed_in(new, HELM_HOOK)) & {*PHASES, *helm_hooks}:
        return Loss("it is a hook, which each sync or upgrade replaces", "remove the annotation that makes it a hook")
    return loss_by_force(new, running)


def loss_by_force(new: Manifest, running: Manifest) -> Loss | None:
    """From 3.3, Argo CD reads Force and Replace from the running object too."""
    for_all = application.sync_options if (application := Application.of(new.bundle)) else set()

    def is_forced(*objects: Manifest) -> bool:
        """Argo CD never reads Replace=false."""
        options = set().union(*map(sync_options, objects))
        return "Force=true" in options and "Replace=true" in options | for_all

    if not is_forced(new, running) or new.kind in ("CustomResourceDefinition", "Namespace"):
        return None
    if not is_forced(running):
        return Loss("Argo CD replaces it by force at each sync", "keep Force=true and Replace=true off it")
    command = kubectl("annotate", new, f"{SYNC_OPTIONS}-")
    help = (
        f"turn automatic sync off, run `{command}`, and only then merge a change without Force=true; "
        "--live shows karplint that the running object has lost the option"
    )
    if is_forced(new):
        return Loss("Argo CD replaces it by force at each sync", help)
    return Loss("Argo CD 3.3 and later replace it by force, as the running object still has that option", help)
