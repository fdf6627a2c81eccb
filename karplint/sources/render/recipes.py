"""What to render. Argo CD, Flux and the plugin each turn their own settings into one of these."""

from typing import NamedTuple

from karplint.kube.objects import KeyPath, Object
from karplint.sources.manifest import Manifest
from karplint.sources.reading.source_text import Address, Position
from karplint.sources.render.helm_values import ChartSettings


class Files(NamedTuple):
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


class Host(NamedTuple):
    """The part of an Application or a Flux Kustomization that adds edits of its own to an overlay."""

    manifest: Manifest
    path: KeyPath


class Overlay(NamedTuple):
    """One kustomization's folder; or several folders and files, under a kustomization made of `edits`."""

    targets: list[str]
    edits: Object | None = None
    host: Host | None = None


Recipe = Files | LocalChart | RemoteChart | Overlay
