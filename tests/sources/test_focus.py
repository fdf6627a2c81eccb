"""In a large repository, only what can matter to the given files is read."""

import os
import random
from pathlib import Path

import pytest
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
    pod_budget,
    pool,
    remote_chart,
    report,
    run,
    workload,
    write,
)

from karplint.sources import source_text

pytestmark = needs("kustomize")
FOLDERS = ("clusters/a", "clusters/b", "clusters/a/nodes", "infra", "infra/prod", "apps/web", "sites/x", "base")


def kustomization(*resources):
    return {"resources": list(resources)}


def write_clusters(count=12, with_install=True, **more):
    for index in range(count):
        files = {"pool.yaml": pool(limits={"cpu": "100"}), "class.yaml": node_class(), **more}
        files |= {"install.yaml": controller("1.14.1")} if with_install else {}
        write(files | {"kustomization.yaml": kustomization(*files)}, f"clusters/{index}")


@pytest.mark.parametrize("with_install", [True, False])
def test_one_overlay_of_many_is_rendered(repo, renders, with_install):
    write_clusters(
        with_install=with_install, **{"api.yaml": workload(nodeSelector={"karpenter.sh/nodepool": "general"})}
    )
    write({"clusters/3/pool.yaml": pool(weight=0)})
    commit()
    assert (fired("clusters/3/pool.yaml"), fired("clusters/4/pool.yaml")) == (["schema/invalid"], [])
    assert len(renders) == 2


def test_of_many_applications_only_those_of_the_cluster_are_rendered(repo, renders):
    write_clusters(with_install=False)
    for index in range(12):
        sources = {"nodes": folder_source(f"clusters/{index}"), "karpenter": remote_chart(f"1.{index}.0")}
        listed = [application(f"{name}-{index}", source, f"https://{index}") for name, source in sources.items()]
        write({f"argocd/{index}.yaml": listed})
    write({"clusters/3/pool.yaml": pool(version="v1beta1")})
    commit()
    [finding] = findings("clusters/3/pool.yaml")
    assert (finding["rule"], finding["clusters"], len(renders)) == ("schema/removed-api", ["https://3"], 1)


def test_a_second_try_renders_nothing_again(repo, renders):
    write_clusters()
    write({"clusters/3/pool.yaml": pool(node_class="missing")})
    commit()
    assert (fired("clusters/3/pool.yaml"), len(renders)) == (["nodepool/missing-nodeclass"], 12)


def test_unrelated_files_are_not_parsed(repo, monkeypatch):
    write({"nodes/a.yaml": [pool(), node_class()]} | {f"data/{index}.yaml": "other: 1\n" for index in range(200)})
    commit()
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


def random_file(dice, folders):
    folder, name = dice.choice(folders), dice.choice(["general", "batch"])
    server = dice.choice(["https://kubernetes.default.svc", "https://one", "https://two"])
    selector = dice.choice([{"karpenter.sh/nodepool": name}, {"team": "a"}])
    choices = [
        pool(name, dice.choice(["v1", "v1beta1"]), dice.choice(["default", "gpu"]), labels={"team": dice.choice("ab")}),
        [pool(name, limits={"cpu": "4"}, replicas=dice.choice([None, 1])), node_class()],
        node_class(dice.choice(["default", "gpu"]), kubelet={"maxPods": 5}),
        controller(dice.choice(["0.37.8", "1.8.2"]), FEATURE_GATES="StaticCapacity=false"),
        [workload(requests={"cpu": "3"}, replicas=2, nodeSelector=selector), pod_budget(minAvailable=2)],
        workload("agent", "DaemonSet", {"cpu": "500"}),
        application(name, folder_source(folder), server),
        application("karpenter", remote_chart(dice.choice(["0.37.4", "1.8.2"])), server),
        "kind: EC2NodeClass\nmetadata: {name: gpu\n",
        "unrelated: true\n",
    ]
    return dice.choices(choices, [3, 3, 3, 2, 3, 1, 1, 1, 0.3, 0.5])[0]


def write_a_random_repository(seed):
    dice = random.Random(seed)
    folders, overlays = dice.sample(FOLDERS, dice.randint(2, 4)), []
    for folder in folders:
        files = {f"{index}.yaml": random_file(dice, folders) for index in range(dice.randint(1, 3))}
        if dice.random() < 0.35:
            bases = [os.path.relpath(base, folder) for base in overlays if dice.random() < 0.4]
            files["kustomization.yaml"] = kustomization(*files, *bases)
            overlays.append(folder)
        write(files, folder)
    if dice.random() < 0.15:
        write({".karplint.yaml": {"clusters": {"declared": {"paths": [f"{dice.choice(folders)}/", "1.yaml"]}}}})
    Path(".git").mkdir()


@pytest.mark.parametrize("first_seed", range(0, 24, 6))
def test_any_file_of_any_layout_gets_the_findings_of_a_full_run(tmp_path, monkeypatch, first_seed):
    compared = 0
    for seed in range(first_seed, first_seed + 6):
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        write_a_random_repository(seed)
        compared += compare_each_file_with_a_full_run()
    assert compared > 0
