"""The resources of the kustomization that Flux makes for a folder without one."""

import os
import re
from functools import cache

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
    files = _fetched_files(folder, root, string(repository and repository.obj, "spec", "ignore"), context.workspace)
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


def _fetched_files(folder: str, root: str, ignore: str, workspace: Workspace) -> list[str]:
    """The source controller leaves out what .sourceignore files name, and what the repository's `ignore` does."""
    strongest, defaults = Patterns(root, ignore.splitlines()), Patterns(root, _IGNORED_BY_DEFAULT.split())

    @cache
    def written_in(holder: str) -> list[Patterns]:
        path = os.path.join(holder, ".sourceignore")
        lines = workspace.source(path).text.splitlines() if workspace.is_file(path) else []
        return [Patterns(holder, lines)] if lines else []

    def is_ignored(file: str) -> bool:
        above = [holder for holder in ancestors(os.path.dirname(file)) if is_within(holder, root)]
        written = [patterns for holder in above for patterns in written_in(holder)]
        # Any pattern of the user's own turns the defaults off.
        in_order = [strongest, *written] if written or ignore else [defaults]
        return next((verdict for patterns in in_order if (verdict := patterns.verdict(file)) is not None), False)

    return [file for file in workspace.files_in(folder) if not is_ignored(file)]
