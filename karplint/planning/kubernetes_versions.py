"""Tells whether a changed file may give a cluster a new Kubernetes version that the plan does not show."""

from functools import cached_property

from karplint.change.changed_files import ChangedFile
from karplint.clusters import Cluster
from karplint.model.account import is_whole
from karplint.planning.changed_text import ChangedText
from karplint.planning.reach import PoolSources
from karplint.sources.index.entry import Entry


class KubernetesVersions:
    def __init__(self, reach: PoolSources) -> None:
        self._reach, self._difference = reach, reach.difference

    def may_change_unseen(self, file: ChangedFile, text: ChangedText) -> bool:
        earlier = set(self._difference.before.index.accounts)
        before, after = (
            {
                (cluster.name, cluster.version.name, entry in self._shown)
                for entry in self._difference.accounts_reading(file)
                if (entry in earlier) == is_earlier and entry.bundle.account
                for cluster in entry.bundle.account.clusters
            }
            for is_earlier in (True, False)
        )
        names = {name for name, *_ in before} & {name for name, *_ in after}
        changed = [is_shown for name, _, is_shown in before ^ after if name in names]
        if changed and {one[:2] for one in before} != {one[:2] for one in after}:
            return not all(changed) or self._has_pools_of_any_cluster
        is_settled = bool(before and after) and all(is_whole(version) for _, version, _ in before | after)
        return not is_settled and text.sets_the_kubernetes_version()

    @cached_property
    def _shown(self) -> set[Entry]:
        """The accounts whose version is that of a planned cluster, in both of its states."""
        found = set()
        for change in self._reach.changes:
            states = [change.after, *filter(None, [change.before])]
            if change.after.pools and all(_has_its_version_from_an_account(state) for state in states):
                found |= {
                    entry for state in states if state.infrastructure for entry in state.infrastructure.own_entries
                }
        return found

    @cached_property
    def _has_pools_of_any_cluster(self) -> bool:
        """Whether some pools have neither a version, nor anything that says which cluster they are in."""
        clusters = (change.after for change in self._reach.changes)
        return any(one.pools and not (one.kubernetes or one.is_named or one.installs) for one in clusters)


def _has_its_version_from_an_account(cluster: Cluster) -> bool:
    return not cluster.settings.kubernetes and bool(cluster.kubernetes)
