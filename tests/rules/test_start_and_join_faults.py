"""Installs that never start, nodes that never join, and settings that do nothing. Each has a twin that is right."""

import json
import subprocess

import pytest
from hcl import block
from support import (
    PROJECT,
    application,
    budgets,
    fired,
    folder_source,
    judge,
    needs,
    node_class,
    pool,
    remote_chart,
    requirement,
    workload,
    write,
)

from karplint.kube.yaml.reader import read_documents
from karplint.sources.flux import refusals

UPSTREAM = "public.ecr.aws/karpenter"
VALUES = {"settings": {"clusterName": "prod"}}


def rules(objects, version="1.13.0"):
    return [finding["rule"] for finding in judge(objects, version)]


def helm_release(name, chart="karpenter", repository=f"oci://{UPSTREAM}", version="1.8.2", *more):
    values = 'values = [yamlencode({ settings = { clusterName = "prod" } })]' if chart == "karpenter" else ""
    lines = [f'name = "{chart}"', f'repository = "{repository}"', f'chart = "{chart}"', f'version = "{version}"']
    return block(f'resource "helm_release" "{name}"', *lines, values, *more)


def flux(url=f"oci://{UPSTREAM}/karpenter", ref=None, **spec):
    source = {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "OCIRepository", "metadata": {"name": "karpenter"}}
    release = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "karpenter"}}
    spec = {"chartRef": {"kind": "OCIRepository", "name": "karpenter"}, "values": VALUES, **spec}
    return [source | {"spec": {"url": url, "ref": ref or {"tag": "1.8.2"}}}, release | {"spec": spec}]


def argocd(**source):
    given = {"targetRevision": "1.8.2", "helm": {"valuesObject": VALUES}, **source}
    return application("karpenter", {key: value for key, value in given.items() if value})


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (argocd(repoURL=f"oci://{UPSTREAM}", chart="karpenter"), argocd(repoURL=UPSTREAM, chart="karpenter")),
        (
            argocd(repoURL=f"{UPSTREAM}/karpenter", chart="karpenter"),
            argocd(repoURL=f"oci://{UPSTREAM}/karpenter", chart="karpenter"),
        ),
        (
            argocd(repoURL="oci://example.com/charts", chart="karpenter"),
            argocd(repoURL="oci://example.com/karpenter", chart="karpenter"),
        ),
        (argocd(repoURL=f"oci://{UPSTREAM}/karpenter"), argocd(repoURL=f"oci://{UPSTREAM}/karpenter", path=".")),
        (
            argocd(repoURL=UPSTREAM, chart="karpenter", targetRevision=""),
            argocd(repoURL=UPSTREAM, chart="karpenter", targetRevision="1.*"),
        ),
        (flux(f"oci://{UPSTREAM}"), flux()),
        (flux(ref={"tag": "v1.8.2"}), flux(ref={"semver": "v1.8.2"})),
        (flux(upgrade={"crds": "Replace"}), flux(upgrade={"crds": "${POLICY}"})),
        (flux(interval="1d"), flux(interval="1h30m")),
        (helm_release("k", repository=f"oci://{UPSTREAM}/karpenter"), helm_release("k")),
        (
            helm_release("k", repository="https://charts.karpenter.sh"),
            helm_release("k", repository="https://example.com"),
        ),
        (helm_release("k", version="v1.8.2"), helm_release("k", repository="https://example.com", version="v1.8.2")),
    ],
)
def test_an_install_that_never_starts(repo, wrong, right):
    name = "main.tf" if isinstance(wrong, str) else "karpenter.yaml"
    write({name: wrong})
    assert fired(".") == ["install/invalid"]
    write({name: right})
    assert fired(".") == []


@needs("flux")
def test_the_choices_and_durations_are_those_of_fluxs_crd():
    exported = subprocess.check_output(["flux", "install", "--export", "--components=helm-controller"], text=True)
    [crd] = [
        one.data for one in read_documents(exported) if one.data and one.data["kind"] == "CustomResourceDefinition"
    ]

    def fields(schema, name=""):
        yield name, schema
        for key, inner in schema.get("items", schema).get("properties", {}).items():
            yield from fields(inner, f"{name}.{key}".lstrip("."))

    found = dict(fields(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]))
    assert {name: tuple(one["enum"]) for name, one in found.items() if "enum" in one} == refusals.CHOICES
    assert {name for name, one in found.items() if "(ms|s|m|h)" in one.get("pattern", "")} == set(refusals.DURATIONS)


AFTER = "depends_on = [helm_release.karpenter]"


