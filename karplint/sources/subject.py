"""Tells input that concerns Karpenter from the rest of a repository, by its text alone: it may not parse."""

import re
from collections.abc import Iterable

from karplint.patterns import deferred
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle
from karplint.sources.workspace import Workspace

_VALUE = r"""["']?\s*:\s*["']?"""
_KARPENTER_API = deferred(rf"apiVersion{_VALUE}karpenter\b", re.I)
_KARPENTER_KIND = deferred(rf"kind{_VALUE}(NodePool|NodeClaim|NodeOverlay|(EC2|AKS)?NodeClass)\b", re.I)
_INSTALL = deferred(rf"(chart|image|repository|url){_VALUE}\S{{0,200}}\bkarpenter\b(?!\.)|KARPENTER_SERVICE", re.I)
_DELIVERS = deferred(rf"kind{_VALUE}(Application|ApplicationSet|HelmRelease)\b|kustomize\.toolkit\.fluxcd\.io/")
_FROM_GIT = deferred(rf"\bpath{_VALUE}|GitRepository")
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


def names_pools(name: str) -> bool:
    """Whether a path, a URL or a chart's name suggests that pools are kept there."""
    return _POOL_WORDS.search(name) is not None and "crd" not in name.lower()


def weighed(gap: Gap, bundle: Bundle, workspace: Workspace) -> Gap:
    """A bundle's gap, marked with whether it may hide a pool and whether it is beside the subject."""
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
    if gap.reason is not Reason.RENDER_FAILED:
        return gap
    if gap.only_lacks_secrets:
        return gap._replace(is_aside=not bundle.is_delivered)
    concerns_us = gap.may_hide_pools or any(map(is_about_karpenter, texts))
    # Nothing can be said of what a file holds while it is missing.
    lacks_input = bundle.is_delivered and not all(map(workspace.exists, gap.inputs))
    shows_pools = concerns_us or any(map(may_deliver_pools, texts))
    return gap._replace(
        may_hide_pools=shows_pools or lacks_input,
        only_lacks_files=lacks_input and not shows_pools,
        is_aside=not concerns_us and not bundle.is_delivered,
    )


def _texts(paths: Iterable[str], workspace: Workspace) -> list[str]:
    return [workspace.source(path).searchable_text for path in paths]
