"""A bundle as the index knows it: by a small summary, with its objects loaded only when they are asked for."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from karplint.karpenter import charts, providers
from karplint.kube import names
from karplint.model import Bundle, Cause, Hidden, Identity, Manifest, Reach, SourceKind
from karplint.model.account import Account
from karplint.sources.argocd.registration import is_a_cluster_secret
from karplint.sources.argocd.settings import configures_argo_cd
from karplint.sources.context import REFERENCED_KINDS
from karplint.sources.deployers import BY_KIND
from karplint.sources.deployers.deployer import Deployer
from karplint.sources.installs import install_in
from karplint.sources.render.tools import CHART_FILE
from karplint.sources.unread import definitions
from karplint.system.cache import digest_of

KARPENTER_GROUPS = ("karpenter.sh", "karpenter.k8s.aws")
DEPLOYER_KINDS = ("Application", "ApplicationSet", "HelmRelease", "Kustomization")
CLASS_KINDS = tuple(dict.fromkeys(kind for _, kind in providers.BY_CLASS_KIND))
_NAMED_KINDS = {"NodePool", "NodeClaim", *CLASS_KINDS, *DEPLOYER_KINDS, *REFERENCED_KINDS, "ClusterConfig"}
CLUSTER_SECRETS = "cluster Secrets"
"""In `Names`, it stands like a kind for the objects that register a cluster with Argo CD."""
BUILT_CLUSTERS, SERVED_CLUSTERS = "built clusters", "served clusters"
"""Keys of `Names` for the EKS clusters that an account creates, and for those that it adds to."""

Names = dict[str, list[list[str]]]
"""By kind: the group, namespace and name of each object that grouping, matching or a deployer looks for."""


def names_in(manifests: Iterable[Manifest]) -> Names:
    found: Names = {}
    for manifest in manifests:
        if _is_looked_for(manifest):
            found.setdefault(manifest.kind, []).append([manifest.group, manifest.namespace, manifest.name])
        if is_a_cluster_secret(manifest):
            found[CLUSTER_SECRETS] = []
    return found


def _clusters_in(account: Account) -> Names:
    built, served = [cluster.name for cluster in account.clusters], sorted(account.served)
    return {BUILT_CLUSTERS: [["", "", name] for name in built], SERVED_CLUSTERS: [["", "", name] for name in served]}


def releases_in(manifests: Iterable[Manifest]) -> list[str]:
    return [str(install.release or "") for install in map(install_in, manifests) if install]


def _is_looked_for(manifest: Manifest) -> bool:
    if manifest.kind in names.WEBHOOK_CONFIGURATIONS:
        return manifest.name in charts.WEBHOOKS
    if manifest.kind == "CustomResourceDefinition":
        return manifest.name in charts.CRDS and not manifest.origin.is_in_crds_folder
    if manifest.kind == "Deployment":
        return install_in(manifest) is not None
    return (manifest.kind in _NAMED_KINDS or manifest.group in KARPENTER_GROUPS) and not manifest.origin.is_generated


class Summary(NamedTuple):
    """The cache keeps these, so they hold names and paths, and no other value of any object."""

    kind: str
    home: str
    names: Names
    destination: str = ""
    consumed: Sequence[str] = ()
    pool_files: Sequence[str] = ()
    """The files that a pool was rendered from, or whose failure to render has a gap."""
    class_files: Sequence[str] = ()
    feeding: Sequence[str] = ()
    """The inputs of a failed build that concerns Karpenter."""
    may_hide_pools: bool = False
    other_inputs: Sequence[str] = ()
    """Files that shape its objects, although another source read them."""
    is_guessed: bool = False
    selected_as: str = ""
    variant: str = ""
    releases: Sequence[str] = ()
    """The release of each install of Karpenter, or an empty text if the install does not show one."""
    is_switched_on: bool = False
    written_destination: str = ""
    """As its deployer names the cluster, if that is not the cluster's usual name."""
    configures_argo_cd: bool = False

    @staticmethod
    def of(bundle: Bundle, read: Collection[str] = ()) -> "Summary":
        failed = {gap.position.source.path for gap in bundle.gaps if gap.rule_id == Cause.UNREAD_POOL.rule_id}
        for gap in bundle.gaps:
            failed.update(gap.inputs if gap.has_lost_its_objects else ())
            failed.update(
                [os.path.join(bundle.home, CHART_FILE)]
                if gap.cause is Cause.SUBSTITUTE and gap.hidden is Hidden.POOLS
                else ()
            )

        def rendering(*kinds: str) -> list[str]:
            origins = {found.origin for found in bundle.manifests if found.origin.is_templated and found.kind in kinds}
            return sorted(failed.union(bundle.understood, *(origin.inputs() for origin in origins)))

        failures = [gap for gap in bundle.gaps if gap.is_failure_to_read and not gap.is_aside]
        inputs = {path for origin in {found.origin for found in bundle.manifests} for path in origin.inputs()}
        without_a_version = [gap.what for gap in bundle.gaps if gap.cause is Cause.UNKNOWN_CHART_VERSION]
        return Summary(
            bundle.kind,
            bundle.home,
            _clusters_in(bundle.account) if bundle.account else names_in(bundle.manifests),
            bundle.destination,
            sorted(bundle.consumed),
            rendering(definitions.POOL),
            rendering(*definitions.CLASS_KINDS),
            sorted({path for gap in failures for path in gap.inputs}),
            any(gap.may_hide_pools for gap in bundle.gaps),
            sorted(inputs.union(*(gap.inputs for gap in bundle.gaps)).difference(read)),
            bundle.is_in_doubt(Reach.CHOICE),
            bundle.selected_as,
            bundle.variant,
            [*releases_in(bundle.manifests), *([""] if "karpenter" in without_a_version else [])],
            bundle.has_a_doubt(Cause.SWITCHED_ON),
            configures_argo_cd=configures_argo_cd(bundle),
        )


@dataclass(eq=False, slots=True)
class Entry:
    summary: Summary
    load: Callable[[], Bundle]
    parent: "Entry | None" = None
    version: str = ""
    """A digest of all that its source read. Empty if that is not known, as for a pipe."""
    read: Collection[str] = ()
    """The files that its source read, or looked for."""
    loaded: Bundle | None = None
    reads_the_clock: bool = False

    @staticmethod
    def of(bundle: Bundle, version: str = "") -> "Entry":
        return Entry(Summary.of(bundle), lambda: bundle, None, version, (bundle.home,), bundle)

    @property
    def bundle(self) -> Bundle:
        self.loaded = self.loaded or self.load()
        return self.loaded

    @property
    def home(self) -> str:
        return self.summary.home

    @property
    def is_a_file(self) -> bool:
        return self.summary.kind == SourceKind.FILE

    @property
    def deployer(self) -> Deployer:
        return BY_KIND[self.summary.kind]

    @property
    def has_install(self) -> bool:
        return "Deployment" in self.summary.names

    def lineage(self) -> list["Entry"]:
        """From the top-level entry down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def identities(self, *kinds: str) -> list[Identity]:
        """The objects that `Names` lists. The only Deployments there are Karpenter's controllers."""
        listed = self.summary.names
        return [(group, kind, namespace, name) for kind in kinds for group, namespace, name in listed.get(kind, ())]


def version_of(entries: Iterable[Entry]) -> str:
    """A digest of these entries and of those that deliver them. Empty if one has no version."""
    versions = [step.version for entry in entries for step in entry.lineage()]
    return digest_of(versions) if all(versions) else ""
