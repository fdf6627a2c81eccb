"""A value of every wrong type at every path of every kind: nothing may crash."""

import json
import shutil

import pytest
from support import (
    KUBELET,
    application,
    controller,
    folder_source,
    node_class,
    pod_budget,
    pool,
    remote_chart,
    requirement,
    run,
    workload,
    write,
)

import karplint
from karplint.engine import examples, rules
from karplint.karpenter import charts, providers, releases
from karplint.karpenter.schemas import schema_for
from karplint.kube.objects import clone, dig, merged, walk
from karplint.kube.yaml.reader import read_documents

WRONG = [None, True, -1, 1.5, "", "x", "${X}", [], [None], [{"x": "y"}], {}, {"x": [1]}]
TEXTS = {
    "key": "team",
    "duration": "1h",
    "schedule": "0 9 * * *",
    "nodes": "0",
    "timeAdded": "2025-01-01T00:00:00Z",
    "volumeSize": "1Gi",
}
TEXTS |= dict.fromkeys(("expireAfter", "terminationGracePeriod"), "1h") | {"consolidateAfter": "Never", "price": "1"}


@pytest.fixture(autouse=True)
def without_workers(monkeypatch):
    """Workers only find the clusters that have no fault, and here nearly all have one."""
    monkeypatch.setattr("karplint.system.parallel.cores", lambda: 1)


def sample(schema, name=""):
    """A value with every field that the schema has."""
    if "properties" in schema:
        return {key: sample(field, key) for key, field in schema["properties"].items() if not field.get("x-opaque")}
    if "additionalProperties" in schema:
        key = "memory.available" if name.startswith("eviction") else "cpu"
        return {key: "1s" if name == "evictionSoftGracePeriod" else "1"}
    if "items" in schema:
        return [sample(schema["items"], name)]
    scalars = {"boolean": True, "integer": schema.get("minimum", 1)}
    return schema["enum"][0] if "enum" in schema else scalars.get(str(schema["type"]), TEXTS.get(name, "1"))


def accepted_sample(group, kind, version, release):
    """Fields are dropped until the API server accepts it, so that the deeper rules run on its mutants."""
    obj = sample(schema_for(kind, version, release)) | {"apiVersion": f"{group}/{version}", "kind": kind}
    obj["metadata"] = {
        "name": "default",
        "labels": {"karpenter.sh/nodepool": "general"},
        "annotations": {KUBELET: "{}"},
    }
    known_good = {"NodePool": pool("default", version), "EC2NodeClass": node_class(version=version)}.get(kind, {})
    obj = merged(obj, known_good)
    while errors := karplint.admit(obj, str(release)).errors:
        path = errors[0].path if dig(obj, *errors[0].path) is not None else errors[0].path[:-1]
        del dig(obj, *path[:-1])[path[-1]]
    return obj


def mutants(obj):
    for path, _ in list(walk(obj))[1:]:
        for value in WRONG:
            mutant = clone(obj)
            dig(mutant, *path[:-1])[path[-1]] = value
            yield mutant


def survives(*args):
    result = run(*args, env={"KARPLINT_DEBUG": "1"})
    assert "karplint: error" not in result.stderr
    return result.stdout


KINDS = [
    (*api, release)
    for api, span in releases.SERVED.items()
    if "alpha" not in api[2] or api[1] == "NodeOverlay"
    for release in map(releases.parse_release, ("0.35.1", "0.37.8", "1.0.14", "1.14.1"))
    if release in span
]


@pytest.mark.parametrize(("group", "kind", "version", "release"), KINDS, ids=str)
def test_karpenters_kinds(repo, group, kind, version, release):
    original = accepted_sample(group, kind, version, release)
    changed = list(mutants(original))
    for index, each in enumerate(changed):
        if dig(each, "metadata", "name") == "default":
            each["metadata"]["name"] = f"n{index}"
    earlier = [merged(original, {"metadata": {"name": f"n{index}"}}) for index in range(len(changed))]
    company = (
        [node_class(version=version)]
        if kind != "EC2NodeClass"
        else [pool(f"p{index}", version, f"n{index}") for index in range(len(changed))]
    )
    write({"after/a.json": stream_of(changed + company), "before/a.json": stream_of(earlier + company)})
    shutil.copy("after/a.json", "live.json")
    printed = survives("check", "after", f"--karpenter-version={release}", "--base=before", "--live=live.json")
    assert "schema/invalid" in printed
    assert "Plan:" in printed


def stream_of(objects):
    """Quicker than a List, of which all must be outlined to place one finding."""
    return "\n".join(map(json.dumps, objects))


