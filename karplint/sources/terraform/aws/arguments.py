"""The arguments of a resource or a remote module, read as the names and tags of an account."""

from collections.abc import Iterator
from typing import Any

from karplint.model import Position
from karplint.model.account import ANY, GENERATED, Named, Tagged
from karplint.sources.terraform import functions
from karplint.sources.terraform.module import Instance
from karplint.sources.terraform.objects import position_in
from karplint.sources.terraform.values import Fields, Invalid, Items, Text, Unknown, as_list, as_text, is_known, unknown

NETWORK = "created-network"
"""Marks the unknown id of each VPC and subnet that the root creates."""


class Arguments:
    """The arguments of a block, which are evaluated when they are asked for, or the fields of an object."""

    def __init__(self, given: Instance | Any, address: str, at: Position) -> None:
        self._given, self.address, self.at = given, address, at

    @staticmethod
    def of(instance: Instance) -> "Arguments":
        return Arguments(instance, instance.address, instance.block.position)

    def value(self, name: str, default: Any = None) -> Any:
        given = self._given
        if isinstance(given, Instance):
            found = given.value(name)
        elif isinstance(given, Fields) and (name in given or not given.is_open):
            found = given.get(name)
        else:
            found = None if given is None else unknown(name, self.address)
        return default if found is None else found

    @property
    def names(self) -> list[str]:
        given = self._given.block.attributes if isinstance(self._given, Instance) else self._given
        return list(given) if isinstance(given, dict) else []

    @property
    def cluster(self) -> str:
        return self.text("cluster_name", ANY)

    def written(self, name: str = "") -> str:
        """The text of one argument, or of them all, to search in."""
        if not isinstance(self._given, Instance):
            return repr(self.value(name) if name else self._given)
        return self._given.block.written(name) if name else self._given.block.text

    def position_of(self, name: str) -> Position:
        given = self._given
        return given.position_of(name) if isinstance(given, Instance) else position_in(given, (name,), False, self.at)

    def text(self, name: str, default: str = "") -> str:
        return text_of(self.value(name)) or default

    def texts(self, name: str) -> list[str]:
        return texts_of(self.value(name))

    def named(self, name: str, default: str = "") -> Named:
        return Named(self.text(name, default), self.position_of(name))

    def may_be_on(self, name: str, default: bool = True) -> bool:
        return self.value(name, default) not in (False, "false")

    def part(self, name: str) -> "Arguments":
        """An argument that is an object, or the first block of this name."""
        return next(self.blocks(name), Arguments(None, f"{self.address}.{name}", self.at))

    def blocks(self, name: str) -> Iterator["Arguments"]:
        """The blocks of this name, however they are written."""
        given = self._given
        if isinstance(given, Instance) and name not in given.block.attributes:
            parts: list[Any] = given.inner(name)
        else:
            parts = as_list(self.value(name))
        for index, part in enumerate(parts):
            at = part.block.position if isinstance(part, Instance) else self.position_of(name)
            yield Arguments(part, f"{self.address}.{name}.{index}", at)

    def each(self, name: str) -> Iterator[tuple[str, "Arguments"]]:
        """The objects of a list or a map, with their keys. What is unknown gives one, of which all is unknown."""
        value, at = self.value(name), self.position_of(name)
        pairs = value.items() if isinstance(value, Fields) else enumerate(value) if isinstance(value, Items) else ()
        for key, item in pairs:
            yield str(key), Arguments(item, f"{self.address}.{name}.{key}", position_in(value, (key,), True, at))
        if isinstance(value, Unknown):
            yield ANY, Arguments(value, f"{self.address}.{name}", at)

    def over(self, defaults: Any) -> "Arguments":
        """For an object: with these for what it does not set."""
        try:
            return Arguments(functions.call("merge", [defaults, self._given]), self.address, self.at)
        except Invalid:
            return Arguments(Unknown("arguments"), self.address, self.at)

    def random(self, label: str = GENERATED) -> str:
        """A part of a name that only AWS knows. It is the same wherever this resource is referred to."""
        return str(unknown(label, self.address))

    def own_name(self, argument: str = "name") -> Named:
        """By the usual pair of arguments, of which neither need be given."""
        is_whole = self.value(argument) is not None
        return self.named(argument) if is_whole else Named(self.text(f"{argument}_prefix") + self.random(), self.at)

    def name_or_prefix(self, name: str, default: str, switch: str) -> Named:
        """As the usual modules name things: with a random suffix, unless that is switched off."""
        given, is_a_prefix = self.named(name, default), self.value(switch, True)
        generated = f"-{self.random(f'{name}.{GENERATED}')}"
        suffix = generated if is_a_prefix is True else self.random(name) * self.may_be_on(switch)
        return given._replace(name=given.name + suffix)


def text_of(value: Any) -> str:
    return "" if value is None else ANY if isinstance(value, Items | Fields) else str(as_text(value))


def texts_of(value: Any) -> list[str]:
    items = list(value.values() if isinstance(value, Fields) else value if isinstance(value, Items) else [value])
    return [text_of(item) for item in items if item is not None] + [ANY] * getattr(value, "is_open", False)


def as_value(name: str) -> Text:
    return Text.of(name, is_known="<<" not in name)


def attributes(**named: Any) -> Fields:
    """Any other attribute is unknown."""
    return Fields({key: as_value(one) if type(one) is str else one for key, one in named.items()}, is_open=True)


def role_outputs(role: str, **more: Any) -> Fields:
    """The outputs by which the usual modules give their role."""
    return attributes(iam_role_name=role, iam_role_arn=arn_of("role", role), **more)


def arn_of(kind: str, name: str) -> str:
    return f"arn:aws:sqs:{ANY}:{ANY}:{name}" if kind == "queue" else f"arn:aws:iam::{ANY}:{kind}/{name}"


def tagged(at: Position, *layers: Any, name: str = "") -> Tagged:
    """The layers are maps of tags, weakest first."""
    try:
        tags = functions.call("merge", [Fields(one) if type(one) is dict else one for one in layers])
    except Invalid:
        tags = None
    if not isinstance(tags, Fields):
        return Tagged({}, at, True, name)
    found = {key: Named(text_of(value), position_in(tags, (key,), False, at)) for key, value in tags.items()}
    # A key such as kubernetes.io/cluster/<<name>> is only partly unknown, and stands for no others.
    is_open = any(isinstance(one, Unknown) or _has_further_keys(one) for one in layers)
    own = {key: tag for key, tag in found.items() if not key.startswith("<<")}
    return Tagged(own, at, is_open, name)


def _has_further_keys(tags: Any) -> bool:
    return isinstance(tags, Fields) and not is_known(tags) and any(key.startswith("<<") for key in tags)
