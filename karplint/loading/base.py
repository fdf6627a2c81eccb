"""Reads the state that --base names: a folder, a file or a Git revision."""

import os
from dataclasses import replace

from karplint.config import config as configuration
from karplint.config.config import Config
from karplint.config.request import Request
from karplint.errors import KarplintError
from karplint.loading.focusing import Aim
from karplint.loading.state import State, read_copy
from karplint.snapshot.listing import git_root, is_within
from karplint.sources.reading import revision
from karplint.sources.session import Session


def read_base(request: Request, base: str, current: State, session: Session, aim: Aim | None = None) -> State:
    top = current.workspace.root
    repository = git_root(top)
    if not os.path.exists(base):
        root = session.once(
            ("revision", repository, base), lambda: revision.export(base, repository, session.scratch_folder())
        )
        # Reading what was read for context too lets objects move between the files.
        paths = revision.earlier_paths([*current.scope.folders, *current.scope.given], current.scope.files, top, root)
        return read_copy(request, paths, _config_at(root, request, current), session, root, top, aim)
    if revision.exists(base, repository):
        raise KarplintError(
            f"--base {base} is both a path and a Git revision; "
            f"write ./{base} for the path, or {base}^0 for the revision"
        )
    root = os.path.abspath(base)
    paths = _mirrored_paths(root, current) or [root]
    if os.path.isfile(root):
        root, request = os.path.dirname(root), replace(request, isolated=True)
    return read_copy(request, paths, _config_at(root, request, current), session, root, shown_as="")


def _mirrored_paths(root: str, current: State) -> list[str]:
    """The given paths in a copy of the whole repository. Empty if `root` is a copy of just what is checked."""
    top = git_root(current.workspace.root) or os.getcwd()
    paths = [os.path.normpath(os.path.join(root, os.path.relpath(path, top))) for path in current.scope.given]
    return paths if all(os.path.exists(path) and is_within(path, root) for path in paths) else []


def _config_at(root: str, request: Request, current: State) -> Config:
    """Today's grouping and excludes, with the releases that the base's own configuration gave."""
    config = current.config
    if not config.file:
        return Config(root)
    is_inside = is_within(config.folder, current.workspace.root)
    folder = os.path.normpath(os.path.join(root, current.workspace.relative(config.folder))) if is_inside else root
    moved = configuration.load(config.file.source.path, folder)
    earlier = None if request.config else configuration.find(folder, folder)
    try:
        old = configuration.load(earlier) if earlier else moved
    except KarplintError:
        return moved
    releases = {settings.name: settings.release for settings in old.clusters}
    clusters = [settings._replace(release=releases.get(settings.name, settings.release)) for settings in moved.clusters]
    return replace(moved, defaults=moved.defaults._replace(release=old.defaults.release), clusters=clusters)
