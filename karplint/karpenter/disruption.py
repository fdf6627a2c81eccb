"""What keeps Karpenter from draining a node."""

from typing import Any

from karplint.karpenter import releases
from karplint.karpenter.releases import Release
from karplint.kube.duration import parse_duration
from karplint.kube.taints import Taint

DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"


def is_a_duration(value: Any) -> bool:
    return type(value) is str and (parse_duration(value) or 0) > 0


def protects_a_pod(value: Any, release: Release) -> bool:
    return value == "true" or (release in releases.PROTECTS_FOR_A_DURATION and is_a_duration(value))


def draining_taint(release: Release) -> Taint:
    """Karpenter does not evict a pod that tolerates it."""
    if release in releases.STORES_V1:
        return Taint("karpenter.sh/disrupted", "", "NoSchedule")
    return Taint("karpenter.sh/disruption", "disrupting", "NoSchedule")
