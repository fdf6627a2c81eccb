"""A value of every wrong type at every path of every kind: nothing may crash."""

import json
import shutil

import pytest
from support import KUBELET, application, controller, folder_source, node_class, pool, remote_chart, run, write

import karplint
from karplint.engine import examples, rules
from karplint.karpenter import charts, releases
from karplint.karpenter.schemas import schema_for
from karplint.kube.objects import clone, dig, merged, walk
from karplint.yamlio.reader import read_documents

WRONG = [None, True, -1, 1.5, "", "x", "${X}", [], [None], [{"x": "y"}], {}, {"x": [1]}]
TEXTS = {
    "key": "team",
    "duration": "1h",
    "schedule": "0 9 * * *",
    "nodes": "0",
    "timeAdded": "2025-01-01T00:00:00Z",
    "volumeSize": "1Gi",
}
TEXTS |= dict.fromkeys(("expireAfter", "terminationGracePeriod"), "1h") | {"consolidateAfter": "Never", "price": "1"}


def sample(schema, name=""):
    """A value with every field that the schema has."""
    if "properties" in schema:
        return {key: sample(field, key) for key, field in schema["properties"].items() if not field.get("x-opaque")}
    if "additionalProperties" in schema:
        key = "memory.available" if name.startswith("eviction") else "cpu"
        return {key: "1s" if name == "evictionSoftGracePeriod" else "1"}
    if "items" in schema:
        return [sample(schema["items"], name)]
    scalars = {"boolean": True, "integer": schema.get("minimum", 1)}
    return schema["enum"][0] if "enum" in schema else scalars.get(str(schema["type"]), TEXTS.get(name, "1"))


def accepted_sample(group, kind, version, release):
    """Fields are dropped until the API server accepts it, so that the deeper rules run on its mutants."""
    obj = sample(schema_for(kind, version, release)) | {"apiVersion": f"{group}/{version}", "kind": kind}
    obj["metadata"] = {
        "name": "default",
        "labels": {"karpenter.sh/nodepool": "general"},
        "annotations": {KUBELET: "{}"},
    }
    known_good = {"NodePool": pool("default", version), "EC2NodeClass": node_class(version=version)}.get(kind, {})
    obj = merged(obj, known_good)
    while errors := karplint.admit(obj, str(release)).errors:
        path = errors[0].path if dig(obj, *errors[0].path) is not None else errors[0].path[:-1]
        del dig(obj, *path[:-1])[path[-1]]
    return obj


def mutants(obj):
    for path, _ in list(walk(obj))[1:]:
        for value in WRONG:
            mutant = clone(obj)
            dig(mutant, *path[:-1])[path[-1]] = value
            yield mutant


def survives(*args):
    result = run(*args, env={"KARPLINT_DEBUG": "1"})
    assert "karplint: error" not in result.stderr
    return result.stdout


KINDS = [
    (*api, release)
    for api, span in releases.SERVED.items()
    if "alpha" not in api[2] or api[1] == "NodeOverlay"
    for release in map(releases.parse_release, ("0.35.1", "0.37.8", "1.0.14", "1.14.1"))
    if release in span
]


@pytest.mark.parametrize(("group", "kind", "version", "release"), KINDS, ids=str)
def test_karpenters_kinds(repo, group, kind, version, release):
    original = accepted_sample(group, kind, version, release)
    changed = list(mutants(original))
    for index, each in enumerate(changed):
        if dig(each, "metadata", "name") == "default":
            each["metadata"]["name"] = f"n{index}"
    earlier = [merged(original, {"metadata": {"name": f"n{index}"}}) for index in range(len(changed))]
    company = (
        [node_class(version=version)]
        if kind != "EC2NodeClass"
        else [pool(f"p{index}", version, f"n{index}") for index in range(len(changed))]
    )
    write({"after/a.json": list_of(changed + company), "before/a.json": list_of(earlier + company)})
    shutil.copy("after/a.json", "live.json")
    options = ["--karpenter-version", release, "after", "--base=before"]
    assert "schema/invalid" in survives("check", *options, "--live=live.json", "--format=concise")
    assert "Plan:" in survives("plan", *options)


