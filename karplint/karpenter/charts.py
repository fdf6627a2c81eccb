"""What Karpenter's two charts render, as far as the rules care, worked out without the charts."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from karplint.karpenter import chart_values, feature_gates, labels, releases
from karplint.karpenter.releases import Release
from karplint.kube import Object, as_text, dig, is_placeholder, mapping, merged, sequence, string
from karplint.system import deferred

ABANDONED_REPOSITORY = "charts.karpenter.sh"
CHARTS = ("karpenter", "karpenter-crd")
WEBHOOKS = {
    "defaulting.webhook.karpenter.k8s.aws": "MutatingWebhookConfiguration",
    "validation.webhook.karpenter.k8s.aws": "ValidatingWebhookConfiguration",
    "validation.webhook.karpenter.sh": "ValidatingWebhookConfiguration",
    "validation.webhook.config.karpenter.sh": "ValidatingWebhookConfiguration",
}
CRDS = ("ec2nodeclasses.karpenter.k8s.aws", "nodeclaims.karpenter.sh", "nodepools.karpenter.sh")
# Other providers give their charts and images the same name, and number them on their own.
_OTHER_CLOUDS = (
    "oci|oracle|oke|azure|aks|gcp|gke|alibaba|alibabacloud|alicloud|ibm|hetzner|hcloud|proxmox|openstack|vsphere|"
    "scaleway|exoscale|linode|digitalocean|yandex|tke|huawei|kwok|capi|cluster-api"
)
OTHER_PROVIDER = deferred(rf"microsoft\.com|\baks/|provider-(?!aws)|cloudpilot|karpenter[-_]({_OTHER_CLOUDS})\b", re.I)
_AWS_ADDRESS = deferred(r"ecr\.aws|amazonaws\.com|karpenter\.sh|aws/karpenter")
_OTHER_PROVIDERS_SETTING = deferred(r"compartment|^oci[A-Z]|tenancy|subscription|resourceGroup|projectID|^azure|^gcp")

_DEFAULT_PORT = 8443
CRDS_THAT_HOLD_NODES = ("nodepools.karpenter.sh", "nodeclaims.karpenter.sh")
CA_BUNDLE = "CLUSTER_CA_BUNDLE"
_VARIABLE_OF_SETTING = {
    "clusterName": "CLUSTER_NAME",
    "clusterCABundle": CA_BUNDLE,
    "vmMemoryOverheadPercent": "VM_MEMORY_OVERHEAD_PERCENT",
    "reservedENIs": "RESERVED_ENIS",
    "eksControlPlane": "EKS_CONTROL_PLANE",
    "preferencePolicy": "PREFERENCE_POLICY",
}


class ChartInstall(NamedTuple):
    chart: str
    release: Release
    release_name: str
    namespace: str
    values: Object
    skip_crds: bool = False
    alias: str = ""
    """The name that an umbrella chart gives it."""
    layers: Sequence[Object] = ()
    """What `values` is merged from. These still have the nulls that remove a default."""


def is_another_providers(repository: str, values: Object) -> bool:
    """For a chart with one of the names of AWS's. An unknown address may be a mirror, so it takes some sign."""
    has_foreign_settings = any(map(_OTHER_PROVIDERS_SETTING.search, mapping(values, "settings")))
    return bool(OTHER_PROVIDER.search(repository) or (has_foreign_settings and not _AWS_ADDRESS.search(repository)))


def render(install: ChartInstall) -> list[Object]:
    webhooks_on = _webhooks_on(install)
    if install.chart == "karpenter-crd":
        given = mapping(install.values, "webhook")
        fallback = "kube-system" if install.release in releases.CRD_CHART_CALLS_KUBE_SYSTEM else install.namespace
        service = {
            "name": given.get("serviceName", "karpenter"),
            "namespace": given.get("serviceNamespace") or fallback,
            "port": _port(install),
        }
        definitions = _crds(install, service if webhooks_on else None)
        annotations = mapping(install.values, "additionalAnnotations")
        if annotations and install.release in releases.CRD_CHART_TAKES_ANNOTATIONS:
            for definition in definitions:
                definition["metadata"]["annotations"] = annotations
        return definitions

    name = _full_name(install)
    has_port = webhooks_on or install.release in releases.SERVICE_ALWAYS_HAS_WEBHOOK_PORT
    ports = [{"name": "https-webhook", "port": _port(install)}] if has_port else []
    objects = [
        _object(install, "apps/v1", "Deployment", name, spec={"template": {"spec": _pod(install, name, webhooks_on)}}),
        _object(install, "v1", "Service", name, spec={"ports": [{"name": "http-metrics"}, *ports]}),
    ]
    if install.release in releases.PATCHES_CRDS_IN_A_HOOK:
        objects.append(_object(install, "batch/v1", "Job", f"{install.release_name}-post-install-hook"))
    if webhooks_on and install.release in releases.HAS_ADMISSION_WEBHOOKS:
        client = {"service": {"name": name, "namespace": install.namespace, "port": _port(install)}}
        api = "admissionregistration.k8s.io/v1"
        objects += [
            _object(install, api, kind, hook, webhooks=[{"name": hook, "clientConfig": client}])
            for hook, kind in WEBHOOKS.items()
        ]
    if not install.skip_crds:
        # The chart's crds/ folder is not templated.
        objects += _crds(install, {"name": "karpenter", "namespace": "kube-system", "port": _DEFAULT_PORT})
    return objects


