"""Puts each bundle in its cluster: by the configuration, by destination, or by folder."""

import os
from collections.abc import Callable, Sequence

from karplint.index.discovery import Discovery
from karplint.inventory import folders
from karplint.inventory.cluster import Cluster
from karplint.inventory.folders import Candidate
from karplint.inventory.group import Group
from karplint.inventory.settings import ClusterSettings
from karplint.inventory.view import Extent, View
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.workspace import Workspace


def clusters_in(
    discovery: Discovery,
    workspace: Workspace,
    declared: Sequence[ClusterSettings],
    settings_of: Callable[[Group], ClusterSettings],
    seen: Extent = Extent.WHOLE,
) -> list[Cluster]:
    """`seen` is how much of what the clusters get has been looked at."""
    groups, candidates = _named_groups(discovery.bundles, declared)
    inferred = {}
    for candidate in folders.infer(candidates, workspace.root):
        name = _free_name(candidate, groups, workspace)
        groups[name] = inferred[candidate] = Group(name, tuple(candidate.bundles))
    lenders = _lenders(inferred, groups)
    sharing = _sharing_an_install(lenders)
    only_folders = {group for candidate, group in inferred.items() if candidate.is_only_a_folder}
    unread_files = tuple(gap for gap in discovery.gaps if gap.leaves_its_file_unread)
    environments = {group: os.path.basename(candidate.environment) for candidate, group in inferred.items()}
    with_pools = tuple((group, name) for group, name in environments.items() if group.of_kind("NodePool"))
    sees_all = workspace.focus is None or workspace.focus.is_wide

    def cluster_of(group: Group) -> Cluster:
        extent = Extent.FOLDER if group in only_folders else seen
        lender = lenders.get(group)
        neighbours, environment = sharing.get(lender or group, ()), environments.get(group, group.name)
        view = View(extent, tuple(group.gaps), unread_files, lender, neighbours, environment, with_pools, sees_all)
        return Cluster(group.name, group.bundles, group.is_named, view, settings_of(group))

    return [cluster_of(groups[name]) for name in sorted(groups)]


def _named_groups(
    bundles: list[Bundle], declared: Sequence[ClusterSettings]
) -> tuple[dict[str, Group], list[Candidate]]:
    """The groups that the configuration or a destination names, and what is left to be grouped by folder."""
    named: dict[str, list[Bundle]] = {}
    trees: dict[Bundle, tuple[list[Bundle], list[Bundle]]] = {}
    for bundle in bundles:
        names = names_of(bundle, declared)
        for name in names:
            named.setdefault(name, []).append(bundle)
        local, remote = trees.setdefault(bundle.lineage()[0], ([], []))
        if not names:
            local.append(bundle)
        elif bundle.destination in names:
            remote.append(bundle)
    candidates = [folders.candidate_of(root, local, remote) for root, (local, remote) in trees.items() if local]
    return {name: Group(name, tuple(listed), is_named=True) for name, listed in named.items()}, candidates


def names_of(bundle: Bundle, declared: Sequence[ClusterSettings]) -> list[str]:
    """The clusters that the configuration or a destination puts a bundle in."""
    return _declared_names(bundle, declared) or ([bundle.destination] if bundle.destination else [])


def _declared_names(bundle: Bundle, declared: Sequence[ClusterSettings]) -> list[str]:
    """A bundle's own path or destination decides; failing that, those of what delivers it."""
    if not declared:
        return []
    for step in reversed(bundle.lineage()):
        is_folder = step.kind is not SourceKind.FILE
        by_path = [
            settings.name for settings in declared if settings.paths and settings.paths.verdict(step.home, is_folder)
        ]
        by_destination = [
            settings.name for settings in declared if step.destination in (settings.name, *settings.destinations)
        ]
        if by_path or by_destination:
            return by_destination or by_path
    return []


def _free_name(candidate: Candidate, taken: dict[str, Group], workspace: Workspace) -> str:
    name = workspace.relative(candidate.home) if candidate.home.startswith(workspace.root) else "."
    if name == ".":
        name = "in-cluster" if candidate.is_under_argocd else "default"
    while name in taken:
        name += "+"
    return name


def _lenders(inferred: dict[Candidate, Group], by_name: dict[str, Group]) -> dict[Group, Group]:
    lenders = {}
    for candidate, group in inferred.items():
        wanted = candidate.lender
        lender = inferred.get(wanted) if isinstance(wanted, Candidate) else by_name.get(wanted or "")
        if lender and lender is not group and not candidate.has_install:
            lenders[group] = lender
    return lenders


def _sharing_an_install(lenders: dict[Group, Group]) -> dict[Group, tuple[Group, ...]]:
    """For each lender: itself, and the groups that borrow its install."""
    sharing: dict[Group, list[Group]] = {}
    for borrower, lender in lenders.items():
        sharing.setdefault(lender, [lender]).append(borrower)
    return {lender: tuple(groups) for lender, groups in sharing.items()}
