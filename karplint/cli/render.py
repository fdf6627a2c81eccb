from typing import Any

import click

from karplint.cli import console, options
from karplint.clusters import export
from karplint.loading.survey import survey


@click.command("render")
@options.sources
@options.verbose
@options.formats("yaml", "json")
def command(format_name: str, **given: Any) -> None:
    """Print the objects that each cluster would receive, with the values of Secrets blanked.

    Exits 2 if a source failed to render, or something that may hold or deliver a pool was not read.
    """
    surveyed = survey(options.request(**given), options.session()).load()
    clusters = {cluster.name: surveyed.asked_for(cluster) for cluster in surveyed.clusters}
    clusters = {name: manifests for name, manifests in clusters.items() if manifests}
    gaps = [gap for gap in surveyed.gaps() if gap.leaves_input_unchecked and surveyed.covers_gap(gap)]
    console.notes(console.listed_gaps(gaps, given["verbose"]))
    if modelled := sum(manifest.origin.is_modelled for manifests in clusters.values() for manifest in manifests):
        console.note(f"{modelled} object(s) are modelled rather than rendered, and are marked so; do not apply them")
    if len(clusters) > 1 and format_name == "yaml":
        console.note(f"this is for {len(clusters)} clusters; pick one with --cluster")
    console.end_progress()
    console.emit(export.FORMATS[format_name](clusters))
    if any(gap.may_hide_pools or (gap.is_failure_to_read and not gap.is_aside) for gap in gaps):
        raise click.exceptions.Exit(2)
