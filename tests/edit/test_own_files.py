"""Reports, baselines and a first configuration are written without losing anything."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import USER_ENV, commit, fired, node_class, pool, run, write

from karplint.kube.yaml.writer import stream

BASELINE = Path(".karplint-baseline.json")
INPUTS = {
    "a.yaml": [pool(), node_class()],
    "b.json": json.dumps(pool("b")),
    ".karplint.yaml": "version: 1\n",
    "main.tf": 'resource "kubectl_manifest" "c" {\n  yaml_body = file("c.txt")\n}\n',
    "c.txt": stream([pool("c")]),
    "broken.yaml": "a: [\n",
    str(BASELINE): json.dumps({"version": 2, "findings": []}),
}
WRITERS = [["check", "--summary"], ["check", "--output"], ["fit", "--output"], ["plan", "--base=HEAD", "--output"]]


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_no_report_replaces_an_input(repo, command):
    write(INPUTS)
    commit()
    os.symlink("a.yaml", "link.md")
    for name in [*INPUTS, "link.md"]:
        before, result = Path(name).read_bytes(), run(*command, name)
        assert (result.exit_code, "is an input" in result.stderr, Path(name).read_bytes()) == (2, True, before), name


def test_a_pattern_of_the_shell_after_the_flag_loses_no_file(repo):
    write({"a.yaml": pool(), "b.yaml": node_class()})
    assert (run("check", "--summary", "a.yaml", "b.yaml").exit_code, fired()) == (2, [])


@pytest.mark.parametrize("format_name", ["full", "json", "sarif", "gitlab", "junit", "markdown"])
def test_a_report_replaces_the_last_one(repo, format_name):
    write({"a.yaml": [pool(weight=0), node_class()]})
    assert [run("check", f"--format={format_name}", "--output=report.json").exit_code for _ in range(2)] == [1, 1]


@pytest.fixture
def accepted(repo):
    clusters = {name: {"paths": [f"{name}/"]} for name in ("dev", "prod")}
    write({f"{name}/a.yaml": [pool(weight=0), node_class(tags={"a": 1})] for name in clusters})
    write({".karplint.yaml": {"clusters": clusters}})
    write({"prod/b.yaml": pool("b", node_class="absent")})
    commit()
    run("check", "--write-baseline")
    return json.loads(BASELINE.read_text())["findings"]


PARTS = [["dev"], ["dev/a.yaml"], ["--cluster=dev"], ["--select=schema"], ["--ignore=nodeclass,nodepool"]]


@pytest.mark.parametrize("part", PARTS, ids=str)
def test_a_baseline_of_a_part_keeps_the_rest_and_drops_what_is_mended(accepted, part):
    assert (run("check", *part, "--write-baseline").exit_code, fired()) == (0, [])
    assert json.loads(BASELINE.read_text())["findings"] == accepted
    write({"dev/a.yaml": [pool(), node_class()]})
    run("check", *part, "--write-baseline")
    assert json.loads(BASELINE.read_text())["findings"] == [one for one in accepted if "prod/" in one["file"]]


def test_the_entries_of_a_file_that_is_broken_for_now_are_kept(accepted):
    write({"prod/a.yaml": "kind: [\n"})
    run("check", "--write-baseline")
    assert [one for one in accepted if one not in json.loads(BASELINE.read_text())["findings"]] == []


def test_a_part_does_not_rewrite_a_baseline_of_version_1(accepted):
    entries = [{key: value for key, value in one.items() if key != "cluster"} for one in accepted]
    BASELINE.write_text(before := json.dumps({"version": 1, "findings": entries}))
    assert (run("check", "dev", "--write-baseline").exit_code, BASELINE.read_text()) == (2, before)


def test_an_init_that_cannot_write_leaves_no_file(repo, monkeypatch):
    def full_disk(_descriptor):
        raise OSError(28, "No space left on device")

    write({"a.yaml": [pool(), node_class()]})
    monkeypatch.setattr(os, "fsync", full_disk)
    assert (run("init").exit_code, os.listdir()) == (2, ["a.yaml"])


def test_the_next_run_clears_away_what_a_killed_one_left(repo, tmp_path):
    write({"a.yaml": [pool(), node_class(tags={"a": 1})]})
    (scratch := tmp_path / "scratch").mkdir()
    env, before = USER_ENV | {"TMPDIR": str(scratch)}, Path("a.yaml").read_text()
    dies_before_it_renames = (
        "import os; from karplint.cli import cli; "
        "os.replace = lambda *_: os.kill(os.getpid(), 9); cli(['check', '--fix'])"
    )
    assert subprocess.run([sys.executable, "-c", dies_before_it_renames], env=env).returncode == -signal.SIGKILL
    assert (len(os.listdir()), len(os.listdir(scratch))) == (3, 1)
    subprocess.run(["karplint", "check"], env=env, capture_output=True)
    assert (os.listdir(), os.listdir(scratch), Path("a.yaml").read_text()) == (["a.yaml"], [], before)
