"""How a cluster is joined to its account, and each link from the controller to its role and from a node to Ready."""

import pytest
from change.states import resource
from rules.test_aws import EKS, KARPENTER, TAGS, VPC, add, cluster, edit, install
from support import findings, fired, node_class, pool, report, write

pytestmark = pytest.mark.usefixtures("repo")
MAIN = "infra/main.tf"
RELEASE = 'name = "karpenter"\nnamespace = "kube-system"\nchart = "karpenter"\nversion = "1.8.2"'
GROUP = '{ labels = { tier = "system" } }'
ALL_ACTIONS = '"ec2:*", "sqs:*", "ssm:Get*", "pricing:*", "eks:*", "iam:*InstanceProfile*"], Resource = "*" },'


def messages():
    return [one["message"] for one in findings(".")]


def narrow(action, rest):
    """Moves one action out of the plain policy's first statement."""
    edit(MAIN, ALL_ACTIONS, ALL_ACTIONS.replace(f'"{action}", ', "") + f'\n    {{ Action = "{action}", {rest} }},')


@pytest.mark.parametrize(
    ("add_on", "expected"), [("coredns", ["aws/identity-mismatch"]), ("eks-pod-identity-agent", [])]
)
def test_pod_identity_needs_its_agent_among_the_add_ons(add_on, expected):
    cluster()
    edit(MAIN, '"API"', f'"API"\n  addons = {{ {add_on} = {{}} }}')
    assert fired(".") == expected


def test_pod_identity_does_not_work_on_fargate():
    cluster()
    edit(MAIN, '"API"', '"API"\n  fargate_profiles = { k = { selectors = [{ namespace = "kube-system" }] } }')
    assert messages() == ["Karpenter runs on Fargate, where Pod Identity does not work"]


def test_the_controller_needs_a_way_to_its_role():
    cluster()
    edit(MAIN, "prefix = false", "prefix = false\n  create_pod_identity_association = false")
    [message] = messages()
    assert message.startswith("nothing gives the role ")


def test_a_service_account_is_made_by_the_chart_or_by_terraform():
    cluster(**{"k8s/karpenter.yaml": ""})
    values = {"settings.clusterName": "prod", "serviceAccount.create": "false", "serviceAccount.name": "karpenter"}
    settings = ", ".join(f'{{ name = "{name}", value = "{value}" }}' for name, value in values.items())
    add(f'resource "helm_release" "k" {{\n{RELEASE}\nset = [{settings}]\n}}\n', "infra/release.tf")
    assert messages() == ["Karpenter runs as the ServiceAccount kube-system/karpenter, which nothing creates"]
    add(
        'resource "kubernetes_service_account" "k" {\nmetadata {\nname = "karpenter"\nnamespace = "kube-system"\n}\n}\n'
    )
    assert messages() == []


@pytest.mark.parametrize(
    ("size", "replicas", "count"), [(1, 2, 1), (2, 2, 0), (1, 1, 0), (0, 1, 0), ("var.size", 2, 0)]
)
def test_each_replica_needs_a_node(size, replicas, count):
    cluster(**{"k8s/karpenter.yaml": install(replicas=replicas), "infra/variables.tf": 'variable "size" {}\n'})
    edit(MAIN, GROUP, f"{{ desired_size = {size} }}")
    assert fired(".") == ["workload/unschedulable"] * count


@pytest.mark.parametrize(
    ("action", "right", "wrong", "start"),
    [
        ("sqs:*", "Karpenter-prod", "other", "Karpenter may not read the queue Karpenter-prod"),
        (
            "ssm:Get*",
            "parameter/aws/service/*",
            "parameter/aws/service/bottlerocket/*",
            "Karpenter may not read the par",
        ),
    ],
)
def test_a_policy_is_held_to_its_resources(action, right, wrong, start):
    cluster(is_plain=True)
    narrow(action, f'Resource = "arn:aws:any:eu-west-1:1:{right}"')
    assert messages() == []
    edit(MAIN, f":1:{right}", f":1:{wrong}")
    [message] = messages()
    assert message.startswith(start)


def test_a_policy_is_held_to_the_tags_that_it_demands():
    cluster(is_plain=True)
    narrow("ec2:*", 'Resource = "*", Condition = { StringEquals = { "aws:ResourceTag/team" = "a" } }')
    assert {one["help"] for one in findings(".")} == {"add team: a to spec.tags"}
    nodes = node_class(role="prod-nodes", subnetSelectorTerms=TAGS, securityGroupSelectorTerms=TAGS, tags={"team": "a"})
    write({"k8s/nodes.yaml": [pool(), nodes]})
    assert messages() == []


