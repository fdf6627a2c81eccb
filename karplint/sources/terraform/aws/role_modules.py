"""The modules of terraform-aws-modules that make a role, a policy or the like for one workload."""

import re
from collections.abc import Iterator
from typing import Any

from karplint.model.account import ANY, Association, Grant, IamRole, Named, ResourceType, Statement
from karplint.sources.terraform.aws.arguments import arn_of, role_outputs
from karplint.sources.terraform.aws.policies import user_in
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.resources import Builder, association_of

_FOR_KARPENTER = re.compile(r"karpenter|ec2\.amazonaws|WorkerNode", re.I)


class OfSomeWorkload(RemoteModule):
    """Only its arguments tell what it is for. By itself, one of which nothing more is known."""

    unseen: tuple[ResourceType, ...] = tuple(
        set(ResourceType) - {ResourceType.SUBNETS, ResourceType.SECURITY_GROUPS, ResourceType.NODES}
    )

    def outputs(self, wanted: str) -> Any:
        # No real name has a blank in it.
        name = self._role_for_karpenter() if self._may_be_karpenters() else f"of {self.call.random('workload')}"
        return role_outputs(name, name=name, arn=arn_of("role", name)) if name else None

    def add_to(self, built: Builder) -> None:
        if self._may_be_karpenters():
            self._add_for_karpenter(built)

    def _may_be_karpenters(self) -> bool:
        names = [name for name in self.call.names if re.search(r"name|service_account|providers|associations", name)]
        return _FOR_KARPENTER.search(self.call.written() + repr(list(map(self.call.value, names)))) is not None

    def _role_for_karpenter(self) -> str:
        """Empty if it is not known."""
        return ""

    def _add_for_karpenter(self, built: Builder) -> None:
        built.account.unseen.update(self.unseen)


class OfIam(OfSomeWorkload):
    unseen = (ResourceType.ROLES, ResourceType.IDENTITIES, ResourceType.POLICIES)


class RoleForServiceAccounts(OfIam):
    """iam-role-for-service-accounts, from version 6. The modules below differ from it in their arguments.

    The role's name and its users are read. Its policies are not, so it may do anything.
    """

    @property
    def _name(self) -> Named:
        return self.call.name_or_prefix("name", "", "use_name_prefix")

    @property
    def _is_created(self) -> bool:
        return self.call.may_be_on("create")

    def _trusted(self) -> Iterator[Named]:
        for _, provider in self.call.each("oidc_providers"):
            at = provider.position_of("namespace_service_accounts")
            yield from (Named(user, at) for user in provider.texts("namespace_service_accounts"))

    def _associations(self) -> Iterator[Association]:
        return iter(())

    def _role_for_karpenter(self) -> str:
        return self._name.name if self._is_created else ""

    def _add_for_karpenter(self, built: Builder) -> None:
        if self._is_created:
            (name, at, _), trusted, associations = self._name, list(self._trusted()), list(self._associations())
            users = [*trusted, *(one.service_account for one in associations)]
            is_the_controllers = any("karpenter" in user.name.partition(":")[2] for user in users)
            built.account.roles.append(IamRole(name, at, is_for_the_controller=is_the_controllers, trusts=trusted))
            built.account.associations += associations
            built.account.grants.append(Grant(name, [Statement([ANY], [ANY], self.call.at)]))


class RoleForServiceAccountsOfEks(RoleForServiceAccounts):
    """iam-role-for-service-accounts-eks, before version 6."""

    @property
    def _name(self) -> Named:
        return self.call.own_name("role_name")

    @property
    def _is_created(self) -> bool:
        return self.call.may_be_on("create_role")


class RoleWithOidc(RoleForServiceAccountsOfEks):
    @property
    def _is_created(self) -> bool:
        return self.call.may_be_on("create_role", False)

    def _trusted(self) -> Iterator[Named]:
        lists = ("oidc_fully_qualified_subjects", "oidc_subjects_with_wildcards")
        subjects = [(one, self.call.position_of(name)) for name in lists for one in self.call.texts(name)]
        for subject, at in subjects or [(ANY, self.call.at)]:
            yield Named(user_in(subject), at)


class PodIdentity(RoleForServiceAccounts):
    def _trusted(self) -> Iterator[Named]:
        """Further statements may trust a token."""
        return (Named(ANY, self.call.at) for name in self.call.names if name == "trust_policy_statements")

    def _associations(self) -> Iterator[Association]:
        for _, written in self.call.each("associations"):
            yield association_of(written.over(self.call.value("association_defaults")), self._name.name)
