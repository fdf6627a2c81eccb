"""Where each root keeps its state, so that a root which reads that state can be led to it. This loads no parser."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.search import is_a_unit, without_comments
from karplint.sources.workspace import Workspace
from karplint.system import grouped

REMOTE_STATE = "terraform_remote_state"
_SETTINGS = {"s3": ("bucket", "key"), "gcs": ("bucket", "prefix"), "azurerm": ("container_name", "key")}
# A backend takes only literals, so its text tells all.
_BACKEND = re.compile(r'\bbackend[ \t]+"(\w+)"\s*\{([^}]*)|^[ \t]*(cloud)[ \t]*\{', re.M)
_LITERAL = re.compile(r'\b(\w+)[ \t]*=[ \t]*"([^"$]*)"')


class StateAddress(NamedTuple):
    """A part that is not known is empty."""

    backend: str
    bucket: str = ""
    key: str = ""

    @staticmethod
    def of(backend: str, setting: Callable[[str], str], folder: str) -> "StateAddress":
        if backend == "local":
            return StateAddress(backend, key=os.path.normpath(os.path.join(folder, setting("path"))))
        return StateAddress(backend, *map(setting, _SETTINGS.get(backend, ())))

    def is_the_same_as(self, other: "StateAddress") -> bool:
        """The bucket is often given at `terraform init`. A key with a folder in it then decides."""
        if not self.key or (self.backend, self.key) != (other.backend, other.key):
            return False
        return self.bucket == other.bucket if self.bucket and other.bucket else "/" in self.key


class StoredRoot(NamedTuple):
    root: Root
    address: StateAddress


def stored_roots(roots: Sequence[Root], files: Sequence[str], workspace: Workspace) -> list[StoredRoot]:
    """Those with one environment: of several, nothing shows which one a state is of. None if no state is read."""
    if not any(REMOTE_STATE in workspace.source(path).searchable_text for path in files):
        return []
    by_folder, counts = grouped((os.path.dirname(path), path) for path in files), Counter(one.file for one in roots)
    single = (root for root in roots if counts[root.file] == 1 and not is_a_unit(root.file))
    return [StoredRoot(root, _address_in(by_folder[os.path.dirname(root.file)], workspace)) for root in single]


def _address_in(files: list[str], workspace: Workspace) -> StateAddress:
    texts = (without_comments(workspace.source(path).searchable_text) for path in files)
    block = next(filter(None, map(_BACKEND.search, texts)), None)
    backend, body, cloud = block.groups("") if block else ("local", "", "")
    settings = {"path": "terraform.tfstate"} | dict(_LITERAL.findall(body))
    return StateAddress.of(backend or cloud, lambda name: settings.get(name, ""), os.path.dirname(files[0]))
