"""What happens to one object, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from karplint.kube import KeyPath
from karplint.kube.updates import changed_paths
from karplint.model import Bundle, Manifest
from karplint.sources.argocd.release import ASSUMED, Version
from karplint.sources.deployers.deployer import Loss


class ObjectAction(StrEnum):
    """From the gravest down."""

    DELETED = "deleted"
    RECREATED = "recreated"
    NOT_APPLIED = "not-applied"
    LEFT = "left"
    UNKNOWN = "unknown"
    UPDATED = "updated"
    CREATED = "created"
    UNCHANGED = "unchanged"


class Reason(Enum):
    """For rules, which read no message."""

    AS_WRITTEN = auto()
    APPLICATION_DELETED = auto()
    CONTAINER_DELETED = auto()
    """The object's Namespace or CRD is deleted."""
    NO_FINALIZER = auto()
    NOTHING_TO_SYNC = auto()
    """The Application stays, and its folder is gone or empty."""
    IMMUTABLE = auto()
    SYNC_FAILS = auto()


@dataclass(frozen=True, eq=False)
class Fate:
    action: ObjectAction
    old: Manifest | None
    new: Manifest | None = None
    why: str = ""
    help: str = ""
    """How to keep an object that is lost, or to remove one that is left."""
    reason: Reason = Reason.AS_WRITTEN
    fields: Sequence[KeyPath] = ()
    """Those that change, or that the API server refuses to change."""
    is_certain: bool = True
    """False for a race."""
    may_return: bool = False
    """The object is deleted for certain, and a sync that creates its Namespace may make it again."""
    is_shown: bool = True
    """False where the fate rests on a placeholder."""
    culprit: "Fate | None" = None
    """That of the Application, Namespace or CRD that decides this one."""
    once_synced: "Fate | None" = None
    """What a failing sync holds back, and a later one does."""

    @staticmethod
    def of_apply(old: Manifest | None, new: Manifest) -> "Fate":
        if old is None:
            return Fate(ObjectAction.CREATED, None, new)
        fields = changed_paths(old.obj, new.obj)
        return Fate(ObjectAction.UPDATED if fields else ObjectAction.UNCHANGED, old, new, fields=fields)

    @staticmethod
    def of_loss(old: Manifest, new: Manifest, loss: Loss) -> "Fate":
        fields, action = changed_paths(old.obj, new.obj), ObjectAction.RECREATED
        return Fate(
            action, old, new, loss.why, loss.help, fields=fields, is_certain=loss.is_certain, is_shown=loss.is_shown
        )

    @property
    def manifest(self) -> Manifest:
        found = self.new or self.old
        assert found
        return found

    @property
    def eventual(self) -> "Fate":
        return self.once_synced or self

    @property
    def is_a_loss(self) -> bool:
        return self.action in (ObjectAction.DELETED, ObjectAction.RECREATED)


@dataclass(frozen=True, eq=False)
class UnreadSource:
    """A source that the change reaches, and whose objects are not all known."""

    bundle: Bundle
    why: str
    removal: Fate | None = None
    """If its Application goes: what happens to an object of it that has no marks."""
    release: Version = ASSUMED
    """That of its Argo CD."""
