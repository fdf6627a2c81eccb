"""A NodePool as the scheduler holds it. Whatever a placeholder leaves open is taken to suit every pod."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from karplint.capacity import overlays, spelling
from karplint.capacity.capacity import Offer, offer_for
from karplint.capacity.catalogue import TypeSet, own_name
from karplint.capacity.overlays import NodeOverlay
from karplint.capacity.prices import ON_DEMAND, SPOT, PriceTable
from karplint.capacity.settings import Settings
from karplint.capacity.values import ANY_VALUE, Requirements, Term, combined, one_of
from karplint.karpenter import Release, labels, node_setup, releases
from karplint.karpenter.amounts import CPU, MEMORY, UNBOUNDED, Amounts, amounts_in
from karplint.karpenter.node_setup import NodeSetup
from karplint.karpenter.providers import Provider
from karplint.kube import KeyPath, Object, Taint, dig, entries, is_placeholder, mapping, sequence, string
from karplint.kube.templates import count_or

CLAIM: KeyPath = ("spec", "template", "spec")
LABELS: KeyPath = ("spec", "template", "metadata", "labels")
NODES = "nodes"


def path_of_value(path: KeyPath, index: int) -> KeyPath:
    """The path to one value of a pool's term. A requirement is at an index, and a label at its key."""
    return (*path, "values", index) if type(path[-1]) is int else path


def unknown_setup(provider: Provider) -> NodeSetup:
    """For a pool whose class is not known."""
    return provider.node_setup(None, None) if provider.node_setup else node_setup.UNKNOWN


