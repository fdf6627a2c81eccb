"""The cache changes how long a run takes, and nothing else."""

import base64
import os
import random
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from layouts import FOLDERS, kustomization, random_file, write_a_random_repository
from support import USER_ENV, application, commit, fired, folder_source, needs, node_class, pool, run, workload, write

from karplint.engine import running
from karplint.kube.yaml.writer import stream
from karplint.system import cache
from karplint.system.cache import FILE_NAME, Cache

pytestmark = needs("helm", "kustomize")
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
TEMPLATE = stream([pool(weight="WEIGHT"), node_class()]).replace("WEIGHT", "{{ .Values.weight }}")
SAME_LENGTH = [("general", "generic"), ("weight: 1", "weight: 0"), ("weight = 1", "weight = 0"), ("1.8.2", "1.0.2")]
TERRAFORM = """
locals { weight = 1 }
resource "kubectl_manifest" "pools" {
  for_each  = fileset(path.module, "*.tpl")
  yaml_body = templatefile("${path.module}/${each.value}", { weight = local.weight })
}
"""


def write_an_overlay():
    write({"a.yaml": [pool(weight=0), node_class()], "kustomization.yaml": kustomization("a.yaml")})


def write_one_source_of_each_kind():
    write({"Chart.yaml": CHART, "values.yaml": "weight: 1\n", "templates/a.yaml": TEMPLATE}, "chart")
    helm = {"valueFiles": ["values-late.yaml"], "ignoreMissingValueFiles": True}
    write({"argocd/chart.yaml": application("chart", folder_source("chart", helm=helm), "https://three")})
    write({"main.tf": TERRAFORM, "a.tpl": stream([pool("tf", weight="W")]).replace(": W", ": ${weight}")}, "terraform")


def edit_at_random(dice):
    file = dice.choice(sorted(path for path in Path().rglob("*") if path.is_file() and ".git" not in path.parts))
    match dice.choice(["disguise", "disguise", "replace", "rename", "delete", "add", "awaited"]):
        case "disguise":
            text, status = file.read_text(), file.stat()
            for old, new in SAME_LENGTH:
                text = text.replace(old, new) if old in text else text.replace(new, old)
            file.write_text(text)
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        case "replace":
            write({file: random_file(dice, FOLDERS)})
        case "rename":
            Path(folder := dice.choice(FOLDERS)).mkdir(parents=True, exist_ok=True)
            file.rename(Path(folder, file.name))
        case "delete":
            file.unlink()
        case "add":
            write({f"{dice.randrange(4)}.yaml": random_file(dice, FOLDERS)}, dice.choice(FOLDERS))
        case "awaited":
            write(dice.choice([{"chart/values-late.yaml": "weight: 0\n"}, {"terraform/b.tpl": pool("b", weight=0)}]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("KARPLINT_SEEDS", 6))))
