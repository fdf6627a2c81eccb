from typing import Any

import click

from karplint.cli import console, options, outputs
from karplint.engine import plans
from karplint.loading.survey import survey
from karplint.planning import render


@click.command("plan")
@options.sources
@options.base
@options.live
@options.formats(*render.FORMATS, "html")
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
    plan, notes = plans.of_request(surveyed, request, console.listed_gaps(gaps, given["verbose"]))
    console.notes(notes)

    def in_format(name: str) -> str:
        if name != "html":
            return render.FORMATS[name](plan)
        from karplint.cli.page import changes

        return changes.of_plan(plan, notes)

    outputs.deliver(in_format, format_name, output, "text")
    if not plan.is_complete:
        raise click.exceptions.Exit(2)
    raise click.exceptions.Exit(
        int(detailed_exitcode and any(pool.disrupts and not pool.accepted for pool in plan.pools))
    )
