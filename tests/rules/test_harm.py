"""A finding fails a run only if something that is deployed is refused, lost, broken or costly."""

import pytest
from change.states import resource
from support import (
    application,
    controller,
    findings,
    fired,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    requirement,
    workload,
    write,
)

from karplint.kube.yaml.writer import stream

pytestmark = pytest.mark.usefixtures("repo")
TYPE, SIZE, CPU = "node.kubernetes.io/instance-type", *(f"karpenter.k8s.aws/instance-{one}" for one in ("size", "cpu"))


def severities(rule, *args):
    return [one["severity"] for one in report(".", "--verbose", *args)["findings"] if one["rule"] == rule]


def requiring(*requirements):
    return pool(claim={"requirements": list(requirements)})


@pytest.mark.parametrize(
    ("values", "expected"),
    [({"replicaCount": 3}, "warning"), ({"replicaCount": 2}, "info"), ({"replicaCount": 3, "replicas": 1}, "info")],
)
def test_a_dead_key_matters_if_its_value_is_lost(values, expected):
    write({"a.yaml": application("karpenter", remote_chart("1.8.2", valuesObject=values))})
    assert severities("install/unknown-value") == [expected]


def test_a_toleration_that_does_nothing_is_an_info():
    write({"a.yaml": workload(tolerations=[{"key": "karpenter.sh/disruption", "operator": "Exists"}])})
    assert [one["severity"] for one in report(".", "--karpenter-version=1.0.0")["findings"]] == ["info"]


@pytest.mark.parametrize(("other", "expected"), [((CPU, "Gt", "2"), "info"), ((CPU, "In", "4"), "warning")])
def test_sizes_below_a_floor_are_excluded_on_purpose(other, expected):
    write({"a.yaml": requiring(requirement(SIZE, "In", "large", "xlarge"), requirement(*other))})
    assert severities("nodepool/dead-value") == [expected]


def test_the_slips_in_one_list_are_one_finding():
    write({"a.yaml": requiring(requirement(TYPE, "In", "c5.medium", "m5.medium", "m5.large"))})
    [finding] = findings(".")
    assert "lists c5.medium and m5.medium," in finding["message"]


@pytest.mark.parametrize(("version", "is_harmless"), [("v1", True), ("v1beta1", False)])
@pytest.mark.parametrize("folder", ["install", "nodes"])
def test_a_conversion_webhook_matters_if_an_object_needs_it(version, is_harmless, folder):
    chart = remote_chart("1.0.2", valuesObject={"webhook": {"enabled": False}})
    write({"install/a.yaml": application("karpenter", chart), f"{folder}/pool.yaml": pool(version=version)})
    assert (severities("conversion/webhook-unreachable") == ["info"]) == is_harmless


@pytest.mark.parametrize(("folder", "expected"), [("nodes", "error"), ("archive", "info"), ("generated", "info")])
def test_a_fault_among_left_overs_is_an_info(folder, expected):
    write({f"{folder}/a.yaml": pool(weight=0)})
    assert severities("schema/invalid") == [expected]


@needs("kustomize")
@pytest.mark.parametrize(("listed", "expected"), [("a.yaml", "info"), ("b.yaml", "error")])
def test_a_file_that_is_passed_over_is_not_deployed(listed, expected):
    write({"k/a.yaml": pool("a"), "k/b.yaml": pool("b", weight=0), "k/kustomization.yaml": f"resources: [{listed}]\n"})
    assert severities("schema/invalid") == [expected]


def test_an_old_install_is_one_finding():
    write({"a.yaml": [controller("0.32.1"), pool("a"), pool("b"), pool("c")]})
    [finding] = findings(".")
    assert (finding["rule"], len(finding["related"]) >= 2) == ("schema/removed-api", True)


def test_a_pool_that_launches_nothing_stands_for_its_workloads():
    hopeless = requiring(requirement(TYPE, "In", "m5.large"), requirement("kubernetes.io/arch", "In", "arm64"))
    waiting = [workload(name, nodeSelector={"karpenter.sh/nodepool": "general"}) for name in "ab"]
    write({"a.yaml": [controller("1.8.2"), hopeless, node_class(), *waiting]})
    assert fired(".") == ["nodepool/unsatisfiable"]


