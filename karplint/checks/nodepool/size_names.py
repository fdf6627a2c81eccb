"""For a provider with no catalogue: the sizes and families in a pool that no node has."""

from collections.abc import Iterator

from karplint.capacity.pools import Launcher, path_of_value
from karplint.checks.problem import Problem
from karplint.clusters import Resource


def misnamed(pool: Resource, launcher: Launcher, subject: str, leaving_no_value: bool) -> Iterator[Problem]:
    """Wrong sizes, in the lists with no right value or else in the other lists. `subject` starts each message."""
    for path, term in launcher.terms.items():
        faults = [pool.provider.misnamed(term.label, value) for value in term.values] if term.operator == "In" else []
        if all(faults) != leaving_no_value:
            continue
        for index, fault in enumerate(faults):
            if fault:
                why, meant = fault
                message = f"{subject} lists {term.values[index]}, and {why}"
                advice = f"did you mean {meant}?" if meant else "correct the value, or remove it"
                yield Problem(pool.manifest, path_of_value(path, index), message, help=advice)
