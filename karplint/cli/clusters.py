import json
from typing import Any

import click

from karplint.cli import console, options


@click.command("clusters")
@options.sources
@click.option(
    "--format", "format_name", type=click.Choice(["text", "json"]), default="text", help="How to report (text)."
)
def command(format_name: str, **given: Any) -> None:
    """List each cluster, its Karpenter release, the evidence for it, and its sources."""
    from karplint.engine.survey import survey
    from karplint.report.words import counted

    with survey(options.request(**given)) as surveyed:
        listed: list[dict[str, Any]] = [
            {
                "name": cluster.name,
                "karpenter": str(cluster.evidence.release) if cluster.evidence else None,
                "evidence": str(cluster.evidence.source) if cluster.evidence else None,
                "objects": sum(not manifest.origin.modelled for manifest in cluster.manifests),
                "sources": [bundle.label for bundle in cluster.bundles if bundle.manifests or bundle.gaps],
            }
            for cluster in surveyed.clusters
        ]
        for gap in surveyed.gaps():
            console.note(f"{gap.position}: {gap.message}")
    console.end_progress()
    if format_name == "json":
        console.emit(json.dumps({"clusters": listed}, indent=2) + "\n")
        return
    for each in listed:
        release = (
            f"Karpenter {each['karpenter']}, from {each['evidence']}"
            if each["karpenter"]
            else "no Karpenter release in sight"
        )
        console.emit_lines(
            [
                f"{each['name']}: {release}; {counted(each['objects'], 'object')}",
                *(f"  {source}" for source in each["sources"]),
            ]
        )
