"""The commits in ../shared/data/change, with what a real Argo CD did."""

import json
import subprocess
import sys

from support import PROJECT, needs_data, rows

pytestmark = needs_data


def test_every_recorded_commit_is_planned_exactly():
    recorded = rows("change/*.jsonl")
    command, text = [sys.executable, PROJECT / "tools/compare_sync.py"], "\n".join(map(json.dumps, recorded))
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.stdout == json.dumps({"same": len(recorded)}) + "\n", result.stderr
