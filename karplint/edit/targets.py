"""Finds the text that a finding's fix would edit."""

import os
from typing import NamedTuple

from karplint.engine.checking import Outcome, check
from karplint.engine.collecting import Found
from karplint.engine.request import Request
from karplint.engine.survey import Survey, survey
from karplint.findings import Finding, FixKind
from karplint.kube.objects import dig
from karplint.sources.reading.source_text import Address
from karplint.sources.session import Session
from karplint.yamlio.patches import Patch


class Target(NamedTuple):
    finding: Finding
    piece: Address
    """The document, or the item of a List, to edit."""
    patches: list[Patch]
    """With paths that start at the piece."""
    risk: str

    @property
    def key(self) -> tuple[object, ...]:
        """The same for the same edit, also after the file has been read again."""
        edited = tuple((type(patch), patch.path) for patch in self.patches)
        return self.piece.source.path, self.piece.document, self.piece.path, edited


class Checked(NamedTuple):
    outcome: Outcome
    targets: list[Target]


def check_and_mark_fixes(request: Request, session: Session) -> Checked:
    """Checks, and tells each finding whether `--fix` has an edit for it."""
    surveyed = survey(request, session)
    outcome = check(surveyed, request)
    targets = [target for found in outcome.found if (target := _target_of(found, surveyed))]
    for target in targets:
        target.finding.fix = FixKind.UNSAFE if target.risk else FixKind.SAFE
    return Checked(outcome, targets)


def is_writable(address: Address, surveyed: Survey) -> bool:
    """False for a pipe, and for a file of another state."""
    source = address.source
    return surveyed.workspace.sources.get(source.path) is source and os.path.isfile(source.path)


def _target_of(found: Found, surveyed: Survey) -> Target | None:
    fix = found.problems[0].fix if found.problems else None
    # A file that several clusters share is edited only as all of them agree.
    if not fix or any(problem.fix != fix for problem in found.problems):
        return None
    from karplint.edit.draft import piece_of

    manifest = found.problems[0].manifest
    pieces, patches = set(), []
    for patch in fix.patches:
        address = manifest.address(patch.path)
        if address is None or not (manifest.origin.is_sketch or address.value == dig(manifest.obj, *patch.path)):
            return None  # The value is not written out as the cluster gets it.
        pieces.add(piece := piece_of(address))
        patches.append(patch._replace(path=address.path[len(piece.path) :]))
    if len(pieces) != 1 or not is_writable(piece, surveyed) or not surveyed.was_asked_for(piece.source.path):
        return None
    return Target(found.finding, piece, patches, fix.risk)
