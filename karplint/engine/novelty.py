"""For --only-new: tells the findings that a change brings from those that its base has too."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.engine import fingerprints, running
from karplint.engine.rules import Rule
from karplint.loading.survey import Survey
from karplint.model.doubts import Cause, Doubt


def old_problems(rules: list[Rule], change: Change, problems: list[tuple[Rule, Problem]]) -> set[Problem]:
    """Those that the same rules find in the same cluster before the change, and no less grave."""
    if not change.before or not problems:
        return set()
    fired = {rule.id for rule, _ in problems}
    wanted = [rule for rule in rules if rule.id in fired or fired.intersection(rule.supersedes)]
    earlier = Change(replace(change.before, is_past=False), live=change.live)
    left = Counter(_key(rule, problem) for rule, problem in running.run(wanted, earlier).problems)
    old = set()
    for rule, problem in problems:
        if left[key := _key(rule, problem)] > 0:
            left[key] -= 1
            old.add(problem)
    return old


def _key(rule: Rule, problem: Problem) -> Hashable:
    return (
        rule.id,
        fingerprints.identity_of_problem(problem),
        problem.severity,
        problem.is_aside,
        bool(problem.assumption),
    )


def old_gaps(gaps: list[Doubt], surveyed: Survey) -> set[Hashable]:
    """The keys of those that the base has too. Input that was not read is new whenever the change reaches it."""
    difference = surveyed.difference
    if not difference or not surveyed.base:
        return set()
    earlier = {(difference.before.name_of(gap.position.source.path), gap.rule_id) for gap in surveyed.base.gaps()}
    reached = {gap.key for gap in surveyed.current.index.gaps if difference.files_into_gap(gap)}
    for cluster in surveyed.clusters:
        reached.update(
            gap.key for entry in cluster.entries if difference.files_into(entry) for gap in entry.bundle.gaps
        )

    def is_old(gap: Doubt) -> bool:
        path = gap.position.source.path
        if gap.cause in (Cause.UNUSED_SUPPRESSION, Cause.BROKEN_RULE):
            return gap.cause is Cause.UNUSED_SUPPRESSION and not difference.among([path])
        return gap.key not in reached and (difference.after.name_of(path), gap.rule_id) in earlier

    return {gap.key for gap in gaps if is_old(gap)}
