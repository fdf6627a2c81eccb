"""The release of a group that has no install: the one on which the nearest installs agree."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from karplint.clusters.group import Group
from karplint.sources.index.entry import Entry
from karplint.sources.installs import Install, install_in
from karplint.system import ancestors


class Agreement(NamedTuple):
    release: str
    """Empty if the installs differ, or if one does not show its release."""
    installs: list[Entry]

    def install_for(self, group: Group) -> Install:
        """The one to name as the evidence: that whose path has most in common with the group's."""
        own = {part for entry in group.entries for part in entry.home.split(os.sep)}
        entry = max(self.installs, key=lambda entry: len(own.intersection(entry.lineage()[0].home.split(os.sep))))
        return next(filter(None, map(install_in, entry.bundle.manifests)))


class Installs:
    def __init__(self, groups: Iterable[Group], environments: Mapping[Group, str]) -> None:
        self._environments = environments
        self._below: dict[str, Agreement] = {}
        self._holders: dict[str, set[Group]] = {}
        for group in groups:
            for entry, release in ((own, one) for own in group.entries for one in own.summary.releases):
                for folder in ancestors(entry.lineage()[0].home):
                    earlier = self._below.setdefault(folder, Agreement(release, []))
                    earlier.installs.append(entry)
                    self._below[folder] = earlier if earlier.release == release else earlier._replace(release="")
                    self._holders.setdefault(folder, set()).add(group)

    def agreement_for(self, group: Group) -> Agreement | None:
        homes = [home for entry in group.entries if os.path.isabs(home := entry.lineage()[0].home)]
        if not self._below or not homes or any(entry.summary.releases for entry in group.entries):
            return None
        folder = next(filter(self._below.__contains__, ancestors(os.path.commonpath(homes))), None)
        if folder is None:
            return None
        holders = self._holders[folder]
        # One other environment shows nothing of this one: environments are how a release is tried out.
        is_one_other = len(holders) == 1 and self._is_apart(*holders) and self._is_apart(group)
        return None if is_one_other else self._below[folder]

    def _is_apart(self, group: Group) -> bool:
        return group.is_named or bool(self._environments.get(group))
