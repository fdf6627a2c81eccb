"""Tells which URL means this repository, where its Applications name several."""

from collections.abc import Iterator, Mapping

from karplint.kube import entries, is_placeholder, mapping, string
from karplint.model import Manifest

Claims = Mapping[str, Mapping[str, bool]]
"""By a repository's name: each path that is said to be in it, and whether that path is here."""


def name_of(url: str) -> str:
    """A fork or a mirror has another owner or host, so only the last part counts."""
    return url.rstrip("/").removesuffix(".git").rpartition("/")[2].rpartition("@")[2].lower()


def claims_of(manifest: Manifest) -> Iterator[tuple[str, str]]:
    """The name of a repository, and a path in it."""
    if manifest.kind == "GitRepository" and not is_placeholder(url := string(manifest.obj, "spec", "url")):
        yield name_of(url), "."
    if manifest.group != "argoproj.io":
        return
    spec = mapping(manifest.obj, "spec", "template", "spec") or mapping(manifest.obj, "spec")
    for source in [mapping(spec, "source"), *(source for _, source in entries(spec, "sources"))]:
        url, path = string(source, "repoURL"), string(source, "path")
        if url and path and not is_placeholder(url) and not is_placeholder(path):
            yield name_of(url), path


def others(claims: Claims, remotes: list[str]) -> list[str]:
    """The names that are shown to mean another repository. A clone can be renamed, so a remote alone shows nothing."""
    here = {name: sum(found for path, found in paths.items() if path != ".") for name, paths in claims.items()}
    is_a_remote_named = any(any(claims.get(name, {}).values()) for name in remotes)
    most = max(here.values(), default=0)
    return sorted(
        name
        for name, paths in claims.items()
        if name not in remotes
        and (is_a_remote_named or 0 < here[name] < most or (remotes and 2 * sum(paths.values()) < len(paths)))
    )
