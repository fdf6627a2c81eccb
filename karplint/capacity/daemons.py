"""What the DaemonSets take of a pool's new node."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from karplint.capacity.catalogue import TypeSet
from karplint.capacity.pods import TOLERATES_PREFERENCES, HostPort, Pod, Terms
from karplint.capacity.pools import Launcher
from karplint.capacity.values import Requirements, combined
from karplint.karpenter import releases
from karplint.karpenter.amounts import Amounts, added
from karplint.kube import untolerated
from karplint.kube.live import WorkloadId


class Overhead(NamedTuple):
    """The daemons on some of a pool's types."""

    types: TypeSet
    requests: Amounts
    host_ports: tuple[HostPort, ...] = ()


def overheads(pools: Sequence[Launcher], daemons: Sequence[Pod]) -> dict[Launcher, list[Overhead]]:
    """`pools` are in the order in which they are tried."""
    found = {pool: [Overhead(-1, {})] for pool in pools}
    for daemon in daemons:
        alternatives = list(daemon.alternatives)
        for pool in pools:
            if pool.is_settled and (types := _types_running(daemon, alternatives, pool)):
                found[pool] = _with_daemon(found[pool], daemon, types)
    return found


def runs_on(daemon: Pod, pool: Launcher) -> bool:
    return pool.is_settled and bool(_types_running(daemon, list(daemon.alternatives), pool))


def left_behind(
    earlier: Mapping[WorkloadId, Pod], before: Launcher, later: Mapping[WorkloadId, Pod], after: Launcher
) -> list[WorkloadId]:
    """The daemons that ran on every node of a pool, and no longer will."""
    if not (before.is_settled and after.is_settled and after.launchable):
        return []
    # A DaemonSet that only now gets to run there is taken for the twin of its neighbours, as for another architecture.
    newcomers = (name for name, pod in later.items() if _runs_on_a_type(pod, after))
    with_a_twin = {
        name.namespace for name in newcomers if name not in earlier or not _runs_on_a_type(earlier[name], before)
    }
    everywhere = (name for name, pod in earlier.items() if name in later and _runs_on_all_nodes(pod, before))
    return [
        name for name in everywhere if name.namespace not in with_a_twin and not _runs_on_all_nodes(later[name], after)
    ]


def _runs_on_a_type(daemon: Pod, pool: Launcher) -> bool:
    wishes = (combined((*daemon.selector, *terms)) for terms in daemon.alternatives)
    return runs_on(daemon, pool) and any(pool.launchable & pool.matching(wanted) for wanted in wishes)


def _runs_on_all_nodes(daemon: Pod, pool: Launcher) -> bool:
    if untolerated(pool.taints, (*daemon.tolerations, TOLERATES_PREFERENCES)):
        return False
    types = 0
    for alternative in daemon.alternatives:
        wanted = combined((*daemon.selector, *alternative))
        own = (
            (pool.requirements[key], wanted[key])
            for key in wanted.keys() & pool.requirements.keys()
            if not pool.type_label(key)
        )
        is_wider = any(not all(map(asked.has, given.listed)) for given, asked in own if not given.is_complement)
        if not clashing_label(pool, wanted) and not (is_wider and len(daemon.alternatives) == 1):
            types |= pool.matching(wanted) if pool.offer else -1
    return bool(types) and not pool.launchable & ~types


def clashing_label(pool: Launcher, wanted: Requirements) -> str:
    """A label on which no node of a pool can meet some requirements. Empty if there is none."""
    own = pool.requirements
    for key, values in wanted.items():
        if key in own:
            if not own[key].agrees_with(values):
                return key
        elif not values.allows_no_label and not pool.may_give(key):
            return key
    return ""


def _types_running(daemon: Pod, alternatives: list[Terms], pool: Launcher) -> TypeSet:
    if untolerated(pool.taints, (*daemon.tolerations, TOLERATES_PREFERENCES)):
        return 0
    if pool.release in releases.COUNTS_DAEMONS_FOR_EACH_TYPE:
        types = 0
        for alternative in daemon.alternatives:
            wanted = combined((*daemon.selector, *alternative))
            types |= 0 if clashing_label(pool, wanted) else pool.matching(wanted) if pool.offer else -1
        return types
    if pool.offer and (not pool.allowed or pool.lacking_values(pool.allowed)):
        return 0
    # Karpenter removes a term that fails from its one copy of the pod, so the pools after this one never see it.
    while clashing_label(pool, combined((*daemon.selector, *alternatives[0]))):
        if len(alternatives) == 1:
            return 0
        del alternatives[0]
    return -1


def _with_daemon(groups: list[Overhead], daemon: Pod, types: TypeSet) -> list[Overhead]:
    with_it = [
        Overhead(
            group.types & types, added(group.requests, dict(daemon.requests)), group.host_ports + daemon.host_ports
        )
        for group in groups
    ]
    without_it = [group._replace(types=group.types & ~types) for group in groups]
    return [group for group in (*with_it, *without_it) if group.types]
