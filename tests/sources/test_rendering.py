"""With the real helm and kustomize."""

import functools
import http.server
import os
import shutil
import subprocess
import threading

import pytest
from support import (
    CLUSTER_NAME,
    application,
    controller,
    findings,
    fired,
    folder_source,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    write,
)

from karplint.kube.yaml.writer import stream

CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
TEMPLATE = stream([pool(weight="WEIGHT")]).replace("WEIGHT", "{{ .Values.pool.weight }}")


def chart(folder="chart", weight=1, **more):
    files = {
        "Chart.yaml": CHART,
        "values.yaml": f"pool:\n  weight: {weight}\n",
        "templates/pool.yaml": TEMPLATE,
        **more,
    }
    write(files, folder)


def places(*args):
    return [(each["rule"], each["file"], each["line"]) for each in findings(*args)]


@needs("helm")
def test_a_finding_names_the_strongest_values(repo):
    chart(weight=0)
    assert places() == [("schema/invalid", "chart/values.yaml", 2)]
    write({"mine.yaml": "# mine\npool:\n  weight: 101\n"})
    assert places("chart", "--values", "mine.yaml") == [("schema/invalid", "mine.yaml", 3)]
    assert places("chart", "--values", "mine.yaml", "--set", "pool.weight=5") == []


@needs("helm")
def test_a_finding_names_the_template_or_what_it_copies(repo):
    template = stream([pool("{{ $name }}", weight=0, limits="LIMITS")]).replace(
        "LIMITS", "{{- toYaml $pool.limits | nindent 4 }}"
    )
    template = "{{- range $name, $pool := .Values.pools }}\n" + template + "{{- end }}\n"
    chart(**{"templates/pool.yaml": template, "values.yaml": "pools:\n  a:\n    limits:\n      cpu: many\n"})
    weight_line = template.splitlines().index("  weight: 0") + 1
    assert places() == [
        ("schema/invalid", "chart/templates/pool.yaml", weight_line),
        ("schema/invalid", "chart/values.yaml", 4),
    ]


@needs("helm")
def test_a_chart_is_judged_through_its_applications(repo):
    chart(weight=0, **{"values-a.yaml": "pool: {weight: 1}\n"})
    write({"a.yaml": application("a", folder_source("chart", helm={"valueFiles": ["values-a.yaml"]}), "https://a")})
    assert places() == []
    text = stream([application("b", folder_source("chart", helm={"values": "HERE"}), "https://b")])
    text = text.replace("HERE", "|\n        pool:\n          weight: 101")
    write({"b.yaml": text})
    assert places() == [("schema/invalid", "b.yaml", text.splitlines().index("          weight: 101") + 1)]
    assert places("chart/templates/pool.yaml") == places()


@needs("helm")
def test_an_umbrella_chart_that_nothing_installs_is_not_blamed_for_its_folders_name(repo):
    write(
        {
            "addons/Chart.yaml": CHART
            + "dependencies: [{name: karpenter, version: 1.0.8, repository: 'oci://example.com'}]"
        }
    )
    assert report()["findings"] == []


@needs("helm")
def test_an_umbrella_chart_needs_no_download(repo):
    dependencies = """dependencies:
  - {name: karpenter, version: 0.37.4, repository: 'oci://charts.example.com/k', condition: karpenter.enabled}
  - {name: other, version: 1.0.0, repository: 'https://charts.example.com'}
  - {name: nodes, version: 0.1.0, repository: 'file://../chart'}
"""
    chart(weight=0)
    write(
        {
            "umbrella/Chart.yaml": CHART.replace("nodes", "umbrella") + dependencies,
            "umbrella/values.yaml": {"karpenter": CLUSTER_NAME},
            "app.yaml": application("karpenter", folder_source("umbrella")),
        }
    )
    assert places() == [
        ("schema/invalid", "chart/values.yaml", 2),
        ("ownership/webhook-leak", "umbrella/Chart.yaml", 5),
    ]
    assert report()["summary"]["skipped"] == 1
    write({"umbrella/values.yaml": "karpenter: {enabled: false}\nnodes: {pool: {weight: 1}}\n"})
    assert places() == []
    assert sorted(os.listdir("umbrella")) == ["Chart.yaml", "values.yaml"]


