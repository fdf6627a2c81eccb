"""The shape of each kind in one cluster."""

from collections.abc import Sequence

from karplint.clusters.cluster import Cluster
from karplint.clusters.resource import Resource
from karplint.clusters.saved_files import KIND
from karplint.karpenter import admission, conversion, releases
from karplint.kube import shapes
from karplint.kube.shapes import KindShape
from karplint.model import Manifest
from karplint.sources.deployers import deployer_of
from karplint.system import grouped


class Kinds:
    def __init__(self, cluster: Cluster) -> None:
        named, running = cluster.settings.crds, cluster.running
        written = [one for one in cluster.of_kind(KIND) if not one.origin.is_sketch and _may_count(one, cluster)]
        places: list[Sequence[Manifest]] = [
            named.manifests if named else (),
            written,
            running.of_kind(KIND) if running else (),
        ]
        self._crds = [grouped((shapes.kind_defined_by(crd.obj), crd) for crd in place) for place in places]
        self._resources = {resource.manifest: resource for resource in cluster.every_resource}
        self._found: dict[object, KindShape | None] = {}

    def resource_of(self, manifest: Manifest) -> Resource | None:
        return self._resources.get(manifest)

    def crd_of(self, manifest: Manifest) -> Manifest | None:
        """Among those that the user names, then in Git, then in the live export."""
        return next(iter(self._copies(manifest)), None)

    def shape_of(self, manifest: Manifest) -> KindShape | None:
        resource = self.resource_of(manifest)
        key = (
            manifest.group,
            manifest.version,
            manifest.kind,
            resource and (resource.provider.name, resource.own_release),
        )
        if key not in self._found:
            self._found[key] = _of_karpenter(resource) if resource else self._of_another(manifest)
        return self._found[key]

    def _copies(self, manifest: Manifest) -> list[Manifest]:
        return next(filter(None, (place.get((manifest.group, manifest.kind)) for place in self._crds)), [])

    def _of_another(self, manifest: Manifest) -> KindShape | None:
        shipped = shapes.shipped(manifest.obj["apiVersion"], manifest.kind)
        # Only karplint's own shape of an Application says what the controller drops.
        if not (copies := self._copies(manifest)) or (shipped and manifest.group == "argoproj.io"):
            return shipped
        agree = all(copy.obj["spec"] == copies[0].obj["spec"] for copy in copies[1:])
        return shapes.in_crd(copies[0].obj, manifest.version) if agree else shipped


def _may_count(crd: Manifest, cluster: Cluster) -> bool:
    """Where Argo CD delivers, a CRD in a file that nothing delivers may be an old copy."""
    return bool(deployer_of(crd.bundle).name) or not cluster.deployers


def _of_karpenter(resource: Resource) -> KindShape | None:
    """None for an object that is converted, which the rules on conversion cover."""
    manifest = resource.manifest
    is_convertible = resource.provider.converts and resource.kind in conversion.CONVERTED_KINDS
    if not resource.has_schema or (is_convertible and manifest.version != releases.stored_version(resource.release)):
        return None
    if resource.crd:
        return shapes.in_crd(resource.crd.manifest.obj, manifest.version)
    return KindShape(admission.schema_of(resource.kind, manifest.version, resource.own_release, resource.provider))
