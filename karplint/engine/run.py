"""Runs the rules on a survey, and applies what the user has configured or suppressed."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from karplint.engine import baseline, fingerprints, placing, rules
from karplint.engine.baseline import Baseline, Occurrence
from karplint.engine.config import DEFAULT_BASELINE
from karplint.engine.problem import ConditionError, Problem
from karplint.engine.rules import Rule
from karplint.engine.suppress import Suppressions
from karplint.engine.survey import Request, Survey, survey
from karplint.errors import KarplintError
from karplint.findings import Finding, Report
from karplint.inventory.cluster import Cluster
from karplint.karpenter import providers, releases
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Manifest
from karplint.sources.text import Position
from karplint.sources.walk import is_within

_FEWEST_CLUSTERS_TO_SHARE = 30
_UNUSED = Reason.UNUSED_SUPPRESSION


@dataclass(eq=False)
class Outcome(Report):
    problems: list[tuple[Finding, list[Problem]]] = field(default_factory=list)
    """What lies behind each finding on an object: a problem for each cluster that has it."""
    acceptable: list[tuple[Finding, Occurrence]] = field(default_factory=list)
    """What a baseline may hold: everything but input that was not read."""


@dataclass(eq=False)
class _Found:
    finding: Finding
    identity: str
    causes: list[Problem] = field(default_factory=list)
    occurrences: list[Occurrence] = field(default_factory=list)
    """Empty for input that was not read, which no baseline accepts."""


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
        self.enabled = {
            id: rule for id, rule in self.rules.items() if rules.matches(id, select) and not self._is_ignored(id)
        }
        self.suppressions = Suppressions() if honour_suppressions else None
        self.found: dict[Any, _Found] = {}
        self.gap_sealer = fingerprints.Sealer()
        self.suppressed: set[Any] = set()
        self.gaps = list(surveyed.gaps())
        # An Application's annotation covers the gaps of what it delivers.
        self.owners = {gap.position: bundle.declared_by for bundle in surveyed.discovery.bundles for gap in bundle.gaps}

    def _is_ignored(self, rule_id: str) -> bool:
        """--select outranks the configuration's ignore list, unless that names the rule more closely."""
        ignored, selected = (rules.closeness(rule_id, listed) for listed in (self.config.ignore, self.request.select))
        return ignored > selected or rules.matches(rule_id, self.request.ignore)

    def outcome(self) -> Outcome:
        clusters = self.surveyed.clusters
        clean = self._clean_clusters()
        for count, cluster in enumerate(clusters):
            if cluster not in clean:
                self.surveyed.workspace.options.progress(f"checking {count}/{len(clusters)} clusters")
                self._check(cluster)
        gaps = {
            (gap.reason, gap.position, gap.message): gap
            for gap in self.gaps
            if self._is_asked_for(gap.position, gap.inputs)
        }
        unparsed = {gap.position.source.path for gap in gaps.values() if gap.position.source.error}
        for gap in gaps.values():
            # The file that does not parse is the cause, and has its own finding.
            if gap.reason is not Reason.RENDER_FAILED or unparsed.isdisjoint(gap.inputs):
                self._add_gap(gap)
        for gap in list(self._unused_suppressions()):
            self._add_gap(gap)

        ordered = sorted(self.found.values(), key=lambda found: _order(found.finding))
        sealer = fingerprints.Sealer()
        for found in ordered:
            found.finding.fingerprint = sealer.next(found.finding.rule, found.finding.repository_file, found.identity)
        accepted = self._baseline()
        fresh = [found for found in ordered if self._is_new(found, accepted)]
        asked = {cluster: self.surveyed.asked_for(cluster) for cluster in clusters}
        kinds = Counter((manifest.group, manifest.kind) for manifests in asked.values() for manifest in manifests)
        unchecked = [gap for gap in gaps.values() if gap.reason.leaves_input_unchecked and not gap.only_lacks_secrets]
        counts = {
            "pools": kinds["karpenter.sh", "NodePool"],
            "classes": sum(kinds[kind] for kind in providers.CLASS_KINDS),
            "files": sum(self.surveyed.was_asked_for(source.path) for source in self.surveyed.discovery.sources),
            "objects": sum(not each.origin.modelled for manifests in asked.values() for each in manifests),
            "clusters": sum(bool(manifests and (each.resources or each.installs)) for each, manifests in asked.items()),
            "skipped": sum(gap.reason is not Reason.SYNTAX or bool(gap.position.source.error) for gap in unchecked),
            "suppressed": len(self.suppressed),
            "baselined": len(ordered) - len(fresh),
        }
        findings = [found.finding for found in fresh]
        fail_on = self.request.fail_on or self.config.fail_on
        return Outcome(
            findings,
            counts,
            notes_on(self.surveyed),
            {finding.rule: self.rules[finding.rule].help for finding in findings},
            fail_on,
            [(found.finding, found.causes) for found in fresh],
            [(found.finding, occurrence) for found in ordered for occurrence in found.occurrences],
        )

    def _is_new(self, found: _Found, accepted: Baseline) -> bool:
        """Also narrows the finding to the clusters in which it is new."""
        if not found.occurrences:
            return True
        rendered_from = found.causes[0].manifest.origin.inputs() if found.causes else ()
        inputs = [self.surveyed.workspace.relative(path) for path in rendered_from if os.path.isabs(path)]
        new = accepted.new_ones(found.finding, found.occurrences, found.identity, inputs)
        found.finding.clusters = [occurrence.cluster for occurrence in new if occurrence.cluster]
        return bool(new)

    def _target(self, cluster: Cluster, manifest: Manifest, position: Position) -> str:
        """A cluster's name in the baseline. One that comes from folders changes as files are added."""
        if cluster.is_named:
            return cluster.name
        root = manifest.bundle.lineage()[0]
        is_by_itself = root is manifest.bundle and is_within(position.source.path, root.home)
        path = self.surveyed.in_work_tree(root.home)
        return "" if is_by_itself or not os.path.isabs(path) else self.surveyed.workspace.relative(path)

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
        sealer = fingerprints.Sealer()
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
            identity = fingerprints.identity_of_problem(problem)
            if found := self._keep(key, _Found(finding, identity), [position, *filter(None, [declared])], manifest):
                found.causes.append(problem)
                fingerprint = sealer.next(rule.id, finding.repository_file, identity)
                target = self._target(cluster, manifest, position)
                found.occurrences.append(Occurrence(cluster.name, target, str(manifest), fingerprint))

    def _problems(self, rule: Rule, cluster: Cluster) -> Iterator[Problem]:
        try:
            yield from rule.run(cluster)
        except ConditionError as error:
            position = rule.file.locate(("condition",))
            if not any(gap.position == position for gap in self.gaps):
                self.gaps.append(
                    Gap(Reason.BROKEN_RULE, position, f"{rule.id} {error}", inputs=self.surveyed.scope.given)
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
        if gap.reason.value not in self.enabled:
            return
        owner = self.owners.get(gap.position)
        finding, identity = placing.from_gap(self.rules[gap.reason.value], gap), fingerprints.identity_of_gap(gap)
        found = self._keep((gap.reason, gap.position, gap.message), _Found(finding, identity), [gap.position], owner)
        if found and not gap.reason.is_failure_to_read:
            fingerprint = self.gap_sealer.next(finding.rule, finding.repository_file, identity)
            found.occurrences.append(Occurrence("", "", " ".join(gap.subject or ()), fingerprint))

    def _keep(self, key: Any, found: _Found, positions: list[Position], manifest: Manifest | None) -> _Found | None:
        finding, path = found.finding, self.surveyed.in_work_tree(positions[0].source.path)
        if self.suppressions and self.suppressions.silence(finding.rule, positions, manifest):
            self.suppressed.add(key)
            return None
        if self.config.excludes_path(path) or self.config.ignores(finding.rule, path):
            return None
        overrides = [each for each in self.config.severities if rules.matches(finding.rule, [each])]
        if overrides:
            finding.severity = self.config.severities[max(overrides, key=len)]
        finding.is_aside &= finding.severity == "info" and not self._asks_for_asides(finding.rule, path)
        return self.found.setdefault(key, found)

    def _asks_for_asides(self, rule_id: str, path: str) -> bool:
        is_named = path in self.surveyed.scope.given or rules.closeness(rule_id, self.request.select) > 1
        return is_named or self.request.verbose or (self.request.fail_on or self.config.fail_on) == "info"

    def _unused_suppressions(self) -> Iterator[Gap]:
        # With part of the input unchecked, a suppression may be for that part.
        if not self.suppressions or _UNUSED.value not in self.enabled or self.request.cluster:
            return
        for source in self.surveyed.discovery.sources:
            if source.signs.may_suppress and not source.error:
                self.suppressions.in_file(source)
        for cluster in self.surveyed.clusters:
            for manifest in cluster.manifests:
                self.suppressions.on_object(manifest)
        unread = {path for gap in self.gaps if gap.reason is Reason.RENDER_FAILED for path in gap.inputs}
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

    def _baseline(self) -> Baseline:
        path = self.request.baseline
        if path is None and (self.config.baseline or os.path.exists(baseline_path(self.surveyed))):
            path = baseline_path(self.surveyed)
        return baseline.read(self.surveyed.workspace.source(os.path.abspath(path))) if path else Baseline()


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
    if surveyed.scope.untracked:
        notes.append(f"{len(surveyed.scope.untracked)} file(s) that Git does not track were left out")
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
