"""What Flux prunes and keeps."""

from collections.abc import Mapping

from karplint.kube import annotation, label, mapping
from karplint.model import Manifest
from karplint.sources.deployers.deployer import Aftermath, Deployer, Reader

_PRUNE, _FORCE = "kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/force"


class Flux(Deployer):
    name = "Flux"
    way_to_skip_crds = "install.crds: Skip"
    way_to_upgrade_crds = "set upgrade.crds to CreateReplace"
    way_to_fill_a_variable = "give a postBuild to the Kustomization that reads this file"

    def readers(self) -> Mapping[tuple[str, str], Reader]:
        from karplint.sources.flux import helm_release as release
        from karplint.sources.flux import kustomization as built

        return {
            ("kustomize.toolkit.fluxcd.io", "Kustomization"): Reader(built.declare, built.fill, built.turn),
            ("helm.toolkit.fluxcd.io", "HelmRelease"): Reader(release.declare, release.fill, release.turn),
        }

    def force_on(self, new: Manifest) -> str:
        kustomization = None if new.bundle.is_a_helm_release else new.bundle.declared_by
        if kustomization and "enabled" in (str(annotation(new.obj, _FORCE)).lower(), label(new.obj, _FORCE).lower()):
            return f"it has {_FORCE}: enabled"
        is_forced = kustomization and mapping(kustomization.obj, "spec").get("force") is True
        return f"{kustomization} has force: true" if is_forced else ""

    def way_to_keep(self, earlier: Manifest) -> str:
        return (
            super().way_to_keep(earlier)
            if earlier.bundle.is_a_helm_release
            else f"give it the annotation {_PRUNE}: disabled"
        )

    def why_kept(self, earlier: Manifest, after: Aftermath) -> str:
        if earlier.bundle.is_a_helm_release:
            return super().why_kept(earlier, after)
        kustomization, successor = earlier.bundle.declared_by, after.successor(earlier.bundle)
        if kept_by_mark(earlier) or not kustomization:
            return kept_by_mark(earlier)
        spec = mapping(((successor and successor.declared_by) or kustomization).obj, "spec")
        policy = spec.get("deletionPolicy") if successor is None and not after.why_it_stays(kustomization) else None
        if policy == "Orphan":
            return f"{kustomization} has deletionPolicy: Orphan"
        has_no_pruning = spec.get("prune") is False and policy in (None, "MirrorPrune")
        return f"{kustomization} has prune: false" if has_no_pruning else ""


def kept_by_mark(manifest: Manifest) -> str:
    marks = (annotation(manifest.obj, _PRUNE), label(manifest.obj, _PRUNE))
    return f"it has {_PRUNE}: disabled" if "disabled" in (str(mark).lower() for mark in marks) else ""
