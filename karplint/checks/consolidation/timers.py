"""CronJobs that restart a node's consolidateAfter before it has passed."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem, Related
from karplint.checks.workload.needs_a_pool import may_need_a_pool
from karplint.karpenter import releases
from karplint.karpenter.disruption import keeps_restarting_the_timer
from karplint.kube import dig, string
from karplint.system import grouped

_TIMER = ("spec", "disruption", "consolidateAfter")


def never_settles(change: Change) -> Iterator[Problem]:
    if not change.after.of_kind("CronJob") or not may_need_a_pool(change):
        return
    placements = change.placements
    meant = (one for one, _ in placements.meant_for_karpenter if one.workload.manifest.kind == "CronJob")
    for pool, jobs in grouped((one.fit.pool, one.workload.manifest) for one in meant if one.fit).items():
        wait = dig(pool.obj, *_TIMER)
        frequent = [job for job in jobs if keeps_restarting_the_timer(job.obj, wait)]
        if frequent and pool.release in releases.STORES_V1 and not pool.is_static:
            schedule = string(frequent[0].obj, "spec", "schedule")
            yield Problem(
                placements.resources[pool].manifest,
                _TIMER,
                f'NodePool {pool.name} waits {wait} to consolidate a node, and {frequent[0]} runs at "{schedule}"',
                notes=("Each pod restarts its node's wait, so a node that keeps getting these pods is never removed.",),
                related=tuple(Related(job, ("spec", "schedule"), f"{job} runs on the pool") for job in frequent[:3]),
            )
