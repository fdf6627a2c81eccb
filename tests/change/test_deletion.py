import json
from pathlib import Path

import deployed
import pytest
from support import (
    CLUSTER_NAME,
    application,
    commit,
    findings,
    fired,
    folder_source,
    git,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    workload,
    write,
)

OPTIONS = "argocd.argoproj.io/sync-options"
FINALIZER = "resources-finalizer.argocd.argoproj.io"
KEEP = {"helm.sh/resource-policy": "keep"}
NODES = [pool(), node_class()]


def actions(*args):
    plans = json.loads(run("plan", "--base=HEAD", "--format=json", *args).stdout)["clusters"]
    return {planned["name"]: planned["action"] for cluster in plans for planned in cluster["pools"]}


def synced(name="nodes", path="nodes", finalizers=(), **policy):
    synced = application(name, folder_source(path))
    synced["spec"]["syncPolicy"] = policy
    synced["metadata"]["finalizers"] = list(finalizers)
    return synced


def flux(kind, name, **spec):
    group = "helm" if kind == "HelmRelease" else "kustomize"
    metadata = {"name": name, "namespace": "kube-system"}
    return {"apiVersion": f"{group}.toolkit.fluxcd.io/v1", "kind": kind, "metadata": metadata, "spec": spec}


def helm_release(chart, version="1.8.2", name=None, values=None):
    described = {"chart": chart, "version": version, "sourceRef": {"kind": "HelmRepository", "name": "karpenter"}}
    return flux("HelmRelease", name or chart, chart={"spec": described}, values=values or {})


@pytest.mark.parametrize(
    ("deployer", "annotations", "action"),
    [
        (synced(automated={"prune": True}), None, "deleted"),
        (synced(), None, "deleted"),
        (synced(automated={"enabled": False}), None, "deleted"),
        (synced(automated={}), None, "orphaned"),
        (synced(automated={"prune": True}), {OPTIONS: "Validate=false, Prune=false"}, "orphaned"),
        (synced(automated={"prune": True}), {OPTIONS: "Delete=false", **KEEP}, "deleted"),
        (flux("Kustomization", "nodes", path="./nodes", prune=True), None, "deleted"),
        (flux("Kustomization", "nodes", path="./nodes", prune=True), {OPTIONS: "Prune=false"}, "deleted"),
        (flux("Kustomization", "nodes", path="./nodes", prune=False), None, "orphaned"),
        (
            flux("Kustomization", "nodes", path="./nodes", prune=True),
            {"kustomize.toolkit.fluxcd.io/prune": "disabled"},
            "orphaned",
        ),
        ([], {OPTIONS: "Prune=false"}, "orphaned"),
        ([], None, "deleted"),
    ],
)
def test_a_pool_that_leaves_git(repo, deployer, annotations, action):
    write({"apps/nodes.yaml": deployer, "nodes/a.yaml": [*NODES, pool("batch", annotations=annotations)]})
    commit()
    write({"nodes/a.yaml": NODES})
    assert actions() == {"general": "unchanged", "batch": action}
    [finding] = [found for found in report("--base=HEAD")["findings"] if found["rule"] == "drift/pool-deleted"]
    assert finding["severity"] == ("warning" if action == "deleted" else "info")
    assert run("plan", "--base=HEAD", "--detailed-exitcode").exit_code == (action == "deleted")


def test_turning_pruning_on_in_the_same_change_deletes(repo):
    write({"apps/nodes.yaml": synced(automated={}), "nodes/a.yaml": [*NODES, pool("batch")]})
    commit()
    write({"apps/nodes.yaml": synced(automated={"prune": True}), "nodes/a.yaml": NODES})
    assert actions()["batch"] == "deleted"


@pytest.mark.parametrize(
    ("finalizers", "annotations", "action"),
    [
        ([FINALIZER], None, "deleted"),
        ([f"{FINALIZER}/background"], {OPTIONS: "Prune=false"}, "deleted"),
        ([FINALIZER], {OPTIONS: "Delete=false"}, "orphaned"),
        ([], None, "orphaned"),
    ],
)
def test_a_pool_whose_application_goes(repo, finalizers, annotations, action):
    write({"root.yaml": synced("root", "apps", automated={"prune": True}), "nodes/a.yaml": NODES})
    write({"apps/nodes.yaml": synced(), "apps/batch.yaml": synced("batch", "batch", finalizers)})
    write({"batch/a.yaml": pool("batch", annotations=annotations)})
    commit()
    git("rm", "-rq", "batch", "apps/batch.yaml")
    assert actions()["batch"] == action


