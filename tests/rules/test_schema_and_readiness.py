import pytest
from support import budgets, controller, findings, fired, judge, node_class, pool, report, requirement, verdict, write

from karplint.kube.yaml.writer import stream

AWS = "karpenter.k8s.aws/instance-"
TYPE = "node.kubernetes.io/instance-type"


def requiring(*requirements, **more):
    return pool(claim={"requirements": list(requirements)}, **more)


def freeze(schedule, duration, **more):
    return {"nodes": "0", "schedule": schedule, "duration": duration, **more}


@pytest.mark.parametrize("written", ["yes", "012345678901", "1.10"])
def test_an_unquoted_scalar_is_told_to_quote_what_was_written(written):
    text = stream([node_class(tags={"key": "HERE"})]).replace("HERE", written)
    [finding] = findings("-", input=text)
    assert (finding["severity"], finding["help"]) == ("error", f'quote it: "{written}"')
    assert text.splitlines()[finding["line"] - 1][finding["column"] - 1 :] == written


@pytest.mark.parametrize(
    ("obj", "version", "help"),
    [
        (pool(limit={"cpu": 1}), "1.14.1", "did you mean limits?"),
        (
            pool(disruption={"consolidateAfter": "1m", "expireAfter": "1h"}),
            "1.14.1",
            "moved to spec.template.spec.expireAfter",
        ),
        (pool(replicas=1), "1.7.0", "added in 1.8"),
        (pool(taints=[]), "1.14.1", "belongs in spec.template.spec"),
        (pool(claim={"requirements": None, "requirments": []}), "1.14.1", "did you mean requirements?"),
        (pool(disruption={"consolidateAfter": "1m", "consolidationPolicy": "Balanced"}), "1.13.1", "added in 1.14"),
        (requiring(requirement(AWS + "famly", "Exists")), "1.14.1", f"did you mean {AWS}family?"),
        (pool() | {"apiVersion": "karpenter.io/v1"}, None, "its API group is karpenter.sh"),
        (pool(), "0.37.0", "upgrade to Karpenter 0.37.1"),
        (
            {"apiVersion": "karpenter.sh/v1alpha5", "kind": "Provisioner", "metadata": {"name": "a"}},
            "0.33.0",
            "NodePool",
        ),
    ],
)
def test_each_refusal_is_one_error_with_its_cure(obj, version, help):
    [finding] = judge([obj], version)
    assert finding["severity"] == "error"
    assert help in finding["help"]


def test_an_assumed_release_only_warns_of_what_another_accepts():
    obj = pool(version="v1beta1", weight=0, claim={"resources": {"requests": {"cpu": "1"}}})
    assert sorted(severity for _, severity in verdict([obj])) == ["error", "warning"]


def test_a_newer_release_only_warns_of_what_looks_misspelt():
    assert verdict([pool(novelty=1), requiring(requirement(AWS + "novelty", "Exists"), name="new")], "1.99.0") == []
    assert verdict([pool(wieght=1)], "1.99.0") == [("schema/unknown-field", "warning")]


def test_placeholders_are_unknown():
    objects = [
        requiring(
            requirement("${KEY}", "In", "<<ZONE>>"),
            requirement(AWS + "cpu", "Gt", "${CPUS}"),
            name="${NAME}",
            node_class="${CLASS}",
            weight="${W}",
        ),
        pool(disruption=budgets({"nodes": "${NODES}", "schedule": "${CRON}", "duration": "${FOR}"})),
        node_class(
            amiSelectorTerms=[{"alias": "${ALIAS}"}],
            subnetSelectorTerms=[{"id": "${SUBNET}"}],
            kubelet={"maxPods": "${PODS}"},
        ),
    ]
    assert verdict(objects, "1.14.1") == []


def test_a_placeholder_elsewhere_excuses_nothing():
    assert verdict([node_class(role="${ROLE}", instanceProfile="p")], "1.14.1") == [("schema/invalid", "error")]


def foreign(group, kind, **claim):
    return pool(claim={"nodeClassRef": {"group": group, "kind": kind}, **claim})


