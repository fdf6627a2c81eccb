"""One file, or one commit, of a large repository: the findings of a full run, for the cost of its cluster."""

from pathlib import Path

import pytest
from layouts import kustomization, write_a_random_repository
from support import (
    application,
    commit,
    compare_each_file_with_a_full_run,
    controller,
    findings,
    fired,
    folder_source,
    git,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    workload,
    write,
)

from karplint.model import source_text

pytestmark = needs("kustomize")


def write_clusters(count=6, with_install=True, **more):
    for index in range(count):
        files = {"pool.yaml": pool(limits={"cpu": "100"}), "class.yaml": node_class(), **more}
        files |= {"install.yaml": controller("1.14.1")} if with_install else {}
        write(files | {"kustomization.yaml": kustomization(*files)}, f"clusters/{index}")


@pytest.mark.parametrize("with_install", [True, False])
@pytest.mark.parametrize(
    ("edited", "rule"), [(pool(weight=0), "schema/invalid"), (pool(node_class="typo"), "nodepool/missing-nodeclass")]
)
def test_only_the_overlay_that_was_edited_is_rendered_again(repo, renders, with_install, edited, rule):
    write_clusters(with_install=with_install)
    commit()
    assert (fired("clusters/3/pool.yaml"), len(renders)) == ([], 6)
    write({"clusters/3/pool.yaml": edited})
    assert (fired("clusters/3/pool.yaml"), fired("clusters/4/pool.yaml"), len(renders)) == ([rule], [], 7)


def test_of_many_applications_only_the_edited_one_is_rendered_again(repo, renders):
    write_clusters(with_install=False)
    for index in range(6):
        sources = {"nodes": folder_source(f"clusters/{index}"), "karpenter": remote_chart(f"1.{index}.0")}
        listed = [application(f"{name}-{index}", source, f"https://{index}") for name, source in sources.items()]
        write({f"argocd/{index}.yaml": listed})
    commit()
    run("check")
    renders.clear()
    write({"clusters/3/pool.yaml": pool(version="v1beta1")})
    [finding] = findings("clusters/3/pool.yaml")
    assert (finding["rule"], finding["clusters"], len(renders)) == ("schema/removed-api", ["https://3"], 1)


def test_the_base_shares_what_is_equal_even_without_a_cache(repo, renders):
    write_clusters()
    commit()
    write({"clusters/3/pool.yaml": pool(weight=0)})
    assert (fired("--base=HEAD", "--no-cache"), len(renders)) == (["schema/invalid"], 7)


def test_unrelated_files_are_parsed_only_once(repo, monkeypatch):
    write({"nodes/a.yaml": [pool(), node_class()]} | {f"data/{index}.yaml": "other: 1\n" for index in range(200)})
    commit()
    report("nodes/a.yaml")
    parsed, really_read = [], source_text.read_documents
    monkeypatch.setattr(source_text, "read_documents", lambda text: parsed.append(text) or really_read(text))
    assert report("nodes/a.yaml")["summary"]["pools"] == 1
    assert "other: 1\n" not in parsed


def test_the_hook_checks_the_clusters_that_the_commit_touches(repo, renders):
    write_clusters()
    write({"clusters/5/pool.yaml": pool(weight=0)})
    commit()
    assert [finding["file"] for finding in findings("--staged")] == ["clusters/5/pool.yaml"]
    write({"clusters/3/class.yaml": node_class(role=5)})
    git("add", "-A")
    renders.clear()
    result = run("check", "--staged", "--format=concise")
    assert ("clusters/3/class.yaml" in result.stdout, "clusters/5" in result.stdout, len(renders)) == (True, False, 1)
    assert "only the clusters that this commit touches" in result.stderr
    write({".karplint.yaml": "fail-on: error\n"})
    git("add", "-A")
    assert len(findings("--staged")) == 2


def test_the_hook_sees_what_a_commit_does_to_unchanged_files(repo):
    write_clusters(**{"api.yaml": workload(nodeSelector={"karpenter.sh/nodepool": "general"})})
    commit()
    write({"clusters/3/class.yaml": node_class("renamed")})
    write({"clusters/4/kustomization.yaml": kustomization("class.yaml", "install.yaml", "api.yaml")})
    git("add", "-A")
    assert [(finding["file"], finding["rule"]) for finding in findings("--staged")] == [
        ("clusters/3/pool.yaml", "nodepool/missing-nodeclass"),
        ("clusters/4/api.yaml", "workload/stranded"),
        ("clusters/4/pool.yaml", "drift/pool-deleted"),
    ]


def test_the_hook_follows_an_install_to_the_pools_that_borrow_it(repo):
    write({"install/a.yaml": controller("1.0.14"), "install/kustomization.yaml": kustomization("a.yaml")})
    write({"pools/a.yaml": pool(version="v1beta1"), "pools/kustomization.yaml": kustomization("a.yaml")})
    commit()
    write({"install/a.yaml": controller("1.1.0")})
    git("add", "-A")
    assert fired("--staged") == ["schema/removed-api"]


def test_the_hook_fixes_no_file_that_a_cluster_it_did_not_read_shares(repo):
    write({"base/a.yaml": [pool(labels={"size": 1}), node_class()], "base/kustomization.yaml": kustomization("a.yaml")})
    for name in "ab":
        write(
            {"install.yaml": controller("1.14.1"), "kustomization.yaml": kustomization("../../base", "install.yaml")},
            f"clusters/{name}",
        )
    commit()
    write({"clusters/a/install.yaml": controller("1.14.0")})
    git("add", "-A")
    assert run("check", "--staged", "--fix").exit_code == 1
    assert git("diff") == ""


def test_a_file_is_followed_through_a_link_to_its_folder(repo):
    write({"base/a.yaml": pool(version="v1beta1"), "base/kustomization.yaml": kustomization("a.yaml")})
    write(
        {"install.yaml": controller("1.14.1"), "kustomization.yaml": kustomization("shared", "install.yaml")},
        "clusters/a",
    )
    Path("clusters/a/shared").symlink_to("../../base")
    commit()
    assert "schema/removed-api" in fired()
    assert compare_each_file_with_a_full_run() > 0


@pytest.mark.parametrize("first_seed", range(0, 24, 6))
def test_any_file_of_any_layout_gets_the_findings_of_a_full_run(tmp_path, monkeypatch, first_seed):
    compared = 0
    for seed in range(first_seed, first_seed + 6):
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        write_a_random_repository(seed)
        compared += compare_each_file_with_a_full_run()
    assert compared > 0
