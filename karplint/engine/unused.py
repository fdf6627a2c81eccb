"""Finds the suppressions that silenced nothing."""

from collections.abc import Iterator

from karplint.engine.selection import Selection, has_run_in_full
from karplint.engine.suppress import Suppression, Suppressions
from karplint.loading.config import selectors
from karplint.loading.config.request import Request
from karplint.loading.survey import Survey
from karplint.model import Cause, Doubt
from karplint.sources.terraform.search import is_configuration


def unused_suppressions(
    suppressions: Suppressions, surveyed: Survey, gaps: list[Doubt], request: Request, selection: Selection
) -> Iterator[Doubt]:
    """Call it once all rules have run."""
    # With part of the input unchecked, a suppression may be for that part.
    if request.cluster:
        return
    _notice_all(suppressions, surveyed)
    unrendered = {path for gap in gaps if gap.is_a_failed_render for path in gap.inputs}
    for suppression in (one for one in suppressions.seen() if not one.used):
        path = suppression.position.source.path
        is_earlier = surveyed.base and surveyed.base.workspace.sources.get(path) is suppression.position.source
        was_checked = path not in unrendered and surveyed.was_asked_for(path) and not is_earlier
        if was_checked and surveyed.sees_every_use_of(path) and (gap := _gap_for(suppression, request, selection)):
            yield gap


def _notice_all(suppressions: Suppressions, surveyed: Survey) -> None:
    """So far, only those near a finding have been read."""
    for source in surveyed.current.index.with_suppressions:
        if surveyed.was_asked_for(source.path) and not source.error:
            suppressions.in_file(source)
    for path in filter(is_configuration, surveyed.workspace.code_files):
        if surveyed.was_asked_for(path):
            suppressions.in_file(surveyed.workspace.source(path))
    for cluster in surveyed.clusters:
        for manifest in cluster.manifests:
            suppressions.on_object(manifest)


def _gap_for(suppression: Suppression, request: Request, selection: Selection) -> Doubt | None:
    selector, position = suppression.selector, suppression.position
    if not selector:
        return Doubt(Cause.UNUSED_SUPPRESSION, position, "this suppression names no rule", "write ignore[rule-id]")
    if fault := selectors.fault_in(selector, selection.known):
        return Doubt(Cause.UNUSED_SUPPRESSION, position, f"this suppression does nothing: {fault}")
    named = [rule_id for rule_id in selection.known if selectors.matches(rule_id, [selector])]
    if all(has_run_in_full(rule_id, request, selection) for rule_id in named):
        return Doubt(Cause.UNUSED_SUPPRESSION, position, f"this suppression is unused: {selector} does not fire here")
    return None
