"""Which objects hold data, and what keeps their disks when they are deleted."""

from functools import cached_property

from karplint.change.change import Change
from karplint.kube import dig, sequence, string
from karplint.model import Manifest
from karplint.sources.deployers import argocd_marks

KINDS = ("PersistentVolumeClaim", "PersistentVolume")


def makes_claims(manifest: Manifest) -> bool:
    return manifest.kind == "StatefulSet" and bool(sequence(manifest.obj, "spec", "volumeClaimTemplates"))


def holds_data(manifest: Manifest) -> bool:
    """A claim that is a hook is made for one run."""
    policy = dig(manifest.obj, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
    is_a_volume = manifest.group == "" and manifest.kind in KINDS and not argocd_marks.is_a_hook(manifest)
    return is_a_volume or (makes_claims(manifest) and policy == "Delete")


def size_of(volume: Manifest) -> str:
    spec = volume.obj.get("spec")
    return string(spec, "resources", "requests", "storage") or string(spec, "capacity", "storage")


class Keepers:
    def __init__(self, change: Change) -> None:
        self._change = change

    def of(self, volume: Manifest) -> Manifest | None:
        """The volume or the class whose reclaim policy keeps the disk. A volume that is written out keeps it."""
        claimed = string(self._change.pruning.in_the_export(volume).obj, "spec", "volumeName")
        if found := self._storage.get(("PersistentVolume", volume.name if volume.kind == KINDS[1] else claimed)):
            policy = dig(found.obj, "spec", "persistentVolumeReclaimPolicy")
            return found if policy == "Retain" or (policy is None and found.kind != volume.kind) else None
        found = self._storage.get(("StorageClass", string(volume.obj, "spec", "storageClassName")))
        return found if found and found.obj.get("reclaimPolicy") == "Retain" else None

    @cached_property
    def _storage(self) -> dict[tuple[str, str], Manifest]:
        states = filter(None, (self._change.before, self._change.live))
        return {(one.kind, one.name): one for state in states for one in state.of_kind(KINDS[1], "StorageClass")}
