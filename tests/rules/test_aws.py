"""The manifests, against the Terraform that builds their cluster."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from support import (
    application,
    commit,
    controller,
    findings,
    fired,
    git,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    workload,
    write,
)

from karplint.model.account import may_equal
from karplint.sources.terraform.versions import newest_allowed

TAGS = [{"tags": {"karpenter.sh/discovery": "prod"}}]
VPC = """\
module "vpc" {
  source = "terraform-aws-modules/vpc/aws"
  azs = ["eu-west-1a"]
  private_subnet_tags = { "karpenter.sh/discovery" = "prod" }
}
"""
EKS = """\
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  version = "~> 21.0"
  name = "prod"
  kubernetes_version = "1.32"
  authentication_mode = "API"
  subnet_ids = module.vpc.private_subnets
  node_security_group_tags = { "karpenter.sh/discovery" = "prod" }
  eks_managed_node_groups = { system = { labels = { tier = "system" } } }
}
"""
KARPENTER = """\
module "karpenter" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.2.0"
  cluster_name = module.eks.cluster_name
  node_iam_role_name = "prod-nodes"
  node_iam_role_use_name_prefix = false
}
"""
PLAIN = """\
resource "aws_iam_role" "nodes" {
  name = "prod-nodes"
  assume_role_policy = jsonencode({ Statement = [{ Principal = { Service = "ec2.amazonaws.com" } }] })
}
resource "aws_eks_access_entry" "nodes" {
  cluster_name = module.eks.cluster_name
  principal_arn = aws_iam_role.nodes.arn
  type = "EC2_LINUX"
}
data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    condition {
      test = "StringEquals"
      variable = "${module.eks.oidc_provider}:sub"
      values = ["system:serviceaccount:kube-system:karpenter"]
    }
  }
}
resource "aws_iam_role" "karpenter" {
  name = "prod-karpenter"
  assume_role_policy = data.aws_iam_policy_document.trust.json
}
resource "aws_iam_policy" "karpenter" {
  policy = jsonencode({ Statement = [
    { Action = ["ec2:*", "sqs:*", "ssm:Get*", "pricing:*", "eks:*", "iam:*InstanceProfile*"], Resource = "*" },
    { Action = "iam:PassRole", Resource = aws_iam_role.nodes.arn },
  ] })
}
resource "aws_iam_role_policy_attachment" "karpenter" {
  role = aws_iam_role.karpenter.name
  policy_arn = aws_iam_policy.karpenter.arn
}
resource "aws_sqs_queue" "events" {
  name = "Karpenter-prod"
  policy = data.aws_iam_policy_document.queue.json
}
resource "aws_cloudwatch_event_target" "events" {
  arn = aws_sqs_queue.events.arn
}
"""
ANNOTATED = {"annotations": {"eks.amazonaws.com/role-arn": "arn:aws:iam::111122223333:role/prod-karpenter"}}
UNKNOWN_MODULE = 'module "more" {\n  source = "example.com/team/more/aws"\n}\n'


def install(version="1.8.2", **values):
    values = {"settings": {"clusterName": "prod", "interruptionQueue": "Karpenter-prod"}, **values}
    return application("karpenter", remote_chart(version, cluster_name="", valuesObject=values))


def cluster(is_plain=False, **files):
    nodes = node_class(role="prod-nodes", subnetSelectorTerms=TAGS, securityGroupSelectorTerms=TAGS)
    installed = install(serviceAccount=ANNOTATED) if is_plain else install()
    write({"infra/main.tf": VPC + EKS + (PLAIN if is_plain else KARPENTER)})
    write({"k8s/karpenter.yaml": installed, "k8s/nodes.yaml": [pool(), nodes], **files})


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


def add(text, file="infra/more.tf"):
    write({file: text})


def line_of(place):
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1].strip()


@pytest.mark.parametrize("is_plain", [False, True])
def test_a_cluster_that_agrees_has_no_finding(repo, is_plain):
    cluster(is_plain)
    assert fired(".") == []


SLIPS = [
    (False, "k8s/nodes.yaml", "discovery: prod", "discovery: prd", "aws/name-mismatch", "private_subnet_tags"),
    (
        False,
        "infra/main.tf",
        'group_tags = { "karpenter.sh/discovery"',
        'group_tags = { "karpenter.sh/discover"',
        "aws/name-mismatch",
        "node_security_group_tags",
    ),
    (False, "k8s/nodes.yaml", "prod-nodes", "prod-node", "aws/name-mismatch", "node_iam_role_name"),
    (False, "k8s/karpenter.yaml", "Karpenter-prod", "prod", "aws/name-mismatch", 'module "karpenter"'),
    (False, "k8s/karpenter.yaml", "clusterName: prod", "clusterName: production", "aws/name-mismatch", 'name = "prod"'),
    (
        False,
        "k8s/karpenter.yaml",
        "namespace: kube-system",
        "namespace: karpenter",
        "aws/identity-mismatch",
        'module "karpenter"',
    ),
    (False, "k8s/karpenter.yaml", "name: karpenter", "name: autoscaler", "aws/identity-mismatch", 'module "karpenter"'),
    (
        False,
        "infra/main.tf",
        "prefix = false",
        "prefix = false\n  create_access_entry = false",
        "aws/node-cannot-join",
        "node_iam_role_name",
    ),
    (False, "infra/main.tf", "21.2.0", "21.1.5", "aws/missing-permission", 'module "karpenter"'),
    (
        True,
        "k8s/karpenter.yaml",
        "role/prod-karpenter",
        "role/karpenter",
        "aws/name-mismatch",
        'name = "prod-karpenter"',
    ),
    (True, "infra/main.tf", "kube-system:karpenter", "karpenter:karpenter", "aws/identity-mismatch", "values = "),
    (True, "infra/main.tf", '  type = "EC2_LINUX"\n', "", "aws/node-cannot-join", 'resource "aws_eks_access_entry"'),
    (True, "infra/main.tf", '"ssm:Get*", ', "", "aws/missing-permission", "{ Action = ["),
    (
        True,
        "infra/main.tf",
        "Resource = aws_iam_role.nodes.arn",
        'Resource = "arn:aws:iam::1:role/other-*"',
        "aws/missing-permission",
        '{ Action = "iam:PassRole"',
    ),
    (
        True,
        "infra/main.tf",
        "arn = aws_sqs_queue.events.arn",
        'arn = aws_sns_topic.other.arn\n}\nresource "aws_sns_topic" "other" {',
        "aws/queue-not-fed",
        'name = "Karpenter-prod"',
    ),
    (
        True,
        "infra/main.tf",
        "  policy = data.aws_iam_policy_document.queue.json\n",
        "",
        "aws/queue-not-fed",
        'name = "Karpenter-prod"',
    ),
]


@pytest.mark.parametrize(("is_plain", "file", "old", "new", "rule", "terraform_line"), SLIPS)
def test_a_slip_shows_both_lines_whichever_file_is_checked(repo, is_plain, file, old, new, rule, terraform_line):
    cluster(is_plain)
    edit(file, old, new)
    [finding] = findings(".")
    lines = {place["file"].partition("/")[0]: line_of(place) for place in (*finding["related"], finding)}
    assert (finding["rule"], sorted(lines)) == (rule, ["infra", "k8s"])
    assert lines["infra"].startswith(terraform_line)
    assert findings(file) == findings("infra/main.tf") == [finding]


@pytest.mark.parametrize(
    ("is_plain", "file", "old", "new"), [slip[:4] for slip in SLIPS if "clusterName" not in slip[2]]
)
@pytest.mark.parametrize(
    "doubt",
    [
        UNKNOWN_MODULE,
        'resource "aws_cloudformation_stack" "more" {}\n',
        'resource "null_resource" "more" {\n  provisioner "local-exec" {\n    command = "eksctl create x"\n  }\n}\n',
    ],
    ids=["module", "stack", "command"],
)
def test_nothing_is_said_beside_something_that_may_create_anything(repo, is_plain, file, old, new, doubt):
    cluster(is_plain)
    edit(file, old, new)
    add(doubt)
    assert fired(".") == []


@pytest.mark.parametrize(
    ("slip", "more", "file"),
    [
        (
            0,
            'resource "aws_ec2_tag" "subnets" {\n  key = "karpenter.sh/discovery"\n  value = var.name\n}\n',
            "infra/more.tf",
        ),
        (0, 'data "aws_subnets" "shared" {}\n', "infra/more.tf"),
        (1, 'provider "aws" {\n  default_tags {\n    tags = var.tags\n  }\n}\n', "infra/more.tf"),
        (
            2,
            'data "aws_iam_role" "nodes" {\n  name = data.terraform_remote_state.iam.outputs.name\n}\n',
            "infra/more.tf",
        ),
        (
            5,
            'resource "aws_eks_pod_identity_association" "k" {\n  cluster_name = "prod"\n'
            '  namespace = "karpenter"\n  service_account = "karpenter"\n}\n',
            "other/main.tf",
        ),
        (
            7,
            'resource "aws_eks_access_entry" "n" {\n'
            '  principal_arn = "arn:aws:iam::1:role/prod-nodes"\n  type = "EC2_LINUX"\n}\n',
            "other/main.tf",
        ),
        (
            7,
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: aws-auth}\ndata:\n  mapRoles: |\n"
            "    - rolearn: arn:aws:iam::1:role/prod-nodes\n",
            "k8s/auth.yaml",
        ),
        (
            12,
            'resource "aws_iam_role_policy_attachment" "more" {\n  role = "prod-karpenter"\n'
            '  policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"\n}\n',
            "infra/more.tf",
        ),
    ],
)
def test_what_may_be_the_missing_thing_keeps_a_rule_quiet(repo, slip, more, file):
    is_plain, *change, _, _ = SLIPS[slip]
    cluster(is_plain)
    edit(*change)
    edit("infra/main.tf", '"API"', '"API_AND_CONFIG_MAP"')
    add(more, file)
    assert "aws/" not in " ".join(set(fired(".")) - {"aws/missing-permission"} if slip == 2 else fired("."))


def test_modules_that_are_for_something_else_hide_nothing(repo):
    cluster()
    edit(*SLIPS[8][1:4])
    add(
        'module "bucket" {\n  source = "terraform-aws-modules/s3-bucket/aws"\n}\n'
        'module "ebs" {\n  source = "terraform-aws-modules/eks-pod-identity/aws"\n  name = "ebs"\n}\n'
        'resource "aws_iam_role_policy_attachment" "ebs" {\n'
        "  role = module.ebs.iam_role_name\n  policy_arn = var.arn\n}\n"
    )
    assert fired(".") == ["aws/missing-permission"]


def test_a_role_is_no_instance_profile(repo):
    cluster()
    edit("k8s/nodes.yaml", "role:", "instanceProfile:")
    assert fired(".") == ["aws/name-mismatch"]
    edit("infra/main.tf", "prefix = false", "prefix = false\n  create_instance_profile = true")
    assert fired(".") == []


def test_the_add_on_gives_the_settings_of_the_network(repo):
    cluster()
    values = 'jsonencode({ env = { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG = "true" } })'
    edit("infra/main.tf", '"API"', f'"API"\n  addons = {{ vpc-cni = {{ configuration_values = {values} }} }}')
    add('resource "aws_eks_addon" "agent" {\n  addon_name = "eks-pod-identity-agent"\n}\n')
    assert fired(".") == ["kubelet/too-many-pods"]
    edit("k8s/karpenter.yaml", "clusterName: prod", "clusterName: prod\n          reservedENIs: 1")
    assert fired(".") == []


def test_a_role_with_a_random_suffix_is_named_with_one(repo):
    cluster()
    edit("infra/main.tf", "prefix = false", "prefix = true")
    assert fired(".") == ["aws/name-mismatch"]
    edit("k8s/nodes.yaml", "prod-nodes", "prod-nodes-20260101000000000000000001")
    assert fired(".") == []


def test_a_cluster_of_another_name_is_not_judged(repo):
    cluster()
    for file in ("k8s/karpenter.yaml", "k8s/nodes.yaml"):
        Path(file).write_text(Path(file).read_text().replace("prod", "other"))
    assert fired(".") == []


def test_a_class_for_another_name_than_the_roots_default_is_not_judged(repo):
    cluster()
    release = (
        'resource "helm_release" "k" {\n  name = "karpenter"\n  namespace = "kube-system"\n'
        '  chart = "karpenter"\n  version = "1.8.2"\n'
    )
    release += '  set = [{ name = "settings.clusterName", value = module.eks.cluster_name }]\n}\n'
    terraform = (VPC + EKS + KARPENTER).replace('"prod"', "var.name").replace('"prod-', '"${var.name}-')
    write(
        {
            "infra/main.tf": terraform + release + 'variable "name" {\n  default = "sample"\n}\n',
            "k8s/karpenter.yaml": "",
        }
    )
    assert fired(".") == []
    assert set(fired(".", "--var=name=sample")) == {"aws/name-mismatch"}


def test_a_rendered_controller_is_judged_like_a_sketched_one(repo):
    deployment = controller("1.8.2", CLUSTER_NAME="prod", INTERRUPTION_QUEUE="prod")
    deployment["spec"]["template"]["spec"]["serviceAccountName"] = "autoscaler"
    account = {
        "apiVersion": "v1",
        "kind": "ServiceAccount",
        "metadata": {"name": "autoscaler", "namespace": "kube-system"},
    }
    cluster(**{"k8s/karpenter.yaml": [deployment, account]})
    assert sorted(fired(".")) == ["aws/identity-mismatch", "aws/name-mismatch"]


@pytest.mark.parametrize(("version", "expected"), [("1.22.0", ["aws/missing-permission"]), ("~> 1.22", [])])
def test_the_addons_module_is_held_to_the_chart_that_it_installs(repo, version, expected):
    lines = ['source = "aws-ia/eks-blueprints-addons/aws"', f'version = "{version}"', "cluster_name = var.name"]
    lines += ["enable_karpenter = true", 'karpenter = { chart_version = "1.8.2" }']
    write({"main.tf": 'module "addons" {\n' + "\n".join(lines) + "\n}\n"})
    assert fired(".") == expected


def test_an_upgrade_names_the_actions_to_add(repo):
    cluster()
    commit()
    edit("k8s/karpenter.yaml", "1.8.2", "1.12.1")
    [finding] = [one for one in findings(".", "--base=HEAD") if one["rule"] == "aws/missing-permission"]
    assert finding["message"].startswith("the upgrade to Karpenter 1.12.1 needs ec2:DescribeInstanceStatus,")
    assert finding["severity"] == "warning"


def test_a_commit_to_terraform_alone_is_checked_and_the_cache_notices_it(repo):
    cluster(**{"other/pool.yaml": [controller("1.8.2"), pool()]})
    commit()
    assert "aws/node-cannot-join" not in fired(".")
    edit(*SLIPS[7][1:4])
    git("add", "-A")
    assert "aws/node-cannot-join" in fired("--staged") and "aws/node-cannot-join" in fired(".")


def test_a_comment_at_either_line_silences_a_finding(repo):
    cluster()
    edit(*SLIPS[7][1:4])
    edit("infra/main.tf", '"prod-nodes"', '"prod-nodes" # karplint: ignore[aws/node-cannot-join]')
    assert report(".")["findings"] == []


def actions():
    result = run("plan", "--base=HEAD", "--format=json")
    return result.exit_code, [
        one["action"] for found in json.loads(result.stdout)["clusters"] for one in found["pools"]
    ]


def test_the_plan_follows_the_version_through_a_variable_of_any_name(repo):
    cluster(**{"infra/terraform.tfvars": 'v = "1.32"\n', "infra/variables.tf": 'variable "v" {}\n'})
    edit("infra/main.tf", '"1.32"', "var.v")
    commit()
    edit("infra/terraform.tfvars", "1.32", "1.33")
    assert actions() == (0, ["replaces-all"])
    edit("k8s/karpenter.yaml", "clusterName: prod", "clusterName: ${NAME}")
    write({"k8s/nodes.yaml": [pool(), node_class()]})
    git("commit", "-qm", "unjoined", "k8s")
    assert actions()[0] == 2


def test_the_configuration_outranks_terraform(repo):
    cluster(**{"k8s/karpenter.yaml": install("1.0.6")})
    [finding] = findings(".")
    assert (finding["rule"], line_of(finding["related"][0])) == (
        "upgrade/unsupported-kubernetes",
        'kubernetes_version = "1.32"',
    )
    assert fired(".", "--kubernetes-version=1.30") == []


@pytest.mark.parametrize(
    ("selector", "more", "expected"),
    [
        ({"tier": "system"}, "", []),
        ({"tier": "sytsem"}, "", ["workload/unschedulable"]),
        ({"eks.amazonaws.com/nodegroup": "system-2026"}, "", []),
        ({"tier": "sytsem"}, 'resource "aws_autoscaling_group" "more" {}\n', []),
    ],
)
def test_the_node_groups_are_the_other_nodes(repo, selector, more, expected):
    cluster(**{"k8s/app.yaml": workload(nodeSelector=selector), "infra/more.tf": more})
    assert fired(".") == expected


@pytest.mark.parametrize(("folder", "expected"), [("apps", ["workload/unschedulable"]), ("examples", [])])
def test_an_example_may_be_for_a_node_group_that_a_variable_adds(repo, folder, expected):
    cluster(**{f"k8s/{folder}/app.yaml": workload(nodeSelector={"group": "extra"})})
    assert fired(".") == expected


@pytest.mark.parametrize(("namespace", "expected"), [("kube-*", []), ("karpenter", ["workload/unschedulable"])])
def test_a_controller_on_fargate_needs_a_profile_for_its_namespace(repo, namespace, expected):
    cluster(is_plain=True)
    profile = f'fargate_profiles = {{ k = {{ selectors = [{{ namespace = "{namespace}" }}] }} }}'
    edit("infra/main.tf", EKS.splitlines()[-2], profile)
    assert fired(".") == expected


def test_eksctl_gives_the_version_and_the_node_groups(repo):
    config = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: prod, version: 1.30}\n"
    config += "managedNodeGroups:\n- name: system\n  taints: {dedicated: 'system:NoSchedule'}\n"
    write({"eks/cluster.yaml": config, "k8s/karpenter.yaml": install("0.36.9"), "k8s/pool.yaml": ""})
    assert {"upgrade/unsupported-kubernetes", "workload/unschedulable"} <= set(fired("."))
    assert "the EKS cluster prod on Kubernetes 1.30" in run("clusters", "-v").stdout


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        *(("a-<<x>>", "a-1", True), ("a-<<x>>", "b-1", False), ("a*b*c", "abc", True), ("ab*bc", "abc", False)),
        *(("a-<<x>>", "<<y>>-b", True), ("a-<<x>>", "b-<<x>>", False), ("<<x>>-a", "*-b", False), ("a", "A", False)),
    ],
)
def test_names_with_unknown_parts(one, other, expected):
    assert may_equal(one, other) == may_equal(other, one) == expected


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        *(("20.8", (20, 8, 0)), ("v21.1.5", (21, 1, 5)), ("~> 20.8", (20, 999, 999)), ("~> 20.8.1", (20, 8, 999))),
        *((">= 19, < 21", (20, 999, 999)), (">= 20.0", None), (None, None), ("main", None)),
    ],
)
def test_the_version_of_a_module(constraint, expected):
    assert newest_allowed(constraint) == expected


@pytest.mark.parametrize("is_plain", [False, True])
def test_a_value_of_any_type_gives_no_traceback(repo, is_plain):
    cluster(is_plain)
    chance, text = random.Random(int(os.environ.get("KARPLINT_SEEDS", 0))), Path("infra/main.tf").read_text()
    values = list(re.finditer(r'(?<== )("[^"\n]*"|\[[^\[\]\n]*\]|\{[^{}\n]*\}|[\w.]+(?=[\s,]))', text))
    others = [
        "null",
        "1",
        "true",
        '""',
        "[]",
        "{}",
        "[null]",
        "[[1]]",
        "{ a = null }",
        "{ a = [{}] }",
        "var.x",
        "[var.x]",
    ]
    for value, other in chance.sample([(value, other) for value in values for other in others], 40):
        write({"infra/main.tf": text[: value.start()] + other + text[value.end() :]})
        assert run("check", "--no-cache").exit_code in (0, 1), (value[0], other)
