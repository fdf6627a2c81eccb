"""What an upgrade asks for outside Git, by the line that brings it. The source is upstream's upgrade guide."""

from karplint.karpenter.releases import Release

STEPS: dict[tuple[int, int], tuple[str, ...]] = {
    (0, 33): (
        "IAM: allow ec2:CreateTags on spot-instances-request.",
        "Default: drift is on, so nodes that no longer match their pool are replaced.",
        "Settings: the ConfigMap karpenter-global-settings is no longer read.",
    ),
    (0, 34): ("Default: each pool gets a budget of 10%, where nodes were disrupted one at a time.",),
    (0, 35): ("Tags: those of the chart and the image no longer start with v.",),
    (0, 36): ("Metrics: the instance types' price_estimate becomes offering_price_estimate.",),
    (0, 37): ("Order: upgrade the CRDs before the controller.",),
    (1, 0): (
        "IAM: apply the v1 controller policy, which is scoped by the tag eks:eks-cluster-name.",
        "Default: a new class allows one hop to the metadata service, which shuts out pods without host networking.",
        "Metrics: many are renamed or dropped; upstream's v1 migration guide lists them.",
    ),
    (1, 1): (
        "Labels: instance-accelerator-name gets the real names of Neuron devices, such as trainium and inferentia2.",
        "AMIs: instanceStorePolicy: RAID0 now takes effect on Bottlerocket, and needs v1.22.0 or later.",
        "Tags: launch templates get eks:eks-cluster-name in place of karpenter.k8s.aws/cluster.",
    ),
    (1, 2): ("Metrics: the values of the label reason are in snake case, such as drifted.",),
    (1, 3): (
        "Metrics: karpenter_ignored_pod_count becomes karpenter_scheduler_ignored_pod_count.",
        "IAM: allow ec2:DescribeCapacityReservations, if you turn ReservedCapacity on.",
    ),
    (1, 6): ("Default: ReservedCapacity is on, so open capacity reservations are used only if a class selects them.",),
    (1, 7): (
        "IAM: allow iam:ListInstanceProfiles.",
        "Metrics: karpenter_pods_pods_drained_total becomes karpenter_pods_drained_total.",
        "Metrics: in karpenter_nodeclaims_disrupted_total, the reason liveness becomes registration_timeout.",
    ),
    (1, 9): ("IAM: upstream's template splits the controller policy into five; attach all of them.",),
    (1, 10): ("EventBridge: add the detail-type of capacity reservation interruptions to the queue's rules.",),
    (1, 11): ("IAM: allow ec2:DescribePlacementGroups.",),
    (1, 12): ("IAM: allow ec2:DescribeInstanceStatus, and for zonal shift arc-zonal-shift:GetManagedResource.",),
    (1, 14): ("CRDs: there is a new one, CapacityBuffer, which Helm does not add from a chart's crds/ folder.",),
}


def between(before: Release, after: Release) -> list[str]:
    return [
        f"{major}.{minor}: {step}"
        for (major, minor), steps in STEPS.items()
        if before[:2] < (major, minor) <= after[:2]
        for step in steps
    ]
