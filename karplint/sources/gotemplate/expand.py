"""Expands templates: by plain substitution where that is all they ask for, and otherwise with one run of helm."""

import base64
import json
import os
import re
import tempfile
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from karplint.kube.objects import Object, sequence
from karplint.sources.gotemplate import syntax
from karplint.sources.gotemplate.syntax import Action, Parts
from karplint.sources.gotemplate.unknowns import Masking
from karplint.sources.programs import ProgramFailed, RenderError
from karplint.sources.reading.source_text import SourceText
from karplint.sources.workspace import Workspace

# Files that start with "_" are parsed but not printed. Base 64 keeps helm from tidying what they give.
_RUNNER = """\
{{- $input := fromJson .Values.input }}
results:
{{- range $input.jobs }}
- "{{ include (print "karplint/templates/_" (index . 0)) (index $input.data (int (index . 1))) | b64enc }}"
{{- end }}
"""
_PLACE_IN_THE_CHART = re.compile(r".*(?:>: ?|templates/_\d+[:\d]*\)?:? ?)")


class Dialect(NamedTuple):
    """How a program's templates differ from helm's."""

    translate: Callable[[list[str], set[str]], list[str]]
    """Rewrites the tokens of an action for helm, and adds the `define`s that they then need to the set."""
    is_strict: bool = False
    """A missing key is an error."""
    unknown_functions: Container[str] = ()


class Job(NamedTuple):
    template: str
    data: Object
    is_open: bool = False
    """There is more data, which karplint cannot know."""


class Expanded(NamedTuple):
    text: str
    is_whole: bool
    """False if a block was left out, because its condition cannot be known."""


def expand_all(jobs: Sequence[Job], dialect: Dialect, workspace: Workspace) -> list[Expanded]:
    """Raises RenderError."""
    parsed = {template: syntax.parse(template) for template in {job.template for job in jobs}}
    results, for_helm = [], {}
    for index, job in enumerate(jobs):
        masking = Masking(job.data, job.is_open, dialect.unknown_functions)
        parts = masking.apply(parsed[job.template])
        text = _substituted(parts, job.data)
        if text is None:
            for_helm[index] = parts, job.data
        results.append(Expanded(text or "", not masking.left_out_a_block))
    if for_helm:
        for index, text in zip(for_helm, _run_helm(list(for_helm.values()), dialect, workspace), strict=True):
            results[index] = results[index]._replace(text=text)
    return results


def _substituted(parts: Parts, data: Object) -> str | None:
    """None unless each action only names a scalar that is there."""
    texts = []
    for part in parts:
        value: object = part
        if isinstance(part, Action):
            start, keys = (len(part.tokens) == 1 and syntax.reference(part.keyword)) or ("", [])
            value = data if start in (".", "$") else None
            for key in keys:
                value = value.get(key) if type(value) is dict else None
        if value is None or type(value) in (dict, list):
            return None
        texts.append(syntax.printed(value))
    return "".join(texts)


def _run_helm(jobs: list[tuple[Parts, Object]], dialect: Dialect, workspace: Workspace) -> list[str]:
    definitions: set[str] = set()
    templates: dict[str, int] = {}
    data = {id(values): values for _, values in jobs}
    place_of_data = {key: index for index, key in enumerate(data)}
    pairs = []
    for parts, values in jobs:
        text = "".join(_for_helm(part, dialect, definitions) for part in parts)
        pairs.append([str(templates.setdefault(text, len(templates))), place_of_data[id(values)]])
    files = {
        "input.json": json.dumps({"jobs": pairs, "data": list(data.values())}),
        "chart/Chart.yaml": "{apiVersion: v2, name: karplint, version: 0.0.0}",
        "chart/templates/results.yaml": _RUNNER,
        "chart/templates/_definitions": "".join(sorted(definitions)),
        # helm does not keep an empty template.
        **{f"chart/templates/_{number}": text + '{{""}}' for text, number in templates.items()},
    }
    with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
        os.makedirs(os.path.join(scratch, "chart", "templates"))
        for name, content in files.items():
            with open(os.path.join(scratch, name), "w", encoding="utf-8", errors="replace", newline="") as file:
                file.write(content)
        try:
            arguments = ["template", f"--set-file=input={scratch}/input.json", "--", f"{scratch}/chart"]
            printed = SourceText("", given=workspace.run("helm", arguments))
        except ProgramFailed as error:
            raise RenderError(f"a template fails: {_PLACE_IN_THE_CHART.sub('', error.message)}") from None
    results = [result for document in printed.documents for result in sequence(document.data, "results")]
    if len(results) != len(jobs):
        raise RenderError("its templates give too much to read")
    return [base64.b64decode(result).decode(errors="replace") for result in results]


def _for_helm(part: str | Action, dialect: Dialect, definitions: set[str]) -> str:
    if isinstance(part, str):
        # Trimming may have put a brace next to an action.
        return part[:-1] + '{{"{"}}' if part.endswith("{") else part
    tokens = [_with_missing_keys(token, dialect.is_strict) for token in dialect.translate(part.tokens, definitions)]
    return "{{ " + " ".join(tokens) + " }}"


def _with_missing_keys(token: str, is_strict: bool) -> str:
    """helm gives nothing for a missing key, and fails on a key below that. Other programs do neither, or both."""
    value, keys = syntax.reference(token) or (token, [])
    checks = []
    for key in keys:
        checks.append(f'(or (not (kindIs "map" {value})) (hasKey {value} "{key}") (required "no key {key}" nil))')
        value = f"({value}).{key}"
    return f"(and {' '.join(checks)} {value})" if is_strict and checks else value
