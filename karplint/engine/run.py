"""Runs the rules on a survey, and applies what the user has configured or suppressed."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from karplint.engine import baseline, placing, rules
from karplint.engine.config import DEFAULT_BASELINE
from karplint.engine.problem import ConditionError, Problem
from karplint.engine.rules import Rule
from karplint.engine.suppress import Suppressions
from karplint.engine.survey import Request, Survey, survey
from karplint.errors import KarplintError
from karplint.findings import Finding, Report
from karplint.inventory.cluster import Cluster
from karplint.karpenter import releases
from karplint.sources.manifest import Gap, Manifest
from karplint.sources.text import Position

_UNREAD = ("input/skipped", "input/render-failed", "input/unreadable")
_FEWEST_CLUSTERS_TO_SHARE = 30
_UNUSED = "input/unused-suppression"


@dataclass(eq=False)
class Outcome(Report):
    problems: list[tuple[Finding, list[Problem]]] = field(default_factory=list)
    """What lies behind each finding on an object: a problem for each cluster that has it."""


def check_paths(request: Request) -> Outcome:
    with survey(request) as surveyed:
        return check(surveyed, request)


def check(surveyed: Survey, request: Request, honour_suppressions: bool = True) -> Outcome:
    return _Run(surveyed, request, honour_suppressions).outcome()


def baseline_path(surveyed: Survey) -> str:
    return surveyed.config.baseline or os.path.join(surveyed.config.folder, DEFAULT_BASELINE)


class _Run:
    def __init__(self, surveyed: Survey, request: Request, honour_suppressions: bool) -> None:
        self.surveyed, self.request, self.config = surveyed, request, surveyed.config
        self.rules = rules.load([*self.config.rule_folders, *request.rule_folders], surveyed.workspace.source)
        self.config.verify_selectors(self.rules)
        for selector in (*request.select, *request.ignore):
            if fault := rules.unknown_selector(selector, self.rules):
                raise KarplintError(fault)
        select = [*(request.select or self.config.select or ["*"]), *rules.ALWAYS_SELECTED]
        # A rule that the command line names outranks the configuration's ignore list.
        ignore = [*request.ignore, *(each for each in self.config.ignore if each not in request.select)]
        self.enabled = {
            id: rule for id, rule in self.rules.items() if rules.matches(id, select) and not rules.matches(id, ignore)
        }
        self.suppressions = Suppressions() if honour_suppressions else None
        self.found: dict[Any, tuple[Finding, list[Problem]]] = {}
        self.suppressed: set[Any] = set()
        self.gaps = list(surveyed.gaps())

    def outcome(self) -> Outcome:
        clusters = self.surveyed.clusters
        clean = self._clean_clusters()
        for count, cluster in enumerate(clusters):
            if cluster not in clean:
                self.surveyed.workspace.options.progress(f"checking {count}/{len(clusters)} clusters")
                self._check(cluster)
        gaps = {
            (gap.rule, gap.position, gap.message): gap
            for gap in self.gaps
            if self._is_asked_for(gap.position, gap.inputs)
        }
        unparsed = {gap.position.source.path for gap in gaps.values() if gap.position.source.error}
        for gap in gaps.values():
            # The file that does not parse is the cause, and has its own finding.
            if gap.rule != "input/render-failed" or unparsed.isdisjoint(gap.inputs):
                self._add_gap(gap)
        for gap in list(self._unused_suppressions()):
            self._add_gap(gap)

        ordered = sorted(self.found.values(), key=lambda each: _order(each[0]))
        placing.seal_fingerprints([finding for finding, _ in ordered])
        accepted = self._baseline()
        fresh = [each for each in ordered if each[0].fingerprint not in accepted]
        asked = {cluster: self.surveyed.asked_for(cluster) for cluster in clusters}
        counts = {
            "files": sum(self.surveyed.was_asked_for(source.path) for source in self.surveyed.discovery.sources),
            "objects": sum(not each.origin.modelled for manifests in asked.values() for each in manifests),
            "clusters": sum(bool(manifests and (each.resources or each.installs)) for each, manifests in asked.items()),
            "skipped": sum(gap.rule in _UNREAD for gap in gaps.values()),
            "suppressed": len(self.suppressed),
            "baselined": len(ordered) - len(fresh),
        }
        used = {finding.rule: self.rules[finding.rule].help for finding, _ in fresh}
        fail_on = self.request.fail_on or self.config.fail_on
        return Outcome([finding for finding, _ in fresh], counts, notes_on(self.surveyed), used, fail_on, fresh)

    def _clean_clusters(self) -> set[Cluster]:
        """In a large repository, workers find the clusters on which no rule fires, which are most."""
        clusters = self.surveyed.clusters
        if len(clusters) < _FEWEST_CLUSTERS_TO_SHARE:
            return set()
        from karplint import parallel

        def is_clean(index: int) -> bool:
            try:
                return not any(True for rule in self.enabled.values() for _ in rule.run(clusters[index]))
            except ConditionError:
                return False

        # The first loads the checks and the schemas, for all the workers to inherit.
        is_clean(0)
        verdicts = parallel.map_range(is_clean, len(clusters), batch=5) if parallel.cores() > 1 else ()
        return {clusters[index] for index, verdict in enumerate(verdicts) if verdict}

    def _check(self, cluster: Cluster) -> None:
        problems = [(rule, problem) for rule in self.enabled.values() for problem in self._problems(rule, cluster)]
        repeats: Counter[Any] = Counter()
        for rule, problem in _one_for_each_cause(problems):
            manifest = problem.manifest
            position = manifest.locate(problem.path, problem.at_key)
            if not self._is_reported(rule, problem, position, cluster):
                continue
            finding = placing.from_problem(rule, problem, position)
            # Overlays rename objects, so the same fault is known by its place, not by its message.
            key: Any = (rule.id, position, finding.severity, finding.label, problem.path)
            repeats[key] += 1
            key += (repeats[key],)
            declared = manifest.origin.declared_at(manifest, problem.path)
            if self._keep(key, finding, [position, *filter(None, [declared])], manifest):
                first, causes = self.found[key]
                first.clusters.append(cluster.name)
                causes.append(problem)

    def _problems(self, rule: Rule, cluster: Cluster) -> Iterator[Problem]:
        try:
            yield from rule.run(cluster)
        except ConditionError as error:
            position = rule.file.locate(("condition",))
            if not any(gap.position == position for gap in self.gaps):
                self.gaps.append(
                    Gap("input/broken-rule", position, f"{rule.id} {error}", inputs=self.surveyed.scope.given)
                )

    def _is_reported(self, rule: Rule, problem: Problem, position: Position, cluster: Cluster) -> bool:
        if not self.surveyed.scope.has_context:
            return True
        parts = [problem.manifest, *(each.manifest for each in problem.related)]
        asked = [
            self._is_asked_for(position if each is problem.manifest else None, each.origin.inputs()) for each in parts
        ]
        # Files that only share a folder are not known to clash, unless they were given together.
        return all(asked) if rule.id == "input/duplicate-object" and not cluster.settled else any(asked)

    def _is_asked_for(self, position: Position | None, inputs: Iterable[str]) -> bool:
        return any(map(self.surveyed.was_asked_for, [*([position.source.path] if position else []), *inputs]))

    def _add_gap(self, gap: Gap) -> None:
        if gap.rule in self.enabled:
            self._keep(
                (gap.rule, gap.position, gap.message), placing.from_gap(self.rules[gap.rule], gap), [gap.position], None
            )

    def _keep(self, key: Any, finding: Finding, positions: list[Position], manifest: Manifest | None) -> bool:
        path = self.surveyed.in_work_tree(positions[0].source.path)
        if self.suppressions and self.suppressions.silence(finding.rule, positions, manifest):
            self.suppressed.add(key)
            return False
        if self.config.excludes_path(path) or self.config.ignores(finding.rule, path):
            return False
        overrides = [each for each in self.config.severities if rules.matches(finding.rule, [each])]
        if overrides:
            finding.severity = self.config.severities[max(overrides, key=len)]
        self.found.setdefault(key, (finding, []))
        return True

    def _unused_suppressions(self) -> Iterator[Gap]:
        # With part of the input unchecked, a suppression may be for that part.
        if not self.suppressions or _UNUSED not in self.enabled or self.request.cluster:
            return
        for source in self.surveyed.discovery.sources:
            if source.has_directives and not source.error:
                self.suppressions.in_file(source)
        for cluster in self.surveyed.clusters:
            for manifest in cluster.manifests:
                self.suppressions.on_object(manifest)
        unread = {path for gap in self.gaps if gap.rule == "input/render-failed" for path in gap.inputs}
        for each in self.suppressions.unused():
            path = each.position.source.path
            if path in unread or not self.surveyed.was_asked_for(path) or self.surveyed.in_work_tree(path) != path:
                continue
            if not each.selector:
                yield Gap(_UNUSED, each.position, "this suppression names no rule", "write ignore[rule-id]")
            elif fault := rules.unknown_selector(each.selector, self.rules):
                yield Gap(_UNUSED, each.position, f"this suppression does nothing: {fault}")
            elif all(self._has_run_in_full(id) for id in self.rules if rules.matches(id, [each.selector])):
                yield Gap(_UNUSED, each.position, f"this suppression is unused: {each.selector} does not fire here")

    def _has_run_in_full(self, rule_id: str) -> bool:
        given = {"base": self.request.base, "live": self.request.live}
        rule = self.enabled.get(rule_id)
        inputs = [*rule.needs, *rule.definition.get("uses", ())] if rule else []
        return rule is not None and (not inputs or any(given[name] for name in inputs))

    def _baseline(self) -> set[str]:
        path = self.request.baseline
        if path is None and (self.config.baseline or os.path.exists(baseline_path(self.surveyed))):
            path = baseline_path(self.surveyed)
        return baseline.read(self.surveyed.workspace.source(os.path.abspath(path))) if path else set()


def notes_on(surveyed: Survey) -> list[str]:
    """What was assumed, said once."""
    notes = []
    resources = (
        each for cluster in surveyed.clusters for each in cluster.resources if each.is_aws and not each.evidence
    )
    assumed = {each.release for each in resources if surveyed.covers(each.manifest)}
    if assumed:
        names = " or ".join(map(str, sorted(assumed)))
        notes.append(f"where no Karpenter release is in sight, {names} is assumed; state it with --karpenter-version")
    if not any(cluster.manifests for cluster in surveyed.clusters) and not any(surveyed.gaps()):
        notes.append("the input holds no Kubernetes objects")
    for release in sorted({cluster.evidence.release for cluster in surveyed.clusters if cluster.evidence}):
        if release > releases.NEWEST:
            notes.append(f"Karpenter {release} is newer than this karplint knows, and is treated as {releases.NEWEST}")
        elif release < releases.OLDEST:
            notes.append(f"Karpenter {release} is older than {releases.OLDEST}, so little can be said about it")
    for gap in surveyed.base.gaps() if surveyed.base else ():
        if gap.may_hide_pools:
            notes.append(f"in the base, {gap.position}: {gap.message}")
    return notes


def _one_for_each_cause(problems: list[tuple[Rule, Problem]]) -> Iterator[tuple[Rule, Problem]]:
    """Drops a problem where a rule that supersedes its rule fires on the same part of the same object."""
    covered: dict[tuple[str, Manifest], list[tuple[str | int, ...]]] = {}
    for rule, problem in problems:
        for weaker in rule.supersedes:
            for manifest, path in [(problem.manifest, problem.path), *(each[:2] for each in problem.related)]:
                covered.setdefault((weaker, manifest), []).append(path)
    for rule, problem in problems:
        paths = covered.get((rule.id, problem.manifest), ())
        if not any(path[: len(problem.path)] == problem.path[: len(path)] for path in paths):
            yield rule, problem


def _order(finding: Finding) -> tuple[str, int, int, str, str]:
    return finding.file, finding.line, finding.column, finding.rule, finding.message
