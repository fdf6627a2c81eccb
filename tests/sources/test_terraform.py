"""Pools and releases in Terraform's source."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hcl import OLD_POOL, POOL, block, places, release, rendered, resource
from support import PROJECT, commit, findings, fired, needs, node_class, pool, report, run, write


@needs("tofu")
def test_generated_expressions_give_what_tofu_gives():
    command = [sys.executable, PROJECT / "tools/compare_terraform.py", "--count=1500", "--seed=0"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(result.stdout.split()[0]) > 1000


@pytest.mark.parametrize("path", [".", "main.tf"])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_finding_points_into_the_heredoc(repo, path, saved):
    write({"main.tf": saved(resource(POOL, WEIGHT="101"))})
    assert places(path) == [("schema/invalid", "main.tf", 8)]


@pytest.mark.parametrize("path", [".", "terraform.tfvars"])
def test_a_variable_file_outranks_the_default(repo, path):
    main = 'variable "weight" {\n  default = 1\n}\n' + resource(POOL, WEIGHT="${var.weight}")
    write({"main.tf": main, "terraform.tfvars": "weight = 101\n"})
    assert fired(path) == ["schema/invalid"]
    write({"z.auto.tfvars.json": '{"weight": 7}'})
    assert [obj["spec"]["weight"] for obj in rendered()] == [7]


def test_a_local_module_gets_its_inputs_for_each_instance(repo):
    inputs = ["for_each = { a = 1, b = 2 }", "name = each.key", "weight = each.value * 10"]
    call = block('module "pools"', 'source = "./pools"', *inputs)
    variables = 'variable "name" {}\nvariable "weight" {}\n'
    write({"main.tf": call, "pools/main.tf": variables + resource(POOL, NAME="var.name", WEIGHT="${var.weight}")})
    assert [(obj["metadata"]["name"], obj["spec"]["weight"]) for obj in rendered()] == [("a", 10), ("b", 20)]


def test_the_json_form_is_read(repo):
    write({"main.tf.json": json.dumps({"resource": {"kubernetes_manifest": {"pool": {"manifest": pool(weight=101)}}}})})
    assert places(".") == [("schema/invalid", "main.tf.json", 1)]


def test_an_unknown_for_each_gives_one_pool_that_is_still_checked(repo):
    write({"main.tf": resource(POOL, before="  for_each = data.x.y.names\n", NAME="each.key", WEIGHT="101")})
    assert fired(".") == ["schema/invalid"]
    assert len(rendered()) == 1


@pytest.mark.parametrize(
    ("weight", "expected"),
    [
        ("${aws_x.y.on ? 101 : 101}", ["schema/invalid"]),
        ("${aws_x.y.on ? 101 : 1}", []),
        ("%{ if aws_x.y.on }101%{ else }1%{ endif }", []),
        ("${merge({ w = 101 }, aws_x.y.map).w}", []),
        ("${merge(aws_x.y.map, { w = 101 }).w}", ["schema/invalid"]),
        ("${false ? 1 : true ? 101 : 2}", ["schema/invalid"]),
    ],
)
def test_only_what_is_certain_is_reported(repo, weight, expected):
    write({"main.tf": resource(POOL, WEIGHT=weight)})
    assert fired(".") == expected


def test_the_same_unknown_is_no_change_and_a_new_label_is(repo):
    labelled = POOL.replace("  template:\n", "  template:\n    metadata: {labels: {team: 'LABEL'}}\n")
    write({"main.tf": resource(labelled, LABEL="${aws_x.y.id}")})
    commit()

    def action(label):
        write({"main.tf": "# moved\n" + resource(labelled, LABEL=label)})
        [cluster] = json.loads(run("plan", ".", "--base=HEAD", "--format=json").stdout)["clusters"]
        return cluster["pools"][0]["action"]

    assert (action("${aws_x.y.id}"), action("${aws_x.z.id}")) == ("unchanged", "may-replace")


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ('version = "~> 1.16"\n  karpenter = { chart_version = "1.2.0" }', "Karpenter 1.2.0"),
        ('version = "~> 1.16"', "Karpenter 0.37.0"),
        ('version = "1.16.3"', "Karpenter 0.35.0"),
        ('version = "2.0.0"', "no Karpenter version"),
        ('version = "~> 1.16"\n  karpenter = var.settings', "no Karpenter version"),
    ],
)
def test_the_addons_module_gives_the_release(repo, inputs, expected):
    call = block('module "addons"', 'source = "aws-ia/eks-blueprints-addons/aws"', "enable_karpenter = true", inputs)
    write({"main.tf": call, "pools.yaml": [pool(version="v1beta1"), node_class(version="v1beta1")]})
    assert expected in run("clusters", ".").stdout


def test_each_stage_gets_the_release_of_its_own_terraform(repo):
    old = [pool(version="v1beta1"), node_class(version="v1beta1")]
    write({"terraform/prod/main.tf": release("0.37.8"), "terraform/dev/main.tf": release("1.2.0")})
    write({"k8s/prod/pools.yaml": old, "k8s/dev/pools.yaml": old})
    assert {place[:2] for place in places(".")} == {("schema/removed-api", "k8s/dev/pools.yaml")}


def test_a_template_that_terraform_writes_to_a_file_is_checked(repo):
    content = 'content = templatefile("pool.tpl", { NAME = "a" })'
    main = block('resource "local_file" "pool"', 'filename = "pool.yaml"', content)
    write({"main.tf": main, "pool.tpl": POOL.replace("WEIGHT", "101")})
    assert places(".") == [("schema/invalid", "pool.tpl", 6)]


@pytest.mark.parametrize(
    "edit",
    [
        ("weight: 101", "weight: 101 # karplint: ignore[schema/invalid]"),
        ("kind: NodePool", "kind: NodePool # karplint: ignore[schema]"),
        ("resource ", "// karplint: ignore[schema/invalid]\nresource "),
    ],
)
def test_a_comment_silences_one_resource(repo, edit):
    write({"main.tf": resource(POOL, WEIGHT="101").replace(*edit) + resource(POOL, "other", NAME='"b"', WEIGHT="102")})
    assert [finding["name"] for finding in findings(".")] == ["b"]


def test_an_unused_comment_is_reported(repo):
    write({"main.tf": "# karplint: ignore[schema/invalid]\n" + resource(POOL)})
    assert "input/unused-suppression" in [finding["rule"] for finding in report(".")["findings"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_fix_edits_a_literal_in_a_heredoc(repo, newline):
    text = (release("1.0.14") + resource(OLD_POOL)).replace("\n", newline)
    write({"main.tf": text})
    run("check", ".", "--fix")
    assert Path("main.tf").read_bytes().decode() == text.replace("cpu: 1000", "cpu: 1k")


def test_fix_removes_whole_lines_from_a_heredoc(repo):
    clean = release("1.0.14") + resource(OLD_POOL.replace("1000", "1k"))
    write({"main.tf": clean.replace("          requirements", "          taints: []\n          requirements")})
    assert fired(".") == ["conversion/not-idempotent"]
    run("check", ".", "--fix")
    assert Path("main.tf").read_text() == clean


def test_fix_edits_a_template_that_two_pools_share(repo):
    body = 'yaml_body = templatefile("pool.yaml", { NAME = "p${count.index}" })'
    main = block('resource "kubectl_manifest" "pool"', "count = 2", body)
    write({"main.tf": release("1.0.14") + main, "pool.yaml": OLD_POOL})
    run("check", ".", "--fix")
    assert Path("pool.yaml").read_text() == OLD_POOL.replace("1000", "1k")


@pytest.mark.parametrize("limit", ["${var.cpu}", "${500 * 2}", '${"1000"}', "10${var.zeros}"])
def test_fix_leaves_expressions_alone(repo, limit):
    variables = 'variable "cpu" {\n  default = "1000"\n}\nvariable "zeros" {\n  default = "00"\n}\n'
    write({"main.tf": (text := variables + release("1.0.14") + resource(OLD_POOL.replace("1000", limit)))})
    assert [(finding["rule"], finding.get("fix")) for finding in findings(".")] == [("conversion/not-idempotent", None)]
    run("check", ".", "--fix")
    assert Path("main.tf").read_text() == text


def test_a_file_that_does_not_parse_is_named_and_the_rest_is_checked(repo):
    write({"a.tf": resource(POOL, WEIGHT="101"), "b.tf": "# Karpenter's NodePool\nlocals {\n  x = [1,,\n}\n"})
    [first, second] = places(".")
    assert (first, second[:2]) == (("schema/invalid", "a.tf", 8), ("input/render-failed", "b.tf"))
    assert second[2] in (2, 3)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"main.tf": resource(POOL, before="  count = 5000\n")}, "more than 1,000 instances"),
        (
            {
                "main.tf": 'module "m" {\n  source = "./m"\n}\n',
                "m/main.tf": 'module "m" {\n  source = "./"\n}\n' + resource(POOL),
            },
            "nested more than 10 deep",
        ),
        ({"main.tf": resource(POOL, WEIGHT="${length(setproduct(range(999), range(999), range(999)))}")}, "1,000,000"),
        ({"main.tf": resource(POOL, WEIGHT="${" + "(" * 3000 + "1" + ")" * 3000 + "}")}, "nested too deeply"),
    ],
)
def test_a_module_past_a_limit_is_refused(repo, files, cause):
    write(files)
    assert any(cause in finding["message"] for finding in findings("."))


def test_no_file_outside_the_repository_is_read(repo):
    write({"../outside.yaml": pool(name="outside")})
    write({"main.tf": 'resource "kubectl_manifest" "nodepool" {\n  yaml_body = file("../outside.yaml")\n}\n'})
    assert (fired("."), report(".")["summary"]["pools"]) == (["input/unread-pool"], 0)


def test_terraform_that_delivers_nothing_loads_no_parser(repo):
    write({"main.tf": 'resource "aws_vpc" "main" {}\n', "pools.yaml": [pool(), node_class()]})
    script = "import sys, karplint; karplint.check(['.']); print('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_a_pool_in_a_file_that_does_not_parse_is_not_called_deleted(repo):
    write({"main.tf": resource(POOL)})
    commit()
    write({"main.tf": resource(POOL)[:-2]})
    assert run("plan", ".", "--base=HEAD").exit_code == 2
    assert fired(".", "--base=HEAD") == ["input/render-failed"]


def test_a_jinja_template_of_terraform_is_only_a_note(repo):
    write({"main.tf": release("1.8.2"), "iam.tf": '{% if karpenter %}\nresource "a" "b" {}\n{% endif %}\n'})
    assert [(found["rule"], found["severity"]) for found in report()["findings"]] == [("input/render-failed", "info")]


def test_a_loose_file_is_only_assumed_to_reach_the_install(repo):
    write({"cluster/main.tf": release("1.8.2"), "examples/static.yaml": [pool(replicas=1), node_class()]})
    assert [(found["rule"], found["severity"]) for found in findings()] == [("install/feature-off", "warning")]
