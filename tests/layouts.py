"""Random repositories: plain folders, overlays, Applications and broken files."""

import os
import random
from pathlib import Path

from support import application, controller, folder_source, node_class, pod_budget, pool, remote_chart, workload, write

FOLDERS = ("clusters/a", "clusters/b", "clusters/a/nodes", "infra", "infra/prod", "apps/web", "sites/x", "base")


def kustomization(*resources):
    return {"resources": list(resources)}


def random_file(dice, folders):
    folder, name = dice.choice(folders), dice.choice(["general", "batch"])
    server = dice.choice(["https://kubernetes.default.svc", "https://one", "https://two"])
    selector = dice.choice([{"karpenter.sh/nodepool": name}, {"team": "a"}])
    choices = [
        pool(name, dice.choice(["v1", "v1beta1"]), dice.choice(["default", "gpu"]), labels={"team": dice.choice("ab")}),
        [pool(name, limits={"cpu": "4"}, replicas=dice.choice([None, 1])), node_class()],
        node_class(dice.choice(["default", "gpu"]), kubelet={"maxPods": 5}),
        controller(dice.choice(["0.37.8", "1.8.2"]), FEATURE_GATES="StaticCapacity=false"),
        [workload(requests={"cpu": "3"}, replicas=2, nodeSelector=selector), pod_budget(minAvailable=2)],
        workload("agent", "DaemonSet", {"cpu": "500"}),
        application(name, folder_source(folder), server),
        application("karpenter", remote_chart(dice.choice(["0.37.4", "1.8.2"])), server),
        "kind: EC2NodeClass\nmetadata: {name: gpu\n",
        "unrelated: true\n",
    ]
    return dice.choices(choices, [3, 3, 3, 2, 3, 1, 1, 1, 0.3, 0.5])[0]


def write_a_random_repository(seed):
    dice = random.Random(seed)
    folders, overlays = dice.sample(FOLDERS, dice.randint(2, 4)), []
    for folder in folders:
        files = {f"{index}.yaml": random_file(dice, folders) for index in range(dice.randint(1, 3))}
        if dice.random() < 0.35:
            bases = [os.path.relpath(base, folder) for base in overlays if dice.random() < 0.4]
            files["kustomization.yaml"] = kustomization(*files, *bases)
            overlays.append(folder)
        write(files, folder)
    if dice.random() < 0.15:
        write({".karplint.yaml": {"clusters": {"declared": {"paths": [f"{dice.choice(folders)}/", "1.yaml"]}}}})
    Path(".git").mkdir()
