"""What keeps a comparison of two rendered states from telling the truth about a pool."""

from collections.abc import Iterator

from karplint.inventory.change import Change
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.kube.objects import dig, is_placeholder, mapping, walk
from karplint.plan.edits import Edit
from karplint.plan.effect import Effect
from karplint.sources.manifest import SourceKind

_REVISION = "${ARGOCD_APP_REVISION"


def about(pool: Resource, change: Change) -> str:
    """Why nothing can be said of a pool. Empty if something can."""
    old_pool = change.before.counterpart(pool) if change.before else None
    parts = [*_with_class(pool, change.after), *_with_class(old_pool, change.before)]
    for part in parts:
        for bundle in part.manifest.bundle.lineage():
            if gap := next((gap for gap in bundle.gaps if gap.is_partial), None):
                return gap.message
    if old_pool:
        old, new = _unseen_inputs(old_pool, change.before), _unseen_inputs(pool, change.after)
        if changed := sorted(what for what, _ in old ^ new):
            return f"{changed[0]} differs from the base, and karplint does not read what lies behind it"
    return ""


def edited_placeholders(pool: Resource, change: Change, found: list[Edit]) -> list[Edit]:
    """The placeholders that stand for another value than before, where no edit shows that."""
    edits = []
    for new in _with_class(pool, change.after):
        old = change.before.counterpart(new) if change.before else None
        if old is None:
            continue
        shown = [edit.path for edit in found if edit.resource is new]
        before, after = old.manifest.obj, new.manifest.obj
        values = (pair for obj in (before, after) for pair in walk(mapping(obj, "spec"), ("spec",)))
        for path in dict.fromkeys(path for path, value in values if is_placeholder(value)):
            was, will_be = dig(before, *path), dig(after, *path)
            is_shown = any(path[: len(other)] == other for other in shown)
            if (was != will_be or _REVISION in str(will_be)) and not is_shown:
                shapes_nodes = new is not pool or path[1] == "template"
                effect = Effect.MAY_REPLACE if shapes_nodes else Effect.KEEPS
                edits.append(Edit(new, path, was, will_be, effect, "its value is filled in later"))
    return edits


def softened(edit: Edit) -> Edit:
    """A value that Terraform does not know yet may turn out to be the one that is there."""
    values = (edit.before, edit.after)
    is_unknown = edit.resource.manifest.bundle.kind is SourceKind.TERRAFORM and any(map(is_placeholder, values))
    if edit.effect is Effect.REPLACES and is_unknown and None not in values:
        return edit._replace(effect=Effect.MAY_REPLACE, remark="its value is known only when Terraform runs")
    return edit


def _with_class(pool: Resource | None, cluster: Cluster | None) -> Iterator[Resource]:
    if pool and cluster:
        yield pool
        yield from filter(None, [cluster.class_of(pool)])


def _unseen_inputs(pool: Resource, cluster: Cluster | None) -> set[tuple[str, str]]:
    bundles = [bundle for part in _with_class(pool, cluster) for bundle in part.manifest.bundle.lineage()]
    return {pair for bundle in bundles for pair in bundle.unseen_inputs.items()}
