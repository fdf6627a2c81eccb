from karplint.karpenter.providers.provider import BuiltInPool, ClassKind, Provider

AZURE = Provider(
    "Azure",
    ClassKind("karpenter.azure.com", "AKSNodeClass"),
    built_in_classes=("default", "system-surge"),
    label_prefixes=("karpenter.azure.com/", "kubernetes.azure.com/", "topology.disk.csi.azure.com/"),
    built_in_pools=(BuiltInPool("default"), BuiltInPool("system-surge", taint="CriticalAddonsOnly")),
)
