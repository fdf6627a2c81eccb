"""Values that Karpenter's charts do not read. Helm ignores them without a word."""

import re
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.clusters import Cluster
from karplint.karpenter import chart_values, charts, releases
from karplint.karpenter.chart_values import UnknownValue
from karplint.kube import KeyPath, Object, dig, spell
from karplint.model import Manifest
from karplint.report.findings import Severity
from karplint.sources.sketches import SketchedChart, sketched_chart_of

# upgrade/ignored-value reports the last.
_NOT_JUDGED: tuple[KeyPath, ...] = (("global",), ("enabled",), ("settings", "aws"))
# What they once turned on or off is now always so, or is gone.
_HARMLESS_LEFTOVERS = ("webhook", "postInstallHook")
NOT_NEEDED = ("clusterEndpoint", "defaultInstanceProfile")
"""The controller looks the first up, and each class names its own role or profile."""
_DEFAULTS = {
    "replicas": 2,
    "logLevel": "info",
    "hostNetwork": False,
    "priorityClassName": "system-cluster-critical",
    "serviceAccount.create": True,
    "serviceMonitor.enabled": False,
    "settings.batchIdleDuration": "1s",
    "settings.batchMaxDuration": "10s",
    "settings.isolatedVPC": False,
    "settings.featureGates.spotToSpotConsolidation": False,
    "settings.vmMemoryOverheadPercent": 0.075,
}


def sketched_charts(cluster: Cluster) -> list[tuple[Manifest, SketchedChart]]:
    """Each use of one of Karpenter's charts, with an object that it gives."""
    manifests = [*(install.manifest for install in cluster.installs), *cluster.definitions]
    first = {manifest.origin: manifest for manifest in reversed(manifests)}
    return [(manifest, chart) for manifest in first.values() if (chart := sketched_chart_of(manifest))]


def unknown_value(change: Change) -> Iterator[Problem]:
    for manifest, chart in sketched_charts(change.after):
        values = manifest.origin.values or {}
        if chart.release > releases.NEWEST:
            continue
        # The chart runs some values as templates, which may read any other.
        read_by_values = set(re.findall(r"\.Values\.(\w+)", str(values)))
        for unknown in chart_values.unknown_in(values, chart.name, chart.release):
            is_judged = unknown.path not in _NOT_JUDGED and unknown.path[0] not in read_by_values
            if is_judged and not _is_for_the_other_chart(unknown.path, chart):
                yield _problem(manifest, chart, values, unknown)


def _is_for_the_other_chart(path: KeyPath, chart: SketchedChart) -> bool:
    """Both charts are often given the same file."""
    [other] = set(charts.CHARTS) - {chart.name}
    return chart_values.is_read(path, other, chart.release)


def _problem(manifest: Manifest, chart: SketchedChart, values: Object, unknown: UnknownValue) -> Problem:
    path = unknown.path
    message = f"the chart {chart.name} {chart.release} has no value {spell(path)}"
    problem = Problem(manifest, ("values", *path), message, at_key=True)
    newer = [release for release in unknown.releases if release > chart.release]
    if newer:
        problem.help = f"it came with {newer[0]}: upgrade, or remove it"
    elif unknown.releases:
        problem.help = f"the last release to read it is {unknown.releases[-1]}: remove it"
        is_as_before = path[-1] in ("drift", "driftEnabled") and dig(values, *path) is True
        problem.severity = Severity.INFO if is_as_before or path[0] in _HARMLESS_LEFTOVERS else None
    elif unknown.meant and dig(values, *unknown.meant) == dig(values, *path):
        problem.help, problem.severity = f"remove it; {spell(unknown.meant)} already says the same", Severity.INFO
    elif unknown.meant and dig(values, *unknown.meant) is not None and type(dig(values, *path)) is not dict:
        problem.help, problem.severity = f"remove it; {spell(unknown.meant)} is set beside it", Severity.INFO
    elif unknown.meant:
        problem.help = f"did you mean {spell(unknown.meant)}?"
        problem.severity = Severity.INFO if _is_the_default(unknown.meant, dig(values, *path)) else None
    elif path == (chart.name,):
        problem.help = (
            f"only a chart that depends on this one takes its values under {chart.name}; move them up a level"
        )
    elif len(path) == 1:
        # It may hold an anchor, or belong to another chart that is given the same file.
        problem.severity = Severity.INFO
    problem.severity = Severity.INFO if path[-1] in NOT_NEEDED else problem.severity
    return problem


def _is_the_default(path: KeyPath, value: object) -> bool:
    default = _DEFAULTS.get(spell(path), ...)
    return value == default and type(value) is type(default)
