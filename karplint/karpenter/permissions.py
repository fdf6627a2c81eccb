"""The IAM actions that the controller calls, by release, and what fails without each. The source is its code."""

from enum import Enum, auto
from typing import NamedTuple

from karplint.karpenter.releases import Span

PASS_ROLE = "iam:PassRole"
MAKE_A_TEMPLATE, TERMINATE = "ec2:CreateLaunchTemplate", "ec2:TerminateInstances"
FOR_ZONAL_SHIFT = "arc-zonal-shift:GetManagedResource"
CLUSTER_TAG = "eks:eks-cluster-name"
OWN_TAGS = {
    **dict.fromkeys(("karpenter.sh/nodepool", "karpenter.sh/nodeclaim", "Name"), Span("..")),
    **dict.fromkeys(("karpenter.k8s.aws/ec2nodeclass", "karpenter.k8s.aws/cluster"), Span("..")),
    "karpenter.sh/provisioner-name": Span("..0.32"),
    "karpenter.sh/managed-by": Span("..0.37"),
    CLUSTER_TAG: Span("1.0.."),
}
"""Those that Karpenter puts on what it launches, besides kubernetes.io/cluster/NAME."""
_TO_LAUNCH = (
    *("ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateLaunchTemplate", "ec2:CreateTags", "ec2:DescribeImages"),
    *("ec2:DescribeInstances", "ec2:DescribeInstanceTypes", "ec2:DescribeInstanceTypeOfferings"),
    *("ec2:DescribeLaunchTemplates", "ec2:DescribeSecurityGroups", "ec2:DescribeSubnets"),
)
_TO_MAKE_PROFILES = tuple(f"iam:{verb}InstanceProfile" for verb in ("Get", "Create", "Tag", "AddRoleTo"))
_TO_DELETE_PROFILES = ("iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile")
_FOR_PRICES = ("pricing:GetProducts", "ec2:DescribeSpotPriceHistory")
ON_PROFILES = (*_TO_MAKE_PROFILES, *_TO_DELETE_PROFILES)
ON_THE_QUEUE = ("sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage")
OF_EVERY_MODULE = (*_TO_LAUNCH, *_FOR_PRICES, "ec2:TerminateInstances", "ec2:DeleteLaunchTemplate", "ssm:GetParameter")
"""What each version of the usual Terraform modules allows."""


class Use(Enum):
    """What makes the controller call an action."""

    ALWAYS = auto()
    PUBLIC_ENDPOINTS = auto()
    """The cluster is not in an isolated VPC."""
    ROLE = auto()
    ALIAS = auto()
    QUEUE = auto()
    CLUSTER_LOOKUP = auto()
    RESERVATIONS = auto()
    PLACEMENT_GROUP = auto()
    ZONAL_SHIFT = auto()


class Need(NamedTuple):
    actions: tuple[str, ...]
    use: Use
    without: str
    stops_nodes: bool = True
    releases: Span = Span("0.32..")


NEEDS = (
    Need(_TO_LAUNCH, Use.ALWAYS, "no node is launched"),
    Need(("ec2:TerminateInstances",), Use.ALWAYS, "no node is terminated"),
    Need(("ssm:GetParameter",), Use.ALIAS, "a class that does not name its AMI finds none"),
    Need(
        ("eks:DescribeCluster",), Use.CLUSTER_LOOKUP, "the controller does not find the cluster's endpoint or network"
    ),
    Need(_TO_MAKE_PROFILES, Use.ROLE, "a class with a role gets no instance profile"),
    Need(ON_THE_QUEUE, Use.QUEUE, "no interruption is handled"),
    Need(
        ("ec2:DescribeCapacityReservations",),
        Use.RESERVATIONS,
        "a class that selects reservations is not ready",
        releases=Span("1.3.."),
    ),
    Need(
        ("ec2:DescribePlacementGroups",),
        Use.PLACEMENT_GROUP,
        "a class that selects a placement group is not ready",
        releases=Span("1.11.."),
    ),
    Need((FOR_ZONAL_SHIFT,), Use.ZONAL_SHIFT, "the controller exits at start", releases=Span("1.12..")),
    Need(("ec2:DeleteLaunchTemplate",), Use.ALWAYS, "launch templates pile up", False),
    Need(_TO_DELETE_PROFILES, Use.ROLE, "the deletion of a class never ends", False),
    Need(_FOR_PRICES, Use.PUBLIC_ENDPOINTS, "types are chosen by the prices that the release was built with", False),
    Need(
        ("iam:ListInstanceProfiles",),
        Use.PUBLIC_ENDPOINTS,
        "the deletion of a class never ends, and old instance profiles pile up",
        False,
        Span("1.7.."),
    ),
    Need(
        ("ec2:DescribeInstanceStatus",),
        Use.ALWAYS,
        "instances that fail EC2's status checks are not noticed",
        False,
        Span("1.12.."),
    ),
)