@pytest.mark.parametrize(
    ("main", "crds", "expected"),
    [
        ([], [AFTER], ["install/crd-conflict"]),
        (["skip_crds = true"], [AFTER], []),
        ([], [AFTER, "take_ownership = true"], []),
        (["depends_on = [helm_release.crds]"], [], []),
    ],
)
def test_the_order_of_two_releases_in_a_module(repo, main, crds, expected):
    where = (f"oci://{UPSTREAM}", "1.8.2")
    releases = helm_release("karpenter", "karpenter", *where, *main) + helm_release(
        "crds", "karpenter-crd", *where, *crds
    )
    write({"main.tf": block('module "k"', 'source = "./k"'), "k/main.tf": releases})
    assert fired(".") == expected


@needs("helm", "etcd", "kube-apiserver", "openssl")
def test_helm_refuses_a_crd_that_a_crds_folder_has_created(repo, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "tools")
    from real.kubernetes import api_server

    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Pool", "plural": "pools"},
        "versions": [version],
    }
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "pools.example.com"},
        "spec": spec,
    }
    write({f"{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n" for name in ("main", "own")})
    write({"main/crds/crd.yaml": crd, "own/templates/crd.yaml": crd})
    with api_server() as server:
        write({"kubeconfig": json.dumps(server.kubeconfig("default"))})

        def install(name, *flags):
            command = ["helm", "install", name, f"./{name}", "--kubeconfig=kubeconfig", *flags]
            return subprocess.run(command, capture_output=True, text=True)

        assert install("main").returncode == 0
        assert "invalid ownership metadata" in install("own").stderr
        assert install("own", "--take-ownership").returncode == 0


@pytest.mark.parametrize(("skips", "expected"), [(False, ["install/crd-conflict"]), (True, [])])
def test_two_applications_with_the_crds(repo, skips, expected):
    both = [
        application("karpenter", remote_chart("1.8.2", skipCrds=skips)),
        application("crds", remote_chart("1.8.2", "karpenter-crd")),
    ]
    write({"apps.yaml": both})
    assert fired(".") == expected


@pytest.mark.parametrize(
    ("others", "values", "expected"),
    [
        ("[]", {}, ["workload/unschedulable"]),
        ("[{taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}]", {}, []),
        (
            "[{taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}]",
            {"tolerations": []},
            ["workload/unschedulable"],
        ),
        ("[{labels: {eks.amazonaws.com/compute-type: fargate}, taints: [{key: a, effect: NoSchedule}]}]", {}, []),
        ("[]", {"affinity": {"nodeAffinity": None}}, []),
        (None, {}, []),
        (None, {"nodeSelector": {"karpenter.sh/nodepool": "system"}}, ["workload/unschedulable"]),
    ],
)
def test_the_controller_needs_a_node(repo, others, values, expected):
    write({"karpenter.yaml": application("karpenter", remote_chart("1.8.2", valuesObject=values))})
    write({".karplint.yaml": f"other-nodes: {others}"} if others else {})
    assert fired(".") == expected


def kustomization(name, path, **spec):
    spec |= {"path": path, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": name},
        "spec": spec,
    }