def list_of(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def other_kinds():
    helm = {"releaseName": "a", "valueFiles": ["$a/b"], "values": "a: 1", "parameters": [{"name": "a", "value": "b"}]}
    values = {
        "webhook": {"enabled": True, "port": 1},
        "controller": {"image": {"tag": "0.37.4"}, "env": []},
        "settings": {"aws": {"a": 1}},
    }
    sources = [
        remote_chart("0.37.4", **helm),
        remote_chart("1.0.0", valuesObject=values),
        folder_source("none", directory={"include": "*"}),
    ]
    yield application("karpenter", sources)
    listed = {"list": {"elements": [{"a": "b"}]}, "selector": {"matchLabels": {"a": "b"}}}
    children = [listed, {"git": {"files": [{"path": "none/*"}], "values": {"a": "{{ .a }}"}}}]
    generators = [
        {"matrix": {"generators": children}},
        {"merge": {"mergeKeys": ["a"], "generators": [listed, {"clusters": {"selector": {}}}]}},
    ]
    spec = {
        "goTemplate": True,
        "generators": generators,
        "template": application("{{ .a }}", remote_chart("1.2.0"), "{{ .b }}"),
        "templatePatch": "spec: {}",
    }
    yield {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "a"}, "spec": spec}
    chart = {"spec": {"chart": "karpenter", "version": "1.0.2", "sourceRef": {"kind": "HelmRepository", "name": "a"}}}
    spec = {
        "chart": chart,
        "values": values,
        "valuesFrom": [{"kind": "ConfigMap", "name": "a"}],
        "install": {"crds": "Skip"},
    }
    yield {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "a"}, "spec": spec}
    spec = {"path": "none", "postBuild": {"substitute": {"a": "b"}, "substituteFrom": [{"kind": "ConfigMap"}]}}
    yield {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "a"},
        "spec": spec,
    }
    yield from charts.render(charts.ChartInstall("karpenter", releases.Release(0, 37, 4), "karpenter", "own", {}))[:-2]
    for rule_id in (
        "ownership/knative-webhook",
        "ownership/declared-owner",
        "ownership/leaked",
        "workload/removed-key",
    ):
        example = examples.example_of(rules.built_in()[rule_id], "bad")
        yield from (each.data for each in read_documents(example.get("live", example["manifests"])))


@pytest.mark.parametrize("obj", list(other_kinds()), ids=lambda obj: obj["kind"])
def test_the_other_kinds_that_rules_read(repo, obj):
    company = [
        controller("0.37.4"),
        *(
            each
            for each in other_kinds()
            if each["kind"] in ("Service", "Deployment", "ValidatingWebhookConfiguration")
        ),
    ]
    write(
        {
            "after/a.json": list_of([*mutants(obj), *company]),
            "after/none/a.yaml": "a: 1",
            "before/a.json": list_of([obj, *company]),
        }
    )
    shutil.copy("after/a.json", "live.json")
    assert "objects" in survives("check", "after", "--format=concise")
    for index, mutant in enumerate(
        mutants(obj) if "toolkit" not in obj["apiVersion"] and "argoproj" not in obj["apiVersion"] else ()
    ):
        write(
            {
                f"each/clusters/{index}/a.json": list_of(
                    [mutant, *(each for each in company if each["kind"] != obj["kind"])]
                )
            }
        )
    write({"each/none.yaml": ""})
    assert "object" in survives("check", "each", "--format=concise")
    assert "objects" in survives("check", "before", "--base=before/a.json", "--live=live.json", "--format=concise")


@pytest.mark.parametrize(
    "obj",
    [
        pool(version="v1beta1", claim={"kubelet": {"kubeReserved": {"cpu": "1"}}}, disruption={"expireAfter": "1h"}),
        node_class(version="v1beta1", metadataOptions={}),
    ],
    ids=lambda obj: obj["kind"],
)
def test_edits(repo, obj):
    partner = (
        node_class(version="v1beta1")
        if obj["kind"] == "NodePool"
        else pool(version="v1beta1", claim={"kubelet": {"maxPods": 1}})
    )
    write({f"clusters/{index}/a.yaml": [mutant, partner] for index, mutant in enumerate(mutants(obj))})
    assert "Needs a person" in survives("migrate")
    assert "+++" in survives("check", "--diff", "--karpenter-version=1.0.14")
    assert "read back" in survives("roundtrip")
