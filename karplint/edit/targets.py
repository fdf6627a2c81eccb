"""Finds the text that a finding's fix would edit."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from karplint.engine.run import Outcome
from karplint.engine.survey import Survey
from karplint.findings import Finding
from karplint.kube.objects import dig
from karplint.sources.text import Address
from karplint.yamlio.patches import Patch


class Target(NamedTuple):
    finding: Finding
    document: Address
    patches: list[Patch]
    """With paths from the document's root."""
    risk: str

    @property
    def key(self) -> tuple[str, int, str]:
        return self.document.source.path, self.document.document, repr(self.patches)


def mark_fixable(outcome: Outcome, surveyed: Survey) -> list[Target]:
    targets = list(_targets(outcome, surveyed))
    for target in targets:
        target.finding.fix = "unsafe" if target.risk else "safe"
    return targets


def is_writable(address: Address | None, surveyed: Survey) -> bool:
    source = address.source if address else None
    return source is not None and surveyed.workspace.sources.get(source.path) is source and os.path.isfile(source.path)


def _targets(outcome: Outcome, surveyed: Survey) -> Iterator[Target]:
    for finding, (problem, *others) in (each for each in outcome.problems if each[1]):
        # A file that several clusters share is edited only as all of them agree.
        if not problem.fix or any(each.fix != problem.fix for each in others):
            continue
        manifest = problem.manifest
        located = [(patch, address) for patch in problem.fix.patches if (address := manifest.address(patch.path))]
        if len(located) < len(problem.fix.patches) or len({address[:2] for _, address in located}) != 1:
            continue
        document = located[0][1]._replace(path=())
        data = document.source.documents[document.document].data
        is_written_out = manifest.origin.modelled or all(
            dig(data, *at.path) == dig(manifest.obj, *patch.path) for patch, at in located
        )
        if is_written_out and is_writable(document, surveyed) and surveyed.was_asked_for(document.source.path):
            yield Target(finding, document, [patch._replace(path=at.path) for patch, at in located], problem.fix.risk)
