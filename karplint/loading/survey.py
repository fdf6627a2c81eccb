"""Turns what the user asked for into changes that are ready to be checked."""

import os
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from karplint.change import history
from karplint.change.change import Change
from karplint.change.difference import Difference
from karplint.clusters import Cluster, Extent, Surroundings, View, settings_for
from karplint.files.snapshot import Snapshot
from karplint.loading import snapshots, terraform_plan
from karplint.loading.base import read_base
from karplint.loading.config import config as configuration
from karplint.loading.config.config import DEFAULT_BASELINE, Config
from karplint.loading.config.named_paths import MayName, anywhere
from karplint.loading.config.request import Request
from karplint.loading.coverage import common_folder, top_for_config
from karplint.loading.pipes import read_pipes
from karplint.loading.state import State, flag_settings, read
from karplint.model import Bundle, Cause, Doubt, Manifest, Position, Relevance, SourceText
from karplint.sources import subject
from karplint.sources.index.entry import Entry
from karplint.sources.session import Session
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError, did_you_mean, git_root, is_within

_PIN_IT = "the stated release is used for its pools; to have the chart's values checked too, write its version out"


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    current: State
    changes: list[Change]
    base: State | None = None
    left_out: list[Change] = field(default_factory=list)
    """The changes of the clusters that --cluster does not name."""
    staged_files: Container[str] | None = None
    """Set if only the clusters that these files go to are checked."""
    difference: Difference | None = None
    left_lying: Sequence[str] = ()
    """The files and folders that the change stops installing. They belong to no cluster."""

    @property
    def clusters(self) -> list[Cluster]:
        return [change.after for change in self.changes]

    @property
    def workspace(self) -> Workspace:
        return self.current.workspace

    @property
    def config(self) -> Config:
        return self.current.config

    def narrowed_to(self, changes: Iterable[Change]) -> "Survey":
        return replace(self, changes=list(changes))

    def gaps(self) -> list[Doubt]:
        """What was not read, without the gaps of the clusters that are left out."""
        return [*self.gaps_of_files(), *self.gaps_of(self.clusters)]

    def gaps_of_files(self) -> list[Doubt]:
        gaps = (gap for gap in self.current.index.gaps if self.sees_every_use_of(gap.position.source.path))
        return [self._weighed(gap, all_pods_count=False) for gap in gaps]

    def gaps_of(self, clusters: list[Cluster]) -> list[Doubt]:
        gaps = []
        for bundle, cluster in {bundle: one for one in clusters for bundle in one.bundles}.items():
            for gap in bundle.gaps:
                is_stated = gap.cause is Cause.UNKNOWN_CHART_VERSION and cluster.settings.release
                # Where the other nodes are known, a workload is checked even if it selects no pool.
                all_pods_count = gap.is_unparsable and cluster.has_pools and cluster.other_nodes is not None
                gaps.append(self._weighed(gap._replace(help=_PIN_IT) if is_stated else gap, all_pods_count))
        return gaps

    def _weighed(self, gap: Doubt, all_pods_count: bool) -> Doubt:
        matters = gap.is_aside and (all_pods_count or self._breaks_what_mattered(gap))
        return gap._replace(relevance=Relevance.MATTERS) if matters else gap

    def _breaks_what_mattered(self, gap: Doubt) -> bool:
        """The base shows what a file held before the change damaged it."""
        is_damaged = gap.is_unparsable or (
            gap.rule_id == Cause.SYNTAX.rule_id and gap.position.source.error is not None
        )
        difference, path = self.difference, gap.position.source.path
        if not is_damaged or not difference or self.workspace.role_of(path).reaches_no_cluster:
            return False
        for file in difference.among([path]):
            earlier = difference.before.workspace.source(file.earlier_path)
            was_broken = any(one.position.source is earlier for one in difference.before.index.gaps)
            mattered = bool(subject.concern_of(earlier.text) or difference.accounts_reading(file))
            return (mattered or subject.mentions_pools(earlier.text)) and not was_broken
        return False

    def sees_every_use_of(self, path: str) -> bool:
        """False for a file that may also go to a cluster which the commit does not touch."""
        return self.staged_files is None or self.workspace.snapshot.real(path) in self.staged_files

    def load(self) -> "Survey":
        """Loads the objects of its clusters, all at once. Otherwise they are loaded one by one, as they are needed."""
        states = (state for change in self.changes for state in (change.after, change.before) if state)
        rendered = [entry for state in states for entry in state.entries if not entry.is_a_file and not entry.loaded]
        self.workspace.session.in_parallel(lambda entry: entry.bundle, rendered)
        return self

    def was_asked_for(self, path: str) -> bool:
        """False for a file that is read only as context."""
        if not self.current.coverage.has_context or not os.path.isabs(path):
            return True
        is_a_copy = self.base and self.base.workspace.snapshot is self.workspace.session.work_tree
        if self.base and is_a_copy and path in self.base.workspace.sources:
            return not self.base.coverage.has_context or self.base.coverage.is_given(path)
        return self.current.coverage.is_given(path)

    def covers(self, manifest: Manifest) -> bool:
        """Whether any file that goes into the object was asked for."""
        return any(map(self.was_asked_for, manifest.origin.inputs()))

    def covers_gap(self, gap: Doubt) -> bool:
        return any(map(self.was_asked_for, [gap.position.source.path, *gap.inputs]))

    def asked_for(self, cluster: Cluster) -> list[Manifest]:
        return list(filter(self.covers, cluster.manifests)) if self.current.coverage.has_context else cluster.manifests

    def changes_asked_for(self) -> list[Change]:
        """Less those of the clusters that were read only as context."""
        return [change for change in self.changes if self.asked_for(change.after)]


