"""Builders and runners that the tests share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from karplint.files.listing import has_manifest_name
from karplint.kube.objects import merged
from karplint.kube.yaml.reader import read_documents
from karplint.kube.yaml.writer import stream

PROJECT = Path(__file__).parents[1]
SHARED = PROJECT.parent / "shared"
DATA = SHARED / "data"
KUBELET = "compatibility.karpenter.sh/v1beta1-kubelet-conversion"
CLUSTER_NAME = {"settings": {"clusterName": "prod"}}
# The environment of someone who has installed karplint. conftest.py adds the cache.
USER_ENV = {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the recordings in ../shared/data are not here")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def rows(pattern):
    found = [json.loads(line) for file in sorted(DATA.glob(pattern)) for line in file.read_text().splitlines()]
    assert found
    return found


def documents(path):
    return [each.data for each in read_documents(Path(path).read_text(encoding="utf-8-sig")) if each.data]


def write(files, root="."):
    """Writes text as it is, and objects as YAML."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = stream(content if isinstance(content, list) else [content]).removeprefix("---\n")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def run(*args, input=None, env=None):
    from karplint.cli import cli

    return CliRunner().invoke(cli, [str(arg) for arg in args], input=input, env=env, catch_exceptions=False)


def report(*args, **options):
    result = run("check", *args, "--format", "json", **options)
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.stdout)


def findings(*args, **options):
    """The findings above info."""
    return [finding for finding in report(*args, **options)["findings"] if finding["severity"] != "info"]


def fired(*args, **options):
    return [finding["rule"] for finding in findings(*args, **options)]


def judge(objects, version=None):
    """The findings on objects given through standard input."""
    return findings("-", *(["--karpenter-version", version] if version else []), input=stream(objects))


def verdict(objects, version=None):
    return [(finding["rule"], finding["severity"]) for finding in judge(objects, version)]


def compare_each_file_with_a_full_run(*args):
    """For the files below the working directory. Returns how many findings were compared."""
    everything = report(".", "--verbose", *args)["findings"]
    files = [str(path) for path in sorted(Path().rglob("*")) if path.is_file() and has_manifest_name(str(path))]
    for file in dict.fromkeys([*files, *(finding["file"] for finding in everything)]):
        alone = report(file, "--verbose", *args)["findings"]
        own = [found for found in alone if found["file"] == file]
        assert own == [found for found in everything if found["file"] == file], Path(file).absolute()
    return len(everything)


def git(*args, cwd="."):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *args], cwd=cwd, check=True, capture_output=True, text=True).stdout


def commit(cwd="."):
    git("init", "-q", cwd=cwd)
    git("add", "-A", cwd=cwd)
    git("commit", "-q", "--allow-empty", "--no-verify", "-m", "state", cwd=cwd)


def requirement(key, operator, *values, **more):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {}), **more}


def pool(name="general", version="v1", node_class="default", claim=None, labels=None, annotations=None, **spec):
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass"} if version == "v1" else {}
    base = {
        "nodeClassRef": {**reference, "name": node_class},
        "requirements": [requirement("kubernetes.io/arch", "In", "amd64")],
    }
    template = {**({"metadata": {"labels": labels}} if labels else {}), "spec": merged(base, claim or {})}
    return {
        "apiVersion": f"karpenter.sh/{version}",
        "kind": "NodePool",
        "metadata": {"name": name, **({"annotations": annotations} if annotations else {})},
        "spec": {"template": template, **spec},
    }


def node_class(name="default", version="v1", annotations=None, **spec):
    ami = {"amiSelectorTerms": [{"alias": "al2023@v20260601"}]} if version == "v1" else {"amiFamily": "AL2"}
    base = {
        "role": "nodes",
        "subnetSelectorTerms": [{"id": "subnet-1"}],
        "securityGroupSelectorTerms": [{"id": "sg-1"}],
        **ami,
    }
    return {
        "apiVersion": f"karpenter.k8s.aws/{version}",
        "kind": "EC2NodeClass",
        "metadata": {"name": name, **({"annotations": annotations} if annotations else {})},
        "spec": merged(base, spec),
    }


def workload(name="api", kind="Deployment", requests=None, replicas=None, **pod):
    """The keywords that are left over are fields of the pod's spec."""
    container = {"name": name, "image": "app", **({"resources": {"requests": requests}} if requests else {})}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **pod}}
    spec = {"template": template, **({} if replicas is None else {"replicas": replicas})}
    nested = {"Pod": template["spec"], "CronJob": {"jobTemplate": {"spec": spec}}, "ScaledJob": {"jobTargetRef": spec}}
    api = {
        "Pod": "v1",
        "Job": "batch/v1",
        "CronJob": "batch/v1",
        "Rollout": "argoproj.io/v1alpha1",
        "ScaledJob": "keda.sh/v1alpha1",
    }
    return {
        "apiVersion": api.get(kind, "apps/v1"),
        "kind": kind,
        "metadata": {"name": name},
        "spec": nested.get(kind, spec),
    }


def pod_budget(name="api", selector=None, **spec):
    spec["selector"] = {"matchLabels": {"app": "api"}} if selector is None else selector
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}


def budgets(*listed):
    return {"consolidateAfter": "1m", "budgets": list(listed)}


def controller(tag, image="example.com/karpenter/controller", **env):
    container = {
        "name": "controller",
        "image": f"{image}:{tag}",
        "env": [{"name": k, "value": v} for k, v in env.items()],
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "karpenter", "namespace": "kube-system"},
        "spec": {"template": {"spec": {"containers": [container]}}},
    }


def application(name, source, server="https://kubernetes.default.svc", namespace="kube-system"):
    sources = {"sources": source} if isinstance(source, list) else {"source": source}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {**sources, "destination": {"server": server, "namespace": namespace}},
    }


def remote_chart(version, chart="karpenter", cluster_name="prod", **helm):
    if chart == "karpenter" and cluster_name:
        helm["parameters"] = [*helm.get("parameters", []), {"name": "settings.clusterName", "value": cluster_name}]
    source = {"repoURL": "charts.example.com/karpenter", "chart": chart, "targetRevision": version}
    return source | ({"helm": helm} if helm else {})


def folder_source(path, **more):
    return {"repoURL": "https://git.example.com/gitops.git", "path": path, **more}
