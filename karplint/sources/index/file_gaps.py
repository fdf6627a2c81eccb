"""The gaps that belong to a file, and to no bundle: what is damaged, and the pools that were not read."""

import os
import re
from collections.abc import Iterator

from karplint.model import Cause, Doubt, Reach, SourceKind, SourceText
from karplint.sources.index.entry import Entry
from karplint.sources.index.facts import Facts, defining_pools
from karplint.sources.index.layout import Layout
from karplint.sources.index.readers import Readers, gives_our_objects
from karplint.sources.render.tools import KUSTOMIZATION_FILES
from karplint.sources.unread import bystanders, definitions, pools
from karplint.sources.unread.damage import Usage, damage_of
from karplint.sources.workspace import Workspace


def gaps_of_files(facts: dict[str, Facts], entries: list[Entry], layout: Layout, workspace: Workspace) -> list[Doubt]:
    flawed = [workspace.source(path) for path, found in facts.items() if found.is_flawed]
    embedding = [workspace.source(path) for path, found in facts.items() if found.embeds_pools]
    checked = {path: kinds for path, found in facts.items() if (kinds := found.names.keys() & definitions.KINDS)}
    gaps = [
        *_damage(flawed, entries, layout, workspace),
        *_unread_pools(embedding, entries, checked, layout, workspace),
    ]
    consumed = {path for entry in entries for path in entry.summary.consumed} if gaps else set()
    return [gap if gap.position.source.path in consumed else _weighed(gap, checked, layout, workspace) for gap in gaps]


def _weighed(gap: Doubt, checked: dict[str, set[str]], layout: Layout, workspace: Workspace) -> Doubt:
    """For a file that no source uses. A template, or an unread pool, is an info if it reaches no cluster."""
    if gap.cause not in (Cause.UNREAD_POOL, Cause.TEMPLATE_FOR_ANOTHER_TOOL):
        return gap
    name = os.path.basename(gap.position.source.path)
    naming = (file for file in layout.terraform if name in workspace.source(file).text)
    if name.endswith(".tftpl") and layout.terraform and not any(naming):
        return bystanders.as_an_info(gap, "no Terraform file names it")
    return bystanders.weighed(gap, workspace, checked)


def _damage(sources: list[SourceText], entries: list[Entry], layout: Layout, workspace: Workspace) -> Iterator[Doubt]:
    summaries = [entry.summary for entry in entries] if sources else []
    delivered = {path for found in summaries if SourceKind(found.kind).delivers for path in found.consumed}
    ours = filter(gives_our_objects, entries if sources else ())
    beside_ours = delivered & {path for entry in ours for path in entry.summary.consumed}
    feeding = {path for found in summaries for path in found.feeding}
    roots = {*layout.delivering_modules.roots, *layout.terragrunt_units}
    templates = {*layout.helmfiles, *(path for found in summaries if found.home in roots for path in found.consumed)}
    readers = Readers(entries, [source.path for source in sources if source.error], layout, workspace)
    for source in sources:
        if source.path in layout.terraform or (source.path in templates and re.search(r"[{$%]\{", source.text)):
            continue  # It is not YAML, or only once it is expanded.
        path = source.path
        is_needed = source.is_piped or path in feeding or (source.error is not None and readers.need(source))
        usage = Usage(
            path in delivered,
            is_needed,
            layout.is_rendered(path),
            path in beside_ours,
            path in layout.overlay_resources,
        )
        yield from damage_of(source, usage)


def _unread_pools(
    sources: list[SourceText], entries: list[Entry], checked: dict[str, set[str]], layout: Layout, workspace: Workspace
) -> Iterator[Doubt]:
    pool_files = {path for entry in entries for path in entry.summary.pool_files}
    class_files = {path for entry in entries for path in entry.summary.class_files}

    def is_covered(path: str, kind: str) -> bool:
        return path in (pool_files if kind == definitions.POOL else class_files)

    def is_settled(chart: str) -> bool:
        bundles = [entry.bundle for entry in entries if chart in entry.summary.consumed]
        gives_others = any(found.kind in definitions.KINDS for bundle in bundles for found in bundle.manifests)
        return gives_others or (
            bool(bundles) and not any(one.is_in_doubt(Reach.DEPLOYMENT) or one.unseen_inputs for one in bundles)
        )

    code_files = [file for file in workspace.code_files if file not in layout.templates]
    yield from pools.in_charts(
        defining_pools(sorted(layout.templates), workspace), layout.charts, is_covered, is_settled, workspace
    )
    yield from pools.in_other_files(defining_pools(code_files, workspace), is_covered, checked, workspace)
    for source in sources:
        if os.path.basename(source.path) not in KUSTOMIZATION_FILES:
            yield from pools.inside_documents(source, is_covered)
