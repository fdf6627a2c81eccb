import pytest
from support import (
    KUBELET,
    application,
    budgets,
    controller,
    fired,
    judge,
    node_class,
    pool,
    remote_chart,
    verdict,
    write,
)


def webhook(version=None):
    labels = {"app.kubernetes.io/version": version} if version else {}
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "validation.webhook.karpenter.sh", "labels": labels},
    }


def owned(kind="ConfigMap", api="v1", *owners):
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": "a", "namespace": "web", "ownerReferences": list(owners)},
    }


OWNER = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "karpenter", "uid": "1"}


@pytest.mark.parametrize(
    "install",
    [
        [controller("v0.34.10"), webhook()],
        [controller("0.37.4@sha256:abc", image="mirror.example.com:5000/public/karpenter-controller"), webhook()],
        [controller("abc", image="example.com/ctrl@sha256", KARPENTER_SERVICE="karpenter"), webhook("0.37.4")],
        [webhook("0.36.6")],
    ],
)
def test_the_release_is_read_from_the_image_or_the_labels(install):
    assert verdict(install) == [("ownership/webhook-leak", "error")]


@pytest.mark.parametrize(
    "objects",
    [
        [controller("0.37.4")],
        [controller("0.37.5"), webhook("0.37.4")],
        [controller("0.37.4", image="example.com/karpenter-exporter"), webhook()],
        [controller("0.37.4", ARM_RESOURCE_GROUP="x"), webhook()],
    ],
)
def test_no_leak_without_evidence(objects):
    assert verdict(objects) == []


def test_only_argo_cd_leaks(repo):
    write({"install.yaml": [controller("0.37.4"), webhook()], ".karplint.yaml": "deployer: flux\n"})
    assert fired() == []


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ([owned("ConfigMap", "v1", OWNER | {"controller": True}, OWNER | {"controller": True})], "second controller"),
        ([owned("ClusterRole", "rbac.authorization.k8s.io/v1", OWNER)], "never collected"),
        ([owned("ConfigMap", "v1", OWNER), controller("1.14.1")], "in the namespace kube-system"),
    ],
)
def test_an_invalid_owner_is_one_finding(objects, words):
    [finding] = judge(objects)
    assert finding["rule"] == "ownership/invalid-owner"
    assert words in str(finding)


@pytest.mark.parametrize(
    ("obj", "version", "rule", "words"),
    [
        (
            pool(disruption=budgets({"nodes": "1"}, {"nodes": "0", "schedule": "@daily", "duration": "8h"})),
            "0.37.8",
            "not-idempotent",
            "8h0m0s",
        ),
        (pool(version="v1beta1", claim={"taints": []}), "1.0.14", "not-idempotent", "not read back"),
        (pool(disruption={"consolidateAfter": "0m"}), "0.37.8", "not-idempotent", '"0s"'),
        (pool(disruption={"consolidateAfter": "5m"}), "0.37.8", "lossy", '"0s"'),
        (
            pool(disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "1", "reasons": ["Empty"]}]}),
            "0.37.8",
            "lossy",
            "reasons",
        ),
        (node_class(), "0.37.3", "lossy", "al2023@latest"),
        (node_class(kubelet={"maxPods": 5}), "0.37.8", "lossy", "spec.kubelet"),
        (
            pool(annotations={"compatibility.karpenter.sh/v1beta1-nodeclass-reference": '{"name":"old"}'}),
            "0.37.8",
            "lossy",
            '"old"',
        ),
    ],
)
def test_a_loop_shows_the_value_read_back(obj, version, rule, words):
    assert [each["rule"] for each in judge([obj], version) if words in each["message"]] == [f"conversion/{rule}"]


def test_a_placeholder_does_not_loop():
    assert verdict([pool(version="v1beta1", limits={"cpu": "${CPU}"}, weight="${WEIGHT}")], "1.0.14") == []


@pytest.mark.parametrize(
    ("sources", "name", "namespace", "is_reachable"),
    [
        ([remote_chart("1.0.8")], "karpenter", "kube-system", True),
        ([remote_chart("1.0.8")], "autoscaler", "kube-system", False),
        ([remote_chart("1.0.8", valuesObject={"fullnameOverride": "karpenter"})], "autoscaler", "kube-system", True),
        ([remote_chart("1.0.8", values="webhook: {enabled: false}")], "karpenter", "kube-system", False),
        (
            [remote_chart("1.0.8", parameters=[{"name": "webhook.port", "value": "9443"}])],
            "karpenter",
            "kube-system",
            False,
        ),
        ([remote_chart("1.0.8", skipCrds=True), remote_chart("1.0.8", "karpenter-crd")], "karpenter", "own", True),
        ([remote_chart("1.0.8", "karpenter-crd", values="webhook: {enabled: false}")], "karpenter", "own", False),
        ([remote_chart("1.0.8", "karpenter-crd")], "crds", "own", True),
        ([remote_chart("1.1.0")], "autoscaler", "own", True),
    ],
)
def test_reaching_the_conversion_webhook(sources, name, namespace, is_reachable):
    expected = [] if is_reachable else [("conversion/webhook-unreachable", "error")]
    assert verdict([application(name, sources, namespace=namespace)]) == expected


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("0.37.8", [("conversion/lossy", "error")]),
        ("1.0.3", [("kubelet/not-propagated", "error"), ("kubelet/wrong-max-pods", "warning")]),
        ("1.0.4", [("kubelet/shadowed", "error")]),
        ("1.5.8", [("kubelet/stale-annotation", "error")]),
        ("1.6.0", [("kubelet/stale-annotation", "warning")]),
        (None, [("kubelet/stale-annotation", "warning")]),
    ],
)
def test_the_annotation_through_the_releases(version, expected):
    assert (
        verdict([pool(annotations={KUBELET: '{"maxPods":58}'}), node_class(kubelet={"podsPerCore": 6})], version)
        == expected
    )


def test_equal_settings_are_neither_lost_nor_shadowed():
    objects = [
        pool(annotations={KUBELET: '{"maxPods":58,"kubeReserved":{"cpu":"1"}}'}),
        node_class(kubelet={"maxPods": 58, "kubeReserved": {"cpu": "1000m"}}),
    ]
    assert verdict(objects, "1.0.2") == verdict(objects, "1.0.14") == []


def test_an_empty_annotation_shadows_too():
    assert verdict([pool(annotations={KUBELET: "{}"}), node_class(kubelet={"maxPods": 5})], "1.0.14") == [
        ("kubelet/shadowed", "error")
    ]


@pytest.mark.parametrize(
    ("version", "subnet", "collides"),
    [
        ("0.32.7", "subnet-1", True),
        ("0.32.7", "subnet-2", False),
        ("0.32.3", "subnet-1", False),
        ("0.32.8", "subnet-1", False),
    ],
)
def test_volume_sizes_collide_across_classes(version, subnet, collides):
    def sized(name, size, **more):
        return [
            pool(name, "v1beta1", name),
            node_class(name, "v1beta1", blockDeviceMappings=[{"ebs": {"volumeSize": size}}], **more),
        ]

    objects = sized("a", "20Gi") + sized("b", "200Gi", subnetSelectorTerms=[{"id": subnet}])
    assert verdict(objects, version) == [("kubelet/cache-collision", "warning")] * collides