def test_a_namesake_in_another_folder_deletes_nothing(repo):
    write({"main/a.yaml": NODES, "batch/a.yaml": pool("batch")})
    commit()
    write({"batch/other-way/a.yaml": pool("batch", weight=5)})
    assert fired("--base=HEAD") == []


def test_an_orphan_strands_nothing(repo):
    job = workload(nodeSelector={"karpenter.sh/nodepool": "batch"})
    for annotations, expected in [({OPTIONS: "Prune=false"}, []), (None, ["drift/pool-deleted", "workload/stranded"])]:
        write({"a.yaml": [*NODES, job], "b.yaml": pool("batch", annotations=annotations)})
        commit()
        git("rm", "-q", "b.yaml")
        assert sorted(fired("--base=HEAD")) == expected


@pytest.mark.parametrize(
    "config", ["accept-deletion: [batch]", "clusters: {prod: {paths: ['*'], accept-deletion: [batch]}}"]
)
def test_an_accepted_deletion_is_shown_but_fails_nothing(repo, config):
    write({"a.yaml": [*NODES, pool("batch"), pool("gpu")]})
    commit()
    write({".karplint.yaml": config})
    assert "is listed under accept-deletion, so" in run("check", "--base=HEAD").stdout
    write({"a.yaml": [*NODES, pool("gpu")]})
    assert run("check", "--base=HEAD").exit_code == 0
    result = run("plan", "--base=HEAD", "--detailed-exitcode")
    assert (result.exit_code, "batch: deleted, which accept-deletion allows" in result.stdout) == (0, True)
    write({"a.yaml": NODES})
    assert [found["name"] for found in findings("--base=HEAD")] == ["gpu"]


CONTROLLER = helm_release("karpenter", values=CLUSTER_NAME)
KEEPING = {"additionalAnnotations": KEEP}


@pytest.mark.parametrize(
    ("before", "after", "deletes"),
    [
        ([helm_release("karpenter-crd")], [], True),
        ([helm_release("karpenter-crd")], [helm_release("karpenter-crd", name="crds")], True),
        ([helm_release("karpenter-crd")], [helm_release("karpenter-crd", "1.8.3")], False),
        ([helm_release("karpenter-crd", values=KEEPING)], [], False),
        ([helm_release("karpenter-crd", "1.1.0", values=KEEPING)], [], True),
        ([application("crds", remote_chart("1.8.2", "karpenter-crd"))], [], False),
    ],
)
def test_uninstalling_the_owner_of_the_crds(repo, before, after, deletes):
    write({"a.yaml": [*NODES, CONTROLLER, *before]})
    commit()
    write({"a.yaml": [*NODES, CONTROLLER, *after]})
    assert fired("--base=HEAD", "--select=ownership") == ["ownership/crds-deleted"] * deletes
    write({".karplint.yaml": "accept-deletion: [nodepools.karpenter.sh, nodeclaims.karpenter.sh]"})
    assert fired("--base=HEAD", "--select=ownership") == []


@needs("kustomize")
def test_the_release_of_the_crds_may_move_to_an_overlay_of_its_own(repo):
    write({"a.yaml": [*NODES, CONTROLLER, helm_release("karpenter-crd")]})
    commit()
    write({"a.yaml": [*NODES, CONTROLLER], "crds/a.yaml": helm_release("karpenter-crd")})
    write({"crds/kustomization.yaml": "resources: [a.yaml]\n"})
    assert fired("--base=HEAD") == []
    commit()
    git("rm", "-rq", "crds")
    assert fired("--base=HEAD") == ["ownership/crds-deleted"]


def test_helm_leaves_the_crds_of_the_controller_chart(repo):
    write({"a.yaml": [*NODES, CONTROLLER]})
    commit()
    write({"a.yaml": NODES})
    assert fired("--base=HEAD") == []


