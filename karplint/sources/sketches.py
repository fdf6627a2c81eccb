"""What is known of one of Karpenter's own charts, whose objects karplint sketches without a download."""

from typing import NamedTuple

from karplint.karpenter import Release
from karplint.kube import KeyPath
from karplint.model import Manifest, Origin

CHART_VERSION: KeyPath = ("chart", "version")
"""In a sketched object, this path leads to the version of its chart."""


CHART_ADDRESS: KeyPath = ("chart", "address")


class SketchedChart(NamedTuple):
    name: str
    release: Release
    tag: str
    """The exact version that is asked of an OCI registry. Empty for a range, or another kind of repository."""
    address: str
    """What is pulled, less its version."""
    ignores_its_name: bool
    """The deployer is given a name beside that address, and does not add it."""
    is_a_dependency: bool


class Sketch(Origin):
    is_sketch = True
    sketched_chart: SketchedChart


def sketched_chart_of(manifest: Manifest) -> SketchedChart | None:
    return manifest.origin.sketched_chart if isinstance(manifest.origin, Sketch) else None
