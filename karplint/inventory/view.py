"""How completely karplint sees a cluster. Whatever says that an object does not exist must ask here first."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from karplint.errors import NeedsMoreContext
from karplint.inventory.group import Group
from karplint.sources.gaps import Gap
from karplint.sources.unread import definitions


class Extent(Enum):
    WHOLE = auto()
    """The input says that these objects form one cluster, and all of the input was looked at."""
    PART = auto()
    """They are in one cluster, which may get more from input that was not looked at."""
    ONE_SOURCE = auto()
    """They come from one Application, as in the plugin. Nothing shows what the others deliver."""
    FOLDER = auto()
    """They only share a folder, and may be examples or alternatives."""


@dataclass(frozen=True, eq=False, repr=False)
class View:
    extent: Extent = Extent.FOLDER
    gaps: tuple[Gap, ...] = ()
    """Those of the cluster's own sources."""
    unread_files: tuple[Gap, ...] = ()
    """Files that could not be read, which may belong to any cluster."""
    lender: Group | None = None
    """A neighbour whose install probably serves this cluster too."""
    neighbours: tuple[Group, ...] = ()
    """The groups that share one install, and so may really be one cluster."""
    environment: str = ""
    """The name of the folder which says that it is one cluster among several, such as prod."""
    inferred: tuple[tuple[Group, str], ...] = ()
    """All groups with pools that were only inferred from folders, each with its environment."""
    sees_other_clusters: bool = True
    """False while they are put off. `unread_files` and `inferred` are then incomplete."""

    @property
    def is_one_cluster(self) -> bool:
        return self.extent is not Extent.FOLDER

    @cached_property
    def is_complete(self) -> bool:
        """Whether an object that was not seen can be taken not to exist."""
        return self.extent is Extent.WHOLE and not any(gap.reason.leaves_input_unchecked for gap in self.gaps)

    def may_hide(self, name: str) -> bool:
        """Whether an object of this name could be in something that failed to be read."""
        self._look_outside()
        return self._hides_any_pool or any(gap.may_hold(name) for gap in self.unread_files)

    @cached_property
    def may_hide_any_pool(self) -> bool:
        self._look_outside()
        unread = (gap for gap in self.unread_files if gap.position.source.error)
        is_in_a_file = any(gap.may_hide_pools for gap in self.unread_files)
        return (
            self._hides_any_pool
            or is_in_a_file
            or any("NodePool" in gap.position.source.searchable_text for gap in unread)
        )

    def possible_parts(self, own: Group) -> list[Group]:
        """The other groups with pools that nothing shows to be for another cluster."""
        self._look_outside()
        return [
            group
            for group, environment in self.inferred
            if group.name != own.name
            and not (group.installs and own.installs)
            and (environment == self.environment or not environment or not self.environment)
        ]

    def is_next_door(self, group: str, kind: str, name: str) -> bool:
        return any(name in neighbour.names_of(group, kind) for neighbour in self.neighbours)

    @cached_property
    def may_hide_classes(self) -> bool:
        """Whether something that was not read defines a class, whose name may be computed."""
        self._look_outside()
        texts = (gap.position.source.text for gap in self.unread_files)
        return any(found.kind != definitions.POOL for text in texts for found in definitions.in_text(text))

    @cached_property
    def _hides_any_pool(self) -> bool:
        return any(gap.may_hide_pools for gap in self.gaps)

    def _look_outside(self) -> None:
        if not self.sees_other_clusters:
            raise NeedsMoreContext
