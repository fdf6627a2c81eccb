"""Azure, EKS Auto Mode, releases that are not known yet, and the CRDs that a user supplies."""

import json

import pytest
from support import application, controller, node_class, pool, report, requirement, run, workload, write

import karplint
from karplint.kube.crd import rules
from karplint.system import workers

pytestmark = pytest.mark.usefixtures("repo")
INVALID, UNKNOWN, UNSERVED = "schema/invalid", "schema/unknown-field", "schema/removed-api"
HOPELESS, DEAD = "nodepool/unsatisfiable", "nodepool/dead-value"
TERMS = {"subnetSelectorTerms": [{"id": "subnet-1"}], "securityGroupSelectorTerms": [{"id": "sg-1"}]}


def other(api, kind, name="own", **spec):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}


def pool_of(group, kind, *requirements, **claim):
    reference = {"group": group, "kind": kind, "name": "own"}
    return pool(claim={"nodeClassRef": reference, "requirements": list(requirements), **claim})


def azure(*requirements, version="v1beta1", **spec):
    own = other(f"karpenter.azure.com/{version}", "AKSNodeClass", **spec)
    return [pool_of("karpenter.azure.com", "AKSNodeClass", *requirements), own]


def on_azure(tag):
    return controller(tag, image="example.com/aks/karpenter/controller")


def auto(*requirements, claim=None, **spec):
    own = other("eks.amazonaws.com/v1", "NodeClass", **{"role": "nodes", **TERMS, **spec})
    return [pool_of("eks.amazonaws.com", "NodeClass", *requirements, **claim or {}), own]


def crd(spec, group="karpenter.k8s.gcp", kind="GCENodeClass"):
    version = {
        "name": "v1",
        "served": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}},
    }
    own = {"group": group, "names": {"kind": kind}, "versions": [version]}
    return other("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}es.{group}", **own)


def ruled(rule, **more):
    fields = {"size": {"type": "integer", "default": 10}, "zone-name": {"type": "string"}}
    validations = [{"rule": rule, "message": "it is too small", **more}]
    return crd({"type": "object", "properties": fields, "x-kubernetes-validations": validations})


def gce(**spec):
    return other("karpenter.k8s.gcp/v1", "GCENodeClass", **spec)


def found(objects, *args):
    write({"all.yaml": objects})
    return [one for one in report("all.yaml", *args)["findings"] if not one["rule"].startswith("install/")]


def verdicts(objects, *args):
    return [(one["rule"], one["severity"]) for one in found(objects, *args)]


def action(before, after, *args):
    write({"before/all.yaml": before, "after/all.yaml": after})
    plan = json.loads(run("plan", "after", "--base", "before", "--format", "json", *args).stdout)
    return plan["clusters"][0]["pools"][0]["action"]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (azure(osDiskSizeGB=128, kubelet={"failSwapOn": False}), []),
        (azure(osDiskSizeGB="banana"), [(INVALID, "error")]),
        (azure(fipsMode="FIPS", imageFamily="Ubuntu2204"), [(INVALID, "warning")]),
        (azure(osDiskSizeGb=128), [(UNKNOWN, "warning")]),
        (azure(amiFamily="AL2"), [(UNKNOWN, "warning")]),
        (azure(somethingNew=True), [(UNKNOWN, "info")]),
        ([*azure(gpu={"mode": "None"}), on_azure("1.10.2")], [(UNKNOWN, "error")]),
        ([*azure(gpu={"mode": "None"}), on_azure("1.12.0")], []),
        ([*azure(), on_azure("0.7.5")], [(UNSERVED, "error")]),
        (azure(version="v1"), [(UNSERVED, "warning")]),
        (azure(requirement("karpenter.azure.com/zone", "In", "a")), [(INVALID, "error")]),
        (azure(requirement("agentpool", "In", "a")), [(INVALID, "warning")]),
        ([*azure(requirement("agentpool", "In", "a")), on_azure("1.12.2")], []),
        (azure(requirement("karpenter.azure.com/sku-family", "In", "D", "E")), []),
        (azure(requirement("karpenter.azure.com/sku-family", "In", "D", "NC")), [(DEAD, "warning")]),
        (azure(requirement("karpenter.azure.com/sku-name", "In", "Standard_D4s_v5", "Standard_D4s_v9")), []),
        (azure(requirement("karpenter.azure.com/sku-name", "In", "Standard_D3s_v5")), [(HOPELESS, "error")]),
        (azure(requirement("node.kubernetes.io/instance-type", "In", "standard_d4s_v5")), [(HOPELESS, "error")]),
        (
            azure(
                requirement("karpenter.azure.com/sku-name", "In", "Standard_E4s_v5"),
                requirement("karpenter.azure.com/sku-family", "In", "D"),
            ),
            [(HOPELESS, "error")],
        ),
    ],
)
def test_azure(objects, expected):
    assert verdicts(objects) == expected


