"""What the API server demands of any object's metadata."""

from collections.abc import Iterator
from typing import Any

from karplint.kube import names
from karplint.kube.keywords import TYPE_NAMES, violation
from karplint.kube.objects import KeyPath, Object, dig, entries, mapping, sequence, show, string
from karplint.kube.violation import Violation

_SHAPES: dict[str, type] = {
    **dict.fromkeys(("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"), str),
    **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), str),
    **dict.fromkeys(("generation", "deletionGracePeriodSeconds"), int),
    **dict.fromkeys(("labels", "annotations"), dict),
    **dict.fromkeys(("ownerReferences", "finalizers", "managedFields"), list),
}
MAX_ANNOTATION_BYTES = 256 * 1024

FIELDS = tuple(_SHAPES)


def metadata_violations(obj: Object) -> Iterator[Violation]:
    metadata = mapping(obj, "metadata")
    for key, shape in _SHAPES.items():
        if metadata.get(key) is not None and type(metadata[key]) is not shape:
            yield _wrong_type(("metadata", key), metadata[key], shape)
    name = string(metadata, "name") or (string(metadata, "generateName") and metadata["generateName"][:58] + "x")
    if not name and metadata.get("name") in (None, ""):
        yield Violation(("metadata", "name"), "is required", keyword="required")
    elif name and not names.is_subdomain(name):
        words = "must be at most 253 lower-case letters, digits, '-' or '.', starting and ending with a letter or digit"
        yield Violation(("metadata", "name"), words, (name,))
    yield from _labels_and_annotations(metadata)
    for index, finalizer in enumerate(sequence(metadata, "finalizers")):
        if type(finalizer) is not str or not names.is_label_key(finalizer):
            yield Violation(("metadata", "finalizers", index), f"must be {names.LABEL_KEY_SYNTAX}", (finalizer,))
    yield from owner_violations(obj)


def owner_violations(obj: Object) -> Iterator[Violation]:
    controllers = 0
    for index, owner in enumerate(sequence(obj, "metadata", "ownerReferences")):
        if missing := [key for key in ("apiVersion", "kind", "name", "uid") if not string(owner, key)]:
            yield Violation(("metadata", "ownerReferences", index), f"has no {' or '.join(missing)}", (owner,))
    for path, owner in entries(obj, "metadata", "ownerReferences"):
        controllers += owner.get("controller") is True
        if controllers > 1 and owner.get("controller") is True:
            yield Violation((*path, "controller"), "names a second controller; an object can have only one")


def _labels_and_annotations(metadata: Object) -> Iterator[Violation]:
    for field in ("labels", "annotations"):
        for key, value in mapping(metadata, field).items():
            path = ("metadata", field, key)
            if value is not None and type(value) is not str:
                yield _wrong_type(path, value, str)
            elif not names.is_label_key(key if field == "labels" else key.lower()):
                yield Violation(path, f"must be named with {names.LABEL_KEY_SYNTAX}", (key,))
            elif field == "labels" and not names.is_label_value(value or ""):
                yield Violation(path, f"must be {names.LABEL_VALUE_SYNTAX}, not {show(value)}", (value,))
    annotations = mapping(metadata, "annotations")
    size = sum(len((key + string(annotations, key)).encode(errors="replace")) for key in annotations)
    if size > MAX_ANNOTATION_BYTES:
        yield Violation(("metadata", "annotations"), "must be at most 256 KiB in all")


def _wrong_type(path: KeyPath, value: Any, shape: type) -> Violation:
    return violation(path, "type", value, {"type": TYPE_NAMES[shape]})


def annotation(obj: Object | None, key: str) -> Any:
    return dig(obj, "metadata", "annotations", key)


def label(obj: Object, key: str) -> str:
    return string(obj, "metadata", "labels", key)
