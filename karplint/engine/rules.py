"""Rules, and the files that they are loaded from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.files.listing import files_below
from karplint.files.work_tree import WorkTree
from karplint.loading.config.own_file import OwnFile
from karplint.model import Manifest, SourceText
from karplint.report.findings import RuleHelp, Severity
from karplint.sources.session import Session
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError, bundled

if TYPE_CHECKING:
    from karplint.engine.conditions import Conditions


class ExtraInput(StrEnum):
    BASE = "base"
    LIVE = "live"


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """The keys of a rule file, which schemas/rule.schema.json describes."""

    file: OwnFile
    help: RuleHelp
    check: str
    condition: str
    kinds: tuple[str, ...] | None
    groups: tuple[str, ...] | None
    actions: tuple[str, ...] | None
    """If set, the rule sees only the objects to which a change does one of these."""
    needs: tuple[ExtraInput, ...]
    """Any one of these lets it run."""
    uses: tuple[ExtraInput, ...]
    """With one of these it finds more."""
    supersedes: tuple[str, ...]
    is_always_selected: bool
    conditions: "Conditions | None" = None
    """The custom rules of one run share their limits."""

    @staticmethod
    def from_file(file: OwnFile, conditions: "Conditions | None" = None) -> "Rule":
        data, select = file.data, file.data.get("select", {})
        summary, why, fix = (" ".join(data.get(key, "").split()) for key in ("summary", "why", "fix"))
        return Rule(
            file,
            RuleHelp(data["id"], Severity(data["severity"]), summary, why, fix, tuple(data.get("references", ()))),
            check=data.get("check", ""),
            condition=data.get("condition", ""),
            kinds=tuple(select["kinds"]) if "kinds" in select else None,
            groups=tuple(select["groups"]) if "groups" in select else None,
            actions=tuple(select["actions"]) if "actions" in select else None,
            needs=(ExtraInput.BASE,) if "actions" in select else tuple(map(ExtraInput, data.get("needs", ()))),
            uses=tuple(map(ExtraInput, data.get("uses", ()))),
            supersedes=tuple(data.get("supersedes", ())),
            is_always_selected=data.get("always-selected", False),
            conditions=conditions,
        )

    @property
    def id(self) -> str:
        return self.help.id

    @property
    def severity(self) -> Severity:
        return self.help.severity

    def whole_file(self) -> OwnFile:
        """With its examples, which a built-in rule is loaded without."""
        return self.file if "examples" in self.file.data else OwnFile(SourceText.of_named_file(self.file.source.path))

    def run(self, change: Change) -> Iterable[Problem]:
        """A rule with neither a check nor a condition reports gaps, and finds nothing here."""
        states = {ExtraInput.BASE: change.before, ExtraInput.LIVE: change.live}
        if self.needs and not any(states[needed] for needed in self.needs):
            return ()
        if self.check:
            module, _, function = self.check.partition(".")
            return getattr(import_module(f"karplint.checks.{self.id.partition('/')[0]}.{module}"), function)(change)
        if self.condition and (selected := self._selected(change)):
            from karplint.engine.conditions import Conditions

            return (self.conditions or Conditions(is_trusted=True)).evaluate(self.file, selected, change)
        return ()

    def _selected(self, change: Change) -> list[Manifest]:
        if self.actions is None:
            manifests = change.after.manifests if self.kinds is None else change.after.of_kind(*self.kinds)
        else:
            fates = (one for one in change.fates.listed if {one.action, one.eventual.action}.intersection(self.actions))
            manifests = [one.manifest for one in fates if self.kinds is None or one.manifest.kind in self.kinds]
        return [
            manifest
            for manifest in manifests
            if not manifest.origin.is_sketch and (self.groups is None or manifest.group in self.groups)
        ]


@cache
def built_in() -> dict[str, Rule]:
    """The tests validate these, so that a run need not."""
    snapshot = WorkTree(bundled.RULES)
    paths = files_below(bundled.RULES, snapshot, honour_gitignore=False)
    return {rule.id: rule for rule in (Rule.from_file(OwnFile(_without_examples(path, snapshot))) for path in paths)}


def load(folders: Mapping[str, Workspace | None]) -> dict[str, Rule]:
    """The built-in rules, and the user's own. Each folder has its workspace, or None if it is in no repository."""
    rules = dict(built_in())
    if not folders:
        return rules
    from karplint.engine.conditions import Conditions

    conditions = Conditions()
    for folder, workspace in {os.path.abspath(name): workspace for name, workspace in folders.items()}.items():
        reader = workspace.for_own_file(folder) if workspace else Workspace(Session(), WorkTree(folder), folder)
        for rule in (Rule.from_file(file, conditions) for file in _custom(folder, reader)):
            if rule.id in rules:
                raise rule.file.error(("id",), f"there is already a rule {rule.id}")
            rules[rule.id] = rule
    return rules


def _without_examples(path: str, snapshot: WorkTree) -> SourceText:
    """Reads a rule without its examples, for speed."""
    return SourceText(path, given=snapshot.read(path).decode().partition("\nexamples:")[0])


def _custom(folder: str, workspace: Workspace) -> Iterator[OwnFile]:
    from karplint.engine.conditions import verify

    if not workspace.exists(folder):
        raise KarplintError(f"the rule folder {folder} does not exist")
    for path in files_below(folder, workspace.snapshot, honour_gitignore=False):
        file = OwnFile(workspace.source(path))
        file.validate("rule")
        if "check" in file.data:
            raise file.error(("check",), "only built-in rules can name a Python check; write a condition", at_key=True)
        if "condition" not in file.data:
            raise file.error((), "a rule needs a condition")
        verify(file)
        yield file
