"""Compares karplint.admit with a real API server, on generated objects.

    python tools/compare_admission.py RELEASE CRD_FILE... [--count N] [--seed N] [--only-by-crd]

Each object is judged twice: by karplint's own schema of that release, and by the CRD as a user would supply it.
Needs etcd, kube-apiserver and openssl on PATH. Both servers listen on loopback only.
"""

import argparse
import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from real.kubernetes import CRDS, ApiServer, api_server

import karplint
from karplint.karpenter import labels, providers, releases
from karplint.karpenter.admission import Admission
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS
from karplint.kube.objects import Object, clone, dig, walk
from karplint.kube.yaml.reader import read_one

KEYS = [
    *("team", "", "cpu", "memory", "pid", "nodes", "pods", "memory.available", "nodefs.available", "a b", "/x"),
    *("kubernetes.io/hostname", "kubernetes.io/cluster/x", "kubernetes.io/role", "kubernetes.io", "x.k8s.io/y"),
    *("node.kubernetes.io/x", "a.node.kubernetes.io/x", "node.kubernetes.io.kubernetes.io/x", "kops.k8s.io/x"),
    *("karpenter.sh/managed-by", "karpenter.sh/nodeclaim", "karpenter.sh/provisioner-name", "eks:eks-cluster-name"),
    *(labels.NODEPOOL, labels.CAPACITY_TYPE, labels.INSTANCE_TYPE, *labels.SUCCESSORS),
    *(f"{labels.AWS_DOMAIN}/{name}" for name in (*releases.AWS_LABELS, "other")),
    *(f"karpenter.azure.com/{name}" for name in ("sku-name", "sku-series", "sku-accelerator", "zone", "aksnodeclass")),
    *(f"kubernetes.azure.com/{name}" for name in ("mode", "hostedvm", "other")),
    *("agentpool", "karpenter.azure.com/placement-scope", "a<b", labels.ZONE),
]
TEXTS = [
    *("", "a", "A.b", "x" * 64, "0", "5", "+5", "-1", "1.5", "10%", "-10%", "101%", "1Gi", "18Ti", "Ti", "1e3", "5\n"),
    *("8h", "1h30m", "8h0m0s", "30s", "1d", "1h30", "Never", "xNever", "@daily", "0 9 * * *", "0 9 * *", "9" * 20),
    *("ami-1", "sg-1", "subnet-1", "cr-1", "pg-1", "123456789012", "2025-01-31T09:00:00Z", "2025-02-30T09:00:00Z"),
    *("al2@latest", "al2023@v1", "al2@", "al2", "@al2", "al2@a@b", "windows2022@v1", "windows2025@latest"),
    *("2025-01-31", ".", "cluster.local", "a.cluster.local", "1024 40000", "50000 40000", "80 65535", "1024 70000"),
]
NUMBERS = [-1, 0, 0, 1, 1, 2, 30, 50, 60, 64, 100, 101, 300, 10000, 300000, 400000, 2**31, 2**63 - 1, 2**63, 0.5]
JUNK: list[Any] = [None, True, 1, 1.5, "x", [], {}, [None], {"x": None}]


def generate(schema: Object, name: str, chance: random.Random) -> Any:
    """A value that is usually of the right shape, and often wrong in its details."""
    if chance.random() < 0.03:
        return clone(chance.choice(JUNK))
    if "properties" in schema:
        fields = [key for key in schema["properties"] if key in schema.get("required", ()) or chance.random() < 0.35]
        return {key: generate(schema["properties"][key], key, chance) for key in fields}
    if type(schema.get("additionalProperties")) is dict:
        keys = chance.choices(chance.choice([KEYS, KEYS[2:9]]), k=chance.randint(0, 2))
        return {key: generate(schema["additionalProperties"], key, chance) for key in keys}
    if "items" in schema:
        return [generate(schema["items"], name, chance) for _ in range(chance.choice([0, 1, 1, 2, 3]))]
    if "enum" in schema or schema.get("type") == "boolean":
        return chance.choice(schema.get("enum", [True, False]))
    if schema.get("type") == "integer" or ("type" not in schema and chance.random() < 0.3):
        return chance.choice(NUMBERS)
    texts = KEYS if name == "key" else TEXTS
    fitting = [text for text in texts if re.search(schema.get("pattern", "@" if name == "alias" else ""), text)]
    return chance.choice(fitting if fitting and chance.random() < 0.85 else texts)


def valid_dns(fields: Object) -> Object:
    """Only what is valid but for one edit tries the rules on zones."""
    common = {"protocol": "PreferUDP", "queryLogging": "Error", "forwardPolicy": "Random", "maxConcurrent": 1}
    common |= {"cacheDuration": "1h", "serveStale": "Verify", "serveStaleDuration": "1h"}
    forwarded = {".": "VnetDNS", "cluster.local": "ClusterCoreDNS", "example.com": "VnetDNS"}
    overrides = [common | {"zone": zone, "forwardDestination": to} for zone, to in forwarded.items()]
    dns = {"mode": "Required", "kubeDNSOverrides": overrides, "vnetDNSOverrides": clone(overrides)}
    every = {"localDNS": dns, "linuxOSConfig": {"sysctls": {"netCoreRmemMax": 300000}}, "kubelet": {}}
    return {name: value for name, value in every.items() if name in fields}


