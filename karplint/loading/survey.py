"""Turns what the user asked for into changes that are ready to be checked."""

import os
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from karplint.config import config as configuration
from karplint.config.config import Config
from karplint.config.request import Request
from karplint.errors import KarplintError, did_you_mean
from karplint.inventory import history
from karplint.inventory.change import Change
from karplint.inventory.cluster import Cluster
from karplint.inventory.settings import settings_for
from karplint.inventory.view import Extent, View
from karplint.loading import focusing, terraform_plan
from karplint.loading import scope as scopes
from karplint.loading.focusing import Aim
from karplint.loading.state import State, flag_settings, read, scope_in_work_tree
from karplint.snapshot.listing import git_root, is_within
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.session import Session
from karplint.sources.source_text import Position, SourceText
from karplint.sources.workspace import Workspace


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    current: State
    changes: list[Change]
    base: State | None = None
    left_out: list[Change] = field(default_factory=list)
    """Those of the clusters that --cluster does not name."""

    @property
    def clusters(self) -> list[Cluster]:
        return [change.after for change in self.changes]

    @property
    def workspace(self) -> Workspace:
        return self.current.workspace

    @property
    def config(self) -> Config:
        return self.current.config

    def gaps(self) -> list[Gap]:
        """Those of the work tree, less those that belong only to a cluster that is left out."""
        bundles = dict.fromkeys(bundle for cluster in self.clusters for bundle in cluster.bundles)
        of_files = (gap for gap in self.current.discovery.gaps if self.sees_every_use_of(gap.position.source.path))
        return [*of_files, *(gap for bundle in bundles for gap in bundle.gaps)]

    def sees_every_use_of(self, path: str) -> bool:
        """False for a file that may also go to a cluster which was put off."""
        return self.workspace.focus is None or path in self.workspace.focus.files

    def was_asked_for(self, path: str) -> bool:
        """False for a file that is read only as context."""
        if not self.current.scope.has_context or not os.path.isabs(path):
            return True
        if self.base and not self.base.workspace.shown_as and path in self.base.workspace.sources:
            return not self.base.scope.has_context or self.base.scope.is_given(path)
        return self.current.scope.is_given(self.in_work_tree(path))

    def covers(self, manifest: Manifest) -> bool:
        """Whether any file that goes into the object was asked for."""
        return any(map(self.was_asked_for, manifest.origin.inputs()))

    def covers_gap(self, gap: Gap) -> bool:
        return any(map(self.was_asked_for, [gap.position.source.path, *gap.inputs]))

    def asked_for(self, cluster: Cluster) -> list[Manifest]:
        return list(filter(self.covers, cluster.manifests)) if self.current.scope.has_context else cluster.manifests

    def changes_asked_for(self) -> list[Change]:
        """Less those of the clusters that were read only as context."""
        return [change for change in self.changes if self.asked_for(change.after)]

    def in_work_tree(self, path: str) -> str:
        """The file that one in the copy of a revision stands for."""
        if self.base and self.base.workspace.shown_as and is_within(path, self.base.workspace.root):
            return os.path.join(self.workspace.root, self.base.workspace.relative(path))
        return path


class Effort(Enum):
    """How much of a large repository to read for a few of its files. See focusing.py."""

    OWN_CLUSTERS = auto()
    ALL_OF_KARPENTER = auto()
    EVERYTHING = auto()


def survey(request: Request, session: Session, effort: Effort = Effort.EVERYTHING) -> Survey:
    pipes = session.once("pipes", lambda: scopes.read_pipes((*request.paths, *filter(None, [request.live]))))
    pipes = {path: _as_edited(source, session) for path, source in pipes.items()}
    paths = [path for path in request.paths if path not in pipes]
    piped = [pipes[path] for path in dict.fromkeys(request.paths) if path in pipes]
    config = load_config(request, paths, session)
    base: State | None
    if plan := terraform_plan.among(request, pipes, config, session):
        base, current = terraform_plan.read_states(plan, request, config, session)
    else:
        base, current = _read_states(request, paths, piped, config, session, effort)
    changes = history.changes_between(base.clusters, current.clusters) if base else list(map(Change, current.clusters))
    chosen = [_choose(changes, request.cluster)] if request.cluster else changes
    left_out = [change for change in changes if change is not chosen[0]] if request.cluster else []
    if request.live:
        source = pipes.get(request.live) or current.workspace.source(os.path.abspath(request.live))
        chosen = _with_live(chosen or [Change(Cluster("default"))], _read_live(source))
    in_head = _objects_in_head(current) if request.staged else frozenset()
    return Survey(current, [_completed(change, request, current, in_head) for change in chosen], base, left_out)


