"""One sync of one Application: whether it starts, and how far its waves get."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.kube import KeyPath, dig, spell
from karplint.kube.updates import Method, refused_paths
from karplint.model import Manifest
from karplint.sources.argocd import ignoring, release
from karplint.sources.deployers import argocd_marks as marks
from karplint.sources.deployers.argocd import Application, loss_by_force

_Step = tuple[int, int]
"""The number of a phase, and a wave."""
_CHANGES = (ObjectAction.CREATED, ObjectAction.UPDATED)
_SYNC = marks.PHASES.index("Sync")


@dataclass
class Sync:
    application: Application
    """As it will be."""
    applied: Mapping[Manifest, Manifest | None]
    """Each object in Git, with the one that it meets in the cluster."""
    dropped: list[Manifest]
    """The Application's objects that have left Git."""
    as_running: Callable[[Manifest], Manifest]
    is_refused: Callable[[Manifest], bool]
    """Whether the API server refuses an object, whatever it had before."""
    forbidden: str = ""
    """Why the project lets no sync start."""

    def fates(self) -> list[Fate]:
        if stop := self._stop():
            return [self._without_a_sync(fate, *stop) for fate in self._differences]
        if self.forbidden:
            return [held_back(fate, self.forbidden) for _, fate in self._tasks()]
        tasks = sorted(self._tasks(), key=lambda task: task[0])
        failures = [(step, fate) for step, fate in tasks if fate.reason in (Reason.IMMUTABLE, Reason.SYNC_FAILS)]
        if not failures:
            return [fate for _, fate in tasks]
        # An object that comes from another Application is made anew, if that one prunes it first.
        if not (certain := [(step, fate) for step, fate in failures if not _is_taken_over(fate)]):
            return [replace(fate, is_certain=False) if step > failures[0][0] else fate for step, fate in tasks]
        last, why = certain[0][0], f"the sync fails on {certain[0][1].manifest}"
        return [
            held_back(fate, f"{why}, in an earlier wave") if step > last else _on_retry(fate, why)
            for step, fate in tasks
        ]

    @cached_property
    def _differences(self) -> list[Fate]:
        """What Git asks for. A hook that no sync runs has no part in it."""
        applied = (Fate.of_apply(old, new) for new, old in self.applied.items() if marks.phase_of(new))
        return [*applied, *(self._pruned(old) for old in self.dropped if marks.phase_of(old))]

    def _pruned(self, old: Manifest) -> Fate:
        if why := self.application.why_not_pruned(self.as_running(old)):
            return Fate(ObjectAction.LEFT, old, why=why)
        by_hand = "" if self.application.is_automatic else ", once someone syncs with pruning"
        if "Prune=confirm" in marks.sync_options(self.as_running(old)) | self.application.sync_options:
            by_hand = ", once someone confirms that"
        return Fate(ObjectAction.DELETED, old, why=f"{self.application.manifest} prunes it{by_hand}")

    def _stop(self) -> tuple[str, Reason] | None:
        """Why no automatic sync starts. Whoever syncs by hand is taken to do so."""
        application = self.application
        counted = [one for one in self._differences if not marks.is_a_hook(one.manifest)]
        counted = [one for one in counted if not marks.is_skipped(one.manifest)]
        is_pruning = not application.never_prunes and any(self._is_extraneous(one) for one in counted)
        is_out_of_sync = is_pruning or any(map(self._is_out_of_sync, counted))
        is_edited = any(one.action is not ObjectAction.UNCHANGED for one in self._differences)
        if not is_out_of_sync and (application.is_automatic or not is_edited):
            return f"the change does not make {application.manifest} OutOfSync, so no sync starts", Reason.AS_WRITTEN
        is_empty = not any(one.new for one in counted) and not application.bundle.gaps_in_its_objects
        if is_empty and is_pruning and application.is_automatic and not application.allows_empty:
            return f"{application.manifest} would be empty, and has no allowEmpty", Reason.NOTHING_TO_SYNC
        return None

    def _without_a_sync(self, fate: Fate, why: str, reason: Reason) -> Fate:
        if fate.new and fate.action in _CHANGES:
            return replace(refused(fate, why, reason), once_synced=_later(self._applied(fate, fate.new)))
        if fate.action is not ObjectAction.DELETED:
            return fate
        later = None if reason is Reason.NOTHING_TO_SYNC else _later(fate)
        return replace(fate, action=ObjectAction.LEFT, why=why, reason=reason, once_synced=later)

    def _is_extraneous(self, fate: Fate) -> bool:
        if fate.new or not fate.old or fate.old.kind == "CustomResourceDefinition":
            return False
        running = self.as_running(fate.old)
        return not marks.is_ignored_when_extraneous(running) and not dig(running.obj, "metadata", "ownerReferences")

    def _is_out_of_sync(self, fate: Fate) -> bool:
        if not fate.old or not fate.new:
            return fate.new is not None
        return _is_taken_over(fate) or any(
            not ignoring.covered(self.application.ignored, fate.new, path, surely=True) for path in fate.fields
        )

    def _tasks(self) -> Iterator[tuple[_Step, Fate]]:
        waves = {fate: marks.wave_of(fate.new or self.as_running(fate.manifest)) for fate in self._differences}
        pruning = sorted({waves[fate] for fate in waves if not fate.new and not marks.is_a_hook(fate.manifest)})
        in_reverse, last = dict(zip(pruning, reversed(pruning), strict=True)), max([0, *waves.values()]) + 1
        for fate, wave in waves.items():
            if fate.new:
                yield (marks.PHASES.index(marks.phase_of(fate.new)), wave), self._applied(fate, fate.new)
            elif "PruneLast=true" in self.application.sync_options | marks.sync_options(self.as_running(fate.manifest)):
                yield (_SYNC, last), fate
            else:
                yield (_SYNC, in_reverse.get(wave, wave)), fate

    def _applied(self, fate: Fate, new: Manifest) -> Fate:
        application, old = self.application, fate.old
        reads_running = application.release >= release.READS_OPTIONS_OF_RUNNING_OBJECTS
        running = self.as_running(old) if old and reads_running else new
        options = marks.sync_options(new) | marks.sync_options(running)
        if marks.is_skipped(new):
            return refused(fate, "it has the hook Skip", Reason.AS_WRITTEN)
        if fate.action in _CHANGES and self.is_refused(new):
            return refused(fate, "the API server refuses it; karplint check says why", Reason.SYNC_FAILS)
        method, is_forced = application.method_for(new, running), "Force=true" in options
        is_passed_over = "ApplyOutOfSyncOnly=true" in application.sync_options and not self._is_out_of_sync(fate)
        if is_forced and method is Method.SERVER_SIDE and not is_passed_over:
            return refused(fate, "kubectl refuses Force=true with server-side apply", Reason.SYNC_FAILS)
        if marks.is_a_hook(new) and (policies := marks.delete_policies(new)) != {"HookFailed"}:
            when = ", and is deleted once it has run" if "HookSucceeded" in policies else ""
            why, help = f"it is a hook, which each sync replaces{when}", "remove the annotation that makes it a hook"
            return replace(
                fate, action=ObjectAction.RECREATED if old else ObjectAction.CREATED, why=why if old else "", help=help
            )
        if old is None or is_passed_over:
            return fate
        if loss := loss_by_force(new, running):
            return Fate.of_loss(old, new, loss)
        return self._updated(fate, old, new, method, is_forced)

    def _updated(self, fate: Fate, old: Manifest, new: Manifest, method: Method, is_forced: bool) -> Fate:
        paths = [] if new.origin.is_sketch else refused_paths(old.obj, new.obj, method)
        if "RespectIgnoreDifferences=true" in self.application.sync_options:
            paths = [path for path in paths if not ignoring.covered(self.application.ignored, new, path, surely=True)]
        if paths and method is Method.CLIENT_SIDE and is_forced:
            return made_anew(fate, paths, "it has Force=true")
        is_reconciled = method is Method.CLIENT_SIDE or self.application.release < release.RECONCILES_ONLY_CLIENT_SIDE
        if paths and paths[0][0] == "roleRef" and is_reconciled and method is not Method.REPLACE:
            return made_anew(fate, paths, "Argo CD reconciles bindings")
        return refused_in_place(fate, paths) if paths else fate


