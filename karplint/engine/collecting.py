"""Gathers problems and gaps into findings. The same fault in several clusters is one finding."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from karplint.capacity.values import some_of
from karplint.engine import fingerprints, locating
from karplint.engine.baseline import Occurrence
from karplint.engine.left_overs import LeftOvers
from karplint.engine.rules import Rule
from karplint.engine.sightings import Sighting
from karplint.engine.suppress import Site, Suppression, Suppressions
from karplint.engine.targets import Target
from karplint.loading.config import selectors
from karplint.loading.config.request import Request
from karplint.loading.config.selectors import Closeness
from karplint.loading.survey import Survey
from karplint.model import OFFER_OF_INIT, Doubt, Manifest, Position
from karplint.report.findings import Finding, Severity

_MOST_WORDINGS = 5


@dataclass(eq=False)
class Found:
    """A finding, and what lies behind it."""

    finding: Finding
    identity: str
    sightings: list[Sighting] = field(default_factory=list)
    """One for each cluster that has it. None for a gap."""
    occurrences: list[Occurrence] = field(default_factory=list)
    """Empty for input that was not read, which no baseline accepts."""
    gap: Doubt | None = None
    wordings: dict[Occurrence, Finding] = field(default_factory=dict)
    """The finding as each cluster has it. Overlays and values give one fault other names in each."""

    @property
    def place(self) -> tuple[str, str, int, int, str]:
        """The same for this finding under any configuration."""
        return self.finding.rule, self.finding.file, self.finding.line, self.finding.column, self.finding.label

    @property
    def target(self) -> Target | None:
        """A file that several clusters share is edited only as all of them agree."""
        target = self.sightings[0].target if self.sightings and self.finding.fix else None
        return target and target._replace(finding=self.finding)

    @property
    def targets(self) -> list[Target]:
        """One line of a chart can need an edit in each Application that installs the chart."""
        if not (first := self.target):
            return []
        others = [one.target for one in self.sightings[1:] if one.target and one.target.is_elsewhere]
        others += [target for one in self.sightings for target in one.further_targets]
        return [first, *(other._replace(finding=self.finding) for other in others if other.key != first.key)]

    def report_for(self, occurrences: list[Occurrence]) -> None:
        """Words the finding for some of its clusters: as the first has it, with what differs in each other."""
        clusters = list(dict.fromkeys(one.cluster for one in occurrences if one.cluster))
        worded = [(one.cluster, self.wordings[one]) for one in occurrences if one in self.wordings]
        first = worded[0][1] if worded else self.finding
        differing: dict[str, list[str]] = {}
        for cluster, other in worded:
            own = [line for line in _sentences(other) if line not in _sentences(first)]
            differing.setdefault(" ".join(own), []).append(cluster)
        notes = [f"In {some_of(dict.fromkeys(names))}: {text}" for text, names in differing.items() if text]
        if len(notes) > _MOST_WORDINGS:
            notes[_MOST_WORDINGS:] = ["It differs in more clusters; --cluster shows it for one."]
        if notes:
            notes.insert(0, f"The names above are those in {some_of(dict.fromkeys(differing['']))}.")
        related = list(dict.fromkeys(place for _, one in worded[: _MOST_WORDINGS + 1] for place in one.related))
        self.finding = replace(
            first,
            severity=self.finding.severity,
            is_aside=self.finding.is_aside,
            fingerprint=self.finding.fingerprint,
            fix=self.finding.fix if len({one.fix_digest for one in self.sightings}) == 1 else None,
            clusters=clusters,
            notes=[*first.notes, *notes],
            related=related if notes else first.related,
        )


def _sentences(finding: Finding) -> list[str]:
    return [f"{finding.message}.", *finding.notes, f"Fix: {finding.help}."]


class Filter:
    def __init__(self, surveyed: Survey, request: Request, suppressions: Suppressions) -> None:
        self._surveyed, self._request, self._config = surveyed, request, surveyed.config
        self._suppressions, self._left_overs = suppressions, LeftOvers(surveyed)

    def suppression_of(self, finding: Finding, site: Site) -> Suppression | None:
        return next(iter(self._suppressions.covering(finding.rule, site)), None)

    def is_configured_away(self, finding: Finding, position: Position) -> bool:
        path = position.source.path
        return self._config.excludes_path(path) or self._config.ignores(finding.rule, path)

    def weigh(self, finding: Finding, position: Position) -> None:
        """Gives a finding its configured severity and advice, and unfolds an info that was asked for."""
        if self._config.file:
            finding.help = finding.help.removesuffix(OFFER_OF_INIT)
        if finding.severity is not Severity.INFO and (
            why := self._left_overs.why_harmless(finding, position.source.path)
        ):
            finding.severity = Severity.INFO
            finding.notes = [*finding.notes, f"This is only an info: nothing delivers the file, and {why}."]
        overrides = [selector for selector in self._config.severities if selectors.matches(finding.rule, [selector])]
        if overrides:
            finding.severity = self._config.severities[max(overrides, key=len)]
        is_wanted = (
            self._request.verbose
            or finding.reaches(self._request.fail_on or self._config.fail_on)
            or position.source.path in self._surveyed.current.coverage.given
            or selectors.closeness(finding.rule, self._request.select) >= Closeness.FAMILY
        )
        if is_wanted or finding.severity is not Severity.INFO:
            finding.is_aside = False


class Collector:
    def __init__(self, filter: Filter) -> None:
        self._filter = filter
        self._found: dict[Hashable, Found] = {}
        self._gap_sealer = fingerprints.Sealer()
        self.suppressed: dict[Hashable, tuple[Found, Position]] = {}
        """Each with the place of its suppression."""

    def add_sightings(self, sightings: list[Sighting]) -> None:
        """Call this once for each cluster."""
        sealer = fingerprints.Sealer()
        for one in sightings:
            if found := self._keep(one.key, Found(one.finding, one.identity), one.site):
                fingerprint = sealer.next(one.finding.rule, one.finding.repository_file, one.identity)
                found.sightings.append(one)
                found.occurrences.append(one.occurrence._replace(fingerprint=fingerprint))
                found.wordings[found.occurrences[-1]] = one.finding

    def add_gap(self, rule: Rule, gap: Doubt, declared_by: Manifest | None = None) -> None:
        """An annotation on the Application that a source is `declared_by` covers the source's gaps."""
        finding, identity = locating.from_gap(rule, gap), fingerprints.identity_of_gap(gap)
        found = self._keep(gap.key, Found(finding, identity, gap=gap), Site([gap.position], declared_by))
        if found and not gap.leaves_input_unchecked:
            fingerprint = self._gap_sealer.next(rule.id, finding.repository_file, identity)
            found.occurrences.append(Occurrence("", "", " ".join(gap.subject or ()), fingerprint))

    def in_order(self) -> list[Found]:
        """By file and position, each with its fingerprint."""

        def order(found: Found) -> tuple[str, int, int, str, str]:
            finding = found.finding
            return finding.file, finding.line, finding.column, finding.rule, finding.message

        ordered, sealer = sorted(self._found.values(), key=order), fingerprints.Sealer()
        for found in ordered:
            found.finding.fingerprint = sealer.next(found.finding.rule, found.finding.repository_file, found.identity)
        return ordered

    def _keep(self, key: Hashable, found: Found, site: Site) -> Found | None:
        if suppression := self._filter.suppression_of(found.finding, site):
            self.suppressed[key] = found, suppression.position
            return None
        if self._filter.is_configured_away(found.finding, site.positions[0]):
            return None
        self._filter.weigh(found.finding, site.positions[0])
        return self._found.setdefault(key, found)
