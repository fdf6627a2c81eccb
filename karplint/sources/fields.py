"""Finds the settings of a deployer that karplint does not know, so that none is ignored in silence."""

from collections.abc import Iterator, Mapping
from typing import Any

from karplint.kube import KeyPath, dig, spell
from karplint.model import Bundle, Manifest

Fields = Mapping[str, "Fields | None"]
"""The known fields, each with the fields of its own that need telling apart. A list is looked at item by item."""


def named(names: str) -> dict[str, Fields | None]:
    return dict.fromkeys(names.split())


def unknown_in(value: Any, known: Fields, path: KeyPath = ()) -> Iterator[KeyPath]:
    if type(value) is list:
        for index, item in enumerate(value):
            yield from unknown_in(item, known, (*path, index))
    elif type(value) is dict:
        for key, child in value.items():
            if key not in known and child is not None:
                yield (*path, key)
            elif inner := known.get(key):
                yield from unknown_in(child, inner, (*path, key))


def note_unknown(manifest: Manifest, path: KeyPath, known: Fields, bundle: Bundle) -> None:
    for found in unknown_in(dig(manifest.obj, *path), known, path):
        why = f"karplint does not model {spell(found)}"
        bundle.note_partial(manifest.locate(found, at_key=True), why, "check the field's spelling")
