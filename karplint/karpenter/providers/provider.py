"""What karplint knows of one cloud provider of Karpenter."""

from collections.abc import Callable
from typing import NamedTuple

from karplint.karpenter.releases import Release


class ClassKind(NamedTuple):
    group: str
    kind: str


class LifetimeLimit(NamedTuple):
    """A cap on a pool's expireAfter plus its terminationGracePeriod."""

    hours: int
    default_grace_period: str


class BuiltInPool(NamedTuple):
    name: str
    allowed: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Labels, each with the values that its nodes may have."""
    taint: str = ""
    """The key of a NoSchedule taint."""


class Provider(NamedTuple):
    name: str
    class_kind: ClassKind
    is_known: bool = True
    """False for a provider that karplint has never heard of."""
    has_release_facts: bool = False
    """Whether `releases.py` and the schemas describe it: its CRDs, conversion, kubelet settings and drift."""
    built_in_classes: tuple[str, ...] = ()
    """The classes that every cluster has, although Git shows none."""
    lifetime_limit: LifetimeLimit | None = None
    labels: Callable[[str, str, Release], frozenset[str]] = lambda _kind, _version, _release: frozenset()
    """The labels in its own domain that a kind and API version may name, on a release."""
    labels_in_name: Callable[[str, str], dict[str, str]] = lambda _key, _value: {}
    """The labels that follow from the name of an instance type or family."""
    label_prefixes: tuple[str, ...] = ()
    """How the other labels start that it sets on nodes. Which of them exist is not known."""
    built_in_pools: tuple[BuiltInPool, ...] = ()
    """The pools that a cluster may have, although Git shows none."""

    def sets_label(self, key: str, release: Release) -> bool:
        """Whether a pod may select a label although the pool does not name it."""
        if not self.is_known:
            return "/" in key
        return key.startswith(self.label_prefixes) or key in self.labels("NodePool", "v1", release)
