"""Renders a repository from the top. A chart or an overlay that nothing delivers is rendered by itself."""

import os
from collections.abc import Iterator

from karplint.index.expansion import Expansion
from karplint.index.layout import Layout
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.render import kustomization
from karplint.sources.render.helm_values import standalone_settings
from karplint.sources.render.recipes import LocalChart, Overlay
from karplint.sources.render.table import render
from karplint.sources.source_text import Position
from karplint.sources.workspace import Workspace


def render_all(files: list[Bundle], layout: Layout, named_charts: set[str], workspace: Workspace) -> list[Bundle]:
    def render_overlay(bundle: Bundle) -> None:
        source = layout.kustomizations[bundle.home].kustomizations[0]
        if kustomization.content(source).get("kind") == "Component":
            bundle.skip(Position(source), "this component", "no overlay uses it")
        else:
            render(Overlay(bundle.home), bundle, workspace)

    def render_chart(bundle: Bundle) -> None:
        settings = standalone_settings(bundle.home, workspace, use_flags=bundle.home in named_charts)
        render(LocalChart(bundle.home, settings), bundle, workspace)

    # Each stage takes only what the earlier ones have not delivered.
    stages = [
        (SourceKind.OVERLAY, layout.overlays(), render_overlay),
        (SourceKind.CHART, layout.installable_charts(), render_chart),
    ]
    with Expansion(workspace, layout.not_manifests) as expansion:
        trees = expansion.grow(
            [*files, *_render_helmfiles(layout, expansion, workspace), *_terraform(layout, workspace)]
        )
        for kind, folders, render_root in stages:
            consumed = {path for tree in trees for bundle in tree for path in bundle.consumed} - named_charts
            roots = [Bundle(kind, f"{kind} {workspace.shown(home)}", home) for home in folders if home not in consumed]
            expansion.in_parallel(render_root, roots)
            trees += expansion.grow(roots)
    return list(_without_repeats(trees, named_charts))


def _render_helmfiles(layout: Layout, expansion: Expansion, workspace: Workspace) -> Iterator[Bundle]:
    for path in layout.helmfiles:
        from karplint.sources.helmfile.bundles import declare

        bundles, releases = declare(workspace.source(path), workspace)
        expansion.in_parallel(lambda pending: pending[0].fill(pending[1]), releases)
        yield from bundles


def _terraform(layout: Layout, workspace: Workspace) -> Iterator[Bundle]:
    for path in layout.terraform_roots:
        from karplint.sources.terraform.root import bundles_of

        yield from bundles_of(workspace.source(path), os.path.dirname(path), workspace)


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
