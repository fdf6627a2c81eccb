from collections.abc import Iterator
from typing import Any

import click

from karplint.cli import console, options
from karplint.clusters import Cluster
from karplint.files.conventions import Row
from karplint.karpenter import providers
from karplint.loading.survey import survey
from karplint.model import Reach
from karplint.model.account import is_whole
from karplint.report import escape
from karplint.report.words import counted
from karplint.sources.workspace import Workspace

_MOST_LISTED = 6


@click.command("clusters")
@options.sources
@options.verbose
@options.formats("text", "json")
def command(format_name: str, **given: Any) -> None:
    """List each cluster that has pools, with its Karpenter release, its classes and its sources."""
    surveyed = survey(options.request(**given), options.session()).load()
    described = [
        _describe(cluster, surveyed.workspace)
        for cluster in sorted(surveyed.clusters, key=lambda one: not one.has_pools)
    ]
    console.notes(console.listed_gaps(surveyed.gaps(), given["verbose"]))
    if format_name == "json":
        console.emit(escape.json_document({"clusters": described}))
    else:
        listed = described if given["verbose"] else [cluster for cluster in described if cluster["pools"]] or described
        console.emit_lines(line for cluster in listed for line in _lines(cluster, given["verbose"]))
        if rest := len(described) - len(listed):
            console.emit_lines([f"and {counted(rest, 'group')} without pools; --verbose lists each"])


def _describe(cluster: Cluster, workspace: Workspace) -> dict[str, Any]:
    pools = sorted(pool.name for pool in cluster.pools)
    classes = sorted(found.name for found in cluster.manifests if (found.group, found.kind) in providers.BY_CLASS_KIND)
    return {
        "name": cluster.name,
        "karpenter": str(evidence.release) if (evidence := cluster.shown_evidence) else None,
        "evidence": str(evidence.source) if evidence else None,
        "kubernetes": f"1.{cluster.kubernetes}" if cluster.kubernetes else None,
        "built_by": _built_by(cluster),
        "guesses": sorted({guess.message for bundle in cluster.bundles if (guess := bundle.doubt_on(Reach.CHOICE))}),
        "conventions": _conventions_of(cluster, workspace),
        "objects": sum(not manifest.origin.is_modelled for manifest in cluster.manifests),
        "pools": len(pools),
        "classes": len(classes),
        "pool_names": pools,
        "class_names": classes,
        "sources": [bundle.label for bundle in cluster.bundles if bundle.manifests or bundle.gaps],
    }


def _conventions_of(cluster: Cluster, workspace: Workspace) -> list[dict[str, str]]:
    """The rows that apply to the paths at the top of the cluster's sources."""
    rows: dict[str, Row] = {}
    for top in {entry.lineage()[0] for entry in cluster.entries}:
        rows.update(workspace.conventions.rows_along(top.home, workspace.root, is_folder=not top.is_a_file))
    return [
        {"path": workspace.relative(path), "role": row.role, "row": row.words} for path, row in sorted(rows.items())
    ]


def _built_by(cluster: Cluster) -> dict[str, Any] | None:
    built = cluster.infrastructure
    if not built or not built.cluster:
        return None
    zones = sorted(filter(is_whole, set(built.own.zones)))
    groups = None if built.other_nodes is None else len(built.other_nodes)
    return {"name": built.name, "at": str(built.cluster.at), "zones": zones, "node_groups": groups}


def _lines(cluster: dict[str, Any], verbose: bool) -> Iterator[str]:
    release = f"Karpenter {cluster['karpenter']}, from {cluster['evidence']}"
    release = release if cluster["karpenter"] else "no Karpenter version was found"
    yield f"{cluster['name']}: {release}; {counted(cluster['objects'], 'object')}"
    if built := cluster["built_by"]:
        version = f" on Kubernetes {cluster['kubernetes']}" if cluster["kubernetes"] else ""
        zones = f", in {', '.join(built['zones'])}" if built["zones"] else ""
        yield f"  the EKS cluster {built['name']}{version}{zones}, from {built['at']}"
    yield from (f"  {guess}" for guess in cluster["guesses"])
    yield from (f"  {one['path']}: {one['role']} ({one['row']})" for one in cluster["conventions"] if verbose)
    for noun, names in (
        ("pool", cluster["pool_names"]),
        ("class", cluster["class_names"]),
        ("source", cluster["sources"]),
    ):
        shown = names if verbose else names[:_MOST_LISTED]
        more = f", and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        yield f"  {counted(len(names), noun)}{': ' if names else ''}{', '.join(shown)}{more}"
