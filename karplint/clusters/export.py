"""Writes out the objects of each cluster, for `karplint render`."""

import json

from karplint.kube import Object, mapping, secrets
from karplint.kube.yaml.writer import block, scalar
from karplint.model import Manifest

MODELLED = "karplint/modelled"


def as_yaml(clusters: dict[str, list[Manifest]]) -> str:
    lines = []
    for name, manifests in clusters.items():
        for manifest in manifests:
            lines += ["---", f"# Cluster: {scalar(name)}", f"# Source: {scalar(manifest.bundle.label)}"]
            lines += [f"# Modelled, not rendered: {_how_modelled(manifest)}"] if manifest.origin.is_modelled else []
            lines += block(_shown(manifest))
    return "".join(line + "\n" for line in lines)


def as_json(clusters: dict[str, list[Manifest]]) -> str:
    described = [
        {
            "name": name,
            "objects": list(map(_shown, manifests)),
            "modelled": [str(manifest) for manifest in manifests if manifest.origin.is_modelled],
        }
        for name, manifests in clusters.items()
    ]
    return json.dumps({"clusters": described}, indent=2) + "\n"


def _how_modelled(manifest: Manifest) -> str:
    if manifest.origin.is_sketch:
        return "a sketch of what the remote chart gives, with only the fields that the rules need"
    return "generated from its ApplicationSet"


def _shown(manifest: Manifest) -> Object:
    """A comment does not survive a pipe, so a modelled object has an annotation too."""
    obj: Object = secrets.blanked(manifest.obj)
    if manifest.origin.is_modelled:
        annotations = mapping(obj, "metadata", "annotations") | {MODELLED: _how_modelled(manifest)}
        obj["metadata"] = mapping(obj, "metadata") | {"annotations": annotations}
    return obj


FORMATS = {"yaml": as_yaml, "json": as_json}
