"""What goes with a Namespace or a CRD."""

from collections.abc import Iterable, Iterator

from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.clusters import Group
from karplint.kube import string
from karplint.kube.names import ResourceScope
from karplint.model import Manifest

KINDS = ("Namespace", "CustomResourceDefinition")


def swept_away(containers: list[Fate], others: Iterable[Fate], cluster: Group) -> Iterator[tuple[Fate, Fate]]:
    """For each object that would otherwise outlast its container: its own fate, and the one that it gets."""
    by_content = {_content_of(fate.manifest): fate for fate in containers}
    for fate in others:
        old = fate.old or fate.manifest
        if fate.is_a_loss or old.origin.is_generated:
            continue
        scope = cluster.scope_of(old.group, old.kind)
        is_namespaced = scope is ResourceScope.NAMESPACED or (not scope and string(old.obj, "metadata", "namespace"))
        in_namespace = by_content.get(("", old.namespace)) if is_namespaced else None
        if container := by_content.get((old.group, old.kind)) or in_namespace:
            why, reason = f"it goes with {container.manifest}", Reason.CONTAINER_DELETED
            action = ObjectAction.DELETED if fate.old else ObjectAction.NOT_APPLIED
            yield (
                fate,
                Fate(action, fate.old, fate.new, why, "", reason, is_certain=container.is_certain, culprit=container),
            )


def _content_of(container: Manifest) -> tuple[str, str]:
    if container.kind == "Namespace":
        return "", container.name
    return string(container.obj, "spec", "group"), string(container.obj, "spec", "names", "kind")
