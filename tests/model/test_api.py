"""The public functions, on what the recordings do not cover."""

import copy
import json

import pytest
from support import KUBELET, budgets, node_class, pool, requirement, write

import karplint
from karplint.karpenter import constraints, cron


def test_the_public_names():
    assert karplint.__all__ == [
        "ConversionError",
        "Finding",
        "KarplintError",
        "admit",
        "check",
        "consolidation",
        "convert",
        "fleet",
        "hash_changes",
        "instance_types",
        "plan",
        "reapply",
        "schedule",
        "sync",
    ]


def test_check_returns_findings(repo):
    write({"pool.yaml": pool(version="v1beta1", limits={"cpu": 1000})})
    [finding] = karplint.check([repo], "1.0.14")
    assert (finding.rule, finding.file, finding.path) == ("conversion/not-idempotent", "pool.yaml", "spec.limits.cpu")
    assert karplint.check("pool.yaml", "0.37.8") == []


def test_a_claim_converts_both_ways_and_is_not_modified():
    spec = {
        "nodeClassRef": {"name": "default"},
        "requirements": [],
        "kubelet": {"maxPods": 58},
        "resources": {"requests": {"cpu": "1000m"}},
    }
    claim = {"apiVersion": "karpenter.sh/v1beta1", "kind": "NodeClaim", "metadata": {"name": "a"}, "spec": spec}
    original = copy.deepcopy(claim)
    new = karplint.convert(claim, "v1", "1.0.14")
    assert new["metadata"]["annotations"][KUBELET] == '{"maxPods":58}'
    assert (new["spec"]["expireAfter"], new["spec"]["resources"]) == ("Never", {"requests": {"cpu": "1"}})
    assert karplint.convert(new, "v1beta1", "1.0.14")["spec"]["kubelet"] == {"maxPods": 58}
    assert claim == original


def test_older_lines_lose_what_their_v1beta1_lacks():
    obj = pool(claim={"requirements": [requirement("a", "In", "b", minValues=1)]}, disruption=budgets({"nodes": "1"}))
    kept = {
        version: json.dumps(karplint.reapply(obj, version).read_back) for version in ("0.33.12", "0.34.13", "0.35.12")
    }
    assert [("budgets" in text, "minValues" in text) for text in kept.values()] == [
        (False, False),
        (True, False),
        (True, True),
    ]


@pytest.mark.parametrize(("version", "alias"), [("0.36.5", "al2023@latest"), ("0.36.6", "al2023@v20260601")])
def test_a_pinned_alias_survives_from_the_right_patch(version, alias):
    assert karplint.reapply(node_class(), version).read_back["spec"]["amiSelectorTerms"] == [{"alias": alias}]


def test_the_annotation_is_read_as_go_reads_it():
    obj = pool(
        annotations={KUBELET: '{"MAXPODS": 5, "other": 1, "kubeReserved": {"cpu": "1000m"}, "cpuCFSQuota": null}'}
    )
    settings = {
        version: karplint.convert(obj, "v1beta1", version)["spec"]["template"]["spec"]["kubelet"]
        for version in ("0.35.12", "0.37.8")
    }
    assert settings == {
        "0.35.12": {"maxPods": 5, "kubeReserved": {"cpu": "1"}},
        "0.37.8": {"maxPods": 5, "kubeReserved": {"cpu": "1000m"}},
    }


@pytest.mark.parametrize(
    "written", ["{", "[]", '{"maxPods": 1.0}', '{"maxPods": 4294967296}', '{"evictionSoftGracePeriod": {"a": "1"}}']
)
def test_an_unreadable_annotation_refuses_the_write(written):
    with pytest.raises(karplint.ConversionError):
        karplint.reapply(pool(annotations={KUBELET: written}), "0.37.8")


@pytest.mark.parametrize(("to", "version"), [("v1", "0.37.0"), ("v1", "1.1.0"), ("v2", "1.0.14")])
def test_what_cannot_be_converted(to, version):
    with pytest.raises(karplint.ConversionError):
        karplint.convert(pool(version="v1beta1"), to, version)


def test_admit_names_the_field_and_trusts_no_placeholder():
    result = karplint.admit(pool(weight="${WEIGHT}", colour="red"), "v1.14")
    assert ([error.field for error in result.errors], result.unknown_fields) == (["spec.weight"], ["spec.colour"])


def test_the_api_server_lets_a_list_pass_for_a_time():
    taints = [{"key": "a", "effect": "NoSchedule", "timeAdded": []}]
    assert karplint.admit(pool(claim={"taints": taints}), "1.14.1").accepted


def test_the_hash_cannot_see_amounts_before_0_36():
    before, after = (
        pool(version="v1beta1", claim={"kubelet": {"kubeReserved": {"memory": size}}}) for size in ("1Gi", "2Gi")
    )
    assert [karplint.hash_changes(before, after, version) for version in ("0.35.12", "0.36.0")] == [False, True]


@pytest.mark.parametrize(
    ("written", "release"),
    [
        *[("v0.33.2", "0.33.2"), ("1.0.x", "1.0.14"), ("~0.36.1", "0.36.9"), ("^0.37", "0.37.8"), ("^1.2", "1.14.1")],
        *[("*", "1.14.1"), (">=1.0.0 <1.2", "1.1.10"), ("0.35 || 0.36.*", "0.36.9"), ("1.0 - 1.3.2", "1.3.2")],
        *[("main", "None"), ("2.x", "None")],
    ],
)
def test_a_range_means_its_newest_known_release(written, release):
    assert str(constraints.resolve(written)) == release


@pytest.mark.parametrize(
    ("written", "spelling"),
    [
        *[("0 0 * * 7", "0 0 * * 0"), ("0 0 * * 1-7", "0 0 * * 0-6"), ("0 0 * * 5-7", "0 0 * * 5-6,0")],
        *[("0 0 * * sat-sun", "0 0 * * sat,sun"), ("0 22-6 * * fri-mon", "0 22-23,0-6 * * fri-sat,sun-mon")],
        *[("0 0 * * Monday", "0 0 * * Mon"), ("CRON_TZ=UTC 0 9 * * *", "0 9 * * *")],
        *[("CRON_TZ=Europe/Paris 0 9 * * *", None), ("0 0 L * *", None), ("0 0 9 * * *", None)],
    ],
)
def test_valid_spellings(written, spelling):
    assert cron.valid_spelling(written) == spelling
