"""The findings that a repository has accepted for now."""

import json
import os

from karplint.engine.documents import OwnFile
from karplint.errors import KarplintError
from karplint.findings import Finding
from karplint.kube.objects import dig
from karplint.sources.text import SourceText

VERSION = 1


def read(source: SourceText) -> set[str]:
    """The accepted fingerprints."""
    if not os.path.lexists(source.path):
        raise KarplintError(f"the baseline {source.name} does not exist; create it with --write-baseline")
    file = OwnFile(source)
    if type(version := dig(file.data, "version")) is int and version > VERSION:
        raise file.error(("version",), f"this baseline has version {version}; upgrade karplint to read it")
    file.validate("baseline")
    return {entry["fingerprint"] for entry in file.data["findings"]}


def text_of(findings: list[Finding]) -> str:
    """Only the fingerprints are compared; the rest is for whoever reviews the file."""
    entries = [
        {
            "file": finding.repository_file,
            "rule": finding.rule,
            "object": " ".join(filter(None, (finding.kind, finding.name))),
            "fingerprint": finding.fingerprint,
        }
        for finding in findings
    ]
    return (
        json.dumps({"version": VERSION, "findings": sorted(entries, key=lambda each: list(each.values()))}, indent=2)
        + "\n"
    )
