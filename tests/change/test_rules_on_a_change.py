import json

import pytest
from support import (
    KUBELET,
    application,
    commit,
    controller,
    findings,
    fired,
    node_class,
    pool,
    remote_chart,
    run,
    write,
)


def change(before, after, *args, live=None):
    write(
        {
            "before/a.yaml": before,
            "after/a.yaml": after,
            "live.yaml": {"apiVersion": "v1", "kind": "List", "items": live or []},
        }
    )
    return findings("after", "--base", "before", *(["--live", "live.yaml"] if live else []), *args)


def rules(found):
    return [each["rule"] for each in found]


def install(version, **helm):
    return [application("karpenter", remote_chart(version, **helm))]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        *[("0.37.5", "1.0.6", []), ("1.0.6", "1.11.3", []), ("v0.32.10", "v0.33.10", []), ("1.3.0", "1.0.14", [])],
        *[("0.37.8", "1.1.0", ["upgrade/unsafe-path"]), ("1.0.5", "1.1.0", ["upgrade/unsafe-path"])],
        *[("0.37.0", "1.0.14", ["upgrade/unsafe-path"]), ("1.0.14", "0.37.0", ["upgrade/unsafe-path"])],
        *[("0.36.2", "0.35.2", ["upgrade/unsafe-path"]), ("0.36.2", "0.35.4", [])],
        *[("0.37.4", "1.0.14", ["ownership/leaks-on-upgrade"]), ("1.11.3", "1.13.0", ["upgrade/known-issue"])],
    ],
)
def test_moves_between_releases(repo, before, after, expected):
    assert rules(change(install(before), install(after))) == expected


def test_turning_webhooks_off_strands_them_too(repo):
    [finding] = change(install("0.37.4"), install("0.37.5", skipCrds=True, values="webhook: {enabled: false}"))
    assert finding["rule"] == "ownership/leaks-on-upgrade"
    assert "sync 0.37.5 with webhooks on first" in finding["help"]
    assert finding["help"].count("webhookconfiguration/") == 4


def definition(*stored):
    metadata = {"name": "nodepools.karpenter.sh"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": metadata,
        "status": {"storedVersions": list(stored)},
    }


def test_the_live_stored_versions_decide(repo):
    assert rules(change(install("1.0.14"), install("1.1.0"), live=[definition("v1beta1", "v1")])) == [
        "upgrade/unsafe-path"
    ]
    assert rules(change(install("1.0.5"), install("1.1.0"), live=[definition("v1")])) == []


def test_crds_and_controller_on_different_releases(repo):
    crds = application("crds", remote_chart("1.2.0", "karpenter-crd"))
    upgrade = change([crds, *install("1.2.0")], [crds, *install("1.3.0")])
    assert rules(upgrade) == ["upgrade/unsafe-path", "install/crd-conflict"]


def test_a_release_in_the_configuration_has_a_history_too(repo):
    write({".karplint.yaml": "karpenter-version: 0.37.8", "a.yaml": node_class()})
    commit()
    write({".karplint.yaml": "karpenter-version: 1.2.0"})
    assert fired("--base", "HEAD") == ["upgrade/unsafe-path"]


def owned(kind, api, name, **metadata):
    owners = [{"apiVersion": "v1", "kind": "Namespace", "name": "a", "uid": "1"}]
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, "namespace": "a", "ownerReferences": owners, **metadata},
    }


def test_only_what_argo_cd_applied_has_leaked(repo):
    tracking = {"argocd.argoproj.io/tracking-id": "web:apps/Deployment:a/web"}
    live = [
        owned("Deployment", "apps/v1", "web", annotations=tracking),
        owned("ReplicaSet", "apps/v1", "web-1", annotations=tracking),
        owned("Pod", "v1", "web-1-a", labels={"app.kubernetes.io/instance": "web"}),
        pool(weight=0),
    ]
    [finding] = change([node_class()], [node_class()], live=live)
    assert (finding["rule"], finding["help"]) == (
        "ownership/leaked",
        "run: kubectl delete --namespace=a deployment/web",
    )


def test_a_live_annotation_stops_1_1_unless_the_change_removes_it(repo):
    annotated, settled = pool(annotations={KUBELET: '{"maxPods":5}'}), node_class(kubelet={"maxPods": 5})
    [finding] = change([pool(), settled], [pool(), settled], "--karpenter-version=1.1.0", live=[annotated])
    assert finding["help"] == f"run: kubectl annotate nodepool/general {KUBELET}-"
    assert change([annotated, settled], [pool(), settled], "--karpenter-version=1.1.0", live=[annotated]) == []


def test_settings_vanish_with_the_annotation(repo):
    before = [pool(annotations={KUBELET: '{"maxPods":5,"podsPerCore":2}'}), node_class()]
    [finding] = change(before, [pool(), node_class(kubelet={"maxPods": 5})], "--karpenter-version=1.0.14")
    assert (finding["rule"], "podsPerCore no longer" in finding["message"]) == ("kubelet/lost", True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (pool(), pool(replicas=1)),
        (pool(), pool(claim={"nodeClassRef": {"group": "eks.amazonaws.com", "kind": "NodeClass"}})),
    ],
)
def test_immutable_fields(repo, before, after):
    assert set(rules(change([before], [after], "--karpenter-version=1.14.1"))) == {"schema/immutable"}


def test_an_edit_that_is_rolled_out_with_another_is_not_reported(repo):
    def state(size, **more):
        return [
            pool(version="v1beta1"),
            node_class(version="v1beta1", blockDeviceMappings=[{"ebs": {"volumeSize": size}}], **more),
        ]

    assert rules(change(state("20Gi"), state("40Gi"), "--karpenter-version=0.35.12")) == ["drift/not-detected"]
    assert change(state("20Gi"), state("40Gi", tags={"a": "b"}), "--karpenter-version=0.35.12") == []


def test_a_deleted_file_is_shown_where_it_was(repo):
    write({"nodes/a.yaml": pool(), "nodes/b.yaml": node_class()})
    commit()
    (repo / "nodes/a.yaml").unlink()
    assert [(each["rule"], each["file"]) for each in findings("--base", "HEAD")] == [
        ("drift/pool-deleted", "nodes/a.yaml")
    ]
    assert fired("nodes/b.yaml", "--base", "HEAD") == []


def test_live_needs_to_know_its_cluster(repo):
    write({f"clusters/{name}/a.yaml": [controller("1.2.0"), pool()] for name in "ab"})
    write({"live.json": json.dumps(pool(annotations={KUBELET: "{}"}))})
    assert "say which with --cluster" in run("check", "--live", "live.json").stderr
    assert fired("--live", "live.json", "--cluster", "clusters/b") == ["kubelet/stale-annotation"]
