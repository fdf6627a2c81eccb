"""The nodes of a live export, with the pools and settings under which Karpenter consolidates them."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from karplint.capacity import zones
from karplint.capacity.consolidation.export import Export
from karplint.capacity.consolidation.fleet import Controller, LiveFleet
from karplint.capacity.consolidation.simulation import Simulator
from karplint.capacity.pools import Launcher
from karplint.capacity.zones import Zones
from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.launchers import launcher_of, overlays_in_effect, settings_of
from karplint.clusters.pods.running import Running
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.resource import Resource
from karplint.karpenter import releases
from karplint.kube import KeyPath
from karplint.kube.live import WorkloadId
from karplint.model import Manifest, Position


class RunningFleet:
    def __init__(self, live: Cluster, in_git: Cluster) -> None:
        self.live, self.in_git, self.settings = live, in_git, settings_of(live)
        listed = live.of_kind("NodeOverlay") or in_git.of_kind("NodeOverlay")
        self._overlays = overlays_in_effect(listed, self.settings, live.release)
        self.pools = list(map(self._launcher, live.pools or in_git.pools))
        self.export = Export((one.obj for one in live.manifests), self.pools, live.release, self.settings)

    def controller(self, pools: Iterable[Launcher] = ()) -> Controller:
        """`pools` stand in place of the running ones of the same names."""
        export, listed = self.export, {pool.name: pool for pool in (*self.pools, *pools)}
        daemons = list(export.daemons.values())
        return Controller(list(listed.values()), daemons, self._zones, export.release, export.now, export.not_ready)

    def simulator(self, controller: Controller | None = None) -> Simulator:
        """On a copy of the running nodes."""
        return Simulator(LiveFleet(controller or self.controller(), self.export.nodes.values(), self.export.pending))

    def locate(self, subject: WorkloadId, path: KeyPath) -> Position | None:
        """Where Git has a field of an object. For a workload, `path` is in the template of its pods."""
        for key in (subject, subject._replace(namespace="")):
            if workload := self._workloads.get(key):
                inside = (*workload.spec_path, *path[1:]) if path[:1] == ("spec",) else (*workload.template_path, *path)
                return workload.manifest.locate(inside)
            if manifest := self._objects.get(key):
                return manifest.locate(path)
        return None

    def unknowns(self) -> Iterator[str]:
        """Each kind that the export lacks, and what that leaves open."""
        kinds, export = self.export.by_kind.keys(), self.export
        has_daemon_pods = any(owner.kind == "DaemonSet" for owner in export.daemons)
        from_git = "Git's are taken to be running" if self.in_git.pools else "how nodes are consolidated is not known"
        lacking = {
            "Pod": "what each node holds is not known",
            "NodePool": from_git,
            "Node": "the NodeClaims stand in for them, and nodes that are not Karpenter's are not known",
            "NodeClaim": "consolidateAfter is taken to have passed on each node",
            "PodDisruptionBudget": "if the cluster has some, they may hold further nodes",
        }
        if any(pool.provider.has_modelled_class for pool in self.pools):
            has_classes = self.in_git.classes
            lacking["EC2NodeClass"] = "Git's are taken" if has_classes else "what a new node reserves is not known"
        if "Pod" in kinds:
            lacking["DaemonSet"] = (
                "their pods stand in for them" if has_daemon_pods else "new nodes are taken to run none"
            )
        yield from (f"the export has no {kind}: {what}" for kind, what in lacking.items() if kind not in kinds)
        if export.reader.has_unseen_volumes:
            missing = "PersistentVolume" if "PersistentVolumeClaim" in kinds else "PersistentVolumeClaim"
            yield f"the export lacks the {missing} of some pods: each such pod is taken to stay in its zone"
        if not self.live.install and not self.in_git.install:
            release = "" if self.live.evidence else f"Karpenter {self.live.release} and "
            yield f"the export has no Deployment of Karpenter: {release}the default feature gates are assumed"
        if "Pod" in kinds and len({pod.namespace for pod in self.live.of_kind("Pod")}) == 1:
            yield "all pods are of one namespace: without --all-namespaces, the nodes look emptier than they are"
        if export.release not in releases.STORES_V1:
            yield f"Karpenter {export.release} is taken to consolidate as 1.0 does"

    def _launcher(self, pool: Resource) -> Launcher:
        wanted = pool.provider.class_kind.kind, pool.class_name, pool.manifest
        return launcher_of(pool, self.live.find(*wanted) or self.in_git.find(*wanted), self.settings, self._overlays)

    @cached_property
    def _zones(self) -> Zones:
        if self.live.settings.zones:
            return Zones(sorted(set(self.live.settings.zones)))
        running = Running(self.live)
        by_pool = {pool.name: found for pool in self.live.pools if (found := running.zones_of_class(pool.class_name))}
        named = sorted(self.export.zones.union(zones.named_by(self.pools, ()), *by_pool.values()))
        return Zones(zones.at_least(1 if by_pool else zones.LEAST_ASSUMED, named), by_pool)

    @cached_property
    def _workloads(self) -> dict[WorkloadId, Workload]:
        found = {workload.identity: workload for workload in self.in_git.workloads}
        # The pods of a Rollout look like those of a Deployment.
        return {name._replace(kind="Deployment"): one for name, one in found.items() if name.kind == "Rollout"} | found

    @cached_property
    def _objects(self) -> dict[WorkloadId, Manifest]:
        listed = self.in_git.of_kind("NodePool", "PodDisruptionBudget")
        return {WorkloadId(one.namespace, one.kind, one.name): one for one in listed}
