"""Commits to a repository with several Applications, as rows for the recorder of compare_sync.py."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from karplint.kube import Object, merged

Files = dict[str, list[Object]]
_URL, _HERE = "https://git.example.com/team/platform.git", "https://kubernetes.default.svc"
_OPTIONS, _HOOK = "argocd.argoproj.io/sync-options", "argocd.argoproj.io/hook"
_RBAC = "rbac.authorization.k8s.io"
_POD: Object = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "main", "image": "app:1"}]}}
_SELECTED = {"selector": {"matchLabels": {"app": "a"}}, "template": _POD}
_CLAIM = {"accessModes": ["ReadWriteOnce"], "storageClassName": "a", "resources": {"requests": {"storage": "1Gi"}}}
_SAME_CLAIM = _CLAIM | {"volumeMode": "Filesystem", "resources": {"requests": {"storage": "1024Mi"}}}
_VOLUME = {
    "accessModes": ["ReadWriteOnce"],
    "capacity": {"storage": "1Gi"},
    "csi": {"driver": "a", "volumeHandle": "a"},
}
_NEW_IMAGE = {"template": {"spec": {"containers": [{"name": "main", "image": "app:2"}]}}}
# By kind: its API version, its content, and edits of that content.
_KINDS: dict[str, tuple[str, Object, list[Object]]] = {
    "ConfigMap": ("v1", {"data": {"a": "1"}}, [{"data": {"a": "2"}}, {"data": {"b": "1"}}, {"immutable": True}]),
    "Secret": ("v1", {"data": {"a": "YQ=="}, "immutable": True}, [{"data": {"a": "Yg=="}}, {"immutable": False}]),
    "Deployment": (
        "apps/v1",
        {"spec": _SELECTED},
        [{"spec": one} for one in (_NEW_IMAGE, {"replicas": 2}, {"strategy": {"type": "Recreate"}})],
    ),
    "StatefulSet": (
        "apps/v1",
        {
            "spec": _SELECTED
            | {"serviceName": "a", "volumeClaimTemplates": [{"metadata": {"name": "a"}, "spec": _CLAIM}]}
        },
        [
            {"spec": {"minReadySeconds": 5}},
            {"spec": {"serviceName": "b"}},
            {"spec": {"revisionHistoryLimit": 3}},
            {"spec": {"podManagementPolicy": "OrderedReady", "replicas": 2}},
            {"spec": {"volumeClaimTemplates": [{"metadata": {"name": "a"}, "spec": _SAME_CLAIM}], "replicas": 2}},
        ],
    ),
    "Job": (
        "batch/v1",
        {"spec": {"template": merged(_POD, {"spec": {"restartPolicy": "Never"}})}},
        [{"spec": one} for one in (_NEW_IMAGE, {"parallelism": 2}, {"activeDeadlineSeconds": 900}, {"completions": 2})],
    ),
    "Service": (
        "v1",
        {"spec": {"clusterIP": "None", "selector": {"app": "b"}, "ports": [{"port": 80}]}},
        [{"spec": {"selector": {"app": "a"}}}, {"spec": {"ports": [{"port": 81}]}}],
    ),
    "PersistentVolumeClaim": (
        "v1",
        {"spec": _CLAIM},
        [{"spec": {"storageClassName": "b"}}, {"spec": {"volumeMode": "Block"}}],
    ),
    "PersistentVolume": (
        "v1",
        {"spec": _VOLUME},
        [{"spec": {"csi": {"volumeHandle": "b"}}}, {"spec": {"persistentVolumeReclaimPolicy": "Delete"}}],
    ),
    "ClusterRoleBinding": (
        f"{_RBAC}/v1",
        {"roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "a"}},
        [{"roleRef": {"name": "b"}}, {"subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": "a"}]}],
    ),
    "IngressClass": (
        "networking.k8s.io/v1",
        {"spec": {"controller": "a.example/a"}},
        [{"spec": {"controller": "a.example/b"}}],
    ),
    "RuntimeClass": ("node.k8s.io/v1", {"handler": "a"}, [{"handler": "b"}, {"overhead": {"podFixed": {"cpu": "1"}}}]),
}
# The recorder's cluster has no controller that would let a volume go.
_NEVER_DELETED = {_OPTIONS: "Prune=false,Delete=false"}
_MARKS: list[Object] = [
    *({_OPTIONS: one} for one in ("Prune=false", "Delete=false", "Force=true", "Replace=true", "PruneLast=true")),
    {_OPTIONS: "Force=true,Replace=true"},
    {_OPTIONS: "ServerSideApply=true"},
    {"helm.sh/resource-policy": "keep"},
    {"argocd.argoproj.io/compare-options": "IgnoreExtraneous"},
    *({"argocd.argoproj.io/sync-wave": wave} for wave in ("-1", "1", "1", "2")),
]
_HOOKS = [{_HOOK: "PreSync"}, {_HOOK: "Sync"}, {_HOOK: "PostSync"}, {"helm.sh/hook": "post-upgrade"}]
_FOR_ALL = ("ServerSideApply=true", "PruneLast=true", "ApplyOutOfSyncOnly=true", "Prune=false", "Delete=false")


class _Commit:
    def __init__(self, random: Random, suffix: str) -> None:
        self._random, self._suffix, self._count = random, suffix, 0
        self._names = [f"{name}-{suffix}" for name in ("shop", "mail")]
        root = self._application(f"root-{suffix}", "apps", "argocd")
        root["spec"]["syncPolicy"] |= {"automated": {"prune": random.random() < 0.85}, "syncOptions": []}
        project = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
        project["clusterResourceWhitelist"] = [{"group": "*", "kind": "*"}]
        project["namespaceResourceBlacklist"] = [{"group": "", "kind": "Service?ccount"}]
        limits = _argo("AppProject", suffix, project)
        limits["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": "-1"}
        self.files: Files = {"root.yaml": [root], "apps/project.yaml": [limits]}
        self._folder = random.choice(["apps", "apps", "team"])
        if self._folder == "team":
            self.files["apps/team.yaml"] = [self._application(f"team-{suffix}", "team", "argocd")]
        for name in self._names:
            application = self._application(name, f"deploy/{name}", name)
            application["spec"]["project"] = suffix
            self.files[f"{self._folder}/{name}.yaml"] = [
                self._in_a_set(application) if random.random() < 0.3 else application
            ]
            self.files[f"deploy/{name}/all.yaml"] = [self._object(name) for _ in range(random.randint(2, 4))]
        if random.random() < 0.4:
            namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": random.choice(self._names)}}
            self._objects().append(namespace)
        if random.random() < 0.3:
            self._objects().append(_definition(suffix))

    def edit(self) -> None:
        rare: list[Callable[[], None]] = [self._move, self._remove_an_application, self._rename]
        for _ in range(self._random.randint(1, 3)):
            self._random.choice([self._change, self._change, self._drop, self._add])()
        if self._random.random() < 0.55:
            self._random.choice([*rare, self._remove_an_application, self._add_what_is_forbidden])()

    def _application(self, name: str, path: str, namespace: str) -> Object:
        options = ["CreateNamespace=true", *self._random.sample(_FOR_ALL, self._random.choice([0, 0, 1]))]
        policy = {"automated": {"prune": self._random.random() < 0.85}, "syncOptions": options}
        spec = {
            "project": "default",
            "source": {"repoURL": _URL, "path": path, "targetRevision": "main"},
            "destination": {"server": _HERE, "namespace": namespace},
            "syncPolicy": policy | {"retry": {"limit": 1, "backoff": {"duration": "1s"}}},
        }
        application = _argo("Application", name, spec)
        if self._random.random() < 0.75:
            application["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
        return application

    def _in_a_set(self, application: Object) -> Object:
        name = application["metadata"]["name"]
        policy = self._random.choice(
            [{}, {}, {"preserveResourcesOnDeletion": True}, {"applicationsSync": "create-only"}]
        )
        template = {"metadata": {"name": "{{name}}"}, "spec": application["spec"]}
        generators = [{"list": {"elements": [{"name": name}]}}]
        return _argo("ApplicationSet", name, {"generators": generators, "template": template, "syncPolicy": policy})

    def _object(self, namespace: str) -> Object:
        self._count += 1
        kind = self._random.choice([*_KINDS, "ConfigMap", "ConfigMap"])
        marks = self._random.choice(_MARKS) if self._random.random() < 0.5 else {}
        marks = self._random.choice(_HOOKS) if kind == "ConfigMap" and self._random.random() < 0.3 else marks
        metadata = {"name": f"o{self._count}-{self._suffix}", "annotations": marks}
        metadata |= {"annotations": _NEVER_DELETED} if kind == "PersistentVolume" else {}
        is_namespaced = kind not in ("PersistentVolume", "ClusterRoleBinding", "IngressClass", "RuntimeClass")
        metadata |= {"namespace": namespace} if is_namespaced else {}
        return copy.deepcopy({"apiVersion": _KINDS[kind][0], "kind": kind, "metadata": metadata, **_KINDS[kind][1]})

    def _objects(self) -> list[Object]:
        return self.files[f"deploy/{self._random.choice(self._names)}/all.yaml"]

    def _add(self) -> None:
        name = self._random.choice(self._names)
        self.files[f"deploy/{name}/all.yaml"].append(self._object(name))

    def _change(self) -> None:
        objects = self._objects()
        if editable := [index for index, obj in enumerate(objects) if obj["kind"] in _KINDS]:
            index = self._random.choice(editable)
            objects[index] = merged(objects[index], self._random.choice(_KINDS[objects[index]["kind"]][2]))

    def _drop(self) -> None:
        if objects := self._objects():
            objects.pop(self._random.choice([-1, self._random.randrange(len(objects))]))

    def _move(self) -> None:
        source, target = (self.files[f"deploy/{name}/all.yaml"] for name in self._random.sample(self._names, 2))
        target += [source.pop()] if source else []

    def _remove_an_application(self) -> None:
        name = self._random.choice(self._names)
        declared = self.files[f"{self._folder}/{name}.yaml"][0]
        if self._folder == "team" and self._random.random() < 0.5:
            del self.files["apps/team.yaml"]
        elif declared["kind"] == "ApplicationSet" and self._random.random() < 0.5:
            declared["spec"]["generators"] = [{"list": {"elements": []}}]
        else:
            del self.files[f"{self._folder}/{name}.yaml"]
        if self._random.random() < 0.4:
            del self.files[f"deploy/{name}/all.yaml"]

    def _rename(self) -> None:
        declared = self.files[f"{self._folder}/{self._random.choice(self._names)}.yaml"][0]
        if declared["kind"] == "Application":
            declared["metadata"]["name"] += "-new"
        else:
            declared["spec"]["generators"][0]["list"]["elements"][0]["name"] += "-new"

    def _add_what_is_forbidden(self) -> None:
        self._objects().append({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": self._suffix}})


def _argo(kind: str, name: str, spec: Any) -> Object:
    metadata = {"name": name, "namespace": "argocd"}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def _definition(suffix: str) -> Object:
    group, version = f"{suffix}.example.com", {"name": "v1", "served": True, "storage": True}
    versions = [version | {"schema": {"openAPIV3Schema": {"type": "object"}}}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"}, "versions": versions}
    metadata = {"name": f"things.{group}"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": metadata,
        "spec": spec,
    }


def row(seed: int, number: int) -> Object:
    commit = _Commit(Random(f"{seed} {number}"), f"s{seed}n{number}")
    before = copy.deepcopy(commit.files)
    commit.edit()
    return {"id": f"commit-{seed}-{number}", "before": before, "after": commit.files}
