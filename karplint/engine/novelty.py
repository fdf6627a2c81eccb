"""For --only-new: tells the gaps that a change brings from those that its base has too."""

from collections.abc import Hashable

from karplint.loading.survey import Survey
from karplint.model import Cause, Doubt


def old_gaps(gaps: list[Doubt], surveyed: Survey) -> set[Hashable]:
    """The keys of those that the base has too. Input that was not read is new whenever the change reaches it."""
    difference = surveyed.difference
    if not difference or not surveyed.base:
        return set()
    earlier = {(difference.before.name_of(gap.position.source.path), gap.rule_id) for gap in surveyed.base.gaps()}
    reached = {gap.key for gap in surveyed.current.index.gaps if difference.files_into_gap(gap)}
    for cluster in surveyed.clusters:
        reached.update(
            gap.key for entry in cluster.entries if difference.files_into(entry) for gap in entry.bundle.gaps
        )

    def is_old(gap: Doubt) -> bool:
        path = gap.position.source.path
        if gap.cause in (Cause.UNUSED_SUPPRESSION, Cause.BROKEN_RULE):
            return gap.cause is Cause.UNUSED_SUPPRESSION and not difference.among([path])
        return gap.key not in reached and (difference.after.name_of(path), gap.rule_id) in earlier

    return {gap.key for gap in gaps if is_old(gap)}
