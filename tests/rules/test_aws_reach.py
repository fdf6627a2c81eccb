"""How far the rules on the account see: through remote state, modules for roles, loops and commands."""

import pytest
from change.states import resource
from rules.test_aws import ANNOTATED, EKS, KARPENTER, PLAIN, SLIPS, VPC, add, cluster, edit, install
from support import findings, fired, node_class, pool, write

pytestmark = pytest.mark.usefixtures("repo")
MAIN = "infra/main.tf"
OUTPUTS = """\
output "cluster" { value = { name = module.eks.cluster_name } }
output "queue" { value = module.karpenter.queue_name }
output "node_role" { value = module.karpenter.node_iam_role_name }
"""
RELEASE = """\
resource "helm_release" "karpenter" {
  name = "karpenter"
  namespace = "kube-system"
  chart = "karpenter"
  version = "1.8.2"
  values = [yamlencode(%s)]
}
"""
IN_S3 = 'backend "s3" {\n  bucket = "states"\n  key = "prod/infra"\n}'
FROM_S3 = 'backend = "s3"\nconfig = { bucket = "states", key = "prod/infra" }'
IAM = "terraform-aws-modules/iam/aws//modules/"
PROVIDERS = 'oidc_providers = { a = { namespace_service_accounts = ["kube-system:karpenter"] } }'


def two_roots(backend=IN_S3, reading=FROM_S3):
    tags = [{"tags": {"karpenter.sh/discovery": "${local.infra.cluster.name}"}}]
    nodes = node_class(role="${local.infra.node_role}", subnetSelectorTerms=tags, securityGroupSelectorTerms=tags)
    settings = '{ settings = { clusterName = local.infra.cluster.name, interruptionQueue = "${local.infra.queue}" } }'
    state = f'data "terraform_remote_state" "infra" {{\n{reading}\n}}\n'
    state += "locals {\n  infra = data.terraform_remote_state.infra.outputs\n}\n"
    write({MAIN: f"terraform {{\n{backend}\n}}\n" + VPC + EKS + KARPENTER + OUTPUTS})
    write({"apps/main.tf": state + RELEASE % settings + resource("pool", pool()) + resource("class", nodes)})


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("cluster.name}", "cluster.name}-old", "aws/name-mismatch"),
        ("node_role}", "node_role}-old", "aws/name-mismatch"),
        ("queue}", "queue}-old", "aws/name-mismatch"),
        ("kube-system", "karpenter", "aws/identity-mismatch"),
    ],
)
def test_a_slip_is_seen_through_remote_state(old, new, rule):
    two_roots()
    assert fired(".") == []
    edit("apps/main.tf", old, new)
    assert fired(".") == [rule]


@pytest.mark.parametrize(
    ("backend", "reading", "is_followed"),
    [
        ("", 'backend = "local"\nconfig = { path = "${path.module}/../infra/terraform.tfstate" }', True),
        ("", 'backend = "local"\nconfig = { path = "../other/terraform.tfstate" }', False),
        (IN_S3.replace('bucket = "states"', ""), FROM_S3, True),
        (IN_S3.replace('"states"', '"others"'), FROM_S3, False),
        (IN_S3.replace("prod/", "dev/"), FROM_S3, False),
        (IN_S3.replace("key", "# key"), FROM_S3, False),
        (IN_S3, FROM_S3 + '\nworkspace = "dev"', False),
        (IN_S3, FROM_S3.replace("prod/", "${var.stage}/"), False),
    ],
)
def test_remote_state_leads_only_to_the_root_that_keeps_it(backend, reading, is_followed):
    two_roots(backend, reading)
    edit("apps/main.tf", "queue}", "queue}-old")
    assert fired(".") == ["aws/name-mismatch"] * is_followed


def test_the_cache_notices_an_edit_of_the_other_roots_output():
    two_roots()
    assert fired(".") == []
    edit(MAIN, "module.karpenter.queue_name", '"Karpenter-old"')
    assert fired(".") == ["aws/name-mismatch"]


@pytest.mark.parametrize("output", ['"Karpenter-old"\n  sensitive = true', "var.queue", "module.other.queue"])
def test_an_output_that_is_sensitive_or_unknown_stays_unknown(output):
    two_roots()
    edit(MAIN, "{ value = module.karpenter.queue_name }", f"{{\n  value = {output}\n}}")
    assert fired(".") == []


def test_two_roots_may_read_each_other():
    two_roots()
    add(
        'data "terraform_remote_state" "apps" {\n'
        'backend = "local"\nconfig = { path = "../apps/terraform.tfstate" }\n}\n'
        'output "role" { value = data.terraform_remote_state.apps.outputs.role }\n'
    )
    add('output "role" { value = local.infra.role }\n', "apps/outputs.tf")
    edit("apps/main.tf", "queue}", "queue}-old")
    assert fired(".") == ["aws/name-mismatch"]


