"""What goes with a Namespace or a CRD."""

from collections.abc import Iterable
from dataclasses import replace

from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.clusters import Group
from karplint.kube import string
from karplint.kube.names import ResourceScope
from karplint.model import Manifest
from karplint.sources.deployers.argocd import Application

KINDS = ("Namespace", "CustomResourceDefinition")


def with_their_contents(fates: list[Fate], in_git: Iterable[Manifest], cluster: Group) -> list[Fate]:
    """The same fates, with those of the objects that a lost container takes along."""
    if not any(map(_is_a_lost_container, fates)):
        return fates
    applications = Application.by_name(cluster.bundles).values()
    created = {("", one.bundle.namespace) for one in applications if "CreateNamespace=true" in one.sync_options}
    fates = [
        replace(one, may_return=True) if _is_a_lost_container(one) and _content_of(one.manifest) in created else one
        for one in fates
    ]
    containers = {_content_of(one.manifest): one for one in filter(_is_a_lost_container, fates)}
    known = {fate.new for fate in fates}
    untouched = (Fate(ObjectAction.UNCHANGED, new, new) for new in in_git if new not in known)
    swept = (gone for fate in untouched if (gone := _swept(fate, containers, cluster)))
    return [*(_swept(fate, containers, cluster) or fate for fate in fates), *swept]


def _is_a_lost_container(fate: Fate) -> bool:
    return fate.eventual.is_a_loss and fate.manifest.kind in KINDS


def _swept(fate: Fate, containers: dict[tuple[str, str], Fate], cluster: Group) -> Fate | None:
    """None for an object that is in none of the containers, or that is deleted anyway."""
    manifest = fate.old or fate.manifest
    scope, has_a_namespace = (
        cluster.scope_of(manifest.group, manifest.kind),
        string(manifest.obj, "metadata", "namespace"),
    )
    is_namespaced = scope is ResourceScope.NAMESPACED or (scope is None and has_a_namespace)
    in_namespace = containers.get(("", manifest.namespace)) if is_namespaced else None
    container = containers.get((manifest.group, manifest.kind)) or in_namespace
    if not container or fate.action is ObjectAction.DELETED or manifest.origin.is_generated:
        return None
    action, lost = ObjectAction.DELETED if fate.old else ObjectAction.NOT_APPLIED, container.eventual
    gone = Fate(action, fate.old, fate.new, f"it goes with {lost.manifest}", reason=Reason.CONTAINER_DELETED)
    gone = replace(gone, is_certain=lost.is_certain, culprit=lost, may_return=lost.may_return and bool(fate.new))
    return replace(fate, once_synced=gone) if container.once_synced else gone


def _content_of(container: Manifest) -> tuple[str, str]:
    if container.kind == "Namespace":
        return "", container.name
    return string(container.obj, "spec", "group"), string(container.obj, "spec", "names", "kind")
