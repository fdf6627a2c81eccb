"""Where each workload of a cluster gets a node, as far as the input tells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from karplint.capacity.claims import Demand
from karplint.capacity.obstacles import Miss, miss_of
from karplint.capacity.pods import Pod, Terms, zones_of
from karplint.capacity.pools import Launcher
from karplint.capacity.scheduler import Fit, Scheduler
from karplint.capacity.values import some_of
from karplint.clusters.cluster import Cluster
from karplint.clusters.group import Group
from karplint.clusters.pods import intent, launchers
from karplint.clusters.pods.admitted_pods import AdmittedPods
from karplint.clusters.pods.intent import Intent, PoolLabels
from karplint.clusters.pods.replicas import Replicas
from karplint.clusters.pods.running import Running
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.resource import Resource
from karplint.clusters.view import Extent
from karplint.karpenter import labels, providers
from karplint.kube.live import WorkloadId
from karplint.model import SourceKind
from karplint.sources.installs import install_in


class Where(StrEnum):
    POOL = "pool"
    STATIC_POOL = "static-pool"
    OTHER_NODES = "other-nodes"
    NO_POOL = "no-pool"
    UNKNOWN = "unknown"


class WorkloadPlacement(NamedTuple):
    workload: Workload
    pod: Pod | None
    where: Where
    fit: Fit | None = None
    doubt: str = ""
    """Why it is unknown."""


class Placements:
    def __init__(
        self,
        cluster: Cluster,
        before: Cluster | None = None,
        running: Running | None = None,
        elsewhere: Sequence[Resource] = (),
        lingering: Sequence[Workload] = (),
    ) -> None:
        """`elsewhere` has pools that the cluster may have, although they are not among its own.

        `lingering` has workloads that go on running as they were, whatever Git says now.
        """
        self.cluster, self.running, self._elsewhere = cluster, running, elsewhere
        self._previous = before or (running.live if running and running.live is not cluster else None)
        self.replicas = Replicas(cluster, before, running, lingering)
        self._pods = AdmittedPods(cluster)
        self._placed: dict[Workload, WorkloadPlacement] = {}

    def at_most(self) -> "Placements":
        """With each autoscaler at its maximum."""
        scaled = Placements(self.cluster, self._previous, self.running, self._elsewhere)
        scaled.replicas.at_most = True
        return scaled

    @cached_property
    def workloads(self) -> dict[WorkloadId, Workload]:
        """The workloads that Karpenter may launch a node for. If two have one name, the last counts."""
        launching = (workload for workload in self.replicas.workloads if not workload.is_a_daemon)
        return {workload.identity: workload for workload in launching}

    @cached_property
    def source(self) -> Cluster:
        """The cluster itself. If it has no pools, the one neighbour that shares its install and has some."""
        lender = self.cluster.view.pool_lender
        return self._as_part(lender) if lender and not self.cluster.pools else self.cluster

    @cached_property
    def resources(self) -> dict[Launcher, Resource]:
        return {launcher: pool for pool, launcher in launchers.launchers_of(self.source).items()}

    @cached_property
    def scheduler(self) -> Scheduler:
        return Scheduler((pool for pool in self.resources if not pool.is_static), list(self.daemons.values()))

    @cached_property
    def static_nodes(self) -> Scheduler:
        """The static pools, with what the daemons take of their nodes."""
        return Scheduler(self._static.pools, list(self.daemons.values()))

    @cached_property
    def daemons(self) -> dict[WorkloadId, Pod]:
        listed = {found.identity: found for found in self.replicas.workloads if found.is_a_daemon}
        return {name: pod for name, daemon in listed.items() if (pod := self._pods.of(daemon))}

    def of(self, workload: Workload) -> WorkloadPlacement:
        if workload not in self._placed:
            self._placed[workload] = self._place(workload)
        return self._placed[workload]

    def fit_of(self, workload: Workload) -> Fit | None:
        """Where the same workload goes in this state of the cluster. None if it is not here, or has no pool."""
        same = self.counterpart(workload)
        return self.of(same).fit if same else None

    def counterpart(self, workload: Workload) -> Workload | None:
        """The same workload in this state of the cluster."""
        same = self.workloads.get(workload.identity)
        if same is None and self.running:
            return self.workloads.get(workload.identity._replace(namespace=self.running.namespace_of(workload)))
        return same

    def demands_of(self, workload: Workload) -> list[Demand]:
        """A workload's replicas, apart by the zones of their volumes. Empty if its pod is not known."""
        if (pod := self.of(workload).pod) is None:
            return []
        return [Demand(str(workload), one, count) for one, count in self._by_volumes(workload, pod)]

    def _by_volumes(self, workload: Workload, pod: Pod) -> list[tuple[Pod, int]]:
        counts: Counter[Terms] = Counter()
        for volumes, size in self.replicas.batches(workload):
            counts[zones_of(volumes)] += size
        return [(pod._replace(volume_terms=terms), count) for terms, count in counts.items()]

    @cached_property
    def meant_for_karpenter(self) -> list[tuple[WorkloadPlacement, Intent]]:
        """The running workloads that, by the evidence, no other node will take."""
        intents = ((workload, self.intent_of(workload)) for workload in self.replicas.workloads)
        return [(self.of(workload), shown) for workload, shown in intents if shown > Intent.NOT_SHOWN]

    def intent_of(self, workload: Workload) -> Intent:
        other_nodes = self.cluster.other_nodes
        if workload.is_a_daemon or workload.is_parked:
            return Intent.NOT_SHOWN
        built = self.cluster.infrastructure if other_nodes and self.cluster.settings.other_nodes is None else None
        if built and built.is_an_example_beside_it(workload.manifest):
            other_nodes = None
        is_aside = workload.manifest.bundle.kind is SourceKind.FILE and self._has_workloads_from_terraform
        other_nodes = None if is_aside and built else other_nodes
        runs_on_a_pool = self.running is not None and any(map(self.running.pool_of, self.running.pods_of(workload)))
        if other_nodes is None and not workload.selects_nodes and not runs_on_a_pool:
            return Intent.NOT_SHOWN
        pod = self.of(workload).pod
        if pod is None or self._fits_other_nodes(workload, pod) or install_in(workload.manifest):
            return Intent.NOT_SHOWN
        shown = self._pool_labels.intent_of(pod) if other_nodes is None else Intent.CERTAIN
        if is_aside and shown is Intent.LIKELY and not runs_on_a_pool:
            return Intent.NOT_SHOWN
        if self.running and runs_on_a_pool and not any(intent.may_run_on(pod, one) for one in self.running.other_nodes):
            return max(shown, Intent.CERTAIN if self.running.other_nodes else Intent.LIKELY)
        return shown

    @cached_property
    def _has_workloads_from_terraform(self) -> bool:
        """A file that Terraform does not apply then shows no more than that it lies in the same repository."""
        applied = (one for one in self.cluster.workloads if one.manifest.bundle.kind is SourceKind.TERRAFORM)
        return any(not one.is_a_daemon and one.selects_nodes and not install_in(one.manifest) for one in applied)

    def pod_without_device_tolerations(self, placement: WorkloadPlacement) -> Pod | None:
        """The pod as it is written, if it has a pool only thanks to a plugin that the cluster may lack."""
        if not placement.pod or not placement.fit or not any("/" in name for name, _ in placement.pod.requests):
            return None
        pod = self._pods.of(placement.workload, tolerates_its_devices=False)
        pod = pod and pod._replace(volume_terms=placement.pod.volume_terms)
        if pod is None or self._place_pod(placement.workload, pod).where is not Where.NO_POOL:
            return None
        return None if self._pods.is_managed_cluster else pod

    def misses(self, pod: Pod, names: set[str] | None = None) -> list[Miss]:
        """Why each pool, or each of some, has no node for a pod. The nearest pool comes first."""
        found = [
            miss_of(owner, pool, pod)
            for owner in (self.scheduler, self._static)
            for pool in owner.pools
            if not names or pool.name in names
        ]
        return sorted(filter(None, found), key=lambda miss: miss.distance)

    def explain(self, pod: Pod, former_pool: str = "") -> tuple[str, Miss | None]:
        """What is in the way of a pod that has no pool, and the pool that this is about, if it is about one."""
        if refusal := self.scheduler.refusal(pod):
            return refusal.why, None
        named = pools_named_by(pod)
        if named and named.isdisjoint(self.pool_names):
            return f"there is no pool {some_of(sorted(named), 'or')}", None
        if not (misses := self.misses(pod, named)):
            return "the cluster has no pools", None
        miss = next((miss for miss in misses if miss.pool.name == former_pool), misses[0])
        is_evident = named or miss.pool.name == former_pool or len(misses) == 1
        return f"on {miss.pool.name}{'' if is_evident else ', the nearest pool'}, {miss}", miss

    def only_pool(self, pod: Pod) -> Launcher | None:
        """The pool that can take a pod, if no other of the cluster's own can."""
        fits = self.scheduler.every_fit(pod)
        first = next(fits, None)
        if first is None or any(fit.pool is not first.pool for fit in fits):
            return None
        return None if any(self._static.every_fit(pod)) else first.pool

    def _place(self, workload: Workload) -> WorkloadPlacement:
        namespace = self.running.namespace_of(workload) if self.running else ""
        pod, spec = self._pods.of(workload, namespace=namespace), workload.pod_spec
        if pod is None:
            return WorkloadPlacement(workload, None, Where.UNKNOWN, doubt="where it may run is filled in later")
        names_a_node = pod.selects_by_field or any(term.key == labels.HOSTNAME for term in pod.required_terms)
        if spec.get("nodeName") or names_a_node:
            return WorkloadPlacement(workload, None, Where.UNKNOWN, doubt="it selects nodes by name")
        if spec.get("resourceClaims"):
            return WorkloadPlacement(workload, None, Where.UNKNOWN, doubt="it claims devices, which is not modelled")
        placed = [self._place_pod(workload, one) for one, _ in self._by_volumes(workload, pod)]
        return next((one for one in placed if one.where is Where.NO_POOL), placed[0])

    def _place_pod(self, workload: Workload, pod: Pod) -> WorkloadPlacement:
        if fit := self.scheduler.schedule(pod):
            return WorkloadPlacement(workload, pod, Where.POOL, fit)
        if fit := next(self._static.every_fit(pod), None):
            return WorkloadPlacement(workload, pod, Where.STATIC_POOL, fit)
        if self._fits_other_nodes(workload, pod):
            return WorkloadPlacement(workload, pod, Where.OTHER_NODES)
        doubt = self.doubt(pod)
        return WorkloadPlacement(workload, pod, Where.UNKNOWN if doubt else Where.NO_POOL, doubt=doubt)

    def doubt(self, pod: Pod) -> str:
        """Why a pool that is not among the cluster's own may take a pod. Empty if none may."""
        view, named = self.cluster.view, pools_named_by(pod)
        if view.may_hide_any_pool if named is None else any(map(view.may_hide, named - self.pool_names)):
            return "a pool may be in something that was not read"
        if self.cluster.of_kind("Provisioner"):
            return "a Provisioner may take it, and those are not modelled"
        if view.extent is Extent.ONE_SOURCE and (named is None or not named <= self.pool_names):
            return "another Application may deliver its pool"
        if named and not self.cluster.install and not named.isdisjoint(_BUILT_IN_NAMES - self.pool_names):
            return "it may be for a built-in pool of EKS Auto Mode"
        fit = next(self._possible.every_fit(pod), None)
        return f"it may be for the pool {fit.pool.name}, which is not among this cluster's" if fit else ""

    @cached_property
    def pool_names(self) -> set[str]:
        return {pool.name for pool in self.resources}

    def _fits_other_nodes(self, workload: Workload, pod: Pod) -> bool:
        namespace = workload.manifest.namespace
        return any(intent.may_run_on(pod, nodes, namespace) for nodes in self.cluster.other_nodes or ())

    @cached_property
    def _pool_labels(self) -> PoolLabels:
        earlier = Placements(self._previous).resources if self._previous else {}
        return PoolLabels((*self.resources, *earlier))

    @cached_property
    def _static(self) -> Scheduler:
        """Static pools launch nothing for a pod, but their nodes are there for it."""
        return Scheduler(pool for pool in self.resources if pool.is_static)

    @cached_property
    def _possible(self) -> Scheduler:
        """The pools that the cluster may have besides its own."""
        taken = self.pool_names | {pool.name for pool in self._previous.pools} if self._previous else self.pool_names
        settings = launchers.settings_of(self.cluster)
        found = [launchers.launcher_of(pool, None, settings) for pool in self._elsewhere]
        others = list(launchers.built_in_pools(self.resources))
        for group in self.cluster.view.possible_parts():
            if any(api == "karpenter.sh" and name not in taken for api, _, _, name in group.identities("NodePool")):
                others += launchers.launchers_of(self._as_part(group)).values()
        return Scheduler([*found, *(pool for pool in others if pool.name not in taken)])

    def _as_part(self, group: Group) -> Cluster:
        """Another group's objects, under this cluster's release and settings."""
        return replace(self.cluster, entries=group.entries)


_BUILT_IN_NAMES = {pool.name for pool in providers.AUTO_MODE.built_in_pools}


def pools_named_by(pod: Pod) -> set[str] | None:
    """The pools to which a pod confines itself by name. None if it does not."""
    named: set[str] = set()
    for alternative in pod.alternatives:
        terms = [term for term in (*pod.selector, *alternative) if (term.key, term.operator) == (labels.NODEPOOL, "In")]
        if not terms:
            return None
        named |= set(terms[0].values)
    return named
