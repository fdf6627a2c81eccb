"""The benchmark's repositories."""

import random
import subprocess
from pathlib import Path

from karplint.kube.objects import Object, merged
from karplint.kube.yaml.writer import stream

NODE_CLASS = {
    "apiVersion": "karpenter.k8s.aws/v1",
    "kind": "EC2NodeClass",
    "metadata": {"name": "default"},
    "spec": {
        "role": "nodes",
        "amiSelectorTerms": [{"alias": "al2023@v20260101"}],
        "subnetSelectorTerms": [{"id": "subnet-1"}],
        "securityGroupSelectorTerms": [{"id": "sg-1"}],
    },
}
_TEAMS = 25
FAULT = "WhenUnderutilized"


def monorepo(root: Path, clusters: int) -> Path:
    """A cluster has 100 objects in 28 files, and no two files are equal. Every tenth cluster has a faulty pool."""
    dice = random.Random(0)
    for number in range(clusters):
        folder, cluster = root / f"clusters/cluster-{number:04}", f"cluster-{number:04}"
        (folder / "apps").mkdir(parents=True)
        pools = [_disrupted(_pool(index), cluster, is_faulty=index == number % 10 == 0) for index in range(10)]
        classes = [
            merged(NODE_CLASS, {"metadata": {"name": name}, "spec": {"role": cluster}}) for name in ("default", "spare")
        ]
        for name, objects in (("karpenter", _install(cluster)), ("nodepools", pools), ("nodeclasses", classes)):
            (folder / f"{name}.yaml").write_text(stream(objects))
        for index in range(25):
            (folder / f"apps/app-{index}.yaml").write_text(stream(_service(f"app-{number}-{index}", dice)))
    return root


def _disrupted(pool: Object, cluster: str, is_faulty: bool) -> Object:
    budgets = [{"nodes": "20%"}, {"nodes": "0", "schedule": "0 8 * * mon-fri", "duration": "10h"}]
    policy = FAULT if is_faulty else "WhenEmptyOrUnderutilized"
    disruption = {"consolidationPolicy": policy, "consolidateAfter": "5m", "budgets": budgets}
    return merged(pool, {"metadata": {"labels": {"cluster": cluster}}, "spec": {"disruption": disruption}})


def _install(cluster: str) -> list[Object]:
    """As many objects as Karpenter's chart renders, and about as much text."""
    env = [{"name": name, "value": cluster} for name in ("CLUSTER_NAME", *(f"SETTING_{index}" for index in range(30)))]
    container = {"name": "controller", "image": "example.com/karpenter/controller:1.14.1", "env": env}
    controller = _object("apps/v1", "Deployment", "karpenter", spec={"template": {"spec": {"containers": [container]}}})
    rules = [
        {"apiGroups": [""], "resources": [f"things-{index}"], "verbs": ["get", "list", "watch"]} for index in range(7)
    ]
    roles = [_object("rbac.authorization.k8s.io/v1", "Role", f"karpenter-{index}", rules=rules) for index in range(12)]
    return [controller, *roles]


def _service(name: str, dice: random.Random) -> list[Object]:
    return [
        _workload("Deployment", name, dice, {"serviceAccountName": name}),
        _object("v1", "Service", name, spec={"selector": {"app": name}, "ports": [{"port": 443, "targetPort": 8443}]}),
        _object("v1", "ConfigMap", name, data={"REGION": "eu-west-1", "WORKERS": "4"}),
    ]


