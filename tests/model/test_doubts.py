"""Doubts decide severities and verdicts, and the words of a message decide nothing."""

import pytest
from change.states import app
from support import fired, needs, node_class, pool, write

from karplint.loading.config.request import Request
from karplint.loading.survey import survey
from karplint.model.doubts import Cause, Doubt, Relevance, severity_of
from karplint.planning.doubts import verdict_in_doubt
from karplint.planning.result import Action, PoolPlan
from karplint.report.findings import Severity
from karplint.sources.deployers.argocd import Application
from karplint.sources.session import Session

GUESS, SHOWN = Doubt.guess(Cause.GUESS), Doubt(Cause.SYNTAX)


@pytest.mark.parametrize(
    ("usual", "relevance", "doubts", "severity"),
    [
        ("error", Relevance.MATTERS, [SHOWN], "error"),
        ("error", Relevance.MATTERS, [SHOWN, GUESS], "warning"),
        ("info", Relevance.MATTERS, [GUESS], "info"),
        ("error", Relevance.REACHES_NO_CLUSTER, [], "info"),
        ("warning", Relevance.NOT_ABOUT_KARPENTER, [GUESS], "info"),
    ],
)
def test_severity_follows_from_how_sure_and_how_relevant(usual, relevance, doubts, severity):
    assert severity_of(Severity(usual), relevance, doubts) == severity


def test_only_a_verdict_that_keeps_the_nodes_falls_to_a_doubt():
    fallen = {action for action in Action if verdict_in_doubt(PoolPlan("a", action), "why").action is not action}
    assert fallen == {Action.UNCHANGED, Action.CHANGED}


@needs("kustomize")
@pytest.mark.parametrize(
    ("source", "expected"),
    [({"kustomize": {"version": "v5.4.3"}}, ["input/unfilled-placeholder"]), ({"targetRevision": "v1.2"}, [])],
)
def test_only_another_revision_may_lack_a_variable_that_is_here(repo, source, expected):
    write({"nodes/kustomization.yaml": "resources: [a.yaml]", "nodes/a.yaml": [pool(), node_class(role="${ROLE}")]})
    write({"app.yaml": app("nodes", **source)})
    assert fired() == expected


def test_an_application_knows_its_objects_project_policy_and_parent(repo):
    child = app("nodes")
    child["spec"] |= {"project": "platform", "syncPolicy": {"automated": {}, "syncOptions": ["Replace=true"]}}
    write({"root.yaml": app("apps", "root"), "apps/a.yaml": child, "nodes/a.yaml": pool()})
    with Session() as session:
        [cluster] = survey(Request((".",)), session).clusters
        found = Application.by_name(cluster.bundles)
    nodes = found["nodes"]
    assert (list(map(str, nodes.objects)), nodes.project) == (["NodePool general"], "platform")
    assert (nodes.never_prunes, nodes.sync_options) == (True, {"Replace=true"})
    assert nodes.manifest.bundle is found["root"].bundle
