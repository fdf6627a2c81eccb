"""A workload's pod as the scheduler meets it, after the cluster's admission plugins have added to it."""

import marshal
import re
from functools import cached_property

from karplint.capacity.pods import Pod, pod_of
from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.workloads import Workload
from karplint.kube import Object, Toleration, annotation, dig, has_placeholder, mapping, sequence, string
from karplint.model import Reach
from karplint.sources.deployers import TERRAFORM

_PLACING_FIELDS = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "runtimeClassName")
# Kyverno's, Gatekeeper's, Kubernetes' own, and Kueue's.
_MAY_ADD_TOLERATIONS = (
    *("ClusterPolicy", "Policy", "MutatingPolicy", "Assign", "ModifySet", "MutatingAdmissionPolicy"),
    "ResourceFlavor",
)
_SIGN_OF_EKS = re.compile(rb"eks[.-]|-eks|eksctl", re.I)
_DEFAULT_TOLERATIONS = "scheduler.alpha.kubernetes.io/defaultTolerations"
_OF_EVERY_POD = tuple(
    Toleration(f"node.kubernetes.io/{name}", effect="NoExecute") for name in ("not-ready", "unreachable")
)


class AdmittedPods:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def of(self, workload: Workload, tolerates_its_devices: bool = True, namespace: str = "") -> Pod | None:
        """None if the input does not settle where it may run. A request that is not known counts as none."""
        spec, manifest = workload.pod_spec, workload.manifest
        given = [field for field in _PLACING_FIELDS if spec.get(field)]
        is_unsettled = any(manifest.is_unsettled((*workload.spec_path, field)) for field in given)
        if is_unsettled or manifest.is_in_doubt(Reach.SETTINGS) or has_placeholder([spec[field] for field in given]):
            return None
        runtime = self._runtime_classes.get(string(spec, "runtimeClassName"))
        template = workload.template.pod | ({"spec": _with_runtime(spec, runtime)} if runtime else {})
        pod = pod_of(template, namespace or manifest.namespace or "default", str(workload), self._namespaces)
        # EKS and AKS run the plugin ExtendedResourceToleration.
        added = [
            Toleration(name, effect="NoSchedule") for name, _ in pod.requests if "/" in name and tolerates_its_devices
        ]
        has_unseen_runtime = "runtimeClassName" in given and not runtime
        if not workload.is_a_daemon and (has_unseen_runtime or self._may_get_tolerations(manifest.namespace)):
            added.append(Toleration())
        return pod._replace(tolerations=(*pod.tolerations, *added, *_OF_EVERY_POD))

    @cached_property
    def is_managed_cluster(self) -> bool:
        """Whether anything shows that this is EKS or AKS, and not a cluster whose admission plugins are unknown."""
        cluster = self._cluster
        if cluster.install and cluster.install.env.get("EKS_CONTROL_PLANE", "").lower() == "true":
            return True
        if any(pool.provider.is_managed for pool in cluster.pools):
            return True
        if TERRAFORM in cluster.deployers or any(".eks." in bundle.destination for bundle in cluster.bundles):
            return True
        return any(_SIGN_OF_EKS.search(marshal.dumps(manifest.obj)) for manifest in cluster.manifests)

    def _may_get_tolerations(self, namespace: str) -> bool:
        return self._has_policy_on_tolerations or namespace in self._namespaces_with_tolerations

    @cached_property
    def _has_policy_on_tolerations(self) -> bool:
        return any(b"olerations" in marshal.dumps(found.obj) for found in self._cluster.of_kind(*_MAY_ADD_TOLERATIONS))

    @cached_property
    def _namespaces_with_tolerations(self) -> set[str]:
        return {
            found.name for found in self._cluster.of_kind("Namespace") if annotation(found.obj, _DEFAULT_TOLERATIONS)
        }

    @cached_property
    def _namespaces(self) -> dict[str, Object]:
        return {found.name: mapping(found.obj, "metadata", "labels") for found in self._cluster.of_kind("Namespace")}

    @cached_property
    def _runtime_classes(self) -> dict[str, Object]:
        return {
            found.name: found.obj for found in self._cluster.of_kind("RuntimeClass") if not has_placeholder(found.obj)
        }


def _with_runtime(spec: Object, runtime: Object) -> Object:
    return spec | {
        "nodeSelector": mapping(spec, "nodeSelector") | mapping(runtime, "scheduling", "nodeSelector"),
        "tolerations": [*sequence(spec, "tolerations"), *sequence(runtime, "scheduling", "tolerations")],
        "overhead": dig(runtime, "overhead", "podFixed"),
    }
