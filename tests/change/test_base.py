"""What --base finds, and what it refuses."""

import json

import pytest
from support import application, commit, folder_source, git, needs, node_class, pool, remote_chart, run, write

from karplint.kube.yaml.writer import stream

CHANGED = pool(labels={"a": "b"})


def actions(*args):
    result = run("plan", *args, "--format=json")
    assert result.exit_code == 0, result.output
    return {
        pool["name"]: pool["action"] for cluster in json.loads(result.stdout)["clusters"] for pool in cluster["pools"]
    }


@pytest.mark.parametrize("command", ["check", "plan"])
def test_an_empty_base_and_an_ambiguous_one(repo, command):
    write({"main/a.yaml": pool()})
    commit()
    git("branch", "-M", "main")
    assert (run(command, "--base", "").exit_code, run(command, "--base", "main").exit_code) == (2, 2)
    assert "write ./main for the path, or main^0" in run(command, "--base", "main").stderr
    assert [run(command, "main", "--base", base).exit_code for base in ("./main", "main^0")] == [0, 0]


def test_a_renamed_folder(repo):
    write({"old/a.yaml": pool(), "old/gone.yaml": pool("gone"), "other/a.yaml": pool("other")})
    commit()
    (repo / "old").rename("new")
    (repo / "new/gone.yaml").unlink()
    write({"new/a.yaml": CHANGED})
    assert actions("new", "--base", "HEAD") == {"general": "replaces-all", "gone": "deleted"}


def test_a_file_that_moved_into_the_folder(repo):
    write({"old/a.yaml": pool(), "new/class.yaml": node_class()})
    commit()
    (repo / "old/a.yaml").unlink()
    write({"new/pool.yaml": CHANGED})
    assert actions("new", "--base", "HEAD") == {"general": "replaces-all"}


def test_a_tracked_file_that_is_ignored(repo):
    write({"a.yaml": pool()})
    commit()
    write({".gitignore": "a.yaml\n"})
    commit()
    write({"a.yaml": CHANGED})
    assert actions("--base", "HEAD") == {"general": "replaces-all"}


def test_a_submodule(repo, tmp_path):
    write({"a.yaml": pool()}, tmp_path / "nodes")
    commit(tmp_path / "nodes")
    commit()
    git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "nodes"), "nodes")
    commit()
    write({"nodes/a.yaml": CHANGED})
    commit("nodes")
    commit()
    assert actions("--base", "HEAD~1") == {"general": "replaces-all"}
    git("rm", "nodes")
    assert actions("--base", "HEAD") == {"general": "deleted"}
    (repo / ".git/modules/nodes").rename(tmp_path / "lost")
    result = run("plan", "--base", "HEAD")
    assert (result.exit_code, "git submodule update" in result.stderr) == (2, True)


@pytest.mark.parametrize("state", ["before", "after"])
@pytest.mark.parametrize(
    "files",
    [
        {"app.yaml": stream([application("infra", folder_source("infra"))]) + "broken: [\n"},
        {"app.yaml": application("a", folder_source("node-pools/in/another/repository"))},
        {"app.yaml": application("a", remote_chart("1.0.0", "karpenter-nodepools"))},
        {"b.yaml": stream([pool("other")]).encode("utf-16-le")},
        pytest.param({"more/kustomization.yaml": "resources: [nodepools.yaml]"}, marks=needs("kustomize")),
    ],
)
def test_plan_fails_on_what_may_hold_or_deliver_a_pool(repo, state, files):
    write({"before/a.yaml": pool(), "after/a.yaml": pool()})
    write(files, state)
    assert run("plan", "after", "--base", "before").exit_code == 2


def test_plan_passes_a_remote_chart_of_another_project(repo):
    write({"a.yaml": [pool(), application("a", remote_chart("1.0.0", "cert-manager"))]})
    assert actions("--base", ".") == {"general": "unchanged"}
