"""What the user says about clusters, on the command line or in a configuration."""

from collections.abc import Iterable
from typing import NamedTuple

from karplint.inventory.resource import Evidence
from karplint.sources.reading.listing import Patterns


class ClusterSettings(NamedTuple):
    name: str = ""
    """Empty if they hold for every cluster."""
    paths: Patterns | None = None
    destinations: tuple[str, ...] = ()
    release: Evidence | None = None
    kubernetes: int | None = None
    """The minor version."""
    deployer: str = ""


def settings_for(name: str, strongest_first: Iterable[ClusterSettings]) -> ClusterSettings:
    holding = [settings for settings in strongest_first if settings.name in ("", name)]
    return ClusterSettings(
        name,
        release=next((settings.release for settings in holding if settings.release), None),
        kubernetes=next((settings.kubernetes for settings in holding if settings.kubernetes), None),
        deployer=next((settings.deployer for settings in holding if settings.deployer), ""),
    )
