"""Gathers problems and gaps into findings. The same fault in several clusters is one finding."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field

from karplint.checks.problem import Problem
from karplint.engine import fingerprints, locating
from karplint.engine.baseline import Occurrence
from karplint.engine.filtering import Filter
from karplint.engine.rules import Rule
from karplint.findings import Finding
from karplint.inventory.cluster import Cluster
from karplint.loading.survey import Survey
from karplint.snapshot.paths import is_within
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Manifest
from karplint.sources.source_text import Position


@dataclass(eq=False)
class Found:
    """A finding, and what lies behind it."""

    finding: Finding
    identity: str
    problems: list[Problem] = field(default_factory=list)
    """One for each cluster that has it. None for a gap."""
    occurrences: list[Occurrence] = field(default_factory=list)
    """Empty for input that was not read, which no baseline accepts."""
    gap: Gap | None = None


class Collector:
    def __init__(self, surveyed: Survey, filter: Filter) -> None:
        self._surveyed, self._filter = surveyed, filter
        self._found: dict[Hashable, Found] = {}
        self._gap_sealer = fingerprints.Sealer()
        self.suppressed: set[Hashable] = set()

    def add_problems(self, cluster: Cluster, problems: list[tuple[Rule, Problem]]) -> None:
        messages: dict[Hashable, dict[str, int]] = {}
        sealer = fingerprints.Sealer()
        for rule, problem in problems:
            manifest = problem.manifest
            if manifest.origin.is_unsettled(problem.path):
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
            positions = [position, other] if other else [position]
            if found := self._keep((place, number), Found(finding, identity), positions, manifest):
                fingerprint = sealer.next(rule.id, finding.repository_file, identity)
                target = self._name_in_baseline(cluster, manifest, position)
                found.problems.append(problem)
                found.occurrences.append(
                    Occurrence(cluster.name, target, str(manifest), fingerprint, self._other_names(manifest))
                )

    def add_gap(self, rule: Rule, gap: Gap, declared_by: Manifest | None = None) -> None:
        """An annotation on the Application that a source is `declared_by` covers the source's gaps."""
        finding, identity = locating.from_gap(rule, gap), fingerprints.identity_of_gap(gap)
        found = self._keep(gap.key, Found(finding, identity, gap=gap), [gap.position], declared_by)
        if found and not gap.reason.leaves_input_unchecked:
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

    def _keep(self, key: Hashable, found: Found, positions: list[Position], manifest: Manifest | None) -> Found | None:
        if self._filter.is_suppressed(found.finding, positions, manifest):
            self.suppressed.add(key)
            return None
        if self._filter.is_configured_away(found.finding, positions[0]):
            return None
        self._filter.weigh(found.finding, positions[0])
        return self._found.setdefault(key, found)

    def _name_in_baseline(self, cluster: Cluster, manifest: Manifest, position: Position) -> str:
        """A name that comes from folders changes as files are added, so the path of the top source stands for it."""
        if cluster.is_named:
            return cluster.name
        root = manifest.bundle.lineage()[0]
        is_by_itself = root is manifest.bundle and is_within(position.source.path, root.home)
        path = root.home
        return "" if is_by_itself or not os.path.isabs(path) else self._surveyed.workspace.relative(path)

    def _other_names(self, manifest: Manifest) -> set[str]:
        """Without the cluster's Secret, it goes by its server or by a selector, or nothing delivers the object."""
        bundle = manifest.bundle
        was_by_itself = bundle.selected_as or bundle.guess
        by_itself = ["", self._surveyed.workspace.relative(bundle.home)] if was_by_itself else []
        if module_file := bundle.lineage()[0].module_file:
            by_itself += ["", self._surveyed.workspace.relative(module_file)]
        return {*filter(None, (bundle.destination, bundle.selected_as)), *by_itself}