def test_other_providers_get_only_what_holds_for_them():
    azure = foreign(
        "karpenter.azure.com",
        "AKSNodeClass",
        requirements=[requirement("kubernetes.azure.com/mode", "In", "user")],
        terminationGracePeriod="1h",
    )
    assert verdict([azure, node_class("other", "v1beta1")], "0.32.0") == []
    assert (
        verdict(
            [
                foreign(
                    "example.com",
                    "OtherNodeClass",
                    requirements=[requirement("karpenter.sh/capacity-type", "In", "own")],
                )
            ]
        )
        == []
    )
    assert verdict([foreign("eks.amazonaws.com", "NodeClass", expireAfter="480h")]) == []
    assert verdict([foreign("eks.amazonaws.com", "NodeClass", expireAfter="481h")]) == [("schema/invalid", "error")]


@pytest.mark.parametrize(("group", "kind"), [("karpenter.sh", "EC2NodeClass"), ("karpenter.k8s.aws", "Ec2NodeClass")])
def test_a_class_kind_that_no_provider_owns(group, kind):
    assert verdict([foreign(group, kind)], "1.14.1") == [("nodepool/missing-nodeclass", "error")]


def test_a_class_in_a_broken_file_is_not_called_missing(repo):
    write({"a.yaml": [pool(node_class="gpu"), node_class()], "gpu.yaml": "metadata: {name: gpu\n"})
    assert [(each["rule"], each["severity"]) for each in report()["findings"]] == [("input/syntax", "error")]


@pytest.mark.parametrize(
    "obj",
    [
        pool(claim={field: [{"key": "a", "effect": "NoSchedule"}] for field in ("taints", "startupTaints")}),
        requiring(requirement("team", "In", "a b")),
        pool(labels={"a b": "c"}),
        requiring(requirement("karpenter.sh/capacity-type", "In", "spot", "ondemand", minValues=2)),
        pool(claim={"expireAfter": "1h30"}),
    ],
)
def test_not_ready(obj):
    assert verdict([obj], "1.3.0" if "1h30" in str(obj) else "1.14.1") == [("nodepool/not-ready", "error")]


@pytest.mark.parametrize(
    ("obj", "is_satisfiable"),
    [
        (requiring(requirement("team", "In", "a"), labels={"team": "b"}), False),
        (
            requiring(
                requirement("beta.kubernetes.io/arch", "In", "arm64"), requirement("kubernetes.io/arch", "In", "amd64")
            ),
            False,
        ),
        (requiring(requirement("a", "Exists"), requirement("a", "DoesNotExist")), False),
        (requiring(requirement("a", "NotIn", "x"), requirement("a", "DoesNotExist")), True),
        (requiring(requirement("a", "Gt", "4"), requirement("a", "Lt", "5")), False),
        (requiring(requirement("a", "Gte", "4"), requirement("a", "Lte", "4")), True),
        (requiring(requirement(TYPE, "In", "m5.large"), requirement(AWS + "category", "In", "c")), False),
        (
            requiring(
                requirement(TYPE, "In", "m5.large", "c6i.large"),
                requirement(AWS + "category", "In", "c"),
                requirement(AWS + "generation", "Lt", "6"),
            ),
            False,
        ),
        (
            requiring(
                requirement(TYPE, "In", "m7i-flex.large", "c5.large"), requirement(AWS + "generation", "Gt", "6")
            ),
            True,
        ),
        (
            requiring(requirement(AWS + "family", "In", "u-6tb1", "inf2"), requirement(AWS + "category", "In", "inf")),
            True,
        ),
        (
            requiring(
                requirement(TYPE, "In", "m5.large", "m5.xlarge"), requirement(AWS + "family", "Exists", minValues=2)
            ),
            False,
        ),
        (requiring(requirement(TYPE, "In", "t3.small")), True),
        (requiring(requirement(AWS + "family", "In", "m5"), requirement(TYPE, "Exists", minValues=5)), True),
        (requiring(requirement("a", "In", "x", "y", minValues=2), requirement("a", "NotIn", "x")), False),
    ],
)
def test_unsatisfiable(obj, is_satisfiable):
    found = [finding for finding in verdict([obj], "1.14.1") if finding[0] != "nodepool/dead-value"]
    assert found == [("nodepool/unsatisfiable", "error")] * (not is_satisfiable)


