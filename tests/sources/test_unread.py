"""Nothing that may hold a pool passes in silence."""

import json

import pytest
from support import (
    application,
    commit,
    findings,
    fired,
    folder_source,
    git,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    write,
)

from karplint.kube.yaml.writer import stream

POOL = stream([pool()]).removeprefix("---\n")
BAD = stream([pool(weight=0)])
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
PATCH = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: general\nspec:\n  limits:\n    cpu: 5\n"
REMOTE = "https://git.example.com/gitops.git"


def config_map(text):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "holder"}, "data": {"pool.yaml": text}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ts", "new ApiObject(scope, 'a', {\n  apiVersion: 'karpenter.sh/v1',\n  kind: 'NodePool',\n  spec,\n});"),
        ("a.ts", "import { NodePool } from './karpenter.sh';\nnew NodePool(this, 'a', {\n  spec: {},\n});"),
        ("a.py", f"cluster.add_manifest('a', {pool()!r})"),
        ("a.py", 'CustomResource("a", api_version="karpenter.sh/v1", kind="NodePool", spec=spec)'),
        ("a.go", 'import karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"\nvar a = &karpv1.NodePool{\n\tSpec: spec,\n}'),
        (
            "a.jsonnet",
            "{ apiVersion: 'karpenter.k8s.aws/v1', kind: 'EC2NodeClass', spec: { subnetSelectorTerms: [] } }",
        ),
        ("setup", f"#!/bin/sh\nkubectl apply -f - <<EOF\n{POOL}EOF\n"),
        ("a.yaml.j2", POOL),
        ("a.yaml", "{% for pool in pools %}\n" + POOL + "{% endfor %}\n"),
        ("a.yaml", config_map(POOL)),
        ("a.yaml", config_map(json.dumps(pool()))),
        ("a.yaml", application("a", remote_chart("1.0.0", "raw", valuesObject={"resources": [pool()]}))),
    ],
)
def test_a_pool_that_was_not_read(repo, name, content):
    write({name: content})
    [finding] = findings()
    assert (finding["rule"], finding["severity"], finding["file"]) == ("input/unread-pool", "warning", name)
    assert "`karplint check" in finding["help"]
    write({"a.txt": ""}, "../empty")
    assert [run("plan", "--base", base).exit_code for base in (".", "../empty")] == [0, 2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.md", f"```yaml\n{POOL}```"),
        ("a.sh", f"kubectl patch nodepool general --patch-file /dev/stdin <<EOF\n{PATCH}EOF\n"),
        ("a.ts", "const GVK = {\n  apiVersion: 'karpenter.sh/v1',\n  kind: 'NodePool',\n};\ninterface P { spec: S }"),
        ("a.ts", "const a = {nodeClassRef: {apiVersion: 'karpenter.k8s.aws/v1', kind: 'EC2NodeClass', name}, spec: b}"),
        ("a.ts", "new gcp.container.NodePool('a', {spec: {}})"),
        ("a.sh", "cat <<EOF\n" + POOL.replace("karpenter.sh/v1", "hypershift.openshift.io/v1beta1")),
        ("a.yaml", config_map(PATCH)),
        (
            "a.yaml",
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {names: {kind: NodePool}}",
        ),
        ("patches/a.yaml", PATCH),
    ],
)
def test_what_only_mentions_a_pool(repo, name, content):
    write({name: content})
    assert (findings(), report()["summary"]["pools"]) == ([], 0)


def test_a_partial_pool_is_a_patch_only_with_a_sign_of_it(repo):
    write({"more/a.yaml": PATCH})
    assert fired() == ["schema/invalid"]
    write({"pool.yaml": pool()})
    assert (fired(), report()["summary"]["pools"]) == ([], 1)


def test_a_class_in_code_is_not_called_missing(repo):
    template = stream([node_class("${name}")])
    write({"a.yaml": [pool(node_class="gpu"), node_class()], "class.sh": f"cat <<EOF\n{template}EOF\n"})
    assert fired() == ["input/unread-pool"]


@needs("helm")
def test_a_chart_that_rendered_no_pool(repo):
    optional = "{{- if .Values.gpu }}\n" + stream([pool("gpu")]) + "{{- end }}\n"
    write({"Chart.yaml": CHART, "templates/gpu.yaml": optional})
    assert [(each["rule"], each["file"], each["line"]) for each in findings()] == [
        ("input/unread-pool", "templates/gpu.yaml", 4)
    ]
    assert fired(".", "--set", "gpu=true") == []
    write({"templates/general.yaml": POOL})
    assert fired() == []


