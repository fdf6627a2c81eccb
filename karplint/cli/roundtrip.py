from typing import Any

import click

from karplint.cli import console, options
from karplint.engine.tally import notes_on
from karplint.loading.survey import survey
from karplint.planning.side_by_side import compare_all


@click.command("roundtrip")
@options.sources
def command(**given: Any) -> None:
    """Show each object as you wrote it, beside what the cluster reads back.

    Exits 1 if one is refused, changes on every apply, or stays OutOfSync.
    """
    surveyed = survey(options.request(**given), options.session()).load()
    results = [result for cluster in surveyed.clusters for result in compare_all(cluster, surveyed.covers)]
    unread = [gap for gap in surveyed.gaps() if gap.may_hide_pools and surveyed.covers_gap(gap)]
    console.notes([*notes_on(surveyed), *(f"{gap.position}: {gap.message}" for gap in unread)])
    console.emit_lines([line for lines, _ in results for line in (*lines, "")] or ["No objects."])
    raise click.exceptions.Exit(int(bool(unread) or not all(is_stable for _, is_stable in results)))
