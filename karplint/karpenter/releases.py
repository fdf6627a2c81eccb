"""Every fact that depends on the release of Karpenter's AWS provider. See CONTRIBUTING.md."""

import re
from functools import cache
from typing import NamedTuple

from karplint.system import KarplintError

_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?(?:[-+_][\w.+-]*)?")


class Release(NamedTuple):
    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    @property
    def line(self) -> str:
        return f"{self.major}.{self.minor}"


class Span:
    """A set of releases, written "0.33.6..0.33, 0.35, 1.0..". A bare line stands for all of its patches."""

    def __init__(self, written: str) -> None:
        self._answers: dict[object, bool] = {}
        self._ranges = []
        for part in written.split(","):
            first, dots, last = part.strip().partition("..")
            self._ranges.append((self._bound(first, 0), self._bound(last if dots else first, 10**6)))

    @staticmethod
    def _bound(written: str, filler: int) -> tuple[int, ...]:
        numbers = [int(number) for number in written.split(".") if number]
        return (*numbers, *[filler] * (3 - len(numbers)))

    def __contains__(self, release: object) -> bool:
        if release not in self._answers:
            self._answers[release] = isinstance(release, Release) and any(
                first <= release <= last for first, last in self._ranges
            )
        return self._answers[release]

    def releases(self) -> list[Release]:
        return [release for release in KNOWN if release in self]

    def next_from(self, release: Release) -> Release | None:
        """The nearest known release in this span that is not older."""
        return next((known for known in self.releases() if known >= release), None)


# For each line: its last patch, and the oldest and newest Kubernetes 1.x that it supports.
LINES = {
    "0.32": (10, 23, 28),
    "0.33": (12, 23, 28),
    "0.34": (13, 23, 29),
    "0.35": (12, 23, 29),
    "0.36": (9, 23, 29),
    "0.37": (8, 23, 30),
    "1.0": (14, 25, 31),
    "1.1": (10, 25, 31),
    "1.2": (8, 25, 32),
    "1.3": (8, 25, 32),
    "1.4": (4, 25, 32),
    "1.5": (8, 26, 33),
    "1.6": (8, 26, 34),
    "1.7": (6, 26, 34),
    "1.8": (8, 26, 34),
    "1.9": (2, 26, 35),
    "1.10": (2, 26, 35),
    "1.11": (3, 26, 35),
    "1.12": (2, 26, 35),
    "1.13": (1, 26, 36),
    "1.14": (1, 26, 36),
}
NEVER_PUBLISHED = ((0, 34, 4), (0, 35, 3))
_ONE_KUBERNETES_FEWER = Span("1.0.0..1.0.4")

LAST_PATCHES = [Release(*map(int, f"{line}.{facts[0]}".split("."))) for line, facts in LINES.items()]
KNOWN = [
    last._replace(patch=patch)
    for last in LAST_PATCHES
    for patch in range(last.patch + 1)
    if (last.major, last.minor, patch) not in NEVER_PUBLISHED
]
OLDEST, NEWEST = KNOWN[0], KNOWN[-1]

# API versions
SERVES_ALPHA = Span("..0.32")
SERVES_V1BETA1 = Span("0.32..1.0")
SERVES_V1 = Span("0.33.6..0.33, 0.34.7..0.34, 0.35.6..0.35, 0.36.3..0.36, 0.37.1..")
SERVES_OVERLAYS = Span("1.7..")
STORES_V1 = Span("1.0..")
ONLY_V1 = Span("1.1..")
REWRITES_STORED_OBJECTS = Span("1.0.6..")
CONVERSION_KEEPS_ALIAS = Span("0.33.9..0.33, 0.34.10..0.34, 0.35.9..0.35, 0.36.6..0.36, 0.37.4..0.37, 1.0.4..")
RESERVED_ARE_QUANTITIES = Span("..0.35")

# Webhooks and charts
HAS_ADMISSION_WEBHOOKS = Span("0.32..0.37")
HAS_WEBHOOK_SETTING = Span("0.32..1.0")
WEBHOOKS_ON_BY_DEFAULT = Span("0.32, 0.33.8..0.33, 0.34.9..0.34, 0.35.8..0.35, 0.36.5..0.36, 0.37.3..1.0")
RELEASES_ITS_WEBHOOKS = Span("0.33.10..0.33, 0.34.11..0.34, 0.35.10..0.35, 0.36.7..0.36, 0.37.5..0.37")
SERVICE_ALWAYS_HAS_WEBHOOK_PORT = Span("0.32.0")
PATCHES_CRDS_IN_A_HOOK = Span("0.33.6, 0.34.7, 0.35.6, 0.36.3, 0.37.1, 1.0.0")
CRD_CHART_CALLS_KUBE_SYSTEM = PATCHES_CRDS_IN_A_HOOK
CRD_CHART_TAKES_ANNOTATIONS = Span("1.2..")
TAGS_START_WITH_V = Span("..0.34")
READS_SETTINGS_AWS = Span("..0.32")
SPREADS_OVER_ZONES = Span("1.0..")
CHART_REQUIRES_A_CLUSTER_NAME = Span("1.5..")

