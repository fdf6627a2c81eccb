"""Helmfiles whose releases show every value that they get."""

from typing import Any

from generated.choices import Chance, Files
from karplint.kube.objects import Object
from karplint.kube.yaml.writer import stream

ENVIRONMENT = "target"
_SEEN = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data: {values: {{ toJson .Values | quote }}}
"""
_SCALARS = ("a", "b c", 0, 1, 7, 123456789012, 1.5, True, False, "", "007")
_EXPRESSIONS = (
    ".Values.size",
    ".Values.account | quote",
    'printf "%d-%v" .Values.size .Values.account',
    "gt .Values.size 2",
    "add .Values.size 1",
    "kindOf .Values.size",
    '.Values | get "nested.a" "none" | toJson',
    '.Values | get "absent.a" 5',
    'get "nested.b" "none" .Values | toJson',
    '.Values | getOrNil "nested.c" | toJson',
    '.Values | get (printf "%s.a" "nested") "none" | toJson',
    '.Values | getOrNil (print "si" "ze") | kindOf',
    'eq (get (lower "SIZE") .Values) 3',
    'sprigGet .Values "size"',
    "toJson .Values",
    "toJson .StateValues",
    "toJson .Environment.Values",
    ".Values | toYaml | nindent 12",
    ".Environment.Name",
    'hasKey .Values "list"',
    'index .Values "size" | default 9',
    'required "no size" .Values.size',
)
_OF_THE_RELEASE = (
    ".Release.Name",
    ".Release.Namespace | quote",
    "toJson .Release.Labels",
    ".Release.KubeContext | quote",
)


def repository(chance: Chance, _name: str, _url: str) -> Files:
    files: Files = {
        "chart/Chart.yaml": "apiVersion: v2\nname: seen\nversion: 0.1.0\n",
        "chart/values.yaml": {"own": "default", "nested": {"a": "chart"}},
        "chart/templates/seen.yaml": _SEEN,
        "script.sh": "echo a,b\n",
    }
    top = _helmfile(chance, files, "top", "./")
    if chance.random() < 0.35:
        files["nested/helmfile.yaml.gotmpl"] = _helmfile(chance, files, "inner", "../", "nested/")
        options = {"values": [_values(chance)], "selectors": (["tier=web"], ["tier!=web", "name=inner-0"], [])}
        top += _yaml({"helmfiles": [{"path": "nested/helmfile.yaml.gotmpl", **chance.fields(options, 0.5)}]})
    return files | {"helmfile.yaml.gotmpl": top}


def _helmfile(chance: Chance, files: Files, name: str, to_top: str, folder: str = "") -> str:
    def new_file(content: Any, ending: str = "yaml") -> str:
        files[f"{folder}{(file := f'{name}-{len(files)}.{ending}')}"] = content
        return file

    def environments() -> Object:
        entries = [chance.choice([_values(chance), new_file(_values(chance))]) for _ in range(chance.randint(1, 3))]
        options = chance.fields({"mergeStrategy": ("fallback", "override"), "missingFileHandler": "Warn"})
        entries += ["absent.yaml"] if "missingFileHandler" in options else []
        entries += [new_file("env: {{ .Environment.Name }}\n", "yaml.gotmpl")] if chance.random() < 0.2 else []
        return {"environments": {"other": {}, ENVIRONMENT: {"values": entries, **options}}}

    def settings() -> Object:
        lines = [
            f"e{index}: {{{{ {one} }}}}\n" for index, one in enumerate(chance.some(_EXPRESSIONS + _OF_THE_RELEASE))
        ]
        values = [_values(chance), new_file(_values(chance)), new_file("".join(lines), "yaml.gotmpl")]
        parameters = [
            {"name": "size", "value": chance.choice([5, "6", "a,b", "{a}", True, ""])},
            {"name": "nested.b", "values": ["x", "y,z"]},
            {"name": "script", "file": f"{to_top}script.sh"},
        ]
        options = {
            "values": chance.some(values),
            "namespace": ("one", "two"),
            "labels": ({"tier": "web"}, {"tier": "batch", "team": "a"}),
            "set": chance.some(parameters),
            "setString": [{"name": "text", "value": chance.choice([6, "true"])}],
            "valuesTemplate": [{"again": "{{`{{ .Release.Name }}`}}"}],
            "setTemplate": [{"name": "size", "value": "{{`{{ .Release.Name }}`}}"}],
        }
        return chance.fields(options, 0.45)

    def inherit(names: list[str]) -> Object:
        excepted = {"except": (["values"], ["labels", "set"])}
        return chance.fields(
            {"inherit": [{"template": one, **chance.fields(excepted)} for one in chance.some(names)]}, 0.5
        )

    def release(number: int) -> Object:
        switches = chance.fields({"installed": (True, False), "condition": "switch.enabled"}, 0.12)
        own = {"name": f"{name}-{number}", "chart": f"{to_top}chart", "namespace": "own"}
        return own | settings() | inherit(["first", "second", "third"]) | switches

    defaults = {"size": 3, "account": 123456789012, "switch": {"enabled": chance.random() < 0.7}}
    start = environments() | {"values": [defaults, *chance.some([_values(chance), {}])]}
    start |= chance.fields({"bases": [new_file(environments() | chance.fields({"values": [_values(chance)]}))]})
    parts = [start, *([environments()] if chance.random() < 0.2 else [])]
    has_early_releases = chance.random() < 0.1
    parts += [{"releases": [release(9)]}] if has_early_releases else []
    templates = {"first": settings(), "second": settings(), "third": settings() | inherit(["first", "second"])}
    options = {
        "defaultInherit": ("first", ["second", "third"]),
        "commonLabels": {"tier": "common", "site": "a"},
        "helmDefaults": {"kubeContext": "usual"},
        "namespace": "forced",
    }
    last = {"templates": templates, **chance.fields(options, 0.2)}
    base = {"releases": [{"name": f"{name}-base", "chart": f"{to_top}chart", "namespace": "own"}]}
    last |= chance.fields({"bases": [new_file(base)]}, 0 if has_early_releases else 0.15)
    inline = "".join(f"        i{index}: {{{{ {one} }}}}\n" for index, one in enumerate(chance.some(_EXPRESSIONS)))
    written_out = (
        f"  - name: {name}-inline\n    namespace: own\n    chart: {to_top}chart\n    values:\n      -\n{inline}"
    )
    releases = "".join(f"  - {_indented(_yaml(release(number)))}" for number in range(chance.randint(1, 2)))
    return "---\n".join([*map(_yaml, parts), f"{_yaml(last)}releases:\n{releases}{written_out}"])


def _values(chance: Chance) -> Object:
    nested = chance.fields({"a": _SCALARS, "b": (*_SCALARS, None), "c": ({"d": 1}, {"e": 2}, [1])}, 0.6)
    lists: tuple[Any, ...] = ([1, 2], ["a"], [], [None, "b"], [{"k": 1}])
    return chance.fields({"size": (1, 4, 20000000), "nested": nested, "list": lists, "word": (*_SCALARS, None)}, 0.6)


def _yaml(value: Object) -> str:
    return stream([value]).removeprefix("---\n")


def _indented(text: str) -> str:
    return text.rstrip("\n").replace("\n", "\n    ") + "\n"