def survey(request: Request, session: Session, config: Config | None = None) -> Survey:
    """`config` stands in place of the configuration that the request leads to."""
    pipes = {path: _as_edited(source, session) for path, source in _pipes(request, session).items()}
    paths = [os.path.abspath(path) for path in request.paths if path not in pipes]
    piped = [pipes[path] for path in dict.fromkeys(request.paths) if path in pipes]
    snapshot = snapshots.current(request, paths, session)
    if missing := [path for path in request.paths if path not in pipes and not snapshot.exists(os.path.abspath(path))]:
        raise KarplintError(f"{missing[0]} does not exist")
    config = config or load_config(request, paths, snapshot, session)
    base, difference, lying = None, None, set()
    outside_any_state = Workspace(session, snapshot, config.folder, options=request.render)
    if plan := terraform_plan.among(request, pipes, outside_any_state):
        base, current = terraform_plan.read_states(plan, request, config, outside_any_state)
        difference = Difference(base.side(config.folder), current.side(config.folder))
    else:
        current = read(request, paths, config, snapshot, session, piped)
    if request.base:
        base, difference = read_base(request, request.base, current, session)
        lying = difference.left_lying()
        current = current.without(lying | difference.only_guessed_on(difference.after))
        base = base.without(difference.only_guessed_on(difference.before))
    clusters = current.clusters
    changes = history.changes_between(base.clusters, clusters, difference) if base else list(map(Change, clusters))
    chosen = [_choose(changes, request.cluster)] if request.cluster else changes
    left_out = [change for change in changes if change is not chosen[0]] if request.cluster else []
    if request.live:
        export = os.path.abspath(request.live)
        source = pipes.get(request.live) or current.workspace.for_own_file(export).source(export)
        chosen = _with_live(chosen or [Change(Cluster("default"))], _read_live(source))
    completed = [_completed(change, request, current) for change in chosen]
    if base:
        from karplint.change.objects.rollout import Rollout

        rollout = Rollout([*completed, *left_out])
        completed = [replace(change, rollout=rollout) for change in completed]
    return Survey(
        current, completed, base, left_out, None, difference, sorted(one.home for one in lying if not one.parent)
    )


