import os
from dataclasses import replace
from typing import Any

import click

from karplint.cli import console, options, outputs
from karplint.engine.tally import notes_on
from karplint.loading.survey import survey
from karplint.planning.bill import render
from karplint.planning.bill.explain import explain
from karplint.system import KarplintError, did_you_mean, git_root

_KINDS = "nodepools,ec2nodeclasses,nodeclaims,nodes,pods,daemonsets,deployments,cronjobs,pdb,pvc,pv"


@click.command("nodes", epilog=f"\b\nTo make the export:\n  kubectl get -o yaml --all-namespaces {_KINDS} > live.yaml")
@options.sources
@options.live
@click.option("--node", "names", multiple=True, metavar="NAME", help="List every obstacle of this node.")
@options.suggest
@options.formats(*render.FORMATS, "html")
@options.output
@options.verbose
def command(names: tuple[str, ...], suggest: bool, format_name: str, output: str | None, **given: Any) -> None:
    """Say what the running nodes cost, why each of them stays, and what would save most.

    PATHS, or else the Git repository around the current folder, give each cause its line. Neither is needed.
    """
    if not given["live"]:
        raise click.UsageError(f"--live is needed; make the file with: kubectl get -o yaml --all-namespaces {_KINDS}")
    session, request = options.session(), options.request(**given)
    if not given["paths"] and not git_root(os.getcwd()):
        request = replace(request, paths=())
    surveyed = survey(request, session).load()
    outputs.refuse_inputs([output], request, surveyed)
    running = next(change.running_fleet for change in surveyed.changes if change.live)
    if running is None:
        raise KarplintError(f"--live {given['live']}: it holds no nodes; export these kinds: {_KINDS}")
    for name in (name for name in names if name not in running.export.nodes):
        raise KarplintError(f"there is no node {name!r} in the export{did_you_mean(name, running.export.nodes)}")
    bill = explain(running, suggest or format_name == "html", session.progress)
    named = [node for node in bill.nodes if node.name in names]
    unread = console.listed_gaps([gap for gap in surveyed.gaps() if gap.leaves_input_unchecked], given["verbose"])
    console.notes(notes_on(surveyed) if running.in_git.entries else ())

    def in_format(name: str) -> str:
        if name != "html":
            return render.FORMATS[name](bill, named, unread)
        from karplint.cli.page import fleets

        return fleets.of_bill(bill, unread)

    outputs.deliver(in_format, format_name, output, "text")
