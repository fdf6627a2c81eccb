"""Expands templates: by plain substitution where that is all they ask for, and otherwise with one run of helm."""

import base64
import json
import re
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from karplint.kube import Object, sequence
from karplint.model import SourceText
from karplint.sources.gotemplate import syntax
from karplint.sources.gotemplate.syntax import Parts, TemplateAction
from karplint.sources.gotemplate.unknowns import Masking
from karplint.sources.programs import BrokenText, ProgramFailed, RenderError
from karplint.sources.render import running
from karplint.sources.render.running import SCRATCH
from karplint.sources.workspace import Workspace

# Files that start with "_" are parsed but not printed. Base 64 keeps helm from tidying what they give.
_RUNNER = """\
{{- $input := fromJson .Values.input }}
{{- $data := DATA }}
results:
{{- range $input.jobs }}
- "{{ include (print "karplint/templates/_" (index . 0)) (index $data (int (index . 1))) | b64enc }}"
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
    gives_values: bool = False
    """The results are values for charts, and may be a Secret's, so the cache does not keep them."""
    has_integers: bool = False
    """The data comes from YAML. From JSON, every number is a float."""


class TemplateJob(NamedTuple):
    template: str
    data: Object
    is_open: bool = False
    """There is more data, which karplint cannot know."""


class Expanded(NamedTuple):
    text: str
    is_whole: bool
    """False if a block was left out, because its condition cannot be known."""


def expand_all(jobs: Sequence[TemplateJob], dialect: Dialect, workspace: Workspace) -> list[Expanded]:
    """Raises RenderError."""
    parsed = {template: syntax.parse(template) for template in {job.template for job in jobs}}
    results, for_helm = [], {}
    for index, job in enumerate(jobs):
        masking = Masking(job.data, job.is_open, dialect.unknown_functions)
        parts = masking.apply(parsed[job.template])
        text = _substituted(parts, job.data, dialect)
        if text is None:
            for_helm[index] = parts, job.data
        results.append(Expanded(text or "", not masking.left_out_a_block))
    definitions: set[str] = set()
    as_json = {id(data): json.dumps(data) for data in {id(data): data for _, data in for_helm.values()}.values()}
    keys = {
        index: ("".join(_for_helm(part, dialect, definitions) for part in parts), as_json[id(data)])
        for index, (parts, data) in for_helm.items()
    }
    distinct = list(dict.fromkeys(keys.values()))
    texts = dict(zip(distinct, _run_helm(distinct, definitions, dialect, workspace), strict=True)) if keys else {}
    return [
        result._replace(text=texts[keys[index]]) if index in keys else result for index, result in enumerate(results)
    ]


def _substituted(parts: Parts, data: Object, dialect: Dialect) -> str | None:
    """None unless each action only names a scalar, or a key that is missing."""
    if any(not isinstance(part, str) and len(part.tokens) != 1 for part in parts):
        return None  # Inside a block, a key may be of something else, or never be looked up.
    texts = [part if isinstance(part, str) else _named_value(part, data, dialect) for part in parts]
    return None if None in texts else "".join(filter(None, texts))


def _named_value(action: TemplateAction, data: Object, dialect: Dialect) -> str | None:
    start, keys = syntax.reference(action.keyword) or ("", [])
    value: object = data if start in (".", "$") else None
    for key in keys:
        if type(value) is not dict:
            return None
        if key not in value:
            if dialect.is_strict:
                raise RenderError(f"a template fails: no key {key}")
            return "<no value>"
        value = value[key]
    if type(value) is int and dialect.has_integers:
        return str(value)
    return None if value is None or type(value) in (dict, list) else syntax.printed(value)


def _run_helm(jobs: list[tuple[str, str]], definitions: set[str], dialect: Dialect, workspace: Workspace) -> list[str]:
    """Each job is a template, and its data as JSON."""
    templates: dict[str, int] = {}
    data: dict[str, int] = {}
    pairs = [
        [str(templates.setdefault(text, len(templates))), data.setdefault(values, len(data))] for text, values in jobs
    ]
    expression = _as_an_expression(list(map(json.loads, data))) if dialect.has_integers else "$input.data"
    files = {
        "input.json": f'{{"jobs": {json.dumps(pairs)}, "data": [{", ".join(data)}]}}',
        "chart/Chart.yaml": "{apiVersion: v2, name: karplint, version: 0.0.0}",
        "chart/templates/results.yaml": _RUNNER.replace("DATA", expression),
        "chart/templates/_definitions": "".join(sorted(definitions)),
        # helm does not keep an empty template.
        **{f"chart/templates/_{number}": text + '{{""}}' for text, number in templates.items()},
    }
    arguments = ["template", f"--set-file=input={SCRATCH}/input.json", "--", f"{SCRATCH}/chart"]
    job = running.Job("helm", arguments, {f"/{name}": text.encode(errors="replace") for name, text in files.items()})

    try:
        results: list[str] = running.result_of(job, _results_in, workspace, may_be_kept=not dialect.gives_values)
    except ProgramFailed as error:
        failure = BrokenText if "parse error at" in error.message else RenderError
        raise failure(f"a template fails: {_PLACE_IN_THE_CHART.sub('', error.message)}") from None
    if len(results) != len(jobs):
        raise RenderError("its templates give too much to read")
    return results


def _as_an_expression(value: object) -> str:
    """helm has no other way to be given an integer."""
    if type(value) is dict:
        return f"(dict {' '.join(_as_an_expression(part) for pair in value.items() for part in pair)})"
    if type(value) is list:
        return f"(list {' '.join(map(_as_an_expression, value))})"
    is_too_large = type(value) is int and not -(2**63) <= value < 2**63
    return "nil" if value is None else json.dumps(str(value) if is_too_large else value, ensure_ascii=False)


def _results_in(printed: bytes) -> list[str]:
    documents = SourceText("", given=printed).documents
    encoded = (result for document in documents for result in sequence(document.data, "results"))
    return [base64.b64decode(result).decode(errors="replace") for result in encoded]


def _for_helm(part: str | TemplateAction, dialect: Dialect, definitions: set[str]) -> str:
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
