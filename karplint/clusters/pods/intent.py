"""Whether a pod is meant for Karpenter's nodes. A cluster may have others, which its manifests do not show."""

from collections.abc import Iterable
from enum import IntEnum, auto
from functools import lru_cache

from karplint.capacity.pods import Pod
from karplint.capacity.pools import Launcher
from karplint.capacity.values import Term
from karplint.clusters.settings import OtherNodes
from karplint.karpenter import labels
from karplint.karpenter.requirements import Allowed
from karplint.kube import PREFER_NO_SCHEDULE, is_placeholder, mapping, untolerated
from karplint.model.account import may_equal
from karplint.system import closest

# Not all of karpenter.sh: karpenter.sh/controller is a common label for the node group that runs Karpenter itself.
_OWN_LABELS = (labels.NODEPOOL, labels.CAPACITY_TYPE)
_OWN_PREFIXES = (f"{labels.AWS_DOMAIN}/", "karpenter.azure.com/", "eks.amazonaws.com/instance-")
_AUTO_MODE = Term("eks.amazonaws.com/compute-type", "In", ("auto",))
# Every node has these, so the configuration need not list them.
_OF_EVERY_NODE = (labels.OS, labels.ARCH, labels.INSTANCE_TYPE, labels.HOSTNAME, *labels.LOCATION)


class Intent(IntEnum):
    NOT_SHOWN = auto()
    LIKELY = auto()
    """The pod selects a label that a pool has, gives or gave, which other nodes might have too."""
    CERTAIN = auto()
    """The pod selects a label that only Karpenter gives."""


class PoolLabels:
    """The labels of the user's own that some pools give their nodes."""

    def __init__(self, pools: Iterable[Launcher]) -> None:
        terms = [
            term
            for pool in pools
            for term in (*pool.terms.values(), *own_labels(pool))
            if not _is_standard(term.label, pool)
        ]
        self._pairs = {(term.key, value) for term in terms if term.operator == "In" for value in term.values}
        self._with_any_value = {term.key for term in terms if term.operator == "Exists"}

    def intent_of(self, pod: Pod) -> Intent:
        by_affinity = min(self._strongest(alternative) for alternative in pod.alternatives)
        return max(self._strongest(pod.selector), by_affinity)

    def _strongest(self, terms: Iterable[Term]) -> Intent:
        return max(map(self._shown_by, terms), default=Intent.NOT_SHOWN)

    def _shown_by(self, term: Term) -> Intent:
        if term.operator in ("NotIn", "DoesNotExist"):
            return Intent.NOT_SHOWN
        if term == _AUTO_MODE or _is_karpenters(term.key):
            return Intent.CERTAIN
        is_given = term.key in self._with_any_value or all((term.key, value) in self._pairs for value in term.values)
        return Intent.LIKELY if term.operator == "In" and term.values and is_given else Intent.NOT_SHOWN


def own_labels(pool: Launcher) -> list[Term]:
    """The labels of the NodePool itself, which its nodes do not get."""
    return [Term.of_label(key, value) for key, value in mapping(pool.obj, "metadata", "labels").items()]


def may_run_on(pod: Pod, nodes: OtherNodes, namespace: str = "") -> bool:
    """By labels and taints alone: the size of other nodes is not known."""
    if nodes.namespace and namespace and not is_placeholder(namespace) and not may_equal(nodes.namespace, namespace):
        return False
    if any(taint.effect != PREFER_NO_SCHEDULE for taint in untolerated(nodes.taints, pod.tolerations)):
        return False
    return any(
        all(_holds(term, nodes) for term in (*pod.selector, *terms, *pod.volume_terms)) for terms in pod.alternatives
    )


def _holds(term: Term, nodes: OtherNodes) -> bool:
    value = nodes.labels.get(term.key, nodes.labels.get(term.label))
    may_have_it = term.label in _OF_EVERY_NODE or term.key.startswith(nodes.other_labels)
    if value is None and may_have_it and not _is_karpenters(term.key):
        return True
    allowed = Allowed()
    allowed.narrow(term.operator, list(term.values))
    return allowed.admits(value)


def _is_standard(key: str, pool: Launcher) -> bool:
    return key in labels.WELL_KNOWN or (pool.provider.is_known and pool.provider.sets_label(key, pool.release))


@lru_cache(maxsize=1024)
def _is_karpenters(key: str) -> bool:
    if key in _OWN_LABELS or key.startswith(_OWN_PREFIXES):
        return True
    return key.startswith("karpenter") and closest(key, _OWN_LABELS, 0.9) is not None
