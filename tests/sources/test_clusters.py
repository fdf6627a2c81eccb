import json

import pytest
from support import (
    CLUSTER_NAME,
    application,
    commit,
    controller,
    findings,
    fired,
    folder_source,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    write,
)

OLD = pool(version="v1beta1")


def clusters(*args):
    return {
        each["name"]: each["karpenter"]
        for each in json.loads(run("clusters", *args, "--format", "json").stdout)["clusters"]
    }


def files_with(rule, *args):
    return [each["file"] for each in findings(*args) if each["rule"] == rule]


def test_the_nearest_folder_with_an_install(repo):
    for name, version in (("a", "1.0.14"), ("b", "1.2.0")):
        write({f"{name}/karpenter/install.yaml": controller(version), f"{name}/nodes/pool.yaml": OLD})
    assert clusters() == {"a": "1.0.14", "b": "1.2.0"}
    assert files_with("schema/removed-api") == ["b/nodes/pool.yaml"]


@pytest.mark.parametrize(("one", "other"), [("clusters/a", "clusters/b"), ("prod", "dev")])
def test_one_environment_does_not_lend_its_release_to_another(repo, one, other):
    write({f"{one}/install.yaml": controller("1.2.0"), f"{other}/pool.yaml": OLD})
    assert fired() == []


def test_equal_names_in_folders_without_an_install_never_meet(repo):
    write({"east/pool.yaml": pool(weight=1), "west/pool.yaml": pool(weight=2)})
    assert fired() == []


def test_the_same_object_twice_in_one_cluster(repo):
    write({"install.yaml": controller("1.14.1"), "a/pool.yaml": pool(weight=1), "b/pool.yaml": pool(weight=1)})
    assert fired() == []
    write({"b/pool.yaml": pool(weight=2)})
    assert fired() == []
    write({".karplint.yaml": "clusters: {prod: {paths: ['*']}}"})
    assert fired() == ["input/duplicate-object"]


def test_each_cluster_may_run_its_own_argo_cd(repo):
    for name, version in (("a", "1.0.14"), ("b", "1.2.0")):
        apps = [application("karpenter", remote_chart(version)), application("nodes", folder_source("nodes"))]
        write({f"sites/{name}/apps.yaml": apps})
    write({"nodes/pool.yaml": OLD})
    [finding] = findings()
    assert (finding["file"], finding["clusters"], finding["chain"]) == (
        "nodes/pool.yaml",
        ["sites/b"],
        ["Application nodes"],
    )


def test_the_configuration_overrides_the_grouping(repo):
    config = (
        "clusters:\n  old: {paths: [a.yaml], karpenter-version: 1.0}\n  new: {paths: ['b*'], karpenter-version: 1.10}\n"
    )
    write({".karplint.yaml": config, "a.yaml": OLD, "b.yaml": OLD})
    assert clusters() == {"new": "1.10.2", "old": "1.0.14"}
    assert files_with("schema/removed-api") == ["b.yaml"]
    assert fired("--karpenter-version", "1.0.14") == fired("--cluster", "old") == []


def test_a_file_is_checked_with_the_rest_of_its_cluster(repo):
    apps = [
        application("karpenter", remote_chart("1.2.0"), "https://a"),
        application("nodes", folder_source("nodes"), "https://a"),
    ]
    write({"apps/all.yaml": apps, "nodes/old.yaml": OLD, "nodes/other.yaml": pool("other", weight=0)})
    commit()
    assert fired("nodes/old.yaml") == ["schema/removed-api"]
    assert fired("nodes/old.yaml", "--isolated") == []


def test_one_fault_in_many_clusters_is_one_finding(repo):
    write({"apps.yaml": [application(f"n{index}", folder_source("nodes"), f"https://{index}") for index in range(50)]})
    write({"nodes/pool.yaml": pool(weight=0)})
    [finding] = findings()
    assert len(finding["clusters"]) == 50
    assert "in 50 clusters" in run("check").stdout


