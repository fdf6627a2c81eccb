"""A failure that karplint's own substitute caused is a gap, and the rest is read. One of the user's stays a fault."""

import io
import json
import tarfile

import pytest
from support import application, fired, folder_source, needs, node_class, pool, report, write

from karplint.kube.yaml.writer import stream
from karplint.sources.render.helm_archives import unpacked

pytestmark = needs("helm", "kustomize")
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
BAD_POOL = stream([pool(weight=0)])
APP = {"app.yaml": application("nodes", folder_source("nodes"))}
REMOTE = "https://example.com/install.yaml"
PATCH = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "remote"}, "spec": {"replicas": 2}}


def depending_on(name, version="1.13.0"):
    return CHART + f"dependencies: [{{name: {name}, version: '{version}', repository: 'oci://example.com/a'}}]\n"


def gaps():
    return [(each["rule"], each["severity"]) for each in report()["findings"] if each["rule"].startswith("input/")]


@pytest.mark.parametrize(
    "edits",
    [
        {"patches": [{"patch": stream([PATCH])}]},
        {"patchesStrategicMerge": ["patch.yaml"]},
        {"patches": [{"path": "both.yaml"}]},
        {"configMapGenerator": [{"name": "remote", "behavior": "merge", "literals": ["a=b"]}]},
        {"replacements": [{"source": {"kind": "Service", "name": "remote"}, "targets": [{"select": {"kind": "Pod"}}]}]},
    ],
)
def test_an_edit_of_a_remote_resource_is_left_out(repo, edits):
    own_patch = {key: pool()[key] for key in ("apiVersion", "kind", "metadata")} | {"spec": {"weight": 101}}
    files = {"pool.yaml": BAD_POOL, "patch.yaml": PATCH, "both.yaml": [PATCH, own_patch]}
    write(files | {"kustomization.yaml": {"resources": ["pool.yaml", REMOTE], **edits}})
    assert fired() == ["schema/invalid"]
    assert ("at most 100" in str(report()["findings"])) == ("both.yaml" in str(edits))
    write({"kustomization.yaml": {"resources": ["pool.yaml"], **edits}})
    assert "input/render-failed" in fired()


@pytest.mark.parametrize(
    ("dependency", "text", "expected"),
    [
        ("karpenter", '{{ include "karpenter.fullname" . }}', ["schema/invalid"]),
        ("karpenter", "{{ .Values.karpenter.serviceAccount.name }}", ["schema/invalid"]),
        ("karpenter", "{{ .Subcharts.karpenter.Chart.Version }}", ["schema/invalid"]),
        ("library", '{{ template "any.name" . }}', ["schema/invalid"]),
        ("karpenter", '{{ include "nodes.misspelt" . }}', ["input/render-failed"]),
        ("karpenter", "{{ .Values.own.missing }}", ["input/render-failed"]),
        ("library", "{{ if }}", ["input/render-failed"]),
    ],
)
def test_what_a_dependency_would_give(repo, dependency, text, expected):
    other = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  a: {text}\n"
    files = {"Chart.yaml": depending_on(dependency), "templates/a.yaml": other, "templates/pool.yaml": BAD_POOL}
    write(files | {"values.yaml": "karpenter: {settings: {clusterName: a}}"}, "nodes")
    write(APP)
    assert fired() == expected


@pytest.mark.parametrize(("version", "expected"), [("0.1.0", 1), ("~0.1", 1), ("0.2.0", 0)])
def test_a_dependency_that_is_published_from_the_repository(repo, version, expected):
    write({"umbrella/Chart.yaml": depending_on("nodes", version).replace("name: nodes\n", "name: umbrella\n")})
    write({"umbrella/values.yaml": "nodes: {names: [a]}", "nodes/Chart.yaml": CHART})
    write({"nodes/templates/pool.yaml": "{{ range .Values.names }}\n" + BAD_POOL + "{{ end }}"})
    assert report()["summary"]["pools"] == expected


def test_the_files_of_an_archive_stay_in_its_folder():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name in ("a/Chart.yaml", "a/../../../up", "/absolute"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    files = unpacked({"/chart/charts/a.tgz": content.getvalue()})
    assert list(files) == ["/chart/charts/a/Chart.yaml", "/chart/charts/up", "/chart/charts/absolute"]


def test_a_template_that_fails_for_want_of_values_leaves_the_others(repo):
    write({"Chart.yaml": CHART, "templates/a.yaml": '{{ fail "set a" }}', "templates/pool.yaml": BAD_POOL}, "nodes")
    assert (fired(), gaps()) == (["schema/invalid"], [("input/skipped", "info")])
    write({"nodes/templates/pool.yaml": '{{ fail "set b" }}\n' + BAD_POOL})
    assert fired() == ["input/unread-pool"]
    write(APP)
    assert gaps() == [("input/render-failed", "error")]


@pytest.mark.parametrize("use", ["{{ .Values.extra.a.b }}", "{{ range .Values.extra }}{{ end }}"])
def test_a_placeholder_in_place_of_a_mapping(repo, use):
    release = 'resource "helm_release" "a" {\n  name = "a-${var.x}"\n  chart = "./nodes"\n'
    release += '  values = [yamlencode({ extra = var.x })]\n}\nvariable "x" {}\n'
    write({"Chart.yaml": CHART, "templates/pool.yaml": f"# {use}\n{BAD_POOL}"}, "nodes")
    write({"main.tf": release})
    assert (fired(), gaps()) == (["schema/invalid"], [("input/skipped", "info")])


@pytest.mark.parametrize(("role", "expected"), [("{{ .Values.role }}", []), ("nodes", ["schema/invalid"])])
def test_a_chart_without_values_passes_its_blanks_on(repo, role, expected):
    app = application("nodes", folder_source("nodes", helm={"valuesObject": {"role": "ROLE"}}))
    write({"Chart.yaml": CHART, "templates/app.yaml": stream([app]).replace("ROLE", role)}, "root")
    template = stream([node_class(role="ROLE")]).replace("ROLE", "{{ .Values.other }}")
    write({"Chart.yaml": CHART, "templates/class.yaml": template}, "nodes")
    assert fired() == expected


@pytest.mark.parametrize("is_in_an_application", [False, True])
@pytest.mark.parametrize(("switch", "expected"), [("true", ["input/duplicate-object"]), ("var.mode == %s", [])])
def test_objects_behind_an_unknown_switch_are_no_duplicates(repo, is_in_an_application, switch, expected):
    for weight, name in enumerate(("first", "second"), 1):
        given = pool(weight=weight)
        if is_in_an_application:
            write({f"{name}/pool.yaml": given})
            given = application(name, folder_source(name))
        write(
            {f"chart/templates/{name}.yaml": f"{{{{- if .Values.{name}.enabled }}}}\n{stream([given])}{{{{- end }}}}\n"}
        )
    values = ", ".join(
        f"{name} = {{ enabled = {switch.replace('%s', json.dumps(name))} }}" for name in ("first", "second")
    )
    release = f'name = "nodes"\nchart = "./chart"\nvalues = [yamlencode({{ {values} }})]'
    write(
        {"chart/Chart.yaml": CHART, "main.tf": f'variable "mode" {{}}\nresource "helm_release" "a" {{\n{release}\n}}\n'}
    )
    assert (fired("--select=input"), report()["summary"]["pools"] > 0) == (expected, True)
