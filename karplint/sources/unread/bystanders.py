"""Tells the unread pools that reach no cluster from those that do."""

import os
import re
from collections.abc import Collection

from karplint.model import Doubt, Relevance, SourceText
from karplint.sources.workspace import Workspace
from karplint.system import deferred

_WRITES = deferred(r"(?<![-=<])>|\b(filename|out|output|dest|write|tee)|[\"']w[\"']", re.I)
_MANIFEST = deferred(r"(?<![\w.-])[\w.-]{1,100}\.(?:ya?ml|json)\b")
_TEMPLATE_ENDING = deferred(r"\.(tmpl|tpl|tftpl|template|j2|jinja2?|in|gotmpl|envsubst)\b")


def is_for_another_tool(source: SourceText) -> bool:
    """Whether a file is a template of Jinja, which runs before helm or Terraform sees it."""
    return ".j2." in os.path.basename(source.path) or "{%" in source.text or "cookiecutter." in source.text


def as_an_info(gap: Doubt, why: str) -> Doubt:
    relevance = gap.relevance if gap.is_aside else Relevance.REACHES_NO_CLUSTER
    return gap._replace(message=f"{gap.message}; {why}", relevance=relevance)


def weighed(gap: Doubt, workspace: Workspace, checked_files: Collection[str] = ()) -> Doubt:
    """`checked_files` hold pools or classes, and were read."""
    if gap.relevance is Relevance.REACHES_NO_CLUSTER:
        return gap
    source = gap.position.source
    if workspace.role_of(source.path).reaches_no_cluster:
        return as_an_info(gap, "it seems to be a test, an example or a left-over")
    without_ending = _TEMPLATE_ENDING.sub("", source.path)
    if without_ending != source.path and without_ending in checked_files:
        return as_an_info(gap, f"its output {os.path.basename(without_ending)} was checked")
    return gap


def outputs_of(program: str) -> list[str]:
    """The names of the manifests that a program writes. Those that it only applies do not count."""
    return sorted({name for line in program.splitlines() if _WRITES.search(line) for name in _MANIFEST.findall(line)})