class Launcher:
    def __init__(
        self,
        obj: Object,
        setup: NodeSetup,
        provider: Provider,
        release: Release,
        settings: Settings,
        node_overlays: Sequence[NodeOverlay] = (),
    ) -> None:
        self.obj, self.setup, self.provider, self.release, self.settings = obj, setup, provider, release, settings
        self.overlays = node_overlays
        self.name = string(obj, "metadata", "name")
        self.is_static = dig(obj, "spec", "replicas") is not None
        self.replicas = count_or(dig(obj, "spec", "replicas"), 0) or 0
        self._prices: dict[tuple[tuple[str, ...], str], PriceTable] = {}
        self.limits: Amounts = amounts_in(dig(obj, "spec", "limits"))
        self.terms: dict[KeyPath, Term] = {}
        """The pool's labels and requirements, less those with a placeholder."""
        self.min_values: dict[str, int] = {}
        self.open_labels: set[str] = set()
        """The labels that it gives, with a value that is not known."""
        self.may_give_any_label = False
        self._read_labels()
        self._read_requirements()

    @staticmethod
    def stand_in(name: str, provider: Provider, release: Release, settings: Settings) -> "Launcher":
        """For a pool of which only the name is known."""
        pool = Launcher({"metadata": {"name": name}}, unknown_setup(provider), provider, release, settings)
        pool.may_give_any_label = True
        return pool

    @property
    def is_settled(self) -> bool:
        """Whether all of its labels, requirements and taints are known."""
        has_all_taints = len(self.taints) == len(sequence(self.obj, *CLAIM, "taints"))
        is_open = self.open_labels or self.may_give_any_label or is_placeholder(dig(self.obj, *CLAIM, "taints"))
        return has_all_taints and not is_open

    @cached_property
    def taints(self) -> dict[Taint, KeyPath]:
        taints = {Taint.of(taint): path for path, taint in entries(self.obj, *CLAIM, "taints")}
        return {taint: path for taint, path in taints.items() if not any(map(is_placeholder, taint))}

    @cached_property
    def requirements(self) -> Requirements:
        """The pool's requirements, with the labels that Karpenter adds to each of its nodes."""
        own = {labels.NODEPOOL: self.name}
        if self.release in releases.LABELS_NODES_WITH_THEIR_CLASS:
            group, kind = self.provider.class_kind
            own[f"{group}/{kind.lower()}"] = string(self.obj, *CLAIM, "nodeClassRef", "name")
        if self.release in releases.SCHEDULES_WITH_LIFECYCLE_LABELS:
            own |= {"karpenter.sh/registered": "true", "karpenter.sh/initialized": "true"}
        known = [Term.of_label(key, value) for key, value in own.items() if value and not is_placeholder(value)]
        return dict.fromkeys((*own, *self.open_labels), ANY_VALUE) | combined((*self.terms.values(), *known))

    def may_give(self, key: str) -> bool:
        """Whether its nodes can have a label, although its requirements do not name it."""
        return self.may_give_any_label or key in labels.WELL_KNOWN or self.provider.sets_label(key, self.release)

    @cached_property
    def offer(self) -> Offer | None:
        """None if the provider's instance types are not known."""
        return offer_for(self.setup, self.release, self.settings) if self.provider.node_setup else None

    def matching(self, requirements: Requirements) -> TypeSet:
        """The types that the class can boot, and that meet some requirements."""
        if self.offer is None:
            return 0
        types = self.offer.types
        for key, wanted in requirements.items():
            types &= self.offer.matching(key, wanted)
        return types

    @cached_property
    def allowed(self) -> TypeSet:
        return self.matching(self.requirements)

    @cached_property
    def launchable(self) -> TypeSet:
        """The types that it can launch for a pod that asks for nothing."""
        types = self.allowed & self.offer.with_room if self.offer else 0
        for resource in self.limits:
            types &= self.within_limit(resource)
        return 0 if self.lacking_values(types) else types

    @cached_property
    def may_launch_unknown_types(self) -> bool:
        return self.offer is None or self.wants_unknown_types(self.requirements)

    def wants_unknown_types(self, requirements: Requirements) -> bool:
        if self.offer is None or not self.settings.trusts_unknown_types:
            return False
        known, of_types = self.offer.catalogue, requirements.keys() & self.offer.type_labels
        return any(spelling.may_want_unknown_types(own_name(key), requirements[key], known) for key in of_types)

    def type_label(self, key: str) -> str:
        """The catalogue's name for a label. Empty unless the label is one of this provider's instance types."""
        return own_name(key) if self.offer and key in self.offer.type_labels else ""

    @cached_property
    def zero_limit(self) -> str:
        """The resource whose limit of zero keeps it from launching anything. Empty if there is none."""
        return next((resource for resource in (CPU, MEMORY, NODES) if self.limits.get(resource) == 0), "")

    def within_limit(self, resource: str, left: int | None = None) -> TypeSet:
        """A limit, or what is left of it, counts a type's whole capacity, not what pods can use of it."""
        limit = self.limits[resource] if left is None else left
        if self.offer is None or resource == NODES:
            return -1 if limit > 0 else 0
        capacity = self.offer.capacity(resource)
        too_large = capacity.at_least(limit + 1) & ~capacity.at_least(UNBOUNDED)
        return ~(too_large | sum(types for types, amount in self.added.get(resource, ()) if limit < amount < UNBOUNDED))

    def lacking_values(self, types: TypeSet) -> str:
        """The label of which some types have fewer values than minValues asks for. Empty if there is none."""
        if self.offer is None or self.settings.relaxes_min_values:
            return ""
        return next((key for key, least in self.min_values.items() if self.offer.count_values(key, types) < least), "")

    @cached_property
    def added(self) -> overlays.Added:
        if not self.overlays or self.offer is None:
            return {}
        return overlays.added_capacity(self.overlays, self._labels_for_overlays, self.offer)

    @cached_property
    def list_prices(self) -> PriceTable:
        """In any zone, as any capacity type that the pool allows, and with no spot price that is only assumed."""
        return self._price_table(self.capacity_types, "", spot_share=1)

    @property
    def capacity_types(self) -> tuple[str, ...]:
        return tuple(filter(self.requirements.get(labels.CAPACITY_TYPE, ANY_VALUE).has, (SPOT, ON_DEMAND)))

    def prices(self, capacity_types: tuple[str, ...], zone: str = "") -> PriceTable:
        key = capacity_types, zone if self.overlays else ""
        if key not in self._prices:
            self._prices[key] = self._price_table(*key, self.settings.spot_share)
        return self._prices[key]

    def _price_table(self, capacity_types: tuple[str, ...], zone: str, spot_share: float) -> PriceTable:
        assert self.offer
        changes = {name: list(self._price_changes(name, zone)) for name in capacity_types or (ON_DEMAND,)}
        return PriceTable(self.offer.catalogue, self.settings.prices, changes, spot_share)

    def edited(self, obj: Object) -> "Launcher":
        return Launcher(obj, self.setup, self.provider, self.release, self.settings, self.overlays)

    def _price_changes(self, capacity_type: str, zone: str) -> Iterator[tuple[TypeSet, str]]:
        assert self.offer
        given = self._labels_for_overlays | {labels.CAPACITY_TYPE: one_of(capacity_type)}
        given |= {labels.ZONE: one_of(zone)} if zone else {}
        return ((overlays.types_under(one, given, self.offer), one.price) for one in self.overlays if one.price)

    @property
    def _labels_for_overlays(self) -> Requirements:
        given = [term for path, term in self.terms.items() if path[: len(LABELS)] == LABELS]
        own = dict.fromkeys(self.open_labels, ANY_VALUE) | combined(given)
        return own | {labels.NODEPOOL: self.requirements[labels.NODEPOOL]}

    def most_capacity(self, resource: str, types: TypeSet) -> int:
        """Zero if the types are not known."""
        if self.offer is None or not types:
            return 0
        overlaid = [amount for some, amount in self.added.get(resource, ()) if some & types]
        return max([self.offer.capacity(resource).most(types), *overlaid])

    def most_allocatable(self, resource: str, types: TypeSet) -> int:
        """For CPU or memory, which no overlay adds to."""
        return self.offer.allocatable(resource).most(types) if self.offer and types else UNBOUNDED

    def having(self, resource: str, amount: int) -> TypeSet:
        """The types that leave at least so much of a resource to pods."""
        assert self.offer
        ranking = self.offer.allocatable(resource)
        if not self.added:
            return ranking.at_least(amount)
        if resource == MEMORY:
            return sum(types & ranking.at_least(amount + taken) for types, taken in self._huge_pages)
        types = ranking.at_least(amount)
        for overlaid, overlaid_amount in self.added.get(resource, ()):
            types = types | overlaid if overlaid_amount >= amount else types & ~overlaid
        return types

    def allocatable(self, resource: str, row: int) -> int:
        assert self.offer
        amount = self.offer.allocatable(resource).amounts[row]
        if resource == MEMORY and self.added:
            return max(0, amount - next(taken for types, taken in self._huge_pages if types >> row & 1))
        return next((overlaid for types, overlaid in self.added.get(resource, ()) if types >> row & 1), amount)

    @cached_property
    def _huge_pages(self) -> list[tuple[TypeSet, int]]:
        """All types, in groups by the memory that huge pages take from them."""
        assert self.offer
        groups = [(self.offer.catalogue.everything, 0)]
        sizes = [parts for resource, parts in self.added.items() if resource.startswith("hugepages-")]
        for overlaid, amount in (part for parts in sizes for part in parts if part[1] < UNBOUNDED):
            inside = [(types & overlaid, taken + amount) for types, taken in groups]
            outside = [(types & ~overlaid, taken) for types, taken in groups]
            groups = [(types, taken) for types, taken in (*inside, *outside) if types]
        return groups

    def _read_labels(self) -> None:
        containers = (dig(self.obj, *LABELS[:length]) for length in range(1, len(LABELS) + 1))
        self.may_give_any_label |= any(map(is_placeholder, containers))
        for key, value in mapping(self.obj, *LABELS).items():
            self._add((*LABELS, key), Term.of_label(key, value))

    def _read_requirements(self) -> None:
        written = dig(self.obj, *CLAIM, "requirements")
        self.may_give_any_label |= any(map(is_placeholder, (dig(self.obj, *CLAIM), written, *sequence(written))))
        for path, requirement in entries(self.obj, *CLAIM, "requirements"):
            term, values = Term.of_expression(requirement), requirement.get("values")
            self._add(path, term._replace(values=(values,)) if type(values) is str else term)
            if type(least := requirement.get("minValues")) is int and path in self.terms:
                self.min_values[term.label] = max(least, self.min_values.get(term.label, 0))

    def _add(self, path: KeyPath, term: Term) -> None:
        if is_placeholder(term.key):
            self.may_give_any_label = True
        elif is_placeholder(term.operator) or any(map(is_placeholder, term.values)):
            self.open_labels.add(term.label)
        else:
            self.terms[path] = term
