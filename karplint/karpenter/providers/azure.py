from karplint.karpenter.providers.provider import ClassKind, Provider

AZURE = Provider(
    "Azure", ClassKind("karpenter.azure.com", "AKSNodeClass"), built_in_classes=("default", "system-surge")
)
