"""The volumes of a pod, and the zones in which they are or can be made."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from karplint.kube.metadata import annotation
from karplint.kube.objects import KeyPath, Object, dig, entries, has_placeholder, mapping, sequence, string
from karplint.kube.templates import Template, count_or

KINDS = ("StorageClass", "PersistentVolume", "PersistentVolumeClaim")
_ZONE_LABELS = (
    *("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"),
    *("topology.ebs.csi.aws.com/zone", "topology.disk.csi.azure.com/zone"),
)
_ZONAL_PROVISIONERS = ("ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs")
_NUMBERED = re.compile(r"(.+)-([0-9]{1,9})")
_IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"


class Volume(NamedTuple):
    name: str
    """The name of the volume's claim."""
    path: KeyPath
    """Where the workload asks for it."""
    source: Object | None = None
    """The PersistentVolume, or else the StorageClass. None if neither is in sight."""
    zones: tuple[str, ...] | None = None
    """None if it can be in any."""
    is_ephemeral: bool = False
    """The volume is made anew for each pod."""

    @property
    def exists(self) -> bool:
        return string(self.source, "kind") == "PersistentVolume"

    @property
    def is_zonal(self) -> bool:
        return self.zones is not None or string(self.source, "provisioner") in _ZONAL_PROVISIONERS

    @property
    def binds_at_once(self) -> bool:
        """Whether it gets its zone without regard to its pod. That is a StorageClass's default."""
        mode = string(self.source, "volumeBindingMode") or "Immediate"
        return self.is_zonal and not self.exists and mode == "Immediate"


class Storage:
    def __init__(self, objects: Iterable[Object], namespaces: Iterable[str]) -> None:
        """If two objects have one name, the last counts."""
        self._objects: dict[tuple[str, str, str], Object] = {}
        for obj, namespace in zip(objects, namespaces, strict=True):
            kind = string(obj, "kind")
            self._objects[kind, namespace if kind == "PersistentVolumeClaim" else "", _name(obj)] = obj
        self._ordinals: dict[tuple[str, str], list[int]] = {}
        for kind, namespace, name in self._objects:
            if kind == "PersistentVolumeClaim" and (numbered := _NUMBERED.fullmatch(name)):
                self._ordinals.setdefault((namespace, numbered[1]), []).append(int(numbered[2]))
        classes = [obj for (kind, _, _), obj in self._objects.items() if kind == "StorageClass"]
        defaults = [obj for obj in classes if annotation(obj, _IS_DEFAULT) == "true"]
        self._default_class = defaults[0] if len(defaults) == 1 else None

    def by_replica(
        self, workload: Object, template: Template, namespace: str, count: int
    ) -> list[tuple[list[Volume], int]]:
        """The volumes of some replicas, and how many replicas those are. Never empty."""
        start = count_or(dig(workload, "spec", "ordinals", "start"), 0) or 0
        made = [_name(claim) for _, claim in entries(workload, "spec", "volumeClaimTemplates")]
        known = {number for name in made for number in self._ordinals.get((namespace, f"{name}-{_name(workload)}"), ())}
        own = sorted(number for number in known if start <= number < start + count)
        found = [(self._volumes(workload, template, namespace, ordinal), 1) for ordinal in own]
        if count > len(own) or not own:
            unused = max(known, default=start - 1) + 1
            found.append((self._volumes(workload, template, namespace, unused), count - len(own)))
        return found

    def _volumes(self, workload: Object, template: Template, namespace: str, ordinal: int) -> list[Volume]:
        found = []
        for path, name, spec in _claims(workload, template, ordinal):
            is_ephemeral = spec is not None and "volumeClaimTemplates" not in path
            existing = None if is_ephemeral else self._objects.get(("PersistentVolumeClaim", namespace, name))
            source = self._source(mapping(existing, "spec") if existing else spec)
            found.append(Volume(name, path, source, _zones(source) if source else None, is_ephemeral))
        return found

    def _source(self, claim: Object | None) -> Object | None:
        if claim is None:
            return None
        if bound := string(claim, "volumeName"):
            return self._objects.get(("PersistentVolume", "", bound))
        if claim.get("storageClassName") is None:
            return self._default_class
        return self._objects.get(("StorageClass", "", string(claim, "storageClassName")))


def _claims(workload: Object, template: Template, ordinal: int) -> Iterator[tuple[KeyPath, str, Object | None]]:
    """Each claim's place and name, and its spec if the workload makes it."""
    made = {_name(claim): (path, claim) for path, claim in entries(workload, "spec", "volumeClaimTemplates")}
    for name, (path, claim) in made.items():
        yield path, f"{name}-{_name(workload)}-{ordinal}", mapping(claim, "spec")
    for path, volume in entries(template.pod, "spec", "volumes"):
        if string(volume, "name") in made:
            continue
        if name := string(volume, "persistentVolumeClaim", "claimName"):
            yield (*template.path, *path), name, None
        elif spec := mapping(volume, "ephemeral", "volumeClaimTemplate", "spec"):
            yield (*template.path, *path), f"{_name(workload)}-{string(volume, 'name')}", spec


def _zones(source: Object) -> tuple[str, ...] | None:
    """The zones of all of a volume's alternatives. None if one alternative names no zone."""
    terms = [sequence(term, "matchLabelExpressions") for term in sequence(source, "allowedTopologies")]
    required = sequence(source, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    terms += [sequence(term, "matchExpressions") for term in required]
    found: list[str] = []
    for term in terms:
        on_zones = [one for one in term if string(one, "key") in _ZONE_LABELS and dig(one, "operator") in (None, "In")]
        zones = [zone for one in on_zones[:1] for zone in sequence(one, "values")]
        if not zones or has_placeholder(zones) or not all(zone and type(zone) is str for zone in zones):
            return None
        found += zones
    return tuple(sorted(set(found))) or None


def _name(obj: Object) -> str:
    return string(obj, "metadata", "name")
