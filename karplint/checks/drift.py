"""Changes that replace fewer nodes than their author expects, or more."""

from collections.abc import Iterator

from karplint.engine.problem import Problem
from karplint.inventory import history
from karplint.inventory.cluster import Cluster
from karplint.karpenter import labels
from karplint.kube.metadata import label
from karplint.kube.objects import mapping, spell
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
    before = cluster.before
    created = [pool for pool in cluster.pools if before and not before.has("NodePool", pool.name)]
    for pool in history.deleted_pools(cluster):
        successor = next(
            (each for each in created if mapping(each.manifest.obj, "spec") == mapping(pool.manifest.obj, "spec")), None
        )
        notes = ["Deleting a NodePool deletes all of its nodes at once, whatever its budgets say."]
        if cluster.live and (claims := cluster.live.of_kind("NodeClaim")):
            notes.append(f"It has {sum(label(each.obj, labels.NODEPOOL) == pool.name for each in claims)} node(s) now.")
        message = f"{pool} is renamed to {successor.name}, which deletes it" if successor else f"{pool} is deleted"
        label_text = "" if successor else "as it was before this change"
        yield Problem((successor or pool).manifest, ("metadata", "name"), message, label_text, tuple(notes))
