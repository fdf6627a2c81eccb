"""Which files are read: those of the repository, in the work tree, the index or a revision."""

from pathlib import Path

import pytest
from layouts import kustomization
from support import application, commit, findings, fired, folder_source, git, needs, node_class, pool, run, write

from karplint.engine.pipeline import check
from karplint.kube.yaml.writer import stream
from karplint.loading.config.request import Request
from karplint.sources.session import Session

pytestmark = needs("helm", "kustomize")
MARK = "outside-mark"
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
QUOTING = stream([pool(weight="WEIGHT")])
FROM_A_FILE = QUOTING.replace("WEIGHT", '{{ .Files.Get "note.txt" | quote }}')
DEPENDENCY = "dependencies: [{name: nodes, version: 0.1.0, repository: 'file://../../outside/chart'}]"


def terraform_reading(path):
    return f'resource "kubectl_manifest" "a" {{\n  yaml_body = file("{path}")\n}}\n'


# For each: the files, and the links.
WAYS_OUT = {
    "a manifest": ({}, {"a.yaml": "../outside/pool.yaml"}),
    "a resource": ({"kustomization.yaml": kustomization("../outside/pool.yaml")}, {}),
    "a base": ({"kustomization.yaml": kustomization("base")}, {"base": "../outside"}),
    "a generator": (
        {
            "a.yaml": pool(),
            "kustomization.yaml": kustomization("a.yaml")
            | {"configMapGenerator": [{"name": "a", "files": ["../outside/note.txt"]}]},
        },
        {},
    ),
    "a chart's file": (
        {"c/Chart.yaml": CHART, "c/templates/a.yaml": FROM_A_FILE},
        {"c/note.txt": "../../outside/note.txt"},
    ),
    "Git's own folder": (
        {"c/Chart.yaml": CHART, "c/templates/a.yaml": FROM_A_FILE},
        {"c/note.txt": "../.git/note.txt"},
    ),
    "a dependency": ({"c/Chart.yaml": CHART + DEPENDENCY}, {}),
    "an Application": ({"a.yaml": application("karpenter", folder_source("pools"))}, {"pools": "../outside"}),
    "Terraform's file()": ({"main.tf": terraform_reading("../outside/pool.yaml")}, {}),
    "a Terraform file": ({}, {"main.tf": "../outside/main.tf"}),
}


@pytest.mark.parametrize("state", [[], ["--staged"], ["--base=HEAD"]], ids=str)
@pytest.mark.parametrize("way", WAYS_OUT)
def test_nothing_outside_the_repository_is_read(repo, way, state):
    outside = {"pool.yaml": pool(MARK, weight=0), "note.txt": MARK, "kustomization.yaml": kustomization("pool.yaml")}
    outside |= {"chart/Chart.yaml": CHART, "chart/templates/a.yaml": pool(MARK, weight=0)}
    write(
        outside | {"main.tf": f'resource "kubectl_manifest" "a" {{ yaml_body = <<E\n{stream([pool(MARK)])}E\n}}'},
        "../outside",
    )
    files, links = WAYS_OUT[way]
    write(files)
    for name, target in links.items():
        Path(name).symlink_to(target)
    commit()
    write({".git/note.txt": MARK})
    printed = run("check", "--verbose", *state).output
    assert "[input/" in printed
    assert MARK not in printed + run("render").output


def test_what_the_user_names_is_read_wherever_it_is(repo):
    write({"../outside/a.yaml": [pool(weight=0), node_class()]})
    commit()
    assert fired("../outside/a.yaml") == ["schema/invalid"]


def test_nothing_is_written_through_a_link_that_leads_out(repo):
    write({"a.yaml": node_class(tags={"id": 1}), "baseline.json": ""}, "../outside")
    before = Path("../outside/a.yaml").read_text()
    Path("a.yaml").symlink_to("../outside/a.yaml")
    Path(".karplint-baseline.json").symlink_to("../outside/baseline.json")
    commit()
    run("check", "--fix")
    assert run("check", "--write-baseline").exit_code == 2
    assert (Path("../outside/a.yaml").read_text(), Path("../outside/baseline.json").read_text()) == (before, "")


@pytest.mark.parametrize(("staged", "saved", "expected"), [(0, 1, ["schema/invalid"]), (1, 0, [])])
@pytest.mark.parametrize("more", [{}, {"kustomization.yaml": kustomization("a.yaml")}], ids=["plain", "overlay"])
def test_staged_checks_the_index_and_not_the_work_tree(repo, more, staged, saved, expected):
    write({"a.yaml": [pool(weight=5), node_class()], **more})
    commit()
    write({"a.yaml": [pool(weight=staged), node_class()]})
    git("add", "-A")
    write({"a.yaml": [pool(weight=saved), node_class()], "untracked.yaml": pool("other", weight=0)})
    assert fired("--staged") == expected


def test_staged_sees_a_deletion_whose_file_is_still_on_disk(repo):
    write({"a.yaml": [pool(), node_class()], "b.yaml": pool("batch")})
    commit()
    git("rm", "--cached", "b.yaml")
    assert [(found["rule"], found["name"]) for found in findings("--staged")] == [("drift/pool-deleted", "batch")]


def test_staged_works_before_the_first_commit(repo):
    write({"a.yaml": [pool(weight=0), node_class()]})
    git("init", "-q")
    git("add", "-A")
    assert fired("--staged") == ["schema/invalid"]


def test_staged_does_not_fix_a_file_with_unstaged_changes(repo):
    commit()
    write({"a.yaml": node_class(tags={"id": 1})})
    git("add", "-A")
    write({"a.yaml": (saved := "# not staged\n" + Path("a.yaml").read_text())})
    assert (run("check", "--staged", "--fix").exit_code, Path("a.yaml").read_text()) == (1, saved)


def test_a_file_that_git_stores_in_another_form_is_read_as_checked_out(repo):
    git("init", "-q")
    for direction in ("clean", "smudge"):
        git("config", f"filter.secret.{direction}", "tr a-z n-za-m")
    write({".gitattributes": "*.yaml filter=secret\n", "a.yaml": [pool(), pool("batch"), node_class()]})
    commit()
    write({"a.yaml": [pool(), node_class()]})
    git("add", "-A")
    assert fired("--staged") == fired("--base=HEAD") == ["drift/pool-deleted"]


def test_a_text_that_is_not_saved_can_be_a_new_file(repo):
    write({"kustomization.yaml": kustomization("a.yaml", "new/b.yaml"), "a.yaml": node_class()})
    with Session() as session:
        edited = session.with_edits({str(repo / "new/b.yaml"): stream([pool(weight=0)])})
        [finding] = check(Request(), edited).findings
    assert (finding.rule, finding.file, (repo / "new").exists()) == ("schema/invalid", "new/b.yaml", False)
