"""The little that the index needs of each file. It is kept by the file's digest, so a known file is not parsed."""

import marshal
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from karplint.kube.yaml.reader import Document
from karplint.model import Bundle, SourceText, decode
from karplint.sources import catalogue, repositories
from karplint.sources.argocd import settings
from karplint.sources.index.entry import Names, names_in, releases_in
from karplint.sources.unread import damage, definitions, pools, stray_patches
from karplint.sources.workspace import Workspace
from karplint.system import ReadError, parallel
from karplint.system.cache import digest_of

# Below this many files, starting the workers takes longer than they save.
_FEWEST_FILES_TO_SHARE = 200
_BATCH = 50
# A worker's result is copied to this process, which for a large dump would double the memory.
_LARGEST_TO_SHARE = 4_000_000
# Program code above this size is generated or bundled.
_LARGEST_CODE_FILE = 2_000_000


class Facts(NamedTuple):
    names: Names
    has_objects: bool
    has_flux_sources: bool
    is_flawed: bool
    embeds_pools: bool
    may_suppress: bool
    has_partial_objects: bool
    whole_objects: list[str]
    """The kind and name of each pool and class that is not partial."""
    releases: list[str]
    catalogued: list[str]
    """For a catalogue of add-ons: how the paths of its charts end."""
    claims: list[tuple[str, str]]
    """The repository's URL and the path, for each source in Git that it names."""
    configures_argo_cd: bool
    mentions_argo_cds_settings: bool

    @staticmethod
    def of(source: SourceText, text: str) -> "Facts":
        manifests = Bundle.of_file(source).manifests
        partial = [manifest for manifest in manifests if stray_patches.is_partial(manifest.obj)]
        return Facts(
            names_in(manifests),
            bool(manifests),
            any(manifest.group == "source.toolkit.fluxcd.io" for manifest in manifests),
            damage.is_flawed(source),
            pools.are_mentioned_in(text) and any(pools.inside_documents(source, lambda _path, _kind: False)),
            "karplint:" in text,
            bool(partial),
            sorted(str(found) for found in set(manifests).difference(partial) if found.kind in definitions.KINDS),
            releases_in(manifests),
            [] if manifests else [ending for ending, _ in catalogue.add_ons_in(source)],
            [claim for manifest in manifests for claim in repositories.claims_of(manifest)],
            any(map(settings.is_about_argo_cd, manifests)),
            settings.are_mentioned_in(text),
        )


def facts_of(files: list[str], workspace: Workspace) -> dict[str, Facts]:
    """The cache has them by folder too, as a few large entries are read faster than many small ones."""
    cache, digests = workspace.session.cache, {path: workspace.snapshot.digest(path) for path in files}
    folders = [list(paths) for _, paths in groupby(files, key=lambda path: path.rpartition(os.sep)[0])]
    by_key = {digest_of([digests[path] for path in paths]): paths for paths in folders}
    found: dict[str, Facts] = {}
    for key, listed in cache.get_all(by_key).items():
        found.update(zip(by_key[key], map(Facts._make, listed), strict=True))
    rest = _of_each({path: digest for path, digest in digests.items() if path not in found}, workspace)
    for key, paths in by_key.items():
        if paths[0] in rest and not any(rest[path].is_flawed for path in paths):
            cache.put(key, [rest[path] for path in paths])
    return {path: found.get(path) or rest[path] for path in files}


def _of_each(digests: dict[str, str], workspace: Workspace) -> dict[str, Facts]:
    cache = workspace.session.cache
    known = {digest: Facts._make(facts) for digest, facts in cache.get_all(digests.values()).items()}
    unknown = {digest: workspace.source(path) for path, digest in digests.items() if digest not in known}
    known |= _from_workers(unknown, workspace) if len(unknown) >= _FEWEST_FILES_TO_SHARE else {}
    for count, (digest, source) in enumerate(unknown.items()):
        if digest not in known:
            workspace.session.progress(f"reading {count}/{len(unknown)} files")
            known[digest] = Facts.of(source, source.text)
        # An encrypted file, or a pointer, may be readable next time under the same digest.
        if not source.error:
            cache.put(digest, known[digest])
    return {path: known[digest] for path, digest in digests.items()}


def _from_workers(sources: dict[str, SourceText], workspace: Workspace) -> dict[str, Facts]:
    """Whatever they leave, such as a file with a fault, is read in the usual way."""
    texts = []
    for digest, source in sources.items():
        with suppress(ReadError):
            texts += [(digest, text)] if len(text := source.read()) < _LARGEST_TO_SHARE and not source.is_utf_16 else []

    def read(index: int) -> bytes | None:
        source = SourceText("", given=texts[index][1])
        facts = Facts.of(source, texts[index][1])
        return None if facts.is_flawed else marshal.dumps((tuple(facts), [found.data for found in source.documents]))

    found = {}
    for index, result in enumerate(parallel.map_range(read, len(texts), _BATCH)):
        workspace.session.progress(f"reading {index}/{len(texts)} files")
        if result:
            (facts, data), digest = marshal.loads(result), texts[index][0]
            found[digest], workspace.session.parsed[digest] = Facts._make(facts), list(map(Document, data))
    return found


def defining_pools(files: Iterable[str], workspace: Workspace) -> list[str]:
    """The templates and programs, among these, that define a pool or a class."""
    cache, snapshot = workspace.session.cache, workspace.snapshot
    keys = {path: f"code {snapshot.digest(path, _LARGEST_CODE_FILE)}" for path in files}
    known = cache.get_all(keys.values())
    for path, key in keys.items():
        if key not in known:
            with suppress(ReadError):
                text = decode(snapshot.read(path, _LARGEST_CODE_FILE), "replace")[0]
                known[key] = pools.are_mentioned_in(text) and "\0" not in text and any(definitions.in_text(text))
                cache.put(key, known[key])
    return [path for path, key in keys.items() if known.get(key)]
