from karplint.karpenter import labels
from karplint.karpenter.providers.provider import BuiltInPool, ClassKind, LifetimeLimit, Provider

_BUILT_IN_NODES = ((labels.CAPACITY_TYPE, ("on-demand",)), ("eks.amazonaws.com/instance-category", ("c", "m", "r")))

AUTO_MODE = Provider(
    "EKS Auto Mode",
    ClassKind("eks.amazonaws.com", "NodeClass"),
    built_in_classes=("default", "system-surge"),
    lifetime_limit=LifetimeLimit(21 * 24, default_grace_period="24h"),
    label_prefixes=("eks.amazonaws.com/", labels.ZONE_ID),
    built_in_pools=(
        BuiltInPool("general-purpose", (*_BUILT_IN_NODES, (labels.ARCH, ("amd64",)))),
        BuiltInPool("system", _BUILT_IN_NODES, taint="CriticalAddonsOnly"),
    ),
)
