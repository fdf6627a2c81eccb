"""What an AppProject forbids. Where a pattern cannot be judged, it forbids nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from karplint.kube import KeyPath, Object, entries, has_placeholder, is_placeholder, mapping, sequence, string
from karplint.kube.names import ResourceScope
from karplint.model import Manifest
from karplint.sources.argocd import globs
from karplint.sources.argocd.registration import IN_CLUSTER, LOCAL_NAME, plain_destination
from karplint.sources.argocd.source import sources_of


class Ban(NamedTuple):
    what: str
    """Words for what is not allowed."""
    key: str
    """The project's list that decides."""
    path: KeyPath = ()
    """The field of the Application, or of the object, that is not allowed."""


class Project:
    def __init__(self, manifest: Manifest, is_whole: bool = False) -> None:
        """`is_whole` if no Secret and no global project can add a repository or a cluster to its lists."""
        self.manifest, self._spec, self._is_whole = manifest, mapping(manifest.obj, "spec"), is_whole

    def bans_on_application(self, application: Manifest) -> Iterator[Ban]:
        destination: KeyPath = ("spec", "destination")
        target = mapping(application.obj, *destination)
        if self._is_whole and not self._destinations_for(target):
            name = plain_destination(string(target, "name") or string(target, "server"))
            yield Ban(f"the cluster {name}", "destinations", destination)
        elif (namespace := string(target, "namespace")) and not self._allows_namespace(namespace, target):
            yield Ban(f"the namespace {namespace}", "destinations", (*destination, "namespace"))
        for source in sources_of(application):
            if not self._allows_repository(source.url):
                yield Ban(f"the repository {plain_destination(source.url)}", "sourceRepos", source.path_of("repoURL"))

    def ban_on(self, manifest: Manifest, scope: ResourceScope | None, application: Manifest) -> Ban | None:
        """A kind whose scope is not known is banned only if it would be with either scope."""
        bans = [self._ban_on_kind(manifest, one) for one in ([scope] if scope else ResourceScope)]
        if all(bans):
            return bans[-1]
        target, namespace = mapping(application.obj, "spec", "destination"), manifest.namespace
        if scope is ResourceScope.NAMESPACED and namespace and not self._allows_namespace(namespace, target):
            return Ban(f"the namespace {namespace}", "destinations", ("metadata", "namespace"))
        return None

    def _ban_on_kind(self, manifest: Manifest, scope: ResourceScope) -> Ban | None:
        prefix = "cluster" if scope is ResourceScope.CLUSTER else "namespace"
        allowing, denying = (f"{prefix}Resource{one}" for one in ("Whitelist", "Blacklist"))
        if has_placeholder([self._spec.get(allowing), self._spec.get(denying)]):
            return None
        allows_all = prefix == "namespace" and not self._spec.get(allowing)
        key = denying if self._is_listed(manifest, denying) else ""
        key = key or ("" if allows_all or self._is_listed(manifest, allowing) else allowing)
        return Ban(f"the kind {manifest.kind}", key, ("kind",)) if key else None

    def _is_listed(self, manifest: Manifest, key: str) -> bool:
        return any(
            globs.may_match(manifest.group, string(one, "group"))
            and globs.may_match(manifest.kind, string(one, "kind"))
            and globs.may_match(manifest.name, string(one, "name") or "*")
            for _, one in entries(self._spec, key)
        )

    def _destinations_for(self, target: Object) -> list[Object]:
        """Those that may mean the cluster, which has a name and a server, and of which an Application gives one."""
        name, server = string(target, "name"), string(target, "server").rstrip("/")
        server = IN_CLUSTER[0] if name == LOCAL_NAME else server

        def may_mean(value: str, pattern: str) -> bool:
            is_open = not value or is_placeholder(value + pattern) or pattern.startswith("!")
            return bool(pattern) and (is_open or globs.may_match(value, pattern.rstrip("/")))

        listed = [one for _, one in entries(self._spec, "destinations")]
        if is_placeholder(self._spec.get("destinations")):
            return [{"namespace": "*"}]
        return [one for one in listed if may_mean(name, string(one, "name")) or may_mean(server, string(one, "server"))]

    def _allows_namespace(self, namespace: str, target: Object) -> bool:
        listed = self._destinations_for(target)
        patterns = [string(one, "namespace") for one in listed]
        if not patterns or has_placeholder([namespace, patterns]):
            return True
        is_one_server = len({string(one, "server") for one in listed}) == 1 and string(listed[0], "server")
        if is_one_server and any(one.startswith("!") and globs.may_match(namespace, one[1:]) for one in patterns):
            return False
        return any(globs.may_match(namespace, one.removeprefix("!")) != one.startswith("!") for one in patterns)

    def _allows_repository(self, url: str) -> bool:
        if not url or has_placeholder([url, self._spec.get("sourceRepos")]):
            return True
        patterns = list(map(str, sequence(self._spec, "sourceRepos")))
        denied = [one[1:] for one in patterns if one.startswith("!")]
        if any(_matches_url(url, pattern) for pattern in denied):
            return False
        return not self._is_whole or bool(denied) or any(_matches_url(url, pattern) for pattern in patterns)


def _matches_url(url: str, pattern: str) -> bool:
    """`*` stays between two slashes unless it is the whole pattern, and `**` does not."""
    url, pattern = _normalized(url), _normalized(pattern)
    return pattern == "*" or globs.may_match(url, pattern, by_folder="**" not in pattern)


def _normalized(url: str) -> str:
    plain = url.strip().lower().removesuffix(".git")
    return plain.replace(":", "/", 1) if re.match(r"[^/:]+@", plain) else plain.removeprefix("ssh://")
