import os

import click

from karplint.cli import console, options


@click.group("argocd")
def command() -> None:
    """The Argo CD config-management plugin."""


@command.command()
@click.option(
    "--config",
    type=options.FILE,
    envvar="KARPLINT_SIDECAR_CONFIG",
    help="The sidecar's configuration, if not karplint.yaml beside plugin.yaml.",
)
def generate(config: str | None) -> None:
    """Render the current folder, check it, and print its objects.

    On any failure, nothing is printed to standard output.
    """
    from karplint.plugin import generate, sidecar

    verdict = generate.generate(os.getcwd(), os.environ, sidecar.load(config), options.session(with_cache=False))
    click.echo(verdict.message, nl=False, err=True)
    if verdict.manifests is None:
        raise click.exceptions.Exit(1)
    console.emit(verdict.manifests.encode())
