"""What a run reports."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple


class Severity(StrEnum):
    """From the least to the gravest."""

    INFO = "info"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


NEVER = "never"
"""As `fail-on`: no severity fails the run."""


class FixKind(StrEnum):
    SAFE = "safe"
    UNSAFE = "unsafe"


class Location(NamedTuple):
    file: str
    line: int
    column: int
    message: str
    repository_file: str


class Replacement(NamedTuple):
    """New text for a region of the finding's file. The region's end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass
class Finding:
    rule: str
    severity: Severity
    message: str
    help: str
    file: str
    """Relative to the working directory, where it is below it."""
    line: int
    column: int
    kind: str | None = None
    name: str | None = None
    namespace: str | None = None
    path: str | None = None
    title: str = ""
    label: str = ""
    """The message in two parts, for showing with the line: what happens, and a few words on the marked text."""
    notes: list[str] = field(default_factory=list)
    related: list[Location] = field(default_factory=list)
    chain: list[str] = field(default_factory=list)
    """The Applications, overlays and charts that led to the object."""
    clusters: list[str] = field(default_factory=list)
    fingerprint: str = ""
    fix: FixKind | None = None
    """The edit that `--fix` has for it, if any."""
    replacements: list[Replacement] = field(default_factory=list)
    repository_file: str = ""
    """The file, relative to the repository's root."""
    source_line: str | None = None
    width: int = 1
    is_aside: bool = False
    """An info on input that has nothing to do with Karpenter. The formats for people fold these into one line."""
    silenced_by: str = ""
    """Set if the base's settings report the finding, and the change turns it off. `severity` is then the base's."""
    is_also_reported: bool = False
    """For a silenced finding: the change only lowers it, so it is among the other findings too."""

    @property
    def level(self) -> str:
        """The severity, for people."""
        return f"silenced {self.severity}" if self.silenced_by else self.severity

    @property
    def weight(self) -> Severity:
        """The severity, for a program that may fail on it."""
        return Severity.INFO if self.silenced_by else Severity(self.severity)

    def reaches(self, fail_on: str) -> bool:
        return fail_on != NEVER and not self.silenced_by and Severity(self.severity).rank >= Severity(fail_on).rank


class RuleHelp(NamedTuple):
    id: str
    severity: Severity
    summary: str
    why: str
    fix: str
    references: tuple[str, ...]


@dataclass
class Report:
    findings: list[Finding]
    counts: dict[str, int]
    """Pools, classes, objects, files and clusters read; sources skipped; findings suppressed and baselined."""
    notes: list[str] = field(default_factory=list)
    rules: dict[str, RuleHelp] = field(default_factory=dict)
    fail_on: str = "warning"
    silenced: list[Finding] = field(default_factory=list)
    """What the change itself turns off. These are listed, and fail no run."""

    @property
    def listed(self) -> list[Finding]:
        return [*(finding for finding in self.silenced if not finding.is_also_reported), *self.findings]

    @property
    def shown(self) -> list[Finding]:
        """The findings that a format for people lists one by one."""
        return [finding for finding in self.listed if not finding.is_aside]

    @property
    def failed(self) -> bool:
        return any(finding.reaches(self.fail_on) for finding in self.findings)

    @property
    def summary(self) -> dict[str, Any]:
        severities = [finding.severity for finding in self.findings]
        counts = {f"{severity}s": severities.count(severity) for severity in reversed(Severity)}
        return counts | self.counts | ({"silenced": len(self.silenced)} if self.silenced else {})
