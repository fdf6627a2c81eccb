"""What is created in AWS for one cluster. Whatever says that something is not created must ask here first."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property

from karplint.clusters.controller import Controller, ControllerSetting
from karplint.clusters.group import Group
from karplint.clusters.settings import OtherNodes
from karplint.files.conventions import Conventions, Role
from karplint.kube import is_placeholder, string, walk
from karplint.model import Manifest, SourceKind
from karplint.model.account import (
    ANY,
    PLACEHOLDER,
    Access,
    Account,
    EksCluster,
    ResourceType,
    may_equal,
    may_equal_in_one_root,
    roles_in_rows,
)
from karplint.sources.index.entry import Entry

_FOR_THE_READER = re.compile(r"CLUSTER_NAME|YOUR[-_]|_HERE\b|(?i:change|replace)[-_]?(?i:me)\b|\bREPLACE|<[\w -]+>")
_MANAGES_AWS = (".services.k8s.aws", ".aws.upbound.io", ".aws.m.upbound.io", ".aws.crossplane.io")
# EKS, eksctl and the usual node agents add labels under these.
_ADDED_LATER = (
    *(
        "eks.amazonaws.com/",
        "alpha.eksctl.io/",
        "k8s.io/",
        "k8s.amazonaws.com/",
        "vpc.amazonaws.com/",
        "aws.amazon.com/",
    ),
    *("topology.", "feature.node.", "node.kubernetes.io/", "node-role.kubernetes.io/", "nvidia.com/", "sagemaker."),
)


@dataclass(frozen=True, eq=False, repr=False)
class Infrastructure:
    name: str
    own_entries: list[Entry]
    other_entries: list[Entry]
    """The roots that are for no cluster in particular, and so may add to this one."""
    group: Group
    controller: Controller | None
    root_of: Callable[[Manifest], Entry | None]
    guess: str = ""
    has_aws_auth_somewhere: bool = False
    conventions: Conventions = field(default_factory=Conventions)
    is_by_tags: bool = False
    """Only the tags that some classes select show the cluster. The other classes may be for another."""

    @cached_property
    def own(self) -> Account:
        """What is shown to be for this cluster. Only this is evidence."""
        account = _joined(_accounts_of(self.own_entries))
        for rows in self._aws_auth:
            roles = roles_in_rows(self.text_of(string(rows.obj, "data", "mapRoles"), rows, is_one_name=False))
            account.access += [Access.of_a_row(role, rows.locate()) for role in roles]
        account.manages_aws_auth |= bool(self._aws_auth)
        return account

    @cached_property
    def possible(self) -> Account:
        """With all else that may exist for it. Of a root that never names Karpenter, only whole names count."""
        others = (one if one.mentions_karpenter else one.only_whole() for one in _accounts_of(self.other_entries))
        account = _joined([self.own, *others])
        account.unseen.update(
            ResourceType if any(one.group.endswith(_MANAGES_AWS) for one in self.group.manifests) else ()
        )
        account.unseen.update([ResourceType.ACCESS] if self.has_aws_auth_somewhere and not self._aws_auth else ())
        return account

    def sees_all(self, *kinds: ResourceType) -> bool:
        return self.possible.unseen.isdisjoint(kinds)

    @cached_property
    def cluster(self) -> EksCluster | None:
        """None if it is created somewhere else."""
        return next((cluster for cluster in self.own.clusters if cluster.name == self.name), None)

    @cached_property
    def kubernetes(self) -> int | None:
        """The minor version."""
        match = self.cluster and re.fullmatch(r"1\.([0-9]{2,3})", self.cluster.version.name)
        return int(match[1]) if match else None

    @cached_property
    def other_nodes(self) -> tuple[OtherNodes, ...] | None:
        """None unless all are known."""
        if not self.cluster or self.guess or not any(one.cluster == self.name for one in self.own.node_groups):
            return None
        groups = [one for one in self.possible.node_groups if may_equal(one.cluster, self.name)]
        nodes = (
            OtherNodes(dict(one.labels), tuple(one.taints), _ADDED_LATER, one.namespace, one.at, one.size)
            for one in groups
        )
        return tuple(nodes) if self.sees_all(ResourceType.NODES) else None

    @property
    def has_no_other_nodes(self) -> bool:
        """Whether no node group and no Fargate profile is seen to be created for it."""
        is_seen = self.cluster and not self.guess and self.sees_all(ResourceType.NODES)
        return bool(is_seen) and not any(may_equal(one.cluster, self.name) for one in self.possible.node_groups)

    @cached_property
    def inputs(self) -> set[str]:
        return {path for entry in self.own_entries for path in (entry.home, *entry.read)}

    def is_shown_to_get(self, node_class: Manifest) -> bool:
        """A root that names its cluster by a default may be run with another name, for which the class is written."""
        is_named_elsewhere = self.controller and not self.root_of(self.controller.manifest)
        is_settled = is_named_elsewhere or self.root_of(node_class) or not self.own.rests_on_a_default(self.name)
        return bool(is_settled and not self.is_by_tags) or has_the_name(node_class, self.name)

    def is_an_example_beside_it(self, manifest: Manifest) -> bool:
        """A file that nothing delivers, in a folder of examples, may be for the cluster as other variables build it."""
        if manifest.bundle.kind is not SourceKind.FILE or not self.own_entries:
            return False
        rows = self.conventions.rows_along(os.path.dirname(manifest.bundle.home), self.own_entries[0].home, True)
        return any(row.role is Role.SAMPLE for _, row in rows)

    def text_of(self, written: str, manifest: Manifest, is_one_name: bool = True) -> str:
        """A value of a manifest, with what is known of its placeholders filled in."""
        return resolved(written, self.root_of(manifest), is_one_name)

    def comparison_for(self, manifest: Manifest) -> Callable[[str, str], bool]:
        """Tells whether a name in a manifest may be one in the account."""
        has_rivals = any(one.mentions_karpenter for one in _accounts_of(self.other_entries))
        is_alone = [self.root_of(manifest)] == self.own_entries and not has_rivals
        return may_equal_in_one_root if is_alone else may_equal

    def value_of(self, setting: ControllerSetting) -> str:
        return self.text_of(setting.value, setting.manifest)

    @cached_property
    def _aws_auth(self) -> list[Manifest]:
        return [found for found in self.group.of_kind("ConfigMap") if found.name == "aws-auth"]


def has_the_name(node_class: Manifest, cluster: str) -> bool:
    texts = (text for _, text in walk(node_class.obj.get("spec")))
    return bool(cluster) and any(type(text) is str and cluster in text for text in texts)


def resolved(written: str, root: Entry | None, is_one_name: bool = True) -> str:
    literal = PLACEHOLDER.sub("", written)
    if is_one_name and (is_placeholder(literal) or _FOR_THE_READER.search(literal)):
        return ANY
    account = root.bundle.account if root else None
    return PLACEHOLDER.sub(lambda match: account.resolve(match[1]), written) if account else written


def _accounts_of(entries: Iterable[Entry]) -> list[Account]:
    return [account for entry in entries if (account := entry.bundle.account)]


def _joined(accounts: list[Account]) -> Account:
    joined = Account(manages_aws_auth=any(one.manages_aws_auth for one in accounts))
    for account in accounts:
        joined.unseen |= account.unseen
        for name in (one.name for one in fields(Account) if type(getattr(joined, one.name)) is list):
            getattr(joined, name).extend(getattr(account, name))
    return joined