def _placement(install: ChartInstall) -> Object:
    """The fields of the controller's pod that decide where it runs."""
    own_labels = ["karpenter.sh/provisioner-name"] * (install.release in releases.SERVES_ALPHA) + [labels.NODEPOOL]
    avoiding = {"matchExpressions": [{"key": key, "operator": "DoesNotExist"} for key in own_labels]}
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    when = "DoNotSchedule" if install.release in releases.SPREADS_OVER_ZONES else "ScheduleAnyway"
    defaults: Object = {
        "nodeSelector": {labels.OS: "linux"},
        "affinity": {
            "nodeAffinity": {required: {"nodeSelectorTerms": [avoiding]}},
            "podAntiAffinity": {required: [{"topologyKey": labels.HOSTNAME}]},
        },
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": labels.ZONE, "whenUnsatisfiable": when}],
        "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}],
    }
    fields = reduce(merged, install.layers or [install.values], defaults)
    return {key: fields[key] for key in defaults if fields.get(key)}


def _webhooks_on(install: ChartInstall) -> bool:
    enabled = mapping(install.values, "webhook").get("enabled", install.release in releases.WEBHOOKS_ON_BY_DEFAULT)
    if is_placeholder(enabled):
        enabled = install.release in releases.WEBHOOKS_ON_BY_DEFAULT
    return bool(enabled) and install.release in releases.HAS_WEBHOOK_SETTING


def _port(install: ChartInstall) -> Any:
    port = dig(install.values, "webhook", "port") or _DEFAULT_PORT
    return int(port) if type(port) is str and re.fullmatch("[0-9]{1,5}", port) else port


def _full_name(install: ChartInstall) -> str:
    name = string(install.values, "nameOverride") or install.alias or "karpenter"
    combined = install.release_name if name in install.release_name else f"{install.release_name}-{name}"
    return (string(install.values, "fullnameOverride") or combined)[:63].removesuffix("-")


def _pod(install: ChartInstall, name: str, webhooks_on: bool) -> Object:
    env = {"KARPENTER_SERVICE": name, "MIN_VALUES_POLICY": string(install.values, "settings", "minValuesPolicy")}
    settings = mapping(install.values, "settings")
    if install.release in releases.READS_SETTINGS_AWS:
        settings = settings | {key: value for key, value in mapping(settings, "aws").items() if value}
    env |= {variable: str(settings[key]) for key, variable in _VARIABLE_OF_SETTING.items() if settings.get(key)}
    if install.release in releases.HAS_WEBHOOK_SETTING:
        env["DISABLE_WEBHOOK"] = str(not webhooks_on).lower()
    env[feature_gates.VARIABLE] = _gates(install)
    tag = string(install.values, "controller", "image", "tag") or releases.tag_of(install.release)
    variables = [
        *({"name": key, "value": value} for key, value in env.items()),
        *sequence(install.values, "controller", "env"),
    ]
    container = {"name": "controller", "image": f"karpenter/controller:{tag}", "env": variables}
    env_from = sequence(install.values, "controller", "envFrom")
    return {"containers": [container | ({"envFrom": env_from} if env_from else {})], **_placement(install)}


def _gates(install: ChartInstall) -> str:
    """The feature gates that the values set, and those whose default a rule needs."""
    release, given = install.release, mapping(install.values, *chart_values.GATES)
    gates: Object = {gate: False for gate, span in releases.GATES_OFF_BY_DEFAULT.items() if release in span}
    gates |= {"drift": release not in releases.DRIFT_OFF_BY_DEFAULT} if release in releases.HAS_DRIFT_GATE else {}
    gates |= dict.fromkeys(chart_values.gates_without_default(release))
    gates |= {gate: given[gate] for gate in chart_values.gates_of(release) if gate in given}
    if old_spelling := gates.pop("driftEnabled", None):
        gates["drift"] = old_spelling
    return ",".join(f"{feature_gates.name_of(gate)}={as_text(value)}" for gate, value in gates.items())


def _crds(install: ChartInstall, service: Object | None) -> list[Object]:
    served = {"v1": releases.SERVES_V1, "v1beta1": releases.SERVES_V1BETA1}
    versions = [version for version, span in served.items() if install.release in span]
    stored = releases.stored_version(install.release)
    spec: Object = {"versions": [{"name": name, "served": True, "storage": name == stored} for name in versions]}
    if service and releases.converts(install.release):
        spec["conversion"] = {"strategy": "Webhook", "webhook": {"clientConfig": {"service": service}}}
    return [_object(install, "apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec) for name in CRDS]


def _object(install: ChartInstall, api: str, kind: str, name: str, **rest: Any) -> Object:
    metadata: Object = {"name": name, "labels": {"helm.sh/chart": f"{install.chart}-{install.release}"}}
    if kind in ("Deployment", "Service", "Job"):
        metadata["namespace"] = install.namespace
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **rest}