@needs("helm")
def test_a_finding_in_a_vendored_archive_points_at_its_version(repo):
    chart("../nodes", weight=0)
    subprocess.run(["helm", "package", "../nodes", "--destination=charts"], check=True, capture_output=True)
    dependency = "dependencies:\n  - name: nodes\n    version: 0.1.0\n    repository: https://charts.example.com\n"
    write({"Chart.yaml": CHART.replace("nodes", "umbrella") + dependency})
    assert places() == [("schema/invalid", "Chart.yaml", 6)]
    write({"values.yaml": "nodes:\n  pool:\n    weight: 101\n"})
    assert places() == [("schema/invalid", "values.yaml", 3)]


@needs("helm")
def test_a_chart_that_renders_its_own_application_does_not_loop(repo):
    template = stream([application("NAME", folder_source("chart"))]).replace("NAME", "{{ .Release.Name }}x")
    chart(**{"templates/pool.yaml": template})
    assert "nested too deeply" in str(report()["findings"])


@needs("helm")
def test_remote_charts_are_fetched_only_on_request(repo, tmp_path):
    served, requests = tmp_path / "served", []
    chart(served / "chart", weight=0)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            for command in (["package", "chart"], ["repo", "index", ".", "--url", url]):
                subprocess.run(["helm", *command], cwd=served, check=True, capture_output=True)
            write({"app.yaml": application("nodes", remote_chart("0.1.0", "nodes") | {"repoURL": url})})
            assert (fired(), requests) == ([], [])
            assert fired("--fetch-charts") == ["schema/invalid"]
        finally:
            server.shutdown()


@needs("helm")
def test_a_failed_render_is_reported_with_its_line(repo):
    chart(**{"templates/bad.yaml": "# one\n{{ nothing }}\n"})
    write({"app.yaml": application("a", folder_source("chart"))})
    [finding] = findings()
    assert (finding["rule"], finding["severity"], finding["file"], finding["line"]) == (
        "input/render-failed",
        "error",
        "chart/templates/bad.yaml",
        2,
    )
    assert '"nothing" not defined' in finding["message"]


@needs("helm")
def test_broken_values_are_one_finding(repo):
    chart(**{"values.yaml": "a: [\n"})
    assert fired() == ["input/syntax"]


def test_a_missing_program_is_not_a_pass(repo):
    chart()
    result = run("check", env={"PATH": str(repo)})
    assert result.exit_code == 1
    assert "helm is not installed" in result.stdout
    assert "1 source not checked" in result.stdout


def overlay(name, **fields):
    write({f"overlays/{name}/kustomization.yaml": {"resources": ["../../base"], **fields}})


def base(*objects):
    write({"base/kustomization.yaml": {"resources": ["nodes.yaml"]}, "base/nodes.yaml": list(objects)})


@needs("kustomize")
def test_a_base_is_judged_through_its_overlays(repo):
    base(pool(weight=0))
    patch = {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": "general"},
        "spec": {"weight": 1},
    }
    overlay("a", patches=[{"path": "patch.yaml"}])
    write({"overlays/a/patch.yaml": patch})
    assert places() == places("overlays/a/patch.yaml") == places("base/nodes.yaml") == []

    write({"overlays/a/patch.yaml": patch | {"spec": {"weight": 101}}})
    overlay("b", namePrefix="b-")
    overlay("c", nameSuffix="-c")
    overlay("d", patches=[{"target": {"kind": "NodePool"}, "patch": "- {op: replace, path: /spec/weight, value: 102}"}])
    assert [(each["file"], each["clusters"]) for each in findings()] == [
        ("base/nodes.yaml", ["overlays/b", "overlays/c"]),
        ("overlays/a/patch.yaml", ["overlays/a"]),
        ("overlays/d/kustomization.yaml", ["overlays/d"]),
    ]


@needs("kustomize")
def test_an_application_and_flux_may_patch_an_overlay(repo):
    base(controller("1.0.14"), pool(version="v1beta1"))
    write(
        {
            "app.yaml": application(
                "a", folder_source("base", kustomize={"images": ["example.com/karpenter/controller:1.2.0"]})
            )
        }
    )
    assert fired() == ["schema/removed-api"]
    patches = [{"target": {"kind": "NodePool"}, "patch": "- {op: add, path: /spec/weight, value: 0}"}]
    write(
        {
            "app.yaml": {
                "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
                "kind": "Kustomization",
                "metadata": {"name": "a"},
                "spec": {"path": "base", "patches": patches},
            }
        }
    )
    assert [(rule, file) for rule, file, _ in places()] == [("schema/invalid", "app.yaml")]


