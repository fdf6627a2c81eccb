"""The modules that make Karpenter's roles and queue: the karpenter submodule of eks, and eks-blueprints-addons."""

from typing import Any

from karplint.karpenter import permissions
from karplint.model.account import (
    ANY,
    DISCOVERY,
    Access,
    Association,
    Grant,
    IamRole,
    Named,
    Profile,
    ResourceType,
    Statement,
    name_in,
)
from karplint.sources.terraform.aws import policies
from karplint.sources.terraform.aws.arguments import Arguments, arn_of, attributes, role_outputs
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.resources import AT_MOST_FOR_A_NODE, Builder, add_add_on
from karplint.sources.terraform.values import as_list

_ADDED_TO_THE_SUBMODULE = {
    "eks:DescribeCluster": (19, 8),
    "iam:ListInstanceProfiles": (21, 2),
    "ec2:DescribeCapacityReservations": (21, 3, 1),
    "ec2:DescribePlacementGroups": (21, 18),
    "ec2:DescribeInstanceStatus": (21, 19),
    permissions.FOR_ZONAL_SHIFT: (21, 19),
}


def _add_queue(built: Builder, queue: Named) -> None:
    """Both modules give it its rules and its policy."""
    built.account.queues.append(queue._replace(is_for_karpenter=True))
    built.account.targets.append(queue)
    built.account.queues_with_a_policy.append(queue.name)


def _grant(call: Arguments, controller: str, actions: list[str], node_role: str, remedy: str) -> Grant:
    passing = Statement([permissions.PASS_ROLE], [arn_of("role", node_role)], call.at)
    return Grant(controller, [Statement(actions, [ANY], call.at), passing], remedy)


def _further(holder: Arguments, name: str) -> list[Statement]:
    written = [(policies.as_json(one), one.at) for _, one in holder.each(name)]
    return [found for statement, at in written for found in policies.statement_of(statement, at)]


