"""One state of one cluster: its objects, as its release of Karpenter will see them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from karplint.clusters.group import Group
from karplint.clusters.infrastructure import Infrastructure
from karplint.clusters.pods.workloads import Workload, workloads_in
from karplint.clusters.resource import Evidence, Resource, Setting
from karplint.clusters.saved_files import KIND as CRD_KIND
from karplint.clusters.settings import ClusterSettings, OtherNodes
from karplint.clusters.supplied import Crds, installed_releases
from karplint.clusters.view import Extent, View
from karplint.karpenter import Release, feature_gates, providers, releases
from karplint.karpenter.providers import Provider
from karplint.kube import is_placeholder, label
from karplint.model import Bundle, Manifest, Reach, SourceKind
from karplint.sources.deployers import ARGOCD, deployer_of
from karplint.sources.deployers.deployer import Deployer
from karplint.sources.index.entry import KARPENTER_GROUPS
from karplint.sources.installs import Install
from karplint.system import grouped

# Comparing every copy of an object with the first would take quadratic time in a folder of examples.
_MOST_COPIES_COMPARED = 20

_BORROWED = "The nearest install of Karpenter is assumed to serve this cluster too."
_STATED_FOR_ALL = "The karpenter-version at the top of the configuration is assumed to be that of {} too."

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False, repr=False)
class Cluster(Group):
    view: View = field(default_factory=View)
    settings: ClusterSettings = field(default_factory=ClusterSettings)
    running: "Cluster | None" = None
    """The live export, for its controller and its CRDs."""
    nearest: "Cluster | None" = None
    """The next state of the same cluster. If this state has no install, it takes the release of that one."""
    is_past: bool = False
    """True for an earlier state, whose objects the cluster has already accepted."""
    _derived: dict[object, Any] = field(default_factory=dict, init=False)

    @property
    def running_install(self) -> Install | None:
        return self.running.install if self.running else None

    @cached_property
    def install(self) -> Install | None:
        """The one that tells the release: the cluster's own, a neighbour's, or the one that is running."""
        if self.installs:
            return self.own_install
        borrowed = self.view.lender.own_install if self.view.lender else None
        return self.own_install or borrowed or self.running_install

    @cached_property
    def evidence(self) -> Evidence | None:
        """The AWS provider's version, and where it was found. `evidence_for` answers for any provider."""
        stated = self.settings.release
        found = self._evidence
        return None if found and found is stated and found.release < releases.OLDEST else found

    @property
    def shown_evidence(self) -> Evidence | None:
        """For a heading: that of the install, or else of any pool."""
        return self.evidence or next((pool.evidence for pool in self.pools if pool.evidence), None)

    def evidence_for(self, provider: Provider) -> Evidence | None:
        if provider.is_aws:
            return self.evidence
        if not provider.is_known:
            # Only the user can name a release.
            return self.evidence if self.evidence and isinstance(self.evidence.source, str) else None
        if provider.name not in self._derived:
            self._derived[provider.name] = self._find_evidence(provider) if provider.releases else None
        return self._derived[provider.name]

    def _find_evidence(self, provider: Provider) -> Evidence | None:
        stated, installed = self.settings.release, dict(installed_releases(self, provider))
        is_a_release_of_it = stated and (stated.release in provider.releases or stated.release > provider.newest)
        if stated and is_a_release_of_it and not (stated.is_for_all_clusters and installed):
            return (
                stated._replace(guess=_STATED_FOR_ALL.format(provider.name)) if stated.is_for_all_clusters else stated
            )
        if len(installed) == 1 and min(installed) >= provider.releases[0]:
            return Evidence(*installed.popitem())
        if self.nearest:
            return self.nearest.evidence_for(provider)
        return self.running.evidence_for(provider) if self.running and not installed else None

    @cached_property
    def _evidence(self) -> Evidence | None:
        install, agreement = self.install, self.view.agreement
        if not install and agreement and agreement.release and self._has_objects_for_aws:
            install = agreement.install_for(self)
        if self.nearest and not install:
            later = self.nearest.evidence
            return later if later and later.is_from_the_flag else self.settings.release or later
        if self.settings.release or not install or not install.release:
            return self.settings.release
        is_own = install in (self.own_install, self.running_install)
        return Evidence(install.release, install, guess="" if is_own else _BORROWED)

    @property
    def _has_objects_for_aws(self) -> bool:
        ours = (manifest for manifest in self.manifests if manifest.group in KARPENTER_GROUPS)
        return any(Resource(manifest, Setting()).provider.is_aws for manifest in ours)

    @cached_property
    def release(self) -> Release:
        """Without evidence, the newest that serves all of the cluster's objects."""
        if self.evidence:
            return self.evidence.release
        return min((resource.release for resource in self.resources_with_facts), default=releases.NEWEST)

    @cached_property
    def infrastructure(self) -> Infrastructure | None:
        """What the repository creates for it in AWS."""
        view = self.view
        install = self.installs[0] if len(self.installs) == 1 else None if self.installs else self.install
        return view.surroundings.accounts.infrastructure_of(
            self, install, view.lender, view.environment, self.settings.eks_cluster
        )

    @property
    def kubernetes(self) -> int | None:
        """The minor version: as the user says, or else as the cluster is built."""
        return self.settings.kubernetes or (self.infrastructure.kubernetes if self.infrastructure else None)

    @property
    def other_nodes(self) -> tuple[OtherNodes, ...] | None:
        """None if neither the user nor what builds the cluster says."""
        built = self.infrastructure if self.settings.other_nodes is None else None
        return built.other_nodes if built else self.settings.other_nodes

    @property
    def detects_drift(self) -> bool:
        gates = self.install.env.get(feature_gates.VARIABLE, "") if self.install else ""
        is_on = feature_gates.is_on(gates, "Drift", self.release not in releases.DRIFT_OFF_BY_DEFAULT) is not False
        return is_on or not self.evidence or self.release not in releases.HAS_DRIFT_GATE

    @cached_property
    def resources(self) -> list[Resource]:
        """Karpenter's own objects."""
        return [self._resource(manifest) for manifest in self.manifests if manifest.group in KARPENTER_GROUPS]

    @cached_property
    def other_classes(self) -> list[Resource]:
        """The classes of the other providers."""
        kinds = (kind for kind in self._by_kind if kind.endswith("NodeClass"))
        others = (one for one in self.of_kind(*kinds) if one.group not in KARPENTER_GROUPS)
        named = {pool.class_kind for pool in self.pools}
        is_a_class = (*providers.BY_CLASS_KIND, *named).__contains__
        return [self._resource(one) for one in others if is_a_class((one.group, one.kind)) or "karpenter" in one.group]

    @property
    def every_resource(self) -> list[Resource]:
        return [*self.resources, *self.other_classes]

    @property
    def every_class(self) -> list[Resource]:
        return [*self.classes, *self.other_classes]

    def _resource(self, manifest: Manifest) -> Resource:
        resource = Resource(manifest, self._setting)
        if self.is_past and not resource.has_schema:
            return Resource(manifest, Setting(default_provider=self._setting.default_provider))
        return resource

    @cached_property
    def _setting(self) -> Setting:
        # A v1beta1 pool may name no kind of class. It then belongs to the provider whose classes are here.
        used = (provider for provider in providers.PROVIDERS if self.names_of(*provider.class_kind))
        return Setting(self.evidence_for, next(used, providers.AWS), self._crds)

    @cached_property
    def _crds(self) -> Crds:
        if self.nearest and not self.of_kind(CRD_KIND):
            return self.nearest._crds
        # The CRDs that are running are those of the release that is running.
        running, named = self.running, self.settings.crds or (self.nearest and self.nearest.settings.crds)
        is_upgraded = (
            self.own_install and self.running_install and self.own_install.release != self.running_install.release
        )
        return Crds(named or None, self, running.of_kind(CRD_KIND) if running and not is_upgraded else ())

    @cached_property
    def resources_with_facts(self) -> list[Resource]:
        """AWS's objects. Only these are converted, and drift as modelled."""
        return [resource for resource in self.resources if resource.provider.is_aws]

    @cached_property
    def pools(self) -> list[Resource]:
        return [resource for resource in self.resources if resource.kind == "NodePool"]

    @cached_property
    def classes(self) -> list[Resource]:
        return [resource for resource in self.resources if resource.kind == resource.provider.class_kind.kind]

    def find(self, kind: str, name: str, near: Manifest) -> Resource | None:
        """The object of this name in the same source as `near`, or else the only one there is."""
        copies = self._by_name.get((kind, name, near.bundle.label)) or self._by_name.get((kind, name, ""), [])
        agree = all(copy.manifest.obj == copies[0].manifest.obj for copy in copies[1:_MOST_COPIES_COMPARED])
        return copies[0] if copies and agree else None

    def counterpart(self, resource: Resource) -> Resource | None:
        """The same object as `resource`, which is in another state."""
        return self.find(resource.kind, resource.name, resource.manifest)

    def has(self, kind: str, name: str) -> bool:
        return (kind, name, "") in self._by_name

    def class_of(self, pool: Resource) -> Resource | None:
        """Only one that is modelled."""
        return self.any_class_of(pool) if pool.provider.has_modelled_class else None

    def any_class_of(self, pool: Resource) -> Resource | None:
        return self.find(pool.provider.class_kind.kind, pool.class_name, pool.manifest)

    def likely_class_of(self, pool: Resource) -> Resource | None:
        """The pool's class in its own cluster, or else in the only neighbour that has a class of that name."""
        group, kind = pool.provider.class_kind
        if own := self.any_class_of(pool):
            return own
        has_its_own = pool.class_name in self.names_of(group, kind)
        holders = [self] if has_its_own else self.view.neighbours.holders.get((group, kind, pool.class_name), [])
        copies = holders[0].by_identity.get((group, kind, "", pool.class_name), []) if len(holders) == 1 else []
        if not copies or any(copy.obj != copies[0].obj for copy in copies[1:_MOST_COPIES_COMPARED]):
            return None
        return self._derived.setdefault(copies[0], Resource(copies[0], self._setting))

    @cached_property
    def pools_by_class(self) -> dict[Resource | None, list[Resource]]:
        """The pools of a provider whose classes are modelled. Under None, those whose class was not found."""
        return grouped((self.class_of(pool), pool) for pool in self.resources_with_facts if pool.kind == "NodePool")

    @cached_property
    def workloads(self) -> list[Workload]:
        return workloads_in(self)

    def derived(self, work: "Callable[[Cluster], _Result]") -> _Result:
        """The result of `work` on this cluster, which is worked out only once."""
        if work not in self._derived:
            self._derived[work] = work(self)
        return self._derived[work]

    def place_of(self, bundle: Bundle) -> Hashable:
        """Equal for two sources only if they are shown to go to one cluster."""
        if is_placeholder(bundle.destination) or (bundle.selected_as and bundle.is_in_doubt(Reach.CHOICE)):
            return bundle
        # What in-cluster means depends on the Argo CD that gets the top of the tree.
        return None if self.is_named or self.view.extent is Extent.ONE_SOURCE else bundle.lineage()[0]

    def is_under_argocd(self, manifest: Manifest) -> bool:
        if self.settings.deployer:
            return self.settings.deployer == SourceKind.ARGOCD
        if (deployer := deployer_of(manifest.bundle)).name:
            return deployer is ARGOCD
        is_labelled = any(label(manifest.obj, f"{tool}.toolkit.fluxcd.io/name") for tool in ("kustomize", "helm"))
        return not is_labelled and (ARGOCD in self.deployers or not self.deployers)

    @cached_property
    def deployers(self) -> set[Deployer]:
        """The programs that are shown to apply any of the cluster's objects."""
        return {entry.deployer for entry in self.entries if entry.deployer.name}

    @cached_property
    def _by_name(self) -> dict[tuple[str, str, str], list[Resource]]:
        """By kind, name and bundle, and by kind and name alone."""
        places = ((one, bundle) for one in self.every_resource for bundle in ("", one.manifest.bundle.label))
        return grouped(((resource.kind, resource.name, bundle), resource) for resource, bundle in places)
