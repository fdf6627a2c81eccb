"""What the conversion between v1beta1 and v1 does to a manifest, and whether it can run at all."""

import json
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Fix, Problem, Related
from karplint.clusters import Cluster, Resource
from karplint.karpenter import conversion, kubelet, releases
from karplint.karpenter.roundtrip import ReadBack
from karplint.kube import Object, dig, entries, has_placeholder, is_placeholder, mapping, metadata, show, spell, string
from karplint.kube.yaml.patches import Put, Remove, remove_and_tidy
from karplint.model import Manifest
from karplint.report.findings import Severity
from karplint.sources.deployers import TERRAFORM, deployer_of
from karplint.sources.installs import Install
from karplint.system import ConversionError, grouped

_SERVICE = ("spec", "conversion", "webhook", "clientConfig", "service")


def not_idempotent(change: Change) -> Iterator[Problem]:
    for resource, difference in _differences(change.after):
        if difference.same_meaning or _pools_carry_it(resource, difference, change):
            problem = _problem(resource, difference, f"{resource} changes on every apply")
            if difference.written in ([], {}) and difference.read_back:
                problem.notes += ("An empty list gets the default, so it does not mean what it may seem to.",)
            # Most releases that serve the object would not convert it.
            problem.severity = None if resource.evidence else Severity.INFO
            yield problem


def lossy(change: Change) -> Iterator[Problem]:
    for resource, difference in _differences(change.after):
        if difference.same_meaning or _pools_carry_it(resource, difference, change):
            continue
        problem = _problem(resource, difference, f"{resource} loses {spell(difference.path)} on every apply")
        problem.assumption = resource.assumption
        if "nodeClassRef" in difference.path and metadata.annotation(resource.manifest.obj, conversion.CLASS_REFERENCE):
            path = ("metadata", "annotations", conversion.CLASS_REFERENCE)
            problem.help = f"remove the annotation {conversion.CLASS_REFERENCE}, which overrides nodeClassRef"
            problem.fix = Fix(
                (remove_and_tidy(resource.manifest.obj, path),), "points the pool at the class in nodeClassRef"
            )
        elif resource.manifest.version == "v1":
            problem.help = f"{problem.help}, or upgrade to Karpenter 1.0, which stores v1"
        else:
            problem.help = f"{problem.help}, or move the object to v1 (karplint migrate)"
        yield problem


def refused(change: Change) -> Iterator[Problem]:
    for resource in filter(_is_converted, change.after.resources):
        try:
            _ = resource.read_back_differences
        except ConversionError as error:
            if not is_placeholder(dig(resource.manifest.obj, *error.path)):
                message = f"the conversion webhook refuses {resource}"
                notes = (f"{resource.karpenter} must convert it before storing it.",)
                yield Problem(
                    resource.manifest, error.path, message, error.message, notes, assumption=resource.assumption
                )


def webhook_unreachable(change: Change) -> Iterator[Problem]:
    """One finding for each cause, however many of the three CRDs share it."""
    cluster = change.after
    definitions = [definition for definition in cluster.definitions if len(_served(definition)) > 1]
    from_crd_chart = [
        one for one in definitions if metadata.label(one.obj, "helm.sh/chart").startswith("karpenter-crd-")
    ]
    # Helm never updates a chart's crds/ folder, so under Flux the CRD chart has the last word.
    if not all(map(cluster.is_under_argocd, from_crd_chart)):
        definitions = from_crd_chart
    by_target = grouped((json.dumps(dig(one.obj, "spec", "conversion")), one) for one in definitions)
    for first, *others in by_target.values():
        has_webhook = dig(first.obj, "spec", "conversion", "strategy") == "Webhook"
        problem = _unreachable(first, cluster) if has_webhook else _without_webhook(first, cluster)
        if problem:
            problem.severity = problem.severity if _has_objects_to_convert(first, change) else Severity.INFO
            problem.related = tuple(
                Related(other, problem.path, "the same here") for other in others if not other.origin.is_sketch
            )
            yield problem


def _has_objects_to_convert(definition: Manifest, change: Change) -> bool:
    """In any state. Without pools in sight, they may be in either version."""
    stored = next((string(version, "name") for version in _served(definition) if version.get("storage")), "")
    states = filter(None, (change.after, change.before, change.live))
    versions = {
        one.manifest.version for state in states for one in state.resources if one.kind in conversion.CONVERTED_KINDS
    }
    served = change.after.view.neighbours.with_pools if not versions else ()
    versions |= {one.version for group in served for one in group.of_kind(*conversion.CONVERTED_KINDS)}
    was_older = any(
        state.evidence and state.release not in releases.STORES_V1
        for state in filter(None, (change.before, change.live))
    )
    return versions != {stored} or (was_older and stored == "v1")


def _is_converted(resource: Resource) -> bool:
    is_other_version = resource.manifest.version != releases.stored_version(resource.release)
    return (
        resource.kind in conversion.CONVERTED_KINDS
        and resource.provider.converts
        and is_other_version
        and resource.admitted is not None
    )


