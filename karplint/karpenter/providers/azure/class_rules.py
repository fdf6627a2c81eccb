"""The rules that the CRD of AKSNodeClass states in CEL. Its schema attaches them by name, with `x-rules`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from karplint.kube import Object, Violation, dig, show

Violations = Iterator[Violation]

_ASCENDING_SYSCTLS = (
    ("netCoreRmemDefault", "netCoreRmemMax"),
    ("netCoreWmemDefault", "netCoreWmemMax"),
    ("netIPv4NeighDefaultGcThresh1", "netIPv4NeighDefaultGcThresh2"),
    ("netIPv4NeighDefaultGcThresh2", "netIPv4NeighDefaultGcThresh3"),
)
_PORTS, _CLUSTER_ZONE = "netIPv4IPLocalPortRange", "cluster.local"


def _fips_image(spec: Object) -> Violations:
    if spec.get("fipsMode") == "FIPS" and (family := spec.get("imageFamily")) in ("Ubuntu2204", "Ubuntu2404"):
        yield Violation(("imageFamily",), f"cannot be {family} with FIPS; Ubuntu and AzureLinux can")


def _swap_needs_the_kubelet(spec: Object) -> Violations:
    allows_swap = dig(spec, "kubelet", "failSwapOn")
    if dig(spec, "linuxOSConfig", "swapFileSize") is not None and allows_swap is not False:
        yield Violation(("linuxOSConfig", "swapFileSize"), "needs kubelet.failSwapOn: false", (allows_swap,))


def _azure_tags(tags: Object) -> Violations:
    for key, value in tags.items():
        if len(key) > 512 or re.search(r"[<>%&?\\]", key):
            yield Violation((key,), "must have a key of at most 512 characters, with none of < > % & ? \\", (key,))
        elif len(value) > 256:
            yield Violation((key,), "must be at most 256 characters long", (value,))


def _sysctls_in_order(sysctls: Object) -> Violations:
    for lower, higher in _ASCENDING_SYSCTLS:
        if sysctls.get(lower, 0) > sysctls.get(higher, 2**63):
            yield Violation((lower,), f"must not be above {higher}")
    if ports := re.fullmatch("([0-9]+) ([0-9]+)", sysctls.get(_PORTS, "")):
        first, last = (int(port.lstrip("0")[:6] or 0) for port in ports.groups())
        if not (1024 <= first <= min(last, 60999) and 32768 <= last <= 65535):
            yield Violation((_PORTS,), "must run from a port in 1024-60999 up to one in 32768-65535")


def _dns_override(override: Object) -> Violations:
    zone = override.get("zone", "")
    if zone.endswith(_CLUSTER_ZONE) and override.get("forwardDestination") == "VnetDNS":
        yield Violation(("forwardDestination",), f"cannot be VnetDNS for {_CLUSTER_ZONE}")
    if (override.get("serveStale"), override.get("protocol")) == ("Verify", "ForceTCP"):
        yield Violation(("serveStale",), "cannot be Verify with the protocol ForceTCP")


def _dns_zones(overrides: list[Object]) -> Violations:
    zones = Counter(override.get("zone") for override in overrides)
    if twice := [zone for zone, count in zones.items() if count > 1]:
        yield Violation((), f"must not have the zone {show(twice[0])} twice", (twice[0],))
    if not zones.keys() >= {".", _CLUSTER_ZONE}:
        yield Violation((), f'must have the zones "." and {_CLUSTER_ZONE}', tuple(zones))


def _not_to_coredns(is_refused: Callable[[str], bool]) -> Callable[[list[Object]], Violations]:
    def rule(overrides: list[Object]) -> Violations:
        for index, override in enumerate(overrides):
            zone = override.get("zone", _CLUSTER_ZONE)
            if override.get("forwardDestination") == "ClusterCoreDNS" and is_refused(zone):
                yield Violation((index, "forwardDestination"), f"cannot be ClusterCoreDNS for {show(zone)}", (zone,))

    return rule


_RULES: dict[str, Callable[[Any], Violations]] = {
    "fips-image": _fips_image,
    "swap-needs-the-kubelet": _swap_needs_the_kubelet,
    "azure-tags": _azure_tags,
    "sysctls-in-order": _sysctls_in_order,
    "dns-override": _dns_override,
    "dns-zones": _dns_zones,
    "root-not-to-coredns": _not_to_coredns(lambda zone: zone == "."),
    "outside-not-to-coredns": _not_to_coredns(lambda zone: not zone.endswith(_CLUSTER_ZONE)),
}


def run(name: str, value: Any) -> Violations:
    return _RULES[name](value)
