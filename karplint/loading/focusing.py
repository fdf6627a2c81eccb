"""Reads no more of a large repository than can matter to some files, and still finds on them what a full run finds.

At first only what the files go into is read. That shows their clusters, which are then read whole. If anything outside
those clusters could change a finding, the focus becomes wide: all that concerns Karpenter is read.
"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from karplint.config.config import Config
from karplint.config.request import Request
from karplint.inventory.cluster import Cluster
from karplint.inventory.group import Group
from karplint.inventory.places import Place, Places
from karplint.kube.objects import dig
from karplint.loading.scope import Scope
from karplint.snapshot.listing import git_root, has_manifest_name, is_within
from karplint.sources.focus import Focus
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.reading import clues
from karplint.sources.render.tools import CHART_FILE, KUSTOMIZATION_FILES
from karplint.sources.session import Session
from karplint.sources.unread.stray_patches import may_be_a_patch

if TYPE_CHECKING:
    from karplint.loading.state import State

# A repository below both limits is read whole, as that takes no longer than several tries would.
FEWEST_FILES, FEWEST_RENDERS = 200, 10


class Aim(NamedTuple):
    """What to read, in a form that holds for the base of a change too."""

    files: frozenset[str]
    """Relative to the repository's root."""
    is_wide: bool = False
    places: frozenset[Place] = frozenset()
    """Those whose clusters are checked."""


def first_aim(request: Request, scope: Scope, config: Config, session: Session, is_wide: bool) -> Aim | None:
    """None if everything is to be read."""
    compares = request.live or (request.base and not request.base_is_implied)
    if compares or request.cluster or request.render.fetch_charts or request.render.has_values or _is_small(scope):
        return None
    if scope.has_context:
        paths = scope.given
    elif request.staged and (repository := git_root(scope.root)):
        from karplint.sources.reading import staged

        paths = staged.paths(repository, session)
        if not paths or any(map(config.is_karplints_own, paths)) or request.rule_folders or request.baseline:
            return None
    else:
        return None
    folders = list(filter(os.path.isdir, paths))
    below = [file for folder in folders for file in (*scope.files, *scope.code_files) if is_within(file, folder)]
    linked = [os.path.realpath(path) for path in paths if os.path.islink(path)]
    return Aim(frozenset(os.path.relpath(path, scope.root) for path in (*paths, *below, *linked)), is_wide)


def _is_small(scope: Scope) -> bool:
    names = map(os.path.basename, scope.files)
    return len(scope.files) < FEWEST_FILES and (
        sum(name in (CHART_FILE, *KUSTOMIZATION_FILES) for name in names) < FEWEST_RENDERS
    )


def focus_of(aim: Aim, root: str, config: Config, session: Session) -> Focus:
    places = _places_in(root, config, session)
    files = frozenset(os.path.normpath(os.path.join(root, name)) for name in aim.files)
    # Most files are in the cluster of the files around them, so reading those at once saves a try.
    nearby = aim.places.union(*map(places.of_file, files))
    scanner = session.once("scanner", clues.Scanner)
    return Focus(
        files,
        lambda bundle: not nearby.isdisjoint(places.of(bundle)),
        lambda path: not nearby.isdisjoint(places.of_file(path)),
        aim.is_wide,
        scanner,
    )


def _places_in(root: str, config: Config, session: Session) -> Places:
    return session.once(("places", root, config), lambda: Places(root, config.clusters))


def next_aim(aim: Aim, states: "list[State]") -> Aim | None:
    """What these states show to be needed. None if that is everything."""
    if any(_takes_values_from_anywhere(bundle) for state in states for bundle in state.discovery.bundles):
        return None
    for state in states:
        reading = _Reading(state)
        aim = aim._replace(places=aim.places.union(reading.touched_places()))
        aim = aim._replace(places=aim.places.union(reading.related_places(aim)))
        aim = aim._replace(is_wide=aim.is_wide or any(map(reading.depends_on_others, reading.clusters_of(aim))))
    return aim


def lacks_something(state: "State", aim: Aim) -> bool:
    reading = _Reading(state)
    put_off = (bundle for bundle in state.discovery.bundles if bundle.put_off)
    return reading.focus.is_wide != aim.is_wide or any(reading.is_in(bundle, aim) for bundle in put_off)


