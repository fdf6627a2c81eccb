"""Each command's JSON follows its published schema, and has no key that the schema lacks."""

import json

import jsonschema
import pytest
from support import PROJECT, run

from karplint.cli import cli

BILL = "examples/bill/cluster --live examples/bill/live.yaml"
COMMANDS = [
    *(
        f"{name} examples/{folder}/after --base examples/{folder}/before"
        for name in ("check", "plan")
        for folder in ("review", "objects")
    ),
    *(f"{name} {BILL}" for name in ("plan", "fit --suggest --at max", "nodes --suggest")),
    "fit examples/review/after --pool general --workload search",
    "fit examples/questions/gitops --live examples/questions/exports/pod.yaml",
    *("check examples/gitops", "clusters examples/questions/gitops", "render examples/gitops", "rules"),
]


def closed(schema):
    if type(schema) is not dict:
        return list(map(closed, schema)) if type(schema) is list else schema
    is_closable = "properties" in schema and "type" in schema
    return ({"additionalProperties": False} if is_closable else {}) | {
        key: closed(part) for key, part in schema.items()
    }


def validate(report, name):
    schema = json.loads((PROJECT / f"schemas/{name}.schema.json").read_text())
    jsonschema.validate(report, closed(schema), jsonschema.Draft202012Validator)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_follows_its_schema(command, monkeypatch):
    monkeypatch.chdir(PROJECT)
    report, name = json.loads(run(*command.split(), "--format=json").stdout), command.split()[0]
    validate(report, "report" if name == "check" else name)
    if name == "check" and "--base" in command:
        validate(report["plan"], "plan")


def test_no_command_with_json_is_left_out():
    options = {name: cli.get_command(None, name).params for name in cli.list_commands(None)}
    with_json = {name for name in options for one in options[name] if "json" in getattr(one.type, "choices", ())}
    assert with_json == {command.split()[0] for command in COMMANDS}
