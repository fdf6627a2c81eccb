"""Works out what a repository delivers: its plain files, overlays and charts, and the Applications among them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from karplint.index.entry import CLUSTER_SECRETS, DEPLOYER_KINDS, Entry, Summary
from karplint.index.facts import Facts, defining_pools, facts_of
from karplint.index.layout import Layout
from karplint.sources import subject
from karplint.sources.context import REFERENCED_KINDS
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.render.tools import KUSTOMIZATION_FILES
from karplint.sources.source_text import Position, SourceText
from karplint.sources.unread import bystanders, definitions, pools, stray_patches
from karplint.sources.unread.damage import Usage, damage_of
from karplint.sources.workspace import Workspace


@dataclass(eq=False)
class Index:
    entries: list[Entry] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """The gaps that belong to a file, and to no bundle."""
    files: list[str] = field(default_factory=list)
    """The files that were read as YAML or JSON."""
    with_suppressions: list[SourceText] = field(default_factory=list)


def discover(workspace: Workspace, named_charts: Iterable[str] = (), piped: Sequence[SourceText] = ()) -> Index:
    """`named_charts` get the values from the command line; `piped` texts are not in the snapshot."""
    layout = Layout(workspace)
    workspace.sources |= {source.path: source for source in piped}
    facts = {source.path: Facts.of(source, source.text) for source in piped}
    facts |= facts_of([file for file in workspace.files if file not in layout.templates], workspace)
    entries = list(_plain_files(facts, layout, workspace))
    delivers = any(kind in entry.summary.names for entry in entries for kind in DEPLOYER_KINDS)
    if delivers or layout.charts or layout.kustomizations or layout.helmfiles or layout.terraform_roots:
        from karplint.index.roots import render_all

        # Flux sources and cluster Secrets may be in an overlay that is built later, or never.
        referred_to = [
            _of_file(path, found, workspace)
            for path, found in facts.items()
            if found.has_flux_sources or (CLUSTER_SECRETS in found.names and path in layout.overlay_resources)
        ]
        workspace.note_claims({path: found.claims for path, found in facts.items() if found.claims})
        catalogues = {path: found.catalogued for path, found in facts.items() if found.catalogued}
        entries = render_all(entries, referred_to, catalogues, layout, set(named_charts), workspace)
    flawed = [workspace.source(path) for path, found in facts.items() if found.is_flawed]
    embedding = [workspace.source(path) for path, found in facts.items() if found.embeds_pools]
    checked = {path: kinds for path, found in facts.items() if (kinds := found.names.keys() & definitions.KINDS)}
    gaps = [*_damage(flawed, entries, layout), *_unread_pools(embedding, entries, checked, layout, workspace)]
    gaps = [bystanders.weighed(gap, checked) if gap.reason is Reason.UNREAD_POOL else gap for gap in gaps]
    commented = [workspace.source(path) for path, found in facts.items() if found.may_suppress]
    return Index(entries, gaps, list(facts), commented)


def _plain_files(facts: dict[str, Facts], layout: Layout, workspace: Workspace) -> Iterator[Entry]:
    whole_objects = {name for found in facts.values() for name in found.whole_objects}
    for path, found in facts.items():
        if not found.has_objects or layout.is_rendered(path):
            continue
        source = workspace.source(path) if found.has_partial_objects else None
        if source and not source.is_piped and stray_patches.is_one(source, layout.kustomizations, whole_objects):
            bundle = Bundle(SourceKind.FILE, source.name, source.path)
            bundle.skip(Position(source), "this file", "it looks like a patch, and no kustomization lists it")
            bundle.gaps = [subject.weighed(gap, bundle, workspace) for gap in bundle.gaps]
            yield Entry.of(bundle, f"patch {path} {workspace.snapshot.digest(path)}")
        else:
            yield _of_file(path, found, workspace)


def _of_file(path: str, facts: Facts, workspace: Workspace) -> Entry:
    version = f"{path.removeprefix(workspace.root)} {workspace.snapshot.digest(path)}" if os.path.isabs(path) else ""
    summary = Summary(SourceKind.FILE, path, facts.names, releases=facts.releases)
    return Entry(summary, lambda: Bundle.of_file(workspace.source(path)), None, version, (path,))


def _damage(sources: list[SourceText], entries: list[Entry], layout: Layout) -> Iterator[Gap]:
    summaries = [entry.summary for entry in entries] if sources else []
    delivered = {path for found in summaries if SourceKind(found.kind).delivers for path in found.consumed}
    ours = [found for found in summaries if found.names.keys() - REFERENCED_KINDS or found.releases]
    beside_ours = delivered & {path for found in ours for path in found.consumed}
    feeding = {path for found in summaries for path in found.feeding}
    roots = set(layout.terraform_roots)
    templates = {*layout.helmfiles, *(path for found in summaries if found.home in roots for path in found.consumed)}
    for source in sources:
        if source.path in layout.terraform or (source.path in templates and re.search(r"[{$%]\{", source.text)):
            continue  # It is not YAML, or only once it is expanded.
        feeds_karpenter = source.is_piped or source.path in feeding
        is_rendered = layout.is_rendered(source.path)
        yield from damage_of(
            source, Usage(source.path in delivered, feeds_karpenter, is_rendered, source.path in beside_ours)
        )


def _unread_pools(
    sources: list[SourceText], entries: list[Entry], checked: dict[str, set[str]], layout: Layout, workspace: Workspace
) -> Iterator[Gap]:
    pool_files = {path for entry in entries for path in entry.summary.pool_files}
    class_files = {path for entry in entries for path in entry.summary.class_files}

    def is_covered(path: str, kind: str) -> bool:
        return path in (pool_files if kind == definitions.POOL else class_files)

    def is_settled(chart: str) -> bool:
        bundles = [entry.bundle for entry in entries if chart in entry.summary.consumed]
        gives_others = any(found.kind in definitions.KINDS for bundle in bundles for found in bundle.manifests)
        return gives_others or (bool(bundles) and not any(one.is_a_guess or one.unseen_inputs for one in bundles))

    code_files = [file for file in workspace.code_files if file not in layout.templates]
    yield from pools.in_charts(
        defining_pools(sorted(layout.templates), workspace), layout.charts, is_covered, is_settled, workspace
    )
    yield from pools.in_other_files(defining_pools(code_files, workspace), is_covered, checked, workspace)
    for source in sources:
        if os.path.basename(source.path) not in KUSTOMIZATION_FILES:
            yield from pools.inside_documents(source, is_covered)
