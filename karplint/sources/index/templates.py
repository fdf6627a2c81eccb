"""Templates of pools that are YAML but for their variables, where nothing in the repository fills those in."""

import os
from collections.abc import Collection, Iterator
from typing import Any

from karplint.model import Bundle
from karplint.sources.index.entry import Entry
from karplint.sources.index.facts import defining_pools
from karplint.sources.index.layout import Layout
from karplint.sources.workspace import Workspace
from karplint.system import deferred

_ENDINGS = (".tpl", ".tmpl", ".template")
_LOGIC = deferred(r"[{%]\{|\{%")
# What a script may replace with sed. AL2023 and RAID0 are real values.
_MARKER = deferred(r"\A(?!AL2|RAID0)[A-Z][A-Z0-9]{2,}\Z|[A-Z]{2}_[A-Z]{2}|_[A-Z]{3,}_")


def plain_templates(
    manifest_files: Collection[str], entries: list[Entry], layout: Layout, workspace: Workspace
) -> Iterator[Entry]:
    named = [path for path in workspace.code_files if path.endswith(_ENDINGS) and path not in layout.templates]
    if not named:
        return
    used = {path for entry in entries for path in (*entry.summary.consumed, *entry.summary.other_inputs)}
    for path in defining_pools((path for path in named if path not in used), workspace):
        source, has_its_output = workspace.source(path), os.path.splitext(path)[0] in manifest_files
        if source.error or _LOGIC.search(source.text) or has_its_output or workspace.role_of(path).reaches_no_cluster:
            continue
        bundle = Bundle.of_file(source)
        bundle.understood.add(path)
        bundle.note_guess("It is a template, and is assumed to be applied once its variables are filled in.")
        for manifest in bundle.manifests:
            manifest.obj = _with_placeholders(manifest.obj)
        if bundle.manifests:
            yield Entry.of(bundle, f"template {path} {workspace.snapshot.digest(path)}")


def _with_placeholders(value: Any) -> Any:
    if type(value) is dict:
        return {key: _with_placeholders(part) for key, part in value.items()}
    if type(value) is list:
        return list(map(_with_placeholders, value))
    is_a_marker = type(value) is str and "\n" not in value and "$" not in value and _MARKER.search(value)
    return f"<<{value}>>" if is_a_marker else value
