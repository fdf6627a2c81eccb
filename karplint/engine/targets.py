"""Finds the text that a finding's fix would edit."""

from typing import NamedTuple

from karplint.checks.problem import Fix, Problem
from karplint.kube import dig
from karplint.kube.yaml.patches import Append, Patch
from karplint.loading.survey import Survey
from karplint.model import Address, Manifest, SourceText, Splice
from karplint.report.findings import Finding, Severity

_NOT_YET_WORDED = Finding("", Severity.INFO, "", "", "", 0, 0)


class Target(NamedTuple):
    piece: Address | Splice
    """The document, or the item of a List, to edit. For a template, the edit itself."""
    patches: list[Patch]
    """With paths that start at the piece."""
    risk: str
    is_elsewhere: bool = False
    """The edit is of another object than the finding's, such as its Application."""
    finding: Finding = _NOT_YET_WORDED

    @property
    def source(self) -> SourceText:
        return self.piece.region.source if isinstance(self.piece, Splice) else self.piece.source

    @property
    def key(self) -> tuple[object, ...]:
        """The same for the same edit, also after the file has been read again."""
        if isinstance(self.piece, Splice):
            return self.source.path, *self.piece.region[1:], self.piece.text
        edited = tuple((type(patch), patch.path, type(patch) is Append and repr(patch.value)) for patch in self.patches)
        return self.piece.source.path, self.piece.document, self.piece.path, edited


def is_writable(source: SourceText, surveyed: Survey) -> bool:
    """False for a pipe, and for a file of another state."""
    return surveyed.workspace.sources.get(source.path) is source and not source.is_piped


def target_of(problem: Problem, surveyed: Survey) -> Target | None:
    """None if `--fix` has no edit for the problem."""
    return _first_that_fits(problem.fix, problem.manifest, surveyed)


def further_targets_of(problem: Problem, surveyed: Survey) -> list[Target]:
    return [target for fix in problem.further_fixes if (target := _first_that_fits(fix, problem.manifest, surveyed))]


def _first_that_fits(fix: Fix | None, manifest: Manifest, surveyed: Survey) -> Target | None:
    target = None
    while fix and not (target := _target(fix, fix.target or manifest)):
        fix = fix.otherwise
    return target if target and _may_edit(target.source, surveyed) else None


def _target(fix: Fix, manifest: Manifest) -> Target | None:
    from karplint.engine.template_edits import splice_for
    from karplint.model.draft import piece_of

    if manifest.origin.template_result():
        splice = splice_for(fix, manifest)
        return Target(splice, [], fix.risk, fix.target is not None) if splice else None
    address_of = manifest.origin.address_in_a_base if fix.may_edit_a_base else manifest.origin.address
    pieces, patches = set(), []
    for patch in fix.patches:
        address = address_of(manifest, patch.path)
        if address is None or not (manifest.origin.is_sketch or address.value == dig(manifest.obj, *patch.path)):
            return None  # The value is not written out as the cluster gets it.
        pieces.add(piece := piece_of(address))
        patches.append(patch._replace(path=address.path[len(piece.path) :]))
    return Target(piece, patches, fix.risk, fix.target is not None) if len(pieces) == 1 else None


def _may_edit(source: SourceText, surveyed: Survey) -> bool:
    return (
        is_writable(source, surveyed)
        and surveyed.was_asked_for(source.path)
        and surveyed.sees_every_use_of(source.path)
    )
