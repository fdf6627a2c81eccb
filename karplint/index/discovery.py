"""Works out what a repository delivers: its plain files, overlays and charts, and the Applications among them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from karplint.index.layout import Layout
from karplint.snapshot.listing import ancestors
from karplint.sources import subject
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.reading.preload import preload
from karplint.sources.render.tools import KUSTOMIZATION_FILES
from karplint.sources.source_text import Position, SourceText
from karplint.sources.unread import pools, stray_patches
from karplint.sources.unread.damage import Usage, damage_of
from karplint.sources.workspace import Workspace

# Most objects are in one of these groups. None of them delivers others, so the renderers need not be loaded.
_PLAIN_GROUPS = ("", "apps", "batch", "policy", "autoscaling", "karpenter.sh", "karpenter.k8s.aws")


@dataclass(eq=False)
class Discovery:
    bundles: list[Bundle] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """Those that belong to no bundle."""
    sources: list[SourceText] = field(default_factory=list)
    """The files that were read."""


def discover(workspace: Workspace, named_charts: Iterable[str] = (), piped: Iterable[SourceText] = ()) -> Discovery:
    """`named_charts` get the values from the command line; `piped` texts are not in the workspace."""
    layout = Layout(workspace)
    focus, files = workspace.focus, [file for file in workspace.files if file not in layout.templates]
    unread = {file for file in files if not focus.must_read(file, not layout.is_rendered(file))} if focus else set()
    sources = [*piped, *(workspace.source(file) for file in files if file not in unread)]
    preload(sources, workspace.session.progress)
    bundles = list(_plain_files(sources, layout, workspace))
    if layout.charts or layout.kustomizations or layout.helmfiles or layout.terraform_roots or _may_deliver(bundles):
        from karplint.index.roots import render_all

        bundles = render_all(bundles, layout, set(named_charts), workspace)
    for bundle in bundles:
        bundle.gaps = subject.weigh_bundle_gaps(bundle, workspace)
    gaps = [*_damage(sources, bundles, layout), *_unread_pools(sources, bundles, layout, workspace)]
    if focus:
        loose = unread.difference(layout.not_manifests, layout.overlay_resources, *(one.consumed for one in bundles))
        bundles += focus.stand_ins(sorted(loose))
    return Discovery(bundles, gaps, sources)


def _plain_files(sources: list[SourceText], layout: Layout, workspace: Workspace) -> Iterator[Bundle]:
    patches = stray_patches.find(sources, layout.kustomizations.keys(), workspace)
    for source in sources:
        if layout.is_rendered(source.path):
            continue
        if source in patches:
            bundle = Bundle(SourceKind.FILE, source.name, source.path)
            bundle.skip(Position(source), "this file", "it looks like a patch, and no kustomization lists it")
            yield bundle
        elif (bundle := Bundle.of_file(source)).manifests:
            yield bundle


def _may_deliver(bundles: list[Bundle]) -> bool:
    groups = {manifest.group for bundle in bundles for manifest in bundle.manifests}
    return any(group not in _PLAIN_GROUPS and not group.endswith(".k8s.io") for group in groups)


def _damage(sources: list[SourceText], bundles: list[Bundle], layout: Layout) -> Iterator[Gap]:
    delivered = {path for bundle in bundles if bundle.is_delivered for path in bundle.consumed}
    failures = [gap for bundle in bundles for gap in bundle.gaps if gap.reason.is_failure_to_read and not gap.is_aside]
    feeding = {path for gap in failures for path in gap.inputs}
    templates = {*layout.helmfiles, *_read_by_terraform(bundles, layout)}
    for source in sources:
        if source.path in layout.terraform or (source.path in templates and re.search(r"[{$%]\{", source.text)):
            continue  # It is not YAML, or only once it is expanded.
        usage = Usage(
            source.path in delivered, source.is_piped or source.path in feeding, layout.is_rendered(source.path)
        )
        yield from damage_of(source, usage)


def _read_by_terraform(bundles: list[Bundle], layout: Layout) -> set[str]:
    roots = set(layout.terraform_roots)
    return {path for bundle in bundles if bundle.home in roots for path in (bundle.home, *bundle.consumed)}


def _unread_pools(
    sources: list[SourceText], bundles: list[Bundle], layout: Layout, workspace: Workspace
) -> Iterator[Gap]:
    rendered = pools.RenderedKinds(bundles)
    templates, focus = sorted(layout.templates), workspace.focus
    code_files = [file for file in workspace.code_files if file not in layout.templates]
    if focus and not focus.is_wide:
        charts = layout.charts.intersection(folder for file in focus.files for folder in ancestors(file))
        templates = [file for file in templates if file.startswith(tuple(chart + os.sep for chart in charts))]
        code_files = [file for file in code_files if file in focus.files]
    yield from pools.in_charts(templates, layout.charts, rendered, workspace)
    yield from pools.in_other_files(code_files, rendered, workspace)
    for source in sources:
        if source.signs.may_hold_pools and os.path.basename(source.path) not in KUSTOMIZATION_FILES:
            yield from pools.inside_documents(source, rendered)
