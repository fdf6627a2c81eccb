"""What is known of a resource or a remote module before it is applied."""

from typing import Any

from karplint.sources.terraform.aws import modules, resources
from karplint.sources.terraform.aws.arguments import Arguments
from karplint.sources.terraform.module import Instance


def attributes_of(instance: Instance, wanted: str) -> Any:
    given, block = Arguments.of(instance), instance.block
    if block.kind == "module":
        return modules.model_of(given, given.text("source")).outputs(wanted)
    known = resources.ATTRIBUTES.get(block.labels[0])
    return known(given) if known else None
