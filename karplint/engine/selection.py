"""Chooses the rules to run."""

import os
from typing import NamedTuple

from karplint.engine import rules
from karplint.engine.rules import ExtraInput, Rule
from karplint.loading.config import selectors
from karplint.loading.config.config import Config
from karplint.loading.config.request import Request
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError


class Selection(NamedTuple):
    known: dict[str, Rule]
    enabled: dict[str, Rule]


def select(request: Request, config: Config, workspace: Workspace) -> Selection:
    folders = dict.fromkeys(map(os.path.abspath, request.rule_folders), workspace)
    known = rules.load(dict.fromkeys(config.rule_folders, config.earlier_workspace or workspace) | folders)
    config.verify_selectors(known)
    for selector in (*request.select, *request.ignore):
        if fault := selectors.fault_in(selector, known):
            raise KarplintError(fault)
    return Selection(known, {rule.id: rule for rule in known.values() if _is_enabled(rule, request, config)})


def has_run_in_full(rule_id: str, request: Request, selection: Selection) -> bool:
    """False for a rule that is off, or that finds more with --base or --live."""
    if rule_id not in selection.enabled:
        return False
    rule, given = selection.enabled[rule_id], {ExtraInput.BASE: request.base, ExtraInput.LIVE: request.live}
    wanted = [*rule.needs, *rule.uses]
    return not wanted or any(given[extra] for extra in wanted)


def _is_enabled(rule: Rule, request: Request, config: Config) -> bool:
    if selectors.matches(rule.id, request.ignore):
        return False
    # --select outranks the configuration's ignore list, unless that names the rule more closely.
    if selectors.closeness(rule.id, config.ignore) > selectors.closeness(rule.id, request.select):
        return False
    return rule.is_always_selected or selectors.matches(rule.id, request.select or config.select or ["*"])
