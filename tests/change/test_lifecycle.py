"""An object is the same only if what installs it keeps it."""

import pytest
from change.states import CHART, NODES, app, helm_release, planned, resource
from support import fired, needs, node_class, pool, run, write

from karplint.kube.yaml.writer import stream

pytestmark = needs("helm", "kustomize")
CLASS = resource("class", node_class())
RELEASE = 'resource "helm_release" "nodes" {\n  name = "nodes"\n  chart = "./chart"\n  MORE\n}\n'
MODULE = {"pools/main.tf": resource("pool", pool()), "class.tf": CLASS}
CRDS = 'resource "helm_release" "crds" {\n  name = "NAME"\n  chart = "karpenter-crd"\n  version = "1.14.1"\n}\n'
DOCUMENTS = """
data "kubectl_file_documents" "all" { content = file("all.yaml") }
resource "kubectl_manifest" "all" {
  LOOP
}
"""
BY_LINK = "for_each = data.kubectl_file_documents.all.manifests\n  yaml_body = each.value"
BY_TEXT = "for_each = toset(data.kubectl_file_documents.all.documents)\n  yaml_body = each.value"
BY_INDEX = (
    "count = length(data.kubectl_file_documents.all.documents)\n"
    "  yaml_body = data.kubectl_file_documents.all.documents[count.index]"
)


def terraform(*blocks):
    return {"main.tf": CLASS + "".join(blocks)}


def release(more=""):
    return CHART | {"main.tf": RELEASE.replace("MORE", more)}


def flux(*arguments, **spec):
    return CHART | {"a.yaml": helm_release(*arguments, **spec)}


def moved(old, new):
    return f"moved {{\n  from = {old}\n  to = {new}\n}}\n"


def calling(name, *more):
    return MODULE | {"main.tf": f'module "{name}" {{\n  source = "./pools"\n}}\n' + "".join(more)}


def looping(loop, *objects):
    return {"main.tf": DOCUMENTS.replace("LOOP", loop), "all.yaml": list(objects)}


def annotated(annotations, weight):
    return stream([pool(annotations=annotations, weight=weight), node_class()])


def in_a_chart(annotations, weight):
    return CHART | {"chart/templates/all.yaml": annotated(annotations, weight)}


