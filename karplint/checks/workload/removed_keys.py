"""Workloads that use a Karpenter key which their cluster's release ignores."""

import marshal
from collections.abc import Iterator
from typing import Any

from karplint.change.change import Change
from karplint.checks.problem import Fix, Problem
from karplint.clusters import assumed
from karplint.karpenter import releases
from karplint.kube import KeyPath, contains, dig, walk
from karplint.kube.yaml.patches import Put, Rename
from karplint.model import Manifest
from karplint.report.findings import Severity

# These hold schemas, policies or chart values, which may name a key without using it.
_NOT_WORKLOADS = ("CustomResourceDefinition", "Application", "ApplicationSet", "HelmRelease", "ClusterPolicy", "Policy")
_NODE_ANNOTATION = "karpenter.sh/do-not-consolidate"
_POD_ANNOTATION = "karpenter.sh/do-not-evict"
_TAINT = "karpenter.sh/disruption"


def removed_key(change: Change) -> Iterator[Problem]:
    evidence, release = change.after.evidence, change.after.release
    removed = {key: new for key, (span, new) in releases.REMOVED_KEYS.items() if release in span}
    for manifest in change.after.manifests:
        if manifest.kind in _NOT_WORKLOADS or "spec" not in manifest.obj:
            continue
        # Searching the serialised object is far quicker than walking it.
        written = marshal.dumps(manifest.obj)
        if b"karpenter.sh/" not in written or not any(key.encode() in written for key in removed):
            continue
        for path, value in walk(manifest.obj):
            key = path[-1] if path and path[-1] in removed else value
            if type(key) is str and key in removed and (problem := _use_of(key, removed[key], manifest, path, value)):
                problem.notes = (f"{evidence or f'Karpenter {release}'} knows only {removed[key]}.",)
                problem.assumption = "" if evidence else assumed(release)
                yield problem


def _use_of(key: str, new: str, manifest: Manifest, path: KeyPath, value: Any) -> Problem | None:
    """A use is harmless beside the same use of the new key, which is how charts support several releases."""
    problem = Problem(
        manifest, path, f"{manifest} uses the removed key {key}", help=f"write {new}", at_key=path[-1] == key
    )
    if key in (_POD_ANNOTATION, _NODE_ANNOTATION):
        return _as_an_annotation(problem, key, new, value)
    return _as_a_toleration(problem, new) if key == _TAINT else _as_a_node_label(problem, key, new)


def _as_an_annotation(problem: Problem, key: str, new: str, value: Any) -> Problem | None:
    manifest, path = problem.manifest, problem.path
    is_on_its_target = len(path) > 3 or manifest.kind == ("Pod" if key == _POD_ANNOTATION else "Node")
    if path[-1] != key or len(path) < 2 or not str(path[-2]).lower().endswith("annotations") or not is_on_its_target:
        return None
    if str(value).lower() == "false" or new in dig(manifest.obj, *path[:-1]):
        return None
    problem.label, problem.fix = "no longer protects from disruption", Fix((Rename(path, new),))
    return problem


def _as_a_toleration(problem: Problem, new: str) -> Problem | None:
    obj, path = problem.manifest.obj, problem.path
    if path[-1] != "key" or path[-3:-2] != ("tolerations",) or contains(dig(obj, *path[:-2]), new):
        return None
    problem.label, problem.severity = "tolerates a taint that is never set", Severity.INFO
    if dig(obj, *path[:-1], "value"):
        problem.help = f"write {new} with the operator Exists and no value"
    else:
        problem.fix = Fix((Put(path, new),), "the pods are no longer drained from nodes that are going away")
    return problem


def _as_a_node_label(problem: Problem, key: str, new: str) -> Problem | None:
    path = problem.path
    if path[-2:] == ("nodeSelector", key):
        problem.label, problem.severity = "no node has this label, so the pods never start", Severity.ERROR
        problem.fix = Fix((Rename(path, new),), "assumes that the pool has the Provisioner's name")
        return problem
    is_a_term = path[-1] == "topologyKey" or (path[-1] == "key" and ("nodeAffinity" in path or "requirements" in path))
    scope = path[: path.index("nodeAffinity")] if "nodeAffinity" in path else path[:-2]
    if not is_a_term or contains(dig(problem.manifest.obj, *scope), new):
        return None
    problem.label, problem.fix = "no node has this label", Fix((Put(path, new),), "changes where the pods run")
    return problem
