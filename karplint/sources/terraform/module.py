"""One instance of a module: its variables, locals, outputs, and the instances of its blocks."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from karplint.model import Position
from karplint.sources.argocd import globs
from karplint.sources.programs import PastALimit
from karplint.sources.terraform import encoding, file_functions, syntax, values, variable_types
from karplint.sources.terraform.expressions import Memory, Run, Scope
from karplint.sources.terraform.files import Files, is_an_override
from karplint.sources.terraform.syntax import Attribute, Block, Expression, JsonExpression
from karplint.sources.terraform.values import Fields, Invalid, Items, Text, Unknown, is_known, pairs_of, unknown
from karplint.sources.terraform.variables import NOT_GIVEN

MAX_INSTANCES = 1000
MAX_DEPTH = 10
_NAMING_ARGUMENTS = ("name", "name_prefix", "cluster_name", "node_iam_role_name", "iam_role_name")
_DATA_SOURCES = ("kubectl_path_documents", "kubectl_file_documents", "template_file")


class Instance(NamedTuple):
    """One of the resources or modules that a block stands for."""

    address: str
    block: Block
    scope: Scope
    doubt: str = ""
    """The unknown on which it depends whether this instance exists."""

    def value(self, name: str) -> Any:
        attribute = self.block.attributes.get(name)
        return None if attribute is None else self.scope.evaluate(attribute)

    def position_of(self, name: str) -> Position:
        attribute = self.block.attributes.get(name)
        return self.block.position if attribute is None else attribute.position

    def place_of(self, name: str) -> values.Place:
        return lambda _at_key: self.position_of(name)

    def fields(self) -> Fields:
        names = self.block.attributes
        return Fields({name: self.value(name) for name in names}, {name: self.place_of(name) for name in names})

    def settings(self, name: str) -> list[Any]:
        """The settings of this name, whether they are written as a list, as blocks, or as a dynamic block."""
        return values.as_list(self.value(name)) + [part.fields() for part in self.inner(name)]

    def inner(self, name: str) -> list["Instance"]:
        """The nested blocks of this name, with those that a dynamic block gives."""
        found = []
        for block in self.block.blocks:
            if block.kind == name:
                found.append(self._replace(block=block))
            elif block.kind == "dynamic" and block.labels == [name] and "for_each" in block.attributes:
                iterator = getattr(block.attributes.get("iterator"), "text", name)
                collection = self.scope.evaluate(block.attributes["for_each"])
                for key, value in pairs_of(collection) if isinstance(collection, Items | Fields | Unknown) else ():
                    scope = self.scope.with_names({iterator: Fields({"key": key, "value": value})})
                    found += [self._replace(block=content, scope=scope) for content in block.blocks]
        return found


def _shortened(key: str) -> str:
    """A whole manifest can be a key, and may be a Secret."""
    return unknown("text", key).name if "\n" in key else key


def _address_in(attribute: Attribute) -> str:
    return "".join((attribute.text if isinstance(attribute, Expression) else str(attribute.value)).split())


class Module:
    def __init__(self, folder: str, files: Files, run: Run, caller: Instance | None = None, depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise PastALimit(f"its modules are nested more than {MAX_DEPTH} deep")
        self._folder, self.files, self._caller, self._depth = folder, files, caller, depth
        self._prefix = f"{caller.address}." if caller else ""
        self.scope = Scope(self, run)
        self._blocks: dict[tuple[str, ...], Block] = {}
        self._locals: dict[str, Attribute] = {}
        self._moves: list[Block] = []
        self._once = Memory().once
        self._with_defaults: set[str] = set()
        for block in (block for file in files.configuration_in(folder) for block in file.blocks):
            key = (block.kind, *block.labels)
            if block.kind == "locals":
                self._locals |= block.attributes
            elif block.kind == "moved":
                self._moves.append(block)
            elif key in self._blocks and is_an_override(block.position.source.path):
                original = self._blocks[key]
                self._blocks[key] = original._replace(attributes=original.attributes | block.attributes)
            else:
                self._blocks[key] = block

    def instances(self, is_wanted: Callable[[Block], bool]) -> Iterator[Instance]:
        """The instances in this module and in its local modules."""
        for block in self._blocks.values():
            if self.folder_of(block):
                for _, child in self._children(block):
                    yield from child.instances(is_wanted)
            elif is_wanted(block):
                yield from (instance for _, instance in self._instances_of(block))

    def with_descendants(self) -> Iterator["Module"]:
        yield self
        for block in self._blocks.values():
            for _, child in self._children(block) if self.folder_of(block) else ():
                yield from child.with_descendants()

    def moves(self) -> Iterator[tuple[str, str]]:
        """The old and the new address of each `moved` block, here and in its local modules."""
        for module in self.with_descendants():
            for block in module._moves:
                ends = [block.attributes.get(end) for end in ("from", "to")]
                if len(texts := [_address_in(end) for end in ends if end]) == 2:
                    yield module._prefix + texts[0], module._prefix + texts[1]

    def declares(self, name: str, keys: list[str]) -> bool:
        """Whether a reference is to one of its resources, data sources or remote modules."""
        block = self._block_named([name, *keys])
        return block is not None and not self.folder_of(block)

    def look_up(self, name: str, keys: list[str]) -> tuple[Any, int]:
        first = "".join(keys[:1])
        if name == "var" and ("variable", first) in self._blocks:
            self.scope.run.variables.update(() if self._caller else [first])
            value = self._once(("var", first), lambda: self._variable(first))
            self.scope.run.defaults.update([tuple(keys)] if first in self._with_defaults else ())
            return value, 1
        if name == "local" and first in self._locals:
            return self._once(("local", first), lambda: self.scope.evaluate(self._locals[first])), 1
        if name == "path" and first == "cwd":
            return self.files.as_value(self.files.folder), 1
        if name == "path" and keys:
            return os.path.relpath(self._folder, self.files.folder) if first == "module" else ".", 1
        if name == "module" and (block := self._blocks.get((name, first))) and self.folder_of(block):
            return self._outputs(block, keys[1:2])
        if name == "data" and first in _DATA_SOURCES and (data := self._blocks.get((name, *keys[:2]))):
            return self._once((name, *keys[:2]), lambda: self._data_by_key(data)), 2
        if self.scope.run.attributes_of and (block := self._block_named([name, *keys])):
            used = 2 if name == "data" else 1
            wanted = "".join(keys[used : used + 1]) if name == "module" else ""
            found = self._once((name, *keys[:used], wanted), lambda: self._attributes(block, wanted))
            if found is not None:
                return found, used
        self._note_reference([name, *keys])
        return self._by_key([name, *keys]) or (Unknown(name), 0)

    def _by_key(self, steps: list[str]) -> tuple[Fields, int] | None:
        """For a whole block with for_each: an unknown for each instance, so that a loop over them keeps their names."""
        block = self._block_named(steps) if len(steps) == (3 if steps[0] == "data" else 2) else None
        if block is None or "for_each" not in block.attributes:
            return None
        given = self._once(("keys", *steps), lambda: Instance("", block, self.scope).value("for_each"))
        if not isinstance(given, Fields | Items) or not given or values.may_have_more(values.with_certain_keys(given)):
            return None
        keys, whole = [key for key, _ in pairs_of(given)], Unknown(".".join(steps))
        is_named = all(isinstance(key, str) and is_known(key) for key in keys)
        return (Fields({key: whole.under(key) for key in keys}), len(steps) - 1) if is_named else None

    def _block_named(self, steps: list[str]) -> Block | None:
        length = 3 if steps[0] == "data" else 2
        is_a_resource = steps[0] not in ("data", "module")
        return self._blocks.get(("resource", *steps[:length]) if is_a_resource else tuple(steps[:length]))

    def _attributes(self, block: Block, wanted: str) -> Any:
        """None if they are not known."""
        attributes_of = self.scope.run.attributes_of
        assert attributes_of
        is_repeated = bool(block.attributes.keys() & {"count", "for_each"})
        by_key = {key: attributes_of(one, "" if is_repeated else wanted) for key, one in self._instances_of(block)}
        if not is_repeated or any(value is None for value in by_key.values()):
            return by_key.get(None)
        if all(map(is_known, by_key)):
            return Items(by_key.values()) if "count" in block.attributes else Fields(by_key)
        # Whoever takes the first of an unknown number takes this one.
        return Items(by_key.values()) if "count" in block.attributes else None

    def _note_reference(self, steps: list[str]) -> None:
        """A data source depends on all its arguments. Other attributes, on their namesake, or on the names."""
        length = 3 if steps[0] == "data" else 2
        if (block := self._block_named(steps)) is None:
            return
        names = [name for name in steps[length : length + 1] if name in block.attributes and length == 2]
        names = names or [name for name in block.attributes if length == 3 or name in _NAMING_ARGUMENTS]
        inner = block.blocks if length == 3 else []

        def arguments() -> Any:
            return [
                [[*map(one.value, names)], [one._replace(block=part).fields() for part in inner]]
                for _, one in self._instances_of(block)
            ]

        self.scope.run.references[self._prefix, ".".join(steps[: length + 1])] = arguments

    def call(self, name: str, arguments: list[Any]) -> Any:
        return file_functions.call(name, arguments, self.files, self.scope.run)

    def conditions(self) -> Iterator[Callable[[], Any]]:
        """The module's validations and preconditions, each as a function that evaluates it."""
        for block in self._blocks.values():
            inner = [one for part in block.blocks for one in (part.blocks if part.kind == "lifecycle" else [part])]
            tests = [one for one in inner if one.kind in ("validation", "precondition")]
            for _, instance in self._instances_of(block)[:1] if tests else ():
                yield from (partial(instance._replace(block=test).value, "condition") for test in tests)

    def forget(self) -> None:
        """So that the run notes again what is looked up."""
        self._once = Memory().once
        self.scope.run.defaults.clear()

    @property
    def has_blanks_for_callers(self) -> bool:
        """Whether it is meant to be called, since nothing shows it to be run, and has used an empty default."""
        run = self.scope.run
        blocks = (one for block in self._blocks.values() for one in (block, *block.blocks))
        is_run = any(one.kind in ("provider", "backend", "cloud") for one in blocks)
        if is_run or run.given.is_stated or run.given.files:
            return False
        return any(self._once(("var", path[0]), lambda: None) in (None, "") for path in run.defaults)

    def _variable(self, name: str) -> Any:
        declared = Instance("", self._blocks["variable", name], self.scope)
        given = self.scope.run.given
        if self._caller:
            value = self._caller.value(name) if name in self._caller.block.attributes else NOT_GIVEN
        else:
            value = given.value_of(declared.block, self.scope.evaluate)
        is_a_default = value is NOT_GIVEN
        if is_a_default and ("default" not in declared.block.attributes or self._may_be_set_in_a_broken_file()):
            return Unknown(f"var.{name}")
        if is_a_default or (value is None and declared.value("nullable") is False):
            value = declared.value("default")
        if declared.value("sensitive") is True:
            return unknown(f"var.{name}", value)
        kind = declared.block.attributes.get("type")
        if isinstance(kind, JsonExpression):
            kind = syntax.parse_expression(str(kind.value), kind.position)
        value = variable_types.convert(value, kind, self.scope.evaluate) if isinstance(kind, Expression) else value
        if is_a_default and not self._caller:
            self._with_defaults.add(name)
            return given.in_place_of(name, value)
        return value

    def _may_be_set_in_a_broken_file(self) -> bool:
        return not self._caller and any(
            ".tfvars" in os.path.basename(path) or path.endswith(".hcl") for path in self.files.faults
        )

    def _instances_of(self, block: Block) -> list[tuple[Any, Instance]]:
        """Each with its key. An unknown count or for_each gives one."""
        address = self._prefix + ".".join(block.labels if block.kind == "resource" else [block.kind, *block.labels])
        whole = Instance(address, block, self.scope, self._caller.doubt if self._caller else "")
        if not block.attributes.keys() & {"count", "for_each"}:
            return [(None, whole)]
        is_counted = "count" in block.attributes
        given = values.with_certain_keys(whole.value("count" if is_counted else "for_each"))
        try:
            if is_counted and is_known(given):
                pairs = [(index, index) for index in range(min(int(values.as_number(given)), MAX_INSTANCES + 1))]
            else:
                pairs = pairs_of(given)
        except Invalid:
            pairs = pairs_of(given := unknown("invalid", given))
        if len(pairs) > MAX_INSTANCES:
            raise PastALimit(f"{address} has more than {MAX_INSTANCES:,} instances")
        is_doubtful = values.may_have_more(given)
        doubt = whole.doubt + (unknown("instances", [key for key, _ in pairs]).name if is_doubtful else "")
        found: list[tuple[Any, Instance]] = []
        self.scope.run.off += [] if pairs else [whole]
        for key, value in pairs:
            names = {"count": Fields({"index": key})} if is_counted else {"each": Fields({"key": key, "value": value})}
            index = "*" if not is_known(key) else f'"{_shortened(key)}"' if isinstance(key, str) else key
            index = f"*{len(found)}" if index == "*" and len(pairs) > 1 else index
            found.append((key, Instance(f"{address}[{index}]", block, self.scope.with_names(names), doubt)))
        return found

    def folder_of(self, call: Block) -> str | None:
        """None unless the block calls a module in the repository."""

        def find() -> str | None:
            source = Instance("", call, self.scope).value("source")
            if not isinstance(source, str) or not source.startswith(("./", "../")):
                return None
            folder = self.files.path_of(os.path.join(self._folder, source))
            return folder if folder and self.files.workspace.is_folder(folder) else None

        folder = self._once(("folder", *call.labels), find) if call.kind == "module" else None
        return None if isinstance(folder, Unknown) else folder

    def _children(self, call: Block) -> list[tuple[Any, "Module"]]:
        def load() -> list[tuple[Any, Module]]:
            folder, run, depth = self.folder_of(call) or "", self.scope.run, self._depth + 1
            return [(key, Module(folder, self.files, run, one, depth)) for key, one in self._instances_of(call)]

        children = self._once(("module", *call.labels), load)
        return [] if isinstance(children, Unknown) else children

    def _outputs(self, call: Block, wanted: list[str]) -> tuple[Any, int]:
        """Where one output is asked for, only that one is evaluated: the others may depend on the caller."""
        children = self._children(call)
        if len(children) == 1 and children[0][0] is None:
            outputs = children[0][1].own_outputs(wanted)
            if not wanted:
                return outputs, 1
            return outputs.get(wanted[0], Unknown(f"module.{call.labels[0]}.{wanted[0]}")), 2
        outputs = self._once(("outputs", *call.labels), lambda: self._outputs_by_key(call))
        return (Unknown("module"), 0) if isinstance(outputs, Unknown) else (outputs, 1)

    def _outputs_by_key(self, call: Block) -> Any:
        children = self._children(call)
        if not all(is_known(key) for key, _ in children):
            return Unknown("module")
        by_key = {key: child.own_outputs([]) for key, child in children}
        if "count" in call.attributes:
            return Items(by_key.values())
        return Fields({values.as_text(key): outputs for key, outputs in by_key.items()})

    @property
    def output_names(self) -> list[str]:
        return [key[1] for key in self._blocks if key[0] == "output" and len(key) == 2]

    def own_outputs(self, wanted: list[str]) -> Fields:
        names = [name for name in self.output_names if not wanted or name in wanted]
        return Fields({name: self._once(("output", name), partial(self._output, name)) for name in names})

    def _output(self, name: str) -> Any:
        output = Instance("", self._blocks["output", name], self.scope)
        return values.sensitive(output.value("value")) if output.value("sensitive") is True else output.value("value")

    def _data_by_key(self, block: Block) -> Any:
        read = self._rendered if block.labels[0] == "template_file" else self._documents
        by_key = {key: read(one) for key, one in self._instances_of(block)}
        if "count" in block.attributes:
            return Items(by_key.values())
        if "for_each" in block.attributes:
            return Fields(by_key) if all(map(is_known, by_key)) else Unknown(".".join(["data", *block.labels]))
        return by_key[None]

    def _rendered(self, data: Instance) -> Any:
        """The data source template_file, where its template is a whole file."""
        template = data.value("template")
        source = template.segments[0].written.source if isinstance(template, Text) and template.segments else None
        if not source or not re.fullmatch(r"file\([^()]*\)", data.block.written("template")):
            return Unknown(".".join(["data", *data.block.labels]))
        return Fields({"rendered": self.call("templatefile", [source.path, data.value("vars") or Fields({})])})

    def _documents(self, data: Instance) -> Any:
        """The data sources of the kubectl provider, which split files into documents."""
        pattern = data.value("pattern")
        unread = Unknown(".".join(["data", *data.block.labels]))
        if not is_known(pattern):
            return unread
        texts = [data.value("content")]
        if isinstance(pattern, str):
            if not self.files.path_of(pattern):
                return unread
            fixed, rest = globs.split(pattern)
            names = [fixed + name for name in self.call("fileset", [fixed, rest])] if rest else [fixed]
            is_plain, given = data.value("disable_template") is True, data.value("vars") or Fields({})
            texts = [
                self.call("file", [name]) if is_plain else self.call("templatefile", [name, given]) for name in names
            ]
        # The keys and indexes end up in the addresses of resources, which decide what Terraform deletes.
        documents = [document for text in texts for document in encoding.split(text)]
        by_link = {encoding.self_link(document) or str(index): document for index, document in enumerate(documents)}
        return Fields({"documents": Items(documents), "manifests": Fields(by_link)})
