"""What a change turns off by its own configuration, baseline, rules or suppressions is still shown."""

import json
import os
import shutil

import jsonschema
import pytest
from support import PROJECT, commit, git, node_class, pool, report, run, write

from karplint.kube.yaml.writer import stream

RULE = (PROJECT / "examples/rules/cpu-limit.yaml").read_text()
FAULTY = stream([pool("batch", weight=0)])


@pytest.fixture
def base(repo):
    write({"nodes/a.yaml": [pool(), node_class()], "nodes/batch.yaml": pool("batch")})
    commit()


def silenced(*flags):
    return [(one["rule"], one["name"]) for one in report("--base=HEAD", *flags).get("silenced", [])]


@pytest.mark.parametrize(
    "config",
    [
        {"excludes": ["nodes/"]},
        {"ignore": ["drift"]},
        {"select": ["schema"]},
        {"per-path-ignores": {"nodes/": ["drift/pool-deleted"]}},
        {"severities": {"drift": "info"}},
        {"fail-on": "never"},
        {"accept-deletion": ["batch"]},
    ],
    ids=str,
)
def test_a_deletion_that_the_new_configuration_hides(base, config):
    os.remove("nodes/batch.yaml")
    write({".karplint.yaml": config})
    assert silenced() == [("drift/pool-deleted", "batch")]
    result = run("check", "--base=HEAD", "--format=markdown")
    headline = next(line for line in result.stdout.splitlines() if " in " in line and "pool" in line)
    assert (result.exit_code, "This change silences 1 warning." in headline) == (0, True)
    assert "1 pool is deleted" in result.stdout
    assert json.loads(run("plan", "--base=HEAD", "--format=json").stdout)["summary"]["deleted"] == 1


@pytest.mark.parametrize(
    "edited",
    [
        FAULTY.replace("weight: 0", "weight: 0  # karplint: ignore[schema]"),
        stream([pool("batch", weight=0, annotations={"karplint/ignore": "schema/invalid"})]),
    ],
    ids=["a comment", "an annotation"],
)
def test_a_suppression_is_listed_only_by_the_change_that_adds_it(base, edited):
    write({"nodes/batch.yaml": edited})
    assert silenced() == [("schema/invalid", "batch")]
    commit()
    write({"nodes/batch.yaml": "# A remark that moves every line.\n" + edited})
    assert silenced() == []
    git("mv", "nodes/batch.yaml", "nodes/renamed.yaml")
    assert silenced() == []


def test_a_suppression_that_moves_to_another_object_is_new(base):
    comment = "weight: 0  # karplint: ignore[schema]"
    write({"nodes/batch.yaml": FAULTY.replace("weight: 0", comment) + stream([pool("web")])})
    commit()
    write({"nodes/batch.yaml": stream([pool("batch"), pool("web", weight=0)]).replace("weight: 0", comment)})
    assert silenced() == [("schema/invalid", "web")]


def test_a_new_line_of_the_baseline(base):
    write({"nodes/batch.yaml": FAULTY})
    run("check", "--write-baseline")
    assert silenced() == [("schema/invalid", "batch")]
    commit()
    write({"nodes/web.yaml": pool("web", weight=0)})
    run("check", "--write-baseline")
    assert silenced() == [("schema/invalid", "web")]


@pytest.mark.parametrize("flags", [[], ["--rules=rules"]])
def test_a_custom_rule_that_is_weakened(repo, flags):
    write({"rules/a.yaml": RULE, "a.yaml": [pool(limits={"cpu": 10}), node_class()]})
    write({} if flags else {".karplint.yaml": {"rules": ["rules"]}})
    commit()
    write({"rules/a.yaml": RULE.replace("`2000`", "`9000`"), "a.yaml": [pool(limits={"cpu": 3000}), node_class()]})
    assert silenced(*flags) == [("team/cpu-limit", "general")]


def test_an_edit_of_the_configuration_that_hides_nothing(base):
    write({".karplint.yaml": {"ignore": ["budget"], "clusters": {"prod": {"paths": ["nodes/"]}}}})
    write({"nodes/batch.yaml": FAULTY})
    assert (silenced(), run("check", "--base=HEAD").exit_code) == ([], 1)
    commit()
    shutil.move("nodes", "compute")
    write({".karplint.yaml": {"ignore": ["budget"], "clusters": {"prod": {"paths": ["compute/"]}}}})
    plan = json.loads(run("plan", "--base=HEAD", "--format=json").stdout)
    assert (silenced(), plan["summary"]["deleted"]) == ([], 0)


def test_the_hook_shows_it_too(base):
    write({"nodes/batch.yaml": FAULTY, ".karplint.yaml": {"ignore": ["schema"]}})
    git("add", "-A")
    assert "This change silences 1 error." in run("check", "--staged").stdout


@pytest.mark.parametrize("format_name", ["full", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown"])
def test_each_format_lists_it_and_none_fails_on_it(base, format_name):
    write({"nodes/batch.yaml": FAULTY, ".karplint.yaml": {"excludes": ["batch.yaml"]}})
    result = run("check", "--base=HEAD", f"--format={format_name}")
    assert (result.exit_code, "schema/invalid" in result.stdout, "silenced" in result.stdout) == (0, True, True)
    assert not any(mark in result.stdout for mark in ("::error", "<failure", '"critical"', '"major"'))
    if format_name == "json":
        jsonschema.validate(json.loads(result.stdout), json.loads((PROJECT / "schemas/report.schema.json").read_text()))
