"""The outputs of the Terragrunt units that another depends on, as far as they name a cluster or its parts."""

import os
import re
from contextlib import suppress
from functools import partial
from typing import Any

from karplint.model import Position
from karplint.sources.programs import RenderError
from karplint.sources.terraform import terragrunt
from karplint.sources.terraform.aws import modules
from karplint.sources.terraform.aws.arguments import Arguments, text_of
from karplint.sources.terraform.aws.attributes import attributes_of
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Module
from karplint.sources.terraform.values import Fields, Invalid, is_known
from karplint.sources.terraform.variables import Variables
from karplint.sources.workspace import Workspace

# Working out every output would evaluate each unit again for each one that depends on it.
_NAMING = re.compile(r"\w*(cluster_(name|id)|(role|queue|profile)_name)")
_MOST_DEPTH = 3


def output_of(path: str, name: str, workspace: Workspace, depth: int = 0) -> Any:
    """`path` is the unit's file. None unless the output is a text that is wholly known."""
    if not _NAMING.fullmatch(name) or depth >= _MOST_DEPTH:
        return None
    files, value = Files(os.path.dirname(path), workspace), None
    with suppress(Invalid, RenderError):
        unit = terragrunt.read(path, files, partial(output_of, workspace=workspace, depth=depth + 1))
        if unit.folder is None:
            call = Arguments(unit.inputs, "the unit", Position(workspace.source(path)))
            outputs = modules.model_of(call, text_of(unit.source)).outputs(name)
        else:
            files.move_to(unit.folder)
            parsed = [*files.automatic_variables(), *files.parsed(unit.variable_files)]
            run = Run(given=Variables(unit.inputs, parsed, is_stated=True), attributes_of=attributes_of)
            outputs = Module(files.folder, files, run).own_outputs([name])
        value = outputs.get(name) if isinstance(outputs, Fields) and not files.faults else None
    return value if isinstance(value, str) and is_known(value) else None
