"""What the rules on a sync take from the rest of a repository: settings, projects, add-ons, and what is applied."""

from pathlib import Path

import pytest
from support import (
    application,
    commit,
    compare_each_file_with_a_full_run,
    documents,
    findings,
    fired,
    folder_source,
    git,
    needs,
    pool,
    report,
    run,
    workload,
    write,
)

from karplint.kube import merged

NEVER, REFUSED, FIGHTS = "sync/never-synced", "sync/refused", "sync/fights-controller"
UNSTABLE, BANNED = "sync/unstable-render", "sync/not-permitted"
SERVER_SIDE = {"syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}
CHART = {"apiVersion": "v2", "name": "shop", "version": "0.1.0"}


def thing(kind, name="a", api="v1", **content):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **content}


def app(name="shop", source=None, server="https://prod.example.com", wave=None, **spec):
    marks = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": str(wave)}}} if wave else {}
    return merged(application(name, source or folder_source(name), server, "shop"), {"spec": spec, **marks})


def chart(name, publisher, version, **helm):
    source = {"repoURL": f"https://{publisher}.example.com", "chart": name, "targetRevision": version}
    return source | ({"helm": helm} if helm else {})


def project(**spec):
    allowed = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    return thing("AppProject", "team", "argoproj.io/v1alpha1", spec=allowed | spec)


SCALER = {"scaleTargetRef": {"kind": "Deployment", "name": "api"}, "maxReplicas": 9}
SCALED = [workload(replicas=2), thing("HorizontalPodAutoscaler", api="autoscaling/v2", spec=SCALER)]
ROUTE = thing("HTTPRoute", api="gateway.networking.k8s.io/v1", spec={"parentRefs": [{"name": "edge"}]})
UNKNOWN = thing("ConfigMap", type="Opaque")
IGNORED = {"resource.customizations.ignoreDifferences.apps_Deployment": "jsonPointers: [/spec/replicas]\n"}
LEGACY = {
    "resource.customizations": "apps/Deployment:\n  ignoreDifferences: |\n    jqPathExpressions: [.spec.replicas]\n"
}
FOR_ALL = {"resource.customizations.ignoreDifferences.all": "managedFieldsManagers: [kube-controller-manager]"}


@pytest.mark.parametrize(
    "settings",
    [
        thing("ConfigMap", "argocd-cm", data=IGNORED),
        thing("ConfigMap", "argocd-cm", data=LEGACY),
        {"configs": {"cm": FOR_ALL}},
        app("argo", chart("argo-cd", "argoproj", "9.5.0", valuesObject={"configs": {"cm": IGNORED}}), "in-cluster"),
        thing("ArgoCD", api="argoproj.io/v1beta1", spec={"extraConfig": IGNORED}),
    ],
)
def test_settings_in_another_cluster_count_also_on_a_warm_run(repo, settings):
    write({"app.yaml": app(), "shop/all.yaml": SCALED})
    assert fired() == [FIGHTS]
    write({"argo/settings.yaml": settings})
    assert fired() == []
    Path("argo/settings.yaml").unlink()
    assert fired() == [FIGHTS]


def test_each_tree_has_its_own_settings(repo):
    for name, data in (("dev", IGNORED), ("prod", {"url": "a"})):
        write({f"{name}.yaml": app(name, server=f"https://{name}")})
        write({f"{name}/all.yaml": [thing("ConfigMap", "argocd-cm", data=data), *SCALED]})
    assert [one["file"] for one in findings()] == ["prod/all.yaml"]


def test_server_side_diff_for_all_and_an_application_that_opts_out(repo):
    settings = thing("ConfigMap", "argocd-cmd-params-cm", data={"controller.diff.server.side": "true"})
    write({"app.yaml": app(**SERVER_SIDE), "shop/all.yaml": ROUTE, "argo.yaml": settings})
    assert fired() == []
    marks = {"annotations": {"argocd.argoproj.io/compare-options": "ServerSideDiff=false"}}
    write({"app.yaml": merged(app(**SERVER_SIDE), {"metadata": marks})})
    assert fired() == [NEVER]


