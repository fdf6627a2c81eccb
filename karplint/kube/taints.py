"""Taints, and the tolerations that match them."""

from collections.abc import Iterable
from typing import NamedTuple

from karplint.kube.objects import Object, string

PREFER_NO_SCHEDULE = "PreferNoSchedule"


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    @staticmethod
    def of(written: Object) -> "Taint":
        return Taint(string(written, "key"), _value(written), string(written, "effect"))

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(NamedTuple):
    key: str = ""
    operator: str = "Exists"
    value: str = ""
    effect: str = ""

    @staticmethod
    def of(written: Object) -> "Toleration":
        operator = string(written, "operator") or "Equal"
        return Toleration(string(written, "key"), operator, _value(written), string(written, "effect"))

    def matches(self, taint: Taint) -> bool:
        # Gt and Lt compare numbers behind a feature gate. They are given the benefit of the doubt.
        return (
            self.key in ("", taint.key)
            and self.effect in ("", taint.effect)
            and (self.operator != "Equal" or self.value == taint.value)
        )


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> list[Taint]:
    return [taint for taint in taints if not any(toleration.matches(taint) for toleration in tolerations)]


def _value(written: Object) -> str:
    value = written.get("value")
    return "" if value is None else str(value).lower() if type(value) is bool else str(value)
