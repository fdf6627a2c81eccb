import click

from karplint.cli import console, options
from karplint.engine import reference
from karplint.loading.config import selectors
from karplint.system import KarplintError


@click.command("explain")
@click.argument("rule", shell_complete=options.complete_rule)
@options.rule_folders
def command(rule: str, rule_folders: tuple[str, ...]) -> None:
    """Say what a rule finds, why it matters, and how to fix it."""
    known = reference.rules_here(rule_folders)
    if fault := selectors.fault_in(rule, known):
        raise KarplintError(fault)
    console.emit_lines(
        line for id in sorted(known) if selectors.matches(id, [rule]) for line in reference.explanation(known[id])
    )
