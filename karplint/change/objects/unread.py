"""Says which fates are not known, because a source that the change reaches was not read."""

from collections.abc import Iterator
from dataclasses import replace

from karplint.change.objects.fate import Fate, ObjectAction, UnreadSource
from karplint.change.objects.pairs import Pair
from karplint.kube import mapping
from karplint.model import Bundle, Cause, Manifest
from karplint.sources.deployers.argocd import Application

_NO_PART_IN_A_RENDER = ("syncPolicy", "ignoreDifferences", "project", "info", "revisionHistoryLimit", "interval")


def in_doubt(fates: list[Fate], pair: Pair) -> Iterator[Fate]:
    """What seems new may have been in a part of the base that was not read."""
    was_unread = pair.old is not None and pair.old.bundle.lacks_objects
    for fate in fates:
        if was_unread and fate.action is ObjectAction.CREATED:
            fate = replace(fate, action=ObjectAction.UNKNOWN, why="it may be in a part of the base that was not read")
        yield fate


def out_of_sight(old: Manifest, pair: Pair) -> Fate:
    """For an object of the base that was not found now, and may be in something that was not read."""
    difference, gaps = pair.states.difference, pair.new.bundle.gaps_in_its_objects if pair.new else []
    if difference and pair.old:
        own = {file.path for file in difference.files_into(pair.old)}
        gaps = [*(gap for gap in difference.after.index.gaps if gap.position.source.path in own), *gaps]
    cause = f" ({gaps[0].position}: {gaps[0].message})" if gaps else ""
    return Fate(ObjectAction.UNKNOWN, old, why=f"it may be in a source that was not read{cause}")


def sources_in(pair: Pair, removal: Fate | None) -> Iterator[UnreadSource]:
    earlier, later = pair.old or pair.new, pair.new or pair.old
    assert earlier and later
    if (why := _what_is_not_read(earlier.bundle, later.bundle)) and (removal or _is_rendered_anew(pair)):
        yield UnreadSource(later.bundle, why, removal)


def _what_is_not_read(earlier: Bundle, later: Bundle) -> str:
    if later.gaps_in_its_objects and not has_lost_its_path(earlier, later):
        return later.gaps_in_its_objects[0].message
    if any(manifest.origin.is_sketch for manifest in later.manifests):
        return "karplint knows only the main objects of Karpenter's chart"
    changed = sorted(_revisions(earlier) ^ _revisions(later))
    return f"{changed[0][0]} changes, and karplint reads only the work tree" if changed else ""


def has_lost_its_path(earlier: Bundle, later: Bundle) -> bool:
    """A path that is not here may be in another repository, unless the base read the same repository."""
    old, new = Application.of(earlier), Application.of(later)
    is_missing = later.has_a_doubt(Cause.MISSING_PATH) and not earlier.has_a_doubt(Cause.MISSING_PATH)
    return is_missing and old is not None and new is not None and old.repositories == new.repositories


def _revisions(bundle: Bundle) -> set[tuple[str, str]]:
    return {(doubt.what, doubt.digest) for doubt in bundle.doubts if doubt.cause is Cause.OTHER_REVISION}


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