HOOK, FORCE = {"helm.sh/hook": "post-upgrade"}, {"argocd.argoproj.io/sync-options": "Replace=true, Force=true"}
KEPT = {"helm.sh/resource-policy": "keep"}
CASES = {
    "an Application goes": (NODES | {"a.yaml": app("nodes")}, NODES, "deleted"),
    "its file leaves the folder": (
        NODES | {"a.yaml": app("nodes")},
        {"nodes/class.yaml": node_class(), "attic/pool.yaml": pool(), "a.yaml": app("nodes")},
        "deleted",
    ),
    "its folder is renamed": (
        NODES | {"a.yaml": app("nodes")},
        {"b/all.yaml": list(NODES.values()), "a.yaml": app("b")},
        "unchanged",
    ),
    "an Application is renamed": (
        NODES | {"a.yaml": app("nodes")},
        NODES | {"a.yaml": app("nodes", "new")},
        "may-replace",
    ),
    "an Application breaks": (
        NODES | {"a.yaml": app("nodes")},
        NODES | {"a.yaml": stream([app("nodes")]) + "{"},
        "unknown",
    ),
    "an Application is added": (NODES, NODES | {"a.yaml": app("nodes")}, "unchanged"),
    "an app of apps goes": (
        NODES | {"apps/a.yaml": app("nodes"), "root.yaml": app("apps", "root")},
        NODES | {"apps/a.yaml": app("nodes")},
        "deleted",
    ),
    "a forced sync": (
        *({"nodes/a.yaml": annotated(FORCE, weight), "a.yaml": app("nodes")} for weight in (1, 2)),
        "deleted",
    ),
    "no sync to force": (
        *({"nodes/a.yaml": annotated(FORCE, 1), "a.yaml": app("nodes"), "a.txt": text} for text in "ab"),
        "unchanged",
    ),
    "a hook under Argo CD": (*(in_a_chart(HOOK, weight) | {"a.yaml": app("chart")} for weight in (1, 2)), "deleted"),
    "a hook, and other values": (*(flux(values={"a": number}) | in_a_chart(HOOK, 1) for number in (1, 2)), "deleted"),
    "a HelmRelease goes": (flux(), CHART, "deleted"),
    "a HelmRelease is renamed": (flux(), flux("new", releaseName="nodes"), "deleted"),
    "a new releaseName": (flux(), flux(releaseName="new"), "deleted"),
    "the same releaseName": (flux(), flux(releaseName="nodes", storageNamespace="flux-system"), "unchanged"),
    "a new storageNamespace": (flux(), flux(storageNamespace="new"), "deleted"),
    "a new chart name": (
        flux(),
        flux() | {"chart/Chart.yaml": CHART["chart/Chart.yaml"].replace("nodes", "new")},
        "deleted",
    ),
    "the keep policy": (flux() | in_a_chart(KEPT, 1), flux(releaseName="new") | in_a_chart(KEPT, 1), "changed"),
    "count = 0": (release(), release("count = 0"), "deleted"),
    "count = 1": (release(), release("count = 1"), "unchanged"),
    "a new namespace": (release(), release('namespace = "new"'), "deleted"),
    "a module call goes": (calling("a"), MODULE, "deleted"),
    "a module gets its first call": (MODULE, calling("a"), "unchanged"),
    "a module is renamed": (calling("a"), calling("b"), "deleted"),
    "a module is moved": (calling("a"), calling("b", moved("module.a", "module.b")), "unchanged"),
    "two moves": (
        terraform(resource("a", pool())),
        terraform(
            resource("c", pool(), 'for_each = toset(["x"])'),
            moved("kubectl_manifest.a", "kubectl_manifest.b"),
            moved("kubectl_manifest.b", 'kubectl_manifest.c["x"]'),
        ),
        "unchanged",
    ),
    "force_new": (*(terraform(resource("a", pool(weight=weight), "force_new = true")) for weight in (1, 2)), "deleted"),
    "force_new, and no edit": (
        terraform(resource("a", pool())),
        terraform(resource("a", pool(), "force_new = true")),
        "unchanged",
    ),
    "apply_only": (
        terraform(resource("a", pool(), "apply_only = true")),
        terraform(resource("b", pool())),
        "unchanged",
    ),
    "from Terraform to Argo CD": (terraform(resource("a", pool())), NODES | {"a.yaml": app("nodes")}, "deleted"),
    "keyed by link": (
        looping(BY_LINK, pool(), node_class()),
        looping(BY_LINK, node_class(), pool(weight=2)),
        "changed",
    ),
    "keyed by text": (
        looping(BY_TEXT, pool(), node_class()),
        looping(BY_TEXT, pool(weight=2), node_class()),
        "deleted",
    ),
    "keyed by another's text": (
        looping(BY_TEXT, pool(), node_class()),
        looping(BY_TEXT, pool(), node_class(role="b")),
        "replaces-all",
    ),
    "keyed by index": (looping(BY_INDEX, pool(), node_class()), looping(BY_INDEX, node_class(), pool()), "deleted"),
    "the CRDs are installed again": (
        *(terraform(resource("a", pool()), CRDS.replace("NAME", name)) for name in "ab"),
        "deleted",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_the_deployer_does_to_a_pool(repo, case):
    before, after, action = CASES[case]
    assert planned(before, after).actions == {"general": action}
    deletions = {"drift/pool-deleted", "ownership/crds-deleted"} & set(fired("after", "--base=before"))
    assert bool(deletions) == (action in ("deleted", "may-replace"))


def test_migrate_says_that_terraform_deletes_the_pool(repo):
    write({"main.tf": resource("a", pool(version="v1beta1")) + resource("b", node_class(version="v1beta1"))})
    printed = run("migrate", "--karpenter-version=1.0.14").stdout
    assert "Terraform deletes it first, and all of its nodes go at once" in printed


def test_a_class_that_leaves_its_application_changes_the_pool(repo):
    after = {"nodes/pool.yaml": pool(), "attic/class.yaml": node_class(), "a.yaml": app("nodes")}
    result = planned(NODES | {"a.yaml": app("nodes")}, after)
    assert (result.actions, "launches no" in result.text) == ({"general": "changed"}, True)


def test_a_namesake_in_a_new_root_takes_nothing_from_the_old_one(repo):
    before = {"a.tf": resource("a", pool()) + CLASS}
    planned(before, before | {"b.tf": resource("b", pool())})
    assert "drift/pool-deleted" not in fired("after", "--base=before")


def test_a_release_whose_unknown_name_changes_fails_no_check(repo):
    assert planned(*(release(f"namespace = var.{name}") for name in "ab")).actions == {"general": "may-replace"}
    assert fired("after", "--base=before") == []
