"""Joins a cluster to the accounts that build it, by the name that its controller is given or its classes select."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property

from karplint.clusters.controller import Controller, ControllerSetting
from karplint.clusters.group import Group
from karplint.clusters.infrastructure import Infrastructure, has_the_name, resolved
from karplint.files.conventions import Conventions
from karplint.files.listing import has_manifest_name
from karplint.kube import as_text, mapping, sequence, string
from karplint.model import Manifest, Reach
from karplint.model.account import ANY, DISCOVERY, is_whole, may_equal, name_in
from karplint.sources.index.entry import BUILT_CLUSTERS, CLASS_KINDS, SERVED_CLUSTERS, Entry, version_of
from karplint.sources.installs import Install
from karplint.sources.terraform.environments import stem_of
from karplint.system import grouped

_BORROWED = "It is assumed to go to the cluster {}, as the nearest install does."
_LEFT_OVER = "{} describes the same cluster for eksctl, and is assumed to be a left-over."


class Accounts:
    """All those of one state of a repository."""

    def __init__(
        self, entries: Sequence[Entry] = (), others: Iterable[Entry] = (), conventions: Conventions | None = None
    ) -> None:
        self.entries, self._conventions = entries, conventions or Conventions()
        self._has_aws_auth = bool(entries) and any(
            name == "aws-auth" for entry in others for *_, name in entry.identities("ConfigMap")
        )

    @cached_property
    def version(self) -> str:
        return f"{version_of(self.entries)} {self._has_aws_auth} {self._conventions.version}" if self.entries else ""

    def of_root(self, manifest: Manifest) -> Entry | None:
        """The account of the Terraform root that delivers an object."""
        top = manifest.bundle.lineage()[0]
        return self._by_root.get((top.home, top.variant, top.destination))

    def infrastructure_of(
        self, group: Group, install: Install | None, lender: Group | None, environment: str, stated: str = ""
    ) -> Infrastructure | None:
        """`install` may be a neighbour's. `stated` is the cluster's name by the configuration."""
        if not self.entries:
            return None
        controller = Controller(install, group) if install else None
        delivered = [*group.of_kind("NodePool", "EC2NodeClass"), *([install.manifest] if install else ())]
        beside = list(
            dict.fromkeys([*filter(None, map(self.of_root, delivered)), *self._by_cluster.get(group.name, ())])
        )
        name = stated or (self._text_of(controller.cluster_name) if controller else "")
        builders, selected = self._builders(name, beside, environment), ""
        if not builders and stated:
            builders = [one for one in self.entries if any(may_equal(own, name) for own in _names(one, BUILT_CLUSTERS))]
        elif not builders and not (name and is_whole(name)) and (selected := self._selected_by(group)):
            builders = self._builders(name := selected, beside, environment)
        elif controller and name and is_whole(name) and not any(may_equal(name, built) for built in self._building):
            builders = self._builders_by_other_names(controller, group, beside)
        by_terraform = [entry for entry in builders if not has_manifest_name(entry.home)]
        left_over = next((one for one in builders if one not in by_terraform), None) if len(by_terraform) == 1 else None
        builders = by_terraform if left_over else builders
        built = [one for entry in builders for one in _names(entry, BUILT_CLUSTERS)]
        name = built[0] if built and name not in built else name
        is_borrowed = (
            not stated and install and install not in group.installs and not any(map(self.of_root, delivered[:-1]))
        )
        serving = [entry for entry in self._serving.get(name, ()) if not _names(entry, BUILT_CLUSTERS)]
        own = list(dict.fromkeys([*builders, *beside, *serving]))
        if not own or len(builders) > 1 or (is_borrowed and not _shows_its_cluster(group, name, lender)):
            return None
        # Another environment of the same root is for another cluster, and so is a root that builds one.
        homes = {entry.home for entry in own}
        others = [one for one in self._without_a_cluster if one.home not in homes]
        guesses = (doubt.message for one in own if (doubt := one.bundle.doubt_on(Reach.CHOICE)))
        guess = _BORROWED.format(name) if is_borrowed else next(guesses, "")
        guess = guess or (_LEFT_OVER.format(left_over.bundle.label) if left_over else "")
        context = (self.of_root, guess, self._has_aws_auth, self._conventions)
        return Infrastructure(name or ANY, own, others, group, controller, *context, is_by_tags=bool(selected))

    @property
    def built_names(self) -> list[str]:
        """Of the clusters that Terraform builds."""
        built = (entry for entry in self.entries if not has_manifest_name(entry.home))
        return sorted({name for entry in built for name in _names(entry, BUILT_CLUSTERS)})

    def _selected_by(self, group: Group) -> str:
        """The one cluster that is built here, and whose name the group's classes look for in tags."""
        terms = (
            term
            for one in group.of_kind(*CLASS_KINDS)
            for field in ("subnetSelectorTerms", "securityGroupSelectorTerms")
            for term in sequence(one.obj, "spec", field)
        )
        tags = [(key, as_text(value)) for term in terms for key, value in mapping(term, "tags").items()]
        named = {value for key, value in tags if key in (DISCOVERY, "aws:eks:cluster-name")}
        named |= {key.removeprefix("kubernetes.io/cluster/") for key, _ in tags}
        built = [name for name in named & self._building.keys() if is_whole(name)]
        return built[0] if len(built) == 1 else ""

    def _text_of(self, setting: ControllerSetting) -> str:
        return resolved(setting.value, self.of_root(setting.manifest))

    def _builders(self, name: str, beside: list[Entry], environment: str) -> list[Entry]:
        """More than one if nothing tells which it is."""
        if near := [entry for entry in beside if name in _names(entry, BUILT_CLUSTERS)]:
            return near
        if name and is_whole(name):
            named = self._building.get(name, [])
            return [entry for entry in named if environment and environment in _places_of(entry)] or named
        built = {entry: _names(entry, BUILT_CLUSTERS) for entry in beside}
        return [entry for entry, names in built.items() if len(names) == 1 and may_equal(names[0], name or ANY)]

    def _builders_by_other_names(self, controller: Controller, group: Group, beside: list[Entry]) -> list[Entry]:
        """For a name that no cluster has: the root that installs it, or that makes its role or its queue."""
        single = [entry for entry in self.entries if len(_names(entry, BUILT_CLUSTERS)) == 1]
        if near := [entry for entry in beside if entry in single]:
            return near
        wanted = {name_in(self._text_of(one)) for one in (controller.role, controller.queue)}
        wanted |= {name_in(string(one.obj, "spec", "role")) for one in group.of_kind("EC2NodeClass")}
        accounts = {entry: entry.bundle.account for entry in single}
        return [
            entry
            for entry, account in accounts.items()
            if account
            and not account.rests_on_a_default(account.clusters[0].name)
            and any(is_whole(name) and name in wanted for name in account.names)
        ]

    @cached_property
    def _without_a_cluster(self) -> list[Entry]:
        return [entry for entry in self.entries if not _names(entry, BUILT_CLUSTERS)]

    @cached_property
    def _by_root(self) -> dict[tuple[str, str, str], Entry]:
        return {(entry.home, entry.summary.variant, entry.summary.destination): entry for entry in self.entries}

    @cached_property
    def _by_cluster(self) -> dict[str, list[Entry]]:
        """The accounts whose variables a cluster of the configuration gives."""
        return grouped((entry.summary.destination, entry) for entry in self.entries)

    @cached_property
    def _building(self) -> dict[str, list[Entry]]:
        return grouped((name, entry) for entry in self.entries for name in _names(entry, BUILT_CLUSTERS))

    @cached_property
    def _serving(self) -> dict[str, list[Entry]]:
        pairs = ((name, entry) for entry in self.entries for name in _names(entry, SERVED_CLUSTERS))
        return grouped(pair for pair in pairs if is_whole(pair[0]))


def _names(entry: Entry, kind: str) -> list[str]:
    return [name for *_, name in entry.identities(kind)]


def _places_of(entry: Entry) -> list[str]:
    return [stem_of(entry.summary.variant), *entry.home.split(os.sep)]


def _shows_its_cluster(group: Group, name: str, lender: Group | None) -> bool:
    """Whether its classes have the name, or its pools use the classes of the group whose install it borrows."""
    if classes := group.of_kind("EC2NodeClass"):
        return any(has_the_name(one, name) for one in classes)
    used = {string(pool.obj, "spec", "template", "spec", "nodeClassRef", "name") for pool in group.of_kind("NodePool")}
    return lender is not None and not used.isdisjoint(lender.names_of("karpenter.k8s.aws", "EC2NodeClass"))
