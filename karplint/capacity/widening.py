"""Edits that let a pool launch cheaper nodes. Each only adds to what the pool allows, so no node drifts."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.capacity import catalogue
from karplint.capacity.catalogue import TypeSet, own_name
from karplint.capacity.pools import CLAIM, Launcher
from karplint.capacity.prices import SPOT
from karplint.capacity.values import Term, Values, combined, one_of, values_of
from karplint.karpenter import labels
from karplint.karpenter.requirements import CATEGORY, FAMILY, GENERATION, SIZE
from karplint.kube import KeyPath, clone, dig

FAMILIES, SMALLER, LARGER, GRAVITON = "more-families", "smaller-sizes", "larger-sizes", "graviton"
_OF_FAMILIES = (labels.INSTANCE_TYPE, FAMILY, CATEGORY, GENERATION, f"{labels.AWS_DOMAIN}/instance-cpu-manufacturer")
_OF_SIZES = (labels.INSTANCE_TYPE, SIZE, catalogue.CPU, catalogue.MEMORY)
# Current types for general use, with no local disk and nothing else that costs extra.
_PLAIN_FAMILY = re.compile(r"[cmr][67][aig]")
_LEAST_CORES, _MOST_CORES = 2, 64


class PoolEdit(NamedTuple):
    kind: str
    title: str
    pool: Launcher
    changes: dict[KeyPath, Any]
    """The new value at each path."""

    def applied(self) -> Launcher:
        obj = clone(self.pool.obj)
        for path, value in self.changes.items():
            dig(obj, *path[:-1])[path[-1]] = value
        return self.pool.edited(obj)


def widenings(pool: Launcher) -> Iterator[PoolEdit]:
    if pool.offer is None or pool.is_static or not pool.is_settled or not pool.launchable:
        return
    known, now = pool.offer.catalogue, pool.launchable
    cores = sorted(map(int, known.values_among(catalogue.CPU, now)))

    def with_cores(least: int, most: int) -> TypeSet:
        return known.matching(catalogue.CPU, Values(is_complement=True, low=least, high=most))

    metal = known.matching(catalogue.HYPERVISOR, one_of(""))
    plain = known.matching(
        FAMILY, one_of(*filter(_PLAIN_FAMILY.fullmatch, known.values_among(FAMILY, known.everything)))
    )
    plain &= with_cores(cores[0], cores[-1]) & ~metal if now & ~known.with_accelerators else 0
    arm = known.matching(labels.ARCH, one_of("arm64"))
    same_arch = known.matching(labels.ARCH, one_of(*known.values_among(labels.ARCH, now)))
    same_families = known.matching(FAMILY, one_of(*known.values_among(FAMILY, now))) & ~metal
    wanted = {
        FAMILIES: ("allow more families", _OF_FAMILIES, plain & same_arch),
        SMALLER: ("allow smaller sizes", _OF_SIZES, same_families & with_cores(_LEAST_CORES, cores[0] - 1)),
        LARGER: ("allow larger sizes", _OF_SIZES, same_families & with_cores(cores[-1] + 1, _MOST_CORES)),
        GRAVITON: (
            "allow Graviton",
            (*_OF_FAMILIES, labels.ARCH),
            0 if now & arm or pool.setup.is_windows else plain & arm,
        ),
    }
    for kind, (title, keys, types) in wanted.items():
        edit = PoolEdit(kind, title, pool, _admitting(pool, keys, types))
        # Where only the names of families keep Arm out, a wider generation would let it in unnoticed.
        if edit.changes and (kind == GRAVITON or not edit.applied().launchable & ~same_arch):
            yield edit
    if SPOT not in pool.capacity_types:
        own = ((path, term) for path, term in _requirements(pool) if term.label == labels.CAPACITY_TYPE)
        changes = {(*path, "values"): [*term.values, SPOT] for path, term in own if term.operator == "In"}
        yield from [PoolEdit(SPOT, "allow spot", pool, changes)] if changes else []


def _requirements(pool: Launcher) -> list[tuple[KeyPath, Term]]:
    return [(path, term) for path, term in pool.terms.items() if path[: len(CLAIM)] == CLAIM]


def _admitting(pool: Launcher, keys: tuple[str, ...], types: TypeSet) -> dict[KeyPath, Any]:
    """Widens the requirements on some labels, for those of some types that the pool's other terms allow."""
    assert pool.offer
    edited = {path: term for path, term in _requirements(pool) if own_name(term.label) in keys}
    types &= pool.matching(combined(term for path, term in pool.terms.items() if path not in edited))
    changes: dict[KeyPath, Any] = {}
    for path, term in edited.items():
        lacking = [one for one in pool.offer.catalogue.values_among(term.label, types) if not values_of(term).has(one)]
        if not lacking:
            continue
        numbers = sorted(int(one) for one in lacking if one.isdigit())
        if term.operator == "In":
            changes[*path, "values"] = [*term.values, *(map(str, numbers) if numbers else sorted(lacking))]
        elif term.operator == "NotIn":
            left = [one for one in term.values if one not in lacking]
            changes |= {(*path, "values"): left} | ({} if left else {(*path, "operator"): "Exists"})
        elif numbers and term.operator in ("Gt", "Gte", "Lt", "Lte"):
            bounds = {"Gt": numbers[0] - 1, "Gte": numbers[0], "Lt": numbers[-1] + 1, "Lte": numbers[-1]}
            changes[*path, "values"] = [str(bounds[term.operator])]
    return changes