class KarpenterSubmodule(RemoteModule):
    """In 19, the arguments of the nodes' role start with iam_role, and those of the controller's with irsa."""

    majors = (19, 20, 21)

    @classmethod
    def major_for(cls, call: Arguments) -> int:
        names = set(call.names)
        if names & {"enable_v1_permissions", "enable_irsa", "enable_pod_identity"}:
            return 20
        return 19 if any("irsa" in name for name in names) or "iam_role_arn" in names else 21

    @property
    def _node(self) -> str:
        return "node_iam_role" if self.version >= (20,) else "iam_role"

    @property
    def _own_node_name(self) -> Named:
        node = self._node
        return self.call.name_or_prefix(f"{node}_name", f"Karpenter-{self.call.cluster}", f"{node}_use_name_prefix")

    @property
    def _node_role(self) -> IamRole:
        call, node = self.call, self._node
        if call.value(f"create_{node}", True) is True:
            return IamRole(*self._own_node_name[:2], is_for_nodes=True)
        name = ANY if call.may_be_on(f"create_{node}") else name_in(call.text(f"{node}_arn", ANY))
        return IamRole(name, call.position_of(f"{node}_arn"), is_created=False)

    @property
    def _controller(self) -> Named:
        if self.version < (20,):
            return self.call.name_or_prefix("irsa_name", f"KarpenterIRSA-{self.call.cluster}", "irsa_use_name_prefix")
        return self.call.name_or_prefix("iam_role_name", "KarpenterController", "iam_role_use_name_prefix")

    @property
    def _queue(self) -> Named:
        return self.call.named("queue_name", f"Karpenter-{self.call.cluster}")

    def outputs(self, wanted: str) -> Any:
        controller, node = ("iam_role", "node_iam_role") if self.version >= (20,) else ("irsa", "role")
        roles = {controller: self._controller.name, node: self._node_role.name}
        return attributes(
            **{f"{key}_name": name for key, name in roles.items()},
            **{f"{key}_arn": arn_of("role", name) for key, name in roles.items()},
            instance_profile_name=self._own_node_name.name,
            queue_name=self._queue.name,
            queue_arn=arn_of("queue", self._queue.name),
            namespace=self.call.text("namespace", "kube-system"),
            service_account=self.call.text("service_account", "karpenter"),
        )

    def add_to(self, built: Builder) -> None:
        call, account, is_old, node = self.call, built.account, self.version < (20,), self._node_role
        if not call.may_be_on("create"):
            return
        account.roles.append(node)
        if node.is_created and call.value(f"{self._node}_attach_cni_policy") is False:
            at = call.position_of(f"{self._node}_attach_cni_policy")
            account.grants.append(Grant(node.name, [Statement(AT_MOST_FOR_A_NODE, [ANY], at)]))
            built.attach([node.name], call.texts(f"{self._node}_additional_policies"), at)
        if call.may_be_on("create_instance_profile", is_old):
            account.profiles.append(Profile(*self._own_node_name[:2], node.name))
        if not is_old and call.may_be_on("create_access_entry"):
            account.access.append(
                Access(call.cluster, node.name, call.at, type=call.text("access_entry_type", "EC2_LINUX"))
            )
        if call.may_be_on("enable_spot_termination"):
            _add_queue(built, self._queue)
        if call.may_be_on("create_irsa" if is_old else "create_iam_role"):
            self._add_the_controller(built, node.name)

    def _add_the_controller(self, built: Builder, node_role: str) -> None:
        call, account, (name, at, _), is_old = self.call, built.account, self._controller, self.version < (20,)
        account.roles.append(IamRole(name, at, is_for_the_controller=True, trusts=self._trusted()))
        has_pod_identity = self.version >= (20, 10) and call.may_be_on("enable_pod_identity")
        if has_pod_identity and call.may_be_on("create_pod_identity_association", self.version >= (21,)):
            user = f"{call.text('namespace', 'kube-system')}:{call.text('service_account', 'karpenter')}"
            account.associations.append(Association(call.cluster, Named(user, call.position_of("namespace")), name))
        makes_profiles = not is_old or call.may_be_on("enable_karpenter_instance_profile_creation", False)
        actions = [*permissions.OF_EVERY_MODULE, *permissions.ON_PROFILES * makes_profiles]
        actions += permissions.ON_THE_QUEUE * call.may_be_on("enable_spot_termination")
        actions += [action for action, since in _ADDED_TO_THE_SUBMODULE.items() if self.version >= since]
        extra = "policies" if is_old else "iam_role_policies"
        remedy = "iam_policy_statements" if self.version >= (20, 16) else f"a policy under {extra}"
        scoped = self._scoped_by_a_tag()
        actions = [action for action in actions if not any(action in one.actions for one in scoped)]
        account.grants.append(_grant(call, name, actions, node_role, f"{remedy} of {call.address}"))
        account.grants.append(Grant(name, scoped))
        account.grants.append(Grant(name, _further(call, "iam_policy_statements")))
        built.attach([name], call.texts(extra), call.at)

    def _scoped_by_a_tag(self) -> list[Statement]:
        """Only where Karpenter does not always set that tag by itself."""
        call = self.call
        if self.version < (20,):
            tags = {call.text("irsa_tag_key", DISCOVERY): call.texts("irsa_tag_values") or [call.cluster]}
            return [Statement([permissions.TERMINATE], [ANY], call.position_of("irsa_tag_key"), tags)]
        if self.version >= (21,) or (self.version >= (20, 24) and call.value("enable_v1_permissions") is True):
            at = call.position_of("version" if self.version >= (21,) else "enable_v1_permissions")
            return [Statement([permissions.MAKE_A_TEMPLATE], [ANY], at, {permissions.CLUSTER_TAG: [ANY]})]
        return []

    def _trusted(self) -> list[Named]:
        call, listed = self.call, "irsa_namespace_service_accounts"
        if self.version >= (21,):
            names = [f"iam_role_{kind}_assume_policy_documents" for kind in ("source", "override")]
            documents = ((one, call.position_of(name)) for name in names for one in as_list(call.value(name)))
            return [found for document, at in documents for found in policies.trusted(document, at)]
        if self.version >= (20,) and not call.may_be_on("enable_irsa", False):
            return []
        return [Named(user, call.position_of(listed)) for user in call.texts(listed) or ["karpenter:karpenter"]]


