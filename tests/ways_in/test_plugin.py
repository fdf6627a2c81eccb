"""Runs the command in deploy/argocd/plugin.yaml with the variables that Argo CD sets."""

import json
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
from support import (
    DATA,
    PROJECT,
    application,
    controller,
    documents,
    folder_source,
    needs,
    needs_data,
    node_class,
    pool,
    remote_chart,
    run,
    write,
)

from karplint.cli.plugin import sidecar
from karplint.kube.yaml.reader import read_documents
from karplint.kube.yaml.writer import stream
from karplint.sources.argocd import plugin_parameters

[PLUGIN] = documents(PROJECT / "deploy/argocd/plugin.yaml")
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: outside}\nstringData: {key: hunter2}\n"


def generate(config=None, **given):
    shapes = {str: "string", list: "array", dict: "map"}
    listed = [{"name": name.replace("_", "-"), shapes[type(value)]: value} for name, value in given.items()]
    env = {
        "ARGOCD_APP_NAME": "nodes",
        "ARGOCD_APP_NAMESPACE": "kube-system",
        "ARGOCD_APP_REVISION": "0" * 40,
        "ARGOCD_APP_SOURCE_PATH": "app",
        "ARGOCD_APP_PARAMETERS": json.dumps(listed or None),
        "KUBE_VERSION": "1.30",
        "KUBE_API_VERSIONS": "v1,example.com/v1",
    }
    if config:
        write({"../sidecar.yaml": config})
        env["KARPLINT_SIDECAR_CONFIG"] = str(Path("../sidecar.yaml").resolve())
    [program, *arguments] = PLUGIN["spec"]["generate"]["command"]
    assert program == "karplint"
    with chdir("app"):
        result = run(*arguments, env=env)
    return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)


def objects(result):
    assert result.returncode == 0, result.stderr
    return [each.data for each in read_documents(result.stdout)]


def refusal(result):
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "hunter2" not in result.stderr
    assert "internal error" not in result.stderr
    return result.stderr


def test_the_deployment_files_fit_the_code():
    assert [each["name"] for each in PLUGIN["spec"]["parameters"]["static"]] == plugin_parameters.NAMES
    assert sidecar.load(str(PROJECT / "deploy/argocd/karplint.yaml")) == sidecar.Sidecar()
    [patch], [values] = (
        documents(PROJECT / "deploy/argocd" / name) for name in ("repo-server-patch.yaml", "values.yaml")
    )
    assert patch["spec"]["template"]["spec"]["containers"] == values["repoServer"]["extraContainers"]


@needs_data
def test_the_released_charts(repo):
    write({"app/karpenter.yaml": (DATA / "rendered/0.37.4/default.yaml").read_text()})
    assert "error[ownership/webhook-leak] app/karpenter.yaml:" in refusal(generate())
    write({"app/karpenter.yaml": (DATA / "rendered/1.14.1/default.yaml").read_text()})
    assert objects(generate()) == documents("app/karpenter.yaml")


def test_objects_keep_their_meaning(repo):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
    text += "data: &d {a: 'yes', b: '010', c: \"x\\n\\u2028\"}\nother: {<<: *d, on: 1}\n"
    write({"app/a.yaml": text, "app/notes.yaml": "a: 1\n", "app/sub/b.yaml": node_class()})
    assert objects(generate()) == documents("app/a.yaml")
    assert len(objects(generate(recurse="true"))) == 2


@pytest.mark.parametrize("items", [[], None, ["a"], [{"cidr": "10.0.0.0/8"}]])
def test_a_custom_kind_that_ends_in_list_is_kept(repo, items):
    obj = {"apiVersion": "example.com/v1", "kind": "AllowList", "metadata": {"name": "a"}, "items": items}
    write({"app/a.yaml": [obj, node_class()]})
    assert objects(generate()) == [obj, node_class()]


def test_a_json_array_loses_no_object(repo):
    write({"app/a.json": json.dumps([pool(), None]), "app/b.yaml": node_class()})
    assert objects(generate()) == [pool(), node_class()]
    write({"app/a.json": json.dumps([pool(), "text"])})
    assert "a.json:1" in refusal(generate())


