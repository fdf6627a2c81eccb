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
from karplint.system import KarplintError, internal_error

_GROUPS = {
    "Check": {
        "check": "Report the faults in files, folders or standard input.",
        "plan": "Say what a change does to objects, nodes and the bill.",
        "fit": "Say which node each workload gets, or why it gets none.",
        "nodes": "Say what the running nodes cost, and why each stays.",
    },
    "See what karplint sees": {
        "clusters": "List the clusters, with their releases and sources.",
        "render": "Print the objects that each cluster would receive.",
        "roundtrip": "Show each object beside what the cluster reads back.",
    },
    "Write files": {
        "init": "Write a first configuration.",
        "migrate": "Move pools and classes from v1beta1 to v1.",
    },
    "Rules": {
        "rules": "List the rules.",
        "explain": "Say what a rule finds, and how to fix it.",
        "test": "Run the examples of your own rules.",
    },
    "Connect it to": {
        "lsp": "An editor, as a language server.",
        "comment": "A GitHub pull request, by posting a report.",
        "argocd": "Argo CD, as a config-management plugin.",
        "completion": "A shell, by printing a completion script.",
    },
}
_EXAMPLE = """\b
For example, to see what your edits break, replace and cost:
  karplint check --base HEAD
"""


class _Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in self:
            raise KeyError(name)
        return import_module(f"karplint.cli.{name}").command


class _Karplint(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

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


def _print_the_version(context: click.Context, _parameter: click.Parameter, is_given: bool) -> None:
    if not is_given or context.resilient_parsing:
        return
    from karplint.capacity import catalogue
    from karplint.karpenter.providers import AWS, AZURE

    click.echo(f"karplint, version {__version__}")
    click.echo(f"newest Karpenter known: {AWS.newest} for AWS, {AZURE.newest} for Azure")
    click.echo(f"instance types and prices: {catalogue.built_in().priced}")
    context.exit()


@click.group(
    cls=_Karplint,
    commands=_Commands({name: None for commands in _GROUPS.values() for name in commands}),
    epilog=_EXAMPLE,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_the_version,
    help="Show the version, and how recent its knowledge is.",
)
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
