import os

import click

from karplint.cli import console, options
from karplint.cli.plugin import sidecar
from karplint.cli.plugin.generate import generate


@click.group("argocd")
def command() -> None:
    """The Argo CD config-management plugin."""


@command.command("generate")
@click.option(
    "--config",
    type=options.FILE,
    envvar="KARPLINT_SIDECAR_CONFIG",
    help="The sidecar's configuration, if not karplint.yaml beside plugin.yaml.",
)
def generate_command(config: str | None) -> None:
    """Render the current folder, check it, and print its objects.

    On any failure, nothing is printed to standard output.
    """
    verdict = generate(os.getcwd(), os.environ, sidecar.load(config), options.session(with_cache=False))
    click.echo(verdict.message, nl=False, err=True)
    if verdict.manifests is None:
        raise click.exceptions.Exit(1)
    console.emit(verdict.manifests.encode())
