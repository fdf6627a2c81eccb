"""The small languages of Terraform and Flux, without the real programs. tools/ compares many more with those."""

import json
import subprocess

import pytest
from support import needs, run, write

from karplint.sources.flux import envsubst

EXPRESSIONS = {
    'concat(["a"], flatten([["b"], [["c"]]]))': ["a", "b", "c"],
    'coalesce("", "a")': "a",
    'one(["a"])': "a",
    'format("%s-%03d", "a", 7)': "a-007",
    'formatlist("%s!", ["a", "b"])': ["a!", "b!"],
    "chunklist([1, 2, 3], 2)": [[1, 2], [3]],
    'replace("a.b", "/[.]/", "-")': "a-b",
    'indent(2, "a\\nb")': "a\n  b",
    'join(",", sort(["b", "a"]))': "a,b",
    "[{ a = 1 }, { a = 2 }][*].a": [1, 2],
    "{ for k, v in { a = 1, b = 2 } : upper(k) => -v if v > 1 }": {"B": -2},
    '[for i, v in ["a", "b"] : "${i}${v}"]': ["0a", "1b"],
    'try({ a = 1 }.b, "other")': "other",
    "merge({ a = 1 }, { a = 2, b = !true })": {"a": 2, "b": False},
}


def evaluated(expressions):
    data = "".join(f"      e{number:02} = jsonencode({text})\n" for number, text in enumerate(expressions))
    manifest = (
        f'apiVersion = "v1"\n    kind = "ConfigMap"\n    metadata = {{ name = "a" }}\n    data = {{\n{data}    }}'
    )
    write({"main.tf": f'resource "kubernetes_manifest" "a" {{\n  manifest = {{\n    {manifest}\n  }}\n}}\n'})
    [cluster] = json.loads(run("render", "--format=json").stdout)["clusters"]
    return list(cluster["objects"][0]["data"].values())


def test_terraforms_expressions(repo):
    assert list(map(json.loads, evaluated(EXPRESSIONS))) == list(EXPRESSIONS.values())


@needs("tofu")
def test_those_values_are_opentofus_own(repo):
    question = f"jsonencode([{', '.join(EXPRESSIONS)}])"
    printed = subprocess.run(["tofu", "console"], input=question, capture_output=True, text=True, check=True).stdout
    assert json.loads(json.loads(printed)) == list(EXPRESSIONS.values())


def test_an_unknown_item_leaves_the_rest_of_a_text_known(repo):
    [text] = evaluated(['join("-", concat(["a"], [aws_iam_role.b.name]))'])
    assert text.startswith('"a-<<')


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("${A:1:3}", "rod"),
        ("${A/o/0}", "pr0d-pool"),
        ("${A//o/0}", "pr0d-p00l"),
        ("${A#*-}", "pool"),
        ("${A%-*}", "prod"),
        ("${A^^}", "PROD-POOL"),
        ("${B:=other}", "other"),
    ],
)
def test_fluxs_variables(text, expanded):
    assert envsubst.expand(text, {"A": "prod-pool"}, are_all_known=True) == expanded
