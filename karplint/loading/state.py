"""One state of a repository, read into clusters: the work tree, or the base of a change."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from karplint.config import config as configuration
from karplint.config.config import Config
from karplint.config.request import Request
from karplint.errors import KarplintError
from karplint.index.discovery import Discovery, discover
from karplint.inventory import grouping
from karplint.inventory.cluster import Cluster
from karplint.inventory.group import Group
from karplint.inventory.resource import Evidence
from karplint.inventory.settings import ClusterSettings, settings_for
from karplint.inventory.view import Extent
from karplint.karpenter.releases import parse_release
from karplint.loading import scope as scopes
from karplint.loading.focusing import Aim, focus_of
from karplint.loading.scope import Reach, Scope
from karplint.snapshot.listing import git_root, is_within
from karplint.sources.gaps import Gap
from karplint.sources.render.tools import is_chart
from karplint.sources.session import Session
from karplint.sources.source_text import SourceText
from karplint.sources.workspace import Workspace


@dataclass(frozen=True, eq=False, repr=False)
class State:
    config: Config
    scope: Scope
    workspace: Workspace
    discovery: Discovery
    clusters: list[Cluster]

    def gaps(self) -> list[Gap]:
        return [*self.discovery.gaps, *(gap for bundle in self.discovery.bundles for gap in bundle.gaps)]


def flag_settings(request: Request) -> ClusterSettings:
    given = request.karpenter_version
    release = Evidence(parse_release(given), "--karpenter-version", is_from_the_flag=True) if given else None
    kubernetes = request.kubernetes_version and configuration.parse_kubernetes(request.kubernetes_version)
    return ClusterSettings(release=release, kubernetes=kubernetes or None)


def scope_in_work_tree(request: Request, paths: list[str], config: Config) -> Scope:
    not_input = [*filter(None, (request.live, request.base))]
    scope = scopes.scope_of(paths, _exclusion(request, paths, config, not_input), _reach(request))
    if request.staged:
        scopes.leave_out_untracked(scope)
    if config.file and not git_root(scope.root) and is_within(scope.root, config.folder):
        scope.root = config.folder
    if request.render.has_values and not any(map(is_chart, scope.given_folders)):
        raise KarplintError("--values and --set need a chart's folder among the paths")
    return scope


def read_copy(
    request: Request,
    paths: list[str],
    config: Config,
    session: Session,
    root: str,
    shown_as: str,
    aim: Aim | None = None,
) -> State:
    """An earlier state, in a folder of its own. Its files are shown as if they were below `shown_as`, if given."""
    flags = flag_settings(request)
    excluded = _exclusion(request, paths, config, [*filter(None, [request.live])])
    scope = scopes.scope_of(paths, excluded, _reach(request), root)
    state = read(request, scope, config, session, (), shown_as, aim)
    # --karpenter-version is about the state after, so an earlier state keeps the release of its own install.
    unpinned = [flags._replace(release=None), *config.clusters, config.defaults]
    clusters = [
        replace(cluster, settings=settings_for(cluster.name, unpinned)) if cluster.install else cluster
        for cluster in state.clusters
    ]
    return replace(state, clusters=clusters)


def _reach(request: Request) -> Reach:
    if request.isolated:
        return Reach.NOTHING
    return Reach.EVERYTHING if request.whole_repository else Reach.REPOSITORY


def _exclusion(request: Request, paths: list[str], config: Config, other_inputs: list[str]) -> Callable[[str], bool]:
    """Whether a file is left out. karplint's own inputs are, unless the paths ask for them."""
    own = map(
        os.path.abspath, [*config.rule_folders, *config.saved_instance_types, *request.rule_folders, *other_inputs]
    )
    not_input = [path for path in own if not any(is_within(os.path.abspath(given), path) for given in paths)]
    prefixes = tuple(os.path.join(path, "") for path in not_input)
    return lambda path: config.excludes_path(path) or (path + os.sep).startswith(prefixes)


def read(
    request: Request,
    scope: Scope,
    config: Config,
    session: Session,
    piped: Sequence[SourceText] = (),
    shown_as: str = "",
    aim: Aim | None = None,
) -> State:
    strongest_first = [flag_settings(request), *config.clusters, config.defaults]
    kubernetes = settings_for("", strongest_first).kubernetes
    options = request.render._replace(kubernetes_version=f"1.{kubernetes}.0" if kubernetes else "")
    workspace = Workspace(session, scope.root, scope.folders, scope.files, options, shown_as, scope.code_files)
    workspace.links = scope.links
    workspace.focus = focus_of(aim, scope.root, config, session) if aim else None
    discovery = discover(workspace, filter(is_chart, scope.given_folders) if options.has_values else (), piped)

    def settings_of(group: Group) -> ClusterSettings:
        return settings_for(group.name, strongest_first)

    seen = Extent.PART if scope.is_narrowed else Extent.WHOLE
    clusters = grouping.clusters_in(discovery, workspace, config.clusters, settings_of, seen)
    return State(config, scope, workspace, discovery, clusters)