def _object(api: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": name}, **fields}


def with_kustomizations(root: Path) -> Path:
    """Makes each cluster of a corpus an overlay."""
    for cluster in root.glob("clusters/*"):
        resources = sorted(str(file.relative_to(cluster)) for file in cluster.rglob("*.yaml"))
        (cluster / "kustomization.yaml").write_text(stream([{"resources": resources}]))
    return root


def applications(root: Path, clusters: int) -> Path:
    """300 Applications under one root. In each cluster one has Karpenter and its pools, and each other a service."""
    dice, declared = random.Random(0), []
    for number in range(300):
        name, cluster = f"app-{number}", f"cluster-{number % clusters}"
        nodes = [*_install(cluster), NODE_CLASS, *(_disrupted(_pool(index), cluster, False) for index in range(3))]
        (root / "deploy" / name).mkdir(parents=True)
        (root / "deploy" / name / "all.yaml").write_text(stream(nodes if number < clusters else _service(name, dice)))
        declared.append(_application(name, f"deploy/{name}", cluster))
    (root / "apps").mkdir()
    (root / "apps/all.yaml").write_text(stream(declared))
    (root / "root.yaml").write_text(stream([_application("root", "apps", "in-cluster")]))
    return root


def _application(name: str, path: str, cluster: str) -> Object:
    source = {"repoURL": "https://git.example.com/gitops.git", "path": path}
    spec = {"source": source, "destination": {"name": cluster}, "syncPolicy": {"automated": {"prune": True}}}
    return _object("argoproj.io/v1alpha1", "Application", name, spec=spec)


def committed(root: Path) -> Path:
    for arguments in (["init"], ["add", "--all"], ["commit", "--no-verify", "--no-gpg-sign", "--message=corpus"]):
        git(root, *arguments)
    return root


def git(root: Path, *arguments: str) -> None:
    settings = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *arguments], cwd=root, check=True, capture_output=True)


def crowded_cluster(root: Path, replicas: int) -> Path:
    """50 pools and 5,000 workloads, of which no two ask for the same. A third spread over zones. All of them fit."""
    dice, folder = random.Random(0), root / "clusters/crowded"
    (folder / "apps").mkdir(parents=True)
    daemons = [
        _workload("DaemonSet", f"agent-{index}", dice, {"tolerations": [{"operator": "Exists"}]}) for index in range(5)
    ]
    (folder / "nodepools.yaml").write_text(stream([*map(_pool, range(50)), NODE_CLASS, *daemons]))
    for file in range(250):
        apps = [_app(file * 20 + index, dice, replicas) for index in range(20)]
        (folder / f"apps/apps-{file}.yaml").write_text(stream(apps))
    return root


def _pool(index: int) -> Object:
    team = f"team-{index % _TEAMS}"
    claim = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "taints": [{"key": "team", "value": team, "effect": "NoSchedule"}],
        "requirements": [
            {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64" if index < _TEAMS else "arm64"]},
            {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]},
            {"key": "karpenter.k8s.aws/instance-cpu", "operator": "Lt", "values": [str(33 + index)]},
        ],
    }
    template = {"metadata": {"labels": {"team": team}}, "spec": claim}
    spec = {"weight": index + 1, "limits": {"cpu": "10000"}, "template": template}
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": f"pool-{index}"}, "spec": spec}


def _app(index: int, dice: random.Random, replicas: int) -> Object:
    team = f"team-{dice.randrange(_TEAMS)}"
    least_memory = {"key": "karpenter.k8s.aws/instance-memory", "operator": "Gt", "values": [str(1000 + index)]}
    required = {"nodeSelectorTerms": [{"matchExpressions": [least_memory]}]}
    placing: Object = {
        "nodeSelector": {"team": team, "kubernetes.io/arch": dice.choice(["amd64", "arm64"])},
        "tolerations": [{"key": "team", "value": team, "effect": "NoSchedule"}],
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
    }
    own = {"labelSelector": {"matchLabels": {"app": f"app-{index}"}}}
    if index % 3 == 0:
        spread = {"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "DoNotSchedule"}
        placing["topologySpreadConstraints"] = [own | spread]
    if index % 10 == 0:
        apart = [own | {"topologyKey": "kubernetes.io/hostname"}]
        placing["affinity"]["podAntiAffinity"] = {"requiredDuringSchedulingIgnoredDuringExecution": apart}
    app = _workload("Deployment", f"app-{index}", dice, placing)
    app["spec"]["replicas"] = replicas
    return app


def _workload(kind: str, name: str, dice: random.Random, placing: Object) -> Object:
    requests = {"cpu": f"{dice.randint(50, 2000)}m", "memory": f"{dice.randint(64, 8000)}Mi"}
    pod = {"containers": [{"name": "main", "image": f"example.com/{name}", "resources": {"requests": requests}}]}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod | placing}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return _object("apps/v1", kind, name, spec=spec)
