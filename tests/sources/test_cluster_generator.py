"""The cluster generator: on Secrets, on the configuration, and on the paths that exist."""

import base64
import json
import shutil

import pytest
from support import (
    application,
    commit,
    findings,
    fired,
    folder_source,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    workload,
    write,
)

from karplint.kube.yaml.writer import stream

pytestmark = needs("helm")
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0\n",
    "chart/values.yaml": "weight: 1\n",
    "chart/templates/pool.yaml": stream([pool(weight="WEIGHT"), node_class()]).replace(
        "WEIGHT", "{{ .Values.weight }}"
    ),
    "clusters/dev/values.yaml": "weight: 2\n",
    "clusters/prod/values.yaml": "weight: 0\n",
}
BY_NAME = folder_source("chart", helm={"valueFiles": ["../clusters/{{.name}}/values.yaml"]})


def secret(name, server=None, annotations=None, **labels):
    metadata = {"name": f"cluster-{name}", "labels": {"argocd.argoproj.io/secret-type": "cluster", **labels}}
    fields = {"name": name, "server": server or f"https://{name}.example.com", "config": '{"bearerToken": "hunter2"}'}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": metadata | {"annotations": annotations or {}},
        "stringData": fields,
    }


def application_set(source=BY_NAME, name="nodes", **labels):
    spec = application("", source, server="{{.server}}")["spec"] | {"syncPolicy": {"automated": {"prune": True}}}
    template = {"metadata": {"name": name + "-{{.name}}"}, "spec": spec}
    generators = [{"clusters": {"selector": {"matchLabels": labels}}}]
    spec = {"goTemplate": True, "generators": generators, "template": template}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": name}, "spec": spec}


def pools_by_cluster(*args):
    listed = json.loads(run("clusters", "--format=json", *args).stdout)["clusters"]
    return {cluster["name"]: cluster["pools"] for cluster in listed if cluster["pools"]}


def actions(edit):
    shutil.copytree(".", "../before")
    edit()
    plan = json.loads(run("plan", "--base", "../before", "--format=json").stdout)
    return {cluster["name"]: each["action"] for cluster in plan["clusters"] for each in cluster["pools"]}


def test_secrets_give_the_clusters_that_a_selector_matches(repo, cache_folder):
    secrets = [secret("dev", nodes="yes"), secret("prod", nodes="yes"), secret("other")]
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in secrets[0].pop("stringData").items()}
    secrets[0]["data"] = encoded
    write(CHART | {"set.yaml": application_set(nodes="yes"), "secrets.yaml": secrets})
    assert pools_by_cluster() == {"dev": 1, "prod": 1}
    assert [(each["file"], each["clusters"]) for each in findings()] == [("clusters/prod/values.yaml", ["prod"])]
    printed = run("render", "-v").output + run("check", "-v").output + run("clusters", "-v").output
    stored = b"".join(path.read_bytes() for path in cache_folder.rglob("*") if path.is_file())
    assert b"prod" in stored
    assert "hunter2" not in printed + stored.decode(errors="replace")


def test_a_template_cannot_reach_the_credentials(repo):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
    source = folder_source("chart", helm={"releaseName": "{{.config}}{{toJson .}}"})
    write(
        CHART | {"set.yaml": application_set(source, a="b"), "secrets.yaml": secret("dev", annotations=applied, a="b")}
    )
    result = run("render", "-v")
    assert ("dev.example.com" in result.output, "hunter2" in result.output) == (True, False)


def test_a_secret_that_a_chart_renders_counts(repo):
    registry = {"registry/Chart.yaml": CHART["chart/Chart.yaml"], "registry/templates/a.yaml": secret("dev", a="b")}
    write(
        CHART | registry | {"apps.yaml": [application_set(a="b"), application("registry", folder_source("registry"))]}
    )
    assert pools_by_cluster() == {"dev": 1}


def test_a_server_and_a_name_are_one_cluster(repo):
    install = application("karpenter", remote_chart("1.3.3"), server="https://dev.example.com/")
    write(CHART | {"set.yaml": [application_set(a="b"), install], "secrets.yaml": secret("dev", a="b")})
    [dev] = json.loads(run("clusters", "--format=json", "--cluster=https://dev.example.com").stdout)["clusters"]
    assert (dev["name"], dev["karpenter"], dev["pools"]) == ("dev", "1.3.3", 1)


def test_each_argo_cd_has_its_own_secrets(repo):
    for name in ("dev", "prod"):
        write({f"{name}/set.yaml": application_set(a="b"), f"{name}/secret.yaml": secret(name, a="b")}, "hubs")
    write(CHART)
    assert pools_by_cluster() == {"dev": 1, "prod": 1}


