"""What a check yields. It names keys, not lines: the engine finds the position, and `--fix` the text to edit."""

from dataclasses import dataclass
from typing import NamedTuple

from karplint.kube.objects import KeyPath
from karplint.sources.manifest import Manifest
from karplint.yamlio.patches import Patch


class ConditionError(Exception):
    """A condition failed on an object."""


class Fix(NamedTuple):
    patches: tuple[Patch, ...]
    risk: str = ""
    """What it changes besides the spelling. A fix with a risk needs --unsafe-fixes."""


class Related(NamedTuple):
    manifest: Manifest
    path: KeyPath
    message: str


@dataclass(eq=False)
class Problem:
    manifest: Manifest
    path: KeyPath
    message: str
    label: str = ""
    notes: tuple[str, ...] = ()
    help: str = ""
    """In place of the rule's general advice."""
    severity: str = ""
    assumption: str = ""
    """What the input did not settle. With one, an error is only a warning."""
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    at_key: bool = False
    is_aside: bool = False
    """It has nothing to do with Karpenter, and fails no sync, so it is only a note."""
