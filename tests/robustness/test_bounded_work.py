"""A few lines in a pull request cannot take the machine's memory or hours of its time."""

import json
import subprocess
import sys

import pytest
from change.states import CHART, app
from support import USER_ENV, findings, needs, node_class, pool, write

MIB_FOR_ALL = 600
# Prints the peak memory of karplint and of every program that it ran. The cap and the time-out only stop a runaway.
MEASURED = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
subprocess.run(["karplint", "check", "--format=json"], timeout=120)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10, file=sys.stderr)
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux bounds the memory of another process")


def refusal():
    """The message of the one finding on the input. A fault in another file must still be found."""
    write({"other/z.yaml": [pool("z", weight=0), node_class()]})
    result = subprocess.run([sys.executable, "-c", MEASURED], env=USER_ENV, capture_output=True, text=True, check=True)
    found = [one for one in json.loads(result.stdout)["findings"] if one["severity"] != "info"]
    assert int(result.stderr.split()[-1]) < MIB_FOR_ALL and "schema/invalid" in [one["rule"] for one in found]
    [message] = [one["message"] for one in found if one["rule"].startswith("input/")]
    return message


@needs("helm")
def test_a_template_that_fills_the_memory(repo):
    write(CHART | {"chart/templates/a.yaml": "{{ len (until 300000000) }}", "app.yaml": app("chart")})
    assert "helm needs more than 512 MiB of memory" in refusal()


@needs("helm")
def test_the_limit_on_memory_can_be_set(repo):
    write(CHART | {"chart/templates/a.yaml": '{{ $a := repeat 200000000 "a" }}', "app.yaml": app("chart")})
    assert findings() == []
    assert ["128 MiB" in one["message"] for one in findings("--render-memory=128", "--no-cache")] == [True]


@pytest.mark.parametrize("second", ["b", "{{a}}"])
def test_a_matrix_past_the_limit(repo, second):
    lists = [{"list": {"elements": [{key: f"{text}{n}"} for n in range(4000)]}} for key, text in ("aa", ("b", second))]
    made = app("nodes", "karpenter-{{a}}-{{b}}")
    spec = {"generators": [{"matrix": {"generators": lists}}], "template": {"metadata": made["metadata"]}}
    spec["template"]["spec"] = made["spec"]
    write({"set.yaml": made | {"kind": "ApplicationSet", "metadata": {"name": "karpenter"}, "spec": spec}})
    assert "more than 5000" in refusal()


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (f"matches('{'a' * 60}!', '^(a+)+$')", "a regular expression takes too long"),
        (f"length(to_string(@{' | [@, @]' * 40}))", "steps"),
        (f"length(kind{''' | join('', [@, @])''' * 40})", "steps"),
    ],
    ids=["backtracking", "doubled lists", "doubled texts"],
)
def test_a_custom_rule_that_would_not_end(repo, condition, words):
    rule = {"id": "team/slow", "severity": "error", "summary": "a", "condition": condition, "message": "a"}
    rule |= {"fix": "a", "examples": {"bad": "a: 1", "good": "a: 2"}}
    write({"rules/a.yaml": rule, ".karplint.yaml": {"rules": ["rules"]}})
    assert words in refusal()
