"""Disruption budgets that do not do what they seem to."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Fix, Problem, Related
from karplint.clusters import Cluster, Resource
from karplint.karpenter import budgets, cron, releases
from karplint.karpenter.budgets import Budget
from karplint.kube import KeyPath, entries, is_placeholder, show, string
from karplint.kube.yaml.patches import Put


def invalid_schedule(change: Change) -> Iterator[Problem]:
    for pool in change.after.pools:
        if pool.has_schema:
            for path, budget in entries(pool.manifest.obj, *budgets.PATH):
                yield from _unreadable_schedule(pool, (*path, "schedule"), string(budget, "schedule"))


def _unreadable_schedule(pool: Resource, path: KeyPath, written: str) -> Iterator[Problem]:
    is_refused = any(error.path == path for error in pool.admission.errors)
    names_zone = pool.release in releases.SCHEDULE_MAY_NAME_A_ZONE and "TZ=" in written
    if not written or is_placeholder(written) or names_zone or (is_refused and not written.startswith("@")):
        return
    try:
        cron.parse(written)
    except cron.CronError as error:
        spelling = cron.valid_spelling(written)
        effect = "Until it is fixed, no node of this pool is disrupted for any reason."
        yield Problem(
            pool.manifest,
            path,
            f"{pool} has a schedule that Karpenter cannot read",
            label=str(error),
            notes=("The API server refuses it." if is_refused else effect,),
            help=f"write {show(spelling)}" if spelling else "",
            fix=Fix((Put(path, spelling),)) if spelling else None,
        )


def unlimited_outside_window(change: Change) -> Iterator[Problem]:
    for pool, listed in _scheduled(change.after):
        if exposed := _only_in_windows(listed, leaving_no_gap=False):
            first = next(iter(exposed.values()))[0]
            reasons = "" if len(exposed) == len(budgets.REASONS) else f" for {' and '.join(exposed)}"
            yield Problem(
                pool.manifest,
                (*first.path, "schedule"),
                f"outside its budget windows, {pool} can disrupt all of its nodes at once{reasons}",
                label="limits disruption only while it is active",
                notes=("With no active budget there is no limit, and giving any budgets drops the default of 10%.",),
            )


def never_lifts(change: Change) -> Iterator[Problem]:
    for pool, listed in _scheduled(change.after):
        # A zero budget without a schedule is a deliberate stop.
        if frozen := _only_in_windows([budget for budget in listed if budget.is_zero], leaving_no_gap=True):
            yield _freeze(pool, frozen)
        yield from _shut_windows(pool, listed)


def _only_in_windows(listed: list[Budget], leaving_no_gap: bool) -> dict[str, list[Budget]]:
    """The budgets for each reason, if all of them are scheduled, and their windows do or do not cover all the time."""
    found = {}
    for reason in budgets.REASONS:
        applying = [budget for budget in listed if reason in budget.reasons]
        windows = tuple(budget.window for budget in applying if budget.window)
        if applying and len(windows) == len(applying) and budgets.leave_no_gap(windows) == leaving_no_gap:
            found[reason] = applying
    return found


def _shut_windows(pool: Resource, listed: list[Budget]) -> Iterator[Problem]:
    stops = [budget for budget in listed if budget.is_zero and not budget.window]
    for budget in (budget for budget in listed if budget.window and not budget.is_zero):
        if budget.reasons and set(budget.reasons) <= {reason for stop in stops for reason in stop.reasons}:
            stop = next(stop for stop in stops if set(stop.reasons) & set(budget.reasons))
            yield Problem(
                pool.manifest,
                (*stop.path, "nodes"),
                f"the window of {pool} never opens",
                label="this zero is always active, and the smallest active budget wins",
                help="give the zero budget a schedule and a duration that cover the time outside the window",
                related=(Related(pool.manifest, (*budget.path, "schedule"), "the window"),),
            )


def _freeze(pool: Resource, frozen: dict[str, list[Budget]]) -> Problem:
    zeros = next(iter(frozen.values()))
    alone = [budget for budget in zeros if budget.window and budgets.leave_no_gap((budget.window,))]
    first, *others = alone[:1] or zeros
    label = "these windows together leave no gap" if others else "each window reaches the start of the next"
    if first.window and first.window.schedule.never_fires:
        label = "this date never comes, and Karpenter then takes the budget to be always active"
    reasons = "" if len(frozen) == len(budgets.REASONS) else f" for {' and '.join(frozen)}"
    related = tuple(Related(pool.manifest, (*budget.path, "schedule"), "covers the rest") for budget in others)
    return Problem(
        pool.manifest, (*first.path, "duration"), f"the freeze of {pool} never lifts{reasons}", label, related=related
    )


def _scheduled(cluster: Cluster) -> Iterator[tuple[Resource, list[Budget]]]:
    """Pools whose budgets are all known, and some of them scheduled."""
    for pool in cluster.pools:
        if pool.budgets and any(budget.window for budget in pool.budgets):
            yield pool, pool.budgets