@pytest.mark.parametrize(("version", "expected"), [("9.5.11", [NEVER]), ("9.5.12", [])])
def test_before_3_4_a_child_loses_its_false(repo, version, expected):
    child = app(source=chart("argo-cd", "argoproj", version), syncPolicy={"automated": {"prune": False}})
    write({"root.yaml": app("apps"), "apps/a.yaml": child})
    assert fired() == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('.spec.parentRefs[]? | select(.name == "edge") | .group, .kind', []),
        (".spec.parentRefs[]", []),
        ('.spec["parentRefs"][0]', []),
        (".spec.parentRefs[].group", [NEVER]),
        (".spec.rules", [NEVER]),
    ],
)
def test_jq_expressions(repo, expression, expected):
    entry = {"group": "gateway.*", "kind": "HTTPRoute", "jqPathExpressions": [expression]}
    write({"app.yaml": app(ignoreDifferences=[entry], **SERVER_SIDE), "shop/all.yaml": ROUTE})
    assert fired() == expected


@pytest.mark.parametrize(
    ("entry", "file"),
    [
        ({"group": "apps/v1", "kind": "Deployment"}, "app.yaml"),
        ({"group": "apps", "kind": "deployments"}, "app.yaml"),
        ({"group": "apps", "kind": "Deployment", "name": "ap*"}, "app.yaml"),
        ({"group": "apps", "kind": "Deployment", "name": "other"}, "shop/all.yaml"),
        ({"group": "apps", "kind": "StatefulSet"}, "shop/all.yaml"),
    ],
)
def test_an_entry_that_misses_by_a_slip_is_the_line_to_change(repo, entry, file):
    write({"app.yaml": app(ignoreDifferences=[entry | {"jsonPointers": ["/spec/replicas"]}]), "shop/all.yaml": SCALED})
    assert [(one["rule"], one["file"]) for one in findings()] == [(FIGHTS, file)]
    run("check", "--fix")
    assert fired() == []


def test_children_that_their_parent_heals_are_one_finding_with_a_fix_for_each(repo):
    write({"root.yaml": app("apps", syncPolicy={"automated": {"selfHeal": True}})})
    write(
        {
            f"apps/{name}.yaml": app(name, chart("a", "a", "1.0.0", skipCrds=False, releaseName=name))
            for name in "abcdefghijkl"
        }
    )
    [found] = findings()
    assert (found["rule"], len(found["related"])) == (NEVER, 11)
    run("check", "--fix")
    assert fired() == []


def test_nothing_is_said_of_what_nothing_applies(repo):
    write({"shop/all.yaml": UNKNOWN, "loose.yaml": UNKNOWN, "examples/a.yaml": app()})
    write({"root.yaml": app("apps"), "apps/a.yaml": app("b", chart("b", "b", "1.0.0")), "apps/off/shop.yaml": app()})
    write({"apps_bak/shop.yaml": app()})
    write({"saved.yaml": app() | {"status": {"sync": {"status": "Synced"}}}})
    assert fired() == []
    assert "their syncs were not checked" in run("check").stderr
    write({"beside_the_root.yaml": app()})
    assert fired() == [NEVER]


def test_examples_are_checked_if_their_folder_is_named(repo):
    write({"shop/all.yaml": UNKNOWN, "examples/a.yaml": app()})
    assert (fired(), fired("examples", "shop")) == ([], [NEVER])


def test_one_finding_for_a_project_that_stops_several_applications(repo):
    write(
        {"project.yaml": project(sourceRepos=["https://git.example.com/other.git"]), "shop/a.yaml": thing("ConfigMap")}
    )
    write({"apps.yaml": [app(project="team"), app("cart", project="team")], "cart/a.yaml": thing("ConfigMap", "b")})
    commit()
    assert [(one["rule"], one["file"]) for one in findings()] == [(BANNED, "project.yaml")]
    assert compare_each_file_with_a_full_run() and fired("apps.yaml") == [BANNED]
    secret = merged(thing("Secret"), {"metadata": {"labels": {"argocd.argoproj.io/secret-type": "repository"}}})
    write({"secret.yaml": secret | {"stringData": {"project": "team"}}})
    assert fired() == []


def test_the_hook_sees_a_project_that_stops_another_cluster(repo):
    write({"project.yaml": project(), "app.yaml": app(project="team"), "shop/a.yaml": thing("ConfigMap")})
    write({"other.yaml": app("other", server="https://dev"), "other/a.yaml": thing("ConfigMap")})
    commit()
    write({"project.yaml": project(namespaceResourceBlacklist=[{"group": "", "kind": "ConfigMap"}])})
    git("add", "-A")
    assert fired("--staged") == [BANNED]


