"""Each changed file was read, cannot concern Karpenter, or makes the plan exit 2."""

import json

import pytest
from change.states import CHART, NODES, app, planned, resource
from support import application, commit, controller, git, needs, node_class, pool, remote_chart, run, workload, write

pytestmark = needs("helm", "kustomize")
PROGRAM = (
    "import { sizes } from './settings';\nnew ApiObject(scope, 'a', {\n"
    "  apiVersion: 'karpenter.sh/v1',\n  kind: 'NodePool',\n  spec,\n});"
)
FOR_EACH_CLUSTER = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "ApplicationSet",
    "metadata": {"name": "nodes"},
    "spec": {
        "generators": [{"clusters": {}}],
        "template": {
            key: value
            for key, value in app("chart", helm={"valueFiles": ["../envs/{{name}}/values.yaml"]}).items()
            if key in ("metadata", "spec")
        },
    },
}
SECRET = (
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  labels:\n"
    "    argocd.argoproj.io/secret-type: cluster\n    size: X\n"
)
TERRAFORM = 'variable "role" {}\n' + resource("pool", pool()) + resource("class", node_class(role="${var.role}"))
EKS = 'module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n  cluster_version = "1.3X"\n}\n'


@pytest.mark.parametrize(
    ("repository", "name", "text", "state", "action"),
    [
        (NODES, "README.md", "Karpenter X", "unrelated", "unchanged"),
        (NODES, "app/main.py", "label = 'karpenter_X'", "unrelated", "unchanged"),
        (NODES, "other/values.yaml", "karpenter:\n  a: 1\nweb:\n  replicas: X\n", "unrelated", "unchanged"),
        (NODES, "other/values.yaml", "karpenter:\n  a: X\nweb:\n  replicas: 1\n", "unknown", "unchanged"),
        (NODES, "other/values.yaml", "karpenter:\n  # X\n  a: 1\n", "unrelated", "unchanged"),
        (NODES, "other/values.yaml", "nodeSelector:\n  karpenter.sh/nodepool: X\n", "unrelated", "unchanged"),
        (NODES, "deploy.sh", "helm upgrade karpenter --version 1.X.0", "unknown", "unchanged"),
        (NODES, "iam/main.tf", 'resource "aws_iam_role" "karpenter" {\n  path = "X"\n}\n', "unrelated", "unchanged"),
        (NODES, "eks/main.tf", EKS, "unknown", "unchanged"),
        (NODES, "nodes/web.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: aX}\n", "read", "unchanged"),
        (NODES, "a.ts", PROGRAM + "// X", "unknown", "unchanged"),
        (NODES | {"a.ts": PROGRAM}, "settings.ts", "export const sizes = X;", "unknown", "unchanged"),
        (NODES | {"a.ts": PROGRAM}, "other.ts", "export const sizes = X;", "unrelated", "unchanged"),
        (CHART, "chart/values.yaml", "role: aX\n", "read", "replaces-all"),
        (CHART, "chart/values-prod.yaml", "role: aX\n", "read", "replaces-all"),
        (CHART, "chart/prod.yaml", "role: aX\n", "unknown", "unknown"),
        (
            CHART | {"a.yaml": app("chart", helm={"valueFiles": ["b.yaml"]})},
            "chart/b.yaml",
            "role: aX",
            "read",
            "replaces-all",
        ),
        (CHART | {"a.yaml": FOR_EACH_CLUSTER}, "envs/prod/values.yaml", "role: aX\n", "read", "replaces-all"),
        (CHART | {"a.yaml": FOR_EACH_CLUSTER}, "envs/prod/other.yaml", "role: aX\n", "unrelated", "unchanged"),
        (CHART | {"a.yaml": FOR_EACH_CLUSTER}, "argocd/prod.yaml", SECRET, "unknown", "unknown"),
        ({"main.tf": TERRAFORM}, "envs/prod.tfvars", 'role = "aX"\n', "read", "replaces-all"),
        ({"eks/main.tf": TERRAFORM}, "envs/prod.tfvars", 'role = "aX"\n', "unknown", "unknown"),
        ({"eks/main.tf": TERRAFORM}, "envs/prod.tfvars", 'role = "a"\ndatabase = "aX"\n', "unrelated", "unchanged"),
        ({"main.tf": TERRAFORM}, "terraform.tfvars", 'role = "aX"\n', "read", "replaces-all"),
        ({"main.tf": TERRAFORM}, "eks.tf", EKS, "read", "replaces-all"),
        ({"main.tf": TERRAFORM}, "eks/main.tf", EKS, "unknown", "unchanged"),
        (
            {"main.tf": TERRAFORM},
            "more.tf",
            'module "a" {\n  source = "x/karpenter-pools/aws"\n  size = X\n}\n',
            "unknown",
            "unchanged",
        ),
        (
            CHART
            | {
                "helmfile.yaml.gotmpl": (
                    "environments: {default: {values: [env.yaml]}}\n---\n{{ nothing }}\nreleases: [{chart: ./chart}]"
                )
            },
            "env.yaml",
            "a: X",
            "unknown",
            "unchanged",
        ),
    ],
)
def test_the_state_of_a_changed_file(repo, repository, name, text, state, action):
    result = planned(*(repository | {name: text.replace("X", digit)} for digit in "34"))
    assert (result.files, result.actions, result.status) == (
        {name: state},
        {"general": action},
        2 * (state == "unknown"),
    )
    assert (f"not accounted for: after/{name}" in result.text) == (state == "unknown")


