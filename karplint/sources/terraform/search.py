"""Finds the root modules that may deliver something, from their text alone. This loads no parser."""

import os
import re
from collections.abc import Iterable

from karplint.patterns import deferred
from karplint.snapshot.snapshot import Kind
from karplint.sources.workspace import Workspace

_ENDINGS = (".tf", ".tf.json", ".tofu", ".tofu.json")
_DELIVERS = deferred(r"\b(kubectl_manifest|kubernetes_manifest|helm_release|enable_karpenter|local_file)\b")
_LOCAL_SOURCE = deferred(r"""\bsource"?\s*[=:]\s*"(\.\.?/[^"\0]*)\"""")


def is_configuration(path: str) -> bool:
    return path.endswith(_ENDINGS)


def find(files: Iterable[str], workspace: Workspace) -> list[str]:
    """One file of each. A root module is a folder that no other calls."""
    first_files: dict[str, str] = {}
    callers: dict[str, set[str]] = {}
    pending = []
    for path in files:
        folder, text = os.path.dirname(path), workspace.source(path).searchable_text
        first_files.setdefault(folder, path)
        for source in _LOCAL_SOURCE.findall(re.sub(r"(?m)^\s*(#|//).*", "", text)):
            callers.setdefault(os.path.normpath(os.path.join(folder, source)), set()).add(folder)
        if _DELIVERS.search(text) or workspace.kind(path) is Kind.OUTSIDE:
            pending.append(folder)
    reached = set(pending)
    while pending:
        new = callers.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return [first_files[folder] for folder in sorted(reached) if not callers.get(folder, set()) - {folder}]