def test_an_unknown_capacity_type_before_karpenter_validates_it():
    assert verdict([requiring(requirement("karpenter.sh/capacity-type", "In", "ondemand"))], "1.4.0") == [
        ("nodepool/unsatisfiable", "error")
    ]


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([{"nodes": "0"}], []),
        ([{"nodes": "0"}, freeze("@daily", "24h")], []),
        ([{"nodes": "5"}, freeze("@daily", "23h59m")], []),
        ([{"nodes": "5"}, freeze("0 0 * * mon", "120h"), freeze("0 0 * * sat", "48h")], ["never-lifts"]),
        (
            [
                {"nodes": "5"},
                freeze("0 0 * * mon", "120h", reasons=["Empty"]),
                freeze("0 0 * * sat", "48h", reasons=["Drifted"]),
            ],
            [],
        ),
        ([{"nodes": "5"}, freeze("@monthly", "744h")], ["never-lifts"]),
        ([{"nodes": "5"}, freeze("@monthly", "720h")], []),
        ([{"nodes": "5"}, freeze("0 0 31 2 *", "1h")], ["never-lifts"]),
        ([freeze("0 9 * * mon-fri", "8h")], ["unlimited-outside-window"]),
        ([freeze("0 9 * * *", "8h"), freeze("0 17 * * *", "16h") | {"nodes": "1"}], []),
    ],
)
def test_budgets(listed, expected):
    assert [rule for rule, _ in verdict([pool(disruption=budgets(*listed))], "1.14.1")] == [
        f"budget/{name}" for name in expected
    ]


SCRIPT, TOML = "#!/bin/bash\necho ${HOME}\n", "[settings.kubernetes]\nkube-api-qps = 5\n"
NODE_CONFIG = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
MIME = 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n--B\n\n#!/bin/sh\n--B--\n'


@pytest.mark.parametrize(
    ("alias", "fitting", "unfit"),
    [
        ("al2023@v1", [SCRIPT, NODE_CONFIG, MIME], [TOML, MIME.replace('"B"', '"C"')]),
        ("al2@v1", [SCRIPT, MIME], [TOML, NODE_CONFIG]),
        ("bottlerocket@v1", [TOML, "max-pods = ${PODS}"], [SCRIPT, MIME, NODE_CONFIG]),
        ("windows2022@latest", ["New-Item -Path a"], [SCRIPT, TOML]),
    ],
)
def test_user_data(alias, fitting, unfit):
    for text in fitting + unfit:
        obj = node_class(amiSelectorTerms=[{"alias": alias}], userData=text)
        assert verdict([obj], "1.14.1") == [("nodeclass/user-data", "error")] * (text in unfit), text
        obj["spec"]["amiFamily"] = "Custom"
        assert verdict([obj], "1.14.1") == []


def test_kubernetes_version(repo):
    write({"a.yaml": [controller("1.4.0"), node_class(amiSelectorTerms=[{"alias": "al2@v1"}])]})
    assert fired() == fired("--kubernetes-version", "1.32") == []
    assert fired("--kubernetes-version", "v1.33.2") == ["upgrade/unsupported-kubernetes", "nodeclass/unsupported-ami"]


def affinity(*keys):
    terms = [{"matchExpressions": [{"key": f"karpenter.sh/{key}", "operator": "DoesNotExist"} for key in keys]}]
    return {
        "spec": {
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
            }
        }
    }


@pytest.mark.parametrize(
    ("template", "first_release"),
    [
        ({"metadata": {"annotations": {"karpenter.sh/do-not-evict": "true"}}}, "1.0.0"),
        (
            {"metadata": {"annotations": {"karpenter.sh/do-not-evict": "true", "karpenter.sh/do-not-disrupt": "true"}}},
            None,
        ),
        ({"spec": {"nodeSelector": {"karpenter.sh/provisioner-name": "a"}}}, "0.33.0"),
        (affinity("provisioner-name"), "0.33.0"),
        (affinity("provisioner-name", "nodepool"), None),
        ({"spec": {"containers": [{"args": ["karpenter.sh/do-not-evict"]}]}}, None),
    ],
)
def test_removed_keys_in_any_workload_kind(template, first_release):
    obj = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Rollout",
        "metadata": {"name": "a"},
        "spec": {"template": template},
    }
    firing = [version for version in ("0.32.10", "0.33.0", "1.0.0") if verdict([obj], version)]
    assert next(iter(firing), None) == first_release


def test_a_collection_of_examples_is_not_a_cluster(repo):
    """Equal pool names show that the folders are alternatives, so a class that none of them has is kept elsewhere."""
    auto_mode = foreign("eks.amazonaws.com", "NodeClass")
    write({"a/aws.yaml": pool(), "a/auto-mode.yaml": auto_mode, "b/other.yaml": node_class("gpu")})
    assert fired() == []
