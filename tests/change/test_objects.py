"""What the plan says of every object, and the rules that read it."""

import json

import pytest
from change.states import CHART, NODES, app, helm_release
from support import controller, fired, folder_source, needs, remote_chart, report, run, workload, write

from karplint.kube import merged

OPTIONS, HOOK, WAVE = (f"argocd.argoproj.io/{name}" for name in ("sync-options", "hook", "sync-wave"))


def thing(kind="ConfigMap", name="a", api="v1", marks=None, **content):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "annotations": marks or {}}, **content}


def claim(name="data", marks=None, **spec):
    return thing(
        "PersistentVolumeClaim", name, marks=marks, spec={"resources": {"requests": {"storage": "2Ti"}}, **spec}
    )


def job(image, marks=None):
    return thing("Job", "job", "batch/v1", marks, spec={"template": {"spec": {"containers": [{"image": image}]}}})


def child(name="shop", path="shop", finalizer=True, options=(), **spec):
    found = merged(app(path, name), {"spec": {"destination": {"namespace": "shop"}, **spec}})
    found["spec"]["syncPolicy"] = found["spec"]["syncPolicy"] | ({"syncOptions": list(options)} if options else {})
    return found if finalizer else merged(found, {"metadata": {"finalizers": None}})


def application_set(*names, **policy):
    template = {"metadata": {"name": "{{name}}"}, "spec": child()["spec"]}
    spec = {"generators": [{"list": {"elements": [{"name": name} for name in names]}}], "template": template}
    return thing("ApplicationSet", "set", "argoproj.io/v1alpha1", spec=spec | {"syncPolicy": policy})


def state(objects=None, *apps, prunes=True, **more):
    """A root, its Applications, and the folder shop."""
    root = merged(app("apps", "root"), {"spec": {"destination": {"namespace": "argocd"}}})
    root["spec"]["syncPolicy"] = {"automated": {"prune": prunes}}
    files = {"root.yaml": root, "apps/all.yaml": [thing(name="other"), *(one for one in apps or [child()] if one)]}
    return (
        files | ({"shop/all.yaml": objects} if objects else {}) | {f"{key}/all.yaml": one for key, one in more.items()}
    )


def objects_of(before, after, *args):
    write(before, "before")
    write(after, "after")
    result = run("plan", "after", "--base=before", "--format=json", *args, env={"KARPLINT_DEBUG": "1"})
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["objects"]


def argo_cd(version):
    return child(
        "argo",
        source={"repoURL": "https://charts.example.com", "chart": "argo-cd", "targetRevision": version, "path": None},
    )


