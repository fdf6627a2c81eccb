"""What an AppProject forbids. Where a pattern cannot be judged, it forbids nothing."""

from collections.abc import Iterable

from karplint.kube import entries, has_placeholder, mapping, sequence, string
from karplint.kube.names import ResourceScope
from karplint.model import Manifest
from karplint.sources.argocd import globs
from karplint.sources.programs import PastALimit


class Project:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest, self._spec = manifest, mapping(manifest.obj, "spec")
        self._has_a_placeholder = has_placeholder(self._spec)

    def forbids_of_application(self, namespace: str, urls: Iterable[str]) -> str:
        """Words for the destination or the source that is not allowed. Empty if none is shown to be."""
        if namespace and not self._allows_namespace(namespace):
            return f"the namespace {namespace}"
        # A repository that is scoped to the project is allowed too, so only a denial is evidence.
        denied = [_plain(one[1:]) for one in map(str, sequence(self._spec, "sourceRepos")) if one.startswith("!")]
        return "its repository" if any(_plain(url) in denied for url in urls) else ""

    def forbids(self, manifest: Manifest, scope: ResourceScope | None) -> str:
        """Words for what is not allowed of an object. Empty if nothing is shown to be."""
        if scope is None or self._has_a_placeholder:
            return ""
        if scope is ResourceScope.NAMESPACED and manifest.namespace and not self._allows_namespace(manifest.namespace):
            return f"the namespace {manifest.namespace}"
        prefix = "cluster" if scope is ResourceScope.CLUSTER else "namespace"
        allowed, denied = (self._is_listed(manifest, f"{prefix}Resource{one}") for one in ("Whitelist", "Blacklist"))
        allows_all = prefix == "namespace" and not self._spec.get("namespaceResourceWhitelist")
        return "" if (allowed or allows_all) and not denied else f"the kind {manifest.kind}"

    def _is_listed(self, manifest: Manifest, key: str) -> bool:
        return any(
            _matches(manifest.group, string(one, "group"))
            and _matches(manifest.kind, string(one, "kind"))
            and _matches(manifest.name, string(one, "name") or "*")
            for _, one in entries(self._spec, key)
        )

    def _allows_namespace(self, namespace: str) -> bool:
        """On any server, as one cluster has several names. A project with no destinations may inherit some."""
        patterns = [string(one, "namespace") for _, one in entries(self._spec, "destinations")]
        if not patterns or has_placeholder([namespace, patterns]):
            return True
        servers = {string(one, "server") or string(one, "name") for _, one in entries(self._spec, "destinations")}
        if len(servers) == 1 and any(one.startswith("!") and _matches(namespace, one[1:]) for one in patterns):
            return False
        return any(_matches(namespace, one.removeprefix("!")) != one.startswith("!") for one in patterns)


def _matches(text: str, pattern: str) -> bool:
    try:
        return globs.matches_anywhere(text, pattern)
    except PastALimit:
        return True


def _plain(url: str) -> str:
    return url.strip().lower().removesuffix(".git")
