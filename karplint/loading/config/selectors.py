"""A selector names rules: by id, by family, or all of them with `*`."""

from collections.abc import Collection, Iterable
from enum import IntEnum

from karplint.system import did_you_mean


class Closeness(IntEnum):
    NONE = 0
    ANY_RULE = 1
    FAMILY = 2
    ID = 3


def closeness(rule_id: str, selectors: Iterable[str]) -> Closeness:
    """How closely the closest of the selectors names a rule."""
    family = rule_id.partition("/")[0]
    levels = {
        "*": Closeness.ANY_RULE,
        **dict.fromkeys((family, f"{family}/", f"{family}/*"), Closeness.FAMILY),
        rule_id: Closeness.ID,
    }
    return max((levels.get(selector, Closeness.NONE) for selector in selectors), default=Closeness.NONE)


def matches(rule_id: str, selectors: Iterable[str]) -> bool:
    return closeness(rule_id, selectors) is not Closeness.NONE


def fault_in(selector: str, rule_ids: Collection[str]) -> str | None:
    """What to tell the user, if a selector matches no rule."""
    if any(matches(rule_id, [selector]) for rule_id in rule_ids):
        return None
    by_name = [rule_id for rule_id in rule_ids if rule_id.endswith(f"/{selector}")]
    families = [rule_id.partition("/")[0] for rule_id in rule_ids]
    hint = did_you_mean(by_name[0] if by_name else selector, [*rule_ids, *families]) or "; see `karplint rules`"
    return f"there is no rule or family {selector!r}{hint}"
