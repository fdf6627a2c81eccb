from typing import Any

import click

from karplint.cli import console, options, outputs
from karplint.engine.tally import notes_on
from karplint.loading.survey import survey, with_piped_pods_as_live
from karplint.planning import fit, render_fit
from karplint.system import KarplintError, did_you_mean


@click.command("fit")
@options.sources
@options.live
@click.option("--pool", "pools", multiple=True, metavar="NAME", help="List this pool's types, and its workloads.")
@click.option(
    "--workload",
    "workloads",
    multiple=True,
    metavar="[NAMESPACE/]NAME",
    help="List the types that hold this workload, and why other pools do not.",
)
@click.option(
    "--at",
    type=click.Choice(["min", "max"]),
    default="min",
    help="With max, pack each autoscaler's maximum, and name the limit that each workload meets first.",
)
@options.suggest
@options.formats(*render_fit.FORMATS, "html")
@options.output
@options.verbose
def command(
    pools: tuple[str, ...],
    workloads: tuple[str, ...],
    at: str,
    suggest: bool,
    format_name: str,
    output: str | None,
    **given: Any,
) -> None:
    """Say which nodes each pool can launch, which node each workload gets, and what the fleet costs.

    To learn why a pod is Pending: kubectl get pod NAME -o yaml | karplint fit . -

    Exits 2 if something that may hold or deliver a pool was not read.
    """
    session = options.session()
    request = with_piped_pods_as_live(options.request(**given), session)
    surveyed = survey(request, session).load()
    outputs.refuse_inputs([output], request, surveyed)
    changes = [change for change in surveyed.changes_asked_for() if change.placements.resources]
    _require("pool", pools, {name for change in changes for name in change.placements.pool_names})
    launching = (workload for change in changes for workload in change.placements.workloads.values())
    waiting = (pod for change in changes if change.running_now for pod in change.running_now.pending_pods)
    _require("workload", workloads, set().union(*map(fit.names_of, launching), *map(fit.names_of_pod, waiting)))
    suggest |= format_name == "html"
    fits = [fit.fit(change, pools, workloads, at == "max", suggest, session.progress) for change in changes]
    fits = [cluster for cluster in fits if cluster.pools or cluster.workloads or cluster.pending_pods]
    gaps = [gap for gap in surveyed.gaps() if gap.leaves_input_unchecked]
    unread = console.listed_gaps(gaps, given["verbose"])
    console.notes(notes := notes_on(surveyed))

    def in_format(name: str) -> str:
        if name != "html":
            return render_fit.FORMATS[name](fits, unread)
        from karplint.cli.page import fleets

        nodes = {change.after.name: fit.packed_nodes(change, at == "max") for change in changes}
        return fleets.of_fit(fits, nodes, unread, notes)

    outputs.deliver(in_format, format_name, output, "text")
    raise click.exceptions.Exit(2 if any(gap.may_hide_pools for gap in gaps) else 0)


def _require(noun: str, names: tuple[str, ...], known: set[str]) -> None:
    for name in names:
        if name not in known:
            raise KarplintError(f"there is no {noun} {name!r} in a cluster with pools{did_you_mean(name, known)}")