def test_the_configuration_gives_clusters_with_labels_and_annotations(repo):
    install = remote_chart('{{index .metadata.annotations "release"}}')
    clusters = {"prod": {"labels": {"a": "b"}, "annotations": {"release": "1.3.3"}}, "dev": {"labels": {"a": "c"}}}
    sets = [application_set(a="b"), application_set(install, "karpenter", a="b")]
    write(CHART | {"set.yaml": sets, ".karplint.yaml": {"clusters": clusters}})
    listed = json.loads(run("clusters", "--format=json").stdout)["clusters"]
    assert [(each["name"], each["karpenter"]) for each in listed if each["pools"]] == [("prod", "1.3.3")]


@pytest.mark.parametrize(
    ("path", "labels", "expected"),
    [
        ("../clusters/{{.name}}/values.yaml", {}, ["dev", "prod"]),
        ("/{{.metadata.annotations.basepath}}clusters/{{.name}}/values.yaml", {}, ["dev", "prod"]),
        ("../clusters/{{.metadata.labels.env}}/values.yaml", {}, ["clusters with env=dev", "clusters with env=prod"]),
        ("../clusters/{{.metadata.labels.env}}/values.yaml", {"env": "prod"}, ["clusters with env=prod"]),
    ],
)
def test_with_no_known_cluster_each_matching_file_is_tried(repo, path, labels, expected):
    write(CHART | {"set.yaml": application_set(folder_source("chart", helm={"valueFiles": [path]}), **labels)})
    assert list(pools_by_cluster()) == expected
    [finding] = findings()
    assert (finding["file"], "it is assumed" in finding["notes"][-1]) == ("clusters/prod/values.yaml", True)


def test_a_guessed_cluster_gets_what_all_selected_clusters_get(repo):
    sets = [application_set(), application_set(remote_chart("1.3.3"), "karpenter")]
    write(CHART | {"set.yaml": sets})
    listed = json.loads(run("clusters", "--format=json").stdout)["clusters"]
    assert [each["karpenter"] for each in listed if each["pools"]] == ["1.3.3", "1.3.3"]


def test_a_secret_with_an_encrypted_name_gives_no_name(repo):
    sealed = secret("ENC[AES256_GCM,data:abc]", "ENC[AES256_GCM,data:def]") | {
        "metadata": secret("a", a="b")["metadata"]
    }
    write(CHART | {"set.yaml": application_set(a="b"), "secrets.yaml": sealed})
    assert list(pools_by_cluster()) == ["dev", "prod"]


def test_a_baseline_from_before_the_secret_still_holds(repo):
    write(CHART | {"set.yaml": application_set(folder_source("chart"), a="b"), "chart/values.yaml": "weight: 0"})
    run("check", "--write-baseline")
    write({"secrets.yaml": secret("dev", a="b")})
    assert (fired(), report()["summary"]["baselined"]) == ([], 1)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([secret("dev", a="b")], [secret("dev", a="c")], {"dev": "deleted"}),
        ([secret("dev", a="b")], [secret("dev", a="b", more="x")], {"dev": "unchanged"}),
        ([secret("dev", a="b")], [secret("test", "https://dev.example.com", a="b")], {"test": "unchanged"}),
        ([], [secret("dev", a="b")], {"clusters with a=b": "unknown"}),
    ],
    ids=["no longer selected", "another label", "renamed", "the first Secret"],
)
def test_the_plan_follows_a_secret(repo, before, after, expected):
    stable = application_set(folder_source("chart"), a="b")
    stable["spec"]["template"]["metadata"]["name"] = "nodes"
    write(CHART | {"set.yaml": stable, "secrets.yaml": before})
    assert expected.items() <= actions(lambda: write({"secrets.yaml": after})).items()


def test_the_first_secret_deletes_no_application(repo):
    write(CHART | {"set.yaml": application_set(folder_source("chart"), a="b"), "chart/templates/a.yaml": workload()})
    commit()
    write({"secrets.yaml": secret("dev", a="b")})
    assert fired("--base=HEAD", "--select=sync") == []


def test_a_guessed_cluster_that_loses_its_file_is_not_said_to_lose_its_pools(repo):
    write(CHART | {"set.yaml": application_set(), "clusters/prod/values.yaml": "weight: 3"})
    assert actions(lambda: shutil.rmtree("clusters/prod")) == {"dev": "unchanged", "prod": "unknown"}


def test_a_sample_of_a_secret_registers_no_cluster(repo):
    write(CHART | {"set.yaml": application_set(a="b"), "cluster-template.yaml": secret("NAME", a="b")})
    assert list(pools_by_cluster()) == ["dev", "prod"]
