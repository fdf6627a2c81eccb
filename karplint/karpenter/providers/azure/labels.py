"""Which labels Azure's NodePool may name."""

from functools import cache

from karplint.karpenter import labels
from karplint.karpenter.providers.azure import releases
from karplint.karpenter.releases import Release, Span

DOMAIN, AKS_DOMAIN = "karpenter.azure.com", "kubernetes.azure.com"
SKU_NAME, SKU_FAMILY, SKU_VERSION = (f"{DOMAIN}/sku-{name}" for name in ("name", "family", "version"))

_OWN = {
    **dict.fromkeys(("sku-name", "sku-family", "sku-version", "sku-cpu", "sku-memory"), Span("..")),
    **dict.fromkeys(("sku-gpu-name", "sku-gpu-manufacturer", "sku-gpu-count"), Span("..")),
    **dict.fromkeys(("sku-storage-premium-capable", "sku-storage-ephemeralos-maxsize"), Span("..")),
    "sku-networking-accelerated": Span(".."),
    **dict.fromkeys(("sku-accelerator", "sku-encryptionathost-capable"), Span("..1.3")),
    "aksnodeclass": Span("1.4.."),
    "sku-series": Span("1.6.6.."),
    "placement-scope": Span("1.12.."),
    "sku-storage-ultra-ssd": Span("1.14.."),
}
_OF_AKS = {
    **dict.fromkeys(("mode", "priority", "scalesetpriority", "fips_enabled", "os-sku", "cluster"), Span("..")),
    **dict.fromkeys(("sku-cpu", "sku-memory", "ebpf-dataplane"), Span("..")),
    **dict.fromkeys(("ebpf-host-routing", "network-policy", "hostedvm"), Span("1.13.1..")),
}
_SET_BY_AKS = ("agentpool", "storageprofile", "storagetier", "accelerator")
_LIKE_THOSE_OF_EC2 = {
    "instance-family": "sku-series",
    "instance-category": "sku-family",
    "instance-cpu": "sku-cpu",
    "instance-memory": "sku-memory",
    "instance-generation": "sku-version",
}


@cache
def own_labels(_kind: str, _version: str, release: Release) -> frozenset[str]:
    tables = ((DOMAIN, _OWN), (AKS_DOMAIN, _OF_AKS))
    return frozenset(f"{domain}/{name}" for domain, table in tables for name, span in table.items() if release in span)


def label_for(name: str) -> str:
    return f"{DOMAIN}/{_LIKE_THOSE_OF_EC2[name]}" if name in _LIKE_THOSE_OF_EC2 else ""


def restriction(key: str, kind: str, version: str, release: Release, as_label: bool) -> str | None:
    domain = key.partition("/")[0]
    if why := labels.shared_restriction(key, kind, releases.core_of(release), as_label):
        return why
    if key == labels.ZONE and release in releases.REFUSES_THE_ZONE:
        return "which Azure's CRD allows only from 1.4"
    if key in own_labels(kind, version, release):
        return None
    if domain.endswith(DOMAIN) and (version == "v1" or release in releases.V1BETA1_RESTRICTS_ITS_DOMAIN):
        return f"which is not a label that this release knows in {DOMAIN}"
    if release in releases.RESTRICTS_AKS_LABELS and (domain.endswith(AKS_DOMAIN) or key in _SET_BY_AKS):
        return "which AKS keeps for itself"
    return None
