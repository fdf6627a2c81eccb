"""Keeps the values of Secrets from being shown or stored."""

import re
from typing import Any

from karplint.kube.objects import Object, mapping
from karplint.patterns import deferred

# Values for a chart, or an environment, may be on their way into a Secret. `existingSecret` only names one.
_SECRET_NAME = deferred(
    r"(?<!existing)(pass(w(or)?d|phrase)?|secret|token|credentials?|(api|access|private|secret)[-_]?key)$", re.I
)
_SECRET_IN_TEXT = deferred(
    r"""\bkind["']?: *["']?Secret\b|(pass(w(or)?d|phrase)?|secret|token|credentials?|key)["']? *[:=] *\S""", re.I
)


def may_be_in(value: Any, name: str = "") -> bool:
    """Whether a Secret is anywhere in a value, or a text under a name such as `password`."""
    if type(value) is list:
        return any(may_be_in(item, name) for item in value)
    if type(value) is not dict:
        is_named_so = type(value) in (str, int) and value != "" and _SECRET_NAME.search(name)
        return bool(is_named_so or (type(value) is str and _SECRET_IN_TEXT.search(value)))
    if value.get("kind") == "Secret" and (value.get("data") or value.get("stringData")):
        return True
    return value.get("kind") != "CustomResourceDefinition" and any(
        may_be_in(child, str(value.get("name")) if key == "value" else key) for key, child in value.items()
    )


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
