"""A catalogue of add-ons, as GitOps Bridge keeps one: each key names an add-on, its chart and its values."""

import posixpath
import re
from collections.abc import Iterator

from karplint.kube import KeyPath, string
from karplint.model import SourceText

_TAG = re.compile(r"\{\{.*?\}\}")


def add_ons_in(source: SourceText) -> Iterator[tuple[str, KeyPath]]:
    """For each: how the path of its chart ends, and where its entry is in the first document."""
    data = source.documents[0].data if source.documents else None
    if type(data) is not dict or "kind" in data:
        return
    at: KeyPath = ("addons",) if type(data.get("addons")) is dict else ()
    for name, entry in (data["addons"] if at else data).items():
        path = string(entry, "path")
        if path and not entry.keys().isdisjoint(("valuesObject", "selector", "releaseName", "defaultVersion")):
            ending = posixpath.normpath("/" + _TAG.split(path)[-1].lstrip("/"))
            yield from [(ending, (*at, name))] if ending != "/" else []
