"""Remembers the clusters on which there was nothing to report, so that they need not be loaded again."""

from karplint.cache import digest_of
from karplint.engine.rules import Rule, built_in
from karplint.engine.suppress import ANNOTATION
from karplint.engine.tally import Tally
from karplint.inventory.change import Change
from karplint.kube.metadata import annotation
from karplint.loading.survey import Survey


class QuietClusters:
    def __init__(self, surveyed: Survey, rules: list[Rule]) -> None:
        self._cache, self._keys = surveyed.workspace.session.cache, {}
        if not surveyed.current.coverage.has_context:
            judges = digest_of([rule.id if rule.id in built_in() else rule.file.data for rule in rules])
            alone = [change for change in surveyed.changes if not change.previous]
            self._keys = {change: key for change in alone if (key := _key_of(change, judges))}
        known = self._cache.get_all(self._keys.values())
        self.tallies = {change: Tally(*known[key]) for change, key in self._keys.items() if key in known}
        """Of each cluster that was quiet before, with the same input, settings and rules."""

    def remember(self, change: Change, tally: Tally) -> None:
        """For a cluster on which no rule fired. A gap or an unused suppression would still be reported."""
        cluster = change.after
        if change in self._keys and not cluster.gaps:
            declarers = [bundle.declared_by for bundle in cluster.bundles if bundle.declared_by]
            if all(annotation(found.obj, ANNOTATION) is None for found in (*cluster.manifests, *declarers)):
                self._cache.put(self._keys[change], tally)


def _key_of(change: Change, judges: str) -> str:
    settings, version = change.after.settings, change.after.view.version
    saved_types = settings.instance_types and settings.instance_types.source.text
    return version and digest_of(version, judges, repr(settings._replace(instance_types=None)), saved_types)
