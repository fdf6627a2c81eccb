"""The cases in ../shared/data/cases."""

import json
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
from support import DATA, SHARED, USER_ENV, compare_each_file_with_a_full_run, needs, needs_data, run

pytestmark = [needs_data, needs("helm", "kustomize")]
GROUPS = ("core", "rules", "change", "workloads", "gitops", "trust", "render", "terraform", "review")
MORE_GROUPS = (
    *("files", "plan", "first-run", "account", "mistakes", "fleet", "providers", "safety", "doubt", "objects"),
    *("sync", "nodes", "joins"),
)


@pytest.mark.parametrize("group", [*GROUPS, *MORE_GROUPS])
def test_cases(group, monkeypatch, capsys):
    """run-cases judges, as it is. Its starts of karplint are answered in this process, cold and then warm."""
    really_run = subprocess.run

    def run_here(command, **options):
        if command[0] != "karplint":
            return really_run(command, **options)
        with chdir(options["cwd"]):
            result, warm = run(*command[1:]), run(*command[1:])
        assert (warm.exit_code, warm.output) == (result.exit_code, result.output), options["cwd"]
        return subprocess.CompletedProcess(command, result.exit_code, result.stdout, result.stderr)

    monkeypatch.setenv("PATH", USER_ENV["PATH"])
    monkeypatch.setattr(subprocess, "run", run_here)
    monkeypatch.setattr(sys, "argv", ["run-cases", str(DATA / "cases" / group)])
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(SHARED / "tools/run-cases"))
    assert ending.value.code == 0, capsys.readouterr().out


@pytest.mark.parametrize("group", GROUPS)
def test_each_file_alone_gets_the_findings_of_a_full_run(group, repo):
    compared = 0
    for spec in sorted((DATA / "cases" / group).rglob("expect.json")):
        arguments = json.loads(spec.read_text())["args"]
        if arguments[1] != "repo":
            continue  # A Terraform plan is read only if it is named.
        version = arguments[arguments.index("--karpenter-version") :][:2] if "--karpenter-version" in arguments else []
        copy = shutil.copytree(spec.parent / "repo", repo / spec.parent.name, symlinks=True)
        (copy / ".git").mkdir()
        with chdir(copy):
            compared += compare_each_file_with_a_full_run(*version)
    assert compared > 0
