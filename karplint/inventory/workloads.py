"""The objects of a cluster that make pods, and how many."""

from typing import Any, NamedTuple

from karplint.inventory.group import Group
from karplint.kube.objects import KeyPath, Object, dig, mapping, string
from karplint.kube.workloads import template_path
from karplint.sources.manifest import Manifest

_RUN_TO_COMPLETION = ("Job", "CronJob", "ScaledJob")
# The key of an autoscaler's minimum, and its default.
_AUTOSCALERS = {"HorizontalPodAutoscaler": ("minReplicas", 1), "ScaledObject": ("minReplicaCount", 0)}


class Workload(NamedTuple):
    manifest: Manifest
    template_path: KeyPath
    autoscaler: Manifest | None = None

    def __str__(self) -> str:
        return str(self.manifest)

    @property
    def spec_path(self) -> KeyPath:
        return (*self.template_path, "spec")

    @property
    def pod_spec(self) -> Object:
        return mapping(self.manifest.obj, *self.spec_path)

    @property
    def pod_labels(self) -> Object:
        return mapping(self.manifest.obj, *self.template_path, "metadata", "labels")

    @property
    def selects_nodes(self) -> bool:
        spec = self.pod_spec
        return bool(spec.get("nodeSelector") or dig(spec, "affinity", "nodeAffinity") or spec.get("runtimeClassName"))

    @property
    def is_a_daemon(self) -> bool:
        return self.manifest.kind == "DaemonSet"

    @property
    def runs_to_completion(self) -> bool:
        return self.manifest.kind in _RUN_TO_COMPLETION

    @property
    def least_replicas(self) -> int | None:
        """The number of its pods, or its autoscaler's minimum. None if it is not known."""
        if self.autoscaler:
            key, default = _AUTOSCALERS[self.autoscaler.kind]
            return _count(dig(self.autoscaler.obj, "spec", key), default)
        return _count(dig(self.manifest.obj, "spec", "replicas"), 1)

    @property
    def is_parked(self) -> bool:
        """Whether it is scaled to zero or suspended, with nothing here to start it."""
        is_suspended = dig(self.manifest.obj, "spec", "suspend") is True
        return is_suspended or (self.least_replicas == 0 and not self.autoscaler)


def workloads_in(group: Group) -> list[Workload]:
    autoscalers = {
        (found.namespace, string(target, "kind") or "Deployment", string(target, "name")): found
        for found in group.of_kind(*_AUTOSCALERS)
        if (target := mapping(found.obj, "spec", "scaleTargetRef"))
    }
    return [
        Workload(manifest, path, autoscalers.get((manifest.namespace, manifest.kind, manifest.name)))
        for manifest in group.manifests
        if "spec" in manifest.obj
        and (path := template_path(manifest.obj)) is not None
        and not manifest.origin.is_sketch
    ]


def _count(written: Any, default: int) -> int | None:
    return default if written is None else written if type(written) is int else None
