"""Takes the values out of Secrets, before an object is shown."""

from typing import Any

from karplint.kube.objects import Object, mapping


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
