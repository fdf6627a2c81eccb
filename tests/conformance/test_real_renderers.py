"""Holds rendering to the real Argo CD, Flux and helmfile. Every server listens on loopback only."""

import json
import subprocess
import sys

import pytest
from compare_render import by_helmfile, comparable
from real import argocd
from support import PROJECT, USER_ENV, application, needs, node_class, pool, run, write

from karplint.kube.yaml.writer import stream

needs_argocd = needs(*argocd.PROGRAMS)
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
TEMPLATE = stream([pool(weight="WEIGHT"), node_class()]).replace("WEIGHT", "{{ .Values.weight }}")


@pytest.mark.parametrize(
    "kinds",
    [
        pytest.param(["applications", "applicationsets", "clusters"], marks=needs_argocd),
        pytest.param(["flux"], marks=needs("flux", "kustomize", "git")),
        pytest.param(["helmfile"], marks=needs("helmfile", "helm", "git")),
    ],
    ids=["argocd", "flux", "helmfile"],
)
def test_generated_repositories_render_as_in_the_real_program(kinds):
    command = [sys.executable, PROJECT / "tools/compare_render.py", *kinds, "--count=25", "--seed=0"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # Agreeing only on errors would prove nothing.
    assert [int(line.split()[1]) > 10 for line in result.stdout.splitlines()] == [True] * len(kinds)


@pytest.mark.parametrize(
    "deployer",
    [
        pytest.param("argocd", marks=needs_argocd),
        pytest.param("flux", marks=needs("flux", "kustomize", "git")),
        pytest.param("helmfile", marks=needs("helmfile", "helm", "git")),
        pytest.param("terraform", marks=needs("tofu", "git")),
    ],
)
def test_no_edit_that_the_real_deployer_notices_is_called_unchanged(deployer):
    command = [sys.executable, PROJECT / "tools/compare_plan.py", deployer, "--count=15", "--seed=0"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # Being unsure of everything would pass too.
    assert int(result.stdout.split()[1]) >= 3


@needs_argocd
def test_the_shipped_plugin_under_the_real_sidecar_server(repo, monkeypatch):
    monkeypatch.setenv("PATH", USER_ENV["PATH"])
    chart = {"Chart.yaml": CHART, "values.yaml": "weight: 1\n", "templates/nodes.yaml": TEMPLATE}
    overlay = {"kustomization.yaml": {"resources": ["nodes.yaml"]}, "nodes.yaml": [pool(weight=3), node_class()]}
    folders = {
        "chart": chart,
        "overlay": overlay,
        "both": chart | overlay,
        "plain": {"nodes.yaml": overlay["nodes.yaml"]},
        "faulty": {"nodes.yaml": [pool(weight=101), node_class()]},
    }
    for name, files in folders.items():
        write(files, f"clusters/prod/{name}")
    write({"clusters/prod/shared/values.yaml": "weight: 7\n"})
    argocd.commit(repo)

    def app(name, folder, watched=None, **options):
        obj = application(name, {"repoURL": repo.as_uri(), "path": f"clusters/prod/{folder}", **options})
        obj["spec"]["project"] = "default"
        obj["metadata"]["annotations"] = {"argocd.argoproj.io/manifest-generate-paths": watched} if watched else {}
        return obj

    with argocd.argocd(PROJECT / "deploy/argocd", ["--plugin-use-manifest-generate-paths"]) as server:

        def objects(obj):
            return sorted(map(comparable, server.manifests(obj)))

        for folder in ("chart", "overlay", "both", "plain"):
            own = objects(app(f"{folder}-own", folder))
            assert len(own) == 2
            assert objects(app(f"{folder}-plugin", folder, plugin={"name": "karplint"})) == own
            assert objects(app(f"{folder}-alone", folder, ".", plugin={"name": "karplint"})) == own

        for index, name in enumerate(["../shared/values.yaml", "/clusters/prod/shared/values.yaml"]):
            own = objects(app(f"values-own-{index}", "chart", helm={"valueFiles": [name]}))
            plugin = {"name": "karplint", "parameters": [{"name": "value-files", "array": [name]}]}
            assert '"weight": 7' in "".join(own)
            assert objects(app(f"values-plugin-{index}", "chart", ".;../shared", plugin=plugin)) == own

        for index, watched in enumerate([None, "."]):
            with pytest.raises(argocd.Refused, match=r"error\[schema/invalid\] clusters/prod/faulty/nodes.yaml:\d+"):
                server.manifests(app(f"faulty-{index}", "faulty", watched, plugin={"name": "karplint"}))


HELMFILE = """\
bases: [environments.yaml]
---
templates:
  usual: {namespace: from-template, values: [{inherited: true, last: template}]}
releases:
  - name: first
    chart: ./chart
    inherit: [{template: usual}]
    values:
      - values/common.yaml
      - values/{{ .Environment.Name }}.yaml.gotmpl
      - {inline: {{ .Values | get "nested.size" 1 }}, other: {{ .Values | get "nested.absent" "none" }}}
    set:
      - {name: number, value: 5}
      - {name: list, values: [a, b]}
      - {name: script, file: script.sh}
    setString: [{name: text, value: 6}]
  - name: second
    chart: chart
    namespace: own
    installed: {{ eq .Environment.Name "prod" }}
    missingFileHandler: Warn
    values: ["values/{{`{{ .Release.Name }}`}}.yaml", values/absent.yaml]
  - {name: third, chart: ./chart, namespace: own, condition: extra.enabled}
{{- range .Values.teams }}
  - {name: team-{{ . }}, chart: ./chart, namespace: {{ . }}}
{{- end }}
helmfiles:
  - {path: nested/helmfile.yaml.gotmpl, values: [{given: {{ .Environment.Name }}}]}
"""
ENVIRONMENTS = """\
environments:
  dev: {values: [{teams: [], extra: {enabled: false}, nested: {}}]}
  prod: {values: [prod.yaml, {nested: {size: 9}}]}
"""
NESTED = """\
environments: {dev: {}, prod: {}}
---
releases: [{name: nested, namespace: own, chart: ../chart, values: [{given: {{ .Values.given }}}]}]
"""
SEEN = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data: {values: {{ toJson .Values | quote }}}
"""


@needs("helmfile", "helm")
@pytest.mark.parametrize(("environment", "count"), [("dev", 2), ("prod", 6)])
def test_a_helmfile_renders_as_in_the_real_program(repo, environment, count):
    write(
        {
            "helmfile.yaml.gotmpl": HELMFILE,
            "environments.yaml": ENVIRONMENTS,
            "prod.yaml": "teams: [a, b]\nextra: {enabled: true}\nnested: {size: 2, kept: yes-please}\n",
            "nested/helmfile.yaml.gotmpl": NESTED,
            "values/common.yaml": "last: common\nraw: '{{ .Release.Name }}'\n",
            "values/second.yaml": "last: second\n",
            "values/dev.yaml.gotmpl": "last: {{ .Release.Name }}-{{ .Release.Namespace }}\n",
            "values/prod.yaml.gotmpl": 'a: {{ toJson .Values.nested }}\nb: {{ readFile "../script.sh" | quote }}\n',
            "script.sh": "echo a,b\n",
            "chart/Chart.yaml": CHART,
            "chart/templates/seen.yaml": SEEN,
        }
    )
    expected = sorted(map(comparable, by_helmfile(repo, environment)))
    [cluster] = json.loads(run("render", "--cluster", environment, "--format", "json").stdout)["clusters"]
    assert sorted(map(comparable, cluster["objects"])) == expected
    assert len(expected) == count
