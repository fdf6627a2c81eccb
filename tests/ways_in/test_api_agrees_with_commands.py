"""The API, the fixer and the command line all see the same thing."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    USER_ENV,
    application,
    commit,
    controller,
    documents,
    findings,
    fired,
    folder_source,
    needs,
    node_class,
    pool,
    run,
    write,
)

import karplint
from karplint.engine.pipeline import check
from karplint.kube.yaml import surgery
from karplint.kube.yaml.writer import stream
from karplint.loading.config.request import Request
from karplint.sources.session import Session

CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
TEMPLATE = stream([pool(weight="WEIGHT")]).replace("WEIGHT", "{{ .Values.weight }}")


def test_unrelated_files_do_not_hide_a_class(repo):
    install = controller("1.14.1", KARPENTER_SERVICE="karpenter")
    write({"karpenter/install.yaml": [install, node_class()], "karpenter/pools.yaml": pool(node_class="gpu")})
    write({"classes/gpu.yaml": node_class("gpu")} | {f"other/{index}.yaml": "a: 1\n" for index in range(200)})
    commit()
    assert fired("karpenter/pools.yaml") == []
    (repo / "classes/gpu.yaml").unlink()
    assert [finding["severity"] for finding in findings("karpenter/pools.yaml")] == ["error"]


def test_one_thread_does_not_stop_the_renderer_of_another(repo, tmp_path, monkeypatch):
    # This helm says when it has started, and then waits until the other thread's check has ended.
    script = f"#!/bin/sh\necho > {tmp_path}/started\nread line < {tmp_path}/go\ncat {tmp_path}/pool.yaml\n"
    write({"bin/helm": script, "pool.yaml": pool(weight=0)}, tmp_path)
    (tmp_path / "bin/helm").chmod(0o755)
    for name in ("started", "go"):
        os.mkfifo(tmp_path / name)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{USER_ENV['PATH']}")
    write(
        {"slow/Chart.yaml": CHART, "slow/templates/a.yaml": "", "quick/app.yaml": application("a", folder_source("x"))}
    )
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(karplint.check, "slow")
        (tmp_path / "started").read_text()
        karplint.check("quick")
        threading.Thread(target=(tmp_path / "go").write_text, args=["\n"], daemon=True).start()
        assert [finding.rule for finding in slow.result()] == ["schema/invalid"]


def test_the_api_tells_of_fixes(repo):
    write({"a.yaml": node_class(tags={"team": 1})})
    assert [finding.fix for finding in karplint.check(".")] == [finding["fix"] for finding in findings()] == ["safe"]


@needs("helm")
def test_helm_sees_an_edit_that_is_not_saved(repo):
    write({"Chart.yaml": CHART, "values.yaml": "weight: 1", "templates/a.yaml": TEMPLATE})
    with Session() as session:
        edited = session.with_edits({str(repo / "values.yaml"): "weight: 0"})
        counts = [len(check(Request(), one).findings) for one in (session, edited, session)]
    assert counts == [0, 1, 0]


def through_the_plugin(**given):
    keys = {str: "string", dict: "map"}
    parameters = [{"name": name, keys[type(value)]: value} for name, value in given.items()]
    return application("a", folder_source("nodes", plugin={"name": "karplint", "parameters": parameters}))


@needs("helm")
@pytest.mark.parametrize("given", [{"values": "weight: 0"}, {"set": {"weight": "0"}}])
def test_check_uses_the_plugins_helm_parameters(repo, given):
    write({"Chart.yaml": CHART, "values.yaml": "weight: 1", "templates/a.yaml": TEMPLATE}, "nodes")
    write({"app.yaml": through_the_plugin(**given)})
    [finding] = findings()
    assert (finding["rule"], finding["file"]) == ("schema/invalid", "app.yaml")
    assert finding["line"] >= (repo / "app.yaml").read_text().splitlines().index("      parameters:") + 3


def test_check_uses_the_plugins_directory_parameters(repo):
    write({f"nodes/deep/{name}.yaml": pool(name, weight=0) for name in ("a1", "a2", "b")})
    write({"app.yaml": through_the_plugin(recurse="true", include="deep/a*", exclude="*2.yaml")})
    assert [finding["name"] for finding in findings() if finding["chain"]] == ["a1"]


@pytest.mark.parametrize(
    ("api", "kind", "is_a_duplicate"),
    [
        ("postgresql.cnpg.io/v1", "Cluster", False),
        ("v1", "PersistentVolume", True),
        ("cert-manager.io/v1", "ClusterIssuer", True),
    ],
)
def test_only_a_kind_that_is_known_to_be_cluster_scoped_clashes_without_a_namespace(repo, api, kind, is_a_duplicate):
    for name in ("a", "b"):
        write(
            {
                f"{name}/obj.yaml": {
                    "apiVersion": api,
                    "kind": kind,
                    "metadata": {"name": "karpenter", "labels": {"a": name}},
                }
            }
        )
    write({"apps.yaml": [application(name, folder_source(name), namespace="") for name in ("a", "b")]})
    assert fired() == ["input/duplicate-object"] * is_a_duplicate


STYLES = {
    "yaml": lambda items: stream([{"apiVersion": "v1", "kind": "List", "items": items}]),
    "json": lambda items: json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=2),
    "array": json.dumps,
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("command", [["migrate", "--write"], ["check", "--fix"]])
def test_an_edit_in_a_list_reads_only_its_own_item(repo, monkeypatch, style, command):
    items = []
    for index in range(10):
        claim = {"kubelet": {"maxPods": index + 1}}
        items += [
            pool(f"p{index}", "v1beta1", f"c{index}", claim, limits={"cpu": 1000}),
            node_class(f"c{index}", "v1beta1"),
        ]
    write({"a.yaml": STYLES[style](items), "../apart/a.yaml": items})
    edited, real_apply = [], surgery.apply
    monkeypatch.setattr(surgery, "apply", lambda text, *rest: edited.append(text) or real_apply(text, *rest))
    for folder in (".", "../apart"):
        run(*command, folder, "--karpenter-version=1.0.14")
    [whole] = documents("a.yaml")
    assert (whole if style == "array" else whole["items"]) == documents("../apart/a.yaml") != items
    assert max(text.count('metadata"' if '"kind"' in text else "metadata:") for text in edited) == 1
