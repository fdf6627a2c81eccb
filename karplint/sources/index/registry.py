"""The clusters that are registered with Argo CD: by their Secrets in the repository, or in the configuration."""

import os
from collections.abc import Iterable, Sequence

from karplint.files.conventions import Role
from karplint.sources.argocd.registration import (
    IN_CLUSTER,
    Registration,
    is_a_cluster_secret,
    plain_destination,
    registration_in,
)
from karplint.sources.index.entry import CLUSTER_SECRETS, Entry
from karplint.sources.workspace import Workspace
from karplint.system import ancestors, grouped, is_within


class Registry:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._holders: list[Entry] = []
        self._folders_with_sets: set[str] = set()
        self._read: list[tuple[str, Registration]] | None = None

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if CLUSTER_SECRETS in entry.summary.names and not self._is_a_sample(entry):
                self._holders.append(entry)
                self._read = None
            if "ApplicationSet" in entry.summary.names and entry.is_a_file:
                self._folders_with_sets.update(ancestors(os.path.dirname(entry.home)))

    def seen_from(self, holder_of_a_set: Entry) -> list[Registration]:
        """A repository may serve several Argo CDs, so a Secret belongs to the ApplicationSets that are nearest."""
        homes = [step.home for step in holder_of_a_set.lineage()]
        near = [found for scope, found in self._secrets() if any(is_within(home, scope) for home in homes)]
        by_name = _by_name(near or [found for _, found in self._secrets()])
        for configured in self._workspace.clusters:
            secret = by_name.get(configured.name) or _with_a_server_in(configured.destinations, by_name.values())
            by_name[secret.name if secret else configured.name] = _completed(secret, configured)
        return list(by_name.values())

    def names(self) -> dict[str, str]:
        """For each destination that has another name: that name. It is empty for the cluster that Argo CD is in."""
        names: dict[str, set[str]] = {}
        named = [found for _, found in self._secrets() if found.name]
        for found in named:
            names.setdefault(plain_destination(found.server), set()).add(found.name)
        unique = {server: min(found) for server, found in names.items() if len(found) == 1}
        local = {name: "" for server, name in unique.items() if server in IN_CLUSTER}
        return {server: name for server, name in unique.items() if server not in IN_CLUSTER} | local

    def _is_a_sample(self, entry: Entry) -> bool:
        role = self._workspace.role_of(entry.home) if entry.is_a_file else Role.ORDINARY
        return role.reaches_no_cluster or role is Role.TEMPLATE

    def _secrets(self) -> list[tuple[str, Registration]]:
        """Each with the nearest folder above it that holds an ApplicationSet."""
        if self._read is None:
            rendered = {path for entry in self._holders if not entry.is_a_file for path in entry.summary.consumed}
            self._read = [
                (self._scope_of(entry), registration_in(manifest))
                for entry in self._holders
                if not (entry.is_a_file and entry.home in rendered)
                for manifest in filter(is_a_cluster_secret, entry.bundle.manifests)
            ]
        return self._read

    def _scope_of(self, entry: Entry) -> str:
        return next((folder for folder in ancestors(entry.home) if folder in self._folders_with_sets), os.sep)


def _by_name(secrets: list[Registration]) -> dict[str, Registration]:
    """If two Secrets differ under one name, it is not known which Argo CD has. Both lose their name."""
    copies = grouped((found.name, found) for found in secrets)
    by_name = {}
    for name, listed in copies.items():
        if name and all(found.content == listed[0].content for found in listed):
            by_name[name] = listed[0]
        else:
            by_name |= {f"{name}\0{index}": found._replace(name="") for index, found in enumerate(listed)}
    return by_name


def _with_a_server_in(destinations: Sequence[str], secrets: Iterable[Registration]) -> Registration | None:
    named = (found for found in secrets if found.name and found.secret)
    return next((found for found in named if {found.name, plain_destination(found.server)} & {*destinations}), None)


def _completed(secret: Registration | None, configured: Registration) -> Registration:
    if secret is None:
        return configured
    return secret._replace(
        labels={**secret.labels, **configured.labels},
        annotations={**secret.annotations, **configured.annotations},
        destinations=configured.destinations,
    )
