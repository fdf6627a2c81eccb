"""The output of `terraform show -json`, which holds both states."""

import json

import pytest
from support import fired, node_class, pool, run, write

from karplint.kube.yaml.writer import stream


def change(before, after, actions=("update",), kind="kubernetes_manifest", unknown=None):
    def values(obj):
        return obj and ({"manifest": obj} if kind == "kubernetes_manifest" else {"yaml_body": stream([obj])})

    states = {"before": values(before), "after": values(after), "after_unknown": unknown or {}}
    name = (before or after)["kind"].lower()
    return {"address": f"{kind}.{name}", "mode": "managed", "type": kind, "change": {"actions": actions, **states}}


def write_plan(*changes):
    secret = {"type": "aws_db_instance", "change": {"actions": ["create"], "after": {"password": "hunter2"}}}
    kept = change(node_class(), node_class(), ["no-op"])
    plan = {"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [secret, kept, *changes]}
    write({"plan.json": json.dumps(plan)})


def actions():
    [cluster] = json.loads(run("plan", "plan.json", "--format=json").stdout)["clusters"]
    return [listed["action"] for listed in cluster["pools"]]


@pytest.mark.parametrize("kind", ["kubernetes_manifest", "kubectl_manifest"])
@pytest.mark.parametrize(
    ("after", "steps", "expected"),
    [
        (pool(), ["no-op"], "unchanged"),
        (pool(labels={"a": "b"}), ["update"], "replaces-all"),
        (pool(weight=5), ["delete", "create"], "deleted"),
        (None, ["delete"], "deleted"),
        (None, ["forget"], "unchanged"),
    ],
)
def test_what_terraform_does_to_a_pool(repo, kind, after, steps, expected):
    write_plan(change(pool(), after, steps, kind))
    assert actions() == [expected]
    assert fired("plan.json") == (["drift/pool-deleted"] if expected == "deleted" else [])


def test_a_value_that_is_known_only_after_apply_is_not_missing(repo):
    unknown = {"manifest": {"spec": {"template": {"metadata": {"labels": {"team": True}}}}}}
    after = pool(labels={"x": "y"})
    write_plan(change(pool(labels={"x": "y", "team": "a"}), after, unknown=unknown))
    assert (fired("plan.json"), actions()) == ([], ["may-replace"])


def test_a_pool_that_is_wholly_unknown_is_not_called_deleted(repo):
    write_plan(change(pool(), None, kind="kubectl_manifest", unknown={"yaml_body": True}))
    assert (fired("plan.json"), actions()) == (["input/unread-pool"], ["unknown"])


@pytest.mark.parametrize("form", ["full", "json", "sarif", "markdown"])
def test_no_output_quotes_the_plan(repo, form):
    write_plan(change(None, pool(weight=101), ["create"]))
    output = run("check", "plan.json", "--format", form).output
    assert "schema/invalid" in output
    assert "hunter2" not in output


def test_a_plan_can_be_piped_in(repo):
    write_plan(change(None, pool(weight=101), ["create"]))
    assert fired("-", input=(repo / "plan.json").read_text()) == ["schema/invalid"]


def test_a_plan_that_is_cut_short_is_refused(repo):
    write_plan(change(pool(), pool()))
    write({"plan.json": (repo / "plan.json").read_text()[:-9]})
    result = run("plan", "plan.json")
    assert (result.exit_code, "plan.json:1: this plan is not valid JSON" in result.output) == (2, True)


def printed_for(edited, **more):
    kept = change(pool(), pool(), ["no-op"])
    write(
        {
            "plan.json": json.dumps(
                {"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [kept, edited], **more}
            )
        }
    )
    assert actions() == ["replaces-all"]
    return "".join(run(command, "plan.json", "--format=json").output for command in ("plan", "check", "render"))


@pytest.mark.parametrize(
    ("kind", "marks"),
    [("kubernetes_manifest", {"manifest": {"spec": {"tags": {"a": True}}}}), ("kubectl_manifest", {"yaml_body": True})],
)
def test_what_is_marked_on_one_side_is_shown_on_neither(repo, kind, marks):
    edited = change(*(node_class(tags={"a": f"hunter{digit}"}) for digit in "12"), kind=kind)
    edited["change"]["after_sensitive"] = marks
    assert "hunter" not in printed_for(edited)


def test_a_body_is_shown_as_far_as_terraform_shows_it(repo):
    states = [node_class(tags={"a": f"hunter{digit}", "b": f"secret-{digit}", "c": f"plain{digit}"}) for digit in "12"]
    edited = change(*states, kind="kubectl_manifest")
    for side, obj in zip(("before", "after"), states, strict=True):
        edited["change"][f"{side}_sensitive"] = {"yaml_body": True}
        edited["change"][side]["yaml_body_parsed"] = stream([obj]).replace(
            obj["spec"]["tags"]["a"], "(sensitive value)"
        )
    output = {"before": "secret-1", "after": "secret-2", "before_sensitive": True, "after_sensitive": True}
    printed = printed_for(edited, output_changes={"token": output})
    assert ("hunter" in printed, "secret-" in printed, "plain2" in printed) == (False, False, True)


@pytest.mark.parametrize(
    ("names", "tag", "expected"),
    [
        (["prod"], "x", "replaces-all"),
        (["prod", "dev"], "prod", "replaces-all"),
        (["prod", "dev"], "dev", "unchanged"),
        (["prod", "dev"], "x", "unknown"),
    ],
)
def test_a_new_kubernetes_version_reaches_the_pools_of_its_own_cluster(repo, names, tag, expected):
    def cluster(name):
        states = {
            "before": {"name": name, "version": "1.33"},
            "after": {"name": name, "version": "1.34" if name == "prod" else "1.33"},
        }
        return {"address": f"aws_eks_cluster.{name}", "mode": "managed", "type": "aws_eks_cluster", "change": states}

    kept = [change(obj, obj, ["no-op"]) for obj in (pool(), node_class(tags={"cluster": tag}))]
    plan = {"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [*kept, *map(cluster, names)]}
    write({"plan.json": json.dumps(plan)})
    assert actions() == [expected]
