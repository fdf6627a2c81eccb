"""Safe access to objects of any shape, by path."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

Object = dict[str, Any]
KeyPath = tuple[str | int, ...]

# envsubst, Flux and Terraform; karpenter-blueprints; Go and Jinja templates; argocd-vault-plugin; tutorials; sed;
# SOPS; vals.
_PLACEHOLDER = re.compile(
    r"\$\{[^{}]*\}|\$\(?[A-Z][A-Z_]{2}|<<[^<>]+>>|\{\{[^{}]*\}\}|<path:[^<>]+>|<[A-Z][A-Z_-]+>"
    r"|__[A-Z][A-Z0-9_-]{0,80}__|@[A-Z][A-Z0-9_-]{1,80}@|%(?![0-9A-F]{2}%)[A-Z][A-Z0-9_-]{1,80}%"
    r"|\AENC\[AES256_GCM,|\bref\+[a-z0-9]{2,20}://"
)


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path, or None where the path leads nowhere."""
    for step in path:
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is list and type(step) is int and step < len(value):
            value = value[step]
        else:
            return None
    return value


def mapping(value: Any, *path: str | int) -> Object:
    found = dig(value, *path)
    return found if type(found) is dict else {}


def sequence(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if type(found) is list else []


def string(value: Any, *path: str | int) -> str:
    found = value.get(path[0]) if len(path) == 1 and type(value) is dict else dig(value, *path)
    return found if type(found) is str else ""


def entries(value: Any, *path: str | int) -> Iterator[tuple[KeyPath, Object]]:
    """The mappings in the list at a path, each with its own path."""
    for index, item in enumerate(sequence(value, *path)):
        if type(item) is dict:
            yield (*path, index), item


def walk(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Every value with its path, parents first."""
    yield path, value
    if type(value) is dict:
        for key, child in value.items():
            yield from walk(child, (*path, key))
    elif type(value) is list:
        for index, child in enumerate(value):
            yield from walk(child, (*path, index))


def clone(value: Any) -> Any:
    """A deep copy in which no two parts are shared, as YAML aliases are."""
    if isinstance(value, dict):
        return {key: clone(child) for key, child in value.items()}
    if isinstance(value, list):
        return [clone(child) for child in value]
    return value


def merged(base: Object, override: Object) -> Object:
    """`override` laid over `base`: mappings merge, null deletes, anything else replaces."""
    result = dict(base)
    for key, value in override.items():
        if value is None:
            result.pop(key, None)
        elif type(value) is dict:
            result[key] = merged(mapping(result, key), value)
        else:
            result[key] = value
    return result


def differing_paths(one: Any, other: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """A list differs as a whole if its length does."""
    if one == other:
        return
    if type(one) is type(other) is dict:
        for key in one | other:
            yield from differing_paths(one.get(key), other.get(key), (*path, key))
    elif type(one) is type(other) is list and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from differing_paths(pair[0], pair[1], (*path, index))
    else:
        yield path


def nested(path: Sequence[str | int], value: Any) -> Any:
    """Mappings that hold only this value, at this path."""
    for key in reversed(path):
        value = {key: value}
    return value


def contains(value: Any, wanted: str) -> bool:
    """Whether a text is among the keys or the values, at any depth."""
    return any(wanted in (part, *path[-1:]) for path, part in walk(value))


def has_placeholder(value: Any) -> bool:
    """Whether a placeholder is among the keys or the values, at any depth."""
    if type(value) is dict:
        return any(map(is_placeholder, value)) or any(map(has_placeholder, value.values()))
    return any(map(has_placeholder, value)) if type(value) is list else is_placeholder(value)


def api_of(obj: Object) -> tuple[str, str]:
    """The API group and version."""
    group, _, version = string(obj, "apiVersion").rpartition("/")
    return group, version


def is_placeholder(value: Any) -> bool:
    """Whether another tool fills this value in before the cluster sees it."""
    return type(value) is str and _PLACEHOLDER.search(value) is not None


def spell(path: KeyPath) -> str:
    """A path as the API server writes it: spec.taints[0].key."""
    return "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path).removeprefix(".")


def show(value: Any, limit: int = 100) -> str:
    """A value, short enough for a message."""
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return shown if len(shown) <= limit else shown[: limit - 3] + "..."


def as_text(value: Any) -> str:
    """A scalar as Go prints it, as for a label's value that lacks its quotes."""
    return "" if value is None else str(value).lower() if type(value) is bool else str(value)
