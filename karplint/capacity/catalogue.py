"""The facts of EC2's instance types. A set of types is an int, with one bit for each row of the catalogue."""

import csv
import os
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate

from karplint.capacity.values import Values
from karplint.karpenter import labels, requirements
from karplint.karpenter.requirements import whole_number

TypeSet = int
FILE = os.path.join(os.path.dirname(__file__), "instance-types.csv")

_AWS, _AUTO_MODE = (f"{domain}/instance-" for domain in (labels.AWS_DOMAIN, labels.AUTO_MODE_DOMAIN))
CPU, MEMORY, HYPERVISOR, FLEX = (_AWS + name for name in ("cpu", "memory", "hypervisor", "capability-flex"))
COLUMN_OF_LABEL = {labels.INSTANCE_TYPE: "name", labels.ARCH: "arch"} | {
    _AWS + name: name
    for name in (
        *("cpu", "cpu-manufacturer", "cpu-sustained-clock-speed-mhz", "memory", "local-nvme", "hypervisor"),
        *("ebs-bandwidth", "network-bandwidth", "encryption-in-transit-supported"),
        *("gpu-name", "gpu-manufacturer", "gpu-count", "gpu-memory"),
        *("accelerator-name", "accelerator-manufacturer", "accelerator-count"),
    )
}
DEVICES = (
    *("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore"),
    *("vpc.amazonaws.com/efa", "vpc.amazonaws.com/pod-eni"),
)
COLUMNS = (*COLUMN_OF_LABEL.values(), "instance-store", "interfaces", "addresses-per-interface", *DEVICES, "price")
_IN_THE_NAME = (requirements.FAMILY, requirements.SIZE, requirements.CATEGORY, requirements.GENERATION, FLEX)
LABELS = frozenset((*COLUMN_OF_LABEL, *_IN_THE_NAME))


def own_name(key: str) -> str:
    """The catalogue's name for a label. EKS Auto Mode has the same ones in another domain."""
    return _AWS + key.removeprefix(_AUTO_MODE) if key.startswith(_AUTO_MODE) else key


def labels_in(domain: str) -> frozenset[str]:
    return frozenset(key.replace(labels.AWS_DOMAIN, domain) for key in LABELS)


class Catalogue:
    def __init__(self, rows: Sequence[Sequence[str]], priced: str, source: str = "") -> None:
        """Each row has the COLUMNS. An empty cell stands for a label or a device that the type lacks."""
        self.columns: dict[str, Sequence[str]] = dict(zip(COLUMNS, zip(*rows, strict=True), strict=True))
        self.names = self.columns["name"]
        self.priced = priced
        """Where and when the prices held: "us-east-1, July 2026"."""
        self.source = source
        """The user's file. Empty for the catalogue that karplint ships."""
        self.everything: TypeSet = (1 << len(rows)) - 1
        self._label_columns: dict[str, Sequence[str | None]] = {}
        self._by_value: dict[str, dict[str | None, TypeSet]] = {}
        self._ascending: dict[str, tuple[list[int], list[TypeSet]]] = {}
        """For each label: its numbers in order, and the types below each of them."""
        self._matching: dict[tuple[str, Values], TypeSet] = {}

    def label_values(self, key: str) -> Sequence[str | None]:
        """For each type, the value of one of the LABELS."""
        key = own_name(key)
        if key in (HYPERVISOR, labels.INSTANCE_TYPE):
            # Bare metal has the hypervisor label, with an empty value.
            return self.columns[COLUMN_OF_LABEL[key]]
        if key in COLUMN_OF_LABEL:
            return [value or None for value in self.columns[COLUMN_OF_LABEL[key]]]
        if key == requirements.SIZE:
            return [name.partition(".")[2] for name in self.names]
        by_family = {family: _labels_of_family(family).get(key) for family in set(self._families)}
        return [by_family[family] for family in self._families]

    def labels_of(self, row: int, keys: Collection[str]) -> dict[str, str]:
        for key in keys:
            if key not in self._label_columns:
                self._label_columns[key] = self.label_values(key)
        return {key: value for key in keys if (value := self._label_columns[key][row]) is not None}

    def row_of(self, name: str) -> int | None:
        found = self.by_value(labels.INSTANCE_TYPE).get(name)
        return found.bit_length() - 1 if found else None

    def by_value(self, key: str) -> dict[str | None, TypeSet]:
        """The types with each value of a label. Under None, those without it."""
        if key not in self._by_value:
            found: dict[str | None, TypeSet] = {}
            for row, value in enumerate(self.label_values(key)):
                found[value] = found.get(value, 0) | 1 << row
            self._by_value[key] = found
        return self._by_value[key]

    def matching(self, key: str, wanted: Values) -> TypeSet:
        if (key, wanted) not in self._matching:
            by_value = self.by_value(key)
            found = sum(by_value.get(value, 0) for value in wanted.listed)
            if wanted.is_complement:
                found = ~found & (
                    self._within(key, wanted) if wanted.is_bounded else self.everything & ~by_value.get(None, 0)
                )
            self._matching[key, wanted] = found | (by_value.get(None, 0) if wanted.allows_no_label else 0)
        return self._matching[key, wanted]

    def _within(self, key: str, bounds: Values) -> TypeSet:
        if key not in self._ascending:
            numbered = ((whole_number(value or ""), types) for value, types in self.by_value(key).items())
            ordered = sorted((number, types) for number, types in numbered if number is not None)
            below = list(accumulate((types for _, types in ordered), initial=0))
            self._ascending[key] = [number for number, _ in ordered], below
        numbers, below = self._ascending[key]
        first = 0 if bounds.low is None else bisect_left(numbers, bounds.low)
        end = len(numbers) if bounds.high is None else bisect_right(numbers, bounds.high)
        return below[end] & ~below[first]

    def values_among(self, key: str, types: TypeSet) -> list[str]:
        return [value for value, having in self.by_value(key).items() if value is not None and having & types]

    def numbers(self, column: str) -> list[int]:
        return [int(value or 0) for value in self.columns[column]]

    def names_of(self, types: TypeSet) -> list[str]:
        return sorted(self.names[row] for row in rows_of(types))

    def price(self, row: int) -> float | None:
        """On demand, in US dollars an hour."""
        return float(written) if (written := self.columns["price"][row]) else None

    def cheapest(self, types: TypeSet) -> int | None:
        """The row of the cheapest type that has a price."""
        return next((row for row in self._rows_by_price if types >> row & 1), None)

    @cached_property
    def with_accelerators(self) -> TypeSet:
        """The types with a GPU, or another accelerator."""
        no_gpu, no_other = (self.by_value(f"{_AWS}{name}-count").get(None, 0) for name in ("gpu", "accelerator"))
        return self.everything & ~(no_gpu & no_other)

    @cached_property
    def _rows_by_price(self) -> list[int]:
        prices = [(price, name, row) for row, name in enumerate(self.names) if (price := self.price(row))]
        return [row for _, _, row in sorted(prices)]

    @cached_property
    def _families(self) -> list[str]:
        return [name.partition(".")[0] for name in self.names]


@cache
def built_in() -> Catalogue:
    with open(FILE, encoding="utf-8", newline="") as file:
        (_, priced), _heading, *rows = csv.reader(file)
    return Catalogue(rows, priced)


def rows_of(types: TypeSet) -> Iterator[int]:
    return (row for row, digit in enumerate(reversed(bin(types))) if digit == "1")


def _labels_of_family(family: str) -> dict[str, str]:
    return requirements.implied_by_name(requirements.FAMILY, family) | {FLEX: str("-flex" in family).lower()}
