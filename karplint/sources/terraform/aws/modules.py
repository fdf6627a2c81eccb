"""Chooses the model of a remote module, by its address and its version."""

import re
from typing import Any

from karplint.model.account import ANY, ResourceType, is_whole
from karplint.sources.terraform import versions
from karplint.sources.terraform.aws import eks_module, role_modules
from karplint.sources.terraform.aws.arguments import Arguments, tagged
from karplint.sources.terraform.aws.karpenter_modules import Addons, KarpenterSubmodule
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.resources import Builder
from karplint.sources.terraform.aws.vpc_module import Vpc

# In the registry, in Git, or as Terragrunt writes it.
_ADDRESS = re.compile(
    r"(?:^|[/:])(terraform-aws-modules|aws-ia)/(?:terraform-aws-)?([\w-]+)(?:/aws|\.git)?/*(?:modules/([\w-]+)/?)?"
    r"(?:\?(?:.*&)?(?:ref|version)=([^&]*).*)?$"
)
# A module's address ends with its main provider.
_WITHOUT_AWS = re.compile(r"^[\w-]+/[\w-]+/(null|random|local|time|tls)$|/terraform-null-[\w-]+")


class OfAnUnknownRevision(RemoteModule):
    """For a commit or a branch. The arguments tell the names, but policies and access differ between releases."""

    unseen = (ResourceType.POLICIES, ResourceType.ACCESS)

    def __init__(self, newest: RemoteModule) -> None:
        super().__init__(newest.call, newest.version)
        self._newest = newest

    def outputs(self, wanted: str) -> Any:
        return self._newest.outputs(wanted)

    def add_to(self, built: Builder) -> None:
        self._newest.add_to(built)
        super().add_to(built)


class Unrelated(RemoteModule):
    unseen = ()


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
    ("iam", "iam-role-for-service-accounts"): role_modules.RoleForServiceAccounts,
    ("iam", "iam-role-for-service-accounts-eks"): role_modules.RoleForServiceAccountsOfEks,
    ("iam", "iam-assumable-role-with-oidc"): role_modules.RoleWithOidc,
    ("eks-pod-identity", ""): role_modules.PodIdentity,
    ("vpc", ""): Vpc,
    ("eks-blueprints-addons", ""): Addons,
}
_BY_PURPOSE: dict[str, type[RemoteModule]] = {
    "iam": role_modules.OfIam,
    **dict.fromkeys(("eks-blueprints-addon", "eks-blueprints-teams"), role_modules.OfSomeWorkload),
    **dict.fromkeys(("sqs", "eventbridge"), Queue),
    "security-group": SecurityGroup,
    "autoscaling": Nodes,
}


def model_of(call: Arguments, source: str) -> RemoteModule:
    match = _ADDRESS.search(source[:500])
    owner, name, submodule, reference = match.groups("") if match else ("", "", "", "")
    # Each module of terraform-aws-modules keeps to the service that it is named after.
    other = Unrelated if owner == "terraform-aws-modules" or _WITHOUT_AWS.search(source[:500]) else RemoteModule
    model = _MODELS.get((name, submodule)) or _BY_PURPOSE.get(name, other)
    constraint = reference or call.value("version")
    version = versions.newest_allowed(constraint)
    is_open = constraint is None or re.fullmatch(r"\s*>=?[\s\d.]+", str(constraint))
    is_a_revision = bool(reference) and version is None and is_whole(reference)
    # A constraint that is not known may stand for any version.
    newest = (model.major_for(call), versions.LAST, versions.LAST) if is_open or is_a_revision else (versions.LAST,)
    version = version or newest
    if model.majors and version[0] not in model.majors:
        model = eks_module.EksOfAnyVersion if model is eks_module.Eks else RemoteModule
    return OfAnUnknownRevision(model(call, version)) if is_a_revision and model.majors else model(call, version)
