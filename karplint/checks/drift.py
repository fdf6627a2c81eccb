"""Changes that replace fewer nodes than their author expects, or more."""

import json
from collections.abc import Iterator

from karplint.engine.problem import Problem
from karplint.inventory import history
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.kube.objects import spell
from karplint.plan import edits


def not_detected(cluster: Cluster) -> Iterator[Problem]:
    for pool in cluster.pools:
        found = edits.of_pool(pool, cluster)
        # Any edit that replaces the nodes rolls the others out with it.
        if found and not any(edit.effect == edits.REPLACES for edit in found):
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


def pool_deleted(cluster: Cluster) -> Iterator[Problem]:
    if not cluster.before:
        return
    created = {_spec_of(pool): pool for pool in cluster.pools if not cluster.before.has("NodePool", pool.name)}
    nodes = history.nodes_by_pool(cluster)
    for pool in history.deleted_pools(cluster):
        notes = ["Deleting a NodePool deletes all of its nodes at once, whatever its budgets say."]
        notes += [f"It has {len(nodes.get(pool.name, []))} node(s) now."] if nodes else []
        successor = created.get(_spec_of(pool))
        message = f"{pool} is renamed to {successor.name}, which deletes it" if successor else f"{pool} is deleted"
        notes += [] if successor else ["The position is that of the file before this change."]
        yield Problem((successor or pool).manifest, ("metadata", "name"), message, notes=tuple(notes))


def _spec_of(pool: Resource) -> str:
    return json.dumps(pool.manifest.obj.get("spec"), sort_keys=True)
