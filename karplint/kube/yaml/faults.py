"""What can be wrong with a text. No message quotes the text, as it may be a Secret."""

from enum import Enum, auto
from typing import NamedTuple

MAX_DEPTH = 200
TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"


class FlawKind(Enum):
    REPEATED_KEY = auto()
    NOT_JSON = auto()
    """The value has no JSON form, so it cannot be sent to the API server."""
    KUBECTL_REFUSES = auto()
    """The text is YAML, and other programs may well read it."""
    TEMPLATE = auto()
    """An unquoted {{ expression }}, which is read as text."""
    PLACEHOLDER = auto()
    """An unquoted @NAME@ or %NAME%, which is read as text."""


class Flaw(NamedTuple):
    """A fault that leaves the rest of the document readable."""

    kind: FlawKind
    offset: int
    message: str = ""
    key: str = ""
    """The key that is repeated."""
