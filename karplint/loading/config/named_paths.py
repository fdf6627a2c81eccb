"""The paths that a configuration names. One that came with the repository may name only paths inside it."""

import os
from collections.abc import Callable
from typing import NamedTuple

from karplint.kube import KeyPath, dig
from karplint.loading.config.own_file import OwnFile
from karplint.sources.workspace import Workspace
from karplint.system import is_within

MayName = Callable[[str, str], bool]
"""Whether a key of the configuration may name a path that lies outside the repository."""
_FLAGS = {"rules": "--rules", "baseline": "--baseline", "crds": "--crds", "var-files": "--var-file"}


def anywhere(_key: str, _path: str) -> bool:
    return True


def nowhere(_key: str, _path: str) -> bool:
    return False


class NamedPaths(NamedTuple):
    file: OwnFile
    workspace: Workspace
    may_name: MayName

    def at(self, place: KeyPath, copy_in: str = "") -> str:
        """The path that is written at a place in the file, made readable. Raises KarplintError if it may not be read.

        With `copy_in`, the path starts at that folder of another state. One that leads out then only stays unreadable.
        """
        name, key = dig(self.file.data, *place), next(step for step in reversed(place) if type(step) is str)
        snapshot, own_folder = self.workspace.snapshot, os.path.dirname(self.file.source.path)
        path = os.path.normpath(os.path.join(copy_in or own_folder, name))
        if not is_within(path, self.workspace.root) and self.may_name(key, path):
            # Terraform's variables are the only ones of these files that a source reads.
            (snapshot.allow if key == "var-files" else self.workspace.session.own_inputs.add)(path)
        elif not snapshot.contains(path) and not copy_in:
            flag = f"pass it with {_FLAGS[key]} instead, " if key in _FLAGS else ""
            cure = f"{flag}move it into the repository, or give a --config that lies outside the repository"
            raise self.file.error(place, f"{key} names a path outside the repository; {cure}")
        snapshot.borrow(path)
        return path
