"""Gathers problems and gaps into findings. The same fault in several clusters is one finding."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from karplint.capacity.values import some_of
from karplint.checks.problem import Problem
from karplint.clusters.cluster import Cluster
from karplint.engine import fingerprints, locating
from karplint.engine.baseline import Occurrence
from karplint.engine.filtering import Filter
from karplint.engine.rules import Rule
from karplint.engine.suppress import Site
from karplint.loading.survey import Survey
from karplint.model.doubts import Doubt, Reach
from karplint.model.manifest import Manifest
from karplint.model.source_text import Position
from karplint.report.findings import Finding
from karplint.system.paths import is_within

_MOST_WORDINGS = 5


@dataclass(eq=False)
class Found:
    """A finding, and what lies behind it."""

    finding: Finding
    identity: str
    problems: list[Problem] = field(default_factory=list)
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
            clusters=clusters,
            notes=[*first.notes, *notes],
            related=related if notes else first.related,
        )


def _sentences(finding: Finding) -> list[str]:
    return [f"{finding.message}.", *finding.notes, f"Fix: {finding.help}."]


class Collector:
    def __init__(self, surveyed: Survey, filter: Filter) -> None:
        self._surveyed, self._filter = surveyed, filter
        self._found: dict[Hashable, Found] = {}
        self._gap_sealer = fingerprints.Sealer()
        self.suppressed: dict[Hashable, tuple[Found, Position]] = {}
        """Each with the place of its suppression."""

    def add_problems(self, cluster: Cluster, problems: list[tuple[Rule, Problem]]) -> None:
        messages: dict[Hashable, dict[str, int]] = {}
        sealer = fingerprints.Sealer()
        for rule, problem in problems:
            manifest = problem.manifest
            if manifest.is_unsettled(problem.path):
                continue
            position = locating.line_to_edit(problem)
            if not self._filter.is_asked_for(problem, position):
                continue
            position = locating.inside_the_value(problem, position)
            template = None if problem.edit_at else manifest.origin.declared_at(manifest, problem.path)
            finding, identity = (
                locating.from_problem(rule, problem, position, template),
                fingerprints.identity_of_problem(problem),
            )
            # Overlays rename objects, so the same fault is known by its place, not by its message.
            place = (rule.id, position, finding.severity, finding.label, problem.path)
            at_this_place = messages.setdefault(place, {})
            number = at_this_place.setdefault(finding.message, len(at_this_place))
            other = manifest.locate(problem.path) if problem.edit_at else template
            site = Site([position, other] if other else [position], manifest, None if problem.edit_at else problem.path)
            if found := self._keep((place, number), Found(finding, identity), site):
                fingerprint = sealer.next(rule.id, finding.repository_file, identity)
                target = self._name_in_baseline(cluster, manifest, position)
                found.problems.append(problem)
                found.occurrences.append(
                    Occurrence(cluster.name, target, str(manifest), fingerprint, self._other_names(manifest))
                )
                found.wordings[found.occurrences[-1]] = finding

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

    def _name_in_baseline(self, cluster: Cluster, manifest: Manifest, position: Position) -> str:
        """A name that comes from folders changes as files are added, so the path of the top source stands for it."""
        if cluster.is_named:
            return cluster.name
        root = manifest.bundle.lineage()[0]
        is_by_itself = root is manifest.bundle and is_within(position.source.path, root.home)
        path = root.home
        return "" if is_by_itself or not os.path.isabs(path) else self._surveyed.workspace.relative(path)

    def _other_names(self, manifest: Manifest) -> frozenset[str]:
        """Without the cluster's Secret, it goes by its server or by a selector, or nothing delivers the object."""
        bundle = manifest.bundle
        was_by_itself = bundle.selected_as or bundle.is_in_doubt(Reach.CHOICE)
        by_itself = ["", self._surveyed.workspace.relative(bundle.home)] if was_by_itself else []
        if module_file := bundle.lineage()[0].root.module_file:
            by_itself += ["", self._surveyed.workspace.relative(module_file)]
        return frozenset({*filter(None, (bundle.destination, bundle.selected_as)), *by_itself})
