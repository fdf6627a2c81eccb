"""The order in which Flux's ChartValuesFromReferences lays values over each other."""

import json

import pytest
from change.states import CHART, helm_release
from support import findings, needs, run, write

SEEN = "apiVersion: v1\nkind: Seen\nmetadata: {name: a}\nspec: {{ toJson .Values.a }}\n"
DATA = {"target": "target", "values.yaml": "a: {b: file}", "text": "x,y={z}"}
FILE, TARGET = {}, {"valuesKey": "target", "targetPath": "a.b"}


@needs("helm")
@pytest.mark.parametrize(
    ("references", "inline", "expected"),
    [
        ([TARGET, FILE], {}, "file"),
        ([FILE, TARGET], {}, "target"),
        ([FILE], {"a": {"b": "inline"}}, "inline"),
        ([TARGET], {"a": {"b": "inline"}}, "target"),
        ([FILE, TARGET], {"a": {"b": "inline"}}, "inline"),
        ([FILE, {"valuesKey": "absent", "optional": True}], {}, "file"),
        ([TARGET | {"valuesKey": "text", "literal": True}], {}, "x,y={z}"),
    ],
)
def test_the_value_that_wins(repo, references, inline, expected):
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "given"}, "data": DATA}
    release = helm_release(
        values=inline, valuesFrom=[{"kind": "ConfigMap", "name": "given", **one} for one in references]
    )
    write(CHART | {"chart/templates/all.yaml": SEEN, "a.yaml": [config, release]})
    result = run("render", "--format=json")
    objects = [obj for cluster in json.loads(result.stdout)["clusters"] for obj in cluster["objects"]]
    assert ([obj["spec"] for obj in objects if obj["kind"] == "Seen"], result.exit_code) == ([{"b": expected}], 0)
    assert "not fully read" not in result.stderr


@needs("kustomize")
@pytest.mark.parametrize(("listed", "file"), [("values.yaml", "values.yaml"), ("values.yaml=own.yaml", "own.yaml")])
def test_a_value_of_a_generated_config_map_is_found_in_its_file(repo, listed, file):
    chart = {"spec": {"chart": "karpenter", "version": "1.8.2", "sourceRef": {"kind": "HelmRepository", "name": "a"}}}
    release = helm_release(chart=chart, valuesFrom=[{"kind": "ConfigMap", "name": "given"}])
    generator = {"name": "given", "files": [listed], "options": {"disableNameSuffixHash": True}}
    write({"kustomization.yaml": {"resources": ["a.yaml"], "configMapGenerator": [generator]}, "a.yaml": release})
    write({file: "settings:\n  clusterName: prod\n  interruptionQueu: prod\n"})
    assert [(one["rule"], one["file"], one["line"]) for one in findings(".")] == [("install/unknown-value", file, 3)]
