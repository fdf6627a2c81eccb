"""What a plan says."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from karplint.change.effect import Effect
from karplint.change.objects.fate import ObjectAction
from karplint.planning.capacity import Move, TypeChange
from karplint.planning.cost import CostChange

WHOLE_SOURCE = "*"
"""As a kind and a name: all that a source which was not read holds."""
INSTALLER = "installer"
"""As the field of an edit: what installs the object changes, and not the object."""


class Action(StrEnum):
    CREATED = "created"
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    MAY_REPLACE = "may-replace"
    REPLACES_ALL = "replaces-all"
    DELETED = "deleted"
    ORPHANED = "orphaned"
    UNKNOWN = "unknown"


@dataclass
class PlannedEdit:
    object: str
    field: str
    before: Any
    after: Any
    effect: Effect
    remark: str = ""
    file: str = ""
    line: int = 0


@dataclass
class Window:
    """A part of the week in which a pool's budgets say the same. It is in minutes from Monday, 00:00 UTC."""

    start: int
    end: int
    limit: str
    """In words."""
    share: float
    """Of the pool's nodes that may go at once. Where their number is not known, a pool has 100."""


@dataclass
class PoolPlan:
    name: str
    action: Action
    causes: list[PlannedEdit] = field(default_factory=list)
    nodes: int | None = None
    """Known only from the live state."""
    nodes_replaced: int | None = None
    pace: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    instance_types: TypeChange | None = None
    """None unless they change."""
    blockers: list[str] = field(default_factory=list)
    """What keeps nodes from being replaced."""
    accepted: bool = False
    """The configuration says that its deletion is intended."""
    nodes_that_go: list[str] | None = None
    """None unless the live state settles which."""
    least_rounds: int | None = None
    """How often the budgets must let as many go as they can. None if budgets do not apply, or let none go."""
    estimated_nodes: int | None = None
    """Without the live state: how many the workloads in sight needed before the change."""
    estimated_minutes: int | None = None
    """How long the replacement takes while the budgets are at their widest."""
    is_held_up: bool = False
    """There are blockers, or the budgets never let a node go."""
    week: list[Window] = field(default_factory=list)
    """Empty unless nodes may be replaced, and the budgets are the same each week."""

    @property
    def disrupts(self) -> bool:
        return self.action in (Action.MAY_REPLACE, Action.REPLACES_ALL, Action.DELETED) and self.nodes != 0


@dataclass
class ClusterPlan:
    name: str
    karpenter_before: str | None
    karpenter_after: str | None
    pools: list[PoolPlan]
    notes: list[str] = field(default_factory=list)
    workloads: list[Move] = field(default_factory=list)
    """The workloads that get their nodes from another pool than before, or from none."""
    fleet: CostChange | None = None
    """None where no workload is in sight."""

    @property
    def is_upgraded(self) -> bool:
        """Or downgraded."""
        return len({self.karpenter_before, self.karpenter_after} - {None}) > 1


@dataclass
class FieldChange:
    """Each value is a short text. It is None where the field is absent, and "(hidden)" where it may be a secret."""

    field: str
    before: str | None
    after: str | None


@dataclass
class ObjectPlan:
    cluster: str
    application: str | None
    source: str
    """The Application, release or resource that delivers the object. Empty if nothing here does."""
    kind: str
    namespace: str
    name: str
    action: ObjectAction
    why: str
    fields: list[str] = field(default_factory=list)
    """Those that change, or that the API server refuses to change."""
    help: str = ""
    """How to remove what is left, or to win a race."""
    certain: bool = True
    """False for a race."""
    accepted: bool = False
    """The setting accept-deletion names the object."""
    modelled: bool = False
    """The object is karplint's sketch of what Karpenter's chart gives."""
    parents: list[str] = field(default_factory=list)
    """The Applications and releases that lead to the object, from the top one down to its source."""
    diff: list[FieldChange] = field(default_factory=list)
    """The first of its `fields`."""
    lost_data: str | None = None
    """Set if data is deleted with it: the size, or an empty text."""
    file: str = ""
    line: int = 0


class FileState(StrEnum):
    READ = "read"
    """The file went into something that was fully read in both states."""
    UNRELATED = "unrelated"
    UNKNOWN = "unknown"


@dataclass
class FileAccount:
    file: str
    state: FileState
    reason: str = ""
    pools: list[str] = field(default_factory=list)
    """For an unknown file: the pools that it may reach, as far as that can be told."""


@dataclass
class Plan:
    clusters: list[ClusterPlan]
    files: list[FileAccount] = field(default_factory=list)
    """Each file that differs from the base."""
    unread: list[str] = field(default_factory=list)
    objects: list[ObjectPlan] = field(default_factory=list)
    named_clusters: list[str] = field(default_factory=list)
    """Those whose names the verdict gives. The others have only the name of a folder, or need none."""
    has_a_base: bool = False
    """Without one, only pools are planned."""
    is_complete: bool = True
    """False where `plan` exits 2, as a pool or the effect of a changed file is not known."""
    verdict: str = ""
    """What the change does, worst first."""

    @property
    def pools(self) -> list[PoolPlan]:
        return [pool for cluster in self.clusters for pool in cluster.pools]

    @property
    def unknown_files(self) -> list[FileAccount]:
        return [account for account in self.files if account.state is FileState.UNKNOWN]
