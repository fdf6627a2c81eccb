"""Each instance type's labels, capacity and allocatable amounts under one setup, as the AWS provider works them out."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache

from karplint.capacity import catalogue
from karplint.capacity.catalogue import TypeSet
from karplint.capacity.settings import Settings
from karplint.capacity.values import ANY_VALUE, NO_LABEL, Requirements, Values, one_of
from karplint.karpenter import Release, amis, labels, releases, requirements
from karplint.karpenter.amounts import CPU, GI, MEMORY, MI, PODS, STORAGE, UNBOUNDED, amount_of
from karplint.karpenter.node_setup import NodeSetup

BASIC_RESOURCES = (CPU, MEMORY, STORAGE, PODS)
_EFA, _WINDOWS_ADDRESSES = "vpc.amazonaws.com/efa", "vpc.amazonaws.com/PrivateIPv4Address"
RESOURCES = (*BASIC_RESOURCES, *catalogue.DEVICES, _WINDOWS_ADDRESSES)
_RESERVATION_LABELS = [f"{labels.AWS_DOMAIN}/capacity-reservation-{name}" for name in ("id", "type", "interruptible")]
# The share of each range of millicores that is kept for Kubernetes.
_RESERVED_CPU = ((0, 1000, 0.06), (1000, 2000, 0.01), (2000, 4000, 0.005), (4000, 2**31, 0.0025))
_GRAVITON_KEEPS = 64 * MI
_WINDOWS_PODS = 110
_PERCENTAGE = re.compile(r"([0-9]{1,3}(\.[0-9]{1,20})?)%")


class Ranking:
    """An amount for each type. Finds all the types that have at least so much in one look-up."""

    def __init__(self, amounts: Sequence[int]) -> None:
        self.amounts = amounts
        by_amount: dict[int, TypeSet] = {}
        for row, amount in enumerate(amounts):
            by_amount[amount] = by_amount.get(amount, 0) | 1 << row
        self._steps = sorted(by_amount)
        self._at_least = [0] * (len(self._steps) + 1)
        for step in reversed(range(len(self._steps))):
            self._at_least[step] = self._at_least[step + 1] | by_amount[self._steps[step]]

    def at_least(self, amount: int) -> TypeSet:
        return self._at_least[bisect_left(self._steps, amount)]

    def largest(self, types: TypeSet) -> TypeSet:
        step = bisect_left(range(len(self._steps)), True, key=lambda step: not self._at_least[step] & types)
        return self._at_least[step - 1] & types

    def most(self, types: TypeSet) -> int:
        """The largest amount among some types, of which there is at least one."""
        return self.amounts[self.largest(types).bit_length() - 1]


class Offer:
    """The instance types that the provider offers to the pools of one setup."""

    def __init__(self, setup: NodeSetup, release: Release, settings: Settings) -> None:
        self.setup, self._release, self._settings = setup, release, settings
        self.catalogue = settings.catalogue or catalogue.built_in()
        self.type_labels = catalogue.labels_in(setup.label_domain)
        self._capacity: dict[str, Ranking] = {}
        self._allocatable: dict[str, Ranking] = {}

    @cached_property
    def shared_labels(self) -> Requirements:
        """The labels that do not depend on the type. Every type is taken to be in every zone."""
        setup = self.setup
        build = amis.WINDOWS_BUILDS.get(setup.family)
        shared = dict.fromkeys(labels.LOCATION, ANY_VALUE)
        shared[labels.CAPACITY_TYPE] = one_of("spot", "on-demand", *(["reserved"] if setup.has_reservations else []))
        shared[f"{setup.label_domain}/instance-tenancy"] = one_of("default", "dedicated")
        if not setup.has_reservations:
            shared |= dict.fromkeys(_RESERVATION_LABELS, NO_LABEL)
        if setup.family:
            shared[labels.OS] = one_of("windows" if setup.is_windows else "linux")
            shared[labels.WINDOWS_BUILD] = one_of(build) if build else NO_LABEL
        return shared

    @cached_property
    def types(self) -> TypeSet:
        """The instance types that the class can boot."""
        types = self.catalogue.everything
        if self.setup.family == "AL2023" and self._release in releases.AL2023_DROPS_A1:
            types &= ~self.catalogue.matching(requirements.FAMILY, one_of("a1"))
        for key, values in self.setup.refused:
            types &= ~self.catalogue.matching(key, one_of(*values))
        if self.setup.needs_nitro:
            types &= ~self.catalogue.matching(catalogue.HYPERVISOR, one_of("xen"))
        if self.setup.efa_interfaces:
            types &= Ranking(self.catalogue.numbers(_EFA)).at_least(self.setup.efa_interfaces)
        return types

    @cached_property
    def with_room(self) -> TypeSet:
        """The types with room for one pod that asks for nothing. A negative amount of anything leaves none."""
        types = self.allocatable(PODS).at_least(1)
        for resource in (CPU, MEMORY, STORAGE):
            types &= self.allocatable(resource).at_least(0)
        return types

    def matching(self, key: str, wanted: Values) -> TypeSet:
        if key in self.type_labels:
            return self.catalogue.matching(key, wanted)
        shared = self.shared_labels.get(key)
        types = self.catalogue.everything if shared is None or shared.agrees_with(wanted) else 0
        if key == labels.OS and self.setup.is_windows:
            # Windows does not run on Arm, so those types get no label.
            return types & ~self._arm | (self._arm if wanted.allows_no_label else 0)
        return types

    def count_values(self, key: str, types: TypeSet) -> int:
        """How many values of a label some types have between them."""
        if key in self.type_labels:
            return len(self.catalogue.values_among(key, types))
        shared = self.shared_labels.get(key, ANY_VALUE)
        return UNBOUNDED if shared.is_complement else len(shared.listed)

    def capacity(self, resource: str) -> Ranking:
        if resource not in self._capacity:
            self._capacity[resource] = Ranking(self._capacity_of(resource))
        return self._capacity[resource]

    def allocatable(self, resource: str) -> Ranking:
        if resource not in self._allocatable:
            self._allocatable[resource] = Ranking(self._allocatable_of(resource))
        return self._allocatable[resource]

    @property
    def _arm(self) -> TypeSet:
        return self.catalogue.matching(labels.ARCH, one_of("arm64"))

    def _capacity_of(self, resource: str) -> list[int]:
        numbers, setup = self.catalogue.numbers, self.setup
        if resource == CPU:
            return [cores * 1000 for cores in numbers("cpu")]
        if resource == MEMORY:
            sizes = zip(numbers("memory"), self.catalogue.columns["arch"], strict=True)
            visible = (size * MI - (_GRAVITON_KEEPS if arch == "arm64" else 0) for size, arch in sizes)
            return [size - math.ceil(size * self._settings.memory_overhead / 1024 / 1024) * MI for size in visible]
        if resource == STORAGE:
            stores = [size * 10**9 for size in numbers("instance-store")]
            if setup.takes_the_larger_disk:
                return [max(store, setup.disk) for store in stores]
            return [store if store and setup.uses_instance_store else setup.disk for store in stores]
        if resource == PODS:
            return self._pods
        if resource == _EFA and setup.efa_interfaces is not None:
            return [setup.efa_interfaces] * len(self.catalogue.names)
        if resource == _WINDOWS_ADDRESSES and (setup.is_windows or not setup.family):
            addresses = enumerate(numbers("addresses-per-interface"))
            return [0 if self._arm >> row & 1 else count - 1 for row, count in addresses]
        return numbers(resource) if resource in catalogue.DEVICES else [0] * len(self.catalogue.names)

    @cached_property
    def _pods(self) -> list[int]:
        setup, cores = self.setup, self.catalogue.numbers("cpu")
        if setup.max_pods is not None:
            pods = [setup.max_pods] * len(cores)
        elif setup.is_windows:
            pods = [_WINDOWS_PODS] * len(cores)
        else:
            pods = [
                min(count, setup.most_pods) for count in self._pods_with_an_address(self._settings.reserved_interfaces)
            ]
        if setup.pods_per_core > 0 and setup.family not in ("Bottlerocket", ""):
            return [min(count, setup.pods_per_core * core_count) for count, core_count in zip(pods, cores, strict=True)]
        return pods

    def _pods_with_an_address(self, reserved_interfaces: int) -> list[int]:
        taken = reserved_interfaces + self.setup.efa_interfaces_on_first_card
        numbers = self.catalogue.numbers
        networks = zip(numbers("interfaces"), numbers("addresses-per-interface"), strict=True)
        return [(count - taken) * (addresses - 1) + 2 if count > taken else 0 for count, addresses in networks]

    def _allocatable_of(self, resource: str) -> list[int]:
        capacity = self._capacity_of(resource)
        if resource not in (CPU, MEMORY, STORAGE):
            return capacity
        for_the_system = dict(self.setup.system_reserved).get(resource, 0)
        left = {whole: whole - for_the_system - self._eviction_threshold(resource, whole) for whole in set(capacity)}
        pairs = zip(capacity, self._kube_reserved(resource, capacity), strict=True)
        return [whole if whole == UNBOUNDED else left[whole] - reserved for whole, reserved in pairs]

    def _kube_reserved(self, resource: str, capacity: list[int]) -> list[int]:
        given = dict(self.setup.kube_reserved).get(resource)
        if given is not None or resource == STORAGE:
            return [GI if given is None else given] * len(capacity)
        if resource == CPU:
            reserved = {millicores: _reserved_cpu(millicores) for millicores in set(capacity)}
            return [reserved[millicores] for millicores in capacity]
        if self.setup.family in ("Bottlerocket", "") or self.setup.is_windows:
            pods = [0 if count == UNBOUNDED or not self.setup.family else count for count in self._pods]
        else:
            counts_them = self._release in releases.RESERVED_ENIS_LOWER_RESERVED_MEMORY
            pods = self._pods_with_an_address(self._settings.reserved_interfaces if counts_them else 0)
        return [(11 * count + 255) * MI for count in pods]

    def _eviction_threshold(self, resource: str, capacity: int) -> int:
        if resource == CPU:
            return 0
        signals = list(self.setup.hard_eviction)
        if self._release in releases.SOFT_EVICTION_LOWERS_ALLOCATABLE and self.setup.family not in ("Bottlerocket", ""):
            signals += self.setup.soft_eviction
        given = [_threshold(written, capacity) for name, written in signals if name == resource]
        return max(given, default=100 * MI if resource == MEMORY else math.ceil(capacity / 100 * 10))


@lru_cache(maxsize=128)
def offer_for(setup: NodeSetup, release: Release, settings: Settings) -> Offer:
    return Offer(setup, release, settings)


def _reserved_cpu(millicores: int) -> int:
    return sum(
        int((min(millicores, end) - start) * share) for start, end, share in _RESERVED_CPU if millicores >= start
    )


def _threshold(written: str, capacity: int) -> int:
    if percentage := _PERCENTAGE.fullmatch(written):
        # To the kubelet, 100% turns the signal off.
        return 0 if float(percentage[1]) == 100 else math.ceil(capacity / 100 * float(percentage[1]))
    return amount_of(MEMORY, written) or 0
