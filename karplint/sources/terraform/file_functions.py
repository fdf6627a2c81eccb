"""Terraform's functions that read files."""

from typing import Any, NamedTuple

from karplint.model import Position
from karplint.sources.terraform.expressions import Run, Scope
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.operators import item_of
from karplint.sources.terraform.syntax import Unparsable
from karplint.sources.terraform.values import Fields, Invalid, as_text, is_known, unknown

NAMES = ("abspath", "file", "fileexists", "fileset", "templatefile")


def call(name: str, arguments: list[Any], files: Files, run: Run) -> Any:
    """Any other function gives an unknown. Raises Invalid."""
    if name not in NAMES:
        return unknown(name, arguments)
    if len(arguments) != (2 if name in ("fileset", "templatefile") else 1):
        raise Invalid
    path = files.path_of(as_text(arguments[0])) if is_known(arguments[0]) else None
    if path is None or (name == "fileset" and not is_known(arguments[1])):
        return unknown(name, arguments)
    if name == "abspath":
        return files.as_value(path)
    if name == "fileexists":
        return files.workspace.is_file(path)
    if name == "fileset":
        return files.matching(path, as_text(arguments[1]))
    text, source = files.text_of(path)
    if name == "file":
        return text
    names = arguments[1] if isinstance(arguments[1], Fields) else {}
    try:
        return Scope(_Template(arguments[1], files, run), run, names).template(text, Position(source), True)
    except Unparsable as fault:
        files.faults[path] = fault
        raise Invalid from None


class _Template(NamedTuple):
    """A template file sees only the names that it is given."""

    given: Any
    files: Files
    run: Run

    def look_up(self, name: str, keys: list[str]) -> tuple[Any, int]:
        return item_of(self.given, name), 0

    def call(self, name: str, arguments: list[Any]) -> Any:
        return unknown(name, arguments) if name == "templatefile" else call(name, arguments, self.files, self.run)