def with_piped_pods_as_live(request: Request, session: Session) -> Request:
    """Pods that `kubectl get` pipes in are running, or waiting to. They are nothing that would be applied."""
    piped = _pipes(request, session).get("-") if "-" in request.paths else None
    manifests = Bundle.of_file(piped).manifests if piped and not request.live else []
    kinds = {one.kind for one in manifests if one.kind != "Pod" or "status" in one.obj}
    if "Pod" not in kinds or "NodePool" in kinds:
        return request
    return replace(request, live="-", paths=tuple(path for path in request.paths if path != "-") or (".",))


def _pipes(request: Request, session: Session) -> dict[str, SourceText]:
    return session.once("pipes", lambda: read_pipes((*request.paths, *filter(None, [request.live]))))


def load_config(request: Request, paths: list[str], snapshot: Snapshot, session: Session) -> Config:
    start = common_folder(paths)
    top = top_for_config(start)
    workspace = Workspace(session, snapshot, top)
    # A configuration that Git does not track counts for what is staged too.
    found = configuration.find(start, top, snapshot) or configuration.find(start, top, session.work_tree)
    path = os.path.abspath(request.config) if request.config else found
    folder = os.path.dirname(path) if path else top
    if not snapshot.contains(folder):
        session.own_inputs.add(os.path.join(folder, DEFAULT_BASELINE))
    snapshot.borrow(os.path.join(folder, DEFAULT_BASELINE))
    if path is None:
        return Config(top)
    is_in_a_repository = any(is_within(path, one) for one in (top, *filter(None, map(git_root, paths))))
    if not request.config:
        snapshot.allow(folder)
    snapshot.borrow(path)
    return configuration.load(path, workspace, _named_by_flags(request) if is_in_a_repository else anywhere)


def _named_by_flags(request: Request) -> MayName:
    flags = {
        "rules": request.rule_folders,
        "baseline": [request.baseline] if request.baseline else [],
        "crds": request.crds,
        "var-files": request.variable_files,
    }
    return lambda key, path: path in map(os.path.abspath, flags.get(key, ()))


def _as_edited(piped: SourceText, session: Session) -> SourceText:
    return (
        SourceText(piped.path, piped.name, given=session.edited[piped.path]) if piped.path in session.edited else piped
    )


def _choose(changes: list[Change], name: str) -> Change:
    by_name = {other: change for change in changes for other in change.after.all_names}
    by_name |= {change.after.name: change for change in changes}
    if name not in by_name:
        raise KarplintError(f"there is no cluster {name!r}{did_you_mean(name, by_name) or '; see `karplint clusters`'}")
    return by_name[name]


def _read_live(source: SourceText) -> Cluster:
    bundle = Bundle.of_file(source)
    if source.error:
        raise KarplintError(f"--live {Position(source, source.error.offset)}: {source.error.message}")
    if not any(type(document.data) is dict and "kind" in document.data for document in source.documents):
        raise KarplintError(f"--live {source.name}: it holds no objects; save the output of `kubectl get -o yaml`")
    return Cluster("live", (Entry.of(bundle),), view=View(Extent.WHOLE))


def _with_live(changes: list[Change], live: Cluster) -> list[Change]:
    candidates = [change for change in changes if history.landmarks(change.after)] or changes[:1]
    if len(candidates) > 1:
        names = ", ".join(change.after.name for change in candidates[:10])
        raise KarplintError(f"--live describes one cluster; say which with --cluster: {names}")
    [target] = candidates
    running = replace(target, after=replace(target.after, running=live), live=live)
    return [running if change is target else change for change in changes]


def _completed(change: Change, request: Request, current: State) -> Change:
    after, before, live = change.after, change.before, change.live
    if not after.entries:
        # The cluster is gone, or is only in the live export.
        strongest_first = [
            flag_settings(request, current.workspace.session),
            *current.config.clusters,
            current.config.defaults,
        ]
        unread_files = tuple(gap for gap in current.index.gaps if gap.leaves_its_file_unread)
        view = replace(after.view, surroundings=Surroundings(unread_files))
        after = replace(after, settings=settings_for(after.name, strongest_first), view=view)
    before = before and replace(before, nearest=after)
    live = live and replace(live, nearest=before or after, settings=after.settings.of_the_market)
    return replace(change, after=after, before=before, live=live)