SUBSTITUTES = {"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "names"}]}}


@needs("kustomize")
@pytest.mark.parametrize(
    ("files", "is_unfilled"),
    [
        ({"app.yaml": application("nodes", folder_source("nodes"))}, True),
        ({"app.yaml": application("nodes", folder_source("nodes", repoURL="${REPOSITORY}"))}, False),
        ({"app.yaml": application("nodes", folder_source("nodes", targetRevision="rendered"))}, False),
        ({"k.yaml": kustomization("nodes", "nodes")}, True),
        ({"k.yaml": kustomization("nodes", "nodes", **SUBSTITUTES)}, False),
        ({"k.yaml": kustomization("all", "all", **SUBSTITUTES), "all/k.yaml": kustomization("nodes", "nodes")}, True),
        ({"main.tf": block('resource "kubectl_manifest" "c"', 'yaml_body = file("nodes/class.yaml")')}, True),
        (
            {
                "main.tf": block(
                    'resource "kubectl_manifest" "c"', 'yaml_body = templatefile("nodes/class.yaml", {ROLE = "a"})'
                )
            },
            False,
        ),
        ({}, False),
    ],
)
def test_a_variable_that_nothing_fills_in(repo, files, is_unfilled):
    write({"nodes/class.yaml": node_class(role="${ROLE}", userData="#!/bin/bash\necho ${ROLE}\n"), **files})
    assert fired(".").count("input/unfilled-placeholder") == is_unfilled


@pytest.mark.parametrize(
    ("family", "term", "is_wrong"),
    [
        ("AL2023", {"name": "amazon-eks-gpu-node-1.32-*"}, True),
        ("AL2", {"name": "amazon-eks-node-al2023-x86_64-standard-1.32-*"}, True),
        ("AL2023", {"ssmParameter": "/aws/service/bottlerocket/aws-k8s-1.32/x86_64/latest/image_id"}, True),
        ("AL2023", {"name": "amazon-eks-node-al2023-arm64-standard-1.3-v*"}, True),
        ("AL2023", {"name": "amazon-eks-node-al2023-arm64-standard-1.3*"}, False),
        ("AL2023", {"name": "amazon-eks-node-*"}, False),
        ("AL2023", {"name": "hardened-amazon-eks-node-1.32"}, False),
        ("AL2", {"name": "ubuntu-eks/k8s_1.30/images/*"}, False),
        ("Custom", {"name": "bottlerocket-aws-k8s-1.32-*"}, False),
        ("Windows2022", {"name": "Windows_Server-2022-English-Core-EKS_Optimized-1.32-*"}, False),
    ],
)
def test_the_name_of_an_image(family, term, is_wrong):
    assert rules([node_class(amiFamily=family, amiSelectorTerms=[term])]) == ["nodeclass/unsupported-ami"] * is_wrong


@pytest.mark.parametrize(
    ("line", "is_wrong"),
    [
        ("/etc/eks/bootstrap.sh prod", True),
        ("# /etc/eks/bootstrap.sh prod", False),
        ("if [ -x /etc/eks/bootstrap.sh ]; then\n  /etc/eks/bootstrap.sh\nfi", False),
    ],
)
def test_the_old_script_on_al2023(line, is_wrong):
    assert rules([node_class(userData=f"#!/bin/bash\n{line}\necho done\n")]) == ["nodeclass/user-data"] * is_wrong


@pytest.mark.parametrize(
    ("version", "flags", "is_wrong"),
    [
        *(("1.0.8", "", True), ("1.0.9", "", False), ("1.1.3", "", True), ("1.2.1", "", True), ("1.2.2", "", False)),
        ("1.0.8", "--register-with-taints=karpenter.sh/unregistered:NoExecute", False),
        ("1.0.8", "--register-with-taints=$TAINTS", False),
    ],
)
def test_custom_user_data_must_give_the_taint_on_some_releases(version, flags, is_wrong):
    script = f'#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args "{flags}"\n'
    custom = node_class(amiFamily="Custom", amiSelectorTerms=[{"id": "ami-0123"}], userData=script)
    assert ("nodeclass/user-data" in rules([custom], version)) == is_wrong


def aws_node(**env):
    daemon = workload("aws-node", "DaemonSet")
    daemon["spec"]["template"]["spec"]["containers"][0]["env"] = [
        {"name": key, "value": value} for key, value in env.items()
    ]
    return daemon


@pytest.mark.parametrize(
    ("types", "max_pods", "env", "message"),
    [
        ("m5.large", 29, {"ENABLE_PREFIX_DELEGATION": "false"}, None),
        ("m5.large", 30, {"ENABLE_PREFIX_DELEGATION": "false"}, "m5.large for 30 pods, but that has addresses for 29"),
        ("m5.large", 21, {"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": "true"}, "has addresses for 20"),
        ("m5.large m5.metal", 110, {"ENABLE_PREFIX_DELEGATION": "true"}, None),
        ("m5.large m4.large", 110, {"ENABLE_PREFIX_DELEGATION": "true"}, "m4.large for 110 pods"),
        ("m4.large", 110, {"ENABLE_PREFIX_DELEGATION": "${PREFIXES}"}, None),
        ("m4.large", 110, {"ENABLE_PREFIX_DELEGATION": "true", "ENABLE_IPv6": "true"}, None),
    ],
)
def test_pods_and_addresses(types, max_pods, env, message):
    nodes = pool(claim={"requirements": [requirement("node.kubernetes.io/instance-type", "In", *types.split())]})
    found = judge([nodes, node_class(kubelet={"maxPods": max_pods}), aws_node(**env)], "1.13.0")
    assert (
        [one["rule"] for one in found if message in one["message"]] == ["kubelet/too-many-pods"]
        if message
        else not found
    )


@pytest.mark.parametrize(
    ("values", "options", "is_wrong"),
    [
        ({}, {}, True),
        ({}, {"httpPutResponseHopLimit": 2, "httpEndpoint": "disabled"}, True),
        ({}, {"httpPutResponseHopLimit": 2}, False),
        ({}, {"httpTokens": "optional"}, False),
        ({"vpcId": "vpc-1"}, {}, False),
        ({"hostNetwork": True}, {}, False),
        ({"nodeSelector": {}}, {}, False),
    ],
)
def test_the_load_balancer_controller_on_a_pool(values, options, is_wrong):
    values = {"nodeSelector": {"karpenter.sh/nodepool": "general"}, **values}
    balancer = application("balancer", remote_chart("1.13.0", "aws-load-balancer-controller", valuesObject=values))
    nodes = [pool(), node_class(**({"metadataOptions": options} if options else {}))]
    assert rules([*nodes, balancer]) == ["nodeclass/metadata-unreachable"] * is_wrong


AUTO_MODE = {"nodeClassRef": {"group": "eks.amazonaws.com", "kind": "NodeClass"}}


@pytest.mark.parametrize(
    ("keys", "claim", "meant"),
    [
        (["eks.amazonaws.com/instance-category"], {}, "karpenter.k8s.aws/instance-category"),
        (["karpenter.k8s.aws/instance-category"], AUTO_MODE, "eks.amazonaws.com/instance-category"),
        (["karpenter.azure.com/sku-family"], {}, "karpenter.k8s.aws/instance-category"),
        (["node.kubernetes.io/capacity-type"], {}, "karpenter.sh/capacity-type"),
        (["eks.amazonaws.com/instance-category"], AUTO_MODE, None),
        (["eks.amazonaws.com/instance-category", "karpenter.k8s.aws/instance-category"], {}, None),
        (["example.com/instance-category", "instance-category", "eks.amazonaws.com/nodegroup"], {}, None),
    ],
)
def test_a_label_under_the_wrong_prefix(keys, claim, meant):
    nodes = pool(claim={"requirements": [requirement(key, "In", "m") for key in keys], **claim})
    assert [one["help"] for one in judge([nodes, node_class()], "1.13.0")] == [f"write {meant}"] * bool(meant)


@pytest.mark.parametrize(
    ("key", "is_wrong"), [("CPU", True), ("gpu", True), ("nvidia.com/gpu", False), ("nodes", False)]
)
def test_a_limit_on_no_resource(key, is_wrong):
    assert rules([pool(limits={key: "8"}), node_class()]) == ["nodepool/no-effect"] * is_wrong


@pytest.mark.parametrize(("values", "is_wrong"), [(("spot", "on-demand"), True), (("spot",), False)])
def test_a_label_that_rules_a_capacity_type_out(values, is_wrong):
    key = "karpenter.sh/capacity-type"
    nodes = pool(labels={key: "spot"}, claim={"requirements": [requirement(key, "In", *values)]})
    assert rules([nodes, node_class()]) == ["nodepool/dead-value"] * is_wrong


@pytest.mark.parametrize(("limit", "is_wrong"), [("7", True), ("8", False)])
def test_a_listed_type_above_the_limit(limit, is_wrong):
    listed = [requirement("node.kubernetes.io/instance-type", "In", "m5.large", "m5.2xlarge")]
    assert (
        rules([pool(claim={"requirements": listed}, limits={"cpu": limit}), node_class()])
        == ["nodepool/dead-value"] * is_wrong
    )


@pytest.mark.parametrize(
    ("zero", "window", "is_wrong"), [(None, None, True), (["Drifted"], ["Drifted"], True), (["Drifted"], None, False)]
)
def test_a_window_beside_a_permanent_zero(zero, window, is_wrong):
    listed = [
        {"nodes": "0", "reasons": zero},
        {"nodes": "1", "reasons": window, "schedule": "@daily", "duration": "1h"},
        {"nodes": "2"},
    ]
    given = [{key: value for key, value in budget.items() if value} for budget in listed]
    assert rules([pool(disruption=budgets(*given)), node_class()]) == ["budget/never-lifts"] * is_wrong


def test_a_label_on_the_pool_itself_does_not_reach_its_nodes():
    labelled, app = pool(), workload(nodeSelector={"team": "ledger"})
    labelled["metadata"]["labels"] = {"team": "ledger"}
    [finding] = judge([labelled, node_class(), app], "1.13.0")
    assert finding["help"] == "move the label team of NodePool general to spec.template.metadata.labels"
    assert rules([pool(labels={"team": "ledger"}), node_class(), app]) == []
