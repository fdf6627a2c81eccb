"""Works out what a repository delivers: its plain files, overlays and charts, and the Applications among them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from karplint.model import Bundle, Doubt, Position, SourceKind, SourceText
from karplint.sources.index import accounts
from karplint.sources.index.entry import CLUSTER_SECRETS, DEPLOYER_KINDS, Entry, Summary
from karplint.sources.index.facts import Facts, facts_of
from karplint.sources.index.file_gaps import gaps_of_files
from karplint.sources.index.layout import Layout
from karplint.sources.index.templates import plain_templates
from karplint.sources.unread import stray_patches
from karplint.sources.weighing import weigh_gaps
from karplint.sources.workspace import Workspace


@dataclass(eq=False)
class Index:
    entries: list[Entry] = field(default_factory=list)
    gaps: list[Doubt] = field(default_factory=list)
    """The gaps that belong to a file, and to no bundle."""
    files: list[str] = field(default_factory=list)
    """The files that were read as YAML or JSON."""
    with_suppressions: list[SourceText] = field(default_factory=list)
    accounts: list[Entry] = field(default_factory=list)
    """What the repository creates in AWS."""
    with_argo_cds_settings: list[str] = field(default_factory=list)
    """The files that may hold some, although they are only a patch or the values of a chart."""


def discover(workspace: Workspace, named_charts: Iterable[str] = (), piped: Sequence[SourceText] = ()) -> Index:
    """`named_charts` get the values from the command line; `piped` texts are not in the snapshot."""
    layout = Layout(workspace)
    workspace.sources |= {source.path: source for source in piped}
    facts = {source.path: Facts.of(source, source.text) for source in piped}
    facts |= facts_of([file for file in workspace.files if file not in layout.templates], workspace)
    entries = list(_plain_files(facts, layout, workspace))
    delivers = any(kind in entry.summary.names for entry in entries for kind in DEPLOYER_KINDS)
    if delivers or layout.charts or layout.kustomizations or layout.helmfiles or layout.delivering_modules.roots:
        from karplint.sources.index.roots import render_all

        # Flux sources and cluster Secrets may be in an overlay that is built later, or never.
        referred_to = [
            _of_file(path, found, workspace)
            for path, found in facts.items()
            if found.has_flux_sources or (CLUSTER_SECRETS in found.names and path in layout.overlay_resources)
        ]
        workspace.note_claims({path: found.claims for path, found in facts.items() if found.claims})
        catalogues = {path: found.catalogued for path, found in facts.items() if found.catalogued}
        entries = render_all(entries, referred_to, catalogues, layout, set(named_charts), workspace)
    entries += list(plain_templates(facts, entries, layout, workspace))
    gaps = gaps_of_files(facts, entries, layout, workspace)
    commented = [workspace.source(path) for path, found in facts.items() if found.may_suppress]
    built = accounts.find(entries, layout, workspace)
    with_settings = [path for path, found in facts.items() if found.mentions_argo_cds_settings]
    return Index(entries, [*gaps, *accounts.gaps_of(built, entries)], list(facts), commented, built, with_settings)


def _plain_files(facts: dict[str, Facts], layout: Layout, workspace: Workspace) -> Iterator[Entry]:
    whole_objects = {name for found in facts.values() for name in found.whole_objects}
    for path, found in facts.items():
        if not found.has_objects or layout.is_rendered(path):
            continue
        source = workspace.source(path) if found.has_partial_objects else None
        if source and not source.is_piped and stray_patches.is_one(source, layout.kustomizations, whole_objects):
            bundle = Bundle(SourceKind.FILE, source.name, source.path)
            bundle.skip(Position(source), "this file", "it looks like a patch, and no kustomization lists it")
            weigh_gaps(bundle, workspace)
            yield Entry.of(bundle, f"patch {path} {workspace.snapshot.digest(path)}")
        else:
            yield _of_file(path, found, workspace)


def _of_file(path: str, facts: Facts, workspace: Workspace) -> Entry:
    version = f"{path.removeprefix(workspace.root)} {workspace.snapshot.digest(path)}" if os.path.isabs(path) else ""
    summary = Summary(
        SourceKind.FILE, path, facts.names, releases=facts.releases, configures_argo_cd=facts.configures_argo_cd
    )
    return Entry(summary, lambda: Bundle.of_file(workspace.source(path)), None, version, (path,))
