"""Changes that replace fewer nodes than their author expects, or more."""

import json
from collections.abc import Iterator

from karplint.checks.problem import Problem
from karplint.inventory.change import Change
from karplint.inventory.resource import Resource
from karplint.kube.objects import spell
from karplint.plan import edits

_ALL_AT_ONCE = "Deleting a NodePool deletes all of its nodes at once, whatever its budgets say."


def not_detected(change: Change) -> Iterator[Problem]:
    for pool in change.after.pools:
        found = edits.of_pool(pool, change)
        # Any edit that replaces the nodes rolls the others out with it.
        if found and not any(edit.effect is edits.Effect.REPLACES for edit in found):
            for edit in found:
                if edit.unseen_because:
                    message = f"the change of {spell(edit.path)} does not reach the running nodes of {pool}"
                    notes = (edit.unseen_because,)
                    yield Problem(
                        edit.resource.manifest,
                        edit.path,
                        message,
                        "only new nodes get it",
                        notes,
                        assumption=pool.assumption,
                    )


def pool_deleted(change: Change) -> Iterator[Problem]:
    if not change.before:
        return
    created = {_spec_of(pool): pool for pool in change.after.pools if not change.before.has("NodePool", pool.name)}
    nodes = change.nodes_by_pool()
    for pool in change.after.pools:
        if pool.manifest.origin.is_recreated:
            message = f"Terraform replaces {pool}, which deletes it first"
            yield Problem(pool.manifest, ("metadata", "name"), message, notes=(_ALL_AT_ONCE,))
    for pool in change.deleted_pools():
        notes = [_ALL_AT_ONCE]
        notes += [f"It has {len(nodes.get(pool.name, []))} node(s) now."] if nodes else []
        successor = created.get(_spec_of(pool))
        message = f"{pool} is renamed to {successor.name}, which deletes it" if successor else f"{pool} is deleted"
        notes += [] if successor else ["The position is that of the file before this change."]
        yield Problem((successor or pool).manifest, ("metadata", "name"), message, notes=tuple(notes))


def _spec_of(pool: Resource) -> str:
    return json.dumps(pool.manifest.obj.get("spec"), sort_keys=True)
