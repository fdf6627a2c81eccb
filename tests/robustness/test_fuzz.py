"""A short run of the fuzzer, and what longer runs have found."""

import subprocess
import sys

from support import PROJECT, application, findings, folder_source, node_class, pool, write


def test_a_short_run_finds_no_crash():
    result = subprocess.run([sys.executable, PROJECT / "tools/fuzz.py", "--count=60"], capture_output=True, text=True)
    assert (result.returncode, result.stdout.count("60 texts, 0 faults")) == (0, 6), result.stdout + result.stderr


def test_a_pattern_with_too_many_alternatives_is_refused(repo):
    source = folder_source("nodes", directory={"include": "{a,b}" * 40})
    write({"app.yaml": application("nodes", source), "nodes/a.yaml": [pool(), node_class()]})
    [finding] = findings()
    assert (finding["rule"], "expand to more than" in finding["message"]) == ("input/render-failed", True)
