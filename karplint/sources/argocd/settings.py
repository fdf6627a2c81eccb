"""Argo CD's own settings, wherever a repository keeps them: in argocd-cm, in a patch for it, or in a chart's values."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from karplint.kube import Object, dig, entries, mapping, sequence, string, walk
from karplint.model import Bundle, Manifest, SourceText
from karplint.sources.argocd import globs, release
from karplint.sources.argocd.ignoring import Entry
from karplint.sources.argocd.registration import SECRET_AT, SECRET_TYPE
from karplint.system import deferred

_CUSTOMIZATIONS, _OPTIONS, _EXCLUSIONS = "resource.customizations", "resource.compareoptions", "resource.exclusions"
_IGNORED = f"{_CUSTOMIZATIONS}.ignoreDifferences."
_WORDS = (_CUSTOMIZATIONS, _OPTIONS, _EXCLUSIONS, "globalProjects", ".server.side", "SERVER_SIDE_DIFF", "side-diff")
_SERVER_SIDE_DIFF = deferred(
    r"(controller\W{1,5}diff\W{1,5}server\W{1,5}side|SERVER_SIDE_DIFF)\W{1,20}(n\W*)?(value\W{1,20})?true"
    r"|--server-side-diff-enabled(?!=false)"
)
_CONFIG_MAPS = ("argocd-cm", "argocd-cmd-params-cm")
# From 3.0, Argo CD ships with these left out.
_USUALLY_EXCLUDED = ("Endpoints", "EndpointSlice", "Lease", "CertificateSigningRequest", "CertificateRequest")


@dataclass
class Settings:
    is_seen: bool = False
    """The repository has argocd-cm, a part of it, or the chart that makes it."""
    ignored: list[Entry] = field(default_factory=list)
    has_server_side_diff: bool = False
    ignores_aggregated_roles: bool = False
    exclusions: list[Object] = field(default_factory=list)
    waits_for_applications: bool = False
    """A health check makes a parent's wave wait for the Applications in it."""
    judges_claims_itself: bool = False
    """A health check of its own may call a pending claim healthy."""
    has_global_projects: bool = False

    def excludes(self, manifest: Manifest) -> bool:
        def is_listed(value: str, rule: Object, key: str) -> bool:
            return any(globs.may_match(value, str(one)) for one in sequence(rule, key) or ["*"])

        return manifest.kind in _USUALLY_EXCLUDED or any(
            is_listed(manifest.group, rule, "apiGroups") and is_listed(manifest.kind, rule, "kinds")
            for rule in self.exclusions
        )

    def add(self, data: Any, depth: int = 0) -> None:
        """Takes in the settings at any depth of some data, and in the YAML texts that it holds."""
        self.is_seen = True
        self.has_server_side_diff |= _SERVER_SIDE_DIFF.search(json.dumps(data, default=str)) is not None
        for path, value in walk(data):
            key = str(path[-1]) if path else ""
            if key == "value":  # Of a JSON patch, or of a Helm parameter.
                named = string(data, *path[:-1], "path").rpartition("/")[2] or string(data, *path[:-1], "name")
                key = named.replace("\\", "").removeprefix("configs.cm.").removeprefix("server.config.")
            if key.startswith(("resource.", "globalProjects", "resourceIgnoreDifferences")):
                self._set(key, _parsed(value))
            elif type(value) is str and "\n" in value and depth < 2 and are_mentioned_in(value):
                self.add(_parsed(value), depth + 1)

    def _set(self, key: str, value: Any) -> None:
        self.has_global_projects |= key == "globalProjects" and bool(value)
        self.ignores_aggregated_roles |= key == _OPTIONS and dig(value, "ignoreAggregatedRoles") is True
        self.exclusions += [rule for _, rule in entries(value) if key == _EXCLUSIONS]
        self.waits_for_applications |= key.endswith(".health.argoproj.io_Application") or (
            key == _CUSTOMIZATIONS and "health.lua" in mapping(value, "argoproj.io/Application")
        )
        self.judges_claims_itself |= "PersistentVolumeClaim" in (key if key != _CUSTOMIZATIONS else str(value))
        for name, fields in _ignored_by_kind(key, value):
            group, _, kind = ("*/*" if name in ("all", "*") else name.replace("_", "/")).rpartition("/")
            self.ignored.append(Entry(mapping(fields) | {"group": group, "kind": kind}))


def _ignored_by_kind(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if key.startswith(_IGNORED):
        yield key.removeprefix(_IGNORED), value
    elif key == _CUSTOMIZATIONS:
        yield from ((name, _parsed(dig(one, "ignoreDifferences"))) for name, one in mapping(value).items())
    elif key == "resourceIgnoreDifferences":  # Of the operator's kind ArgoCD.
        yield "all", dig(value, "all")
        for _, one in entries(value, "resourceIdentifiers"):
            yield f"{string(one, 'group')}/{string(one, 'kind')}", one.get("customization")


def _parsed(value: Any) -> Any:
    documents = SourceText("", given=value).documents if type(value) is str else None
    return value if documents is None else documents[0].data if documents else None


def are_mentioned_in(text: str) -> bool:
    return any(word in text for word in _WORDS)


def holds_settings(manifest: Manifest) -> bool:
    if manifest.kind == "ConfigMap":
        return manifest.name in _CONFIG_MAPS
    is_the_controller = manifest.name.endswith("application-controller") and manifest.group == "apps"
    return is_the_controller or (manifest.group, manifest.kind) == ("argoproj.io", "ArgoCD")


def is_a_project(manifest: Manifest) -> bool:
    return manifest.kind == "AppProject" and manifest.group == "argoproj.io"


def may_widen_a_project(manifest: Manifest) -> bool:
    """A repository or a cluster whose Secret names a project is allowed in that project."""
    at = SECRET_AT.get(manifest.kind)
    if at is None or not dig(manifest.obj, *at, "metadata", "labels", SECRET_TYPE):
        return False
    return any("project" in (value, *path[-1:]) or path[-1:] == ("dataFrom",) for path, value in walk(manifest.obj))


def is_about_argo_cd(manifest: Manifest) -> bool:
    return is_a_project(manifest) or holds_settings(manifest) or may_widen_a_project(manifest)


def settings_in(bundle: Bundle) -> list[Any]:
    """The data that may hold some."""
    charts = [chart.values for chart in bundle.unfetched_charts if chart.name == "argo-cd"]
    return [*charts, *(manifest.obj for manifest in bundle.manifests if holds_settings(manifest))]


def configures_argo_cd(bundle: Bundle) -> bool:
    is_an_install = any(chart.name == "argo-cd" for chart in bundle.unfetched_charts)
    return is_an_install or any(map(is_about_argo_cd, bundle.manifests)) or any(release.releases_in(bundle))
