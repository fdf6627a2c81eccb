"""Words the change of one value. For a list, that is what it gains and loses: "+c7i -m5"."""

from typing import Any

from karplint.kube import sequence, show


def describe(before: Any, after: Any) -> str:
    if before is None and after is None:
        return ""
    if all(value is None or type(value) is list for value in (before, after)) and (
        words := _of_lists(before or [], after or [])
    ):
        return words
    return " -> ".join("(none)" if value is None else show(value) for value in (before, after))


def _of_lists(before: list[Any], after: list[Any]) -> str:
    gained, lost = _not_in(after, before), _not_in(before, after)
    earlier = {_requirement_key(item): item for item in lost}
    edited, added = [], []
    for item in gained:
        key = _requirement_key(item)
        if key and (old := earlier.pop(key, None)):
            lost.remove(old)
            name = item["key"] if item["operator"] == "In" else f"{item['key']} {item['operator']}"
            edited += [f"{name} {words}"] if (words := _of_lists(old["values"], item["values"])) else []
        else:
            added.append(item)
    others = " ".join([*(f"+{_item(item)}" for item in added), *(f"-{_item(item)}" for item in lost)])
    return ", ".join(filter(None, [*edited, others]))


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
