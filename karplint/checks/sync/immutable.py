"""Changes that the API server refuses, because a field cannot be changed."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.change.objects.fate import Fate, Reason
from karplint.checks.problem import NAME, Problem
from karplint.checks.sync.problems import named, problem_of
from karplint.kube import KeyPath, dig, spell
from karplint.sources.deployers import ARGOCD, argocd_marks, deployer_of
from karplint.sources.deployers.deployer import kubectl

_WITH_DATA = ("PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition")
_WITH_PODS = ("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet")


def immutable_field(change: Change) -> Iterator[Problem]:
    for fate in change.fates.listed:
        if fate.reason is not Reason.IMMUTABLE or not fate.old or not fate.new:
            continue
        path, what = fate.fields[0], f"a new {spell(fate.fields[0])}, which cannot be changed"
        if is_replaced := dig(fate.old.obj, *path) == dig(fate.new.obj, *path):
            what = "Replace=true, which fails on a Job that exists"
        at = NAME if is_replaced else path
        problem = problem_of(fate, f"the sync fails, as {named(fate.new)} has {what}", _help(fate, path), path=at)
        problem.hides_its_value = True
        problem.notes += tuple(f"Nor can {spell(one)}." for one in fate.fields[1:4] if one != ("spec", "selector"))
        yield problem


def _help(fate: Fate, path: KeyPath) -> str:
    manifest = fate.manifest
    deployer, keep = deployer_of(manifest.bundle), f"keep {spell(path[:2])} as it is"
    if manifest.kind in _WITH_DATA:
        return f"{keep}; otherwise add a {manifest.kind} with another name, and copy the data to it"
    if manifest.kind in _WITH_PODS and path[:2] == ("spec", "selector"):
        return f"{keep}; otherwise give the {manifest.kind} a new name, so that the old one is deleted"
    if manifest.kind == "StatefulSet":
        resize = "; resize those one by one" if path[-1] == "storage" else ""
        command = kubectl("delete", manifest, "--cascade=orphan")
        return f"run `{command}` before the sync, which keeps its pods and claims{resize}"
    if manifest.kind == "Job" and deployer is ARGOCD:
        forced = f"{argocd_marks.SYNC_OPTIONS}: Force=true,Replace=true"
        return f"give it the annotation {forced}, so that each sync deletes it and runs it again"
    by_hand = f"run `{kubectl('delete', manifest)}` before the sync"
    return f"{by_hand}, or give it a new name" if manifest.kind in ("Job", "ConfigMap", "Secret") else by_hand
