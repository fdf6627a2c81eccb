"""Tells input that concerns Karpenter from the rest of a repository, by its text alone: it may not parse."""

import os
import re
from collections.abc import Iterable

from karplint.kube.objects import Object, dig, walk
from karplint.model.gaps import Gap, Reason
from karplint.model.manifest import Bundle, Manifest, SourceKind
from karplint.sources.unread import bystanders
from karplint.sources.workspace import Workspace
from karplint.system.patterns import deferred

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


def holds_pools(text: str) -> bool:
    """Whether the text seems to hold one of Karpenter's objects. The CRDs name the kinds, but hold none."""
    if _KARPENTER_API.search(text):
        return True
    return _KARPENTER_KIND.search(text) is not None and "CustomResourceDefinition" not in text


def may_deliver_pools(text: str) -> bool:
    """Whether the text seems to hold an Application or a Flux object that could lead to a pool."""
    return bool(_DELIVERS.search(text) and (_FROM_GIT.search(text) or names_pools(text)))


def is_about_karpenter(text: str) -> bool:
    has_webhooks = "admissionregistration.k8s.io/" in text and "webhook.karpenter." in text
    return (
        holds_pools(text)
        or has_webhooks
        or bool(_INSTALL.search(text) or (_DELIVERS.search(text) and names_pools(text)))
    )


def is_illegible(text: str) -> bool:
    """Whether so little of a file could be decoded that it may hold anything."""
    return text.count("\ufffd") * 4 > len(text)


def may_shape_nodes(text: str) -> bool:
    """Whether the text concerns Karpenter, or says where pods run or when they may be evicted, or is illegible."""
    return (
        is_illegible(text) or is_about_karpenter(text) or may_deliver_pools(text) or _PLACEMENT.search(text) is not None
    )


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


def weighed(gap: Gap, bundle: Bundle, workspace: Workspace) -> Gap:
    """A bundle's gap, marked with whether it may hide a pool and whether it is beside the subject."""
    gap = gap if gap.is_weighed else _weighed(gap, bundle, workspace)
    # What a deployer in another file delivers reaches a cluster, wherever it lies.
    is_delivered = bundle.is_delivered and gap.position.source.path != bundle.top_home
    return bystanders.weighed(gap) if gap.rule_id == Reason.UNREAD_POOL.rule_id and not is_delivered else gap


def _weighed(gap: Gap, bundle: Bundle, workspace: Workspace) -> Gap:
    texts = _texts(gap.inputs, workspace)
    if gap.is_partial:
        groups = {manifest.group for manifest in bundle.manifests}
        may_hide_pools = any(group.startswith("karpenter.") for group in groups)
        delivers_others = any(group == "argoproj.io" or group.endswith(".fluxcd.io") for group in groups)
        concerns_us = may_hide_pools or delivers_others or _POOL_WORDS.search(gap.message) is not None
        files = {path for manifest in bundle.manifests for path in manifest.origin.inputs()}
        return gap._replace(may_hide_pools=may_hide_pools, is_aside=not concerns_us, inputs=files)
    if gap.reason is Reason.SKIPPED:
        may_hide_pools = gap.may_hide_pools or any(map(holds_pools, texts))
        concerns_us = may_hide_pools or _POOL_WORDS.search(gap.message) is not None
        return gap._replace(may_hide_pools=may_hide_pools, is_aside=not concerns_us)
    if gap.reason is Reason.EMPTY_APPLICATION:
        return gap._replace(is_aside=not _may_be_ours(bundle, gap, workspace))
    return _weighed_failure(gap, texts, bundle, workspace) if gap.reason is Reason.RENDER_FAILED else gap


def _weighed_failure(gap: Gap, texts: list[str], bundle: Bundle, workspace: Workspace) -> Gap:
    may_hold_anything = is_illegible(gap.position.source.text) and not gap.position.source.is_encrypted
    concerns_us = gap.may_hide_pools or may_hold_anything or any(map(is_about_karpenter, texts))
    if gap.only_lacks_secrets:
        return gap._replace(is_aside=not (concerns_us and bundle.is_delivered))
    # Nothing can be said of what a file holds while it is missing.
    lacks_input = bundle.is_delivered and not all(map(workspace.exists, gap.inputs))
    shows_pools = concerns_us or any(map(may_deliver_pools, texts))
    if gap.substitute:
        message = f"{gap.message} (karplint ran it with {gap.substitute})"
        gap = gap._replace(message=message, severity=None, has_pools=gap.has_pools or any(map(holds_pools, texts)))
    is_ours = not gap.is_aside and (_may_concern_us(gap, bundle, workspace) if bundle.declared_by else concerns_us)
    return gap._replace(
        may_hide_pools=shows_pools or lacks_input,
        only_lacks_files=lacks_input and not shows_pools,
        is_aside=not (
            is_ours or (gap.is_unparsable and not gap.substitute and _needs_its_text(gap, bundle, workspace))
        ),
    )


def _needs_its_text(gap: Gap, bundle: Bundle, workspace: Workspace) -> bool:
    """For a source that failed on a template or a file which does not parse."""
    is_installed = bundle.kind not in (SourceKind.FILE, SourceKind.CHART, SourceKind.OVERLAY)
    if is_installed and f"{os.sep}templates{os.sep}" in gap.position.source.path.removeprefix(bundle.home):
        return True  # Nothing else shows what the template gives.
    files = {*gap.inputs, *(workspace.files_in(bundle.home) if workspace.is_folder(bundle.home) else ())}
    return any(map(may_shape_nodes, _texts(files, workspace)))


def _may_concern_us(gap: Gap, bundle: Bundle, workspace: Workspace) -> bool:
    """For the source of a deployer. Other objects in the deployer's own file do not count."""
    assert bundle.declared_by
    texts = _texts(set(gap.inputs).difference(bundle.declared_by.origin.inputs()), workspace)
    return gap.may_hide_pools or is_named_for_pools(bundle.declared_by) or lead_to_pools(texts, bundle, workspace)


def is_named_for_pools(deployer: Manifest) -> bool:
    """By its own name, its path or its chart. Any workload's values may select a pool."""
    fields = walk(deployer.obj.get("spec"))
    texts = (value for path, value in fields if type(value) is str and _NOT_ABOUT_THE_SOURCE.isdisjoint(path))
    return any(map(names_pools, (deployer.name, *texts)))


def lead_to_pools(texts: list[str], bundle: Bundle, workspace: Workspace) -> bool:
    """Whether some files concern Karpenter, or hold deployers whose paths may."""
    paths = {path for text in filter(may_deliver_pools, texts) for path in _PATH.findall(text)}
    if any(map(is_about_karpenter, texts)) or any(re.search(r"[{$*]", path) for path in paths):
        return True
    folders = filter(None, (workspace.follow(path, bundle.top_home) for path in sorted(paths) if path[0] != "/"))
    return any(names_pools(workspace.relative(file)) for folder in folders for file in workspace.files_in(folder))


def _may_be_ours(bundle: Bundle, gap: Gap, workspace: Workspace) -> bool:
    """Whether a source that gives nothing seems to be meant for Karpenter, or for others that may be."""
    files = workspace.files_in(bundle.home) if workspace.is_folder(bundle.home) else []
    texts = _texts(files, workspace) if not bundle.parent or bundle.home != bundle.parent.home else []
    return names_pools(gap.message) or lead_to_pools(texts, bundle, workspace)


def _texts(paths: Iterable[str], workspace: Workspace) -> list[str]:
    return [workspace.source(path).searchable_text for path in paths]
