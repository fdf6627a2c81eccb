"""Keeps the values of Secrets from being shown or stored."""

from typing import Any

from karplint.kube.objects import Object, mapping
from karplint.patterns import deferred

_USER_IN_A_URL = deferred(r"(?<=://)[^\s/\"']{1,1000}@(?<!://git@)")


def holds_one(value: Any) -> bool:
    """Whether a Secret with values is among some objects, which may be in lists of lists."""
    if type(value) is list:
        return any(map(holds_one, value))
    return type(value) is dict and value.get("kind") == "Secret" and bool(value.get("data") or value.get("stringData"))


def without_url_credentials(text: str) -> str:
    """The user of a URL may be a token, so it goes with the password. The length stays, and with it each column."""
    return _USER_IN_A_URL.sub(lambda match: "*" * (len(match[0]) - 1) + "@", text) if "@" in text else text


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
