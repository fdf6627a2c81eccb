"""How completely karplint sees a cluster. Whatever says that an object does not exist must ask here first."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from karplint.clusters.accounts import Accounts
from karplint.clusters.agreement import Agreement
from karplint.clusters.argocd.instances import Instances
from karplint.clusters.group import Group
from karplint.model import Doubt
from karplint.sources.index.entry import CLASS_KINDS, Entry, version_of
from karplint.sources.unread import definitions
from karplint.system import grouped
from karplint.system.cache import digest_of


class Extent(Enum):
    WHOLE = auto()
    """The input says that these objects form one cluster, and all of the input was looked at."""
    PART = auto()
    """The objects are in one cluster, which may get more from input that was not looked at."""
    ONE_SOURCE = auto()
    """The objects come from one Application, as in the plugin. Nothing shows what the others deliver."""
    FOLDER = auto()
    """The objects only share a folder, and may be examples or alternatives."""


@dataclass(frozen=True, eq=False, repr=False)
class Neighbours:
    """The groups that share one install, and so may really be one cluster."""

    groups: tuple[Group, ...] = ()

    @cached_property
    def with_pools(self) -> list[Group]:
        return [group for group in self.groups if group.has_pools]

    @cached_property
    def classes(self) -> set[tuple[str, str, str]]:
        """The group, kind and name of each."""
        return set(self.holders)

    @cached_property
    def holders(self) -> dict[tuple[str, str, str], list[Group]]:
        """The groups that have each class."""
        classes = ((identity, group) for group in self.groups for identity in group.identities(*CLASS_KINDS))
        return grouped(((api, kind, name), group) for (api, kind, _, name), group in classes)

    @cached_property
    def version(self) -> str:
        return digest_of([group.version for group in self.groups])


@dataclass(frozen=True, eq=False, repr=False)
class Surroundings:
    """What any cluster of a repository may have a part in."""

    unread_files: tuple[Doubt, ...] = ()
    inferred: Mapping[Group, str] = field(default_factory=dict)
    """The groups with pools that were only inferred from folders, each with its environment."""
    accounts: Accounts = field(default_factory=Accounts)
    argo_cd: Instances | None = None
    _parts: dict[tuple[str, bool], tuple[list[Group], str]] = field(default_factory=dict)

    def parts_for(self, environment: str, has_install: bool) -> tuple[list[Group], str]:
        """The groups that nothing shows to be for another cluster, and a version of those and the unread files."""
        if (environment, has_install) not in self._parts:
            alike = [*self._by_environment.get(environment, ()), *self._by_environment.get("", ())]
            groups = [one for one in (alike if environment else self.inferred) if not (has_install and one.has_install)]
            self._parts[environment, has_install] = groups, digest_of(self._version, [one.version for one in groups])
        return self._parts[environment, has_install]

    @cached_property
    def _by_environment(self) -> dict[str, list[Group]]:
        return grouped((environment, group) for group, environment in self.inferred.items())

    @cached_property
    def _version(self) -> str:
        sources = [(gap.may_hide_pools, gap.position.source) for gap in self.unread_files]
        return digest_of([(may_hide_pools, source.is_opaque, source.text) for may_hide_pools, source in sources])


@dataclass(frozen=True, eq=False, repr=False)
class View:
    extent: Extent = Extent.FOLDER
    own: Group = field(default_factory=lambda: Group(""))
    lender: Group | None = None
    """A neighbour whose install probably serves this cluster too."""
    neighbours: Neighbours = field(default_factory=Neighbours)
    environment: str = ""
    """The name of the folder which says that it is one cluster among several, such as prod."""
    surroundings: Surroundings = field(default_factory=Surroundings)
    agreement: Agreement | None = None
    """With neither an install nor a lender: what the nearest installs say of its release."""

    @property
    def is_one_cluster(self) -> bool:
        return self.extent is not Extent.FOLDER

    @property
    def agreed_release(self) -> str | None:
        """Empty if the nearest installs differ, and None if there are none."""
        return self.agreement and self.agreement.release

    @property
    def version(self) -> str:
        """A digest of all the input that a rule can see from this cluster. Empty if that is not known."""
        _, surroundings = self.surroundings.parts_for(self.environment, self.own.has_install)
        place = [
            self.own.name,
            self.own.is_named,
            self.extent.name,
            self.lender and self.lender.name,
            self.agreement and [self.agreement.release, version_of(self.agreement.installs)],
            self.surroundings.accounts.version,
            self.argo_cd_version,
        ]
        return self.own.version and digest_of(self.own.version, place, self.neighbours.version, surroundings)

    @property
    def argo_cd_version(self) -> str:
        """A digest of the settings and the projects of the Argo CD that delivers to the cluster."""
        return self.surroundings.argo_cd.version_for(self.own.entries) if self.surroundings.argo_cd else ""

    @cached_property
    def entries(self) -> list[Entry]:
        """The sources that the cluster's findings can point into: its own, and a borrowed install, class or pool."""
        lent = [entry for entry in self.lender.entries if _may_be_lent(entry)] if self.lender else []
        return [*self.own.entries, *lent, *(self.pool_lender.entries if self.pool_lender else ())]

    @property
    def pool_lender(self) -> Group | None:
        """If the cluster has no pools, the one neighbour that has some."""
        with_pools = self.neighbours.with_pools
        return with_pools[0] if len(with_pools) == 1 and not self.own.has_pools else None

    @cached_property
    def is_complete(self) -> bool:
        """Whether an object that was not seen can be taken not to exist."""
        return self.extent is Extent.WHOLE and not any(gap.leaves_input_unchecked for gap in self.own.gaps)

    def may_hide(self, name: str) -> bool:
        """Whether an object of this name could be in something that failed to be read."""
        return self._hides_any_pool or any(gap.may_hold(name) for gap in self.surroundings.unread_files)

    @cached_property
    def may_hide_any_pool(self) -> bool:
        return self._hides_any_pool or any(
            gap.may_hide_pools or "NodePool" in gap.position.source.searchable_text
            for gap in self.surroundings.unread_files
        )

    def possible_parts(self) -> list[Group]:
        """The other groups with pools that nothing shows to be for another cluster."""
        groups, _ = self.surroundings.parts_for(self.environment, self.own.has_install)
        return [group for group in groups if group.name != self.own.name]

    @cached_property
    def may_hide_classes(self) -> bool:
        """Whether something that was not read defines a class, whose name may be computed."""
        texts = (gap.position.source.text for gap in self.surroundings.unread_files)
        return any(found.kind != definitions.POOL for text in texts for found in definitions.in_text(text))

    @cached_property
    def _hides_any_pool(self) -> bool:
        return any(gap.may_hide_pools for gap in self.own.gaps)


def _may_be_lent(entry: Entry) -> bool:
    return entry.has_install or not entry.summary.names.keys().isdisjoint(CLASS_KINDS)
