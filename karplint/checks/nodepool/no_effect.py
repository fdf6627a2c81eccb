"""Settings of a pool that the API server accepts, and that do not do what they seem to."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.clusters import Resource
from karplint.karpenter import labels, providers, releases
from karplint.kube import entries, mapping, string

_FIELDS_ELSEWHERE = {
    "weight": "spec.weight",
    "replicas": "spec.replicas",
    "consolidateAfter": "spec.disruption.consolidateAfter",
    "terminationGracePeriod": "spec.template.spec.terminationGracePeriod",
}
_RESOURCES_MEANT = {
    "cpu": ("cpu", "cpus", "vcpu", "vcpus", "cores"),
    "memory": ("memory", "mem", "ram"),
    "nvidia.com/gpu": ("gpu", "gpus"),
}
_DOMAINS_OF_KUBERNETES = (
    "kubernetes.io",
    "node.kubernetes.io",
    "topology.kubernetes.io",
    "k8s.io",
    "karpenter.k8s.io",
    "karpenter.io",
)
_OF_AN_INSTANCE = tuple(name for name in releases.AWS_LABELS if name.startswith("instance-"))
_PROPERTY_OF_LABEL = {one.label_for(name): name for one in providers.PROVIDERS for name in _OF_AN_INSTANCE}
_PROPERTY_OF_NAME = {label.rpartition("/")[2]: name for label, name in _PROPERTY_OF_LABEL.items() if label}


def no_effect(change: Change) -> Iterator[Problem]:
    for pool in (pool for pool in change.after.pools if pool.admitted):
        yield from _limits(pool)
        yield from _requirements(pool) if pool.provider.is_known else ()


def _limits(pool: Resource) -> Iterator[Problem]:
    for key in mapping(pool.admitted, "spec", "limits"):
        meant = next((name for name, slips in _RESOURCES_MEANT.items() if key.lower() in slips and key != name), "")
        if meant or key in _FIELDS_ELSEWHERE:
            yield Problem(
                pool.manifest,
                ("spec", "limits", key),
                f"{key} under the limits of {pool} has no effect",
                notes=("It is taken for the name of a resource, which no node has.",),
                help=f"write {meant}" if meant else f"move it to {_FIELDS_ELSEWHERE[key]}",
                at_key=True,
            )


def _requirements(pool: Resource) -> Iterator[Problem]:
    listed = list(entries(pool.admitted, *pool.claim_path, "requirements"))
    keys = {string(requirement, "key") for _, requirement in listed}
    for path, requirement in listed:
        key = string(requirement, "key")
        meant = _label_meant_by(key, pool)
        # Beside the real label, it is there for pods that still select it.
        if meant is not None and meant not in keys:
            yield Problem(
                pool.manifest,
                (*path, "key"),
                f"{key} does not restrict what {pool} launches",
                notes=(f"Karpenter on {pool.provider.name} does not know this label, and only puts it on the nodes.",),
                help=f"write {meant}" if meant else "use a label of this pool's provider",
            )


def _label_meant_by(key: str, pool: Resource) -> str | None:
    """None if the key is right, or may be the user's own. Empty if the provider has no label like it."""
    domain, _, name = key.rpartition("/")
    if key in labels.WELL_KNOWN or key in labels.SUCCESSORS or pool.provider.sets_label(key, pool.release):
        return None
    owner = providers.BY_GROUP.get(domain)
    if not owner and domain not in _DOMAINS_OF_KUBERNETES:
        return None
    if well_known := next((label for label in sorted(labels.WELL_KNOWN) if label.endswith(f"/{name}")), None):
        return well_known if well_known != labels.NODEPOOL else None
    if name in _PROPERTY_OF_NAME:
        return pool.provider.label_for(_PROPERTY_OF_NAME[name])
    return "" if owner and name.startswith("sku-") else None
