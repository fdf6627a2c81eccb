"""The command line: one module a command. Only the one that runs is imported, for a quick start."""

import atexit
import contextlib
import gc
import io
import os
import signal
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from karplint import __version__
from karplint.cli.console import note
from karplint.errors import KarplintError, internal_error

_NAMES = "argocd check clusters comment completion explain fit init lsp migrate plan render roundtrip rules test"


class _Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in self:
            raise KeyError(name)
        return import_module(f"karplint.cli.{name}").command


class _Karplint(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            with contextlib.suppress(OSError):  # After a hang-up there is no terminal.
                note("interrupted")
            ctx.exit(130)
        except (KarplintError, OSError) as error:
            note(f"error: {error}")
        except MemoryError:
            note("error: out of memory; check fewer files at a time")
        except Exception as error:
            if os.environ.get("KARPLINT_DEBUG"):
                raise
            note(internal_error(error))
        ctx.exit(2)


@click.group(
    cls=_Karplint,
    commands=_Commands(dict.fromkeys(_NAMES.split())),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="karplint")
def cli() -> None:
    """See what the cluster will do with your Karpenter and Argo CD manifests, before anything is applied."""


def main() -> None:
    # Manifests are many small objects that live to the end; by default the collector would scan them again and again.
    gc.set_threshold(1_000_000, 50, 100)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Renderers and scratch folders are cleaned up as after Ctrl-C. Under nohup, a hang-up stays ignored.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    cli(prog_name="karplint")