def clusters_of(state: "State", aim: Aim) -> list[Cluster]:
    return _Reading(state).clusters_of(aim)


def _takes_values_from_anywhere(bundle: Bundle) -> bool:
    spec = dig(bundle.declared_by.obj, "spec") if bundle.kind is SourceKind.FLUX and bundle.declared_by else None
    return bool(dig(spec, "valuesFrom") or dig(spec, "postBuild", "substituteFrom"))


class _Reading:
    """One state, as it was read under a focus."""

    def __init__(self, state: "State") -> None:
        assert state.workspace.focus
        self.focus, self._state = state.workspace.focus, state
        self._places = _places_in(state.workspace.root, state.config, state.workspace.session)

    def is_in(self, bundle: Bundle, aim: Aim) -> bool:
        if bundle.kind is SourceKind.FILE and bundle.put_off and self._state.config.clusters:
            return any(not aim.places.isdisjoint(self._places.of_file(path)) for path in bundle.put_off)
        return not aim.places.isdisjoint(self._places.of(bundle))

    def clusters_of(self, aim: Aim) -> list[Cluster]:
        return [cluster for cluster in self._state.clusters if any(self.is_in(one, aim) for one in cluster.bundles)]

    def touched_places(self) -> Iterator[Place]:
        for bundle in filter(self.focus.touches, self._state.discovery.bundles):
            yield from self._places.of(bundle)
        for path in filter(has_manifest_name, self.focus.deleted_files):
            yield from self._places.of_file(path)

    def related_places(self, aim: Aim) -> Iterator[Place]:
        """The rest of the clusters, and under a wide focus those that depend on their install or their pools."""
        for cluster in self.clusters_of(aim):
            for group in (cluster, *(self._dependents(cluster) if self.focus.is_wide else ())):
                for bundle in group.bundles:
                    yield from self._places.of(bundle)

    def depends_on_others(self, cluster: Cluster) -> bool:
        """Whether a cluster's extent, its release or its findings may depend on what was put off."""
        if any(self._dependents(cluster)):
            return True
        if cluster.is_named:
            return False
        others = [other for other in self._state.clusters if other is not cluster]
        if _is_under_argocd(cluster) and self._has_applications_elsewhere(cluster):
            return True
        if any(may_be_a_patch(manifest.obj) for manifest in cluster.of_kind("NodePool", "EC2NodeClass")):
            return True
        return not cluster.installs and any(map(self._may_install, others))

    def _has_applications_elsewhere(self, cluster: Cluster) -> bool:
        inferred = [other for other in self._state.clusters if not other.is_named and _is_under_argocd(other)]
        return any(other is not cluster for other in inferred) or len({*map(self._first_place, cluster.bundles)}) > 1

    def _first_place(self, bundle: Bundle) -> Place:
        return self._places.of(bundle)[0]

    def _dependents(self, cluster: Cluster) -> Iterator[Group]:
        """The groups that share its install, and hold pools or workloads that could need them."""
        if not (cluster.installs or cluster.resources):
            return
        for group in cluster.view.neighbours:
            files = [path for bundle in group.bundles for path in _files_of(bundle)]
            has_a_clue = (self.focus.scanner.finds(clue, files) for clue in (clues.names_karpenter, clues.needs_nodes))
            if group.name != cluster.name and any(has_a_clue):
                yield group

    def _may_install(self, group: Group) -> bool:
        files = [path for bundle in group.bundles for path in bundle.put_off]
        wanted = (clues.names_an_install, clues.runs_something)
        return bool(group.installs) or all(self.focus.scanner.finds(clue, files) for clue in wanted)


def _is_under_argocd(group: Group) -> bool:
    return any(bundle.kind is SourceKind.ARGOCD for bundle in group.bundles)


def _files_of(bundle: Bundle) -> set[str]:
    inputs = (path for origin in bundle.origins() for path in origin.inputs())
    written = (path for path in (bundle.home, *bundle.consumed) if not os.path.isdir(path))
    return set(bundle.put_off or (*inputs, *written))
