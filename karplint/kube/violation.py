"""One reason why the API server refuses an object."""

from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, spell


class Violation(NamedTuple):
    path: KeyPath
    message: str
    """Plain words that follow the field's name: "must be a number"."""
    evidence: tuple[Any, ...] = ()
    """The values that the verdict rests on; a placeholder among them leaves it open."""
    keyword: str = "rule"
    """The JSON Schema keyword that failed, or "rule"."""
    schema: Any = None

    @property
    def field(self) -> str:
        return spell(self.path)

    def __str__(self) -> str:
        return f"{self.field or 'the object'} {self.message}"
