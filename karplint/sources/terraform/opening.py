"""Opens a root module with the variables that it is run with."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from karplint.sources import subject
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
    """The addresses that exist only thanks to that, or to the next."""
    further_switches: str = ""
    """What was assumed to turn further pools on, for those alone."""


def unit_of(root: Root, files: Files) -> terragrunt.Unit | None:
    """For a Terragrunt unit. From here on, `files` are those of its module."""
    if not is_a_unit(root.file):
        return None
    from karplint.sources.terraform.dependencies import output_of

    unit = terragrunt.read(root.file, files, partial(output_of, workspace=files.workspace))
    files.move_to(unit.folder or files.folder)
    return unit


def evaluate(root: Root, unit: terragrunt.Unit | None, files: Files) -> Evaluation:
    stated = _stated(root, unit, files)
    plain = _evaluate(stated, files)
    if stated.is_stated:
        return plain
    if any(found.may_give_pools for found in plain.deliveries.values()):
        return _with_further_pools(plain, stated, files)
    switches = defaults.switches_for_pools(stated, files, [one.block for one in plain.module.scope.run.off])
    if not switches:
        return plain
    module, found, *_ = _evaluate(replace(stated, assumed=switches), files)
    return Evaluation(module, found, defaults.spelled(switches), frozenset(found.keys() - plain.deliveries.keys()))


def _with_further_pools(plain: Evaluation, stated: Variables, files: Files) -> Evaluation:
    """A switch that also turns something off chooses between alternatives, which are not checked together."""
    off = [one.block for one in plain.module.scope.run.off if subject.holds_pools(one.block.text)]
    found = dict(plain.deliveries)
    switches = defaults.switches_for_pools(stated, files, off, sum(one.may_give_pools for one in found.values()))
    switched = _evaluate(replace(stated, assumed=switches), files).deliveries if switches else {}
    added = {address: one for address, one in switched.items() if address not in found and one.may_give_pools}
    if not added or not found.keys() <= switched.keys():
        return plain
    return Evaluation(plain.module, found | added, "", frozenset(added), defaults.spelled(switches))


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
