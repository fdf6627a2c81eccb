"""Accounts for every changed file: it was read, it cannot concern Karpenter, or neither is known."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from karplint.change.change import Change
from karplint.change.changed_files import ChangedFile
from karplint.change.difference import Difference
from karplint.model import Doubt
from karplint.planning import switched_off, unjoined
from karplint.planning.changed_text import ChangedText
from karplint.planning.doubts import verdict_in_doubt
from karplint.planning.reach import PoolSources, Unaccounted
from karplint.planning.result import Action, ClusterPlan, FileAccount, FileState
from karplint.planning.unread_files import UnreadFiles
from karplint.sources.index.entry import Entry
from karplint.system import grouped


def account_for_files(plans: Mapping[Change, ClusterPlan], difference: Difference) -> list[FileAccount]:
    """Gives each changed file its state, and marks the pools that an unknown file may reach."""
    return _Ledger(plans, difference).accounts()


class _Ledger:
    def __init__(self, plans: Mapping[Change, ClusterPlan], difference: Difference) -> None:
        self._plans, self._difference, self._reach = plans, difference, PoolSources(list(plans), difference)

    def accounts(self) -> list[FileAccount]:
        of_parts = [*unjoined.doubts(self._reach), *switched_off.doubts(self._reach)]
        listed = [*self._unplanned_pools(), *self._unread_sources(), *of_parts]
        doubts = grouped((file, doubt) for doubt in listed for file in doubt.files)
        accounts, unread = [], UnreadFiles(self._reach)
        for file in self._difference.files:
            readers = self._readers.get(file, [])
            if not readers or any(entry in self._reach.entries for entry in readers) or file in doubts:
                found = doubts.get(file) or list(unread.doubts(file, readers))
                accounts.append(self._unknown(file, found) if found else self._known(file, readers))
        return accounts

    def _shown(self, file: ChangedFile) -> str:
        return self._difference.after.workspace.shown(file.path) if file.path != file.name else file.name

    def _known(self, file: ChangedFile, readers: list[Entry]) -> FileAccount:
        name = self._shown(file)
        if self._difference.after.is_own(file.path):
            return FileAccount(name, FileState.READ, "it is karplint's own")
        if any(entry.bundle.manifests or not entry.bundle.gaps for entry in readers):
            return FileAccount(name, FileState.READ)
        if not self._reach.accounts.isdisjoint(self._difference.accounts_reading(file)):
            return FileAccount(name, FileState.READ)
        why = "what reads it has nothing to do with Karpenter" if readers else "no source reads it or may read it"
        return FileAccount(name, FileState.UNRELATED, why)

    def _unknown(self, file: ChangedFile, doubts: list[Unaccounted]) -> FileAccount:
        shown = self._shown(file)
        pools = {pool for doubt in doubts for pool in doubt.pools}
        for change, name in pools:
            for verdict in (pool for pool in self._plans[change].pools if pool.name == name):
                verdict_in_doubt(verdict, f"{shown} may reach it: {doubts[0].why}")
        return FileAccount(shown, FileState.UNKNOWN, doubts[0].why, sorted({name for _, name in pools}))

    @cached_property
    def _readers(self) -> dict[ChangedFile, list[Entry]]:
        """The sources that use each file, in any cluster. helm gets all of a chart's folder, but uses a part."""
        read = ((file, entry) for entry in self._difference.entries for file in self._difference.read_by(entry))
        return grouped((file, one) for file, one in read if not {file.earlier_path, file.path} & one.bundle.spare_files)

    def _unplanned_pools(self) -> Iterator[Unaccounted]:
        for change, plan in self._plans.items():
            for pool in (pool for pool in plan.pools if pool.action is Action.UNKNOWN):
                yield Unaccounted(self._reach.files_into_pool(change, pool.name), pool.notes[0], {(change, pool.name)})

    def _unread_sources(self) -> Iterator[Unaccounted]:
        difference, reach = self._difference, self._reach
        for entry in reach.entries:
            for gap in entry.bundle.gaps_in_its_objects if difference.files_into(entry) else ():
                yield Unaccounted(self._reaching(gap, entry), gap.message, reach.pools_near(entry))
        for gap in (*difference.before.index.gaps, *difference.after.index.gaps):
            if gap.may_hide_pools or gap.position.source.is_opaque or gap.is_a_failed_render:
                files = difference.files_into_gap(gap)
                yield Unaccounted(files, gap.message, reach.pools_reading(files) | reach.without_a_class)

    def _reaching(self, gap: Doubt, entry: Entry) -> set[ChangedFile]:
        """The changed files that may change pools in the part of a source that was not read."""
        files = self._difference.files_into(entry)
        if not gap.shows_pools:
            is_read = self._reach.pools_of(entry) or entry.bundle.manifests
            return set() if is_read else self._naming_pools(files)
        if entry.is_a_file and entry.parent and gap.inputs:
            # One environment of a helmfile, which does not read the files of the others.
            return files & self._difference.among(gap.inputs)
        if gap.is_a_skip and not gap.inputs and entry.bundle.manifests:
            # A remote part, beside others that were read.
            return (files & self._difference.among([gap.position.source.path])) | self._naming_pools(files)
        return files

    def _naming_pools(self, files: Iterable[ChangedFile]) -> set[ChangedFile]:
        """Where a file also goes into a pool that was read, its words about pools are accounted for."""
        others = (file for file in files if not self._reach.pools_reading({file}))
        return {file for file in others if ChangedText(file, self._difference).names_pools()}