def _read_states(
    request: Request, paths: list[str], piped: list[SourceText], config: Config, session: Session, effort: Effort
) -> tuple[State | None, State]:
    """The base, if there is one, and the work tree."""
    scope = scope_in_work_tree(request, paths, config)

    def read_both(aim: Aim | None) -> tuple[State | None, State]:
        current = read(request, scope, config, session, piped, aim=aim)
        if not request.base:
            return None, current
        from karplint.loading.base import read_base

        return read_base(request, request.base, current, session, aim), current

    if effort is Effort.EVERYTHING or piped:
        return read_both(None)
    aim = focusing.first_aim(request, scope, config, session, is_wide=effort is Effort.ALL_OF_KARPENTER)
    base, current = read_both(aim)
    while aim:
        states = [current, *filter(None, [base])]
        wider = focusing.next_aim(aim, states)
        if wider is None or any(focusing.lacks_something(state, wider) for state in states):
            base, current = read_both(wider)
        elif wider == aim:
            return base and _narrowed(base, aim), _narrowed(current, aim)
        aim = wider
    return base, current


def _narrowed(state: State, aim: Aim) -> State:
    """Without the clusters that were read only in part."""
    return replace(state, clusters=focusing.clusters_of(state, aim))


def load_config(request: Request, paths: list[str], session: Session) -> Config:
    paths = list(map(os.path.abspath, paths))
    cwd, root = os.getcwd(), scopes.root_of(paths)
    start = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in paths] or [cwd])
    top = git_root(start) or (cwd if is_within(start, cwd) else start)
    path = request.config or configuration.find(start, top)
    if path is None:
        return Config(top if is_within(root, top) else root)
    return configuration.load(os.path.abspath(path), open_source=Workspace(session, top).source)


def _as_edited(piped: SourceText, session: Session) -> SourceText:
    return (
        SourceText(piped.path, piped.name, given=session.edited[piped.path]) if piped.path in session.edited else piped
    )


def _choose(changes: list[Change], name: str) -> Change:
    by_name = {change.after.name: change for change in changes}
    if name not in by_name:
        raise KarplintError(f"there is no cluster {name!r}{did_you_mean(name, by_name) or '; see `karplint clusters`'}")
    return by_name[name]


def _read_live(source: SourceText) -> Cluster:
    bundle = Bundle.of_file(source)
    if source.error:
        raise KarplintError(f"--live {Position(source, source.error.offset)}: {source.error.message}")
    if not any(type(document.data) is dict and "kind" in document.data for document in source.documents):
        raise KarplintError(f"--live {source.name}: it holds no objects; save the output of `kubectl get -o yaml`")
    return Cluster("live", (bundle,), view=View(Extent.WHOLE))


def _with_live(changes: list[Change], live: Cluster) -> list[Change]:
    candidates = [change for change in changes if history.landmarks(change.after)] or changes[:1]
    if len(candidates) > 1:
        names = ", ".join(change.after.name for change in candidates[:10])
        raise KarplintError(f"--live describes one cluster; say which with --cluster: {names}")
    [target] = candidates
    running = replace(target, after=replace(target.after, running_install=live.install), live=live)
    return [running if change is target else change for change in changes]


def _objects_in_head(current: State) -> frozenset[tuple[str, str]]:
    from karplint.sources.reading import staged

    repository = git_root(current.workspace.root)
    return staged.objects_in_head(repository, current.workspace.session) if repository else frozenset()


def _completed(change: Change, request: Request, current: State, in_head: frozenset[tuple[str, str]]) -> Change:
    """A state that shows no release of its own gets that of the state nearest to it."""
    after, before, live = change.after, change.before, change.live
    if not after.bundles:
        # The cluster is gone, or is only in the live export.
        strongest_first = [flag_settings(request), *current.config.clusters, current.config.defaults]
        unread_files = tuple(gap for gap in current.discovery.gaps if gap.leaves_its_file_unread)
        view = replace(after.view, unread_files=unread_files)
        after = replace(after, settings=settings_for(after.name, strongest_first), view=view)
    before = before and _with_the_release_of(after, before)
    live = live and _with_the_release_of(before or after, live)
    return Change(after, before, live, change.moved_out, in_head)


def _with_the_release_of(nearest: Cluster, cluster: Cluster) -> Cluster:
    if cluster.settings.release or cluster.install:
        return cluster
    return replace(cluster, settings=cluster.settings._replace(release=nearest.evidence))