def test_azures_release_comes_from_its_chart_or_the_user_and_is_else_said_to_be_assumed():
    chart = {"repoURL": "example.com/aks/karpenter", "chart": "karpenter", "targetRevision": "1.6.1"}
    assert (UNKNOWN, "error") in verdicts([*azure(fipsMode="FIPS"), application("karpenter", chart)])
    assert verdicts(azure(version="v1alpha2", maxPods=5), "--karpenter-version", "0.7.4") == []
    assert verdicts(azure(version="v1alpha2", maxPods=5), "--karpenter-version", "0.7.5") == [(INVALID, "error")]
    assert "no install of the Azure provider was found, 1.14.2 is assumed" in run("check", "all.yaml").stderr


@pytest.mark.parametrize(
    ("edit", "install", "expected"),
    [
        ({"osDiskSizeGB": 128}, [], "unchanged"),
        ({"osDiskSizeGB": 200}, [], "may-replace"),
        ({"osDiskSizeGB": 200}, [on_azure("1.14.2")], "replaces-all"),
        ({"tags": {"a": "b"}}, [], "changed"),
        ({"tags": {"a": "b"}}, [on_azure("1.6.1")], "replaces-all"),
        ({"somethingNew": 1}, [], "may-replace"),
    ],
)
def test_which_edits_drift_nodes_on_azure(edit, install, expected):
    assert action([*azure(), *install], [*azure(**edit), *install]) == expected


def instance(name, *values):
    return requirement(f"eks.amazonaws.com/instance-{name}", "In", *values)


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (auto(instance("family", "m6i"), advancedCompute={"any": 1}, placementGroupSelector={"name": "a"}), []),
        (auto(subnetSelectorTerms=[]), [(INVALID, "error")]),
        (auto(snatPolicy="Sometimes"), [(INVALID, "warning")]),
        (auto(ephemeralStorag={}), [(UNKNOWN, "warning")]),
        (auto(userData="x"), [(UNKNOWN, "warning")]),
        (auto(somethingNew={}), [(UNKNOWN, "info")]),
        (auto(instance("size", "small", "nano")), [(HOPELESS, "warning")]),
        (auto(instance("cpu", "1")), [(HOPELESS, "warning")]),
        (auto(instance("size", "small", "large")), [(DEAD, "warning")]),
        (auto(instance("family", "m6i", "m6ii")), [(DEAD, "warning")]),
        (auto(instance("family", "m6i"), instance("category", "c")), [(HOPELESS, "error")]),
        (auto(instance("family", "m11x")), []),
        (auto(claim={"terminationGracePeriod": "200h"}), [(INVALID, "error")]),
    ],
)
def test_auto_mode(objects, expected):
    assert verdicts(objects) == expected


