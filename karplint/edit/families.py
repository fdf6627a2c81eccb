"""A class with its pools, which the migration moves together, and where each is written."""

from dataclasses import dataclass, field
from typing import Any

from karplint.change.change import Change
from karplint.clusters import Resource
from karplint.edit.files import is_read_only
from karplint.edit.to_v1 import NeedsAPerson
from karplint.engine.targets import is_writable
from karplint.karpenter import kubelet
from karplint.kube import dig, is_placeholder
from karplint.kube.yaml.patches import Patch
from karplint.loading.survey import Survey
from karplint.model import Address


@dataclass(eq=False)
class Family:
    """A class, if it was found, and its pools."""

    change: Change
    node_class: Resource | None
    pools: list[Resource]
    patches: dict[Resource, list[Patch]] = field(default_factory=dict)
    copies: list[list[Patch]] = field(default_factory=list)
    """For each class to split off, the patches that make it from the original."""
    notes: list[str] = field(default_factory=list)
    refusal: str = ""

    @property
    def members(self) -> list[Resource]:
        return [*filter(None, [self.node_class]), *self.pools]

    def edit_of(self, member: Resource) -> tuple[list[Patch], list[list[Patch]]]:
        """A member's own patches, and those of each copy of it. A refused family has none."""
        if self.refusal:
            return [], []
        return self.patches[member], self.copies if member is self.node_class else []


def families_of(change: Change) -> list[Family]:
    by_class = change.after.pools_by_class
    families = [Family(change, node_class, by_class.get(node_class, [])) for node_class in change.after.classes]
    orphans = [Family(change, None, [pool]) for pool in by_class.get(None, ())]
    return families + orphans


def about(resource: Resource, words: str) -> str:
    return f"{resource} ({resource.manifest.locate()}): {words}"


def address_of(resource: Resource, surveyed: Survey) -> Address:
    address, obj = resource.manifest.address(), resource.manifest.obj
    if not address or not (is_writable(address.source, surveyed) or address.source.is_piped):
        raise NeedsAPerson("it comes from a template, which karplint cannot edit")
    if is_read_only(address.source.path):
        raise NeedsAPerson(f"{address.source.name} is read-only")
    written = address.value
    paths = (("spec",), ("metadata", "name"), kubelet.ANNOTATION_PATH)
    if not all(_is_written_as(dig(obj, *path), dig(written, *path)) for path in paths):
        raise NeedsAPerson("an overlay changes it, and its patches must be migrated with it")
    return address


def is_editable(resource: Resource, surveyed: Survey) -> bool:
    try:
        address_of(resource, surveyed)
    except NeedsAPerson:
        return False
    return True


def _is_written_as(rendered: Any, written: Any) -> bool:
    if type(rendered) is dict and type(written) is dict:
        return all(_is_written_as(rendered.get(key), written.get(key)) for key in rendered.keys() | written.keys())
    if type(rendered) is list and type(written) is list:
        return len(rendered) == len(written) and all(map(_is_written_as, rendered, written))
    return rendered == written or is_placeholder(written)
