"""The AWS provider. Its releases number the shared facts too, so those are in `releases.py`."""

from karplint.karpenter import labels, node_setup, releases, requirements
from karplint.karpenter.providers.provider import ClassKind, Provider

AWS = Provider(
    "AWS",
    ClassKind("karpenter.k8s.aws", "EC2NodeClass"),
    releases=tuple(releases.KNOWN),
    is_aws=True,
    converts=True,
    class_versions=(("v1beta1", releases.SERVES_V1BETA1), ("v1", releases.SERVES_V1)),
    has_modelled_class=True,
    labels=labels.aws_labels,
    label_restriction=labels.restriction,
    label_prefixes=(labels.ZONE_ID,),
    label_for=lambda name: f"{labels.AWS_DOMAIN}/{name}",
    naming_labels=(requirements.FAMILY,),
    labels_in_name=requirements.implied_by_name,
    node_setup=node_setup.of_class,
)
