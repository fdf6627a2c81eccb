"""EKS Auto Mode. AWS runs it, and changes it without releases, so these facts follow the EKS user guide."""

from typing import Any

from karplint.karpenter import labels
from karplint.karpenter.amounts import STORAGE, UNBOUNDED, amount_of
from karplint.karpenter.node_setup import NodeSetup
from karplint.karpenter.providers.provider import BuiltInPool, ClassKind, LifetimeLimit, Provider
from karplint.karpenter.releases import Span
from karplint.kube import dig

_DOMAIN = labels.AUTO_MODE_DOMAIN
_BUILT_IN_NODES = ((labels.CAPACITY_TYPE, ("on-demand",)), (f"{_DOMAIN}/instance-category", ("c", "m", "r")))
_MOST_PODS = 110
_REFUSED = (
    (f"{_DOMAIN}/instance-size", ("nano", "micro", "small")),
    (f"{_DOMAIN}/instance-cpu", ("1",)),
    # The guide's list of families grows, but never by one that is older than those on it.
    (f"{_DOMAIN}/instance-family", ("a1", "c1", "c3", "m1", "m2", "m3", "r3", "t1")),
)


def _node_setup(spec: Any, _kubelet: Any) -> NodeSetup:
    """Auto Mode's nodes run Bottlerocket, and are taken to reserve what that does under the AWS provider."""
    setup = NodeSetup(
        "Bottlerocket",
        disk=amount_of(STORAGE, dig(spec, "ephemeralStorage", "size")) or UNBOUNDED,
        takes_the_larger_disk=True,
        label_domain=_DOMAIN,
        refused=_REFUSED,
    )
    if dig(spec, "advancedCompute"):
        # That holds kubelet settings, which are not modelled.
        return setup
    return setup._replace(max_pods=None, most_pods=_MOST_PODS, kube_reserved=(), hard_eviction=())


AUTO_MODE = Provider(
    "EKS Auto Mode",
    ClassKind(_DOMAIN, "NodeClass"),
    is_managed=True,
    class_versions=(("v1", Span("..")),),
    default_expiry="336h",
    lifetime_limit=LifetimeLimit(21 * 24, default_grace_period="24h"),
    built_in_classes=("default",),
    built_in_pools=(
        BuiltInPool("general-purpose", (*_BUILT_IN_NODES, (labels.ARCH, ("amd64",)))),
        BuiltInPool("system", _BUILT_IN_NODES, taint="CriticalAddonsOnly"),
    ),
    label_prefixes=(f"{_DOMAIN}/", labels.ZONE_ID),
    label_for=lambda name: f"{_DOMAIN}/{name}",
    node_setup=_node_setup,
)
