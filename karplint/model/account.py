"""What one Terraform root, or one eksctl file, creates in an AWS account.

Every name is a text in which a placeholder, such as <<var.name>>, stands for a part that is not known.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from karplint.kube import Taint
from karplint.model.network_plugins import Addressing
from karplint.model.source_text import Position

ANY = "<<unknown>>"
ROW = "aws-auth"
DISCOVERY = "karpenter.sh/discovery"
GENERATED = "suffix"
"""Ends the label of the placeholder for what Terraform adds to a name_prefix: 26 hexadecimal digits."""
_GENERATED_END = re.compile(rf"{GENERATED}-[0-9a-f]{{8}}>>\Z")
PLACEHOLDER = re.compile(r"<<([\w.-]+)>>")
_WILDCARD = re.compile(r"<<[\w.-]+>>|[*?]")
_ROLE_IN_A_ROW = re.compile(r"""rolearn\\?["']?\s*:\s*\\?["']?([^\s"',\\}]+)""", re.I)


def is_whole(name: str) -> bool:
    return PLACEHOLDER.search(name) is None


def may_equal(one: str, other: str) -> bool:
    """A placeholder may be any text, and so may a wildcard of IAM or of an EC2 filter."""
    if _lacks_the_suffix(one, other) or _lacks_the_suffix(other, one):
        return False
    first, second = sorted((_WILDCARD.split(one), _WILDCARD.split(other)), key=len)
    if len(second) == 1:
        return one == other
    if len(first) > 1:
        starts_agree = first[0].startswith(second[0]) or second[0].startswith(first[0])
        return starts_agree and (first[-1].endswith(second[-1]) or second[-1].endswith(first[-1]))
    [text], (start, *middle, end) = first, second
    at = len(start) if text.startswith(start) else -1
    for part in middle:
        at = found + len(part) if at >= 0 and (found := text.find(part, at)) >= 0 else -1
    return at >= 0 and text[at:].endswith(end)


def may_equal_in_one_root(one: str, other: str) -> bool:
    """Within one root, a placeholder stands for the same text wherever it is."""
    parts = [sorted(_WILDCARD.findall(name)) for name in (one, other)]
    if parts[0] == parts[1] and not {ANY, "*", "?"} & set(parts[0]):
        return sorted(one) == sorted(other) and may_equal(one, other)
    return may_equal(one, other)


def _lacks_the_suffix(name: str, generated: str) -> bool:
    return bool(_GENERATED_END.search(generated) and _WILDCARD.split(name)[-1][-26:].strip("0123456789abcdef"))


def name_in(arn: str) -> str:
    """The name of a role, a policy or a queue. A bare name stays as it is."""
    return re.split(r"[:/]", arn)[-1]


def roles_in_rows(rows: str) -> list[str]:
    """The roles in mapRoles of the ConfigMap aws-auth. An unknown outside a row's own fields may be further rows."""
    is_open = re.search(r"(?m)^[ \t\[\"'-]*(<<|\$\{|\{\{)", rows) is not None
    return [*map(name_in, _ROLE_IN_A_ROW.findall(rows)), *[ANY] * is_open]


class ResourceType(Enum):
    """A kind of thing that something unread may create."""

    SUBNETS = auto()
    SECURITY_GROUPS = auto()
    ROLES = auto()
    """With their instance profiles."""
    IDENTITIES = auto()
    POLICIES = auto()
    ACCESS = auto()
    QUEUES = auto()
    EVENTS = auto()
    NODES = auto()


class Named(NamedTuple):
    name: str
    at: Position
    is_for_karpenter: bool = False


class Tagged(NamedTuple):
    """Some subnets, or a security group."""

    tags: Mapping[str, Named]
    at: Position
    is_open: bool = False
    """The resource may have further tags."""
    name: str = ""
    is_added: bool = False
    """The tags are added to a resource that has others."""


class NodeGroup(NamedTuple):
    """A node group, or one selector of a Fargate profile."""

    cluster: str
    at: Position
    labels: Mapping[str, str] = {}
    taints: Sequence[Taint] = ()
    namespace: str = ""
    """For Fargate: that of its pods."""
    pod_labels: Mapping[str, str] = {}
    """For Fargate: those that its pods must have."""
    size: int | None = None
    """The number of nodes with which it starts. None if that is not known."""


class EksCluster(NamedTuple):
    name: str
    at: Position
    version: Named
    authentication: str = ANY
    has_own_network: bool = False
    """The cluster's subnets are created beside it."""


class IamRole(NamedTuple):
    name: str
    at: Position
    is_for_nodes: bool = False
    """For Karpenter's nodes."""
    is_for_the_controller: bool = False
    trusts: Sequence[Named] = ()
    """The ServiceAccounts that may assume it with their token, each as NAMESPACE:NAME."""
    is_created: bool = True
    """False if it is only looked up."""
    is_for_instances: bool = False