def test_warm_equals_cold_after_any_edits(repo, seed):
    dice, seen = random.Random(seed), set()
    write_a_random_repository(seed)
    write_one_source_of_each_kind()
    commit()
    for _ in range(8):
        file = str(dice.choice(sorted(Path().rglob("*.yaml"))))
        for command in (["check"], dice.choice([["check", file], ["check", "--base=HEAD"], ["plan", "--base=HEAD"]])):
            warm, cold = (run(*command, "--verbose", "--format=json", *flag) for flag in ([], ["--no-cache"]))
            assert (warm.exit_code, warm.stdout, warm.stderr) == (cold.exit_code, cold.stdout, cold.stderr)
            seen.add(warm.stdout)
        edit_at_random(dice)
    assert len(seen) > 2


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(repo):
    write({"Chart.yaml": CHART, "values.yaml": "weight: 1\n", "templates/a.yaml": TEMPLATE})
    assert fired() == []
    status = os.stat("values.yaml")
    write({"values.yaml": "weight: 0\n"})
    os.utime("values.yaml", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fired() == ["schema/invalid"]


def test_a_file_that_was_looked_for_in_vain_is_noticed(repo):
    write_one_source_of_each_kind()
    assert "schema/invalid" not in fired()
    write({"chart/values-late.yaml": "weight: 0\n", "terraform/b.tpl": pool("b", weight=0)})
    assert fired().count("schema/invalid") == 2


def test_it_holds_no_value_of_a_secret(repo, cache_folder):
    value = "hunter2-hunter2"
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": value}}
    generator = {"secretGenerator": [{"name": "b", "literals": [f"b={value}"]}]}
    template = stream([secret]).replace(value, "{{ .Values.word }}")
    write({"plain/a.yaml": [secret, pool(), node_class()]})
    write({"a.yaml": pool("made"), "kustomization.yaml": kustomization("a.yaml") | generator}, "overlay")
    write({"Chart.yaml": CHART, "values.yaml": "word: a", "templates/a.yaml": template}, "chart")
    write({"app.yaml": application("a", folder_source("chart", helm={"values": f"word: {value}"}))})
    run("check")
    stored = b"".join(file.read_bytes() for file in cache_folder.iterdir())
    assert b'"made"' in stored
    assert value.encode() not in stored and base64.b64encode(value.encode()) not in stored


def overwrite_every_value(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE entries SET value = ?", [b"[]"])


def make_it_another_programs(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE entries (other)")


def put_a_file_in_place_of_its_folder(path):
    shutil.rmtree(path.parent)
    path.parent.write_text("")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"no database" * 1000),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: (path.unlink(), path.mkdir()),
        overwrite_every_value,
        make_it_another_programs,
        put_a_file_in_place_of_its_folder,
    ],
)
def test_a_damaged_cache_costs_only_time(repo, cache_folder, damage):
    write_an_overlay()
    first = run("check")
    damage(cache_folder / FILE_NAME)
    assert [(result.exit_code, result.output) for result in (run("check"), run("check"))] == [(1, first.output)] * 2


def test_the_cache_of_another_user_is_not_read(repo, renders, monkeypatch):
    write_an_overlay()
    run("check")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert (fired(), len(renders)) == (["schema/invalid"], 2)


def test_another_karplint_or_renderer_starts_afresh(repo, tmp_path, renders, monkeypatch):
    def builds_after_a_check():
        assert fired() == ["schema/invalid"]
        return sum(arguments[0] == "build" for _, arguments in renders)

    write_an_overlay()
    version = tmp_path / "version"
    shim = f'#!/bin/sh\n[ "$1" = version ] && exec cat {version}\nexec {shutil.which("kustomize")} "$@"\n'
    write({"bin/kustomize": shim, "version": "1"}, tmp_path)
    (tmp_path / "bin/kustomize").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert (builds_after_a_check(), builds_after_a_check()) == (1, 1)
    version.write_text("2")
    assert builds_after_a_check() == 2
    monkeypatch.setattr(cache, "build_id", lambda: "another")
    assert builds_after_a_check() == 3


def test_where_there_is_no_cache(repo, cache_folder, monkeypatch):
    write_an_overlay()
    assert fired("--no-cache") == ["schema/invalid"]
    assert run("argocd", "generate", env={"ARGOCD_APP_NAME": "a"}).stderr.count("schema/invalid") == 1
    monkeypatch.setenv("KARPLINT_CACHE_DIR", str(repo / "cache"))
    assert fired() == ["schema/invalid"]
    assert (list(cache_folder.iterdir()), (repo / "cache").exists()) == ([], False)


def test_it_is_in_the_users_cache_folder_and_private(repo, tmp_path):
    write_an_overlay()
    run("check", env={"KARPLINT_CACHE_DIR": None, "XDG_CACHE_HOME": str(tmp_path)})
    assert (tmp_path / "karplint" / FILE_NAME).stat().st_mode & 0o777 == 0o600


def test_past_the_cap_the_oldest_goes(cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 200_000)
    for number in range(40):
        with closing(Cache(str(cache_folder))) as kept:
            kept.put(str(number), "x" * 20_000)
    assert (cache_folder / FILE_NAME).stat().st_size <= 200_000
    with closing(Cache(str(cache_folder))) as kept:
        assert (kept.get("0"), kept.get("39")) == (None, "x" * 20_000)