A, B, EDITED = thing(), thing(name="b"), thing(data={"a": "1"})
NAMESPACE = thing("Namespace", "shop")
NO_PRUNING = child(syncPolicy={"automated": {"prune": False}})
_ALLOWED = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "shop"}]}
PROJECT = thing("AppProject", "team", "argoproj.io/v1alpha1", spec=_ALLOWED)
CLASS = thing("StorageClass", "fast", "storage.k8s.io/v1")
BINDINGS = [thing("RoleBinding", api="rbac.authorization.k8s.io/v1", roleRef={"name": name}) for name in "ab"]
SERVICE = thing("Service", "hooks")
HOOKS = [{"name": "a", "clientConfig": {"service": {"namespace": "shop", "name": "hooks"}}}]
WEBHOOK = thing("ValidatingWebhookConfiguration", "check", "admissionregistration.k8s.io/v1", webhooks=HOOKS)
KEPT = {OPTIONS: "Prune=false,Delete=false"}
DATA, GONE, LEFT, IMMUTABLE = (
    f"sync/{name}" for name in ("deletes-data", "application-deleted", "left-behind", "immutable-field")
)
CASES = {
    "an ordinary edit": (
        state([A, B]),
        state([EDITED, claim()]),
        {"a": "updated", "b": "deleted", "data": "created"},
        [],
    ),
    "an Application with its folder": (
        state([A, NAMESPACE]),
        state(None, None),
        {"a": "deleted", "shop": "deleted"},
        [],
    ),
    "a claim": (state([A, claim()]), state([A]), {"data": "deleted"}, [DATA]),
    "a claim that is kept": (state([A, claim(marks=KEPT)]), state([A]), {"data": "left"}, []),
    "a claim whose disk stays": (
        state([CLASS | {"reclaimPolicy": "Retain"}, claim(storageClassName="fast")]),
        state([CLASS | {"reclaimPolicy": "Retain"}]),
        {"data": "deleted"},
        [],
    ),
    "no pruning": (state([A, claim()], NO_PRUNING), state([A], NO_PRUNING), {"data": "left"}, []),
    "Prune=false for all": (
        *(state(one, child(options=["Prune=false"])) for one in ([A, claim()], [A])),
        {"data": "left"},
        [],
    ),
    "Prune=false for all, before 3.4": (
        *(state(one, child(options=["Prune=false"]), argo_cd("9.4.0")) for one in ([A, claim()], [A])),
        {"data": "deleted"},
        [DATA],
    ),
    "a folder that is gone": (state([A]), state(None), {"a": "left"}, [LEFT]),
    "a folder that is empty": (state([A]), state(None) | {"shop/README.md": "Empty"}, {"a": "left"}, [LEFT]),
    "no finalizer": (state([A], child(finalizer=False)), state(None, None), {"a": "left"}, [LEFT]),
    "no finalizer, on purpose": (state([A], child(finalizer=False)), state([A], None), {"a": "left"}, []),
    "files that stay": (state([A]), state([A], None), {"a": "deleted"}, [GONE]),
    "a new name": (state([claim()]), state([claim()], child("store")), {"data": "recreated"}, [DATA, GONE]),
    "a new name, with no finalizer": (
        state([claim()], child(finalizer=False)),
        state([claim()], child("store")),
        {},
        [],
    ),
    "a parent that does not prune": (
        state([A], prunes=False),
        state([EDITED], None, prunes=False),
        {"a": "updated"},
        [],
    ),
    "no longer generated": (
        state([A], application_set("shop")),
        state([A], application_set()),
        {"a": "deleted"},
        [GONE],
    ),
    "preserved": (
        *(state([A], application_set(*names, preserveResourcesOnDeletion=True)) for names in (["shop"], [])),
        {"a": "left"},
        [],
    ),
    "create-only": (
        *(state([A], application_set(*one, applicationsSync="create-only")) for one in (["shop"], [])),
        {},
        [],
    ),
    "a move": (
        state([A, claim()], child(), child("mail", "mail"), mail=[B]),
        state([A], child(), child("mail", "mail"), mail=[B, claim()]),
        {"data": "recreated"},
        [DATA],
    ),
    "a new parent's name": (
        *(
            state([claim()], child(name, "team"), team=[merged(child(), {"metadata": {"namespace": "argocd"}})])
            for name in "xy"
        ),
        {"data": "recreated"},
        [DATA, GONE],
    ),
    "another cluster": (
        *(
            state([claim()], child(destination={"server": f"https://{name}.example", "namespace": "shop"}))
            for name in "ab"
        ),
        {"data": "created left"},
        [],
    ),
    "a Namespace": (
        state([claim()], child(), NAMESPACE),
        state([claim()]),
        {"shop": "deleted", "data": "deleted"},
        [DATA],
    ),
    "a Namespace that is made again": (
        state([claim()], child(options=["CreateNamespace=true"]), NAMESPACE),
        state([claim()], child(options=["CreateNamespace=true"])),
        {"shop": "deleted", "data": "deleted"},
        [DATA],
    ),
    "a new image for a Job": (
        state([job("1"), thing(marks={WAVE: "1"})]),
        state([job("2"), thing(marks={WAVE: "1"}, data={"a": "1"}), B]),
        {"job": "not-applied", "a": "not-applied", "b": "created"},
        [IMMUTABLE],
    ),
    "a claim behind a failing wave": (
        state([job("1"), claim(marks={WAVE: "1"})]),
        state([job("2")]),
        {"job": "not-applied", "data": "left"},
        [DATA, IMMUTABLE],
    ),
    "a new path, behind a failing wave of the parent": (
        state([claim()], merged(child(), {"metadata": {"annotations": {WAVE: "1"}}}), job("1")),
        state([claim()], merged(child(path="new"), {"metadata": {"annotations": {WAVE: "1"}}}), job("2"), new=[A]),
        {"job": "not-applied", "data": "left", "a": "not-applied"},
        [DATA, IMMUTABLE],
    ),
    "a forced Job": (
        *(state([job(one, {OPTIONS: "Force=true,Replace=true"})]) for one in "12"),
        {"job": "recreated"},
        [],
    ),
    "a new roleRef": (state(BINDINGS[:1]), state(BINDINGS[1:]), {"a": "recreated"}, []),
    "a new roleRef, replaced": (
        *(state([one], child(options=["Replace=true"])) for one in BINDINGS),
        {"a": "not-applied"},
        [IMMUTABLE],
    ),
    "a default, written out": (state([CLASS]), state([CLASS | {"reclaimPolicy": "Delete"}]), {}, []),
    "a placeholder": (
        state([claim(storageClassName="a")]),
        state([claim(storageClassName="${A}")]),
        {"data": "updated"},
        [],
    ),
    "only a hook": (*(state([A, job(one, {HOOK: "PreSync"})]) for one in "12"), {"job": "not-applied"}, []),
    "a hook, and more": (
        *(state([one, job("1", {HOOK: "PreSync"})]) for one in (A, EDITED)),
        {"a": "updated", "job": "recreated"},
        [],
    ),
    "a forbidden kind": (
        *(state(one, child(project="team"), PROJECT) for one in ([A], [EDITED, CLASS])),
        {"a": "not-applied", "fast": "not-applied"},
        ["sync/not-permitted"],
    ),
    "a webhook with no server": (
        state([A, SERVICE, merged(WEBHOOK, {"metadata": {"annotations": KEPT}})]),
        state([A]),
        {"hooks": "deleted", "check": "left"},
        [LEFT],
    ),
    "a webhook with its server": (
        state([A, SERVICE, WEBHOOK]),
        state([A]),
        {"hooks": "deleted", "check": "deleted"},
        [],
    ),
    "files that get an Application": (state([claim()], None), state([claim()]), {"data": "created"}, []),
    "the usual namespace, written out": (
        {"a.yaml": merged(child(), {"metadata": {"namespace": None}}), "shop/a.yaml": claim()},
        {"a.yaml": child(), "shop/a.yaml": claim()},
        {},
        [],
    ),
    "a moved Application": (
        {"a/shop.yaml": child(), "shop/a.yaml": claim()},
        {"b/c/shop.yaml": child(), "shop/a.yaml": claim()},
        {},
        [],
    ),
    "a new name, in a group that gets another name too": (
        {"a/root.yaml": app("apps", "root"), "apps/a.yaml": child(finalizer=False), "shop/a.yaml": claim()},
        {"b/root.yaml": app("apps", "root"), "apps/a.yaml": child("store", "store"), "store/a.yaml": claim()},
        {},
        [],
    ),
    "no known deployer": ({"a.yaml": [A, claim()]}, {"a.yaml": [A]}, {"data": "deleted"}, []),
}