def test_directory_sources_and_app_of_apps(repo):
    options = {"recurse": True, "exclude": "{drafts/*,*.json}"}
    write(
        {
            "apps/root.yaml": application("root", folder_source("apps")),
            "apps/karpenter.yaml": application("karpenter", remote_chart("1.2.0"), "https://a"),
            "apps/nodes.yaml": application("nodes", folder_source("nodes", directory=options), "https://a"),
            "apps/away.yaml": application(
                "away", folder_source("not/here", repoURL="https://example.com/b"), "https://a"
            ),
            "nodes/deep/pool.yaml": OLD,
            "nodes/drafts/pool.yaml": OLD,
            "nodes/skipped.yaml": "# +argocd:skip-file-rendering\napiVersion: karpenter.sh/v1\nkind: NodePool\n",
        }
    )
    write({"nodes/drafts/pool.yaml": node_class(), "nodes/classes.json": json.dumps(node_class("other"))})
    result = report()
    assert [(each["rule"], each["file"]) for each in result["findings"]] == [
        ("input/skipped", "apps/away.yaml"),
        ("schema/removed-api", "nodes/deep/pool.yaml"),
    ]
    assert result["findings"][1]["chain"] == ["Application root", "Application nodes"]
    assert result["summary"]["skipped"] == 1


def test_values_of_a_remote_chart_come_from_a_ref_source(repo):
    sources = [
        remote_chart("0.36.2", valueFiles=["$git/values/karpenter.yaml"]),
        {"repoURL": "https://git.example.com/a", "ref": "git"},
    ]
    write({"app.yaml": application("karpenter", sources), "values/karpenter.yaml": "webhook:\n  enabled: true\n"})
    assert fired() == ["ownership/webhook-leak"]
    write({"values/karpenter.yaml": "{}\n"})
    assert fired() == []


def test_values_out_of_sight_make_an_error_a_warning(repo):
    write({"app.yaml": application("karpenter", remote_chart("0.37.4", valueFiles=["$other/values/a.yaml"]))})
    assert [each["severity"] for each in findings()] == ["warning"]


def application_set(generators, source, server, **more):
    template = {key: application("karpenter", source, server)[key] for key in ("metadata", "spec")}
    spec = {"generators": generators, "template": template, **more}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "set"}, "spec": spec}


@pytest.mark.parametrize("go_style", [False, True])
def test_a_matrix_of_git_files_and_a_list(repo, go_style):
    dot = "." * go_style
    generators = [
        {
            "matrix": {
                "generators": [
                    {"git": {"files": [{"path": "sites/**/config.yaml"}]}},
                    {"list": {"elements": [{"chart": "karpenter"}]}},
                ]
            }
        }
    ]
    source = remote_chart(f"{{{{{dot}karpenter.version}}}}", f"{{{{ {dot}chart }}}}")
    source["helm"] = {"valuesObject": CLUSTER_NAME}
    write({"set.yaml": application_set(generators, source, f"https://{{{{{dot}path.basename}}}}", goTemplate=go_style)})
    write(
        {
            "sites/a/config.yaml": "karpenter:\n  version: 0.37.4\n",
            "sites/b/config.yaml": "karpenter:\n  version: 1.2.0\n",
        }
    )
    [finding] = findings()
    assert (finding["rule"], finding["file"], finding["line"], finding["clusters"]) == (
        "ownership/webhook-leak",
        "sites/a/config.yaml",
        2,
        ["https://a"],
    )


@needs("helm")
def test_git_directories(repo):
    generators = [{"git": {"directories": [{"path": "sites/*"}, {"path": "sites/b", "exclude": True}]}}]
    sources = [remote_chart("1.2.0"), folder_source("{{ .path.path }}")]
    write(
        {
            "set.yaml": application_set(
                generators, sources, 'https://{{ index .path.segments 1 | upper | printf "%s-1" }}', goTemplate=True
            )
        }
    )
    write({"sites/a/pool.yaml": OLD, "sites/b/pool.yaml": node_class()})
    assert [each["clusters"] for each in findings()] == [["https://A-1"]]
    assert "https://B-1" not in clusters()


