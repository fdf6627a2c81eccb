"""What follows for an Application's objects from the fate of the Application itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.change.objects.pairs import Pair, key_of
from karplint.change.objects.sync import Sync, held_back
from karplint.change.objects.unread import has_lost_its_path, out_of_sight
from karplint.change.states import States
from karplint.clusters import Cluster, tracking
from karplint.model import ARGOCD_FINALIZER, Bundle, Manifest, Reach, SourceKind
from karplint.sources.argocd import registration, release
from karplint.sources.argocd.project import Project
from karplint.sources.deployers import argocd_marks as marks
from karplint.sources.deployers.argocd import Application


class Management:
    """The cluster that holds an Application, and so runs its Argo CD."""

    def __init__(self, states: States) -> None:
        self._states = states

    @cached_property
    def release(self) -> release.Version:
        return release.release_in(self._states.before.bundles if self._states.before else ())

    def projects_of(self, application: Application) -> list[Project | None]:
        """In the base, and after the change."""
        found = []
        for state in (self._states.before or Cluster(""), self._states.after):
            copies = [one for one in state.of_kind("AppProject") if one.name == application.project]
            found.append(Project(copies[0]) if len(copies) == 1 else None)
        return found

    def forgets(self, destination: str) -> bool:
        """Whether the change deletes the Secret of a cluster."""
        states = self._states
        earlier, later = (
            self._secrets_for(destination, state) for state in (states.before or Cluster(""), states.after)
        )
        is_read = not any(states.may_have_lost_sight_of(one, one.name) for one in earlier)
        return bool(earlier) and not later and is_read and not any(map(states.pruning.why_kept, earlier))

    @staticmethod
    def _secrets_for(destination: str, state: Cluster) -> list[Manifest]:
        secrets = filter(registration.is_a_cluster_secret, state.of_kind("Secret", "SealedSecret", "ExternalSecret"))
        known = ((one, registration.registration_in(one)) for one in secrets)
        remote = ((one, cluster) for one, cluster in known if not cluster.is_local)
        return [
            one
            for one, cluster in remote
            if destination in (cluster.name, registration.plain_destination(cluster.server))
        ]


@dataclass
class ApplicationChange:
    pair: Pair
    declared: Fate
    """That of the Application's own manifest."""
    management: Management
    in_the_cluster: Callable[[Manifest], Manifest | None]
    """For an object that is new to the Application: the one that another source has put there."""

    def fates(self) -> list[Fate]:
        declared, pair = self.declared, self.pair
        if removal := self.removal:
            leaving = [self._with_its_application(old, removal) for old in self._earlier]
            return (
                [*leaving, *self._synced(pair.new.bundle, [])] if pair.new else self._with_a_last_sync(leaving, removal)
            )
        if declared.action is not ObjectAction.NOT_APPLIED:
            return self._synced(pair.new.bundle, self._earlier) if pair.new else self._as_it_stays(declared.manifest)
        if declared.old and not (declared.once_synced and pair.new):
            return self._as_it_stays(declared.old)
        wanted = self._synced(pair.new.bundle, self._earlier) if pair.new else []
        return [held_back(fate, f"the change to {declared.manifest} is not applied") for fate in wanted]

    @cached_property
    def removal(self) -> Fate | None:
        """What happens to an object without marks, if the Application lets go of all its objects."""
        declared, earlier = self.declared, self._application(self.pair.old.bundle) if self.pair.old else None
        if earlier is None:
            return None
        name, eventual = earlier.manifest, declared.eventual
        was_guessed = declared.culprit and declared.culprit.new and earlier.bundle.is_in_doubt(Reach.CHOICE)
        if (declared.action is ObjectAction.UNKNOWN or was_guessed) and not self.pair.new:
            return Fate(ObjectAction.UNKNOWN, name, why=f"the fate of {name} is not known")
        if not eventual.is_a_loss:
            has_moved = not self.pair.new and declared.new and _cluster_of(declared.new) != _cluster_of(name)
            why = f"{name} goes to another cluster, and Argo CD prunes only in the current one"
            return Fate(ObjectAction.LEFT, name, why=why) if has_moved else None
        if earlier._replace(manifest=declared.old or name).leaves_its_objects:
            why = f"{name} has no {ARGOCD_FINALIZER}, so its objects outlive it"
            return Fate(ObjectAction.LEFT, name, why=why, reason=Reason.NO_FINALIZER, culprit=eventual)
        if self.management.forgets(earlier.bundle.destination):
            return Fate(
                ObjectAction.LEFT, name, why=f"Argo CD no longer knows the cluster of {name}, and deletes nothing"
            )
        help = f"first take {ARGOCD_FINALIZER} off {name}, and let that sync"
        deleted = Fate(ObjectAction.DELETED, name, None, f"it goes with {name}", help, Reason.APPLICATION_DELETED)
        return replace(deleted, is_certain=eventual.is_certain, culprit=eventual)

    def _with_its_application(self, old: Manifest, removal: Fate) -> Fate:
        fate = replace(removal, old=old)
        if removal.action is not ObjectAction.DELETED:
            return fate
        if why := self._application(old.bundle).why_outlived(self.pair.states.as_running(old)):
            return Fate(ObjectAction.LEFT, old, why=why)
        is_late = self.declared.once_synced is not None
        return (
            Fate(ObjectAction.LEFT, old, why=f"{removal.old} stays, as {self.declared.why}", once_synced=fate)
            if is_late
            else fate
        )

    def _with_a_last_sync(self, leaving: list[Fate], removal: Fate) -> list[Fate]:
        """Nothing orders a parent before its child, which may sync its edited folder before it is deleted."""
        old, difference = self.pair.old, self.pair.states.difference
        if not removal.culprit or not old or not difference or not difference.has_other_files_for(old):
            return leaving
        if not self._application(old.bundle).is_automatic:
            return leaving
        synced, delivered = self._as_it_stays(removal.manifest), self.pair.states.after.by_identity
        last = {fate.old: fate for fate in synced}
        help = f"edit the files of {removal.manifest} in a change of their own"
        added = (fate.new for fate in synced if fate.new and not fate.old and fate.new.identity not in delivered)
        why = f"{removal.manifest} goes in the same change"
        raced = [Fate(ObjectAction.NOT_APPLIED, None, new, why, is_certain=False) for new in added]
        for fate in leaving:
            first = last.get(fate.old)
            if first and not fate.is_a_loss and first.is_a_loss:
                why = f"{removal.manifest} may sync once more before it goes, and then {first.why}"
                fate = replace(first, why=why, help=help, is_certain=False)
            elif first and not fate.is_a_loss and first.action is ObjectAction.UPDATED:
                fate = replace(fate, is_certain=False)
            raced.append(fate)
        return raced

    def _as_it_stays(self, declarer: Manifest) -> list[Fate]:
        """For an Application that Git no longer describes, and that goes on syncing its folder."""
        from karplint.sources.argocd.application import rendered_in

        difference = self.pair.states.difference
        assert self.pair.old
        if difference is None:
            return [Fate(ObjectAction.UNKNOWN, old, why=f"{declarer} stays in the cluster") for old in self._earlier]
        top = Bundle(SourceKind.FILE, "", difference.later_path(self.pair.old.bundle.top_home))
        fates = self._synced(
            rendered_in(difference.after.workspace, declarer, self.pair.old.bundle, top), self._earlier
        )
        if self.declared.action is not ObjectAction.LEFT:
            return fates
        # What keeps the Application was set on purpose, or has a finding of its own.
        return [
            replace(one, reason=Reason.AS_WRITTEN) if one.reason is Reason.NOTHING_TO_SYNC else one for one in fates
        ]

    def _synced(self, bundle: Bundle, earlier: list[Manifest]) -> list[Fate]:
        application, states = self._application(bundle), self.pair.states
        if self.pair.old and has_lost_its_path(self.pair.old.bundle, bundle):
            why = f"the path of {application.manifest} does not exist, so it does not sync"
            return [Fate(ObjectAction.LEFT, old, why=why, reason=Reason.NOTHING_TO_SYNC) for old in earlier]
        own = {key_of(old): old for old in earlier}
        latest = {key_of(new): new for new in self._written(bundle.manifests)}
        applied = {new: own.pop(key, None) or self.in_the_cluster(new) for key, new in latest.items()}
        unseen = {
            old: None for old in own.values() if bundle.lacks_objects or states.may_have_lost_sight_of(old, old.name)
        }
        dropped = [*(old for old in own.values() if old not in unseen), *self._left_over(application)]
        sync = Sync(application, applied, dropped, states.as_running, states.is_refused, self._forbidden(application))
        return [
            *sync.fates(),
            *(out_of_sight(old, self.pair) for old in unseen),
        ]

    def _left_over(self, application: Application) -> list[Manifest]:
        """The running objects that left Git earlier, if the change turns pruning on."""
        states, old = self.pair.states, self.pair.old
        if not states.live or not states.before or not old or application.never_prunes:
            return []
        if not self._application(old.bundle).never_prunes or application.bundle.gaps_in_its_objects:
            return []
        tracked = (one for one in states.live.manifests if tracking.application_of(one) == application.manifest.name)
        in_git = {(one.kind, one.name) for state in (states.before, states.after) for one in state.manifests}
        return [Manifest(one.obj, one.origin, old.bundle) for one in tracked if (one.kind, one.name) not in in_git]

    def _forbidden(self, application: Application) -> str:
        """The base is taken to run, so what its project seems to forbid too is allowed in a way that is not in Git."""
        earlier_project, project = self.management.projects_of(application)
        if project is None:
            return ""
        found = self._forbidden_by(project, application)
        if found and self.pair.old and earlier_project:
            was = self._application(self.pair.old.bundle)
            known = self._forbidden_by(earlier_project, was) if was.project == application.project else []
            found = [what for what in found if what not in known]
        return f"{project.manifest} forbids {found[0]}, so {application.manifest} does not sync" if found else ""

    def _forbidden_by(self, project: Project, application: Application) -> list[str]:
        scope_of = self.pair.states.after.scope_of
        objects = (one for one in self._written(application.objects) if marks.phase_of(one))
        of_objects = (project.ban_on(one, scope_of(one.group, one.kind), application.manifest) for one in objects)
        return [ban.what for ban in (*project.bans_on_application(application.manifest), *of_objects) if ban]

    def _application(self, bundle: Bundle) -> Application:
        assert bundle.declared_by
        return Application(bundle.declared_by, bundle, self.management.release)

    @property
    def _earlier(self) -> list[Manifest]:
        return self._written(self.pair.earlier_objects)

    @staticmethod
    def _written(manifests: list[Manifest]) -> list[Manifest]:
        return [one for one in manifests if not one.origin.generated_by]


def _cluster_of(application: Manifest) -> str:
    name = registration.destination_of(application.obj)
    return "" if name in registration.IN_CLUSTER else name
