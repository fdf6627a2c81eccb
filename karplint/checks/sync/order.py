"""Pods that wait for an object which the same sync creates only after they are done."""

from collections.abc import Iterator
from typing import Any

from karplint.change.change import Change
from karplint.checks.problem import NAME, Fix, Problem, Related
from karplint.checks.sync import missing_kinds, remedies
from karplint.clusters import Cluster
from karplint.clusters.argocd.deliveries import Delivery, deliveries_to
from karplint.kube import KeyPath, dig, mapping, string, walk
from karplint.kube.workloads import templates_in
from karplint.kube.yaml.patches import Put
from karplint.model import Manifest
from karplint.sources.deployers import argocd_marks as marks
from karplint.system import grouped

_Name = tuple[str, str, str]
"""A kind, a namespace and a name."""
# Argo CD waits until these are healthy.
_AWAITED = ("Job", "Pod", "Deployment", "StatefulSet", "DaemonSet", "Rollout")
# By the last two keys of a field in a pod's spec, or by its only one.
_REFERENCES: dict[KeyPath, str] = {
    **{(key, "name"): "Secret" for key in ("secretRef", "secretKeyRef", "secret")},
    **{(key, "name"): "ConfigMap" for key in ("configMapRef", "configMapKeyRef", "configMap")},
    ("secret", "secretName"): "Secret",
    ("persistentVolumeClaim", "claimName"): "PersistentVolumeClaim",
    ("serviceAccountName",): "ServiceAccount",
    ("priorityClassName",): "PriorityClass",
}
# The field that names the Secret which a controller makes of an object.
_SECRET_NAMES: dict[str, KeyPath] = {
    "ExternalSecret": ("spec", "target", "name"),
    "SealedSecret": NAME,
    "Certificate": ("spec", "secretName"),
}


def deadlock(change: Change) -> Iterator[Problem]:
    for delivery in deliveries_to(change.after):
        found = list(missing_kinds.in_an_earlier_wave(delivery)) if delivery.application else []
        if len(set(map(marks.step_of, delivery.objects))) > 1:
            found += [*_waiting_pods(delivery), *_waiting_claims(delivery)]
        yield from (remedies.weighed(problem, delivery) for problem in found)


def _waiting_pods(delivery: Delivery) -> Iterator[Problem]:
    makers = delivery.cluster.derived(_makers)
    own = set(delivery.objects)
    for manifest in (one for one in delivery.objects if one.kind in _AWAITED):
        late: dict[Manifest, KeyPath] = {}
        for path, name in _needs_of(manifest):
            copies = makers.get(name, [])
            if copies and all(one in own and marks.step_of(one) > marks.step_of(manifest) for one in copies):
                late.setdefault(copies[0], path)
        if late:
            yield _problem(manifest, late)


def _problem(waiting: Manifest, late: dict[Manifest, KeyPath]) -> Problem:
    (first, path), phase = next(iter(late.items())), marks.phase_of(waiting)
    is_by_phase = any(marks.phase_of(one) != phase for one in late)
    when = f"after the {phase} hooks" if marks.phase_of(first) != phase else f"in the later wave {marks.wave_of(first)}"
    names, wave = " and ".join(map(str, late)), marks.wave_of(waiting)
    problem = Problem(waiting, path, f"the sync waits for {waiting}, which needs what only a later step creates")
    problem.label, problem.assumption = f"{first} is applied {when}", missing_kinds.ON_A_NEW_CLUSTER.format(first)
    problem.related = tuple(Related(one, NAME, "applied later") for one in late)
    if is_by_phase:
        problem.help = f"make {names} a {phase} hook too, or run {waiting} as a Sync hook in a later wave"
        if not dig(waiting.obj, "metadata", "annotations", marks.HOOK):
            problem.notes = ("Argo CD runs Helm's pre-install and pre-upgrade hooks before every sync, the first too.",)
    else:
        problem.help = f"give {names} the annotation {marks.WAVE}: '{wave}', or move {waiting} to a later wave"
        earlier = Put(("metadata", "annotations", marks.WAVE), str(wave))
        problem.fix = Fix((earlier,), target=first, may_edit_a_base=True) if first.kind not in _SECRET_NAMES else None
    return problem


def _waiting_claims(delivery: Delivery) -> Iterator[Problem]:
    """Such a claim is not healthy before a pod uses it."""
    classes = delivery.cluster.of_kind("StorageClass")
    binding_late = {one.name for one in classes if one.obj.get("volumeBindingMode") == "WaitForFirstConsumer"}
    if not binding_late or delivery.argo_cd.settings.judges_claims_itself:
        return
    users = grouped((name, one) for one in delivery.objects for _, name in _needs_of(one))
    for claim in (one for one in delivery.objects if one.kind == "PersistentVolumeClaim"):
        pods = users.get((claim.kind, claim.namespace, claim.name), [])
        is_unbound = string(claim.obj, "spec", "storageClassName") in binding_late and not dig(
            claim.obj, "spec", "volumeName"
        )
        if pods and is_unbound and all(marks.step_of(one) > marks.step_of(claim) for one in pods):
            yield Problem(
                claim,
                NAME,
                f"the sync waits for {claim}, which is bound only once a pod of a later wave uses it",
                label="its StorageClass has volumeBindingMode: WaitForFirstConsumer",
                help=f"put the claim into the wave of {pods[0]}",
                assumption=missing_kinds.ON_A_NEW_CLUSTER.format("a volume for the claim"),
                related=(Related(pods[0], NAME, "applied later"),),
            )


def _needs_of(manifest: Manifest) -> Iterator[tuple[KeyPath, _Name]]:
    for template in templates_in(manifest.obj):
        is_idle = template.replicas == 0 or dig(manifest.obj, "spec", "suspend") is True
        spec = {} if is_idle else mapping(template.pod, "spec")
        for path, value in walk(spec):
            kind = _REFERENCES.get(path[-2:]) if type(value) is str else None
            if kind and not _is_optional(spec, path) and (kind, value) != ("ServiceAccount", "default"):
                yield (
                    (*template.path, "spec", *path),
                    (kind, "" if kind == "PriorityClass" else manifest.namespace, value),
                )


def _is_optional(spec: Any, path: KeyPath) -> bool:
    return dig(spec, *path[:-1], "optional") is True


def _makers(cluster: Cluster) -> dict[_Name, list[Manifest]]:
    """Whatever gives the cluster an object that a pod can need. What is running counts too."""

    def name_of(manifest: Manifest) -> _Name:
        if at := _SECRET_NAMES.get(manifest.kind):
            return "Secret", manifest.namespace, string(manifest.obj, *at) or manifest.name
        return manifest.kind, manifest.namespace, manifest.name

    kinds = (*set(_REFERENCES.values()), *_SECRET_NAMES)
    states = (cluster, cluster.running) if cluster.running else (cluster,)
    return grouped((name_of(one), one) for state in states for one in state.of_kind(*sorted(kinds)))
