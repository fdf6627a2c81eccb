"""The files that a directory source applies."""

import os

from karplint.kube import Object, mapping, string
from karplint.model import Bundle, Cause, Doubt, Position, objects_in
from karplint.sources import subject
from karplint.sources.argocd import globs
from karplint.sources.argocd.source import Source
from karplint.sources.context import Context
from karplint.sources.render.recipes import PlainFiles
from karplint.sources.subject import Concern
from karplint.sources.workspace import Workspace

_EXTENSIONS = (".yaml", ".yml", ".json")


def files_of(source: Source, folder: str, bundle: Bundle, context: Context) -> PlainFiles:
    options, workspace = mapping(source.options, "directory"), context.workspace
    paths = []
    for path in selected(folder, options, workspace):
        file = workspace.source(path)
        # Argo CD takes a patch for an object too, but passes over what has none, such as a template or values.
        if not context.is_a_manifest(path) and not any(objects_in(file)):
            continue
        if not path.endswith(_EXTENSIONS):
            if subject.concern_of(file.text) is Concern.KARPENTER:
                message = "Argo CD does not deliver this file: it reads only .yaml, .yml and .json, in lower case"
                bundle.doubts.append(Doubt(Cause.EMPTY_APPLICATION, Position(file), message, "rename the file"))
        elif file.is_skipped_by_argocd:
            bundle.consumed.add(path)
        else:
            paths.append(path)
    names = workspace.all_files_in(folder) if options.get("recurse") else workspace.entries(folder)
    if any(name.endswith(".jsonnet") for name in names):
        bundle.skip(source.locate("path"), f"the Jsonnet of {source.application}", "karplint does not run Jsonnet")
    return PlainFiles(paths)


def selected(folder: str, options: Object, workspace: Workspace) -> list[str]:
    include, exclude = string(options, "include"), string(options, "exclude")
    chosen = []
    for path in workspace.files_in(folder):
        relative = os.path.relpath(path, folder).replace(os.sep, "/")
        if "/" in relative and not options.get("recurse"):
            continue
        if (not include or globs.matches_anywhere(relative, include)) and not globs.matches_anywhere(relative, exclude):
            chosen.append(path)
    return chosen
