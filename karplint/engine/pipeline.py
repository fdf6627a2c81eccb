"""`karplint check`, from the request to the findings. Start reading here."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from karplint.engine import baseline, novelty, silencing, tally
from karplint.engine.baseline import Baseline
from karplint.engine.collecting import Collector, Filter, Found
from karplint.engine.judgements import Judge
from karplint.engine.rules import Rule
from karplint.engine.selection import select
from karplint.engine.suppress import Suppressions
from karplint.engine.targets import Target
from karplint.engine.unused import unused_suppressions
from karplint.files import git
from karplint.files.listing import has_manifest_name
from karplint.loading import narrowing
from karplint.loading.base_settings import under_the_base
from karplint.loading.config.request import Request
from karplint.loading.coverage import common_folder
from karplint.loading.survey import Survey, survey
from karplint.model import Cause, Doubt, Relevance
from karplint.report.findings import Report
from karplint.sources.session import Session
from karplint.system import KarplintError, UnreadableBase, git_root


@dataclass(eq=False)
class Outcome(Report):
    found: list[Found] = field(default_factory=list)
    """What lies behind each finding."""
    targets: list[Target] = field(default_factory=list)
    """The edits that `--fix` has."""
    survey: Survey | None = None
    set_aside: dict[Hashable, str] = field(default_factory=dict)
    """By the place of each suppressed or baselined finding: what silences it."""
    under_the_base: Survey | None = None
    """The same change under the base's configuration, if the change edits that."""


def check(request: Request, session: Session) -> Outcome:
    repository = git_root(common_folder(list(map(os.path.abspath, request.paths)))) if request.staged else None
    return _check_commit(request, repository, session) if repository else _check(request, session)


def _check(request: Request, session: Session, is_against_head: bool = False) -> Outcome:
    surveyed = survey(request, session)
    if request.only_new and not surveyed.base and not request.staged:
        raise KarplintError("--only-new needs the state before the change: give --base or --staged")
    if surveyed.current.coverage.has_context and not (surveyed.base or request.live):
        surveyed = narrowing.to_named_files(surveyed)
    elif is_against_head and not request.live:
        surveyed = narrowing.to_the_commit(surveyed, request)
    suppressions = Suppressions()
    outcome = judge(surveyed, request, suppressions)
    if request.base:
        _add_what_is_silenced(outcome, surveyed, request, suppressions)
    return outcome


def _add_what_is_silenced(outcome: Outcome, surveyed: Survey, request: Request, used: Suppressions) -> None:
    """Judges the change again under the base's settings and suppressions, if it edits any."""
    try:
        earlier = under_the_base(surveyed, request)
        strict_survey, strict_request, edits = earlier or (surveyed, request, "")
        suppressions = silencing.BaseSuppressions(strict_survey)
        if not earlier and not any(one.used and suppressions.is_in_an_edited_file(one) for one in used.seen()):
            return
        strict = judge(strict_survey, strict_request, suppressions)
    except KarplintError as error:
        outcome.notes.append(f"what this change silences is not known, as the base's settings cannot be used: {error}")
        return
    fail_on = strict.fail_on, outcome.fail_on
    outcome.silenced = list(silencing.silenced(strict.found, outcome.found, fail_on, outcome.set_aside, edits))
    outcome.rules = {finding.rule: strict.rules[finding.rule] for finding in outcome.silenced} | outcome.rules
    outcome.under_the_base = earlier.surveyed if earlier else None


def _check_commit(request: Request, repository: str, session: Session) -> Outcome:
    is_against_head = not request.base and bool(git.tree_of("HEAD", repository))
    try:
        outcome = _check(replace(request, base="HEAD^0") if is_against_head else request, session, is_against_head)
    except UnreadableBase as error:
        if not is_against_head:
            raise
        outcome = _check(request, session)
        outcome.notes.append(f"a deleted pool would not be noticed, as HEAD could not be read: {error}")
    assert outcome.survey
    coverage = outcome.survey.current.coverage
    untracked = [path for path in git.untracked(repository) if has_manifest_name(path) and path not in coverage.files]
    if count := sum(coverage.is_given(path) and not outcome.survey.config.excludes_path(path) for path in untracked):
        outcome.notes.append(f"{count} file(s) that Git does not track were left out")
    return outcome


