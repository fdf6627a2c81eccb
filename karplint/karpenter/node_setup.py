"""What a class and its kubelet settings make of every instance type. Equal setups share all later work."""

from typing import Any, NamedTuple

from karplint.karpenter import amis
from karplint.karpenter.amounts import GI, MEMORY, STORAGE, UNBOUNDED, amount_of
from karplint.karpenter.labels import AWS_DOMAIN
from karplint.kube import KeyPath, Object, as_text, dig, entries, is_placeholder, mapping, sequence, string

_SIGNALS = {"memory.available": MEMORY, "nodefs.available": STORAGE}


class NodeSetup(NamedTuple):
    """Whatever the input does not settle has the value that leaves the most room."""

    family: str = ""
    """Empty if it is unknown."""
    disk: int = UNBOUNDED
    uses_instance_store: bool = False
    max_pods: int | None = UNBOUNDED
    pods_per_core: int = 0
    kube_reserved: tuple[tuple[str, int], ...] = (("cpu", 0), (MEMORY, 0), (STORAGE, 0))
    system_reserved: tuple[tuple[str, int], ...] = ()
    hard_eviction: tuple[tuple[str, str], ...] = ((MEMORY, "0"), (STORAGE, "0"))
    soft_eviction: tuple[tuple[str, str], ...] = ()
    has_reservations: bool = True
    needs_nitro: bool = False
    efa_interfaces: int | None = None
    """How many EFA interfaces the class lists. None if it lists no network interfaces."""
    efa_interfaces_on_first_card: int = 0
    most_pods: int = UNBOUNDED
    """A cap on the number that the addresses allow."""
    takes_the_larger_disk: bool = False
    """Pods get the larger of `disk` and the instance store."""
    label_domain: str = AWS_DOMAIN
    """The domain of the labels that describe an instance type."""
    refused: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Labels, each with the values of the types that its provider never launches."""

    @property
    def is_windows(self) -> bool:
        return self.family.startswith("Windows")


UNKNOWN = NodeSetup()


def of_class(spec: Any, kubelet: Any) -> NodeSetup:
    """`kubelet` has the settings that a new node gets, from the class or from the pool."""
    if type(spec) is not dict:
        return UNKNOWN
    terms = spec.get("amiSelectorTerms")
    alias = amis.alias_of(spec).partition("@")[0]
    is_unknown = any(map(is_placeholder, (spec.get("amiFamily"), alias, terms, *sequence(terms))))
    family = amis.effective_family(spec)
    family = "" if is_unknown and spec.get("amiFamily") not in amis.POD_DISKS else family
    efas = [nic for _, nic in entries(spec, "networkInterfaces") if nic.get("interfaceType") == "efa-only"]
    setup = NodeSetup(
        family,
        disk=pod_disk(spec, family)[0],
        uses_instance_store=bool(spec.get("instanceStorePolicy")),
        has_reservations=bool(spec.get("capacityReservationSelectorTerms")),
        needs_nitro=type(spec.get("connectionTracking")) is dict,
        efa_interfaces=len(efas) if sequence(spec, "networkInterfaces") else None,
        efa_interfaces_on_first_card=sum(not nic.get("networkCardIndex") for nic in efas),
    )
    return setup if is_placeholder(kubelet) else _with_kubelet(setup, mapping(kubelet))


def pod_disk(spec: Object, family: str) -> tuple[int, KeyPath]:
    """The size of the disk that Karpenter counts as ephemeral storage, and where the spec gives it, if it does."""
    written = spec.get("blockDeviceMappings")
    disks = list(entries(spec, "blockDeviceMappings"))
    parts = (part for _, disk in disks for part in (*disk.values(), dig(disk, "ebs", "volumeSize")))
    if not family or any(map(is_placeholder, (written, *sequence(written), *parts))):
        return UNBOUNDED, ()
    device, default_size = amis.POD_DISKS.get(family, amis.POD_DISKS["Custom"])
    roots = [(path, disk) for path, disk in disks if disk.get("rootVolume") is True]
    named = [(path, disk) for path, disk in disks if string(disk, "deviceName") == device] if device else disks[-1:]
    for path, disk in (*roots[:1], *named[:1]):
        if (size := amount_of(STORAGE, dig(disk, "ebs", "volumeSize"))) is not None:
            return size, (*path, "ebs", "volumeSize")
    return default_size * GI, ()


def _with_kubelet(setup: NodeSetup, kubelet: Object) -> NodeSetup:
    max_pods, per_core = kubelet.get("maxPods"), kubelet.get("podsPerCore")
    return setup._replace(
        max_pods=max_pods if max_pods is None or type(max_pods) is int else UNBOUNDED,
        pods_per_core=per_core if type(per_core) is int else 0,
        kube_reserved=_reserved(kubelet.get("kubeReserved"), UNKNOWN.kube_reserved),
        system_reserved=_reserved(kubelet.get("systemReserved"), ()),
        hard_eviction=_thresholds(kubelet.get("evictionHard"), UNKNOWN.hard_eviction),
        soft_eviction=_thresholds(kubelet.get("evictionSoft"), ()),
    )


def _reserved(written: Any, if_unknown: tuple[tuple[str, int], ...]) -> tuple[tuple[str, int], ...]:
    if is_placeholder(written):
        return if_unknown
    return tuple((name, amount_of(name, value) or 0) for name, value in mapping(written).items())


def _thresholds(written: Any, if_unknown: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    if is_placeholder(written):
        return if_unknown
    return tuple((_SIGNALS[name], as_text(value)) for name, value in mapping(written).items() if name in _SIGNALS)