def list_of(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def other_kinds():
    helm = {"releaseName": "a", "valueFiles": ["$a/b"], "values": "a: 1", "parameters": [{"name": "a", "value": "b"}]}
    values = {
        "webhook": {"enabled": True, "port": 1},
        "controller": {"image": {"tag": "0.37.4"}, "env": []},
        "settings": {"aws": {"a": 1}},
    }
    sources = [
        remote_chart("0.37.4", **helm),
        remote_chart("1.0.0", valuesObject=values),
        folder_source("none", directory={"include": "*"}),
    ]
    yield application("karpenter", sources)
    listed = {"list": {"elements": [{"a": "b"}]}, "selector": {"matchLabels": {"a": "b"}}}
    children = [listed, {"git": {"files": [{"path": "none/*"}], "values": {"a": "{{ .a }}"}}}]
    generators = [
        {"matrix": {"generators": children}},
        {"merge": {"mergeKeys": ["a"], "generators": [listed, {"clusters": {"selector": {}}}]}},
    ]
    spec = {
        "goTemplate": True,
        "generators": generators,
        "template": application("{{ .a }}", remote_chart("1.2.0"), "{{ .b }}"),
        "templatePatch": "spec: {}",
    }
    yield {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "a"}, "spec": spec}
    chart = {"spec": {"chart": "karpenter", "version": "1.0.2", "sourceRef": {"kind": "HelmRepository", "name": "a"}}}
    spec = {
        "chart": chart,
        "values": values,
        "valuesFrom": [{"kind": "ConfigMap", "name": "a"}],
        "install": {"crds": "Skip"},
    }
    yield {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "a"}, "spec": spec}
    spec = {"path": "none", "postBuild": {"substitute": {"a": "b"}, "substituteFrom": [{"kind": "ConfigMap"}]}}
    yield {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "a"},
        "spec": spec,
    }
    yield from charts.render(charts.ChartInstall("karpenter", releases.Release(0, 37, 4), "karpenter", "own", {}))[:-2]
    for rule_id in (
        "ownership/knative-webhook",
        "ownership/declared-owner",
        "ownership/leaked",
        "workload/removed-key",
    ):
        example = examples.example_of(rules.built_in()[rule_id], "bad")
        yield from (each.data for each in read_documents(example.get("live", example["manifests"])))


@pytest.mark.parametrize("obj", list(other_kinds()), ids=lambda obj: obj["kind"])
def test_the_other_kinds_that_rules_read(repo, obj):
    company = [
        controller("0.37.4"),
        *(
            each
            for each in other_kinds()
            if each["kind"] in ("Service", "Deployment", "ValidatingWebhookConfiguration")
        ),
    ]
    write(
        {
            "after/a.json": list_of([*mutants(obj), *company]),
            "after/none/a.yaml": "a: 1",
            "before/a.json": list_of([obj, *company]),
        }
    )
    shutil.copy("after/a.json", "live.json")
    assert "objects" in survives("check", "after", "--format=concise")
    for index, mutant in enumerate(
        mutants(obj) if "toolkit" not in obj["apiVersion"] and "argoproj" not in obj["apiVersion"] else ()
    ):
        write(
            {
                f"each/clusters/{index}/a.json": list_of(
                    [mutant, *(each for each in company if each["kind"] != obj["kind"])]
                )
            }
        )
    write({"each/none.yaml": ""})
    assert "object" in survives("check", "each", "--format=concise")
    assert "objects" in survives("check", "before", "--base=before/a.json", "--live=live.json", "--format=concise")


@pytest.mark.parametrize(
    "obj",
    [
        pool(version="v1beta1", claim={"kubelet": {"kubeReserved": {"cpu": "1"}}}, disruption={"expireAfter": "1h"}),
        node_class(version="v1beta1", metadataOptions={}),
    ],
    ids=lambda obj: obj["kind"],
)
def test_edits(repo, obj):
    partner = (
        node_class(version="v1beta1")
        if obj["kind"] == "NodePool"
        else pool(version="v1beta1", claim={"kubelet": {"maxPods": 1}})
    )
    write({f"clusters/{index}/a.yaml": [mutant, partner] for index, mutant in enumerate(mutants(obj))})
    assert "Needs a person" in survives("migrate")
    assert "+++" in survives("check", "--diff", "--karpenter-version=1.0.14")
    assert "read back" in survives("roundtrip")


