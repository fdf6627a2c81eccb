"""Writes the baseline. An earlier entry goes only if this run looked for its finding, and did not find it."""

import os
from dataclasses import replace

from karplint.edit.files import write_file
from karplint.engine import baseline
from karplint.engine.baseline import Accepted
from karplint.engine.pipeline import Outcome, judge
from karplint.engine.selection import has_run_in_full, select
from karplint.loading.config.request import Request
from karplint.loading.survey import Survey, survey
from karplint.model import SourceText
from karplint.report.findings import Severity
from karplint.report.words import counted
from karplint.sources.session import Session
from karplint.system import KarplintError

_FAILURES = ("input/syntax", "input/unreadable", "input/render-failed", "input/broken-rule")


def write_baseline(path: str | None, given: Request, session: Session) -> list[str]:
    """Without a `path`, the usual one is written. Returns what to tell the user."""
    request = replace(given, baseline=path or "")
    surveyed, request = survey(request, session), replace(request, baseline="")
    usual = baseline.usual_path(surveyed.config)
    if not path and not surveyed.workspace.for_own_file(usual).snapshot.contains(usual):
        raise KarplintError("the baseline leads out of the repository, so it was not written")
    path = path or os.path.relpath(usual)
    outcome = judge(surveyed, request)
    found = _entries(outcome)
    is_narrowed = bool(request.cluster or request.select or request.ignore)
    earlier = _earlier_entries(path, is_narrowed or not _is_the_whole_repository(request, surveyed)) - found
    kept = earlier - _settled(earlier, outcome, request, session) if earlier else set()
    write_file(path, baseline.text_of(found | kept))
    unread = [one.finding for one in outcome.found if not one.occurrences]
    counts = {"kept {} that this run did not check": len(kept), "dropped {} that no longer apply": len(earlier - kept)}
    rest = "".join(f"; {words.format(count)}" for words, count in counts.items() if count)
    return [
        f"wrote {counted(len(outcome.found) - len(unread), 'finding')} to {path}{rest}",
        *(
            f"not accepted, as it was not read: {finding.file}:{finding.line}: {finding.message}"
            for finding in unread
            if finding.severity is not Severity.INFO
        ),
    ]


def _entries(outcome: Outcome) -> set[Accepted]:
    return {Accepted.of(found.finding, occurrence) for found in outcome.found for occurrence in found.occurrences}


def _is_the_whole_repository(request: Request, surveyed: Survey) -> bool:
    return not request.isolated and surveyed.current.coverage.is_given(surveyed.config.folder)


def _earlier_entries(path: str, checks_a_part: bool) -> set[Accepted]:
    if not os.path.isfile(path) or not (source := SourceText.of_named_file(path)).text.strip():
        return set()
    try:
        version, entries = baseline.parse(source)
    except KarplintError as error:
        is_damaged = source.error and '"findings"' in source.text and '"version"' in source.text
        if is_damaged and not checks_a_part:
            return set()  # Writing it again is how a merge conflict in it is settled.
        raise KarplintError(f"{path} is not a baseline that can be read, so it was not overwritten: {error}") from None
    if version == 1 and checks_a_part:
        raise KarplintError(f"{path} has version 1, which names no clusters; first write it from a run on everything")
    return {Accepted(*(entry.get(key, "") for key in Accepted._fields)) for entry in entries}


def _settled(entries: set[Accepted], outcome: Outcome, request: Request, session: Session) -> set[Accepted]:
    """The entries that the run could have found, and did not."""
    assert outcome.survey
    if not _is_the_whole_repository(request, outcome.survey):
        # A part that is checked by itself lacks the findings that rest on the rest of its cluster.
        request = replace(request, whole_repository=True, isolated=False)
        outcome = judge(survey(request, session), request)
    if any(found.gap and found.gap.rule_id in _FAILURES and not found.gap.is_aside for found in outcome.found):
        return set()
    return _checked_among(entries - _entries(outcome), outcome, request)


def _checked_among(entries: set[Accepted], outcome: Outcome, request: Request) -> set[Accepted]:
    surveyed = outcome.survey
    assert surveyed
    workspace, config = surveyed.workspace, surveyed.config
    selection = select(request, config, workspace)
    gaps = [gap for gap in surveyed.gaps() if gap.is_failure_to_read]
    unread = {path for gap in gaps for path in (gap.position.source.path, *gap.inputs)}
    sources = [step for cluster in surveyed.clusters for entry in cluster.entries for step in entry.lineage()]
    own_files = {path for source in sources for path in (source.home, *source.read)}
    own_names = {name for cluster in surveyed.clusters for name in cluster.all_names}
    others = [source for change in surveyed.left_out for source in change.after.entries]
    shared = {path for source in others for path in (source.home, *source.read)}

    def was_checked(entry: Accepted) -> bool:
        path = os.path.normpath(os.path.join(workspace.root, entry.file))
        is_in_the_cluster = entry.cluster in own_names or (path in own_files and path not in shared)
        return (
            has_run_in_full(entry.rule, request, selection)
            and surveyed.current.coverage.is_given(path)
            and not (path in unread or config.excludes_path(path) or config.ignores(entry.rule, path))
            and (is_in_the_cluster or not request.cluster)
        )

    return set(filter(was_checked, entries))