@pytest.mark.parametrize("case", CASES)
def test_the_action_and_the_findings(repo, case):
    before, after, expected, rules = CASES[case]
    actions = {}
    for one in objects_of(before, after):
        if not one["kind"].startswith(("App", "*")):
            actions[one["name"]] = " ".join(sorted([*actions.get(one["name"], "").split(), one["action"]]))
    assert actions == expected
    assert sorted(fired("after", "--base=before", "--select=sync")) == sorted(rules)


@needs("helm")
def test_a_helm_release_takes_the_objects_of_its_crd_along(repo):
    spec = {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Database"}}
    chart = {"chart/Chart.yaml": CHART["chart/Chart.yaml"], "chart/templates/a.yaml": A, "release.yaml": helm_release()}
    kept = chart | {"database.yaml": thing("Database", "orders", "example.com/v1")}
    definition = thing("CustomResourceDefinition", "databases.example.com", "apiextensions.k8s.io/v1", spec=spec)
    planned = objects_of(kept | {"chart/templates/crd.yaml": definition}, kept)
    assert {one["name"]: one["action"] for one in planned} == {"databases.example.com": "deleted", "orders": "deleted"}
    assert fired("after", "--base=before") == [DATA]


@needs("helm")
@pytest.mark.parametrize(("hook", "action"), [("post-install", "not-applied"), ("pre-upgrade", "recreated")])
def test_a_hook_of_a_helm_release_is_never_updated_in_place(repo, hook, action):
    chart = {"chart/Chart.yaml": CHART["chart/Chart.yaml"], "release.yaml": helm_release()}
    [planned] = objects_of(*(chart | {"chart/templates/a.yaml": job(one, {"helm.sh/hook": hook})} for one in "12"))
    assert (planned["action"], fired("after", "--base=before")) == (action, [])


def test_a_root_that_delivers_itself_prunes_its_children(repo):
    def files(*apps):
        names = [one["metadata"]["name"] for one in apps]
        listed = {f"apps/{name}.yaml": one for name, one in zip(names, apps, strict=True)}
        return listed | {"apps/kept.yaml": B}

    root = merged(app("apps", "root"), {"spec": {"destination": {"namespace": "argocd"}}})
    planned = objects_of(files(root, child(finalizer=False)) | {"shop/a.yaml": claim()}, files(root))
    assert {one["name"]: one["action"] for one in planned} == {"shop": "deleted", "data": "left"}


def test_an_update_names_its_fields_and_no_value_of_a_secret(repo):
    before, after = (state([thing("Secret", stringData={"password": word})]) for word in ("hunter2", "hunter3"))
    [planned] = objects_of(before, after)
    place = {"cluster": "in-cluster", "application": "shop", "kind": "Secret", "namespace": "shop", "name": "a"}
    assert planned | place | {"fields": ["data.password"]} == planned
    for name in ("text", "markdown", "json"):
        printed = run("plan", "after", "--base=before", f"--format={name}").output
        assert "data.password" in printed
        assert "hunter" not in printed and "aHVudGVy" not in printed


def test_a_finding_quotes_no_line_that_may_hold_a_password(repo):
    objects_of(*(state([thing(immutable=True, data={"password": word})]) for word in ("hunter2", "hunter3")))
    printed = run("check", "after", "--base=before").output
    assert IMMUTABLE in printed and "hunter" not in printed


def test_a_file_that_no_longer_parses_deletes_nothing_and_is_named(repo):
    [planned] = objects_of(state([claim()]), state(None) | {"shop/all.yaml": "kind: PersistentVolumeClaim\n\ta: ["})
    assert (planned["action"], "after/shop/all.yaml:2" in planned["why"]) == ("unknown", True)


def test_a_source_that_was_not_read_is_unknown_only_if_the_change_reaches_it(repo):
    assert objects_of(state([A], child(), argo_cd("9.4.0")), state([A], child(), argo_cd("9.4.0"))) == []
    planned = objects_of({}, state([A], child(), argo_cd("9.4.1")))
    assert [(one["application"], one["action"]) for one in planned] == [("argo", "unknown"), ("root", "updated")]


@pytest.mark.parametrize("name", ["data", "PersistentVolumeClaim/data", "shop/data", "Application/shop"])
def test_accept_deletion(repo, name):
    objects_of(state([claim()]), state(None, None))
    assert fired("after", "--base=before") == [DATA]
    write({"accept.yaml": {"accept-deletion": [name]}})
    assert fired("after", "--base=before", "--config=accept.yaml") == []


def test_turning_prune_on_deletes_a_claim_that_left_git_earlier(repo):
    tracked = claim(marks={"argocd.argoproj.io/tracking-id": "shop:/PersistentVolumeClaim:shop/data"})
    write({"live.yaml": merged(tracked, {"metadata": {"namespace": "shop"}})})
    planned = objects_of(state([A], NO_PRUNING), state([A]), "--live=live.yaml")
    assert {one["name"]: one["action"] for one in planned} == {"shop": "updated", "data": "deleted"}


def test_the_objects_of_a_cluster_that_argo_cd_forgets_stay(repo):
    secret = thing("Secret", "far", stringData={"name": "far", "server": "https://far.example"})
    secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster"}
    far = child(destination={"server": "https://far.example", "namespace": "shop"})
    planned = objects_of(state([claim()], far, secret), state(None, None))
    assert [one["action"] for one in planned if one["name"] == "data"] == ["left"]


@pytest.mark.parametrize(("force", "action"), [(False, "not-applied"), (True, "recreated")])
def test_flux_makes_anew_only_with_force(repo, force, action):
    source = {"kind": "GitRepository", "name": "flux-system"}
    flux = thing(
        "Kustomization",
        api="kustomize.toolkit.fluxcd.io/v1",
        spec={"path": "shop", "prune": True, "force": force, "sourceRef": source},
    )
    [planned] = objects_of(*({"flux.yaml": flux, "shop/a.yaml": job(image)} for image in "12"))
    assert planned["action"] == action


@pytest.mark.parametrize(("prunes", "saves"), [(True, True), (False, False)])
def test_a_workload_that_is_left_still_costs(repo, prunes, saves):
    web = workload(requests={"cpu": "3"}, nodeSelector={"karpenter.sh/nodepool": "general"})
    shop = child() if prunes else NO_PRUNING
    objects_of(state([*NODES.values(), web], shop), state(list(NODES.values()), shop))
    assert ("(-$" in run("plan", "after", "--base=before").stdout) == saves


@pytest.mark.parametrize(("finalizer", "rules"), [(True, ["install/removed"]), (False, [LEFT])])
def test_uninstalling_karpenter(repo, finalizer, rules):
    install = child("karpenter", finalizer=finalizer, source=remote_chart("1.8.2") | {"path": None})
    objects_of(state(list(NODES.values()), child(), install), state(list(NODES.values())))
    assert fired("after", "--base=before") == rules


def test_karpenter_may_pass_to_another_application(repo):
    def files(name):
        return state(
            list(NODES.values()), child(), child(name, "install", finalizer=False), install=[controller("1.8.2")]
        )

    objects_of(files("old"), files("new"))
    assert fired("after", "--base=before") == []


def test_a_custom_rule_selects_deleted_objects(repo):
    rule = {"id": "team/keep", "severity": "error", "summary": "A StatefulSet is deleted.", "fix": "keep it"}
    rule |= {"select": {"kinds": ["StatefulSet"], "actions": ["deleted"]}, "condition": "`true`"}
    write({"rules/keep.yaml": rule | {"examples": {"bad": "", "good": ""}}})
    sets = [workload(name, "StatefulSet") for name in "ab"]
    objects_of(state([*sets, B]), state(sets[:1]))
    [finding] = report("after", "--base=before", "--rules=rules", "--select=team")["findings"]
    assert (finding["name"], finding["file"]) == ("b", "before/shop/all.yaml")
    assert fired("after", "--rules=rules", "--select=team") == []


def test_the_plan_shows_a_deletion_that_the_configuration_hides(repo):
    pinned = child(source=folder_source("shop"))
    before, after = state([A, claim()], pinned), state([A], pinned)
    planned = objects_of(before | {".karplint.yaml": "{}"}, after | {".karplint.yaml": {"excludes": ["*.yaml"]}})
    assert ("data", "deleted") in [(one["name"], one["action"]) for one in planned]
