"""Compares karplint's Terraform evaluator with `tofu console`, on generated expressions and templates.

    python tools/compare_terraform.py [--count N] [--seed N]

Each is evaluated twice. With the variables set, the results must be equal. With the variables left unknown to karplint,
whatever it still takes for known must be equal.
"""

import argparse
import base64
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from generated import expressions
from generated.choices import Chance

from karplint.files.work_tree import WorkTree
from karplint.sources.session import Session
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Module
from karplint.sources.terraform.values import Unknown, is_known, plain
from karplint.sources.terraform.variables import Variables
from karplint.sources.workspace import Workspace

REFUSED = "refused"


def write_module(folder: Path, count: int, seed: int) -> list[str]:
    """Returns the expressions. Each is a local, which is a list of its one result, or REFUSED."""
    written = []
    for index in range(count):
        chance = Chance(f"{seed}-{index}")
        form = chance.choice(["expression"] * 7 + ["heredoc", "indented", "file"])
        if form == "expression":
            written.append(expressions.expression(chance))
        elif form == "file":
            (folder / f"{index}.tftpl").write_text(expressions.template(chance).replace("var.", "given."))
            written.append(f'templatefile("{index}.tftpl", {{ given = local.given }})')
        else:
            opening, indent = ("<<-", "    ") if form == "indented" else ("<<", "")
            written.append(f"{opening}EOT\n{expressions.template(chance, indent)}{indent}EOT\n")
    lines = [f'variable "{name}" {{}}' for name in expressions.VARIABLES]
    lines += ["locals {", "given = {", *(f"{name} = var.{name}" for name in expressions.VARIABLES), "}"]
    lines += [f'case{index} = try([{text}], "{REFUSED}")' for index, text in enumerate(written)]
    lines += [f"all = [{', '.join(f'local.case{index}' for index in range(count))}]", "}"]
    (folder / "main.tf").write_text("\n".join(lines) + "\n")
    return written


def by_karplint(folder: Path) -> list[Any]:
    with Session() as session:
        files = Files(str(folder), Workspace(session, WorkTree(str(folder)), str(folder)))
        module = Module(str(folder), files, Run(given=Variables(files=files.automatic_variables())))
        results, _ = module.look_up("local", ["all"])
        if files.faults:
            raise SystemExit(
                "\n".join(
                    f"{fault} {fault.position.source.line_at(fault.position.start)}" for fault in files.faults.values()
                )
            )
        return results


def by_tofu(folder: Path) -> list[Any]:
    question = "base64encode(jsonencode(local.all))"
    result = subprocess.run(
        ["tofu", "console", "-no-color"], input=question, cwd=folder, capture_output=True, text=True
    )
    if result.returncode:
        raise SystemExit(result.stderr)
    return json.loads(base64.b64decode(result.stdout.splitlines()[-1].strip('"')))


def _spelled(value: Any) -> str:
    """Terraform has a negative zero, which karplint does not model."""
    return re.sub(r"-+0(?![.\d])", "0", json.dumps(value, sort_keys=True))


def fits(ours: Any, theirs: Any, is_exact: bool = False) -> bool:
    """Whether the real value is one that ours may stand for. With `is_exact`, a text must fit around its unknowns."""
    if is_known(ours):
        return _spelled(plain(ours)) == _spelled(theirs)
    if isinstance(ours, Unknown) or (isinstance(ours, str) and not is_exact):
        return True
    if isinstance(ours, str):
        return re.fullmatch(".*".join(map(re.escape, re.split(r"<<[\w.-]+>>", ours))), theirs, re.S) is not None
    if isinstance(ours, dict):
        certain = {key: child for key, child in ours.items() if "<<" not in key and not isinstance(child, Unknown)}
        has_no_other_keys = getattr(ours, "is_open", False) or theirs.keys() <= ours.keys()
        return has_no_other_keys and all(key in theirs and fits(certain[key], theirs[key], is_exact) for key in certain)
    if ours.is_open:
        return all(any(fits(item, other) for other in theirs) for item in ours if is_known(item))
    return len(ours) == len(theirs) and all(fits(one, other, is_exact) for one, other in zip(ours, theirs, strict=True))


def verdict_on(text: str, ours: Any, without_variables: Any, theirs: Any) -> str:
    if theirs == REFUSED and not is_known(ours):
        return "unknown to karplint"
    if not fits(ours, theirs):
        return "differ"
    if theirs == REFUSED:
        return "both refuse"
    # Where an unknown chooses between lines or repeats them, karplint reads one of the possible texts.
    is_exact = not re.search(r"%\{|\\n|\n|templatefile|join|encode|format|indent|trim(space)?\(|chomp", text)
    if without_variables == REFUSED or not fits(without_variables, theirs, is_exact):
        return "differ"
    return "same value" if is_known(ours) else "unknown to karplint"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        written = write_module(folder, arguments.count, arguments.seed)
        without_variables = by_karplint(folder)
        values = "".join(f"{name} = {value}\n" for name, value in expressions.VARIABLES.items())
        (folder / "terraform.tfvars").write_text(values)
        rows = list(zip(written, by_karplint(folder), without_variables, by_tofu(folder), strict=True))
    verdicts: Counter[str] = Counter()
    for text, ours, partly, theirs in sorted(rows, key=lambda row: len(row[0])):
        verdicts[verdict := verdict_on(text, ours, partly, theirs)] += 1
        if verdict == "differ":
            print(f"{text}\n  karplint: {plain(ours)!r}, or without variables {plain(partly)!r}\n  tofu: {theirs!r}")
    print(", ".join(f"{verdicts[key]} {key}" for key in ("same value", "both refuse", "unknown to karplint", "differ")))
    return int(verdicts["differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
