"""Counts the pods in each domain of each constraint, and says in which domains the next pod may go."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from karplint.capacity.claims import Demand, NodeSite
from karplint.capacity.constraints import Constraint, PodSelection, Relation
from karplint.capacity.pods import Pod, Terms
from karplint.capacity.pools import Launcher
from karplint.capacity.values import Requirements, Values, combined, one_of
from karplint.capacity.zones import Zones
from karplint.karpenter import labels
from karplint.kube import Toleration, untolerated
from karplint.system import grouped


class NodeFilter(NamedTuple):
    """The nodes whose pods a spread counts."""

    alternatives: tuple[Terms, ...] = ()
    tolerations: tuple[Toleration, ...] | None = None

    @staticmethod
    def of(constraint: Constraint, pod: Pod) -> "NodeFilter":
        if constraint.relation is not Relation.SPREAD:
            return NodeFilter()
        alternatives = tuple((*pod.selector, *terms) for terms in pod.alternatives if constraint.honours_affinity)
        return NodeFilter(alternatives, pod.tolerations if constraint.honours_taints else None)


class TopologyGroup:
    """One constraint, shared by all the pods that have it."""

    def __init__(self, constraint: Constraint, node_filter: NodeFilter, is_inverse: bool) -> None:
        self.constraint, self.key, self.is_inverse = constraint, constraint.key, is_inverse
        self.counts: dict[str, int] = {}
        self.owners: set[Demand] = set()
        self.node_filter = node_filter
        self.only_on_nodes: dict[str, list[NodeSite]] = {}
        """The domains that no pool offers, each with its nodes."""
        self._tolerations = node_filter.tolerations
        self._alternatives = [combined(terms) for terms in node_filter.alternatives]
        self._pods = 0

    @property
    def may_relent(self) -> bool:
        """Whether a node that it refuses may be allowed once other replicas are placed."""
        return self.constraint.relation is Relation.SPREAD and self.key != labels.HOSTNAME

    def counts_pool(self, pool: Launcher) -> bool:
        """Karpenter takes domains from every pool, even from one that the pod does not select."""
        return self._tolerations is None or not untolerated(pool.taints, self._tolerations)

    def counts_node(self, node: NodeSite) -> bool:
        if self._tolerations is not None and untolerated(node.taints, self._tolerations):
            return False
        return not self._alternatives or any(_meets(node, wanted) for wanted in self._alternatives)

    def domains_of(self, node: NodeSite) -> Iterable[str]:
        """Anti-affinity closes every domain that the node may yet be in. The others wait until it is in one."""
        values = node.values(self.key)
        if values is None or values.is_complement:
            return ()
        return values.listed if len(values.listed) == 1 or self.constraint.relation is Relation.ANTI_AFFINITY else ()

    def set_count(self, domain: str, count: int | None) -> None:
        """None removes the domain."""
        self._pods += (count or 0) - self.counts.get(domain, 0)
        if count is None:
            del self.counts[domain]
        else:
            self.counts[domain] = count

    def allowed(self, for_the_pod: Values, for_the_node: Values, selects_itself: bool) -> Values:
        """The domains of a node in which the pod may go."""
        if self.key == labels.HOSTNAME:
            count = sum(self.counts.get(name, 0) for name in for_the_node.listed)
            return for_the_node if self.allows_on_a_node(count, selects_itself) else one_of()
        possible = {domain: count for domain, count in self.counts.items() if for_the_pod.has(domain)}
        here = {domain: count for domain, count in possible.items() if for_the_node.has(domain)}
        if self.constraint.relation is Relation.ANTI_AFFINITY:
            return one_of(*(domain for domain, count in here.items() if not count))
        if self.constraint.relation is Relation.AFFINITY:
            is_the_first = selects_itself and not any(possible.values())
            return one_of(*(list(here)[:1] if is_the_first else (domain for domain, count in here.items() if count)))
        if not here:
            return one_of()
        least = min(possible.values()) if len(possible) >= self.constraint.min_domains else 0
        emptiest = min(here, key=here.__getitem__)
        return one_of(emptiest) if here[emptiest] + selects_itself - least <= self.constraint.max_skew else one_of()

    def allows_on_a_node(self, count: int, selects_itself: bool) -> bool:
        if self.constraint.relation is Relation.SPREAD:
            return count + selects_itself <= self.constraint.max_skew
        if self.constraint.relation is Relation.AFFINITY:
            return count > 0 or (selects_itself and not self._pods)
        return count == 0


class Selected:
    """Finds the demands that a constraint selects, without trying each of them."""

    def __init__(self, demands: Iterable[Demand]) -> None:
        self._labels = {demand: dict(demand.pod.labels) for demand in demands}
        self._by_label = grouped((label, demand) for demand in self._labels for label in demand.pod.labels)
        self._found: dict[PodSelection, dict[Demand, None]] = {}

    def by(self, selection: PodSelection) -> dict[Demand, None]:
        if selection not in self._found:
            choices = [
                [self._by_label.get((term.key, value), []) for value in term.values]
                for term in selection.terms
                if term.operator == "In"
            ]
            fewest = min(choices, key=lambda lists: sum(map(len, lists)), default=None)
            candidates = self._labels if fewest is None else (one for listed in fewest for one in listed)
            taken = (one for one in candidates if selection.takes(one.pod.namespace, self._labels[one]))
            self._found[selection] = dict.fromkeys(taken)
        return self._found[selection]


class Topology:
    """The groups that bear on some waiting pods, with the pods that already have nodes counted in."""

    def __init__(
        self, waiting: Iterable[Demand], everyone: Iterable[Demand], selected: Selected, has_policies: bool
    ) -> None:
        """`has_policies` is false for a release that ignores nodeTaintsPolicy and nodeAffinityPolicy."""
        self._selected, self._has_policies = selected, has_policies
        self._groups: dict[tuple[Constraint, NodeFilter, bool], TopologyGroup] = {}
        self._own: dict[tuple[Demand, Constraint], TopologyGroup] = {}
        self._counting: dict[Demand, list[TopologyGroup]] = {}
        self._repelling: dict[Demand, list[TopologyGroup]] = {}
        self._journal: list[tuple[TopologyGroup, str, int | None]] | None = None
        for demand in waiting:
            for constraint in demand.pod.constraints:
                self._own[demand, constraint] = self._group(demand, constraint, is_inverse=False)
        # A pod must also keep away from the pods whose anti-affinity selects it.
        for demand in everyone:
            for constraint in demand.pod.constraints:
                if constraint.is_required and constraint.relation is Relation.ANTI_AFFINITY:
                    self._counting.setdefault(demand, []).append(self._group(demand, constraint, is_inverse=True))

    def add_domains_of_pools(self, pools: Sequence[Launcher], zones: Zones) -> None:
        known: dict[tuple[str, tuple[Launcher, ...]], dict[str, int]] = {}
        for group in self._groups.values():
            if group.key != labels.HOSTNAME:
                counted = tuple(filter(group.counts_pool, pools))
                if (group.key, counted) not in known:
                    domains = (domain for pool in counted for domain in zones.domains(pool, group.key))
                    known[group.key, counted] = dict.fromkeys(domains, 0)
                group.counts |= known[group.key, counted]

    def add_domains_of_nodes(self, nodes: Sequence[NodeSite]) -> None:
        known: dict[tuple[str, NodeFilter], dict[str, list[NodeSite]]] = {}
        for group in (group for group in self._groups.values() if group.key != labels.HOSTNAME):
            if (alike := (group.key, group.node_filter)) not in known:
                labelled = ((node, node.values(group.key)) for node in nodes if group.counts_node(node))
                known[alike] = grouped(
                    (domain, node) for node, own in labelled if own and not own.is_complement for domain in own.listed
                )
            group.only_on_nodes = {domain: held for domain, held in known[alike].items() if domain not in group.counts}
            group.counts |= dict.fromkeys(sorted(group.only_on_nodes), 0)

    def record(self, node: NodeSite, pods: Mapping[Any, int], sign: int = 1) -> None:
        for demand, count in pods.items():
            for group in self._counting.get(demand, ()):
                if demand in group.owners or group.counts_node(node):
                    for domain in group.domains_of(node):
                        self.set_count(group, domain, group.counts.get(domain, 0) + sign * count)

    def set_count(self, group: TopologyGroup, domain: str, count: int | None) -> None:
        if self._journal is not None:
            self._journal.append((group, domain, group.counts.get(domain)))
        group.set_count(domain, count)

    def mark(self) -> int:
        """A point to rewind to."""
        self._journal = self._journal or []
        return len(self._journal)

    def rewind(self, mark: int) -> None:
        while self._journal and len(self._journal) > mark:
            group, domain, count = self._journal.pop()
            group.set_count(domain, count)

    def groups_for(self, demand: Demand, constraints: Iterable[Constraint]) -> list[tuple[TopologyGroup, bool]]:
        """Each with whether it selects the pod itself."""
        own = ((self._own[demand, one], demand in self._selected.by(one.selection)) for one in constraints)
        groups = (*own, *((group, False) for group in self._repelling.get(demand, ())))
        # The values of some labels, such as the region, are not known here. Such a constraint is taken to hold.
        return [(group, is_own) for group, is_own in groups if group.counts or group.key == labels.HOSTNAME]

    def _group(self, owner: Demand, constraint: Constraint, is_inverse: bool) -> TopologyGroup:
        as_read = constraint if self._has_policies else constraint._replace(honours_taints=False, honours_affinity=True)
        node_filter = NodeFilter.of(as_read, owner.pod)
        key = (constraint._replace(path=(), is_required=True), node_filter, is_inverse)
        if key not in self._groups:
            self._groups[key] = TopologyGroup(constraint, node_filter, is_inverse)
            for demand in self._selected.by(constraint.selection):
                (self._repelling if is_inverse else self._counting).setdefault(demand, []).append(self._groups[key])
        self._groups[key].owners.add(owner)
        return self._groups[key]


def _meets(node: NodeSite, wanted: Requirements) -> bool:
    pairs = ((node.values(key), values) for key, values in wanted.items())
    return all(values.allows_no_label if own is None else own.agrees_with(values) for own, values in pairs)
