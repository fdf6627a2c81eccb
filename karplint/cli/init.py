import os

import click

from karplint.cli import console, options
from karplint.edit.files import write_file
from karplint.loading.config import config as configuration
from karplint.loading.config.request import Request
from karplint.loading.first_config import text_for
from karplint.loading.survey import survey
from karplint.system import KarplintError


@click.command("init")
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False))
def command(folder: str) -> None:
    """Write a commented .karplint.yaml with the clusters, releases and unread sources that are found.

    It never overwrites a configuration.
    """
    paths = [os.path.join(folder, name) for name in configuration.FILE_NAMES]
    if existing := next(filter(os.path.lexists, paths), None):
        raise KarplintError(f"{os.path.normpath(existing)} exists, and was left as it is")
    surveyed = survey(Request((folder,)), options.session()).load()
    if surveyed.config.file:
        raise KarplintError(f"{surveyed.config.file.source.name} holds for this folder, and a new file would hide it")
    write_file(paths[0], text_for(surveyed, os.path.abspath(folder)))
    console.note(f"wrote {os.path.normpath(paths[0])}; read its comments, and correct what was guessed")
