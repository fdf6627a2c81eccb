"""Expands the templates of a helmfile. What needs the environment, a command or a secret store is a placeholder."""

import json
import os
import re
from functools import partial
from typing import Any

from karplint.kube import KeyPath, Object
from karplint.kube.yaml.reader import read_documents
from karplint.model import Position, SourceText
from karplint.sources.gotemplate.expand import Dialect, TemplateJob, expand_all
from karplint.sources.programs import BrokenText, PastALimit, RenderError
from karplint.sources.workspace import Workspace
from karplint.system import ReadError

_UNKNOWN_FUNCTIONS = (
    *("env", "requiredEnv", "expandenv", "exec", "envExec", "fetchSecretValue", "expandSecretRefs"),
    *("readDir", "readDirEntries", "isFile", "isDir", "getHostByName"),
)
_PLAIN_STRING = re.compile(r'"[^"\\]*"')
_COMPUTED_PATH = re.compile(r"""\bget(OrNil)?\s+[($.`]""")
# A template can give only text, so this one leaves its result in a variable, where a number stays a number.
_DECLARATION = "{{ $karplint := dict }}"
_GET = """{{ define "karplint.get" }}{{ $value := last . }}{{ $found := true }}
{{- range splitList "." (index . 1) }}
{{- if and $found (kindIs "map" $value) (hasKey $value .) }}{{ $value = index $value . }}
{{- else }}{{ $found = false }}{{ end }}
{{- end }}
{{- if and (not $found) (eq (len .) 3) }}{{ required "get finds no value, and has no default" nil }}{{ end }}
{{- $_ := set (first .) "value" (ternary $value (index . 2) $found) }}{{ end }}"""
_CALL_OF_GET = ["|", "include", '"karplint.get"', "|", "coalesce", "$karplint", "|", "pluck", '"value"', "|", "first"]


class Templates:
    """For the files of one helmfile, in one environment."""

    def __init__(self, folder: str, workspace: Workspace) -> None:
        self._folder, self._workspace = folder, workspace
        self.files: set[str] = set()
        """The paths of the files that were read."""
        self.incomplete: list[SourceText] = []
        """The templates of which a block was left out."""

    def path_of(self, name: str) -> str:
        """Raises RenderError."""
        path = os.path.normpath(os.path.join(self._folder, name.replace("\0", "")))
        if "://" in name or "::" in name or "${" in name or not self._workspace.contains(path):
            raise RenderError(f"{name[:80]} is not in this repository")
        return path

    def open(self, name: str) -> SourceText:
        """Raises RenderError."""
        if not self._workspace.is_file(path := self.path_of(name)):
            raise RenderError(f"{self._workspace.shown(path)} does not exist")
        self.files.add(path)
        return self._workspace.source(path)

    def expand(self, texts: list[str], data: Object, source: SourceText) -> list[str]:
        """Raises RenderError."""
        translate = partial(self._translate, os.path.dirname(source.path))
        dialect = Dialect(
            translate, is_strict=True, unknown_functions=_UNKNOWN_FUNCTIONS, gives_values=True, has_integers=True
        )
        jobs = [TemplateJob(_DECLARATION + text if _COMPUTED_PATH.search(text) else text, data) for text in texts]
        expanded = expand_all(jobs, dialect, self._workspace)
        if not all(result.is_whole for result in expanded):
            self.incomplete.append(source)
        return [result.text for result in expanded]

    def read_values(self, source: SourceText, data: Object) -> Object:
        """The values of an environment. Raises RenderError."""
        is_template = source.path.endswith(".gotmpl")
        return mapping_in(self.text_from(source, data) if is_template else text_of(source, True), source)

    def text_from(self, template: SourceText, data: Object) -> str:
        """Raises RenderError."""
        return self.expand([text_of(template)], data, template)[0]

    def _translate(self, folder: str, tokens: list[str], definitions: set[str]) -> list[str]:
        translated = list(tokens)
        # From the right, so that a call within the arguments of another is done first.
        for index, token in reversed(list(enumerate(tokens))):
            argument = "".join(translated[index + 1 : index + 2])
            if token == "sprigGet":
                translated[index] = "get"
            elif token == "readFile":
                if not _PLAIN_STRING.fullmatch(argument):
                    raise RenderError("karplint follows readFile only where a plain string comes after it")
                text = text_of(self.open(os.path.join(folder, argument[1:-1])))
                translated[index : index + 2] = [json.dumps(text, ensure_ascii=False)]
            elif token in ("get", "getOrNil"):
                ends = _ends_of_operands(translated, index + 1)
                has_a_default = len(ends) + (tokens[index - 1 : index] == ["|"]) > 2
                if _PLAIN_STRING.fullmatch(argument):
                    keys = [f'"{key}"' for key in argument[1:-1].split(".")]
                    translated[index : index + 2] = ["dig", *keys, *([] if has_a_default else ["nil"])]
                elif ends:
                    definitions.add(_GET)
                    translated[ends[-1] : ends[-1]] = _CALL_OF_GET
                    translated[ends[0] : ends[0]] = ["nil"] if token == "getOrNil" else []
                    translated[index : index + 1] = ["list", "$karplint"]
        return translated


def _ends_of_operands(tokens: list[str], start: int) -> list[int]:
    """Up to the end of the command."""
    ends, depth = [], 0
    for index, token in enumerate(tokens[start:], start):
        if depth == 0 and (token == "|" or token.startswith(")")):
            break
        depth += (token == "(") - token.startswith(")")
        ends += [index + 1] if depth == 0 else []
    return ends


def text_of(source: SourceText, is_plain_values: bool = False) -> str:
    """Raises RenderError."""
    try:
        return source.read() if is_plain_values else source.read_utf_8("helmfile")
    except ReadError as error:
        raise PastALimit(f"{source.name} cannot be read: {error}") from None


def mapping_in(text: str, source: SourceText) -> Any:
    """As helmfile reads its own YAML: only the first document, and with `yes` and `no` as text. Raises RenderError."""
    try:
        data: Any = next((one.data for one in read_documents(text, yes_is_text=True) if one.data is not None), {})
    except ReadError:
        data = None
    if type(data) is not dict:
        raise BrokenText(f"{source.name} does not give a YAML mapping")
    return data


def position_of(source: SourceText, keys: KeyPath, start: int = 0) -> Position:
    """A template has no outline, so each key is looked for after the one before."""
    position = Position(source, start, start)
    for key in keys:
        pattern = re.compile(rf"""(?<![\w.-]){re.escape(str(key))}(?=["']?:)""")
        if type(key) is str and (match := pattern.search(source.text, position.start)):
            position = Position(source, match.start(), match.end())
    return position
