"""Node groups and Fargate profiles. The resources and the modules take nearly the same arguments."""

import re
from typing import Any

from karplint.kube import Taint
from karplint.model.account import ANY, Access, Account, IamRole, NodeGroup, ResourceType, is_whole, name_in
from karplint.sources.terraform.aws.arguments import Arguments, text_of
from karplint.sources.terraform.values import Fields, is_known, plain

_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_SETS_LABELS_ITSELF = re.compile(r"node.labels|launch_template_id|launch_template\b|user_data_template_path")


def add_group(account: Account, cluster: str, group: Arguments, taints: list[Arguments], role: str, size: Any) -> None:
    """EKS gives the role of a managed group its access by itself."""
    labels = group.value("labels", Fields({}))
    found = [Taint(one.text("key"), one.text("value"), _EFFECTS.get(one.text("effect"), ANY)) for one in taints]
    # A taint that is not known is left out, which only lets more pods fit.
    known = [taint for taint in found if is_whole(str(taint))]
    if not isinstance(labels, Fields) or not is_known(labels) or _SETS_LABELS_ITSELF.search(group.written()):
        account.unseen.add(ResourceType.NODES)
    else:
        texts = {key: str(value).lower() if type(value) is bool else str(value) for key, value in plain(labels).items()}
        account.node_groups.append(NodeGroup(cluster, group.at, texts, known, size=_count(size)))
    account.access.append(Access(cluster, name_in(role), group.at, is_of_a_node_group=True))


def _count(size: Any) -> int | None:
    written = text_of(size)
    return int(written) if written.isascii() and written.isdigit() and len(written) < 9 else None


def role_of_group(group: Arguments, name: str, ending: str = "eks-node-group") -> IamRole:
    """For a group of the eks module."""
    if not group.may_be_on("create_iam_role"):
        return IamRole(name_in(group.text("iam_role_arn", ANY)), group.at, is_created=False)
    named = group.name_or_prefix("iam_role_name", f"{group.text('name', name)}-{ending}", "iam_role_use_name_prefix")
    return IamRole(named.name, named.at)


def add_module_group(account: Account, cluster: str, group: Arguments, name: str) -> None:
    account.roles.append(role := role_of_group(group, name))
    add_group(
        account, cluster, group, [taint for _, taint in group.each("taints")], role.name, group.value("desired_size")
    )


def add_self_managed(account: Account, cluster: str, group: Arguments, name: str) -> None:
    """A self-managed group has its labels and taints in its user data."""
    account.roles.append(role := role_of_group(group, name, "node-group"))
    account.access.append(Access(cluster, role.name, group.at, is_of_a_node_group=True))
    account.unseen.add(ResourceType.NODES)


def add_fargate(account: Account, cluster: str, selectors: list[Arguments]) -> None:
    for one in selectors:
        wanted = one.part("labels")
        pod_labels = {name: wanted.text(name) for name in wanted.names} or ({ANY: ANY} if one.value("labels") else {})
        account.node_groups.append(
            NodeGroup(cluster, one.at, namespace=one.text("namespace", ANY), pod_labels=pod_labels)
        )
