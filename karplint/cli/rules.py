import json

import click

from karplint.cli import console, options
from karplint.engine import reference


@click.command("rules")
@options.rule_folders
@options.formats("text", "json", "markdown")
def command(rule_folders: tuple[str, ...], format_name: str) -> None:
    """List the rules. As markdown, that is the rule reference."""
    rules = sorted(reference.rules_here(rule_folders).values(), key=lambda rule: rule.id)
    if format_name == "json":
        console.emit(json.dumps([rule.help._asdict() for rule in rules], indent=2) + "\n")
    elif format_name == "markdown":
        console.emit(reference.as_markdown(rules))
    else:
        width = max(len(rule.id) for rule in rules)
        console.emit_lines(f"{rule.id:{width}}  {rule.severity:7}  {rule.help.summary}" for rule in rules)