def judge(surveyed: Survey, request: Request, suppressions: Suppressions | None = None) -> Outcome:
    """Selects the rules, runs them, collects the findings, and sets the baseline against them."""
    selection = select(request, surveyed.config, surveyed.workspace)
    judgements, loaded = Judge(surveyed, list(selection.enabled.values()), request).judgements()
    suppressions, tallies = suppressions or Suppressions(), [judged.tally for judged in judgements]
    collector = Collector(Filter(loaded, request, suppressions))
    for judged in judgements:
        collector.add_sightings(judged.sightings)
    of_clusters = [gap for judged in judgements for gap in judged.gaps]
    broken_rules = {gap.position: gap for gap in reversed(of_clusters) if gap.cause is Cause.BROKEN_RULE}.values()
    every_gap = [*surveyed.gaps_of_files(), *(gap for gap in of_clusters if gap.cause is not Cause.BROKEN_RULE)]
    gaps = _each_once(filter(loaded.covers_gap, every_gap))
    declarers = {gap.key: one.declared_by for cluster in loaded.clusters for one in cluster.bundles for gap in one.gaps}

    def report(listed: list[Doubt]) -> None:
        for gap in listed:
            if rule := selection.enabled.get(gap.rule_id):
                collector.add_gap(rule, gap, declarers.get(gap.key))

    report([*_root_causes(gaps, surveyed.current.index.gaps), *broken_rules])
    if Cause.UNUSED_SUPPRESSION.rule_id in selection.enabled:
        report(list(unused_suppressions(suppressions, loaded, every_gap, request, selection)))
    everything, accepted = collector.in_order(), baseline.read(request.baseline, surveyed.config, surveyed.workspace)
    new = [found for found in everything if _is_new(found, accepted)]
    left_out = {"suppressed": len(collector.suppressed), "baselined": len(everything) - len(new)}
    set_aside: dict[Hashable, str] = {found.place: "the baseline" for found in set(everything).difference(new)}
    set_aside |= {found.place: f"the suppression at {at}" for found, at in collector.suppressed.values()}
    if request.only_new:
        old_gaps, count = novelty.old_gaps([found.gap for found in new if found.gap], loaded), len(new)
        old = {problem for judged in judgements for problem in judged.old}
        new = [
            one
            for one in new
            if (one.gap.key not in old_gaps if one.gap else any(seen.problem not in old for seen in one.sightings))
        ]
        left_out["existing"] = count - len(new)
    new = _one_for_each_broken_source(new, everything, selection.enabled)
    return Outcome(
        findings=[found.finding for found in new],
        counts=tally.counts(loaded, tallies, gaps) | left_out,
        notes=tally.notes_on(loaded, tallies),
        rules={found.finding.rule: selection.known[found.finding.rule].help for found in new},
        fail_on=request.fail_on or surveyed.config.fail_on,
        found=new,
        targets=[target for found in new for target in found.targets],
        survey=surveyed,
        set_aside=set_aside,
    )


def _one_for_each_broken_source(
    reported: list[Found], everything: list[Found], rules: Mapping[str, Rule]
) -> list[Found]:
    """A rule can name the setting that keeps a source from being read. The gap there wins if it concerns Karpenter."""

    def superseded_by(found: Found) -> set[tuple[str, str, int]]:
        return {(weaker, found.finding.file, found.finding.line) for weaker in rules[found.finding.rule].supersedes}

    mattering = {one.place[:3] for one in everything if one.gap and one.gap.relevance is Relevance.MATTERS}
    # The gap of an ApplicationSet matters only because it could generate anything.
    mattering -= {place for one in reported if one.finding.kind == "ApplicationSet" for place in superseded_by(one)}
    explained = {place for one in reported for place in superseded_by(one)} - mattering
    return [
        one
        for one in reported
        if (one.place[:3] not in explained if one.gap else mattering.isdisjoint(superseded_by(one)))
    ]


def _root_causes(gaps: list[Doubt], of_files: list[Doubt]) -> list[Doubt]:
    """Where a render fails on a file that does not parse, that file is reported in its place."""
    unparsed = {gap.position.source.path: gap for gap in of_files if gap.position.source.error}
    causes: list[Doubt] = []
    for gap in gaps:
        broken = sorted(unparsed.keys() & set(gap.inputs)) if gap.is_a_failed_render else []
        faults = [unparsed[path] for path in broken]
        causes += [one._replace(relevance=gap.relevance) if one.is_aside else one for one in faults] or [gap]
    return _each_once(causes)


def _each_once(gaps: Iterable[Doubt]) -> list[Doubt]:
    """A fault that several sources meet matters if it does to any."""
    return list({gap.key: gap for gap in sorted(gaps, key=lambda gap: not gap.is_aside)}.values())


def _is_new(found: Found, accepted: Baseline) -> bool:
    """Whether the baseline lacks a finding. Words the finding for the clusters in which it is new."""
    if not found.occurrences:
        return True
    inputs = found.sightings[0].inputs if found.sightings else ()
    new = accepted.new_ones(found.finding, found.occurrences, found.identity, inputs)
    found.report_for(new)
    return bool(new)