def test_colons_in_flow_style_do_not_block(repo):
    write({"app/a.yaml": "apiVersion: v1\nkind: A\nmetadata: {name: a}\nspec: {image: nginx:1.27, url: https://a/b}"})
    assert objects(generate())[0]["spec"] == {"image": "nginx:1.27", "url": "https://a/b"}


def test_audit_reports_and_passes_and_warnings_do_not_block(repo):
    write({"app/a.yaml": pool(weight=0)})
    result = generate(mode="audit")
    assert (objects(result), "schema/invalid" in result.stderr) == ([pool(weight=0)], True)
    write({"app/a.yaml": [controller("1.0.14"), pool(version="v1beta1", limits={"cpu": 1})]})
    assert objects(generate())
    assert "not-idempotent" in refusal(generate(fail_on="warning"))


def test_the_rules_on_a_sync_only_warn(repo):
    write({"app/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {port: 80}\n"})
    result = generate({"version": 1, "enforce": ["*"], "fail-on": "warning"}, fail_on="warning")
    assert (len(objects(result)), "warning[sync/refused]" in result.stderr) == (1, True)


def test_an_empty_result_needs_permission(repo):
    write({"app/README.md": ""})
    assert "allow-empty" in refusal(generate(mode="audit"))
    assert objects(generate(allow_empty="true")) == []


@pytest.mark.parametrize(
    "files", [{"b.yaml": "a: ["}, {"b.yaml": "apiVersion: v1\nKind: ConfigMap\n"}, {"b.jsonnet": "{}"}]
)
def test_a_partial_result_is_never_printed(repo, files):
    write({"a.yaml": node_class(), **files}, "app")
    assert refusal(generate(mode="audit"))


def test_wrong_parameters(repo):
    write({"app/a.yaml": node_class()})
    assert "did you mean value-files?" in refusal(generate(valueFiles=["a"]))
    assert "enforce or audit" in refusal(generate(mode="off"))


def test_a_repository_cannot_lower_the_floor(repo):
    obj = pool(version="v1beta1", annotations={"karplint/ignore": "schema"})
    config = "ignore: [schema]\nexcludes: ['*']\nseverities: {schema: info}\nkarpenter-version: 1.0.14\n"
    write({"app/a.yaml": "# karplint: ignore[schema]\n" + stream([obj]), ".karplint.yaml": config})
    assert objects(generate("karpenter-version: 1.2.0")) == [obj]
    floor = "karpenter-version: 1.2.0\nenforce: [schema]"
    assert "schema/removed-api" in refusal(generate(floor, mode="audit", karpenter_version="1.0.14"))


def test_a_child_application_shows_its_leak_but_is_not_rendered(repo):
    children = [application("nodes", folder_source("nodes")), application("karpenter", remote_chart("1.14.1"))]
    write({"app/apps.yaml": children, "nodes/a.yaml": pool(weight=0)})
    assert objects(generate()) == children
    write({"app/apps.yaml": application("karpenter", remote_chart("0.37.4"))})
    assert "webhook-leak" in refusal(generate())


@needs("helm")
def test_helm_parameters(repo):
    fields = "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}"
    fields += " {{ .Capabilities.KubeVersion.Minor }}"
    template = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  all: '{fields}'\n"
    write(
        {"app/Chart.yaml": CHART, "app/templates/a.yaml": template, "shared/values.yaml": "{a: file, b: file, c: file}"}
    )
    result = generate(value_files=["../shared/values.yaml"], values="{b: inline, c: inline}", set={"c": "$(x),y"})
    assert objects(result)[0]["data"]["all"] == "nodes kube-system file inline $(x),y 30"
    assert objects(generate(release_name="mine", namespace="own"))[0]["data"]["all"].startswith("mine own")
    for name in ("--post-renderer=x", '{{ env "HOME" }}'):
        assert "not a valid release name" in refusal(generate(release_name=name))


@needs("kustomize")
def test_kustomize_may_build_on_a_base_in_the_repository(repo):
    write(
        {
            "app/kustomization.yaml": "resources: [../base]\nnamePrefix: a-\n",
            "base/kustomization.yaml": "resources: [a.yaml]\n",
            "base/a.yaml": node_class(),
        }
    )
    assert objects(generate()) == [node_class("a-default")]


