"""Works out which module a Terragrunt unit runs, and with which inputs. Nothing of it is run."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from karplint.sources.programs import PastALimit
from karplint.sources.terraform import file_functions, functions
from karplint.sources.terraform.expressions import Memory, Run, Scope
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.search import UNIT_FILE
from karplint.sources.terraform.syntax import Block
from karplint.sources.terraform.values import Fields, Invalid, Items, Unknown, is_known, unknown
from karplint.system import ancestors, is_within

MAX_DEPTH = 20
_SOURCE = re.compile(r'''(?:^|\{)[ \t]*source[ \t]*=[ \t]*"([^"$\n]+)"''', re.M)


class Unit(NamedTuple):
    source: Any
    """As it is written. None if the module's files lie in the unit's own folder."""
    folder: str | None
    """The module's folder, if that is in the repository."""
    inputs: Any
    variable_files: list[str]


OutputOf = Callable[[str, str], Any]
"""From a unit's file and the name of an output. None if the output is not known."""


def read(path: str, files: Files, output_of: OutputOf) -> Unit:
    """`files` are those of the unit's folder."""
    config = _Config(path, os.path.dirname(path), _Reading(files, Run(), Memory(), output_of))
    source = config.source()
    for fault in files.faults.values() if source is None else ():
        # What a broken file seems to name still tells which module is run.
        source = source or next(iter(_SOURCE.findall(fault.position.source.searchable_text)), None)
    listed = [name for part in (*config.merged, config) for name in part.variable_files()]
    existing = [found for name in listed if (found := files.path_of(name)) and files.workspace.is_file(found)]
    return Unit(source, _folder_of(source, files), config.inputs(), existing)


def _folder_of(source: Any, files: Files) -> str | None:
    if source is None:
        return files.folder
    is_a_path = isinstance(source, str) and is_known(source) and ":" not in source and "?" not in source
    folder = files.path_of(source) if is_a_path else None
    return folder if folder and files.workspace.is_folder(folder) else None


class _Reading(NamedTuple):
    """What all the files of one unit share."""

    files: Files
    run: Run
    memory: Memory
    output_of: OutputOf


