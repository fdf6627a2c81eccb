import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KUBELET, controller, documents, needs, node_class, pool, run, write

import karplint
from karplint.kube.yaml.writer import flow, stream


def old_pool(name="general", kubelet=None, **more):
    return pool(name, "v1beta1", claim={"kubelet": kubelet}, **more)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_kubelet_moves_across_files_with_its_comments(repo):
    text = stream([old_pool(kubelet={"maxPods": "HERE"})]).replace(
        "maxPods: HERE", "# the subnets are small\n        maxPods: 58 # tested"
    )
    write({"pool.yaml": text, "classes/a.yaml": node_class(version="v1beta1")})
    before = contents()
    assert "+    maxPods: 58 # tested" in run("migrate", "pool.yaml").stdout
    assert contents() == before

    result = run("migrate", "pool.yaml", "--write")
    assert result.exit_code == 0
    assert "Plan: 1 pool is unchanged." in result.stdout
    assert f"kubectl annotate nodepool/general {KUBELET}-" in result.stdout
    assert "  kubelet:\n    # the subnets are small\n    maxPods: 58 # tested\n" in Path("classes/a.yaml").read_text()
    assert documents("pool.yaml") == [pool(disruption={"consolidateAfter": "0s"})]
    assert documents("classes/a.yaml") == [
        node_class(
            amiSelectorTerms=[{"alias": "al2@latest"}],
            kubelet={"maxPods": 58},
            metadataOptions={"httpPutResponseHopLimit": 2},
        )
    ]


def test_a_class_is_split_and_the_plan_says_who_pays(repo):
    write({"a.yaml": [old_pool("a", {"maxPods": 1}), old_pool("b"), node_class(version="v1beta1")]})
    output = run("migrate", "--write").stdout
    assert "NodePool a: replaces all nodes" in output
    assert ", 1 pool is unchanged.\n" in output
    assert [(each["metadata"]["name"], each["spec"].get("kubelet")) for each in documents("a.yaml")[2:]] == [
        ("default", None),
        ("default-a", {"maxPods": 1}),
    ]


def test_ubuntu_with_terms_keeps_its_root_disk(repo):
    write(
        {"a.yaml": [old_pool(), node_class(version="v1beta1", amiFamily="Ubuntu", amiSelectorTerms=[{"id": "ami-1"}])]}
    )
    assert "Plan: 1 pool is unchanged." in run("migrate", "--write").stdout
    spec = documents("a.yaml")[1]["spec"]
    assert (spec["amiFamily"], spec["blockDeviceMappings"][0]["deviceName"]) == ("AL2", "/dev/sda1")


def test_an_annotation_that_only_the_cluster_has(repo):
    write({"a.yaml": [pool(), node_class()], "../live.yaml": pool(annotations={KUBELET: '{"maxPods":5}'})})
    output = run("migrate", "--write", "--live", "../live.yaml", "--karpenter-version=1.0.14").stdout
    assert documents("a.yaml")[1]["spec"]["kubelet"] == {"maxPods": 5}
    assert f"kubectl annotate nodepool/general {KUBELET}-" in output
    assert "NodePool general: changed without replacing nodes" in output


CHART = {"Chart.yaml": "apiVersion: v2\nname: a\nversion: 0.1.0\n"}
PATCH = {
    "apiVersion": "karpenter.sh/v1beta1",
    "kind": "NodePool",
    "metadata": {"name": "general"},
    "spec": {"weight": 1},
}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.yaml": old_pool(kubelet={"maxPods": 1})}, "was not found"),
        (
            {"a.yaml": [controller("0.37.8"), old_pool(kubelet={"maxPods": 1}), node_class(version="v1beta1")]},
            "upgrade to 1.0.14 first",
        ),
        (
            {"a.yaml": [old_pool(), node_class(version="v1beta1", tags={"eks:eks-cluster-name": "a"})]},
            "as v1 it would be refused",
        ),
        ({"a.yaml": [pool(annotations={KUBELET: "{"}), node_class()]}, "cannot be read"),
        ({"a.yaml": stream([old_pool()]) + "{{- end }}\n"}, "template"),
        pytest.param({**CHART, "templates/a.yaml": old_pool()}, "template", marks=needs("helm")),
        pytest.param(
            {
                "kustomization.yaml": "resources: [a.yaml]\npatches: [{path: b.yaml}]",
                "a.yaml": old_pool(),
                "b.yaml": PATCH,
            },
            "overlay",
            marks=needs("kustomize"),
        ),
    ],
)
def test_what_is_not_safe_is_refused_with_the_reason(repo, files, reason):
    write(files)
    before = contents()
    result = run("migrate", "--write")
    assert (result.exit_code, contents()) == (1, before)
    assert reason in result.stdout.partition("Needs a person")[2]


