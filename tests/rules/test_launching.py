"""Rules on what a pool can launch."""

import json

import pytest
from support import controller, findings, judge, node_class, pool, requirement, run, verdict, write

TYPE, ARCH = "node.kubernetes.io/instance-type", "kubernetes.io/arch"
FAMILY, CATEGORY, GENERATION, SIZE, CPU = (
    f"karpenter.k8s.aws/instance-{name}" for name in ("family", "category", "generation", "size", "cpu")
)
UNSATISFIABLE, DEAD, TOO_LOW = "nodepool/unsatisfiable", "nodepool/dead-value", "nodepool/limit-too-low"


def requiring(*requirements, **spec):
    return pool(claim={"requirements": [requirement(*terms) for terms in requirements]}, **spec)


def test_names_the_fewest_requirements_that_clash():
    clashing = requiring(
        (SIZE, "NotIn", "nano"),
        (ARCH, "In", "arm64"),
        (CPU, "Gt", "2"),
        (FAMILY, "In", "m6i", "c6i"),
        (CPU, "Lt", "65"),
    )
    [finding] = judge([clashing, node_class()])
    assert (finding["rule"], finding["severity"]) == (UNSATISFIABLE, "error")
    assert finding["message"].endswith("has arch In [arm64] together with instance-family In [m6i, c6i]")
    assert finding["path"] == "spec.template.spec.requirements[3]"


@pytest.mark.parametrize(
    ("requirements", "spec", "said"),
    [
        ([("kubernetes.io/os", "In", "windows")], {}, "that EC2NodeClass default can boot has os In [windows]"),
        ([(FAMILY, "In", "a1")], {}, "that EC2NodeClass default can boot"),
        ([("karpenter.sh/capacity-type", "In", "reserved")], {}, "can boot has capacity-type In [reserved]"),
        ([(SIZE, "In", "nano")], {"kubelet": {"kubeReserved": {"memory": "1Gi"}}}, "no memory is left for pods"),
        ([], {"kubelet": {"maxPods": 0}}, "its nodes can hold no pods"),
    ],
)
def test_the_class_can_leave_no_type(requirements, spec, said):
    [finding] = judge([requiring(*requirements), node_class(**spec)], "1.13.0")
    assert (finding["rule"], said in finding["message"]) == (UNSATISFIABLE, True)
    assert verdict([requiring(*requirements)], "1.13.0") == []


def test_min_values_counts_the_types_that_are_left():
    asking = requirement(FAMILY, "Exists", minValues=6)
    narrow = pool(claim={"requirements": [asking, requirement(CATEGORY, "In", "t")]})
    assert "asks for 6 values" in judge([narrow, node_class()])[0]["message"]
    assert verdict([narrow, node_class(), controller("1.13.0", MIN_VALUES_POLICY="BestEffort")]) == []


@pytest.mark.parametrize(
    "requirements",
    [
        [(FAMILY, "In", "r9g")],
        [(FAMILY, "In", "p3"), (CPU, "In", "8")],
        [(FAMILY, "In", "m10i", "m5"), (ARCH, "In", "amd64"), (SIZE, "In", "large", "128xlarge")],
        [(TYPE, "In", "m9g.192xlarge", "mac2-m2pro.metal", "u-9tb1.112xlarge")],
        [(CATEGORY, "In", "r"), (GENERATION, "Gt", "8")],
        [("karpenter.k8s.aws/instance-gpu-name", "In", "r100")],
        [(FAMILY, "NotIn", "cc2", "hs1", "m3a")],
        [(FAMILY, "In", "${FAMILY}"), (ARCH, "In", "arm64")],
        [("topology.kubernetes.io/zone", "In", "eu-west-3a")],
    ],
)
def test_what_the_catalogue_lacks_is_not_wrong(requirements):
    assert verdict([requiring(*requirements, limits={"cpu": "2"}), node_class()]) == []


def test_a_generation_that_may_yet_come_is_a_warning():
    assert verdict([requiring((CATEGORY, "In", "t"), (GENERATION, "Gt", "4"))]) == [(UNSATISFIABLE, "warning")]


