"""Times karplint beside conftest. See docs/benchmark.md.

python benchmarks/compare.py [--shared DIR] [--runs N]
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import corpora


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    faulty_files: set[str]


Tool = Callable[[Path], Run]
CLEAN, FAULTY = (f"clusters/cluster-000{digit}/nodepools.yaml" for digit in "10")
SCHEDULING_RULES = (
    "nodepool/unsatisfiable,nodepool/dead-value,nodepool/limit-too-low,workload/unschedulable,workload/stranded"
)


def timed(command: list[str], faulty_files: Callable[[str], set[str]], folder: Path | None = None) -> Run:
    # An installed program starts from compiled bytecode.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=env, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{command[0]} exited {process.returncode}")
        output.seek(0)
        return Run(
            seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), faulty_files(output.read())
        )


def files_in_report(output: str, folder: Path = Path()) -> set[str]:
    return {os.path.abspath(folder / finding["file"]) for finding in json.loads(output)["findings"]}


def karplint(target: Path, *options: str) -> Run:
    return timed(["karplint", "check", "--format=json", *options, str(target)], files_in_report)


def hook(repository: Path, _staged_file: Path) -> Run:
    command = ["karplint", "check", "--format=json", "--staged"]
    return timed(command, partial(files_in_report, folder=repository), repository)


def karplint_without(rules: str, target: Path) -> Run:
    return karplint(target, f"--ignore={rules}")


def conftest_with(policy: Path) -> Tool:
    def faulty_files(output: str) -> set[str]:
        return {line.split(" - ")[1] for line in output.splitlines() if line.startswith("FAIL")}

    return lambda target: timed(["conftest", "test", "--no-color", f"--policy={policy}", str(target)], faulty_files)


def measure(jobs: list[tuple[Tool, Path]], runs: int) -> list[Run]:
    """The median of each job. They take turns, so that a busy moment slows all alike."""
    results: list[list[Run]] = [[] for _ in jobs]
    for _ in range(runs):
        for (tool, target), own in zip(jobs, results, strict=True):
            own.append(tool(target))
            files = [target] if target.is_file() else target.glob("clusters/*/nodepools.yaml")
            if own[-1].faulty_files != {str(file) for file in files if ": WhenUnderutilized" in file.read_text()}:
                raise SystemExit(f"the planted faults in {target} were not what was found")
    return [
        Run(statistics.median(run.seconds for run in own), max(run.mebibytes for run in own), set()) for own in results
    ]


def row(work: str, ours: Run, other: str, theirs: Run) -> str:
    ratio = ours.seconds / theirs.seconds
    return (
        f"| {work} | {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB | {other}: {theirs.seconds:.3g} s | {ratio:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if missing := [program for program in ("karplint", "conftest", "kustomize", "git") if not shutil.which(program)]:
        raise SystemExit(f"not on PATH: {', '.join(missing)}")
    conftest = conftest_with(options.shared / "tools/peer.rego")
    with tempfile.TemporaryDirectory() as scratch:
        small, large, overlays = (Path(scratch).resolve() / name for name in ("small", "large", "overlays"))
        for folder, clusters in ((small, 100), (large, 1000), (overlays, 300)):
            subprocess.run([sys.executable, options.shared / "tools/make-corpus", folder, str(clusters)], check=True)
        in_git = corpora.committed(shutil.copytree(small, small.with_name("in-git")))
        corpora.stage_an_edit(corpora.committed(corpora.with_kustomizations(overlays)), FAULTY)
        karplint(overlays / FAULTY)
        print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
        print("| Work | karplint | Compared with | Ratio |\n|---|---|---|---|")
        single_files: list[tuple[str, Tool, Path]] = [
            ("One file of 10 NodePools", karplint, small / CLEAN),
            ("The same, with a schema fault", karplint, small / FAULTY),
            ("That file in a Git repository of 100 clusters", karplint, in_git / FAULTY),
            ("That file among 300 overlays", karplint, overlays / FAULTY),
            ("The hook, with that file staged among 300 overlays", partial(hook, overlays), overlays / FAULTY),
        ]
        for work, tool, file in single_files:
            ours, theirs = measure([(tool, file), (conftest, file)], options.runs * 7)
            print(row(work, ours, "conftest", theirs))
        ours, theirs, scaled = measure([(karplint, small), (conftest, small), (karplint, large)], options.runs)
        print(row("10,000 objects", ours, "conftest", theirs))
        crowded = corpora.crowded_cluster(Path(scratch).resolve() / "crowded")
        without = partial(karplint_without, SCHEDULING_RULES)
        with_them, without_them = measure([(karplint, crowded), (without, crowded)], options.runs)
        print(row("50 pools and 5,000 workloads", with_them, "without the scheduling rules", without_them))
        print(row("100,000 objects", scaled, "karplint on 10,000", ours))


if __name__ == "__main__":
    main()
