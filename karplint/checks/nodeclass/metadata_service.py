"""A load balancer controller that must look its VPC up, on nodes whose metadata service pods cannot reach."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Cited, Problem
from karplint.clusters import Cluster
from karplint.clusters.pods.workloads import Workload
from karplint.kube import dig, entries, has_placeholder, mapping, sequence, string
from karplint.kube.templates import Template
from karplint.model import Manifest, Origin, Position, Reach

_BALANCER = "aws-load-balancer-controller"
_PLACING = ("nodeSelector", "affinity", "tolerations")


def unreachable(change: Change) -> Iterator[Problem]:
    cluster = change.after
    for workload, at in _balancers_without_a_vpc(cluster) if cluster.classes else ():
        from karplint.clusters.pods.intent import Intent

        placements = change.placements
        fit = placements.of(workload).fit if placements.intent_of(workload) > Intent.NOT_SHOWN else None
        pool = placements.resources.get(fit.pool) if fit else None
        node_class = cluster.class_of(pool) if pool else None
        if node_class is None or (node_class.manifest.version != "v1" and not node_class.evidence):
            continue
        options, written = mapping(node_class.stored, "spec", "metadataOptions"), ("spec", "metadataOptions")
        is_off = options.get("httpEndpoint") == "disabled"
        # Without tokens, the older protocol answers, whatever the limit.
        is_too_far = options.get("httpPutResponseHopLimit") == 1 and options.get("httpTokens") == "required"
        if (is_off or is_too_far) and not has_placeholder(dig(node_class.manifest.obj, *written)):
            field = "httpEndpoint" if is_off else "httpPutResponseHopLimit"
            is_written = dig(node_class.manifest.obj, *written, field) is not None
            why = "it is off" if is_off else f"the hop limit is 1{'' if is_written else ', by default'}"
            yield Problem(
                node_class.manifest,
                (*written, field) if is_written else NAME,
                f"{_BALANCER} cannot reach the metadata service on the nodes of {node_class}: {why}",
                notes=(f"It runs on {pool}, and exits if it cannot look its VPC up.",),
                edit_at=Cited(at, "the class of its nodes", {at.source.path, *workload.manifest.origin.inputs()}),
            )


def _balancers_without_a_vpc(cluster: Cluster) -> Iterator[tuple[Workload, Position]]:
    for workload in (one for one in cluster.workloads if one.manifest.kind == "Deployment"):
        for path, container in entries(workload.manifest.obj, *workload.spec_path, "containers"):
            if _BALANCER in string(container, "image") and not workload.pod_spec.get("hostNetwork"):
                arguments = [*sequence(container, "command"), *sequence(container, "args")]
                is_told = "--aws-vpc-" in str(arguments) or "NODENAME" in str(container.get("env"))
                may_be_told = workload.manifest.is_in_doubt(Reach.VALUES | Reach.BLANKS)
                if not (is_told or may_be_told or any(map(_may_be_any_flag, arguments))):
                    yield workload, workload.manifest.locate((*path, "args"), at_key=True)
    for bundle in cluster.bundles:
        for chart in (chart for chart in bundle.unfetched_charts if chart.name == _BALANCER and chart.has_all_values):
            if not any(chart.values.get(key) for key in ("vpcId", "vpcTags", "hostNetwork")):
                pod = {key: chart.values[key] for key in _PLACING if key in chart.values}
                obj = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": _BALANCER}}
                sketch = Manifest(obj | {"spec": {"template": {"spec": pod}}}, Origin(), bundle)
                yield Workload(sketch, Template(("spec", "template"), {"spec": pod}, 1)), chart.declared_at


def _may_be_any_flag(argument: object) -> bool:
    return not str(argument).startswith(("-", "/"))