@needs("helm", "kustomize")
@pytest.mark.parametrize(
    ("files", "links", "given"),
    [
        ({"a.yaml": node_class()}, {"b.yaml": "outside/a.yaml"}, {}),
        ({"a.yaml": node_class()}, {".karplint.yaml": "outside/a.yaml"}, {}),
        ({"a.yaml": node_class(), ".karplint.yaml": "rules: [../../outside]"}, {}, {}),
        ({"kustomization.yaml": "resources: [../../outside]"}, {}, {}),
        ({"kustomization.yaml": "resources: [base]"}, {"base": "outside"}, {}),
        ({"kustomization.yaml": "configMapGenerator: [{name: a, files: [key=../../outside/a.yaml]}]"}, {}, {}),
        ({"kustomization.yaml": "resources: ['https://git.example.com/a']"}, {}, {}),
        ({"Chart.yaml": CHART}, {"templates": "outside"}, {}),
        (
            {"Chart.yaml": CHART + "dependencies: [{name: a, version: 0.1.0, repository: 'file://../../outside'}]"},
            {},
            {},
        ),
        (
            {
                "Chart.yaml": CHART
                + "dependencies: [{name: karpenter, version: 1.2.0, repository: 'oci://charts.example.com'}]"
            },
            {},
            {},
        ),
        ({"Chart.yaml": CHART}, {}, {"value_files": ["../../outside/a.yaml"]}),
    ],
)
def test_nothing_is_read_from_outside_the_repository(repo, files, links, given):
    write({"a.yaml": SECRET, "kustomization.yaml": "resources: [a.yaml]"}, "../outside")
    write(files, "app")
    for name, target in links.items():
        (repo / "app" / name).symlink_to(repo.parent / target)
    assert refusal(generate(mode="audit", allow_empty="true", **given))


@needs("kustomize")
def test_a_kustomization_that_cannot_be_searched_is_not_built(repo):
    write({"a.yaml": SECRET, "kustomization.yaml": "resources: [a.yaml]"}, "../outside")
    write({"app/kustomization.yaml": f"resources: [{'../' * 30}{repo.parent}/outside]".encode("utf-16-le")})
    assert "kustomization.yaml cannot be read" in refusal(generate(mode="audit"))


def custom_rule(condition):
    examples = {"bad": stream([pool()]), "good": stream([node_class()])}
    about = {"id": "acme/rule", "severity": "error", "summary": "It is so.", "why": "Because.", "fix": "change it"}
    return about | {"select": {"kinds": ["NodePool"]}, "condition": condition, "examples": examples}


@pytest.mark.parametrize(
    ("condition", "blocks"),
    [
        ("!objects('Namespace')", False),
        ("length(objects('Namespace')) == `0`", False),
        ("objects('Namespace') | length(@) < `1`", False),
        ("!contains(objects('Namespace')[].metadata.name, 'team')", False),
        ("objects('NodePool')[?metadata.name == 'general']", True),
        ("length(objects('NodePool')) > `0` && !(spec.weight)", True),
    ],
)
def test_a_custom_rule_cannot_block_on_what_another_application_may_deliver(repo, condition, blocks):
    write({"app/pool.yaml": pool(), "policy/rule.yaml": custom_rule(condition)})
    write({".karplint.yaml": "version: 1\nrules: [policy]\n"})
    result = generate()
    assert (result.returncode != 0, "acme/rule" in result.stderr) == (blocks, blocks)


def test_a_class_may_be_in_another_application(repo):
    write({"app/all.yaml": [pool("a", node_class="gpu-1"), pool("b", node_class="gpu-2"), node_class("gpu-1")]})
    assert generate().returncode == 0


def test_generated_applications_are_not_printed(repo):
    template = {key: application("child", folder_source("child"))[key] for key in ("metadata", "spec")}
    spec = {"generators": [{"list": {"elements": [{"a": "b"}]}}], "template": template}
    owner = {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "set"}, "spec": spec}
    write({"app/set.yaml": owner})
    assert [document.data for document in read_documents(generate().stdout)] == [owner]


def test_an_upgrade_of_the_sidecar_does_not_stop_a_repository_that_requires_another_version(repo):
    write({"app/a.yaml": node_class(), ".karplint.yaml": "required-version: 0.1\n"})
    assert objects(generate()) == [node_class()]
