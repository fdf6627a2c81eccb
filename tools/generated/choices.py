"""What the generators share."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

from karplint.kube.objects import Object

Files = dict[str, Any]
"""By path: a text, an object, or a list of objects."""
_Item = TypeVar("_Item")


class Chance(random.Random):
    def some(self, items: Sequence[_Item], most: int = 3) -> list[_Item]:
        return self.sample(items, self.randint(1, min(most, len(items))))

    def fields(self, options: Object, share: float = 0.3) -> Object:
        """Some of the fields. A tuple holds the values to choose from."""
        chosen = {key: value for key, value in options.items() if self.random() < share}
        return {key: self.choice(value) if type(value) is tuple else value for key, value in chosen.items()}


def config_map(name: str, **data: Any) -> Object:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def deployment() -> Object:
    containers = [{"name": "web", "image": "web:1"}, {"name": "proxy", "image": "example.com:5000/proxy:2"}]
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": containers}}
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}


def pool(**spec: Any) -> Object:
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"}, "spec": spec}


def weight_patch(weight: int) -> Object:
    return {"target": {"kind": "NodePool"}, "patch": f"- {{op: add, path: /spec/weight, value: {weight}}}"}


def component(folder: str) -> Files:
    content = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "resources": ["more.yaml"]}
    return {
        f"{folder}/kustomization.yaml": content | {"patches": [weight_patch(7)]},
        f"{folder}/more.yaml": config_map("more"),
    }


def kustomization(chance: Chance, resources: list[str]) -> Object:
    """One with settings of its own, which a deployer's must replace or join."""
    own = {
        "namePrefix": "own-",
        "nameSuffix": "-own",
        "namespace": "own",
        "images": ([{"name": "web", "newName": "mirror/web", "newTag": "3"}], [{"name": "web", "newTag": "4"}]),
        "replicas": [{"name": "web", "count": 4}],
        "commonLabels": ({"team": "own"}, {"other": "own"}),
        "labels": ([{"pairs": {"tier": "own"}}], [{"pairs": {"x": "own"}, "includeTemplates": True}]),
        "commonAnnotations": {"note": "own"},
        "patches": [weight_patch(5)],
    }
    return {"resources": resources, **chance.fields(own)}
