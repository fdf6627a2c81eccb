"""Tells which of a repository's files belong to a chart, a kustomization, a helmfile or Terraform."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from karplint.kube import string
from karplint.sources.context import Context
from karplint.sources.index import recall
from karplint.sources.render import kustomization
from karplint.sources.render.tools import CHART_FILE, KUSTOMIZATION_FILES, is_helmfile
from karplint.sources.terraform import search
from karplint.sources.terraform.environments import Environments, Root
from karplint.sources.workspace import Workspace
from karplint.system import ancestors

_TEMPLATE_FOLDERS = ("templates", "files")
_CHART_FOLDERS = (*_TEMPLATE_FOLDERS, "charts", "crds", "ci", "tests")


class Kustomization(NamedTuple):
    """A kustomization's file, and what it and its bases list."""

    file: str
    resources: list[str]
    patches: list[str]
    folders: list[str]


class Layout:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        every_chart = set(map(os.path.dirname, _named(workspace.files, CHART_FILE)))
        self.charts = {chart for chart in every_chart if not _is_subchart(chart, every_chart)}
        self.templates: set[str] = set()
        self.not_manifests: set[str] = set()
        """Templates, values files and patches."""
        if every_chart:
            for file in [*workspace.files, *workspace.code_files]:
                self._place_in_its_chart(file, every_chart)

        self.helmfiles = [file for file in sorted([*workspace.files, *workspace.code_files]) if is_helmfile(file)]
        self.terraform = sorted(filter(search.is_configuration, [*workspace.files, *workspace.code_files]))
        self.not_manifests.update(self.helmfiles, self.terraform)

        self.delivering_modules, self.building_modules = search.find(self.terraform, workspace)
        self.terragrunt_units = sorted(filter(search.is_a_unit, [*workspace.files, *workspace.code_files]))

        listed = [file for file in _named(workspace.files, *KUSTOMIZATION_FILES) if file not in self.templates]
        self.kustomizations = {os.path.dirname(found.file): found for found in _kustomizations(listed, workspace)}
        self.overlay_resources = {file for inputs in self.kustomizations.values() for file in inputs.resources}
        for inputs in self.kustomizations.values():
            self.not_manifests |= set(inputs.patches) - self.overlay_resources

    def is_rendered(self, path: str) -> bool:
        """Whether a file is the input of helm or kustomize, and so not a manifest by itself."""
        return path in self.not_manifests or path in self.overlay_resources

    def terraform_roots(self, modules: search.Modules) -> list[Root]:
        """With every Terragrunt unit, as only its evaluation tells its module."""
        if not modules.folders and not self.terragrunt_units:
            return []
        files = [*modules.roots, *self.terragrunt_units]
        return [root for file in files for root in self._environments.roots_of(file)]

    @cached_property
    def _environments(self) -> Environments:
        return Environments(self._workspace)

    def overlays(self) -> list[str]:
        """The kustomizations that no other builds on. Of those in a loop, all: kustomize will name the fault."""
        bases = {
            base
            for folder, inputs in self.kustomizations.items()
            for base in set(inputs.folders) - {folder, self._workspace.snapshot.real(folder)}
            if base not in self.kustomizations or folder not in self.kustomizations[base].folders
        }
        return sorted(self.kustomizations.keys() - bases)

    def installable_charts(self) -> list[str]:
        def is_library(folder: str) -> bool:
            documents = self._workspace.source(os.path.join(folder, CHART_FILE)).documents
            return any(string(document.data, "type") == "library" for document in documents)

        # As in Argo CD, a kustomization outranks a chart in the same folder.
        return [folder for folder in sorted(self.charts - self.kustomizations.keys()) if not is_library(folder)]

    def _place_in_its_chart(self, file: str, charts: set[str]) -> None:
        names = [os.path.basename(path) for path in ancestors(file) if os.path.dirname(path) in charts]
        if any(name in _TEMPLATE_FOLDERS for name in names):
            self.templates.add(file)
        if any(name in _CHART_FOLDERS or name.startswith(("values", "Chart.")) for name in names):
            self.not_manifests.add(file)


def _kustomizations(files: list[str], workspace: Workspace) -> Iterator[Kustomization]:
    keys = {file: recall.key_of(["inputs", file], workspace) for file in files}
    workspace.session.cache.get_all(keys.values())
    for file, key in keys.items():
        context = Context(workspace.for_one_source())
        record = recall.recalled(key, context) or recall.remembered(key, context, _inputs_of(file, context.workspace))
        if record.result:
            yield Kustomization(file, *record.result)


def _inputs_of(file: str, workspace: Workspace) -> list[list[str]]:
    if not kustomization.is_kustomization(source := workspace.source(file)):
        return []
    inputs = kustomization.gather(source, workspace)
    return [inputs.resources, inputs.patches, sorted(inputs.folders)]


def _named(files: list[str], *names: str) -> list[str]:
    endings = tuple(os.sep + name for name in names)
    return [file for file in files if file.endswith(endings)]


def _is_subchart(chart: str, charts: set[str]) -> bool:
    parent = os.path.dirname(chart)
    return os.path.basename(parent) == "charts" and os.path.dirname(parent) in charts
