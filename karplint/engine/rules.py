"""Loads rule files, and chooses among them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from importlib import import_module

from karplint import bundled
from karplint.engine.documents import OwnFile
from karplint.engine.problem import Problem
from karplint.errors import KarplintError, did_you_mean
from karplint.findings import RuleHelp
from karplint.inventory.cluster import Cluster
from karplint.kube.objects import Object
from karplint.sources.manifest import Manifest
from karplint.sources.text import SourceText
from karplint.sources.walk import files_below

# With these off, a file would pass because it was not read; only --ignore turns them off.
ALWAYS_SELECTED = ("input/syntax", "input/unreadable", "input/render-failed", "input/unread-pool", "input/broken-rule")


class Rule:
    def __init__(self, file: OwnFile) -> None:
        self.file = file
        self.definition: Object = file.data
        self.id: str = self.definition["id"]
        self.severity: str = self.definition["severity"]
        self.needs: list[str] = self.definition.get("needs", [])
        """The extra inputs, any one of which lets it run."""
        self.supersedes: list[str] = self.definition.get("supersedes", [])

    def in_full(self) -> "Rule":
        """With its examples, which a built-in rule is loaded without."""
        return self if "examples" in self.definition else Rule(OwnFile(SourceText(self.file.source.path)))

    @property
    def help(self) -> RuleHelp:
        summary, why, fix = (" ".join(self.definition.get(key, "").split()) for key in ("summary", "why", "fix"))
        return RuleHelp(self.id, self.severity, summary, why, fix, tuple(self.definition.get("references", ())))

    def run(self, cluster: Cluster) -> Iterable[Problem]:
        if self.needs and not any({"base": cluster.before, "live": cluster.live}[name] for name in self.needs):
            return ()
        if "check" in self.definition:
            return _python_check(self.definition["check"])(cluster)
        if "condition" in self.definition and (selected := list(self._selected(cluster))):
            from karplint.engine.conditions import evaluate

            return evaluate(self.file, selected, cluster)
        return ()

    def _selected(self, cluster: Cluster) -> Iterator[Manifest]:
        select = self.definition.get("select", {})
        for manifest in cluster.of_kind(*select["kinds"]) if "kinds" in select else cluster.manifests:
            if not manifest.origin.modelled and manifest.group in select.get("groups", [manifest.group]):
                yield manifest


@cache
def _python_check(name: str) -> Callable[[Cluster], Iterable[Problem]]:
    module, _, function = name.rpartition(".")
    return getattr(import_module(f"karplint.checks.{module}"), function)


@cache
def built_in() -> dict[str, Rule]:
    """The tests validate these, so that a run need not."""
    rules = (Rule(OwnFile(_without_examples(path))) for path in files_below(bundled.RULES, honour_gitignore=False))
    return {rule.id: rule for rule in rules}


def _without_examples(path: str) -> SourceText:
    """They come last, and are most of the text."""
    return SourceText(path, given=SourceText(path).read().partition("\nexamples:")[0])


def load(folders: Iterable[str], open_source: Callable[[str], SourceText] = SourceText) -> dict[str, Rule]:
    """The built-in rules, and the user's own."""
    rules = dict(built_in())
    for folder in dict.fromkeys(map(os.path.abspath, folders)):
        for rule in custom(folder, open_source):
            if rule.id in rules:
                raise rule.file.error(("id",), f"there is already a rule {rule.id}")
            rules[rule.id] = rule
    return rules


def custom(folder: str, open_source: Callable[[str], SourceText] = SourceText) -> Iterator[Rule]:
    from karplint.engine.conditions import verify

    if not os.path.isdir(folder):
        raise KarplintError(f"the rule folder {folder} does not exist")
    for path in files_below(folder, honour_gitignore=False):
        file = OwnFile(open_source(path))
        file.validate("rule")
        if "check" in file.data:
            raise file.error(("check",), "only built-in rules can name a Python check; write a condition", at_key=True)
        if "condition" not in file.data:
            raise file.error((), "a rule needs a condition")
        verify(file)
        yield Rule(file)


def matches(rule_id: str, selectors: Iterable[str]) -> bool:
    """A selector is an id, a family, or `*`."""
    family = rule_id.partition("/")[0]
    return any(selector in (rule_id, family, f"{family}/", f"{family}/*", "*") for selector in selectors)


def closeness(rule_id: str, selectors: Iterable[str]) -> int:
    """3 if a selector is the rule's id, 2 if one is its family, 1 for `*`, and 0 if none matches."""
    matching = [selector for selector in selectors if matches(rule_id, [selector])]
    return max((3 if selector == rule_id else 1 if selector == "*" else 2 for selector in matching), default=0)


def unknown_selector(selector: str, rule_ids: Collection[str]) -> str | None:
    """What to tell the user, if it matches no rule."""
    if any(matches(rule_id, [selector]) for rule_id in rule_ids):
        return None
    by_name = [rule_id for rule_id in rule_ids if rule_id.endswith(f"/{selector}")]
    families = [rule_id.partition("/")[0] for rule_id in rule_ids]
    hint = did_you_mean(by_name[0] if by_name else selector, [*rule_ids, *families]) or "; see `karplint rules`"
    return f"there is no rule or family {selector!r}{hint}"
