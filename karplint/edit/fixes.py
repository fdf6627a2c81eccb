"""Applies the fixes of findings, and keeps only those after which the check finds nothing new."""

from dataclasses import dataclass, field, replace

from karplint.edit import files
from karplint.engine.pipeline import Outcome, check
from karplint.engine.targets import Target
from karplint.engine.template_edits import shared_ends
from karplint.files import git
from karplint.files.snapshot import blob_id
from karplint.kube.yaml.surgery import CannotEdit
from karplint.loading.config.request import Request
from karplint.model import Address, Position, SourceText, Splice, draft
from karplint.model.draft import Draft, FileChange
from karplint.report.findings import Replacement, Severity
from karplint.sources.session import Session
from karplint.system import git_root

# One fix can uncover the next, as when removing an empty map leaves its parent empty.
_MOST_ROUNDS = 10
# Each fix reads its piece again, which takes quadratic time for a large List that must be edited whole.
_LONGEST_PIECE_IN_SARIF = 50_000


@dataclass
class Fixed:
    outcome: Outcome
    """What is left."""
    changes: list[FileChange] = field(default_factory=list)
    applied: list[Target] = field(default_factory=list)
    withheld: list[tuple[Target, str]] = field(default_factory=list)


def fix(request: Request, session: Session, unsafe: bool) -> Fixed:
    return _Fixer(request, session, unsafe).run()


def add_replacements(targets: list[Target]) -> None:
    """Gives each safe fix as a region of its finding's file, for SARIF."""
    for target in targets:
        source = target.source
        start, end, _ = _bounds(target)
        if target.risk or source.name != target.finding.file or end - start > _LONGEST_PIECE_IN_SARIF:
            continue
        try:
            (_, start, end), text = splice_of(target)
        except CannotEdit:
            target.finding.fix = None
            continue
        target.finding.replacements = [Replacement(*source.line_and_column(start), *source.line_and_column(end), text)]


def splice_of(target: Target) -> Splice:
    """The smallest region that a fix changes, with its new text. Raises CannotEdit."""
    start, end, padding = _bounds(target)
    old, new = target.source.text[start:end], _edited(target, Draft())[1][padding:]
    head, tail = shared_ends(list(old), list(new))
    return Splice(Position(target.source, start + head, start + len(old) - tail), new[head : len(new) - tail])


def _bounds(target: Target) -> tuple[int, int, int]:
    return draft.bounds_of(target.piece.region if isinstance(target.piece, Splice) else target.piece)


def _edited(target: Target, so_far: Draft) -> tuple[Address | Position, str]:
    """The piece, and its new text. Raises CannotEdit."""
    if isinstance(target.piece, Splice):
        return target.piece
    return target.piece, so_far.patched(target.piece, target.patches)


class _Fixer:
    def __init__(self, request: Request, session: Session, unsafe: bool) -> None:
        self.request, self.session, self.unsafe = replace(request, needs_edits=True), session, unsafe
        self.texts: dict[str, str] = {}
        self.originals: dict[str, tuple[SourceText, bytes]] = {}
        self.result = Fixed(check(self.request, session))

    def run(self) -> Fixed:
        for _ in range(_MOST_ROUNDS):
            tried = {target.key for target, _ in self.result.withheld}
            wanted = {
                target.key: target
                for target in self.result.outcome.targets
                if (self.unsafe or not target.risk) and target.key not in tried
            }
            if not wanted:
                break
            self._try(list(wanted.values()), Draft(), dict(self.texts))
        withheld = {target.key for target, _ in self.result.withheld}
        for target in self.result.outcome.targets:
            target.finding.fix = None if target.key in withheld else target.finding.fix
        self.result.changes = draft.changes(dict(self.originals.values()), self.texts)
        return self.result

    def _try(self, targets: list[Target], accepted: Draft, before: dict[str, str]) -> Draft:
        """Tries all at once, and halves the list to find any that does harm."""
        trial, fitting = accepted.copy(), []
        for target in targets:
            try:
                self._require_permission(target.source)
                trial.put_piece(*_edited(target, trial))
                fitting.append(target)
            except CannotEdit as error:
                self.result.withheld.append((target, str(error)))
        if not fitting:
            return accepted
        texts = before | trial.texts()
        outcome = check(self.request, self.session.with_edits(texts))
        added = _faults(outcome) - _faults(self.result.outcome)
        if not added:
            self.texts, self.result.outcome = texts, outcome
            self.result.applied += fitting
            for source, content in trial.originals.items():
                self.originals.setdefault(source.path, (source, content))
            return trial
        if len(fitting) == 1:
            self.result.withheld.append((fitting[0], f"it would lead to {min(added)[0]}"))
            return accepted
        half = len(fitting) // 2
        return self._try(fitting[half:], self._try(fitting[:half], accepted, before), before)

    def _require_permission(self, source: SourceText) -> None:
        work_tree = self.session.work_tree
        if files.is_read_only(source.path):
            raise CannotEdit("the file is read-only")
        if self.request.staged and source.path not in self.texts and (repository := git_root(source.path)):
            if not git.is_tracked(git_root(real := work_tree.real(source.path)) or repository, real):
                raise CannotEdit("Git does not track the file")
            if work_tree.digest(source.path) != blob_id(source.raw()):
                raise CannotEdit("the file has changes that are not staged")


def _faults(outcome: Outcome) -> set[tuple[str, str, str, str]]:
    return {
        (finding.rule, finding.file, finding.kind or "", finding.name or "")
        for finding in outcome.findings
        if finding.severity is not Severity.INFO
    }