# Kubelet settings
KUBELET_STAYS_ON_THE_POOL = Span("1.0.0..1.0.3")
SHARES_MAX_PODS = KUBELET_STAYS_ON_THE_POOL
KUBELET_ANNOTATION_WINS = Span("1.0.4..1.0")
KUBELET_ANNOTATION_IS_FATAL = Span("1.1..1.5")
CACHE_IGNORES_AMOUNTS = Span("0.32.0..0.32.7, 0.33.0..0.33.2, 0.34.0..0.34.2, 0.35.0..0.35.1")
CACHE_KEYED_BY_CLASS = Span("0.32.0..0.32.3, 0.33.0")
CACHE_SEES_INSTANCE_STORE = Span("0.34.2..0.34, 0.35.1..")
OWN_NODE_CONFIG_IS_LAST = Span("1.0..")

# Drift
HAS_BUDGETS = Span("0.34..")
HASH_IGNORES_AMOUNTS = Span("..0.35")
HASHES_KUBELET_APART = Span("1.0")
HAS_DRIFT_GATE = Span("..0.37")
DRIFT_OFF_BY_DEFAULT = Span("..0.32")
DRIFTS_AFTER_ROLLBACK = Span("..0.32.8, 0.33.0..0.33.3, 0.34.0..0.34.4, 0.35.0..0.35.3")
HASHES_CA_BUNDLE = Span("1.12..")

# Run-time behaviour
SCHEDULE_MAY_NAME_A_ZONE = Span("0.34.0..0.34.1, 0.35.0")
PROTECTS_FOR_A_DURATION = Span("1.12..")
TWO_POD_BUDGETS_BLOCK = Span("1.7..")
WEIGHS_DISRUPTION = Span("1.14..")
REQUIRES_THE_UNREGISTERED_TAINT = Span("1.0.0..1.0.8, 1.1.0..1.1.3, 1.2.0..1.2.1")
VALIDATES_KNOWN_VALUES = Span("1.5..")
KNOWN_LABEL_VALUES = {
    "karpenter.sh/capacity-type": {"spot": Span(".."), "on-demand": Span(".."), "reserved": Span("1.3..")},
    "karpenter.k8s.aws/instance-tenancy": {"default": Span("1.9.."), "dedicated": Span("1.9..")},
}
REMOVED_KEYS = {
    "karpenter.sh/provisioner-name": (Span("0.33.."), "karpenter.sh/nodepool"),
    "karpenter.sh/do-not-evict": (Span("1.0.."), "karpenter.sh/do-not-disrupt"),
    "karpenter.sh/do-not-consolidate": (Span("1.0.."), "karpenter.sh/do-not-disrupt"),
    "karpenter.sh/disruption": (Span("1.0.."), "karpenter.sh/disrupted"),
}
KNOWN_ISSUES = {
    Release(1, 8, 4): "It may fail to schedule pods with topology spread constraints (kubernetes-sigs/karpenter#2785)."
}
FIRST_KUBERNETES_WITHOUT_AL2 = 33
KUBERNETES_RELEASED = {
    29: 20231213,
    30: 20240417,
    31: 20240813,
    32: 20241211,
    33: 20250423,
    34: 20250827,
    35: 20251217,
    36: 20260422,
}
"""By minor version. No AMI for one is older."""

# Launching and scheduling
LABELS_NODES_WITH_THEIR_CLASS = Span("1.1..")
RESERVED_ENIS_LOWER_RESERVED_MEMORY = Span("..1.5")
HAS_STATIC_POOLS = Span("1.8..")
HAS_PREFERENCE_POLICY = Span("1.4..")
HONOURS_SPREAD_POLICIES = Span("1.3..")
SPREADS_OVER_ZONES_OF_VOLUMES = Span("..1.8")
GATES_OFF_BY_DEFAULT = {"nodeOverlay": SERVES_OVERLAYS, "staticCapacity": HAS_STATIC_POOLS}
SOFT_EVICTION_LOWERS_ALLOCATABLE = Span("..1.8")
AL2023_DROPS_A1 = Span("1.11..")
COUNTS_DAEMONS_FOR_EACH_TYPE = Span("1.14..")
SCHEDULES_WITH_LIFECYCLE_LABELS = Span("1.14..")

