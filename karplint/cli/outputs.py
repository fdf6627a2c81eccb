"""Prints or writes a report, and never over an input, as `--summary *.yaml` would."""

import os
import re
from collections.abc import Callable, Iterator

import click

from karplint.cli import console
from karplint.loading.config.request import Request
from karplint.loading.survey import Survey
from karplint.model import SourceText
from karplint.sources.render.tools import KUSTOMIZATION_FILES
from karplint.system import KarplintError, is_within

# No report has one of these formats.
_ENDINGS_OF_INPUT = (
    *(".yaml", ".yml", ".gotmpl", ".tpl", ".tftpl", ".tgz"),
    *(".tf", ".tofu", ".tfvars", ".hcl", ".tf.json", ".tofu.json", ".tfvars.json"),
)
_INPUT_IN_JSON = re.compile(r'(?<!\\)"(apiVersion|terraform_version)"\s*:|\A\s*\{\s*"version": *\d+,\s*"findings"')
_REPORT = re.compile(
    r'\A(\{\n  "(findings|clusters)": |\{\n  "\$schema": "[^"]*sarif|\[\]\n\Z|\[\n  \{\n    "description": '
    r'|<!doctype html>\n<html lang="en" data-karplint|<\?xml.*\n<testsuites name="karplint")'
    r"|^<sub>karplint</sub>$|^Plan: | objects?, \d+ files?\b",
    re.M,
)


def deliver(in_format: Callable[[str], str], format_name: str, output: str | None, for_the_terminal: str) -> None:
    """With a file for the chosen format, the terminal gets the one for people."""
    if output:
        write(output, in_format(format_name))
    console.emit(in_format(for_the_terminal if output else format_name))


def write(path: str, report: str) -> None:
    from karplint.edit.files import write_file

    write_file(path, click.unstyle(report))


def refuse_inputs(outputs: list[str | None], request: Request, surveyed: Survey) -> None:
    """Raises KarplintError if writing one of these files would lose an input of this run, or of a later one."""
    files = [path for path in outputs if path and (os.path.isfile(path) or not os.path.exists(path))]
    if len(set(map(os.path.realpath, files))) < len(files):
        raise KarplintError(f"{files[0]} is named for two reports")
    for path in (path for path in files if os.path.exists(path) and os.path.getsize(path)):
        if _is_an_input(path, request, surveyed):
            raise KarplintError(f"{path} is an input, so the report was not written over it; name another file")


def _is_an_input(path: str, request: Request, surveyed: Survey) -> bool:
    real, text = os.path.realpath(path), SourceText.of_named_file(path).searchable_text
    named = [*request.paths, request.live, request.base, request.config, request.baseline, *request.crds]
    if _is_among(path, iter([*filter(None, named), *request.render.values_files, *request.variable_files])):
        return True
    if _REPORT.search(text):
        return False
    has_its_name = real.lower().endswith(_ENDINGS_OF_INPUT) or os.path.basename(real) in KUSTOMIZATION_FILES
    is_in_a_named_folder = any(is_within(real, os.path.realpath(one)) for one in (*request.rule_folders, *request.crds))
    is_own = is_in_a_named_folder or surveyed.config.is_karplints_own(os.path.abspath(path))
    return has_its_name or is_own or bool(_INPUT_IN_JSON.search(text)) or _is_among(path, _read_by_sources(surveyed))


def _read_by_sources(surveyed: Survey) -> Iterator[str]:
    for index in (state.index for state in (surveyed.current, surveyed.base) if state):
        yield from {path for entry in (*index.entries, *index.accounts) for path in (entry.home, *entry.read)}
        yield from (gap.position.source.path for gap in index.gaps if not gap.is_aside)


def _is_among(path: str, others: Iterator[str]) -> bool:
    return any(os.path.isfile(other) and os.path.samefile(path, other) for other in others)
