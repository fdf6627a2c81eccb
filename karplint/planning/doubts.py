"""What keeps a comparison of two rendered states from telling the truth about a pool."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.change.edits import Edit
from karplint.change.effect import Effect
from karplint.clusters import Cluster, Resource
from karplint.kube import dig, is_placeholder, mapping, walk
from karplint.model import Bundle, Reach
from karplint.planning.result import Action, PoolPlan
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.terraform.values import SENSITIVE, is_computed

_REVISION = "${ARGOCD_APP_REVISION"


def verdict_in_doubt(verdict: PoolPlan, why: str) -> PoolPlan:
    """What is left of a verdict under a doubt. One that loses nodes stands, and one that keeps them does not."""
    if verdict.action is not Action.UNKNOWN:
        verdict.notes.append(why)
    if verdict.action in (Action.UNCHANGED, Action.CHANGED):
        verdict.action, verdict.nodes_replaced = Action.UNKNOWN, None
    return verdict


def about(pool: Resource, change: Change) -> str:
    """Why a comparison says nothing of a pool. Empty if it does."""
    node_class = change.after.likely_class_of(pool)
    is_judged = node_class and (pool.provider.has_modelled_class or (node_class.has_schema and node_class.evidence))
    if not pool.stored or (node_class and is_judged and not node_class.stored):
        return f"the cluster refuses {node_class if pool.stored else pool}; run karplint check"
    old_pool = change.in_base(pool)
    for bundle in [*_bundles(pool, change.after), *_bundles(old_pool, change.before)]:
        if gap := next((gap for gap in bundle.gaps if gap.reaches(Reach.SETTINGS)), None):
            return gap.message
    return _changed_unseen_input(pool, change)


def is_untouched(pool: Resource, change: Change) -> bool:
    """Whether the change leaves alone all that the pool and its class are made from."""
    old_pool = change.in_base(pool)
    if not old_pool or old_pool.release != pool.release or _changed_unseen_input(pool, change):
        return False
    old, new = list(_with_class(old_pool, change.before)), list(_with_class(pool, change.after))
    partial = [part.manifest.bundle for part in (*old, *new) if part.manifest.is_in_doubt(Reach.SETTINGS)]
    are_equal = [part.manifest.obj for part in old] == [part.manifest.obj for part in new]
    return are_equal and not any(map(change.reaches, partial))


def _changed_unseen_input(pool: Resource, change: Change) -> str:
    old_pool = change.in_base(pool)
    old, new = (
        {pair for bundle in bundles for pair in bundle.unseen_inputs.items()}
        for bundles in (_bundles(old_pool, change.before), _bundles(pool, change.after))
    )
    changed = sorted(what for what, _ in old ^ new) if old_pool else []
    return f"{changed[0]} differs from the base, and karplint does not read what lies behind it" if changed else ""


def edited_placeholders(pool: Resource, change: Change, found: list[Edit]) -> list[Edit]:
    """The placeholders that stand for another value than before, where no edit shows that."""
    edits = []
    old_pool = change.in_base(pool)
    for old, new in zip(_with_class(old_pool, change.before), _with_class(pool, change.after), strict=False):
        if old.name != new.name:
            continue
        shown = [edit.path for edit in found if edit.resource is new]
        before, after = old.manifest.obj, new.manifest.obj
        values = (pair for obj in (before, after) for pair in walk(mapping(obj, "spec"), ("spec",)))
        for path in dict.fromkeys(path for path, value in values if is_placeholder(value)):
            was, will_be = dig(before, *path), dig(after, *path)
            is_shown = any(path[: len(other)] == other for other in shown)
            is_another = _refers_to_another_value(str(will_be), old.manifest.bundle, new.manifest.bundle)
            if (was != will_be or _REVISION in str(will_be) or is_another) and not is_shown:
                shapes_nodes = new is not pool or path[1] == "template"
                effect = Effect.MAY_REPLACE if shapes_nodes else Effect.KEEPS
                edits.append(Edit(new, path, was, will_be, effect, "its value is filled in later"))
    return edits


def softened(edit: Edit) -> Edit:
    """A value that Terraform does not know yet may turn out to be the one that is there."""
    values = (edit.before, edit.after)
    is_unknown = deployer_of(edit.resource.manifest.bundle) is TERRAFORM and any(map(_is_not_known, values))
    if edit.effect is Effect.REPLACES and is_unknown and None not in values:
        return edit._replace(effect=Effect.MAY_REPLACE, remark="its value is known only when Terraform runs")
    return edit


def _is_not_known(value: object) -> bool:
    """What stands for a sensitive value differs exactly when that value does."""
    return is_placeholder(value) and not str(value).startswith(f"<<{SENSITIVE}-")


def _with_class(pool: Resource | None, cluster: Cluster | None) -> Iterator[Resource]:
    if pool and cluster:
        yield pool
        yield from filter(None, [cluster.likely_class_of(pool)])


def _bundles(pool: Resource | None, cluster: Cluster | None) -> list[Bundle]:
    return [bundle for part in _with_class(pool, cluster) for bundle in part.manifest.bundle.lineage()]


def _refers_to_another_value(placeholder: str, old: Bundle, new: Bundle) -> bool:
    changed = [name for name, digest in new.references.items() if old.references.get(name, digest) != digest]
    return any(name in placeholder for name in changed) or (bool(changed) and is_computed(placeholder))
