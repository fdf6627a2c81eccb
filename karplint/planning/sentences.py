"""Words the change of one field as a sentence, such as "spec.weight changes from 1 to 2"."""

from typing import Any

from karplint.capacity.values import some_of
from karplint.kube import sequence, show
from karplint.planning.result import INSTALLER, PlannedEdit


def of_edit(edit: PlannedEdit, subject: str) -> str:
    """`subject` is the object that needs no naming."""
    owner = "" if edit.object == subject else f"in {edit.object}, "
    if edit.field == INSTALLER:
        return f"{edit.object} is deleted, although it stays in Git: {edit.remark}" if owner else edit.remark
    return owner + "; ".join(filter(None, (_of_field(edit.field, edit.before, edit.after), edit.remark)))


def _of_field(field: str, before: Any, after: Any) -> str:
    if all(value is None or type(value) is list for value in (before, after)) and (
        words := _of_lists(field, before or [], after or [])
    ):
        return words
    old, new = (value if _is_a_description(value) else show(value) for value in (before, after))
    if before is None and after is None:
        return f"{field} changes"
    if before is None:
        return f"{field} is added {new}" if _is_a_description(after) else f"{field} is set to {new}"
    if after is None:
        return f"{field} is removed {old if _is_a_description(before) else f'(it was {old})'}"
    return f"{field} changes {new}" if _is_a_description(after) else f"{field} changes from {old} to {new}"


def _is_a_description(value: Any) -> bool:
    """The plan has one, such as "(2 lines)", in place of a value that may be a secret."""
    return type(value) is str and value.startswith("(") and value.endswith(")")


def _of_lists(field: str, before: list[Any], after: list[Any]) -> str:
    gained, lost = _not_in(after, before), _not_in(before, after)
    earlier = {_requirement_key(item): item for item in lost}
    edited, added = [], []
    for item in gained:
        key = _requirement_key(item)
        if key and (old := earlier.pop(key, None)):
            lost.remove(old)
            name = item["key"] if item["operator"] == "In" else f"{item['key']} {item['operator']}"
            edited.append(_of_lists(f"the requirement {name}", old["values"], item["values"]))
        else:
            added.append(item)
    verbs = [f"{verb} {some_of(map(_item, items))}" for verb, items in (("gains", added), ("loses", lost)) if items]
    return ", and ".join(filter(None, [*edited, f"{field} {' and '.join(verbs)}" if verbs else ""]))


def _not_in(items: list[Any], others: list[Any]) -> list[Any]:
    known = set(map(repr, others))
    return [item for item in items if repr(item) not in known]


def _requirement_key(item: Any) -> tuple[str, ...] | None:
    """The same for two requirements that differ only in their values."""
    if type(item) is not dict or type(item.get("values")) is not list or not {"key", "operator"} <= item.keys():
        return None
    return str(item["key"]), str(item["operator"]), str(item.get("minValues"))


def _item(item: Any) -> str:
    if type(item) is dict and type(item.get("key")) is str and "operator" in item:
        least = f"(at least {item['minValues']})" if "minValues" in item else ""
        words = [item["key"], str(item["operator"]), ", ".join(map(str, sequence(item, "values"))), least]
        return f"[{' '.join(filter(None, words))}]"
    is_a_word = type(item) is str and item.split() == [item]
    return item if is_a_word else show(item)
