"""Chooses the clusters to check: those that the named files go to, or those that a commit touches."""

from dataclasses import replace

from karplint.config.request import Request
from karplint.index.entry import version_of
from karplint.inventory.change import Change
from karplint.loading import snapshots
from karplint.loading.survey import Survey
from karplint.snapshot.paths import git_root


def to_named_files(surveyed: Survey) -> Survey:
    """No other cluster can have a finding in these files."""
    coverage = surveyed.current.coverage

    def reads_one(change: Change) -> bool:
        for entry in {step for own in change.after.view.entries for step in own.lineage()}:
            files = [entry.home, *entry.read, *entry.summary.other_inputs]
            is_in_a_folder = coverage.given_folders and any(map(coverage.is_given, files))
            if is_in_a_folder or not coverage.given.isdisjoint(files) or not entry.version:
                return True
        return False

    return replace(surveyed, changes=list(filter(reads_one, surveyed.changes)))


def to_the_commit(surveyed: Survey, request: Request) -> Survey:
    """All clusters stay if nothing is staged, or if the commit may change how they are judged."""
    workspace = surveyed.workspace
    staged = snapshots.staged_files(git_root(workspace.root) or "", workspace.session)
    touched = list(filter(_is_touched, surveyed.changes))
    has_new_rules = any(map(surveyed.config.is_karplints_own, staged)) or request.rule_folders or request.baseline
    if not staged or has_new_rules or len(touched) == len(surveyed.changes):
        return surveyed
    return replace(surveyed, changes=touched, staged_files=staged)


def _is_touched(change: Change) -> bool:
    assert change.before
    before, after = change.before.view, change.after.view
    version = version_of(after.entries)
    is_the_same = (
        version
        and version == version_of(before.entries)
        and (before.extent, before.agreed_release) == (after.extent, after.agreed_release)
    )
    return not is_the_same or before.neighbours.classes != after.neighbours.classes
