"""Reports the files and manifests that could not be read. A file matters as much as the root that reads it."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Any

from karplint.files.listing import has_manifest_or_code_name
from karplint.model import Bundle, Cause, Doubt, Hidden, Position, Relevance, SourceText
from karplint.sources import subject
from karplint.sources.programs import PastALimit, RenderError
from karplint.sources.render import output
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.search import is_configuration, local_modules_in, may_build_a_cluster
from karplint.sources.terraform.values import unknown
from karplint.sources.unread import bystanders

_SAYS_WHAT_IT_CREATES = re.compile(
    r'''^\s*(resource\s+"?\w+"?\s+\S|"resource"\s*:)|\bsource"?\s*[=:]\s*"[^"\n]+"''', re.M
)


def may_lead_to_pools(files: Files, modules: Collection[str] = ()) -> bool:
    """Whether the root's files name pools, or some are near a broken file or in the folders of `modules`."""
    workspace = files.workspace
    if any(subject.names_pools(workspace.source(path).searchable_text) for path in sorted(files.read)):
        return True
    folders = [*_folders_near_faults(files), *sorted(modules)]
    near = (path for folder in folders for path in workspace.all_files_in(folder))
    sources = (workspace.source(path) for path in near if has_manifest_or_code_name(os.path.basename(path)))
    return any(subject.holds_pools(source.searchable_text) for source in sources)


def concerns_a_cluster(files: Files) -> bool:
    """False only if the root's files show what it creates, and nothing of that is for a cluster."""
    workspace = files.workspace
    near = (os.path.join(folder, name) for folder in _folders_near_faults(files) for name in workspace.entries(folder))
    texts = [workspace.source(path).searchable_text for path in sorted({*files.read, *filter(is_configuration, near)})]
    return any(map(may_build_a_cluster, texts)) or not any(map(_SAYS_WHAT_IT_CREATES.search, texts))


def _folders_near_faults(files: Files) -> list[str]:
    pending = [path for path in files.faults if is_configuration(path)]
    folders = set(map(os.path.dirname, pending))
    while pending:
        path, workspace = pending.pop(), files.workspace
        for called in local_modules_in(workspace.source(path).searchable_text, os.path.dirname(path)):
            if called not in folders and workspace.contains(called) and workspace.is_folder(called):
                folders.add(called)
                pending += filter(is_configuration, (os.path.join(called, name) for name in workspace.entries(called)))
    return sorted(folders)


def failure(error: Exception, first_file: SourceText, files: Files) -> Doubt:
    """For a root whose evaluation stopped."""
    cause = error if isinstance(error, RenderError) else PastALimit("its expressions are nested too deeply")
    return output.failure(Position(first_file), "this Terraform module", cause, set(files.read))


def note_manifest(value: Any, position: Position, bundle: Bundle, why: str, help: str, concerns_us: bool) -> None:
    """For the manifest of a resource, if it was not objects."""
    bundle.note_unseen(f"the manifest of {bundle.label}", unknown("manifest", value).name)
    cause = Cause.UNREAD_POOL if concerns_us else Cause.SKIPPED
    message = f"{bundle.label} was not checked: its manifest {why}"
    bundle.doubts.append(Doubt(cause, position, message, help, hidden=Hidden.of(concerns_us), what=bundle.label))


def gaps_of(files: Files, may_give_pools: bool) -> Iterator[Doubt]:
    is_ours = bool(files.faults) and (may_give_pools or concerns_a_cluster(files))
    for path, fault in files.faults.items():
        source = fault.position.source
        text = source.searchable_text
        is_for_another_tool = bystanders.is_for_another_tool(source)
        is_a_bystander = is_for_another_tool or files.workspace.role_of(path).reaches_no_cluster
        hides_pools = not text or subject.holds_pools(text) or (may_give_pools and not is_for_another_tool)
        # The parser refuses a few things that Terraform takes, so this is no error.
        yield Doubt(
            Cause.TERRAFORM_FAILED if is_for_another_tool else Cause.TERRAFORM_MET_BROKEN_TEXT,
            fault.position,
            f"this file was not read: {fault.why}",
            "correct it; `terraform validate` says more",
            is_shown=False,
            inputs={path},
            hidden=Hidden.of(hides_pools),
            relevance=Relevance.of(hides_pools or (is_ours and not is_a_bystander)),
        )
