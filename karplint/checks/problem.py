"""What a check yields. It names keys, not lines: the engine finds the position, and `--fix` the text to edit."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from karplint.kube import KeyPath
from karplint.kube.yaml.patches import Patch
from karplint.model import Manifest, Position
from karplint.report.findings import Severity

NAME: KeyPath = ("metadata", "name")


class ConditionError(Exception):
    """A condition failed on an object."""


class Fix(NamedTuple):
    patches: tuple[Patch, ...]
    risk: str = ""
    """What it changes besides the spelling. A fix with a risk needs --unsafe-fixes."""
    target: Manifest | None = None
    """The object to patch, if that is not the problem's."""
    otherwise: "Fix | None" = None
    """For an object that no file spells out, as one from a chart."""
    may_edit_a_base: bool = False
    """The edit does no harm to the other overlays of a base."""


class Related(NamedTuple):
    manifest: Manifest
    path: KeyPath
    message: str


class Cited(NamedTuple):
    """A line that is in no object, such as one of Terraform's."""

    position: Position
    message: str
    inputs: Collection[str]
    """The files that go into what it says."""


@dataclass(eq=False)
class Problem:
    manifest: Manifest
    path: KeyPath
    message: str
    label: str = ""
    """A few words on the marked text."""
    notes: tuple[str, ...] = ()
    help: str = ""
    """In place of the rule's general advice."""
    severity: Severity | None = None
    """In place of the rule's own."""
    assumption: str = ""
    """What the input did not settle. With one, an error is only a warning."""
    related: tuple[Related, ...] = ()
    caused_by: Manifest | None = None
    """Another object. A finding on that one, by a rule that supersedes this rule, stands for this problem too."""
    cites: tuple[Cited, ...] = ()
    edit_at: Cited | None = None
    """The line to change, if it is not the object's. Its message is shown at the object."""
    fix: Fix | None = None
    further_fixes: tuple[Fix, ...] = ()
    """For the related objects that have the same fault. Each names its target."""
    suggestion: str = ""
    """The known word for which the value is probably a slip."""
    at_key: bool = False
    line_in_value: str = ""
    """Where the value is a text of several lines: the one to mark."""
    is_aside: bool = False
    """The problem has nothing to do with Karpenter, so its severity is info."""
    hides_its_value: bool = False
    """The value may be a credential, so its line is quoted only up to the key, and no fingerprint is made from it."""
    is_one_for_its_line: bool = False
    """The problems of all objects that come from the same line are one finding."""
    label_follows_field: bool = False
    """The label reads on from the field's name, as "is read back as 1k" does."""