@needs("helm")
def test_a_pool_in_values_that_a_chart_renders_was_read(repo):
    template = "{{- range .Values.extra }}\n---\n{{ toYaml . }}\n{{- end }}\n"
    write({"Chart.yaml": CHART, "templates/a.yaml": template, "values.yaml": {"extra": [pool()]}})
    assert (fired(), report()["summary"]["pools"]) == ([], 1)


@pytest.mark.parametrize(
    ("name", "content", "rule", "words"),
    [
        ("B.YAML", BAD, "schema/invalid", "weight"),
        ("a.yaml", POOL.replace("kind: NodePool", 'kind: ""'), "input/syntax", "has no kind"),
        ("a.yaml", POOL.replace("kind: NodePool", "Kind: NodePool"), "input/syntax", "write kind in place of Kind"),
        ("a.yaml", POOL.replace("apiVersion", "apiversion"), "input/syntax", "in place of apiversion"),
        (
            "a.yaml",
            "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
            "input/unreadable",
            "lfs pull",
        ),
        ("a.json", json.dumps([None, pool(weight=0)]), "schema/invalid", "weight"),
        ("a.yaml", "%YAML 1.1\n---\n" + POOL, "input/syntax", "directive"),
        ("a.yaml", POOL.replace("- amd64", "- [a?b]") + "--- {}\n", "input/syntax", "kubectl and Argo CD refuse"),
    ],
)
def test_never_in_silence(repo, name, content, rule, words):
    write({name: content})
    assert any(each["rule"] == rule and words in each["message"] + each["help"] for each in findings())


def test_a_tracked_file_is_read_although_it_is_ignored(repo):
    write({".gitignore": "build/\n", "build/deep/a.yaml": BAD, "build/b.yaml": BAD})
    commit()
    git("add", "--force", "build/deep/a.yaml")
    assert [each["file"] for each in findings()] == ["build/deep/a.yaml"]


@pytest.mark.parametrize("text", ["", "\n", "---\n# nothing\n"])
def test_empty_standard_input(repo, text):
    assert fired("-", input=text) == ["input/unreadable"]


def test_an_application_that_delivers_nothing(repo):
    write({"app.yaml": application("a", folder_source("prod")), "prod/nodes/a.yaml": pool()})
    [finding] = findings()
    assert (finding["rule"], finding["name"], "recurse" in finding["help"]) == ("input/empty-application", "a", True)
    write({"prod/B.YAML": node_class(), "prod/a.yaml": pool("other")})
    assert [(each["rule"], each["file"]) for each in findings()] == [("input/empty-application", "prod/B.YAML")]


def test_a_flux_kustomization_that_delivers_nothing(repo):
    spec = {"path": "prod", "sourceRef": {"kind": "GitRepository", "name": "a"}}
    flux = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "a"}}
    write({"app.yaml": flux | {"spec": spec}, "prod/README.md": ""})
    assert [(each["rule"], each["severity"]) for each in report()["findings"]] == [("input/empty-application", "info")]
    write({"app.yaml": flux | {"metadata": {"name": "nodepools"}, "spec": spec}})
    assert fired() == ["input/empty-application"]


def test_a_missing_path_is_a_finding_only_in_this_repository(repo):
    write({"app.yaml": application("nodepools", folder_source("prdo"))})
    commit()
    assert fired() == []
    git("remote", "add", "origin", REMOTE)
    assert fired() == ["input/empty-application"]
    write({"app.yaml": application("nodepools", folder_source("prdo", targetRevision="rendered"))})
    assert fired() == []


@pytest.mark.parametrize(
    ("name", "remote", "expected"),
    [
        ("values/prdo.yaml", None, ["warning"]),
        ("values/other.yaml", REMOTE, ["error"]),
        ("values/prdo.yaml", "https://git.example.com/another.git", []),
        ("elsewhere/prod.yaml", None, []),
    ],
)
def test_a_missing_values_file(repo, name, remote, expected):
    sources = [remote_chart("1.8.2", valueFiles=[f"$git/{name}"]), {"repoURL": REMOTE, "ref": "git"}]
    write({"app.yaml": application("karpenter", sources), "values/prod.yaml": "replicas: 2\n"})
    commit()
    if remote:
        git("remote", "add", "origin", remote)
    assert [each["severity"] for each in findings()] == expected


def test_pools_and_classes_are_counted_and_listed(repo):
    write({f"{index}.yaml": pool(f"p{index}") for index in range(8)} | {"class.yaml": node_class()})
    assert run("check").stdout == "No findings in 8 pools, 1 class, 9 objects, 9 files.\n"
    assert run("clusters").stdout.splitlines()[1:3] == [
        "  8 pools: p0, p1, p2, p3, p4, p5, and 2 more",
        "  1 class: default",
    ]
    [cluster] = json.loads(run("clusters", "--format=json").stdout)["clusters"]
    assert (cluster["pools"], cluster["class_names"]) == (8, ["default"])
