from karplint.karpenter import labels, requirements
from karplint.karpenter.providers.provider import ClassKind, Provider

AWS = Provider(
    "AWS",
    ClassKind("karpenter.k8s.aws", "EC2NodeClass"),
    has_release_facts=True,
    labels=labels.aws_labels,
    labels_in_name=requirements.implied_by_name,
    label_prefixes=(labels.ZONE_ID,),
)
