"""The reasons for which a node stays."""

from dataclasses import dataclass, field
from enum import StrEnum

from karplint.kube import KeyPath
from karplint.kube.live import WorkloadId


class Reason(StrEnum):
    """In the order in which Karpenter meets them."""

    NOT_KARPENTERS = "not-karpenter"
    NOT_INITIALIZED = "not-initialized"
    NODE_DO_NOT_DISRUPT = "node-do-not-disrupt"
    NO_POOL = "no-pool"
    POD_DO_NOT_DISRUPT = "pod-do-not-disrupt"
    PDB = "pdb"
    STATIC = "static"
    NEVER = "never"
    ONLY_WHEN_EMPTY = "only-when-empty"
    TOO_RECENT = "too-recent"
    BUDGET = "budget"
    PODS_DO_NOT_FIT = "pods-do-not-fit"
    NEEDS_SEVERAL_NODES = "needs-several-nodes"
    SPOT_TO_SPOT_OFF = "spot-to-spot-off"
    NOTHING_CHEAPER = "nothing-cheaper"
    TOO_FEW_SPOT_TYPES = "too-few-spot-types"
    SAVES_TOO_LITTLE = "saves-too-little"
    NOT_KNOWN = "not-known"


ORDER = {reason: index for index, reason in enumerate(Reason)}


@dataclass(frozen=True)
class Obstacle:
    """Equal for all the nodes that one cause holds."""

    reason: Reason
    text: str
    subject: WorkloadId | None = None
    """The object to change."""
    path: KeyPath = ()
    """The field to change. For a workload, it is in the template of its pods."""
    passes: bool = False
    """Whether time alone lifts it."""
    detail: str = field(default="", compare=False)
    """What holds for one node only."""


def pool_id(name: str) -> WorkloadId:
    return WorkloadId("", "NodePool", name)


def full_name(subject: WorkloadId) -> str:
    kind = "pod" if subject.kind == "Pod" else subject.kind
    return f"{kind} {subject.namespace}/{subject.name}" if subject.namespace else f"{kind} {subject.name}"