def rich_workload():
    term = {"matchExpressions": [requirement("kubernetes.io/arch", "In", "amd64")]}
    affinity = {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]},
            "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": term}],
        },
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]},
    }
    sidecar = {"restartPolicy": "Always", "resources": {"limits": {"cpu": "1"}}, "ports": [{"hostPort": 80}]}
    obj = workload(
        requests={"cpu": "1", "memory": "1Gi"},
        replicas=2,
        nodeSelector={"karpenter.sh/nodepool": "general"},
        tolerations=[{"key": "a", "operator": "Equal", "value": "b", "effect": "NoSchedule"}],
        affinity=affinity,
        topologySpreadConstraints=[{"topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}],
        initContainers=[sidecar],
        runtimeClassName="sandbox",
    )
    return merged(obj, {"spec": {"template": {"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "1h"}}}}})


def named(api_version, kind, name, **content):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **content}


TARGET = {"kind": "Deployment", "name": "api"}
AROUND_PODS = [
    rich_workload(),
    workload("agent", "DaemonSet", {"cpu": "100m"}, tolerations=[{"operator": "Exists"}], hostNetwork=True),
    pod_budget(
        selector={"matchLabels": {"app": "api"}, "matchExpressions": [requirement("app", "In", "api")]},
        minAvailable="100%",
    ),
    named("autoscaling/v2", "HorizontalPodAutoscaler", "api", spec={"scaleTargetRef": TARGET, "minReplicas": 2}),
    named("keda.sh/v1alpha1", "ScaledObject", "api", spec={"scaleTargetRef": TARGET, "minReplicaCount": 2}),
    named(
        "node.k8s.io/v1",
        "RuntimeClass",
        "sandbox",
        overhead={"podFixed": {"cpu": "1"}},
        scheduling={"nodeSelector": {}, "tolerations": [{"key": "a"}]},
    ),
    named(
        "v1", "ConfigMap", "cilium-config", data={"set-cilium-node-taints": "true", "agent-not-ready-taint-key": "a"}
    ),
]


@pytest.mark.parametrize("obj", AROUND_PODS, ids=lambda obj: obj["kind"])
def test_workloads_and_what_bears_on_them(repo, obj):
    """Each mutant is in a namespace of its own, with the objects that refer to it."""
    objects = [
        merged(one, {"metadata": {"namespace": f"n{index}"}}) if type(one.get("metadata")) is dict else one
        for index, mutant in enumerate(mutants(obj))
        for one in (mutant, *(other for other in AROUND_PODS if other is not obj and other["kind"] != "DaemonSet"))
    ]
    for state, tags in (("before", {}), ("after", {"a": "b"})):
        write({f"{state}/a.json": stream_of([*objects, pool(limits={"cpu": "4"}), node_class(tags=tags)])})
    assert "replaces all nodes" in survives("check", "after", "--base=before")
    assert "general" in survives("fit", "after")


def test_chart_values(repo):
    settings = {
        "clusterName": "a",
        "featureGates": {"nodeOverlay": True},
        "vmMemoryOverheadPercent": 0.1,
        "reservedENIs": "1",
    }
    container = {"env": [{"name": "FEATURE_GATES", "value": "A=true"}], "envFrom": [], "image": {"tag": "1.8.2"}}
    values = {
        "settings": settings,
        "controller": container,
        "fullnameOverride": "a",
        "additionalAnnotations": {"a": "b"},
    }
    values |= {"webhook": {"enabled": True, "port": 1}, "additionalLabels": {"a": "b"}}
    charts = [("karpenter", "0.37.8"), ("karpenter", "1.8.2"), ("karpenter-crd", "1.8.2")]
    applications = [
        application(
            f"{chart}-{index}", remote_chart(version, chart, None, valuesObject=mutant), f"https://{version}-{index}"
        )
        for chart, version in charts
        for index, mutant in enumerate(mutants(values))
    ]
    write({"a.json": stream_of(applications)})
    assert "install/invalid" in survives("check", "--format=concise")


def test_terraform(repo):
    release = {"name": "a", "chart": "karpenter", "version": "${var.v}", "values": ["a: ${local.a}"], "count": 1}
    release["set"] = [{"name": "settings.clusterName", "value": "${module.m.out}", "type": "string"}]
    manifest = {"for_each": {"a": 1}, "manifest": pool(weight=0)}
    module = {
        "variable": {"v": {"type": "string", "default": "1.8.2"}},
        "locals": {"a": [1]},
        "module": {"m": {"source": "../m", "enable_karpenter": True, "karpenter": {"chart_version": "1.8.2"}}},
        "resource": {"helm_release": {"a": release}, "kubernetes_manifest": {"a": manifest}},
        "removed": [{"from": "helm_release.b", "lifecycle": {"destroy": False}}],
    }
    write({"roots/m/main.tf.json": json.dumps({"output": {"out": {"value": "a"}}})})
    write({f"roots/{index}/main.tf.json": json.dumps(mutant) for index, mutant in enumerate(mutants(module))})
    assert "schema/invalid" in survives("check", "--format=concise")


def test_terraform_plans(repo):
    def resource(kind, before, after, unknown):
        change = {"actions": ["update"], "before": before, "after": after, "after_unknown": unknown}
        return {
            "address": f"{kind}.a",
            "mode": "managed",
            "type": kind,
            "change": change | {"after_sensitive": unknown},
        }

    small = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "a"}}
    release = {
        "name": "a",
        "chart": "karpenter",
        "version": "1.8.2",
        "values": ["a: 1"],
        "set": [{"name": "a", "value": "b"}],
    }
    resources = [
        resource("kubernetes_manifest", {"manifest": small}, {"manifest": small}, {"manifest": {"spec": True}}),
        resource("kubectl_manifest", None, {"yaml_body": json.dumps(pool(weight=0))}, {}),
        resource("helm_release", release, release, {"values": [False]}),
    ]
    plan = {"format_version": "1.2", "terraform_version": "1.9.0"}
    changed = [mutant for original in resources for mutant in mutants(original)]
    write({"plan.json": json.dumps(plan | {"resource_changes": [*changed, *WRONG]})})
    assert "schema/invalid" in survives("check", "plan.json")
    for wrong in WRONG:
        write({"plan.json": json.dumps(plan | {"resource_changes": wrong})})
        assert survives("check", "plan.json")


def fleet_kinds():
    zone = "topology.kubernetes.io/zone"
    term = {"topologyKey": zone, "labelSelector": {"matchLabels": {"app": "api"}}, "matchLabelKeys": ["app"]}
    term |= {"namespaces": ["a"], "namespaceSelector": {"matchExpressions": [requirement("a", "In", "b")]}}
    terms = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    terms["preferredDuringSchedulingIgnoredDuringExecution"] = [{"weight": 1, "podAffinityTerm": term}]
    claim = {"storageClassName": "disks", "volumeName": "pv"}
    placing = {
        "nodeSelector": {"karpenter.sh/nodepool": "general"},
        "affinity": {"podAntiAffinity": terms},
        "topologySpreadConstraints": [term | {"maxSkew": 1, "minDomains": 2}],
        "volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "data"}}],
    }
    stateful = workload(kind="StatefulSet", replicas=2, **placing)
    stateful["spec"] |= {"ordinals": {"start": 1}, "volumeClaimTemplates": [{"metadata": {"name": "b"}, "spec": claim}]}
    pod = workload(kind="Pod", nodeName="node", schedulingGates=[], **placing) | {"status": {"phase": "Pending"}}
    pod["metadata"] |= {"labels": {"app": "api"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "api-1"}]}
    template, time = workload()["spec"]["template"], "2026-01-01T00:00:00Z"
    role = {"cores": 1, "memory": "1g", "instances": 1, "gpu": {"name": "a/b", "quantity": 1}, "template": template}
    manager = {"resource": {"cpu": 1, "memory": "1g"}, "replicas": 1, "podTemplate": template}
    conditions = [{"type": name, "status": "False", "lastTransitionTime": time} for name in ("Registered", "Ready")]
    status = {"conditions": conditions, "nodeName": "node", "resources": {"cpu": "9"}, "subnets": [{"zone": "a"}]}
    of_a_node = {"metadata": {"labels": {"karpenter.sh/nodepool": "general", zone: "a"}, "creationTimestamp": time}}
    required = {"nodeSelectorTerms": [{"matchExpressions": [requirement(zone, "In", "a")]}]}
    group = {"groupName": "a", "replicas": 1, "minReplicas": 1, "numOfHosts": 1, "template": template}
    return [
        *(stateful, pod, pool(limits={"cpu": 9}) | {"status": status}, node_class() | {"status": status}),
        named("ray.io/v1", "RayCluster", "ray", spec={"headGroupSpec": group, "workerGroupSpecs": [group]}),
        named("sparkoperator.k8s.io/v1beta2", "SparkApplication", "spark", spec={"type": "R", "executor": role}),
        named(
            "flink.apache.org/v1beta1", "FlinkDeployment", "f", spec={"podTemplate": template, "taskManager": manager}
        ),
        named("v1", "PersistentVolumeClaim", "data", spec=claim),
        named("v1", "PersistentVolume", "pv", spec={"nodeAffinity": {"required": required}}),
        named(
            "v1",
            "StorageClass",
            "disks",
            allowedTopologies=[{"matchLabelExpressions": [{"key": zone, "values": ["a"]}]}],
        ),
        merged(named("karpenter.sh/v1", "NodeClaim", "claim", status=status), of_a_node),
        merged(named("v1", "Node", "node", spec={"taints": [{"key": "a"}]}), of_a_node),
    ]


@pytest.mark.parametrize("obj", fleet_kinds(), ids=lambda obj: obj["kind"])
def test_what_the_fleet_reads_in_git_and_in_the_export(repo, obj):
    others = [other for other in fleet_kinds() if other["kind"] != obj["kind"]]
    renamed = [
        merged(one, {"metadata": {"name": f"{one['metadata']['name']}{index or ''}"}})
        if type(dig(one, "metadata", "name")) is str
        else one
        for index, one in enumerate(mutants(obj))
    ]
    write({"live.json": stream_of([*others, *renamed]), "git/a.json": stream_of([*others, *renamed])})
    assert "general" in survives("fit", "git", "--live=live.json")
    assert "general" in survives("check", "git", "--base=git", "--live=live.json")


@pytest.mark.parametrize("provider", [providers.AZURE, providers.AUTO_MODE], ids=lambda provider: provider.name)
def test_the_classes_of_other_providers(repo, provider):
    (group, kind), version = provider.class_kind, provider.class_versions[-1][0]
    obj = named(
        f"{group}/{version}", kind, "a", spec=sample(schema_for(kind, version, provider.newest)["properties"]["spec"])
    )
    specs = [mutant["spec"] for mutant in mutants({"spec": obj["spec"]})][:: 3 if kind == "AKSNodeClass" else 1]
    for state, shift in (("before", 0), ("after", 1)):
        classes = [obj | {"metadata": {"name": f"n{index + shift}"}, "spec": spec} for index, spec in enumerate(specs)]
        references = ({"group": group, "kind": kind, "name": f"n{index}"} for index in range(0, len(specs), 7))
        pools = [pool(one["name"], claim={"nodeClassRef": one}) for one in references]
        write({f"{state}/a.json": stream_of([*classes, *pools])})
    assert "schema/invalid" in survives("check", "after", "--base=before")


def crd_of(obj, schema):
    group, version = obj["apiVersion"].split("/")
    spec = {"group": group, "names": {"kind": obj["kind"]}}
    spec["versions"] = [{"name": version, "schema": {"openAPIV3Schema": schema}}]
    return named("apiextensions.k8s.io/v1", "CustomResourceDefinition", obj["kind"], spec=spec)


def test_a_crd_that_allows_anything_gives_the_rules_nothing_that_they_cannot_read(repo):
    good = [accepted_sample(*api, releases.NEWEST) for api in releases.SERVED if api[1:] in V1_KINDS]
    write({"crds.json": stream_of([crd_of(obj, {"x-kubernetes-preserve-unknown-fields": True}) for obj in good])})
    specs = [(obj, mutant["spec"]) for obj in good for mutant in mutants({"spec": obj["spec"]})]
    for state, shift in (("before", 0), ("after", 1)):
        objects = [obj | {"metadata": {"name": f"n{i + shift}"}, "spec": spec} for i, (obj, spec) in enumerate(specs)]
        write({f"{state}/a.json": stream_of(objects)})
    assert "NodePool" in survives("check", "after", "--base=before", "--crds=crds.json")


V1_KINDS = (("NodePool", "v1"), ("EC2NodeClass", "v1"))


def test_a_damaged_crd():
    text = {"type": "string", "pattern": "a", "enum": ["a"], "maxLength": 1, "format": "date-time", "default": "a"}
    items = {"type": "array", "items": text, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["a"]}
    number = {"anyOf": [{"minimum": 1}], "not": {"maximum": 0}, "multipleOf": 2, "nullable": True}
    rule = {"rule": "has(self.a)", "message": "a", "fieldPath": ".a", "messageExpression": "'a'"}
    spec = {"properties": {"a": items, "b": number}, "required": ["a"], "additionalProperties": text}
    obj = named("a.b/v1", "Thing", "a", spec={"a": ["a", None, {}], "b": 3, "c": "a"})
    outcomes = set()
    for crd in mutants(crd_of(obj, {"properties": {"spec": spec | {"x-kubernetes-validations": [rule]}}})):
        try:
            outcomes.add(karplint.admit(obj, crd=crd).accepted)
        except karplint.KarplintError:
            outcomes.add("refused")
    assert outcomes == {True, False, "refused"}
