"""Changes that replace fewer nodes than their author expects."""

from collections.abc import Iterator

from karplint.change import edits
from karplint.change.change import Change
from karplint.change.effect import Effect
from karplint.checks.problem import Problem
from karplint.kube import spell


def not_detected(change: Change) -> Iterator[Problem]:
    for pool in change.after.pools:
        found = edits.of_pool(pool, change) or ()
        # Any edit that replaces the nodes rolls the others out with it.
        if any(edit.effect is Effect.REPLACES for edit in found):
            continue
        for edit in found:
            if edit.unseen_because:
                message = f"the change of {spell(edit.path)} does not reach the running nodes of {pool}"
                label, notes = "only new nodes get it", (edit.unseen_because,)
                yield Problem(edit.resource.manifest, edit.path, message, label, notes, assumption=pool.assumption)
