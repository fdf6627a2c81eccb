from typing import Any

import click

from karplint.cli import console, options, outputs
from karplint.edit.files import write_file
from karplint.engine.tally import notes_on
from karplint.loading.base_settings import under_the_base
from karplint.loading.survey import survey
from karplint.planning import hidden, planner, render
from karplint.system import KarplintError


@click.command("plan")
@options.sources
@options.base
@options.live
@options.formats("text", "json", "markdown")
@options.output
@options.verbose
@click.option("--detailed-exitcode", is_flag=True, help="Exit 1 if nodes would, or may, be replaced or deleted.")
def command(format_name: str, output: str | None, detailed_exitcode: bool, **given: Any) -> None:
    """Say what a change will do to each object, and to running nodes.

    Exits 2 if a pool could not be planned, or the effect of a changed file is not known.
    """
    request = options.request(**given)
    surveyed = survey(request, options.session()).load()
    if not surveyed.base and not given["live"]:
        raise click.UsageError("give the state before the change, with --base or --live; or give a Terraform plan")
    outputs.refuse_inputs([output], request, surveyed)
    gaps = [gap for gap in surveyed.gaps() if gap.leaves_input_unchecked]
    plan = planner.plan(surveyed.changes, surveyed.difference, console.listed_gaps(gaps, given["verbose"]))
    # Without a base, nothing shows that an unread source stays as it is.
    is_complete = plan.is_complete and bool(surveyed.base or not any(gap.may_hide_pools for gap in gaps))
    try:
        if earlier := under_the_base(surveyed, request):
            strict = earlier.surveyed.load()
            plan = hidden.with_what_is_hidden(plan, planner.plan(strict.changes, strict.difference))
    except KarplintError as error:
        console.note(f"what this change hides is not known, as the base's settings cannot be used: {error}")
    console.notes(notes_on(surveyed))
    if output:
        write_file(output, render.FORMATS[format_name](plan))
    console.emit(render.FORMATS["text" if output else format_name](plan))
    if not is_complete:
        raise click.exceptions.Exit(2)
    raise click.exceptions.Exit(
        int(detailed_exitcode and any(pool.disrupts and not pool.accepted for pool in plan.pools))
    )
