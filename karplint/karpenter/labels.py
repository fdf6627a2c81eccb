"""Which node labels a pool, claim or overlay may name."""

from functools import cache, lru_cache

from karplint.karpenter import releases
from karplint.karpenter.releases import Release

NODEPOOL = "karpenter.sh/nodepool"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
ARCH, OS, HOSTNAME = "kubernetes.io/arch", "kubernetes.io/os", "kubernetes.io/hostname"
ZONE, REGION = "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
ZONE_ID = "topology.k8s.aws/zone-id"
LOCATION = (ZONE, ZONE_ID, REGION)
WINDOWS_BUILD = "node.kubernetes.io/windows-build"
AWS_DOMAIN, AUTO_MODE_DOMAIN = "karpenter.k8s.aws", "eks.amazonaws.com"
# A pod may select these although no pool names them.
WELL_KNOWN = frozenset((NODEPOOL, CAPACITY_TYPE, INSTANCE_TYPE, ARCH, OS, ZONE, REGION, WINDOWS_BUILD))

# Karpenter reads each deprecated label as its successor.
SUCCESSORS = {
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/os": OS,
    "beta.kubernetes.io/instance-type": INSTANCE_TYPE,
    "failure-domain.beta.kubernetes.io/region": REGION,
    "failure-domain.beta.kubernetes.io/zone": ZONE,
}
_KUBERNETES_LABELS = {*SUCCESSORS, *SUCCESSORS.values(), WINDOWS_BUILD}
_OF_TYPES = (f"{AWS_DOMAIN}/", f"{AUTO_MODE_DOMAIN}/instance-")
_OPEN_DOMAINS = ("node.kubernetes.io", "node-restriction.kubernetes.io", "kops.k8s.io")
_SET_FOR_EACH_NODE = "which is set for each node and cannot be chosen"


def short(key: str) -> str:
    """A well-known label without its domain, for a message."""
    return key.partition("/")[2] if key in WELL_KNOWN or key.startswith(_OF_TYPES) else key


@cache
def aws_labels(kind: str, version: str, release: Release) -> frozenset[str]:
    early_claims, their_release = releases.CLAIMS_ALLOW_LATER_LABELS
    if kind == "NodeClaim" and release in early_claims:
        release = their_release
    elif version == "v1":
        release = max(release, releases.V1_LABELS_START_AT)
    excluded = releases.AWS_LABELS_NOT_IN_OVERLAYS if kind == "NodeOverlay" else ()
    return frozenset(
        f"{AWS_DOMAIN}/{name}"
        for name, span in releases.AWS_LABELS.items()
        if release in span and not name.startswith(excluded)
    )


@lru_cache(maxsize=1024)
def restriction(key: str, kind: str, version: str, release: Release, as_label: bool) -> str | None:
    """Why the AWS provider's CRD refuses this key, as a template label or as a requirement."""
    if key.partition("/")[0].endswith(AWS_DOMAIN) and key not in aws_labels(kind, version, release):
        return f"which is not a label that this release knows in {AWS_DOMAIN}"
    return shared_restriction(key, kind, release, as_label)


def restriction_everywhere(key: str, kind: str, _version: str, _release: Release, _as_label: bool) -> str | None:
    """For a provider whose CRD is not known."""
    return _SET_FOR_EACH_NODE if key == HOSTNAME or (key == NODEPOOL and kind == "NodePool") else None


def shared_restriction(key: str, kind: str, release: Release, as_label: bool) -> str | None:
    """What Karpenter's core refuses."""
    domain = key.partition("/")[0]
    if why := restriction_everywhere(key, kind, "", release, as_label):
        return why
    if domain.endswith("karpenter.sh") and key not in (CAPACITY_TYPE, NODEPOOL):
        return "but the domain karpenter.sh is reserved"
    if release in releases.RESTRICTS_KUBERNETES_LABELS and domain.endswith(("kubernetes.io", "k8s.io")):
        if release in releases.LABEL_EXCEPTIONS_ARE_PREFIXES:
            is_open = any(key.startswith(name if as_label else name + "/") for name in _OPEN_DOMAINS)
        else:
            is_open = domain.endswith(_OPEN_DOMAINS)
        if not is_open and key not in _KUBERNETES_LABELS:
            return "but the domains kubernetes.io and k8s.io are reserved"
    return None
