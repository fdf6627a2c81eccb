"""Chooses the model of a remote module, by its address and its version."""

import re
from typing import Any

from karplint.model.account import ANY, ResourceType
from karplint.sources.terraform import versions
from karplint.sources.terraform.aws import eks_module
from karplint.sources.terraform.aws.arguments import Arguments, arn_of, role_outputs, tagged
from karplint.sources.terraform.aws.karpenter_modules import Addons, KarpenterSubmodule
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.resources import Builder
from karplint.sources.terraform.aws.vpc_module import Vpc

# In the registry, in Git, or as Terragrunt writes it.
_ADDRESS = re.compile(
    r"(?:^|[/:])(terraform-aws-modules|aws-ia)/(?:terraform-aws-)?([\w-]+)(?:/aws|\.git)?/*(?:modules/([\w-]+)/?)?"
    r"(?:\?(?:.*&)?(?:ref|version)=([^&]*).*)?$"
)
_FOR_KARPENTER = re.compile(r"karpenter|ec2\.amazonaws|WorkerNode", re.I)


class Unrelated(RemoteModule):
    unseen = ()


class OfSomeWorkload(RemoteModule):
    """One that makes a role, a policy or a queue for something. Only its arguments tell for what."""

    def _may_be_karpenters(self) -> bool:
        names = [name for name in self.call.names if re.search(r"name|service_account|providers|associations", name)]
        return _FOR_KARPENTER.search(self.call.written() + repr(list(map(self.call.value, names)))) is not None

    def outputs(self, wanted: str) -> Any:
        if self._may_be_karpenters():
            return None
        # No real name has a blank in it.
        name = f"of {self.call.random('workload')}"
        return role_outputs(name, name=name, arn=arn_of("role", name))

    def add_to(self, built: Builder) -> None:
        if self._may_be_karpenters():
            never = {ResourceType.SUBNETS, ResourceType.SECURITY_GROUPS, ResourceType.NODES}
            built.account.unseen.update(set(ResourceType) - never)


class SecurityGroup(RemoteModule):
    def add_to(self, built: Builder) -> None:
        layers = [*built.default_tags, {"Name": self.call.text("name", ANY)}, self.call.value("tags")]
        built.account.security_groups.append(tagged(self.call.at, *layers, name=self.call.text("name") + ANY))


class Queue(RemoteModule):
    unseen = (ResourceType.QUEUES, ResourceType.EVENTS)


class Nodes(RemoteModule):
    unseen = (ResourceType.NODES, ResourceType.ROLES, ResourceType.ACCESS)


_MODELS: dict[tuple[str, str], type[RemoteModule]] = {
    ("eks", ""): eks_module.Eks,
    ("eks", "karpenter"): KarpenterSubmodule,
    ("eks", "aws-auth"): eks_module.AwsAuth,
    ("eks", "eks-managed-node-group"): eks_module.ManagedNodeGroup,
    ("eks", "self-managed-node-group"): eks_module.SelfManagedNodeGroup,
    ("eks", "fargate-profile"): eks_module.FargateProfile,
    ("eks", "hybrid-node-role"): Nodes,
    ("vpc", ""): Vpc,
    ("eks-blueprints-addons", ""): Addons,
}
_BY_PURPOSE: dict[str, type[RemoteModule]] = {
    **dict.fromkeys(("iam", "eks-pod-identity", "eks-blueprints-addon", "eks-blueprints-teams"), OfSomeWorkload),
    **dict.fromkeys(("sqs", "eventbridge"), Queue),
    "security-group": SecurityGroup,
    "autoscaling": Nodes,
}


def model_of(call: Arguments, source: str) -> RemoteModule:
    match = _ADDRESS.search(source[:500])
    owner, name, submodule, reference = match.groups("") if match else ("", "", "", "")
    # Each module of terraform-aws-modules keeps to the service that it is named after.
    other = Unrelated if owner == "terraform-aws-modules" else RemoteModule
    model = _MODELS.get((name, submodule)) or _BY_PURPOSE.get(name, other)
    constraint = reference or call.value("version")
    # A branch, or a constraint that is not known, may stand for any version.
    is_open = constraint is None or re.fullmatch(r"\s*>=?[\s\d.]+", str(constraint))
    newest = (model.major_for(call), versions.LAST, versions.LAST) if is_open else (versions.LAST,)
    version = versions.newest_allowed(constraint) or newest
    if model.majors and version[0] not in model.majors:
        model = eks_module.EksOfAnyVersion if model is eks_module.Eks else RemoteModule
    return model(call, version)
