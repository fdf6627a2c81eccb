"""Nodes that take more pods than their network plugin has addresses for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from karplint.change.change import Change
from karplint.checks.problem import Cited, Problem
from karplint.clusters import Cluster, Controller, Resource
from karplint.karpenter import kubelet
from karplint.kube import dig, entries, is_placeholder, string
from karplint.model import network_plugins
from karplint.model.account import ANY
from karplint.model.network_plugins import CUSTOM_NETWORKING, PREFIXES, Addressing

if TYPE_CHECKING:
    from karplint.capacity.pools import Launcher

_ADDRESSES_IN_A_PREFIX = 16
# Karpenter counts aws-node and kube-proxy, which need no address.
_ON_THE_HOSTS_NETWORK = 2
_SMALL_MEMORY = 4096
_EFFECT = "The pods beyond that stay in ContainerCreating, and Karpenter launches no node for them."


def too_many_pods(change: Change) -> Iterator[Problem]:
    cluster = change.after
    found = list(_addressing_of(cluster)) if cluster.pools else []
    if not found or len({one[1:] for one in found}) > 1:
        return
    from karplint.clusters.pods.launchers import launchers_of

    problems = (_of_pool(pool, launcher, found[0], cluster) for pool, launcher in launchers_of(cluster).items())
    yield from {(one.manifest, one.path): one for one in filter(None, problems)}.values()


def _addressing_of(cluster: Cluster) -> Iterator[Addressing]:
    found: list[Addressing | None] = []
    for daemon in (one for one in cluster.of_kind("DaemonSet") if one.name == "aws-node"):
        pod = ("spec", "template", "spec")
        for path, container in entries(daemon.obj, *pod, "containers"):
            given = {string(one, "name"): (at, one.get("value", ANY)) for at, one in entries(daemon.obj, *path, "env")}
            at = next((given[name][0] for name in (CUSTOM_NETWORKING, PREFIXES) if name in given), None)
            # A node selector is how aws-node is switched off for another plugin.
            if at and not container.get("envFrom") and not dig(daemon.obj, *pod, "nodeSelector"):
                env = {name: value for name, (_, value) in given.items()}
                found.append(network_plugins.of_vpc_cni(env, daemon.locate(at)))
    for config in (one for one in cluster.of_kind("ConfigMap") if one.name == "cilium-config"):
        found.append(network_plugins.of_cilium_config(config.obj.get("data"), config.locate(("data", "ipam"))))
    for chart in cluster.unfetched_charts:
        if chart.name == "aws-vpc-cni" and chart.has_all_values:
            found.append(network_plugins.of_vpc_cni(chart.values.get("env"), chart.declared_at))
        elif chart.name == "cilium":
            found.append(network_plugins.of_cilium(chart.values, chart.declared_at))
    if cluster.infrastructure and not cluster.infrastructure.guess:
        found += cluster.infrastructure.own.addressing
    return filter(None, found)


def _of_pool(pool: Resource, launcher: "Launcher", addressing: Addressing, cluster: Cluster) -> Problem | None:
    node_class, setup = cluster.class_of(pool), launcher.setup
    if not node_class or not launcher.is_settled or setup.is_windows or setup.family in ("", "Custom"):
        return None
    if not (worst := _worst_type(launcher, addressing)):
        return None
    name, pods, addresses, is_nitro = worst
    message = f"{pool} can launch {name} for {pods} pods, but that has addresses for {addresses}"
    inputs = cluster.infrastructure.inputs if cluster.infrastructure else ()
    cites = (Cited(addressing.at, "the network plugin's settings", {*inputs, addressing.at.source.path}),)
    if setup.max_pods is None:
        controller = Controller(cluster.installs[0], cluster) if len(cluster.installs) == 1 else None
        if not controller or not controller.is_fully_read:
            return None
        reserved = controller.setting("reservedENIs", "RESERVED_ENIS")
        if is_placeholder(reserved.value):
            return None
        note = f"Custom networking gives pods no address on the first interface. {_EFFECT}"
        return Problem(*reserved[1:], message, notes=(note,), help="set settings.reservedENIs to 1", cites=cites)
    if addressing.uses_prefixes and not is_nitro:
        help = "require karpenter.k8s.aws/instance-hypervisor In [nitro]"
        note = f"Only types on Nitro get prefixes, and maxPods counts on those. {_EFFECT}"
        return Problem(
            pool.manifest, (*pool.claim_path, "requirements"), message, "", (note,), help, cites=cites, at_key=True
        )
    holder = node_class if dig(node_class.manifest.obj, "spec", "kubelet", "maxPods") else pool
    help = "lower or remove maxPods" + ("" if addressing.uses_prefixes else ", or turn prefix delegation on")
    return Problem(
        holder.manifest, (*kubelet.field_path(holder.kind), "maxPods"), message, "", (_EFFECT,), help, cites=cites
    )


def _worst_type(launcher: "Launcher", addressing: Addressing) -> tuple[str, int, int, bool] | None:
    """The type that is short of the most addresses."""
    from karplint.capacity.catalogue import rows_of
    from karplint.karpenter.amounts import PODS, UNBOUNDED

    if launcher.offer is None or launcher.setup.max_pods == UNBOUNDED:
        return None
    known, pods, short = launcher.offer.catalogue, launcher.offer.capacity(PODS).amounts, []
    interfaces, for_each = known.numbers("interfaces"), known.numbers("addresses-per-interface")
    memory = known.numbers("memory")
    for row in rows_of(launcher.launchable):
        is_nitro = known.columns["hypervisor"][row] != "xen"
        slots = (interfaces[row] - addressing.skips_the_first_interface) * (for_each[row] - 1)
        addresses = slots * (_ADDRESSES_IN_A_PREFIX if addressing.uses_prefixes and is_nitro else 1)
        # With prefixes, the few small types that are still short run out of memory first.
        is_spared = addressing.uses_prefixes and is_nitro and memory[row] <= _SMALL_MEMORY
        if for_each[row] and pods[row] > addresses + _ON_THE_HOSTS_NETWORK and not is_spared:
            short.append((known.names[row], pods[row], addresses + _ON_THE_HOSTS_NETWORK, is_nitro))
    return max(short, key=lambda one: one[2], default=None)
