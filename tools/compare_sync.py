"""Compares the objects of a plan with what a real Argo CD did to them.

python tools/compare_sync.py --generate COUNT --seed N | RECORDER | python tools/compare_sync.py

A row has a repository `before` and `after` a commit. The recorder adds the `outcome` of each object under deploy/.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner
from generated import commits

from karplint.cli import cli
from karplint.kube import Object

_LOSSES = ("deleted", "recreated")


def planned(row: Object) -> dict[str, Object]:
    """By kind and name."""
    with tempfile.TemporaryDirectory() as folder:
        for state in ("before", "after"):
            for name, objects in row[state].items():
                path = Path(folder, state, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("\n---\n".join(map(json.dumps, objects)))
        arguments = ["plan", f"{folder}/after", f"--base={folder}/before", "--format=json", "--no-cache"]
        result = CliRunner().invoke(cli, arguments, env={"KARPLINT_DEBUG": "1"}, catch_exceptions=False)
    files = [item for state in ("before", "after") for item in row[state].items()]
    watched = {
        (obj["kind"], obj["metadata"]["name"]) for name, objects in files if "deploy/" in name for obj in objects
    }
    listed = (one for one in json.loads(result.stdout)["objects"] if (one["kind"], one["name"]) in watched)
    return {f"{one['kind']}/{one['name']}": one for one in listed}


def verdict(row: Object) -> tuple[str, list[str]]:
    """One of same, race, differs and unforeseen, and the objects that differ."""
    plan, real = planned(row), row["outcome"]
    actions = {name: one["action"] for name, one in plan.items()}
    # An object that no Application delivers any more is left, although its file may still be there.
    real = real | {name: "left" for name in plan if actions[name] == "left" and real.get(name) in (None, "not-applied")}
    differing = sorted(name for name in actions | real if actions.get(name) != real.get(name))
    lines = [
        f"{name}: {real.get(name)}, planned {actions.get(name)}: {plan.get(name, {}).get('why')}" for name in differing
    ]
    if any(real.get(name) in _LOSSES and actions.get(name) not in _LOSSES for name in differing):
        return "unforeseen", lines
    is_a_race = all(name in plan and not plan[name]["certain"] for name in differing)
    return "same" if not differing else "race" if is_a_race else "differs", lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generate", type=int, metavar="COUNT")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.generate:
        print("\n".join(json.dumps(commits.row(options.seed, number)) for number in range(options.generate)))
        return
    counts: Counter[str] = Counter()
    for row in map(json.loads, sys.stdin):
        name, lines = verdict(row) if "outcome" in row else ("never synced", [])
        counts[name] += 1
        if name in ("differs", "unforeseen"):
            print(f"{row['id']} {name}", *lines, sep="\n  ")
    print(json.dumps(counts))
    sys.exit(int(bool(counts["differs"] or counts["unforeseen"]) or not counts))


if __name__ == "__main__":
    main()
