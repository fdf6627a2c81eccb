"""Other controllers that drain Karpenter's nodes, or launch nodes for the same pods."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.change.change import Change
from karplint.checks.problem import NAME, Cited, Problem
from karplint.clusters import Cluster
from karplint.clusters.controller import Controller
from karplint.kube import KeyPath, Object, as_text, dig, entries, has_placeholder, is_placeholder, mapping, string, walk
from karplint.kube.names import split_image
from karplint.model import Bundle, Manifest, Reach, UnfetchedChart
from karplint.sources.installs import env_of

_HANDLER, _AUTOSCALER = "aws-node-termination-handler", "cluster-autoscaler"
# The handler's variables, with the values of its chart that set them, and their defaults.
_SETTINGS = {
    "ENABLE_SQS_TERMINATION_DRAINING": ("enableSqsTerminationDraining", "false"),
    "ENABLE_SPOT_INTERRUPTION_DRAINING": ("enableSpotInterruptionDraining", "true"),
    "ENABLE_REBALANCE_DRAINING": ("enableRebalanceDraining", "false"),
    "CHECK_TAG_BEFORE_DRAINING": ("checkTagBeforeDraining", "true"),
    "CHECK_ASG_TAG_BEFORE_DRAINING": ("checkASGTagBeforeDraining", "true"),
    "MANAGED_TAG": ("managedTag", "aws-node-termination-handler/managed"),
    "DRY_RUN": ("dryRun", "false"),
}
_PLACING = {"nodeSelector": "NodeSelector", "affinity": "Affinity", "tolerations": "Tolerations"}


class _Rival(NamedTuple):
    name: str
    env: dict[str, str]
    pod_spec: Object
    at: tuple[Manifest, KeyPath] | UnfetchedChart


def rival_controller(change: Change) -> Iterator[Problem]:
    cluster = change.after
    if not (install := cluster.own_install) or not cluster.pools or dig(install.manifest.obj, "spec", "replicas") == 0:
        return
    for bundle in (one for one in cluster.bundles if _is_beside(one, install.manifest.bundle, cluster)):
        for rival in _rivals_in(bundle):
            found = _of_a_handler(rival, cluster) if rival.name == _HANDLER else _of_an_autoscaler(cluster)
            if found and isinstance(rival.at, UnfetchedChart):
                cited = Cited(rival.at.declared_at, "Karpenter is installed here", {rival.at.declared_at.source.path})
                yield Problem(install.manifest, NAME, found[0], help=found[1], edit_at=cited)
            elif found and not isinstance(rival.at, UnfetchedChart):
                yield Problem(*rival.at, found[0], help=found[1])


def _is_beside(bundle: Bundle, karpenters: Bundle, cluster: Cluster) -> bool:
    """Files that only share a folder may be alternatives."""
    is_installed = bundle.is_delivered and karpenters.is_delivered and not bundle.is_in_doubt(Reach.DEPLOYMENT)
    return (
        bundle is karpenters
        or is_installed
        or (cluster.view.is_one_cluster and not bundle.is_in_doubt(Reach.DEPLOYMENT))
    )


def _rivals_in(bundle: Bundle) -> Iterator[_Rival]:
    for chart in bundle.unfetched_charts:
        if chart.name in (_HANDLER, _AUTOSCALER) and chart.has_all_values and chart.values.get("replicaCount", 1) != 0:
            env = {name: as_text(chart.values[key]) for name, (key, _) in _SETTINGS.items() if key in chart.values}
            yield _Rival(chart.name, env, _pod_spec_of_the_chart(chart.values), _rebalancing_in(bundle) or chart)
    for manifest in (one for one in bundle.manifests if one.kind in ("Deployment", "DaemonSet")):
        spec = mapping(manifest.obj, "spec", "template", "spec")
        for path, container in entries(spec, "containers") if dig(manifest.obj, "spec", "replicas") != 0 else ():
            if (name := split_image(string(container, "image"))[0].rpartition("/")[2]) in (_HANDLER, _AUTOSCALER):
                yield _Rival(name, env_of(container), spec, (manifest, ("spec", "template", "spec", *path, "image")))


def _rebalancing_in(bundle: Bundle) -> tuple[Manifest, KeyPath] | None:
    """Where an Application or a HelmRelease itself turns on the handler's draining at a recommendation."""
    owner, key = bundle.declared_by, _SETTINGS["ENABLE_REBALANCE_DRAINING"][0]
    paths = (path for path, value in walk(owner.obj) if path[-1:] == (key,) and value is True) if owner else iter(())
    return (owner, path) if owner and (path := next(paths, None)) else None


