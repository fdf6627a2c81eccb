"""Compares `karplint.sync` with what a real Argo CD said of each object.

python tools/compare_status.py --crds > crds.json
python tools/compare_status.py --generate COUNT --seed N | RECORDER crds.json | python tools/compare_status.py

A row has an `object` and a `mode`. The recorder adds its `status`, and the `paths` that differ.
"""

import argparse
import json
import re
import sys
from collections import Counter

from generated import oddities

import karplint
from karplint.kube import Object, spell


def outcome(row: Object) -> tuple[str, str]:
    """A word for how the two compare, and what karplint said."""
    if row.get("paths") == [[]]:
        return "not yet seen by Argo CD", ""
    ours = karplint.sync(row["object"], row["mode"], [oddities.CRD])
    said = f"{ours.status} {[spell(tuple(path)) for path in ours.paths]}"
    if ours.status == row["status"]:
        return "same" if ours.paths == row.get("paths", []) else "other paths", said
    if re.search(r"is invalid: (?!.*\"null\")", row.get("error", "")):
        return "refused for a value", ""
    return "false alarm" if row["status"] == "Synced" else "missed" if ours.status == "Synced" else "other status", said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crds", action="store_true", help="print the CRD that generated rows need")
    parser.add_argument("--generate", type=int, metavar="COUNT")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.crds or options.generate:
        rows = (row for number in range(options.generate or 0) for row in oddities.rows(options.seed, number))
        print("\n".join(map(json.dumps, [oddities.CRD] if options.crds else rows)))
        return
    counts: Counter[str] = Counter()
    for row in map(json.loads, sys.stdin):
        name, said = outcome(row)
        counts[name] += 1
        if said and name != "same":
            real = row.get("error") or [spell(tuple(path)) for path in row["paths"]]
            print(f"{row['id']} {name}: {row['object']['kind']} {row.get('edits', '')}")
            print(f"  real: {row['status']} {real}\n  ours: {said}")
    print(json.dumps(counts))
    sys.exit(int(bool(counts["false alarm"]) or not counts))


if __name__ == "__main__":
    main()
