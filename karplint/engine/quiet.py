"""Remembers the clusters on which there was nothing to report, so that they need not be loaded again."""

from dataclasses import replace

from karplint.change.change import Change
from karplint.engine import running
from karplint.engine.rules import Rule, built_in
from karplint.engine.suppress import ANNOTATION
from karplint.engine.tally import Tally
from karplint.kube.metadata import annotation
from karplint.loading.survey import Survey
from karplint.system import parallel
from karplint.system.cache import digest_of

_FEWEST_CLUSTERS_TO_SHARE = 30
_BATCH = 5


class QuietClusters:
    def __init__(self, surveyed: Survey, rules: list[Rule]) -> None:
        self._surveyed, self._rules = surveyed, rules
        self._cache, self._keys = surveyed.workspace.session.cache, {}
        if not surveyed.current.coverage.has_context:
            judges = digest_of([rule.id if rule.id in built_in() else rule.file.data for rule in rules])
            alone = [change for change in surveyed.changes if not change.previous]
            self._keys = {change: key for change in alone if (key := _key_of(change, judges))}
        known = self._cache.get_all(self._keys.values())
        self.tallies = {change: Tally(*known[key]) for change, key in self._keys.items() if key in known}
        """Of each cluster that is known to be quiet with this input, these settings and these rules."""

    def screen(self, changes: list[Change]) -> None:
        """Lets workers find more quiet clusters. All findings are still made in this process."""
        workspace = self._surveyed.workspace
        # Workers could not share the process that reads Git's index.
        if len(changes) < _FEWEST_CLUSTERS_TO_SHARE or workspace.snapshot is not workspace.session.work_tree:
            return

        def tally_if_quiet(index: int) -> Tally | None:
            change = changes[index]
            is_quiet = self._may_be_remembered(change) and not any(running.run(self._rules, change))
            return Tally.of(change.after, self._surveyed) if is_quiet else None

        for index, tally in enumerate(parallel.map_range(tally_if_quiet, len(changes), _BATCH)):
            workspace.session.progress(f"checking {index}/{len(changes)} clusters")
            if tally:
                self.tallies[changes[index]] = tally
                self._cache.put(self._keys[changes[index]], tally)

    def remember(self, change: Change, tally: Tally) -> None:
        """For a cluster on which no rule fired."""
        if self._may_be_remembered(change):
            self._cache.put(self._keys[change], tally)

    def _may_be_remembered(self, change: Change) -> bool:
        """A gap or an unused suppression would still be reported."""
        cluster = change.after
        if change not in self._keys or cluster.gaps:
            return False
        declarers = [bundle.declared_by for bundle in cluster.bundles if bundle.declared_by]
        return all(annotation(found.obj, ANNOTATION) is None for found in (*cluster.manifests, *declarers))

    def others(self) -> Survey:
        """The survey without the clusters that are known to be quiet."""
        changes = [change for change in self._surveyed.changes if change not in self.tallies]
        return replace(self._surveyed, changes=changes)


def _key_of(change: Change, judges: str) -> str:
    settings, version = change.after.settings, change.after.view.version
    # The repr of these holds addresses, which differ in each process. Variables are part of the sources' versions.
    plain = settings._asdict() | dict.fromkeys(("instance_types", "prices", "crds", "variables"))
    return version and digest_of(version, judges, repr(plain), [source.text for source in settings.data_files])
