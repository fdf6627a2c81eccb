"""What Argo CD prunes, keeps, and deletes and creates again."""

import shlex
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from karplint.kube import dig, sequence, string
from karplint.model import ARGOCD_FINALIZER, Bundle, Manifest, SourceKind
from karplint.sources.deployers.deployer import (
    HELM_HOOK,
    HELM_HOOKS_OF_AN_UPGRADE,
    Aftermath,
    Deployer,
    Loss,
    Reader,
    keep_policy,
    listed_in,
)

SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
HOOKS_OF_A_SYNC = {"PreSync", "Sync", "PostSync"}


class Application(NamedTuple):
    """An Application, written out or generated, with what it delivers."""

    manifest: Manifest
    bundle: Bundle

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
    def parent(self) -> "Application | None":
        """The Application that delivers this one, or that delivers its ApplicationSet."""
        return Application.of(self.manifest.bundle)

    @property
    def sync_options(self) -> set[str]:
        return set(map(str, sequence(self.manifest.obj, "spec", "syncPolicy", "syncOptions")))

    @property
    def never_prunes(self) -> bool:
        """Whoever syncs by hand can tick "prune", so only an Application that syncs by itself can be without it."""
        automated = dig(self.manifest.obj, "spec", "syncPolicy", "automated")
        is_automatic = type(automated) is dict and automated.get("enabled") is not False
        return is_automatic and automated.get("prune") in (None, False)

    @property
    def leaves_its_objects(self) -> bool:
        """A person who deletes an Application in Argo CD's CLI or UI deletes its objects too, whatever it says."""
        is_deleted_by_a_controller = self.manifest.bundle.is_delivered or self.manifest.origin.is_generated
        finalizers = map(str, sequence(self.manifest.obj, "metadata", "finalizers"))
        return is_deleted_by_a_controller and not any(name.startswith(ARGOCD_FINALIZER) for name in finalizers)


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
        if earlier.kind == "CustomResourceDefinition":
            return "Argo CD never prunes a CRD"
        successor = Application.of(after.successor(earlier.bundle))
        if successor is None and not after.why_it_stays(application.manifest):
            if application.leaves_its_objects:
                return f"{application.manifest} has no {ARGOCD_FINALIZER}, so its objects outlive it"
            return keep_policy(earlier) or kept_by_option(earlier, "Delete=false")
        current = successor or application
        by_policy = f"{current.manifest} syncs automatically, but without prune: true" if current.never_prunes else ""
        return kept_by_option(earlier, "Prune=false") or by_policy

    def loss_at_each_sync(self, new: Manifest, running: Manifest) -> Loss | None:
        # Helm's hooks are hooks to Argo CD too, which cannot tell an install from an upgrade.
        return loss_by_its_marks(new, running, {*HELM_HOOKS_OF_AN_UPGRADE, "pre-install", "post-install"})


def sync_options(manifest: Manifest) -> set[str]:
    return listed_in(manifest, SYNC_OPTIONS)


def kept_by_option(manifest: Manifest, option: str) -> str:
    return f"it has the sync option {option}" if option in sync_options(manifest) else ""


def loss_by_its_marks(new: Manifest, running: Manifest, helm_hooks: set[str]) -> Loss | None:
    """As a hook, or by force. From 3.3, Argo CD reads Force and Replace from the running object too."""
    if (listed_in(new, "argocd.argoproj.io/hook") or listed_in(new, HELM_HOOK)) & {*HOOKS_OF_A_SYNC, *helm_hooks}:
        return Loss("it is a hook, which each sync or upgrade replaces", "remove the annotation that makes it a hook")
    for_all = application.sync_options if (application := Application.of(new.bundle)) else set()

    def is_forced(*objects: Manifest) -> bool:
        """Argo CD never reads Replace=false."""
        options = set().union(*map(sync_options, objects))
        return "Force=true" in options and "Replace=true" in options | for_all

    if not is_forced(new, running) or new.kind == "CustomResourceDefinition":
        return None
    if not is_forced(running):
        return Loss("Argo CD replaces it by force at each sync", "keep Force=true and Replace=true off it")
    command = shlex.join(["kubectl", "annotate", f"{new.kind.lower()}/{new.name}", f"{SYNC_OPTIONS}-"])
    help = (
        f"turn automatic sync off, run `{command}`, and only then merge a change without Force=true; "
        "--live shows karplint that the running object has lost the option"
    )
    if is_forced(new):
        return Loss("Argo CD replaces it by force at each sync", help)
    return Loss("Argo CD 3.3 and later replace it by force, as the running object still has that option", help)
