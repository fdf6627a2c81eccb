"""The open files of one repository and configuration, and what `check` finds in the clusters that they go to."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from karplint.cli.editor.watched import WatchedTree
from karplint.engine.pipeline import Outcome, judge
from karplint.files.work_tree import WorkTree
from karplint.karpenter import Release
from karplint.loading import narrowing, resurvey
from karplint.loading.config import config as configuration
from karplint.loading.config.request import Request
from karplint.loading.coverage import Coverage, repository_around
from karplint.loading.survey import Survey, survey
from karplint.sources.session import Session
from karplint.system import ChangedMeanwhile, cache

# A session remembers a little of each edit. Beginning anew keeps the memory level.
_MOST_EDITS_IN_A_SESSION = 200


class Home(NamedTuple):
    """Files with the same home are checked together."""

    folder: str
    config: str | None

    @staticmethod
    def of(path: str) -> "Home":
        folder = os.path.dirname(path)
        top = repository_around(folder) or folder
        return Home(top, configuration.find(folder, top, WorkTree(top)))


class Project:
    def __init__(self, home: Home, progress: Callable[[str], None]) -> None:
        self.home, self._progress = home, progress
        self.outcome: Outcome | None = None
        """The result of the last check, if that check came to its end."""
        self._tree, self._session, self._head_session = WatchedTree(), Session(), Session()
        self._texts: dict[str, str] = {}
        self._survey: Survey | None = None
        self._against_head: Survey | None = None
        self._edits = 0
        self._clusters: dict[str, set[str]] = {}
        """The clusters of each open file. A cluster is still checked when an edit takes the file out of it."""
        self._releases: dict[str, Release] = {}

    def check(self, texts: Mapping[str, str]) -> Outcome:
        """`texts` has the open files. Raises KarplintError, or whatever `progress` raises."""
        if self.outcome is None or texts != self._texts:
            self.outcome = self._against_head = None
            try:
                self.outcome = self._check(dict(texts))
            except ChangedMeanwhile:
                self._read_the_disk_again()
                self.outcome = self._check(dict(texts))
        return self.outcome

    def against_head(self) -> Survey:
        """The state of the last check, with HEAD as its base. Raises KarplintError."""
        if self._against_head is None:
            self._head_session.cleanup.close()
            self._head_session = Session(self._progress, cache.usual_folder(), self._tree)
            request = replace(self._request(), base="HEAD")
            self._against_head = survey(request, self._head_session.with_edits(self._texts))
        return self._against_head

    def oldest_release_for(self, path: str) -> Release | None:
        """By what the file's clusters last showed, as text that is being typed may belong to no cluster."""
        return min(filter(None, map(self._releases.get, self._clusters.get(path, ()))), default=None)

    def notice_the_disk(self) -> bool:
        """Whether it has changed."""
        if has_changed := self._tree.has_changed():
            self._read_the_disk_again()
        return has_changed

    def interrupt(self) -> None:
        """May be called from another thread."""
        self._session.programs.stop_all()
        self._head_session.programs.stop_all()

    def close(self) -> None:
        self._session.cleanup.close()
        self._head_session.cleanup.close()

    def _read_the_disk_again(self) -> None:
        self._tree = WatchedTree()
        self._survey = self._against_head = self.outcome = None

    def _request(self) -> Request:
        return Request(tuple(self._texts), config=self.home.config, needs_edits=True)

    def _check(self, texts: dict[str, str]) -> Outcome:
        # An interrupted update leaves no survey behind.
        earlier, before, self._survey, self._texts = self._survey, self._texts, None, texts
        surveyed = self._survey = (earlier and self._updated(earlier, before)) or self._new_survey()
        names = set().union(*self._clusters.values())
        changes = [change for change in surveyed.changes if change.after.name in names]
        self._releases |= {one.after.name: shown.release for one in changes if (shown := one.after.shown_evidence)}
        return judge(replace(surveyed, changes=changes, staged_files=set(map(self._tree.real, texts))), self._request())

    def _updated(self, earlier: Survey, before: dict[str, str]) -> Survey | None:
        edited = [path for path, text in self._texts.items() if text != before.get(path)]
        self._edits += 1
        if before.keys() != self._texts.keys() or len(edited) > 1 or self._edits > _MOST_EDITS_IN_A_SESSION:
            return None
        return resurvey.after_edit(earlier, edited[0], self._texts[edited[0]]) if edited else earlier

    def _new_survey(self) -> Survey:
        self.close()
        self._session, self._edits = Session(self._progress, cache.usual_folder(), self._tree), 0
        surveyed = survey(self._request(), self._session.with_edits(self._texts))
        self._clusters = {path: self._clusters.get(path, set()) | _clusters_of(path, surveyed) for path in self._texts}
        # An edit may cause a finding in any file of its clusters, so none is only context.
        coverage = replace(surveyed.current.coverage, has_context=False)
        return replace(surveyed, current=replace(surveyed.current, coverage=coverage))


def _clusters_of(path: str, surveyed: Survey) -> set[str]:
    only_this_file = Coverage(surveyed.workspace.root, given={path})
    return {change.after.name for change in narrowing.reading(surveyed, only_this_file)}
