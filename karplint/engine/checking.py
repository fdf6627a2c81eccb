"""Checks a survey: selects the rules, runs them, collects the findings, and sets the baseline against them."""

import os
from dataclasses import dataclass, field

from karplint.config.config import DEFAULT_BASELINE
from karplint.config.request import Request
from karplint.engine import baseline, running, summary
from karplint.engine.baseline import Baseline
from karplint.engine.collecting import Collector, Found
from karplint.engine.filtering import Filter
from karplint.engine.rules import Rule
from karplint.engine.selection import select
from karplint.engine.suppress import Suppressions
from karplint.engine.unused import unused_suppressions
from karplint.findings import Report
from karplint.loading.survey import Survey
from karplint.sources.gaps import Gap, Reason


@dataclass(eq=False)
class Outcome(Report):
    found: list[Found] = field(default_factory=list)
    """What lies behind each finding."""
    survey: Survey | None = None


def check(surveyed: Survey, request: Request, honour_suppressions: bool = True) -> Outcome:
    selection = select(request, surveyed.config, surveyed.workspace.source)
    suppressions = Suppressions() if honour_suppressions else None
    collector = Collector(surveyed, Filter(surveyed, request, suppressions))
    broken_rules = _run_rules(list(selection.enabled.values()), surveyed, collector)
    gaps = list({gap.key: gap for gap in surveyed.gaps() if surveyed.covers_gap(gap)}.values())
    declarers = {gap.key: bundle.declared_by for bundle in surveyed.current.discovery.bundles for gap in bundle.gaps}

    def report(listed: list[Gap]) -> None:
        for gap in listed:
            if rule := selection.enabled.get(gap.reason.rule_id):
                collector.add_gap(rule, gap, declarers.get(gap.key))

    report([*_root_causes(gaps), *broken_rules])
    if suppressions and Reason.UNUSED_SUPPRESSION.rule_id in selection.enabled:
        report(list(unused_suppressions(suppressions, surveyed, request, selection)))

    everything, accepted = collector.in_order(), _read_baseline(surveyed, request)
    new = [found for found in everything if _is_new(found, accepted, surveyed)]
    set_aside = {"suppressed": len(collector.suppressed), "baselined": len(everything) - len(new)}
    return Outcome(
        findings=[found.finding for found in new],
        counts=summary.counts(surveyed, gaps) | set_aside,
        notes=summary.notes_on(surveyed),
        rules={found.finding.rule: selection.known[found.finding.rule].help for found in new},
        fail_on=request.fail_on or surveyed.config.fail_on,
        found=new,
        survey=surveyed,
    )


def baseline_path(surveyed: Survey) -> str:
    return surveyed.config.baseline or os.path.join(surveyed.config.folder, DEFAULT_BASELINE)


def _run_rules(rules: list[Rule], surveyed: Survey, collector: Collector) -> list[Gap]:
    """Returns a gap for each rule whose condition failed."""
    broken: dict[Rule, Gap] = {}
    changes = running.worth_running(rules, surveyed.changes)
    for count, change in enumerate(changes):
        surveyed.workspace.session.progress(f"checking {count}/{len(changes)} clusters")
        results = running.run(rules, change)
        collector.add_problems(change.after, results.problems)
        for rule, error in results.broken:
            broken.setdefault(rule, Gap(Reason.BROKEN_RULE, rule.file.locate(("condition",)), f"{rule.id} {error}"))
    return list(broken.values())


def _root_causes(gaps: list[Gap]) -> list[Gap]:
    """A render that fails on a file which does not parse is left out: that file has a finding of its own."""
    own = (gap.position.source for gap in gaps if gap.reason is not Reason.RENDER_FAILED)
    unparsed = {source.path for source in own if source.error}
    return [gap for gap in gaps if gap.reason is not Reason.RENDER_FAILED or unparsed.isdisjoint(gap.inputs)]


def _read_baseline(surveyed: Survey, request: Request) -> Baseline:
    path = request.baseline
    if path is None and (surveyed.config.baseline or os.path.exists(baseline_path(surveyed))):
        path = baseline_path(surveyed)
    return baseline.read(surveyed.workspace.source(os.path.abspath(path))) if path else Baseline()


def _is_new(found: Found, accepted: Baseline, surveyed: Survey) -> bool:
    """Also gives the finding the clusters in which it is new."""
    if not found.occurrences:
        return True
    rendered_from = found.problems[0].manifest.origin.inputs() if found.problems else ()
    inputs = [surveyed.workspace.relative(path) for path in rendered_from if os.path.isabs(path)]
    new = accepted.new_ones(found.finding, found.occurrences, found.identity, inputs)
    found.finding.clusters = [occurrence.cluster for occurrence in new if occurrence.cluster]
    return bool(new)
