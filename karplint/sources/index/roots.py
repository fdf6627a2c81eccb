"""Renders a repository from the top. A chart or an overlay that nothing delivers is rendered by itself."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from karplint.kube import is_placeholder
from karplint.model import Bundle, SourceKind
from karplint.sources.context import Context
from karplint.sources.index import recall, trials
from karplint.sources.index.entry import DEPLOYER_KINDS, Entry, Summary
from karplint.sources.index.expansion import Expansion
from karplint.sources.index.layout import Layout
from karplint.sources.index.recall import SourceJob
from karplint.sources.render import kustomization
from karplint.sources.render.recipes import Overlay
from karplint.sources.render.table import render
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.search import is_a_unit
from karplint.sources.workspace import Workspace


def render_all(
    files: list[Entry],
    referred_to: list[Entry],
    catalogues: dict[str, list[str]],
    layout: Layout,
    named_charts: set[str],
    workspace: Workspace,
) -> list[Entry]:
    expansion = Expansion(workspace, layout.not_manifests, referred_to)

    def source(run: Callable[..., list[Bundle]], *arguments: object) -> SourceJob:
        return SourceJob([run.__name__, *arguments], partial(run, *arguments), expansion.context())

    def not_delivered(folders: list[str]) -> list[str]:
        consumed = {path for tree in trees for entry in tree for path in entry.summary.consumed} - named_charts
        return [folder for folder in folders if folder not in consumed]

    tools = [source(_helmfile, path) for path in layout.helmfiles]
    modules = layout.delivering_modules
    for root in layout.terraform_roots(modules) if modules.folders else ():
        tools.append(source(_terraform, root, modules.folders if is_a_unit(root.file) else []))
    trees = expansion.grow([*files, *recall.entries_of(tools, workspace)])
    overlays = [source(_overlay, layout.kustomizations[folder].file) for folder in not_delivered(layout.overlays())]
    trees += expansion.grow(recall.entries_of(overlays, workspace))
    charts = not_delivered(layout.installable_charts())
    tries = []
    for folder in (folder for folder in charts if folder not in named_charts):
        listing = [path for path, endings in catalogues.items() if folder.endswith(tuple(endings))]
        tries += [source(trials.with_values, folder, trial) for trial in trials.trials_of(folder, listing, workspace)]
    tried = recall.entries_of(tries, workspace)
    fruitful = list(filter(_has_objects_to_check, tried))
    deployed = {entry.home for entry in fruitful if not trials.has_sample_values(entry, workspace)}
    sampled = {entry.home for entry in fruitful}
    alone = [
        source(trials.by_itself, folder, folder in named_charts, folder not in sampled)
        for folder in charts
        if folder not in deployed
    ]
    trees += expansion.grow([*tried, *recall.entries_of(alone, workspace)])
    entries = list(_without_repeats(trees, named_charts))
    _use_one_name_for_each_cluster(entries, expansion.registry.names())
    return entries


def _has_objects_to_check(entry: Entry) -> bool:
    return entry.has_install or not entry.summary.names.keys().isdisjoint(("NodePool", *DEPLOYER_KINDS))


def _use_one_name_for_each_cluster(entries: list[Entry], names: dict[str, str]) -> None:
    """One Application names a cluster by its server, and another by its name. Parents come before their children."""
    for entry in entries:
        if (written := entry.summary.destination) in names:
            name = names[written] or (entry.parent.summary.destination if entry.parent else "")
            entry.summary = entry.summary._replace(destination=name, written_destination=written)
        elif is_placeholder(written) and (top := entry.lineage()[0]).is_a_file and top.summary.variant:
            # The same unknown stands for another cluster in each environment of a Terraform root.
            entry.summary = entry.summary._replace(destination=f"{written} with {top.summary.variant}")


def _helmfile(path: str, context: Context) -> list[Bundle]:
    from karplint.sources.helmfile.bundles import bundles_of

    return bundles_of(context.workspace.source(path), context.workspace)


def _terraform(root: Root, delivering: list[str], context: Context) -> list[Bundle]:
    from karplint.sources.terraform.root import bundles_of

    return bundles_of(root, delivering, context.workspace)


def _overlay(path: str, context: Context) -> list[Bundle]:
    workspace, folder = context.workspace, os.path.dirname(path)
    bundle = Bundle(SourceKind.OVERLAY, f"overlay {workspace.shown(folder)}", folder)
    if kustomization.is_a_component(workspace.source(path)):
        bundle.note_guess("No overlay here uses this component, so it was built by itself.")
    render(Overlay(folder), bundle, workspace)
    return [bundle]


def _without_repeats(trees: list[list[Entry]], always: set[str]) -> Iterator[Entry]:
    """Drops each root that another root delivers. Of two that deliver each other, the one that reaches more stays."""
    reach = {tree[0]: {path for entry in tree for path in entry.summary.consumed} for tree in trees}
    consumed: set[str] = set()
    tried: set[str] = set()
    kept = set()
    delivered = {path for root, paths in reach.items() for path in paths if path != root.home}
    for root in sorted(reach, key=lambda root: (root.home in delivered, -len(reach[root]))):
        if root.home not in consumed or root.home in always or root.home in tried:
            kept.add(root)
            tried |= {root.home} if root.summary.kind == SourceKind.CHART else set()
            consumed |= reach[root]
    for root, *children in trees:
        if root in kept:
            if any(root.home in child.summary.consumed for child in children):
                root.bundle.manifests = []
                root.bundle.doubts = [doubt for doubt in root.bundle.doubts if not doubt.rule_id]
                root.summary = Summary.of(root.bundle)
            yield from (root, *children)