def test_auto_modes_labels_lead_to_instance_types_and_prices():
    selected = {"eks.amazonaws.com/instance-family": "m5"}
    objects = [*auto(instance("cpu", "2")), workload(replicas=30, requests={"cpu": "1m"}, nodeSelector=selected)]
    nodes = karplint.fleet(objects, "1.14.1").nodes
    assert [(node.type, node.price_per_hour) for node in nodes] == [("m5.large", 0.096)] * 2
    large = workload(
        requests={"ephemeral-storage": "100Gi"}, nodeSelector={"karpenter.sh/nodepool": "general", **selected}
    )
    assert verdicts([*auto(), large]) == [("workload/unschedulable", "error")]
    assert verdicts([*auto(ephemeralStorage={"size": "160Gi"}), large]) == []


def test_auto_modes_defaults_and_classes():
    assert action(auto(), auto(claim={"expireAfter": "336h"}, snatPolicy="Random")) == "unchanged"
    assert action(auto(), auto(claim={"expireAfter": "100h"})) == "replaces-all"
    assert action(auto(), auto(somethingNew=1)) == "may-replace"
    surge = pool(claim={"nodeClassRef": {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "system-surge"}})
    assert [rule for rule, _ in verdicts([surge, auto()[1]])] == ["nodepool/missing-nodeclass"]


def test_a_field_of_a_newer_release_is_a_note_until_its_crd_is_given():
    def newer(**kubelet):
        return [pool(), node_class(kubelet=kubelet), controller("1.99.0", CLUSTER_NAME="a")]

    [note] = found(newer(serializeImagePulls=False))
    assert (note["rule"], note["severity"], "--crds" in note["help"]) == (UNKNOWN, "info", True)
    assert verdicts(newer(maxPod=5)) == [(UNKNOWN, "warning")]
    assert action(newer(serializeImagePulls=False), newer(serializeImagePulls=True)) == "may-replace"
    anything = crd(
        {"type": "object", "x-kubernetes-preserve-unknown-fields": True}, "karpenter.k8s.aws", "EC2NodeClass"
    )
    write({"crds/class.yaml": anything})
    assert verdicts(newer(serializeImagePulls=False, maxPods="vcpus * 8"), "--crds", "crds") == []
    assert verdicts([*newer(serializeImagePulls=False), anything]) == []
    assert action(newer(a=1), newer(a=2), "--crds", "crds") == "replaces-all"
    assert action(newer(maxPods="1+1"), newer(maxPods="2+2"), "--crds", "crds") == "may-replace"
    # What karplint knows of a release outranks a CRD that only lies in the repository.
    known = [pool(), node_class(kubelet={"a": 1}), anything]
    assert verdicts(known, "--karpenter-version", "1.14.1") == [(UNKNOWN, "error")]
    assert verdicts(known, "--karpenter-version", "1.14.1", "--crds", "crds") == []


@pytest.mark.parametrize("way", ["beside", "flag", "configuration", "live"])
def test_each_way_to_supply_a_crd(way):
    definition = ruled("self.size >= 10")
    write({"other/crd.yaml": {"apiVersion": "v1", "kind": "List", "items": [definition]}})
    write({".karplint.yaml": "version: 1\n" + "crds: other/crd.yaml\n" * (way == "configuration")})
    args = {"flag": ["--crds", "other/crd.yaml"], "live": ["--live", "other/crd.yaml"]}.get(way, [])
    rest = [pool_of("karpenter.k8s.gcp", "GCENodeClass"), *[definition] * (way == "beside")]
    [refusal] = found([gce(size=5), *rest], "--isolated", *args)
    assert (refusal["severity"], refusal["message"].endswith("spec breaks a rule: it is too small")) == ("error", True)
    assert verdicts([gce(), *rest], "--isolated", *args) == []
    assert verdicts([gce(size="${SIZE}"), *rest], "--isolated", *args) == []
    assert verdicts([gce(sise=1), *rest], "--isolated", *args) == [(UNKNOWN, "error")]


