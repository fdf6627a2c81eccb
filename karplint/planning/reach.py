"""Which pools a source or a changed file goes into."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from karplint.change.change import Change
from karplint.change.changed_files import ChangedFile
from karplint.change.difference import Difference
from karplint.clusters import Cluster, Resource
from karplint.sources.index.entry import Entry

Pools = set[tuple[Change, str]]
"""Each by its cluster and its name."""


class Unaccounted(NamedTuple):
    """Some changed files may do something to pools that the plan does not show."""

    files: Collection[ChangedFile]
    why: str
    pools: Pools


class PoolSources:
    def __init__(self, changes: list[Change], difference: Difference) -> None:
        self.changes, self.difference = changes, difference
        self.entries: dict[Entry, set[Change]] = {}
        """The sources of the planned clusters in both states, and those that deliver them."""
        self._pools: dict[Entry, Pools] = {}
        self._sources: dict[tuple[Change, str], set[Entry]] = {}
        known = set(difference.entries)
        for change, state in self.states():
            for entry in (step for own in state.entries if own in known for step in own.lineage()):
                self.entries.setdefault(entry, set()).add(change)
        for change, state, pool in self.pools():
            parts = [pool, state.likely_class_of(pool), state.install]
            bundles = (part.manifest.bundle for part in parts if part)
            for entry in (step for bundle in bundles for step in difference.lineage_of(bundle)):
                self._pools.setdefault(entry, set()).add((change, pool.name))
                self._sources.setdefault((change, pool.name), set()).add(entry)

    def states(self) -> Iterator[tuple[Change, Cluster]]:
        return ((change, state) for change in self.changes for state in (change.after, change.before) if state)

    def pools(self) -> Iterator[tuple[Change, Cluster, Resource]]:
        return ((change, state, pool) for change, state in self.states() for pool in state.pools)

    def pools_of(self, entry: Entry) -> Pools:
        """The pools that a source delivers, or whose class or controller it delivers."""
        return self._pools.get(entry, set())

    def pools_near(self, entry: Entry) -> Pools:
        """With those of its clusters whose class it may hold."""
        lacking = (self._without_a_class[change] for change in self.entries.get(entry, ()))
        return self.pools_of(entry).union(*lacking)

    def pools_reading(self, files: Collection[ChangedFile]) -> Pools:
        return {pool for file in files for pool in self._pools_by_file.get(file, ())}

    def files_into_pool(self, change: Change, name: str) -> set[ChangedFile]:
        sources = self._sources.get((change, name), set())
        innermost = sources - {entry.parent for entry in sources}
        return {file for entry in innermost for file in self.difference.files_into(entry)}

    @cached_property
    def accounts(self) -> set[Entry]:
        """The accounts that build a planned cluster."""
        built = (state.infrastructure for _, state in self.states())
        return {entry for one in built if one and one.cluster for entry in one.own_entries}

    @cached_property
    def without_a_class(self) -> Pools:
        return set().union(*self._without_a_class.values())

    @cached_property
    def by_missing_class(self) -> dict[str, Pools]:
        found: dict[str, Pools] = {}
        for change, _, pool in self.pools():
            if (change, pool.name) in self.without_a_class:
                found.setdefault(pool.class_name, set()).add((change, pool.name))
        return found

    @cached_property
    def _without_a_class(self) -> dict[Change, Pools]:
        return {
            change: {(change, pool.name) for pool in change.after.pools if not change.after.likely_class_of(pool)}
            for change in self.changes
        }

    @cached_property
    def _pools_by_file(self) -> dict[ChangedFile, Pools]:
        found: dict[ChangedFile, Pools] = {}
        for entry, pools in self._pools.items():
            for file in self.difference.read_by(entry):
                found.setdefault(file, set()).update(pools)
        return found
