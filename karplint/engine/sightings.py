"""A problem as one cluster shows it, with all that a report needs. Unlike a problem, it can be kept as JSON."""

import os
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from karplint.checks.problem import Fix, Problem
from karplint.clusters import Cluster
from karplint.engine import fingerprints, locating
from karplint.engine.baseline import Occurrence
from karplint.engine.rules import Rule
from karplint.engine.suppress import Site
from karplint.engine.targets import Target, further_targets_of, target_of
from karplint.loading.survey import Survey
from karplint.model import Manifest, Position, Reach
from karplint.report.findings import Finding, FixKind
from karplint.system import is_within
from karplint.system.cache import digest_of

ELSEWHERE = "elsewhere"
"""In place of the digest of a fix that edits another object, on which several clusters need not agree."""


class Sighting(NamedTuple):
    finding: Finding
    site: Site
    identity: str
    """What its fingerprint is made from."""
    number: int
    """Tells apart several messages at one place. Overlays rename objects, so the words may differ by cluster."""
    occurrence: Occurrence
    inputs: Sequence[str]
    """The files that go into the object, from the repository's root."""
    fix_digest: str
    problem: Problem | None = None
    """The cache keeps neither the problem nor the targets."""
    target: Target | None = None
    further_targets: Sequence[Target] = ()

    @property
    def key(self) -> Hashable:
        """Equal for one fault that several clusters have."""
        found = self.finding
        return found.rule, self.site.positions[0], found.severity, found.label, found.path, self.number


def sightings_of(cluster: Cluster, problems: list[tuple[Rule, Problem]], surveyed: Survey) -> Iterator[Sighting]:
    messages: dict[Hashable, dict[str, int]] = {}
    for rule, problem in problems:
        manifest = problem.manifest
        if manifest.is_unsettled(problem.path) or not _is_asked_for(
            problem, at := locating.line_to_edit(problem), surveyed
        ):
            continue
        position = locating.inside_the_value(problem, at)
        template = None if problem.edit_at else manifest.origin.declared_at(manifest, problem.path)
        finding, target = locating.from_problem(rule, problem, position, template), target_of(problem, surveyed)
        finding.fix = target and (FixKind.UNSAFE if target.risk else FixKind.SAFE)
        numbers = messages.setdefault((rule.id, position, finding.severity, finding.label, finding.path), {})
        other = manifest.locate(problem.path) if problem.edit_at else template
        name = _name_in_baseline(cluster, manifest, position, surveyed)
        yield Sighting(
            finding,
            Site([position, other] if other else [position], manifest, None if problem.edit_at else problem.path),
            fingerprints.identity_of_problem(problem),
            0 if problem.is_one_for_its_line else numbers.setdefault(finding.message, len(numbers)),
            Occurrence(cluster.name, name, str(manifest), "", _other_names(manifest, surveyed)),
            [surveyed.workspace.relative(path) for path in manifest.origin.inputs() if os.path.isabs(path)],
            ELSEWHERE if target and target.is_elsewhere else digest_of(_edits_of(problem.fix)),
            problem,
            target,
            further_targets_of(problem, surveyed),
        )


def _edits_of(fix: Fix | None) -> str:
    return f"{fix.patches} {fix.risk} {_edits_of(fix.otherwise)}" if fix else ""


def _is_asked_for(problem: Problem, position: Position, surveyed: Survey) -> bool:
    """False for a problem in files that were read only as context."""
    if not surveyed.current.coverage.has_context:
        return True
    is_own_file_asked = surveyed.was_asked_for(position.source.path) or surveyed.covers(problem.manifest)
    cited = (path for one in filter(None, (*problem.cites, problem.edit_at)) for path in one.inputs)
    is_related = any(surveyed.covers(related.manifest) for related in problem.related)
    return is_own_file_asked or is_related or any(map(surveyed.was_asked_for, cited))


def _name_in_baseline(cluster: Cluster, manifest: Manifest, position: Position, surveyed: Survey) -> str:
    """A name that comes from folders changes as files are added, so the path of the top source stands for it."""
    if cluster.is_named:
        return cluster.name
    root = manifest.bundle.lineage()[0]
    is_by_itself = root is manifest.bundle and is_within(position.source.path, root.home)
    return "" if is_by_itself or not os.path.isabs(root.home) else surveyed.workspace.relative(root.home)


def _other_names(manifest: Manifest, surveyed: Survey) -> tuple[str, ...]:
    """Without its Secret, a cluster goes by its server or by a selector, or nothing delivers the object."""
    bundle = manifest.bundle
    by_itself = [""] if bundle.selected_as or bundle.is_in_doubt(Reach.CHOICE) else []
    if module_file := bundle.lineage()[0].root.module_file:
        by_itself += ["", surveyed.workspace.relative(module_file)]
    return (*filter(None, (bundle.destination, bundle.selected_as)), *by_itself)
