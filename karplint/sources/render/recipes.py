"""What to render. Argo CD, Flux and the plugin each turn their own settings into one of these."""

from typing import Any, NamedTuple

from karplint.kube import KeyPath, Object
from karplint.model import Address, Manifest, Position
from karplint.sources.render.helm_values import ChartSettings


class PlainFiles(NamedTuple):
    """Manifests that are applied as they are written."""

    paths: list[str]


class LocalChart(NamedTuple):
    folder: str
    settings: ChartSettings


class RemoteChart(NamedTuple):
    repository: str
    name: str
    version: str
    declared_at: Position
    version_address: Address | None
    """Where `--fix` may change the version."""
    settings: ChartSettings
    address_at: Position | None = None
    whole_address: str = ""
    """Set if the deployer pulls this, and does not add the name to the repository."""
    is_a_range: bool = False
    """The version is looked up among the tags, even if it is exact."""

    @property
    def address(self) -> str:
        return self.whole_address or f"{self.repository.rstrip('/')}/{self.name}"


class Host(NamedTuple):
    """The part of an Application or a Flux Kustomization that adds edits of its own to an overlay."""

    manifest: Manifest
    path: KeyPath


class Edits(NamedTuple):
    """What a deployer changes in a kustomization before the build. Where there is none, it makes one."""

    replaced: Object
    appended: dict[str, list[Any]]
    """Added to the lists of these names."""
    host: Host


class Overlay(NamedTuple):
    folder: str
    edits: Edits | None = None
    kubernetes_version: str = ""
    """With `api_versions`: for the overlay's helmCharts."""
    api_versions: tuple[str, ...] = ()


Recipe = PlainFiles | LocalChart | RemoteChart | Overlay
