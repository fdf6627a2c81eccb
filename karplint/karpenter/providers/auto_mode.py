from karplint.karpenter.providers.provider import ClassKind, LifetimeLimit, Provider

AUTO_MODE = Provider(
    "EKS Auto Mode",
    ClassKind("eks.amazonaws.com", "NodeClass"),
    built_in_classes=("default", "system-surge"),
    lifetime_limit=LifetimeLimit(21 * 24, default_grace_period="24h"),
)
