"""The annotations by which an object tells Argo CD when and how to apply it."""

import re

from karplint.kube import annotation
from karplint.model import Manifest
from karplint.sources.deployers.deployer import HELM_HOOK, listed_in

SYNC_OPTIONS, HOOK = "argocd.argoproj.io/sync-options", "argocd.argoproj.io/hook"
COMPARE_OPTIONS, WAVE = "argocd.argoproj.io/compare-options", "argocd.argoproj.io/sync-wave"
PHASES = ("PreSync", "Sync", "PostSync")
# Argo CD cannot tell an install from an upgrade.
_PHASE_OF_HELMS = {
    f"{when}-{what}": f"{when.title()}Sync" for when in ("pre", "post") for what in ("install", "upgrade")
}
_POLICY_OF_HELMS = {
    "before-hook-creation": "BeforeHookCreation",
    "hook-succeeded": "HookSucceeded",
    "hook-failed": "HookFailed",
}


def sync_options(manifest: Manifest) -> set[str]:
    return listed_in(manifest, SYNC_OPTIONS)


def is_skipped(manifest: Manifest) -> bool:
    return listed_in(manifest, HOOK) == {"Skip"}


def is_a_hook(manifest: Manifest) -> bool:
    if annotation(manifest.obj, HOOK) is not None:
        return not is_skipped(manifest)
    return annotation(manifest.obj, HELM_HOOK) not in (None, "crd-install")


def phase_of(manifest: Manifest) -> str:
    """The first in which a sync applies the object. Empty for a hook that no sync runs, such as a test."""
    if not is_a_hook(manifest):
        return "Sync"
    named = listed_in(manifest, HOOK) or {_PHASE_OF_HELMS.get(one, "") for one in listed_in(manifest, HELM_HOOK)}
    return next((phase for phase in PHASES if phase in named), "")


def wave_of(manifest: Manifest) -> int:
    written = (str(annotation(manifest.obj, key)) for key in (WAVE, "helm.sh/hook-weight"))
    return next((int(text) for text in written if re.fullmatch(r"[-+]?[0-9]{1,18}", text)), 0)


def delete_policies(hook: Manifest) -> set[str]:
    of_helm = {_POLICY_OF_HELMS.get(one, "") for one in listed_in(hook, "helm.sh/hook-delete-policy")}
    return (listed_in(hook, f"{HOOK}-delete-policy") | of_helm) - {""} or {"BeforeHookCreation"}


def step_of(manifest: Manifest) -> tuple[int, int]:
    """The number of its phase, and its wave. Only for an object that a sync applies."""
    return PHASES.index(phase_of(manifest)), wave_of(manifest)


def compare_options(manifest: Manifest) -> set[str]:
    return listed_in(manifest, COMPARE_OPTIONS)


def is_ignored_when_extraneous(manifest: Manifest) -> bool:
    return "IgnoreExtraneous" in compare_options(manifest)
