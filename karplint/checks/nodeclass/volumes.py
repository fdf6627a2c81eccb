"""Classes whose large disk is not the one that pods use."""

import re
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.clusters import Resource
from karplint.karpenter import amis
from karplint.kube import KeyPath, Object, dig, entries, has_placeholder, mapping, parse_quantity, string
from karplint.system import deferred

_DISKS: KeyPath = ("spec", "blockDeviceMappings")
_GIB = 2**30
_BOTTLEROCKET_SYSTEM_DISK = "/dev/xvda"
_SETS_UP_DISKS = deferred(r"mount|mkfs|fstab|lvm|lvcreate|mdadm|disk|/dev/|/var/lib/|ephemeral-storage|Partition", re.I)


def wrong_volume(change: Change) -> Iterator[Problem]:
    for node_class in change.after.classes:
        spec = mapping(node_class.admitted, "spec")
        if spec.get("blockDeviceMappings") and _has_its_familys_layout(spec):
            yield from _faults(node_class, amis.effective_family(spec))


def _has_its_familys_layout(spec: Object) -> bool:
    """Another AMI may have another root device, and a script may move the pods' files anywhere."""
    family, text = amis.effective_family(spec), string(spec, "userData")
    if family not in amis.POD_DISKS or family == "Custom" or spec.get("instanceStorePolicy"):
        return False
    if has_placeholder(spec["blockDeviceMappings"]):
        return False
    if family == "Bottlerocket":
        return "ephemeral-storage" not in text or "bootstrap-commands" not in text
    is_published_ami = bool(amis.alias_of(spec)) or not spec.get("amiSelectorTerms")
    return is_published_ami and not _SETS_UP_DISKS.search(text) and not has_placeholder(text.strip()[:200].split()[:1])


def _faults(node_class: Resource, family: str) -> Iterator[Problem]:
    device, default_size = amis.POD_DISKS[family]
    disks = dict(entries(node_class.admitted, *_DISKS))
    own = next((disk for disk in disks.values() if disk.get("deviceName") == device), None)
    own_size = _gibibytes(own) if own else 0
    for path, disk in disks.items():
        name = string(disk, "deviceName")
        if not name or disk is own:
            continue
        is_enlarged = _gibibytes(disk) > max(default_size, own_size)
        # Beside a pod disk that is sized on purpose, another one is probably there for something else.
        is_mistaken = name == _BOTTLEROCKET_SYSTEM_DISK if family == "Bottlerocket" else not own_size
        note = f"{family} keeps images and the files of pods on {device}."
        if is_enlarged and is_mistaken:
            size = f"has {own_size:g}Gi" if own_size else "keeps the size of its AMI"
            yield Problem(
                node_class.manifest,
                (*path, "deviceName"),
                f"the large disk of {node_class} is not the one that pods use",
                label=f"pods use {device}, which {size}",
                notes=(note,),
                help=f"give the size to {device}",
            )
        elif disk.get("rootVolume") is True and _gibibytes(disk) not in (0, own_size):
            yield Problem(
                node_class.manifest,
                (*path, "rootVolume"),
                f"the rootVolume of {node_class} is not the disk that pods use",
                label=f"Karpenter counts the {_gibibytes(disk):g}Gi of {name} as the pods' storage",
                notes=(note,),
                help=f"set rootVolume on {device}, or on no disk",
            )


def _gibibytes(disk: Object) -> float:
    quantity = parse_quantity(dig(disk, "ebs", "volumeSize"))
    return float(quantity.amount / _GIB) if quantity else 0
