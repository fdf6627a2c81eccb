"""Compares the variables that karplint gives a module with those of `terragrunt apply`, on generated repositories.

    python tools/compare_terragrunt.py [--count N] [--seed N]

The module has only outputs, so no provider and no network is needed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from generated import terragrunt
from generated.choices import Chance

from karplint.files.work_tree import WorkTree
from karplint.sources.session import Session
from karplint.sources.terraform import opening
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.values import plain
from karplint.sources.workspace import Workspace


def by_karplint(top: Path) -> dict[str, Any]:
    with Session() as session:
        root = Root(str(top / terragrunt.UNIT / "terragrunt.hcl"))
        files = Files(str(top / terragrunt.UNIT), Workspace(session, WorkTree(str(top)), str(top)))
        module = opening.evaluate(root, opening.unit_of(root, files), files).module
        return {name: plain(module.look_up("var", [name])[0]) for name in terragrunt.VARIABLES}


def by_terragrunt(top: Path) -> dict[str, Any] | None:
    subprocess.run(["git", "init", "-q"], cwd=top, check=True)
    env = os.environ | {"TG_TF_PATH": "tofu", "TG_NON_INTERACTIVE": "true"}
    command = ["terragrunt", "apply", "-auto-approve", f"-state={top}/state.json"]
    if subprocess.run(command, cwd=top / terragrunt.UNIT, env=env, capture_output=True).returncode:
        return None
    return {name: output["value"] for name, output in json.loads((top / "state.json").read_text())["outputs"].items()}


def verdict_on(seed: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        top, files = Path(scratch).resolve(), terragrunt.repository(Chance(seed))
        for name, text in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text)
        ours, theirs = by_karplint(top), by_terragrunt(top)
    if theirs is None:
        return "refused by Terragrunt"
    for name in (name for name in ours if ours[name] != theirs[name]):
        lines = [
            f"{file}: {line}" for file, text in files.items() for line in text.splitlines() if f" {name} =" in line
        ]
        print(seed, *lines, f"karplint: {ours[name]!r}", f"terragrunt: {theirs[name]!r}", sep="\n  ")
    return "same" if ours == theirs else "differ"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with ThreadPoolExecutor(2) as threads:
        verdicts = Counter(threads.map(verdict_on, (f"{arguments.seed}-{index}" for index in range(arguments.count))))
    print(", ".join(f"{verdicts[key]} {key}" for key in ("same", "refused by Terragrunt", "differ")))
    return int(verdicts["differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
