"""The options that several commands share."""

import os
from collections.abc import Callable
from typing import Any

import click

from karplint.cli import console
from karplint.engine.rules import built_in
from karplint.loading.config.request import Request
from karplint.sources.programs import USUAL_MEMORY
from karplint.sources.session import Session
from karplint.sources.workspace import RenderOptions
from karplint.system import cache

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(dir_okay=False, readable=False)


def _all(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def complete_rule(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [rule_id for rule_id in built_in() if rule_id.startswith(typed)]


def _not_empty(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    """An unset variable in CI must not quietly turn the comparison off."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty; is a variable not set?")
    return value


def _assignments(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    if not all("=" in assignment[1:] for assignment in given):
        raise click.BadParameter("write it as NAME=VALUE")
    return given


sources = _all(
    click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False)),
    click.option(
        "--karpenter-version", metavar="VERSION", help="The release that runs, in place of what the input shows."
    ),
    click.option("--kubernetes-version", metavar="VERSION", help="The cluster's Kubernetes version, such as 1.33."),
    click.option(
        "--crds", multiple=True, type=click.Path(), help="A file or folder of CRDs, in place of what karplint knows."
    ),
    click.option("--config", type=FILE, help="Use this file in place of the nearest .karplint.yaml."),
    click.option("--cluster", metavar="NAME", help="Only this cluster; see `karplint clusters`."),
    click.option("--isolated", is_flag=True, help="Read only the given files, not the rest of their cluster."),
    click.option(
        "--values", "values_files", multiple=True, type=FILE, help="A values file for a chart among the paths."
    ),
    click.option(
        "--set", "set_values", multiple=True, metavar="KEY=VALUE", help="A value for a chart among the paths."
    ),
    click.option(
        "--var-file",
        "variable_files",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False),
        help="A file of variables for Terraform, in place of each of a root's own.",
    ),
    click.option(
        "--var",
        "variables",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_assignments,
        help="A variable for Terraform.",
    ),
    click.option("--fetch-charts", is_flag=True, help="Download the remote charts that karplint does not model."),
    click.option(
        "--no-cache",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _parameter, is_given: context.meta.update(no_cache=is_given),
        help="Neither read nor write the cache.",
    ),
    click.option(
        "--render-timeout",
        type=click.FloatRange(0, min_open=True),
        default=60,
        envvar="KARPLINT_RENDER_TIMEOUT",
        metavar="SECONDS",
        help="The time limit for each run of helm or kustomize (60).",
    ),
    click.option(
        "--render-memory",
        type=click.IntRange(128, 2**30),
        default=USUAL_MEMORY,
        envvar="KARPLINT_RENDER_MEMORY",
        metavar="MIB",
        help=f"The memory limit for each run of helm or kustomize ({USUAL_MEMORY}).",
    ),
)
live = click.option(
    "--live",
    type=click.Path(allow_dash=True, readable=False),
    metavar="FILE",
    callback=_not_empty,
    help="The output of `kubectl get -o yaml`, as evidence.",
)
base = click.option(
    "--base",
    metavar="REF|PATH",
    callback=_not_empty,
    help="The state before the change: a Git revision, a folder or a file.",
)
output = click.option("--output", "-o", type=FILE, help="Write the chosen format here, and print for people.")
verbose = click.option(
    "--verbose",
    "-v",
    is_flag=True,
    help="List the infos on input that is not about Karpenter, instead of counting them.",
)
suggest = click.option("--suggest", is_flag=True, help="Try edits to each pool, and say what each would save and risk.")
rule_folders = click.option(
    "--rules", "rule_folders", multiple=True, type=click.Path(file_okay=False), help="A folder of your own rules."
)


def request(
    paths: tuple[str, ...],
    values_files: tuple[str, ...],
    set_values: tuple[str, ...],
    fetch_charts: bool,
    render_timeout: float,
    render_memory: int,
    variable_files: tuple[str, ...],
    **rest: Any,
) -> Request:
    render = RenderOptions(
        tuple(map(os.path.abspath, values_files)), set_values, fetch_charts, render_timeout, render_memory
    )
    return Request(paths or (".",), render=render, variable_files=tuple(map(os.path.abspath, variable_files)), **rest)


def session(with_cache: bool = True) -> Session:
    """A session that ends with the running command."""
    context = click.get_current_context()
    folder = cache.usual_folder() if with_cache and not context.meta.get("no_cache") else ""
    return context.with_resource(Session(console.progress(), folder))


def formats(*names: str) -> Decorator:
    """The first is the default."""
    help = f"How to report ({names[0]})."
    return click.option("--format", "format_name", type=click.Choice(names), default=names[0], help=help)
