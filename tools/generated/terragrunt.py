"""Makes up repositories with one Terragrunt unit, whose module outputs its variables."""

from generated.choices import Chance

UNIT = "live/prod/nodes"
_DECLARATIONS = {
    "text": 'type = string\n  default = "default"',
    "other": 'type = string\n  default = "default"',
    "number": "type = number\n  default = 1",
    "list": "type = list(string)\n  default = []",
    "map": "type = any\n  default = {}",
    "untyped": 'default = "default"',
}
VARIABLES = tuple(_DECLARATIONS)
_TEXTS = [
    *('"plain"', "local.own", '"${local.own}-x"', "local.stage.locals.name", "local.stage.locals.folder"),
    *("local.stage.locals.found", "local.stage.inputs.text", "local.stage.locals.note"),
    *("basename(get_terragrunt_dir())", "basename(get_original_terragrunt_dir())", "get_path_from_repo_root()"),
    *("get_path_to_repo_root()", "path_relative_to_include(NAME)", "path_relative_from_include(NAME)"),
    *("basename(get_parent_terragrunt_dir(NAME))", 'file("note.txt")', 'file("${get_repo_root()}/live/note.txt")'),
    *('find_in_parent_folders("missing.hcl", "fallback")', 'basename(dirname(find_in_parent_folders("note.txt")))'),
    'read_terragrunt_config("missing.hcl", { locals = { name = "spare" } }).locals.name',
    'yamldecode(file(find_in_parent_folders("values.yaml"))).size',
]
_OF_THE_UNIT = ["include.root.locals.own", 'try(include.root.inputs.text, "none")']
_SOURCES = [
    "../../../modules/nodes",
    "../../../modules//nodes",
    "../../..//modules/nodes",
    "${get_repo_root()}/modules/nodes",
    "${get_path_to_repo_root()}//modules/nodes",
    '${dirname(find_in_parent_folders("root.hcl"))}/../modules/nodes',
]
_STAGE = """\
locals {
  name   = "prod"
  folder = basename(get_terragrunt_dir())
  found  = basename(dirname(find_in_parent_folders("note.txt")))
  note   = file("note.txt")
}
inputs = { text = "of the stage" }
"""


def repository(chance: Chance) -> dict[str, str]:
    source = f'terraform {{\n  source = "{chance.choice(_SOURCES)}"\n}}\n'
    is_inherited, has_two = chance.random() < 0.3, chance.random() < 0.4
    includes = _include("root", chance) + (_include("common", chance) if has_two else "")
    module = "".join(
        f'variable "{name}" {{\n  {body}\n}}\noutput "{name}" {{\n  value = var.{name}\n}}\n'
        for name, body in _DECLARATIONS.items()
    )
    files = {
        "modules/nodes/main.tf": module,
        "live/root.hcl": _settings("root", chance, _TEXTS, "") + (source if is_inherited else ""),
        "live/common.hcl": _settings("common", chance, _TEXTS, ""),
        "live/values.yaml": "size: large\n",
        "live/prod/stage.hcl": _STAGE,
        f"{UNIT}/terragrunt.hcl": includes + _settings("unit", chance, _TEXTS + _OF_THE_UNIT, '"root"'),
        **{f"{folder}/note.txt": folder for folder in ("live", "live/prod", UNIT)},
    }
    if not is_inherited or "no_merge" in includes:
        files[f"{UNIT}/terragrunt.hcl"] += source
    for folder in (UNIT, "modules/nodes"):
        if chance.random() < 0.2:
            name = chance.choice(["terraform.tfvars", "a.auto.tfvars"])
            files[f"{folder}/{name}"] = f'{chance.choice(["text", "other"])} = "of {folder}"\n'
    return files


def _include(name: str, chance: Chance) -> str:
    strategy = chance.choice(["", "", "shallow", "deep", "deep", "no_merge"])
    lines = [f'path = find_in_parent_folders("{name}.hcl")', "expose = true"]
    lines += [f'merge_strategy = "{strategy}"'] if strategy else []
    return f'include "{name}" {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


def _settings(name: str, chance: Chance, texts: list[str], include: str) -> str:
    def text() -> str:
        return chance.choice(texts).replace("NAME", include)

    values = {
        "text": text(),
        "other": text(),
        "number": chance.choice(["2", '"3"', "1.32"]),
        "list": f"[{text()}, {text()}]",
        "map": f'{{ {name} = 1, both = {{ {name} = {text()}, list = ["{name}"] }} }}',
        "untyped": chance.choice([text(), "7", "true", '["a"]']),
    }
    inputs = "".join(f"  {key} = {value}\n" for key, value in values.items() if chance.random() < 0.6)
    stage = 'read_terragrunt_config(find_in_parent_folders("stage.hcl"))'
    return f'locals {{\n  own = "{name}"\n  stage = {stage}\n}}\ninputs = {{\n{inputs}}}\n'