@pytest.mark.parametrize(("entry", "count"), [("EC2_LINUX", 0), ("FARGATE_LINUX", 1), ("HYBRID_LINUX", 1)])
def test_an_access_entry_has_the_type_of_its_nodes(entry, count):
    cluster(is_plain=True)
    edit(MAIN, "EC2_LINUX", entry)
    assert fired(".") == ["aws/node-cannot-join"] * count


def test_the_role_of_a_node_lets_it_attach_addresses():
    cluster()
    edit(MAIN, "prefix = false", "prefix = false\n  node_iam_role_attach_cni_policy = false")
    [message] = messages()
    assert message.endswith("lacks AmazonEKS_CNI_Policy")
    add('resource "aws_eks_addon" "cni" {\naddon_name = "vpc-cni"\nservice_account_role_arn = var.arn\n}\n')
    assert "aws/node-cannot-join" not in fired(".")


def test_two_security_groups_matter_only_with_a_load_balancer():
    cluster()
    edit(MAIN, "node_security_group_tags", "tags")
    assert fired(".") == []
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"type": "LoadBalancer"}}
    write({"k8s/service.yaml": service})
    assert fired(".") == ["aws/ambiguous-security-groups"]


def test_a_module_without_a_version_is_read():
    cluster()
    edit(MAIN, '  version = "~> 21.0"\n', "")
    edit(MAIN, '  version = "21.2.0"\n', "")
    assert fired(".") == []
    edit("k8s/nodes.yaml", "prod-nodes", "prod-node")
    assert fired(".") == ["aws/name-mismatch"]


def test_a_failed_join_is_in_the_summary_with_the_setting_that_makes_it():
    write({MAIN: VPC + EKS + KARPENTER, "k8s/nodes.yaml": [pool(), node_class(role="prod-node")]})
    unjoined = report(".")
    assert (fired("."), unjoined["summary"]["unjoined"]) == ([], 1)
    assert any("`eks-cluster: prod`" in note for note in unjoined["notes"])
    write({".karplint.yaml": "eks-cluster: prod\n"})
    assert (fired("."), "unjoined" in report(".")["summary"]) == (["aws/name-mismatch"], False)


@pytest.mark.parametrize("slip", [None, "role", "subnet", "queue"])
def test_an_unknown_part_is_the_same_throughout_its_root(slip):
    ending = {name: "-old" * (name == slip) for name in ("role", "subnet", "queue")}
    terms = [{"tags": {"karpenter.sh/discovery": "${var.name}" + ending["subnet"]}}]
    role = "${module.karpenter.node_iam_role_name}" + ending["role"]
    queue = '{ name = "settings.interruptionQueue", value = "${module.karpenter.queue_name}' + ending["queue"] + '" }'
    release = f'{RELEASE}\nset = [{{ name = "settings.clusterName", value = var.name }}, {queue}]'
    account = (VPC + EKS + KARPENTER).replace('"prod"', "var.name").replace("prefix = false", "prefix = true")
    add(f'{account}variable "name" {{}}\nresource "helm_release" "k" {{\n{release}\n}}\n', MAIN)
    add(resource("a", pool()) + resource("b", node_class(role=role, subnetSelectorTerms=terms)))
    assert fired(".") == ["aws/name-mismatch"] * bool(slip)


@pytest.mark.parametrize("name", ["YOUR_ROLE", "nodes-CLUSTER_NAME", "<node role>", "changeme"])
def test_a_name_for_the_reader_to_replace_is_not_judged(name):
    cluster()
    edit("k8s/nodes.yaml", "prod-nodes", name)
    assert fired(".") == []


def test_an_association_of_another_role_is_not_the_controllers():
    cluster()
    edit("k8s/karpenter.yaml", "namespace: kube-system", "namespace: karpenter")
    arguments = 'cluster_name = "prod"\nnamespace = var.a\nservice_account = var.b\nrole_arn = aws_iam_role.other.arn'
    add(f'resource "aws_eks_pod_identity_association" "other" {{\n{arguments}\n}}\n')
    assert fired(".") == []
    add('resource "aws_iam_role" "other" {\nname = "other"\n}\n', "infra/role.tf")
    assert fired(".") == ["aws/identity-mismatch"]


@pytest.mark.parametrize(("terms", "count"), [(TAGS, 1), ([{"id": "subnet-1"}], 0)])
def test_a_join_by_tags_covers_only_the_classes_that_select_them(terms, count):
    first = node_class(role="prod-nodes", subnetSelectorTerms=TAGS)
    second = node_class("other", role="staging-nodes", subnetSelectorTerms=terms)
    write({MAIN: VPC + EKS + KARPENTER, "k8s/nodes.yaml": [pool(), first, second]})
    assert fired(".") == ["aws/name-mismatch"] * count
