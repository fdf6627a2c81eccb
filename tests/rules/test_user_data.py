"""Kubelet settings in userData, and disks."""

from pathlib import Path

import pytest
from support import controller, documents, findings, judge, node_class, pool, requirement, run, verdict, write

from karplint.kube.yaml.writer import stream

BOTTLEROCKET = {"amiSelectorTerms": [{"alias": "bottlerocket@v1.40.0"}]}
OVERRIDDEN = [("kubelet/overridden", "warning")]


def node_config(settings):
    return f"apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n    config:\n      {settings}\n"


def toml(settings):
    return f"[settings.kubernetes]\n{settings}\n"


def test_the_finding_says_what_the_node_gets():
    large = pool(claim={"requirements": [requirement("node.kubernetes.io/instance-type", "In", "m5.large")]})
    (finding,) = judge([large, node_class(userData=toml("max-pods = 110"), **BOTTLEROCKET)], "1.13.0")
    assert "which is 29" in str(finding)
    assert finding["help"] == "write maxPods: 110 in spec.kubelet of EC2NodeClass default"


@pytest.mark.parametrize(
    ("settings", "kubelet", "is_lost"),
    [
        ("maxPods: 110", None, True),
        ("maxPods: 110", {"maxPods": 110}, False),
        ("maxPods: 110", {"maxPods": 58}, True),
        ("maxPods: ${PODS}", None, False),
        ("clusterDNS: [169.254.20.10]", None, True),
        ("clusterDNS: [172.20.0.10]", None, False),
        ("kubeReserved: {cpu: 1}", None, False),
        ("kubeReserved: {cpu: '1'}", {"kubeReserved": {"memory": "1Gi"}}, False),
        ("kubeReserved: {cpu: '1'}", {"kubeReserved": {"cpu": "2"}}, True),
        ("registryPullQPS: 20", None, False),
    ],
)
def test_a_node_config(settings, kubelet, is_lost):
    assert verdict([node_class(userData=node_config(settings), kubelet=kubelet)], "1.13.0") == OVERRIDDEN * is_lost


def test_before_1_0_the_users_node_config_comes_last():
    objects = [node_class(version="v1beta1", amiFamily="AL2023", userData=node_config("maxPods: 110"))]
    assert verdict([*objects, pool(version="v1beta1")], "0.37.8") == []


def test_a_key_that_only_a_later_release_passes_on():
    objects = [node_class(userData=toml("log-level = 4"), **BOTTLEROCKET)]
    assert [finding["help"] for finding in judge(objects, "1.8.2")] == ["upgrade Karpenter to 1.9.0 or later"]
    assert judge(objects, "1.9.0") == []


def test_a_taint_that_the_pool_has_too_is_not_lost():
    tainted = node_class(userData='[settings.kubernetes.node-taints]\ngpu = ["true:NoSchedule"]\n', **BOTTLEROCKET)
    assert verdict([tainted, pool()], "1.13.0") == OVERRIDDEN
    assert verdict([tainted, pool(claim={"taints": [{"key": "gpu", "effect": "NoSchedule"}]})], "1.13.0") == []


@pytest.mark.parametrize(("name", "expected"), [("prod", []), ("dev", OVERRIDDEN)])
def test_the_name_of_the_cluster(name, expected):
    named = node_class(userData=toml(f'cluster-name = "{name}"'), **BOTTLEROCKET)
    assert verdict([named, controller("1.13.0", CLUSTER_NAME="prod")]) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_fix_moves_the_settings(repo, newline):
    block = "  userData: |\n    [settings.kubernetes]\n    # dense\n    max-pods = 110\n    kube-api-qps = 30\n"
    text = stream([node_class(**BOTTLEROCKET)]) + block
    write({"class.yaml": text.replace("\n", newline)})
    (finding,) = findings()
    assert text.splitlines()[finding["line"] - 1].strip() == "max-pods = 110"
    run("check", "--fix")
    assert Path("class.yaml").read_text() == text
    assert run("check", "--fix", "--unsafe-fixes").exit_code == 0
    spec = documents("class.yaml")[0]["spec"]
    assert (spec["kubelet"], spec["userData"]) == ({"maxPods": 110}, toml("# dense\nkube-api-qps = 30"))
    assert "userData: |" in Path("class.yaml").read_text()


def test_a_credential_in_user_data_is_not_quoted(repo):
    write(
        {
            "class.yaml": stream([node_class(**BOTTLEROCKET)])
            + '  userData: |\n    [settings.kubernetes]\n    bootstrap-token = "hunter2"\n'
        }
    )
    output = run("check").output
    assert "bootstrap-token in the userData" in output
    assert "hunter2" not in output


def disks(**sizes):
    return [{"deviceName": f"/dev/{name}", "ebs": {"volumeSize": f"{size}Gi"}} for name, size in sizes.items()]


@pytest.mark.parametrize(
    ("spec", "is_wrong"),
    [
        ({**BOTTLEROCKET, "blockDeviceMappings": disks(xvda=100)}, True),
        ({**BOTTLEROCKET, "blockDeviceMappings": disks(xvda=100, xvdb=20)}, True),
        ({**BOTTLEROCKET, "blockDeviceMappings": disks(xvda=50, xvdb=300)}, False),
        ({**BOTTLEROCKET, "blockDeviceMappings": disks(xvda=100), "instanceStorePolicy": "RAID0"}, False),
        ({**BOTTLEROCKET, "blockDeviceMappings": [disks(xvda=4)[0] | {"rootVolume": True}, *disks(xvdb=99)]}, True),
        ({"blockDeviceMappings": disks(xvda=100)}, False),
        ({"blockDeviceMappings": disks(xvdb=100)}, True),
        ({"blockDeviceMappings": disks(sda1=100)}, True),
        ({"blockDeviceMappings": disks(xvda=50, xvdb=500)}, False),
        ({"blockDeviceMappings": disks(xvdb=100), "userData": "#!/bin/sh\nmount /dev/xvdb /data"}, False),
        ({"blockDeviceMappings": disks(sda1=100), "amiFamily": "AL2023", "amiSelectorTerms": [{"id": "ami-1"}]}, False),
    ],
)
def test_wrong_volume(spec, is_wrong):
    assert verdict([node_class(**spec)], "1.13.0") == [("nodeclass/wrong-volume", "warning")] * is_wrong
