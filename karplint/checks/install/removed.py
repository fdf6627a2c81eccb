"""Changes that uninstall Karpenter from a cluster that keeps its pools."""

from collections.abc import Iterator

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.change.objects.fate import ObjectAction
from karplint.checks.problem import Problem
from karplint.checks.sync.problems import edited_field, first_cause, problem_of, unless_accepted
from karplint.report.words import counted


def controller_removed(change: Change) -> Iterator[Problem]:
    earlier, after = change.before.install if change.before else None, change.after
    if not earlier or not change.rollout or (after.install and after.install is not after.running_install):
        return
    if any(entry.summary.releases for entry in after.entries) or change.deleted_definitions:
        return
    fate = change.fates.of(earlier.manifest) or change.rollout.anywhere(earlier.manifest)
    kept = (pool for pool in change.removed_pools() if change.why_kept(pool.manifest))
    pools = sorted({pool.name for pool in (*after.pools, *kept) if pool.provider.is_aws})
    if not fate or fate.eventual.action is not ObjectAction.DELETED or not pools:
        return
    fate = fate.eventual
    cause = first_cause(fate)
    message = f"Karpenter is uninstalled from a cluster that keeps {counted(len(pools), 'pool')}: {some_of(pools)}"
    problem = problem_of(fate, message, "", cause, edited_field(cause))
    problem.notes = (f"Its controller is deleted: {fate.why}.", *problem.notes)
    yield unless_accepted(problem, fate, change)
