"""Infers clusters from the layout of folders, for whatever names no destination. See docs/repositories.md."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from karplint.inventory.cluster import KARPENTER_GROUPS
from karplint.inventory.installs import install_in
from karplint.sources.manifest import Bundle
from karplint.sources.walk import is_within

_HOLDS_CLUSTERS = re.compile(r"clusters|envs|environments|overlays|regions|accounts|stages", re.I)
_NAMES_A_STAGE = re.compile(
    r"(^|[-_.])(dev|development|test|qa|uat|stg|stage|staging|preprod|prd|prod|production|sandbox)\d*($|[-_.])", re.I
)
_TELLING_KINDS = ("Application", "ApplicationSet", "HelmRelease", "Kustomization")
_CONTROLLER = "controller"


@dataclass(eq=False)
class Group:
    """Bundles that are taken to be in one cluster."""

    home: str
    bundles: list[Bundle] = field(default_factory=list)
    marks: set[Hashable] = field(default_factory=set)
    """What a cluster has only one of. Groups that share a mark cannot be the same cluster."""
    remote_installs: set[str] = field(default_factory=set)
    """The destinations that its Applications install Karpenter in."""
    apart: bool = False
    """An overlay, a chart or an environment: it joins no neighbour."""
    environment: str = ""
    """The folder whose name says that it is one cluster among several."""
    lender: "Group | str | None" = None

    @property
    def has_install(self) -> bool:
        return _CONTROLLER in self.marks

    def delivers_with(self, kind: str) -> bool:
        return any(bundle.kind == kind for bundle in self.bundles)

    def absorb(self, other: "Group") -> None:
        self.bundles += other.bundles
        self.marks |= other.marks
        self.remote_installs |= other.remote_installs


def start_group(root: Bundle, local: list[Bundle], remote: list[Bundle]) -> Group:
    group = Group(root.home, local, apart=root.kind != "file")
    for manifest in (manifest for bundle in local for manifest in bundle.manifests):
        if manifest.group in KARPENTER_GROUPS or manifest.kind in _TELLING_KINDS:
            group.marks.add(manifest.identity)
        elif manifest.kind == "Deployment" and install_in(manifest):
            group.marks.add(_CONTROLLER)
    group.remote_installs = {each.destination for each in remote if any(map(install_in, each.manifests))}
    return group


def infer(groups: list[Group], root: str) -> list[Group]:
    """Joins groups folder by folder, from the deepest up."""
    own: dict[str, list[Group]] = {root: []}
    for group in groups:
        folder = os.path.dirname(group.home) if is_within(group.home, root) and group.home != root else root
        own.setdefault(folder, []).append(group)
        while folder != root:
            folder = os.path.dirname(folder)
            own.setdefault(folder, [])
    from_below: dict[str, list[Group]] = {}
    for folder in sorted(own, key=len, reverse=True):
        joined = _join(folder, own[folder], from_below.pop(folder, []), is_root=folder == root)
        from_below.setdefault(os.path.dirname(folder), []).extend(joined)
    return _join_in_cluster_applications(joined)


def _join(folder: str, own: list[Group], below: list[Group], is_root: bool) -> list[Group]:
    own = _split_by_stage(own)
    files, rest = [each for each in own if not each.apart], [*(each for each in own if each.apart), *below]
    if sum(each.has_install for each in files) > 1:
        for each in files:
            each.apart = each.has_install
        files, rest = [each for each in files if not each.apart], [*(each for each in files if each.apart), *rest]
    here = [_merged(folder, files)] if files else []
    if _HOLDS_CLUSTERS.fullmatch(os.path.basename(folder)):
        for each in rest:
            each.apart, each.environment = True, each.environment or _child_towards(folder, each.home)

    free = [each for each in here + rest if not each.apart]
    installs = [each for each in free if each.has_install]
    if here and here[0].has_install:
        joining = [*here, *(each for each in free if not each.has_install)]
    else:
        clashing = _clashing(free)
        joining = [each for each in free if (len(installs) == 1 if each.has_install else each not in clashing)]
    joined = set(joining)
    result = [*([_merged(folder, joining)] if joining else []), *(each for each in here + rest if each not in joined)]

    _lend(result)
    if not is_root and _NAMES_A_STAGE.search(os.path.basename(folder)):
        for each in result:
            each.apart, each.environment = True, each.environment or folder
    return result


def _split_by_stage(own: list[Group]) -> list[Group]:
    """Files such as pools-dev.yaml and pools-prod.yaml are for different clusters, if they clash."""
    by_stage: dict[str, list[Group]] = {}
    for each in own:
        if not each.apart and (stage := _NAMES_A_STAGE.search(os.path.basename(each.home))):
            by_stage.setdefault(stage[0].strip("-_.").lower(), []).append(each)
    staged = {each for groups in by_stage.values() for each in groups}
    if len(by_stage) < 2 or not _clashing(staged):
        return own
    joined = [_merged(groups[0].home, groups) for groups in by_stage.values()]
    for each in joined:
        each.apart, each.environment = True, each.home
    return [*joined, *(each for each in own if each not in staged)]


def _lend(groups: list[Group]) -> None:
    """The only install below a folder gives its release to the groups there that have none."""
    holders = [each for each in groups if each.has_install or each.remote_installs]
    if len(holders) != 1 or holders[0].has_install + len(holders[0].remote_installs) != 1:
        return
    [holder] = holders
    for each in groups:
        if each.has_install or each.lender or (holder.environment and not is_within(each.home, holder.environment)):
            continue
        if holder.has_install and not (holder.marks & each.marks):
            each.lender = holder
        elif not holder.has_install and not (each.delivers_with("argocd") and any(map(_is_karpenters, each.marks))):
            each.lender = min(holder.remote_installs)


def _join_in_cluster_applications(groups: list[Group]) -> list[Group]:
    """One Argo CD has one in-cluster destination, wherever its Applications are kept."""
    candidates = [each for each in groups if each.delivers_with("argocd")]
    many_argos = any(
        _HOLDS_CLUSTERS.fullmatch(os.path.basename(os.path.dirname(each.environment))) for each in candidates
    )
    if len(candidates) < 2 or many_argos or _clashing(candidates):
        return groups
    joined = _merged(os.path.commonpath([each.home for each in candidates]), candidates)
    return [joined, *(each for each in groups if each not in candidates)]


def _merged(folder: str, groups: list[Group]) -> Group:
    """The group with the install survives, as others may have it for their lender."""
    first, *others = sorted(groups, key=lambda each: not each.has_install)
    for other in others:
        first.absorb(other)
    if others or not os.path.isdir(first.home):
        first.home = folder
    return first


def _clashing(groups: Iterable[Group]) -> set[Group]:
    counts = Counter(mark for group in groups for mark in group.marks)
    return {group for group in groups if any(counts[mark] > 1 for mark in group.marks)}


def _child_towards(folder: str, path: str) -> str:
    return os.path.join(folder, os.path.relpath(path, folder).split(os.sep)[0])


def _is_karpenters(mark: Hashable) -> bool:
    return isinstance(mark, tuple) and mark[0] in KARPENTER_GROUPS
