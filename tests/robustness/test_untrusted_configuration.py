"""A pull request can edit the configuration and add links, so neither reaches outside the repository."""

import json
import os
from pathlib import Path

import pytest
from support import PROJECT, commit, fired, node_class, pool, run, write

MARK = "outside-mark"
RULE = (PROJECT / "examples/rules/cpu-limit.yaml").read_text().replace("may grow past 2,000 CPUs", MARK)
BASELINE = json.dumps({"version": 2, "findings": []})
NAMING = {
    "rules": {"rules": ["../outside/rules"]},
    "baseline": {"baseline": "../outside/baseline.json"},
    "crds": {"crds": "../outside/a.yaml"},
    "prices": {"prices": "../outside/a.yaml"},
    "instance-types": {"instance-types": "../outside/a.yaml"},
    "var-files": {"clusters": {"prod": {"var-files": ["../outside/a.tfvars"]}}},
}


@pytest.fixture
def outside(repo):
    files = {"rules/a.yaml": RULE, "baseline.json": BASELINE, "a.yaml": f"{MARK}: [", "a.tfvars": f'a = "{MARK}"'}
    write(files, "../outside")
    write({"nodes.yaml": [pool(), node_class()]})
    commit()
    return repo.parent / "outside"


@pytest.mark.parametrize("key", NAMING)
@pytest.mark.parametrize("command", [["check"], ["check", "--config=.karplint.yaml"], ["fit"], ["plan", "--base=HEAD"]])
def test_a_configuration_in_the_repository_names_no_path_outside(outside, key, command):
    write({".karplint.yaml": NAMING[key]})
    result = run(*command)
    assert (result.exit_code, MARK in result.output) == (2, False)
    assert ".karplint.yaml:" in result.stderr and f"{key} names a path outside the repository" in result.stderr


@pytest.mark.parametrize("folder", ["linked", ".git"])
def test_a_link_and_the_folder_of_git_are_outside(outside, folder):
    os.symlink(outside, "linked")
    write({".git/rules/a.yaml": RULE, ".karplint.yaml": {"rules": [f"{folder}/rules"]}})
    result = run("check")
    assert (result.exit_code, MARK in result.output) == (2, False)


def test_a_flag_or_an_outside_configuration_opens_a_path(outside):
    assert fired("--rules=../outside/rules") == ["team/cpu-limit"]
    write({"config.yaml": {"rules": ["rules"]}}, outside)
    assert fired("--config=../outside/config.yaml") == ["team/cpu-limit"]
    write({".karplint.yaml": NAMING["rules"]})
    assert fired("--rules=../outside/rules") == ["team/cpu-limit"]


def test_what_a_flag_opens_is_open_for_that_purpose_alone(outside):
    write({".karplint.yaml": {"prices": "../outside/rules/a.yaml"}})
    assert run("check", "--rules=../outside/rules").exit_code == 2
    os.remove(".karplint.yaml")
    write({"live.yaml": [pool(MARK, weight=0)]}, outside)
    os.symlink(outside / "live.yaml", "copy.yaml")
    assert fired("--live=../outside/live.yaml") == ["input/unreadable"]


@pytest.mark.parametrize(
    ("link", "flag"),
    [(".karplint-baseline.json", "--write-baseline"), ("report.md", "--summary=report.md"), ("o", "--output=o")],
)
def test_nothing_is_written_through_a_link_that_the_repository_brings(outside, link, flag):
    os.symlink(outside / "baseline.json", link)
    commit()
    assert (run("check", flag).exit_code, (outside / "baseline.json").read_text()) == (2, BASELINE)


def test_an_outside_baseline_is_not_overwritten(outside):
    write({".karplint.yaml": NAMING["baseline"], "nodes.yaml": [pool(weight=0), node_class()]})
    assert (run("check", "--write-baseline").exit_code, (outside / "baseline.json").read_text()) == (2, BASELINE)


def test_a_link_in_place_of_a_folder_that_the_pipeline_names_opens_nothing(outside):
    write({"pool.yaml": pool(MARK, weight=0)}, outside)
    Path("clusters").symlink_to(outside)
    commit()
    result = run("check", "clusters")
    assert (result.exit_code != 0, MARK in result.output) == (True, False)
