"""Requirements as the scheduler combines them. It differs from Kubernetes: what leaves no value means "no label"."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from karplint.karpenter import labels
from karplint.karpenter.requirements import is_between, whole_number
from karplint.kube import Object, as_text, sequence, string

_MOST_VALUES_SHOWN = 6
_SAME_LABEL = labels.SUCCESSORS | {"topology.ebs.csi.aws.com/zone": labels.ZONE}


class Values(NamedTuple):
    """The values that a label may have."""

    listed: frozenset[str] = frozenset()
    is_complement: bool = False
    """All values but the listed ones, within the bounds."""
    low: int | None = None
    high: int | None = None

    @property
    def allows_no_label(self) -> bool:
        """True for NotIn and DoesNotExist."""
        return bool(self.listed) == self.is_complement

    def has(self, value: str) -> bool:
        if not self.is_complement:
            return value in self.listed
        if value in self.listed:
            return False
        return not self.is_bounded or is_between(value, self.low, self.high)

    @property
    def is_bounded(self) -> bool:
        return self.low is not None or self.high is not None

    def common(self, other: "Values") -> "Values":
        if not self.is_complement:
            return Values(frozenset(filter(other.has, self.listed)))
        if not other.is_complement:
            return Values(frozenset(filter(self.has, other.listed)))
        low = max((bound for bound in (self.low, other.low) if bound is not None), default=None)
        high = min((bound for bound in (self.high, other.high) if bound is not None), default=None)
        if low is not None and high is not None and low > high:
            return NO_LABEL
        in_bounds = Values(frozenset(), True, low, high)
        return Values(frozenset(filter(in_bounds.has, self.listed | other.listed)), True, low, high)

    def agrees_with(self, other: "Values") -> bool:
        if not self.is_complement and not other.is_complement:
            return not self.listed.isdisjoint(other.listed) or not (self.listed or other.listed)
        return self.common(other) != NO_LABEL or (self.allows_no_label and other.allows_no_label)

    def __str__(self) -> str:
        """Reads on from "the label is"."""
        if not self.is_complement:
            return some_of(sorted(self.listed), "or") or "absent"
        parts = [f"at least {self.low}"] if self.low is not None else []
        parts += [f"at most {self.high}"] if self.high is not None else []
        parts += [f"not {some_of(sorted(self.listed), 'or')}"] if self.listed else []
        return " and ".join(parts) or "present"


NO_LABEL = Values()
ANY_VALUE = Values(is_complement=True)
Requirements = dict[str, Values]


class Term(NamedTuple):
    """One requirement, one entry of a node selector, or one label of a pool."""

    key: str
    operator: str
    values: tuple[str, ...] = ()

    @staticmethod
    def of_label(key: str, value: Any) -> "Term":
        return Term(key, "In", (as_text(value),))

    @staticmethod
    def of_expression(expression: Object) -> "Term":
        values = tuple(map(as_text, sequence(expression, "values")))
        return Term(string(expression, "key"), string(expression, "operator"), values)

    @property
    def label(self) -> str:
        """The key, or its successor if it is deprecated."""
        return _SAME_LABEL.get(self.key, self.key)

    def __str__(self) -> str:
        values = f" [{some_of(self.values)}]" if self.values else ""
        return f"{labels.short(self.key)} {self.operator}{values}"


def one_of(*values: str) -> Values:
    return Values(frozenset(values))


@lru_cache(maxsize=4096)
def values_of(term: Term) -> Values:
    if term.operator in ("In", "NotIn"):
        return Values(frozenset(term.values), term.operator == "NotIn")
    if term.operator == "DoesNotExist":
        return NO_LABEL
    if not term.values or (bound := whole_number(term.values[0])) is None:
        return ANY_VALUE
    low = {"Gt": bound + 1, "Gte": bound}.get(term.operator)
    high = {"Lt": bound - 1, "Lte": bound}.get(term.operator)
    return Values(frozenset(), True, low, high)


def combined(terms: Iterable[Term]) -> Requirements:
    requirements: Requirements = {}
    for term in terms:
        earlier, values = requirements.get(term.label), values_of(term)
        requirements[term.label] = values if earlier is None else earlier.common(values)
    return requirements


def some_of(values: Iterable[str], conjunction: str = "") -> str:
    """A list for a message: "a, b or c", cut short if it is long."""
    shown = [value or '""' for value in values]
    if len(shown) > _MOST_VALUES_SHOWN:
        shown[_MOST_VALUES_SHOWN - 1 :] = [f"{len(shown) - _MOST_VALUES_SHOWN + 1} more"]
        conjunction = conjunction or "and"
    if conjunction and len(shown) > 1:
        return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}"
    return ", ".join(shown)
