"""Karpenter's chart values, its tag, its cluster name and its feature gates."""

from pathlib import Path

import pytest
from support import application, controller, fired, node_class, pool, remote_chart, report, run, write

from karplint.karpenter import feature_gates
from karplint.kube.yaml.writer import stream


def installed(version="1.8.2", cluster_name="prod", **values):
    return application("karpenter", remote_chart(version, cluster_name=cluster_name, valuesObject=values))


def about_the_install(*objects):
    return report("-", "--select=install", input=stream(objects))["findings"]


@pytest.mark.parametrize(
    ("version", "values", "severity", "help"),
    [
        ("1.8.2", {"settings": {"interuptionQueue": "q"}}, "warning", "did you mean settings.interruptionQueue?"),
        ("1.8.2", {"replicaCount": 3}, "warning", "did you mean replicas?"),
        ("1.8.2", {"resources": {"limits": {"cpu": 1}}}, "warning", "did you mean controller.resources?"),
        ("1.8.2", {"settings.isolatedVPC": True}, "warning", "did you mean settings.isolatedVPC?"),
        ("1.8.2", {"settings": {"featureGates": {"NodeRepair": True}}}, "warning", "featureGates.nodeRepair?"),
        ("1.0.14", {"settings": {"featureGates": {"nodeRepair": True}}}, "warning", "it came with 1.1.0"),
        ("1.8.2", {"settings": {"featureGates": {"drift": False}}}, "warning", "to read it is 0.37.8"),
        ("1.8.2", {"settings": {"featureGates": {"drift": True}}}, "info", "to read it is 0.37.8"),
        ("1.8.2", {"webhook": {"enabled": False}}, "info", "to read it is 1.0.14"),
        ("1.8.2", {"clusterName": "prod"}, "info", "already says the same"),
        ("1.8.2", {"x-shared": {"a": 1}}, "info", ""),
    ],
)
def test_a_value_that_the_chart_does_not_read(version, values, severity, help):
    [finding] = about_the_install(installed(version, **values))
    assert (finding["rule"], finding["severity"]) == ("install/unknown-value", severity)
    assert help in finding["help"]


@pytest.mark.parametrize(
    "values",
    [
        {"podAnnotations": {"any/thing": "x"}, "controller": {"resources": {"limits": {"cpu": 1}}}},
        {"global": {"anything": 1}},
        {"settings": {"typo": ""}},
        {"queue": "q", "settings": {"interruptionQueue": "{{ .Values.queue }}"}},
    ],
)
def test_values_that_are_read_or_empty(values):
    assert about_the_install(installed(**values)) == []


def test_a_newer_chart_may_have_any_value():
    assert about_the_install(installed("1.99.0", settings={"brandNew": 1})) == []


@pytest.mark.parametrize(
    ("version", "values", "expected"),
    [
        ("1.8.2", {"replicas": 1}, ["error"]),
        ("1.8.2", {}, ["warning"]),
        ("v0.33.12", {"settings": {"aws": {"clusterName": "prod"}}}, ["error"]),
        ("v0.32.10", {"settings": {"aws": {"clusterName": "prod"}}}, []),
        ("1.4.0", {"controller": {"env": [{"name": "CLUSTER_NAME", "valueFrom": {}}]}}, []),
        ("1.4.0", {"controller": {"envFrom": [{"configMapRef": {"name": "cluster"}}]}}, []),
        # From 1.5 the chart itself asks for the value.
        ("1.5.0", {"controller": {"envFrom": [{"configMapRef": {"name": "cluster"}}]}}, ["error"]),
        ("1.8.2", {"settings": {"clusterName": "${CLUSTER}"}}, []),
    ],
)
def test_the_cluster_name(version, values, expected):
    assert [found["severity"] for found in about_the_install(installed(version, None, **values))] == expected


def test_values_that_were_not_read_may_hold_the_name():
    chart = remote_chart("1.8.2", cluster_name=None, valueFiles=["$other/values.yaml"])
    other = {"repoURL": "https://git.example.com/other.git", "ref": "other"}
    assert "install/invalid" not in [found["rule"] for found in about_the_install(application("k", [chart, other]))]


@pytest.mark.parametrize(("written", "tag"), [("v1.8.2", "1.8.2"), ("0.34.13", "v0.34.13")])
def test_a_tag_that_does_not_exist_is_fixed(repo, written, tag):
    write({"app.yaml": installed(written)})
    assert fired() == ["install/invalid"]
    assert run("check", "--fix").exit_code == 0
    assert f"targetRevision: {tag}\n" in Path("app.yaml").read_text().replace("'", "").replace('"', "")


@pytest.mark.parametrize(("written", "is_missing"), [("0.35.3", True), ("v1.8.x", False), (">=v1.8.2", False)])
def test_other_tags(written, is_missing):
    assert bool(about_the_install(installed(written, webhook=None))) == is_missing


@pytest.mark.parametrize(
    ("version", "gates", "pair"),
    [("1.8.2", {"nodeRepair": "yes"}, "NodeRepair=yes"), ("1.8.0", {}, "StaticCapacity=")],
)
def test_a_gate_that_does_not_parse(version, gates, pair):
    [finding] = about_the_install(installed(version, settings={"featureGates": gates}))
    assert finding["message"] == f"the feature gate {pair!r} does not parse"


def test_how_gates_parse():
    assert feature_gates.malformed("A=true, B = F ,,C=1,D=${LATER},E=$(OTHER)") == []
    assert feature_gates.malformed("A,B=,C=on,D=tRUE") == ["A", "B=", "C=on", "D=tRUE"]
    assert feature_gates.is_on("A=false,A=T", "A", default=False) is True
    assert feature_gates.is_on("A=${LATER}", "A", default=False) is None


@pytest.mark.parametrize(
    ("install", "expected"),
    [
        (installed(), ["install/feature-off"]),
        (installed(settings={"featureGates": {"staticCapacity": True}}), []),
        (installed(settings={"featureGates": {"staticCapacity": "${STATIC}"}}), []),
        (installed(controller={"env": [{"name": "FEATURE_GATES", "value": "StaticCapacity=true"}]}), []),
        (installed(controller={"env": [{"name": "FEATURE_GATES", "valueFrom": {}}]}), []),
        (controller("1.8.2", FEATURE_GATES="NodeRepair=true"), ["install/feature-off"]),
        (controller("1.8.2"), []),
        (node_class("other"), []),
    ],
)
def test_a_static_pool_needs_its_gate(install, expected):
    assert [found["rule"] for found in about_the_install(install, pool(replicas=2), node_class())] == expected
