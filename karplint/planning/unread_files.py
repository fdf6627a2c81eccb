"""Decides whether a changed file may reach pools in a way that no source shows."""

import os
from collections.abc import Iterator
from functools import cached_property

from karplint.change.changed_files import ChangedFile
from karplint.change.mentions import Mentions
from karplint.files.listing import has_manifest_or_code_name
from karplint.model import Cause
from karplint.planning import circumstances
from karplint.planning.changed_text import ChangedText
from karplint.planning.kubernetes_versions import KubernetesVersions
from karplint.planning.reach import Pools, PoolSources, Unaccounted
from karplint.sources.argocd.registration import SECRET_TYPE
from karplint.sources.index.entry import Entry
from karplint.system import grouped

_NEW_KUBERNETES = "it may change the Kubernetes version, which replaces the nodes of every class with an alias"
_NAMES_POOLS = "it names Karpenter or its pools, and no source that karplint follows reads it"


class UnreadFiles:
    def __init__(self, reach: PoolSources) -> None:
        self._reach, self._after = reach, reach.difference.after
        self._versions = KubernetesVersions(reach)

    def doubts(self, file: ChangedFile, readers: list[Entry]) -> Iterator[Unaccounted]:
        is_input = has_manifest_or_code_name(os.path.basename(file.name))
        if not is_input or self._after.is_own(file.path) or self._after.is_excluded(file.path):
            return
        text, reach = ChangedText(file, self._reach.difference), self._reach
        if self._versions.may_change_unseen(file, text) and self._may_miss_a_new_kubernetes:
            yield Unaccounted([file], _NEW_KUBERNETES, self._following_kubernetes & reach.pools_reading([file]))
        for entry in self._about_pools if SECRET_TYPE in text.whole and text.lines else ():
            if entry.bundle.has_a_doubt(Cause.UNKNOWN_CLUSTERS):
                yield Unaccounted([file], f"it registers a cluster for {entry.bundle.label}", reach.pools_of(entry))
        if not readers and text.lines:
            found = list(self._by_sources_that_may_read(file, text))
            is_named_so = not found and (text.names_pools() or text.is_named_after_pools())
            yield from [Unaccounted([file], _NAMES_POOLS, set())] if is_named_so else found

    def _by_sources_that_may_read(self, file: ChangedFile, text: ChangedText) -> Iterator[Unaccounted]:
        pools_of = self._reach.pools_of
        for entry in (entry for path in {file.earlier_path, file.path} for entry in self._spare.get(path, ())):
            why = f"it lies in the chart of {entry.bundle.label}, and nothing here says who uses it"
            yield Unaccounted([file], why, pools_of(entry))
        for entry in self._about_pools if text.sets_variables else ():
            if entry.bundle.root.variables and text.names_any(set(entry.bundle.root.variables)):
                why = f"it may set variables of {entry.bundle.label}, and Terraform is given it only by name"
                yield Unaccounted([file], why, pools_of(entry))
        for entry, mentions in self._partly_read:
            # The folder of a source that gave objects was followed, so what else lies there is not its input.
            if mentions.may_name(file.name, or_a_folder_above=not entry.bundle.manifests):
                yield Unaccounted([file], f"{entry.bundle.label} may read it, and was not fully read", pools_of(entry))
        for name, mentions in self._unread.items():
            if mentions.may_name(file.name):
                yield Unaccounted([file], f"{name} may read it, and was not read", self._reach.without_a_class)

    @cached_property
    def _may_miss_a_new_kubernetes(self) -> bool:
        """If the configuration changes the version too, the plan shows the effect."""
        changes = self._reach.changes
        if any(one.before and one.before.settings.kubernetes != one.after.settings.kubernetes for one in changes):
            return False
        return bool(self._following_kubernetes or self._unread or self._partly_read)

    @cached_property
    def _following_kubernetes(self) -> Pools:
        pools = ((change, pool) for change in self._reach.changes for pool in change.after.pools)
        return {(one, pool.name) for one, pool in pools if circumstances.effect_of_a_new_kubernetes(pool, one.after)}

    @cached_property
    def _about_pools(self) -> list[Entry]:
        return [
            entry
            for entry in self._reach.entries
            if self._reach.pools_of(entry) or entry.has_install or entry.summary.may_hide_pools
        ]

    @cached_property
    def _spare(self) -> dict[str, list[Entry]]:
        return grouped((path, entry) for entry in self._about_pools for path in entry.bundle.spare_files)

    @cached_property
    def _partly_read(self) -> list[tuple[Entry, Mentions]]:
        found = []
        for entry in self._about_pools:
            bundle, is_ours = entry.bundle, bool(self._reach.pools_of(entry)) or entry.has_install
            if gaps := [gap for gap in bundle.gaps if gap.shows_pools or (is_ours and gap.leaves_input_unchecked)]:
                texts = dict.fromkeys(gap.position.source.searchable_text for gap in gaps)
                found.append((entry, Mentions(str(bundle.declared_by.obj) if bundle.declared_by else " ".join(texts))))
        return found

    @cached_property
    def _unread(self) -> dict[str, Mentions]:
        sources = (gap.position.source for gap in self._after.index.gaps if gap.may_hide_pools)
        return {source.name: Mentions(source.searchable_text) for source in sources}
