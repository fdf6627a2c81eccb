"""The page of `check` and `plan`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from karplint.change.objects.fate import ObjectAction
from karplint.cli.page import document
from karplint.planning import pace, render, render_cost, render_objects, render_pools
from karplint.planning.render_objects import Source
from karplint.planning.result import Plan, Window
from karplint.planning.verdict import of_a_plan
from karplint.report import escape, verdict, words
from karplint.report.findings import Finding, Report, Severity

_EXCERPT_WIDTH = 160
_MOST_OBJECTS_OPEN = 12
_LOSSES = (ObjectAction.DELETED, ObjectAction.RECREATED)


@dataclass
class Branch:
    """An Application or a release, with its changed objects and the Applications that it delivers."""

    sources: list[Source] = field(default_factory=list)
    children: dict[str, "Branch"] = field(default_factory=dict)

    @property
    def actions(self) -> list[ObjectAction]:
        own = [one.action for source in self.sources for one in source.objects]
        return own + [action for child in self.children.values() for action in child.actions]

    @property
    def worst(self) -> int:
        return min(map(list(ObjectAction).index, set(self.actions)))

    @property
    def is_open(self) -> bool:
        is_plain = set(self.actions) <= {ObjectAction.CREATED, ObjectAction.UPDATED}
        return bool(self.children) or not is_plain or len(self.actions) <= _MOST_OBJECTS_OPEN


class Excerpt(NamedTuple):
    before: str
    marked: str
    after: str


def of_plan(plan: Plan, notes: Sequence[str]) -> str:
    return _page(of_a_plan(plan), None, plan, notes)


def of_check(report: Report, plan: Plan | None) -> str:
    return _page(of_a_plan(plan, report) if plan else verdict.of_a_check(report), report, plan, report.notes)


def _page(statements: list[verdict.Statement], report: Report | None, plan: Plan | None, notes: Sequence[str]) -> str:
    return document.render(
        "changes.html",
        "What this change does" if plan else "Findings",
        statements,
        [*(render.assumptions(plan) if plan else ()), *notes],
        findings=_findings(report) if report else None,
        plan=_plan(plan) if plan else None,
    )


def _findings(report: Report) -> dict[str, Any]:
    listed = sorted(report.shown, key=lambda finding: -Severity(finding.severity).rank)
    levels = [finding.severity for finding in listed]
    return {
        "summary": " ".join(reversed(words.closing_lines(report))),
        "listed": [(one, _excerpt(one), words.context(one), words.advice(one)) for one in listed],
        "severities": [(severity, levels.count(severity)) for severity in reversed(Severity) if severity in levels],
        "clusters": {name: at for at, name in enumerate(sorted({name for one in listed for name in one.clusters}))},
    }


def _excerpt(finding: Finding) -> Excerpt | None:
    if finding.source_line is None:
        return None
    line, start = escape.without_url_credentials(finding.source_line).replace("\t", " "), finding.column - 1
    end = start + min(finding.width, _EXCERPT_WIDTH)
    return Excerpt(line[:start].lstrip()[-_EXCERPT_WIDTH:], line[start:end], line[end:][:_EXCERPT_WIDTH])


def _plan(plan: Plan) -> dict[str, Any]:
    sections = sorted(render_pools.sections(plan), key=lambda one: not any(row.pool.disrupts for row in one.rows))
    return {
        "tally": render.tally(plan),
        "doubts": render.doubts(plan),
        "tree": _tree(plan),
        "loses_objects": any(one.action in _LOSSES and render_objects.is_shown(one) for one in plan.objects),
        "names_clusters": bool(plan.named_clusters or plan.clusters[1:])
        or len({one.cluster for one in plan.objects}) > 1,
        "sections": sections,
        "fleets": [(names, one, list(render_cost.further_details(one))) for names, one in render_cost.fleets(plan)],
        "days": pace.DAY_NAMES,
        "limits_of": _limits_of,
        "name_of": render_objects.name_of,
        "reason_of": render_objects.reason_of,
        "moved": render_pools.moved,
        "cause_name": render_cost.cause_name,
    }


def _tree(plan: Plan) -> Branch:
    top = Branch()
    for source in render_objects.alike_sources(plan.objects):
        branch = top
        for label in (*source.parents, source.source):
            branch = branch.children.setdefault(label, Branch())
        branch.sources.append(source)
    return top


def _limits_of(week: list[Window]) -> list[tuple[str, float]]:
    """Each limit, with its height in the timeline. The widest one fills it."""
    widest = max(window.share for window in week) or 1
    heights = {window.limit: window.share and max(window.share / widest, 0.25) for window in week}
    return sorted(heights.items(), key=lambda pair: -pair[1])
