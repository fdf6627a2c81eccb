"""Tells a misspelt instance type, family or size from one that is only newer, or older, than the catalogue."""

import re
from functools import cache, lru_cache

from karplint.capacity import catalogue
from karplint.capacity.catalogue import Catalogue
from karplint.capacity.values import Values
from karplint.karpenter import labels, requirements
from karplint.karpenter.requirements import CATEGORY, FAMILY, GENERATION, SIZE
from karplint.system import closest

NAME_LABELS = (labels.INSTANCE_TYPE, FAMILY, SIZE)
# AWS adds values of these labels, and the catalogue lacks some retired ones.
_GROWING_LABELS = frozenset(
    key for key in catalogue.LABELS if key.endswith(("-name", "-manufacturer")) or key in (*NAME_LABELS, CATEGORY)
)
_SIZE = re.compile(r"nano|micro|small|medium|large|([2-9]|[1-9][0-9]{1,3})?xlarge|metal(-[a-z0-9]+xl[a-z0-9-]*)?")
_FAMILY = re.compile(r"([a-z]+(-[0-9]+tb)?1?[0-9])([a-z]*)(-[a-z0-9]+)*|mac-[a-z0-9]+")
# The catalogue has every family that these ever had.
_COMPLETE_CATEGORIES = ("c", "m", "r", "t")


@lru_cache(maxsize=4096)
def may_want_unknown_types(key: str, wanted: Values, types: Catalogue) -> bool:
    """Whether a requirement asks for instance types that may exist, although the catalogue lacks them."""
    if key == GENERATION:
        # The newest generation is still coming out, one family at a time.
        newest = _newest_generation()
        return wanted != Values() and not any(wanted.has(str(older)) for older in range(newest))
    if key not in _GROWING_LABELS or wanted.is_complement:
        return False
    return any(not is_known(key, value, types) and not is_typo(key, value) for value in wanted.listed)


def is_known(key: str, value: str, types: Catalogue) -> bool:
    return value in types.by_value(key) or value in catalogue.built_in().by_value(key)


def is_malformed(key: str, value: str) -> bool:
    """Whether a value does not even have the form that those of its label have."""
    if key == labels.INSTANCE_TYPE:
        family, _, size = value.partition(".")
        return is_malformed(FAMILY, family) or is_malformed(SIZE, size)
    if key in (SIZE, FAMILY):
        return not (_SIZE if key == SIZE else _FAMILY).fullmatch(value)
    return value != value.lower() or (key == CATEGORY and not value.isalpha())


def is_typo(key: str, value: str) -> bool:
    """Whether a value that the catalogue lacks cannot be real."""
    if is_malformed(key, value) or key not in (FAMILY, labels.INSTANCE_TYPE):
        return is_malformed(key, value)
    family, _, size = value.partition(".")
    if family not in catalogue.built_in().by_value(FAMILY):
        return _is_misspelt_family(family)
    # A family gets more sizes in its first years. Its last ones are for bare metal.
    return (_generations_behind(family) >= 2 or family.startswith(("t2", "t3", "t4"))) and not size.startswith("metal")


def intended(key: str, value: str) -> str | None:
    """The known value that a typo most likely stands for."""
    known = [candidate for candidate in catalogue.built_in().by_value(key) if candidate]
    family, dot, _ = value.lower().partition(".")
    if key == FAMILY and family in known:
        return family
    same_family = [candidate for candidate in known if dot and candidate.startswith(family + dot)]
    return closest(value, same_family or known)


def _is_misspelt_family(family: str) -> bool:
    parts = _FAMILY.fullmatch(family)
    if not parts or not parts[1]:
        return False
    category = requirements.implied_by_name(FAMILY, family).get(CATEGORY)
    if category in _COMPLETE_CATEGORIES and _generations_behind(family) >= 2:
        return True
    # The letters of a known family, doubled or in another order.
    return not parts[4] and (parts[1], frozenset(parts[3])) in _letters_of_families()


def _generations_behind(family: str) -> int:
    implied = requirements.implied_by_name(FAMILY, family)
    return _newest_generation(implied[CATEGORY]) - int(implied[GENERATION]) if CATEGORY in implied else 0


@cache
def _newest_generation(category: str = "") -> int:
    shipped = catalogue.built_in()
    types = shipped.by_value(CATEGORY).get(category, 0) if category else shipped.everything
    return max(map(int, shipped.values_among(GENERATION, types)), default=0)


@cache
def _letters_of_families() -> set[tuple[str, frozenset[str]]]:
    matches = (_FAMILY.fullmatch(family or "") for family in catalogue.built_in().by_value(FAMILY))
    return {(parts[1], frozenset(parts[3])) for parts in matches if parts and parts[1] and not parts[4]}
