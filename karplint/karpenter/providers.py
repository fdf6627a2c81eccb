"""Which provider a pool belongs to. NodePool is shared by all; the facts about releases are AWS's alone."""

from karplint.errors import closest
from karplint.kube.objects import Object, text

AWS = ("karpenter.k8s.aws", "EC2NodeClass")
AUTO_MODE = ("eks.amazonaws.com", "NodeClass")
CLASS_KINDS = (AWS, AUTO_MODE, ("karpenter.azure.com", "AKSNodeClass"))
AUTO_MODE_MAX_LIFETIME_HOURS = 21 * 24
AUTO_MODE_DEFAULT_GRACE_PERIOD = "24h"


def class_kind(reference: Object, default: tuple[str, str] = AWS) -> tuple[str, str]:
    """The group and kind in a nodeClassRef. v1beta1 may leave out either."""
    group = (text(reference, "group") or text(reference, "apiVersion")).partition("/")[0]
    kind = text(reference, "kind")
    if not group and not kind:
        return default
    if not group or not kind:
        return next((known for known in CLASS_KINDS if group == known[0] or kind == known[1]), (group, kind))
    return group, kind


def intended(group: str, kind: str) -> tuple[str, str] | None:
    """The known provider that a group and kind mean, or are a slip for."""
    for known in sorted(CLASS_KINDS, key=lambda known: known[0] != group):
        if group == known[0] or kind == known[1] != "NodeClass":
            return known
    for known in CLASS_KINDS:
        if closest(group, [known[0]], 0.9) and closest(kind, [known[1]], 0.85):
            return known
    return None
