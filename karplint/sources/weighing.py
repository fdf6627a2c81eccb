"""Settles for each gap of a source whether it may hide a pool, and whether it concerns Karpenter."""

import os
from collections.abc import Iterable

from karplint.model import Bundle, Cause, Doubt, Hidden, Reach, Relevance
from karplint.sources import subject
from karplint.sources.deployers import deployer_of
from karplint.sources.subject import Concern
from karplint.sources.unread import bystanders
from karplint.sources.workspace import Workspace

# Only the files of a root tell what its broken file may hide, so Terraform's reader weighs these itself.
_WEIGHED_ALREADY = (Cause.TERRAFORM_FAILED, Cause.TERRAFORM_MET_BROKEN_TEXT)


def weigh_gaps(bundle: Bundle, workspace: Workspace, start: int = 0) -> None:
    """The doubts before `start` have been weighed."""
    for index, gap in enumerate(bundle.doubts[start:], start):
        if gap.rule_id and gap.cause not in _WEIGHED_ALREADY:
            gap = _weighed(gap, bundle, workspace)
            # What a deployer in another file delivers reaches a cluster, wherever it lies.
            is_delivered = bundle.is_delivered and gap.position.source.path != bundle.top_home
            is_an_unread_pool = gap.rule_id == Cause.UNREAD_POOL.rule_id
            bundle.doubts[index] = bystanders.weighed(gap, workspace) if is_an_unread_pool and not is_delivered else gap


def _weighed(gap: Doubt, bundle: Bundle, workspace: Workspace) -> Doubt:
    if gap.reaches(Reach.SETTINGS):
        groups = {manifest.group for manifest in bundle.manifests}
        has_ours = any(group.startswith("karpenter.") for group in groups)
        delivers_others = any(group == "argoproj.io" or group.endswith(".fluxcd.io") for group in groups)
        relevance = Relevance.of(has_ours or delivers_others or subject.mentions_pools(gap.what))
        files = {path for manifest in bundle.manifests for path in manifest.origin.inputs()}
        return gap._replace(hidden=Hidden.of(has_ours), relevance=relevance, inputs=files)
    if gap.is_a_skip:
        gap = gap.hiding_pools_if(any(map(subject.holds_pools, _texts(gap.inputs, workspace))))
        return gap._replace(relevance=Relevance.of(gap.may_hide_pools or subject.mentions_pools(gap.what)))
    if gap.cause is Cause.EMPTY_APPLICATION:
        return gap._replace(relevance=Relevance.of(_is_meant_for_karpenter(gap, bundle, workspace)))
    return _weighed_failure(gap, bundle, workspace) if gap.is_a_failed_render else gap


def _weighed_failure(gap: Doubt, bundle: Bundle, workspace: Workspace) -> Doubt:
    texts, source = _texts(gap.inputs, workspace), gap.position.source
    concern, may_hold_anything = (
        subject.concern_of(*texts),
        subject.is_illegible(source.text) and not source.is_encrypted,
    )
    concerns_us = gap.may_hide_pools or may_hold_anything or concern is Concern.KARPENTER
    if not gap.reaches(Reach.OBJECTS):
        return gap._replace(relevance=Relevance.of(concerns_us and bundle.is_delivered))
    is_ours = not gap.is_aside and (_deployer_is_ours(gap, bundle, workspace) if bundle.declared_by else concerns_us)
    gap = gap.hiding_pools_if(
        concerns_us or concern is Concern.DELIVERY,
        gap.cause is Cause.SUBSTITUTE and any(map(subject.holds_pools, texts)),
    )
    # Nothing can be said of what a file holds while it is missing.
    if not gap.may_hide_pools and bundle.is_delivered and not all(map(workspace.exists, gap.inputs)):
        gap = gap._replace(hidden=Hidden.POOLS_IF_IN_A_MISSING_FILE)
    return gap._replace(
        relevance=Relevance.of(is_ours or (gap.is_unparsable and _needs_its_text(gap, bundle, workspace)))
    )


def _needs_its_text(gap: Doubt, bundle: Bundle, workspace: Workspace) -> bool:
    """For a source that failed on a template or a file which does not parse."""
    is_installed = bool(deployer_of(bundle).name)
    if is_installed and f"{os.sep}templates{os.sep}" in gap.position.source.path.removeprefix(bundle.home):
        return True  # Nothing else shows what the template gives.
    files = {*gap.inputs, *(workspace.files_in(bundle.home) if workspace.is_folder(bundle.home) else ())}
    return subject.concern_of(*_texts(files, workspace)) > Concern.NONE


def _deployer_is_ours(gap: Doubt, bundle: Bundle, workspace: Workspace) -> bool:
    """Other objects in the deployer's own file do not count."""
    assert bundle.declared_by
    texts = _texts(set(gap.inputs).difference(bundle.declared_by.origin.inputs()), workspace)
    is_named_so = subject.is_named_for_pools(bundle.declared_by)
    return gap.may_hide_pools or is_named_so or subject.lead_to_pools(texts, bundle, workspace)


def _is_meant_for_karpenter(gap: Doubt, bundle: Bundle, workspace: Workspace) -> bool:
    """For a source that gives nothing."""
    files = workspace.files_in(bundle.home) if workspace.is_folder(bundle.home) else []
    texts = _texts(files, workspace) if not bundle.parent or bundle.home != bundle.parent.home else []
    return subject.names_pools(gap.what) or subject.lead_to_pools(texts, bundle, workspace)


def _texts(paths: Iterable[str], workspace: Workspace) -> list[str]:
    return [workspace.source(path).searchable_text for path in paths]
