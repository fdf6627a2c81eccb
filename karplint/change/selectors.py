"""What a change of a class's selector terms does to running nodes, as far as the terms alone tell."""

from typing import Any

from karplint.change.effect import Effect
from karplint.kube import is_placeholder

_OPEN = (Effect.MAY_REPLACE, "nodes drift if theirs is no longer selected")


def effect_of(field: str, before: Any, after: Any) -> tuple[Effect, str]:
    """The effect, and the reason for it."""
    old_ids, new_ids = _named(before, "id"), _named(after, "id")
    if field == "securityGroupSelectorTerms":
        if old_ids and new_ids and old_ids != new_ids:
            return Effect.REPLACES, "a node must have exactly the selected groups"
        return Effect.MAY_REPLACE, "nodes drift unless exactly the same groups are selected"
    if old_ids and new_ids and old_ids.isdisjoint(new_ids) and field != "capacityReservationSelectorTerms":
        return Effect.REPLACES, "none of the earlier ones is selected"
    if field == "amiSelectorTerms":
        old, new = _pinned_alias(before), _pinned_alias(after)
        return (Effect.REPLACES, "it pins another AMI") if old and new and old != new else _OPEN
    # A new AMI takes the place of an old one. A new subnet or reservation does not.
    only_adds = all(term in (after or []) for term in before or [])
    return (Effect.KEEPS, "what was selected still is") if only_adds else _OPEN


def _named(terms: Any, key: str) -> set[str] | None:
    """None unless every term has that key alone, with a value that is known."""
    if not terms or any(term.keys() != {key} or is_placeholder(term[key]) for term in terms):
        return None
    return {term[key] for term in terms}


def _pinned_alias(terms: Any) -> set[str] | None:
    aliases = _named(terms, "alias")
    return None if not aliases or any(alias.endswith("@latest") for alias in aliases) else aliases