class Profile(NamedTuple):
    name: str
    at: Position
    role: str


class Statement(NamedTuple):
    """One that allows."""

    actions: Sequence[str]
    resources: Sequence[str]
    at: Position
    tags: Mapping[str, Sequence[str]] = {}
    """Those that the request or its resource must have, each with the values that it may have."""


class Grant(NamedTuple):
    role: str
    statements: Sequence[Statement]
    remedy: str = ""
    """For the policy of a module: how to add to it."""


class Access(NamedTuple):
    """An access entry, or a row of aws-auth."""

    cluster: str
    role: str
    at: Position
    is_for_nodes: bool = True
    is_of_a_node_group: bool = False
    has_rights: bool = False
    """For a standard entry: it has groups or policies."""
    type: str = ANY
    """Of an entry, such as EC2_LINUX. ROW for a row."""

    @staticmethod
    def of_a_row(role: str, at: Position) -> "Access":
        return Access(ANY, role, at, type=ROW)


class ServiceAccount(NamedTuple):
    name: str
    """As NAMESPACE:NAME."""
    at: Position
    role: str
    """The ARN in its annotation."""


class Topic(Enum):
    """What a root's files speak of, in whatever form."""

    OWN_ACCESS_FOR_THE_CNI = auto()
    """A role for aws-node, or another network plugin."""
    LOAD_BALANCERS = auto()
    ADD_ONS = auto()
    """Without any, the cluster's add-ons are managed elsewhere."""
    POD_IDENTITY_AGENT = auto()


class Association(NamedTuple):
    cluster: str
    service_account: Named
    """As NAMESPACE:NAME."""
    role: str


@dataclass(eq=False)
class Account:
    clusters: list[EksCluster] = field(default_factory=list)
    zones: list[str] = field(default_factory=list)
    node_groups: list[NodeGroup] = field(default_factory=list)
    subnets: list[Tagged] = field(default_factory=list)
    security_groups: list[Tagged] = field(default_factory=list)
    roles: list[IamRole] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)
    grants: list[Grant] = field(default_factory=list)
    access: list[Access] = field(default_factory=list)
    manages_aws_auth: bool = False
    associations: list[Association] = field(default_factory=list)
    service_accounts: list[ServiceAccount] = field(default_factory=list)
    queues: list[Named] = field(default_factory=list)
    targets: list[Named] = field(default_factory=list)
    """The queues to which a rule of EventBridge sends."""
    queues_with_a_policy: list[str] = field(default_factory=list)
    addressing: list[Addressing] = field(default_factory=list)
    """From the settings of the add-on vpc-cni."""
    unseen: set[ResourceType] = field(default_factory=set)
    mentions_karpenter: bool = False
    topics: list[Topic] = field(default_factory=list)
    defaults: list[str] = field(default_factory=list)
    """The texts that it takes from defaults, where nothing shows that it is run with them."""
    resolve: Callable[[str], str] = lambda placeholder: f"<<{placeholder}>>"
    """What a placeholder in a manifest of the same root stands for."""

    def only_whole(self) -> "Account":
        """Without what is not known of it."""
        return Account(
            node_groups=[one for one in self.node_groups if is_whole(one.cluster)],
            subnets=[one._replace(is_open=False) for one in self.subnets],
            security_groups=[one._replace(is_open=False) for one in self.security_groups],
            roles=[one for one in self.roles if is_whole(one.name)],
            profiles=[one for one in self.profiles if is_whole(one.name)],
            grants=[one for one in self.grants if is_whole(one.role)],
            access=[one for one in self.access if is_whole(one.role)],
            associations=[one for one in self.associations if is_whole(one.service_account.name)],
            service_accounts=self.service_accounts,
            topics=self.topics,
            queues=[one for one in self.queues if is_whole(one.name)],
            targets=[one for one in self.targets if is_whole(one.name)],
            queues_with_a_policy=list(filter(is_whole, self.queues_with_a_policy)),
            unseen=self.unseen & {ResourceType.NODES} if self.served else set(),
        )

    def rests_on_a_default(self, name: str) -> bool:
        return any(default in name for default in self.defaults)

    @property
    def names(self) -> list[str]:
        """The names of the account's roles and queues."""
        return [*(role.name for role in self.roles), *(queue.name for queue in self.queues)]

    @property
    def served(self) -> set[str]:
        """The clusters that it adds something to."""
        parts: list[Access | Association | NodeGroup] = [*self.access, *self.associations, *self.node_groups]
        return {part.cluster for part in parts} - {ANY}