def _is_taken_over(fate: Fate) -> bool:
    """Argo CD marks every object but a CRD with its Application."""
    old, new = fate.old, fate.manifest
    return old is not None and old.bundle.owner != new.bundle.owner and new.kind != "CustomResourceDefinition"


def made_anew(fate: Fate, paths: list[KeyPath], because: str) -> Fate:
    why = f"{because}, and {spell(paths[0])} cannot be changed in place"
    return replace(fate, action=ObjectAction.RECREATED, why=why, help=f"keep {spell(paths[0])} as it is")


def refused(fate: Fate, why: str, reason: Reason) -> Fate:
    """An object that is the same in Git stays the same, although it fails the sync."""
    action = ObjectAction.NOT_APPLIED if fate.action in _CHANGES else fate.action
    return replace(fate, action=action, why=why, reason=reason)


def refused_in_place(fate: Fate, paths: list[KeyPath]) -> Fate:
    return replace(refused(fate, f"the API server refuses to change {spell(paths[0])}", Reason.IMMUTABLE), fields=paths)


def _later(fate: Fate) -> Fate:
    return replace(fate, why=f"{fate.why}, as soon as a sync gets to it")


def _on_retry(fate: Fate, why: str) -> Fate:
    """A retry deletes the hooks that have run, and fails before it makes them again."""
    if not fate.new or not marks.is_a_hook(fate.new) or fate.reason is not Reason.AS_WRITTEN:
        return fate
    action = ObjectAction.DELETED if fate.old else ObjectAction.NOT_APPLIED
    return replace(fate, action=action, why=f"{why}, and its retry can leave this hook deleted", is_certain=False)


def held_back(fate: Fate, why: str) -> Fate:
    if fate.action is ObjectAction.LEFT or fate.reason is Reason.IMMUTABLE:
        return fate
    is_changed = fate.old is None or bool(fate.fields)
    action = ObjectAction.NOT_APPLIED if is_changed else ObjectAction.UNCHANGED
    return replace(
        fate, action=action if fate.new else ObjectAction.LEFT, why=why, is_certain=True, once_synced=_later(fate)
    )
