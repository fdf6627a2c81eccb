import json

from support import application, folder_source, node_class, pool, remote_chart, run, write

from karplint.kube.yaml.reader import read_documents

SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "token"}, "stringData": {"key": "hunter2"}}


def printed(result):
    return [document.data for document in read_documents(result.stdout)]


def two_clusters():
    apps = [application(name, folder_source(name), f"https://{name}") for name in ("a", "b")]
    write({"apps.yaml": apps, "a/nodes.yaml": [pool(weight=1), node_class()], "b/nodes.yaml": pool(weight=2)})


def test_one_cluster_can_be_piped_on(repo):
    two_clusters()
    result = run("render", "--cluster", "https://a")
    assert (result.exit_code, printed(result)) == (0, [pool(weight=1), node_class()])
    assert run("check", "-", input=result.stdout).exit_code == 0


def test_json_lists_each_cluster(repo):
    two_clusters()
    clusters = json.loads(run("render", "--format", "json").stdout)["clusters"]
    assert {cluster["name"]: len(cluster["objects"]) for cluster in clusters} == {
        "https://a": 2,
        "https://b": 1,
        "default": 2,
    }
    assert "pick one with --cluster" in run("render").stderr


def test_the_values_of_secrets_are_blanked_wherever_they_are(repo):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(SECRET)}
    holder = application("app", remote_chart("1.0.0", "other", valuesObject={"extraObjects": [SECRET]}))
    write({"all.yaml": [SECRET | {"metadata": {"name": "token", "annotations": applied}}, holder]})
    assert printed(run("render"))[0]["stringData"] == {"key": ""}
    assert "hunter2" not in run("render").output + run("render", "--format", "json").output


def test_modelled_objects_are_marked(repo):
    write({"all.yaml": [application("karpenter", remote_chart("1.3.0")), pool()]})
    result = run("render")
    marked = {obj["kind"] for obj in printed(result) if "karplint/modelled" in obj["metadata"].get("annotations", {})}
    assert marked == {"Deployment", "Service", "CustomResourceDefinition"}
    assert "modelled rather than rendered" in result.stderr
    [cluster] = json.loads(run("render", "--format", "json").stdout)["clusters"]
    assert "Deployment karpenter" in cluster["modelled"] and "NodePool general" not in cluster["modelled"]


def test_output_that_may_lack_a_pool_is_a_failure(repo):
    write({"good.yaml": node_class(), "bad.yaml": "apiVersion: karpenter.sh/v1\nkind: NodePool\nspec: [\n"})
    result = run("render")
    assert (result.exit_code, printed(result)) == (2, [node_class()])
    assert "bad.yaml" in result.stderr
