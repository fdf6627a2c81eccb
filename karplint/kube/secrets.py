"""Keeps the values of Secrets from being shown or stored."""

from typing import Any

from karplint.kube.objects import Object, mapping


def holds_one(value: Any) -> bool:
    """Whether a Secret with values is among some objects, which may be in lists of lists."""
    if type(value) is list:
        return any(map(holds_one, value))
    return type(value) is dict and value.get("kind") == "Secret" and bool(value.get("data") or value.get("stringData"))


def blanked(value: Any) -> Any:
    """A copy in which each Secret keeps only its keys. Other objects may hold one too, as Helm values do."""
    if type(value) is list:
        return list(map(blanked, value))
    if type(value) is not dict:
        return value
    copy = {key: blanked(child) for key, child in value.items()}
    return _without_values(copy) if copy.get("kind") == "Secret" else copy


def _without_values(secret: Object) -> Object:
    for field in ("data", "stringData"):
        if field in secret:
            secret[field] = dict.fromkeys(mapping(secret, field), "")
    annotations = mapping(secret, "metadata", "annotations")
    for key in [key for key in annotations if "last-applied" in key]:
        del annotations[key]
    return secret
