"""The releases of Azure/karpenter-provider-azure, and what differs between them."""

from karplint.karpenter import releases
from karplint.karpenter.releases import Release, Span

# For each line: its first and last patch.
LINES = {
    "0.7": (0, 5),
    "1.4": (0, 1),
    "1.5": (0, 5),
    "1.6": (1, 8),
    "1.7": (0, 2),
    "1.10": (0, 2),
    "1.12": (0, 2),
    "1.13": (0, 1),
    "1.14": (0, 2),
}
KNOWN = tuple(
    Release(*map(int, f"{line}.{patch}".split(".")))
    for line, (first, last) in LINES.items()
    for patch in range(first, last + 1)
)

CLASS_VERSIONS = (("v1alpha2", Span("..")), ("v1beta1", Span("1.4..")))
NOT_IN_THE_HASH = {"kubelet": Span("..0.7.4"), "tags": Span("1.6.2..")}
RESTRICTS_AKS_LABELS = Span("1.13..")
REFUSES_THE_ZONE = Span("..1.3")
V1BETA1_RESTRICTS_ITS_DOMAIN = Span("0.7.3..")


def core_of(release: Release) -> Release:
    """From 1.4 it takes the number of the core that it is built on. 0.7 is built on 1.0."""
    return releases.LAST_CONVERTING if release < Release(1, 0, 0) else min(release, releases.NEWEST)
