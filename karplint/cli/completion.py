import click
from click.shell_completion import get_completion_class

from karplint.cli import console


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the completion script for a shell."""
    completion = get_completion_class(shell)
    assert completion
    console.emit(
        completion(click.get_current_context().find_root().command, {}, "karplint", "_KARPLINT_COMPLETE").source()
        + "\n"
    )