@needs("kustomize")
def test_what_needs_the_network_is_left_out_and_the_rest_is_built(repo):
    charts = [
        {
            "name": "karpenter",
            "repo": "oci://charts.example.com/k",
            "version": "1.2.0",
            "releaseName": "karpenter",
            "valuesInline": CLUSTER_NAME,
        }
    ]
    write(
        {
            "kustomization.yaml": {"resources": ["pool.yaml", "https://git.example.com/a.yaml"], "helmCharts": charts},
            "pool.yaml": pool(version="v1beta1"),
        }
    )
    assert fired() == ["schema/removed-api"]
    assert report()["summary"]["skipped"] == 1


@needs("kustomize")
def test_exec_plugins_do_not_run(repo):
    function = {"config.kubernetes.io/function": "exec: {path: ./plugin.sh}"}
    write({"kustomization.yaml": {"generators": ["generator.yaml"]}, "plugin.sh": f"#!/bin/sh\ntouch {repo}/ran\n"})
    write(
        {
            "generator.yaml": {
                "apiVersion": "example.com/v1",
                "kind": "Plugin",
                "metadata": {"name": "a", "annotations": function},
            }
        }
    )
    (repo / "plugin.sh").chmod(0o755)
    assert [each["rule"] for each in report()["findings"]] == ["input/render-failed"]
    assert not (repo / "ran").exists()


@needs("kubectl")
def test_kubectl_stands_in_for_kustomize(repo, tmp_path):
    base(pool(weight=0), node_class())
    (tmp_path / "kubectl").symlink_to(shutil.which("kubectl"))
    assert fired(env={"PATH": str(tmp_path)}) == ["schema/invalid"]


@needs("kustomize", "helm")
@pytest.mark.parametrize(
    "files",
    [
        {
            "kustomization.yaml": "resources: [a.yaml]\n",
            "a.yaml": "apiVersion: v1\nkind: Secret\nstringData: {key: hunter2}\n",
        },
        {"kustomization.yaml": "secretGenerator:\n  - {name: a, literals: [hunter2]}\n"},
        {"kustomization.yaml": "patches:\n  - patch: 'kind: Secret\n\n      stringData: {key: hunter2}'\n"},
        {"Chart.yaml": CHART, "templates/a.yaml": "kind: Secret\nstringData:\n  key: *hunter2\n"},
        {"Chart.yaml": CHART, "templates/a.yaml": "kind: Secret\nmetadata: hunter2\n"},
        {"kustomization.yaml": "secretGenerator: [{name: a, envs: [a.env]}]", "a.env": b"A=hunter2\xff\n"},
        {"kustomization.yaml": "secretGenerator: [{name: a, envs: [a.env]}]", "a.env": "hunter2=\nhunter2=\n"},
        {
            "Chart.yaml": CHART,
            "values.yaml": "password: hunter2\n",
            "values.schema.json": '{"properties": {"password": {"pattern": "^x"}}}',
            "templates/a.yaml": "",
            "app.yaml": application("a", folder_source(".")),
        },
        {"Chart.yaml": CHART, "values.yaml": "key: hunter2\n", "templates/a.yaml": "{{ range .Values.key }}{{ end }}"},
    ],
)
def test_a_renderers_error_does_not_show_a_secret(repo, files):
    write(files)
    output = run("check", "--verbose").output
    assert " failed: " in output or "input/render-failed" in output
    assert "hunter2" not in output
    assert "104 117 110" not in output


@needs("helm")
def test_a_chart_that_lacks_values_is_read_without_them(repo):
    chart(**{"values.yaml": ""})
    assert (fired(), report()["summary"]["pools"]) == ([], 1)


@needs("kustomize")
def test_a_component_that_no_overlay_uses_is_checked(repo):
    listing = "kind: Component\nresources: [pool.yaml]\npatches: [{path: patch.yaml}]"
    write({"kustomization.yaml": listing, "pool.yaml": pool(weight=0), "patch.yaml": pool("elsewhere")})
    assert [each["rule"] for each in report()["findings"]] == ["input/skipped", "schema/invalid"]
