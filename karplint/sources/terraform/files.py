"""The files that a root module reads. None is outside the repository."""

import os
from functools import partial
from typing import Any

from karplint.sources.argocd import globs
from karplint.sources.source_text import Position, SourceText
from karplint.sources.terraform import syntax
from karplint.sources.terraform.search import is_configuration
from karplint.sources.terraform.syntax import Block, Unparsable
from karplint.sources.terraform.values import Invalid, Items, Segment, Text, as_set
from karplint.sources.workspace import Workspace
from karplint.yamlio.faults import ReadError


class Files:
    def __init__(self, folder: str, workspace: Workspace) -> None:
        self.folder, self.workspace = folder, workspace
        self.read: set[str] = set()
        self.faults: dict[str, Unparsable] = {}

    def path_of(self, name: str) -> str | None:
        path = os.path.normpath(os.path.join(self.folder, name.replace("\0", "")))
        return path if self.workspace.contains(path) else None

    def configuration_in(self, folder: str) -> list[Block]:
        """OpenTofu reads x.tofu in place of x.tf. An override file comes last."""
        names = [name for name in self._names_in(folder) if is_configuration(name)]
        names = [name for name in names if ".tf" not in name or name.replace(".tf", ".tofu") not in names]
        return self._parsed(folder, sorted(names, key=is_an_override))

    def variable_files(self) -> list[Block]:
        """Those that Terraform reads without being told to, weakest first."""
        names = self._names_in(self.folder)
        automatic = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
        usual = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
        return self._parsed(self.folder, [*usual, *automatic])

    def text_of(self, path: str) -> tuple[Text, SourceText]:
        """Raises Invalid."""
        source = self.workspace.source(path)
        try:
            text = source.read()
        except ReadError:
            raise Invalid from None
        self.read.add(path)
        return Text.of(text, [Segment(0, Position(source, 0, len(text)), True, True)]), source

    def matching(self, folder: str, pattern: str) -> Any:
        below = self.workspace.all_files_in(folder) if self.workspace.is_folder(folder) else []
        names = (os.path.relpath(file, folder) for file in below)
        return as_set(Items(name for name in names if globs.matches_by_folder(name, os.path.normpath(pattern))))

    def _names_in(self, folder: str) -> list[str]:
        return [name for name in self.workspace.entries(folder) if not name.startswith(".")]

    def _parsed(self, folder: str, names: list[str]) -> list[Block]:
        parsed = []
        for path in (os.path.join(folder, name) for name in names):
            self.read.add(path)
            source = self.workspace.source(path)
            try:
                parsed.append(self.workspace.session.once(("HCL", source), partial(syntax.parse_file, source)))
            except Unparsable as fault:
                self.faults[path] = fault
        return parsed


def is_an_override(name: str) -> bool:
    return f"_{os.path.basename(name).partition('.')[0]}".endswith("_override")
