"""What every deployer answers. Where it is open whether an object is deleted, the answer is that it is."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

from karplint.kube import annotation, is_placeholder, names
from karplint.model import Bundle, Manifest
from karplint.sources.context import Context

KEEP_POLICY = "helm.sh/resource-policy"
HELM_HOOK = "helm.sh/hook"
HELM_HOOKS_OF_AN_UPGRADE = {"pre-upgrade", "post-upgrade"}


class Reader(NamedTuple):
    """Turns one kind of object, such as an Application, into the bundles that it delivers."""

    declare: Callable[[Manifest, Context], Iterable[Bundle]]
    """Makes an empty bundle, with its destination, for each thing that the object delivers."""
    fill: Callable[[Manifest, Bundle, Context], None]
    """Turns the settings of the bundle's `declared_by` into recipes, and hands them to `render.table.render`."""
    turn: Callable[[Manifest, Context], int] = lambda _manifest, _context: 0
    """The lowest goes first. What refers to objects that others may deliver has a later turn."""


class Loss(NamedTuple):
    """Why an object is deleted although it stays in Git, and how to keep it."""

    why: str
    help: str
    is_certain: bool = True
    is_shown: bool = True
    """False where the loss rests on a placeholder, which may stand for the same value as before."""


class Aftermath(Protocol):
    """What a deployer may ask about the state after a change."""

    def successor(self, earlier: Bundle) -> Bundle | None: ...

    def why_it_stays(self, declarer: Manifest) -> str: ...


class Deployer:
    """The base of all deployers. Its methods describe a Helm release, whoever installs that."""

    name = ""
    """Empty if the repository does not show what applies the manifests."""
    deletes_crds = True
    has_many_bundles_in_a_source = False
    way_to_skip_crds = ""
    way_to_upgrade_crds = ""
    way_to_fill_a_variable = ""
    """Empty if the deployer is not shown to leave `${NAME}` as it is."""

    def readers(self) -> Mapping[tuple[str, str], Reader]:
        """By group and kind. They are imported here, as most runs need none."""
        return {}

    def why_kept(self, earlier: Manifest, after: Aftermath) -> str:
        """Why an object that leaves Git stays in the cluster. Empty if the object is deleted."""
        if earlier.origin.is_in_crds_folder:
            return "Helm never deletes what a chart's crds/ folder installed"
        if annotation(earlier.obj, HELM_HOOK):
            return "Helm does not delete a hook with its release"
        return keep_policy(earlier) or (
            "" if after.successor(earlier.bundle) else self.why_installed(earlier.bundle, after)
        )

    def way_to_keep(self, earlier: Manifest) -> str:
        """How to mark an object so that it is never deleted."""
        return (
            f"give it the annotation {KEEP_POLICY}: keep"
            if earlier.bundle.is_a_helm_release
            else "tell its deployer to keep it"
        )

    def why_installed(self, release: Bundle, after: Aftermath) -> str:
        """Why a Helm release that leaves Git is not uninstalled."""
        return after.why_it_stays(release.declared_by) if release.declared_by else ""

    def passes_over(self, left_alone: Bundle, earlier: Bundle) -> bool:
        """Whether a bundle that the deployer no longer touches stands for an earlier one."""
        return left_alone.kind is earlier.kind and left_alone.label == earlier.label

    def is_the_same_owner(self, earlier: Bundle, later: Bundle) -> bool:
        return earlier.owner == later.owner

    def loss_to_another_owner(self, earlier: Bundle, later: Bundle, is_taken_over: bool) -> Loss | None:
        """For an object that passes to another release or Application. `is_taken_over` if a known deployer gets it."""
        help = f"first tell {earlier.label} not to delete it, and move it in a later change"
        if earlier.is_a_helm_release or not is_taken_over:
            return Loss(f"it leaves {earlier.label}", help)
        return Loss(
            f"{earlier.label} prunes it, unless {later.label} has taken it over by then", help, is_certain=False
        )

    def loss_in_place(self, old: Manifest, new: Manifest) -> Loss | None:
        """For an object that keeps its owner: a setting that cannot change in place."""
        verb = "uninstalls" if new.bundle.is_a_helm_release else "replaces"
        for setting, was in old.bundle.installation.identity.items():
            if (will_be := new.bundle.installation.identity.get(setting, was)) != was:
                why = f"{self.name} {verb} {new.bundle.label}, as its {setting} changes from {was} to {will_be}"
                is_known = not is_placeholder(was) and not is_placeholder(will_be)
                return Loss(why, self.way_to_change(setting), is_known, is_known)
        return None

    def way_to_change(self, setting: str) -> str:
        return f"keep its {setting}"

    def force_on(self, new: Manifest) -> str:
        """The setting by which an object that cannot be updated is deleted and created again. Empty without one."""
        return ""

    def loss_at_each_sync(self, new: Manifest, running: Manifest) -> Loss | None:
        """For an object that is deleted and created again whenever its source is applied."""
        if new.bundle.is_a_helm_release and listed_in(new, HELM_HOOK) & HELM_HOOKS_OF_AN_UPGRADE:
            why = f"it is a Helm hook, which each upgrade of {new.bundle.label} replaces"
            return Loss(why, f"remove the annotation {HELM_HOOK}")
        return None


def kubectl(verb: str, manifest: Manifest, *more: str) -> str:
    """A command for a user to copy."""
    namespace = [f"--namespace={manifest.namespace}"] if manifest.namespace else []
    # Two projects can have kinds of one name.
    kind = manifest.kind if names.scope_of(manifest.group, manifest.kind) else f"{manifest.kind}.{manifest.group}"
    return shlex.join(["kubectl", verb, *namespace, f"{kind.lower().strip('-.')}/{manifest.name}", *more])


def keep_policy(manifest: Manifest) -> str:
    policy = str(annotation(manifest.obj, KEEP_POLICY)).strip().lower()
    return f"it has the annotation {KEEP_POLICY}: keep" if policy == "keep" else ""


def listed_in(manifest: Manifest, key: str) -> set[str]:
    """The words of an annotation that separates them with commas."""
    text = annotation(manifest.obj, key)
    return set(map(str.strip, text.split(","))) if type(text) is str else set()
