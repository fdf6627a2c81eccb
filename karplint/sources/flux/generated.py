"""The resources of the kustomization that Flux makes for a folder without one."""

import os
import re

from karplint.files.listing import Patterns
from karplint.kube import string
from karplint.model import Manifest, SourceText
from karplint.sources.context import Context
from karplint.sources.render.tools import KUSTOMIZATION_FILES
from karplint.sources.workspace import Workspace
from karplint.system import ancestors, is_within

# Those of Flux's default exclusions that can hold YAML.
_IGNORED_BY_DEFAULT = (
    ".github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml "
    "codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml"
)


def resources_of(folder: str, root: str, repository: Manifest | None, context: Context) -> list[str]:
    """Every manifest below the folder, and each subfolder that has a kustomization."""
    ignores = _SourceIgnores(root, string(repository and repository.obj, "spec", "ignore"), context.workspace)
    files = [file for file in context.workspace.files_in(folder) if not ignores.hide(file)]
    overlays = {os.path.dirname(file) for file in files if os.path.basename(file) in KUSTOMIZATION_FILES}
    targets = []
    for file in files:
        above = ancestors(os.path.dirname(file))
        if holders := [holder for holder in above if holder in overlays and is_within(holder, folder)]:
            targets.append(holders[-1])
        elif file.endswith((".yaml", ".yml")) and context.is_a_manifest(file):
            targets += [file] if _is_for_kustomize(context.workspace.source(file)) else []
    return list(dict.fromkeys(targets))


def _is_for_kustomize(source: SourceText) -> bool:
    """Whether it holds an object, or is broken. Most files show the first without being parsed."""
    if re.search(r"\nkind: [A-Z]", source.text):
        return True
    return any(string(document.data, "kind") for document in source.documents) or source.error is not None


class _SourceIgnores:
    """What the source controller leaves out: .sourceignore files, and the `ignore` of the repository."""

    def __init__(self, root: str, own: str, workspace: Workspace) -> None:
        self._root, self._workspace = root, workspace
        self._strongest = Patterns(root, own.splitlines())
        self._defaults = Patterns(root, _IGNORED_BY_DEFAULT.split())
        self._has_own = bool(own)
        self._in_folder: dict[str, list[Patterns]] = {}

    def hide(self, file: str) -> bool:
        above = [folder for folder in ancestors(os.path.dirname(file)) if is_within(folder, self._root)]
        written = [patterns for folder in above for patterns in self._written_in(folder)]
        # Any pattern of the user's own turns the defaults off.
        in_order = [self._strongest, *written] if written or self._has_own else [self._defaults]
        return next((verdict for patterns in in_order if (verdict := patterns.verdict(file)) is not None), False)

    def _written_in(self, folder: str) -> list[Patterns]:
        if folder not in self._in_folder:
            path = os.path.join(folder, ".sourceignore")
            lines = self._workspace.source(path).text.splitlines() if self._workspace.is_file(path) else []
            self._in_folder[folder] = [Patterns(folder, lines)] if lines else []
        return self._in_folder[folder]