def _differences(cluster: Cluster) -> Iterator[tuple[Resource, ReadBack]]:
    for resource in cluster.resources:
        if _is_converted(resource) and resource.stored:
            try:
                differences = resource.read_back_differences
            except ConversionError:
                continue
            yield from ((resource, difference) for difference in differences if not has_placeholder(difference.written))


def _pools_carry_it(node_class: Resource, difference: ReadBack, change: Change) -> bool:
    """A class's kubelet block is dropped on 0.x, but nothing is lost if each of its pools has the same settings."""
    if node_class.kind != "EC2NodeClass" or difference.path != ("spec", "kubelet"):
        return False
    per_pool = [change.kubelet_after_sync(pool) for pool in change.after.pools_by_class.get(node_class, ())]
    return bool(per_pool) and all(
        carried and not kubelet.differing(difference.written, carried.settings or {}) for carried in per_pool
    )


def _problem(resource: Resource, difference: ReadBack, message: str) -> Problem:
    path, written, read_back, same_meaning = difference
    stored = releases.stored_version(resource.release)
    notes = (
        f"{resource.karpenter} stores {stored}, so this {resource.manifest.version} object is converted.",
        "Each sync raises its generation, and it never matches Git.",
    )
    is_gone = read_back is None or written in ([], {})
    risk = "" if same_meaning else "drops from Git what the cluster ignores"
    fix = Fix((Remove(path) if is_gone else Put(path, read_back),), risk)
    return Problem(
        resource.manifest,
        path,
        message,
        label="is not read back" if read_back is None else f"is read back as {show(read_back)}",
        notes=(*notes, resource.assumption) if resource.assumption and same_meaning else notes,
        help="remove it" if is_gone else f"write {show(read_back)}",
        fix=fix if is_gone or type(written) is not list else None,
        label_follows_field=True,
    )


def _served(definition: Manifest) -> list[Object]:
    return [version for _, version in entries(definition.obj, "spec", "versions") if version.get("served") is True]


def _without_webhook(definition: Manifest, cluster: Cluster) -> Problem:
    stored = next((string(version, "name") for version in _served(definition) if version.get("storage")), "")
    is_used = any(
        resource.kind in conversion.CONVERTED_KINDS and resource.manifest.version != stored
        for resource in cluster.resources
    )
    return Problem(
        definition,
        ("spec", "versions"),
        "Karpenter's CRDs serve two API versions with no conversion webhook",
        label="v1 and v1beta1 are both served",
        notes=(
            f"For an object not written as {stored}, the API server swaps apiVersion and prunes what does not fit.",
        ),
        help="set webhook.enabled=true on both the karpenter-crd and the karpenter chart",
        severity=None if is_used or stored == "v1" else Severity.WARNING,
    )


def _unreachable(definition: Manifest, cluster: Cluster) -> Problem | None:
    wanted = mapping(definition.obj, *_SERVICE)
    name, namespace, port = string(wanted, "name"), string(wanted, "namespace"), wanted.get("port", 443)
    if not name or not namespace or not cluster.installs or any(map(is_placeholder, (name, namespace, port))):
        return None
    faults = [_service_fault(install, cluster, name, namespace, port) for install in cluster.installs]
    if not all(faults):
        return None
    is_patched = (
        any(job.name.endswith("post-install-hook") for job in cluster.of_kind("Job"))
        and cluster.release in releases.PATCHES_CRDS_IN_A_HOOK
    )
    if is_patched and deployer_of(definition.bundle) is TERRAFORM:
        return None  # Helm runs the hook, and nothing syncs the CRDs back.
    return Problem(
        definition,
        _SERVICE,
        "Karpenter's CRDs call a conversion webhook that this install does not provide",
        label=f"the CRDs call Service {namespace}/{name} on port {port}",
        notes=(f"But {faults[0]}.", "Every read or write in the API version that is not stored fails."),
        assumption="This release's post-install hook patches the CRDs; a sync is assumed to undo that."
        if is_patched
        else "",
    )


def _service_fault(install: Install, cluster: Cluster, name: str, namespace: str, port: object) -> str | None:
    def fits(actual: str, wanted: str) -> bool:
        return actual in ("", wanted) or is_placeholder(actual)

    if install.release in releases.ONLY_V1:
        return f"Karpenter {install.release} has no conversion webhook"
    disabled = install.env.get("DISABLE_WEBHOOK")
    if str(disabled).lower() == "true":
        return "its webhooks are off"
    own_name, own_namespace = install.env.get("KARPENTER_SERVICE") or install.manifest.name, install.manifest.namespace
    services = [one for one in cluster.of_kind("Service") if fits(one.name, name) and fits(one.namespace, namespace)]
    if not services:
        is_its_own = fits(own_name, name) and fits(own_namespace, namespace)
        return None if is_its_own else f"its Service is {own_namespace or namespace}/{own_name}"
    ports = [offered.get("port") for service in services for _, offered in entries(service.obj, "spec", "ports")]
    if not ports or port in ports or any(map(is_placeholder, ports)):
        return None
    return "that Service has no such port" if disabled else "its webhooks are off, or on another port"
