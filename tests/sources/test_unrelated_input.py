"""Input that has nothing to do with Karpenter fails no run, and a finding points at the value to change."""

import pytest
from support import application, findings, fired, folder_source, needs, node_class, pool, report, run, write

from karplint.kube.yaml.writer import stream

CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: b}\nspec: {containers: [{image: nginx:1.27}]}\n"
UNRELATED = {
    "broken": {"web/a.yaml": "a: [\n"},
    "template": {"web/a.yaml": "{{ if .Debug }}\na: 1\n{{ end }}\n"},
    "selects Karpenter's nodes": {"web/a.yaml": "nodeSelector: {karpenter.sh/nodepool: a\n"},
    "repeated key": {"web/a.yaml": POD + "spec: {}\n"},
    "twice": {"web/a.yaml": POD + "---\n" + POD.replace("1.27", "1.28")},
    "generated input": {"web/kustomization.yaml": "resources: [generated.yaml]\n"},
    "chart": {"web/Chart.yaml": CHART, "web/templates/a.yaml": "{{ unknown }}"},
}


@needs("helm", "kustomize")
@pytest.mark.parametrize("files", UNRELATED.values(), ids=UNRELATED)
def test_an_unrelated_fault_is_a_note_until_it_may_stop_a_sync_of_pools(repo, files):
    write({"nodes.yaml": [pool(), node_class()], **files})
    assert [each["severity"] for each in report()["findings"]] == ["info"]
    assert run("plan", "--base", ".").exit_code == 0
    write({"app.yaml": application("web", folder_source("web"))})
    # What a delivered text holds is not known if it does not parse.
    is_unparsable = "{" in files.get("web/templates/a.yaml", "") or "Pod" not in files.get("web/a.yaml", "Pod")
    assert [each["severity"] == "info" for each in report()["findings"]] == [not is_unparsable]
    if "a: [" in str(files) or "kustomization.yaml" in str(files) or "Chart.yaml" in str(files):
        write({"web/templates/pool.yaml" if "web/Chart.yaml" in files else "web/pool.yaml": pool("web")})
        write({name: "resources: [generated.yaml, pool.yaml]\n" for name in files if "kustomization" in name})
        assert len(findings()) == 1


def test_notes_are_folded_unless_asked_for(repo):
    write({"a.yaml": "a: [\n", "b.yaml": "b: [\n"})
    assert run("check").stdout.splitlines() == [
        "2 infos on input that is not about Karpenter (2 input/syntax); --verbose lists each.",
        "2 infos in 0 pools, 0 classes, 0 objects, 2 files; 2 sources not checked.",
    ]
    for asking in (["--verbose"], ["a.yaml"], ["--select", "input"], ["--fail-on", "info"]):
        assert "--> a.yaml:2:1" in run("check", *asking).stdout


def test_what_is_piped_in_is_never_beside_the_subject(repo):
    assert fired("-", input="a: [\n") == ["input/syntax"]


@needs("kustomize")
def test_a_broken_kustomization_concerns_karpenter_if_its_base_does(repo):
    write({"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": pool()})
    write({"prod/kustomization.yaml": "resources:\n  - ../base\npatches: [\n"})
    write({"a.txt": ""}, "../empty")
    assert (fired(), run("plan", "--base", "../empty").exit_code) == (["input/syntax"], 2)


@needs("kustomize")
@pytest.mark.parametrize(
    "lacking",
    [
        {"secretGenerator": [{"name": "a", "files": ["key=private.txt"]}]},
        {"secretGenerator": [{"name": "a", "envs": [".env"]}]},
        {"resources": ["pool.yaml", "secrets.yaml"]},
    ],
)
def test_a_missing_secret_hides_nothing(repo, lacking):
    write({"nodes/kustomization.yaml": {"resources": ["pool.yaml"]} | lacking, "nodes/pool.yaml": pool(weight=0)})
    assert fired() == ["schema/invalid"]
    write({"app.yaml": application("a", folder_source("nodes"))})
    assert fired() == ["input/render-failed", "schema/invalid"]
    write({"nodes/pool.yaml": pool()})
    assert run("plan", "--base", ".").exit_code == 0


def chart_of(obj, values, **replacements):
    template = stream([obj])
    for old, new in replacements.items():
        template = template.replace(old, new)
    write({"chart/Chart.yaml": CHART, "chart/templates/a.yaml": template, "chart/values.yaml": values})


