"""For a provider with no catalogue: the sizes and families in a pool that no node has."""

from collections.abc import Iterator

from karplint.checks.problem import Problem
from karplint.inventory.resource import Resource
from karplint.karpenter.scheduling.pools import Launcher
from karplint.kube.objects import KeyPath


def misnamed(pool: Resource, launcher: Launcher) -> Iterator[tuple[Problem, bool]]:
    """Each with whether the pool is left with no value of that label."""
    for path, term in launcher.terms.items():
        faults = [pool.provider.misnamed(term.label, value) for value in term.values] if term.operator == "In" else []
        for index, fault in enumerate(faults):
            if fault:
                at: KeyPath = (*path, "values", index) if type(path[-1]) is int else path
                advice = f"did you mean {fault[1]}?" if fault[1] else "correct the value, or remove it"
                yield (
                    Problem(pool.manifest, at, f"{pool} lists {term.values[index]}, and {fault[0]}", help=advice),
                    all(faults),
                )
