"""The values that a root module is run with, and those that karplint assumes in place of its defaults."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from karplint.sources.terraform import encoding, syntax
from karplint.sources.terraform.syntax import Attribute, Block, Expression, Unparsable
from karplint.sources.terraform.values import Fields, Unknown, is_known, may_have_more, unknown

VariablePath = tuple[str, ...]
"""The name of a variable, and the keys that lead to a part of it."""

NOT_GIVEN = object()
_TO_BE_REPLACED = re.compile(r"(?i)change[-_ ]?me|replace[-_ ]?me|to[-_ ]?do|tbd|x{4,}|<[\w -]+>|your[-_][\w-]+")


@dataclass(frozen=True)
class Variables:
    inputs: Any = None
    """Terragrunt's. They arrive through the environment, so every file outranks them."""
    files: Sequence[Block] = ()
    """Weakest first."""
    assignments: Sequence[str] = ()
    is_stated: bool = False
    """Something shows how the module is run, so its other variables do keep their defaults."""
    assumed: Mapping[VariablePath, Any] = field(default_factory=dict)

    def value_of(self, variable: Block, evaluate: Callable[[Attribute], Any]) -> Any:
        name, kind = variable.labels[0], variable.attributes.get("type")
        for given, _, text in (assignment.partition("=") for assignment in reversed(self.assignments)):
            if given == name:
                return _typed_in(text, variable, evaluate)
        for file in reversed(self.files):
            if name in file.attributes:
                return evaluate(file.attributes[name])
        if isinstance(self.inputs, Fields) and (value := self.inputs.get(name)) is not None:
            # Without a type, Terraform takes the text in the environment as it is.
            return value if kind or isinstance(value, str) else encoding.to_json(value)
        return Unknown(f"var.{name}") if may_have_more(self.inputs) else NOT_GIVEN

    def in_place_of(self, name: str, default: Any) -> Any:
        if isinstance(default, str) and _TO_BE_REPLACED.fullmatch(default):
            return Unknown(f"var.{name}")
        for path, value in self.assumed.items():
            default = _with(default, path[1:], value) if path[0] == name else default
        return default


def _typed_in(text: str, variable: Block, evaluate: Callable[[Attribute], Any]) -> Any:
    """The value of -var is text, unless the variable's type is a collection."""
    kind = variable.attributes.get("type")
    if kind is None or (kind.text if isinstance(kind, Expression) else kind.value) in ("string", "number", "bool"):
        return text
    try:
        return evaluate(syntax.parse_expression(text, variable.position))
    except Unparsable:
        raise Unparsable(variable.position, f"the value given for {variable.labels[0]} is not valid HCL") from None


def _with(holder: Any, keys: VariablePath, value: Any) -> Any:
    if not keys:
        return value
    if not isinstance(holder, Fields):
        return holder if is_known(holder) else unknown("assumed", holder)
    return Fields({**holder, keys[0]: _with(holder.get(keys[0]), keys[1:], value)}, holder.places, holder.is_open)
