"""What a repository with no configuration is told: only what is shown fails the run, and what was not read is said."""

import json
import re
from pathlib import Path

import pytest
from support import (
    application,
    commit,
    controller,
    fired,
    folder_source,
    git,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    write,
)

from karplint.kube.yaml.writer import stream

OLD = pool(version="v1beta1")
SCRIPT = f"cat <<EOF\n{stream([pool()])}EOF\n"


def severities(rule):
    return [each["severity"] for each in report()["findings"] if each["rule"] == rule]


@pytest.mark.parametrize(
    ("files", "server", "expected"),
    [
        (("dev/a.yaml", "prod/a.yaml"), "https://one.example.com", ["warning"]),
        (("a.yaml", "b.yaml"), "https://kubernetes.default.svc", ["info"]),
        (("a.yaml", "b.yaml"), "${SERVER}", ["info"]),
    ],
)
def test_duplicates_fail_only_if_they_are_shown_to_meet(repo, files, server, expected):
    for weight, file in enumerate(files, 1):
        write({file: application(f"a{weight}", folder_source(f"p{weight}"), server)})
        write({f"p{weight}/pool.yaml": pool(weight=weight)})
    assert severities("input/duplicate-object") == expected


def test_applications_below_one_root_meet(repo):
    write({f"apps/{n}.yaml": application(f"a{n}", folder_source(f"p{n}")) for n in (1, 2)})
    write(
        {f"p{n}/pool.yaml": pool(weight=n) for n in (1, 2)} | {"root.yaml": application("root", folder_source("apps"))}
    )
    assert severities("input/duplicate-object") == ["warning"]


def test_the_nearest_installs_give_their_release_if_they_agree(repo):
    write({f"one/envs/{name}/install.yaml": controller("1.3.3") for name in ("a", "b")} | {"one/pools/a.yaml": OLD})
    write({"two/envs/a/install.yaml": controller("1.0.14")})
    assert severities("schema/removed-api") == ["warning"]
    write({"one/envs/b/install.yaml": controller("1.0.14")})
    assert (fired(), "karplint init" in report()["notes"][-1]) == ([], True)
    write({".karplint.yaml": "version: 1"})
    assert "karplint init" not in str(report())


def test_a_release_does_not_pass_to_the_pool_of_another_provider(repo):
    foreign = pool(claim={"nodeClassRef": {"group": "karpenter.k8s.example", "kind": "OtherNodeClass"}})
    write({"install.yaml": controller("0.36.2"), "pool.yaml": foreign})
    assert fired() == []


@pytest.mark.parametrize(
    ("source", "is_aws"),
    [
        ({"repoURL": "public.ecr.aws", "chart": "karpenter/karpenter"}, True),
        ({"repoURL": "https://charts.example.com/karpenter-gcp"}, False),
        ({"helm": {"valuesObject": {"settings": {"compartmentId": "a"}}}}, False),
    ],
)
def test_only_aws_chart_gives_a_release(repo, source, is_aws):
    write({"app.yaml": application("karpenter", remote_chart("1.3.3") | source), "pool.yaml": OLD})
    assert fired() == ["schema/removed-api"] * is_aws


def test_a_path_in_another_repository_is_not_followed(repo):
    sources = [folder_source("nodes", repoURL=f"https://example.com/team/{name}.git") for name in ("ours", "theirs")]
    write({"apps.yaml": [application(f"a{n}", source) for n, source in enumerate(sources)], "nodes/a.yaml": pool()})
    commit()
    assert report()["summary"]["skipped"] == 0
    git("remote", "add", "origin", "git@example.com:fork/ours.git")
    assert (report()["summary"]["skipped"], report()["summary"]["pools"]) == (1, 1)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"scripts/nodes.sh": SCRIPT}, "warning"),
        ({"envs/test/nodes.sh": SCRIPT}, "warning"),
        ({"examples/nodes.sh": SCRIPT}, "info"),
        ({"nodes_test.sh": SCRIPT}, "info"),
        ({"a.tftpl": pool(), "main.tf": 'locals { a = "b.tftpl" }'}, "info"),
        ({"a.tftpl": pool(), "main.tf": 'locals { a = "a.tftpl" }'}, "warning"),
        ({"nodes.sh": SCRIPT.replace("cat", "cat > k8s/a.yaml"), "k8s/a.yaml": pool()}, "info"),
        ({"nodes.sh": SCRIPT + "kubectl apply -f k8s/a.yaml", "k8s/a.yaml": pool()}, "warning"),
        ({"a.yaml.j2": "{% if a %}\n" + stream([pool()]), "a.yaml": pool()}, "info"),
    ],
)
def test_an_unread_pool_is_a_warning_only_if_it_may_reach_a_cluster(repo, files, expected):
    write(files)
    assert severities("input/unread-pool") == [expected]


