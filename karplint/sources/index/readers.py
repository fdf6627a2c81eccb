"""Tells whether a file that cannot be read matters, from what would read it.

Its own text can show that it does, and never that it does not: what is missing from the text is not known.
"""

import os
import re
from collections.abc import Collection
from functools import cached_property

from karplint.model import SourceKind, SourceText
from karplint.sources import subject
from karplint.sources.context import REFERENCED_KINDS
from karplint.sources.index.entry import Entry
from karplint.sources.index.layout import Layout
from karplint.sources.render.tools import CHART_FILE, KUSTOMIZATION_FILES
from karplint.sources.unread.damage import looks_like_a_template
from karplint.sources.workspace import Workspace

_MANIFEST = re.compile(r"""(^|[{,])\s{0,20}["']?(apiVersion|kind)["']? ?:""", re.M)


def gives_our_objects(entry: Entry) -> bool:
    """Whether a source gives Karpenter's objects, or deployers that may lead to them."""
    return bool(entry.summary.names.keys() - REFERENCED_KINDS or entry.summary.releases)


class Readers:
    def __init__(self, entries: list[Entry], paths: Collection[str], layout: Layout, workspace: Workspace) -> None:
        self._entries, self._layout, self._workspace = entries, layout, workspace
        self._by_file: dict[str, list[Entry]] = {path: [] for path in paths}
        for entry in entries if paths else ():
            for path in self._by_file.keys() & {*entry.read, *entry.summary.consumed}:
                self._by_file[path].append(entry)

    def need(self, source: SourceText) -> bool:
        """For a file that does not parse."""
        if source.is_encrypted:
            return False
        readers = [entry for entry in self._by_file[source.path] if self._uses(entry, source.path)]
        is_a_template = source.error is not None and looks_like_a_template(source, source.error.offset)
        is_a_manifest = source.path not in self._layout.not_manifests
        if is_a_manifest and any(_is_deployed(entry) and source.path in entry.summary.consumed for entry in readers):
            return True  # Nothing else shows what it holds, and its deployer fails on it.
        if is_a_template or self._workspace.role_of(source.path).reaches_no_cluster:
            return False
        if readers:
            return any(self._matters(entry) for entry in readers) or (is_a_manifest and self._may_be_applied(source))
        return is_a_manifest and self._may_be_applied(source)

    def _uses(self, entry: Entry, path: str) -> bool:
        """helm gets all of a chart's folder, but uses a part."""
        return path in entry.summary.consumed or path not in entry.bundle.spare_files

    def _matters(self, reader: Entry) -> bool:
        """What a source failed to give is known only from its other files."""
        if gives_our_objects(reader):
            return True
        files = {*reader.read, *(self._workspace.files_in(reader.home) if not reader.is_a_file else ())}
        sources = map(self._workspace.source, filter(self._workspace.is_file, sorted(files)))
        return any(subject.concern_of(source.searchable_text) for source in sources)

    def _may_be_applied(self, source: SourceText) -> bool:
        """By hand: with the manifests of its folder, or as one that may go to the same cluster as they do."""
        folder, name = os.path.split(source.path)
        if name.startswith(".") or name == CHART_FILE:
            return False
        if folder in self._folders_of_ours or subject.names_pools(source.repository_name):
            return True
        if subject.is_illegible(source.text):
            return True
        is_a_manifest = name in KUSTOMIZATION_FILES or _MANIFEST.search(source.searchable_text) is not None
        return bool(self._folders_of_ours or self._has_pools) and (
            is_a_manifest or folder in self._folders_of_manifests
        )

    @cached_property
    def _has_pools(self) -> bool:
        return any("NodePool" in entry.summary.names for entry in self._entries)

    @cached_property
    def _folders_of_manifests(self) -> set[str]:
        return {os.path.dirname(entry.home) for entry in self._entries if entry.is_a_file and not entry.parent}

    @cached_property
    def _folders_of_ours(self) -> set[str]:
        return {os.path.dirname(one.home) for one in self._entries if one.is_a_file and gives_our_objects(one)}


def _is_deployed(entry: Entry) -> bool:
    return SourceKind(entry.summary.kind).delivers
