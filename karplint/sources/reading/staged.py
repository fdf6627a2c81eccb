"""What the commit that is being made takes away."""

import os
from collections import Counter
from typing import NamedTuple

from karplint.kube.objects import Object, string
from karplint.loading import scope
from karplint.snapshot import git
from karplint.snapshot.listing import git_root, has_manifest_name
from karplint.sources.manifest import objects_in
from karplint.sources.session import Session
from karplint.sources.source_text import SourceText

_TEMPLATE_ENDINGS = (".tf", ".tofu", ".tfvars", ".tftpl", ".tpl", ".gotmpl")
_DELIVERING_KINDS = ("Application", "ApplicationSet", "HelmRelease", "Kustomization")
_HOLDING_KINDS = ("NodePool", "CustomResourceDefinition")

_ByName = dict[tuple[str, str], Object]


class _Edit(NamedTuple):
    before: _ByName
    after: _ByName
    removes_lines: bool


def paths(repository: str, session: Session) -> set[str]:
    """Each file that the commit adds, edits or deletes."""
    return {os.path.normpath(os.path.join(repository, path)) for _, path in _changes(repository, session)}


def objects_in_head(repository: str, session: Session) -> frozenset[tuple[str, str]]:
    """The kind and name of each object that HEAD has in a file that the commit edits or deletes."""
    return frozenset(name for edit in _edits(repository, session) for name in edit.before)


def head_if_a_pool_may_go(paths: tuple[str, ...], session: Session) -> str | None:
    """Reading HEAD too doubles the work, so it is done only for a commit that could delete a pool."""
    repository = git_root(scope.root_of(list(map(os.path.abspath, paths))))
    if repository is None or not any(map(_may_delete_a_pool, _edits(repository, session))):
        return None
    # A merge brings in deletions that were checked on their own branch.
    is_a_merge = git.run(repository, "rev-parse", "--verify", "--quiet", "MERGE_HEAD").returncode == 0
    return None if is_a_merge else "HEAD^0"


def _may_delete_a_pool(edit: _Edit) -> bool:
    if not edit.before:
        # It is a kustomization, a template or a file of values.
        return edit.removes_lines
    return any(
        (kind in _HOLDING_KINDS and (kind, name) not in edit.after)
        or (kind in _DELIVERING_KINDS and edit.after.get((kind, name)) != obj)
        for (kind, name), obj in edit.before.items()
    )


def _changes(repository: str, session: Session) -> list[tuple[str, str]]:
    """For each file: ":mode mode hash hash status", and its path."""
    command = ("diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "-z")
    fields = session.once(("staged", repository), lambda: git.listed(repository, *command))
    return list(zip(fields[::2], fields[1::2], strict=True))


def _edits(repository: str, session: Session) -> list[_Edit]:
    return session.once(("staged edits", repository), lambda: _read_edits(repository, session))


def _read_edits(repository: str, session: Session) -> list[_Edit]:
    hashes = [
        about.split()[2:4]
        for about, path in _changes(repository, session)
        if about.endswith(("D", "M")) and (has_manifest_name(path) or path.endswith(_TEMPLATE_ENDINGS))
    ]
    blobs = git.blobs(repository, [name for pair in hashes for name in pair])
    texts = [(blobs.get(old, b""), blobs.get(new, b"")) for old, new in hashes]
    return [_Edit(_objects(old), _objects(new), _removes_lines(old, new)) for old, new in texts]


def _objects(content: bytes) -> _ByName:
    found = objects_in(SourceText("staged", given=content))
    return {(obj["kind"], string(obj, "metadata", "name")): obj for obj, _ in found}


def _removes_lines(old: bytes, new: bytes) -> bool:
    return bool(Counter(old.splitlines()) - Counter(new.splitlines()))
