"""What karplint knows of one cloud provider of Karpenter."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from karplint.karpenter.labels import restriction_everywhere
from karplint.karpenter.node_setup import NodeSetup
from karplint.karpenter.releases import NEWEST, Release, Span
from karplint.kube import Violation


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


class Drift(Enum):
    """What an edit of one field of a class does to running nodes."""

    ALL = auto()
    NONE = auto()
    UNKNOWN = auto()


class Provider(NamedTuple):
    name: str
    class_kind: ClassKind
    is_known: bool = True
    """False for a provider that karplint has never heard of."""
    is_managed: bool = False
    """The provider runs only on a managed Kubernetes, whose admission plugins are known."""

    # Releases
    releases: tuple[Release, ...] = ()
    """The oldest first. Empty if none is known, or its operator changes it without releases."""
    core_release: Callable[[Release], Release] = lambda release: release
    """For one of its releases: the one in `releases.py` whose NodePool and scheduler it has."""
    is_aws: bool = False
    """Only AWS's controller is read as an install, so the rules on installs, upgrades and conversion are about AWS."""
    image: str = ""
    """Otherwise, a pattern for the addresses of its chart and its controller's image."""
    converts: bool = False
    """The provider's webhook converts v1beta1 to v1 as `conversion.py` does, and carries kubelet settings along."""

    # Schemas
    class_versions: tuple[tuple[str, Span], ...] = ()
    """The API versions of its class that have a schema, each with the releases that serve it."""
    class_rule: Callable[[str, Any], Iterator[Violation]] = lambda _name, _value: iter(())
    """Runs a cross-field rule that only the schema of its class names."""
    has_modelled_class: bool = False
    """What its class does to a node is known: the image, user data, kubelet settings and drift hash."""
    class_drift: Callable[[str, Release], Drift] = lambda _field, _release: Drift.UNKNOWN
    """For a class that is not modelled so."""
    default_expiry: str = ""
    """In place of the default of a pool's expireAfter."""
    lifetime_limit: LifetimeLimit | None = None
    built_in_classes: tuple[str, ...] = ()
    """The classes that every cluster has, although Git shows none."""
    built_in_pools: tuple[BuiltInPool, ...] = ()
    """The pools that a cluster may have, although Git shows none."""

    # Labels and nodes
    labels: Callable[[str, str, Release], frozenset[str]] = lambda _kind, _version, _release: frozenset()
    """The labels in its own domain that a kind and API version may name, on a release."""
    label_restriction: Callable[[str, str, str, Release, bool], str | None] = restriction_everywhere
    """Why its CRD refuses a key in a kind and API version, on a release, as a template label or as a requirement."""
    label_prefixes: tuple[str, ...] = ()
    """How the other labels start that it sets on nodes. Which of them exist is not known."""
    label_for: Callable[[str], str] = lambda _name: ""
    """The provider's label for a property such as instance-cpu. Empty if there is none."""
    naming_labels: tuple[str, ...] = ()
    """Besides the instance type, those whose value is the name of a type or of a family."""
    labels_in_name: Callable[[str, str], dict[str, str]] = lambda _key, _value: {}
    """The labels that follow from the name of an instance type or family."""
    misnamed: Callable[[str, str], tuple[str, str] | None] = lambda _key, _value: None
    """Where it has no catalogue: why no node has a label's value, and the value that was probably meant."""
    node_setup: Callable[[Any, Any], NodeSetup] | None = None
    """From the spec of a class and the kubelet settings, either of which may be None. Only for EC2's instance types."""

    def sets_label(self, key: str, release: Release) -> bool:
        """Whether a pod may select a label although the pool does not name it."""
        if not self.is_known:
            return "/" in key
        may_be_new = bool(self.releases) and not self.knows(release) and key.startswith(f"{self.class_kind.group}/")
        return may_be_new or key.startswith(self.label_prefixes) or key in self.labels("NodePool", "v1", release)

    def knows(self, release: Release) -> bool:
        return bool(self.releases) and release <= self.releases[-1]

    @property
    def newest(self) -> Release:
        return self.releases[-1] if self.releases else NEWEST
