"""The objects of a plan."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.change.objects import containers, volumes
from karplint.change.objects.fate import Fate, ObjectAction, Reason, UnreadSource
from karplint.kube import KeyPath, dig, show, spell, string, walk
from karplint.model import Bundle, Manifest
from karplint.planning.edited_lines import EditedLines
from karplint.planning.result import WHOLE_SOURCE, FieldChange, ObjectPlan
from karplint.report.public_lines import is_public_value
from karplint.report.words import counted
from karplint.sources.deployers import deployer_of
from karplint.sources.deployers.argocd import Application
from karplint.sources.deployers.deployer import kubectl

_MOST_FIELDS = 20
_HIDDEN = "(hidden)"
_HOLDERS = (*containers.KINDS, "Application", "ApplicationSet", "PersistentVolumeClaim")


def planned_objects(change: Change, lines: EditedLines) -> Iterator[ObjectPlan]:
    fates = [fate for fate in change.fates.listed if fate.action is not ObjectAction.UNCHANGED]
    listed = [_of_object(fate, change, lines) for fate in fates]
    for planned, size in zip(listed, _lost_data(fates, change), strict=True):
        planned.lost_data = size
    listed += [_of_source(source, change) for source in change.fates.unread]
    order = list(ObjectAction)
    # A chart that is tried with several sets of values can give one Application twice.
    once = {repr(one): one for one in listed}.values()
    yield from sorted(once, key=lambda one: (one.source, order.index(one.action), one.kind, one.namespace, one.name))


def _of_object(fate: Fate, change: Change, lines: EditedLines) -> ObjectPlan:
    manifest = fate.manifest
    # The source that deletes an object answers for it, and not one that takes the object over too late.
    bundle = fate.old.bundle if fate.old and fate.action is ObjectAction.DELETED else manifest.bundle
    fields = [] if fate.action is ObjectAction.DELETED else list(map(spell, fate.fields))
    is_applied = _source(bundle) or manifest.origin.is_generated
    new = "it is new in Git" if is_applied else "it is new in Git, and nothing here shows what applies it"
    why = fate.why or (f"{_some(fields)} changed" if fields else new)
    why += "; that is a race" if fate.is_a_loss and fate.is_shown and not fate.is_certain else ""
    why += "; a sync with CreateNamespace=true may make it anew" if fate.may_return else ""
    why += "; a later sync deletes it" if fate.once_synced and fate.once_synced.is_a_loss else ""
    name = manifest.name or string(manifest.obj, "metadata", "generateName") + "*"
    planned = ObjectPlan(
        change.after.name,
        _application(bundle),
        _source(bundle),
        manifest.kind,
        manifest.namespace,
        name,
        fate.action,
        why,
    )
    planned.fields, planned.help, planned.certain = fields, _help(fate), fate.is_certain and not fate.may_return
    planned.source = planned.source or str(manifest.origin.generated_by or "")
    planned.modelled = manifest.origin.is_sketch
    planned.accepted = fate.is_a_loss and change.accepts(fate)
    planned.parents = _parents(bundle) or [planned.source] * bool(planned.source)
    if fields and fate.old and fate.new:
        planned.diff = [
            FieldChange(spell(path), _shown(fate.old, path), _shown(fate.new, path))
            for path in fate.fields[:_MOST_FIELDS]
        ]
        planned.file, planned.line = lines.place_of(fate.old, fate.new, fate.fields[0])
    return planned


def _shown(manifest: Manifest, path: KeyPath) -> str | None:
    value = dig(manifest.obj, *path)
    if manifest.kind == "Secret" or manifest.origin.is_sensitive:
        return _HIDDEN
    if value is None:
        return None
    scalars = ((at, part) for at, part in walk(value, path) if type(part) not in (dict, list))
    if all(is_public_value(at, part) for at, part in scalars):
        return show(value)
    return (
        f"({counted(len(value), 'item' if type(value) is list else 'field')})"
        if type(value) in (dict, list)
        else _HIDDEN
    )


def _lost_data(fates: list[Fate], change: Change) -> Iterator[str | None]:
    """For each fate. A StatefulSet leaves its claims behind, and those go with their Namespace."""
    keepers = volumes.Keepers(change)
    namespaces = {fate.manifest.name for fate in fates if fate.is_a_loss and fate.manifest.kind == "Namespace"}
    for fate in fates:
        manifest = fate.old or fate.manifest
        holds_data = volumes.holds_data(manifest) or (
            volumes.makes_claims(manifest) and manifest.namespace in namespaces
        )
        yield volumes.size_of(manifest) if fate.is_a_loss and holds_data and not keepers.of(manifest) else None


def _parents(bundle: Bundle) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_source, bundle.lineage()))))


def _help(fate: Fate) -> str:
    if fate.action is ObjectAction.LEFT and not fate.once_synced and fate.reason is not Reason.NOTHING_TO_SYNC:
        what = "it and all that is in it" if fate.manifest.kind in _HOLDERS else "it"
        return f"to remove {what}: {kubectl('delete', fate.manifest)}"
    return f"to keep it: {fate.help}" if fate.is_a_loss and not fate.is_certain and fate.help else ""


def _of_source(source: UnreadSource, change: Change) -> ObjectPlan:
    bundle, removal = source.bundle, source.removal
    verb = "are deleted" if removal and removal.is_a_loss else "stay"
    known = removal is not None and removal.action is not ObjectAction.UNKNOWN
    why = f"all of them {verb} ({removal.why}), and {source.why}" if removal and known else source.why
    is_a_sketch = not bundle.gaps and any(manifest.origin.is_sketch for manifest in bundle.manifests)
    place = change.after.name, _application(bundle), _source(bundle)
    planned = ObjectPlan(*place, WHOLE_SOURCE, bundle.namespace, WHOLE_SOURCE, ObjectAction.UNKNOWN, why)
    planned.modelled, planned.parents = is_a_sketch, _parents(bundle)
    return planned


def _application(bundle: Bundle) -> str | None:
    return application.manifest.name if (application := Application.of(bundle)) else None


def _source(bundle: Bundle) -> str:
    return bundle.label if deployer_of(bundle).name else ""


def _some(fields: list[str], most: int = 4) -> str:
    return ", ".join(fields[:most]) + (f" and {len(fields) - most} more" if len(fields) > most else "")
