"""The report on a change: for people, the findings and then the plan."""

from functools import cached_property
from typing import TYPE_CHECKING

from karplint.engine.pipeline import Outcome
from karplint.report import escape, formats, markdown

if TYPE_CHECKING:
    from karplint.planning.result import Plan


class Review:
    def __init__(self, outcome: Outcome, with_plan: bool) -> None:
        self._outcome = outcome
        self._survey = outcome.survey if with_plan and outcome.survey and outcome.survey.base else None

    def render(self, format_name: str) -> str:
        if self._survey is None or format_name not in ("full", "markdown"):
            return formats.render(format_name, self._outcome)
        from karplint.planning import render

        if format_name == "full":
            return formats.render("full", self._outcome) + "\n" + render.as_text(self._plan)
        # Each part gets half of a comment, and what the other leaves over.
        half = escape.LONGEST_COMMENT // 2
        lines = render.markdown_lines(self._plan)
        plan_length = min(len(escape.markdown_document(lines, escape.LONGEST_COMMENT)), half)
        findings = markdown.render(self._outcome, escape.LONGEST_COMMENT - plan_length)
        room = max(escape.LONGEST_COMMENT - len(findings), plan_length)
        return findings + "\n" + escape.markdown_document(lines, room)

    @cached_property
    def _plan(self) -> "Plan":
        from karplint.planning import hidden, planner

        assert self._survey and self._survey.base
        gaps = [*self._survey.gaps(), *self._survey.base.gaps()]
        unread = dict.fromkeys(f"{gap.position}: {gap.message}" for gap in gaps if gap.may_hide_pools)
        plan, strict = (
            planner.plan(self._survey.changes, self._survey.difference, list(unread)),
            self._outcome.under_the_base,
        )
        return hidden.with_what_is_hidden(plan, planner.plan(strict.changes, strict.difference)) if strict else plan
