"""The plan for a request, or for a check that has been run."""

from collections.abc import Sequence

from karplint.engine.pipeline import Outcome
from karplint.engine.tally import notes_on
from karplint.loading.base_settings import under_the_base
from karplint.loading.config.request import Request
from karplint.loading.survey import Survey
from karplint.planning import hidden, planner
from karplint.planning.result import Plan
from karplint.planning.verdict import is_grave, of_a_plan
from karplint.report import verdict
from karplint.system import KarplintError


def of_request(surveyed: Survey, request: Request, unread: Sequence[str]) -> tuple[Plan, list[str]]:
    """The plan, and the notes on the run."""
    plan, notes = planner.plan(surveyed.changes, surveyed.difference, unread), []
    # Without a base, nothing shows that an unread source stays as it is.
    may_hide_pools = any(gap.leaves_input_unchecked and gap.may_hide_pools for gap in surveyed.gaps())
    plan.is_complete &= bool(surveyed.base or not may_hide_pools)
    try:
        earlier = under_the_base(surveyed, request)
        plan = _finished(plan, earlier.surveyed.load() if earlier else None)
    except KarplintError as error:
        notes.append(f"what this change hides is not known, as the base's settings cannot be used: {error}")
        plan = _finished(plan, None)
    return plan, [*notes, *notes_on(surveyed)]


def deletes_or_replaces(surveyed: Survey) -> bool:
    """Quicker than a plan, as it packs no fleet and accounts for no file."""
    return is_grave(planner.plan(surveyed.changes, with_cost=False))


def of_check(outcome: Outcome) -> Plan:
    surveyed = outcome.survey
    assert surveyed and surveyed.base
    gaps = [*surveyed.gaps(), *surveyed.base.gaps()]
    unread = list(dict.fromkeys(f"{gap.position}: {gap.message}" for gap in gaps if gap.may_hide_pools))
    return _finished(planner.plan(surveyed.changes, surveyed.difference, unread), outcome.under_the_base)


def _finished(plan: Plan, strict: Survey | None) -> Plan:
    """`strict` is the same change under the base's configuration, if the change edits that."""
    if strict:
        plan = hidden.with_what_is_hidden(plan, planner.plan(strict.changes, strict.difference, with_cost=False))
    plan.verdict = verdict.line(of_a_plan(plan))
    return plan
