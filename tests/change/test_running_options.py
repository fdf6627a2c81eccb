"""Argo CD also goes by the options on the running object, and prunes what left Git long ago."""

import json

import pytest
from change.states import app, planned
from support import findings, node_class, pool, run, write

OPTIONS = "argocd.argoproj.io/sync-options"
FORCED = "Force=true,Replace=true"


def state(options="", weight=1, for_all=(), prune=True):
    application = app("nodes")
    application["spec"]["syncPolicy"] = {"automated": {"prune": prune}, "syncOptions": list(for_all)}
    return {"nodes/a.yaml": [marked(options, weight=weight), node_class()], "app.yaml": application}


def marked(options, name="general", **spec):
    return pool(name, annotations={OPTIONS: options} if options else {}, **spec)


def tracked(obj, application="nodes"):
    identity = f"{application}:karpenter.sh/NodePool:kube-system/{obj['metadata']['name']}"
    obj["metadata"].setdefault("annotations", {})["argocd.argoproj.io/tracking-id"] = identity
    return obj


@pytest.mark.parametrize(
    ("before", "after", "action"),
    [
        (state(FORCED), state(), "deleted"),
        (state(), state(FORCED), "deleted"),
        (state("Force=true"), state("Replace=true"), "deleted"),
        (*(state("Force=true,Replace=false", weight, ["Replace=true"]) for weight in (1, 2)), "deleted"),
        (state("Force=true"), state("Force=true", 2), "changed"),
        (state("Replace=true"), state("Replace=true", 2), "changed"),
    ],
)
def test_force_with_replace(repo, before, after, action):
    assert planned(before, after).actions == {"general": action}


def test_the_advice_on_force_leads_to_a_change_that_keeps_the_nodes(repo):
    planned(state(FORCED), state())
    [finding] = findings("after", "--base=before")
    assert f"kubectl annotate nodepool/general {OPTIONS}-" in finding["help"]
    write({"live.yaml": [tracked(marked("", weight=1)), node_class()]})
    assert findings("after", "--base=before", "--live=live.yaml") == []


def test_options_that_only_the_running_pool_has(repo):
    write({"live.yaml": [tracked(marked(FORCED, weight=1)), node_class()]})
    assert planned(state(), state(weight=2), "--live=live.yaml").actions == {"general": "deleted"}


@pytest.mark.parametrize(
    ("left_over", "prune", "action"),
    [
        (tracked(pool("old")), True, "deleted"),
        (tracked(pool("old")), False, "orphaned"),
        (tracked(marked("Prune=false", "old")), True, "orphaned"),
        (tracked(pool("old"), "another"), True, None),
        (pool("old"), True, None),
    ],
)
def test_turning_prune_on_deletes_what_is_left_over(repo, left_over, prune, action):
    write({"live.yaml": [tracked(pool(weight=1)), left_over, node_class()]})
    assert planned(state(prune=False), state(prune=prune), "--live=live.yaml").actions.get("old") == action
    reported = [(one["rule"], one["file"]) for one in findings("after", "--base=before", "--live=live.yaml")]
    assert reported == ([("drift/pool-deleted", "after/app.yaml")] if action == "deleted" else [])
    if action:
        [cluster] = json.loads(run("plan", "after", "--live=live.yaml", "--format=json").stdout)["clusters"]
        assert {one["name"]: one["action"] for one in cluster["pools"]}["old"] == action


def test_without_an_export_the_plan_says_what_prune_may_find(repo):
    assert "starts to prune" in planned(state(prune=False), state()).text