def test_an_architecture_is_no_slip_for_another():
    pinned = workload(nodeSelector={"karpenter.sh/nodepool": "general", "kubernetes.io/arch": "amd64"})
    arm = requiring(requirement("kubernetes.io/arch", "In", "arm64"))
    write({"a.yaml": [controller("1.8.2"), arm, node_class(), pinned]})
    [finding] = findings(".")
    assert (finding["rule"], "did you mean" in finding["help"]) == ("workload/unschedulable", False)


@pytest.mark.parametrize(("weight", "count"), [(0, 1), ("${weight}", 0), ("WEIGHT", 0), ("POOL_WEIGHT", 0)])
def test_a_plain_template_is_checked_as_a_guess(weight, count):
    write({"pool.yaml.tpl": pool("${name}", weight=weight)})
    assert [(one["rule"], "is assumed" in one["notes"][0]) for one in findings(".")] == [
        ("schema/invalid", True)
    ] * count


@pytest.mark.parametrize(("start", "expected"), [("", ["input/unread-pool"]), ("# ", []), ("  // ", [])])
def test_a_pool_that_is_commented_out_is_no_pool(start, expected):
    write({"a.sh": "cat <<EOF\n" + "".join(start + line for line in stream([pool()]).splitlines(True)) + "EOF\n"})
    assert fired(".") == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ('name = "a"', ["input/unread-pool"]),
        ("create = false", []),
        ('node_iam_role_name = "a"', []),
        ('node_iam_role_name = "a"\nnode_pools = var.pools', ["input/unread-pool"]),
    ],
)
def test_a_fork_of_the_module_for_roles_makes_no_pools(arguments, expected):
    source = "git::https://example.com/eks.git//modules/karpenter?ref=main"
    write({"main.tf": f'module "karpenter" {{\nsource = "{source}"\n{arguments}\n}}\n' + resource("a", pool())})
    assert fired(".") == expected


def test_a_further_pool_that_is_off_by_default_is_checked_as_a_guess():
    switched = resource("gpu", pool("gpu", weight=0), "count = var.gpu ? 1 : 0")
    write({"main.tf": 'variable "gpu" { default = false }\n' + resource("a", pool()) + switched})
    [finding] = findings(".")
    assert (finding["rule"], "as if var.gpu is true" in " ".join(finding["notes"])) == ("schema/invalid", True)
    assert fired(".", "--var=gpu=false") == []


@pytest.mark.parametrize(("name", "expected"), [("defaultInstanceProfile", "info"), ("interruptionQueue", "warning")])
def test_a_lost_setting_matters_if_the_controller_needs_it(name, expected):
    values = {"settings": {"aws": {name: "a"}}}
    write({"a.yaml": application("karpenter", remote_chart("1.8.2", valuesObject=values))})
    assert severities("upgrade/ignored-value") == [expected]


def test_the_old_repository_without_a_version_gives_a_release_that_is_not_judged():
    arguments = 'name = "karpenter"\nchart = "karpenter"\nrepository = "https://charts.karpenter.sh"'
    write({"main.tf": f'resource "helm_release" "k" {{\n{arguments}\n}}\n'})
    assert fired(".") == []


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        ({"settings": {"aws": {"interruptionQueueName": "a"}}}, "move it to settings.interruptionQueue"),
        ({"settings": {"aws": {"enablePodENI": True}}}, "remove it; the chart has no such setting"),
        ({"controller": {"podSecurityContext": {"fsGroup": 1}}}, "did you mean podSecurityContext?"),
    ],
)
def test_the_advice_on_a_dead_value_names_one_that_the_chart_reads(values, advice):
    write({"a.yaml": application("karpenter", remote_chart("1.8.2", valuesObject=values))})
    assert [one["help"] for one in findings(".")] == [advice]
