"""The files that a root module reads. None is outside the repository."""

import os
from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any

from karplint.model import Position, SourceText
from karplint.sources.argocd import globs
from karplint.sources.terraform import syntax
from karplint.sources.terraform.environments import is_automatic
from karplint.sources.terraform.search import is_configuration
from karplint.sources.terraform.syntax import Block, Unparsable
from karplint.sources.terraform.values import Checkout, Invalid, Items, Segment, Text, as_set
from karplint.sources.workspace import Workspace
from karplint.system import NotText, ReadError


class Files:
    def __init__(self, folder: str, workspace: Workspace) -> None:
        self.folder, self.workspace = folder, workspace
        self.laid_over = ""
        """A folder whose files Terragrunt copies over those of the module."""
        self.read: set[str] = set()
        self.faults: dict[str, Unparsable] = {}

    def move_to(self, folder: str) -> None:
        """From a Terragrunt unit's folder to that of its module, over which the unit's files are laid."""
        if folder != self.folder:
            self.laid_over, self.folder = self.folder, folder

    def path_of(self, name: str) -> str | None:
        path = os.path.normpath(os.path.join(self.folder, name.replace("\0", "")))
        return path if self.workspace.contains(path) else None

    def as_value(self, path: str) -> str:
        return Checkout.of(path) if path == self.workspace.root else path

    def for_a_trial(self) -> "Files":
        """A copy that keeps its own account of what is read."""
        other = copy(self)
        other.read, other.faults = set(), dict(self.faults)
        return other

    def configuration_in(self, folder: str) -> list[Block]:
        """OpenTofu reads x.tofu in place of x.tf. An override file comes last."""
        paths = {name: path for name, path in self._paths_in(folder).items() if is_configuration(name)}
        names = [name for name in paths if ".tf" not in name or name.replace(".tf", ".tofu") not in paths]
        return self.parsed(paths[name] for name in sorted(names, key=is_an_override))

    def first_file(self) -> str:
        names = filter(is_configuration, self.workspace.entries(self.folder))
        return os.path.join(self.folder, next(names, ""))

    def automatic_variables(self) -> list[Block]:
        """The files that Terraform reads without being told to, weakest first."""
        paths = self._paths_in(self.folder)
        return self.parsed(
            paths[name] for name in sorted(filter(is_automatic, paths), key=lambda name: ".auto." in name)
        )

    def text_of(self, path: str) -> tuple[Text, SourceText]:
        """Raises Invalid."""
        source = self.workspace.source(path)
        try:
            text = source.read_utf_8("Terraform")
        except ReadError as error:
            if isinstance(error, NotText):
                self.read.add(path)
                self.faults[path] = Unparsable(Position(source, error.offset), error.message)
            raise Invalid from None
        self.read.add(path)
        return Text.of(text, [Segment(0, Position(source, 0, len(text)), True, True)]), source

    def matching(self, folder: str, pattern: str) -> Any:
        below = self.workspace.all_files_in(folder) if self.workspace.is_folder(folder) else []
        names = (os.path.relpath(file, folder) for file in below)
        return as_set(Items(name for name in names if globs.matches_by_folder(name, os.path.normpath(pattern))))

    def _paths_in(self, folder: str) -> dict[str, str]:
        """By name, sorted."""
        folders = [folder, self.laid_over] if self.laid_over and folder == self.folder else [folder]
        paths = {name: os.path.join(one, name) for one in folders for name in self.workspace.entries(one)}
        return {name: paths[name] for name in sorted(paths) if not name.startswith(".")}

    def parsed(self, paths: Iterable[str]) -> list[Block]:
        """A file that does not parse is left out, and noted in `faults`."""
        parsed = []
        for path in paths:
            self.read.add(path)
            source = self.workspace.source(path)
            try:
                parsed.append(self.workspace.session.once(("HCL", source), partial(syntax.parse_file, source)))
            except Unparsable as fault:
                self.faults[path] = fault
        return parsed


def is_an_override(name: str) -> bool:
    return f"_{os.path.basename(name).partition('.')[0]}".endswith("_override")