def test_the_advice_on_a_template_gets_it_read(repo):
    write({"pool.yaml.in": pool(weight=0)})
    assert "name the file" in report()["findings"][0]["help"]
    assert fired(".", "pool.yaml.in") == ["schema/invalid"]


@pytest.mark.parametrize(
    ("chart", "values", "expected"),
    [
        ("platform", {"ec2NodeClasses": {"a": {"role": "a"}}}, ["input/unread-pool"]),
        ("karpenter-nodepool", {}, ["input/unread-pool"]),
        ("opensearch-cluster", {"nodePools": [{"component": "masters"}]}, []),
        ("web", {"nodeSelector": {"karpenter.sh/nodepool": "a"}}, []),
    ],
)
def test_pools_in_a_remote_chart(repo, chart, values, expected):
    write({"app.yaml": application("a", remote_chart("1.0.0", chart, valuesObject=values))})
    assert fired() == expected
    run("check", "--write-baseline")
    assert (fired(), report()["summary"]["baselined"]) == (expected, 0)


def test_the_last_line_says_if_no_pool_was_checked(repo):
    write({"app.yaml": application("karpenter", remote_chart("1.3.3"))})
    assert run("check").stdout.endswith("Karpenter is installed, but no pool was checked.\n")
    write({"pool.yaml": pool()})
    assert "no pool" not in run("check").stdout + run("check", "app.yaml").stdout


def test_no_hint_asks_for_a_release_that_is_configured(repo):
    write({"app.yaml": application("karpenter", remote_chart("${VERSION}")), "pool.yaml": pool()})
    assert "--karpenter-version" in run("check").output
    write({".karplint.yaml": "karpenter-version: '1.3.3'"})
    assert "--karpenter-version" not in run("check").output


def test_clusters_leads_with_those_that_have_pools(repo):
    write({f"envs/{name}/a.yaml": controller("1.3.3") for name in "abc"} | {"envs/c/pool.yaml": pool()})
    lines = run("clusters").stdout.splitlines()
    assert (lines[0].split(":")[0], lines[-1]) == ("envs/c", "and 2 groups without pools; --verbose lists each")
    assert len(json.loads(run("clusters", "--format=json").stdout)["clusters"]) == 3


def test_init_writes_what_was_found_and_changes_no_finding(repo):
    write({"envs/a\n[b]/a.yaml": [controller("1.3.3"), OLD], "envs/c/a.yaml": [pool(), node_class()], "a.sh": SCRIPT})
    before = report()["findings"]
    assert run("init").exit_code == 0
    text = Path(".karplint.yaml").read_text()
    assert all(part in text for part in ('"envs/c"', '"1.3.3"', '"/a.sh"'))
    assert report()["findings"] == before
    assert (run("init").exit_code, run("init", "envs").exit_code, Path(".karplint.yaml").read_text()) == (2, 2, text)
    write({".karplint.yaml": re.sub(r"(?m)^( *)# (?=\S+:|\"|- )", r"\1", text)})
    assert (fired(), report()["summary"]["clusters"]) == (["upgrade/unsupported-kubernetes", "schema/removed-api"], 2)


def test_a_file_that_one_cluster_gets_twice_has_its_fault_once(repo):
    write({"apps.yaml": [application(name, folder_source("nodes")) for name in "ab"], "nodes/a.yaml": pool(weight=0)})
    assert fired() == ["sync/shared-object", "schema/invalid"]


@pytest.mark.parametrize(("path", "expected"), [("web", []), ("infra", ["error"]), ("*", ["error"])])
def test_a_broken_app_of_apps_is_unread_input_if_it_may_lead_to_pools(repo, path, expected):
    write({"root.yaml": application("root", folder_source("apps", helm={"releaseName": "a"}))})
    write({"apps/a.yaml": application("a", folder_source(path)), "web/a.yaml": "", "infra/karpenter/a.yaml": ""})
    assert severities("input/render-failed") == expected
    assert severities("sync/invalid-source") == ([] if expected else ["warning"])
