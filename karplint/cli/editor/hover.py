"""What `fit` and `plan` say of the pool or the workload under the cursor."""

import re
from collections.abc import Iterator
from dataclasses import replace

from karplint.change.change import Change
from karplint.cli.editor.project import Project
from karplint.files import git
from karplint.loading.survey import Survey
from karplint.model import Manifest, SourceText
from karplint.planning import fit, planner, render_fit, render_pools
from karplint.report import escape
from karplint.report.words import counted
from karplint.system import KarplintError, git_root

_MOST_CLUSTERS = 3
# What ends a document, or a block of Terraform.
_BORDER = re.compile(r"^(?:---|\})(?=\s|$)", re.M)


def text_at(source: SourceText, offset: int, surveyed: Survey, project: Project) -> str:
    """Empty if there is neither a pool nor a workload."""
    found = [(change, _objects_at(source, offset, change)) for change in surveyed.changes]
    found = [(change, manifests) for change, manifests in found if any(_is_shown(one, change) for one in manifests)]
    lines = []
    for change, manifests in found[:_MOST_CLUSTERS]:
        lines.append(f"cluster {change.after.name}")
        for manifest in manifests:
            lines += _of_pool(manifest, change, project) if manifest.kind == "NodePool" else _of_pods(manifest, change)
    if len(found) > _MOST_CLUSTERS:
        lines.append(f"and {counted(len(found) - _MOST_CLUSTERS, 'more cluster')}; see `karplint fit`")
    gaps = [gap for gap in surveyed.gaps() if gap.may_hide_pools] if found else []
    lines += [f"not read: {gap.position}: {gap.message}" for gap in gaps[:_MOST_CLUSTERS]]
    return "\n".join(map(escape.terminal, lines))


def _is_shown(manifest: Manifest, change: Change) -> bool:
    placements = change.placements
    if manifest.kind == "NodePool":
        return manifest.name in placements.pool_names
    workloads = placements.replicas.workloads if placements.resources else ()
    return any(workload.manifest is manifest and not workload.is_a_daemon for workload in workloads)


def _objects_at(source: SourceText, offset: int, change: Change) -> list[Manifest]:
    """Several, if one template gives several objects."""
    borders = [match.start() for match in _BORDER.finditer(source.text)]
    first = max((border for border in borders if border <= offset), default=0)
    last = min((border for border in borders if border > offset), default=len(source.text))
    shaped = [manifest for manifest in change.after.manifests if source.path in manifest.origin.inputs()]
    places = {manifest: manifest.locate(("apiVersion",), at_key=True) for manifest in shaped}
    starts = {manifest: place.start for manifest, place in places.items() if place.source.path == source.path}
    if near := [start for start in starts.values() if first <= start <= last]:
        chosen = max((start for start in near if start <= offset), default=min(near))
        return [manifest for manifest, start in starts.items() if start == chosen]
    # A patch names its object.
    words = set(re.findall(r"""\b(?:kind|name):\s*["']?([\w.-]+)""", source.text[first:last]))
    return [manifest for manifest in shaped if {manifest.kind, manifest.name} <= words]


def _of_pool(pool: Manifest, change: Change, project: Project) -> Iterator[str]:
    for found in fit.pools_named(pool.name, change):
        yield from render_fit.pool_lines(found)
    repository = git_root(project.home.folder)
    if not repository or not git.tree_of("HEAD", repository):
        return
    try:
        changes = [one for one in project.against_head().changes if one.after.name == change.after.name]
        plans = [one for cluster in planner.plan(changes).clusters for one in cluster.pools if one.name == pool.name]
    except KarplintError as error:
        yield f"  since HEAD: not known, as {error}"
        return
    for plan in plans:
        row = render_pools.row_of((plan,))
        yield from (f"  since HEAD: {row.verdict}", *(f"      {detail}" for detail in row.details))


def _of_pods(manifest: Manifest, change: Change) -> Iterator[str]:
    for found in fit.workloads_in(manifest, change):
        yield from render_fit.workload_lines(replace(found, types=None))
