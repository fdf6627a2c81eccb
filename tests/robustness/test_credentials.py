"""A credential can stand under any name, and is neither printed nor stored."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from change.states import CHART, app
from support import commit, fired, needs, node_class, pool, run, workload, write

from karplint.kube.yaml.writer import stream

WORD = "hunter2"
SCRIPT = f"#!/bin/bash\nexport JOIN={WORD}\n"
CLASS = f"""\
apiVersion: karpenter.k8s.aws/v1beta1
kind: EC2NodeClass
metadata:
  name: default  # ask for {WORD}
  annotations:
    example.com/login: {WORD}
spec:
  amiFamily: AL2
  userData: |
    #!/bin/bash
    role: {WORD}
  tags:
    team: 1
  role: nodes
  subnetSelectorTerms: [{{id: subnet-1}}]
  securityGroupSelectorTerms: [{{id: sg-1}}]
"""


@pytest.mark.parametrize("command", [["check", "--diff"], ["migrate", "--karpenter-version=1.0.14"]])
def test_a_diff_shows_only_public_lines_and_still_applies(repo, command):
    text = CLASS.replace("team: 1", "team: a") if "migrate" in command else CLASS
    write({"a.yaml": text + stream([pool(version="v1beta1", claim={"kubelet": {"maxPods": 20}})])})
    commit()
    printed = run(*command).output
    assert (WORD in printed, "+++ b/a.yaml" in printed) == (False, True)
    subprocess.run(["git", "apply", "--unidiff-zero"], input=run(*command).stdout_bytes, check=True)
    applied = Path("a.yaml").read_text()
    subprocess.run(["git", "checkout", "-q", "a.yaml"], check=True)
    run(*(["check", "--fix"] if "check" in command else [*command, "--write"]))
    assert Path("a.yaml").read_text() == applied


def test_the_user_data_of_a_class_that_is_split_is_not_shown(repo):
    pools = [pool(f"p{n}", "v1beta1", claim={"kubelet": {"maxPods": n}}) for n in (20, 30)]
    write({"a.yaml": [*pools, node_class(version="v1beta1", userData=SCRIPT)]})
    printed = run("migrate", "--karpenter-version=1.0.14").output
    assert (WORD in printed, "added, and not shown" in printed) == (False, True)
    run("migrate", "--karpenter-version=1.0.14", "--write")
    assert Path("a.yaml").read_text().count(WORD) == 2


@needs("helm")
def test_the_preview_of_a_migrated_chart_shows_no_user_data(repo):
    objects = [pool(version="v1beta1"), node_class(version="v1beta1", userData=SCRIPT)]
    write(CHART | {"chart/templates/all.yaml": objects})
    printed = run("migrate", "--karpenter-version=1.0.14").output
    assert (WORD in printed, "+apiVersion: karpenter.k8s.aws/v1" in printed) == (False, True)


@needs("helm", "kustomize")
def test_the_cache_serves_a_render_and_shows_none_of_its_values(repo, cache_folder, renders):
    data = {"DB_PASSWORD_PROD": f"{WORD}a", "tokens": f"[{WORD}b]", "url": f"postgres://a:{WORD}c@db", "x": f"{WORD}d"}
    objects = [pool(), node_class(userData=SCRIPT), {"apiVersion": "v1", "kind": "ConfigMap", "data": data}]
    objects[2]["metadata"] = {"name": "settings"}
    application = app("chart", helm={"valuesObject": {"anything": f"{WORD}e"}})
    application["spec"]["source"]["repoURL"] = f"https://ci:{WORD}f@git.example.com/gitops.git"
    write(CHART | {"chart/templates/all.yaml": objects, "app.yaml": application})
    write({"overlay/kustomization.yaml": "resources: [a.yaml]\n", "overlay/a.yaml": objects})
    cold, count = run("render").stdout, len(renders)
    assert (run("render").stdout, f"{WORD}d" in cold) == (cold, True)
    assert [program for program, arguments in renders[count:] if "version" not in arguments] == []
    fired()
    assert [file.name for file in cache_folder.iterdir() if WORD.encode() in file.read_bytes()] == []


def test_a_cache_of_an_earlier_karplint_is_removed(repo, cache_folder):
    write({"a.yaml": [pool(), node_class()]})
    fired()
    [file] = cache_folder.iterdir()
    with closing(sqlite3.connect(file)) as earlier:
        earlier.executescript(f"PRAGMA user_version = 0; INSERT INTO entries VALUES ('a', '{WORD}', 0, 0)")
    fired()
    assert [file.name for file in cache_folder.iterdir() if WORD.encode() in file.read_bytes()] == []


@pytest.mark.parametrize("user", [f"ci:{WORD}", WORD])
def test_the_credentials_in_a_url_are_in_no_output(repo, user):
    write({"nodes/a.yaml": [pool(), node_class(), workload()]})
    commit()
    elsewhere, here = app("gone", "karpenter"), app("nodes")
    elsewhere["spec"]["source"] = {"repoURL": f"https://{user}@example.com", "chart": "karpenter-nodepools"}
    here["spec"]["destination"]["server"] = f"https://{user}@prod.example.com"
    write({"apps.yaml": [elsewhere, here]})
    write({"nodes/a.yaml": [pool(), node_class(tags={"a": f"https://{user}@example.com"}), workload()]})
    formats = {
        ("check", "--base=HEAD", "-v"): ("full", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown"),
        ("plan", "--base=HEAD"): ("text", "json", "markdown"),
        ("fit",): ("text", "json", "markdown"),
        ("clusters",): ("text", "json"),
    }
    printed = {(command, name): run(*command, f"--format={name}") for command in formats for name in formats[command]}
    assert [key for key, result in printed.items() if WORD in result.output or not result.stdout] == []
    assert (run("init").exit_code, WORD in Path(".karplint.yaml").read_text()) == (0, False)


@needs("helm")
def test_a_value_in_a_charts_own_message_is_not_shown(repo):
    failing = '{{ fail (printf "the role %s is not allowed" .Values.role) }}'
    write(CHART | {"chart/templates/check.yaml": failing, "chart/values.yaml": f"role: {WORD}\n"})
    write({"app.yaml": app("chart")})
    [message] = [one["message"] for one in json.loads(run("check", "--format=json").stdout)["findings"]][:1]
    assert "the role *** is not allowed" in message


def test_a_finding_quotes_no_line_with_other_unknown_values(repo):
    pod = workload(requests={"cpu": "5000"}, nodeSelector={"karpenter.sh/nodepool": "general"})
    pod["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "DB_PROD", "value": WORD}]
    write({"a.yaml": [pool(), node_class()], "b.json": json.dumps(pod)})
    printed = run("check").stdout
    assert ("b.json:1:" in printed, WORD in printed) == (True, False)
