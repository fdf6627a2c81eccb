"""When Karpenter drains a node, and what keeps it from that."""

from typing import Any

from karplint.karpenter import budgets, cron, releases
from karplint.karpenter.releases import Release
from karplint.kube import MINUTE, Object, Taint, dig, parse_duration, string

DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
LEAST_SPOT_TYPES = 15
"""Karpenter replaces one spot node with another only if so many types are cheaper."""
_EAGERNESS = {"WhenEmpty": 0, "Balanced": 1, "WhenEmptyOrUnderutilized": 2, "WhenUnderutilized": 2}


def consolidates_more(field: str, before: Object, after: Object) -> bool:
    """Whether one field of a pool's `disruption` lets consolidation take more nodes that run pods."""
    old, new = (
        0 if block.get("consolidateAfter") == "Never" else _EAGERNESS.get(string(block, "consolidationPolicy"), 2)
        for block in (before, after)
    )
    if field == "consolidateAfter":
        return new > 0 and is_shorter(before.get(field) or "0s", after.get(field) or "0s")
    return field == "consolidationPolicy" and new > old


def is_shorter(before: Any, after: Any) -> bool:
    """For durations that may be Never."""
    old, new = parse_duration(before), parse_duration(after)
    return new is not None and (before == "Never" or (old is not None and new < old))


def keeps_restarting_the_timer(cron_job: Object, consolidate_after: Any) -> bool:
    """Whether a CronJob always starts its next pod before a node has been quiet for so long."""
    minutes = -(-(parse_duration(consolidate_after) or 0) // MINUTE) - 1
    spelling = cron.valid_spelling(string(cron_job, "spec", "schedule"))
    if minutes < 1 or not spelling or dig(cron_job, "spec", "suspend") or cron.parse(spelling).never_fires:
        return False
    return budgets.leave_no_gap((budgets.Window(cron.parse(spelling), minutes),))


def is_a_duration(value: Any) -> bool:
    return type(value) is str and (parse_duration(value) or 0) > 0


def protects_a_pod(value: Any, release: Release) -> bool:
    return value == "true" or (release in releases.PROTECTS_FOR_A_DURATION and is_a_duration(value))


def draining_taint(release: Release) -> Taint:
    """Karpenter does not evict a pod that tolerates it."""
    if release in releases.STORES_V1:
        return Taint("karpenter.sh/disrupted", "", "NoSchedule")
    return Taint("karpenter.sh/disruption", "disrupting", "NoSchedule")