@pytest.mark.parametrize(
    ("version", "expected"), [("0.37.4", ["ownership/webhook-leak"]), ("{{ .metadata.labels.version }}", [])]
)
def test_a_generator_that_needs_a_cluster(repo, version, expected):
    write({"set.yaml": application_set([{"clusters": {}}], remote_chart(version), "{{ .server }}", goTemplate=True)})
    assert fired() == expected
    assert report()["summary"]["skipped"] == (not expected)


def test_inline_values_that_depend_on_the_cluster(repo):
    source = remote_chart("1.2.0", values="settings: {clusterName: {{ .name }}}")
    write({"set.yaml": application_set([{"clusters": {}}], source, "{{ .server }}", goTemplate=True)})
    assert fired() == []


@needs("helm")
def test_a_template_patch(repo):
    patch = '{{- if eq .env "old" }}\nspec: {source: {targetRevision: 0.37.4}}\n{{- else }}\n{{- end }}\n'
    generators = [{"list": {"elements": [{"env": "old"}, {"env": "new"}]}}]
    write(
        {
            "set.yaml": application_set(
                generators, remote_chart("1.2.0"), "https://{{ .env }}", goTemplate=True, templatePatch=patch
            )
        }
    )
    assert [each["clusters"] for each in findings()] == [["https://old"]]


def flux(kind, name, group, **spec):
    return {
        "apiVersion": f"{group}.toolkit.fluxcd.io/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "kube-system"},
        "spec": spec,
    }


def test_flux_gives_the_release_and_does_not_leak(repo):
    write(
        {
            "clusters/a/infra.yaml": flux(
                "Kustomization", "infra", "kustomize", path="./infra", postBuild={"substitute": {"VERSION": "0.37.4"}}
            ),
            "clusters/a/nodes.yaml": flux("Kustomization", "nodes", "kustomize", path="./nodes"),
            "infra/release.yaml": flux(
                "HelmRelease",
                "karpenter",
                "helm",
                chartRef={"kind": "OCIRepository", "name": "chart"},
                values=CLUSTER_NAME,
            ),
            "infra/source.yaml": flux(
                "OCIRepository", "chart", "source", url="oci://charts.example.com/karpenter", ref={"tag": "${VERSION}"}
            ),
            "nodes/pool.yaml": pool(claim={"terminationGracePeriod": "1h"}),
        }
    )
    assert clusters() == {"clusters/a": "0.37.4"}
    assert fired() == ["conversion/lossy"]


def test_paths_may_start_at_a_folder_below_the_checked_one(repo):
    apps = [
        application("karpenter", remote_chart("1.2.0"), "https://a"),
        application("n", folder_source("nodes"), "https://a"),
    ]
    write({"gitops/apps/all.yaml": apps, "gitops/nodes/pool.yaml": OLD})
    assert [each["chain"] for each in findings()] == [["Application n"]]


def test_files_named_for_stages_are_for_different_clusters(repo):
    for stage, version, obj in (("dev", "1.2.0", pool(weight=1)), ("prod", "1.0.14", OLD)):
        write(
            {
                f"apps/karpenter-{stage}.yaml": application("karpenter", remote_chart(version)),
                f"apps/pools-{stage}.yaml": obj,
            }
        )
    assert (sorted(clusters().values()), fired()) == (["1.0.14", "1.2.0"], [])


@needs("kustomize")
def test_a_finding_in_several_clusters_has_the_names_of_each(repo):
    write({"base/kustomization.yaml": "resources: [a.yaml]\n", "base/a.yaml": [pool(weight=0), node_class()]})
    for name in ("dev", "prod"):
        write({f"envs/{name}/kustomization.yaml": f"resources: [../../base]\nnameSuffix: -{name}\n"})
    [finding] = [one for one in findings() if one["rule"] == "schema/invalid"]
    assert (finding["clusters"], "general-dev" in finding["message"]) == (["envs/dev", "envs/prod"], True)
    assert any(note.startswith("In envs/prod: ") and "general-prod" in note for note in finding["notes"])
