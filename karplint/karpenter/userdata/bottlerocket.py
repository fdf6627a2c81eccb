"""Bottlerocket's TOML. Karpenter decodes part of it into typed fields, and writes those out again."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from karplint.karpenter.releases import Release, Span
from karplint.kube import KeyPath, Object, is_placeholder, walk
from karplint.kube.yaml.faults import MAX_DEPTH

KUBERNETES: KeyPath = ("settings", "kubernetes")
ANY_KEY = "*"
_STRINGS = {ANY_KEY: str}
# A shape is a type, a list of one shape, or a table of shapes. From upstream's bottlerocketsettings.go.
_SHAPES: dict[str, Any] = {
    **dict.fromkeys(("api-server", "cluster-certificate", "cluster-name", "cluster-dns-ip", "cluster-domain"), str),
    **dict.fromkeys(("cloud-provider", "hostname-override-source", "memory-manager-policy"), str),
    **dict.fromkeys(("container-log-max-size", "container-log-monitor-interval"), str),
    **dict.fromkeys(("cpu-manager-policy", "cpu-manager-reconcile-period"), str),
    **dict.fromkeys(("topology-manager-scope", "topology-manager-policy"), str),
    **dict.fromkeys(("image-gc-high-threshold-percent", "image-gc-low-threshold-percent"), str),
    **dict.fromkeys(("shutdown-grace-period", "shutdown-grace-period-for-critical-pods"), str),
    **dict.fromkeys(("max-pods", "pod-pids-limit", "ids-per-pod", "log-level", "eviction-max-pod-grace-period"), int),
    **dict.fromkeys(("registry-qps", "registry-burst", "event-qps", "event-burst"), int),
    **dict.fromkeys(("kube-api-qps", "kube-api-burst", "container-log-max-files", "container-log-max-workers"), int),
    **dict.fromkeys(("server-tls-bootstrap", "cpu-cfs-quota-enforced", "seccomp-default"), bool),
    **dict.fromkeys(("device-ownership-from-security-context", "single-process-oom-kill"), bool),
    **dict.fromkeys(("node-labels", "kube-reserved", "system-reserved"), _STRINGS),
    **dict.fromkeys(("eviction-hard", "eviction-soft", "eviction-soft-grace-period"), _STRINGS),
    "allowed-unsafe-sysctls": [str],
    "cpu-manager-policy-options": [str],
    "node-taints": {ANY_KEY: [str]},
    "static-pods": {ANY_KEY: {"enabled": bool, "manifest": str}},
    "topology-manager-policy-options": {"prefer-closest-numa-nodes": bool, "max-allowable-numa-nodes": int},
    "credential-providers": {
        ANY_KEY: {"enabled": bool, "cache-duration": str, "image-patterns": [str], "environment": _STRINGS}
    },
}
_COMMANDS = {ANY_KEY: {"commands": [[str]], "mode": str, "essential": bool}}
_HAS_COMMANDS = Span("1.1..")
ADDED_IN = {
    key: Span(f"{first}..")
    for first, keys in {
        "0.34": ("credential-providers",),
        "0.37": ("cluster-domain", "seccomp-default", "topology-manager-policy"),
        "1.0": ("pod-pids-limit",),
        "1.2.2": ("device-ownership-from-security-context",),
        "1.5": (
            *("eviction-soft", "eviction-soft-grace-period", "eviction-max-pod-grace-period"),
            "single-process-oom-kill",
        ),
        "1.6": ("container-log-max-workers", "container-log-monitor-interval"),
        "1.9": ("cpu-manager-policy-options", "hostname-override-source", "ids-per-pod", "log-level"),
        "1.10": ("memory-manager-policy",),
        "1.13": ("topology-manager-policy-options",),
    }.items()
    for key in keys
}
KUBELET_FIELDS = {
    "max-pods": "maxPods",
    "cluster-dns-ip": "clusterDNS",
    "kube-reserved": "kubeReserved",
    "system-reserved": "systemReserved",
    "eviction-hard": "evictionHard",
    "eviction-soft": "evictionSoft",
    "eviction-soft-grace-period": "evictionSoftGracePeriod",
    "eviction-max-pod-grace-period": "evictionMaxPodGracePeriod",
    "image-gc-high-threshold-percent": "imageGCHighThresholdPercent",
    "image-gc-low-threshold-percent": "imageGCLowThresholdPercent",
    "cpu-cfs-quota-enforced": "cpuCFSQuota",
}
"""The field of a `kubelet` block that replaces each setting."""
_TYPE_WORDS = {
    str: "a string, in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


_TOO_MANY_KEY_PARTS = rf"""(?:\.[ \t]*+(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}"""


def known_settings(release: Release) -> Object:
    """The keys under settings.kubernetes that a release passes on, each with its shape."""
    return {key: shape for key, shape in _SHAPES.items() if key not in ADDED_IN or release in ADDED_IN[key]}


class TooDeep(ValueError):
    pass


def load(text: str) -> Object:
    """Raises TooDeep, TOMLDecodeError, or another ValueError for a number that is too long."""
    # tomllib takes quadratic time over the parts of a dotted key.
    if re.search(_TOO_MANY_KEY_PARTS, text):
        raise TooDeep
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise TooDeep from None
    if any(len(path) > MAX_DEPTH for path, _ in walk(document)):
        raise TooDeep
    return document


def parse(text: str) -> Object | None:
    """None if it is not TOML."""
    try:
        return load(text)
    except ValueError:
        return None


def wrong_types(document: Object, release: Release) -> Iterator[tuple[KeyPath, str]]:
    """Each value that cannot be decoded, and what it must be."""
    commands = {"bootstrap-commands": _COMMANDS} if release in _HAS_COMMANDS else {}
    return _misfits(document, {"settings": {"kubernetes": known_settings(release), **commands}}, ())


def _misfits(value: Any, shape: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    wanted: Any = shape if isinstance(shape, type) else type(shape)
    if type(value) is not wanted:
        # A dot in a key that has no quotes makes a table.
        has_a_stray_dot = type(value) is dict and wanted is not dict and len(path) > len(KUBERNETES) + 1
        if not is_placeholder(value):
            yield path, _TYPE_WORDS[wanted] + ("; a key with a dot needs quotes" if has_a_stray_dot else "")
    elif wanted is list:
        for index, item in enumerate(value):
            yield from _misfits(item, shape[0], (*path, index))
    elif wanted is dict:
        for key, child in value.items():
            if inner := shape.get(key.lower(), shape.get(ANY_KEY)):
                yield from _misfits(child, inner, (*path, key))
