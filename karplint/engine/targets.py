"""Finds the text that a finding's fix would edit."""

from typing import NamedTuple

from karplint.engine.collecting import Found
from karplint.kube.objects import dig
from karplint.kube.yaml.patches import Patch
from karplint.loading.survey import Survey
from karplint.model.source_text import Address, SourceText, Splice
from karplint.report.findings import Finding, FixKind


class Target(NamedTuple):
    finding: Finding
    piece: Address | Splice
    """The document, or the item of a List, to edit. For a template, the edit itself."""
    patches: list[Patch]
    """With paths that start at the piece."""
    risk: str

    @property
    def source(self) -> SourceText:
        return self.piece.region.source if isinstance(self.piece, Splice) else self.piece.source

    @property
    def key(self) -> tuple[object, ...]:
        """The same for the same edit, also after the file has been read again."""
        if isinstance(self.piece, Splice):
            return self.source.path, *self.piece.region[1:], self.piece.text
        edited = tuple((type(patch), patch.path) for patch in self.patches)
        return self.piece.source.path, self.piece.document, self.piece.path, edited


def mark_fixes(findings: list[Found], surveyed: Survey) -> list[Target]:
    """Tells each finding whether `--fix` has an edit for it."""
    targets = [target for found in findings if (target := _target_of(found, surveyed))]
    for target in targets:
        target.finding.fix = FixKind.UNSAFE if target.risk else FixKind.SAFE
    return targets


def is_writable(source: SourceText, surveyed: Survey) -> bool:
    """False for a pipe, and for a file of another state."""
    return surveyed.workspace.sources.get(source.path) is source and not source.is_piped


def _target_of(found: Found, surveyed: Survey) -> Target | None:
    fix = found.problems[0].fix if found.problems else None
    # A file that several clusters share is edited only as all of them agree.
    if not fix or any(problem.fix != fix for problem in found.problems):
        return None
    from karplint.engine.template_edits import splice_for
    from karplint.model.draft import piece_of

    manifest = found.problems[0].manifest
    if manifest.origin.template_result():
        splice = splice_for(fix, manifest)
        target = Target(found.finding, splice, [], fix.risk) if splice else None
        return target if target and _may_edit(target.source, surveyed) else None
    pieces, patches = set(), []
    for patch in fix.patches:
        address = manifest.address(patch.path)
        if address is None or not (manifest.origin.is_sketch or address.value == dig(manifest.obj, *patch.path)):
            return None  # The value is not written out as the cluster gets it.
        pieces.add(piece := piece_of(address))
        patches.append(patch._replace(path=address.path[len(piece.path) :]))
    if len(pieces) != 1 or not _may_edit(piece.source, surveyed):
        return None
    return Target(found.finding, piece, patches, fix.risk)


def _may_edit(source: SourceText, surveyed: Survey) -> bool:
    return (
        is_writable(source, surveyed)
        and surveyed.was_asked_for(source.path)
        and surveyed.sees_every_use_of(source.path)
    )
