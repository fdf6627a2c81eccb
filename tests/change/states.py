"""Two states of a repository, as folders, and the plan between them."""

import json
from typing import NamedTuple

from support import application, folder_source, node_class, pool, run, write

from karplint.kube.yaml.writer import stream

CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0\n",
    "chart/values.yaml": "role: a\n",
    "chart/templates/all.yaml": stream([pool(), node_class(role="ROLE")]).replace("ROLE", "{{ .Values.role | quote }}"),
}
NODES = {"nodes/pool.yaml": pool(), "nodes/class.yaml": node_class()}


class Planned(NamedTuple):
    status: int
    actions: dict
    files: dict
    """The state of each changed file."""
    text: str


def planned(before, after, *args, version="1.14.1"):
    write(before, "before")
    write(after, "after")
    command = ["plan", "after", "--base=before", *([f"--karpenter-version={version}"] if version else []), *args]
    result = run(*command, "--format=json", env={"KARPLINT_DEBUG": "1"})
    plan = json.loads(result.stdout)
    actions = {one["name"]: one["action"] for cluster in plan["clusters"] for one in cluster["pools"]}
    files = {one["file"].removeprefix("after/"): one["state"] for one in plan["files"]}
    return Planned(result.exit_code, actions, files, run(*command).stdout)


def app(path, name="nodes", **source):
    obj = application(name, folder_source(path, **source))
    obj["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    obj["spec"]["syncPolicy"] = {"automated": {"prune": True}}
    return obj


def helm_release(name="nodes", **spec):
    chart = {"spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}}
    metadata = {"name": name, "namespace": "flux-system"}
    return {
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
        "metadata": metadata,
        "spec": {"chart": chart, **spec},
    }


def resource(name, obj, *settings):
    lines = "".join(f"  {line}\n" for line in settings)
    return f'resource "kubectl_manifest" "{name}" {{\n{lines}  yaml_body = <<YAML\n{stream([obj])}YAML\n}}\n'