@pytest.mark.parametrize("prune", [True, False])
def test_a_helm_release_that_flux_does_not_prune_stays(repo, prune):
    write({"infra.yaml": flux("Kustomization", "infra", path="./infra", prune=prune)})
    write({"infra/a.yaml": [*NODES, CONTROLLER, helm_release("karpenter-crd")]})
    commit()
    write({"infra/a.yaml": [*NODES, CONTROLLER]})
    assert fired("--base=HEAD") == ["ownership/crds-deleted"] * prune


@pytest.mark.parametrize(
    ("edit", "deletes"), [({"installed": False}, True), ({"condition": "a.enabled"}, False), (None, False)]
)
def test_helmfile_uninstalls_only_when_told(repo, edit, deletes):
    def release(chart, **more):
        return {"name": chart, "chart": f"oci://charts.example.com/{chart}", "version": "1.8.2", **more}

    controller = release("karpenter", values=[CLUSTER_NAME])
    write({"helmfile.yaml": {"releases": [controller, release("karpenter-crd")]}})
    commit()
    write({"helmfile.yaml": {"releases": [controller, *([release("karpenter-crd", **edit)] if edit else [])]}})
    assert fired("--base=HEAD") == ["ownership/crds-deleted"] * deletes


def terraform_release(name, chart):
    values = f"[yamlencode({json.dumps(CLUSTER_NAME)})]" if chart == "karpenter" else "[]"
    settings = f'name = "{chart}"\nchart = "{chart}"\nversion = "1.8.2"\nvalues = {values}'
    return f'resource "helm_release" "{name}" {{\n{settings}\n}}\n'


@pytest.mark.parametrize(
    ("instead", "deletes"),
    [
        ("", True),
        ("removed {\nfrom = helm_release.crds\nlifecycle {\ndestroy = false\n}\n}\n", False),
        ("removed {\nfrom = helm_release.crds\nlifecycle {\ndestroy = true\n}\n}\n", True),
        (terraform_release("renamed", "karpenter-crd"), True),
        (
            terraform_release("new", "karpenter-crd") + "moved {\nfrom = helm_release.crds\nto = helm_release.new\n}\n",
            False,
        ),
    ],
)
def test_terraform_destroys_a_release_unless_it_forgets_it(repo, instead, deletes):
    controller = terraform_release("karpenter", "karpenter")
    write({"main.tf": controller + terraform_release("crds", "karpenter-crd")})
    commit()
    write({"main.tf": controller + instead})
    assert fired("--base=HEAD") == ["ownership/crds-deleted"] * deletes


def test_the_hook_notices_a_deleted_pool(repo):
    write({"a.yaml": NODES, "b.yaml": pool("batch")})
    commit()
    git("mv", "b.yaml", "c.yaml")
    assert fired("--staged") == []
    git("rm", "-qf", "c.yaml")
    result = run("check", "--staged")
    assert (result.exit_code, "NodePool batch is deleted" in result.stdout, "Plan:" in result.stdout) == (
        1,
        True,
        False,
    )
    write({".karplint.yaml": "accept-deletion: [batch]"})
    assert fired("--staged") == []


@needs("kustomize")
def test_the_hook_notices_a_pool_that_an_overlay_drops(repo):
    write({"base/a.yaml": NODES, "base/kustomization.yaml": "resources: [a.yaml]\n", "batch/b.yaml": pool("batch")})
    write({"batch/kustomization.yaml": "resources: [b.yaml]\n"})
    write({f"{name}/kustomization.yaml": "resources:\n- ../base\n- ../batch\n" for name in ("dev", "prod")})
    commit()
    write({"prod/kustomization.yaml": "resources:\n- ../base\n"})
    git("add", "-A")
    assert [(found["rule"], found["clusters"]) for found in findings("--staged")] == [("drift/pool-deleted", ["prod"])]


@pytest.mark.parametrize("gone", ["eu", "us"])
def test_the_pool_that_goes_is_that_of_the_unit_which_is_removed(repo, gone):
    write(deployed.terragrunt_with_computed_sources())
    commit()
    Path(f"live/{gone}/a/terragrunt.hcl").unlink()
    clusters = json.loads(run("plan", "--base=HEAD", "--format=json").stdout)["clusters"]
    assert [one["name"] for one in clusters if one["pools"][0]["action"] == "deleted"] == [f"live/{gone}/a"]
