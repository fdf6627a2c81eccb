"""The findings that a repository has accepted for now."""

import json
import os
from collections.abc import Collection
from typing import NamedTuple

from karplint.engine.fingerprints import seal
from karplint.kube import dig
from karplint.loading.config.config import DEFAULT_BASELINE, Config
from karplint.loading.config.own_file import OwnFile
from karplint.model import SourceText
from karplint.report.findings import Finding
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError

VERSION = 2


class Occurrence(NamedTuple):
    """A finding in one cluster."""

    cluster: str
    """The cluster's name in reports."""
    target: str
    """The cluster's name in the baseline, which stays as other files come and go. Empty if undelivered."""
    subject: str
    fingerprint: str
    other_targets: Collection[str] = ()
    """The names under which a baseline has it, if that was written before its cluster was known."""


class Accepted(NamedTuple):
    """A line of a baseline. The fingerprint and the cluster are compared; the rest is for whoever reviews the file."""

    file: str
    rule: str
    object: str
    cluster: str
    fingerprint: str

    @staticmethod
    def of(finding: Finding, occurrence: Occurrence) -> "Accepted":
        return Accepted(
            finding.repository_file, finding.rule, occurrence.subject, occurrence.target, occurrence.fingerprint
        )


class Baseline:
    def __init__(self, version: int = VERSION, entries: Collection[dict[str, str]] = ()) -> None:
        self._version = version
        self._files = {entry["file"] for entry in entries if "file" in entry}
        self._targets: dict[str, set[str]] = {}
        for entry in entries:
            self._targets.setdefault(entry["fingerprint"], set()).add(entry.get("cluster", ""))

    def new_ones(
        self, finding: Finding, occurrences: list[Occurrence], identity: str, inputs: Collection[str]
    ) -> list[Occurrence]:
        """The occurrences of a finding that are not accepted. `inputs` are the files that go into its object."""
        # A baseline may name the template or kustomization in place of the file with the value.
        other_files = self._files.intersection(inputs) - {finding.repository_file}
        elsewhere = [seal(finding.rule, file, identity, 1) for file in other_files]
        if self._version == 1:  # It has no clusters.
            return [] if self._targets.keys() & {finding.fingerprint, *elsewhere} else occurrences
        return [occurrence for occurrence in occurrences if not self._accepts(occurrence, elsewhere)]

    def _accepts(self, occurrence: Occurrence, elsewhere: list[str]) -> bool:
        names = {occurrence.target, *occurrence.other_targets}
        if any(not names.isdisjoint(self._targets.get(fingerprint, ())) for fingerprint in elsewhere):
            return True
        targets = self._targets.get(occurrence.fingerprint, set())
        # A folder that is checked by itself has no cluster, so what any cluster accepts holds for it.
        return not names.isdisjoint(targets) or bool(targets and not occurrence.target)


def usual_path(config: Config) -> str:
    return config.baseline or os.path.join(config.folder, DEFAULT_BASELINE)


def read(given: str | None, config: Config, workspace: Workspace) -> Baseline:
    """`given` is empty for no baseline, and None for the usual one, if there is one."""
    path = usual_path(config) if given is None else given and os.path.abspath(given)
    workspace = config.earlier_workspace if config.earlier_workspace and given is None else workspace
    if not path or (given is None and not config.baseline and not workspace.snapshot.exists(path)):
        return Baseline()
    workspace = workspace.for_own_file(path)
    source = workspace.source(path)
    if not workspace.exists(path):
        raise KarplintError(f"the baseline {source.name} does not exist; create it with --write-baseline")
    return Baseline(*parse(source))


def parse(source: SourceText) -> tuple[int, list[dict[str, str]]]:
    """The version and the entries. Raises KarplintError."""
    file = OwnFile(source)
    if type(version := dig(file.data, "version")) is int and version > VERSION:
        raise file.error(("version",), f"this baseline has version {version}; upgrade karplint to read it")
    file.validate("baseline")
    return version, file.data["findings"]


def text_of(entries: Collection[Accepted]) -> str:
    return json.dumps({"version": VERSION, "findings": [entry._asdict() for entry in sorted(entries)]}, indent=2) + "\n"
