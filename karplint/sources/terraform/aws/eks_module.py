"""terraform-aws-modules/eks, with its submodules for nodes and for aws-auth."""

from collections.abc import Iterator
from typing import Any

from karplint.model.account import ANY, Access, EksCluster, IamRole, Named, ResourceType, name_in
from karplint.sources.terraform.aws import nodes, resources
from karplint.sources.terraform.aws.arguments import NETWORK, Arguments, arn_of, attributes, role_outputs, tagged
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.resources import Builder
from karplint.sources.terraform.values import Fields, Unknown


class EksOfAnyVersion(RemoteModule):
    """Every version takes the cluster's name and version under one of two names."""

    @property
    def name(self) -> Named:
        return self._either("cluster_name", "name")

    def outputs(self, wanted: str) -> Any:
        return attributes(cluster_name=self.name.name)

    def add_to(self, built: Builder) -> None:
        if self.call.may_be_on("create"):
            built.account.clusters.append(self._cluster(ANY))
            super().add_to(built)

    def _cluster(self, authentication: str) -> EksCluster:
        is_own = NETWORK in repr([self.call.value("vpc_id"), self.call.value("subnet_ids")])
        return EksCluster(*self.name[:2], self._either("cluster_version", "kubernetes_version"), authentication, is_own)

    def _either(self, old: str, new: str) -> Named:
        return self.call.named(old if old in self.call.names else new, ANY)


class Eks(EksOfAnyVersion):
    majors = (18, 19, 20, 21)

    def outputs(self, wanted: str) -> Any:
        more = {"cluster_id": self.name.name} if self.version < (19,) else {}
        if wanted in ("node_iam_role_name", "node_iam_role_arn"):
            role = self._role_of_auto_mode.name
            more |= {"node_iam_role_name": role, "node_iam_role_arn": arn_of("role", role)}
        # A node group may itself refer to the other outputs.
        more |= {wanted: self._roles_of_groups()} if wanted == "eks_managed_node_groups" else {}
        return attributes(cluster_name=self.name.name, **more)

    def _roles_of_groups(self) -> Any:
        roles = {key: nodes.role_of_group(group, key).name for key, group in self._groups("eks_managed_node_group")}
        groups = {key: role_outputs(name) for key, name in roles.items()}
        return Unknown("eks_managed_node_groups") if ANY in groups else Fields(groups)

    def add_to(self, built: Builder) -> None:
        call, account, name = self.call, built.account, self.name.name
        if not call.may_be_on("create"):
            return
        mode = call.text("authentication_mode", "API_AND_CONFIG_MAP") if self.version >= (20,) else "CONFIG_MAP"
        account.clusters.append(self._cluster(mode))
        self._add_security_groups(built)
        # In 18, each node group has a security group of its own too.
        account.unseen.update([ResourceType.SECURITY_GROUPS] if self.version < (19,) else ())
        for key, group in self._groups("eks_managed_node_group"):
            nodes.add_module_group(account, name, group, key)
        for key, group in self._groups("self_managed_node_group"):
            nodes.add_self_managed(account, name, group, key)
        for _, profile in self._groups("fargate_profile"):
            nodes.add_fargate(account, name, list(profile.blocks("selectors")))
        config = call.part(self._spelled("compute_config"))
        resources.add_auto_mode(built, name, config, config.text("node_role_arn", self._role_of_auto_mode.name))
        if config.may_be_on("enabled", False) and call.may_be_on("create_node_iam_role"):
            account.roles.append(IamRole(*self._role_of_auto_mode[:2]))
        for key, add_on in call.each(self._spelled("addons")):
            resources.add_add_on(built, add_on.text("name", key), add_on)
        for _, entry in call.each("access_entries"):
            account.access.append(resources.access_of(entry, name, bool(entry.value("policy_associations"))))
        if self.version < (20,):
            AwsAuth(call, self.version).add_to(built)

    @property
    def _role_of_auto_mode(self) -> Named:
        return self.call.name_or_prefix(
            "node_iam_role_name", f"{self.name.name}-eks-auto", "node_iam_role_use_name_prefix"
        )

    @classmethod
    def major_for(cls, call: Arguments) -> int:
        return 20 if "cluster_name" in call.names else 21

    def _spelled(self, name: str) -> str:
        """Before 21, many arguments start with cluster_."""
        return name if self.version >= (21,) else f"cluster_{name}"

    def _groups(self, kind: str) -> Iterator[tuple[str, Arguments]]:
        """Before 21, a group takes what it does not set from the module's defaults."""
        defaults = self.call.value(f"{kind}_defaults") if self.version < (21,) else None
        for key, group in self.call.each(f"{kind}s"):
            if group.may_be_on("create"):
                yield key, group.over(defaults)

    def _add_security_groups(self, built: Builder) -> None:
        call, name, tags = self.call, self.name.name, self.call.value("tags")
        copies_tags = call.may_be_on(f"create_{self._spelled('primary_security_group_tags')}")
        resources.add_primary_group(built, name, call.at, *([tags, call.value("cluster_tags")] if copies_tags else []))
        owned = {f"kubernetes.io/cluster/{name}": "owned"}
        for group, ending, own in (
            (self._spelled("security_group"), "cluster", {}),
            ("node_security_group", "node", owned),
        ):
            if call.may_be_on(f"create_{group}"):
                title = call.text(f"{group}_name", f"{name}-{ending}")
                layers = [*built.default_tags, tags, {"Name": title, **own}, call.value(f"{group}_tags")]
                named = call.name_or_prefix(f"{group}_name", title, f"{group}_use_name_prefix")
                built.account.security_groups.append(
                    tagged(call.position_of(f"{group}_tags"), *layers, name=named.name)
                )


class AwsAuth(RemoteModule):
    def add_to(self, built: Builder) -> None:
        call, is_the_submodule = self.call, self.version >= (20,)
        is_managed = call.may_be_on("manage_aws_auth_configmap", is_the_submodule)
        if is_managed or call.may_be_on("create_aws_auth_configmap", False):
            built.account.manages_aws_auth = True
        arns = [(row.text("rolearn", ANY), row.at) for _, row in call.each("aws_auth_roles")]
        for system in ("windows", "non_windows"):
            arns += [(arn, call.at) for arn in call.texts(f"aws_auth_node_iam_role_arns_{system}")]
        built.account.access += [Access.of_a_row(name_in(arn), at) for arn, at in arns]


class ManagedNodeGroup(RemoteModule):
    def outputs(self, wanted: str) -> Any:
        return role_outputs(nodes.role_of_group(self.call, "").name)

    def add_to(self, built: Builder) -> None:
        nodes.add_module_group(built.account, self.call.cluster, self.call, "")


class SelfManagedNodeGroup(RemoteModule):
    def add_to(self, built: Builder) -> None:
        nodes.add_self_managed(built.account, self.call.cluster, self.call, "")


class FargateProfile(RemoteModule):
    def add_to(self, built: Builder) -> None:
        nodes.add_fargate(built.account, self.call.cluster, list(self.call.blocks("selectors")))