@pytest.mark.parametrize(
    ("source", "arguments", "account"),
    [
        (IAM + "iam-role-for-service-accounts-eks", f'role_name = "prod-karpenter"\n{PROVIDERS}', ANNOTATED),
        (
            IAM + "iam-role-for-service-accounts",
            f'name = "prod-karpenter"\nuse_name_prefix = false\n{PROVIDERS}',
            ANNOTATED,
        ),
        (
            IAM + "iam-assumable-role-with-oidc",
            'create_role = true\nrole_name = "prod-karpenter"\n'
            'oidc_fully_qualified_subjects = ["system:serviceaccount:kube-system:karpenter"]',
            ANNOTATED,
        ),
        (
            "terraform-aws-modules/eks-pod-identity/aws",
            'name = "karpenter"\nassociation_defaults = { namespace = "kube-system", service_account = "karpenter" }\n'
            "associations = { a = { cluster_name = module.eks.cluster_name } }",
            {},
        ),
    ],
)
def test_a_module_for_a_role_tells_whom_the_role_is_for(source, arguments, account):
    cluster(**{"k8s/karpenter.yaml": install(serviceAccount=account)})
    edit(MAIN, "prefix = false", "prefix = false\n  create_iam_role = false")
    add(f'module "role" {{\nsource = "{source}"\n{arguments}\n}}\n')
    assert fired(".") == []
    edit("k8s/karpenter.yaml", "namespace: kube-system", "namespace: karpenter")
    edit("k8s/karpenter.yaml", "Karpenter-prod", "prod")
    assert sorted(fired(".")) == ["aws/identity-mismatch", "aws/name-mismatch"]


def test_a_role_keeps_its_name_through_a_loop_over_its_block():
    cluster(is_plain=True, **{"k8s/karpenter.yaml": ""})
    looped = PLAIN.replace('name = "prod-karpenter"', 'for_each = toset(["a"])\n  name = "prod-karpenter-${each.key}"')
    arn = '{ for key, role in aws_iam_role.karpenter : key => role.arn }["a"]'
    account = f'serviceAccount = {{ annotations = {{ "eks.amazonaws.com/role-arn" = {arn} }} }}'
    release = RELEASE % f'{{ settings = {{ clusterName = "prod" }}, {account} }}'
    write({MAIN: VPC + EKS + looped.replace("role.karpenter.name", 'role.karpenter["a"].name') + release})
    assert fired(".") == []
    edit(MAIN, 'namespace = "kube-system"', 'namespace = "karpenter"')
    assert fired(".") == ["aws/identity-mismatch"]


@pytest.mark.parametrize(
    ("command", "hides_the_role", "hides_the_entry"),
    [
        ("aws eks update-kubeconfig --name prod && kubectl create namespace a", False, False),
        ("kubectl patch configmap aws-auth", False, True),
        ("aws --region eu-west-1 eks create-access-entry", False, True),
        ("aws iam create-role", True, False),
        ("aws cloudformation deploy", True, True),
    ],
)
@pytest.mark.parametrize("slip", [2, 7])
def test_a_command_hides_only_what_it_may_create(command, hides_the_role, hides_the_entry, slip):
    cluster()
    edit(*SLIPS[slip][1:4])
    add(f'resource "null_resource" "more" {{\n  provisioner "local-exec" {{\n    command = "{command}"\n  }}\n}}\n')
    assert (SLIPS[slip][4] not in fired(".")) == (hides_the_role if slip == 2 else hides_the_entry)


@pytest.mark.parametrize(("protocol", "expected"), [("email", ["aws/queue-not-fed"]), ("sqs", [])])
def test_only_a_subscription_of_a_queue_may_feed_it(protocol, expected):
    cluster(is_plain=True)
    edit(*SLIPS[14][1:4])
    add(f'resource "aws_sns_topic_subscription" "a" {{\n  protocol = "{protocol}"\n}}\n')
    assert fired(".") == expected


@pytest.mark.parametrize(("role", "advice"), [("prod-worker", ["did you mean prod-workers?"]), ("made-elsewhere", [])])
def test_a_slip_in_the_name_of_a_node_groups_role(role, advice):
    cluster()
    shared = PLAIN[: PLAIN.index('resource "aws_eks_access_entry"')].replace("prod-nodes", "prod-workers")
    write({MAIN: VPC + EKS + shared})
    edit("k8s/nodes.yaml", "prod-nodes", role)
    assert [one["help"] for one in findings(".")] == advice


def test_a_slip_in_the_name_of_a_queue_that_is_not_named_after_karpenter():
    cluster(is_plain=True)
    for file in (MAIN, "k8s/karpenter.yaml"):
        edit(file, "Karpenter-prod", "prod-spot-events")
    assert fired(".") == []
    edit("k8s/karpenter.yaml", "spot-events", "spot-event")
    assert fired(".") == ["aws/name-mismatch"]


@pytest.mark.parametrize(("slip", "is_seen"), [(2, True), (3, True), (5, True), (7, False)])
def test_a_module_at_a_commit_gives_its_names(slip, is_seen):
    cluster()
    at_a_commit = (
        f"git::https://example.com/terraform-aws-modules/terraform-aws-eks.git//modules/karpenter?ref={'a' * 40}"
    )
    edit(MAIN, "terraform-aws-modules/eks/aws//modules/karpenter", at_a_commit)
    edit(MAIN, 'version = "21.2.0"', "")
    assert fired(".") == []
    edit(*SLIPS[slip][1:4])
    assert fired(".") == [SLIPS[slip][4]] * is_seen


def test_a_module_that_only_makes_labels_hides_nothing():
    cluster()
    edit(*SLIPS[2][1:4])
    add('module "label" {\n  source = "cloudposse/label/null"\n}\n')
    assert fired(".") == ["aws/name-mismatch"]


def test_a_name_is_followed_through_try():
    cluster(**{"k8s/karpenter.yaml": ""})
    queue = 'resource "aws_sqs_queue" "a" {\n  count = 1\n  name = "prod-karpenter"\n}\n'
    named = 'interruptionQueue = "${try(aws_sqs_queue.a[0].name, "")}"'
    add(queue + RELEASE % f'{{ settings = {{ clusterName = "prod", {named} }} }}')
    assert "aws/name-mismatch" not in fired(".")
    edit("infra/more.tf", '"")}', '"")}r')
    assert "aws/name-mismatch" in fired(".")
