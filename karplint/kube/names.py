"""The syntax of names and labels, and which kinds live in a namespace."""

import re
from enum import StrEnum

_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*")
_SEGMENT = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")

LABEL_VALUE_SYNTAX = "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit"
LABEL_KEY_SYNTAX = f"an optional lower-case domain and '/', then {LABEL_VALUE_SYNTAX}"

WEBHOOK_CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")

CLUSTER_SCOPED = {
    "": {"Namespace", "Node", "PersistentVolume"},
    "admissionregistration.k8s.io": {
        *WEBHOOK_CONFIGURATIONS,
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
    },
    "apiextensions.k8s.io": {"CustomResourceDefinition"},
    "apiregistration.k8s.io": {"APIService"},
    "eks.amazonaws.com": {"NodeClass"},
    "karpenter.azure.com": {"AKSNodeClass"},
    "karpenter.k8s.aws": {"EC2NodeClass", "AWSNodeTemplate"},
    "karpenter.sh": {"NodePool", "NodeClaim", "NodeOverlay", "Provisioner", "Machine"},
    "networking.k8s.io": {"IngressClass"},
    "node.k8s.io": {"RuntimeClass"},
    "rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding"},
    "scheduling.k8s.io": {"PriorityClass"},
    "storage.k8s.io": {"StorageClass", "CSIDriver", "CSINode", "VolumeAttachment"},
}
NAMESPACED = {
    "": {"ConfigMap", "Endpoints", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"},
    "apps": {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
    "argoproj.io": {"AppProject", "Application", "ApplicationSet", "Rollout"},
    "autoscaling": {"HorizontalPodAutoscaler"},
    "batch": {"CronJob", "Job"},
    "networking.k8s.io": {"Ingress", "NetworkPolicy"},
    "policy": {"PodDisruptionBudget"},
    "rbac.authorization.k8s.io": {"Role", "RoleBinding"},
}
# Kinds of other projects, whose CRDs are seldom in the repository.
_CLUSTER_SCOPED_ADD_ONS = {
    "cert-manager.io": {"ClusterIssuer"},
    "external-secrets.io": {"ClusterExternalSecret", "ClusterSecretStore"},
    "kyverno.io": {"ClusterPolicy"},
}


class ResourceScope(StrEnum):
    CLUSTER = "Cluster"
    NAMESPACED = "Namespaced"


def scope_of(group: str, kind: str) -> ResourceScope | None:
    if kind in CLUSTER_SCOPED.get(group, ()) or kind in _CLUSTER_SCOPED_ADD_ONS.get(group, ()):
        return ResourceScope.CLUSTER
    return ResourceScope.NAMESPACED if kind in NAMESPACED.get(group, ()) else None


def is_subdomain(name: str) -> bool:
    return len(name) <= 253 and _SUBDOMAIN.fullmatch(name) is not None


def is_label_value(value: str) -> bool:
    return value == "" or _SEGMENT.fullmatch(value) is not None


def is_label_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return (not slash or is_subdomain(prefix)) and _SEGMENT.fullmatch(name) is not None


def split_image(image: str) -> tuple[str, str]:
    """An image's repository and tag, without its digest."""
    named = image.partition("@")[0]
    repository, colon, tag = named.rpartition(":")
    return (repository, tag) if colon and "/" not in tag else (named, "")
