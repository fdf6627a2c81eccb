"""The Azure provider, whether it is installed from its chart or run by AKS as node auto-provisioning."""

from karplint.karpenter.providers.azure import class_rules, labels, releases, sizes
from karplint.karpenter.providers.provider import BuiltInPool, ClassKind, Drift, Provider
from karplint.karpenter.releases import Release


def _class_drift(field: str, release: Release) -> Drift:
    return Drift.NONE if release in releases.NOT_IN_THE_HASH.get(field, ()) else Drift.ALL


AZURE = Provider(
    "Azure",
    ClassKind(labels.DOMAIN, "AKSNodeClass"),
    is_managed=True,
    releases=releases.KNOWN,
    core_release=releases.core_of,
    image=r"\baks/karpenter\b|karpenter-provider-azure",
    class_versions=releases.CLASS_VERSIONS,
    class_rule=class_rules.run,
    class_drift=_class_drift,
    built_in_classes=("default", "system-surge"),
    built_in_pools=(BuiltInPool("default"), BuiltInPool("system-surge", taint="CriticalAddonsOnly")),
    labels=labels.own_labels,
    label_restriction=labels.restriction,
    label_prefixes=(f"{labels.DOMAIN}/", f"{labels.AKS_DOMAIN}/", "topology.disk.csi.azure.com/"),
    label_for=labels.label_for,
    naming_labels=(labels.SKU_NAME,),
    labels_in_name=sizes.implied_by_name,
    misnamed=sizes.misnamed,
)