def _pod_spec_of_the_chart(values: Object) -> Object:
    given = {
        key: values.get(f"linux{name}") or values.get(key) or values.get(f"daemonset{name}")
        for key, name in _PLACING.items()
    }
    return given | {"tolerations": given["tolerations"] or [{"operator": "Exists"}]}


def _of_a_handler(rival: _Rival, cluster: Cluster) -> tuple[str, str] | None:
    """The message and the advice."""
    from karplint.capacity.daemons import runs_on
    from karplint.capacity.pods import pod_of
    from karplint.capacity.prices import SPOT
    from karplint.clusters.pods.launchers import launchers_of

    env = {name: rival.env.get(name, default) for name, (_, default) in _SETTINGS.items()}
    if (
        env["DRY_RUN"] == "true"
        or any(map(is_placeholder, env.values()))
        or has_placeholder([rival.pod_spec.get(key) for key in _PLACING])
    ):
        return None
    pools = {resource: pool for resource, pool in launchers_of(cluster).items() if SPOT in pool.capacity_types}
    if reads_a_queue := env["ENABLE_SQS_TERMINATION_DRAINING"] == "true":
        takes_all = "false" in (env["CHECK_TAG_BEFORE_DRAINING"], env["CHECK_ASG_TAG_BEFORE_DRAINING"])
        classes = ((resource, cluster.class_of(resource)) for resource in pools)
        tags = ((resource, mapping(one.manifest.obj, "spec", "tags") if one else {}) for resource, one in classes)
        reached = [resource for resource, own in tags if takes_all or env["MANAGED_TAG"] in own]
    else:
        reached = [resource for resource, pool in pools.items() if runs_on(pod_of({"spec": rival.pod_spec}), pool)]
    if not reached or not cluster.own_install:
        return None
    keep_off = "take its tag off Karpenter's nodes" if reads_a_queue else "keep it off nodes with karpenter.sh/nodepool"
    if env["ENABLE_REBALANCE_DRAINING"] == "true":
        message = f"{_HANDLER} drains the spot nodes of {reached[0]} at each rebalance recommendation"
        return (
            f"{message}, and Karpenter may launch the same type again",
            f"turn enableRebalanceDraining off, or {keep_off}",
        )
    if Controller(cluster.own_install, cluster).queue.value and (
        reads_a_queue or env["ENABLE_SPOT_INTERRUPTION_DRAINING"] == "true"
    ):
        return (
            f"{_HANDLER} and Karpenter both drain the spot nodes of {reached[0]} at an interruption",
            f"remove it, or {keep_off}",
        )
    return None


def _of_an_autoscaler(cluster: Cluster) -> tuple[str, str] | None:
    from karplint.clusters.pods.launchers import launchers_of

    pools = (
        resource
        for resource, pool in launchers_of(cluster).items()
        if pool.is_settled and not pool.taints and not pool.is_static
    )
    groups = [one for one in cluster.other_nodes or () if not one.namespace]
    if (pool := next(pools, None)) is None or (cluster.other_nodes is not None and all(one.taints for one in groups)):
        return None
    message = f"Cluster Autoscaler and {pool} both launch nodes for the same pending pods"
    return message, "scale Cluster Autoscaler to zero, or taint its node groups or the pools so that no pod suits both"
