"""What an earlier release offered, and what its users stored, still works."""

import inspect
import json
import shutil

import pytest
import support
from support import DATA, PROJECT, needs_data, run

import karplint
from karplint.cli import cli

pytestmark = needs_data
RELEASES = sorted(DATA.glob("released/*"))


@pytest.fixture(params=RELEASES, ids=[folder.name for folder in RELEASES])
def release(request):
    return request.param


@pytest.fixture
def interface(release):
    return json.loads((release / "interface.json").read_text())


def keys_in(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, prefix)}
    if isinstance(value, dict):
        return {key for name, child in value.items() for key in {prefix + name, *keys_in(child, f"{prefix}{name}.")}}
    return set()


def test_options(interface):
    for name, options in interface["options"].items():
        command = cli
        for word in name.split():
            command = command.commands[word]
        assert set(options) <= {"--help", *(option for parameter in command.params for option in parameter.opts)}, name


def test_rule_ids(interface):
    assert set(interface["rules"]) <= {rule["id"] for rule in json.loads(run("rules", "--format=json").stdout)}


def test_json_keys(interface, monkeypatch):
    monkeypatch.chdir(PROJECT)
    for command, keys in interface["json"].items():
        assert set(keys) <= keys_in(json.loads(run(*command.split(), "--format=json").stdout)), command


def test_python_names(interface):
    for name, parameters in interface["python"].items():
        assert name in karplint.__all__
        if parameters:
            assert list(inspect.signature(getattr(karplint, name)).parameters)[: len(parameters)] == parameters


def test_the_stored_configuration_baseline_and_rule(release, repo):
    # The repository gives the chart no cluster name, which a later rule rightly reports.
    def report():
        return support.report("--ignore=install/invalid")

    shutil.copytree(release / "repo", repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    repo.chmod(0o755)
    stored = json.loads((repo / ".karplint-baseline.json").read_text())["findings"]
    assert (report()["findings"], report()["summary"]["baselined"]) == ([], len(stored))
    assert run("test", "policy").exit_code == 0

    (repo / ".karplint-baseline.json").write_text('{"version": 1, "findings": []}')
    found = report()["findings"]
    assert {finding["fingerprint"] for finding in found} == {entry["fingerprint"] for entry in stored}
    assert {finding["severity"] for finding in found if finding["rule"].startswith("conversion/")} == {"error"}
