"""Brings a survey up to date after an edit of one file, without looking at the other files again.

That is right only while the edit changes nothing that decides what is delivered, and to which cluster.
"""

from dataclasses import replace

from karplint.change.change import Change
from karplint.files.work_tree import Edited
from karplint.loading.survey import Survey
from karplint.model import Bundle, Manifest, SourceText
from karplint.sources import eksctl
from karplint.sources.context import REFERENCED_KINDS
from karplint.sources.index.entry import DEPLOYER_KINDS, Entry, Summary
from karplint.sources.index.facts import Facts
from karplint.system.cache import digest_of

_STEERING_KINDS = {*DEPLOYER_KINDS, *REFERENCED_KINDS, eksctl.KIND}


def after_edit(surveyed: Survey, path: str, text: str) -> Survey | None:
    """For a survey without a base. None if a new one is needed. Either way, the old one is used up."""
    workspace, index = surveyed.workspace, surveyed.current.index
    snapshot, session = workspace.snapshot, workspace.session
    if not isinstance(snapshot, Edited) or not _is_only_delivered(path, surveyed):
        return None
    old, old_digest = workspace.source(path), snapshot.digest(path)
    if not (old_facts := _facts_if_plain(old)):
        return None
    readers = {entry: _outward_effect(entry) for entry in index.entries if path in entry.read}

    snapshot.put(path, text)
    del workspace.sources[path]
    session.parsed.pop(old_digest, None)
    session.forget()
    new = workspace.source(path)
    if _facts_if_plain(new) != old_facts:
        return None
    for entry in readers:
        entry.loaded, entry.version = None, digest_of(entry.version, snapshot.digest(path))
    session.in_parallel(lambda entry: entry.bundle, list(readers))
    if any(_outward_effect(entry) != effect for entry, effect in readers.items()):
        return None
    index.with_suppressions = [new if source is old else source for source in index.with_suppressions]
    state = surveyed.current.with_new_clusters()
    return replace(surveyed, current=state, changes=list(map(Change, state.clusters)))


def _is_only_delivered(path: str, surveyed: Survey) -> bool:
    index = surveyed.current.index
    return (
        path in index.files
        and surveyed.workspace.snapshot.names_of(path) == [path]
        and not surveyed.config.is_karplints_own(path)
        and not any(path in entry.read for entry in index.accounts)
        and not any(gap.position.source.path == path for gap in index.gaps)
    )


def _facts_if_plain(source: SourceText) -> Facts | None:
    """Plain is a file of whole objects, none of which another source looks at."""
    facts = Facts.of(source, source.text)
    is_special = facts.is_flawed or facts.embeds_pools or facts.has_partial_objects or not facts.has_objects
    return None if is_special or any(map(_steers, Bundle.of_file(source).manifests)) else facts


def _outward_effect(entry: Entry) -> tuple[Summary, list[object]]:
    """What the rest of the survey has taken from an entry."""
    return Summary.of(entry.bundle, entry.read), [found.obj for found in entry.bundle.manifests if _steers(found)]


def _steers(manifest: Manifest) -> bool:
    configures_kustomize = manifest.version == "builtin" or manifest.group == "kustomize.config.k8s.io"
    return configures_kustomize or manifest.kind in _STEERING_KINDS
