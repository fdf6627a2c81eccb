"""The objects of a cluster that make pods, and how many."""

from dataclasses import dataclass

from karplint.clusters.group import Group
from karplint.kube import KeyPath, Object, dig, mapping, workloads
from karplint.kube.live import WorkloadId
from karplint.kube.templates import Template
from karplint.model import Manifest


@dataclass(frozen=True, eq=False)
class Workload:
    manifest: Manifest
    template: Template
    autoscaler: Manifest | None = None
    owner: WorkloadId | None = None
    """Set if it is known only from running pods. The manifest is then one of those."""

    def __str__(self) -> str:
        _, kind, name, part = self.identity
        return f"{kind} {name} ({part})" if part else f"{kind} {name}".rstrip()

    @property
    def identity(self) -> WorkloadId:
        manifest = self.manifest
        return self.owner or WorkloadId(manifest.namespace, manifest.kind, manifest.name, self.template.part)

    @property
    def template_path(self) -> KeyPath:
        return self.template.path

    @property
    def spec_path(self) -> KeyPath:
        return self.template.path if self.template.is_flat else (*self.template.path, "spec")

    @property
    def pod_spec(self) -> Object:
        return mapping(self.template.pod, "spec")

    @property
    def pod_labels(self) -> Object:
        return mapping(self.template.pod, "metadata", "labels")

    @property
    def selects_nodes(self) -> bool:
        spec = self.pod_spec
        return bool(spec.get("nodeSelector") or dig(spec, "affinity", "nodeAffinity") or spec.get("runtimeClassName"))

    @property
    def is_a_daemon(self) -> bool:
        return self.manifest.kind == "DaemonSet"

    @property
    def runs_to_completion(self) -> bool:
        return self.identity.kind in workloads.RUN_TO_COMPLETION

    @property
    def least_replicas(self) -> int | None:
        """The number of its pods, or its autoscaler's minimum. None if it is not known."""
        return workloads.least_replicas(self.template, self.autoscaler.obj if self.autoscaler else None)

    @property
    def is_parked(self) -> bool:
        """Whether it is scaled to zero or suspended, with nothing here to start it."""
        is_suspended = dig(self.manifest.obj, "spec", "suspend") is True
        return is_suspended or (self.least_replicas == 0 and not self.autoscaler and not self.template.scales_itself)


def workloads_in(group: Group) -> list[Workload]:
    autoscalers = {(one.namespace, *workloads.scaled_by(one.obj)): one for one in group.of_kind(*workloads.AUTOSCALERS)}
    return [
        Workload(manifest, template, autoscalers.get((manifest.namespace, manifest.kind, manifest.name)))
        for manifest in group.manifests
        if "spec" in manifest.obj
        for template in workloads.templates_in(manifest.obj)
        if not manifest.origin.is_sketch
    ]
