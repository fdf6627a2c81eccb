"""A Terraform root is a folder and a set of variables."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hcl import OLD_POOL, POOL, block, places, release, rendered, resource
from support import PROJECT, commit, findings, fired, needs, report, run, write

WEIGHED = 'variable "weight" {\n  type = number\n  default = 1\n}\n' + resource(POOL, WEIGHT="${var.weight}")
SWITCHED = 'variable "on" {\n  default = false\n}\n' + resource(POOL, before="  count = var.on ? 1 : 0\n")


def weights(*args):
    clusters = json.loads(run("render", ".", "--format=json", *args).stdout)["clusters"]
    return {one["name"]: [obj["spec"]["weight"] for obj in one["objects"]] for one in clusters if one["objects"]}


def actions(*args):
    plan = json.loads(run("plan", ".", "--base=HEAD", "--format=json", *args).stdout)
    return {(one["name"], pool["name"]): pool["action"] for one in plan["clusters"] for pool in one["pools"]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"prod.tfvars": "weight = 2"}, {"default": [2]}),
        (
            {"envs/dev.tfvars": "weight = 2", "envs/prod.tfvars.json": '{"weight": 3}'},
            {"default with envs/dev.tfvars": [2], "default with envs/prod.tfvars.json": [3]},
        ),
        (
            {"dev/terraform.tfvars": "weight = 2", "prod/terraform.tfvars": "weight = 3"},
            {"default with dev": [2], "default with prod": [3]},
        ),
        (
            {"common.tfvars": "weight = 2", "dev.tfvars": 'other = "a"', "prod.tfvars": 'weight = 3\nother = "b"'},
            {"default with dev.tfvars": [2], "default with prod.tfvars": [3]},
        ),
        ({"sizes.tfvars": "weight = 2", "names.tfvars": 'other = "a"'}, {"default": [2]}),
        ({"example.tfvars": "weight = 2", "backend.tfvars": 'other = "a"', "x.tfvars": "unused = 1"}, {"default": [1]}),
    ],
)
def test_each_file_of_variables_is_an_environment(repo, files, expected):
    write({"main.tf": WEIGHED + 'variable "other" {}\n', **files})
    assert weights() == expected


def test_the_flags_stand_in_place_of_the_environments(repo):
    write(
        {"main.tf": WEIGHED, "dev.tfvars": "weight = 2", "prod.tfvars": "weight = 3", "terraform.tfvars": "weight = 9"}
    )
    assert weights("--var-file=prod.tfvars") == {"default": [3]}
    assert weights("--var-file=prod.tfvars", "--var=weight=4") == {"default": [4]}
    assert run("check", "--var=weight").exit_code == run("check", "--var-file=none.tfvars").exit_code == 2


def test_a_variable_of_a_collection_is_given_as_hcl(repo):
    write(
        {
            "main.tf": 'variable "names" {\n  type = set(string)\n}\n'
            + resource(POOL, before="for_each = var.names\n", NAME="each.key")
        }
    )
    assert report(".", '--var=names=["a", "b"]')["summary"]["pools"] == 2
    [finding] = findings(".", "--var=names=[hunter2,,")
    assert "not valid HCL" in finding["message"] and "hunter2" not in json.dumps(finding)


def test_a_cluster_of_the_configuration_has_its_own_variables(repo):
    config = "clusters:\n  prod: {var-files: [vars/a.tfvars]}\n  dev: {vars: {weight: 5}}\n"
    write({"eks/main.tf": WEIGHED, "vars/a.tfvars": "weight = 3", ".karplint.yaml": config})
    assert weights() == {"dev": [5], "prod": [3]}
    commit()
    write({".karplint.yaml": config.replace("5", "6")})
    assert actions() == {("dev", "general"): "changed", ("prod", "general"): "unchanged"}
    write({".karplint.yaml": config.replace("a.tfvars", "b.tfvars")})
    assert ".karplint.yaml:2" in run("check").output


@pytest.mark.parametrize(
    ("clusters", "expected"),
    [
        ("{eu-prod: {paths: [eks/]}, dev: {paths: [eks/]}}", {"eu-prod": [3], "dev": [2]}),
        ("{main: {paths: [eks/]}}", {"main": [1]}),
        ("{main: {paths: [eks/prod.tfvars]}}", {"main": [3]}),
    ],
)
def test_a_cluster_that_has_a_root_among_its_paths_gets_one_environment(repo, clusters, expected):
    write({"eks/main.tf": WEIGHED, "eks/dev.tfvars": "weight = 2", "eks/prod.tfvars": "weight = 3"})
    write({".karplint.yaml": f"clusters: {clusters}"})
    assert weights() == expected


def test_a_change_to_one_environment_leaves_the_other_alone(repo):
    write({"main.tf": WEIGHED, "dev.tfvars": "weight = 2", "prod.tfvars": "weight = 3"})
    commit()
    write({"prod.tfvars": "weight = 4"})
    assert sorted(actions().values()) == ["changed", "unchanged"]
    assert list(actions("--var-file=prod.tfvars").values()) == ["changed"]


def test_a_broken_environment_is_named_and_the_other_is_checked(repo):
    write({"main.tf": WEIGHED, "dev.tfvars": "weight = [,,\n", "prod.tfvars": "weight = 101"})
    assert [place[:2] for place in places(".")] == [
        ("input/render-failed", "dev.tfvars"),
        ("schema/invalid", "main.tf"),
    ]


@needs("terragrunt", "tofu")
def test_generated_units_get_the_inputs_that_terragrunt_gives():
    result = subprocess.run(
        [sys.executable, PROJECT / "tools/compare_terragrunt.py", "--count=30"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(result.stdout.split()[0]) > 20


def unit(inputs, source="../../modules/nodes"):
    return block("terraform", f'source = "{source}"') + f"inputs = {inputs}\n"


@pytest.mark.parametrize(
    "unknown", ["dependency.eks.outputs.weight", 'get_env("WEIGHT", 101)', 'run_cmd("touch", "${get_repo_root()}/ran")']
)
def test_what_terragrunt_gets_from_outside_is_unknown(repo, unknown):
    mocks = block('dependency "eks"', "mock_outputs = { weight = 101 }")
    write({"modules/nodes/main.tf": WEIGHED, "live/prod/terragrunt.hcl": mocks + unit(f"{{ weight = {unknown} }}")})
    [pool] = rendered()
    assert pool["spec"]["weight"].startswith("<<") and not Path("ran").exists()


def test_a_unit_with_a_remote_module_leaves_the_local_one_to_be_checked_by_itself(repo):
    write(
        {
            "modules/nodes/main.tf": WEIGHED,
            "live/prod/terragrunt.hcl": unit("{ weight = 2 }", "git::https://example.com/a.git"),
        }
    )
    assert list(weights().values()) == [[1]]


def test_a_baseline_from_before_the_unit_was_read_still_holds(repo):
    write({"modules/nodes/main.tf": resource(POOL, WEIGHT="101")})
    run("check", "--write-baseline")
    assert fired(".") == []
    write({"live/prod/terragrunt.hcl": unit("{}")})
    assert fired(".") == []


def test_pools_that_are_off_by_default_are_checked_and_that_is_said(repo):
    write({"main.tf": SWITCHED.replace("weight: 10", "weight: 101")})
    [finding] = findings(".")
    assert "as if var.on is true" in " ".join(finding["notes"])
    assert fired(".", "--var=on=false") == []


def test_two_switches_inside_an_object_are_turned_on(repo):
    kind = "type = object({ on = optional(bool, false), pools = optional(bool, false) })"
    variable = block('variable "k"', kind, "default = {}")
    write({"main.tf": variable + resource(POOL, before="  count = var.k.on && var.k.pools ? 1 : 0\n")})
    assert len(rendered()) == 1


@pytest.mark.parametrize(("before", "after", "action"), [("true", "false", "deleted"), ("false", "true", "created")])
def test_a_change_of_the_switch_itself_is_planned(repo, before, after, action):
    write({"main.tf": SWITCHED.replace("false", before)})
    commit()
    write({"main.tf": SWITCHED.replace("false", after)})
    assert list(actions().values()) == [action]


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ('default = ""', []),
        ('default = "CHANGE_ME"', []),
        ('default = "x"\n  validation {\n    condition = var.policy != "x"\n  }', []),
        ('default = "x"', ["schema/invalid"]),
        ('default = ""\n}\nprovider "aws" {', ["schema/invalid"]),
    ],
)
def test_a_default_that_callers_must_override_is_not_wrong(repo, variable, expected):
    disruption = 'disruption:\n    consolidateAfter: 1m\n    consolidationPolicy: "${var.policy}"'
    write(
        {"main.tf": f'variable "policy" {{\n  {variable}\n}}\n' + resource(POOL.replace("weight: WEIGHT", disruption))}
    )
    assert fired(".") == expected


def local_exec(command, *more):
    provisioner = block('provisioner "local-exec"', f"command = <<EOT\n{command}\nEOT", *more)
    return block('resource "terraform_data" "apply"', provisioner)


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("echo '${file(\"pool.tpl\")}' | kubectl apply -f -", "pool.tpl"),
        ('set -e # it\'s fine\nprintf "%s" "${file("pool.tpl")}" |\n  kubectl --context x apply -f - 2>&1', "pool.tpl"),
        ("cat pool.tpl | envsubst | kubectl apply -f - && echo done", "pool.tpl"),
        ("envsubst < pool.tpl | kubectl apply -f -", "pool.tpl"),
        ("cat <<'YAML' | kubectl apply -f -\nPOOL\nYAML", "main.tf"),
        ("if true; then kubectl apply -f - <<YAML\nPOOL\nYAML\nfi", "main.tf"),
    ],
)
def test_a_manifest_that_a_command_applies_is_checked_at_its_line(repo, command, file):
    text = POOL.replace("${NAME}", "general").replace("WEIGHT", "101")
    write({"main.tf": local_exec(command.replace("POOL", text))} | ({"pool.tpl": text} if file == "pool.tpl" else {}))
    [(rule, found_in, line)] = places(".")
    assert (rule, found_in, Path(file).read_text().splitlines()[line - 1]) == ("schema/invalid", file, "  weight: 101")


def test_envsubst_takes_the_provisioners_environment(repo):
    command = local_exec("export NAME=a\nenvsubst < pool.tpl | kubectl apply -f -", "environment = { W = 7 }")
    write({"main.tf": command, "pool.tpl": POOL.replace("WEIGHT", "$W")})
    assert [(obj["metadata"]["name"], obj["spec"]["weight"]) for obj in rendered()] == [("a", 7)]


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("kubectl delete -f - < pool.txt", ""),
        ("kubectl apply --dry-run=server -f - < pool.txt", ""),
        ("kubectl apply -f - < pool.txt", "when = destroy"),
    ],
)
def test_a_command_that_applies_nothing_delivers_nothing(repo, command, more):
    write({"main.tf": local_exec(command, more), "pool.txt": POOL})
    assert rendered() == []


def test_a_pool_outlives_the_command_that_applied_it(repo):
    write(
        {
            "main.tf": local_exec("kubectl apply -f - < pool.tpl"),
            "pool.tpl": POOL.replace("${NAME}", "a").replace("WEIGHT", "1"),
        }
    )
    commit()
    write({"main.tf": local_exec("true"), "pool.tpl": ""})
    assert "deleted" not in actions().values()
    assert "Terraform does not undo it" in run("plan", "--base=HEAD").stdout


def test_a_helm_command_gives_the_release_and_its_values(repo):
    command = "V=1.3.3\nhelm upgrade -i karpenter oci://example.com/karpenter \\\n"
    command += "  --version=$V -n kube-system --wait -f values.yaml"
    write({"main.tf": local_exec(command), "values.yaml": "settings: {clusterName: a}\nreplicaz: 1\n"})
    [cluster] = json.loads(run("clusters", "--format=json").stdout)["clusters"]
    assert cluster["karpenter"] == "1.3.3"
    assert places(".") == [("install/unknown-value", "values.yaml", 2)]


@pytest.mark.parametrize("after", ["%{ if false }\n        - key: a\n%{ endif }", '${""}'])
def test_a_fix_is_withheld_if_another_branch_has_lines_below_the_key_that_it_removes(repo, after):
    body = OLD_POOL.replace("1000", "1k").replace(
        "      requirements", f"      taints: []\n{after}\n      requirements"
    )
    write({"main.tf": (text := release("1.0.14") + resource(body))})
    assert fired(".") == ["conversion/not-idempotent"]
    run("check", ".", "--fix", "--unsafe-fixes")
    assert Path("main.tf").read_text() == text


def test_the_name_of_the_working_folder_is_known_unless_it_is_the_clones(repo):
    write({name: resource(POOL, NAME="basename(path.cwd)") for name in ("main.tf", "prod/main.tf")})
    assert sorted(obj["metadata"]["name"] for obj in rendered()) == ["<<name-of-the-checkout>>", "prod"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_data_source_template_file_is_rendered(repo, newline):
    data = block(
        'data "template_file" "a"', 'template = file("${path.module}/pool.txt")', 'vars = { NAME = "a", W = 7 }'
    )
    main = data + block('resource "kubectl_manifest" "a"', "yaml_body = data.template_file.a.rendered")
    write({"main.tf": main, "pool.txt": POOL.replace("WEIGHT", "${W}").replace("\n", newline)})
    assert [(obj["metadata"]["name"], obj["spec"]["weight"]) for obj in rendered()] == [("a", 7)]
