"""The first line of a report: a few statements, the worst first."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from karplint.report.findings import Report, Severity
from karplint.report.words import counted, upper_first


class Gravity(IntEnum):
    """From the worst down."""

    LOSS = auto()
    FAULT = auto()
    REPLACEMENT = auto()
    DOUBT = auto()
    WARNING = auto()
    EDIT = auto()
    COST = auto()
    CALM = auto()


class Statement(NamedTuple):
    gravity: Gravity
    text: str


def worst_first(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda statement: statement.gravity)


def line(statements: Iterable[Statement]) -> str:
    return " ".join(statement.text for statement in statements)


def sentence(text: str) -> str:
    """A text may start with the name of a field or of a chart, whose case must stay."""
    is_prose = re.match(
        r"(the|this|that|an?|no|nothing|there|it|its|what|where|only|some|left|pod|standard|user) ", text
    )
    return (upper_first(text) if is_prose else text).rstrip(".") + "."


def on_findings(report: Report, told_otherwise: Collection[str] = ()) -> Iterator[Statement]:
    """Names the gravest finding that is not of one of these rules, and counts the others."""
    if report.silenced:
        yield Statement(Gravity.FAULT, f"This change silences {counted(len(report.silenced), 'finding')}.")
    grave = [one for one in report.findings if one.severity != Severity.INFO and one.rule not in told_otherwise]
    if grave:
        worst = max(grave, key=lambda finding: Severity(finding.severity).rank)
        more = f" {counted(len(grave) - 1, 'more finding')} to fix." if len(grave) > 1 else ""
        gravity = Gravity.FAULT if worst.severity == Severity.ERROR else Gravity.WARNING
        yield Statement(gravity, sentence(worst.title or worst.message) + more)


def of_a_check(report: Report) -> list[Statement]:
    """For a check without a plan."""
    totals = report.summary
    nothing = "Nothing new to fix" if totals.get("existing") or totals["baselined"] else "Nothing to fix"
    calm = f"{nothing} in what was read." if totals["skipped"] else f"{nothing}."
    is_empty = not totals["objects"] and not totals["files"] and not report.findings
    last = Statement(Gravity.DOUBT, "Nothing was checked.") if is_empty else Statement(Gravity.CALM, calm)
    return worst_first(on_findings(report)) or [last]
