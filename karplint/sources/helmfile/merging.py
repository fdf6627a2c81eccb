"""The ways in which helmfile lays one mapping over another."""

from typing import Any

from karplint.kube import Object, mapping, sequence, string


def overridden(weaker: Object, stronger: Object) -> Object:
    """For the entries of one list of values, and for Argo CD's generators. A null overrides too."""
    result = dict(weaker)
    for key, value in stronger.items():
        are_mappings = type(value) is dict and type(result.get(key)) is dict
        result[key] = overridden(result[key], value) if are_mappings else value
    return result


def layered(weaker: Any, stronger: Any) -> Any:
    """For defaults, an environment and a parent's values. A null keeps what is below it, in a list too."""
    if type(weaker) is dict and type(stronger) is dict:
        return weaker | {key: layered(weaker.get(key), value) for key, value in stronger.items()}
    if type(weaker) is list and type(stronger) is list and None in stronger:
        return [*map(layered, [*weaker, *[None] * len(stronger)], stronger), *weaker[len(stronger) :]]
    return weaker if stronger is None else stronger


def with_settings(weaker: Object, stronger: Object, appends: bool) -> Object:
    """For parts, bases and inherited templates. What is empty says nothing, and a named entry is replaced whole."""
    result = dict(weaker)
    for key, value in stronger.items():
        old = result.get(key)
        if type(value) is list and appends:
            result[key] = [*sequence(old), *value]
        elif type(value) is dict and type(old) is dict:
            result[key] = with_settings(old, value, appends) if key == "helmDefaults" else old | value
        elif value or old is None:
            result[key] = value
    return result


def with_environments(weaker: Object, stronger: Object) -> Object:
    """Lays the settings of a helmfile over those of its base."""
    result = dict(weaker)
    for name in stronger:
        old, new = mapping(weaker, name), mapping(stronger, name)
        result[name] = with_settings(old, new, appends=True)
        if string(result[name], "mergeStrategy") == "fallback":
            result[name]["values"] = [*sequence(new, "values"), *sequence(old, "values")]
    return result
