"""Builders of Terraform's source, and readers of what karplint makes of it."""

import json

from support import findings, run

POOL = """\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: ${NAME}
spec:
  weight: WEIGHT
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
"""
OLD_POOL = """\
apiVersion: karpenter.sh/v1beta1
kind: NodePool
metadata:
  name: ${NAME}
spec:
  limits:
    cpu: 1000 # enough
  template:
    spec:
      nodeClassRef: {name: default}
      requirements: []
"""


def resource(body, name="pool", before="", **values):
    for key, value in {"NAME": '"general"', "WEIGHT": "10", **values}.items():
        body = body.replace(key, value)
    lines = "".join(f"    {line}" for line in body.splitlines(keepends=True))
    return f'resource "kubectl_manifest" "{name}" {{\n{before}  yaml_body = <<-YAML\n{lines}  YAML\n}}\n'


def block(head, *lines):
    return head + " {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def release(version):
    settings = ['name = "karpenter"', 'namespace = "kube-system"', 'chart = "karpenter"', f'version = "{version}"']
    cluster_name = 'set_sensitive = [{ name = "settings.clusterName", value = "prod" }]'
    return block('resource "helm_release" "karpenter"', *settings, cluster_name)


def rendered(kind="NodePool"):
    clusters = json.loads(run("render", ".", "--format=json").stdout)["clusters"]
    return [obj for cluster in clusters for obj in cluster["objects"] if obj["kind"] == kind]


def places(*args):
    return [(finding["rule"], finding["file"], finding["line"]) for finding in findings(*args)]