class Addons(RemoteModule):
    """The module eks-blueprints-addons, which gives the role of the nodes no access to the cluster."""

    majors = (1,)

    @property
    def _usual_name(self) -> str:
        return f"karpenter-{self.call.cluster}"

    @property
    def _node_role(self) -> IamRole:
        node = self.call.part("karpenter_node")
        if node.value("create_iam_role", True) is not True:
            return IamRole(name_in(node.text("iam_role_arn", ANY)), node.at, is_created=False)
        name, at, _ = node.name_or_prefix("iam_role_name", self._usual_name, "iam_role_use_name_prefix")
        return IamRole(name, at, is_for_nodes=True)

    @property
    def _profile(self) -> Named:
        node = self.call.part("karpenter_node")
        default = node.text("iam_role_name", self._usual_name)
        return node.name_or_prefix("instance_profile_name", default, "iam_role_use_name_prefix")

    @property
    def _controller(self) -> Named:
        return self.call.part("karpenter").name_or_prefix("role_name", "karpenter", "role_name_use_prefix")

    @property
    def _queue(self) -> Named:
        return self.call.part("karpenter_sqs").named("queue_name", self._usual_name)

    def outputs(self, wanted: str) -> Any:
        if wanted not in ("karpenter", ""):
            return None
        node, controller = self._node_role.name, self._controller.name
        karpenter = role_outputs(
            controller,
            node_iam_role_name=node,
            node_iam_role_arn=arn_of("role", node),
            node_instance_profile_name=self._profile.name,
            sqs=attributes(queue_name=self._queue.name, queue_arn=arn_of("queue", self._queue.name)),
        )
        return attributes(karpenter=karpenter)

    def add_to(self, built: Builder) -> None:
        call, account = self.call, built.account
        for key, add_on in call.each("eks_addons"):
            add_add_on(built, add_on.text("name", key), add_on)
        if not call.may_be_on("enable_karpenter", False):
            return
        account.roles.append(node := self._node_role)
        # Early versions name and switch the instance profile in other ways.
        account.unseen.update([ResourceType.ROLES] if self.version < (1, 16) else ())
        if call.part("karpenter_node").may_be_on("create_instance_profile"):
            account.profiles.append(Profile(*self._profile[:2], node.name))
        if call.may_be_on("karpenter_enable_spot_termination"):
            _add_queue(built, self._queue)
        if call.part("karpenter").may_be_on("create_role"):
            self._add_the_controller(built, call.part("karpenter"), node.name)

    def _add_the_controller(self, built: Builder, given: Arguments, node_role: str) -> None:
        call, (name, at, _) = self.call, self._controller
        user = f"{given.text('namespace', 'karpenter')}:{given.text('service_account_name', 'karpenter')}"
        user = ANY if given.value("trust_policy_statements") else user
        built.account.roles.append(IamRole(name, at, False, True, [Named(user, given.position_of("namespace"))]))
        actions = [*permissions.OF_EVERY_MODULE, "eks:DescribeCluster"]
        actions += permissions.ON_THE_QUEUE * call.may_be_on("karpenter_enable_spot_termination")
        if self.version >= (1, 10) and call.may_be_on("karpenter_enable_instance_profile_creation"):
            actions += [*permissions.ON_PROFILES, *["iam:ListInstanceProfiles"] * (self.version >= (1, 23))]
        further = _further(given, "policy_statements")
        for kind in ("source", "override"):
            documents = as_list(given.value(f"{kind}_policy_documents"))
            further += [statement for document in documents for statement in policies.allowing(document, given.at)]
        remedy = f"karpenter.policy_statements of {call.address}"
        built.account.grants += [_grant(call, name, actions, node_role, remedy), Grant(name, further)]
        built.attach([name], given.texts("role_policies"), given.at)
