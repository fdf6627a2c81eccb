"""The ways in which a deployer deletes an object that stays in Git. It is the same only if its installer keeps it."""

import shlex
from typing import NamedTuple

from karplint.change.pruning import HELM_HOOK, SYNC_OPTIONS, Pruning, listed_in, sync_options
from karplint.kube.objects import is_placeholder, sequence
from karplint.model.manifest import Bundle, Manifest, SourceKind

_INSTALLERS = {
    SourceKind.TERRAFORM: "Terraform",
    SourceKind.FLUX: "Flux",
    SourceKind.HELMFILE: "helmfile",
    SourceKind.ARGOCD: "Argo CD",
}
_ON_UPGRADE = {"pre-upgrade", "post-upgrade"}
_ON_SYNC = {"PreSync", "Sync", "PostSync"}
# Helm's hooks are hooks to Argo CD too, which cannot tell an install from an upgrade.
_REPLACED_BY = {
    SourceKind.ARGOCD: {*_ON_SYNC, *_ON_UPGRADE, "pre-install", "post-install"},
    SourceKind.CHART: {*_ON_SYNC, *_ON_UPGRADE},
}
KEEP_IT_THROUGH_A_NEW_VERSION = (
    "first apply it with apply_only = true, or forget it with a removed block and import it at a new address"
)


class Loss(NamedTuple):
    why: str
    help: str
    is_certain: bool = True
    is_shown: bool = True
    """False where it rests on a placeholder, which may stand for the same value as before."""


def by_another_owner(old: Manifest, new: Manifest, pruning: Pruning) -> Loss | None:
    """For an object that passes from one release, resource or Application to another."""
    earlier, later = old.bundle, new.bundle
    if earlier.kind not in _INSTALLERS or pruning.is_the_same_owner(earlier, later) or pruning.why_kept(old):
        return None
    if earlier.kind is SourceKind.TERRAFORM:
        why = f"Terraform destroys {earlier.label}, as no moved block leads to {later.label}"
        if later.kind is SourceKind.TERRAFORM:
            help = f"add a moved block from {earlier.label} to {later.label}"
            return Loss(why, help) if earlier.installation.identity else None
        return Loss(f"Terraform destroys {earlier.label}", "add a removed block for it, with destroy = false")
    help = f"first tell {earlier.label} not to delete it, and move it in a later change"
    if earlier.is_a_helm_release or later.kind not in _INSTALLERS:
        return Loss(f"it leaves {earlier.label}", help)
    return Loss(f"{earlier.label} prunes it, unless {later.label} has taken it over by then", help, is_certain=False)


def by_the_same_owner(old: Manifest, new: Manifest, pruning: Pruning) -> Loss | None:
    """For a setting that cannot change in place."""
    earlier, later, installer = old.bundle.installation, new.bundle.installation, _INSTALLERS.get(new.bundle.kind)
    if not installer or not pruning.is_the_same_owner(old.bundle, new.bundle) or pruning.why_kept(old):
        return None
    verb = "uninstalls" if new.bundle.is_a_helm_release else "replaces"
    for setting, was in earlier.identity.items():
        if (will_be := later.identity.get(setting, was)) != was:
            why = f"{installer} {verb} {new.bundle.label}, as its {setting} changes from {was} to {will_be}"
            help = KEEP_IT_THROUGH_A_NEW_VERSION if setting == "apiVersion" else f"keep its {setting}"
            is_known = not is_placeholder(was) and not is_placeholder(will_be)
            return Loss(why, help, is_known, is_known)
    if later.is_recreated:
        return Loss(f"Terraform replaces {new.bundle.label}", "find what forces the replacement in `terraform plan`")
    if later.is_recreated_on_edit and old.obj != new.obj:
        return Loss(f"Terraform replaces {new.bundle.label}, as it has force_new", "remove force_new")
    return None


def at_each_sync(new: Manifest, running: Manifest) -> Loss | None:
    """For an object that is deleted and created again whenever its source is applied."""
    bundle = new.bundle
    hooks = listed_in(new, HELM_HOOK)
    if bundle.is_a_helm_release:
        why = f"it is a Helm hook, which each upgrade of {bundle.label} replaces"
        return Loss(why, f"remove the annotation {HELM_HOOK}") if hooks & _ON_UPGRADE else None
    if bundle.kind in (SourceKind.FLUX, SourceKind.TERRAFORM, SourceKind.HELMFILE):
        return None
    hooks = listed_in(new, "argocd.argoproj.io/hook") or hooks
    if hooks & _REPLACED_BY.get(bundle.kind, _ON_SYNC):
        return Loss("it is a hook, which each sync or upgrade replaces", "remove the annotation that makes it a hook")
    return _by_force(new, running)


def _by_force(new: Manifest, running: Manifest) -> Loss | None:
    """From 3.3, Argo CD reads both options from the running object too. It never reads Replace=false."""

    def is_forced(*objects: Manifest) -> bool:
        options = set().union(*map(sync_options, objects))
        return "Force=true" in options and "Replace=true" in options | _options_of(new.bundle)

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


def _options_of(bundle: Bundle) -> set[str]:
    application = bundle.declared_by.obj if bundle.declared_by else None
    return set(map(str, sequence(application, "spec", "syncPolicy", "syncOptions")))
