"""The `kustomize` options of an Application's source."""

import os

from karplint.kube.names import split_image
from karplint.kube.objects import is_placeholder, mapping, sequence
from karplint.sources.argocd.source import Source
from karplint.sources.render.recipes import Host, Overlay

_AS_THEY_ARE = ("namePrefix", "nameSuffix", "namespace", "commonLabels", "commonAnnotations", "patches")


def overlay_of(source: Source, folder: str) -> Overlay:
    options = mapping(source.options, "kustomize")
    edits = {key: options[key] for key in _AS_THEY_ARE if options.get(key) and not is_placeholder(options[key])}
    for component in sequence(options, "components"):
        if type(component) is str and not is_placeholder(component):
            edits.setdefault("components", []).append(os.path.normpath(os.path.join(folder, component)))
    for image in map(str, sequence(options, "images")):
        old, _, new = image.rpartition("=")
        name, tag = split_image(new)
        edits.setdefault("images", []).append(
            {"name": old or name, "newName": name, **({"newTag": tag} if tag else {})}
        )
    return Overlay([folder], edits, Host(source.application, source.path_of("kustomize")))
