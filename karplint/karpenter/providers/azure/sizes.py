"""Tells a misspelt VM size or family from one that is only newer than the names that upstream knows."""

import os
import re
from functools import cache

from karplint.karpenter.labels import INSTANCE_TYPE
from karplint.karpenter.providers.azure.labels import SKU_FAMILY, SKU_NAME, SKU_VERSION
from karplint.system import closest, deferred

FILE = os.path.join(os.path.dirname(__file__), "sizes.txt")
PREFIX = "Standard_"
# As in Standard_NC24-12ads_A100_v4: the family, the CPUs, how many of those are active, and the rest.
_SIZE = deferred(rf"{PREFIX}(?P<letters>[A-Z]{{1,3}})[0-9]{{1,4}}(?P<active>-[0-9]+)?(?P<rest>[a-z]*(_\w+)?)")
_VERSION = deferred(r"_v([0-9]{1,2})(_|$)")
# A series gets more sizes in its first years.
_NEWEST_COMPLETE_VERSION = 5


def implied_by_name(key: str, value: str) -> dict[str, str]:
    if key not in (INSTANCE_TYPE, SKU_NAME) or not (size := _SIZE.fullmatch(value)):
        return {key: value}
    version = _VERSION.search(size["rest"])
    implied = {INSTANCE_TYPE: value, SKU_NAME: value, SKU_FAMILY: size["letters"][0]}
    return implied | ({SKU_VERSION: version[1]} if version else {})


def values_of(key: str) -> set[str]:
    """The values that the known sizes have for a label, if the label follows from a size's name."""
    implied = (implied_by_name(SKU_NAME, name) for name in _known() if "-" not in name)
    return {labels[key] for labels in implied if key in labels}


def misnamed(key: str, value: str) -> tuple[str, str] | None:
    if key == SKU_FAMILY:
        families = {name[len(PREFIX)] for name in _known()}
        first = value.removeprefix(PREFIX)[:1].upper()
        return None if value in families else ("there is no such VM family", first if first in families else "")
    if key not in (INSTANCE_TYPE, SKU_NAME):
        return None
    size = _SIZE.fullmatch(value)
    if size and size["active"]:
        return "Karpenter leaves out the sizes with constrained CPUs", ""
    if value in _known():
        return None
    in_another_case = _by_folded_name().get(value.lower()) or _by_folded_name().get((PREFIX + value).lower())
    if size and not in_another_case and not _is_of_a_complete_series(size):
        return None
    return "there is no such VM size", in_another_case or closest(value, _known(), 0.85) or ""


def _is_of_a_complete_series(size: re.Match[str]) -> bool:
    version = _VERSION.search(size["rest"])
    is_old = size["letters"] in ("B", "D", "E", "F") and (not version or int(version[1]) <= _NEWEST_COMPLETE_VERSION)
    return is_old and (size["letters"], size["rest"]) in _series()


@cache
def _known() -> frozenset[str]:
    with open(FILE, encoding="utf-8") as file:
        return frozenset(PREFIX + name for line in file if not line.startswith("#") for name in line.split())


@cache
def _by_folded_name() -> dict[str, str]:
    return {name.lower(): name for name in _known()}


@cache
def _series() -> set[tuple[str, str]]:
    return {(size["letters"], size["rest"]) for size in map(_SIZE.fullmatch, _known()) if size}
