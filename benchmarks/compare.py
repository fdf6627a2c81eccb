"""Times karplint beside conftest. See docs/limits.md.

python benchmarks/compare.py [--runs N] [--only PART]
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
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import corpora
import exports
from editor import Editor

CLEAN, FAULTY, MISSPELT = (f"clusters/cluster-000{digit}/nodepools.yaml" for digit in "102")
POLICY = Path(__file__).with_name("policy.rego").resolve()
SCHEDULING_RULES = (
    "nodepool/unsatisfiable,nodepool/dead-value,nodepool/limit-too-low,workload/unschedulable,workload/stranded,"
    "workload/cannot-spread,workload/volume-zone,fleet,consolidation,nodepool/untainted-accelerator"
)
READ_THE_EXPORT = """
import gc
from karplint.model import Bundle, SourceText
gc.disable()
print(len(Bundle.of_file(SourceText.of_named_file("live.yaml")).manifests))
"""


class Job(NamedTuple):
    repository: Path
    command: list[str]
    faulty_files: set[str]
    """It must report exactly these, or the benchmark stops."""
    prepare: Callable[[], object] = lambda: None
    """Called before each run, and not timed."""


class Run(NamedTuple):
    seconds: float
    mebibytes: float


def cache_of(repository: Path) -> Path:
    return repository.with_suffix(".cache")


def timed(job: Job) -> Run:
    # An installed program starts from compiled bytecode.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["KARPLINT_CACHE_DIR"] = str(cache_of(job.repository))
    job.prepare()
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(job.command, stdout=output, stderr=subprocess.DEVNULL, env=env, cwd=job.repository)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode > 1 or reported_files(job.command[0], output.read()) != job.faulty_files:
            raise SystemExit(f"{' '.join(job.command)} did not find just the planted faults in {job.repository}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def reported_files(program: str, output: str) -> set[str]:
    if program == "conftest":
        return {line.split(" - ")[1] for line in output.splitlines() if line.startswith("FAIL")}
    answer = json.loads(output)
    if program == sys.executable:
        return set() if answer else {"no objects"}
    if "settled" in answer:
        has_saved = answer["repacked"] and answer["settled"]["price_per_month"] < answer["running"]["price_per_month"]
        return set() if has_saved else {"the bill"}
    if "objects" in answer:
        return {planned["application"] for planned in answer["objects"]}
    if "findings" not in answer:
        fleets = [cluster["fleet"] for cluster in answer["clusters"]]
        return set() if fleets and all(one["nodes"] and not one["pending"] for one in fleets) else {"the fleet"}
    return {finding["file"] for finding in answer["findings"]}


def planted_in(repository: Path, target: str) -> set[str]:
    files = repository.glob("clusters/*/nodepools.yaml") if target == "." else [repository / target]
    return {str(file.relative_to(repository)) for file in files if corpora.FAULT in file.read_text()}


def conftest(repository: Path, target: str) -> Job:
    command = ["conftest", "test", "--no-color", f"--policy={POLICY}", target]
    return Job(repository, command, planted_in(repository, target))


def cold(repository: Path, target: str, *options: str) -> Job:
    command = ["karplint", "check", "--format=json", *options, target]
    return Job(repository, command, planted_in(repository, target), lambda: shutil.rmtree(cache_of(repository), True))


def fit(repository: Path) -> Job:
    return cold(repository, ".")._replace(command=["karplint", "fit", "--format=json", "."])


def warm(repository: Path, target: str, edited: str, is_staged: bool = False) -> Job:
    """Before each run, the edited file gets a content that the cache has not seen."""

    def edit() -> None:
        file = repository / edited
        file.write_text(file.read_text().replace("consolidateAfter: ", "consolidateAfter: 1s", 1))
        if is_staged:
            corpora.git(repository, "add", edited)

    command = ["karplint", "check", "--format=json", "--staged" if is_staged else target]
    return Job(repository, command, planted_in(repository, target), edit)


def compare(work: str, ours: Job, other: str, theirs: Job, runs: int) -> None:
    """The jobs take turns, so that a busy moment slows both alike."""
    timed(ours)  # For a warm job, this fills the cache.
    print_row(work, other, [(timed(ours), timed(theirs)) for _ in range(runs)])


def print_row(work: str, other: str, pairs: list[tuple[Run, Run]]) -> None:
    own_runs, other_runs = zip(*pairs, strict=True)
    seconds, other_seconds = (statistics.median(run.seconds for run in listed) for listed in (own_runs, other_runs))
    own = f"{seconds:.3g} s, {max(run.mebibytes for run in own_runs):.0f} MiB"
    print(f"| {work} | {own} | {other}: {other_seconds:.3g} s | {seconds / other_seconds:.3g} |", flush=True)


def single_files(scratch: Path, runs: int) -> None:
    one = corpora.committed(corpora.monorepo(scratch / "one", 1))
    (one / ".karplint.yaml").write_text("version: 1\nfail-on: error\n")
    compare(
        "Cold: one file with a fault, and a configuration", cold(one, FAULTY), "conftest", conftest(one, FAULTY), runs
    )
    overlays = corpora.with_kustomizations(corpora.monorepo(scratch / "overlays", 300))
    (overlays / MISSPELT).write_text((overlays / MISSPELT).read_text().replace("name: default", "name: defualt", 1))
    corpora.committed(overlays)
    for work, job, file in (
        ("Warm: one edited file among 300 overlays", warm(overlays, CLEAN, CLEAN), CLEAN),
        (
            "The same, with a misspelt class",
            warm(overlays, MISSPELT, MISSPELT)._replace(faulty_files={MISSPELT}),
            MISSPELT,
        ),
        ("Warm: the hook, with one file staged there", warm(overlays, FAULTY, FAULTY, is_staged=True), FAULTY),
    ):
        compare(work, job, "conftest", conftest(overlays, file), runs)


def keystrokes(scratch: Path, runs: int) -> None:
    plain = corpora.committed(corpora.monorepo(scratch / "typed", 100))
    overlays = corpora.committed(corpora.with_kustomizations(corpora.monorepo(scratch / "typed-overlays", 100)))
    for work, repository, is_parsed in (
        ("A keystroke among 100 clusters", plain, True),
        ("The same, if it breaks or mends the YAML", plain, False),
        ("A keystroke under one of 100 overlays", overlays, True),
    ):
        with Editor(repository, CLEAN, cache_of(repository)) as editor:
            peer = conftest(repository, CLEAN)
            print_row(
                work, "conftest", [(Run(editor.type(is_parsed), editor.mebibytes), timed(peer)) for _ in range(runs)]
            )
    with Editor(plain, CLEAN, cache_of(plain)) as editor:
        memory = []
        for _ in range(4):
            for edit in range(250):
                editor.type(is_parsed=edit % 10 > 1)
            memory.append(f"{editor.mebibytes:.0f}")
    print(f"| The server's memory after 250, 500, 750 and 1,000 edits | {', '.join(memory)} MiB | | |", flush=True)


def whole_repositories(scratch: Path, runs: int) -> None:
    small = corpora.monorepo(scratch / "small", 100)
    compare("Warm: 10,000 objects, one file edited", warm(small, ".", CLEAN), "conftest", conftest(small, "."), runs)
    compare("Cold: 10,000 objects", cold(small, "."), "conftest", conftest(small, "."), runs)
    large = corpora.monorepo(scratch / "large", 1000)
    compare("Cold: 100,000 objects", cold(large, "."), "karplint on 10,000", cold(small, "."), runs)


def plans(scratch: Path, runs: int) -> None:
    edited = "deploy/app-299/all.yaml"
    for clusters, where in ((1, "1 cluster"), (10, "10 clusters"), (100, "100 clusters")):
        repository = corpora.committed(corpora.applications(scratch / f"applications-{clusters}", clusters))

        def edit(file: Path = repository / edited) -> None:
            file.write_text(file.read_text().replace("image: ", "image: a", 1))

        plan = Job(repository, ["karplint", "plan", "--format=json", "--base=HEAD"], {"app-299"}, edit)
        check = Job(repository, ["karplint", "check", "--format=json", edited], set(), edit)
        compare(f"Warm `plan`: one edited Application of 300, in {where}", plan, "`check` of its file", check, runs)


def fleets(scratch: Path, runs: int) -> None:
    few, many = (corpora.crowded_cluster(scratch / f"crowded-{replicas}", replicas) for replicas in (3, 30))
    without = cold(few, ".", f"--ignore={SCHEDULING_RULES}")
    for command, job in (("check", lambda repository: cold(repository, ".")), ("fit", fit)):
        work = f"Cold `{command}`: 50 pools, 5,000 workloads of 3 replicas"
        compare(work, job(few), "`check` without the scheduling rules", without, runs)
        compare("The same, with 30 replicas", job(many), "with 3", job(few), runs)


def bills(scratch: Path, runs: int) -> None:
    # A process starts with the peak memory of its parent, so another one writes the exports.
    with ProcessPoolExecutor(1) as writer:
        small, large = writer.map(exports.live_export, (scratch / "live-300", scratch / "live-3000"), (300, 3000))
    few, many = (Job(one, ["karplint", "nodes", "--live=live.yaml", "--format=json"], set()) for one in (small, large))
    reading = Job(small, [sys.executable, "-c", READ_THE_EXPORT], set())
    compare("`nodes`: 300 nodes with 6,000 pods", few, "karplint's reader on that export", reading, runs)
    compare("The same, with 3,000 nodes and 60,000 pods", many, "with 300", few, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parts = {part.__name__: part for part in (single_files, keystrokes, whole_repositories, plans, fleets, bills)}
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    if missing := [program for program in ("karplint", "conftest", "kustomize", "git") if not shutil.which(program)]:
        raise SystemExit(f"not on PATH: {', '.join(missing)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | karplint | Compared with | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for part in [parts[options.only]] if options.only else parts.values():
            part(Path(scratch).resolve(), options.runs * (7 if part in (single_files, keystrokes) else 1))


if __name__ == "__main__":
    main()
