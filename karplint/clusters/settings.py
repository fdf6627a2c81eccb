"""What the user says about clusters, on the command line or in a configuration."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from karplint.clusters.resource import Evidence
from karplint.clusters.saved_files import SavedCrds, SavedInstanceTypes, SavedPrices
from karplint.files.listing import Patterns
from karplint.kube import Taint
from karplint.model import Position, SourceText
from karplint.sources.argocd.registration import Registration
from karplint.sources.workspace import GivenVariables


class OtherNodes(NamedTuple):
    """Nodes that are not Karpenter's, such as those of a managed node group."""

    labels: dict[str, str]
    taints: tuple[Taint, ...]
    other_labels: tuple[str, ...] = ()
    """The nodes may have any label that starts with one of these."""
    namespace: str = ""
    """For Fargate: that of the pods which it takes."""
    at: Position | None = None
    """Where Terraform or eksctl defines them."""
    size: int | None = None
    """None if it is not known."""


class ClusterSettings(NamedTuple):
    name: str = ""
    """Empty if they hold for every cluster."""
    paths: Patterns | None = None
    destinations: tuple[str, ...] = ()
    release: Evidence | None = None
    kubernetes: int | None = None
    """The minor version."""
    deployer: str = ""
    eks_cluster: str = ""
    """Its name in AWS."""
    other_nodes: tuple[OtherNodes, ...] | None = None
    """None if the user does not say."""
    instance_types: SavedInstanceTypes | None = None
    prices: SavedPrices | None = None
    spot_share: float | None = None
    crds: SavedCrds | None = None
    zones: tuple[str, ...] = ()
    accepted_deletions: tuple[str, ...] = ()
    """The names of the objects that are meant to go."""
    labels: Mapping[str, str] = {}
    """With `annotations`: the metadata of the cluster's Secret in Argo CD."""
    annotations: Mapping[str, str] = {}
    variables: GivenVariables = GivenVariables()

    @property
    def data_files(self) -> list[SourceText]:
        saved = [one.source for one in (self.instance_types, self.prices) if one]
        return [*saved, *(self.crds.sources if self.crds else ())]

    @property
    def of_the_market(self) -> "ClusterSettings":
        """What holds for the cluster's live state too."""
        return ClusterSettings(
            instance_types=self.instance_types, prices=self.prices, spot_share=self.spot_share, zones=self.zones
        )

    def registration(self) -> Registration:
        server = next((name for name in self.destinations if "://" in name), self.name)
        guess = "" if self.labels or self.annotations else f"Argo CD is assumed to have a cluster named {self.name}."
        return Registration(
            self.name, server, self.labels, self.annotations, guess=guess, destinations=self.destinations
        )


def settings_for(name: str, strongest_first: Iterable[ClusterSettings]) -> ClusterSettings:
    holding = [settings for settings in strongest_first if settings.name in ("", name)]
    return ClusterSettings(
        name,
        release=next((settings.release for settings in holding if settings.release), None),
        kubernetes=next((settings.kubernetes for settings in holding if settings.kubernetes), None),
        deployer=next((settings.deployer for settings in holding if settings.deployer), ""),
        eks_cluster=next((settings.eks_cluster for settings in holding if settings.eks_cluster), ""),
        other_nodes=next((settings.other_nodes for settings in holding if settings.other_nodes is not None), None),
        instance_types=next((settings.instance_types for settings in holding if settings.instance_types), None),
        prices=next((settings.prices for settings in holding if settings.prices), None),
        spot_share=next((settings.spot_share for settings in holding if settings.spot_share), None),
        crds=next((settings.crds for settings in holding if settings.crds), None),
        zones=next((settings.zones for settings in holding if settings.zones), ()),
        accepted_deletions=tuple(name for settings in holding for name in settings.accepted_deletions),
    )
