"""How many pods each workload has, and which volumes each of them holds."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.running import Running, as_workload
from karplint.clusters.pods.workloads import Workload
from karplint.kube import dig, volumes, workloads
from karplint.kube.live import WorkloadId
from karplint.kube.volumes import Storage, Volume
from karplint.model import Manifest


class Batch(NamedTuple):
    """Replicas whose volumes are alike."""

    volumes: list[Volume]
    size: int


class Replicas:
    def __init__(
        self, cluster: Cluster, before: Cluster | None, running: Running | None, lingering: Sequence[Workload] = ()
    ) -> None:
        self._cluster, self._before, self._running, self._lingering = cluster, before, running, lingering
        self.at_most = False
        """Whether each autoscaler is taken to be at its maximum."""

    @cached_property
    def workloads(self) -> list[Workload]:
        """The cluster's own, and then those that only the live export shows. What the change deletes is left out."""
        cluster, running = self._cluster, self._running
        own = [*cluster.workloads, *self._lingering]
        if running is None:
            return own
        if cluster is running.live:
            own = [one for one in own if one.manifest.kind != "Pod" and not _is_owned(one.manifest)]
        known = [*own, *(self._before.workloads if self._before else ())]
        names = {(one.identity.kind, one.identity.name) for one in known}
        daemons = [one for one in running.live.workloads if one.is_a_daemon and one.identity[1:3] not in names]
        return [*own, *daemons, *running.workloads_beside(known)]

    def count(self, workload: Workload) -> int | None:
        """What is running, unless the change sets another number. None if it is not known."""
        if self.at_most and (autoscaler := self.autoscaler_of(workload)):
            return workloads.most_replicas(autoscaler.obj)
        written = 0 if workload.is_parked else workload.least_replicas
        actual = len(self._running.pods_of(workload)) if self._running else 0
        if self._running and self._running.pods and self._cluster is self._running.live:
            return actual
        if workload.is_parked or not actual:
            return written
        earlier = self._earlier.get(workload.identity)
        if written is None or earlier is None or earlier.least_replicas == written:
            return actual
        is_set = workload.template.part or dig(workload.manifest.obj, "spec", "replicas") is not None
        is_scaled = workload.autoscaler or workload.template.scales_itself
        return written if is_set and not is_scaled else max(actual, written)

    def autoscaler_of(self, workload: Workload) -> Manifest | None:
        """In Git, or else in the live export."""
        return (
            None if workload.is_parked else workload.autoscaler or self._running_autoscalers.get(workload.identity[:3])
        )

    @cached_property
    def _running_autoscalers(self) -> dict[tuple[str, ...], Manifest]:
        listed = self._running.live.of_kind(*workloads.AUTOSCALERS) if self._running else ()
        return {(one.namespace, *workloads.scaled_by(one.obj)): one for one in listed}

    def batches(self, workload: Workload) -> list[Batch]:
        """Never empty."""
        count, obj = self.count(workload) or 0, workload.manifest.obj
        if not workload.pod_spec.get("volumes") and not dig(obj, "spec", "volumeClaimTemplates"):
            return [Batch([], count)]
        namespace = self._running.namespace_of(workload) if self._running else workload.manifest.namespace
        if workload.owner and self._running and (pods := self._running.pods_of(workload)):
            each = (
                self._storage.by_replica(pod.obj, as_workload(pod, workload.owner).template, namespace, 1)
                for pod in pods
            )
            return [Batch(*found) for [found] in each]
        return [Batch(*found) for found in self._storage.by_replica(obj, workload.template, namespace, count)]

    def source_of(self, volume: Volume) -> Manifest | None:
        return self._by_object.get(id(volume.source))

    @cached_property
    def _earlier(self) -> dict[WorkloadId, Workload]:
        earlier = self._before or (self._running.live if self._running and not self._cluster.is_past else None)
        return {one.identity: one for one in earlier.workloads} if earlier else {}

    @cached_property
    def _stored(self) -> list[Manifest]:
        """The stronger come later: an apply changes a StorageClass, and leaves a claim bound."""
        copies = self._cluster.by_identity
        own = [one for one in self._cluster.of_kind(*volumes.KINDS) if _agree(copies[one.identity])]
        live = self._running.live if self._running else Cluster("")
        return [*live.of_kind("StorageClass"), *own, *live.of_kind("PersistentVolume", "PersistentVolumeClaim")]

    @cached_property
    def _storage(self) -> Storage:
        return Storage((one.obj for one in self._stored), (one.namespace for one in self._stored))

    @cached_property
    def _by_object(self) -> dict[int, Manifest]:
        return {id(one.obj): one for one in self._stored}


def _is_owned(manifest: Manifest) -> bool:
    return manifest.kind in ("ReplicaSet", "Job") and bool(dig(manifest.obj, "metadata", "ownerReferences"))


def _agree(copies: list[Manifest]) -> bool:
    return all(copy.obj == copies[0].obj for copy in copies[1:20])
