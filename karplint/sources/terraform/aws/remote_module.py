"""What the models of remote modules share."""

from typing import Any

from karplint.model.account import ResourceType
from karplint.sources.terraform.aws.arguments import Arguments
from karplint.sources.terraform.aws.resources import Builder
from karplint.sources.terraform.versions import LAST, Version


class RemoteModule:
    """By itself, a module that is not known."""

    majors: tuple[int, ...] = ()
    """The major versions whose source the model was taken from. Empty if the model holds for any."""
    unseen: tuple[ResourceType, ...] = tuple(ResourceType)
    """What it may create, unless its own `add_to` tells."""

    def __init__(self, call: Arguments, version: Version) -> None:
        self.call, self.version = call, version

    @classmethod
    def major_for(cls, call: Arguments) -> int:
        """For a call with no upper bound on its version: the newest major version that takes its arguments."""
        return max(cls.majors, default=LAST)

    def outputs(self, wanted: str) -> Any:
        """None if none is known. `wanted` is the name of the one that is asked for, or is empty."""
        return None

    def add_to(self, built: Builder) -> None:
        built.account.unseen.update(self.unseen)