def test_an_excluded_file_is_the_users_word(repo):
    files = NODES | {".karplint.yaml": "excludes: [a.ts]"}
    result = planned(files | {"a.ts": PROGRAM}, files | {"a.ts": PROGRAM + "\n"})
    assert (result.status, result.files) == (0, {"a.ts": "unrelated"})


def test_a_changed_class_that_no_pool_was_joined_to(repo):
    elsewhere = {
        "clusters/a/pool.yaml": [pool(), controller("1.14.1")],
        "clusters/b/pool.yaml": [pool("own"), node_class(), controller("1.14.1")],
    }
    result = planned(*(elsewhere | {"clusters/c/class.yaml": node_class(role=role)} for role in "ab"))
    assert (result.status, result.actions) == (2, {"general": "unknown", "own": "unchanged"})


@pytest.mark.parametrize(("pools", "status"), [({}, 2), (NODES, 0)])
def test_a_changed_install_needs_pools_to_be_planned_for(repo, pools, status):
    assert planned(*(pools | {"a.yaml": controller(tag)} for tag in ("1.13.0", "1.14.1")), version="").status == status


UNREAD = {
    "a remote chart": {"apps.yaml": [application("more", remote_chart("1.0.0", "karpenter-pools"))]},
    "a program": {"a.ts": PROGRAM},
    "a broken pool": {"nodes/broken.yaml": "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: a\n"},
    "a refused pool": {"nodes/refused.yaml": pool("refused", weight=0)},
}


@pytest.mark.parametrize("what", UNREAD)
def test_what_is_unread_in_both_states_hides_no_other_change(repo, what):
    both = UNREAD[what] | {"nodes/class.yaml": node_class(), "nodes/install.yaml": controller("1.14.1")}
    result = planned(both | {"nodes/old.yaml": pool("old")}, both | {"nodes/new.yaml": pool("new", weight=2)})
    assert (result.status, result.actions["old"], result.actions["new"]) == (0, "deleted", "created")


@pytest.mark.parametrize(("edited", "status"), [("web", 0), ("karpenter-pools", 2)])
def test_of_two_applications_in_one_file_only_the_edited_one_counts(repo, edited, status):
    def apps(version):
        charts = {"web": "1.0.0", "karpenter-pools": "1.0.0", edited: version}
        return NODES | {"apps.yaml": [application(name, remote_chart(given, name)) for name, given in charts.items()]}

    assert planned(apps("1.0.0"), apps("2.0.0")).status == status


@pytest.mark.parametrize(
    ("role", "block", "action"),
    [
        ("aws_iam_role.node.name", 'resource "aws_iam_role" "node" {\n  name = "X"\n}\n', "may-replace"),
        ("aws_iam_role.node.name", 'resource "aws_iam_role" "node" {\n  name = "a"\n  path = "X"\n}\n', "unchanged"),
        ("lower(data.aws_ssm_parameter.a.value)", 'data "aws_ssm_parameter" "a" {\n  name = "X"\n}\n', "may-replace"),
        (
            "local.by[terraform.workspace].role",
            'locals {\n  by = { a = { role = "X", dns = "1" } }\n}\n',
            "may-replace",
        ),
        ("lookup(local.by, var.a, {}).role", 'locals {\n  by = { a = { role = "1", dns = "X" } }\n}\n', "unchanged"),
    ],
)
def test_a_placeholder_changes_with_what_it_stands_for(repo, role, block, action):
    objects = resource("pool", pool()) + resource("class", node_class(role="ROLE")).replace("ROLE", f"${{{role}}}")
    assert planned(*({"main.tf": objects + block.replace("X", word)} for word in "ab")).actions == {"general": action}


def test_against_a_revision_line_endings_are_no_change(repo):
    write(NODES | {".gitattributes": "*.yaml text eol=crlf\n", "web.yaml": workload()})
    commit()
    (repo / "nodes/pool.yaml").unlink()
    git("checkout", "nodes/pool.yaml")
    (repo / "web.yaml").unlink()
    files = json.loads(run("plan", "--base=HEAD", "--format=json").stdout)["files"]
    assert files == [{"file": "web.yaml", "state": "read", "reason": "", "pools": []}]
