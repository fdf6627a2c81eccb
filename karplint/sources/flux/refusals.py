"""The values in a HelmRelease that its CRD refuses, as of Flux 2.8."""

import re
from collections.abc import Iterator
from typing import Any

from karplint.kube import KeyPath, Object, dig, is_placeholder, walk

_CRD_POLICIES = ("Skip", "Create", "CreateReplace")
_STRATEGIES = ("RemediateOnFailure", "RetryOnFailure")
_APPLY_MODES = ("enabled", "disabled", "auto")
CHOICES = {
    "chart.spec.reconcileStrategy": ("ChartVersion", "Revision"),
    "chart.spec.sourceRef.kind": ("HelmRepository", "GitRepository", "Bucket"),
    "chart.spec.verify.provider": ("cosign", "notation"),
    "chartRef.kind": ("OCIRepository", "HelmChart", "ExternalArtifact"),
    "driftDetection.mode": ("enabled", "warn", "disabled"),
    "install.crds": _CRD_POLICIES,
    "install.strategy.name": _STRATEGIES,
    "rollback.serverSideApply": _APPLY_MODES,
    "uninstall.deletionPropagation": ("background", "foreground", "orphan"),
    "upgrade.crds": _CRD_POLICIES,
    "upgrade.remediation.strategy": ("rollback", "uninstall"),
    "upgrade.serverSideApply": _APPLY_MODES,
    "upgrade.strategy.name": _STRATEGIES,
    "valuesFrom.kind": ("Secret", "ConfigMap"),
    "waitStrategy.name": ("poller", "legacy"),
}
DURATIONS = (
    *("interval", "timeout", "chart.spec.interval", "install.strategy.retryInterval", "upgrade.strategy.retryInterval"),
    *(f"{action}.timeout" for action in ("install", "upgrade", "rollback", "test", "uninstall")),
)
_DURATION = re.compile(r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")


def refused_in(release: Object) -> Iterator[tuple[KeyPath, Any, tuple[str, ...]]]:
    """Each with the values that are allowed. Those are empty for a duration."""
    for path, value in walk(dig(release, "spec")):
        name = ".".join(step for step in path if type(step) is str)
        is_no_choice = name in CHOICES and value not in CHOICES[name]
        is_no_duration = name in DURATIONS and not _DURATION.fullmatch(str(value))
        if (is_no_choice or is_no_duration) and value is not None and not is_placeholder(value):
            yield ("spec", *path), value, CHOICES.get(name, ())
