"""The fates of objects under Flux, Helm and Terraform, and of those that nothing here applies."""

from karplint.change.objects import sync
from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.change.states import States
from karplint.kube import annotation
from karplint.kube.updates import refused_paths
from karplint.model import Manifest
from karplint.sources.deployers import deployer_of
from karplint.sources.deployers.deployer import HELM_HOOK


def applied(old: Manifest | None, new: Manifest, states: States) -> Fate:
    if old and (loss := states.loss_between(old, new)):
        return Fate.of_loss(old, new, loss)
    fate = Fate.of_apply(old, new)
    if annotation(new.obj, HELM_HOOK) and (new.bundle.is_a_helm_release or not deployer_of(new.bundle).name):
        # Helm never updates a hook in place, and `loss_between` has those that an upgrade replaces.
        is_passed_over = old and new.bundle.is_a_helm_release
        return sync.refused(fate, "it is a hook that no upgrade runs", Reason.AS_WRITTEN) if is_passed_over else fate
    paths = refused_paths(old.obj, new.obj) if old and fate.fields and not new.origin.is_sketch else []
    if paths and (force := deployer_of(new.bundle).force_on(new)):
        return sync.made_anew(fate, paths, force)
    return sync.refused_in_place(fate, paths) if paths else fate


def dropped(old: Manifest, states: States) -> Fate:
    deployer = deployer_of(old.bundle)
    if old.kind == "CustomResourceDefinition" and not deployer.deletes_crds:
        return Fate(ObjectAction.LEFT, old, why="nothing here shows that a CRD is deleted")
    if why := states.pruning.why_kept(old):
        return Fate(ObjectAction.LEFT, old, why=why)
    why = f"{deployer.name} deletes it" if deployer.name else "it leaves Git, and whatever applies it is taken to prune"
    return Fate(ObjectAction.DELETED, old, why=why)
