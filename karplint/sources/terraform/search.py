"""Finds the Terraform that may concern a cluster, from its text alone. This loads no parser."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from karplint.files.snapshot import Kind
from karplint.sources.workspace import Workspace
from karplint.system import deferred

UNIT_FILE = "terragrunt.hcl"
_ENDINGS = (".tf", ".tf.json", ".tofu", ".tofu.json")
_DELIVERS = deferred(r"\b(kubectl_manifest|kubernetes_manifest|helm_release|enable_karpenter|local_file|local-exec)\b")
_BUILDS = deferred(r"karpenter|(?<![a-z])eks|AmazonEKS|kubernetes\.io/|aws.auth", re.I)
_LOCAL_SOURCE = deferred(r"""\bsource"?\s*[=:]\s*"(\.\.?/[^"\0]*)\"""")


class Modules(NamedTuple):
    """Some modules, with all that call them."""

    folders: list[str]
    roots: list[str]
    """One file of each that no other calls."""


def is_configuration(path: str) -> bool:
    return path.endswith(_ENDINGS)


def is_a_unit(path: str) -> bool:
    """Whether Terragrunt may be run in the folder of this file."""
    return os.path.basename(path) == UNIT_FILE and ".terragrunt-cache" not in path


def may_build_a_cluster(text: str) -> bool:
    return _BUILDS.search(text) is not None


def seems_damaged(text: str) -> bool:
    """Whether a file may be cut short or garbled, so that only the parser can tell what it lacks."""
    return text.count("{") != text.count("}") or text.count('"') % 2 == 1 or "\ufffd" in text


def without_comments(text: str) -> str:
    """Without those that fill a line."""
    return re.sub(r"(?m)^[ \t]*(#|//).*", "", text)


def local_modules_in(text: str, folder: str) -> list[str]:
    sources = _LOCAL_SOURCE.findall(without_comments(text))
    return [os.path.normpath(os.path.join(folder, source)) for source in sources]


def find(files: Iterable[str], workspace: Workspace) -> tuple[Modules, Modules]:
    """The modules that may deliver objects, and those that may build a cluster or a part of one."""
    first_files: dict[str, str] = {}
    callers: dict[str, set[str]] = {}
    delivering, building = set(), set()
    for path in files:
        folder, text = os.path.dirname(path), workspace.source(path).searchable_text
        first_files.setdefault(folder, path)
        for called in local_modules_in(text, folder):
            callers.setdefault(called, set()).add(folder)
        if _DELIVERS.search(text) or seems_damaged(text) or workspace.kind(path) is Kind.OUTSIDE:
            delivering.add(folder)
        if may_build_a_cluster(text):
            building.add(folder)

    def with_callers(reached: set[str]) -> Modules:
        pending = list(reached)
        while pending:
            new = callers.get(pending.pop(), set()) - reached
            reached |= new
            pending += new
        folders = sorted(reached)
        return Modules(folders, [first_files[one] for one in folders if not callers.get(one, set()) - {one}])

    return with_callers(delivering), with_callers(building)
