from typing import Any

import click

from karplint.cli import console, options


@click.command("plan")
@options.sources
@options.base
@options.live
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="How to report (text).",
)
@options.output
@options.verbose
@click.option("--detailed-exitcode", is_flag=True, help="Exit 1 if nodes would, or may, be replaced or deleted.")
def command(format_name: str, output: str | None, detailed_exitcode: bool, **given: Any) -> None:
    """Say what a change will do to running nodes.

    Exits 2 if a pool could not be planned, or something that may hold or deliver one was not read.
    """
    from karplint.edit.files import write_file
    from karplint.engine.run import notes_on
    from karplint.engine.survey import survey
    from karplint.plan import planner, render

    if not given["base"] and not given["live"]:
        raise click.UsageError("give the state before the change, with --base or --live")
    with survey(options.request(**given)) as surveyed:
        plans = planner.plan(surveyed.clusters)
        gaps = [gap for gap in surveyed.gaps() if gap.reason.leaves_input_unchecked]
        listed = [gap for gap in gaps if gap.may_hide_pools or not gap.is_aside or given["verbose"]]
        unread = list(dict.fromkeys(f"{gap.position}: {gap.message}" for gap in listed))
        console.note_folded(len(gaps) - len(listed))
        gaps += surveyed.base.gaps() if surveyed.base else ()  # The notes name these.
        for note in notes_on(surveyed):
            console.note(note)
    console.end_progress()
    if output:
        write_file(output, render.FORMATS[format_name](plans, unread))
    console.emit(render.FORMATS["text" if output else format_name](plans, unread))
    pools = [pool for cluster in plans for pool in cluster.pools]
    if any(pool.action == "unknown" for pool in pools) or any(gap.may_hide_pools for gap in gaps):
        raise click.exceptions.Exit(2)
    raise click.exceptions.Exit(int(detailed_exitcode and any(pool.disrupts for pool in pools)))
