"""No edit loses a value, or touches a file that it should leave alone."""

import os
from pathlib import Path

import pytest
from support import KUBELET, commit, documents, git, needs, node_class, pool, run, write

OLD_CLASS = node_class(version="v1beta1")
FIXABLE, FIXED = node_class(tags={"team": 1}), node_class(tags={"team": "1"})


def old_pool(name="general", kubelet=None, **more):
    return pool(name, "v1beta1", claim={"kubelet": kubelet}, **more)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*.yaml")}


def refusal(*args):
    before = contents()
    result = run("migrate", "--write", *args)
    assert (result.exit_code, contents()) == (1, before), result.output
    return result.stdout.partition("Needs a person")[2]


@pytest.mark.parametrize(
    "settings",
    [
        {"maxPods": "${MAX_PODS}"},
        {"maxPods": "${MAX_PODS}", "podsPerCore": 2},
        {"kubeReserved": {"cpu": "${CPU}"}, "clusterDNS": "${DNS}"},
    ],
)
def test_placeholders_move_with_the_other_settings(repo, settings):
    write({"a.yaml": [old_pool(kubelet=settings), OLD_CLASS]})
    assert run("migrate", "--write").exit_code == 0
    assert documents("a.yaml")[1]["spec"]["kubelet"] == settings


def test_pools_with_different_placeholders_get_a_class_each(repo):
    write({"a.yaml": [old_pool("a", {"maxPods": "${A}"}), old_pool("b", {"maxPods": "${B}"}), OLD_CLASS]})
    assert run("migrate", "--write").exit_code == 0
    assert [obj["spec"]["kubelet"]["maxPods"] for obj in documents("a.yaml")[2:]] == ["${A}", "${B}"]


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ([old_pool(kubelet={"maxPod": 5}), OLD_CLASS], "kubelet.maxPod is not a kubelet setting"),
        ([old_pool(kubelet="${KUBELET}"), OLD_CLASS], "cannot be read"),
        ([pool(annotations={KUBELET: '{"maxPod": 5}'}), node_class()], "would lose kubelet.maxPod"),
        ([old_pool(annotations={KUBELET: '{"maxPods": 5}'}), OLD_CLASS], "would lose kubelet.maxPods"),
        ([old_pool(), node_class(version="v1beta1", kubelet={"maxPods": 5})], "v1beta1 ignores its kubelet block"),
        (
            [pool("a", "v1beta1", claim={"expireAfter": "1h"}, disruption={"expireAfter": "2h"}), OLD_CLASS],
            "would lose spec.template.spec.expireAfter",
        ),
    ],
)
def test_what_cannot_move_whole_is_refused(repo, objects, words):
    write({"a.yaml": objects})
    assert words in refusal()


@pytest.mark.parametrize("given", ["mine", "mine/a.yaml"])
@pytest.mark.parametrize("other", ["theirs/b.yaml", "prod/b.yaml"])
def test_a_class_that_a_pool_outside_the_paths_uses(repo, given, other):
    write({"mine/a.yaml": [old_pool(kubelet={"maxPods": 5}), OLD_CLASS], other: old_pool("other")})
    commit()
    assert f"NodePool other ({other}:2)" in refusal(given)


@needs("kustomize")
@pytest.mark.parametrize(
    "patch",
    [
        {"patch": "apiVersion: karpenter.sh/v1beta1\nkind: NodePool\nmetadata: {name: general, labels: {a: b}}"},
        {
            "target": {"version": "v1beta1", "kind": "NodePool"},
            "patch": "- {op: add, path: /metadata/labels, value: {a: b}}",
        },
        {"target": {"kind": "NodePool"}, "patch": "- {op: add, path: /spec/weight, value: 5}"},
    ],
)
def test_a_base_whose_overlay_would_break(repo, patch):
    write({"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": [old_pool(), OLD_CLASS]})
    write({"prod/kustomization.yaml": {"resources": ["../base"], "patches": [patch]}})
    commit()
    assert "(base/a.yaml:" in refusal("base")


def test_the_fix_hook_leaves_untracked_files_alone(repo):
    write({"tracked.yaml": FIXABLE})
    commit()
    write({"scratch/a.yaml": FIXABLE})
    assert run("check", "--staged", "--fix").exit_code == 0
    assert "Git does not track" in run("check", "scratch/a.yaml", "--staged", "--fix").stderr
    assert (documents("tracked.yaml"), documents("scratch/a.yaml")) == ([FIXED], [FIXABLE])
    git("add", "scratch")
    run("check", "--staged", "--fix")
    assert documents("scratch/a.yaml") == [FIXED]


def test_an_edit_keeps_hard_links(repo, tmp_path):
    write({"a.yaml": FIXABLE})
    os.link("a.yaml", tmp_path / "link.yaml")
    run("check", "--fix")
    assert (documents(tmp_path / "link.yaml"), os.stat("a.yaml").st_nlink, os.listdir()) == ([FIXED], 2, ["a.yaml"])


def test_a_read_only_file_is_left_as_it_is(repo):
    write({"a/a.yaml": FIXABLE, "b/b.yaml": FIXABLE, "c/c.yaml": node_class("old", "v1beta1")})
    for name in ("a/a.yaml", "c/c.yaml"):
        os.chmod(name, 0o444)
    result = run("check", "--fix")
    assert (result.exit_code, "read-only" in result.stderr) == (1, True)
    assert (documents("a/a.yaml"), documents("b/b.yaml")) == ([FIXABLE], [FIXED])
    assert "read-only" in refusal("c")