def valid_spec(crd: Object, version: Object) -> Object:
    kind = crd["spec"]["names"]["kind"]
    if kind.endswith("NodeClass") and kind != "EC2NodeClass":
        return valid_dns(dig(version, "schema", "openAPIV3Schema", "properties", "spec", "properties"))
    if kind == "EC2NodeClass":
        terms = {f"{name}SelectorTerms": [{"tags": {"a": "b"}}] for name in ("ami", "subnet", "securityGroup")}
        return {"role": "nodes", "amiFamily": "AL2", "blockDeviceMappings": [{"ebs": {"volumeSize": "1Gi"}}], **terms}
    requirements = {"requirements": [{"key": "team", "operator": "In", "values": ["1"]}]}
    provider = providers.AZURE if "azure" in json.dumps(crd["spec"]["versions"]) else providers.AWS
    group = {"group": provider.class_kind.group} if version["name"] == "v1" else {}
    claim = {"nodeClassRef": {**group, "kind": provider.class_kind.kind, "name": "default"}, **requirements}
    return {"template": {"spec": claim}} if kind == "NodePool" else claim if kind == "NodeClaim" else requirements


def mutant(crd: Object, version: Object, chance: random.Random) -> Object:
    kind = crd["spec"]["names"]["kind"]
    obj = {"apiVersion": f"{crd['spec']['group']}/{version['name']}", "kind": kind, "metadata": {"name": "test"}}
    obj["spec"] = valid_spec(crd, version)
    if chance.random() < 0.1:
        field = chance.choice(["name", "labels", "annotations", "label", "finalizers", "namespace"])
        obj["metadata"][field] = chance.choice(
            [*JUNK, *TEXTS[:4], *({key: text} for key in KEYS[:11] for text in TEXTS[:4])]
        )
        return obj
    for _ in range(chance.randint(1, 2)):
        path, parent = chance.choice([(path, value) for path, value in walk(obj["spec"]) if type(value) is dict])
        steps = [part for step in path for part in (["items"] if type(step) is int else ["properties", step])]
        fields = dig(version, "schema", "openAPIV3Schema", "properties", "spec", *steps, "properties") or {}
        if fields and chance.random() < 0.9:
            name = chance.choice(list(fields))
            parent[name] = generate(fields[name], name, chance)
        else:
            parent.pop(chance.choice([*parent, ""]), None)
            parent["extra"] = 1
    return obj


def verdicts(obj: Object, crd: Object, release: str | None) -> dict[str, Admission]:
    found = {"by the CRD": karplint.admit(obj, crd=crd)}
    # An edit may have made the pool another provider's than the CRD's.
    is_azures = "azure" in json.dumps(crd["spec"])
    if release and is_azures == (providers.with_releases_for(obj) is providers.AZURE):
        found["by its own schema"] = karplint.admit(obj, release)
    return found


def disagreements(
    server: ApiServer, crd: Object, release: str | None, count: int, chance: random.Random
) -> Iterator[str]:
    spec = crd["spec"]
    # Without a webhook the server converts by pruning, so each version is tried as the only one.
    for version in spec["versions"]:
        collection = f"/apis/{spec['group']}/{version['name']}/{spec['names']['plural']}"
        server.call(
            "POST", CRDS, crd | {"spec": spec | {"conversion": None, "versions": [version | {"storage": True}]}}
        )
        server.wait_for(collection, 200)
        accepted = 0
        for _ in range(count):
            obj = mutant(crd, version, chance)
            status, answer, warnings = server.call("POST", collection + "?dryRun=All&fieldValidation=Warn", obj)
            unknown = sorted(re.findall(r'unknown field \\"(.*?)\\"', " ".join(warnings)))
            accepted += status == 201
            for way, ours in verdicts(obj, crd, release).items():
                same_result = (ours.stored.get("spec"), ours.unknown_fields) == (answer.get("spec"), unknown)
                if ours.accepted != (status == 201) or (ours.accepted and not same_result):
                    theirs = answer.get("message") or (answer.get("spec"), unknown)
                    said = list(map(str, (*ours.errors, *ours.unchecked))) or "accepted"
                    yield f"{json.dumps(obj)}\n  server: {theirs}\n  karplint, {way}: {said}"
        print(f"{spec['names']['kind']} {version['name']}: {count} objects, {accepted} accepted")
        server.call("DELETE", f"{CRDS}/{crd['metadata']['name']}")
        server.wait_for(f"{CRDS}/{crd['metadata']['name']}", 404)
        server.wait_for(f"/apis/{spec['group']}/{version['name']}", 404)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release")
    parser.add_argument("crds", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=300, help="objects for each kind and version")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only-by-crd", action="store_true", help="for a release that karplint does not know")
    parser.add_argument("--most-shown", type=int, default=20)
    options = parser.parse_args()
    every = (read_one(file.read_text()) for file in options.crds)
    crds = [crd for crd in every if crd["spec"]["names"]["kind"].endswith((*KINDS_WITH_SCHEMAS, "NodeClass"))]
    release = None if options.only_by_crd else options.release
    chance = random.Random(options.seed)
    with api_server() as server:
        found = [each for crd in crds for each in disagreements(server, crd, release, options.count, chance)]
    print(*found[: options.most_shown], f"{len(found)} disagreements", sep="\n")
    return 1 if found or not crds else 0


if __name__ == "__main__":
    sys.exit(main())
