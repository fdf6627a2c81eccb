"""Puts each bundle in its cluster: by the configuration, by destination, or by folder."""

import os
from collections.abc import Callable, Sequence

from karplint.clusters import folders
from karplint.clusters.accounts import Accounts
from karplint.clusters.agreement import Installs
from karplint.clusters.argocd.instances import Instances
from karplint.clusters.cluster import Cluster
from karplint.clusters.folders import Candidate
from karplint.clusters.group import Group
from karplint.clusters.settings import ClusterSettings
from karplint.clusters.view import Extent, Neighbours, Surroundings, View
from karplint.sources.index.discovery import Index
from karplint.sources.index.entry import Entry
from karplint.sources.workspace import Workspace


def clusters_in(
    index: Index,
    workspace: Workspace,
    declared: Sequence[ClusterSettings],
    settings_of: Callable[[Group], ClusterSettings],
    seen: Extent = Extent.WHOLE,
) -> list[Cluster]:
    """`seen` is how much of what the clusters get has been looked at. No objects are loaded for this."""

    def arrange() -> tuple[dict[str, list[Entry]], list[Candidate]]:
        named, unnamed = _named_groups(index.entries, declared)
        return named, list(folders.infer(unnamed, workspace.root, workspace.conventions))

    named, candidates = workspace.once((clusters_in, index), arrange)
    groups = {name: Group(name, tuple(entries), is_named=True) for name, entries in named.items()}
    inferred = {}
    for candidate in candidates:
        name = _free_name(candidate, groups, workspace)
        groups[name] = inferred[candidate] = Group(name, tuple(candidate.entries))
    lenders = _lenders(inferred, groups)
    sharing = _sharing_an_install(lenders)
    only_folders = {group for candidate, group in inferred.items() if candidate.is_only_a_folder}
    environments = {group: os.path.basename(candidate.environment) for candidate, group in inferred.items()}
    surroundings = Surroundings(
        tuple(gap for gap in index.gaps if gap.leaves_its_file_unread),
        {group: environment for group, environment in environments.items() if group.has_pools},
        Accounts(index.accounts, index.entries, workspace.conventions),
        Instances(index, workspace),
    )

    installs = Installs(groups.values(), environments)

    def cluster_of(group: Group) -> Cluster:
        is_guessed = seen is Extent.WHOLE and any(entry.summary.is_guessed for entry in group.entries)
        extent = Extent.FOLDER if group in only_folders else Extent.PART if is_guessed else seen
        lender = lenders.get(group)
        neighbours, environment = sharing.get(lender or group, Neighbours()), environments.get(group, group.name)
        view = View(
            extent,
            group,
            lender,
            neighbours,
            environment,
            surroundings,
            None if lender else installs.agreement_for(group),
        )
        return Cluster(group.name, group.entries, group.is_named, view, settings_of(group))

    return [cluster_of(groups[name]) for name in sorted(groups)]


def _named_groups(
    entries: list[Entry], declared: Sequence[ClusterSettings]
) -> tuple[dict[str, list[Entry]], list[Candidate]]:
    """The groups that the configuration or a destination names, and what is left to be grouped by folder."""
    named: dict[str, list[Entry]] = {}
    trees: dict[Entry, tuple[list[Entry], list[Entry]]] = {}
    for entry in entries:
        destination = entry.summary.destination
        names = _declared_names(entry, declared) or ([destination] if destination else [])
        for name in names:
            named.setdefault(name, []).append(entry)
        local, remote = trees.setdefault(entry.lineage()[0], ([], []))
        if not names:
            local.append(entry)
        elif destination in names:
            remote.append(entry)
    _add_what_all_selected_clusters_get(named)
    candidates = [folders.candidate_of(root, local, remote) for root, (local, remote) in trees.items() if local]
    return named, candidates


def _add_what_all_selected_clusters_get(named: dict[str, list[Entry]]) -> None:
    """A cluster that was guessed from a path is one of those that its generator selects."""
    for name, entries in named.items():
        selections = {entry.summary.selected_as for entry in entries if entry.summary.is_guessed} - {name}
        entries += [entry for selection in sorted(selections) for entry in named.get(selection, ())]
        entries[:] = dict.fromkeys(entries)


def _declared_names(entry: Entry, declared: Sequence[ClusterSettings]) -> list[str]:
    """A bundle's own path or destination decides; failing that, those of what delivers it."""
    if not declared:
        return []
    for step in reversed(entry.lineage()):
        is_folder = not step.is_a_file
        by_path = [
            settings.name for settings in declared if settings.paths and settings.paths.verdict(step.home, is_folder)
        ]
        by_destination = [
            settings.name
            for settings in declared
            if {step.summary.destination, step.summary.written_destination} & {settings.name, *settings.destinations}
        ]
        if by_path or by_destination:
            return by_destination or by_path
    return []


def _free_name(candidate: Candidate, taken: dict[str, Group], workspace: Workspace) -> str:
    name = workspace.relative(candidate.home) if candidate.home.startswith(workspace.root) else "."
    if name == ".":
        name = "in-cluster" if candidate.is_under_argocd else "default"
    name += f" with {variant}" if (variant := candidate.entries[0].summary.variant) else ""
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


def _sharing_an_install(lenders: dict[Group, Group]) -> dict[Group, Neighbours]:
    """For each lender: itself, and the groups that borrow its install."""
    sharing: dict[Group, list[Group]] = {}
    for borrower, lender in lenders.items():
        sharing.setdefault(lender, [lender]).append(borrower)
    return {lender: Neighbours(tuple(groups)) for lender, groups in sharing.items()}
