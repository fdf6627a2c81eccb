"""Turns what the user asked for into clusters that are ready to be checked."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from karplint.engine import config as configuration
from karplint.engine.config import Config
from karplint.errors import KarplintError
from karplint.inventory import grouping, history
from karplint.inventory.cluster import Cluster
from karplint.inventory.grouping import ClusterSettings
from karplint.inventory.resource import Evidence
from karplint.karpenter.releases import parse_release
from karplint.sources import scope as scopes
from karplint.sources.discovery import Discovery, discover
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.scope import Scope
from karplint.sources.text import Position, SourceText
from karplint.sources.walk import git_root, is_within
from karplint.sources.workspace import RenderOptions, Workspace


@dataclass(eq=False)
class Request:
    paths: tuple[str, ...] = (".",)
    karpenter_version: str | None = None
    kubernetes_version: str | None = None
    config: str | None = None
    isolated: bool = False
    cluster: str | None = None
    base: str | None = None
    live: str | None = None
    staged: bool = False
    verbose: bool = False
    whole_repository: bool = False
    """Read the rest of the repository for a folder too, as is always done for a file."""
    render: RenderOptions = field(default_factory=RenderOptions)
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    rule_folders: tuple[str, ...] = ()
    fail_on: str | None = None
    baseline: str | None = None
    """Empty for none; None for the configured one."""
    pipes: dict[str, SourceText] = field(default_factory=dict)
    """What has been read from standard input, kept for a second look."""


@dataclass(eq=False)
class Survey:
    config: Config
    scope: Scope
    workspace: Workspace
    discovery: Discovery
    clusters: list[Cluster]
    base: "Survey | None" = None
    other_clusters: list[Cluster] = field(default_factory=list)
    """Those that --cluster leaves out."""

    def gaps(self) -> Iterator[Gap]:
        yield from self.discovery.gaps
        bundles = dict.fromkeys(bundle for cluster in self.clusters for bundle in cluster.bundles)
        yield from (gap for bundle in bundles for gap in bundle.gaps)

    def was_asked_for(self, path: str) -> bool:
        """False for a file that is read only as context."""
        if not self.scope.has_context or not os.path.isabs(path):
            return True
        if self.base and path in self.base.workspace.sources:
            return (
                self.base.was_asked_for(path)
                if not self.base.workspace.shown_as
                else self._is_given(self.in_work_tree(path))
            )
        return self._is_given(path)

    def covers(self, manifest: Manifest) -> bool:
        """Whether any file that goes into the object was asked for."""
        return any(map(self.was_asked_for, manifest.origin.inputs()))

    def asked_for(self, cluster: Cluster) -> list[Manifest]:
        if not self.scope.has_context:
            return cluster.manifests
        return [each for each in cluster.manifests if self.covers(each)]

    def in_work_tree(self, path: str) -> str:
        """The file that one in the copy of a revision stands for."""
        if self.base and self.base.workspace.shown_as and is_within(path, self.base.workspace.root):
            return os.path.join(self.workspace.root, self.base.workspace.relative(path))
        return path

    def _is_given(self, path: str) -> bool:
        return path in self.scope.given or any(is_within(path, folder) for folder in self.scope.given_folders)


@contextmanager
def survey(request: Request, edited: dict[str, str] | None = None) -> Iterator[Survey]:
    """A context, because a copy of the base revision must stay while findings point into it."""
    if not request.pipes:
        request.pipes.update(scopes.read_pipes((*request.paths, *filter(None, [request.live]))))
    paths = [path for path in request.paths if path not in request.pipes]
    config = load_config(request, [os.path.abspath(path) for path in paths])
    piped = [request.pipes[path] for path in dict.fromkeys(request.paths) if path in request.pipes]
    with ExitStack() as stack:
        current = _read_state(request, paths, config, piped=piped, edited=edited or {})
        if request.base:
            current.base = _read_base(request, request.base, current, stack)
            current.clusters += history.attach_before(current.clusters, current.base.clusters)
        if request.cluster:
            chosen = history.choose(current.clusters, request.cluster)
            current.other_clusters = [cluster for cluster in current.clusters if cluster is not chosen]
            current.clusters = [chosen]
        if request.live:
            current.clusters = current.clusters or [Cluster("default")]
            history.attach_live(current.clusters, _read_live(request, request.live, current.workspace), request.cluster)
        _settle(current, request)
        yield current


def load_config(request: Request, paths: list[str]) -> Config:
    cwd, root = os.getcwd(), scopes.root_of(paths)
    start = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in paths] or [cwd])
    top = git_root(start) or (cwd if is_within(start, cwd) else start)
    path = request.config or configuration.find(start, top)
    if path is None:
        return Config(top if is_within(root, top) else root)
    return configuration.load(os.path.abspath(path), open_source=Workspace(top).source)


def flag_settings(request: Request) -> ClusterSettings:
    release = request.karpenter_version and Evidence(parse_release(request.karpenter_version), "--karpenter-version")
    kubernetes = request.kubernetes_version and configuration.parse_kubernetes(request.kubernetes_version)
    return ClusterSettings(release=release or None, kubernetes=kubernetes or None)


def _read_state(
    request: Request,
    paths: list[str],
    config: Config,
    piped: list[SourceText] | None = None,
    edited: dict[str, str] | None = None,
    root: str = "",
    shown_as: str = "",
) -> Survey:
    own = [*config.rule_folders, *request.rule_folders, *filter(None, [request.live, None if root else request.base])]
    not_input = [
        path for path in map(os.path.abspath, own) if not any(is_within(os.path.abspath(each), path) for each in paths)
    ]

    def excluded(path: str) -> bool:
        return config.excludes_path(path) or any(is_within(path, each) for each in not_input)

    scope = scopes.survey_paths(
        paths,
        excluded,
        root,
        with_context=not request.isolated,
        may_narrow=not config.clusters and not request.whole_repository,
        context_for_folders=request.whole_repository,
    )
    if request.staged and not root:
        scopes.leave_out_untracked(scope)
    if config.file and not root and not git_root(scope.root) and is_within(scope.root, config.folder):
        scope.root = config.folder
    kubernetes = flag_settings(request).kubernetes or config.defaults.kubernetes
    options = request.render._replace(kubernetes_version=f"1.{kubernetes}.0" if kubernetes else "")
    workspace = Workspace(scope.root, scope.folders, scope.files, options, edited or {}, shown_as, scope.code_files)
    charts = [folder for folder in scope.given_folders if os.path.isfile(os.path.join(folder, "Chart.yaml"))]
    has_values = bool(options.values_files or options.set_values)
    if has_values and not charts and not root:
        raise KarplintError("--values and --set need a chart's folder among the paths")
    discovery = discover(workspace, charts if has_values else (), piped or ())
    return Survey(config, scope, workspace, discovery, grouping.group(discovery.bundles, workspace, config.clusters))


def _read_base(request: Request, base: str, current: Survey, stack: ExitStack) -> Survey:
    from karplint.sources import revision

    top = current.workspace.root
    if os.path.exists(base):
        if revision.exists(base, git_root(top)):
            raise KarplintError(
                f"--base {base} is both a path and a Git revision; "
                f"write ./{base} for the path, or {base}^0 for the revision"
            )
        root, shown_as = os.path.abspath(base), ""
        # Either a copy of the whole repository, or of just what is checked.
        mirrored = [
            os.path.join(root, os.path.relpath(path, git_root(top) or os.getcwd())) for path in current.scope.given
        ]
        is_mirror = mirrored and all(
            os.path.exists(path) and is_within(os.path.normpath(path), root) for path in mirrored
        )
        paths = list(map(os.path.normpath, mirrored)) if is_mirror else [root]
        if os.path.isfile(root):
            root, request = os.path.dirname(root), replace(request, isolated=True)
    else:
        import tempfile

        root = revision.export(
            base, git_root(top), stack.enter_context(tempfile.TemporaryDirectory(prefix="karplint-"))
        )
        shown_as = top
        # Reading what was read for context too lets objects move between the files.
        wanted = [*current.scope.folders, *current.scope.given]
        paths = revision.earlier_paths(wanted, current.scope.files, top, root)
    return _read_state(request, paths, _base_config(request, current, root), root=root, shown_as=shown_as)


def _base_config(request: Request, current: Survey, root: str) -> Config:
    """Today's grouping and excludes, with the releases that the base's own configuration gave."""
    config = current.config
    if not config.file:
        return Config(root)
    inside = is_within(config.folder, current.workspace.root)
    folder = os.path.normpath(os.path.join(root, current.workspace.relative(config.folder))) if inside else root
    moved = configuration.load(config.file.source.path, folder)
    earlier = None if request.config else configuration.find(folder, folder)
    try:
        old = configuration.load(earlier) if earlier else moved
    except KarplintError:
        return moved
    releases = {each.name: each.release for each in old.clusters}
    moved.defaults = moved.defaults._replace(release=old.defaults.release)
    moved.clusters = [each._replace(release=releases.get(each.name, each.release)) for each in moved.clusters]
    return moved


def _read_live(request: Request, path: str, workspace: Workspace) -> Cluster:
    source = request.pipes.get(path) or workspace.source(os.path.abspath(path))
    bundle = Bundle("file", source.name, source.path)
    bundle.add_file(source)
    if source.error:
        raise KarplintError(f"--live {Position(source, source.error.offset)}: {source.error.message}")
    if not any(type(document.data) is dict and "kind" in document.data for document in source.documents):
        raise KarplintError(f"--live {source.name}: it holds no objects; save the output of `kubectl get -o yaml`")
    return Cluster("live", [bundle], settled=True)


def _settle(current: Survey, request: Request) -> None:
    """Gives each cluster its settings. An earlier state keeps the release of its own install."""
    flags = flag_settings(request)
    unstaged: set[tuple[str, str]] = set()
    if request.staged and (repository := git_root(current.workspace.root)):
        from karplint.sources import revision

        unstaged = revision.objects_before_staging(repository)
    damaged, damaged_before = _unread_texts(current), _unread_texts(current.base) if current.base else []
    for cluster in [*current.clusters, *current.other_clusters]:
        grouping.apply_settings(cluster, [flags, *current.config.clusters, current.config.defaults])
        cluster.damaged, cluster.unstaged = damaged, unstaged
        if cluster.before and current.base:
            cluster.before.damaged = damaged_before
            own_flags = flags._replace(release=None) if cluster.before.install else flags
            grouping.apply_settings(
                cluster.before, [own_flags, *current.base.config.clusters, current.base.config.defaults]
            )
        for other in filter(None, (cluster.before, cluster.live)):
            if not other.pinned and not other.install:
                is_running = other is cluster.live and cluster.before
                other.pinned = cluster.before.evidence if is_running and cluster.before else cluster.evidence


def _unread_texts(state: Survey) -> list[Gap]:
    gaps = state.discovery.gaps
    return [gap for gap in gaps if gap.may_hide_pools or gap.position.source.error]
