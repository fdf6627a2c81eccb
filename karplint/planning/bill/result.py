"""What `karplint nodes` says. Prices are in US dollars a month."""

from dataclasses import dataclass, field


@dataclass
class Total:
    nodes: int
    price_per_month: float


@dataclass
class Hindrance:
    reason: str
    text: str
    object: str = ""
    """What to change."""
    field: str = ""
    file: str = ""
    """Empty if Git does not have the object."""
    line: int = 0
    passes: bool = False
    """Whether time alone lifts it."""


@dataclass
class Cause:
    text: str
    saving: float
    """Of lifting all of its hindrances."""
    price_per_month: float
    """Of its nodes."""
    nodes: list[str]
    hindrances: list[Hindrance]
    """Empty for the nodes that nothing holds."""
    is_in_settled: bool = False
    """Whether the saving comes by itself."""


@dataclass
class Tenant:
    workload: str
    namespace: str
    pods: int
    share: float
    """Of the node, by the resource of which the pods take the most."""


@dataclass
class NodeReport:
    name: str
    pool: str
    type: str
    capacity_type: str
    zone: str
    price_per_month: float | None
    cpu_use: float | None
    """None without pods in the export, as are the next two."""
    memory_use: float | None
    action: str | None
    reason: str | None = None
    replacement: str | None = None
    """For a node that stays: what would replace it without its obstacles."""
    obstacles: list[Hindrance] = field(default_factory=list)
    goes_in_the_end: bool | None = None
    tenants: list[Tenant] = field(default_factory=list)


@dataclass
class Suggestion:
    pool: str
    kind: str
    title: str
    saving: float
    diff: list[str]
    file: str
    line: int
    nodes_replaced: list[str] | None
    """None without running nodes."""
    stranded: list[str]
    daemon_sets: list[str]
    """Those that would not run on each new node."""
    images: list[str]
    """Those that would have to run on Arm."""
    risks: list[str]
    """All of the above, and more, in words."""


@dataclass
class Bill:
    name: str
    karpenter: str | None
    exported_at: str | None
    """The latest time in the export, which stands for the present."""
    running: Total
    """Karpenter's nodes."""
    other_nodes: Total
    settled: Total | None = None
    """None if the export lacks pods or pools."""
    repacked: Total | None = None
    causes: list[Cause] = field(default_factory=list)
    nodes: list[NodeReport] = field(default_factory=list)
    suggestions: list[Suggestion] | None = None
    """None unless they were asked for."""
    unknown: list[str] = field(default_factory=list)
    basis: str = ""
