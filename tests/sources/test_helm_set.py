"""The arguments of `helm --set`, as Terraform and Argo CD give them, against the real helm."""

import json
import random
import subprocess

import pytest
from support import needs, write

from karplint.sources.render.helm_values import Layer, combined, set_layer

START = {"list": [{"a": 1}, {"a": 2}], "map": {"a": 1}}
NAMES = [
    *("plain", "map.a", "map.b.c", r"map.eks\.amazonaws\.com/role-arn", r"odd\=key", r"map.a\[0\]"),
    *("list[0].a", "list[1].b", "list[3].a", "new[0]", "new[1]", "grid[0][1]", "deep[0].inner[0].key"),
]
VALUES = [
    *("text", "1", "0", "007", "-3", "1.5", "true", "False", "", "a b", "a=b", "arn:aws:iam::1:role/a"),
    *(r"a\,b", r"a\.b", "{a,b}", "{1,true}", r"{a\,b}", "{a}"),
]


def by_helm(flags):
    write({"c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 0.1.0\n", "start.json": json.dumps(START)})
    write({"c/templates/a.yaml": "values: {{ toJson .Values }}\n"})
    text = subprocess.check_output(["helm", "template", "c", "-f", "start.json", *flags], text=True)
    return json.loads(text.partition("values: ")[2])


@needs("helm")
@pytest.mark.parametrize("seed", range(30))
def test_the_values_are_those_of_helm(repo, seed):
    chance = random.Random(seed)
    pairs = [f"{name}={chance.choice(VALUES)}" for name in chance.sample(NAMES, 6)]
    layers = [set_layer(argument, as_string=seed % 3 == 0) for argument in (*pairs[:4], ",".join(pairs[4:]))]
    assert combined([Layer(START, None), *layers]) == by_helm([layer.flag for layer in layers]), pairs
