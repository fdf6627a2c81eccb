"""Says which fates are not known, because a source that the change reaches was not read."""

from collections.abc import Iterator
from dataclasses import replace

from karplint.change.objects.fate import Fate, ObjectAction, UnreadSource
from karplint.change.objects.pairs import Pair
from karplint.kube import mapping
from karplint.model import Cause

_NO_PART_IN_A_RENDER = ("syncPolicy", "ignoreDifferences", "project", "info", "revisionHistoryLimit", "interval")


def in_doubt(fates: list[Fate], pair: Pair) -> Iterator[Fate]:
    """What seems new may have been in a part of the base that was not read."""
    was_unread = pair.old is not None and pair.old.bundle.lacks_objects
    for fate in fates:
        if was_unread and fate.action is ObjectAction.CREATED:
            fate = replace(fate, action=ObjectAction.UNKNOWN, why="it may be in a part of the base that was not read")
        yield fate


def sources_in(pair: Pair, removal: Fate | None) -> Iterator[UnreadSource]:
    entry = pair.new or pair.old
    assert entry
    bundle = entry.bundle
    if not removal and not _is_rendered_anew(pair):
        return
    earlier = pair.old.bundle if pair.old else bundle
    revisions = [
        {(one.what, one.digest) for one in each.doubts if one.cause is Cause.OTHER_REVISION}
        for each in (earlier, bundle)
    ]
    is_lost = bundle.has_a_doubt(Cause.MISSING_PATH) and bool(earlier.manifests)
    gaps = [] if is_lost else bundle.gaps_in_its_objects
    if gaps:
        yield UnreadSource(bundle, gaps[0].message, removal)
    elif any(manifest.origin.is_sketch for manifest in bundle.manifests):
        yield UnreadSource(bundle, "karplint knows only the main objects of Karpenter's chart", removal)
    elif changed := sorted(revisions[0] ^ revisions[1]):
        yield UnreadSource(bundle, f"{changed[0][0]} changes, and karplint reads only the work tree", removal)


def _is_rendered_anew(pair: Pair) -> bool:
    difference = pair.states.difference
    if not pair.old or not pair.new or not difference or not pair.new.bundle.declared_by:
        return not (difference and pair.old and pair.new) or bool(difference.files_into(pair.new))
    specs = [
        {key: value for key, value in mapping(one.obj, "spec").items() if key not in _NO_PART_IN_A_RENDER}
        for one in (pair.old.bundle.declared_by, pair.new.bundle.declared_by)
        if one
    ]
    own_files = difference.among(pair.new.read) - difference.among(pair.new.bundle.declared_by.origin.inputs())
    charts = [
        [(one.address, one.version, one.values) for one in each.bundle.unfetched_charts]
        for each in (pair.old, pair.new)
    ]
    return specs[0] != specs[-1] or bool(own_files) or charts[0] != charts[1]
