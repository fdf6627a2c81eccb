"""Finds what a change silences: by its configuration, its baseline, its rules or its suppressions."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from karplint.clusters import Cluster
from karplint.engine.collecting import Found
from karplint.engine.suppress import Site, Suppression, Suppressions
from karplint.kube import KeyPath, walk
from karplint.loading.survey import Survey
from karplint.model import Bundle, Manifest, SourceText
from karplint.report.findings import Finding, Severity
from karplint.system import grouped


class BaseSuppressions(Suppressions):
    """Honours a suppression only where the base has one for the same place."""

    def __init__(self, surveyed: Survey) -> None:
        super().__init__()
        self._surveyed, self._in_the_base = surveyed, Suppressions()
        self._added: dict[SourceText, Counter[Hashable]] = {}

    def covering(self, rule_id: str, site: Site) -> list[Suppression]:
        found = super().covering(rule_id, site)
        if not all(map(self.is_in_an_edited_file, found)) or not found:
            return found
        if site.manifest and (counterparts := self._counterparts(site.manifest)):
            sites = (earlier for old in counterparts for earlier in _sites_in(old, site.path))
            if any(self._in_the_base.covering(rule_id, earlier) for earlier in sites):
                return found
            if site.path is not None:
                return []
        return [one for one in found if one.first_line and not self._added_to(one.position.source)[_as_text(one)]]

    def is_in_an_edited_file(self, suppression: Suppression) -> bool:
        source, base = suppression.position.source, self._surveyed.base
        is_the_bases = base and base.workspace.sources.get(source.path) is source
        return not is_the_bases and self._earlier(source).text != source.text

    def _earlier(self, source: SourceText) -> SourceText:
        difference = self._surveyed.difference
        assert difference
        return difference.before.workspace.source(difference.before.path_of(difference.after.name_of(source.path)))

    def _added_to(self, source: SourceText) -> Counter[Hashable]:
        if source not in self._added:
            earlier = Counter(map(_as_text, self._in_the_base.in_file(self._earlier(source))))
            self._added[source] = Counter(map(_as_text, self.in_file(source))) - earlier
        return self._added[source]

    def _counterparts(self, manifest: Manifest) -> list[Manifest]:
        earlier = self._earlier_clusters.get(manifest.bundle)
        return earlier.by_identity.get(manifest.identity, []) if earlier else []

    @cached_property
    def _earlier_clusters(self) -> dict[Bundle, Cluster | None]:
        return {bundle: change.before for change in self._surveyed.changes for bundle in change.after.bundles}


def _as_text(comment: Suppression) -> Hashable:
    return comment.selector, comment.position.source.line(comment.first_line).strip()


def _sites_in(manifest: Manifest, path: KeyPath | None) -> Iterator[Site]:
    """The items of a list may have moved, so the same field of any item counts."""
    yield Site([], manifest)
    if path is not None:
        for alike in [path, *(other for other, _ in walk(manifest.obj) if _keys(other) == _keys(path))]:
            template = manifest.origin.declared_at(manifest, alike)
            yield Site([manifest.locate(alike), *filter(None, [template])])


def _keys(path: KeyPath) -> list[str]:
    return [step if type(step) is str else "[]" for step in path]


def silenced(
    strict: list[Found], reported: list[Found], fail_on: tuple[str, str], set_aside: Mapping[Hashable, str], edits: str
) -> Iterator[Finding]:
    """The findings under the base's settings that are now left out or fail no run.

    `fail_on` is the base's and the change's. `set_aside` says what silences a finding, where that is not `edits`.
    """
    kept = grouped((one.place, one.finding) for one in sorted(reported, key=lambda one: one.finding.severity.rank))
    for found in sorted(strict, key=lambda one: -one.finding.severity.rank):
        was, now = found.finding, kept[found.place].pop() if kept.get(found.place) else None
        why = set_aside.get(found.place) or f"its edit of {edits or 'a suppression'}"
        if now is None and not was.is_aside:
            yield replace(was, silenced_by=why, fix=None)
        elif now and _is_lowered(was, now, *fail_on):
            now.notes.append(f"Under the base's settings this {was.severity} counts. The change lowers it by {why}.")
            yield replace(now, severity=was.severity, silenced_by=why, is_also_reported=True)


def _is_lowered(was: Finding, now: Finding, earlier_fail_on: str, fail_on: str) -> bool:
    is_only_advice = now.severity is Severity.INFO and was.severity is not Severity.INFO
    return is_only_advice or (was.reaches(earlier_fail_on) and not now.reaches(fail_on))
