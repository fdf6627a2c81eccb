"""Chooses the clusters to check: those that the named files go to, or those that a commit touches."""

from collections.abc import Iterable
from dataclasses import replace

from karplint.change.change import Change
from karplint.clusters import Cluster
from karplint.loading import snapshots
from karplint.loading.config.request import Request
from karplint.loading.coverage import Coverage
from karplint.loading.survey import Survey
from karplint.sources.deployers import ARGOCD
from karplint.sources.index.entry import CLASS_KINDS, Entry, version_of
from karplint.system import git_root


def to_named_files(surveyed: Survey) -> Survey:
    """No other cluster can have a finding in these files."""
    return replace(surveyed, changes=reading(surveyed, surveyed.current.coverage))


def reading(surveyed: Survey, coverage: Coverage) -> list[Change]:
    """The changes of the clusters that read any file which was given."""

    def reads_one(entries: Iterable[Entry]) -> bool:
        for entry in {step for own in entries for step in own.lineage()}:
            files = [entry.home, *entry.read, *entry.summary.other_inputs]
            is_in_a_folder = coverage.given_folders and any(map(coverage.is_given, files))
            if is_in_a_folder or not coverage.given.isdisjoint(files) or not entry.version:
                return True
        return False

    # Which cluster an account is for shows only in the cluster's objects.
    is_in_an_account = reads_one(surveyed.current.index.accounts)
    instances = next((one.view.surroundings.argo_cd for one in surveyed.clusters), None)
    sources = instances.sources if instances else []
    # An AppProject is cited by the findings in every cluster that its Applications deliver to.
    may_be_a_project = any(coverage.is_given(path) for entry in sources for path in entry.read)
    return [
        change
        for change in surveyed.changes
        if (is_in_an_account and _may_have_an_account(change.after))
        or (may_be_a_project and ARGOCD in change.after.deployers)
        or reads_one(change.after.view.entries)
    ]


def _may_have_an_account(cluster: Cluster) -> bool:
    return cluster.has_install or bool(cluster.identities("NodePool", *CLASS_KINDS))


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
        and before.argo_cd_version == after.argo_cd_version
    )
    if (
        _may_have_an_account(change.after)
        and before.surroundings.accounts.version != after.surroundings.accounts.version
    ):
        return True
    return not is_the_same or before.neighbours.classes != after.neighbours.classes
