"""The settings of the VPC CNI, or of Cilium on ENIs, that decide how many addresses a node has for pods."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from karplint.kube import as_text, dig, is_placeholder
from karplint.model.source_text import Position

CUSTOM_NETWORKING, PREFIXES = "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", "ENABLE_PREFIX_DELEGATION"


class Addressing(NamedTuple):
    at: Position
    skips_the_first_interface: bool
    uses_prefixes: bool


def of_vpc_cni(env: Any, at: Position) -> Addressing | None:
    """None unless the variables are known, and say something of it."""
    if not isinstance(env, Mapping) or any(map(is_placeholder, env)):
        return None
    custom, prefixes, ipv6 = (as_text(env.get(name)).lower() for name in (CUSTOM_NETWORKING, PREFIXES, "ENABLE_IPv6"))
    is_known = {custom, prefixes} <= {"", "true", "false"} and ipv6 in ("", "false")
    return Addressing(at, custom == "true", prefixes == "true") if is_known and (custom == "true" or prefixes) else None


def of_cilium_config(data: Any, at: Position) -> Addressing | None:
    """From the ConfigMap that its chart renders."""
    uses_prefixes = dig(data, "ipam") == "eni" and dig(data, "aws-enable-prefix-delegation") == "true"
    return Addressing(at, False, True) if uses_prefixes else None


def of_cilium(values: Any, at: Position) -> Addressing | None:
    uses_prefixes = dig(values, "eni", "enabled") is True and dig(values, "eni", "awsEnablePrefixDelegation") is True
    return Addressing(at, False, True) if uses_prefixes else None
