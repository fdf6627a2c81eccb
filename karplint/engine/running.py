"""Runs rules on changes, and keeps one problem for each cause."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from karplint.change.change import Change
from karplint.checks.problem import ConditionError, Problem
from karplint.engine import fingerprints
from karplint.engine.rules import Rule
from karplint.kube import KeyPath
from karplint.system import grouped


class Results(NamedTuple):
    problems: list[tuple[Rule, Problem]]
    broken: list[tuple[Rule, ConditionError]]
    """The rules whose condition failed on an object."""


def run(rules: list[Rule], change: Change) -> Results:
    problems, broken = [], []
    for rule in rules:
        try:
            for problem in rule.run(change):
                problems.append((rule, problem))
        except ConditionError as error:
            broken.append((rule, error))
    return Results(list(_one_for_each_cause(problems)), broken)


def _one_for_each_cause(problems: list[tuple[Rule, Problem]]) -> Iterator[tuple[Rule, Problem]]:
    """Drops a problem where a rule that supersedes its rule fires on the same part of the same object."""
    parts = [(rule, problem.manifest, problem.path) for rule, problem in problems]
    parts += [(rule, related.manifest, related.path) for rule, problem in problems for related in problem.related]
    covered: dict[Hashable, list[KeyPath]] = grouped(
        ((weaker, manifest), path) for rule, manifest, path in parts for weaker in rule.supersedes
    )
    for rule, problem in problems:
        paths = covered.get((rule.id, problem.manifest), ())
        if not covered.get((rule.id, problem.caused_by)) and not any(
            path[: len(problem.path)] == problem.path[: len(path)] for path in paths
        ):
            yield rule, problem


def found_in_the_base_too(rules: list[Rule], change: Change, problems: list[tuple[Rule, Problem]]) -> set[Problem]:
    """The problems that the same rules find in the same cluster before the change, and no less grave."""
    if not change.before or not problems:
        return set()
    fired = {rule.id for rule, _ in problems}
    wanted = [rule for rule in rules if rule.id in fired or fired.intersection(rule.supersedes)]
    earlier = Change(replace(change.before, is_past=False), live=change.live)
    left = Counter(_key(rule, problem) for rule, problem in run(wanted, earlier).problems)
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
