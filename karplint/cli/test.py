import click

from karplint.cli import console
from karplint.engine import examples, rules
from karplint.system import KarplintError


@click.command("test")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False))
def command(folder: str) -> None:
    """Run the bad and good examples of the rules in a folder."""
    own = [rule for id, rule in rules.load({folder: None}).items() if id not in rules.built_in()]
    if not own:
        raise KarplintError(f"{folder} holds no rules")
    failures = [list(examples.failures(rule, folder)) for rule in own]
    console.emit_lines(
        [*(line for lines in failures for line in lines), f"{failures.count([])} of {len(own)} rules pass"]
    )
    raise click.exceptions.Exit(int(any(failures)))
