"""Finds the running nodes that may take a pod, without trying each. A set of nodes is an int, with a bit for each."""

from bisect import bisect_right
from collections.abc import Collection, Iterator

from karplint.capacity.consolidation.nodes import LiveNode, Replica
from karplint.capacity.pods import Wish
from karplint.capacity.values import Values, combined
from karplint.karpenter.amounts import Amounts
from karplint.kube import Taint, untolerated

NodeSet = int
_MOST_STEPS = 128


class Room:
    def __init__(self, replicas: Collection[Replica]) -> None:
        """`replicas` are all that may ask for room."""
        self.nodes: list[LiveNode] = []
        self.bits: dict[LiveNode, NodeSet] = {}
        self._by_label: dict[str, dict[str, NodeSet]] = {}
        self._by_taints: dict[tuple[Taint, ...], NodeSet] = {}
        self._suiting: dict[Wish, NodeSet] = {}
        asked: dict[str, set[int]] = {}
        for resource, amount in {request for replica in replicas for request in replica.pod.requests}:
            asked.setdefault(resource, set()).add(amount)
        self._steps = {name: sorted(found)[:: len(found) // _MOST_STEPS + 1] for name, found in asked.items()}
        self._with_at_least = {name: [0] * len(steps) for name, steps in self._steps.items()}
        self._noted: dict[LiveNode, Amounts] = {}

    def add(self, node: LiveNode) -> None:
        bit = self.bits[node] = 1 << len(self.nodes)
        self.nodes.append(node)
        for key, value in node.labels.items():
            by_value = self._by_label.setdefault(key, {})
            by_value[value] = by_value.get(value, 0) | bit
        self._by_taints[node.taints] = self._by_taints.get(node.taints, 0) | bit
        self._suiting.clear()
        self.note(node)

    def note(self, node: LiveNode) -> None:
        """Call it when what is free on a node has changed."""
        before, bit = self._noted.get(node, {}), self.bits[node]
        for resource, steps in self._steps.items():
            ends = bisect_right(steps, before.get(resource, 0)), bisect_right(steps, node.free.get(resource, 0))
            sets = self._with_at_least[resource]
            for step in range(min(ends), max(ends)):
                sets[step] ^= bit
        self._noted[node] = dict(node.free)

    def may_hold(self, replica: Replica) -> NodeSet:
        """Every node with room for the pod, and maybe some that are a little short."""
        found = -1
        for resource, amount in replica.pod.requests:
            found &= self._with_at_least[resource][bisect_right(self._steps[resource], amount) - 1]
        return found

    def suiting(self, wish: Wish) -> NodeSet:
        """By their labels and taints."""
        if (found := self._suiting.get(wish)) is None:
            found = sum(nodes for taints, nodes in self._by_taints.items() if not untolerated(taints, wish.tolerations))
            for key, wanted in combined(wish.terms).items():
                found &= self.labelled(key, wanted)
            self._suiting[wish] = found
        return found

    def labelled(self, key: str, wanted: Values) -> NodeSet:
        by_value = self._by_label.get(key, {})
        values = filter(wanted.has, by_value) if wanted.is_complement else wanted.listed
        having = sum(by_value.get(value, 0) for value in values)
        return having | ~sum(by_value.values()) if wanted.allows_no_label else having

    def listed(self, nodes: NodeSet) -> Iterator[LiveNode]:
        while nodes:
            lowest = nodes & -nodes
            yield self.nodes[lowest.bit_length() - 1]
            nodes ^= lowest
