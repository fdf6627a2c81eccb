import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    KUBELET,
    application,
    budgets,
    documents,
    findings,
    fired,
    needs,
    node_class,
    pool,
    remote_chart,
    run,
    write,
)

from karplint.kube.yaml.writer import flow, stream

OWNERS = [{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1"}]


def scheduled(schedule, duration="8h", nodes="0"):
    return budgets({"nodes": "5"}, {"nodes": nodes, "schedule": schedule, "duration": duration})


def pod(**metadata):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", **metadata}, "spec": {}}


@pytest.mark.parametrize(
    ("version", "before", "after", "is_safe"),
    [
        (
            "1.0.14",
            [pool(version="v1beta1", limits={"cpu": 8}, claim={"taints": []})],
            [pool(version="v1beta1", limits={"cpu": "8"})],
            True,
        ),
        ("1.14.1", [pool(disruption=scheduled("0 0 * * 7", nodes=0))], [pool(disruption=scheduled("0 0 * * 0"))], True),
        (
            "1.14.1",
            [pod(annotations={"karpenter.sh/do-not-evict": "true"})],
            [pod(annotations={"karpenter.sh/do-not-disrupt": "true"})],
            True,
        ),
        (
            "1.1.0",
            [pool(annotations={KUBELET: '{"maxPods":5}'}), node_class(kubelet={"maxPods": 5})],
            [pool(), node_class(kubelet={"maxPods": 5})],
            True,
        ),
        (
            "1.14.1",
            [pool(claim={"nodeClassRef": {"group": None, "apiVersion": "karpenter.k8s.aws/v1"}})],
            [pool()],
            True,
        ),
        (
            "1.14.1",
            [pool(disruption={"consolidateAfter": "0s", "expireAfter": "1h"})],
            [pool(claim={"expireAfter": "1h"}, disruption={"consolidateAfter": "0s"})],
            False,
        ),
        ("1.14.1", [pool(limit={"cpu": 1})], [pool(limits={"cpu": 1})], False),
        ("1.14.1", [pod(ownerReferences=OWNERS)], [pod()], False),
        (
            None,
            [application("karpenter", remote_chart("v0.34.9"))],
            [application("karpenter", remote_chart("v0.34.11"))],
            False,
        ),
    ],
)
def test_fixes(repo, version, before, after, is_safe):
    write({"a.yaml": before})
    flags = ["--karpenter-version", version] if version else []
    run("check", "--fix", *flags)
    assert documents("a.yaml") == (after if is_safe else before)
    result = run("check", "--fix", "--unsafe-fixes", *flags)
    assert (documents("a.yaml"), result.exit_code, "unsafe fix" in result.stderr) == (after, 0, not is_safe)


def test_every_other_byte_and_the_mode_and_the_link_survive(repo):
    text = "\ufeff# caf\u00e9\n" + stream([node_class(tags={"id": "HERE"})]).replace("HERE", "012345678901   # account")
    content = text.replace("\n", "\r\n").encode()
    write({"real.yaml": content})
    (repo / "real.yaml").chmod(0o640)
    (repo / "a.yaml").symlink_to("real.yaml")
    run("check", "--fix", "a.yaml")
    assert (repo / "a.yaml").read_bytes() == content.replace(b"012345678901", b'"012345678901"')
    assert ((repo / "a.yaml").is_symlink(), (repo / "a.yaml").stat().st_mode & 0o777) == (True, 0o640)


def test_the_diff_applies_and_writes_nothing(repo):
    write({"a.yaml": stream([node_class(tags={"id": 1})]).rstrip()})
    result = run("check", "--diff")
    assert (result.exit_code, fired()) == (1, ["schema/invalid"])
    subprocess.run(["git", "apply"], input=result.stdout, text=True, check=True)
    assert fired() == []


def test_a_value_that_objects_share_is_left_with_the_reason(repo):
    items = [pool("a", "v1beta1", limits="FIRST"), pool("b", limits="SECOND")]
    text = (
        stream([{"apiVersion": "v1", "kind": "List", "items": items}])
        .replace("FIRST", "&l {cpu: 1000}")
        .replace("SECOND", "*l")
    )
    write({"a.yaml": text})
    result = run("check", "--fix", "--karpenter-version=1.0.14")
    assert (Path("a.yaml").read_text(), result.exit_code, "shared through a YAML anchor" in result.stderr) == (
        text,
        1,
        True,
    )


def test_a_fix_that_would_add_a_finding_is_withheld_and_the_others_are_not(repo):
    app = application("karpenter", remote_chart("0.36.2", values="webhook: {enabled: true}"), namespace="own")
    write({"a.yaml": [app, pod(ownerReferences=OWNERS)]})
    assert "would lead to conversion/webhook-unreachable" in run("check", "--fix", "--unsafe-fixes").stderr
    assert documents("a.yaml") == [app, pod()]


@needs("kustomize")
def test_a_fix_goes_to_the_base_of_an_overlay(repo):
    write(
        {
            "base/a.yaml": node_class(tags={"a": 1}),
            "base/kustomization.yaml": "resources: [a.yaml]",
            "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: p-",
        }
    )
    assert run("check", "--fix").exit_code == 0
    assert documents("base/a.yaml") == [node_class(tags={"a": "1"})]


POOLS = st.builds(
    pool,
    version=st.sampled_from(["v1", "v1beta1"]),
    limits=st.dictionaries(st.sampled_from(["cpu", "memory"]), st.sampled_from([8, 1000, "1024Gi", "1k", 0.5])),
    labels=st.sampled_from([None, {"a": True}, {"a": "b"}]),
    annotations=st.sampled_from([None, {KUBELET: '{"maxPods":5}'}, {KUBELET: "{}", "a": "b"}]),
    claim=st.sampled_from(
        [
            {},
            {"taints": []},
            {"taints": [{"key": "a", "effect": "NoSchedule", "vaule": "b"}]},
            {"terminationGracePeriod": "1h"},
        ]
    ),
    disruption=st.builds(
        scheduled,
        st.sampled_from(["0 0 * * 1-7", "@daily", "0 22-6 * * *"]),
        st.sampled_from(["8h", "24h"]),
        st.sampled_from([0, "1"]),
    ),
)


@given(
    POOLS,
    st.sampled_from([None, {"maxPods": 5}]),
    st.sampled_from(["0.37.8", "1.0.14", "1.14.1"]),
    st.booleans(),
    st.booleans(),
)
def test_no_fix_adds_a_finding_and_a_second_run_changes_nothing(obj, kubelet, version, unsafe, in_flow):
    objects = [obj, node_class(kubelet=kubelet)]
    with tempfile.TemporaryDirectory() as scratch:
        file, arguments = Path(scratch, "a.yaml"), [scratch, "--karpenter-version", version]
        file.write_text("".join(f"---\n{flow(each)}\n" for each in objects) if in_flow else stream(objects))
        before = {(each["rule"], each["kind"]) for each in findings(*arguments)}
        assert run("check", "--fix", *["--unsafe-fixes"] * unsafe, *arguments).exit_code != 2
        once = file.read_bytes()
        assert {(each["rule"], each["kind"]) for each in findings(*arguments)} <= before
        run("check", "--fix", *["--unsafe-fixes"] * unsafe, *arguments)
        assert file.read_bytes() == once
