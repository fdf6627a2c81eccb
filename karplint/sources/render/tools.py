"""Tells from a folder's files which program renders it."""

import os
from enum import Enum, auto

from karplint.sources.workspace import Workspace

CHART_FILE = "Chart.yaml"
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class Tool(Enum):
    HELM = auto()
    KUSTOMIZE = auto()
    NONE = auto()
    """The folder holds plain manifests."""


def tool_for(folder: str, workspace: Workspace) -> Tool:
    """As in Argo CD, a kustomization outranks a chart in the same folder."""
    if kustomization_in(folder, workspace):
        return Tool.KUSTOMIZE
    return Tool.HELM if is_chart(folder, workspace) else Tool.NONE


def is_chart(folder: str, workspace: Workspace) -> bool:
    return workspace.is_file(os.path.join(folder, CHART_FILE))


def kustomization_in(folder: str, workspace: Workspace) -> str | None:
    paths = (os.path.join(folder, name) for name in KUSTOMIZATION_FILES)
    return next(filter(workspace.is_file, paths), None)


def is_helmfile(path: str) -> bool:
    if "helmfile" not in path:
        return False
    folder, name = os.path.split(path.removesuffix(".gotmpl"))
    return name.endswith((".yaml", ".yml")) and (
        name.startswith("helmfile.y") or os.path.basename(folder) == "helmfile.d"
    )