class _Config:
    """One file. An included one keeps the `folder` of the file that includes it."""

    def __init__(self, path: str, folder: str, reading: _Reading, depth: int = 0, is_included: bool = False) -> None:
        if depth > MAX_DEPTH:
            raise PastALimit(f"its Terragrunt files read each other more than {MAX_DEPTH} deep")
        self._path, self._folder, self._reading, self._depth = path, folder, reading, depth
        self._is_included, self._memory = is_included, Memory()
        self._file = next(iter(reading.files.parsed([path])), None)
        self._scope = Scope(self, reading.run)
        self._locals = {name: value for block in self._blocks("locals") for name, value in block.attributes.items()}

    @property
    def merged(self) -> list["_Config"]:
        """The files that it includes and takes settings from."""
        return [config for block, config in self._includes() if config and self._strategy(block) != "no_merge"]

    def source(self) -> Any:
        blocks = ((part, block) for part in (self, *reversed(self.merged)) for block in part._blocks("terraform"))
        return next((part._value(block, "source") for part, block in blocks if "source" in block.attributes), None)

    def variable_files(self) -> list[str]:
        extra = (inner for block in self._blocks("terraform") for inner in block.blocks)
        lists = (self._value(block, key) for block in extra for key in ("required_var_files", "optional_var_files"))
        return [name for one in lists if isinstance(one, Items) for name in one if isinstance(name, str)]

    def inputs(self) -> Any:
        if self._file is None:
            return Unknown("inputs")
        result = self._memory.once(("inputs",), lambda: self._value(self._file, "inputs")) or Fields({})
        for block, config in reversed(self._includes()):
            if (strategy := self._strategy(block)) != "no_merge":
                inherited = config.inputs() if config else Unknown("inputs")
                result = _deeply(inherited, result) if strategy == "deep" else _merged(inherited, result)
        return result

    def look_up(self, name: str, keys: list[str]) -> tuple[Any, int]:
        first = "".join(keys[:1])
        if name == "local" and first in self._locals:
            return self._memory.once((name, first), lambda: self._scope.evaluate(self._locals[first])), 1
        for block, config in self._includes() if name == "include" else ():
            if config and block.labels in ([], [first]):
                return config._part(keys[len(block.labels) :], len(block.labels))
        if name == "dependency" and keys[1:2] == ["outputs"] and keys[2:] and (output := self._output(first, keys[2])):
            return output, 3
        # That includes the other outputs of a dependency, whose mocks are never applied.
        return Unknown(name), 0

    def _output(self, dependency: str, name: str) -> Any:
        blocks = ((part, block) for part in (self, *self.merged) for block in part._blocks("dependency"))
        folders = [part._value(block, "config_path") for part, block in blocks if block.labels == [dependency]]
        folder = next((one for one in folders if isinstance(one, str) and is_known(one)), None)
        path = self._existing(os.path.join(folder, UNIT_FILE)) if folder else None
        return (
            self._reading.memory.once(("output", path, name), lambda: self._reading.output_of(path, name))
            if path
            else None
        )

    def call(self, name: str, arguments: list[Any]) -> Any:
        files, top = self._reading.files, self._reading.files.workspace.root
        places: dict[str, Callable[[], str]] = {
            "get_terragrunt_dir": lambda: self._folder,
            "get_original_terragrunt_dir": lambda: files.folder,
            "get_repo_root": lambda: top,
            "get_path_to_repo_root": lambda: os.path.relpath(top, self._folder),
            "get_path_from_repo_root": lambda: os.path.relpath(self._folder, top),
            "get_parent_terragrunt_dir": lambda: self._parent(arguments),
            "path_relative_to_include": lambda: os.path.relpath(self._folder, self._parent(arguments)),
            "path_relative_from_include": lambda: os.path.relpath(self._parent(arguments), self._folder),
        }
        if name in places:
            return files.as_value(places[name]())
        if not all(isinstance(one, str) and is_known(one) for one in arguments[:1]):
            return unknown(name, arguments)
        if name == "find_in_parent_folders":
            return self._find_above(*arguments[:2])
        if name == "read_terragrunt_config" and arguments:
            return self._read(*arguments[:2])
        if name in file_functions.NAMES and arguments:
            beside = os.path.join(os.path.dirname(self._path), arguments[0])
            return file_functions.call(name, [beside, *arguments[1:]], files, self._reading.run)
        return unknown(name, arguments)

    def _blocks(self, kind: str) -> list[Block]:
        return [block for block in self._file.blocks if block.kind == kind] if self._file else []

    def _value(self, block: Block | None, name: str) -> Any:
        return self._scope.evaluate(block.attributes[name]) if block and name in block.attributes else None

    def _strategy(self, include: Block) -> Any:
        return self._value(include, "merge_strategy")

    def _includes(self) -> list[tuple[Block, "_Config | None"]]:
        """Terragrunt follows one level of them."""

        def load(block: Block) -> _Config | None:
            path = self._existing(self._value(block, "path"))
            return _Config(path, self._folder, self._reading, self._depth + 1, is_included=True) if path else None

        blocks = [] if self._is_included else self._blocks("include")
        found = self._memory.once(("include",), lambda: [(block, load(block)) for block in blocks])
        return [] if isinstance(found, Unknown) else found

    def _existing(self, name: Any) -> str | None:
        files = self._reading.files
        path = files.path_of(os.path.join(self._folder, name)) if isinstance(name, str) and is_known(name) else None
        return path if path and files.workspace.is_file(path) else None

    def _part(self, keys: list[str], used: int) -> tuple[Any, int]:
        """One part of what a file shows to another. Only that part is evaluated."""
        if keys[:1] == ["locals"] and keys[1:] and keys[1] in self._locals:
            return self.look_up("local", keys[1:])[0], used + 2
        if self._file is None:
            return Unknown("include"), 0
        values = Fields({name: self.look_up("local", [name])[0] for name in self._locals})
        return Fields({"locals": values, "inputs": self.inputs()}, is_open=True), used

    def _parent(self, names: list[Any]) -> str:
        if self._is_included:
            return os.path.dirname(self._path)
        named = (config for block, config in self._includes() if config and (not names or block.labels == names))
        return next((os.path.dirname(config._path) for config in named), self._folder)

    def _find_above(self, name: str = UNIT_FILE, *fallback: Any) -> Any:
        workspace = self._reading.files.workspace
        folders = [folder for folder in ancestors(os.path.dirname(self._folder)) if is_within(folder, workspace.root)]
        for path in (self._reading.files.path_of(os.path.join(folder, name)) for folder in folders):
            if path and workspace.exists(path):
                return path
        if fallback:
            return fallback[0]
        raise Invalid

    def _read(self, name: str, *default: Any) -> Any:
        path = self._existing(os.path.join(os.path.dirname(self._path), name))
        if path is None and not default:
            raise Invalid
        if path is None:
            return default[0]

        def read_whole() -> Any:
            return _Config(path, os.path.dirname(path), self._reading, self._depth + 1)._part([], 0)[0]

        return self._reading.memory.once(("read", os.path.relpath(path, self._reading.files.folder)), read_whole)


def _merged(weaker: Any, stronger: Any) -> Any:
    try:
        return functions.call("merge", [weaker, stronger])
    except Invalid:
        return Unknown("inputs")


def _deeply(weaker: Any, stronger: Any) -> Any:
    if isinstance(weaker, Items) and isinstance(stronger, Items):
        return functions.call("concat", [weaker, stronger])
    if isinstance(weaker, Fields) and isinstance(stronger, Fields):
        both = {key: _deeply(weaker[key], stronger[key]) for key in weaker.keys() & stronger.keys()}
        return _merged(weaker, Fields({**stronger, **both}, stronger.places, stronger.is_open))
    is_a_collection = isinstance(stronger, Items | Fields)
    return unknown("merge", weaker, stronger) if is_a_collection and isinstance(weaker, Unknown) else stronger
