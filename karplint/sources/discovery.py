"""Works out what a repository delivers: its plain files, overlays and charts, and the Applications among them."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from karplint.kube.objects import text
from karplint.sources import kustomization, stray_patches, subject, unread_pools
from karplint.sources.damage import Usage, damage_of
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Bundle
from karplint.sources.preload import preload
from karplint.sources.text import Position, SourceText
from karplint.sources.walk import ancestors
from karplint.sources.workspace import Workspace

_TEMPLATE_FOLDERS = ("templates", "files")
_CHART_FOLDERS = (*_TEMPLATE_FOLDERS, "charts", "crds", "ci", "tests")
_DELIVERY_GROUPS = ("argoproj.io", "kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io")


@dataclass(eq=False)
class Discovery:
    bundles: list[Bundle] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """Those that belong to no bundle."""
    sources: list[SourceText] = field(default_factory=list)
    """The files that were read."""


def discover(workspace: Workspace, named_charts: Iterable[str] = (), piped: Iterable[SourceText] = ()) -> Discovery:
    """`named_charts` get the values from the command line; `piped` texts are not in the workspace."""
    layout = _Layout(workspace)
    found = Discovery(
        sources=[*piped, *(workspace.source(file) for file in workspace.files if file not in layout.templates)]
    )
    preload(found.sources, workspace.options.progress)
    patches = stray_patches.find(found.sources, layout.kustomizations.keys(), workspace)
    roots = []
    for source in found.sources:
        if source.path not in layout.not_manifests and source.path not in layout.overlay_resources:
            bundle = Bundle("file", source.name, source.path)
            if source in patches:
                bundle.skip(Position(source), "this file", "it looks like a patch, and no kustomization lists it")
            else:
                bundle.add_file(source)
            roots += [bundle] if bundle.manifests or bundle.gaps else []
    found.bundles = roots
    if (
        layout.charts
        or layout.kustomizations
        or any(each.group in _DELIVERY_GROUPS for root in roots for each in root.manifests)
    ):
        found.bundles = list(_render(roots, layout, set(named_charts), workspace))
    for bundle in found.bundles:
        bundle.gaps = subject.weigh_bundle_gaps(bundle, workspace) if bundle.gaps else []
    found.gaps = [*_damage(found, layout), *_unread_pools(found, layout, workspace)]
    return found


def _damage(found: Discovery, layout: "_Layout") -> Iterator[Gap]:
    delivered = {path for bundle in found.bundles if bundle.is_delivered for path in bundle.consumed}
    failures = [gap for bundle in found.bundles for gap in bundle.gaps if not gap.is_aside]
    feeding = {path for gap in failures if gap.reason.is_failure_to_read for path in gap.inputs}
    for source in found.sources:
        path, is_piped = source.path, not os.path.isabs(source.path)
        is_rendered = path in layout.overlay_resources or path in layout.not_manifests
        # Argo CD passes over a file with this marker before it parses it.
        if not (
            source.error and "+argocd:skip-file-rendering" in source.text and not is_rendered and path in delivered
        ):
            yield from damage_of(source, Usage(path in delivered, is_piped or path in feeding, is_rendered))


def _unread_pools(found: Discovery, layout: "_Layout", workspace: Workspace) -> Iterator[Gap]:
    rendered = unread_pools.RenderedKinds(found.bundles)
    yield from unread_pools.in_charts(sorted(layout.templates), layout.charts, rendered, workspace)
    code_files = [file for file in workspace.code_files if file not in layout.templates]
    yield from unread_pools.in_other_files(code_files, rendered, workspace)
    for source in found.sources:
        if source.signs.may_hold_pools and os.path.basename(source.path) not in kustomization.FILE_NAMES:
            yield from unread_pools.inside_documents(source, rendered)


class _Layout:
    """Tells which files belong to a chart or a kustomization."""

    def __init__(self, workspace: Workspace) -> None:
        by_name: dict[str, list[str]] = {}
        for file in workspace.files:
            by_name.setdefault(os.path.basename(file), []).append(file)
        self.charts = {os.path.dirname(file) for file in by_name.get("Chart.yaml", ())}
        self.templates: set[str] = set()
        self.not_manifests: set[str] = set()
        for file in [*workspace.files, *workspace.code_files] if self.charts else ():
            inner = [each for each in ancestors(file) if os.path.dirname(each) in self.charts]
            names = [os.path.basename(each) for each in inner]
            if any(name in _TEMPLATE_FOLDERS for name in names):
                self.templates.add(file)
            if any(name in _CHART_FOLDERS or name.startswith(("values", "Chart.")) for name in names):
                self.not_manifests.add(file)
        self.charts = {chart for chart in self.charts if not self._is_subchart(chart)}

        listed = [
            file for name in kustomization.FILE_NAMES for file in by_name.get(name, ()) if file not in self.templates
        ]
        self.kustomizations = {
            os.path.dirname(file): kustomization.gather(workspace.source(file), workspace)
            for file in listed
            if kustomization.is_kustomization(workspace.source(file))
        }
        self.overlay_resources = {file for inputs in self.kustomizations.values() for file in inputs.resources}
        patches = {file for inputs in self.kustomizations.values() for file in inputs.patches}
        self.not_manifests |= patches - self.overlay_resources

    def _is_subchart(self, chart: str) -> bool:
        parent = os.path.dirname(chart)
        return os.path.basename(parent) == "charts" and os.path.dirname(parent) in self.charts

    def overlays(self) -> list[str]:
        """The kustomizations that no other builds on. Of those in a loop, all: kustomize will name the fault."""
        bases = {
            base
            for folder, inputs in self.kustomizations.items()
            for base in inputs.folders - {folder, os.path.realpath(folder)}
            if base not in self.kustomizations or folder not in self.kustomizations[base].folders
        }
        return sorted(self.kustomizations.keys() - bases)


def _render(files: list[Bundle], layout: _Layout, named_charts: set[str], workspace: Workspace) -> Iterator[Bundle]:
    from karplint.sources import helm, kustomize
    from karplint.sources.expansion import Expansion
    from karplint.sources.values import standalone_release

    def overlay(bundle: Bundle) -> None:
        source = layout.kustomizations[bundle.home].kustomizations[0]
        if kustomization.content(source).get("kind") == "Component":
            bundle.skip(Position(source), "this component", "no overlay uses it")
        else:
            kustomize.build([bundle.home], bundle, workspace)

    def chart(bundle: Bundle) -> None:
        helm.render_local(
            bundle.home, standalone_release(bundle.home, workspace, bundle.home in named_charts), bundle, workspace
        )

    def is_library(folder: str) -> bool:
        return any(
            text(each.data, "type") == "library"
            for each in workspace.source(os.path.join(folder, "Chart.yaml")).documents
        )

    stages: list[tuple[str, list[str], Callable[[Bundle], None]]] = [
        ("overlay", layout.overlays(), overlay),
        ("chart", [folder for folder in sorted(layout.charts) if not is_library(folder)], chart),
    ]
    with Expansion(workspace, layout.not_manifests) as expansion:
        trees = expansion.grow(files)
        for kind, folders, render in stages:
            consumed = {path for tree in trees for bundle in tree for path in bundle.consumed} - named_charts
            roots = [Bundle(kind, f"{kind} {workspace.shown(each)}", each) for each in folders if each not in consumed]
            expansion.each(render, roots)
            trees += expansion.grow(roots)
    return _without_repeats(trees, named_charts)


def _without_repeats(trees: list[list[Bundle]], always: set[str]) -> Iterator[Bundle]:
    """Drops each root that another root delivers. Of two that deliver each other, the one that reaches more stays."""
    reach = {tree[0]: {path for bundle in tree for path in bundle.consumed} for tree in trees}
    consumed: set[str] = set()
    kept = set()
    for root in sorted(reach, key=lambda root: -len(reach[root])):
        if root.home not in consumed or root.home in always:
            kept.add(root)
            consumed |= reach[root]
    for root, *children in trees:
        if root in kept:
            if any(root.home in child.consumed for child in children):
                root.manifests, root.gaps = [], []
            yield from (root, *children)
