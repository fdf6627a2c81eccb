"""The objects that meet in one cluster, and look-ups among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from karplint.inventory.installs import Install, install_in, labelled_release
from karplint.inventory.resource import Evidence, Resource
from karplint.karpenter import charts, providers, releases
from karplint.karpenter.releases import Release
from karplint.kube.metadata import label
from karplint.kube.names import WEBHOOK_CONFIGURATIONS
from karplint.sources import definitions
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Bundle, Identity, Manifest

KARPENTER_GROUPS = ("karpenter.sh", "karpenter.k8s.aws")


@dataclass(eq=False)
class Cluster:
    name: str
    bundles: list[Bundle] = field(default_factory=list)
    settled: bool = False
    """The input says that these objects belong together; otherwise they only share a folder."""
    is_named: bool = False
    """Its name comes from the configuration or from a destination, not from a folder."""
    pinned: Evidence | None = None
    kubernetes: int | None = None
    """The minor version."""
    deployer: str = ""
    lender: "Cluster | None" = None
    """A neighbour whose install probably serves this one too."""
    borrowers: list["Cluster"] = field(default_factory=list)
    damaged: list[Gap] = field(default_factory=list)
    """Files that could not be read, which may belong to any cluster."""
    before: "Cluster | None" = None
    live: "Cluster | None" = None
    unstaged: set[tuple[str, str]] = field(default_factory=set)
    """Kinds and names in the files that a staged change edits or deletes, as HEAD has them."""
    moved_out: set[Manifest] = field(default_factory=set)
    """Objects of the state before that are now in another group of folders."""
    is_past: bool = False

    def adopt(self, manifests: list[Manifest]) -> None:
        self.bundles = [*self.bundles, Bundle("file", "moved", "", manifests=manifests)]
        self._forget()

    def make_past(self) -> None:
        """What it held did run, so an object that its supposed release does not serve ran on another."""
        self.is_past = True
        self._forget()

    def _forget(self) -> None:
        for name, member in vars(Cluster).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    @cached_property
    def manifests(self) -> list[Manifest]:
        return [manifest for bundle in self.bundles for manifest in bundle.manifests]

    def of_kind(self, *kinds: str) -> list[Manifest]:
        return [manifest for kind in kinds for manifest in self._by_kind.get(kind, ())]

    @cached_property
    def by_identity(self) -> dict[Identity, list[Manifest]]:
        found: dict[Identity, list[Manifest]] = {}
        for manifest in self.manifests:
            found.setdefault(manifest.identity, []).append(manifest)
        return found

    @cached_property
    def installs(self) -> list[Install]:
        return list(filter(None, map(install_in, self.of_kind("Deployment"))))

    @cached_property
    def webhooks(self) -> list[Manifest]:
        """Karpenter's own admission webhook configurations."""
        return [each for each in self.of_kind(*WEBHOOK_CONFIGURATIONS) if each.name in charts.WEBHOOKS]

    @cached_property
    def install(self) -> Install | None:
        """The one that tells the release: the cluster's own, a neighbour's, or the one that is running."""
        known = [install for install in self.installs if install.release]
        if self.installs:
            return known[0] if len({install.release for install in known}) == 1 else None
        for manifest in self.webhooks:
            if labelled := labelled_release(manifest):
                return Install(manifest, *labelled, {})
        return next((other.install for other in (self.lender, self.live) if other and other.install), None)

    @cached_property
    def evidence(self) -> Evidence | None:
        install = self.install
        return self.pinned or (Evidence(install.release, install) if install and install.release else None)

    @cached_property
    def release(self) -> Release:
        """Without evidence, the newest that serves all of the cluster's objects."""
        assumed = min((resource.release for resource in self.resources if resource.is_aws), default=releases.NEWEST)
        return self.evidence.release if self.evidence else assumed

    @property
    def detects_drift(self) -> bool:
        gate = re.search(r"\bDrift=(true|false)", self.install.env.get("FEATURE_GATES", "")) if self.install else None
        is_on = gate[1] == "true" if gate else self.release not in releases.DRIFT_OFF_BY_DEFAULT
        return is_on or not self.evidence or self.release not in releases.HAS_DRIFT_GATE

    @property
    def previous(self) -> "Cluster | None":
        return self.before or self.live

    @cached_property
    def resources(self) -> list[Resource]:
        in_sight = [
            known for known in providers.CLASS_KINDS if any(each.group == known[0] for each in self.of_kind(known[1]))
        ]
        default_class = in_sight[0] if in_sight else providers.AWS
        found = [
            Resource(each, self.evidence, default_class) for each in self.manifests if each.group in KARPENTER_GROUPS
        ]
        return [
            Resource(each.manifest, None, default_class) if self.is_past and not each.is_modelled else each
            for each in found
        ]

    @cached_property
    def pools(self) -> list[Resource]:
        return [resource for resource in self.resources if resource.kind == "NodePool"]

    @cached_property
    def classes(self) -> list[Resource]:
        return [resource for resource in self.resources if resource.kind == "EC2NodeClass"]

    def find(self, kind: str, name: str, near: Manifest) -> Resource | None:
        """Among objects of one name, the one in the same file as `near`, or else the only one there is."""
        candidates = self._by_name.get((kind, name, near.bundle.label)) or self._by_name.get((kind, name, ""), [])
        unanimous = all(each.manifest.obj == candidates[0].manifest.obj for each in candidates[1:20])
        return candidates[0] if candidates and unanimous else None

    def running(self, resource: Resource) -> Resource | None:
        """The same object in the live export, if there is one."""
        return self.live.find(resource.kind, resource.name, resource.manifest) if self.live else None

    def names_of(self, group: str, kind: str) -> set[str]:
        if (group, kind) not in self._names:
            self._names[group, kind] = {each.name for each in self.of_kind(kind) if each.group == group}
        return self._names[group, kind]

    def has(self, kind: str, name: str) -> bool:
        return (kind, name, "") in self._by_name

    def class_of(self, pool: Resource) -> Resource | None:
        return self.find("EC2NodeClass", pool.class_name, pool.manifest) if pool.is_aws else None

    @cached_property
    def pools_by_class(self) -> dict[Resource | None, list[Resource]]:
        """The AWS pools; under None, those whose class is not in sight."""
        found: dict[Resource | None, list[Resource]] = {}
        for pool in self.pools:
            if pool.is_aws:
                found.setdefault(self.class_of(pool), []).append(pool)
        return found

    @cached_property
    def gaps(self) -> list[Gap]:
        return [gap for bundle in self.bundles for gap in bundle.gaps]

    def neighbours(self) -> Iterator["Cluster"]:
        """Those that may really be this same cluster."""
        lender = self.lender or self
        return (other for other in (lender, *lender.borrowers) if other is not self)

    def may_hide(self, name: str) -> bool:
        """Whether an object of this name could be in something that failed to be read."""
        failed = any(gap.may_hide_pools for gap in self.gaps)
        return failed or any(gap.may_hold(name) for gap in self.damaged)

    @cached_property
    def may_hide_classes(self) -> bool:
        """Whether something that was not read defines a class, whose name may be computed."""
        found = (definitions.in_text(gap.position.source.text) for gap in self.damaged)
        return any(definition.kind != definitions.POOL for listed in found for definition in listed)

    def is_under_argocd(self, manifest: Manifest) -> bool:
        if self.deployer:
            return self.deployer == "argocd"
        if manifest.bundle.kind in ("argocd", "flux"):
            return manifest.bundle.kind == "argocd"
        is_labelled = any(label(manifest.obj, f"{tool}.toolkit.fluxcd.io/name") for tool in ("kustomize", "helm"))
        return not is_labelled and ("argocd" in self._bundle_kinds or "flux" not in self._bundle_kinds)

    @cached_property
    def _bundle_kinds(self) -> set[str]:
        return {bundle.kind for bundle in self.bundles}

    @cached_property
    def _by_kind(self) -> dict[str, list[Manifest]]:
        found: dict[str, list[Manifest]] = {}
        for manifest in self.manifests:
            found.setdefault(manifest.kind, []).append(manifest)
        return found

    @cached_property
    def _by_name(self) -> dict[tuple[str, str, str], list[Resource]]:
        """By kind, name and bundle, and by kind and name alone."""
        found: dict[tuple[str, str, str], list[Resource]] = {}
        for resource in self.resources:
            for bundle in ("", resource.manifest.bundle.label):
                found.setdefault((resource.kind, resource.name, bundle), []).append(resource)
        return found

    @cached_property
    def _names(self) -> dict[tuple[str, str], set[str]]:
        return {}
