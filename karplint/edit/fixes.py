"""Applies the fixes of findings, and keeps only those after which the check finds nothing new."""

import os
from dataclasses import dataclass, field

from karplint.edit import draft, files
from karplint.edit.draft import Draft, FileChange
from karplint.edit.surgery import CannotEdit
from karplint.edit.targets import Target, mark_fixable
from karplint.engine.run import Outcome, check
from karplint.engine.survey import Request, survey
from karplint.findings import Replacement
from karplint.sources import git
from karplint.sources.text import SourceText
from karplint.sources.walk import git_root

# One fix can uncover the next, as when removing an empty map leaves its parent empty.
_MOST_ROUNDS = 10
# Each fix reads its document again, which for a large List would take quadratic time.
_LONGEST_DOCUMENT_IN_SARIF = 50_000


@dataclass
class Fixed:
    outcome: Outcome
    """What is left."""
    changes: list[FileChange] = field(default_factory=list)
    applied: list[Target] = field(default_factory=list)
    withheld: list[tuple[Target, str]] = field(default_factory=list)


def fix(request: Request, unsafe: bool) -> Fixed:
    return _Fixer(request, unsafe).run()


def add_replacements(targets: list[Target]) -> None:
    """Gives each safe fix as a region of its finding's file, for SARIF."""
    for target in targets:
        source = target.document.source
        start, end = draft.span_of(source, target.document.document)
        if target.risk or source.name != target.finding.file or end - start > _LONGEST_DOCUMENT_IN_SARIF:
            continue
        old = source.text[start:end]
        try:
            new = Draft().patched(target.document, target.patches)
        except CannotEdit:
            target.finding.fix = None
            continue
        head = _shared_length(old, new)
        tail = _shared_length(old[head:][::-1], new[head:][::-1])
        region = (*source.line_and_column(start + head), *source.line_and_column(start + len(old) - tail))
        target.finding.replacements = [Replacement(*region, new[head : len(new) - tail])]


def _shared_length(one: str, other: str) -> int:
    return next(
        (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


class _Fixer:
    def __init__(self, request: Request, unsafe: bool) -> None:
        self.request, self.unsafe = request, unsafe
        self.texts: dict[str, str] = {}
        self.originals: dict[str, tuple[SourceText, bytes]] = {}
        outcome, self.targets = self._check({})
        self.result = Fixed(outcome)

    def run(self) -> Fixed:
        for _ in range(_MOST_ROUNDS):
            tried = {target.key for target, _ in self.result.withheld}
            wanted = {
                each.key: each for each in self.targets if (self.unsafe or not each.risk) and each.key not in tried
            }
            if not wanted:
                break
            self._try(list(wanted.values()), Draft(), dict(self.texts))
        withheld = {target.key for target, _ in self.result.withheld}
        for target in self.targets:
            target.finding.fix = None if target.key in withheld else target.finding.fix
        self.result.changes = draft.changes(dict(self.originals.values()), self.texts)
        return self.result

    def _try(self, targets: list[Target], accepted: Draft, before: dict[str, str]) -> Draft:
        """Tries all at once, and halves the list to find any that does harm."""
        trial, fitting = accepted.copy(), []
        for target in targets:
            try:
                self._require_permission(target.document.source.path)
                trial.put(target.document, trial.patched(target.document, target.patches))
                fitting.append(target)
            except CannotEdit as error:
                self.result.withheld.append((target, str(error)))
        if not fitting:
            return accepted
        texts = before | trial.texts()
        outcome, next_targets = self._check(texts)
        added = _faults(outcome) - _faults(self.result.outcome)
        if not added:
            self.texts, self.targets, self.result.outcome = texts, next_targets, outcome
            self.result.applied += fitting
            for source, content in trial.originals.items():
                self.originals.setdefault(source.path, (source, content))
            return trial
        if len(fitting) == 1:
            self.result.withheld.append((fitting[0], f"it would lead to {min(added)[0]}"))
            return accepted
        half = len(fitting) // 2
        return self._try(fitting[half:], self._try(fitting[:half], accepted, before), before)

    def _require_permission(self, path: str) -> None:
        if files.is_read_only(path):
            raise CannotEdit("the file is read-only")
        if self.request.staged and git_root(path) and not _is_part_of_the_commit(path):
            raise CannotEdit("Git does not track the file")

    def _check(self, texts: dict[str, str]) -> tuple[Outcome, list[Target]]:
        with survey(self.request, texts) as surveyed:
            outcome = check(surveyed, self.request)
            return outcome, mark_fixable(outcome, surveyed)


def _is_part_of_the_commit(path: str) -> bool:
    """An overlay can lead to a file that is untracked, and a tracked link can lead to one."""
    target = os.path.realpath(path)
    repository = git_root(target)
    return repository is not None and git.is_tracked(repository, target)


def _faults(outcome: Outcome) -> set[tuple[str, str, str, str]]:
    return {
        (each.rule, each.file, each.kind or "", each.name or "") for each in outcome.findings if each.severity != "info"
    }
