"""Says what keeps a pool from launching a node for a pod."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from karplint.capacity.catalogue import TypeSet, rows_of
from karplint.capacity.daemons import Overhead, clashing_label
from karplint.capacity.pods import Pod, Wish
from karplint.capacity.pools import Launcher
from karplint.capacity.scheduler import Scheduler, narrow
from karplint.capacity.values import ANY_VALUE, NO_LABEL, Requirements, combined, some_of
from karplint.karpenter import amounts, labels
from karplint.karpenter.amounts import CPU, MEMORY, PODS, STORAGE
from karplint.kube import KeyPath, Taint, untolerated
from karplint.system import closest


class ObstacleKind(IntEnum):
    """From the farthest from a node to the nearest."""

    LABEL = auto()
    ORDER_OF_TERMS = auto()
    NO_TYPES = auto()
    TYPE_LABEL = auto()
    VOLUME = auto()
    TOPOLOGY = auto()
    LIMIT = auto()
    TAINT = auto()
    HOST_PORT = auto()
    MIN_VALUES = auto()
    RESOURCE = auto()


class Obstacle(NamedTuple):
    kind: ObstacleKind
    text: str
    """A sentence about the pod, which it calls "it"."""
    subject: str = ""
    """The label, or the resource."""
    pool_path: KeyPath = ()
    taint: Taint | None = None
    needed: int = 0
    available: int = 0
    meant: str = ""
    """The pool's own label or value, if the pod's looks like a slip for it."""


class Miss(NamedTuple):
    pool: Launcher
    obstacles: list[Obstacle]
    """Never empty."""

    def __str__(self) -> str:
        return "; and ".join(obstacle.text for obstacle in self.obstacles[:3])

    @property
    def distance(self) -> tuple[int, int, int, float]:
        """Least for the pool that the pod was most likely meant for."""
        first = self.obstacles[0]
        other_labels = sum(obstacle.kind is ObstacleKind.LABEL and not obstacle.meant for obstacle in self.obstacles)
        return other_labels, len(self.obstacles), -first.kind, -first.available / (first.needed or 1)


def miss_of(scheduler: Scheduler, pool: Launcher, pod: Pod) -> Miss | None:
    """Why a pool has no node for a pod even without its preferences. None if it has one."""
    misses = [Miss(pool, list(_obstacles(scheduler, pool, pod, one.wish))) for one in pod.least_attempts()]
    if all(miss.obstacles for miss in misses):
        return min(misses, key=lambda miss: miss.distance)
    if scheduler.schedule(pod) or not misses[-1].obstacles:
        return None
    text = "only an earlier term of its node affinity fits, and Karpenter gives that up before any preference"
    return Miss(pool, [Obstacle(ObstacleKind.ORDER_OF_TERMS, text)])


def _obstacles(scheduler: Scheduler, pool: Launcher, pod: Pod, wish: Wish) -> Iterator[Obstacle]:
    wanted = combined(wish.terms)
    clashing = [key for key, values in wanted.items() if clashing_label(pool, {key: values})]
    yield from (_volume_obstacle(pool, pod, key) or _label_obstacle(pool, key, wanted) for key in clashing)
    for taint in untolerated(pool.taints, wish.tolerations):
        yield Obstacle(
            ObstacleKind.TAINT, f"it does not tolerate the taint {taint}", taint.key, pool.taints[taint], taint
        )
    if clashing:
        return
    narrowed = narrow(pool, wanted)
    if key := scheduler.lacking_domain(pool, wish, narrowed):
        yield Obstacle(ObstacleKind.TOPOLOGY, f"it spreads over {key}, of which the pool names no value", key)
    if port := scheduler.taken_port(pool, pod):
        yield Obstacle(ObstacleKind.HOST_PORT, f"it needs the host port {port}, which a DaemonSet has", str(port))
    if resource := pool.zero_limit:
        yield Obstacle(
            ObstacleKind.LIMIT, f"the pool's limit on {resource} is zero", resource, ("spec", "limits", resource)
        )
    elif not port and not pool.may_launch_unknown_types and not pool.wants_unknown_types(narrowed):
        yield from filter(None, [_type_obstacle(scheduler, pool, pod, narrowed)])


def _volume_obstacle(pool: Launcher, pod: Pod, key: str) -> Obstacle | None:
    """None unless the zones of its volumes alone rule the pool out."""
    zones = combined(pod.volume_terms)
    if key not in zones or not clashing_label(pool, zones):
        return None
    if zones[key] == NO_LABEL:
        return Obstacle(ObstacleKind.VOLUME, "its volumes have no zone in common", key)
    text = f"its volumes can be only in {zones[key]}, and the zone of the pool's nodes is {pool.requirements[key]}"
    return Obstacle(ObstacleKind.VOLUME, text, key, path_of(pool, key))


def _label_obstacle(pool: Launcher, key: str, wanted: Requirements) -> Obstacle:
    asked, own = f"it needs {key} to be {wanted[key]}", pool.requirements.get(key)
    if own is None:
        meant = closest(key, pool.requirements.keys() - wanted.keys(), 0.9) or ""
        return Obstacle(ObstacleKind.LABEL, f"{asked}, and the pool does not give that label", key, meant=meant)
    is_one_value = len(wanted[key].listed) == 1 and not wanted[key].is_complement and not own.is_complement
    may_be_a_slip = is_one_value and not _is_a_real_choice(pool, key, min(wanted[key].listed))
    meant = (closest(min(wanted[key].listed), own.listed, 0.75) if may_be_a_slip else "") or ""
    return Obstacle(
        ObstacleKind.LABEL, f"{asked}, and on the pool's nodes it is {own}", key, path_of(pool, key), meant=meant
    )


def _type_obstacle(scheduler: Scheduler, pool: Launcher, pod: Pod, narrowed: Requirements) -> Obstacle | None:
    assert pool.offer
    types = pool.allowed & pool.offer.with_room
    if not types:
        return Obstacle(ObstacleKind.NO_TYPES, "the pool can launch no instance type at all")
    for key, values in narrowed.items():
        if not types & pool.offer.matching(key, values):
            text = f"it needs {key} to be {values}, and {_values_on(pool, key, types)}"
            return Obstacle(ObstacleKind.TYPE_LABEL, text, key, path_of(pool, key))
        types &= pool.offer.matching(key, values)
    fitting = scheduler.with_room(pool, types, pod)
    if not fitting:
        groups = [overhead for overhead in scheduler.overheads[pool] if overhead.types & types]
        shortages = filter(None, (_shortage(pool, pod, types & overhead.types, overhead) for overhead in groups))
        return max(shortages, key=lambda obstacle: obstacle.available / obstacle.needed, default=None)
    for resource, limit in pool.limits.items():
        if not (fitting := fitting & pool.within_limit(resource)):
            text = f"every type that holds it is above the pool's limit on {resource}, {amounts.show(resource, limit)}"
            return Obstacle(ObstacleKind.LIMIT, text, resource, ("spec", "limits", resource))
    if key := pool.lacking_values(fitting):
        count = pool.offer.count_values(key, fitting)
        text = f"minValues asks for {pool.min_values[key]} values of {key}, and the types that hold it have {count}"
        return Obstacle(ObstacleKind.MIN_VALUES, text, key, path_of(pool, key))
    return None


def _values_on(pool: Launcher, key: str, types: TypeSet) -> str:
    assert pool.offer
    if key in pool.offer.type_labels:
        values = sorted(pool.offer.catalogue.values_among(key, types), key=lambda value: (len(value), value))
        own = some_of(values, "or") or str(NO_LABEL)
    else:
        own = str(pool.offer.shared_labels.get(key, ANY_VALUE))
    others = "" if types == pool.allowed & pool.offer.with_room else " that suit it otherwise"
    return f"on the pool's types{others} it is {own}"


def _shortage(pool: Launcher, pod: Pod, types: TypeSet, overhead: Overhead) -> Obstacle | None:
    """Memory comes last, so that it is named only if nothing else is short."""
    total, left = amounts.added(dict(pod.requests), overhead.requests), types
    order = {PODS: 1, STORAGE: 2, CPU: 3, MEMORY: 4}
    for resource in sorted(total, key=lambda name: order.get(name, 0)):
        if enough := left & pool.having(resource, total[resource]):
            left = enough
            continue
        name, available = _largest(pool, resource, left)
        needed, has = amounts.show_apart(resource, total[resource], available)
        by_daemons, count = overhead.requests.get(resource, 0), overhead.requests.get(PODS, 0)
        text = f"it needs {needed}" if resource == MEMORY else f"it needs {needed} {resource}"
        text += f" with {count} DaemonSet{'' if count == 1 else 's'}" if by_daemons else ""
        if available < _largest(pool, resource, types)[1]:
            text += f"; the largest with enough of all else, {name}, has {has}"
        else:
            text += f"; the largest, {name}, has {has}" if available else "; none of the pool's types has any"
        return Obstacle(ObstacleKind.RESOURCE, text, resource, (), None, total[resource], available)
    return None


def _largest(pool: Launcher, resource: str, types: TypeSet) -> tuple[str, int]:
    """The name and the amount. Among equals, the cheapest."""
    assert pool.offer
    known = pool.offer.catalogue
    if pool.added:
        most = max(pool.allocatable(resource, row) for row in rows_of(types))
        types &= pool.having(resource, most) or types
    else:
        types = pool.offer.allocatable(resource).largest(types)
    row = known.cheapest(types)
    row = next(rows_of(types)) if row is None else row
    return known.names[row], pool.allocatable(resource, row)


def path_of(pool: Launcher, key: str) -> KeyPath:
    if key == labels.NODEPOOL:
        return ("metadata", "name")
    return next((path for path, term in pool.terms.items() if term.label == key), ())


def _is_a_real_choice(pool: Launcher, key: str, value: str) -> bool:
    """Whether some node could have this value, as with amd64, which is no slip for arm64."""
    if pool.offer and pool.type_label(key):
        return value in pool.offer.catalogue.by_value(key)
    return key == labels.ARCH and value in ("amd64", "arm64")