@needs("helm")
@pytest.mark.parametrize(
    ("obj", "expression", "values"),
    [
        (node_class(role="HERE"), "{{ .Values.a }}", "a:"),
        (node_class(role="HERE"), "{{ .Values.a | quote }}", 'a: ""'),
        (node_class(role="HERE"), '{{ required "set (a)" .Values.a }}', ""),
        (node_class(role="HERE"), '{{ .Values.a | required (printf "set %s" "a") }}', ""),
        (node_class(subnetSelectorTerms=[{"id": "HERE"}]), "{{ .Values.a }}", 'a: ""'),
        (node_class(amiSelectorTerms=[{"alias": "HERE"}]), "al2023@{{ .Values.a }}", 'a: ""'),
        (pool(claim={"requirements": "HERE"}), "{{ with .Values.a }}{{ toJson . }}{{ end }}", "a: []"),
    ],
)
def test_a_default_that_is_left_empty_is_no_error(repo, obj, expression, values):
    chart_of(obj, values, HERE=expression)
    summary = report()["summary"]
    assert (fired(), summary["objects"], summary["skipped"]) == ([], 1, 0)
    write({"app.yaml": application("a", folder_source("chart"))})
    assert [each["severity"] for each in findings()] == ["error"]


@needs("helm")
def test_an_empty_default_excuses_no_other_fault(repo):
    obj = pool(weight=0, limits={"cpu": "HERE"}, claim={"nodeClassRef": {"kind": None, "name": "THERE"}})
    chart_of(obj, "a:\n", THERE='{{ required "a" .Values.b }}', HERE="{{ .Values.a }}")
    assert [each["path"] for each in findings()] == ["spec.template.spec.nodeClassRef.kind", "spec.weight"]


@pytest.mark.parametrize("placeholder", ["__MAX_CPU__", "@MAX_CPU@", "%MAX_CPU%", '"%MAX_CPU%"'])
def test_placeholders(repo, placeholder):
    write({"nodes/a.yaml": stream([pool(limits={"cpu": "HERE"})]).replace("HERE", placeholder)})
    assert (fired(), report()["summary"]["pools"]) == ([], 1)


def test_a_placeholder_that_is_not_yaml_fails_the_sync_that_delivers_it(repo):
    write({"nodes/a.yaml": stream([pool(limits={"cpu": "HERE"})]).replace("HERE", "@MAX_CPU@")})
    write({"app.yaml": application("a", folder_source("nodes"))})
    assert fired() == ["input/syntax"]


@needs("helm")
@pytest.mark.parametrize(
    ("loop", "values"),
    [
        ("range $name, $p := .Values.pools", "pools:\n  a:\n    class: defualt\n  b:\n    class: defualt\n"),
        (
            "range $p := .Values.pools }}{{ $name := $p.name",
            "pools:\n- name: a\n  class: defualt\n- name: b\n  class: defualt\n",
        ),
    ],
)
def test_a_value_that_a_loop_copies_is_found_in_its_own_entry(repo, loop, values):
    body = stream([pool("NAME", node_class="CLASS")]).replace("NAME", "{{ $name }}").replace("CLASS", "{{ $p.class }}")
    write({"Chart.yaml": CHART, "values.yaml": values, "templates/class.yaml": node_class()})
    write({"templates/pools.yaml": "{{- " + loop + " }}\n" + body + "{{- end }}\n"})
    assert [(each["name"], each["file"], each["line"]) for each in findings()] == [
        ("a", "values.yaml", 3),
        ("b", "values.yaml", 5),
    ]


@needs("kustomize")
def test_a_patch_for_another_object_is_not_blamed(repo):
    def patch(name):
        return {"target": {"kind": "NodePool", "name": name}, "patch": "- {op: add, path: /spec/weight, value: 0}"}

    lacking = pool("first", claim={"nodeClassRef": {"kind": None}})
    write({"a.yaml": [lacking, pool("second")]})
    write(
        {
            "kustomization.yaml": {
                "kind": "Kustomization",
                "resources": ["a.yaml"],
                "patches": [patch("first"), patch("second")],
            }
        }
    )
    assert [(each["name"], each["file"], each["line"]) for each in findings()] == [
        ("first", "a.yaml", 8),
        ("first", "kustomization.yaml", 8),
        ("second", "kustomization.yaml", 12),
    ]


PLACED = "nodeSelector: {a: b}\n"
NOT_BROKEN = {
    "a chart that Jinja fills first": {
        "web/Chart.yaml": CHART,
        "web/templates/a.j2.yaml": PLACED + "name: {{ service.name }}\n",
    },
    "a chart whose namespace is a placeholder": {
        "web/Chart.yaml": CHART,
        "web/templates/a.yaml": POD.replace("namespace: b", "namespace: {{ .Release.Namespace }} "),
        "app.yaml": application("web", folder_source("web"), namespace="{{NAMESPACE}}"),
    },
    "Terraform for another cloud": {
        "gcp/main.tf": 'module "a" {\n  source = "../modules/gke"\n  project = <ID>\n',
        "modules/gke/main.tf": 'resource "google_container_cluster" "a" {\n  name = "a-node-pool"\n}\n',
    },
}


@needs("helm")
@pytest.mark.parametrize("case", NOT_BROKEN)
def test_what_only_seems_broken_or_cannot_reach_a_pool_is_a_note(repo, case):
    write({"nodes.yaml": [pool(), node_class()], **NOT_BROKEN[case]})
    assert [each["severity"] for each in report()["findings"]] == ["info"]
