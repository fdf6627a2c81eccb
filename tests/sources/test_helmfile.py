import json
from pathlib import Path

import pytest
from support import findings, fired, needs, node_class, pool, report, run, write

from karplint.kube.yaml.writer import stream

CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0\n",
    "chart/templates/all.yaml": stream([pool(weight="WEIGHT"), node_class()]).replace("WEIGHT", "{{ .Values.weight }}"),
}


def karpenter(version):
    return f"releases:\n  - name: karpenter\n    chart: oci://charts.example.com/karpenter\n    version: {version}\n"


def test_each_environment_is_a_cluster_with_its_own_release(repo):
    environments = "environments:\n  dev: {values: [{v: 1.3.0}]}\n  prod: {values: [{v: 1.0.14}]}\n---\n"
    write({"helmfile.yaml.gotmpl": environments + karpenter("{{ .Values.v }}")})
    clusters = json.loads(run("clusters", "--format", "json").stdout)["clusters"]
    assert {
        cluster["name"]: (cluster["karpenter"], cluster["evidence"]) for cluster in clusters if cluster["sources"]
    } == {
        "dev": ("1.3.0", "helmfile.yaml.gotmpl:8"),
        "prod": ("1.0.14", "helmfile.yaml.gotmpl:8"),
    }


def test_nothing_leaks_under_argo_cd_where_helmfile_installs(repo):
    write({"helmfile.yaml": karpenter("0.37.4")})
    assert "ownership/webhook-leak" not in fired()


def test_helm_does_not_upgrade_the_crds_of_the_main_chart(repo):
    write({"before/helmfile.yaml": karpenter("1.5.0"), "after/helmfile.yaml": karpenter("1.6.0")})
    [finding] = [found for found in findings("after", "--base", "before") if found["rule"] == "upgrade/unsafe-path"]
    assert (finding["severity"], finding["line"]) == ("warning", 4)


@needs("helm")
def test_a_finding_points_into_the_templated_values(repo):
    release = "releases: [{name: nodes, chart: ./chart, values: [values.yaml.gotmpl]}]\n"
    write(CHART | {"helmfile.yaml": release, "values.yaml.gotmpl": "other: 1\nweight: {{ add 100 1 }}\n"})
    assert [(found["rule"], found["file"], found["line"]) for found in findings()] == [
        ("schema/invalid", "values.yaml.gotmpl", 2)
    ]


@needs("helm")
def test_no_hook_or_command_runs_and_no_variable_is_read(repo):
    text = """\
hooks: [{events: [prepare], command: touch, args: [ran]}]
releases:
  - name: nodes
    chart: ./chart
    values:
      - weight: {{ exec "touch" (list "ran") }}{{ requiredEnv "TOKEN" | upper }}
"""
    write(CHART | {"helmfile.yaml.gotmpl": text})
    result = run("render", env={"TOKEN": "hunter2"})
    assert "${exec-touch-list-ran}${requiredEnv-TOKEN-upper}" in result.stdout
    assert not Path("ran").exists() and fired() == []


@needs("helm")
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{{ readFile "../outside.yaml" }}', "is not in this repository"),
        ("bases: [helmfile.yaml.gotmpl]", "form a loop"),
        ("helmfiles: [helmfile.yaml.gotmpl]", "form a loop"),
        ("helmfiles: ['git::https://git.example.com/x@helmfile.yaml']", "is not in this repository"),
        ("a: {{ .Values.absent }}", "no key absent"),
        ("a: {{ if }", "not closed"),
    ],
)
def test_what_cannot_be_worked_out_is_reported(repo, text, cause):
    write({"../outside.yaml": "a: 1\n", "helmfile.yaml.gotmpl": f"{karpenter('1.3.0')}{text}\n"})
    [finding] = report()["findings"]
    assert (finding["rule"], finding["severity"]) == ("input/render-failed", "warning")
    assert cause in finding["message"]


@needs("helm")
def test_a_nested_helmfile_is_not_read_again_by_itself(repo):
    release = {"name": "nodes", "chart": "../chart", "values": [{"weight": 1}]}
    write(CHART | {"nested/helmfile.yaml": {"releases": [release]}})
    for selector, pools in (("name=nodes", 1), ("name=other", 0)):
        write({"helmfile.yaml": {"helmfiles": [{"path": "nested/helmfile.yaml", "selectors": [selector]}]}})
        assert run("render").stdout.count("weight: 1") == pools


@needs("helm")
def test_each_document_of_a_values_template_counts(repo):
    release = "releases: [{name: nodes, chart: ./chart, values: [values.yaml.gotmpl]}]\n"
    write(CHART | {"helmfile.yaml": release, "values.yaml.gotmpl": "weight: 1\n---\nweight: {{ add 100 1 }}\n"})
    assert fired() == ["schema/invalid"]


@needs("helm")
def test_yes_and_no_are_text_in_the_helmfile_and_still_switch_a_release(repo):
    chart = CHART | {
        "chart/templates/all.yaml": CHART["chart/templates/all.yaml"].replace("general", "{{ .Values.a }}")
    }
    releases = [
        f"{{name: {on}, chart: ./chart, installed: {on}, values: [{{weight: 1, a: {on}x}}]}}" for on in ("on", "no")
    ]
    write(chart | {"helmfile.yaml": f"releases: [{', '.join(releases)}]\n"})
    assert ("onx" in run("render").stdout, "nox" in run("render").stdout) == (True, False)
    write({"chart/templates/kind.yaml": '{{ if ne (kindOf .Values.b) "string" }}{{ fail "a boolean" }}{{ end }}'})
    write({"helmfile.yaml": "releases: [{name: a, chart: ./chart, values: [{weight: 1, a: a, b: yes}]}]\n"})
    assert fired() == []
