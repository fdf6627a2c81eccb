"""Recognises Karpenter's controller, and reads its release."""

import re
from typing import NamedTuple

from karplint.karpenter import Release, charts, releases
from karplint.kube import KeyPath, Object, entries, label, sequence, string
from karplint.kube.names import split_image
from karplint.model import Manifest

_IMAGE = re.compile(r"(^|[/_-])karpenter(-provider-aws)?([/_-]controller)?$")
_OTHER_PROVIDERS_ENV = ("ARM_", "AZURE_", "GCP_", "PROJECT_ID", "ALIBABA", "OCI_", "COMPARTMENT_")
_CHART_LABEL = re.compile(r"karpenter(?:-crd)?-(v?\d.*)")


class Install(NamedTuple):
    manifest: Manifest
    release: Release | None
    path: KeyPath
    """To the text that gives the release."""
    env: dict[str, str]
    container_path: KeyPath = ()

    def __str__(self) -> str:
        return str(self.manifest.locate(self.path))


def env_of(container: Object) -> dict[str, str]:
    return {string(variable, "name"): str(variable.get("value", "")) for _, variable in entries(container, "env")}


def containers_of(deployment: Manifest) -> list[tuple[KeyPath, Object]]:
    return list(entries(deployment.obj, "spec", "template", "spec", "containers"))


def install_in(manifest: Manifest) -> Install | None:
    """The AWS provider's controller, if that is what this is."""
    if manifest.kind != "Deployment" or manifest.group != "apps":
        return None
    at = ("spec", "template", "spec", "containers")
    for index, container in enumerate(sequence(manifest.obj, *at)):
        image = string(container, "image")
        if "karpenter" not in image and string(container, "name") != "controller":
            continue
        path = (*at, index)
        repository, tag = split_image(image)
        env, labelled = env_of(container), labelled_release(manifest)
        is_labelled = (
            container.get("name") == "controller" and label(manifest.obj, "app.kubernetes.io/name") == "karpenter"
        )
        if not (_IMAGE.search(repository) or "KARPENTER_SERVICE" in env or is_labelled or _chart_release(manifest)):
            continue
        if charts.OTHER_PROVIDER.search(image) or any(name.startswith(_OTHER_PROVIDERS_ENV) for name in env):
            return None
        if tag.count(".") >= 2 and (release := releases.find_release(tag)):
            return Install(manifest, release, (*path, "image"), env, path)
        release, given_at = labelled or (None, (*path, "image"))
        return Install(manifest, release, given_at, env, path)
    return None


def labelled_release(manifest: Manifest) -> tuple[Release, KeyPath] | None:
    """The release in an object's chart labels, and the label that has it."""
    found = {
        "helm.sh/chart": _chart_release(manifest),
        "app.kubernetes.io/version": releases.find_release(label(manifest.obj, "app.kubernetes.io/version")),
    }
    return next(((release, ("metadata", "labels", key)) for key, release in found.items() if release), None)


def _chart_release(manifest: Manifest) -> Release | None:
    match = _CHART_LABEL.fullmatch(label(manifest.obj, "helm.sh/chart"))
    return releases.find_release(match[1]) if match else None
