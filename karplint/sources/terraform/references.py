"""Notices when a placeholder, such as a role's name or a data source's result, comes to stand for another value."""

import re
from typing import Any

from karplint.model import Bundle
from karplint.sources.terraform.module import Module
from karplint.sources.terraform.values import is_computed, is_known, unknown

_NAME = re.compile(r"(?:<<|Unknown\(name=')([\w.-]+)")


def note(values: dict[Bundle, Any], module: Module) -> None:
    """Gives each bundle the arguments behind the unknowns in its value."""
    files, references = module.files, dict(module.scope.run.references)
    names = {bundle: set(_NAME.findall(repr(value))) for bundle, value in values.items() if not is_known(value)}
    # A file that only such an argument reads is still to be checked by itself.
    read, faults, files.read, files.faults = files.read, files.faults, set(), {}
    digests: dict[str, str] = {}
    for (_, name), arguments in references.items() if names else ():
        digests[name] = digests.get(name, "") + unknown("arguments", arguments()).name
    files.read, files.faults = read, faults
    named = {bundle: digests.keys() & set().union(*map(_starts_of, found)) for bundle, found in names.items()}
    # What has gone through a function no longer shows its name.
    hidden = digests.keys() - set().union(*named.values())
    for bundle, found in names.items():
        for name in named[bundle] | (hidden if any(map(is_computed, found)) else set()):
            bundle.references[name] = digests[name]


def _starts_of(name: str) -> set[str]:
    steps = name.split(".")
    return {".".join(steps[:length]) for length in (2, 3, 4)}
