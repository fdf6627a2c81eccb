"""What a pool's `disruption` block lets consolidation do."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from karplint.capacity.consolidation.nodes import LiveNode
from karplint.capacity.consolidation.obstacles import Obstacle, Reason, pool_id
from karplint.capacity.pools import Launcher
from karplint.karpenter import budgets, releases
from karplint.karpenter.budgets import Budget
from karplint.karpenter.disruption import keeps_restarting_the_timer
from karplint.kube import SECOND, KeyPath, dig, parse_duration, string

POLICY: KeyPath = ("spec", "disruption", "consolidationPolicy")
TIMER: KeyPath = ("spec", "disruption", "consolidateAfter")
EMPTY, UNDERUTILIZED = "Empty", "Underutilized"
_DEFAULT_BUDGET = Budget(budgets.PATH, "10%", budgets.REASONS, None)


class Policy:
    def __init__(self, pool: Launcher, nodes: Sequence[LiveNode], now: datetime) -> None:
        """`nodes` are the pool's own."""
        self.pool, self._now = pool, now
        self.is_balanced = string(pool.obj, *POLICY) == "Balanced"
        self._wait = timedelta(seconds=(parse_duration(dig(pool.obj, *TIMER)) or 0) / SECOND)
        has_budgets = dig(pool.obj, *budgets.PATH) is not None or pool.release not in releases.HAS_BUDGETS
        self.budgets = budgets.of_pool(pool.obj) if has_budgets else [_DEFAULT_BUDGET]
        counted = [node for node in nodes if node.is_initialized]
        self._lasting = {
            reason: (*self._by_setting(reason), *self._by_budget(reason, counted)) for reason in (EMPTY, UNDERUTILIZED)
        }

    def obstacles(self, node: LiveNode, is_empty: bool) -> Iterator[Obstacle]:
        yield from self._lasting[EMPTY if is_empty else UNDERUTILIZED]
        if left := self.time_left(node):
            text = f"waits {dig(self.pool.obj, *TIMER)} after a pod comes or goes"
            detail = f"{math.ceil(left.total_seconds() / 60)} min left"
            jobs = [one for one in node.cron_jobs if keeps_restarting_the_timer(one, dig(self.pool.obj, *TIMER))]
            text += f", and CronJob {string(jobs[0], 'metadata', 'name')} runs more often" if jobs else ""
            yield self.obstacle(Reason.TOO_RECENT, text, TIMER, passes=not jobs, detail=detail)

    def time_left(self, node: LiveNode) -> timedelta:
        return max(self._wait - (self._now - node.last_pod_event), timedelta()) if node.last_pod_event else timedelta()

    def most_at_once(self, nodes: int) -> int:
        return budgets.most_at_once(self.budgets or [], UNDERUTILIZED, nodes)

    def obstacle(self, reason: Reason, text: str, path: KeyPath, passes: bool = False, detail: str = "") -> Obstacle:
        return Obstacle(reason, f"NodePool {self.pool.name} {text}", pool_id(self.pool.name), path, passes, detail)

    def _by_setting(self, reason: str) -> Iterator[Obstacle]:
        pool = self.pool
        if "spec" not in pool.obj or self.budgets is None:
            yield self.obstacle(Reason.NOT_KNOWN, "was not fully read", ())
        if pool.is_static:
            yield self.obstacle(Reason.STATIC, f"is static, and keeps {pool.replicas} nodes", ("spec", "replicas"))
        elif dig(pool.obj, *TIMER) == "Never":
            yield self.obstacle(Reason.NEVER, "never consolidates, as consolidateAfter is Never", TIMER)
        if reason == UNDERUTILIZED and not pool.is_static and string(pool.obj, *POLICY) == "WhenEmpty":
            yield self.obstacle(Reason.ONLY_WHEN_EMPTY, "consolidates only when empty", POLICY)

    def _by_budget(self, reason: str, nodes: list[LiveNode]) -> Iterator[Obstacle]:
        allowed, budget = budgets.allowed_at(self.budgets or [], reason, max(len(nodes), 1), self._now)
        taken = sum(node.is_deleting or not node.is_ready for node in nodes)
        if budget is None or allowed > taken:
            return
        which = f"{reason.lower()} nodes"
        if not budgets.most_at_once(self.budgets or [], reason, max(len(nodes), 1)):
            yield self.obstacle(Reason.BUDGET, f"has a budget that never lets {which} go", budget.path)
        elif not allowed:
            text = f"has a budget that holds {which} from {budget.written_window}"
            yield self.obstacle(Reason.BUDGET, text, budget.path, passes=True)
        else:
            text = f"has used up its budget of {budget.nodes} on nodes that are not Ready, or are being deleted"
            yield self.obstacle(Reason.BUDGET, text, budget.path, passes=True)
