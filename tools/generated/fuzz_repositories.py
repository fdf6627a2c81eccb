"""The targets of fuzz.py that need more than one file."""

import json
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

from click.testing import CliRunner

import karplint
from karplint.cli import cli
from karplint.engine import examples, rules
from karplint.kube.yaml.reader import read_one
from karplint.system import cache
from karplint.system.errors import ReadError

EXAMPLES = Path(__file__).parents[2] / "examples"
_NEXT_FILE = "\n#### "

_MODULE = """variable "name" {}
variable "weight" { default = 1 }
resource "kubectl_manifest" "pool" {
  yaml_body = "apiVersion: karpenter.sh/v1\\nkind: NodePool\\nmetadata: {name: ${var.name}, x: ${var.weight}}"
}
"""
_UNIT = """include "root" {
  path           = find_in_parent_folders("root.hcl")
  expose         = true
  merge_strategy = "deep"
}
locals { env = read_terragrunt_config("${get_terragrunt_dir()}/../root.hcl") }
dependency "eks" {
  config_path  = "../eks"
  mock_outputs = { name = "a" }
}
terraform { source = "${get_repo_root()}/module//." }
inputs = merge(local.env.locals, {
  name = "${path_relative_to_include()}-${get_env("A", "b")}", x = dependency.eks.outputs.name })
"""
_CRD = """spec:
  group: a.b
  names: {kind: Thing}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [names]
            properties:
              size: {x-kubernetes-int-or-string: true, pattern: '^(?i)[0-9]+(k|m){1,2}$',
                anyOf: [{type: integer}, {type: string}]}
              names: {type: array, x-kubernetes-list-type: set, default: [a], items: {type: string, maxLength: 9}}
              tags: {type: object, additionalProperties: {type: string, nullable: true}}
            x-kubernetes-validations:
            - {rule: "self.names.all(x, x.find('^[^/]+').endsWith('a') || size(x.split('-')) > int('1'))",
              fieldPath: .names}
            - {rule: "!has(self.tags) || self.tags.exists_one(k, k.matches('a+') && self.tags[k] in ['b'])",
              messageExpression: "'a' + string(1)"}
"""
_THING = {"apiVersion": "a.b/v1", "kind": "Thing", "metadata": {"name": "a"}}
_RUNNING = """apiVersion: v1
kind: Pod
metadata: {name: api-1, labels: {app: api}, ownerReferences: [{kind: ReplicaSet, name: api-1}]}
spec:
  topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, topologyKey: topology.kubernetes.io/zone, labelSelector: {}}]
  containers: [{resources: {requests: {cpu: 1500m}}}]
status: {phase: Pending}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: a, creationTimestamp: "2026-01-01T00:00:00Z", labels: {karpenter.sh/nodepool: general}}
status: {conditions: [{type: Registered, status: Unknown, lastTransitionTime: "2026-01-01T00:09:00+01:00"}]}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: a}
spec: {memoryOverheadFactor: "0.2", executor: {instances: 3, memory: 512m, cores: 1}}
"""


def _as_one_text(files: dict[str, str]) -> str:
    return "".join(f"{_NEXT_FILE}{name}\n{text}" for name, text in files.items())


def _run(*arguments: str) -> str:
    return CliRunner().invoke(cli, arguments, env={"KARPLINT_DEBUG": "1"}, catch_exceptions=False).stdout


def infrastructure() -> list[str]:
    """Terragrunt, and the Terraform that the rules on the AWS account read."""
    found = [examples.example_of(rule, "bad") for rule in rules.built_in().values() if rule.id.startswith("aws/")]
    unit = {"module/main.tf": _MODULE, "live/root.hcl": "locals { weight = 0 }\n", "live/a/terragrunt.hcl": _UNIT}
    with_manifests = (one.get("files", {}) | {"manifests.yaml": one.get("manifests", "")} for one in found)
    return list(map(_as_one_text, (*[unit] * len(found), *with_manifests)))


def fleets() -> list[str]:
    found = (examples.example_of(rule, "bad") for rule in rules.built_in().values() if rule.id.startswith("workload/"))
    prices = {".karplint.yaml": "version: 1\nprices: prices.yaml\n", "prices.yaml": "spot: {m5.large: 0.03}\n"}
    return [
        _as_one_text({"a.yaml": one["manifests"] + "---\n" + _RUNNING, "live.yaml": _RUNNING} | prices) for one in found
    ]


def read_files(text: str, dice: random.Random) -> None:
    shutil.rmtree("repo", ignore_errors=True)
    os.makedirs("repo/.git")
    for name, _, content in (part.partition("\n") for part in text.split(_NEXT_FILE)[1:]):
        if name.replace("/", "").replace(".", "").isalnum() and ".." not in name and not name.startswith("/"):
            with suppress(OSError):
                Path("repo", name).parent.mkdir(parents=True, exist_ok=True)
                Path("repo", name).write_text(content)
    with_live = [
        ("fit", "--live=repo/live.yaml"),
        ("check", "--live=repo/live.yaml"),
        ("plan", "--live=repo/live.yaml"),
    ]
    _run(*dice.choice(with_live if os.path.isfile("repo/live.yaml") else [("check",)]), "repo", "--no-cache")


def crds() -> list[str]:
    return [_CRD]


def read_crd(text: str, dice: random.Random) -> None:
    spec = dice.choice([{}, {"size": "5k", "names": ["a/b", "c-d"], "tags": {"a": "b", "c": None}}, {"names": [1]}])
    with suppress(ReadError, karplint.KarplintError):
        if type(crd := read_one(text)) is dict:
            karplint.admit(_THING | {"spec": spec}, crd=crd)


def damage_the_cache(_text: str, dice: random.Random) -> None:
    """The answer must be that of a run with no cache, whatever has become of the file."""
    file, arguments = Path("cache", cache.FILE_NAME), ("check", "repo", "--format=json")
    os.environ["KARPLINT_CACHE_DIR"] = os.path.abspath("cache")
    if not os.path.exists("repo"):
        shutil.copytree(EXAMPLES / "gitops", "repo")
        os.makedirs("repo/.git")
        Path("expected").write_text(_run(*arguments))
        shutil.copy(file, "whole")
    content = bytearray(Path("whole").read_bytes())
    for _ in range(dice.choice((1, 2, 10))):
        start = dice.choice(
            (dice.randrange(100), dice.randrange(len(content) + 1), dice.randrange(8) * 4096 + dice.randrange(16))
        )
        length = dice.choice((1, 1, 4, 100, 4096))
        content[start : start + dice.choice((length, length, length, 0, 10**6))] = dice.choice(
            (dice.randbytes(length), bytes(length))
        )
    file.write_bytes(content)
    if json.loads(_run(*arguments)) != json.loads(Path("expected").read_text()):
        raise AssertionError("the damaged cache changed the answer")
