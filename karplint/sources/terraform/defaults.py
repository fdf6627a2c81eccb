"""What karplint assumes of a root module's defaults, where nothing shows that it is run with them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from karplint.model import Position
from karplint.sources import subject
from karplint.sources.terraform import deliveries
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Module
from karplint.sources.terraform.syntax import Block
from karplint.sources.terraform.values import Fields, Unknown, Unlike, is_known
from karplint.sources.terraform.variables import VariablePath, Variables

_MOST_SWITCHES = 2
_MOST_TRIALS = 30
_BLANKS: tuple[Any, ...] = (None, "", [], {})


def without_refused(given: Variables, files: Files) -> Variables:
    """Defaults that fail the module's own validations or preconditions must be overridden, so they are unknown."""
    failing = (index for index, holds in enumerate(_module(files, given).conditions()) if holds() is False)
    assumed = dict(given.assumed)
    for index in islice(failing, _MOST_TRIALS):
        # Values are worked out only once, so it takes a new module to see what one condition depends on.
        module = _module(files, given)
        holds = list(module.conditions())[index]
        module.forget()
        holds()
        used = {path[:1]: module.look_up("var", list(path))[0] for path in list(module.scope.run.defaults)}
        blank = [path for path, value in used.items() if value in _BLANKS]
        assumed |= {path: Unknown(f"var.{path[0]}") for path in blank or used if path not in given.assumed}
    return replace(given, assumed=assumed)


def switches_for_pools(given: Variables, files: Files, off: list[Block], beyond: int = 0) -> dict[VariablePath, Any]:
    """Other values for one or two variables, with which some of the blocks that are `off` give pools.

    `beyond` is the number of resources that give pools without them.
    """
    places = {block.position for block in off if block.kind == "module" or subject.mentions_pools(block.text)}
    trials: list[dict[VariablePath, Any]] = [{}] if places else []
    for _ in range(_MOST_SWITCHES):
        # A condition may look at a second variable only once the first is on.
        further = (trial | {path: value} for trial in trials for path, value in _switches(given, trial, files, places))
        trials = list(islice(further, _MOST_TRIALS))
        counts = [_count_pools(without_refused(replace(given, assumed=trial), files), files) for trial in trials]
        if max(counts, default=0) > beyond:
            return trials[counts.index(max(counts))]
    return {}


def _switches(
    given: Variables, trial: dict[VariablePath, Any], files: Files, places: set[Position]
) -> list[tuple[VariablePath, Any]]:
    """The defaults on which the instances of some blocks depend, each with another value. The likeliest is first."""
    module = _module(files, replace(given, assumed=trial))
    list(module.instances(lambda block: block.position in places))
    found = {path: value for used in sorted(module.scope.run.defaults) for path, value in _switches_in(used, module)}
    untried = (pair for pair in found.items() if pair[0] not in trial)
    return sorted(untried, key=lambda pair: not subject.mentions_pools(" ".join(pair[0])))


def spelled(switches: dict[VariablePath, Any]) -> str:
    def words(path: VariablePath, value: Any) -> str:
        return f"var.{'.'.join(path)} {f'is {str(value).lower()}' if is_known(value) else 'is set'}"

    return " and ".join(words(*pair) for pair in switches.items())


def _module(files: Files, given: Variables) -> Module:
    """A trial's files are not the root's inputs."""
    return Module(files.folder, files.for_a_trial(), Run(given=given))


def _switches_in(used: VariablePath, module: Module) -> Iterator[tuple[VariablePath, Any]]:
    path, value = used[:1], module.look_up("var", list(used))[0]
    while isinstance(value, Fields) and used[len(path) :] and used[len(path)] in value:
        path, value = used[: len(path) + 1], value[used[len(path)]]
    yield from _other_values(path, value)


def _other_values(path: VariablePath, value: Any, is_a_part: bool = False) -> Iterator[tuple[VariablePath, Any]]:
    if isinstance(value, Fields) and value:
        for key, part in value.items():
            yield from _other_values((*path, key), part, is_a_part=True)
    elif value is False or (is_known(value) and not is_a_part):
        yield path, not value if type(value) is bool else Unlike(f"var.{'.'.join(path)}", value)


def _count_pools(given: Variables, files: Files) -> int:
    module = _module(files, given)
    instances = module.instances(deliveries.is_wanted)
    return sum(found.may_give_pools for one in instances for found in deliveries.of_instance(one, module.files))
