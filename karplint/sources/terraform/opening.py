"""Opens a root module with the variables that it is run with."""

import os
from dataclasses import replace
from typing import NamedTuple

from karplint.sources.terraform import defaults, deliveries, terragrunt
from karplint.sources.terraform.deliveries import Delivery
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Module
from karplint.sources.terraform.search import is_a_unit
from karplint.sources.terraform.variables import Variables


class Evaluation(NamedTuple):
    module: Module
    deliveries: dict[str, Delivery]
    switches: str = ""
    """What was assumed to turn its pools on."""
    switched_on: frozenset[str] = frozenset()
    """The addresses that exist only thanks to that."""


def unit_of(root: Root, files: Files) -> terragrunt.Unit | None:
    """For a Terragrunt unit. From here on, `files` are those of its module."""
    if not is_a_unit(root.file):
        return None
    unit = terragrunt.read(root.file, files)
    if unit.folder and unit.folder != files.folder:
        files.laid_over, files.folder = os.path.dirname(root.file), unit.folder
    return unit


def evaluate(root: Root, unit: terragrunt.Unit | None, files: Files) -> Evaluation:
    stated = _stated(root, unit, files)
    plain = _evaluate(stated, files)
    if stated.is_stated or any(found.may_give_pools for found in plain.deliveries.values()):
        return plain
    switches = defaults.switches_for_pools(stated, files, [one.block for one in plain.module.scope.run.off])
    if not switches:
        return plain
    module, found, *_ = _evaluate(replace(stated, assumed=switches), files)
    return Evaluation(module, found, defaults.spelled(switches), frozenset(found.keys() - plain.deliveries.keys()))


def variables_of(root: Root, unit: terragrunt.Unit | None, files: Files) -> tuple[Variables, str]:
    """The variables that `evaluate` goes by, and the switches among them in words."""
    if unit or root.variable_files or root.assignments:
        return defaults.without_refused(_stated(root, unit, files), files), ""
    evaluation = evaluate(root, unit, files)
    return evaluation.module.scope.run.given, evaluation.switches


def _stated(root: Root, unit: terragrunt.Unit | None, files: Files) -> Variables:
    named = [*(unit.variable_files if unit else ()), *root.variable_files]
    parsed = [*files.automatic_variables(), *files.parsed(named)]
    return Variables(unit and unit.inputs, parsed, root.assignments, is_stated=bool(unit or named or root.assignments))


def _evaluate(given: Variables, files: Files) -> Evaluation:
    module = Module(files.folder, files, Run(given=defaults.without_refused(given, files)))
    return Evaluation(module, deliveries.of(module))