@pytest.mark.parametrize(
    ("key", "operator", "value", "meant"),
    [
        (TYPE, "In", "m5.xlrge", "m5.xlarge"),
        (TYPE, "In", "M5.large", "m5.large"),
        (TYPE, "In", "m5-large", "m5.large"),
        (TYPE, "In", "t3.4xlarge", "t3.xlarge"),
        (TYPE, "NotIn", "t2", None),
        (FAMILY, "In", "g4nd", None),
        (FAMILY, "In", "m5.large", "m5"),
        (FAMILY, "In", "m6ii", "m6i"),
        (SIZE, "In", "2xlage", "2xlarge"),
    ],
)
def test_an_evident_typo(key, operator, value, meant):
    sound = {TYPE: "m5.large", FAMILY: "m5", SIZE: "large"}[key]
    [finding] = judge([requiring((key, operator, sound, value))])
    assert (finding["rule"], finding["path"]) == (DEAD, "spec.template.spec.requirements[0].values[1]")
    assert meant is None or finding["help"] == f"did you mean {meant}?"


def test_values_with_one_cause_are_one_finding():
    listing = requiring((FAMILY, "In", "m6g", "m6i", "c6g", "r9g"), (ARCH, "In", "amd64"), (CATEGORY, "In", "c", "m"))
    assert [finding["message"].removeprefix("NodePool general ") for finding in judge([listing])] == [
        "lists m6g and c6g, which it never launches: it also requires arch In [amd64]",
        "lists r9g, which it never launches: it also requires instance-category In [c, m]",
    ]


@pytest.mark.parametrize(
    ("family", "limits", "is_too_low"),
    [
        ("m5", {"memory": 1000}, True),
        ("m5", {"cpu": "1"}, True),
        ("m5", {"cpu": "2"}, False),
        ("m5", {"cpu": "0", "memory": 1000}, False),
        ("g5", {"nvidia.com/gpu": "0"}, False),
        ("p4d", {"nvidia.com/gpu": "4"}, True),
        ("r9g", {"memory": "1000m"}, True),
        ("m5", {"memory": "${MEMORY}"}, False),
    ],
)
def test_limits_that_no_type_fits_under(family, limits, is_too_low):
    found = verdict([requiring((FAMILY, "In", family), limits=limits), node_class()])
    assert found == [(TOO_LOW, "error")] * is_too_low


def test_a_missing_unit_is_an_unsafe_fix(repo):
    write({"nodes.yaml": [pool(limits={"memory": 1000}), node_class()]})
    run("check", "--fix")
    assert [finding["rule"] for finding in findings()] == [TOO_LOW]
    run("check", "--fix", "--unsafe-fixes")
    assert "memory: 1000Gi" in (repo / "nodes.yaml").read_text()


def described(name, cpus=2, memory=8192):
    return {
        "InstanceType": name,
        "Hypervisor": "nitro",
        "ProcessorInfo": {"SupportedArchitectures": ["arm64"], "SustainedClockSpeedInGhz": 2.6, "Manufacturer": "AWS"},
        "VCpuInfo": {"DefaultVCpus": cpus},
        "MemoryInfo": {"SizeInMiB": memory},
        "NetworkInfo": {
            "DefaultNetworkCardIndex": 0,
            "NetworkCards": [{"NetworkCardIndex": 0, "MaximumNetworkInterfaces": 3}],
            "Ipv4AddressesPerInterface": 10,
        },
    }


def test_the_users_own_region(repo):
    saved = json.dumps({"InstanceTypes": [described("m7g.large"), described("r9g.large", memory=16384)]}, indent=2)
    nodes = [requiring((FAMILY, "In", "m7g", "r9g", "c7g")), node_class()]
    write({".karplint.yaml": "instance-types: aws/types.json\n", "aws/types.json": saved, "nodes.yaml": nodes})
    [finding] = findings()
    assert finding["message"].endswith("lists c7g, which it never launches: that is not in aws/types.json")
    [own] = json.loads(run("fit", "--pool=general", "--format=json").stdout)["clusters"][0]["pools"]
    write({".karplint.yaml": ""})
    [shipped] = json.loads(run("fit", "--pool=general", "--format=json").stdout)["clusters"][0]["pools"]
    assert [found["name"] for found in own["types"]] == ["m7g.large", "r9g.large"]
    assert own["types"][0] in shipped["types"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, ".karplint.yaml:1: there is no file types.json"),
        ("", "the file is empty"),
        ('{"InstanceTypes": [', "types.json:"),
        ('{"InstanceTypes": []}', "it lists no InstanceTypes"),
        ('{"InstanceTypes": [\n{"InstanceType": "m5.large"}]}', "m5.large has no number at VCpuInfo.DefaultVCpus"),
    ],
)
def test_a_bad_file_of_instance_types(repo, text, said):
    write({".karplint.yaml": "instance-types: types.json\n", "nodes.yaml": pool()})
    write({} if text is None else {"types.json": text})
    result = run("check")
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr
