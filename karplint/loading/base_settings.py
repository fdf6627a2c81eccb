"""Reads a change again under the configuration, baseline and rules of its base, as the change may edit those too."""

import os
from dataclasses import replace
from typing import NamedTuple

from karplint.clusters import ClusterSettings
from karplint.files import git
from karplint.files.listing import files_below
from karplint.kube import Object
from karplint.loading.config import config as configuration
from karplint.loading.config.config import DEFAULT_BASELINE, Config
from karplint.loading.config.request import Request
from karplint.loading.coverage import common_folder, top_for_config
from karplint.loading.survey import Survey, survey
from karplint.sources.workspace import Workspace
from karplint.system import git_root, is_within


class UnderTheBase(NamedTuple):
    surveyed: Survey
    request: Request
    edits: str
    """What the change edits of karplint's own files, in words."""


def under_the_base(surveyed: Survey, request: Request) -> UnderTheBase | None:
    """None if the change edits none of karplint's own files. Raises KarplintError if the base's cannot be used."""
    if not request.base:
        return None
    earlier = _EarlierFiles(surveyed, request)
    config, strict_request = earlier.with_the_flags(earlier.config())
    edits = _edits(config, strict_request, surveyed, request)
    if not edits:
        return None
    return UnderTheBase(survey(strict_request, surveyed.workspace.session, config), strict_request, ", ".join(edits))


class _EarlierFiles:
    def __init__(self, surveyed: Survey, request: Request) -> None:
        assert surveyed.base and surveyed.difference
        self._surveyed, self._request, self._today = surveyed, request, surveyed.config
        self._before, self._after = surveyed.difference.before, surveyed.difference.after
        self._workspace = surveyed.base.workspace

    def config(self) -> Config:
        """The base's configuration, with its patterns starting at the folders of the state after."""
        path = self._config_path()
        folder = self._later(os.path.dirname(path)) if path else self._today.folder
        if self._today.file and self._is_the_users_own(self._today.file.source.path, bool(self._request.config)):
            config = replace(self._today, earlier_workspace=self._workspace)
            for named in filter(None, (self._today.file.source.path, config.baseline, *config.rule_folders)):
                self._workspace.snapshot.borrow(named)
        elif path is None:
            config = Config(folder, earlier_workspace=self._workspace)
        else:
            may_name = self._today.may_name
            own = configuration.load(path, self._workspace, may_name, any_karplint=True)
            moved = configuration.load(path, self._workspace, may_name, folder, any_karplint=True)
            config = replace(moved, rule_folders=own.rule_folders, baseline=own.baseline)
            config.clusters, config.earlier_workspace = list(map(self._as_rendered, moved.clusters)), self._workspace
        return config

    def with_the_flags(self, config: Config) -> tuple[Config, Request]:
        """Moves the rules and the baseline that flags name into the configuration, where the base has its own."""
        request, exists = self._request, self._workspace.snapshot.exists
        named = map(os.path.abspath, request.rule_folders)
        copies = {one: self._earlier(one) for one in named if not self._is_the_users_own(one, True)}
        copies = {folder: copy for folder, copy in copies.items() if exists(copy)}
        others = tuple(folder for folder in request.rule_folders if os.path.abspath(folder) not in copies)
        config = replace(config, rule_folders=[*config.rule_folders, *copies.values()])
        if request.baseline == "" or (config.baseline and not request.baseline):
            return config, replace(request, rule_folders=others)
        path = os.path.abspath(request.baseline or os.path.join(config.folder, DEFAULT_BASELINE))
        if self._is_the_users_own(path, bool(request.baseline)):
            return config, replace(request, rule_folders=others, baseline=path)
        config.baseline = self._earlier(path) if exists(self._earlier(path)) else ""
        return config, replace(request, rule_folders=others, baseline=None if config.baseline else "")

    def _config_path(self) -> str | None:
        snapshot = self._workspace.snapshot
        if self._request.config:
            return next(filter(snapshot.exists, [self._earlier(os.path.abspath(self._request.config))]), None)
        start = common_folder(sorted(self._surveyed.current.coverage.given))
        return next(
            filter(snapshot.exists, map(self._earlier, configuration.places(start, top_for_config(start)))), None
        )

    def _is_the_users_own(self, path: str, is_named: bool) -> bool:
        """Whether a file is no part of the change: it lies outside, or Git does not track it and the user chose it."""
        workspace = self._surveyed.workspace
        if not workspace.snapshot.exists(path):
            return False
        if not is_within(path, self._after.top):
            return True
        repository = git_root(path) if is_named or self._request.staged else None
        is_new = repository and not self._workspace.snapshot.exists(self._earlier(path))
        return bool(repository and is_new and not git.is_tracked(repository, path))

    def _as_rendered(self, settings: ClusterSettings) -> ClusterSettings:
        """Variables and labels decide what is rendered, so an edit of them belongs to the change itself."""
        today = next((one for one in self._today.clusters if one.name == settings.name), None)
        if today is None:
            files = tuple(filter(self._surveyed.workspace.snapshot.exists, settings.variables.files))
            return settings._replace(variables=settings.variables._replace(files=files))
        return settings._replace(variables=today.variables, labels=today.labels, annotations=today.annotations)

    def _earlier(self, path: str) -> str:
        return self._before.path_of(self._after.name_of(path)) if is_within(path, self._after.top) else path

    def _later(self, path: str) -> str:
        return self._after.path_of(self._before.name_of(path)) if is_within(path, self._before.top) else path


def _edits(earlier: Config, earlier_request: Request, surveyed: Survey, request: Request) -> list[str]:
    today = surveyed.config
    old: Object = earlier.file.data if earlier.file else {}
    new: Object = today.file.data if today.file else {}
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key) or earlier.folder != today.folder]
    file = today.file or earlier.file
    edits = [f"{', '.join(keys)} in {file.source.repository_name}"] if keys and file else []
    before, after = (
        _contents(earlier, earlier_request, surveyed.workspace),
        _contents(today, request, surveyed.workspace),
    )
    return [*edits, *(what for what in after if before[what] != after[what])]


def _contents(config: Config, request: Request, workspace: Workspace) -> dict[str, list[str]]:
    def digests(paths: list[str], reader: Workspace) -> list[str]:
        snapshots = {path: reader.for_own_file(path).snapshot for path in paths if reader.snapshot.exists(path)}
        return [
            snapshot.digest(file)
            for path, snapshot in snapshots.items()
            for file in files_below(path, snapshot, honour_gitignore=False)
        ]

    own = config.earlier_workspace or workspace
    if request.baseline is None:
        baseline = digests([config.baseline or os.path.join(config.folder, DEFAULT_BASELINE)], own)
    else:
        baseline = digests([os.path.abspath(request.baseline)] if request.baseline else [], workspace)
    named = digests(list(map(os.path.abspath, request.rule_folders)), workspace)
    data = [source.text for settings in (config.defaults, *config.clusters) for source in settings.data_files]
    return {
        "the baseline": baseline,
        "the custom rules": sorted({*digests(config.rule_folders, own), *named}),
        "the saved CRDs, prices or instance types": data,
    }
