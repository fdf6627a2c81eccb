"""Tells input that concerns Karpenter from the rest of a repository, by its text alone: it may not parse."""

import re
from enum import IntEnum

from karplint.kube import Object, dig, walk
from karplint.model import Bundle, Manifest
from karplint.sources.workspace import Workspace
from karplint.system import deferred

_VALUE = r"""["']?\s*:\s*["']?"""
_KARPENTER_API = deferred(rf"apiVersion{_VALUE}karpenter\b", re.I)
_KARPENTER_KIND = deferred(rf"kind{_VALUE}(NodePool|NodeClaim|NodeOverlay|(EC2|AKS)?NodeClass)\b", re.I)
_ITS_NAME = r"(?<![\w-])karpenter(-crd|-provider-aws|[-/]controller|/karpenter|/webhook)?/?(?![\w./-])"
_INSTALL = deferred(rf"(chart|image|repository|url){_VALUE}\S{{0,200}}{_ITS_NAME}|KARPENTER_SERVICE", re.I)
_PATH = deferred(rf"\bpath{_VALUE}([^\s,\"']+)")
_NOT_ABOUT_THE_SOURCE = {"repoURL", "values", "valuesObject", "parameters", "patches", "ignoreDifferences"}
_DELIVERS = deferred(rf"kind{_VALUE}(Application|ApplicationSet|HelmRelease)\b|kustomize\.toolkit\.fluxcd\.io/")
_FROM_GIT = deferred(rf"\bpath{_VALUE}|GitRepository")
_KEY_OF_POOLS = deferred(r"(karpenter|ec2|default|extra)?[-_]?node[-_]?(pools?|class(es)?)", re.I)
_CHART_OF_POOLS = deferred(r"node-?class|karpenter.*(pool|nodes|config|resources|provisioner|manifests)", re.I)
_PLACEMENT = deferred(r"nodeSelector|nodeAffinity|karpenter\.(sh|k8s\.aws|azure\.com)/|PodDisruptionBudget|DaemonSet")
_POOL_WORDS = deferred(r"karpenter|node-?pool|node-?class", re.I)


class Concern(IntEnum):
    """How closely a text concerns Karpenter."""

    NONE = 0
    PLACEMENT = 1
    """The text says where pods run or when they may be evicted, or is illegible."""
    DELIVERY = 2
    """The text holds an Application or a Flux object that could lead to a pool."""
    KARPENTER = 3
    """The text holds Karpenter's objects, its install, or a deployer that is named for them."""


def concern_of(*texts: str) -> Concern:
    """The closest concern of any of the texts."""
    return max(map(_concern_of, texts), default=Concern.NONE)


def _concern_of(text: str) -> Concern:
    has_webhooks = "admissionregistration.k8s.io/" in text and "webhook.karpenter." in text
    delivers = _DELIVERS.search(text) is not None
    if holds_pools(text) or has_webhooks or _INSTALL.search(text) or (delivers and names_pools(text)):
        return Concern.KARPENTER
    if delivers and _FROM_GIT.search(text):
        return Concern.DELIVERY
    return Concern.PLACEMENT if is_illegible(text) or _PLACEMENT.search(text) else Concern.NONE


def holds_pools(text: str) -> bool:
    """Whether the text seems to hold one of Karpenter's objects. The CRDs name the kinds, but hold none."""
    if _KARPENTER_API.search(text):
        return True
    return _KARPENTER_KIND.search(text) is not None and "CustomResourceDefinition" not in text


def is_illegible(text: str) -> bool:
    """Whether so little of a file could be decoded that it may hold anything."""
    return text.count("\ufffd") * 4 > len(text)


def mentions_pools(text: str) -> bool:
    return _POOL_WORDS.search(text) is not None


def names_pools(name: str) -> bool:
    """Whether a path, a URL or a chart's name suggests that pools are kept there."""
    return mentions_pools(name) and "crd" not in name.lower()


def makes_pools(chart: str, values: Object) -> bool:
    """Whether a chart that was not read is shown to make pools or classes, by its name or by its values."""
    keys = [
        str(path[-1])
        for path, value in walk(values)
        if path and type(value) in (dict, list) and value and _KEY_OF_POOLS.fullmatch(str(path[-1]))
        if dig(value, "enabled") is not False
    ]
    # Other projects have node pools too, but no node classes.
    is_karpenters = "karpenter" in chart.lower() or any("class" in key.lower() for key in keys)
    return bool(_CHART_OF_POOLS.search(chart) or (keys and is_karpenters))


def is_named_for_pools(deployer: Manifest) -> bool:
    """By its own name, its path or its chart. Any workload's values may select a pool."""
    fields = walk(deployer.obj.get("spec"))
    texts = (value for path, value in fields if type(value) is str and _NOT_ABOUT_THE_SOURCE.isdisjoint(path))
    return any(map(names_pools, (deployer.name, *texts)))


def lead_to_pools(texts: list[str], bundle: Bundle, workspace: Workspace) -> bool:
    """Whether some files concern Karpenter, or hold deployers whose paths may."""
    paths = {path for text in texts if concern_of(text) is Concern.DELIVERY for path in _PATH.findall(text)}
    if concern_of(*texts) is Concern.KARPENTER or any(re.search(r"[{$*]", path) for path in paths):
        return True
    folders = filter(None, (workspace.follow(path, bundle.top_home) for path in sorted(paths) if path[0] != "/"))
    return any(names_pools(workspace.relative(file)) for folder in folders for file in workspace.files_in(folder))