SETTINGS = st.sampled_from(
    [
        None,
        {},
        {"maxPods": 58},
        {"maxPods": 58, "kubeReserved": {"cpu": "1"}},
        {"clusterDNS": ["10.0.0.10"], "cpuCFSQuota": False},
    ]
)
DISRUPTIONS = st.sampled_from(
    [
        {},
        {"expireAfter": "Never"},
        {"consolidationPolicy": "WhenUnderutilized", "expireAfter": "1h"},
        {"consolidationPolicy": "WhenEmpty", "consolidateAfter": "5m"},
    ]
)
STYLES = st.sampled_from(
    [
        lambda obj: stream([obj]),
        lambda obj: stream([obj]).replace("\n", "\r\n"),
        lambda obj: stream([obj]).rstrip(),
        flow,
        json.dumps,
    ]
)


@given(
    st.lists(st.tuples(SETTINGS, DISRUPTIONS, st.booleans(), STYLES), min_size=1, max_size=4), SETTINGS, st.booleans()
)
def test_each_pool_keeps_its_settings_and_a_second_run_changes_nothing(pools, in_class, class_is_old):
    in_class = None if class_is_old else in_class
    files = {"class.yaml": node_class(version="v1beta1" if class_is_old else "v1", kubelet=in_class)}
    for index, (settings, disruption, is_old, style) in enumerate(pools):
        annotations = None if settings is None else {KUBELET: json.dumps(settings)}
        files[f"{index}.yaml"] = style(
            old_pool(f"p{index}", settings, disruption=disruption)
            if is_old
            else pool(f"p{index}", annotations=annotations)
        )
    with tempfile.TemporaryDirectory() as scratch:
        write(files, scratch)
        result = run("migrate", scratch, "--write")
        assert result.exit_code == 0, result.output
        once = contents(scratch)
        classes = {each["metadata"]["name"]: each for each in documents(Path(scratch, "class.yaml"))}
        for index, (settings, *_) in enumerate(pools):
            [obj] = documents(Path(scratch, f"{index}.yaml"))
            own_class = classes[obj["spec"]["template"]["spec"]["nodeClassRef"]["name"]]
            assert own_class["spec"].get("kubelet", {}) == ((in_class or {}) if settings is None else settings)
        assert karplint.check([scratch], "1.14.1") == [] or {
            each.severity for each in karplint.check([scratch], "1.14.1")
        } == {"info"}
        assert "compatibility" not in str(once.values())
        assert (run("migrate", scratch, "--write").stdout, contents(scratch)) == ("Nothing to migrate.\n", once)


def test_piped_objects_are_printed_migrated(repo):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": "hunter2"}}
    listed = {"apiVersion": "v1", "kind": "List", "items": [old_pool("listed", {"maxPods": 58}), secret]}
    text = stream([old_pool(kubelet={"maxPods": 58}), secret, node_class(version="v1beta1"), listed])
    result = run("migrate", "-", input=text.replace("role: nodes", "role: nodes # ours"))
    write({"out.yaml": result.stdout})
    printed = documents("out.yaml")
    assert [(obj["apiVersion"][-3:], obj["metadata"]["name"]) for obj in printed] == [
        ("/v1", "general"),
        ("/v1", "default"),
        ("/v1", "listed"),
    ]
    assert (result.exit_code, printed[1]["spec"]["kubelet"]) == (0, {"maxPods": 58})
    assert ("# ours" in result.stdout, "hunter2" in result.output, "Plan:" in result.stderr) == (True, False, True)
    assert run("check", "out.yaml").exit_code == 0
    assert run("migrate", "-", "--write", input=text).exit_code == 2


@needs("helm")
def test_a_template_gets_the_diff_of_what_it_renders(repo):
    template = stream([old_pool(kubelet={"maxPods": "HERE"}), node_class(version="v1beta1")])
    write({"chart/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0\n", "chart/values.yaml": "pods: 58\n"})
    write({"chart/templates/a.yaml": template.replace("HERE", "{{ .Values.pods }}")})
    before = contents()
    result = run("migrate", "--write")
    assert (result.exit_code, contents()) == (1, before)
    diff = result.stdout.partition("To carry over by hand")[2]
    assert ("-        maxPods: 58" in diff, "+    maxPods: 58" in diff, "kubectl annotate" in diff) == (True,) * 3


def test_its_own_hop_limit_raises_no_alarm(repo):
    write({"a.yaml": [old_pool(), node_class(version="v1beta1")]})
    printed = run("migrate", "--karpenter-version=1.0.14").stdout
    assert printed.endswith("Plan: 1 pool is unchanged.\n")
    assert "with --live, the running value is kept" in printed


def test_a_misspelt_kind_is_not_passed_over(repo):
    result = run("migrate", "-", input=stream([old_pool() | {"kind": "Nodepool"}]))
    assert (result.exit_code, result.stdout, "no such kind" in result.stderr) == (1, "", True)
