import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest
from support import USER_ENV, commit, documents, node_class, pool, report, run, write

from karplint.loading.config.own_file import load_schema
from karplint.report.formats import FORMATS

HOSTILE = "a\n::error::b <c>|d \x1b[31m ##[error] [e](f) @g {0} %0A"
FILE = "::set-output a,b|<c>\x1b[0m\n::d.yaml"


@pytest.fixture
def hostile(repo):
    reference = {"apiVersion": "v1", "kind": "Pod", "name": HOSTILE, "uid": "1"}
    write(
        {FILE: {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": HOSTILE, "ownerReferences": [reference]}}}
    )


def output(format_name, *args):
    return run("check", "--format", format_name, *args).stdout


@pytest.mark.parametrize("format_name", FORMATS)
def test_no_format_lets_control_characters_or_commands_through(hostile, format_name):
    text = output(format_name)
    assert "declared-owner" in text
    assert "\x1b" not in text
    assert len(re.findall(r"^\s*::", text, re.M)) == (format_name == "github")
    assert "##[" not in text or format_name not in ("full", "concise", "markdown")


def test_json_keeps_the_text_and_fits_its_schema(hostile):
    result = report()
    jsonschema.validate(result, load_schema("report"))
    assert (result["findings"][0]["name"], result["findings"][0]["file"]) == (HOSTILE, FILE)


def test_github_escapes_its_properties(hostile):
    command = output("github").splitlines()[0]
    match = re.fullmatch(r"::warning file=([^:,]+),line=5,col=3,title=ownership/declared-owner::(.+)", command)
    assert unquote(match[1]) == FILE.replace("\x1b", "\\x1b")
    assert "%250A" in match[2]


def test_junit_is_xml_that_fails_as_the_run_does(hostile):
    suite = ElementTree.fromstring(output("junit"))[0]
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert "<c>|d" in suite[0].find("failure").get("message")
    assert ElementTree.fromstring(output("junit", "--fail-on", "error"))[0].get("failures") == "0"


def test_markdown_keeps_its_table(hostile):
    [row] = [line for line in output("markdown").splitlines() if "declared-owner" in line]
    assert len(re.findall(r"(?<!\\)\|", row)) == 4
    assert not any(markup in row for markup in ("<c>", "[e](", "@g"))


def test_gitlab(hostile):
    [issue] = json.loads(output("gitlab"))
    assert issue["location"] == {"path": FILE, "lines": {"begin": 5}}
    assert (issue["severity"], issue["check_name"], len(issue["fingerprint"])) == (
        "minor",
        "ownership/declared-owner",
        32,
    )


def test_sarif_paths_fingerprints_and_fixes(repo, monkeypatch):
    write({"my pools/a.yaml": [pool(version="v1beta1", limits={"cpu": 1000}), node_class(kubelet={"maxPods": 1})]})
    commit()
    monkeypatch.chdir("my pools")
    [first] = json.loads(output("sarif", "--select", "conversion"))["runs"]
    text = "# moved\n\n" + Path("a.yaml").read_text()
    write({"a.yaml": text})
    [result] = json.loads(output("sarif", "--select", "conversion"))["runs"][0]["results"]
    assert result["partialFingerprints"] == first["results"][0]["partialFingerprints"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20pools/a.yaml"
    assert "read back" in first["tool"]["driver"]["rules"][result["ruleIndex"]]["help"]["text"]

    [replacement] = result["fixes"][0]["artifactChanges"][0]["replacements"]
    region, lines = replacement["deletedRegion"], text.splitlines(keepends=True)
    line = lines[region["startLine"] - 1]
    lines[region["startLine"] - 1] = (
        line[: region["startColumn"] - 1] + replacement["insertedContent"]["text"] + line[region["endColumn"] - 1 :]
    )
    write({"a.yaml": "".join(lines)})
    assert documents("a.yaml")[0]["spec"]["limits"] == {"cpu": "1k"}


def test_sarif_has_related_locations(repo):
    write({"a.yaml": pool(weight=1), "b.yaml": pool(weight=2)})
    [result] = json.loads(output("sarif"))["runs"][0]["results"]
    assert result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a.yaml"


def test_output_writes_a_report_and_prints_for_people(hostile):
    result = run("check", "--format", "junit", "--output", "out/report.xml")
    assert (result.exit_code, result.stdout) == (1, output("full"))
    assert Path("out/report.xml").read_text() == output("junit")


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_secret_is_never_printed(repo, format_name):
    owned = "{apiVersion: v1, kind: Secret, metadata: {name: a, ownerReferences: [{}]}, "
    owned += "stringData: {a: hunter2, a: hunter2}}"
    beside = json.dumps(
        {"kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "data": {"a": "hunter2"}}, pool(weight=0)]}
    )
    write(
        {
            "a.yaml": owned,
            "b.json": beside,
            "c.yaml": "kind: Secret\ndata:\n  a: *hunter2\n",
            "d.yaml": "kind: Secret\ndata: {a: hunter2\n",
        }
    )
    text = run("check", "--format", format_name).output + run("check", "--diff", "--unsafe-fixes").output
    assert "schema/invalid" in text
    assert "hunter2" not in text


@pytest.mark.parametrize(("env", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(repo, env, is_coloured):
    write({"a.yaml": pool(weight=0)})
    reader, terminal = os.openpty()
    subprocess.run(["karplint", "check"], stdout=terminal, env=USER_ENV | {"NO_COLOR": ""} | env)
    assert (b"\x1b[31m" in os.read(reader, 4096)) == is_coloured


def test_shell_completion():
    assert "_KARPLINT_COMPLETE" in run("completion", "zsh").stdout
    env = USER_ENV | {
        "_KARPLINT_COMPLETE": "bash_complete",
        "COMP_WORDS": "karplint explain budget/n",
        "COMP_CWORD": "2",
    }
    assert subprocess.run(["karplint"], env=env, capture_output=True, text=True).stdout == "plain,budget/never-lifts\n"
