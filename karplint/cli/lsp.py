import gc
from importlib.util import find_spec

import click

from karplint.system import KarplintError


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # VS Code's client adds it.
def command() -> None:
    """Run the language server, which shows findings in an editor as you type."""
    if not find_spec("pygls"):
        raise KarplintError(
            "the language server needs the extra `lsp`: install karplint again with it, "
            "as with `pip install '.[lsp]'` in its clone"
        )
    from karplint.cli.editor.server import serve

    # Unlike the other commands, this one lives long. Each survey that it drops is garbage for a full collection.
    gc.set_threshold(50_000, 1, 1)
    serve()
