"""Installs of Karpenter that do not start, or that leave a feature off which the manifests use."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.install import chart_sources
from karplint.checks.problem import Problem, Related
from karplint.clusters import Cluster
from karplint.karpenter import chart_values, feature_gates, releases
from karplint.karpenter.chart_values import GATES
from karplint.kube import KeyPath, Object, dig, entries, mapping, spell
from karplint.model import Manifest, Reach, SourceKind
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.installs import Install
from karplint.sources.sketches import SketchedChart, sketched_chart_of
from karplint.system import grouped

_CLUSTER_NAME = "CLUSTER_NAME"
_CONTROLLER: KeyPath = ("values", "controller")
_OLD_PLACES_OF_THE_NAME: tuple[KeyPath, ...] = (("settings", "aws", "clusterName"), ("clusterName",))


def invalid(change: Change) -> Iterator[Problem]:
    yield from chart_sources.faults(change.after)
    for install in change.after.installs:
        yield from _missing_cluster_name(install)
        yield from _malformed_gates(install)


def feature_off(change: Change) -> Iterator[Problem]:
    """One problem for each gate, as one edit mends all the objects that need it."""
    cluster, install = change.after, change.after.install
    # With --karpenter-version, the gates of that release are not those of the install.
    if install is None or install.release != cluster.release or not _shows_its_gates(install):
        return
    needing = grouped(((gate, path, effect), manifest) for gate, manifest, path, effect in _gated_objects(cluster))
    for (gate, path, effect), (manifest, *others) in needing.items():
        name = feature_gates.name_of(gate)
        is_off = feature_gates.is_on(install.env[feature_gates.VARIABLE], name, default=False) is False
        if is_off and cluster.release in releases.GATES_OFF_BY_DEFAULT[gate] and not _has_unread_values(install):
            yield Problem(
                manifest,
                path,
                f"{manifest} needs the feature gate {name}, which is off",
                notes=(effect,),
                help=f"set {spell((*GATES, gate))} to true in the chart's values",
                assumption="It is assumed to go to the same cluster as that install."
                * _only_lies_near(manifest, install, cluster),
                related=(
                    Related(install.manifest, _path_of_gate(install, name), "the install"),
                    *(Related(other, path, f"{other} needs it too") for other in others),
                ),
            )


def _only_lies_near(manifest: Manifest, install: Install, cluster: Cluster) -> bool:
    """Whether nothing but the layout of folders says that an object reaches the cluster of an install."""
    if install not in cluster.installs:
        return install is not cluster.running_install
    is_loose = manifest.bundle.kind is SourceKind.FILE and deployer_of(install.manifest.bundle) is TERRAFORM
    return is_loose and not cluster.is_named


def _gated_objects(cluster: Cluster) -> Iterator[tuple[str, Manifest, KeyPath, str]]:
    for pool in cluster.pools:
        if pool.provider.is_aws and dig(pool.manifest.obj, "spec", "replicas") is not None:
            yield "staticCapacity", pool.manifest, ("spec", "replicas"), "Without it, the pool launches no node."
    for overlay in cluster.resources:
        if overlay.kind == "NodeOverlay":
            yield "nodeOverlay", overlay.manifest, ("kind",), "Without it, Karpenter ignores every overlay."


def _missing_cluster_name(install: Install) -> Iterator[Problem]:
    origin, message = install.manifest.origin, "Karpenter is installed without a cluster name"
    chart, values = sketched_chart_of(install.manifest), origin.values or {}
    exits = "The controller exits at start: missing field, cluster-name."
    if chart is None:
        # Only the chart's whole output sets both; a fragment may get the name from a patch.
        is_whole = {"KARPENTER_SERVICE", feature_gates.VARIABLE} <= install.env.keys()
        # 0.32 also reads the name from a ConfigMap.
        needs_it = install.release is not None and install.release not in releases.READS_SETTINGS_AWS
        if is_whole and needs_it and not _may_set(install, _CLUSTER_NAME) and not origin.is_templated:
            path, help = (*install.container_path, "env"), f"set {_CLUSTER_NAME}, or render with settings.clusterName"
            yield Problem(install.manifest, path, message, notes=(exits,), help=help, at_key=True)
        return
    is_required = chart.release in releases.CHART_REQUIRES_A_CLUSTER_NAME
    has_it = dig(values, "settings", "clusterName") if is_required else _may_set(install, _CLUSTER_NAME)
    old = next((path for path in _OLD_PLACES_OF_THE_NAME if dig(values, *path)), None)
    may_get_it = (install.manifest.is_in_doubt(Reach.BLANKS) and not old) or _has_unread_values(install)
    if has_it or may_get_it or type(values.get("settings")) is str:
        return
    yield Problem(
        install.manifest,
        ("values", *(old or ("settings", "clusterName"))),
        message,
        notes=("The chart refuses to render without one." if is_required else exits,),
        help=f"move {spell(old)} to settings.clusterName" if old else "set settings.clusterName in the chart's values",
        assumption=_assumed_about(chart, values),
    )


def _assumed_about(chart: SketchedChart, values: Object) -> str:
    if not values:
        return "The chart is given no values here. It is assumed to get none from elsewhere."
    return "The chart is assumed to be Karpenter's own, not one that wraps it." if chart.name in values else ""


def _malformed_gates(install: Install) -> Iterator[Problem]:
    chart = sketched_chart_of(install.manifest)
    for pair in feature_gates.malformed(install.env.get(feature_gates.VARIABLE, "")):
        name = pair.partition("=")[0].strip()
        path = _path_of_gate(install, name)
        problem = Problem(install.manifest, path, f"the feature gate {pair.strip()!r} does not parse")
        problem.notes, problem.help = ("The controller exits at start.",), f"write {name}=true or {name}=false"
        if chart and path[1:-1] == GATES:
            problem.help = f"set {spell(path[1:])} to true or false"
            if path[-1] not in mapping(install.manifest.origin.values, *GATES):
                if install.manifest.is_in_doubt(Reach.SETTINGS | Reach.VALUES | Reach.BLANKS):
                    continue
                problem.notes += (f"The chart {chart.release} lacks a default for this gate.",)
        yield problem


def _container(install: Install) -> Object:
    return mapping(install.manifest.obj, *install.container_path) if install.container_path else {}


def _may_set(install: Install, name: str) -> bool:
    container = _container(install)
    # If a variable is set twice, the last counts.
    written = [variable for _, variable in entries(container, "env") if variable.get("name") == name]
    takes_other_options = any(map(container.get, ("envFrom", "args", "command")))
    return bool(install.env.get(name) or (written and "valueFrom" in written[-1]) or takes_other_options)


def _shows_its_gates(install: Install) -> bool:
    has_flags = any(_container(install).get(field) for field in ("args", "command"))
    return bool(install.env.get(feature_gates.VARIABLE)) and not has_flags


def _has_unread_values(install: Install) -> bool:
    return install.manifest.is_in_doubt(Reach.SETTINGS | Reach.VALUES)


def _path_of_gate(install: Install, name: str) -> KeyPath:
    values = install.manifest.origin.values
    holder, at = (install.manifest.obj, install.container_path) if values is None else ({"values": values}, _CONTROLLER)
    written = [path for path, variable in entries(holder, *at, "env") if variable.get("name") == feature_gates.VARIABLE]
    if written:
        return (*written[-1], "value")
    known = chart_values.gates_of(install.release or releases.NEWEST)
    return ("values", *GATES, next((gate for gate in known if feature_gates.name_of(gate) == name), name))