def test_a_crd_says_what_an_update_may_change():
    definition = ruled("self.size >= oldSelf.size")
    write({"before/all.yaml": [gce(size=20), definition]})
    for size, expected in ((19, ["schema/immutable"]), (21, [])):
        write({"after/all.yaml": [gce(size=size), definition]})
        assert [one["rule"] for one in report("after", "--base", "before")["findings"]] == expected


@pytest.mark.parametrize(
    ("rule", "more", "field", "says"),
    [
        ("self.zone__dash__name.lowerAscii().split('-')[0] == 'x'", {}, "spec", "it is too small"),
        (
            "self.size > 10",
            {"fieldPath": ".size", "messageExpression": "'not ' + string(self.size)"},
            "spec.size",
            "not 10",
        ),
        ("self.missing > 1", {}, "spec", "no such key: missing"),
    ],
)
def test_rules_in_cel(rule, more, field, says):
    [error] = karplint.admit(gce(**{"zone-name": "A-b"}), crd=ruled(rule, **more)).errors
    assert (error.field, says in error.message) == (field, True)


LOOPS = "[0,1,2,3,4,5,6,7,8,9].all(x, " * 12 + "true" + ")" * 12


@pytest.mark.parametrize(
    "rule", ["quantity('1').isInteger()", "self.?size.hasValue()", LOOPS, "1" + "+1" * 20000 + ">0"], ids=range(4)
)
def test_a_rule_that_cannot_be_evaluated_is_reported_as_not_checked(rule, monkeypatch):
    monkeypatch.setattr(rules, "SECONDS_FOR_A_RULE", 0.3)
    monkeypatch.setattr(workers, "_running", {})
    [note] = found([gce(), ruled(rule)])
    assert (note["severity"], "was not checked against the rule" in note["message"]) == ("info", True)
    assert not karplint.admit(gce(size=1), crd=ruled("self.size > 1")).accepted
    workers._stop_all()


def test_patterns_and_defaults_of_a_crd_are_bounded():
    backtracking = crd({"type": "object", "properties": {"a": {"type": "string", "pattern": "^(a+)+$"}}})
    assert not karplint.admit(gce(a="a" * 5000 + "!"), crd=backtracking).accepted
    growing = {"type": "object"}
    for _ in range(12):
        growing = {"type": "object", "properties": {"a": {"type": "array", "default": [{}] * 10, "items": growing}}}
    assert "steps" in karplint.admit(gce(), crd=crd(growing)).unchecked[0].message


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (crd({"type": "object", "properties": {"a": {"pattern": "("}}}), "crd.yaml:"),
        (crd({"type": "object", "required": "a"}), "required has a value of the wrong type"),
        ("a: [", "crd.yaml:1"),
        (pool(), "holds no CustomResourceDefinition"),
    ],
)
def test_a_bad_crd_is_named(content, says):
    write({"crd.yaml": content, "git/all.yaml": gce()})
    result = run("check", "git", "--crds", "crd.yaml")
    assert (result.exit_code, says in result.stderr) == (2, True), result.output


def test_a_new_kubernetes_version_replaces_the_nodes_on_azure():
    write(
        {
            f"{side}/.karplint.yaml": f'kubernetes-version: "1.{minor}"'
            for side, minor in (("before", 32), ("after", 33))
        }
    )
    assert action(azure(), azure()) == "replaces-all"


@pytest.mark.parametrize(("age", "expected"), [("120s", "unchanged"), ("3m", "replaces-all")])
def test_a_duration_is_hashed_by_its_value(age, expected):
    before, after = ([*azure(kubelet={"cpuCFSQuotaPeriod": one}), on_azure("1.14.2")] for one in ("2m", age))
    assert action(before, after) == expected


def test_auto_mode_keeps_the_name_default():
    own = other("eks.amazonaws.com/v1", "NodeClass", "default", role="nodes", **TERMS)
    assert verdicts([own]) == [(INVALID, "warning")]