KYVERNO_MARKS = {"crds": {"annotations": {"argocd.argoproj.io/sync-options": "Replace=true"}}}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (chart("kube-prometheus-stack", "prometheus-community", "65.1.0"), [REFUSED]),
        (chart("kube-prometheus-stack", "prometheus-community", "65.*"), [REFUSED]),
        (chart("kube-prometheus-stack", "prometheus-community", "19.3.0"), []),
        (chart("kube-prometheus-stack", "prometheus-community", "65.1.0", skipCrds=True), []),
        (chart("external-secrets", "external-secrets", "0.19.0"), [REFUSED]),
        (chart("external-secrets", "external-secrets", "^0.18.1"), []),
        (chart("external-secrets", "external-secrets", "1.0.0", valuesObject={"installCRDs": False}), []),
        (chart("external-secrets", "external-secrets", "1.0.0", valueFiles=["https://example.com/a.yaml"]), []),
        (chart("kyverno", "kyverno", "3.2.0"), [REFUSED]),
        (chart("kyverno", "kyverno", "3.2.0", valuesObject=KYVERNO_MARKS), []),
        (chart("argo-cd", "argoproj", "9.4.11"), [REFUSED]),
        (chart("argo-cd", "argoproj", "9.4.12"), []),
        (chart("argo-cd", "bitnami", "9.4.11"), []),
        (chart("aws-load-balancer-controller", "eks", "1.8.0"), [UNSTABLE]),
        (chart("aws-load-balancer-controller", "eks", "1.8.0", valuesObject={"enableCertManager": True}), []),
        (chart("cilium", "cilium", "1.16.0"), [UNSTABLE]),
        (chart("cilium", "cilium", "1.16.0", valuesObject={"hubble": {"tls": {"auto": {"method": "cronJob"}}}}), []),
    ],
)
def test_add_ons(repo, source, expected):
    write({"app.yaml": app(source=source)})
    assert fired() == expected
    run("check", "--fix")
    assert fired() == []


@pytest.mark.parametrize(("wave", "has_crds", "expected"), [(1, True, [REFUSED]), (-1, True, []), (1, False, [])])
def test_a_kind_that_a_later_application_brings(repo, wave, has_crds, expected):
    source = chart("cert-manager", "jetstack", "v1.16.0", valuesObject={"crds": {"enabled": has_crds}})
    children = [app(syncPolicy={"automated": {}}), app("certs", source, wave=wave)]
    write(
        {"root.yaml": app("apps"), "apps/all.yaml": children, "shop/a.yaml": thing("Issuer", api="cert-manager.io/v1")}
    )
    assert fired() == expected


def test_sources_that_are_no_list_are_named_as_such(repo):
    application = app()
    application["spec"]["sources"] = application["spec"].pop("source")
    write({"app.yaml": application})
    assert [one["message"].rpartition(": ")[2] for one in findings()] == ["its sources are not a list"]


def test_the_kinds_that_one_child_brings_are_one_finding(repo):
    source = chart("cert-manager", "jetstack", "v1.16.0", valuesObject={"crds": {"enabled": True}})
    early = [thing(kind, api="cert-manager.io/v1") for kind in ("Issuer", "Certificate")]
    write({"root.yaml": app("apps"), "apps/all.yaml": [app("certs", source), *early]})
    assert fired() == [REFUSED]
    run("check", "--fix")
    assert REFUSED not in fired()


def test_crds_that_were_not_read_do_not_bring_a_built_in_kind(repo):
    children = [app(syncPolicy={"automated": {}}), app("later", chart("some-crds", "a", "1.0.0"), wave=1)]
    write({"root.yaml": app("apps"), "apps/all.yaml": children, "shop/a.yaml": thing("ConfigMap")})
    assert fired() == []


@pytest.mark.parametrize(("mode", "expected"), [("WaitForFirstConsumer", ["sync/deadlock"]), ("Immediate", [])])
def test_a_claim_before_its_pod(repo, mode, expected):
    marks = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "-1"}}}
    claim = merged(thing("PersistentVolumeClaim", spec={"storageClassName": "a"}), marks)
    user = workload(volumes=[{"name": "a", "persistentVolumeClaim": {"claimName": "a"}}])
    write({"app.yaml": app(), "shop/all.yaml": [claim, user]})
    write(
        {
            "class.yaml": app("class"),
            "class/a.yaml": thing("StorageClass", api="storage.k8s.io/v1", volumeBindingMode=mode),
        }
    )
    assert fired() == expected


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("spec:\n  a: {{name}}\n b: 1\n", ["sync/invalid-source"]),
        ("spec:\n  info: []\n  {{metadata.annotations.more}}\n", []),
    ],
)
def test_a_patch_for_clusters_that_are_not_known(repo, patch, expected):
    template = {"metadata": {"name": "a"}, "spec": app(source=chart("a", "a", "1.0.0"), server="{{server}}")["spec"]}
    spec = {"generators": [{"clusters": {}}], "template": template, "templatePatch": patch}
    write({"set.yaml": thing("ApplicationSet", api="argoproj.io/v1alpha1", spec=spec)})
    assert fired() == expected


