"""One state of a repository, read into clusters: the work tree, or the base of a change."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from karplint.change.changed_files import Side
from karplint.clusters import Cluster, ClusterSettings, Evidence, grouping, settings_for
from karplint.clusters.saved_files import SavedCrds
from karplint.files.snapshot import Snapshot
from karplint.karpenter.providers import parse_release
from karplint.loading.config import config as configuration
from karplint.loading.config.config import Config
from karplint.loading.config.request import Request
from karplint.loading.coverage import Breadth, Coverage, coverage_of
from karplint.model import Doubt, SourceText
from karplint.sources.index.discovery import Index, discover
from karplint.sources.index.entry import Entry
from karplint.sources.render.tools import is_chart
from karplint.sources.session import Session
from karplint.sources.workspace import GivenVariables, Workspace
from karplint.system import KarplintError, git_root, is_within


@dataclass(frozen=True, eq=False, repr=False)
class State:
    config: Config
    coverage: Coverage
    workspace: Workspace
    index: Index
    clusters: list[Cluster]
    settings: Sequence[ClusterSettings] = ()
    """Strongest first."""
    is_input: Callable[[str], bool] = lambda _path: True
    """False for the base, the live export and rule folders, if they lie among the files."""

    def side(self, top: str) -> Side:
        return Side(
            self.workspace, self.index, top, self.is_input, self.config.excludes_path, self.config.is_karplints_own
        )

    def without(self, entries: Collection[Entry]) -> "State":
        if not entries:
            return self
        index = replace(self.index, entries=[entry for entry in self.index.entries if entry not in entries])
        return replace(self, index=index).with_new_clusters()

    def with_new_clusters(self) -> "State":
        """For when its entries have changed."""
        return replace(self, clusters=_clusters(self.index, self.workspace, self.config, self.settings))

    def gaps(self) -> list[Doubt]:
        return [*self.index.gaps, *(gap for entry in self.index.entries for gap in entry.bundle.gaps)]


def flag_settings(request: Request, session: Session) -> ClusterSettings:
    given = request.karpenter_version
    release = Evidence(parse_release(given), "--karpenter-version", is_from_the_flag=True) if given else None
    kubernetes = request.kubernetes_version and configuration.parse_kubernetes(request.kubernetes_version)
    crds = session.once(("crds", request.crds), lambda: _named_crds(request.crds, session)) if request.crds else None
    return ClusterSettings(release=release, kubernetes=kubernetes or None, crds=crds)


def _named_crds(names: Sequence[str], session: Session) -> SavedCrds:
    """The CRDs of --crds. The base gets the same ones, so they are always read from the work tree."""
    paths = {name: os.path.abspath(name) for name in names}
    return configuration.saved_crds(paths, Workspace(session, session.work_tree, os.getcwd()))


def read(
    request: Request,
    paths: list[str],
    config: Config,
    snapshot: Snapshot,
    session: Session,
    piped: Sequence[SourceText] = (),
    earlier_root: str = "",
    later_root: str = "",
) -> State:
    """`earlier_root` is given for the base of a change, and `later_root` too if that base is a folder."""
    reach = (
        Breadth.NOTHING if request.isolated else Breadth.EVERYTHING if request.whole_repository else Breadth.REPOSITORY
    )
    other_inputs = [request.live] if earlier_root else [request.live, request.base]
    is_input = _input_test(request, paths, config, other_inputs)
    coverage = coverage_of(
        paths, snapshot, lambda path: config.excludes_path(path) or not is_input(path), reach, earlier_root
    )
    if config.file and not earlier_root and not git_root(coverage.root) and is_within(coverage.root, config.folder):
        snapshot.allow(config.folder)
        coverage.root = config.folder
    session.cache.keep_out_of(git_root(coverage.root) or coverage.root)
    # The flags are about the state after, so an earlier state keeps the versions that it shows itself.
    flags, configured = flag_settings(request, session), [*config.clusters, config.defaults]
    strongest_first = [*configured, flags._replace(release=None)] if earlier_root else [flags, *configured]
    kubernetes = settings_for("", strongest_first).kubernetes
    options = request.render._replace(kubernetes_version=f"1.{kubernetes}.0" if kubernetes else "")
    workspace = Workspace(
        session, snapshot, coverage.root, coverage.folders, coverage.files, coverage.code_files, options
    )
    workspace.later_root = later_root
    workspace.conventions, workspace.named_folders = config.conventions, coverage.given_folders
    workspace.clusters = [one.registration() for one in config.clusters if one.deployer in ("", "argocd")]
    workspace.variables = [
        GivenVariables(request.variable_files, request.variables),
        *(one.variables for one in config.clusters),
    ]
    named_charts = [folder for folder in coverage.given_folders if options.has_values and is_chart(folder, workspace)]
    if options.has_values and not named_charts and not earlier_root:
        raise KarplintError("--values and --set need a chart's folder among the paths")
    index = discover(workspace, named_charts, piped)
    clusters = _clusters(index, workspace, config, strongest_first)
    return State(config, coverage, workspace, index, clusters, strongest_first, is_input)


def _clusters(index: Index, workspace: Workspace, config: Config, settings: Sequence[ClusterSettings]) -> list[Cluster]:
    return grouping.clusters_in(index, workspace, config.clusters, lambda group: settings_for(group.name, settings))


def _input_test(
    request: Request, paths: list[str], config: Config, other_inputs: list[str | None]
) -> Callable[[str], bool]:
    """karplint's own inputs are not checked, unless the paths ask for them."""
    own = [*config.rule_folders, *config.data_files, *request.rule_folders, *request.crds, *filter(None, other_inputs)]
    not_input = [path for path in map(os.path.abspath, own) if not any(is_within(given, path) for given in paths)]
    prefixes = tuple(os.path.join(path, "") for path in not_input)
    return lambda path: not (path + os.sep).startswith(prefixes)
