"""A plan must not say "unchanged" about what karplint did not read."""

import json
from pathlib import Path

import pytest
from support import application, folder_source, needs, node_class, pool, report, run, workload, write

from karplint.kube.yaml.writer import stream

NODES = {"nodes/all.yaml": [pool(), node_class()]}
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0\n",
    "chart/templates/all.yaml": stream([pool(), node_class(role="ROLE")]).replace("ROLE", "'r{{ .Values.role }}'"),
}


def action(before, after):
    write(before, "before")
    write(after, "after")
    result = run("plan", "after", "--base", "before", "--karpenter-version", "1.14.1", "--format", "json")
    [verdict] = [found for cluster in json.loads(result.stdout)["clusters"] for found in cluster["pools"]]
    assert result.exit_code == 2 or verdict["action"] != "unknown"
    return verdict["action"]


def app(path="nodes", **source):
    return (NODES if path == "nodes" else CHART) | {"app.yaml": application("nodes", folder_source(path, **source))}


def app_set(generator, role="", **spec):
    source = folder_source("chart", helm={"parameters": [{"name": "role", "value": role}]})
    template = {key: application("nodes", source)[key] for key in ("metadata", "spec")}
    spec = {"goTemplate": True, "generators": [generator], "template": template, **spec}
    return CHART | {"set.yaml": {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "spec": spec}}


def flux(group, kind, spec):
    metadata = {"name": "nodes", "namespace": "flux-system"}
    return {"apiVersion": f"{group}.toolkit.fluxcd.io/v1", "kind": kind, "metadata": metadata, "spec": spec}


def kustomization(**spec):
    return NODES | {"sync.yaml": flux("kustomize", "Kustomization", {"path": "./nodes", **spec})}


def helm_release(**spec):
    chart = {"spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}}
    return CHART | {"release.yaml": flux("helm", "HelmRelease", {"chart": chart, **spec})}


def helmfile(**release):
    return CHART | {"helmfile.yaml": {"releases": [{"name": "nodes", "chart": "./chart", **release}]}}


ONE = {"list": {"elements": [{"env": "prod"}]}}


@needs("helm", "kustomize")
@pytest.mark.parametrize(
    ("files", "named"),
    [
        (app(futureField=1), "spec.source.futureField"),
        (app(directory={"recurse": True, "futureField": 1}), "spec.source.directory.futureField"),
        (app("chart", helm={"futureField": False}), "spec.source.helm.futureField"),
        (app_set(ONE, futureField=1), "spec.futureField"),
        (
            app_set({"matrix": {"generators": [ONE, {"list": {"elements": [{}], "futureField": 1}}]}}),
            "list.futureField",
        ),
        (app_set({"clusters": {}}, "{{ if .metadata.labels.gpu }}a{{ end }}"), "depends on the cluster"),
        (kustomization(futureField=1), "spec.futureField"),
        (helm_release(postRenderers=[{"futureField": {}}]), "postRenderers[0].futureField"),
        (helm_release(upgrade={"preserveValues": True}), "preserveValues"),
        (helmfile(jsonPatches=[{"target": {}}]), "jsonPatches"),
    ],
)
def test_what_is_not_modelled_makes_the_pools_unknown_when_the_change_reaches_it(repo, files, named):
    assert action(files, files | {"other.yaml": workload()}) == "unchanged"
    edited = next(name for name in files if name.endswith("all.yaml"))
    assert action(files, files | {edited: "# edited\n" + Path("before", edited).read_text()}) == "unknown"
    [message] = [found["message"] for found in report("after")["findings"] if found["rule"] == "input/skipped"]
    assert "was not fully read" in message and named in message


@needs("helm", "kustomize")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (app(targetRevision="v1"), app(targetRevision="v2")),
        (app("chart"), app("chart", helm={"valueFiles": ["https://example.com/values.yaml"]})),
        (kustomization(), kustomization(postBuild={"substituteFrom": [{"kind": "Secret", "name": "vars"}]})),
        (helm_release(), helm_release(valuesFrom=[{"kind": "ConfigMap", "name": "elsewhere"}])),
        (helmfile(secrets=["s.enc"]) | {"s.enc": "one"}, helmfile(secrets=["s.enc"]) | {"s.enc": "two"}),
    ],
)
def test_an_input_that_is_not_read_matters_only_when_it_changes(repo, monkeypatch, before, after):
    assert action(before, after) == "unknown"
    (repo / "same").mkdir()
    monkeypatch.chdir(repo / "same")
    assert action(after, after) == "unchanged"


@needs("helm", "kustomize")
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (app(), app(name="label"), "unchanged"),
        (kustomization(), kustomization(interval="1m", prune=True, wait=True), "unchanged"),
        (app("chart"), app("chart") | {"chart/.argocd-source.yaml": "helm: {values: 'role: b'}"}, "replaces-all"),
        (app_set(ONE, "{{ upper .env }}"), app_set(ONE, "{{ title .env }}"), "replaces-all"),
        (app_set({"clusters": {}}, "{{ .name }}"), app_set({"clusters": {}}, "{{ .name }}"), "unchanged"),
        (helmfile(), helmfile(set=[{"name": "role", "value": "b"}]), "replaces-all"),
        (
            helm_release(),
            helm_release(postRenderers=[{"kustomize": {"patches": [{"patch": stream([node_class(role="b")])}]}}]),
            "replaces-all",
        ),
    ],
)
def test_what_is_modelled_gets_a_verdict(repo, before, after, expected):
    assert action(before, after) == expected


@needs("helm")
def test_the_commit_in_a_hashed_field_may_replace_nodes_on_each_sync(repo):
    files = app("chart", helm={"parameters": [{"name": "role", "value": "$ARGOCD_APP_REVISION"}]})
    files["chart/templates/all.yaml"] = files["chart/templates/all.yaml"].replace("role }}", "role | toString }}")
    assert action(files, files) == "may-replace"


def test_another_placeholder_in_a_typed_field_may_replace_nodes(repo):
    before, after = ({"all.yaml": [pool(), node_class(detailedMonitoring=name)]} for name in ("${OLD}", "${NEW}"))
    assert action(before, after) == "may-replace"
