"""The report of a check: the verdict, the findings, and the plan if there is a base."""

from functools import cached_property
from typing import TYPE_CHECKING

from karplint.engine.pipeline import Outcome
from karplint.loading.config.request import Request
from karplint.report import escape, formats, verdict

if TYPE_CHECKING:
    from karplint.planning.result import Plan


class Review:
    """Planning is imported only where it is needed, so that a plain check starts quickly."""

    def __init__(self, outcome: Outcome, request: Request) -> None:
        self.outcome = outcome
        self._has_a_base = bool(outcome.survey and outcome.survey.base)
        # A commit gets the verdict if it deletes or replaces something, and not the whole plan.
        self._has_a_plan = self._has_a_base and not (request.staged and not request.base)

    def plan_now(self) -> None:
        """For a run that is about to edit the files which planning reads."""
        _ = self.alarm, self._verdict if self._has_a_plan else ""

    def render(self, format_name: str) -> str:
        if format_name == "html":
            from karplint.cli.page import changes

            return changes.of_check(self.outcome, self._plan if self._has_a_plan else None)
        if self._has_a_plan and format_name in ("full", "markdown", "json"):
            return self._with_the_plan(format_name)
        if format_name in ("full", "json") and self.alarm:
            from karplint.report import full, json

            if format_name == "json":
                return escape.json_document(json.as_data(self.outcome) | {"verdict": self.alarm})
            return full.headline(self.alarm) + full.findings_text(self.outcome)
        return formats.render(format_name, self.outcome)

    @cached_property
    def alarm(self) -> str:
        """The verdict, if the change deletes or replaces something."""
        surveyed = self.outcome.survey
        if not surveyed or not self._has_a_base or all(change.is_untouched for change in surveyed.changes):
            return ""
        from karplint.engine import plans

        return self._verdict if plans.deletes_or_replaces(surveyed) else ""

    def _with_the_plan(self, format_name: str) -> str:
        from karplint.planning import render
        from karplint.report import full, json, markdown

        outcome, plan = self.outcome, self._plan
        if format_name == "json":
            return escape.json_document(
                json.as_data(outcome) | {"verdict": self._verdict, "plan": render.as_data(plan)}
            )
        if format_name == "full":
            return full.headline(self._verdict) + full.findings_text(outcome) + "\n" + render.body_text(plan)
        parts = markdown.finding_lines(outcome), list(render.markdown_lines(plan))
        return markdown.document(self._verdict, *parts, assumptions=[*render.assumptions(plan), *outcome.notes])

    @cached_property
    def _verdict(self) -> str:
        from karplint.planning.verdict import of_a_plan

        return verdict.line(of_a_plan(self._plan, self.outcome))

    @cached_property
    def _plan(self) -> "Plan":
        from karplint.engine import plans

        return plans.of_check(self.outcome)
