"""Infers clusters from the layout of folders, for whatever names no destination. See docs/repositories.md."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from karplint.files.conventions import Conventions, Parting, stage_in
from karplint.sources.context import REFERENCED_KINDS
from karplint.sources.deployers import ARGOCD, TERRAFORM
from karplint.sources.deployers.deployer import Deployer
from karplint.sources.index.entry import DEPLOYER_KINDS, KARPENTER_GROUPS, Entry
from karplint.sources.terraform.environments import stem_of
from karplint.system import grouped, is_within

_CONTROLLER = "controller"


@dataclass(eq=False)
class Candidate:
    """A group of bundles that may be a cluster, or may still be joined with others."""

    home: str
    entries: list[Entry] = field(default_factory=list)
    marks: set[Hashable] = field(default_factory=set)
    """What a cluster has only one of. Candidates that share a mark cannot be the same cluster."""
    remote_installs: set[str] = field(default_factory=set)
    """The destinations that its Applications install Karpenter in."""
    stays_apart: bool = False
    """An overlay, a chart or an environment: it joins no neighbour."""
    is_a_folder: bool = False
    environment: str = ""
    """The folder whose name says that it is one cluster among several."""
    lender: "Candidate | str | None" = None

    @property
    def has_install(self) -> bool:
        return _CONTROLLER in self.marks

    @property
    def is_under_argocd(self) -> bool:
        return self.has_deployer(ARGOCD)

    @property
    def is_only_a_folder(self) -> bool:
        """Whether nothing but their place says that its files belong together."""
        return not self.has_install and all(entry.is_a_file for entry in self.entries)

    def has_deployer(self, deployer: Deployer) -> bool:
        return any(entry.deployer is deployer for entry in self.entries)

    def set_apart(self, environment: str) -> None:
        self.stays_apart, self.environment = True, self.environment or environment

    def absorb(self, other: "Candidate") -> None:
        self.entries += other.entries
        self.marks |= other.marks
        self.remote_installs |= other.remote_installs


def candidate_of(root: Entry, local: list[Entry], remote: list[Entry]) -> Candidate:
    group = Candidate(root.home, local, stays_apart=not root.is_a_file, is_a_folder=not root.is_a_file)
    if root.is_a_file and root.summary.variant:
        # One environment of a Terraform root.
        group.home, group.is_a_folder = os.path.dirname(root.home), True
        group.set_apart(os.path.join(group.home, stem_of(root.summary.variant)))
    for entry in local:
        kinds = entry.summary.names.keys() - REFERENCED_KINDS
        group.marks.update(
            mark for mark in entry.identities(*kinds) if _is_karpenters(mark) or mark[1] in DEPLOYER_KINDS
        )
        group.marks.update([_CONTROLLER] if entry.has_install else ())
    group.remote_installs = {entry.summary.destination for entry in remote if entry.has_install}
    return group


def infer(groups: list[Candidate], root: str, conventions: Conventions) -> list[Candidate]:
    """Joins groups folder by folder, from the deepest up."""
    own: dict[str, list[Candidate]] = {root: []}
    for group in groups:
        folder = os.path.dirname(group.home) if is_within(group.home, root) and group.home != root else root
        own.setdefault(folder, []).append(group)
        while folder != root:
            folder = os.path.dirname(folder)
            own.setdefault(folder, [])
    from_below: dict[str, list[Candidate]] = {}
    for folder in sorted(own, key=len, reverse=True):
        joined = _join(folder, own[folder], from_below.pop(folder, []), conventions, is_root=folder == root)
        from_below.setdefault(os.path.dirname(folder), []).extend(joined)
    joined = _join_in_cluster_applications(joined, conventions)
    _lend_by_stage(joined)
    return joined


def _join(
    folder: str, own: list[Candidate], below: list[Candidate], conventions: Conventions, is_root: bool
) -> list[Candidate]:
    """Joins the groups that are in a folder with those from its subfolders."""
    files, apart = _plain_files_and_the_rest(_split_by_stage(own, conventions))
    here, rest = [_merged(folder, files)] if files else [], [*apart, *below]
    for group in rest:
        if _is_a_cluster(child := _child_towards(folder, group.home), conventions):
            group.set_apart(child)
    joining = _joining(here, rest)
    joined = set(joining)
    result = [_merged(folder, joining)] if joining else []
    result += [group for group in here + rest if group not in joined]
    _lend(result)
    if not is_root and conventions.row_of(folder, is_folder=True).parting is Parting.AS_A_STAGE:
        for group in result:
            group.set_apart(folder)
    return result


def _plain_files_and_the_rest(own: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """If several files each install Karpenter, none of them is joined with the others."""
    files, rest = [group for group in own if not group.stays_apart], [group for group in own if group.stays_apart]
    installs = [group for group in files if group.has_install]
    if len(installs) < 2:
        return files, rest
    for group in installs:
        group.stays_apart = True
    return [group for group in files if not group.has_install], [*installs, *rest]


def _joining(here: list[Candidate], rest: list[Candidate]) -> list[Candidate]:
    """An install in the folder itself takes in all that is below it. Otherwise, groups join unless they clash."""
    free = [group for group in here + rest if not group.stays_apart]
    if here and here[0].has_install:
        return [*here, *(group for group in free if not group.has_install)]
    is_the_only_install, clashing = sum(group.has_install for group in free) == 1, _clashing(free)
    return [group for group in free if (is_the_only_install if group.has_install else group not in clashing)]


def _split_by_stage(own: list[Candidate], conventions: Conventions) -> list[Candidate]:
    """Files such as pools-dev.yaml and pools-prod.yaml are for different clusters, if they clash."""
    parting = (one for one in own if not one.stays_apart and conventions.row_of(one.home).parting)
    by_stage = grouped((stage_in(os.path.basename(one.home)), one) for one in parting) if _clashing(own) else {}
    staged = {group for groups in by_stage.values() for group in groups}
    if len(by_stage) < 2 or not _clashing(staged):
        return own
    joined = [_merged(groups[0].home, groups) for groups in by_stage.values()]
    for group in joined:
        group.set_apart(group.home)
        group.is_a_folder = False
    return [*joined, *(group for group in own if group not in staged)]


def _lend(groups: list[Candidate]) -> None:
    """The only install below a folder gives its release to the groups there that have none."""
    holders = [group for group in groups if group.has_install or group.remote_installs]
    if len(holders) != 1 or holders[0].has_install + len(holders[0].remote_installs) != 1:
        return
    [holder] = holders
    for group in groups:
        if group.has_install or group.lender or (holder.environment and not is_within(group.home, holder.environment)):
            continue
        if holder.has_install and not (holder.marks & group.marks):
            group.lender = holder
        elif not holder.has_install and not (group.is_under_argocd and any(map(_is_karpenters, group.marks))):
            group.lender = min(holder.remote_installs)


def _lend_by_stage(groups: list[Candidate]) -> None:
    """Terraform is often kept in a tree of its own, so that terraform/prod installs Karpenter for k8s/prod."""
    installers = (one for one in groups if one.has_install and one.environment and one.has_deployer(TERRAFORM))
    holders = grouped((os.path.basename(group.environment), group) for group in installers)
    for group in groups:
        named_alike = holders.get(os.path.basename(group.environment), [])
        if len(named_alike) == 1 and not group.has_install and not group.lender:
            group.lender = named_alike[0]


def _join_in_cluster_applications(groups: list[Candidate], conventions: Conventions) -> list[Candidate]:
    """One Argo CD has one in-cluster destination, wherever its Applications are kept."""
    candidates = [group for group in groups if group.is_under_argocd]
    many_argos = any(_is_a_cluster(group.environment, conventions) for group in candidates)
    if len(candidates) < 2 or many_argos or _clashing(candidates):
        return groups
    joined = _merged(os.path.commonpath([group.home for group in candidates]), candidates)
    return [joined, *(group for group in groups if group not in candidates)]


def _merged(folder: str, groups: list[Candidate]) -> Candidate:
    """The group with the install survives, as others may have it for their lender."""
    first, *others = sorted(groups, key=lambda group: not group.has_install)
    for other in others:
        first.absorb(other)
    if others or not first.is_a_folder:
        first.home, first.is_a_folder = folder, True
    return first


def _clashing(groups: Iterable[Candidate]) -> set[Candidate]:
    counts = Counter(mark for group in groups for mark in group.marks)
    return {group for group in groups if any(counts[mark] > 1 for mark in group.marks)}


def _is_a_cluster(folder: str, conventions: Conventions) -> bool:
    return conventions.row_of(folder, is_folder=True).parting is Parting.AS_A_CLUSTER


def _child_towards(folder: str, path: str) -> str:
    return os.path.join(folder, os.path.relpath(path, folder).split(os.sep)[0])


def _is_karpenters(mark: Hashable) -> bool:
    return isinstance(mark, tuple) and mark[0] in KARPENTER_GROUPS