# Admission. Releases of single fields are in schemas/karpenter/.
RESTRICTS_KUBERNETES_LABELS = Span("..1.8")
LABEL_EXCEPTIONS_ARE_PREFIXES = Span("0.32.0..0.32.1")
ROLE_IS_IMMUTABLE = Span("..1.6")
CLASS_KIND_IS_IMMUTABLE = Span("1.1..")
AWS_LABELS = {
    **dict.fromkeys(
        (
            *("instance-category", "instance-family", "instance-generation", "instance-size", "instance-hypervisor"),
            *("instance-cpu", "instance-memory", "instance-local-nvme", "instance-network-bandwidth"),
            *("instance-gpu-name", "instance-gpu-manufacturer", "instance-gpu-count", "instance-gpu-memory"),
            *("instance-accelerator-name", "instance-accelerator-manufacturer", "instance-accelerator-count"),
            "instance-encryption-in-transit-supported",
        ),
        Span(".."),
    ),
    "instance-cpu-manufacturer": Span("0.36.."),
    "instance-ebs-bandwidth": Span("0.37.."),
    "instance-cpu-sustained-clock-speed-mhz": Span("1.1.."),
    "ec2nodeclass": Span("1.1.."),
    "capacity-reservation-id": Span("1.3.."),
    "capacity-reservation-type": Span("1.6.."),
    "instance-capability-flex": Span("1.7.."),
    "instance-tenancy": Span("1.9.."),
    "capacity-reservation-interruptible": Span("1.10.."),
    "placement-group-id": Span("1.11.."),
    "placement-group-partition": Span("1.11.."),
}
# The v1 CRDs that were added to 0.33-0.36 came from 0.37, and NodeClaims learnt of 1.1's labels early.
V1_LABELS_START_AT = Release(0, 37, 0)
CLAIMS_ALLOW_LATER_LABELS = (Span("1.0.9..1.0"), Release(1, 1, 0))
AWS_LABELS_NOT_IN_OVERLAYS = ("capacity-reservation-", "instance-tenancy", "placement-group-")

SERVED = {
    ("karpenter.sh", "NodePool", "v1beta1"): SERVES_V1BETA1,
    ("karpenter.sh", "NodePool", "v1"): SERVES_V1,
    ("karpenter.sh", "NodeClaim", "v1beta1"): SERVES_V1BETA1,
    ("karpenter.sh", "NodeClaim", "v1"): SERVES_V1,
    ("karpenter.k8s.aws", "EC2NodeClass", "v1beta1"): SERVES_V1BETA1,
    ("karpenter.k8s.aws", "EC2NodeClass", "v1"): SERVES_V1,
    ("karpenter.sh", "NodeOverlay", "v1alpha1"): SERVES_OVERLAYS,
    ("karpenter.sh", "Provisioner", "v1alpha5"): SERVES_ALPHA,
    ("karpenter.sh", "Machine", "v1alpha5"): SERVES_ALPHA,
    ("karpenter.k8s.aws", "AWSNodeTemplate", "v1alpha1"): SERVES_ALPHA,
}


def find_release(written: str) -> Release | None:
    """The release that a tag or version names. A bare line means its last patch."""
    match = _VERSION.fullmatch(written.strip())
    if not match:
        return None
    last_patch = LINES.get(f"{match[1]}.{match[2]}", (0,))[0]
    return Release(int(match[1]), int(match[2]), int(match[3] or last_patch))


def parse_release(written: str | Release) -> Release:
    release = find_release(str(written))
    if release is None:
        raise KarplintError(f"{str(written)!r} is not a Karpenter version; write one like {NEWEST}")
    if release < OLDEST:
        raise KarplintError(f"Karpenter {release} is too old: karplint knows {OLDEST} to {NEWEST}")
    return release


@cache
def newest_serving(group: str, kind: str, version: str) -> Release:
    span = SERVED.get((group, kind, version))
    return span.releases()[-1] if span else NEWEST


def converts(release: Release) -> bool:
    return release in SERVES_V1 and release in SERVES_V1BETA1


def stored_version(release: Release) -> str:
    return "v1" if release in STORES_V1 else "v1beta1"


def leaks_webhooks(release: Release | None) -> bool:
    return release in HAS_ADMISSION_WEBHOOKS and release not in RELEASES_ITS_WEBHOOKS


def tag_of(release: Release) -> str:
    return f"v{release}" if release in TAGS_START_WITH_V else str(release)


def supported_kubernetes(release: Release) -> range | None:
    """The Kubernetes 1.x minor versions that upstream supports."""
    if release.line not in LINES:
        return None
    _, oldest, newest = LINES[release.line]
    return range(oldest, newest + (release not in _ONE_KUBERNETES_FEWER))


LAST_CONVERTING = SERVES_V1BETA1.releases()[-1]
LAST_STORING_V1BETA1 = HAS_ADMISSION_WEBHOOKS.releases()[-1]