def test_an_unknown_field_of_a_pool_is_one_finding(repo):
    write({"app.yaml": app(**SERVER_SIDE), "shop/a.yaml": pool(wieght=1)})
    [found] = findings("--ignore=nodepool")
    assert (found["rule"], "the sync fails" in found["message"]) == ("schema/unknown-field", True)
    assert fired("--select=sync") == [REFUSED]


@needs("helm")
def test_one_line_of_a_chart_is_one_finding_and_each_application_gets_its_fix(repo):
    apps = [merged(app(name, folder_source("shop")), {"spec": {"destination": {"namespace": name}}}) for name in "abc"]
    write({"apps.yaml": apps, "shop/Chart.yaml": CHART, "shop/templates/all.yaml": SCALED})
    assert fired() == [FIGHTS]
    run("check", "--fix")
    assert (fired(), [len(one["spec"]["ignoreDifferences"]) for one in documents("apps.yaml")]) == ([], [1, 1, 1])


FOUND = (
    '{{ $old := lookup "v1" "ConfigMap" "a" "b" }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: '
)


@needs("helm")
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("{{ if $old }}{{ $old.data.zone }}{{ else }}none{{ end }}", [UNSTABLE]),
        ('{{ "given" | default (dig "data" "zone" "" $old) }}', []),
        ('{{ "now" }}', []),
    ],
)
def test_lookup_counts_only_if_it_changes_an_object(repo, value, expected):
    write({"app.yaml": app(), "shop/Chart.yaml": CHART, "shop/templates/a.yaml": FOUND + value})
    assert fired() == expected


@needs("helm")
@pytest.mark.parametrize(("field", "expected"), [("volumeName", []), ("storageClassName", [UNSTABLE])])
def test_a_claim_keeps_its_volume_without_lookup(repo, field, expected):
    template = (
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: a}\nspec:\n  accessModes: [ReadWriteOnce]\n"
        '{{- with lookup "v1" "PersistentVolumeClaim" "a" "a" }}\n  FIELD: {{ .spec.FIELD }}\n{{- end }}\n'
    )
    write({"app.yaml": app(), "shop/Chart.yaml": CHART, "shop/templates/a.yaml": template.replace("FIELD", field)})
    assert fired() == expected


@needs("helm")
def test_a_random_value_can_be_baselined(repo):
    write({"app.yaml": app(), "shop/Chart.yaml": CHART, "shop/templates/a.yaml": FOUND + "a{{ randAlphaNum 9 }}"})
    run("check", "--write-baseline")
    assert report("--no-cache")["summary"]["baselined"] == 1


@needs("helm", "kustomize")
def test_a_chart_whose_patches_were_not_applied_gets_no_verdict(repo):
    listed = {"helmCharts": [{"name": "shop"}]}
    write({"app.yaml": app(), "shop/charts/shop/Chart.yaml": CHART, "shop/charts/shop/templates/a.yaml": UNKNOWN})
    write({"shop/kustomization.yaml": listed})
    assert fired() == [NEVER]
    patch = {"target": {"kind": "ConfigMap"}, "patch": "[{op: remove, path: /type}]"}
    write({"shop/kustomization.yaml": listed | {"patches": [patch]}})
    assert fired() == []


@pytest.mark.parametrize("command", [["check"], ["check", "--format=sarif"], ["check", "--format=json"], ["roundtrip"]])
def test_no_value_is_printed(repo, command):
    container = "      containers:\n      - name: a\n        password: hunter2\n"
    container += "        env:\n        - name: PIN\n          value: 4711\n"
    text = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n"
    write({"app.yaml": app(**SERVER_SIDE), "shop/a.yaml": text + container})
    result = run(*command)
    assert (result.exit_code, "password" in result.output) == (1, True)
    assert "hunter2" not in result.output and "4711" not in result.output