def test_runs_share_it(repo, renders):
    write_an_overlay()
    started = [subprocess.Popen(["karplint", "check"], env=USER_ENV, stdout=subprocess.PIPE) for _ in range(3)]
    assert {process.communicate()[0].decode() for process in started} == {run("check").stdout}
    assert renders == []


def test_workers_change_no_result(repo):
    for number in range(35):
        files = {f"other-{index}.yaml": workload(f"api-{number}-{index}") for index in range(6)}
        write(files | {"nodes.yaml": [pool(weight=number % 9), node_class()]}, f"clusters/{number}")
    # Workers are started only by a process that has no threads.
    command = ["karplint", "check", "--format=json"]
    cold, warm = (subprocess.run(command, env=USER_ENV, capture_output=True, text=True).stdout for _ in range(2))
    with ThreadPoolExecutor(1) as thread:
        without_workers = thread.submit(run, *command[1:], "--no-cache").result().stdout
    assert cold == warm == without_workers
    assert cold.count('"rule": "schema/invalid"') == 4


def test_another_process_finds_all_that_it_needs_under_the_same_keys(repo, cache_folder):
    settings = {
        "karpenter-version": "1.14.1",
        "zones": ["a"],
        "other-nodes": [{"taints": [{"key": "a", "effect": "NoSchedule"}]}],
    }
    declared = {"prod": {"paths": ["prod/"], "vars": {"a": "b"}, "labels": {"a": "b"}}}
    write({"prod/a.yaml": [pool(), node_class()], "other/a.yaml": [pool(), node_class()]})
    write({".karplint.yaml": settings | {"clusters": declared}})
    keys = []
    for _ in range(2):
        subprocess.run(["karplint", "check"], env=USER_ENV, capture_output=True, check=True)
        with closing(sqlite3.connect(cache_folder / FILE_NAME)) as database:
            keys.append(set(database.execute("SELECT key FROM entries")))
    assert keys[0] == keys[1] != set()


@needs("helm")
def test_a_chart_that_asks_for_the_time_is_rendered_each_time(repo):
    template = stream([node_class(role="HERE")]).replace("HERE", "at-{{ now.UnixNano }}")
    write({"Chart.yaml": "apiVersion: v2\nname: a\nversion: 0.1.0\n", "templates/a.yaml": template})
    assert run("render").stdout != run("render").stdout


def test_a_cluster_with_findings_and_gaps_is_not_loaded_again(repo, monkeypatch):
    remote = application("web", {"repoURL": "charts.example.com", "chart": "web", "targetRevision": "1.0.0"})
    write({"a.yaml": [pool(weight=0), node_class(tags={"a": 1})], "b.yaml": remote})
    cold = run("check", "--verbose")
    monkeypatch.setattr(running, "run", lambda *_: pytest.fail("the rules ran"))
    assert (run("check", "--verbose").stdout, "input/skipped" in cold.stdout) == (cold.stdout, True)
    write({".karplint.yaml": {"per-path-ignores": {"a.yaml": ["schema"]}}})
    assert "schema/invalid" not in run("check").stdout


def test_a_fix_is_applied_after_its_finding_was_cached(repo):
    write({"a.yaml": [pool(), node_class(tags={"a": 1})]})
    assert (fired(), run("check", "--fix").exit_code, fired()) == (["schema/invalid"], 0, [])


def test_a_value_that_no_report_prints_is_not_cached_with_its_finding(repo, cache_folder):
    script = "#!/bin/bash\nexport JOIN=hunter2\n"
    write({"a.yaml": [pool(), node_class(amiSelectorTerms=[{"alias": "bottlerocket@v1.30.0"}], userData=script)]})
    assert fired() == ["nodeclass/user-data"]
    assert b"hunter2" not in (cache_folder / FILE_NAME).read_bytes()


def test_an_unrelated_chart_that_asks_for_the_time_is_not_rendered_for_each_check(repo, renders):
    stamped = stream([workload()]).replace("image: app", "image: app:{{ now.UnixNano }}")
    write({"Chart.yaml": CHART, "templates/a.yaml": stamped})
    assert (fired(), len(renders), fired(), len(renders)) == ([], 1, [], 1)
    assert run("render").stdout != run("render").stdout
