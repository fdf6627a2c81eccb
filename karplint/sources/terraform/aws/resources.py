"""The plain resources and data sources of the AWS provider: what each adds to an account, and its attributes."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from karplint.kube import dig
from karplint.model import Position, network_plugins
from karplint.model.account import (
    ANY,
    Access,
    Account,
    Association,
    EksCluster,
    Grant,
    IamRole,
    Named,
    Profile,
    ResourceType,
    ServiceAccount,
    Statement,
    Topic,
    may_equal,
    name_in,
    roles_in_rows,
)
from karplint.sources.terraform import encoding
from karplint.sources.terraform.aws import nodes, policies
from karplint.sources.terraform.aws.arguments import NETWORK, Arguments, arn_of, attributes, tagged, text_of
from karplint.sources.terraform.values import Fields, Invalid, plain, unknown

_FOR_INTERRUPTIONS = re.compile(r"karpenter|interrupt", re.I)
_USUAL_FOR_NODES = re.compile(
    r"AmazonEKSWorkerNode(Minimal)?Policy|AmazonEC2ContainerRegistry(ReadOnly|PullOnly)|AmazonSSMManagedInstanceCore"
    r"|CloudWatchAgentServerPolicy"
)
AT_MOST_FOR_A_NODE = ("ec2:Describe*", "eks*", "ecr*", "ssm*", "ec2messages:*", "cloudwatch:*", "logs:*", "xray:*")
"""More than those policies allow. None of them lets a node attach addresses."""
_OTHER_TARGETS = ("sns_topic", "lambda_function", "cloudwatch_log_group", "cloudwatch_event_bus", "sfn_state_machine")


@dataclass(eq=False)
class Builder:
    """An account, with what can be put in its place only once all resources are read."""

    account: Account = field(default_factory=Account)
    default_tags: list[Any] = field(default_factory=list)
    policies: dict[str, list[Statement]] = field(default_factory=dict)
    attachments: list[tuple[str, str, Position]] = field(default_factory=list)
    """Each is a role, the ARN of a policy, and where it is attached."""

    def attach(self, roles: list[str], arns: list[str], at: Position) -> None:
        self.attachments += [(name_in(role), arn, at) for role in roles for arn in arns]

    def finished(self) -> Account:
        for role, arn, at in self.attachments:
            self.account.grants.append(Grant(role, self.policies.get(name_in(arn), [_of_aws(name_in(arn), at)])))
        return self.account


def _of_aws(policy: str, at: Position) -> Statement:
    """A policy that is not defined here allows anything, unless it is one of those that nodes usually get."""
    return Statement(AT_MOST_FOR_A_NODE if _USUAL_FOR_NODES.fullmatch(policy) else [ANY], [ANY], at)


def add_auto_mode(built: Builder, cluster: str, config: Arguments, node_role: str) -> None:
    """EKS gives the role of its built-in pools an access entry, if there are such pools."""
    if config.may_be_on("enabled", False):
        built.account.unseen.add(ResourceType.NODES)
        built.account.topics.append(Topic.POD_IDENTITY_AGENT)
        if config.value("node_pools"):
            built.account.access.append(Access(cluster, name_in(node_role), config.at, type="EC2"))


def _cluster(one: Arguments, built: Builder) -> None:
    name, network = one.named("name", ANY), one.part("vpc_config")
    mode = one.part("access_config").text("authentication_mode", "CONFIG_MAP")
    is_own = NETWORK in repr(network.value("subnet_ids"))
    built.account.clusters.append(EksCluster(*name[:2], one.named("version", ANY), mode, is_own))
    add_primary_group(built, name.name, one.at)
    add_auto_mode(built, name.name, one.part("compute_config"), one.part("compute_config").text("node_role_arn", ANY))


def add_primary_group(built: Builder, cluster: str, at: Position, *more_tags: Any) -> None:
    """The security group that EKS makes for each cluster."""
    name = f"eks-cluster-sg-{cluster}-{ANY}"
    own = {"aws:eks:cluster-name": cluster, f"kubernetes.io/cluster/{cluster}": "owned"}
    built.account.security_groups.append(tagged(at, own, *more_tags, {"Name": name}, name=name))


def _subnet(one: Arguments, built: Builder) -> None:
    built.account.subnets.append(tagged(one.position_of("tags"), *built.default_tags, one.value("tags")))
    built.account.zones += one.texts("availability_zone")


def _security_group(one: Arguments, built: Builder) -> None:
    layers = [*built.default_tags, one.value("tags")]
    built.account.security_groups.append(tagged(one.position_of("tags"), *layers, name=one.own_name().name))


def _tag(one: Arguments, built: Builder) -> None:
    key, written = one.text("key", ANY), f"{one.address} {one.written('resource_id')} {one.written('for_each')}"
    tags = tagged(one.position_of("value"), Fields({key: one.value("value")}))
    tags = tags._replace(is_added=True, is_open=key.startswith("<<"))
    is_subnet, is_group = "subnet" in written, re.search(r"security_?group|(?<![a-z])sg(?![a-z])", written)
    built.account.subnets += [tags] if is_subnet or not is_group else []
    built.account.security_groups += [tags] if is_group or not is_subnet else []


def _role(one: Arguments, built: Builder) -> None:
    name, trust = one.own_name(), one.value("assume_role_policy")
    is_karpenters, is_ec2 = "karpenter" in f"{name.name} {one.address}".lower(), policies.trusts_instances(trust)
    trusted = policies.trusted(trust, one.position_of("assume_role_policy"))
    is_the_controller = is_karpenters and not is_ec2 and "node" not in name.name.lower()
    role = IamRole(name.name, name.at, is_karpenters and is_ec2, is_the_controller, trusted, is_for_instances=is_ec2)
    built.account.roles.append(role)
    for inline in one.blocks("inline_policy"):
        built.account.grants.append(Grant(name.name, policies.allowing(inline.value("policy"), inline.at)))
    built.attach([name.name], one.texts("managed_policy_arns"), one.at)


def _policy(one: Arguments, built: Builder) -> None:
    built.policies.setdefault(one.own_name().name, []).extend(_allowed_by(one))


def _allowed_by(one: Arguments) -> list[Statement]:
    return policies.allowing(one.value("policy"), one.position_of("policy"))


def _attachment(one: Arguments, built: Builder) -> None:
    roles = [*one.texts("role"), *one.texts("roles"), *one.texts("role_name")]
    built.attach(roles, [*one.texts("policy_arn"), *one.texts("policy_arns")], one.at)


def access_of(entry: Arguments, cluster: str, has_policies: bool = False) -> Access:
    role, kind = name_in(entry.text("principal_arn", ANY)), entry.text("type", "STANDARD")
    has_rights = has_policies or bool(entry.value("kubernetes_groups"))
    return Access(cluster, role, entry.at, kind != "STANDARD", has_rights=has_rights, type=kind)


def association_of(one: Arguments, role: str) -> Association:
    account = Named(f"{one.text('namespace', ANY)}:{one.text('service_account', ANY)}", one.position_of("namespace"))
    return Association(one.cluster, account, ANY if one.value("target_role_arn") else role)


def _add_on(one: Arguments, built: Builder) -> None:
    if "karpenter" in one.text("addon_name").lower():
        built.account.unseen.add(ResourceType.IDENTITIES)
    add_add_on(built, one.text("addon_name"), one)


def add_add_on(built: Builder, name: str, add_on: Arguments) -> None:
    built.account.topics.append(Topic.ADD_ONS)
    has_a_role = add_on.value("service_account_role_arn") or any(add_on.blocks("pod_identity_association"))
    built.account.topics += [Topic.OWN_ACCESS_FOR_THE_CNI] if has_a_role and may_equal(name, "vpc-cni") else []
    built.account.topics += [Topic.POD_IDENTITY_AGENT] if may_equal(name, "eks-pod-identity-agent") else []
    with suppress(Invalid):
        settings = encoding.decode(add_on.value("configuration_values", "")) if name == "vpc-cni" else None
        found = network_plugins.of_vpc_cni(dig(plain(settings), "env"), add_on.position_of("configuration_values"))
        built.account.addressing += filter(None, [found])


def _queue(one: Arguments, built: Builder) -> None:
    name = one.own_name()
    is_for_karpenter = _FOR_INTERRUPTIONS.search(f"{name.name} {one.address}") is not None
    built.account.queues.append(name._replace(is_for_karpenter=is_for_karpenter))
    built.account.queues_with_a_policy += [name.name] if one.value("policy") else []


def _target(one: Arguments, built: Builder) -> None:
    arn = one.text("arn", ANY)
    if not re.match(r"arn:[\w-]+:(?!sqs|<<)", arn):
        built.account.targets.append(Named(name_in(arn), one.at))
        built.account.queues_with_a_policy += [name_in(arn)] if one.value("role_arn") else []


def _config_map(one: Arguments, built: Builder) -> None:
    if one.part("metadata").text("name") == "aws-auth":
        built.account.manages_aws_auth = True
        rows = text_of(one.part("data").value("mapRoles"))
        built.account.access += [Access.of_a_row(role, one.position_of("data")) for role in roles_in_rows(rows)]


def _service_account(one: Arguments, built: Builder) -> None:
    metadata = one.part("metadata")
    name = f"{metadata.text('namespace', 'default')}:{metadata.text('name', ANY)}"
    role = metadata.part("annotations").text("eks.amazonaws.com/role-arn")
    built.account.service_accounts.append(ServiceAccount(name, metadata.at, role))


def _hides(*kinds: ResourceType) -> Callable[[Arguments, Builder], None]:
    return lambda _one, built: built.account.unseen.update(kinds)


def _hides_a_network(kind: ResourceType) -> Callable[[Arguments, Builder], None]:
    """For a look-up, unless it looks in a VPC that is created here."""
    return lambda one, built: built.account.unseen.update([] if "module.vpc" in one.written() else [kind])


READERS: dict[str, Callable[[Arguments, Builder], None]] = {
    "aws_eks_cluster": _cluster,
    "aws_eks_node_group": lambda one, built: nodes.add_group(
        built.account,
        one.cluster,
        one,
        list(one.blocks("taint")),
        one.text("node_role_arn", ANY),
        one.part("scaling_config").value("desired_size"),
    ),
    "aws_eks_fargate_profile": lambda one, built: nodes.add_fargate(
        built.account, one.cluster, list(one.blocks("selector"))
    ),
    "aws_eks_access_entry": lambda one, built: built.account.access.append(access_of(one, one.cluster)),
    "aws_eks_access_policy_association": lambda one, built: built.account.access.append(
        access_of(one, one.cluster, has_policies=True)
    ),
    "aws_eks_pod_identity_association": lambda one, built: built.account.associations.append(
        association_of(one, name_in(one.text("role_arn", ANY)))
    ),
    "aws_eks_addon": _add_on,
    "aws_subnet": _subnet,
    "aws_default_subnet": _subnet,
    "aws_security_group": _security_group,
    "aws_default_security_group": _security_group,
    "aws_ec2_tag": _tag,
    "aws_iam_role": _role,
    "aws_iam_instance_profile": lambda one, built: built.account.profiles.append(
        Profile(*one.own_name()[:2], name_in(one.text("role", ANY)))
    ),
    "aws_iam_policy": _policy,
    "aws_iam_role_policy": lambda one, built: built.account.grants.append(
        Grant(name_in(one.text("role", ANY)), _allowed_by(one))
    ),
    "aws_iam_role_policy_attachment": _attachment,
    "aws_iam_role_policy_attachments_exclusive": _attachment,
    "aws_iam_policy_attachment": _attachment,
    "aws_sqs_queue": _queue,
    "aws_sqs_queue_policy": lambda one, built: built.account.queues_with_a_policy.append(
        name_in(one.text("queue_url", ANY))
    ),
    "aws_cloudwatch_event_target": _target,
    **{f"kubernetes_config_map{ending}": _config_map for ending in ("", "_v1", "_v1_data")},
    **{f"kubernetes_service_account{ending}": _service_account for ending in ("", "_v1")},
    "aws_cloudformation_stack": _hides(*ResourceType),
    "aws_autoscaling_group": _hides(ResourceType.NODES),
    "aws_sns_topic_subscription": lambda one, built: built.account.unseen.update(
        [ResourceType.EVENTS] if may_equal(one.text("protocol", ANY), "sqs") else []
    ),
    "aws_pipes_pipe": _hides(ResourceType.EVENTS),
    "data.aws_iam_role": lambda one, built: built.account.roles.append(
        IamRole(one.text("name", ANY), one.at, trusts=[Named(ANY, one.at)], is_created=False)
    ),
    "data.aws_iam_instance_profile": lambda one, built: built.account.profiles.append(
        Profile(one.text("name", ANY), one.at, ANY)
    ),
    "data.aws_sqs_queue": _hides(ResourceType.QUEUES),
    "data.aws_subnet": _hides_a_network(ResourceType.SUBNETS),
    "data.aws_subnets": _hides_a_network(ResourceType.SUBNETS),
    "data.aws_security_group": _hides(ResourceType.SECURITY_GROUPS),
    "data.aws_security_groups": _hides(ResourceType.SECURITY_GROUPS),
}


def _in_iam(kind: str) -> Callable[[Arguments], Fields]:
    def of(one: Arguments) -> Fields:
        name = one.own_name().name
        return attributes(name=name, id=arn_of(kind, name) if kind == "policy" else name, arn=arn_of(kind, name))

    return of


def _of_a_queue(one: Arguments) -> Fields:
    name = one.own_name().name
    return attributes(name=name, arn=arn_of("queue", name), id=f"{ANY}/{name}", url=f"{ANY}/{name}")


ATTRIBUTES: dict[str, Callable[[Arguments], Any]] = {
    "aws_eks_cluster": lambda one: attributes(name=one.text("name", ANY), id=one.text("name", ANY)),
    "aws_iam_role": _in_iam("role"),
    "aws_iam_policy": _in_iam("policy"),
    "aws_iam_instance_profile": _in_iam("instance-profile"),
    "aws_sqs_queue": _of_a_queue,
    "aws_subnet": lambda one: attributes(id=unknown(NETWORK, one.address)),
    "aws_vpc": lambda one: attributes(id=unknown(NETWORK, one.address)),
    "aws_iam_policy_document": lambda one: attributes(
        **dict.fromkeys(("json", "minified_json"), policies.document_of(one))
    ),
    **{f"aws_{kind}": lambda _one: attributes(arn=f"arn:aws:other:{ANY}") for kind in _OTHER_TARGETS},
}
"""The known attributes of a resource, and of the data source of the same name."""
