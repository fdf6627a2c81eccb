"""The parameters that a Git generator gives for the folders or files of the repository."""

import os
import posixpath
from collections.abc import Iterator

from karplint.kube import Object, entries, string
from karplint.model import Address, SourceText
from karplint.sources.argocd import globs
from karplint.sources.argocd.parameters import Parameters, flattened
from karplint.sources.argocd.template_functions import normalize
from karplint.sources.programs import RenderError
from karplint.sources.workspace import Workspace
from karplint.system import ancestors


def patterns_of(options: Object) -> list[tuple[str, bool]]:
    """Each pattern, and whether it excludes. Where there are `directories`, Argo CD does not look at `files`."""
    listed = entries(options, "directories" if options.get("directories") else "files")
    return [(string(entry, "path"), entry.get("exclude") is True) for _, entry in listed]


def generate(options: Object, near: str, as_nested: bool, workspace: Workspace) -> Iterator[Parameters]:
    """Raises RenderError."""
    wants_folders, prefix = bool(options.get("directories")), string(options, "pathParamPrefix")
    for base in workspace.bases(near):
        found = _matching(base, patterns_of(options), wants_folders, workspace)
        for relative in found:
            about = _about_the_path(relative, wants_folders, prefix, as_nested)
            if wants_folders:
                yield Parameters(about)
                continue
            for address in _elements(workspace.source(os.path.join(base, relative))):
                values = address.value if address else {}
                yield Parameters((values if as_nested else flattened(values)) | about, (address,) if address else ())
        if found:
            return


def _matching(base: str, patterns: list[tuple[str, bool]], wants_folders: bool, workspace: Workspace) -> list[str]:
    starts = {
        globs.split(pattern)[0].strip("/") for pattern, excludes in patterns if not excludes and "\0" not in pattern
    }
    tops = filter(workspace.contains, (os.path.normpath(os.path.join(base, start)) for start in starts))
    paths = {
        path
        for top in tops
        for path in (workspace.all_files_in(top) if workspace.is_folder(top) else [top])
        if workspace.is_file(path) and workspace.contains(path)
    }
    if wants_folders:
        paths = {folder for file in paths for folder in ancestors(os.path.dirname(file))}
    names = sorted(os.path.relpath(path, base).replace(os.sep, "/") for path in paths)
    if wants_folders:
        names = [name for name in names if "/." not in f"/{name}"]
    matches = globs.matches_at_its_depth if wants_folders else globs.matches_as_git_does
    return [name for name in names if {excludes for pattern, excludes in patterns if matches(name, pattern)} == {False}]


def _about_the_path(relative: str, is_folder: bool, prefix: str, as_nested: bool) -> Object:
    folder, file = (relative, "") if is_folder else posixpath.split(relative)
    folder = folder or "."
    names = {"basename": posixpath.basename(folder), **({"filename": file} if file else {})}
    names |= {f"{key}Normalized": normalize(name) for key, name in names.items()}
    if as_nested:
        about = {"path": {"path": folder, "segments": folder.split("/"), **names}}
        return {prefix: about} if prefix else about
    start = f"{prefix}.path" if prefix else "path"
    segments = {f"{start}[{index}]": segment for index, segment in enumerate(folder.split("/"))}
    return {start: folder, **{f"{start}.{key}": name for key, name in names.items()}, **segments}


def _elements(source: SourceText) -> list[Address | None]:
    """A file holds one set of parameters, or a list of them. None stands for an empty set."""
    data = source.documents[0].data if source.documents else None
    listed = data if type(data) is list else [data]
    if source.error or any(item is not None and type(item) is not dict for item in listed):
        raise RenderError(f"its Git generator matches {source.name}, which holds no parameters")
    paths = [(index,) for index in range(len(data))] if type(data) is list else [()]
    return [Address(source, 0, path) if item else None for path, item in zip(paths, listed, strict=True)]
